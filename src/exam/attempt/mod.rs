//! Admitting a candidate to an exam, and running their attempt.

mod admission;
mod appraiser;
mod candidate_exam;
mod controller;
mod script_resumer;
mod status;

pub(crate) use candidate_exam::{CandidateExam, Conclusion, Instructions};
pub(crate) use controller::Attempt;
pub(crate) use status::{AttemptState, AttemptStatus, ReleasedLog};
