//! The layout and permissions of a class directory.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::error::ClassError;
use super::file_cache::FileVersion;
use crate::exam::to_file_stem;
use crate::scenario::ScenarioCache;
use crate::session::LogStore;
use crate::storage;

/// The subdirectory of the log directory that holds the practice logs.
pub(crate) const PRACTICE_DIRECTORY: &str = "practice";

/// A class directory.
#[derive(Clone)]
pub struct Class(pub(super) PathBuf);

/// Returns the directory of all logs, if `directory` is a class.
pub(crate) fn find_log_directory(directory: &Path) -> Option<PathBuf> {
    Some(Class::open(directory).ok()?.log_directory())
}

/// Returns the path of the current roster, if `directory` is a class.
pub(crate) fn find_roster_file(directory: &Path) -> Option<PathBuf> {
    Some(Class::open(directory).ok()?.roster_path())
}

impl Class {
    pub fn open(directory: &Path) -> Result<Self, ClassError> {
        let class = Self(directory.to_owned());
        match class.enrolment_path().metadata() {
            Ok(_) => Ok(class),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                Err(ClassError::PermissionDenied(class.0))
            }
            Err(_) => Err(ClassError::NotAClass(class.0)),
        }
    }

    /// Returns the class, initialised or not, whose exam directory contains `exam_path`.
    pub(crate) fn from_exam_path(exam_path: &Path) -> Option<Self> {
        let exam_path = exam_path.canonicalize().ok()?;
        let directory = exam_path.parent()?;
        let class = Self(directory.parent()?.to_owned());
        (directory == class.exam_directory()).then_some(class)
    }

    /// As [`Self::open`], for a command that writes. Files that root created in another user's
    /// class would be unreadable to that user's server.
    pub(crate) fn open_as_owner(directory: &Path) -> Result<Self, ClassError> {
        let class = Self::open(directory)?;
        #[cfg(unix)]
        if let Ok(probe) = tempfile::tempfile_in(directory).and_then(|file| file.metadata())
            && let Ok(enrolment) = class.enrolment_path().metadata()
        {
            use std::os::unix::fs::MetadataExt;
            if probe.uid() != enrolment.uid() {
                return Err(ClassError::WrongOwner(class.0));
            }
        }
        Ok(class)
    }

    /// Restores what copying a directory can lose: its permissions and its empty subdirectories.
    pub(crate) fn ensure_directories(&self) -> Result<(), ClassError> {
        let create_all = || {
            storage::create_private_directory(&self.0)?;
            #[cfg(unix)]
            std::fs::set_permissions(&self.0, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            (self.list_subdirectories().iter())
                .chain([&self.takeover_directory()])
                .try_for_each(|subdirectory| storage::create_private_directory(subdirectory))
        };
        create_all().map_err(|cause| ClassError::CreateDirectory {
            path: self.0.clone(),
            cause,
        })
    }

    /// Fails if nothing more can be saved, as on a full disk.
    pub(crate) fn check_writable(&self) -> io::Result<()> {
        tempfile::tempfile_in(&self.0)?.write_all(&[1; 8192])
    }

    pub(crate) fn get_practice_store(&self, id: &str, scenario_cache: ScenarioCache) -> LogStore {
        LogStore {
            directory: self
                .log_directory()
                .join(PRACTICE_DIRECTORY)
                .join(to_file_stem(id)),
            subject: id.to_owned(),
            scenario_cache,
        }
    }

    /// Returns a value that changes whenever the students or their codes do.
    pub(crate) fn get_enrolment_version(&self) -> FileVersion {
        FileVersion::from_path(&self.enrolment_path())
    }

    pub fn directory(&self) -> &Path {
        &self.0
    }

    pub(crate) fn scenario_directory(&self) -> PathBuf {
        self.0.join("scenarios")
    }

    pub(crate) fn exam_directory(&self) -> PathBuf {
        self.0.join("exams")
    }

    pub(crate) fn log_directory(&self) -> PathBuf {
        self.0.join("logs")
    }

    pub(crate) fn host_key_path(&self) -> PathBuf {
        self.0.join("host_key")
    }

    pub(super) fn enrolment_path(&self) -> PathBuf {
        self.0.join("class.journal")
    }

    pub(crate) fn roster_path(&self) -> PathBuf {
        self.0.join("roster.csv")
    }

    /// Presence records and the heartbeat. Nothing in it needs a backup.
    pub(super) fn runtime_directory(&self) -> PathBuf {
        self.0.join("live")
    }

    pub(super) fn takeover_directory(&self) -> PathBuf {
        self.runtime_directory().join("claims")
    }

    pub(super) fn list_subdirectories(&self) -> [PathBuf; 4] {
        [
            self.scenario_directory(),
            self.exam_directory(),
            self.log_directory(),
            self.runtime_directory(),
        ]
    }
}
