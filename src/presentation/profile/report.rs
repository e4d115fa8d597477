//! Everything that a report on profiles presents.

use std::collections::BTreeSet;

use crate::learning::{self, Drill};
use crate::profile::{DatasetStatistics, SessionRecord, Subject};

pub struct ProfileReport<'a> {
    pub statistics: DatasetStatistics<'a>,
    /// One for each subject; `None` for one who has only taken exams.
    pub drills: Vec<Option<Drill>>,
    /// A sentence for each file that could not be read.
    pub skipped: Vec<String>,
    /// A sentence for each scenario that has illustrative numbers.
    pub caveats: BTreeSet<String>,
}

impl<'a> ProfileReport<'a> {
    pub fn new(statistics: DatasetStatistics<'a>, skipped: Vec<String>) -> Self {
        let format_caveat = |session: &SessionRecord| {
            let caveat = session.scenario.format_caveat()?;
            Some(format!("{}: {caveat}", session.scenario.title))
        };
        let sessions = statistics
            .subjects
            .iter()
            .flat_map(|subject| subject.sessions);
        Self {
            drills: learning::select_drills(&statistics.subjects),
            caveats: sessions.filter_map(format_caveat).collect(),
            statistics,
            skipped,
        }
    }

    pub(crate) fn subjects_with_drills(
        &self,
    ) -> impl Iterator<Item = (&Subject<'a>, Option<&Drill>)> {
        let drills = self.drills.iter().map(Option::as_ref);
        self.statistics.subjects.iter().zip(drills)
    }
}
