//! A short proof of what a candidate answered.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use serde::{Deserialize, Serialize};

use super::attempt_settings::AttemptSettings;
use crate::exam::definition::ExamPurpose;
use crate::exam::error::ExamError;
use crate::exam::file_names::{compute_digest, to_hex};
use crate::input::names;
use crate::scenario::ScenarioCache;
use crate::session::{Command, Recording};
use crate::{storage, text};

/// 64 bits: short enough to copy down, and too many to forge by trying answers.
const RECEIPT_BYTES: usize = 8;

/// A hash of the candidate's id, their answers and the results they saw. It depends on nothing
/// hidden, so it gives nothing away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt(String);

impl Receipt {
    pub(crate) fn from_recording(recording: &Recording) -> Self {
        Self::compute_for_prefix(recording, recording.commands.len())
    }

    /// The receipt as it stood after the first `answer_count` answers.
    fn compute_for_prefix(recording: &Recording, answer_count: usize) -> Self {
        let mut fields = vec![names::fold_name(&recording.metadata.subject).into_bytes()];
        for recorded in recording.commands.iter().take(answer_count) {
            let case = recording.sessions[recorded.case].case();
            let (keyword, detail) = match &recorded.command {
                Command::StateBelief(belief) => (
                    "belief",
                    belief.iter().flat_map(|p| p.to_le_bytes()).collect(),
                ),
                &Command::OrderTest(test_index) => {
                    let test = &case.scenario.tests[test_index];
                    let result =
                        case.patient.results[test_index].map(|outcome| test.format_result(outcome));
                    let result_digest = compute_digest([&test.id, &result.unwrap_or_default()]);
                    ("test", result_digest.to_vec())
                }
                &Command::Diagnose(diagnosis) => (
                    "diagnose",
                    case.scenario.diagnoses[diagnosis].id.as_bytes().to_vec(),
                ),
                &Command::Act(action) => {
                    ("act", case.scenario.actions[action].id.as_bytes().to_vec())
                }
                Command::Preview(_) | Command::Undo => continue,
            };
            fields.extend([format!("{} {keyword}", recorded.case).into_bytes(), detail]);
        }
        let digest = compute_digest(fields);
        let groups: Vec<String> = digest[..RECEIPT_BYTES].chunks(2).map(to_hex).collect();
        Self(groups.join("-"))
    }

    /// Whatever the letter case, spaces and dashes, and with O for 0 and I or L for 1.
    pub fn matches(&self, input: &str) -> bool {
        let strip_separators = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
        let input = input
            .to_lowercase()
            .replace('o', "0")
            .replace(['i', 'l'], "1");
        strip_separators(&input) == strip_separators(&self.0)
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// The latest receipt of an attempt, kept in a hidden file beside its log. It reveals what the log
/// alone cannot: that it was deleted or swapped for an earlier copy while closed, or that a version
/// 1 log was edited.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[error(
    "it differs from what was confirmed, which was {} with the receipt {}",
    text::format_count(*.answer_count, "answer"),
    text::sanitize_line(&.receipt.0)
)]
pub struct ReceiptRecord {
    pub(super) log_id: String,
    pub(super) candidate: Option<String>,
    purpose: Option<ExamPurpose>,
    answer_count: usize,
    receipt: Receipt,
}

impl ReceiptRecord {
    /// Call it only after the answers are on disk. It is not synced: a record that lags is valid,
    /// and a torn one is ignored.
    pub(crate) fn write(
        log_path: &Path,
        recording: &Recording,
        settings: &AttemptSettings,
    ) -> io::Result<()> {
        let json = serde_json::to_vec(&Self {
            log_id: recording.id.clone(),
            candidate: Some(recording.metadata.subject.clone()),
            purpose: Some(settings.purpose),
            answer_count: recording.commands.len(),
            receipt: Receipt::from_recording(recording),
        })?;
        // Records only grow, and truncating a file would make ext4 flush it on close.
        let mut file = storage::build_private_open_options().open(get_record_path(log_path))?;
        file.write_all(&json)?;
        file.set_len(json.len() as u64)
    }

    /// The record beside `log_path`, if `recording` lacks the answers that it confirms.
    pub(crate) fn find_conflict(log_path: &Path, recording: &Recording) -> Option<Self> {
        let record = Self::read(log_path).filter(|record| record.log_id == recording.id)?;
        // A running attempt may have advanced since `recording` was read.
        let is_confirmed = |recording: &Recording| {
            Receipt::compute_for_prefix(recording, record.answer_count) == record.receipt
        };
        let is_consistent = is_confirmed(recording)
            || Recording::read(log_path, &ScenarioCache::default())
                .is_ok_and(|new| is_confirmed(&new));
        (!is_consistent).then_some(record)
    }

    /// Returns whether a record, even a torn one, shows that `log_path` must exist. The log of a mock
    /// may be removed, which frees the candidate's disk quota.
    pub(super) fn is_log_required(log_path: &Path) -> bool {
        get_record_path(log_path).exists()
            && Self::read(log_path).is_none_or(|record| !record.is_mock())
    }

    pub(super) fn is_mock(&self) -> bool {
        self.purpose == Some(ExamPurpose::Mock)
    }

    pub(super) fn build_missing_log_error(log_path: &Path) -> ExamError {
        ExamError::MissingLog {
            log_path: log_path.to_owned(),
            receipt_path: get_record_path(log_path),
        }
    }

    pub(super) fn read(log_path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(get_record_path(log_path)).ok()?).ok()
    }
}

/// Returns the path of the log that `record_path` confirms, if it is a receipt record's.
pub(super) fn get_confirmed_log_path(record_path: &Path) -> Option<PathBuf> {
    let name = record_path.file_name()?.to_str()?;
    Some(record_path.with_file_name(name.strip_prefix('.')?.strip_suffix(".receipt")?))
}

fn get_record_path(log_path: &Path) -> PathBuf {
    let name = log_path.file_name().unwrap_or_default().to_string_lossy();
    log_path.with_file_name(format!(".{name}.receipt"))
}
