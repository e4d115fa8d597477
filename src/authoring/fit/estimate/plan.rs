//! The model structure and hyperparameters that the search selects.

use super::dependence::Link;
use super::encoding::{EncodedColumn, Representation};
use super::hyperparameters::Hyperparameters;
use super::sample::Sample;
use super::scale::Member;

#[derive(Clone, Debug)]
pub struct Plan {
    pub representations: Vec<Representation>,
    /// The panel id of each column.
    pub groups: Vec<usize>,
    /// A forest in topological order. [`Hyperparameter::MinLinkInformation`] selects the links that
    /// are used.
    pub links: Vec<Link>,
    pub hyperparameters: Hyperparameters,
}

impl Plan {
    pub(crate) fn list_members(&self) -> Vec<Member> {
        let representations = self.representations.iter().enumerate();
        let scaled = representations.filter_map(|(column, representation)| match representation {
            Representation::Scaled(scale) => Some((column, *scale)),
            _ => None,
        });
        scaled.collect()
    }

    pub(crate) fn list_panels(&self) -> Vec<Vec<Member>> {
        let mut members = self.list_members();
        members.sort_by_key(|&(column, _)| self.groups[column]);
        let panels = members.chunk_by(|a, b| self.groups[a.0] == self.groups[b.0]);
        panels.map(<[Member]>::to_vec).collect()
    }

    pub(crate) fn encode_columns(&self, sample: &Sample) -> Vec<Option<EncodedColumn>> {
        EncodedColumn::encode_sample(sample, &self.representations)
    }
}
