//! Exact inference in a group of discrete variables, for every diagnosis at once.
//!
//! The junction tree has one clique, or bucket, for each variable (Dechter 1999, "Bucket
//! elimination"). A bucket stores its variable's distribution given its separator, so a subtree
//! with no finding sends no message. Messages are collected towards the root, then marginals are
//! distributed to the leaves. The diagnosis is in no clique: it is each table's innermost axis.

mod build;
mod elimination;
mod propagation;
mod query;
mod rows;
mod structure;

pub(crate) use build::Factor;
pub(crate) use elimination::{Elimination, find_elimination_order};
pub(crate) use structure::JunctionTree;
