//! Statistics over many sessions. This module returns data; `presentation` formats it.
//!
//! Each log is reduced to [`SessionRecord`]s as it is read. A [`Dataset`] of those gives
//! [`DatasetStatistics`], which has a [`Profile`] for each subject and group.

mod common_errors;
mod covariates;
mod dataset;
mod dataset_statistics;
mod decisions;
mod estimate;
mod grether;
mod groups;
mod insight_kind;
mod insights;
mod outcomes;
mod record;
mod review;
mod sample;
mod step_statistics;
mod summary;
mod trend;

pub(crate) use common_errors::{CommonErrors, TestName, find_mode};
pub(crate) use covariates::{CovariateAnalysis, POOLED_VERDICT};
pub(crate) use dataset::{Dataset, Subject, UnmatchedIds};
pub(crate) use dataset_statistics::DatasetStatistics;
pub(crate) use estimate::{Estimate, MIN_CLUSTERS};
pub(crate) use groups::{Group, GroupComparison, GroupStatistic, compare_groups};
pub(crate) use insight_kind::{Habit, InsightKind, Skill};
pub(crate) use insights::{Insight, find_insights};
pub(crate) use outcomes::IdealComparison;
pub(crate) use record::{
    MIN_GOOD_TEST_SELECTION, SessionOutcome, SessionRecord, Sign, StepRecord, get_scenario_key,
};
pub(crate) use review::PROFILE_EFFORT;
pub(crate) use step_statistics::{MAX_STEP_NUMBER, MeasureSummary, StepStatistics};
pub(crate) use summary::Profile;
pub(crate) use trend::{MIN_TREND_SESSIONS, Period};
