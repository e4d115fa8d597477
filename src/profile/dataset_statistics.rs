//! Every statistic of a dataset: each subject, everyone together, and the roster's columns.

use super::common_errors::CommonErrors;
use super::covariates::CovariateAnalysis;
use super::dataset::{Dataset, Subject};
use super::groups::GroupComparison;
use super::summary::Profile;

pub struct DatasetStatistics<'a> {
    pub subjects: Vec<Subject<'a>>,
    /// `None` when there is only one subject.
    pub everyone: Option<Profile>,
    pub common_errors: CommonErrors<'a>,
    pub groups: Option<GroupComparison>,
    pub covariates: Option<CovariateAnalysis>,
}

impl<'a> DatasetStatistics<'a> {
    /// Leaves `groups` and `covariates` unset, since they need columns of a roster.
    pub(crate) fn from_dataset(dataset: &'a Dataset) -> Self {
        let sample = dataset.to_sample();
        let ((subjects, common_errors), everyone) = rayon::join(
            || {
                (
                    dataset.profile_subjects(),
                    CommonErrors::from_sample(&sample),
                )
            },
            || sample.is_group().then(|| Profile::from_sample(&sample)),
        );
        Self {
            subjects,
            everyone,
            common_errors,
            groups: None,
            covariates: None,
        }
    }
}
