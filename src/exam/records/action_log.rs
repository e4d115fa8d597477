//! The examiner's actions on an exam, and the journal that stores them.

use std::fmt;
use std::path::Path;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::revision::Revision;
use crate::exam::time_format::{format_minutes, format_time};
use crate::input::names;
use crate::session::Recording;
use crate::storage::{self, Alteration, Format, JournalContents};
use crate::text;

/// A shorter remainder of an outage that overlaps another is only rounding.
const MIN_OUTAGE_REMAINDER: SignedDuration = SignedDuration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "act", rename_all = "kebab-case")]
pub enum ExamAction {
    Open,
    /// Also ends the attempts that are running.
    Close,
    /// Closes the exam, and lets those who sat it see their results.
    Release,
    /// For one candidate, or for all.
    AddTime {
        candidate: Option<String>,
        minutes: f64,
    },
    /// Gives each candidate what they lost between these times.
    Outage {
        from: Timestamp,
        to: Timestamp,
    },
    /// Lets a candidate go on, or start late, for this long from now.
    Reopen {
        candidate: String,
        minutes: f64,
    },
    Resit {
        candidate: String,
    },
    /// Marks the attempts so far on other figures or weights. It replaces any earlier regrade.
    Regrade {
        revision: Revision,
        reason: String,
    },
    /// Leaves a case, counted from 1, out of the marks, or with `void` false puts it back.
    Void {
        case: usize,
        void: bool,
        reason: String,
    },
    PassMark {
        mark: f64,
    },
    /// Sets a candidate's mark by hand, or with no mark takes that back. A later attempt ends it.
    Override {
        candidate: String,
        mark: Option<f64>,
        reason: String,
    },
}

impl ExamAction {
    /// `None` when it concerns everyone.
    pub(crate) fn get_candidate(&self) -> Option<&str> {
        match self {
            Self::AddTime { candidate, .. } => candidate.as_deref(),
            Self::Reopen { candidate, .. }
            | Self::Resit { candidate }
            | Self::Override { candidate, .. } => Some(candidate),
            _ => None,
        }
    }

    pub(crate) fn affects_marks(&self) -> bool {
        matches!(
            self,
            Self::Regrade { .. }
                | Self::Void { .. }
                | Self::PassMark { .. }
                | Self::Override { .. }
        )
    }
}

impl fmt::Display for ExamAction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let candidate_id = self.get_candidate().unwrap_or("everyone");
        match self {
            Self::Open => write!(out, "opened the exam"),
            Self::Close => write!(out, "closed the exam"),
            Self::Release => write!(out, "released the results"),
            Self::AddTime { minutes, .. } => {
                write!(out, "added {} for {candidate_id}", format_minutes(*minutes))
            }
            Self::Outage { from, to } => {
                let [from, to] = [from, to].map(|time| format_time(*time, &TimeZone::system()));
                write!(out, "gave back the time from {from} to {to}")
            }
            Self::Reopen { minutes, .. } => {
                write!(
                    out,
                    "reopened the exam to {candidate_id} for {}",
                    format_minutes(*minutes)
                )
            }
            Self::Resit { .. } => write!(out, "granted {candidate_id} a resit"),
            Self::Regrade { reason, .. } => write!(out, "regraded the exam: {reason}"),
            Self::Void { case, void, reason } => {
                let verb = if *void { "voided" } else { "restored" };
                write!(out, "{verb} case {case}: {reason}")
            }
            Self::PassMark { mark } => {
                write!(out, "set the pass mark to {}", text::format_amount(*mark))
            }
            Self::Override { mark, reason, .. } => match mark {
                Some(mark) => write!(
                    out,
                    "set {candidate_id}'s mark to {}: {reason}",
                    text::format_amount(*mark)
                ),
                None => write!(
                    out,
                    "withdrew the override of {candidate_id}'s mark: {reason}"
                ),
            },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimedAction {
    #[serde(rename = "at")]
    pub timestamp: Timestamp,
    #[serde(flatten)]
    pub action: ExamAction,
}

impl TimedAction {
    /// Returns the actions that were copied into an attempt's log, each with the time of copying.
    pub(crate) fn list_logged(recording: &Recording) -> impl Iterator<Item = (Timestamp, Self)> {
        let events = recording.exam_events.iter();
        events.filter_map(|(logged, detail)| Some((*logged, Self::deserialize(detail).ok()?)))
    }
}

pub struct ActionLogFormat;

impl Format for ActionLogFormat {
    const NAME: &str = "dxpath-exam-acts";
    const VERSION: u32 = 2;
    const DESCRIPTION: &str = "journal of an examiner's actions";
    type Header = ActionLogHeader;
    type Event = ExamAction;

    fn has_digests(version: u32) -> bool {
        version >= 2
    }
}

#[derive(Serialize, Deserialize)]
pub struct ActionLogHeader {
    pub exam: String,
    /// Random. Patients, the order of cases and pseudonyms are drawn from it.
    pub secret: String,
}

/// Every action on one exam, from the first.
#[derive(Clone, Default)]
pub struct ActionLog {
    pub entries: Vec<(Timestamp, ExamAction)>,
    /// How the journal differs from what was confirmed.
    pub alterations: Vec<Alteration>,
    /// Version 1 has none, so its alterations cannot be detected.
    pub has_digests: bool,
    /// `None` until the journal exists.
    pub(crate) secret: Option<String>,
    /// By entry: the folded id of the one candidate that it concerns.
    candidate_ids: Vec<Option<String>>,
}

impl From<JournalContents<ActionLogFormat>> for ActionLog {
    fn from(contents: JournalContents<ActionLogFormat>) -> Self {
        let secret = Some(contents.header.secret);
        let mut action_log = Self {
            secret,
            alterations: contents.alterations,
            has_digests: ActionLogFormat::has_digests(contents.version),
            ..Self::default()
        };
        for entry in contents.entries {
            action_log.push(entry.timestamp, entry.event);
        }
        action_log
    }
}

impl ActionLog {
    pub(crate) const EXTENSION: &str = "acts";

    pub fn read(path: &Path) -> Result<Self, storage::Error> {
        storage::read_journal::<ActionLogFormat>(path).map(Self::from)
    }

    /// Adds an action to this copy alone, as a preview does.
    pub fn push(&mut self, timestamp: Timestamp, action: ExamAction) {
        self.candidate_ids
            .push(action.get_candidate().map(names::fold_name));
        self.entries.push((timestamp, action));
    }

    pub(crate) fn filter_by_candidate(
        &self,
        candidate: &str,
    ) -> impl Iterator<Item = &(Timestamp, ExamAction)> + use<'_> {
        let candidate = names::fold_name(candidate);
        let entries = self.entries.iter().zip(&self.candidate_ids);
        entries
            .filter(move |(_, subject)| subject.as_ref().is_none_or(|id| *id == candidate))
            .map(|(entry, _)| entry)
    }

    /// Returns the actions that affect the schedule of `candidate`, merged with `logged`, by time.
    pub(crate) fn list_schedule_actions(
        &self,
        candidate: &str,
        logged: &[TimedAction],
    ) -> Vec<TimedAction> {
        let matching = self.filter_by_candidate(candidate);
        let matching = matching.filter(|(_, action)| !action.affects_marks());
        let mut actions: Vec<TimedAction> = matching
            .cloned()
            .map(|(timestamp, action)| TimedAction { timestamp, action })
            .collect();
        for copy in logged {
            if !actions.contains(copy) {
                actions.push(copy.clone());
            }
        }
        actions.sort_by_key(|timed_action| timed_action.timestamp);
        actions
    }

    /// Returns the pass mark that replaces the file's, if the examiner has set one.
    pub(crate) fn find_pass_mark(&self) -> Option<f64> {
        self.entries
            .iter()
            .rev()
            .find_map(|(_, action)| match action {
                ExamAction::PassMark { mark } => Some(*mark),
                _ => None,
            })
    }

    pub(crate) fn has_release(&self) -> bool {
        self.entries
            .iter()
            .any(|(_, action)| matches!(action, ExamAction::Release))
    }

    /// Returns the parts of the interval from `from` to `to` that no recorded outage covers.
    pub(crate) fn subtract_outages(
        &self,
        from: Timestamp,
        to: Timestamp,
    ) -> Vec<(Timestamp, Timestamp)> {
        let mut intervals = vec![(from, to)];
        for (_, action) in &self.entries {
            let &ExamAction::Outage { from, to } = action else {
                continue;
            };
            let subtract = |(start, end): (Timestamp, Timestamp)| {
                if end <= from || to <= start {
                    return vec![(start, end)];
                }
                let mut remainders = vec![(start, from), (to, end)];
                remainders
                    .retain(|&(start, end)| end.duration_since(start) >= MIN_OUTAGE_REMAINDER);
                remainders
            };
            intervals = intervals.into_iter().flat_map(subtract).collect();
        }
        intervals
    }

    /// Returns the number of the attempt that a candidate has, or may next start.
    pub(crate) fn get_attempt_number(&self, candidate: &str) -> u32 {
        let actions = self.filter_by_candidate(candidate);
        1 + actions
            .filter(|(_, action)| matches!(action, ExamAction::Resit { .. }))
            .count() as u32
    }
}
