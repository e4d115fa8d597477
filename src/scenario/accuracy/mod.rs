//! Likelihoods from published accuracy, which compares one diagnosis with all the others.

mod figures;
mod reconcile;
#[cfg(test)]
mod tests;

pub(crate) use figures::{BinaryFigures, Comparison, Figures};
pub(crate) use reconcile::{compute_ratios, reconcile_comparisons};

/// The ratios that a file gives for one test and diagnosis, and those of the compiled model.
#[derive(Clone, Debug)]
pub struct StatedRatios {
    pub test: usize,
    pub diagnosis: usize,
    /// By result.
    pub stated: Vec<f64>,
    /// By result.
    pub achieved: Vec<f64>,
}
