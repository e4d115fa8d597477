//! All the statistics of one subject or one group.

use indexmap::IndexMap;
use serde::Serialize;

use super::decisions::DecisionStatistics;
use super::estimate::Estimate;
use super::outcomes::OutcomeStatistics;

use super::sample::Sample;
use super::step_statistics::{
    GretherWeights, MeasureSummaries, StepStatistics, VerdictFractions, count_gain_readings,
    count_verdicts,
};
use super::trend::Trend;
use crate::text::ExtendedReal;

#[derive(Serialize)]
pub struct Profile {
    pub sessions: usize,
    /// The number of unassisted first answers, on which every step statistic is based.
    pub steps: usize,
    pub assisted_steps: usize,
    /// Answers given again after an undo, or copied from a recording.
    pub repeated_steps: usize,
    pub mean_test_selection: Option<f64>,
    pub median_inference_discrepancy: Option<ExtendedReal>,
    pub median_evidence_weight: Option<f64>,
    pub verdicts: IndexMap<&'static str, usize>,
    pub gain_readings: IndexMap<&'static str, usize>,
    #[serde(rename = "verdict_shares")]
    pub verdict_fractions: VerdictFractions,
    pub measures: MeasureSummaries,
    pub by_step: Vec<StepStatistics>,
    pub opening: OpeningStatistics,
    pub grether: GretherWeights,
    #[serde(rename = "endings")]
    pub outcomes: OutcomeStatistics,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decisions: Option<DecisionStatistics>,
    pub trend: Trend,
    /// The mean T on scenarios without actions. With actions, a low T may be a sound choice.
    #[serde(skip)]
    pub judged_test_selection: Option<Estimate>,
    /// Whether any session is on a scenario with actions.
    #[serde(skip)]
    pub has_actions: bool,

    /// The number of subjects, if this is a group.
    #[serde(skip)]
    pub group_size: Option<usize>,
}

#[derive(Serialize)]
pub struct OpeningStatistics {
    /// Sessions in which the subject stated an opening belief.
    pub sessions: usize,
    pub distance_from_prior: Option<Estimate>,
}

impl Profile {
    pub(crate) fn from_sample(sample: &Sample) -> Self {
        let steps = sample.collect_steps();
        let answers = sample
            .iter_sessions()
            .flat_map(|(_, session)| &session.steps);
        let repeated_steps = answers.clone().filter(|step| !step.first_answer).count();
        let openings = sample.iter_sessions();
        let openings =
            openings.filter_map(|(cluster, session)| Some((cluster, session.opening_error?)));
        let measures = MeasureSummaries::from_steps(&steps);
        let judged_selections = (sample.iter_sessions())
            .filter(|(_, session)| session.scenario.actions.is_empty())
            .flat_map(|(cluster, session)| {
                let steps = session.iter_profiled_steps();
                steps.filter_map(move |step| Some((cluster, step.test_selection?)))
            });
        let value = |estimate: Option<Estimate>| estimate.map(|estimate| estimate.value);
        Self {
            sessions: sample.iter_sessions().count(),
            steps: steps.len(),
            assisted_steps: answers.count() - steps.len() - repeated_steps,
            repeated_steps,
            mean_test_selection: value(measures.test_selection.mean),
            median_inference_discrepancy: value(measures.inference_discrepancy.median)
                .map(ExtendedReal),
            median_evidence_weight: value(measures.evidence_weight.median),
            verdicts: count_verdicts(&steps),
            gain_readings: count_gain_readings(&steps),
            verdict_fractions: VerdictFractions::from_steps(&steps),
            measures,
            by_step: StepStatistics::compute_all(&steps),
            opening: OpeningStatistics {
                sessions: openings.clone().count(),
                distance_from_prior: Estimate::compute_mean(openings)
                    .map(|mean| mean.clamp_interval(0.0, 1.0)),
            },
            grether: GretherWeights::from_steps(&steps),
            outcomes: OutcomeStatistics::from_sample(sample),
            decisions: DecisionStatistics::from_sample(sample),
            judged_test_selection: Estimate::compute_mean(judged_selections)
                .map(|mean| mean.clamp_interval(0.0, 1.0)),
            has_actions: (sample.iter_sessions())
                .any(|(_, session)| !session.scenario.actions.is_empty()),
            trend: Trend::from_sample(sample),

            group_size: sample.is_group().then_some(sample.subjects.len()),
        }
    }
}
