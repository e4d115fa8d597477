//! The options of an exam that each attempt's log stores too.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ExamPurpose {
    Exam,
    /// Marked for the candidate as soon as it ends, and open to any number of attempts.
    Mock,
    /// Unmarked, with the same patients for everyone.
    Study,
}

/// One candidate's times, before any action of the examiner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub opens: Option<Timestamp>,
    pub closes: Option<Timestamp>,
    pub minutes: Option<f64>,
    /// Added to both the limit and the closing time.
    pub extra_minutes: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    pub choice: f64,
    pub inference: f64,
    pub decision: f64,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            choice: 0.3,
            inference: 0.5,
            decision: 0.2,
        }
    }
}

impl Weights {
    /// Returns the weights scaled to sum to 1 over the parts that have something to measure.
    pub(crate) fn normalize(self, has_choice: bool, has_inference: bool) -> Self {
        let choice = if has_choice { self.choice } else { 0.0 };
        let inference = if has_inference { self.inference } else { 0.0 };
        let sum = choice + inference + self.decision;
        if sum <= 0.0 {
            return Self::default().normalize(has_choice, has_inference);
        }
        Self {
            choice: choice / sum,
            inference: inference / sum,
            decision: self.decision / sum,
        }
    }
}
