//! The parameters of a fit.

use std::sync::Arc;

use super::columns::ColumnKind;
use crate::scenario::Scenario;

/// Column names are as the user typed them.
#[derive(Default)]
pub struct FitOptions {
    pub diagnosis: String,
    /// The column that names each patient's clinic.
    pub site: Option<String>,
    pub ignore: Vec<String>,
    /// Columns to include even if they look like ids or leak the diagnosis.
    pub keep: Vec<String>,
    pub kinds: Vec<(String, ColumnKind)>,
    /// Whether to list the patients themselves in the scenario.
    pub patients: bool,
    /// A scenario whose metadata (names, notes, costs) is copied to the result.
    pub wording: Option<Arc<Scenario>>,
    /// The title, unless `wording` has one.
    pub title: String,
    /// The command to record in the scenario's opening comment.
    pub command: String,
}
