//! The errors of an import.

use crate::authoring::compile::DraftError;
use crate::input::names::LookupError;
use crate::input::{ReadError, SourceErrors};
use crate::text::quote_text;

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error(transparent)]
    Malformed(#[from] SourceErrors),
    /// The value of `option` matches no node, or several.
    #[error("{option}: {lookup_error}")]
    UnknownNode {
        option: &'static str,
        lookup_error: LookupError,
    },
    #[error("the --diagnosis node {} must have at least 2 states, found 1", quote_text(.id))]
    SingleStateDiagnosis { id: String },
    #[error("the node {} is the diagnosis, so it cannot be in --tests", quote_text(.id))]
    DiagnosisInTests { id: String },
    #[error(
        "no node other than the diagnosis {} is a leaf or is marked as an observation; \
         pass --tests A,B or --tests all",
        quote_text(.diagnosis_id)
    )]
    NoDefaultTests { diagnosis_id: String },
    #[error("the network has no node other than the diagnosis {} to use as a test", quote_text(.diagnosis_id))]
    SingleNode { diagnosis_id: String },
    /// The network is valid, but the scenario generated from it is not.
    #[error(
        "cannot import {file}: {cause}\nWith --tests A,B, only those nodes and their ancestors are kept."
    )]
    Draft { file: String, cause: DraftError },
}
