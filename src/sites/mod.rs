//! Counts in a cross-classified table at many sites, and how they depend on the sites' covariates.
//!
//! The model is Devin Johnson's random-effects discrete regression, which generalises the
//! logistic-normal model of Billheimer and Guttorp. `docs/sites.md` states it.

mod analysis;
mod count_detection;
mod covariates;
mod data;
mod design;
mod diagnostics;
mod error;
mod fit;
mod formula;
mod graph;
mod parameter;
mod request;
mod rows;
mod sampler;
mod structure;

pub(crate) use analysis::analyse_rows;
pub(crate) use analysis::estimate_compositions;
pub use analysis::{Analysis, analyse_table};
pub(crate) use data::{DataWarning, get_level};
pub(crate) use design::{CovariateValues, Product};
pub(crate) use error::SitesError;
pub(crate) use fit::Fit;
pub use graph::Edge;
pub(crate) use graph::PreservationFailure;
pub(crate) use parameter::Parameter;
pub use parameter::ParameterRole;
pub(crate) use request::MAX_DRAWS;
pub use request::{Model, Request};
pub(crate) use sampler::CHAIN_COUNT;
