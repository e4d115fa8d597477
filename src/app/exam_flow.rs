//! The course of an exam for one candidate: instructions, attempt, then receipt and feedback.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::disclosure::Audience;
use super::error::UserError;
use crate::exam::{
    Attempt, AttemptProgress, AttemptState, AttemptStatus, CandidateExam, Conclusion, ExamError,
    ExamStore, Instructions,
};
use crate::session::LogStore;

#[derive(Clone)]
pub struct ExamFlow {
    exam: CandidateExam,
    audience: Audience,
}

/// What the candidate may see outside the attempt itself.
pub(crate) struct ExamPage {
    pub status: AttemptStatus,
    pub stage: ExamStage,
}

pub(crate) enum ExamStage {
    /// The exam has not opened, or closed before the candidate started.
    Unavailable,
    Ready(Instructions),
    Running(AttemptProgress),
    Over(Box<Conclusion>),
}

/// The effect of a script on an attempt. The answers before `error` are saved.
pub(crate) struct ScriptOutcome {
    pub previous_count: usize,
    pub added_count: usize,
    pub error: Option<anyhow::Error>,
}

impl ExamFlow {
    pub(super) fn new(exam: CandidateExam, audience: Audience) -> Self {
        let reporter = audience.clone();
        let exam = exam.with_error_reporter(Arc::new(move |error| reporter.report_error(error)));
        Self { exam, audience }
    }

    /// Opens the built-in mock exam, whose records are kept with the practice logs in `store`.
    pub(super) fn for_mock(store: &LogStore, audience: Audience) -> Result<Self, UserError> {
        let scenario_cache = store.scenario_cache.clone();
        match CandidateExam::for_mock_exam(&store.directory, &store.subject, scenario_cache) {
            Ok(exam) => Ok(Self::new(exam, audience)),
            Err(error) => Err(audience.disclose_exam_error(error)),
        }
    }

    /// Opens the exam at `path` on this machine, with its records in `store`.
    pub(crate) fn open_local(
        path: PathBuf,
        store: ExamStore,
        candidate: String,
    ) -> anyhow::Result<Self> {
        let exam = match store.load_exam(&path) {
            Ok(exam) => Some(exam),
            Err(error) => {
                let status = store
                    .for_candidate(None, &candidate)
                    .get_status(Timestamp::now())?;
                match error {
                    // A started attempt needs only its log.
                    _ if status.progress.is_some() => None,
                    // The scenarios' own errors would quote their hidden figures.
                    ExamError::Parse(error) => anyhow::bail!(error.exam_errors),
                    error => return Err(error.into()),
                }
            }
        };
        let exam = store.for_candidate(exam, &candidate);
        let loader = move || store.for_candidate(store.load_exam(&path).ok(), &candidate);
        Ok(Self::new(
            exam.with_loader(Arc::new(loader)),
            Audience::Owner,
        ))
    }

    pub(crate) fn candidate(&self) -> &str {
        self.exam.candidate()
    }

    pub(crate) fn is_mock(&self) -> bool {
        self.exam.is_mock()
    }

    /// Returns whether to offer [`Self::request_new_attempt`] at `status`.
    pub(crate) fn offers_new_attempt(&self, status: &AttemptStatus) -> bool {
        self.is_mock() && status.released
    }

    pub(super) fn has_started(&self, now: Timestamp) -> bool {
        (self.exam.get_status(now)).is_ok_and(|status| status.progress.is_some())
    }

    /// Reloads the exam's definition, which the teacher may have edited.
    pub(crate) fn reload(&mut self) {
        self.exam.reload_exam();
    }

    pub(crate) fn get_status(&self, now: Timestamp) -> Result<AttemptStatus, UserError> {
        self.disclose(self.exam.get_status(now))
    }

    /// Starts nothing and changes no record.
    pub(crate) fn load_page(&self, now: Timestamp) -> Result<ExamPage, UserError> {
        let status = self.get_status(now)?;
        let stage = match (status.state, status.progress) {
            (AttemptState::Ready, _) => {
                ExamStage::Ready(self.disclose(self.exam.load_instructions(now))?)
            }
            (AttemptState::Running, Some(progress)) => ExamStage::Running(progress),
            (AttemptState::Finished | AttemptState::Expired, _) => ExamStage::Over(
                self.disclose(self.exam.load_conclusion(&status, now))?
                    .into(),
            ),
            _ => ExamStage::Unavailable,
        };
        Ok(ExamPage { status, stage })
    }

    /// Starts the attempt and its timer, or resumes it. Fails with [`UserError::ExamChanged`] if
    /// the instructions that the candidate has read are out of date.
    pub(crate) fn start_or_resume(&mut self, now: Timestamp) -> Result<Attempt, UserError> {
        if !self.has_started(now) && self.exam.reload_exam() {
            return Err(UserError::ExamChanged);
        }
        self.disclose(self.exam.start_or_resume(now))
    }

    /// Starts or resumes the attempt, and submits the commands in `script`.
    pub(crate) fn run_script(&self, name: &str, script: &str) -> Result<ScriptOutcome, UserError> {
        let mut attempt = self.disclose(self.exam.start_or_resume(Timestamp::now()))?;
        let previous_count = attempt.recording().commands.len();
        let error = attempt.run_script(name, script).err();
        Ok(ScriptOutcome {
            previous_count,
            added_count: attempt.recording().commands.len() - previous_count,
            error: error.map(Into::into),
        })
    }

    /// Makes the next start a new attempt, if the latest attempt at a mock is over.
    pub(crate) fn request_new_attempt(&mut self, now: Timestamp) -> Result<(), UserError> {
        let result = self.exam.request_new_attempt(now);
        self.disclose(result)
    }

    fn disclose<T>(&self, result: Result<T, ExamError>) -> Result<T, UserError> {
        result.map_err(|error| self.audience.disclose_exam_error(error))
    }
}
