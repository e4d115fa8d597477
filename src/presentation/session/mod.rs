//! A session in words, for the full screen and line mode alike.

mod advice;
mod debrief;
mod feedback;
mod frequencies;
mod glossary;
mod likelihoods;
mod review;

pub(crate) use advice::{
    describe_contrast, describe_test_choice, describe_test_worth, describe_thresholds,
    describe_worth, format_worth,
};
pub(crate) use debrief::describe_debrief;
pub(crate) use feedback::describe_fraction;
pub(crate) use frequencies::NaturalFrequencies;
pub(crate) use glossary::{DECISION_GLOSSARY, GLOSSARY};
pub(crate) use likelihoods::describe_likelihoods;
pub(crate) use review::{describe_review, format_grade};
