//! An examiner's actions on the records of one exam in a log directory.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use jiff::Timestamp;

use super::guards;
use crate::class::PRACTICE_DIRECTORY;
use crate::exam::{
    self, ActionLog, CandidateResult, CompletionStatus, Exam, ExamAction, ExamEnvironment,
    ExamResults, ExamStore,
};
use crate::input::names;
use crate::input::table::Roster;
use crate::progress::Progress;
use crate::scenario::ScenarioCache;

pub(crate) fn open_local_store(
    exam_path: &Path,
    log_directory: &Path,
) -> anyhow::Result<ExamStore> {
    let name = exam::resolve_record_name(exam_path, log_directory)?;
    Ok(ExamStore::new(
        log_directory,
        &name,
        ExamEnvironment::Local,
        ScenarioCache::default(),
    ))
}

/// Each method that records an action returns it.
pub struct ExamRecords {
    exam_path: PathBuf,
    pub store: ExamStore,
    /// Called once for each scan of the logs.
    create_progress: fn() -> Box<dyn Progress>,
}

impl ExamRecords {
    /// The file at `exam_path` need not exist: its stem names the records.
    pub fn open(
        exam_path: &Path,
        log_directory: &Path,
        create_progress: fn() -> Box<dyn Progress>,
    ) -> anyhow::Result<Self> {
        let store = open_local_store(exam_path, log_directory)?
            .with_skipped_directory(log_directory.join(PRACTICE_DIRECTORY));
        store.check_subdirectories()?;
        let exam_path = exam_path.to_owned();
        Ok(Self {
            exam_path,
            store,
            create_progress,
        })
    }

    /// Returns the results, which may be those of a study. Fails if the exam's name is unknown.
    fn compute_results(
        &self,
        action_log: &ActionLog,
        roster: Option<&Roster>,
    ) -> anyhow::Result<ExamResults> {
        let progress = (self.create_progress)();
        let results = ExamResults::compute(
            &self.store,
            action_log,
            roster,
            &*progress,
            Timestamp::now(),
        )?;
        if results.counted_attempts().next().is_none() {
            self.check_exists()?;
        }
        Ok(results)
    }

    pub(crate) fn load_attempts(&self) -> anyhow::Result<ExamResults> {
        self.compute_results(&*self.store.load_action_log()?, None)
    }

    /// Returns the marks under `action_log`. Fails for a study, which has none.
    pub(crate) fn load_marks(
        &self,
        action_log: &ActionLog,
        roster: Option<&Roster>,
    ) -> anyhow::Result<ExamResults> {
        let results = self.compute_results(action_log, roster)?;
        ensure!(
            !results.is_study(),
            "`{}` is a study, which is not marked; see `dxpath exam export` and `dxpath report`",
            self.store.name()
        );
        Ok(results)
    }

    /// Fails unless the exam has a file or records.
    fn check_exists(&self) -> anyhow::Result<()> {
        let directory = self.store.log_directory();
        ensure!(
            directory.is_dir(),
            "there is no directory {}",
            directory.display()
        );
        let exam_names = ExamStore::list_exam_names(directory);
        match names::find_name_index(
            "exam",
            self.store.name(),
            exam_names.iter().map(String::as_str),
        ) {
            Err(error) if !self.exam_path.is_file() => bail!("in {}, {error}", directory.display()),
            _ => Ok(()),
        }
    }

    pub(crate) fn record_action(&self, action: ExamAction) -> anyhow::Result<ExamAction> {
        self.store.record_action(action.clone(), Timestamp::now())?;
        Ok(action)
    }

    pub(crate) fn release_results(&self, force: bool) -> anyhow::Result<ExamAction> {
        let results = self.load_attempts()?;
        if !force {
            let exam = Exam::open(&self.exam_path).ok();
            let resit_ids = self.store.list_pending_resits(exam, Timestamp::now())?;
            guards::check_release(list_running_ids(&results.candidates), resit_ids)?;
        }
        self.record_action(ExamAction::Release)
    }

    pub(crate) fn grant_resit(&self, candidate: &str, force: bool) -> anyhow::Result<ExamAction> {
        self.check_exists()?;
        let (results, candidate) = (self.load_attempts()?, candidate.trim().to_owned());
        if !force {
            guards::check_resit(list_running_ids(results.find_candidate(&candidate).ok()))?;
        }
        self.record_action(ExamAction::Resit { candidate })
    }

    pub(crate) fn set_pass_mark(&self, mark: f64) -> anyhow::Result<ExamAction> {
        self.load_attempts()?;
        self.record_action(ExamAction::PassMark { mark })
    }

    /// Sets the mark of `id`, or withdraws their override if `mark` is `None`. Also returns their
    /// previous mark. An absent candidate must be on `roster`.
    pub(crate) fn override_mark(
        &self,
        id: &str,
        mark: Option<f64>,
        reason: String,
        roster: Option<&Roster>,
    ) -> anyhow::Result<(ExamAction, Option<f64>)> {
        let results = self.load_marks(&*self.store.load_action_log()?, roster)?;
        let result = results.find_candidate(id)?;
        ensure!(
            mark.is_some() || result.overridden,
            "{}'s mark has no override",
            result.id
        );
        let attempt = result.counted_attempt();
        let candidate = attempt
            .map_or(&result.id, |attempt| &attempt.candidate)
            .clone();
        let action = self.record_action(ExamAction::Override {
            candidate,
            mark,
            reason,
        })?;
        Ok((action, result.mark))
    }
}

fn list_running_ids<'a>(results: impl IntoIterator<Item = &'a CandidateResult>) -> Vec<String> {
    let is_running = |result: &&CandidateResult| {
        (result.counted_attempt())
            .is_some_and(|attempt| attempt.status == CompletionStatus::Running)
    };
    (results.into_iter().filter(is_running))
        .map(|result| result.id.clone())
        .collect()
}
