//! Which records an exam's file uses, after it was renamed or its `mock` key was edited.
//!
//! Mock attempts and real ones never share records. If a mock with attempts becomes a real exam, the
//! exam gets records of its own. Records with real attempts cannot be used by a mock.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::action_log::ExamAction;
use super::attempt_files::{AttemptFiles, AttemptKind, list_entries};
use super::renames::find_renames;
use super::store::{ExamEnvironment, ExamStore};
use crate::exam::definition::{Exam, ExamPurpose};
use crate::exam::error::{ExamError, RecordConflict};
use crate::exam::file_names::{MOCK_RECORD_SUFFIX, REAL_RECORD_SUFFIX, build_real_record_name};
use crate::input::names;
use crate::scenario::ScenarioCache;
use crate::storage;

pub struct RecordBinding {
    pub record_name: String,
    /// While there is one, no attempt may start.
    pub conflict: Option<RecordConflict>,
}

/// Returns the binding of each of `files` to records in `logs`, by the folded name of its exam.
pub(crate) fn bind_records(
    files: &[PathBuf],
    logs: &Path,
    load_exam: impl Fn(&Path) -> Option<Arc<Exam>>,
) -> BTreeMap<String, RecordBinding> {
    let attempt_files = AttemptFiles::list(logs);
    let mut renames = find_renames(files, &attempt_files, &load_exam);
    let bind = |file: &PathBuf| {
        let name = Exam::name_from_path(file);
        let key = names::fold_name(&name);
        let binding = match renames.remove(&key).unwrap_or_else(|| Ok(name.clone())) {
            Ok(base_name) => {
                bind_by_purpose(&base_name, load_exam(file).as_deref(), &attempt_files)
            }
            Err(conflict) => RecordBinding {
                record_name: name,
                conflict: Some(conflict),
            },
        };
        (key, binding)
    };
    files.iter().map(bind).collect()
}

/// Returns the name under which the exam file at `path` has its records in `logs`.
pub(crate) fn resolve_record_name(path: &Path, logs: &Path) -> Result<String, RecordConflict> {
    let mut name = Exam::name_from_path(path);
    if let Some(mock_name) = name
        .strip_suffix(MOCK_RECORD_SUFFIX)
        .filter(|_| !path.is_file())
    {
        return Ok(mock_name.to_owned());
    }
    let attempt_files = AttemptFiles::list(logs);
    if !ExamStore::list_exam_names(logs).contains(&name) {
        let files = list_entries(storage::get_parent_directory(path));
        let files: Vec<PathBuf> = files.filter(|file| file.is_file()).collect();
        let load_exam = |file: &Path| {
            let is_toml =
                (file.extension()).is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
            (is_toml || file.file_name() == path.file_name()).then(|| Exam::open(file).ok())?
        };
        let mut renames = find_renames(&files, &attempt_files, load_exam);
        name = renames
            .remove(&names::fold_name(&name))
            .unwrap_or(Ok(name))?;
    }
    // Only records of a mock depend on the file, so others are resolved without loading it.
    let is_mock = attempt_files.find_kind(&name) == Some(AttemptKind::Mock);
    let exam = is_mock.then(|| Exam::open(path).ok()).flatten();
    Ok(bind_by_purpose(&name, exam.as_deref(), &attempt_files).record_name)
}

/// `exam` is `None` if its file is invalid or missing.
fn bind_by_purpose(base_name: &str, exam: Option<&Exam>, files: &AttemptFiles) -> RecordBinding {
    let open_store = |name: &str| {
        ExamStore::new(
            &files.log_directory,
            name,
            ExamEnvironment::Local,
            ScenarioCache::default(),
        )
    };
    let real_store = open_store(&build_real_record_name(base_name));
    let (real_kind, base_kind) = (
        files.find_kind(real_store.name()),
        files.find_kind(base_name),
    );
    let uses_real_store = match exam {
        Some(exam) if exam.purpose == ExamPurpose::Mock => real_kind.is_some(),
        Some(_) if base_kind == Some(AttemptKind::Mock) => {
            // In a read-only directory the exam stays as if no action had been recorded.
            let _ = real_store.copy_schedule(&open_store(base_name));
            true
        }
        _ => real_store.action_log_path().exists(),
    };
    let record_name = if uses_real_store {
        real_store.name()
    } else {
        base_name
    };
    let has_real_attempts = real_kind.is_some() || base_kind == Some(AttemptKind::Real);
    RecordBinding {
        record_name: record_name.to_owned(),
        conflict: exam
            .filter(|exam| exam.purpose == ExamPurpose::Mock && has_real_attempts)
            .map(|exam| RecordConflict::MockHasRealAttempts {
                name: exam.name.clone(),
            }),
    }
}

impl ExamStore {
    /// Loads the exam at `path`, unless its `mock` key no longer fits these records.
    pub(crate) fn load_exam(&self, path: &Path) -> Result<Arc<Exam>, ExamError> {
        let exam = Exam::open(path)?;
        let base_name = self
            .name()
            .strip_suffix(REAL_RECORD_SUFFIX)
            .unwrap_or(self.name());
        let binding = bind_by_purpose(
            base_name,
            Some(&exam),
            &AttemptFiles::list(self.log_directory()),
        );
        let change = (binding.record_name != self.name()).then(|| RecordConflict::PurposeChanged {
            name: exam.name.clone(),
        });
        binding
            .conflict
            .or(change)
            .map_or(Ok(exam), |conflict| Err(conflict.into()))
    }

    /// Returns the records of the mock that this exam's file used to define.
    pub(crate) fn open_former_mock(&self) -> Option<Self> {
        let name = self.name().strip_suffix(REAL_RECORD_SUFFIX)?;
        let scenario_cache = self.scenario_cache().clone();
        Some(Self::new(
            self.log_directory(),
            name,
            self.environment(),
            scenario_cache,
        ))
    }

    /// Creates the action log, if there is none, with the openings, closings and added time of
    /// `mock`. Its retakes, release and marks concern only its own attempts.
    fn copy_schedule(&self, mock: &Self) -> Result<(), ExamError> {
        if self.action_log_path().exists() {
            return Ok(());
        }
        let action_log = mock.load_action_log()?;
        let actions = action_log
            .entries
            .iter()
            .filter_map(|(timestamp, action)| match action {
                ExamAction::Open | ExamAction::Close | ExamAction::AddTime { .. } => {
                    Some((*timestamp, action.clone()))
                }
                ExamAction::Release => Some((*timestamp, ExamAction::Close)),
                _ => None,
            });
        self.create_action_log(&actions.collect::<Vec<_>>())
    }
}
