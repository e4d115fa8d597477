//! Exams: their format, records, marks and attempts. Each module imports only those above it.
//!
//! | Module | Contents |
//! | --- | --- |
//! | `definition` | the [`Exam`] that a TOML file defines |
//! | `records` | the [`ExamStore`]: one log for each attempt, and the examiner's [`ActionLog`] |
//! | `marking` | marks of cases, attempts and the whole exam, by the rules that each log names |
//! | `simulation` | simulated candidates, and the draw of patients |
//! | `attempt` | a [`CandidateExam`], which admits one candidate to an [`Attempt`] |
//! | `admin` | recording the examiner's actions, and the anonymised export |

mod admin;
mod attempt;
mod definition;
mod error;
mod file_names;
mod marking;
mod records;
mod simulation;
mod time_format;

pub(crate) use admin::AnonymizedExport;
pub(crate) use attempt::{
    Attempt, AttemptState, AttemptStatus, CandidateExam, Conclusion, Instructions, ReleasedLog,
};
pub use definition::Exam;
pub(crate) use definition::{
    CaseDefinition, ClassContext, ExamPurpose, Lint, PatientIdentity, Weights, build_exam_schema,
    is_exam, is_mock_source, is_scenario_source,
};
pub(crate) use error::{AdmissionError, ExamError, RecordConflict};
pub(crate) use file_names::{build_mock_record_name, build_real_record_name, to_file_stem};
pub(crate) use marking::{
    CandidateResult, CaseMark, CaseStatistics, CompletenessBasis, CompletionStatus, ExamResults,
    ExamStatistics, MAX_DEDUCTION, MarkPart, MarkedAttempt, MarkedCase, MarkingBasis, Shortcut,
    compute_action_losses, format_mark, get_opening_belief, is_passing, list_regrets,
};
pub(crate) use records::{
    ActionLog, AttemptProgress, AttemptSettings, ExamAction, MarkingRules, Receipt, Reservation,
    ReservationSource, Revision, bind_records, resolve_record_name,
};
pub use records::{Appraisal, ExamEnvironment, ExamStore};
pub(crate) use simulation::{
    BlindPassError, Candidate, MAX_BLIND_PASS_PROBABILITY, Simulation, SimulationOptions,
    TARGET_RELIABILITY, WeakCase,
};
pub use simulation::{SimulatedPatient, Strategy};
pub(crate) use time_format::{format_minutes, format_time, parse_time};

#[cfg(test)]
mod tests;
