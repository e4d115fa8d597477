//! Scenarios from the files of Bayesian network programs.

mod bif;
mod draft;
mod error;
mod lexer;
mod name_index;
mod naming;
mod net;
mod network;
mod parsed;
mod roles;
mod rows;
#[cfg(test)]
mod tests;
mod xdsl;

use std::path::Path;

use super::compile::serialize_and_validate;
use crate::input::{self, SourceErrors};
use crate::scenario::write::Draft;
use error::ImportError;
pub(crate) use network::Network;
pub(crate) use roles::DiagnosisCandidate;

const MAX_FILE_MEBIBYTES: u64 = 32;

/// An imported scenario.
pub struct Imported {
    pub draft: Draft,
    /// The draft's TOML, which is known to compile.
    pub toml: String,
}

impl Network {
    /// Reads BIF, XDSL or NET, whatever the file's extension.
    pub fn read(path: &Path) -> Result<Self, ImportError> {
        let bytes = input::read_bytes(path, MAX_FILE_MEBIBYTES)?;
        Self::from_bytes(&path.display().to_string(), &bytes)
    }

    pub(crate) fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, ImportError> {
        let mut source = match xdsl::find_declared_encoding(bytes) {
            Some(encoding) => encoding.decode(bytes).0.into_owned(),
            None => input::decode_text(name, bytes)?,
        };
        if source.contains('\r') {
            source = source.replace("\r\n", "\n").replace('\r', "\n");
        }
        let parsed = if source.trim_start().starts_with('<') {
            xdsl::parse(&source)
        } else if net::is_net(&source) {
            net::parse(&source)
        } else {
            bif::parse(&source)
        };
        let network = parsed.and_then(Self::from_parsed);
        Ok(network.map_err(|error| SourceErrors::new(name, &source, vec![error]))?)
    }

    /// `diagnosis` and `tests` are node ids or names. If `tests` is empty, the tests are the nodes
    /// marked as observations, or else the leaves; `["all"]` selects every other node.
    pub(crate) fn to_scenario(
        &self,
        file: &str,
        diagnosis: &str,
        tests: &[String],
    ) -> Result<Imported, ImportError> {
        let diagnosis = self.choose_diagnosis(diagnosis)?;
        let draft = self.build_draft(file, diagnosis, &self.choose_tests(diagnosis, tests)?);
        let toml = serialize_and_validate(&draft).map_err(|cause| {
            let file = file.to_owned();
            ImportError::Draft { file, cause }
        })?;
        Ok(Imported { draft, toml })
    }
}
