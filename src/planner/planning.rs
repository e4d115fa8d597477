//! The planner for one case, and the caches that all planners share.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use super::cache::BoundedCache;
use super::dense::DenseTable;
use super::dominance;
use super::evaluation::{Evaluation, MoveValue, REASONABLE_REGRET};
use super::likelihood::Predictor;
use super::map::DecisionMap;
use super::problem::{Allowance, Move, Problem, Stakes, compute_dot, quantize_value};
use super::remaining;
use super::setup::{Effort, PlanError, ResultKey, Setup, encode_results};
use super::tier::{Capacity, Instance, MIN_BAND_COUNT, Method, TestFacts, collect_test_facts};
use crate::belief::Belief;
use crate::model::{Model, Outcome};

/// A case this small is solved once, and its later states are look-ups.
const TABLE_CAPACITY: Capacity = Capacity::for_binary_tests(15);
/// In a larger case, a state this small is solved exhaustively by itself.
const STATE_CAPACITY: Capacity = Capacity::for_binary_tests(13);
const QUICK_STATE_CAPACITY: Capacity = Capacity::for_binary_tests(9);
const MAX_EXACT_BINARY_TESTS: u32 = 17;
const EXACT_CAPACITY: Capacity = Capacity::for_binary_tests(MAX_EXACT_BINARY_TESTS);

/// A planner's id, and the results since the start.
type StateKey = (u64, Vec<ResultKey>);
type Cache<K, V> = LazyLock<BoundedCache<K, V>>;

// Sizes are in bytes. The caches are process-wide, so memory is bounded however many scenarios
// and planners are alive; whatever is evicted is recomputed with the same bits.
static PLANNERS: Cache<(u64, Vec<u64>), Arc<Planner>> =
    LazyLock::new(|| BoundedCache::new(16 << 20));
static TABLES: Cache<u64, Arc<DenseTable>> = LazyLock::new(|| BoundedCache::new(384 << 20));
static EVALUATIONS: Cache<StateKey, Result<Arc<Evaluation>, PlanError>> =
    LazyLock::new(|| BoundedCache::new(64 << 20));
static MAPS: Cache<StateKey, Arc<DecisionMap>> = LazyLock::new(|| BoundedCache::new(32 << 20));
static NEXT_ID: AtomicU64 = AtomicU64::new(0);

/// A model with its losses and harms: all that the planners of one scenario share.
pub struct DecisionModel {
    id: u64,
    model: Arc<Model>,
    stakes: Stakes,
    /// By test.
    facts: Vec<TestFacts>,
    /// By diagnosis.
    min_losses: Vec<f64>,
}

/// Evaluates the states of cases that have one [`Setup`].
///
/// A state is given as `results`: the tests ordered since the start, each once, in any order.
pub struct Planner {
    id: u64,
    decision: Arc<DecisionModel>,
    setup: Setup,
    /// The size in bytes of the table that covers the whole case, if one fits.
    table_size: Option<usize>,
}

/// One result that a test may give next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Branch {
    /// For a measurement, a typical value of the band.
    pub outcome: Outcome,
    pub probability: f64,
    /// For a measurement, the ends of the band; the outermost are infinite.
    pub band: Option<(f64, f64)>,
}

impl DecisionModel {
    /// `stakes` has at least one action, and an entry for each test of `model`.
    pub fn new(model: Arc<Model>, stakes: Stakes) -> Arc<Self> {
        Arc::new(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            facts: collect_test_facts(&model, stakes.tests.len()),
            min_losses: stakes.compute_min_losses(),
            model,
            stakes,
        })
    }

    pub fn get_stakes(&self) -> &Stakes {
        &self.stakes
    }

    /// Returns the moves that are not worth choosing at any belief: actions that others always
    /// match, and tests that never improve the final action by more than their own harm.
    pub(crate) fn list_dominated_moves(&self) -> Vec<Move> {
        dominance::list_dominated_moves(&self.model, &self.stakes, &self.facts)
    }

    /// Returns the planner for `setup`, shared with all who ask for an equal one. It solves
    /// nothing until a state is evaluated.
    pub fn get_planner(self: &Arc<Self>, mut setup: Setup) -> Arc<Planner> {
        setup.unavailable.sort_unstable();
        setup.unavailable.dedup();
        let key = setup.to_cache_key();
        let size = 512 + 24 * key.len();
        PLANNERS.get_or_compute((self.id, key), size, || {
            Arc::new(Planner::new(self.clone(), setup))
        })
    }
}

impl Planner {
    fn new(decision: Arc<DecisionModel>, setup: Setup) -> Self {
        let mut planner = Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            decision,
            setup,
            table_size: None,
        };
        let root = planner
            .compute_posterior(&[])
            .and(planner.build_instance(&[]))
            .ok();
        let root =
            root.filter(|root| root.find_measurement().is_none() && !root.problem.tests.is_empty());
        let root = root
            .filter(|root| matches!(root.choose_method(TABLE_CAPACITY), Some((Method::Dense, _))));
        planner.table_size = root.map(|root| root.estimate_table_size());
        planner
    }

    pub(crate) fn get_setup(&self) -> &Setup {
        &self.setup
    }

    /// Returns Q of every allowed move at the posterior after `results`. The first call for a
    /// state may take tens of milliseconds; repeats are served from a bounded cache.
    pub fn evaluate(&self, results: &[(usize, Outcome)]) -> Result<Arc<Evaluation>, PlanError> {
        let stakes = &self.decision.stakes;
        let move_count = stakes.tests.len() + stakes.losses.len();
        let size = 256 + size_of::<MoveValue>() * move_count + 8 * self.setup.prior.len();
        let compute = || match self.look_up(results) {
            Some(evaluation) => Ok(Arc::new(evaluation)),
            None => Ok(Arc::new(
                self.evaluate_at(results, &self.compute_posterior(results)?)?,
            )),
        };
        EVALUATIONS.get_or_compute((self.id, encode_results(results)), size, compute)
    }

    /// As [`Self::evaluate`], but at `belief` in place of the posterior, and never cached.
    pub(crate) fn evaluate_at(
        &self,
        results: &[(usize, Outcome)],
        belief: &Belief,
    ) -> Result<Evaluation, PlanError> {
        let instance = self.build_instance(results)?;
        let problem = &instance.problem;
        if problem.tests.is_empty() {
            return Ok(self.build_evaluation(problem, belief.clone(), &[], true));
        }
        let effort = self.setup.effort;
        let method = instance.choose_method(match effort {
            Effort::Exact => EXACT_CAPACITY,
            _ if self.table_size.is_some() => TABLE_CAPACITY,
            Effort::Standard => STATE_CAPACITY,
            Effort::Quick => QUICK_STATE_CAPACITY,
        });
        let rounded: Vec<f64> = belief.iter().map(|&p| quantize_value(p)).collect();
        let (q_values, is_exact) = match (method, instance.find_measurement()) {
            (Some(method), None) => (
                instance
                    .prepare_exhaustive(method, belief)
                    .compute_q_values(belief),
                true,
            ),
            (_, Some(test)) if effort == Effort::Exact => {
                return Err(PlanError::Measurement { test });
            }
            (None, _) if effort == Effort::Exact => {
                return Err(PlanError::TooLarge {
                    test_count: problem.tests.len(),
                    max_binary_tests: MAX_EXACT_BINARY_TESTS,
                });
            }
            (Some(method), Some(_)) => (
                instance
                    .prepare_exhaustive(method, &rounded)
                    .compute_q_values(&rounded),
                false,
            ),
            (None, _) => (
                instance.estimate_losses(&rounded, effort == Effort::Quick),
                false,
            ),
        };
        Ok(self.build_evaluation(problem, belief.clone(), &q_values, is_exact))
    }

    /// Returns the regret up to which a move after `results` is reasonable: a fraction of the
    /// avoidable loss, at the start or at this state, whichever is greater.
    pub(crate) fn compute_tolerance(&self, results: &[(usize, Outcome)]) -> Result<f64, PlanError> {
        let (start, current) = (self.evaluate(&[])?, self.evaluate(results)?);
        Ok(REASONABLE_REGRET
            * start
                .compute_avoidable_loss()
                .max(current.compute_avoidable_loss()))
    }

    /// Returns the best move at any belief, given the tests that remain after `results`. It costs
    /// about as much as an estimate, and is cached likewise.
    pub fn build_map(&self, results: &[(usize, Outcome)]) -> Result<Arc<DecisionMap>, PlanError> {
        let (instance, posterior) = (
            self.build_instance(results)?,
            self.compute_posterior(results)?,
        );
        let size = (256 + self.decision.stakes.losses.len()) * (48 + 8 * posterior.len());
        let build = || Arc::new(DecisionMap::build(&instance, &posterior));
        Ok(MAPS.get_or_compute((self.id, encode_results(results)), size, build))
    }

    /// Returns the results that `test` can give after `results`, with their probabilities.
    pub fn list_branches(
        &self,
        results: &[(usize, Outcome)],
        test: usize,
    ) -> Result<Vec<Branch>, PlanError> {
        let posterior = self.compute_posterior(results)?;
        let next = self
            .build_predictor(results, &self.setup.prior)?
            .build_results(test, &posterior, MIN_BAND_COUNT);
        let edges = [&[f64::NEG_INFINITY], &next.cuts[..], &[f64::INFINITY]].concat();
        let rows = next.likelihoods.chunks_exact(posterior.len());
        let branches =
            next.outcomes
                .iter()
                .zip(rows)
                .enumerate()
                .map(|(index, (&outcome, row))| Branch {
                    outcome,
                    probability: compute_dot(row, &posterior),
                    band: (!next.cuts.is_empty()).then(|| (edges[index], edges[index + 1])),
                });
        Ok(branches.filter(|branch| branch.probability > 0.0).collect())
    }

    /// Returns the prior updated by the presenting findings and `results`.
    pub fn compute_posterior(&self, results: &[(usize, Outcome)]) -> Result<Belief, PlanError> {
        Ok(self
            .build_predictor(results, &self.setup.prior)?
            .evidence
            .compute_posterior())
    }

    fn build_predictor(
        &self,
        results: &[(usize, Outcome)],
        prior: &Belief,
    ) -> Result<Predictor<'_>, PlanError> {
        let model = &*self.decision.model;
        let mut evidence = model.create_evidence(prior);
        model.observe_results(&mut evidence, &[&self.setup.presenting, results].concat())?;
        Ok(Predictor { model, evidence })
    }

    fn build_instance(&self, results: &[(usize, Outcome)]) -> Result<Instance<'_>, PlanError> {
        // A uniform prior keeps look-ahead valid at beliefs that the real prior excludes.
        let predictor = self.build_predictor(results, &Belief::uniform(self.setup.prior.len()))?;
        Ok(Instance::new(
            self.build_problem(results),
            predictor,
            &self.decision.facts,
        ))
    }

    fn build_problem(&self, results: &[(usize, Outcome)]) -> Problem<'_> {
        remaining::build_problem(&self.decision.stakes, &self.setup, results)
    }

    /// Reads a state from the table of the whole case, if there is one and it has that state.
    fn look_up(&self, results: &[(usize, Outcome)]) -> Option<Evaluation> {
        let table = TABLES.get_or_compute(self.id, self.table_size?, || {
            let root = self.build_instance(&[]).expect("`new` built the root");
            let belief = self
                .compute_posterior(&[])
                .expect("`new` computed the posterior");
            Arc::new(
                root.prepare_exhaustive((Method::Dense, 0), &belief)
                    .solve_dense(&belief),
            )
        });
        let facts = &self.decision.facts;
        let get_level = |(test, word): ResultKey| {
            (word < facts[test].result_count? as u64).then_some((test, word as usize))
        };
        let observed: Vec<_> = encode_results(results)
            .into_iter()
            .map(get_level)
            .collect::<Option<_>>()?;
        let problem = self.build_problem(results);
        let (weights, q_values) = table.look_up(&observed, &problem.tests)?;
        Some(self.build_evaluation(
            &problem,
            Belief::from_weights(weights).ok()?,
            &q_values,
            true,
        ))
    }

    /// `q_values` is by allowed position of `problem`.
    fn build_evaluation(
        &self,
        problem: &Problem,
        belief: Belief,
        q_values: &[f64],
        is_exact: bool,
    ) -> Evaluation {
        let losses = problem.stakes.losses.iter().enumerate();
        let actions: Vec<_> = losses
            .map(|(action, losses)| {
                MoveValue::new(Move::Act(action), compute_dot(losses, &belief), 0.0)
            })
            .collect();
        let stop_loss = actions
            .iter()
            .map(|entry| entry.expected_loss)
            .fold(f64::INFINITY, f64::min);
        let value = q_values.iter().copied().fold(stop_loss, f64::min);
        // One may order a test and ignore it, unless that uses up a limit.
        let is_unlimited = problem.allowance == Allowance::new(None, None) && !problem.is_ordered;
        let ceiling = if is_unlimited { value } else { stop_loss };
        let build_entry = |(position, &q): (usize, &f64)| {
            let harm = problem.compute_charge(position, []).harm;
            MoveValue::new(
                Move::Test(problem.tests[position]),
                q.min(ceiling + harm),
                harm,
            )
        };
        let tests = q_values.iter().enumerate().map(build_entry).collect();
        let known_diagnosis_loss = compute_dot(&self.decision.min_losses, &belief);
        Evaluation::new(belief, tests, actions, known_diagnosis_loss, is_exact)
    }
}
