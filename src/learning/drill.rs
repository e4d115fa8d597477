//! Patients selected to exercise a weak skill.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;

use crate::belief::{Belief, compute_test_selection};
use crate::case::{Case, IdealStep, Mode, PatientSelection, Policy, Workup};
use crate::profile::{
    PROFILE_EFFORT, Profile, SessionRecord, Sign, Skill, Subject, find_insights, find_mode,
    get_scenario_key,
};
use crate::scenario::{PatientError, Scenario};

const POOL_SIZE: u64 = 48;
const DRILL_SIZE: usize = 3;
/// The range of a session's random seeds, which are short enough to type.
const SEED_COUNT: u64 = 1_000_000;

/// Scores how well a patient whose ideal path is `steps` exercises `skill`.
fn score_case(skill: Skill, case: &Case, steps: &[AnnotatedStep]) -> f64 {
    // The extra step in the denominator favours patients who exercise the skill more than once.
    let mean = |measure: &dyn Fn(&AnnotatedStep) -> f64| {
        steps.iter().map(measure).sum::<f64>() / (steps.len() + 1) as f64
    };
    let update_size =
        |annotated: &AnnotatedStep| annotated.before.compute_distance(&annotated.step.posterior);
    let signed =
        |sign| mean(&|annotated| f64::from(annotated.sign == Some(sign)) * update_size(annotated));
    let end = steps
        .last()
        .map_or(case.get_prior(), |last| &last.step.posterior);
    let beliefs = steps.iter().map(|annotated| &annotated.before);
    match skill {
        Skill::Evidence => mean(&update_size),
        Skill::NegativeResults => signed(Sign::Negative),
        Skill::PositiveResults => signed(Sign::Positive),
        Skill::BaseRates => mean(&|annotated| annotated.base_rate_effect),
        Skill::TestChoice => mean(&|annotated| annotated.best_test_advantage),
        Skill::Surprises => {
            let surprisal = |belief: &Belief| -belief[end.find_most_likely_diagnosis()].ln();
            beliefs.map(surprisal).fold(0.0, f64::max) * end[end.find_most_likely_diagnosis()]
        }
        Skill::Persistence => {
            let wrong = beliefs.filter(|belief| {
                belief.find_most_likely_diagnosis() != end.find_most_likely_diagnosis()
            });
            wrong
                .map(|belief| belief[belief.find_most_likely_diagnosis()])
                .fold(0.0, f64::max)
        }
        Skill::Economy => {
            let is_concluded = !case.scenario.actions.is_empty() || case.is_settled(end);
            f64::from(is_concluded) / (steps.len() + 1) as f64
        }
        Skill::Treatment => {
            let scenario = &case.scenario;
            let target = scenario.find_target_diagnosis();
            let is_untreated = scenario.find_best_action(end) == scenario.find_baseline_action();
            f64::from(is_untreated) * beliefs.map(|belief| belief[target]).fold(0.0, f64::max)
        }
    }
}

/// A step of the ideal path, with the measures by which it is scored.
struct AnnotatedStep {
    step: IdealStep,
    before: Belief,
    sign: Option<Sign>,
    /// The distance from the posterior of a belief that uses only this result.
    base_rate_effect: f64,
    /// The advantage in T of the best test over a random one.
    best_test_advantage: f64,
}

/// Returns the planner only if it is exact, when each later step is cheap. Estimating every step of
/// `POOL_SIZE` paths takes too long for a ranking that is only a heuristic.
fn select_policy(case: &Arc<Case>) -> Policy {
    let policy = Policy::with_effort(case, PROFILE_EFFORT);
    match policy.compute_advice(&Workup::new(case.clone())) {
        Some(advice) if advice.evaluation.is_exact => policy,
        _ => Policy::InformationGain,
    }
}

fn annotate_ideal_path(case: &Arc<Case>) -> Vec<AnnotatedStep> {
    let (scenario, mut workup) = (&case.scenario, Workup::new(case.clone()));
    let annotated = |step: IdealStep| {
        let before = workup.compute_posterior();
        let gains = workup.compute_gains(&before);
        let offered = || workup.unused_tests().map(|test| gains[test]);
        let usual = offered().sum::<f64>() / offered().count() as f64;
        let best_test_advantage =
            compute_test_selection(usual, offered()).map_or(0.0, |blind| 1.0 - blind);
        let likelihood =
            (scenario.model).compute_log_likelihood(workup.evidence(), step.test, step.outcome);
        workup.order_test(step.test).ok()?;
        Some(AnnotatedStep {
            sign: Sign::from_outcome(&scenario.tests[step.test], step.outcome),
            base_rate_effect: Belief::from_log_weights(&likelihood)?
                .compute_distance(&step.posterior),
            before,
            best_test_advantage,
            step,
        })
    };
    select_policy(case)
        .compute_path(case)
        .into_iter()
        .map_while(annotated)
        .collect()
}

/// Patients of one scenario, each scored for every skill.
struct PatientPool {
    scenario: Arc<Scenario>,
    scores: Vec<(u64, [f64; Skill::ALL.len()])>,
}

/// The patients that `dxpath play SCENARIO --seed SEED` gives.
#[derive(Clone)]
pub struct Drill {
    pub skill: Skill,

    pub scenario: Arc<Scenario>,
    pub seeds: Vec<u64>,
}

impl PatientPool {
    /// Each `round` has different patients.
    fn new(scenario: &Arc<Scenario>, round: usize) -> Self {
        let first = round as u64 * POOL_SIZE;
        let score = |seed: u64| {
            let case = Arc::new(draw_patient(scenario, seed).ok()?);
            let steps = annotate_ideal_path(&case);
            Some((
                seed,
                Skill::ALL.map(|skill| score_case(skill, &case, &steps)),
            ))
        };
        let seeds = (first..first + POOL_SIZE).map(|seed| seed % SEED_COUNT);
        Self {
            scenario: scenario.clone(),
            scores: seeds.filter_map(score).collect(),
        }
    }

    /// Selects the unseen patients with the highest scores for the subject's weakest skill.
    fn select_drill(&self, subject: &Subject) -> Drill {
        let (skill, sessions) = (find_weakest_skill(&subject.profile), subject.sessions);
        let seen: HashSet<u64> = sessions.iter().filter_map(|session| session.seed).collect();
        let unseen = self.scores.iter().filter(|(seed, _)| !seen.contains(seed));
        let mut ranked: Vec<_> = unseen
            .map(|(seed, all)| (*seed, all[skill as usize]))
            .collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Drill {
            skill,
            scenario: self.scenario.clone(),
            seeds: ranked.iter().take(DRILL_SIZE).map(|best| best.0).collect(),
        }
    }
}

fn draw_patient(scenario: &Arc<Scenario>, seed: u64) -> Result<Case, DrillError> {
    let choice = PatientSelection {
        seed: Some(seed),
        ..PatientSelection::default()
    };
    Case::draw_patient(scenario.clone(), &choice, Mode::Practice)
        .map_err(|reason| DrillError { seed, reason })
}

#[derive(Debug, thiserror::Error)]
#[error("cannot draw the patient of seed {seed}: {reason}")]
pub struct DrillError {
    seed: u64,
    reason: PatientError,
}

impl Drill {
    /// Selects patients of `scenario`, which `subject` need not have practised.
    pub fn new(scenario: &Arc<Scenario>, subject: &Subject) -> Self {
        PatientPool::new(scenario, subject.sessions.len()).select_drill(subject)
    }

    pub(crate) fn draw_case(&self, seed: u64) -> Result<Case, DrillError> {
        draw_patient(&self.scenario, seed)
    }
}

/// Returns a drill for each of `subjects` on their usual scenario, or `None` for one who has only
/// taken exams.
pub(crate) fn select_drills(subjects: &[Subject]) -> Vec<Option<Drill>> {
    let scenarios = subjects
        .iter()
        .filter_map(|subject| find_usual_scenario(subject.sessions));
    let scenarios: HashMap<_, _> = scenarios
        .map(|scenario| (get_scenario_key(scenario), scenario))
        .collect();
    // Each new session changes the patient pool.
    let session_count = subjects.iter().map(|subject| subject.sessions.len()).sum();
    let build_pool = |(key, scenario)| (key, PatientPool::new(scenario, session_count));
    let pools: HashMap<usize, PatientPool> = scenarios.into_par_iter().map(build_pool).collect();
    let select = |subject: &Subject| {
        Some(pools[&get_scenario_key(find_usual_scenario(subject.sessions)?)].select_drill(subject))
    };
    subjects.par_iter().map(select).collect()
}

/// A subject with no weakness gets the hardest patients.
fn find_weakest_skill(profile: &Profile) -> Skill {
    let mut insights = find_insights(profile).into_iter();
    insights
        .find_map(|insight| insight.skill)
        .unwrap_or(Skill::Surprises)
}

/// Returns the most practised scenario, with ties broken by recency. Exam scenarios are private,
/// and excluded.
fn find_usual_scenario(sessions: &[SessionRecord]) -> Option<&Arc<Scenario>> {
    let practised = sessions.iter().rev().filter(|s| s.mode != Mode::Exam);
    let mut scenarios = practised.map(|session| &session.scenario);
    let usual = find_mode(scenarios.clone().map(get_scenario_key))?;
    scenarios.find(|scenario| get_scenario_key(scenario) == usual)
}
