//! The sessions of a profile, and their clusters.

use super::estimate::Clustered;
use super::record::{SessionRecord, StepRecord};

pub struct Sample<'a> {
    /// Each subject's sessions, from the earliest.
    pub subjects: Vec<&'a [SessionRecord]>,
    /// A cluster is a subject, since the inference is about the population of subjects.
    is_group: bool,
}

impl<'a> Sample<'a> {
    /// One subject, each of whose sessions is a cluster.
    pub(crate) fn from_subject(sessions: &'a [SessionRecord]) -> Self {
        Self {
            subjects: vec![sessions],
            is_group: false,
        }
    }

    pub(crate) fn from_group(subjects: Vec<&'a [SessionRecord]>) -> Self {
        let is_group = true;
        Self { subjects, is_group }
    }

    pub(crate) fn is_group(&self) -> bool {
        self.is_group
    }

    /// Returns the cluster of a subject's session. Both indices are zero-based.
    pub(crate) fn get_cluster(&self, subject: usize, session: usize) -> usize {
        if self.is_group { subject } else { session }
    }

    pub(crate) fn iter_sessions(
        &self,
    ) -> impl Iterator<Item = Clustered<&'a SessionRecord>> + Clone {
        let subjects = self.subjects.iter().enumerate();
        subjects.flat_map(move |(subject, &sessions)| {
            let sessions = sessions.iter().enumerate();
            sessions.map(move |(session_index, session)| {
                (self.get_cluster(subject, session_index), session)
            })
        })
    }

    /// The steps that are profiled.
    pub(crate) fn collect_steps(&self) -> Vec<Clustered<&'a StepRecord>> {
        let sessions = self.iter_sessions();
        let steps = sessions.flat_map(|(cluster, session)| {
            session
                .iter_profiled_steps()
                .map(move |step| (cluster, step))
        });
        steps.collect()
    }
}

/// Applies `select` to each item, keeping its cluster.
pub(crate) fn filter_map_clustered<'a, T: Copy, V>(
    items: &'a [Clustered<T>],
    select: impl Fn(T) -> Option<V> + 'a,
) -> impl Iterator<Item = Clustered<V>> + 'a {
    let items = items.iter();
    items.filter_map(move |&(cluster, item)| Some((cluster, select(item)?)))
}
