//! The check that an exam must pass before it opens.

use std::sync::Arc;

use super::memo::Memo;
use super::prediction::{BlindPassError, Simulation};
use super::run::SimulationOptions;
use crate::exam::definition::{Exam, ExamPurpose};
use crate::exam::records::{ExamAction, ExamStore};
use crate::progress::SilentProgress;

static SIMULATIONS: Memo<Option<Arc<Simulation>>> = Memo::new();

impl Exam {
    /// Returns what `exam check` computes with its default options, or `None` if that fails.
    pub(crate) fn get_default_simulation(&self) -> Option<Arc<Simulation>> {
        SIMULATIONS.get_or_compute(self.source_digest, || {
            let simulation = Simulation::run(self, &SimulationOptions::default(), &SilentProgress);
            simulation.ok().map(Arc::new)
        })
    }

    /// Fails if a blind script would pass too often. It never fails once the exam has been opened
    /// or started, so an edit cannot shut out the rest of a class.
    pub(crate) fn check_opening(&self, store: &ExamStore) -> Result<(), BlindPassError> {
        let action_log = store.load_action_log().unwrap_or_default();
        let was_opened = (action_log.entries.iter()).any(|(_, action)| *action == ExamAction::Open);
        match action_log.find_pass_mark().or(self.pass_mark) {
            Some(pass_mark)
                if self.purpose == ExamPurpose::Exam && !was_opened && !store.has_attempts() =>
            {
                (self.get_default_simulation())
                    .map_or(Ok(()), |simulation| simulation.check_pass_mark(pass_mark))
            }
            _ => Ok(()),
        }
    }
}
