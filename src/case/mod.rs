//! One patient under one set of rules, the tests ordered so far, and the [`Policy`] that says
//! which move is best and when to stop.

mod advice;
mod definition;
mod policy;
#[cfg(test)]
mod tests;
mod workup;

pub(crate) use advice::{Advice, CaseReview, Grade, MoveError, MoveReview, Worth};
pub use definition::{Case, Mode, PatientSelection};
pub(crate) use definition::{Rules, Visibility};
pub use policy::compute_ideal_path;
pub(crate) use policy::{IdealStep, Policy};
pub(crate) use workup::find_first_max;
pub(crate) use workup::{OrderError, Workup, compute_gain_per_cost};
