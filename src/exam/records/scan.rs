//! Finding and reading one exam's attempts in a log directory.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::action_log::{ActionLog, ExamAction};
use super::attempt_files::{PartialHeader, is_log, list_entries, parse_log_path};
use super::attempt_settings::AttemptSettings;
use super::receipt::{ReceiptRecord, get_confirmed_log_path};
use super::store::ExamStore;
use crate::exam::error::ExamError;
use crate::exam::file_names::to_file_stem;
use crate::input::names;
use crate::progress::Progress;
use crate::session::{self, Recording};

/// The reduced form of each of an exam's logs.
pub struct AttemptScan<T> {
    pub loaded: Vec<T>,
    /// One message for each unreadable or missing log.
    pub errors: Vec<String>,
    /// Those of them that are known to be attempts at this exam.
    pub corrupt: Vec<CorruptLog>,
}

/// The candidate and attempt of an unreadable or missing log.
pub struct CorruptLog {
    /// Known only if the header or the receipt record can still be read.
    pub candidate: Option<String>,
    pub candidate_stem: String,
    pub attempt: u32,
    pub is_missing: bool,
}

impl CorruptLog {
    /// Uses the log's header, or else its file name. Returns `None` for another exam's log.
    fn identify(path: &Path, exam_stem: &str) -> Option<Self> {
        match PartialHeader::read(path) {
            Some(PartialHeader { subject, exam }) => {
                (to_file_stem(&exam.name) == exam_stem).then(|| Self {
                    candidate_stem: to_file_stem(&subject),
                    candidate: Some(subject),
                    attempt: exam.attempt,
                    is_missing: false,
                })
            }
            None => {
                let (exam, candidate, attempt) = parse_log_path(path)?;
                (exam == exam_stem).then(|| Self {
                    candidate: None,
                    candidate_stem: candidate.to_owned(),
                    attempt,
                    is_missing: false,
                })
            }
        }
    }
}

impl ExamStore {
    /// Returns the files and subdirectories that may hold this exam's attempts.
    fn list_search_paths(&self) -> Result<Vec<PathBuf>, ExamError> {
        let entries =
            fs::read_dir(self.log_directory()).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let entries = entries.map_err(|cause| {
            ExamError::from_io("read the directory", self.log_directory(), cause)
        })?;
        let mut paths: Vec<PathBuf> = entries.iter().map(fs::DirEntry::path).collect();
        let stem = to_file_stem(self.name());
        paths.retain(|path| {
            Some(path) != self.skipped_directory.as_ref() && may_contain_attempts(path, &stem)
        });
        paths.sort();
        Ok(paths)
    }

    /// Rejects a directory in which marking would miss actions that were recorded in a subdirectory. They
    /// are not merged, since one room's closing time or resit need not hold for another.
    pub(crate) fn check_subdirectories(&self) -> Result<(), ExamError> {
        let mut directories = self.list_search_paths().unwrap_or_default();
        directories.retain(|path| path.is_dir());
        let known = self.load_action_log()?;
        let is_ignored = |entry: &&(_, ExamAction)| {
            !matches!(entry.1, ExamAction::Open | ExamAction::Release)
                && !known.entries.contains(entry)
        };
        for path in session::list_files(&directories) {
            if path.file_name() != self.action_log_path().file_name() {
                continue;
            }
            let action_log = ActionLog::read(&path)?;
            if let Some((_, action)) = action_log.entries.iter().find(is_ignored) {
                return Err(ExamError::NestedActionLog {
                    path,
                    action: action.to_string(),
                });
            }
        }
        Ok(())
    }

    /// Reads this exam's attempts in parallel, whatever their files are called.
    pub(crate) fn scan_attempts<T: Send>(
        &self,
        progress: &dyn Progress,
        reduce: impl Fn(&Path, Recording, AttemptSettings) -> Result<T, ExamError> + Sync,
    ) -> Result<AttemptScan<T>, ExamError> {
        let (name, stem) = (names::fold_name(self.name()), to_file_stem(self.name()));
        let paths = self.list_search_paths()?;
        // Listed first, so that the log of each is there to be scanned.
        let confirmed_paths = self.list_confirmed_paths(&paths);
        let scanned = session::scan_logs(&paths, progress, |path, recording| {
            let describe = |cause: &dyn std::fmt::Display| {
                (path.to_owned(), format!("{}: {cause}", path.display()))
            };
            let settings =
                AttemptSettings::from_recording(&recording).map_err(|cause| describe(&cause))?;
            let settings = settings.filter(|settings| names::fold_name(&settings.name) == name);
            let log_id = recording.id.clone();
            let reduced = settings
                .map(|settings| reduce(path, recording, settings).map(|value| (log_id, value)));
            reduced.transpose().map_err(|cause| describe(&cause))
        });
        let skipped = scanned
            .skipped
            .into_iter()
            .filter(|skipped| is_log(&skipped.path));
        let skipped = skipped.map(|skipped| Err((skipped.path, skipped.reason)));
        let mut attempts = AttemptScan {
            loaded: Vec::new(),
            errors: Vec::new(),
            corrupt: Vec::new(),
        };
        let mut log_ids = HashSet::new();
        for log in scanned.logs.into_iter().chain(skipped) {
            match log {
                Ok(None) => {}
                Ok(Some((log_id, value))) => {
                    log_ids.insert(log_id);
                    attempts.loaded.push(value);
                }
                Err((path, reason)) => {
                    attempts.corrupt.extend(CorruptLog::identify(&path, &stem));
                    attempts.errors.push(reason);
                }
            }
        }
        for path in confirmed_paths {
            attempts.add_if_missing(&path, &log_ids);
        }
        Ok(attempts)
    }

    /// Returns the original path of each of this exam's logs that has a receipt record.
    fn list_confirmed_paths(&self, search_paths: &[PathBuf]) -> BTreeSet<PathBuf> {
        let subdirectories: Vec<PathBuf> = (search_paths.iter())
            .filter(|path| path.is_dir())
            .cloned()
            .collect();
        let nested =
            session::list_files(&subdirectories).filter_map(|path| Some(path.parent()?.to_owned()));
        let directories: BTreeSet<PathBuf> = nested
            .chain([self.log_directory().to_owned()])
            .chain(subdirectories)
            .collect();
        let stem = to_file_stem(self.name());
        (directories
            .iter()
            .flat_map(|directory| list_entries(directory)))
        .filter_map(|path| get_confirmed_log_path(&path))
        .filter(|path| parse_log_path(path).is_some_and(|(exam_stem, ..)| exam_stem == stem))
        .collect()
    }
}

impl<T> AttemptScan<T> {
    /// Reports the log that was confirmed at `path`, unless the scan found it under any name.
    fn add_if_missing(&mut self, path: &Path, log_ids: &HashSet<String>) {
        let Some((_, candidate_stem, attempt)) = parse_log_path(path) else {
            return;
        };
        let record = ReceiptRecord::read(path);
        let is_accounted_for = match &record {
            Some(record) => record.is_mock() || log_ids.contains(&record.log_id),
            None => path.exists(),
        };
        let is_same_attempt =
            |log: &CorruptLog| log.candidate_stem == candidate_stem && log.attempt == attempt;
        if is_accounted_for || self.corrupt.iter().any(is_same_attempt) {
            return;
        }
        self.errors
            .push(ReceiptRecord::build_missing_log_error(path).to_string());
        self.corrupt.push(CorruptLog {
            candidate: record.and_then(|record| record.candidate),
            candidate_stem: candidate_stem.to_owned(),
            attempt,
            is_missing: true,
        });
    }
}

fn may_contain_attempts(path: &Path, exam_stem: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match parse_log_path(path) {
        Some((exam, ..)) => exam == exam_stem,
        None if name.starts_with('.') => false,
        None => path.is_dir() || (is_log(path) && path.is_file()),
    }
}
