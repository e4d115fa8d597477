//! Which exams a student may enter.

use std::sync::Arc;

use super::access::{StudentAccess, locate_exam};
use crate::app::error::UserError;
use crate::app::exam_flow::ExamFlow;
use crate::class::Location;
use crate::exam::{AdmissionError, AttemptState};

impl StudentAccess {
    /// Returns the exam `name` and its location, if the student may enter it now.
    pub(super) fn load_exam(
        self: &Arc<Self>,
        name: &str,
    ) -> Result<(ExamFlow, Location), UserError> {
        let not_listed = || UserError::ExamNotListed {
            name: name.to_owned(),
        };
        let snapshot = self.service.get_catalogue();
        // The lookup's own error could suggest the name of a draft.
        let entry = snapshot.find_exam(name).map_err(|_| not_listed())?;
        let status = self.get_exam_status(entry)?.ok_or_else(not_listed)?;
        if let AttemptState::NotOpen { .. } | AttemptState::Missed = status.state {
            let (name, status) = (entry.name().to_owned(), status.to_string());
            return Err(UserError::ExamUnavailable { name, status });
        }
        let location = locate_exam(entry);
        self.check_location_access(&location)?;

        let (student, store) = (self.clone(), entry.store.clone());
        let loader = move || {
            let snapshot = student.service.refresh_catalogue();
            match snapshot.find_by_record_name(store.name()) {
                Some(entry) => entry.for_candidate(student.id()),
                None => store.for_candidate(None, student.id()),
            }
        };
        let student = self.clone();
        let check_quota = move || {
            let result = student.measure_usage().check_quota(0);
            result.map_err(|error| AdmissionError::Quota(error.into()))
        };
        let exam = (entry.for_candidate(self.id()))
            .with_loader(Arc::new(loader))
            .with_quota_check(Arc::new(check_quota));
        Ok((ExamFlow::new(exam, self.audience.clone()), location))
    }

    /// As [`Self::load_exam`], for the built-in mock exam.
    pub(super) fn load_mock(&self) -> Result<(ExamFlow, Location), UserError> {
        self.check_practice_access()?;
        self.measure_usage().check_quota(0)?;
        let flow = ExamFlow::for_mock(&self.store, self.audience.clone())?;
        Ok((flow, Location::Mock))
    }

    pub(super) fn enter_exam(&self, (flow, location): (ExamFlow, Location)) -> ExamFlow {
        self.set_location(location);
        flow
    }
}
