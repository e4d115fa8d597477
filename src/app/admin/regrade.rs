//! Previews a regrade or a void case, and rejects one that would leave nothing to mark.

use std::fmt::Display;
use std::path::Path;

use jiff::Timestamp;

use super::records::ExamRecords;
use crate::exam::{ActionLog, Exam, ExamAction, ExamResults, Revision};

pub enum RegradeRequest<'a> {
    /// Marks the answers on the scenarios and weights that the exam's files have now.
    UseCorrectedFiles { exam_path: &'a Path },
    /// `case_number` is one-based, in the order of the exam's file.
    SetVoid { case_number: usize, is_void: bool },
}

#[derive(Debug, thiserror::Error)]
enum RegradeError {
    #[error("nobody has taken `{name}`, so there is nothing to regrade")]
    NoAttempts { name: String },
    #[error("the cases are numbered from 1 to {case_count}, got {case_number}")]
    InvalidCase {
        case_number: usize,
        case_count: usize,
    },
    #[error("that would leave no case to mark")]
    AllCasesVoid,
    #[error("the exam's files no longer fit any attempt, so nothing was regraded")]
    NoMatchingAttempt,
}

/// An action that has passed its guards but is not yet recorded, with its effect on the marks.
pub struct RegradePreview {
    pub action: ExamAction,
    pub before: ExamResults,
    pub after: ExamResults,
}

impl RegradePreview {
    /// Warnings go to `report_warning` as they arise, since they can explain a later error.
    pub fn compute(
        records: &ExamRecords,
        request: RegradeRequest,
        reason: String,
        report_warning: impl Fn(&dyn Display),
    ) -> anyhow::Result<Self> {
        let mut action_log = ActionLog::clone(&*records.store.load_action_log()?);
        let before = records.load_marks(&action_log, None)?;
        if before.counted_attempts().next().is_none() {
            let name = records.store.name().to_owned();
            return Err(RegradeError::NoAttempts { name }.into());
        }
        let action = match request {
            RegradeRequest::SetVoid {
                case_number,
                is_void,
            } => {
                let case_count = before.case_count();
                if !(1..=case_count).contains(&case_number) {
                    return Err(RegradeError::InvalidCase {
                        case_number,
                        case_count,
                    }
                    .into());
                }
                ExamAction::Void {
                    case: case_number,
                    void: is_void,
                    reason,
                }
            }
            RegradeRequest::UseCorrectedFiles { exam_path } => {
                let exam = Exam::open(exam_path)?;
                for warning in exam.check_regrade(before.counted_attempts())? {
                    report_warning(&warning);
                }
                let revision = Revision::from_exam(&exam);
                ExamAction::Regrade { revision, reason }
            }
        };
        action_log.push(Timestamp::now(), action.clone());
        let after = records.load_marks(&action_log, None)?;
        if (after.counted_attempts()).any(|attempt| attempt.cases.iter().all(|case| case.void)) {
            return Err(RegradeError::AllCasesVoid.into());
        }
        for warning in &after.warnings {
            report_warning(warning);
        }
        if matches!(action, ExamAction::Regrade { .. })
            && !after.counted_attempts().any(|attempt| attempt.regraded)
        {
            return Err(RegradeError::NoMatchingAttempt.into());
        }
        Ok(Self {
            action,
            before,
            after,
        })
    }
}
