//! One exam's records in a log directory, which several processes share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;
use std::{fs, io};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::action_log::{ActionLog, ActionLogFormat, ActionLogHeader, ExamAction, TimedAction};
use super::attempt_settings::AttemptSettings;
use super::receipt::ReceiptRecord;
use crate::exam::definition::PatientIdentity;
use crate::exam::error::ExamError;
use crate::exam::file_names::{
    build_attempt_file_name, parse_attempt_file_name, to_file_stem, to_hex,
};
use crate::exam::time_format::add_saturating;
use crate::scenario::ScenarioCache;
use crate::session::Recording;
use crate::storage::{self, Journal, OverwritePolicy, retry_while_locked};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExamEnvironment {
    /// An exam with no `opens` is open.
    Local,
    /// An exam with no `opens` is closed until it is opened, and candidates are shown no paths.
    Class,
}

/// Clones share a cache, so unchanged files are read once.
#[derive(Clone)]
pub struct ExamStore {
    state: Arc<StoreState>,
    /// A subdirectory that is known to hold no attempts, and is not scanned.
    pub(crate) skipped_directory: Option<PathBuf>,
}

struct StoreState {
    log_directory: PathBuf,
    name: String,
    environment: ExamEnvironment,
    scenario_cache: ScenarioCache,
    action_log_path: PathBuf,
    action_log: Mutex<(FileVersion, Arc<ActionLog>)>,
    summaries: Mutex<HashMap<PathBuf, (FileVersion, Arc<AttemptSummary>)>>,
}

/// The length and modification time of a file. `None` when there is no file.
type FileVersion = Option<(u64, Option<SystemTime>)>;

#[derive(Clone, Copy, Debug)]
pub struct AttemptProgress {
    pub started: Timestamp,
    /// In the candidate's own order, from 1.
    pub case_number: usize,
    pub case_count: usize,
    pub answer_count: usize,
    pub last_answer_time: Timestamp,
}

/// The part of a log that determines its attempt's status.
pub struct AttemptSummary {
    pub settings: AttemptSettings,
    pub started: Timestamp,
    pub finished: bool,
    pub logged_actions: Vec<TimedAction>,
    pub progress: AttemptProgress,
    /// The listed patients among its cases.
    pub patients: Vec<PatientIdentity>,
}

impl ExamStore {
    pub fn new(
        log_directory: &Path,
        name: &str,
        environment: ExamEnvironment,
        scenario_cache: ScenarioCache,
    ) -> Self {
        let state = Arc::new(StoreState {
            log_directory: log_directory.to_owned(),
            name: name.to_owned(),
            environment,
            scenario_cache,
            action_log_path: log_directory.join(format!(
                "{}.{}",
                to_file_stem(name),
                ActionLog::EXTENSION
            )),
            action_log: Mutex::default(),
            summaries: Mutex::default(),
        });
        Self {
            state,
            skipped_directory: None,
        }
    }

    pub(crate) fn with_skipped_directory(self, directory: PathBuf) -> Self {
        Self {
            skipped_directory: Some(directory),
            ..self
        }
    }

    /// Returns the exams that have records in a directory, whether or not their files still exist.
    pub(crate) fn list_exam_names(log_directory: &Path) -> Vec<String> {
        let entries = fs::read_dir(log_directory).into_iter().flatten().flatten();
        let mut names: Vec<String> = entries
            .map(|entry| entry.path())
            .filter(|path| {
                path.extension()
                    .is_some_and(|extension| extension == ActionLog::EXTENSION)
            })
            .filter_map(|path| {
                Some(
                    storage::read_journal::<ActionLogFormat>(&path)
                        .ok()?
                        .header
                        .exam,
                )
            })
            .collect();
        names.sort();
        names
    }

    pub fn name(&self) -> &str {
        &self.state.name
    }

    pub(crate) fn log_directory(&self) -> &Path {
        &self.state.log_directory
    }

    pub(crate) fn action_log_path(&self) -> &Path {
        &self.state.action_log_path
    }

    pub(crate) fn environment(&self) -> ExamEnvironment {
        self.state.environment
    }

    pub(crate) fn scenario_cache(&self) -> &ScenarioCache {
        &self.state.scenario_cache
    }

    pub fn get_log_path(&self, candidate: &str, attempt: u32) -> PathBuf {
        let name = build_attempt_file_name(self.name(), candidate, attempt);
        self.state.log_directory.join(name)
    }

    /// Returns whether the attempt was started, even if its log is corrupt or missing.
    pub(crate) fn has_attempt(&self, candidate: &str, attempt: u32) -> bool {
        let path = self.get_log_path(candidate, attempt);
        path.exists() || ReceiptRecord::is_log_required(&path)
    }

    /// An unreadable action log counts as unreleased.
    pub(crate) fn is_released(&self) -> bool {
        self.load_action_log()
            .is_ok_and(|action_log| action_log.has_release())
    }

    pub(crate) fn has_attempts(&self) -> bool {
        let exam_stem = to_file_stem(self.name());
        let mut entries = fs::read_dir(self.log_directory())
            .into_iter()
            .flatten()
            .flatten();
        entries.any(|entry| {
            parse_attempt_file_name(&entry.file_name().to_string_lossy())
                .is_some_and(|(stem, ..)| stem == exam_stem)
        })
    }

    pub(crate) fn load_action_log(&self) -> Result<Arc<ActionLog>, ExamError> {
        let version = get_file_version(&self.state.action_log_path)?;
        let mut cached = self.state.action_log.lock();
        if cached.0 != version {
            let action_log = match version {
                Some(_) => ActionLog::read(self.action_log_path())?,
                None => ActionLog::default(),
            };
            *cached = (version, Arc::new(action_log));
        }
        Ok(cached.1.clone())
    }

    /// Returns the exam's secret, which is created on first use.
    pub(crate) fn get_or_create_secret(&self) -> Result<String, ExamError> {
        if self.load_action_log()?.secret.is_none() {
            self.create_action_log(&[])?;
        }
        let secret = self.load_action_log()?.secret.clone();
        secret.ok_or_else(|| {
            ExamError::from_io(
                "read",
                self.action_log_path(),
                io::ErrorKind::NotFound.into(),
            )
        })
    }

    pub(super) fn create_action_log(
        &self,
        first_actions: &[(Timestamp, ExamAction)],
    ) -> Result<(), ExamError> {
        let StoreState {
            log_directory: logs,
            action_log_path,
            ..
        } = &*self.state;
        storage::create_private_directory(logs)
            .map_err(|cause| ExamError::from_io("create the directory", logs, cause))?;
        let header = ActionLogHeader {
            exam: self.name().to_owned(),
            secret: to_hex(&rand::random::<[u8; 32]>()),
        };
        let create = || match Journal::<ActionLogFormat>::create(
            action_log_path,
            OverwritePolicy::Keep,
            &header,
            first_actions,
        ) {
            // Another process created the file first, and its secret applies.
            Err(_) if action_log_path.exists() => Ok(()),
            result => result.map(drop),
        };
        Ok(retry_while_locked(create)?)
    }

    /// Appends `action` if `check` passes while the action log is locked.
    pub(crate) fn append_action(
        &self,
        action: &ExamAction,
        now: Timestamp,
        check: impl FnOnce() -> Result<(), ExamError>,
    ) -> Result<(), ExamError> {
        self.get_or_create_secret()?;
        let path = &self.state.action_log_path;
        let (mut journal, earlier) = retry_while_locked(|| Journal::<ActionLogFormat>::open(path))?;
        check()?;
        // Actions are merged with their copies by timestamp, so timestamps must strictly increase.
        let last = earlier.entries.last();
        let timestamp = last.map_or(now, |last| {
            now.max(add_saturating(
                last.timestamp,
                SignedDuration::from_micros(1),
            ))
        });
        let appended = journal.append(timestamp, action);
        appended.map_err(|cause| {
            storage::Error::Write {
                path: path.clone(),
                cause,
            }
            .into()
        })
    }

    /// Returns `None` if the attempt has not started.
    pub(crate) fn load_summary(
        &self,
        path: &Path,
    ) -> Result<Option<Arc<AttemptSummary>>, ExamError> {
        let version @ Some(_) = get_file_version(path)? else {
            // Another process may have started the attempt between these two reads.
            if ReceiptRecord::is_log_required(path) && !path.exists() {
                return Err(ReceiptRecord::build_missing_log_error(path));
            }
            return Ok(None);
        };
        if let Some((cached, summary)) = self.state.summaries.lock().get(path)
            && *cached == version
        {
            return Ok(Some(summary.clone()));
        }
        let recording = Recording::read(path, self.scenario_cache())?;
        let summary = Arc::new(AttemptSummary::from_recording(
            &recording,
            read_settings(&recording, path)?,
        ));
        self.state
            .summaries
            .lock()
            .insert(path.to_owned(), (version, summary.clone()));
        Ok(Some(summary))
    }

    /// Lets an attempt's writer update the cache, so that status queries read no file.
    pub(crate) fn cache_summary(&self, path: &Path, summary: AttemptSummary) {
        if let Ok(version) = get_file_version(path) {
            self.state
                .summaries
                .lock()
                .insert(path.to_owned(), (version, Arc::new(summary)));
        }
    }
}

impl AttemptSummary {
    pub(crate) fn from_recording(recording: &Recording, settings: AttemptSettings) -> Self {
        Self {
            started: recording.metadata.started,
            finished: recording.is_finished(),
            logged_actions: TimedAction::list_logged(recording)
                .map(|(_, action)| action)
                .collect(),
            patients: (recording.sessions.iter())
                .filter_map(|session| PatientIdentity::from_case(session.case()))
                .collect(),
            progress: AttemptProgress {
                started: recording.metadata.started,
                case_number: settings.get_case_number(settings.find_current_case(recording)),
                case_count: settings.order.len(),
                answer_count: recording.commands.len(),
                last_answer_time: recording.last_event_time(),
            },
            settings,
        }
    }
}

pub(crate) fn read_settings(
    recording: &Recording,
    path: &Path,
) -> Result<AttemptSettings, ExamError> {
    match AttemptSettings::from_recording(recording) {
        Ok(Some(settings)) => Ok(settings),
        Ok(None) => Err(ExamError::NotAttempt {
            path: path.to_owned(),
        }),
        Err(cause) => Err(ExamError::Settings {
            path: path.to_owned(),
            cause,
        }),
    }
}

fn get_file_version(path: &Path) -> Result<FileVersion, ExamError> {
    match path.metadata() {
        Ok(metadata) => Ok(Some((metadata.len(), metadata.modified().ok()))),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(ExamError::from_io("read", path, cause)),
    }
}
