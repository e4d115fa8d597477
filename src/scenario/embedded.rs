//! The copy of a scenario that a log holds: its definition, without comments or listed patients.

use std::io::{self, Read, Write};
use std::sync::{Arc, Weak};

use data_encoding::BASE64;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use toml_parser::Source;
use toml_parser::lexer::{Token, TokenKind};

use super::{Scenario, limits};

/// A longer definition is compressed. A shorter one stays readable in the log.
const MAX_UNCOMPRESSED_BYTES: usize = 48 << 10;

/// One encoding for each live scenario, since a server writes the same one into many logs.
static ENCODED: Mutex<Vec<(Weak<Scenario>, EmbeddedScenario)>> = Mutex::new(Vec::new());

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EmbeddedScenario {
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) source: EmbeddedSource,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum EmbeddedSource {
    /// In version 1 of the log this is the whole file, with its patients.
    Toml(Arc<str>),
    /// Base64 of gzip.
    TomlGzip(Arc<str>),
}

impl EmbeddedScenario {
    pub(crate) fn encode(scenario: &Arc<Scenario>) -> Self {
        let mut encoded = ENCODED.lock();
        encoded.retain(|(owner, _)| owner.strong_count() > 0);
        let owner = Arc::downgrade(scenario);
        if let Some((_, known)) = encoded.iter().find(|(other, _)| other.ptr_eq(&owner)) {
            return known.clone();
        }
        let definition = extract_definition(&scenario.text);
        let source = if definition.len() > MAX_UNCOMPRESSED_BYTES {
            let gzip = compress_text(&definition).expect("writing to a Vec cannot fail");
            EmbeddedSource::TomlGzip(BASE64.encode(&gzip).into())
        } else {
            EmbeddedSource::Toml(definition.into())
        };
        let name = scenario.name.clone();
        let embedded = Self { name, source };
        encoded.push((owner, embedded.clone()));
        embedded
    }
}

impl EmbeddedSource {
    pub(crate) fn stored_length(&self) -> usize {
        let (Self::Toml(stored) | Self::TomlGzip(stored)) = self;
        stored.len()
    }

    pub(crate) fn decode_definition(&self) -> io::Result<String> {
        let base64 = match self {
            Self::Toml(text) => return Ok(extract_definition(text)),
            Self::TomlGzip(base64) => base64,
        };
        let gzip = BASE64.decode(base64.as_bytes()).map_err(io::Error::other)?;
        let max_length = limits::MAX_FILE_MEBIBYTES << 20;
        let text = io::read_to_string(GzDecoder::new(gzip.as_slice()).take(max_length + 1))?;
        if text.len() as u64 > max_length {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(text)
    }
}

/// Whether `scenario` was compiled from `toml`, or from a log's copy of it.
pub(crate) fn has_source(scenario: &Scenario, toml: &str) -> bool {
    *scenario.text == *toml || *scenario.text == extract_definition(toml)
}

fn compress_text(text: &str) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text.as_bytes())?;
    encoder.finish()
}

/// The state of the TOML statement that is being copied: a table header, or a key and its value.
#[derive(Default)]
struct Statement {
    /// Its offset in the output.
    start: usize,
    bracket_depth: usize,
    has_key: bool,
    is_patient: bool,
}

/// Returns a scenario's TOML without its listed patients, comments and blank lines. It is
/// idempotent. The lexer is several times as fast as parsing and serialising, and keeps the layout
/// that the reader's fast path needs.
fn extract_definition(toml: &str) -> String {
    let source = Source::new(toml);
    let mut output = String::new();
    let mut statement = Statement::default();
    let (mut is_root_table, mut is_patient_table) = (true, false);
    for token in source.lex() {
        match token.kind() {
            TokenKind::Comment => continue,
            TokenKind::Newline | TokenKind::Eof => {
                output.truncate(output.trim_end_matches([' ', '\t']).len());
                if !output.is_empty() && !output.ends_with('\n') {
                    output.push('\n');
                }
                if statement.bracket_depth == 0 {
                    if statement.is_patient {
                        output.truncate(statement.start);
                    }
                    statement = Statement::default();
                    statement.start = output.len();
                }
                continue;
            }
            TokenKind::Whitespace => {}
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => {
                statement.bracket_depth += 1;
            }
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => {
                statement.bracket_depth = statement.bracket_depth.saturating_sub(1);
            }
            _ if statement.has_key => {}
            _ => {
                statement.has_key = true;
                let is_header = statement.bracket_depth > 0;
                if is_header {
                    (is_root_table, is_patient_table) = (false, is_patient_key(source, token));
                }
                statement.is_patient =
                    is_patient_table || (is_root_table && is_patient_key(source, token));
            }
        }
        output.push_str(&toml[token.span().start()..token.span().end()]);
    }
    output
}

fn is_patient_key(source: Source, token: Token) -> bool {
    let mut key = String::new();
    if let Some(raw) = source.get(token) {
        raw.decode_key(&mut key, &mut ());
    }
    key == "patient"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::list_built_ins;

    #[test]
    fn a_definition_parses_as_the_scenario_without_its_patients() {
        let spellings = [
            "title = '# kept' # secret\r\n[[patient]]\r\nid = 'secret'\r\n[[test]]\r\nid = 'a'",
            "[[ 'patient' ]] # secret\nstory = '''\n[[test]]\nsecret'''\n[patient.results]\na = 'secret'",
            "[[\"p\\u0061tient\"]]\nunavailable = [\n['secret']\n]\n[[test]]\npatient = 1",
            "patient = [\n{ id = 'secret' }, # secret\n]\nnote = \"\"\"\n[[patient]]  \n\n# kept\"\"\"",
            "rows = [ # secret\n  [0.5, 0.5], # secret\n\n]\n#[[patient]] secret",
        ];
        for text in list_built_ins().map(|(_, text)| text).chain(spellings) {
            let definition = extract_definition(text);
            let mut expected: toml::Table = text.parse().unwrap();
            expected.remove("patient");
            assert_eq!(definition.parse::<toml::Table>().unwrap(), expected);
            assert!(!spellings.contains(&text) || !definition.contains("secret"));
            assert_eq!(extract_definition(&definition), definition);
        }
    }
}
