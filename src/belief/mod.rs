//! Probability vectors, the Bayes update and the measures of a step.

mod distribution;
mod measures;
mod parse;

pub use distribution::Belief;
pub(crate) use distribution::{EPSILON, ProbabilityListError, compute_entropy};
pub(crate) use measures::{GainReading, Measures, Verdict, compute_test_selection};
pub(crate) use parse::{ParseBeliefError, parse};
