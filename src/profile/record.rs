//! The subset of a log that a profile needs, so that thousands fit in memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::grether::Term;
use super::review::{ChoiceRecord, DecisionRecord, PROFILE_EFFORT, review_session};
use crate::belief::{Belief, GainReading, Verdict};
use crate::case::{Case, CaseReview, Mode, Policy};
use crate::model::Outcome;
use crate::planner::Move;
use crate::plot::{Barycentric, Corners};
use crate::scenario::{Scenario, Test, TestKind};
use crate::session::{Recording, Session, Step};

/// Final beliefs are calibrated in this many bands of equal width.
pub(crate) const BAND_COUNT: usize = 5;
/// The minimum T of a good choice of test.
pub(crate) const MIN_GOOD_TEST_SELECTION: f64 = 0.5;

const POSITIVE_RESULTS: [&str; 7] = ["positive", "present", "yes", "true", "abnormal", "pos", "+"];
const NEGATIVE_RESULTS: [&str; 8] = [
    "negative", "absent", "no", "false", "normal", "neg", "-", "none",
];

#[derive(Clone)]
pub struct SessionRecord {
    pub path: PathBuf,
    pub subject: String,
    pub started: Timestamp,
    /// The one-based index of the case in its log.
    pub case: usize,
    pub scenario: Arc<Scenario>,
    pub patient: Option<String>,
    pub seed: Option<u64>,
    pub mode: Mode,
    /// The total variation distance of the opening belief from the prior, if one was stated.
    pub opening_error: Option<f64>,
    pub steps: Vec<StepRecord>,
    pub outcome: Option<SessionOutcome>,
    pub corners: Corners,
    pub start: Barycentric,
}

#[derive(Clone)]
pub struct StepRecord {
    pub number: usize,
    pub test: usize,
    pub outcome: Outcome,
    pub sign: Option<Sign>,
    /// The most informative test.
    pub best_test: usize,
    /// `None` if there was no real choice or, with actions, if the step was undone.
    pub choice: Option<ChoiceRecord>,
    pub first_answer: bool,
    pub assisted: bool,
    /// Whether the step was not undone.
    pub is_current: bool,
    pub cost: f64,
    pub gain: f64,
    pub seconds_to_choose: f64,
    pub seconds_to_answer: f64,
    pub uncertainty: f64,
    pub uncertainty_after: f64,
    pub inference_discrepancy: Option<f64>,
    pub gain_index: Option<f64>,
    pub gain_reading: Option<GainReading>,
    pub test_selection: Option<f64>,
    pub evidence_weight: Option<f64>,
    pub verdict: Verdict,
    /// The total variation distance of the answer from the Bayes move.
    pub error: Option<f64>,
    /// The total variation distance of the answer from the true posterior.
    pub drift: f64,
    pub terms: Box<[Term]>,
    pub after: Barycentric,
    pub bayes: Option<Barycentric>,
}

/// Whether a result's name denotes a positive or a negative finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Positive,
    Negative,
}

#[derive(Clone)]
pub struct SessionOutcome {
    /// `None` if the case ended with `act`.
    pub declared: Option<usize>,
    pub decision: Option<DecisionRecord>,
    pub truth: usize,
    /// Whether a preview, an undo or a recording was used.
    pub is_assisted: bool,
    pub own: Performance,
    pub ideal: Performance,
    /// The final belief in the subject's most likely diagnosis, minus its true posterior.
    pub overconfidence: f64,
    pub bands: [Band; BAND_COUNT],
}

#[derive(Clone, Copy)]
pub struct Performance {
    /// With actions, whether the action is the best one for the true diagnosis.
    pub correct: bool,
    /// With actions, whether acting was reasonable.
    pub settled: bool,
    pub tests: usize,
    pub cost: f64,
    pub brier: f64,
}

/// The diagnoses whose final probabilities fell in one band.
#[derive(Clone, Copy, Default)]
pub struct Band {
    pub diagnoses: usize,
    pub stated: f64,
    pub has_true_diagnosis: bool,
}

impl SessionRecord {
    /// A record for each case, except those of an exam that were never opened. An unfinished
    /// blind session has none.
    pub(crate) fn from_recording(path: &Path, recording: &Recording) -> Vec<Self> {
        if recording.check_reviewable().is_err() {
            return Vec::new();
        }
        let was_opened = |case: usize| {
            recording.metadata.exam.is_none()
                || recording.commands.iter().any(|entry| entry.case == case)
        };
        let cases = (0..recording.sessions.len()).filter(|&case| was_opened(case));
        let mut records: Vec<_> = cases.map(|case| Self::new(path, recording, case)).collect();
        records.shrink_to_fit();
        records
    }

    fn new(path: &Path, recording: &Recording, case_index: usize) -> Self {
        let session = &recording.sessions[case_index];
        let case = session.case();
        let Corners { left, right } =
            Corners::for_belief(&session.current_workup().compute_posterior());
        // In the scenario's order, so that more sessions can share a ternary plot.
        let corners = Corners {
            left: left.min(right),
            right: left.max(right),
        };
        let (first, current) = (session.first_answers(), session.steps());
        let contains_step =
            |steps: &[Arc<Step>], step| steps.iter().any(|other| Arc::ptr_eq(other, step));
        let later = current.iter().filter(|step| !contains_step(first, step));
        let review = review_session(session);
        let judge_choice = |step: &Step, is_current: bool| match &review {
            Some(review) => (is_current && case.rules.order.is_none()).then(|| {
                let entry = &review.moves[step.number - 1];
                ChoiceRecord {
                    is_good: entry.grade.is_sound(),
                    best_move: entry.advice.list_recommended_moves()[0],
                    regret: Some(entry.regret),
                }
            }),
            None => (step.measures.test_selection).map(|selection| ChoiceRecord {
                is_good: selection >= MIN_GOOD_TEST_SELECTION,
                best_move: Move::Test(step.finding.find_best_test()),
                regret: None,
            }),
        };
        let mut steps = Vec::with_capacity(first.len() + later.clone().count());
        steps.extend(first.iter().chain(later).map(|step| StepRecord {
            first_answer: contains_step(first, step),
            is_current: contains_step(current, step),
            choice: judge_choice(step, contains_step(current, step)),
            ..StepRecord::new(step, &case.scenario, corners)
        }));
        steps.sort_by_key(|step| step.number);
        let opening = session.first_initial_belief();
        Self {
            path: path.to_owned(),
            subject: recording.metadata.subject.clone(),
            started: recording.metadata.started,
            case: case_index + 1,
            scenario: case.scenario.clone(),
            patient: case.patient.id.clone(),
            seed: case.seed,
            mode: case.rules.mode,
            opening_error: opening.map(|opening| opening.compute_distance(case.get_prior())),
            steps,
            outcome: SessionOutcome::from_session(session, review.as_ref()),
            corners,
            start: corners.compute_barycentric(session.initial_belief()),
        }
    }

    /// Iterates over the steps that a profile includes.
    pub(crate) fn iter_profiled_steps(&self) -> impl Iterator<Item = &StepRecord> + Clone {
        self.steps.iter().filter(|step| step.is_profiled())
    }

    /// The outcome, unless it was assisted.
    pub(crate) fn get_unaided_outcome(&self) -> Option<&SessionOutcome> {
        self.outcome.as_ref().filter(|ending| !ending.is_assisted)
    }
}

impl StepRecord {
    fn new(step: &Step, scenario: &Scenario, corners: Corners) -> Self {
        let (finding, measures) = (&step.finding, &step.measures);
        let bayes = measures.bayes.as_ref();
        Self {
            number: step.number,
            test: finding.test,
            outcome: finding.outcome,
            sign: Sign::from_outcome(&scenario.tests[finding.test], finding.outcome),
            best_test: finding.find_best_test(),
            choice: None,
            first_answer: true,
            assisted: step.assisted,
            is_current: true,
            cost: finding.cost,
            gain: finding.gains[finding.test],
            seconds_to_choose: finding.time_to_choose.as_millis() as f64 / 1000.0,
            seconds_to_answer: step.time_to_answer.as_millis() as f64 / 1000.0,
            uncertainty: measures.uncertainty,
            uncertainty_after: measures.uncertainty_after,
            inference_discrepancy: measures.inference_discrepancy.map(|value| value.0),
            gain_index: measures.gain_index.map(|value| value.0),
            gain_reading: measures.gain_reading,
            test_selection: measures.test_selection,
            evidence_weight: measures.evidence_weight,
            verdict: measures.verdict,
            error: bayes.map(|bayes| bayes.compute_distance(&step.after)),
            drift: step.compute_drift(),
            terms: Term::from_step(step),
            after: corners.compute_barycentric(&step.after),
            bayes: bayes.map(|bayes| corners.compute_barycentric(bayes)),
        }
    }

    pub(crate) fn is_profiled(&self) -> bool {
        self.first_answer && !self.assisted
    }

    pub(crate) fn is_good_choice(&self) -> Option<bool> {
        Some(self.choice?.is_good)
    }
}

impl Sign {
    pub(crate) fn from_outcome(test: &Test, outcome: Outcome) -> Option<Self> {
        let (TestKind::Discrete { results }, Outcome::Level(level)) = (&test.kind, outcome) else {
            return None;
        };
        let is_in = |names: &[&str]| {
            names
                .iter()
                .any(|w| w.eq_ignore_ascii_case(&results[level]))
        };
        let positive = is_in(&POSITIVE_RESULTS).then_some(Self::Positive);
        positive.or_else(|| is_in(&NEGATIVE_RESULTS).then_some(Self::Negative))
    }
}

impl SessionOutcome {
    fn from_session(session: &Session, review: Option<&CaseReview>) -> Option<Self> {
        if !session.is_finished() {
            return None;
        }
        let (case, belief) = (session.case(), session.current_belief());
        let (scenario, declared) = (&case.scenario, session.declared_diagnosis());
        let ideal = Policy::with_effort(case, PROFILE_EFFORT).compute_path(case);
        let (true_diagnosis, posterior) = (
            case.patient.diagnosis,
            session.current_workup().compute_posterior(),
        );
        let ideal_belief = ideal
            .last()
            .map_or(case.get_prior(), |step| &step.posterior);
        let mut bands = [Band::default(); BAND_COUNT];
        for (diagnosis, &stated) in belief.iter().enumerate() {
            // A stated 60% belongs to the band that starts at 60%, despite rounding in
            // normalisation.
            let band =
                &mut bands[((stated * BAND_COUNT as f64 + 1e-9) as usize).min(BAND_COUNT - 1)];
            band.diagnoses += 1;
            band.stated += stated;
            band.has_true_diagnosis |= diagnosis == true_diagnosis;
        }
        let assisted = session.steps().iter().any(|step| step.assisted);
        let is_correct = |action: Option<usize>, diagnosis: Option<usize>| {
            let get_loss = |action: usize| scenario.actions[action].losses[true_diagnosis];
            match action.zip(scenario.find_action_for(true_diagnosis)) {
                Some((action, best_action)) => get_loss(action) <= get_loss(best_action),
                None => diagnosis == Some(true_diagnosis),
            }
        };
        let action_review = review.and_then(CaseReview::get_action_review);
        Some(Self {
            declared,
            decision: review.and_then(|review| DecisionRecord::from_review(review, scenario)),
            truth: true_diagnosis,
            is_assisted: assisted || session.used_undo() || session.is_forked(),
            own: Performance {
                correct: is_correct(session.chosen_action(), declared),
                settled: action_review.map_or_else(
                    || case.is_settled(&posterior),
                    |entry| entry.advice.is_acting_reasonable(),
                ),
                tests: session.steps().len(),
                cost: session.current_workup().total_cost(),
                brier: compute_brier_score(belief, case),
            },
            ideal: Performance {
                correct: is_correct(
                    scenario.find_best_action(ideal_belief),
                    Some(ideal_belief.find_most_likely_diagnosis()),
                ),
                settled: action_review.is_some() || case.is_settled(ideal_belief),
                tests: ideal.len(),
                cost: ideal.iter().fold(0.0, |sum, step| sum + step.cost),
                brier: compute_brier_score(ideal_belief, case),
            },
            overconfidence: belief[belief.find_most_likely_diagnosis()]
                - posterior[belief.find_most_likely_diagnosis()],
            bands,
        })
    }
}

/// Identifies a scenario by address, since logs that hold the same text share one allocation.
pub(crate) fn get_scenario_key(scenario: &Arc<Scenario>) -> usize {
    Arc::as_ptr(scenario).addr()
}

/// Brier's score over all the diagnoses: 0 when certain and right, 2 when certain and wrong.
fn compute_brier_score(belief: &Belief, case: &Case) -> f64 {
    let residual =
        |(diagnosis, p): (usize, &f64)| p - f64::from(diagnosis == case.patient.diagnosis);
    belief
        .iter()
        .enumerate()
        .map(|entry| residual(entry).powi(2))
        .sum()
}
