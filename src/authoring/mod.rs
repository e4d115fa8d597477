//! Scenarios generated from patient records, published accuracy or a Bayesian network.

pub(crate) mod accuracy;
mod compile;
pub(crate) mod fit;
pub(crate) mod import;
