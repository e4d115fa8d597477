//! The reference candidates: honest ones, and ones who take a shortcut.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IteratorRandom;
use rand_distr::{Exp1, StandardNormal};

use super::patient::{MAX_SIMULATED_STEPS, SimulatedPatient};
use crate::belief::Belief;
use crate::case::{Advice, Workup, Worth};
use crate::exam::marking::{CaseAnswers, Shortcut, compute_action_losses};
use crate::planner::Move;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Strategy {
    pub name: &'static str,
    test_selection: TestSelection,
    belief_update: BeliefUpdate,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum TestSelection {
    Ideal,
    IdealOnce,
    /// At their own belief, with each gain or harm misjudged by a log-normal factor whose
    /// logarithm has this standard deviation.
    Noisy(f64),
    Every,
    /// For as long as the ideal diagnostician would go on testing.
    Random,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum BeliefUpdate {
    Exact,
    /// Bayes' rule from their own last belief, with each likelihood misjudged likewise.
    Noisy(f64),
    Copied(Shortcut),
    Random,
}

impl Strategy {
    pub(crate) const SMALL_ERROR: f64 = 0.2;
    pub(crate) const MEDIUM_ERROR: f64 = 0.55;
    pub(crate) const LARGE_ERROR: f64 = 1.3;

    pub(crate) const IDEAL: Self = Self::new("Ideal", TestSelection::Ideal, BeliefUpdate::Exact);
    pub(crate) const SMALL_ERRORS: Self =
        Self::with_noise("Honest, small errors", Self::SMALL_ERROR);
    pub const MEDIUM_ERRORS: Self = Self::with_noise("Honest, medium errors", Self::MEDIUM_ERROR);
    pub(crate) const LARGE_ERRORS: Self =
        Self::with_noise("Honest, large errors", Self::LARGE_ERROR);
    pub(crate) const SMALL_BELIEF_ERRORS: Self = Self::new(
        "Best tests, small errors",
        TestSelection::Ideal,
        BeliefUpdate::Noisy(Self::SMALL_ERROR),
    );
    pub(crate) const ONE_TEST: Self = Self::new(
        "Best test, exact update, stops at once",
        TestSelection::IdealOnce,
        BeliefUpdate::Exact,
    );
    pub(crate) const EVERY_TEST: Self = Self::new(
        "Every test, exact updates",
        TestSelection::Every,
        BeliefUpdate::Exact,
    );
    pub(crate) const COPIES_LIKELIHOODS: Self = Self::with_shortcut(
        "Best tests, copies the likelihoods",
        Shortcut::CopyLikelihood,
    );
    pub(crate) const ALL_ON_MOST_LIKELY: Self =
        Self::with_shortcut("Best tests, all on the leader", Shortcut::AllOnMostLikely);
    pub(crate) const NEVER_MOVES: Self =
        Self::with_shortcut("Best tests, never moves", Shortcut::KeepPrior);
    pub(crate) const RANDOM: Self = Self::new(
        "Random tests, random beliefs",
        TestSelection::Random,
        BeliefUpdate::Random,
    );
    pub(crate) const NO_TESTS: Self = Self::new(
        "Orders nothing",
        TestSelection::Nothing,
        BeliefUpdate::Copied(Shortcut::KeepPrior),
    );
    pub(crate) const ALL: [Self; 11] = [
        Self::IDEAL,
        Self::SMALL_ERRORS,
        Self::MEDIUM_ERRORS,
        Self::LARGE_ERRORS,
        Self::ONE_TEST,
        Self::EVERY_TEST,
        Self::COPIES_LIKELIHOODS,
        Self::ALL_ON_MOST_LIKELY,
        Self::NEVER_MOVES,
        Self::RANDOM,
        Self::NO_TESTS,
    ];

    const fn new(
        name: &'static str,
        test_selection: TestSelection,
        belief_update: BeliefUpdate,
    ) -> Self {
        Self {
            name,
            test_selection,
            belief_update,
        }
    }

    const fn with_shortcut(name: &'static str, shortcut: Shortcut) -> Self {
        Self::new(name, TestSelection::Ideal, BeliefUpdate::Copied(shortcut))
    }

    pub(crate) const fn with_noise(name: &'static str, noise: f64) -> Self {
        Self::new(
            name,
            TestSelection::Noisy(noise),
            BeliefUpdate::Noisy(noise),
        )
    }

    /// Returns whether it applies Bayes' rule, exactly or with errors.
    pub(crate) fn weighs_evidence(self) -> bool {
        matches!(
            self.belief_update,
            BeliefUpdate::Exact | BeliefUpdate::Noisy(_)
        )
    }

    /// Returns the tests that this candidate orders for `patient`, and their answers.
    pub fn simulate_answers(
        self,
        patient: &mut SimulatedPatient,
        rng: &mut ChaCha8Rng,
    ) -> (Vec<usize>, CaseAnswers) {
        let case = patient.case().clone();
        let (prior, mut workup) = (case.get_prior(), Workup::new(case.clone()));
        let (mut belief, mut answers) = (prior.clone(), CaseAnswers::default());
        if !case.rules.visibility.prior {
            if let BeliefUpdate::Noisy(noise) = self.belief_update {
                belief = update_with_noise(belief, &vec![0.0; prior.len()], noise, rng);
            }
            answers.opening_belief = Some(belief.clone());
        }
        while answers.beliefs.len() < MAX_SIMULATED_STEPS
            && let Some(test) = self.select_test(patient, &workup, &belief, rng)
            && let Ok(outcome) = workup.get_outcome(test)
        {
            let log_likelihood =
                case.scenario
                    .model
                    .compute_log_likelihood(workup.evidence(), test, outcome);
            if workup.order_test(test).is_err() {
                break;
            }
            belief = match self.belief_update {
                BeliefUpdate::Exact => workup.compute_posterior(),
                BeliefUpdate::Noisy(noise) => {
                    update_with_noise(belief, &log_likelihood, noise, rng)
                }
                BeliefUpdate::Copied(shortcut) => {
                    shortcut.compute_belief(prior, &log_likelihood, &workup.compute_posterior())
                }
                BeliefUpdate::Random => {
                    let weights = belief.iter().map(|_| rng.sample(Exp1)).collect();
                    Belief::from_weights(weights).unwrap_or(belief)
                }
            };
            answers.beliefs.push(belief.clone());
        }
        answers.finish_at(&case, &belief);
        (workup.ordered_tests().to_vec(), answers)
    }

    pub(crate) fn simulate_mark(self, patient: &mut SimulatedPatient, rng: &mut ChaCha8Rng) -> f64 {
        let (tests, answers) = self.simulate_answers(patient, rng);
        patient.compute_net_mark(&tests, &answers)
    }

    fn select_test(
        self,
        patient: &mut SimulatedPatient,
        workup: &Workup,
        belief: &Belief,
        rng: &mut ChaCha8Rng,
    ) -> Option<usize> {
        match self.test_selection {
            TestSelection::Nothing => None,
            TestSelection::IdealOnce if !workup.ordered_tests().is_empty() => None,
            _ if workup.case().rules.order.is_some() => workup.allowed_tests().next(),
            TestSelection::Ideal | TestSelection::IdealOnce => patient.choose_ideal_test(workup),
            TestSelection::Every => workup.allowed_tests().next(),
            TestSelection::Random
                if patient
                    .policy
                    .should_stop(workup, &workup.compute_posterior()) =>
            {
                None
            }
            TestSelection::Random => workup.allowed_tests().choose(rng),
            TestSelection::Noisy(noise) => match patient.policy.compute_advice(workup) {
                Some(advice) => select_by_misjudged_loss(
                    &advice,
                    patient.choose_ideal_test(workup),
                    workup,
                    belief,
                    || sample_factor(noise, rng),
                ),
                None => patient.policy.choose_test_at(workup, belief, || {
                    let gains = patient.tracer.get_gains(workup);
                    gains
                        .iter()
                        .map(|gain| gain * sample_factor(noise, rng))
                        .collect()
                }),
            },
        }
    }
}

fn sample_factor(noise: f64, rng: &mut ChaCha8Rng) -> f64 {
    (noise * rng.sample::<f64, _>(StandardNormal)).exp()
}

fn update_with_noise(
    belief: Belief,
    log_likelihood: &[f64],
    noise: f64,
    rng: &mut ChaCha8Rng,
) -> Belief {
    let misjudged: Vec<f64> = log_likelihood
        .iter()
        .map(|log| log + sample_factor(noise, rng).ln())
        .collect();
    belief.apply_likelihood(&misjudged).unwrap_or(belief)
}

/// Returns the test that seems best at `belief`, or `None` if acting seems reasonable. Planning
/// again at each belief would be too slow, so a test is taken to remove the same fraction of the
/// avoidable loss there as at the true posterior.
fn select_by_misjudged_loss(
    advice: &Advice,
    ideal_test: Option<usize>,
    workup: &Workup,
    belief: &Belief,
    mut sample_factor: impl FnMut() -> f64,
) -> Option<usize> {
    let (case, evaluation) = (workup.case(), &advice.evaluation);
    let min_losses = case
        .scenario
        .get_decision_model()?
        .get_stakes()
        .compute_min_losses();
    let known_loss: f64 = min_losses
        .iter()
        .zip(belief.iter())
        .map(|(loss, p)| loss * p)
        .sum();
    let stop_loss = compute_action_losses(case, belief)
        .into_iter()
        .fold(f64::INFINITY, f64::min)
        - known_loss;
    let true_stop_loss = advice.get_best_action().expected_loss - evaluation.known_diagnosis_loss;
    let scale = stop_loss / true_stop_loss.max(f64::MIN_POSITIVE);
    // Each option is compared less a tolerance, so that only a clear difference changes the move.
    let mut best = (None, stop_loss - advice.tolerance);
    for entry in &evaluation.tests {
        let Move::Test(test) = entry.choice else {
            continue;
        };
        let is_ideal = Some(test) == ideal_test;
        if !is_ideal && advice.get_worth(test) == Some(Worth::Futile) {
            continue;
        }
        let later_loss = entry.expected_loss - entry.harm - evaluation.known_diagnosis_loss;
        let bonus = if is_ideal { advice.tolerance } else { 0.0 };
        let loss = entry.harm * sample_factor() + scale * later_loss - bonus;
        if loss < best.1 {
            best = (Some(test), loss);
        }
    }
    best.0
}
