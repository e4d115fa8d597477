//! The state of a candidate's attempt.

use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::exam::records::AttemptProgress;
use crate::exam::time_format::format_time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttemptState {
    NotOpen {
        opening_time: Option<Timestamp>,
    },
    Ready,
    Running,
    Finished,
    /// The attempt was begun, and ended by the clock or the examiner.
    Expired,
    /// The exam closed before the attempt was begun.
    Missed,
}

#[derive(Clone, Debug)]
pub struct AttemptStatus {
    pub state: AttemptState,
    pub title: String,
    pub attempt: u32,
    /// Before the attempt begins, this is the closing time.
    pub deadline: Option<Timestamp>,
    pub closed_manually: bool,
    /// The attempt is over, and its results may be shown.
    pub released: bool,
    /// Is set even while the results are withheld because another exam reserves a patient.
    pub(super) released_at: Option<Timestamp>,
    pub log_path: PathBuf,
    /// `None` until the attempt begins.
    pub progress: Option<AttemptProgress>,
    pub(super) time_zone: TimeZone,
}

pub struct ReleasedLog {
    pub path: PathBuf,
    pub released_at: Timestamp,
    /// Another exam reserves one of its patients, so it must not be shown yet.
    pub is_withheld: bool,
}

impl AttemptStatus {
    pub(crate) fn is_over(&self) -> bool {
        matches!(self.state, AttemptState::Finished | AttemptState::Expired)
    }
}

impl fmt::Display for AttemptStatus {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let time = |time| format_time(time, &self.time_zone);
        match (self.state, self.deadline) {
            _ if self.released => write!(out, "results released"),
            (
                AttemptState::NotOpen {
                    opening_time: Some(opens),
                },
                _,
            ) => {
                write!(out, "not open until {}", time(opens))
            }
            (AttemptState::NotOpen { opening_time: None }, _) => write!(out, "not open yet"),
            (AttemptState::Ready, Some(closes)) => write!(out, "open until {}", time(closes)),
            (AttemptState::Ready, None) => write!(out, "open"),
            (AttemptState::Running, _) => write!(out, "running"),
            (AttemptState::Finished, _) => write!(out, "finished"),
            (AttemptState::Expired, _) => write!(out, "out of time"),
            (AttemptState::Missed, Some(closed)) => write!(out, "closed since {}", time(closed)),
            (AttemptState::Missed, None) => write!(out, "closed"),
        }
    }
}
