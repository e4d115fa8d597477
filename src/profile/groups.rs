//! Subjects grouped by a column of the roster, and the groups compared.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::dataset::Subject;
use super::estimate::Estimate;
use super::sample::Sample;
use super::summary::Profile;
use crate::input::table::{Roster, TableError};

/// A statistic of a profile on which groups are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GroupStatistic {
    MedianInferenceDiscrepancy,
    MeanInferenceDiscrepancy,
    MedianGainIndex,
    MeanTestSelection,
    EvidenceWeight,
    PriorWeight,
    AccurateSteps,
    Accuracy,
    BrierScore,
}

impl GroupStatistic {
    pub(crate) const ALL: [Self; 9] = [
        Self::MedianInferenceDiscrepancy,
        Self::MeanInferenceDiscrepancy,
        Self::MedianGainIndex,
        Self::MeanTestSelection,
        Self::EvidenceWeight,
        Self::PriorWeight,
        Self::AccurateSteps,
        Self::Accuracy,
        Self::BrierScore,
    ];

    pub(crate) fn get_estimate(self, profile: &Profile) -> Option<Estimate> {
        let measures = &profile.measures;
        match self {
            Self::MedianInferenceDiscrepancy => measures.inference_discrepancy.median,
            Self::MeanInferenceDiscrepancy => measures.inference_discrepancy.mean,
            Self::MedianGainIndex => measures.gain_index.median,
            Self::MeanTestSelection => measures.test_selection.mean,
            Self::EvidenceWeight => profile.grether.all.evidence,
            Self::PriorWeight => profile.grether.all.prior,
            Self::AccurateSteps => profile.verdict_fractions.accurate,
            Self::Accuracy => profile.outcomes.accuracy.subject,
            Self::BrierScore => profile.outcomes.brier.subject,
        }
    }

    /// Returns a perfect subject's value, where that is a constant.
    pub(crate) fn get_ideal_value(self) -> Option<f64> {
        match self {
            Self::MedianInferenceDiscrepancy | Self::MeanInferenceDiscrepancy => Some(0.0),
            Self::Accuracy | Self::BrierScore => None,
            _ => Some(1.0),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum GroupError {
    #[error(transparent)]
    Table(#[from] TableError),
    #[error("{file}: no subject of these logs has a value under `{column}`")]
    NoValues { file: String, column: String },
}

pub struct GroupComparison {
    pub column: String,
    /// Never empty.
    pub groups: Vec<Group>,
    /// Subjects who are not on the roster, or whose cell is blank.
    pub ungrouped_count: usize,
}

pub struct Group {
    pub name: String,
    pub profile: Profile,
    /// This group minus the first.
    pub differences: IndexMap<GroupStatistic, Estimate>,
}

/// Groups `subjects` by the roster's `column`, and sets each one's `group`.
pub(crate) fn compare_groups(
    subjects: &mut [Subject],
    roster: &Roster,
    column: &str,
) -> Result<GroupComparison, GroupError> {
    let table = &roster.table;
    let column = table.find_column(column)?;
    let levels = table.read_levels(column);
    let mut members = vec![Vec::new(); levels.names.len()];
    for subject in subjects.iter_mut() {
        if let Some(level) = subject.person.and_then(|person| levels.codes[person.row]) {
            subject.group = Some(levels.names[level].clone());
            members[level].push(subject.sessions);
        }
    }
    let mut groups: Vec<Group> = (levels.names.into_par_iter().zip(members))
        .filter(|(_, members)| !members.is_empty())
        .map(|(name, members)| Group {
            name,
            profile: Profile::from_sample(&Sample::from_group(members)),
            differences: IndexMap::new(),
        })
        .collect();
    // Integers sort numerically; other names keep the roster's order.
    groups.sort_by_key(|group| group.name.parse::<u64>().unwrap_or(u64::MAX));
    let column = table.header[column].clone();
    let Some((first, others)) = groups.split_first_mut() else {
        let file = table.name.clone();
        return Err(GroupError::NoValues { file, column });
    };
    for group in others {
        let difference = |statistic: GroupStatistic| {
            let baseline = statistic.get_estimate(&first.profile)?;
            let estimate = statistic.get_estimate(&group.profile)?;
            Some((statistic, estimate.subtract(baseline)?))
        };
        group.differences = GroupStatistic::ALL
            .into_iter()
            .filter_map(difference)
            .collect();
    }
    let ungrouped = subjects.iter().filter(|subject| subject.group.is_none());
    Ok(GroupComparison {
        column,
        groups,
        ungrouped_count: ungrouped.count(),
    })
}
