//! The feedback on a stated belief, in words.

use super::frequencies::{self, NaturalFrequencies};
use crate::belief::{Belief, Verdict};
use crate::scenario::Scenario;
use crate::session::{Feedback, Step};
use crate::text::{self, ExtendedReal, format_percent};

/// Redundancy is reported when a result retains less than this fraction of its divergence.
const MAX_WEAKENED_FRACTION: f64 = 0.7;
/// In nats. Redundancy is not reported for a result whose divergence alone is below this.
const MIN_REPORTED_DIVERGENCE: f64 = 0.01;
/// The glossary calls a discrepancy under this close.
const MAX_CLOSE_DISCREPANCY: ExtendedReal = ExtendedReal(0.05);
/// A result is uninformative if no probability changes by more than this fraction of itself.
const MAX_NEGLIGIBLE_CHANGE: f64 = 0.1;
/// A J within this distance of 1 agrees with an accurate verdict.
const GAIN_INDEX_TOLERANCE: f64 = 0.25;
const MAX_LISTED_TESTS: usize = 3;

impl<'a> Feedback<'a> {
    fn get_scenario(&self) -> &'a Scenario {
        &self.case().scenario
    }

    fn get_diagnosis_name(&self, diagnosis: usize) -> &'a str {
        &self.get_scenario().diagnoses[diagnosis].name
    }

    /// The verdict in one short sentence.
    pub(crate) fn describe_verdict(&self) -> String {
        let Step { before, after, .. } = self.step;
        let bayes = self.measures.bayes.as_ref().unwrap_or(before);
        let is_negligible = |(r, p): (&f64, &f64)| (r - p).abs() <= MAX_NEGLIGIBLE_CHANGE * p;
        // For so small a Bayes move, the evidence weight is dominated by noise.
        let is_uninformative = bayes.iter().zip(before.iter()).all(is_negligible);
        let weight = self.measures.evidence_weight.filter(|_| !is_uninformative);
        match (self.measures.verdict, weight) {
            (Verdict::Accurate, _) => "Spot on: you moved just as the evidence says.".into(),
            (Verdict::Conservative, Some(weight @ 0.05..)) => format!(
                "Right direction, but you used {} of the evidence.",
                describe_fraction(weight)
            ),
            (Verdict::Conservative, _) => "You hardly moved, but this result matters.".into(),
            (Verdict::Liberal, Some(weight @ 1.15..)) => format!(
                "Right direction, but too far: you gave the result {} times its weight.",
                text::format_measure(weight, usize::from(weight < 10.0))
            ),
            (Verdict::Liberal, Some(_)) => "Right direction, but a little too far.".into(),
            (Verdict::Liberal | Verdict::Contrary | Verdict::Sideways, None) => {
                "You moved, but this result changes next to nothing.".into()
            }
            (Verdict::Contrary, _) => "Wrong direction: this result points the other way.".into(),
            (Verdict::Sideways, _)
                if self.measures.inference_discrepancy < Some(MAX_CLOSE_DISCREPANCY) =>
            {
                "Close, but a little of your belief went to the wrong diagnosis.".into()
            }
            (Verdict::Sideways, _)
                if after.find_most_likely_diagnosis() == bayes.find_most_likely_diagnosis() =>
            {
                "Right favourite, but part of your belief went to the wrong diagnosis.".into()
            }
            (Verdict::Sideways, _) => "Your belief went to the wrong diagnosis.".into(),
            (Verdict::Overconfident, _) => {
                "You gave 0% to something still possible; no result can ever bring it back.".into()
            }
            (Verdict::RuledOut, _) => {
                "You had ruled out every diagnosis that can give this result.".into()
            }
        }
    }

    /// The diagnosis on which the answer was most wrong, with its figures.
    pub(crate) fn describe_largest_error(&self) -> Option<String> {
        let (Step { before, after, .. }, verdict) = (self.step, self.measures.verdict);
        let bayes = self.measures.bayes.as_ref();
        let bayes = bayes.filter(|_| verdict != Verdict::Accurate)?;
        let error = |&i: &usize| match verdict {
            Verdict::Overconfident if after[i] > 0.0 => 0.0,
            Verdict::Overconfident => bayes[i],
            _ => (bayes[i].sqrt() - after[i].sqrt()).abs(),
        };
        let worst = (0..bayes.len()).max_by(|a, b| error(a).total_cmp(&error(b)))?;
        let [from, to, stated] = [before, bayes, after].map(|belief| format_percent(belief[worst]));
        let name = self.get_diagnosis_name(worst);
        Some(if from == to {
            format!("{name} should have stayed at {from}; you said {stated}.")
        } else {
            format!("{name} should have gone from {from} to {to}; you said {stated}.")
        })
    }

    /// Returns a warning if J contradicts the verdict, as it can when the leading diagnosis
    /// changes.
    pub(crate) fn get_gain_index_warning(&self) -> Option<&'static str> {
        let gain_index = self.measures.gain_index?.0;
        let agrees = match self.measures.verdict {
            Verdict::Accurate => (gain_index - 1.0).abs() <= GAIN_INDEX_TOLERANCE,
            Verdict::Conservative => (0.0..=1.0).contains(&gain_index),
            Verdict::Liberal => gain_index >= 1.0,
            _ => true,
        };
        (!agrees).then_some("J sees how sure you are, but not of what, so it misleads here.")
    }

    /// Returns a sentence if earlier, related results weaken this one.
    pub(crate) fn describe_redundancy(&self) -> Option<String> {
        let (scenario, finding) = (self.get_scenario(), &self.step.finding);
        let model = &scenario.model;
        let related: Vec<&str> = (self.list_earlier_tests())
            .filter(|&test| model.are_related(finding.test, test))
            .map(|test| scenario.tests[test].name.as_str())
            .collect();
        if related.is_empty() {
            return None;
        }
        let no_results = model.create_evidence(self.case().get_prior());
        let standalone = model.compute_log_likelihood(&no_results, finding.test, finding.outcome);
        let standalone = self.step.before.apply_likelihood(&standalone)?;
        let divergence = |updated: &Belief| updated.compute_divergence(&self.step.before);
        let retained_fraction = divergence(self.measures.bayes.as_ref()?) / divergence(&standalone);
        (divergence(&standalone) > MIN_REPORTED_DIVERGENCE
            && retained_fraction < MAX_WEAKENED_FRACTION)
            .then(|| {
                let seen = match related.len() {
                    ..=MAX_LISTED_TESTS => text::format_list(&related, "and"),
                    many => text::format_count(many, "earlier result"),
                };
                format!("This result is worth less than it looks: it partly repeats {seen}.")
            })
    }

    /// The Bayes move as counts of patients. `None` when there is no move.
    pub(crate) fn compute_frequencies(&self) -> Option<NaturalFrequencies> {
        frequencies::compute_frequencies(self.step, self.get_scenario())
    }
}

/// Returns `fraction`, which is below 1, as a phrase to follow "you used".
pub(crate) fn describe_fraction(fraction: f64) -> &'static str {
    match fraction {
        ..0.05 => "almost none",
        ..0.15 => "about a tenth",
        ..0.29 => "about a quarter",
        ..0.42 => "about a third",
        ..0.58 => "about half",
        ..0.71 => "about two thirds",
        ..0.85 => "about three quarters",
        _ => "not quite all",
    }
}
