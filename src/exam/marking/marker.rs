//! Dispatch on the version of the marking rules.
//!
//! Every version measures from the true posterior, and ignores the patient's true diagnosis.

use std::sync::Arc;

use super::case_mark::{CaseAnswers, CaseMark, Scores};
use super::rules_1::score_by_rules_1;
use super::rules_2::score_by_rules_2;
use super::trace::{Trace, Tracer};
use crate::case::{Case, OrderError, Policy};
use crate::exam::definition::Weights;
use crate::exam::records::{Appraisal, MarkingRules};

impl MarkingRules {
    /// Marks `answers` to `tests`. `logged` is the appraisal of that path on this `case`, if there
    /// is one. Fails if the case's rules or figures do not allow the tests.
    pub(crate) fn mark_case(
        self,
        case: &Arc<Case>,
        tests: &[usize],
        answers: CaseAnswers,
        weights: Weights,
        logged: Option<Appraisal>,
    ) -> Result<CaseMark, OrderError> {
        let is_answered = !tests.is_empty() || answers.is_finished();
        let appraisal = match self {
            Self::V2 if is_answered => {
                logged.or_else(|| Appraisal::compute(&Policy::for_case(case), case, tests, None))
            }
            Self::V1 | Self::V2 => None,
        };
        let trace = Tracer::new(case.clone()).trace_tests(tests, appraisal)?;
        let scores = self.score_answers(&trace, &answers, weights);
        Ok(CaseMark {
            trace,
            answers,
            scores,
        })
    }

    pub(crate) fn score_answers(
        self,
        trace: &Trace,
        answers: &CaseAnswers,
        weights: Weights,
    ) -> Scores {
        match self {
            Self::V1 => score_by_rules_1(trace, answers, weights),
            Self::V2 => score_by_rules_2(trace, answers, weights),
        }
    }
}
