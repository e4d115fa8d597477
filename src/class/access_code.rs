//! Access codes, and the salted hashes that are stored instead of them.

use std::fmt;

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

/// No `0`, `1`, `i`, `l` or `o`, which are confused with one another in print.
const ALPHABET: &[u8] = b"23456789abcdefghjkmnpqrstuvwxyz";
/// Thirteen symbols have 64 bits of entropy, so a fast hash resists a brute-force search.
const GROUP_LENGTHS: [usize; 3] = [4, 5, 4];

/// Printed once, when it is generated.
pub struct AccessCode(String);

impl AccessCode {
    pub(crate) fn generate() -> Self {
        let mut rng = rand::rng();
        let groups = GROUP_LENGTHS.map(|length| {
            let symbols = (0..length).filter_map(|_| ALPHABET.choose(&mut rng));
            symbols.copied().map(char::from).collect::<String>()
        });
        Self(groups.join("-"))
    }
}

impl fmt::Display for AccessCode {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HashedCode {
    salt: String,
    sha256: String,
}

impl HashedCode {
    pub(crate) fn from_code(code: &AccessCode) -> Self {
        let salt = format!("{:032x}", rand::random::<u128>());
        let sha256 = hash_code(&salt, &code.0);
        Self { salt, sha256 }
    }

    /// Ignores letter case, hyphens and spaces in `input`. The default value accepts no input.
    pub(crate) fn verify(&self, input: &str) -> bool {
        let input = hash_code(&self.salt, input);
        input.as_bytes().ct_eq(self.sha256.as_bytes()).into()
    }
}

fn hash_code(salt: &str, code: &str) -> String {
    let symbols: String = code.chars().filter(|c| c.is_alphanumeric()).collect();
    let digest = Sha256::digest(format!("{salt}{}", symbols.to_ascii_lowercase()));
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn verify_ignores_case_and_separators_and_rejects_other_codes() {
        let code = AccessCode::generate();
        let hashed = HashedCode::from_code(&code);
        assert!(hashed.verify(&code.0));
        assert!(hashed.verify(&format!(" {} ", code.0.to_uppercase().replace('-', ""))));
        assert!(!hashed.verify(&code.0[1..]));
        assert!(!hashed.verify(""));
        assert!(!HashedCode::default().verify(""));
        assert_ne!(
            hashed,
            HashedCode::from_code(&code),
            "each hash has its own salt"
        );
    }

    #[test]
    fn code_has_at_least_60_bits_of_entropy() {
        let symbols = AccessCode::generate().0.replace('-', "").len();
        assert!(symbols as f64 * (ALPHABET.len() as f64).log2() >= 60.0);
    }
}
