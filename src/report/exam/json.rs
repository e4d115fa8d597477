//! Marks as `exam grade --json` prints them, unrounded.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use crate::exam::{
    CandidateResult, ExamResults, ExamStatistics, MarkPart, MarkedAttempt, MarkedCase,
};

#[derive(Serialize)]
struct ResultsJson<'a> {
    title: &'a str,
    pass_mark: Option<f64>,
    candidates: Vec<CandidateJson<'a>>,
    statistics: Value,
}

#[derive(Serialize)]
struct CandidateJson<'a> {
    id: &'a str,
    name: Option<&'a str>,
    status: &'static str,
    mark: Option<f64>,
    passed: Option<bool>,
    overridden: bool,
    cases: Vec<CaseJson>,
    /// The one that counts, and then any before it.
    attempts: Vec<Value>,
}

#[derive(Serialize)]
struct CaseJson {
    mark: f64,
    deduction: f64,
    #[serde(flatten)]
    parts: IndexMap<&'static str, Option<f64>>,
    status: &'static str,
    weight: f64,
    void: bool,
}

pub(crate) fn results_to_json(results: &ExamResults) -> impl Serialize {
    let statistics = ExamStatistics::from_results(results);
    let borderline = statistics.list_borderline(results).into_iter();
    let borderline_ids: Vec<&str> = borderline.map(|candidate| candidate.id.as_str()).collect();
    let cases = statistics.cases.iter();
    let cases = cases
        .map(|case| json!({"difficulty": case.difficulty, "discrimination": case.discrimination}));
    ResultsJson {
        title: &results.title,
        pass_mark: results.pass_mark,
        candidates: results.candidates.iter().map(candidate_to_json).collect(),
        statistics: json!({
            "mean": statistics.mean,
            "standard_deviation": statistics.standard_deviation,
            "median": statistics.compute_quantile(0.5),
            "distribution": statistics.compute_histogram(),
            "reliability": statistics.reliability,
            "standard_error": statistics.standard_error,
            "borderline": borderline_ids,
            "cases": cases.collect::<Value>(),
        }),
    }
}

fn candidate_to_json(candidate_result: &CandidateResult) -> CandidateJson<'_> {
    let cases = candidate_result
        .counted_attempt()
        .into_iter()
        .flat_map(|marked_attempt| &marked_attempt.cases);
    CandidateJson {
        id: &candidate_result.id,
        name: candidate_result.name.as_deref(),
        status: candidate_result.status.as_str(),
        mark: candidate_result.mark,
        passed: candidate_result.passed,
        overridden: candidate_result.overridden,
        cases: cases.map(case_to_json).collect(),
        attempts: candidate_result
            .attempts
            .iter()
            .map(attempt_to_json)
            .collect(),
    }
}

fn attempt_to_json(marked_attempt: &MarkedAttempt) -> Value {
    json!({
        "number": marked_attempt.settings.attempt,
        "mark": marked_attempt.computed_mark,
        "marking_rules": marked_attempt.settings.marking_rules,
        "started": marked_attempt.started,
        "receipt": marked_attempt.receipt.to_string(),
        "log": marked_attempt.log_path.to_string_lossy(),
    })
}

fn case_to_json(case: &MarkedCase) -> CaseJson {
    let marks = &case.marks;
    CaseJson {
        mark: marks.scores.mark,
        deduction: marks.scores.deduction,
        parts: MarkPart::ALL
            .map(|part| (part.as_str(), marks.scores.get_score(part)))
            .into(),
        status: case.status.as_str(),
        weight: case.weight,
        void: case.void,
    }
}
