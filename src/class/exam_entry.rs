//! One exam of a class: its definition, its records, and the patients that other exams reserve.

use std::sync::Arc;

use jiff::Timestamp;

use crate::exam::{
    AttemptStatus, CandidateExam, Exam, ExamError, ExamPurpose, ExamStore, RecordConflict,
    Reservation, ReservationSource,
};

#[derive(Clone)]
pub struct ExamEntry {
    pub store: ExamStore,
    /// `None` if its file is invalid, missing or has a `conflict`. Started attempts continue without it.
    pub exam: Option<Arc<Exam>>,
    pub conflict: Option<RecordConflict>,
    /// Differs from the name of `store` once the file has been renamed.
    pub(super) name: String,
    /// The reservations of the other exams.
    reservations: Arc<[Reservation]>,
}

/// A mock or released results that are hidden because an unreleased exam has the same patient.
pub struct Withholding {
    pub exam_name: String,
    pub is_mock: bool,
    pub blocking_exam_name: String,
    pub source: ReservationSource,
}

impl ExamEntry {
    /// Returns why an exam that is still to run will not open at its `opens` time.
    pub(crate) fn find_opening_error(
        &self,
        now: jiff::Timestamp,
    ) -> Option<crate::exam::BlindPassError> {
        let exam = self.exam.as_ref()?;
        let is_scheduled =
            exam.timing.opens.is_some() && exam.timing.closes.is_none_or(|closes| now < closes);
        is_scheduled.then(|| exam.check_opening(&self.store).err())?
    }

    /// Returns an entry for records that have no file.
    pub(super) fn new(store: ExamStore) -> Self {
        Self {
            name: store.name().to_owned(),
            store,
            exam: None,
            conflict: None,
            reservations: Arc::default(),
        }
    }

    /// A removed exam does not withhold a real exam's results, so that a new sitting can replace it.
    pub(super) fn set_reservations(&mut self, reservations: &[Reservation]) {
        let is_real = self.exam.is_some() && !self.is_mock();
        self.reservations = (reservations.iter())
            .filter(|other| other.store.name() != self.store.name())
            .filter(|other| !(is_real && other.source == ReservationSource::Attempts))
            .cloned()
            .collect();
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn for_candidate(&self, student_id: &str) -> CandidateExam {
        let candidate_exam = self.store.for_candidate(self.exam.clone(), student_id);
        candidate_exam.with_reservations(self.reservations.clone())
    }

    /// Returns the status for a student who has no attempt and no extra time.
    pub(crate) fn get_default_status(&self, now: Timestamp) -> Result<AttemptStatus, ExamError> {
        self.for_candidate("").get_status(now)
    }

    pub(crate) fn is_mock(&self) -> bool {
        (self.exam.as_ref()).is_some_and(|exam| exam.purpose == ExamPurpose::Mock)
    }

    /// Returns whether its results have ever been released.
    pub(crate) fn was_released(&self) -> Result<bool, ExamError> {
        Ok(self.store.load_action_log()?.has_release())
    }

    /// Returns the reservations of other exams that name one of this exam's listed patients.
    pub(crate) fn find_shared_reservations(&self) -> impl Iterator<Item = &Reservation> {
        let patients = self.exam.as_ref().map(|exam| exam.list_patients());
        let patients = patients.unwrap_or_default();
        (self.reservations.iter()).filter(move |other| other.contains_any(&patients))
    }

    pub(crate) fn list_withholdings(&self) -> Vec<Withholding> {
        if !self.is_mock() && !self.was_released().unwrap_or(false) {
            return Vec::new();
        }
        self.find_shared_reservations()
            .filter(|other| other.is_active())
            .map(|other| Withholding {
                exam_name: self.name.clone(),
                is_mock: self.is_mock(),
                blocking_exam_name: other.exam_name.clone(),
                source: other.source,
            })
            .collect()
    }
}
