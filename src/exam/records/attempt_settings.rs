//! The exam's settings as stored in an attempt's log header.

use serde::{Deserialize, Serialize};

use crate::exam::definition::{ExamPurpose, Timing, Weights};
use crate::exam::error::SettingsError;
use crate::session::{Phase, Recording, Session};

/// A version of the marking rules. An attempt is always marked by the version that its log names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "u64", try_from = "u64")]
pub enum MarkingRules {
    V1 = 1,
    V2 = 2,
}

impl MarkingRules {
    /// The version for new attempts.
    pub(crate) const CURRENT: Self = Self::V2;
}

impl From<MarkingRules> for u64 {
    fn from(rules: MarkingRules) -> Self {
        rules as u64
    }
}

impl TryFrom<u64> for MarkingRules {
    type Error = SettingsError;

    fn try_from(version: u64) -> Result<Self, SettingsError> {
        match version {
            1 => Ok(Self::V1),
            2 => Ok(Self::V2),
            _ => Err(SettingsError::UnsupportedRules { version }),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AttemptSettings {
    pub name: String,
    pub title: String,
    pub purpose: ExamPurpose,
    /// From 1; a resit has the next number.
    pub attempt: u32,
    pub marking_rules: MarkingRules,
    pub timing: Timing,
    pub weights: Weights,
    /// By case. A log keeps its cases in the order of the exam's file.
    pub case_weights: Vec<f64>,
    pub pass_mark: Option<f64>,
    pub shuffled: bool,
    /// The cases in the order that this candidate meets them.
    pub order: Vec<usize>,
}

impl AttemptSettings {
    /// Returns `None` for a practice log.
    pub(crate) fn from_recording(recording: &Recording) -> Result<Option<Self>, SettingsError> {
        let Some(stored) = &recording.metadata.exam else {
            return Ok(None);
        };
        // A newer version may have other keys too, so it is checked first.
        if let Some(version) = stored["marking_rules"].as_u64() {
            MarkingRules::try_from(version)?;
        }
        let settings = Self::deserialize(stored).map_err(SettingsError::Invalid)?;
        let cases = recording.sessions.len();
        let mut sorted = settings.order.clone();
        sorted.sort_unstable();
        let is_valid = sorted.into_iter().eq(0..cases)
            && settings.case_weights.len() == cases
            && settings.case_weights.iter().all(|&weight| weight > 0.0);
        if !is_valid {
            return Err(SettingsError::CaseMismatch { case_count: cases });
        }
        Ok(Some(settings))
    }

    pub(crate) fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("the settings have only string keys")
    }

    /// Returns the position of `case` in this candidate's order, from 1.
    pub(crate) fn get_case_number(&self, case: usize) -> usize {
        1 + self
            .order
            .iter()
            .take_while(|&&other| other != case)
            .count()
    }

    /// Returns the first unfinished case from `from` on, or `from` if all are finished.
    pub(crate) fn find_next_case(&self, sessions: &[Session], from: usize) -> usize {
        let remaining = self
            .order
            .iter()
            .cycle()
            .skip(self.get_case_number(from) - 1);
        let mut remaining = remaining.take(self.order.len()).copied();
        let unfinished = remaining.find(|&case| sessions[case].get_phase() != Phase::Finished);
        unfinished.unwrap_or(from)
    }

    /// Returns the case at which the attempt resumes.
    pub(crate) fn find_current_case(&self, recording: &Recording) -> usize {
        let last = recording.commands.last().map(|recorded| recorded.case);
        self.find_next_case(&recording.sessions, last.unwrap_or(self.order[0]))
    }
}
