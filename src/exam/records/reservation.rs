//! Listed patients that an unreleased exam reserves, so that nothing else discloses their answers.

use super::attempt_files::AttemptFiles;
use super::store::ExamStore;
use crate::exam::definition::{Exam, ExamPurpose, PatientIdentity};
use crate::exam::file_names::to_file_stem;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReservationSource {
    Definition,
    /// The file does not load, so it may name any listed patient, and all are reserved.
    InvalidFile,
    /// No file defines the exam any more, but its attempts are not released.
    Attempts,
}

/// The listed patients of one exam or study. They are reserved until it is released.
#[derive(Clone)]
pub struct Reservation {
    pub exam_name: String,
    pub store: ExamStore,
    pub source: ReservationSource,
    patients: Vec<PatientIdentity>,
}

impl Reservation {
    pub(crate) fn from_exam(exam: &Exam, store: &ExamStore) -> Self {
        Self {
            exam_name: exam.name.clone(),
            store: store.clone(),
            source: ReservationSource::Definition,
            patients: exam.list_patients(),
        }
    }

    /// Returns `None` if the exam is released.
    pub(crate) fn from_invalid_file(exam_name: &str, store: &ExamStore) -> Option<Self> {
        (!store.is_released()).then(|| Self {
            exam_name: exam_name.to_owned(),
            store: store.clone(),
            source: ReservationSource::InvalidFile,
            patients: Vec::new(),
        })
    }

    /// Reserves the patients of the newest attempt. Returns `None` for a mock or a released exam.
    pub(crate) fn from_attempts(exam_name: &str, store: &ExamStore) -> Option<Self> {
        if store.is_released() {
            return None;
        }
        let logs = AttemptFiles::list(store.log_directory()).list_logs(&to_file_stem(store.name()));
        let summary = logs
            .iter()
            .find_map(|path| store.load_summary(path).ok()?)?;
        (summary.settings.purpose != ExamPurpose::Mock).then(|| Self {
            exam_name: exam_name.to_owned(),
            store: store.clone(),
            source: ReservationSource::Attempts,
            patients: summary.patients.clone(),
        })
    }

    pub(crate) fn contains_any(&self, patients: &[PatientIdentity]) -> bool {
        patients.iter().any(|patient| {
            self.source == ReservationSource::InvalidFile
                || self.patients.iter().any(|own| own.matches(patient))
        })
    }

    pub(crate) fn is_active(&self) -> bool {
        !self.store.is_released()
    }

    pub(crate) fn blocks_any(&self, patients: &[PatientIdentity]) -> bool {
        self.contains_any(patients) && self.is_active()
    }
}
