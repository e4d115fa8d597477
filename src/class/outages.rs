//! The intervals in which no server responded, and the exams that lost time in them.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use super::catalogue::CatalogueSnapshot;
use super::directory::Class;
use super::enrolment::Enrolment;
use super::exam_entry::ExamEntry;
use crate::exam::ExamAction;
use crate::storage::build_private_open_options;

/// How long `class watch` reports an outage whose time has not been given back.
const MAX_OUTAGE_AGE: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Copy)]
pub struct Outage {
    pub from: Timestamp,
    pub to: Timestamp,
}

impl Outage {
    /// Returns the names of the exams in which a started attempt would regain time.
    pub(crate) fn list_affected_exams<'a>(
        self,
        snapshot: &'a CatalogueSnapshot,
        enrolment: &Enrolment,
        now: Timestamp,
    ) -> Vec<&'a str> {
        let is_affected = |entry: &&ExamEntry| {
            let action_log = entry.store.load_action_log().unwrap_or_default();
            let mut intervals = action_log.subtract_outages(self.from, self.to).into_iter();
            intervals.any(|(from, to)| {
                enrolment.iter_students().any(|student| {
                    let exam = entry.for_candidate(&student.id);
                    let progress = exam.get_status(now).ok().and_then(|status| status.progress);
                    let action = ExamAction::Outage { from, to };
                    progress.is_some_and(|progress| progress.started < to)
                        && exam.would_gain_time(&action, now).unwrap_or(false)
                })
            })
        };
        let exams = snapshot.exams.iter();
        exams.filter(is_affected).map(ExamEntry::name).collect()
    }
}

impl Class {
    pub(crate) fn record_outage(&self, Outage { from, to }: Outage) -> io::Result<()> {
        let mut file = build_private_open_options()
            .append(true)
            .open(self.outages_path())?;
        file.write_all(format!("{from:.3} {to:.3}\n").as_bytes())
    }

    pub(super) fn read_recent_outages(&self, now: Timestamp) -> Vec<Outage> {
        let contents = fs::read_to_string(self.outages_path()).unwrap_or_default();
        let outages = contents.lines().filter_map(|line| {
            let (from, to) = line.split_once(' ')?;
            let (from, to) = (from.parse().ok()?, to.parse().ok()?);
            Some(Outage { from, to })
        });
        outages
            .filter(|outage| now.duration_since(outage.to) < MAX_OUTAGE_AGE)
            .collect()
    }

    fn outages_path(&self) -> PathBuf {
        self.runtime_directory().join("outages")
    }
}
