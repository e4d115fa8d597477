//! Compares recorded measures with recomputed ones.

use std::slice::from_ref;

use super::step::{Finding, Step};
use crate::belief::{self, Belief, Measures};
use crate::storage::Alteration;
use crate::text::ExtendedReal;

/// Recorded and recomputed measures may differ by this much, relative to their size, because
/// platforms round logarithms differently.
const RELATIVE_TOLERANCE: f64 = 1e-6;

/// Evidence that a log was modified after it was written.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Mismatch {
    #[error(
        "line {line}, step {step}: {measure} is recorded as {recorded}, but recomputes to {recomputed}"
    )]
    Measure {
        line: usize,
        step: usize,
        measure: &'static str,
        recorded: String,
        recomputed: String,
    },
    #[error(transparent)]
    Altered(Alteration),
}

impl Mismatch {
    /// Drops the recomputed value, which is feedback.
    pub(super) fn redact(&mut self) {
        if let Self::Measure { line, .. } = *self {
            *self = Self::Altered(Alteration::EditedLine { line });
        }
    }
}

/// T as version 1 defined it: by gain alone, over every unused test.
pub(crate) fn compute_version_1_selection(finding: &Finding) -> Option<f64> {
    let gains = finding
        .available_tests
        .iter()
        .map(|&test| finding.gains[test]);
    belief::compute_test_selection(finding.gains[finding.test], gains)
}

pub(crate) fn is_same_selection(a: Option<f64>, b: Option<f64>) -> bool {
    a.zip(b).map_or(a == b, |(a, b)| is_close(a, b))
}

pub(crate) fn find_mismatches(
    old: &Measures,
    old_posterior: &Belief,
    was_assisted: bool,
    step: &Step,
    line: usize,
) -> Vec<Mismatch> {
    let new = &step.measures;
    let mut mismatches = Vec::new();
    let mut add_mismatch = |measure, recorded: &str, recomputed: &str| {
        mismatches.push(Mismatch::Measure {
            line,
            step: step.number,
            measure,
            recorded: recorded.to_owned(),
            recomputed: recomputed.to_owned(),
        });
    };
    if was_assisted != step.assisted {
        add_mismatch(
            "assisted",
            &was_assisted.to_string(),
            &step.assisted.to_string(),
        );
    }
    let recorded = list_numeric_measures(old, old_posterior).into_iter();
    for ((measure, old), (_, new)) in
        recorded.zip(list_numeric_measures(new, &step.finding.posterior))
    {
        if old.len() != new.len() || !old.iter().zip(new).all(|(&a, &b)| is_close(a, b)) {
            add_mismatch(measure, &format_values(old), &format_values(new));
        }
    }
    if old.gain_reading != new.gain_reading {
        let name = |measures: &Measures| {
            measures
                .gain_reading
                .map_or("null", |reading| reading.as_str())
        };
        add_mismatch("gain_reading", name(old), name(new));
    }
    if old.verdict != new.verdict {
        add_mismatch("verdict", old.verdict.as_str(), new.verdict.as_str());
    }
    mismatches
}

/// Each numerical measure as a slice, which is empty for null.
fn list_numeric_measures<'a>(
    measures: &'a Measures,
    posterior: &'a Belief,
) -> [(&'static str, &'a [f64]); 8] {
    let extended =
        |value: &'a Option<ExtendedReal>| value.as_ref().map_or(&[][..], |v| from_ref(&v.0));
    [
        ("bayes", measures.bayes.as_deref().unwrap_or_default()),
        ("posterior", posterior),
        ("uncertainty", from_ref(&measures.uncertainty)),
        ("uncertainty_after", from_ref(&measures.uncertainty_after)),
        (
            "inference_discrepancy",
            extended(&measures.inference_discrepancy),
        ),
        ("gain_index", extended(&measures.gain_index)),
        ("test_selection", measures.test_selection.as_slice()),
        ("evidence_weight", measures.evidence_weight.as_slice()),
    ]
}

fn is_close(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= RELATIVE_TOLERANCE * a.abs().min(b.abs()).max(1.0)
}

fn format_values(numbers: &[f64]) -> String {
    match numbers {
        [] => "null".to_owned(),
        [only] => format!("{only:.6}"),
        many => format!("{many:.6?}"),
    }
}
