//! The sessions of many subjects, matched to a roster.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use super::record::SessionRecord;
use super::sample::Sample;
use super::summary::Profile;
use crate::input::names;
use crate::input::names::LookupError;
use crate::input::table::{Person, Roster};

/// Sessions sorted by subject, and then by time.
pub struct Dataset {
    sessions: Vec<SessionRecord>,
    roster: Option<Roster>,
}

pub struct Subject<'a> {
    pub id: &'a str,
    pub name: Option<&'a str>,
    pub group: Option<String>,
    pub profile: Profile,
    pub sessions: &'a [SessionRecord],
    pub(super) person: Option<&'a Person>,
}

/// The ids that are in the logs or the roster, but not both.
pub struct UnmatchedIds<'a> {
    pub roster_name: &'a str,
    pub only_in_logs: Vec<&'a str>,
    pub only_in_roster: Vec<&'a str>,
}

#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct UnknownSubjectError {
    reason: LookupError,
}

impl Dataset {
    /// Ids are compared after case folding. A subject's id is spelt as in the roster, or else as in
    /// their first session.
    pub fn new(mut sessions: Vec<SessionRecord>, roster: Option<Roster>) -> Self {
        sessions.sort_by_key(|session| session.started);
        let mut spellings: HashMap<String, String> = HashMap::new();
        for SessionRecord { subject, .. } in &mut sessions {
            let spelling = spellings
                .entry(names::fold_name(subject))
                .or_insert_with(|| {
                    let listed = roster
                        .as_ref()
                        .and_then(|roster| roster.find_person(subject));
                    listed.map_or(&*subject, |person| &person.id).clone()
                });
            subject.clone_from(spelling);
        }
        sessions.sort_by(|a, b| get_sort_key(a).cmp(&get_sort_key(b)));
        Self { sessions, roster }
    }

    pub fn roster(&self) -> Option<&Roster> {
        self.roster.as_ref()
    }

    pub(crate) fn sessions_by_subject(&self) -> impl Iterator<Item = &[SessionRecord]> + Clone {
        self.sessions.chunk_by(|a, b| a.subject == b.subject)
    }

    fn subject_ids(&self) -> impl Iterator<Item = &str> {
        self.sessions_by_subject()
            .map(|sessions| &*sessions[0].subject)
    }

    /// Keeps only the subjects that `requested_ids` name.
    pub(crate) fn retain_subjects(
        &mut self,
        requested_ids: &[String],
    ) -> Result<(), UnknownSubjectError> {
        let ids: Vec<&str> = self.subject_ids().collect();
        let mut retained = BTreeSet::new();
        for id in requested_ids {
            let index = names::find_name_index("subject", id, ids.iter().copied());
            let index = index.map_err(|reason| UnknownSubjectError { reason })?;
            retained.insert(ids[index].to_owned());
        }
        (self.sessions).retain(|session| retained.contains(&session.subject));
        Ok(())
    }

    /// Returns `None` if there is no roster.
    pub(crate) fn find_unmatched_ids(&self) -> Option<UnmatchedIds<'_>> {
        let roster = self.roster.as_ref()?;
        let logged: BTreeSet<&str> = self.subject_ids().collect();
        let unlisted = logged.iter().filter(|id| roster.find_person(id).is_none());
        let listed = roster.people.iter().map(|person| person.id.as_str());
        Some(UnmatchedIds {
            roster_name: &roster.table.name,
            only_in_logs: unlisted.copied().collect(),
            only_in_roster: listed.filter(|id| !logged.contains(id)).collect(),
        })
    }

    pub(super) fn to_sample(&self) -> Sample<'_> {
        let subjects: Vec<_> = self.sessions_by_subject().collect();
        match subjects[..] {
            [only] => Sample::from_subject(only),
            _ => Sample::from_group(subjects),
        }
    }

    pub(super) fn profile_subjects<'a>(&'a self) -> Vec<Subject<'a>> {
        let profile_subject = |sessions: &'a [SessionRecord]| {
            let id = sessions[0].subject.as_str();
            let person = self
                .roster
                .as_ref()
                .and_then(|roster| roster.find_person(id));
            Subject {
                id,
                name: person.and_then(|person| person.name.as_deref()),
                group: None,
                profile: Profile::from_sample(&Sample::from_subject(sessions)),
                sessions,
                person,
            }
        };
        let subjects: Vec<_> = self.sessions_by_subject().collect();
        subjects.into_par_iter().map(profile_subject).collect()
    }
}

/// Sorts `s2` before `s10`.
fn get_sort_key(session: &SessionRecord) -> impl Ord {
    let id = session.subject.as_str();
    let stem = id.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem, id.len(), id, session.started)
}
