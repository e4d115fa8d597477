//! Likelihoods, exact inference, sampling patients and ranking tests by gain.
//!
//! Tests are partitioned into groups that are independent given the diagnosis: discrete variables
//! in a junction tree, or measurements in a panel. An independent test is a group of one. A result
//! changes only its own group, and every clone of an [`Evidence`] shares the conditioned groups.

mod categorical;
mod density;
mod evidence;
mod gain;
mod gain_table;
mod group;
mod inference;
mod junction_tree;
mod lanes;
mod network;
mod outcome;
mod panel;
mod quadrature;
mod ranking;
mod sampling;
#[cfg(test)]
mod tests;

pub(crate) use categorical::sample_index;
pub(crate) use density::{Axis, Density, MAX_MEASUREMENT};
pub(crate) use evidence::Evidence;
pub(crate) use inference::ImpossibleResultsError;
pub use inference::{Model, Predictive};
pub(crate) use network::{
    ConditionalTable, Incidence, MAX_CELLS, Network, SizeLimitError, Variable,
};
pub use outcome::Outcome;
pub(crate) use panel::{Panel, PanelMember, is_positive_definite};
pub use ranking::rank_tests;
