//! Logs the regrets of an attempt's moves, which a background thread computes.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use crate::case::{Case, Policy};
use crate::exam::records::Appraisal;
use crate::session::{Access, Deferred, LogWriter, Recording};

/// A case, its answered tests, and its action if it has ended.
type CasePath = (Arc<Case>, Vec<usize>, Option<usize>);

#[derive(Default)]
pub struct Appraiser {
    /// By case index: the latest paths that are not yet logged.
    pending: BTreeMap<usize, (CasePath, Deferred<Option<Appraisal>>)>,
}

fn appraise_path((case, tests, action): &CasePath) -> Option<Appraisal> {
    Appraisal::compute(&Policy::for_case(case), case, tests, *action)
}

impl Appraiser {
    /// Schedules the current path of a case, if it has actions and the log lacks its regrets.
    pub(crate) fn schedule_case(&mut self, recording: &Recording, case_index: usize) {
        let session = &recording.sessions[case_index];
        let (tests, action) = (
            session.current_workup().ordered_tests(),
            session.chosen_action(),
        );
        let is_logged = || {
            Appraisal::find_logged(recording, case_index, tests.len()).is_some_and(|logged| {
                logged.states[tests.len()].regret.is_some() == action.is_some()
            })
        };
        let has_moves = action.is_some() || !tests.is_empty();
        if has_moves && !session.case().scenario.actions.is_empty() && !is_logged() {
            let path = (session.case().clone(), tests.to_vec(), action);
            self.pending.insert(case_index, (path, Deferred::default()));
        }
    }

    /// Logs each finished case that is ready. [`Access::Blocking`] waits, and logs every case.
    /// After a write error the marks are the same, since marking computes what a log lacks.
    pub(crate) fn write_events(&mut self, log: &mut LogWriter, access: Access, now: Timestamp) {
        self.pending.retain(|&case_index, (path, deferred)| {
            let is_due = path.2.is_some() || access == Access::Blocking;
            match deferred.get(access, path, appraise_path) {
                Some(Some(appraisal)) if is_due => log
                    .record_exam_event(appraisal.to_event(case_index), now)
                    .is_err(),
                _ => true,
            }
        });
    }
}
