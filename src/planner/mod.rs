//! Expected loss, thresholds and look-ahead over the model's evidence.
//!
//! With `s` the results so far:
//!
//! ```text
//! Q(s, action) = sum of P(diagnosis | s) * loss
//! Q(s, test)   = harm + sum of P(result | s) * V(s + result)
//! V(s)         = the least Q over the actions and the tests that the limits allow
//! ```
//!
//! An answer depends only on the [`Setup`] and the set of results: never on their order, on what
//! is cached, on the thread count or on the SIMD width.

mod cache;
mod dense;
mod dominance;
mod evaluation;
mod likelihood;
mod map;
mod planning;
mod point_based;
mod policy_tree;
mod problem;
mod remaining;
mod setup;
mod sparse;
#[cfg(test)]
mod tests;
mod tier;

pub(crate) use evaluation::{Evaluation, MoveValue, REASONABLE_REGRET};
pub(crate) use map::{DecisionMap, Interval};
pub(crate) use planning::DecisionModel;
pub use planning::Planner;
pub(crate) use policy_tree::{PolicyEdge, PolicyNode, PolicyTree, collect_policy_moves};
pub use problem::Move;
pub(crate) use problem::{Charge, Stakes, TestCharge};
pub(crate) use setup::PlanError;
pub use setup::{Effort, Limits, Setup};

/// Stored beside regrets. It rises with any change that can alter an estimate.
pub(crate) const PLANNER_VERSION: u32 = 1;
