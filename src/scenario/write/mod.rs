//! A scenario draft, which serialises to TOML formatted for manual editing.
//!
//! Nothing is validated here: compile the output before saving it. Every list that is "by
//! diagnosis" follows the order of [`Draft::diagnoses`], and a `comment` may hold any text.

mod print;
mod syntax;
#[cfg(test)]
mod tests;

use super::accuracy::Figures;
use super::difficulty::Difficulty;

#[derive(Clone, Debug, Default)]
pub struct Draft {
    /// The file's header comment. A line that starts with a space is not wrapped.
    pub comment: String,
    pub title: String,
    pub complaint: Option<String>,
    pub keywords: Option<String>,
    pub difficulty: Option<Difficulty>,
    pub source: Option<String>,
    pub description: Option<String>,
    pub population: Option<String>,
    pub note: Option<String>,
    pub threshold: Option<f64>,
    pub illustrative_costs: bool,
    pub caveat: Option<String>,
    pub loss_unit: Option<String>,
    pub diagnoses: Vec<Diagnosis>,
    pub actions: Vec<Action>,
    /// The probability of the diagnosis given its risk factors, which replaces the priors.
    pub risk: Option<ProbabilityTable>,
    pub sites: Vec<Site>,
    pub shared_costs: Vec<SharedCost>,
    pub tests: Vec<Test>,
    pub hidden: Vec<Hidden>,
    pub panels: Vec<Panel>,
    pub patients: Vec<Patient>,
}

#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    pub comment: String,
    pub id: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub note: Option<String>,
    pub prior: Option<f64>,
    pub rule_out_below: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Action {
    pub id: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub note: Option<String>,
    /// By diagnosis.
    pub losses: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Site {
    pub id: String,
    pub name: Option<String>,
    pub prior: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct SharedCost {
    pub id: String,
    pub name: Option<String>,
    pub cost: f64,
    pub harm: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Test {
    pub comment: String,
    pub id: String,
    pub name: Option<String>,
    pub category: Option<String>,
    pub description: Option<String>,
    pub note: Option<String>,
    pub source: Option<String>,
    pub cost: Option<f64>,
    pub shared_cost: Option<String>,
    pub harm: f64,
    pub is_presenting: bool,
    pub kind: TestKind,
}

#[derive(Clone, Debug)]
pub enum TestKind {
    Discrete(Discrete),
    Measured(Measured),
    Published(PublishedAccuracy),
}

#[derive(Clone, Debug)]
pub struct PublishedAccuracy {
    pub results: Vec<String>,
    /// By result.
    pub frequency: Option<Vec<f64>>,
    /// Each with the index of its diagnosis.
    pub figures: Vec<(usize, Figures)>,
}

impl Default for TestKind {
    fn default() -> Self {
        Self::Discrete(Discrete::default())
    }
}

#[derive(Clone, Debug, Default)]
pub struct Discrete {
    pub results: Vec<String>,
    /// The cut points between results, if the test is a discretised measurement.
    pub cuts: Vec<f64>,
    pub probabilities: ProbabilityTable,
}

/// A table of probabilities.
#[derive(Clone, Debug, Default)]
pub struct ProbabilityTable {
    pub by_diagnosis: bool,
    /// Ids of tests and hidden states.
    pub given: Vec<String>,
    /// The diagnosis varies slowest, and the last of `given` fastest.
    pub rows: Vec<Vec<f64>>,
}

#[derive(Clone, Debug, Default)]
pub struct Measured {
    pub unit: Option<String>,
    pub decimals: Option<usize>,
    pub drawn_between: Option<[f64; 2]>,
    /// Added before taking logs.
    pub shift: Option<f64>,
    /// Whether `densities` are of the logarithm. A panel has its own list.
    pub is_log_scale: bool,
    /// By diagnosis; empty for a member of a panel.
    pub densities: Vec<Density>,
}

/// Student's t, or normal when `df` is absent. A test's densities are all of one family.
#[derive(Clone, Copy, Debug)]
pub struct Density {
    pub location: f64,
    pub scale: f64,
    pub df: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Hidden {
    pub comment: String,
    pub id: String,
    pub states: Vec<String>,
    pub probabilities: ProbabilityTable,
}

#[derive(Clone, Debug, Default)]
pub struct Panel {
    pub comment: String,
    pub tests: Vec<String>,
    pub log_scale_tests: Vec<String>,
    /// By diagnosis.
    pub densities: Vec<JointDensity>,
}

#[derive(Clone, Debug, Default)]
pub struct JointDensity {
    pub location: Vec<f64>,
    pub scale: Vec<f64>,
    pub correlation: Vec<Vec<f64>>,
    pub df: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Patient {
    pub id: String,
    pub story: Option<String>,
    pub diagnosis: String,
    pub site: Option<String>,
    /// By diagnosis.
    pub prior: Option<Vec<f64>>,
    /// Test ids and their results.
    pub results: Vec<(String, Finding)>,
    pub unavailable: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum Finding {
    Level(String),
    Value(f64),
}
