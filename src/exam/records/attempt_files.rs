//! An index of the attempts in a log directory, by the file stem of their exam.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Deserialize;

use super::receipt::get_confirmed_log_path;
use crate::exam::definition::ExamPurpose;
use crate::exam::file_names::{parse_attempt_file_name, to_file_stem};

/// The part of a log's header that identifies its attempt. Reading it compiles no scenario.
#[derive(Deserialize)]
pub struct PartialHeader {
    pub subject: String,
    pub exam: PartialSettings,
}

#[derive(Deserialize)]
pub struct PartialSettings {
    pub name: String,
    pub attempt: u32,
    purpose: Option<ExamPurpose>,
}

impl PartialHeader {
    pub fn read(path: &Path) -> Option<Self> {
        let reader = BufReader::new(File::open(path).ok()?);
        Self::deserialize(&mut serde_json::Deserializer::from_reader(reader)).ok()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AttemptKind {
    Mock,
    /// An attempt at an exam or a study.
    Real,
}

pub struct AttemptFiles {
    pub log_directory: PathBuf,
    /// An exam whose logs were all moved has an empty list, since its receipts remain.
    logs_by_stem: BTreeMap<String, Vec<PathBuf>>,
    other_paths: Vec<PathBuf>,
}

impl AttemptFiles {
    pub fn list(log_directory: &Path) -> Self {
        let mut files = Self {
            log_directory: log_directory.to_owned(),
            logs_by_stem: BTreeMap::new(),
            other_paths: Vec::new(),
        };
        for path in list_entries(log_directory) {
            let confirmed_path = get_confirmed_log_path(&path);
            match parse_log_path(confirmed_path.as_ref().unwrap_or(&path)) {
                Some((stem, ..)) => {
                    let logs = files.logs_by_stem.entry(stem.to_owned()).or_default();
                    logs.extend(confirmed_path.is_none().then_some(path));
                }
                None => files.other_paths.push(path),
            }
        }
        files
    }

    pub(crate) fn list_stems(&self) -> impl Iterator<Item = &String> {
        self.logs_by_stem.keys()
    }

    /// Returns an exam's logs, newest first. If none has its original path, returns those that were
    /// renamed or moved to a direct subdirectory.
    pub fn list_logs(&self, exam_stem: &str) -> Vec<PathBuf> {
        let Some(mut logs) = self.logs_by_stem.get(exam_stem).cloned() else {
            return Vec::new();
        };
        if logs.is_empty() {
            let is_attempt = |path: &PathBuf| match parse_log_path(path) {
                Some((stem, ..)) => stem == exam_stem,
                None => {
                    is_log(path)
                        && path.is_file()
                        && PartialHeader::read(path)
                            .is_some_and(|header| to_file_stem(&header.exam.name) == exam_stem)
                }
            };
            let nested = self.other_paths.iter().flat_map(|path| list_entries(path));
            let paths = self.other_paths.iter().cloned().chain(nested);
            logs.extend(paths.filter(is_attempt));
        }
        logs.sort_by_cached_key(|path| Reverse(read_modified_time(path)));
        logs
    }

    /// Returns `None` if `record_name` has no readable log. Records from before mocks were kept
    /// apart may hold both kinds, and count as real if their first or last attempt is.
    pub(crate) fn find_kind(&self, record_name: &str) -> Option<AttemptKind> {
        let logs = self.list_logs(&to_file_stem(record_name));
        let read_purpose = |path: &PathBuf| PartialHeader::read(path)?.exam.purpose;
        let newest = logs.iter().find_map(read_purpose)?;
        Some(match (newest, logs.iter().rev().find_map(read_purpose)?) {
            (ExamPurpose::Mock, ExamPurpose::Mock) => AttemptKind::Mock,
            _ => AttemptKind::Real,
        })
    }
}

/// Returns nothing if `directory` is unreadable or is not a directory.
pub(crate) fn list_entries(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

pub(crate) fn read_modified_time(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// Returns the exam's stem, the candidate's stem and the attempt number in a log's file name.
pub(crate) fn parse_log_path(path: &Path) -> Option<(&str, &str, u32)> {
    parse_attempt_file_name(path.file_name()?.to_str()?)
}

pub(crate) fn is_log(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "jsonl")
}
