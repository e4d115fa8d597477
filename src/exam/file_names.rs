//! Digests, and the file names made from users' text.

use sha2::{Digest, Sha256};

use crate::input::names;

/// Letters of a name kept in a file name, so that people can find their files.
const MAX_READABLE_CHARS: usize = 32;
/// Bytes of the digest that keeps two names apart.
const TAG_BYTES: usize = 8;

/// Ends the record name of a real exam whose file used to define a mock with attempts.
pub(crate) const REAL_RECORD_SUFFIX: &str = ":exam";
/// Ends the name by which users then refer to that mock.
pub(crate) const MOCK_RECORD_SUFFIX: &str = ":mock";

pub(crate) fn build_real_record_name(name: &str) -> String {
    format!("{name}{REAL_RECORD_SUFFIX}")
}

pub(crate) fn build_mock_record_name(name: &str) -> String {
    format!("{name}{MOCK_RECORD_SUFFIX}")
}

/// SHA-256 of a list of fields, which no other list shares.
pub(crate) fn compute_digest(fields: impl IntoIterator<Item = impl AsRef<[u8]>>) -> [u8; 32] {
    let mut hasher = Sha256::new();
    for field in fields {
        hasher.update((field.as_ref().len() as u64).to_le_bytes());
        hasher.update(field);
    }
    hasher.finalize().into()
}

pub(crate) fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A file name that is safe on every system, and is shared only by spellings of one id.
pub(crate) fn to_file_stem(id: &str) -> String {
    let id = names::fold_name(id);
    let safe = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let readable: String = id.chars().take(MAX_READABLE_CHARS).map(safe).collect();
    format!("{readable}-{}", to_hex(&compute_digest([&id])[..TAG_BYTES]))
}

pub(crate) fn build_attempt_file_name(exam: &str, candidate: &str, attempt: u32) -> String {
    let (exam, candidate) = (to_file_stem(exam), to_file_stem(candidate));
    format!("{exam}.{candidate}.{attempt}.jsonl")
}

/// The stems of the exam and the candidate, and the attempt, if [`build_attempt_file_name`] made this name.
pub(crate) fn parse_attempt_file_name(file_name: &str) -> Option<(&str, &str, u32)> {
    let is_stem = |stem: &str| {
        let tag = stem.rsplit_once('-').map(|(_, tag)| tag);
        tag.is_some_and(|tag| tag.len() == 2 * TAG_BYTES)
    };
    match *file_name.split('.').collect::<Vec<_>>() {
        [exam, candidate, attempt, "jsonl"] if is_stem(exam) && is_stem(candidate) => {
            Some((exam, candidate, attempt.parse().ok()?))
        }
        _ => None,
    }
}
