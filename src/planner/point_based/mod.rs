//! Point-based look-ahead, for problems that are too large to solve exactly.
//!
//! The tests are put in a sequence, and a policy orders or skips each in turn. In the last pass it
//! may also take one test at a time out of turn. Each set of remaining tests has a table of alpha
//! vectors, optimised at a few beliefs that forward passes find likely at that stage. Tests are
//! taken as independent given the diagnosis and the results so far. Where they are, each vector
//! is that of a real policy, and so an upper bound. The work is fixed, and so is every sample.

mod cluster;
mod lattice;
mod points;
mod pool;
mod resolution;
mod rollout;
mod select;
mod sequence;
mod stage;

use super::likelihood::Results;
use super::problem::{AlphaVector, Problem, compute_dot, find_min_index};
use lattice::Lattice;
use points::{Points, convert_allowance};
use resolution::Resolution;
use stage::build_stages;

/// With fewer possible diagnoses, the alpha vectors are not checked against a simulation.
const MIN_ROLLOUT_DIAGNOSES: usize = 8;

/// Returns, for each allowed position, the expected loss at `belief` of a good policy that
/// starts with that test.
pub(crate) fn compute_q_values(
    problem: &Problem,
    results: &[Results],
    belief: &[f64],
    is_quick: bool,
) -> Vec<f64> {
    let diagnoses: Vec<usize> = (0..belief.len()).filter(|&d| belief[d] > 0.0).collect();
    let weights: Vec<f64> = diagnoses.iter().map(|&d| belief[d]).collect();
    let mut q_values = vec![0.0; problem.count_allowed()];
    run(
        problem,
        results,
        &[belief],
        &diagnoses,
        is_quick,
        |lattice, positions| {
            for (index, &position) in positions.iter().enumerate().take(q_values.len()) {
                q_values[position] = compute_dot(&lattice.expand_root(index).losses, &weights);
            }
        },
    );
    if diagnoses.len() >= MIN_ROLLOUT_DIAGNOSES && !problem.is_ordered {
        let stakes = problem.stakes;
        let stop_loss = compute_dot(&stakes.losses[stakes.find_best_action(belief)], belief);
        let value = q_values.iter().copied().fold(stop_loss, f64::min);
        let gains = sequence::compute_gains(results, belief);
        let positions = sequence::sort_tests(
            problem,
            &gains,
            belief,
            sequence::list_limit_prices(problem)[0],
            0,
        );
        if let Some(simulated) =
            rollout::estimate_q_values(problem, results, belief, (&positions, &gains), value)
        {
            q_values
                .iter_mut()
                .zip(simulated)
                .for_each(|(q, simulated)| *q = q.min(simulated));
        }
    }
    q_values
}

/// Returns the policies that beat acting at some of `beliefs`, whose first sets the sequence.
pub(crate) fn list_policies(
    problem: &Problem,
    results: &[Results],
    beliefs: &[&[f64]],
) -> Vec<AlphaVector> {
    let diagnoses: Vec<usize> = (0..beliefs[0].len()).collect();
    run(
        problem,
        results,
        beliefs,
        &diagnoses,
        false,
        |lattice, _| lattice.list_root_policies(problem.count_allowed()),
    )
}

/// Hands `read` the lattice for `beliefs`, and the position of each of its stages.
fn run<T>(
    problem: &Problem,
    results: &[Results],
    beliefs: &[&[f64]],
    diagnoses: &[usize],
    is_quick: bool,
    read: impl FnOnce(&mut Lattice, &[usize]) -> T,
) -> T {
    let resolution = Resolution::from_problem(problem, results, is_quick);
    let (belief, stage_count) = (beliefs[0], resolution.stage_count);
    let build_root = |beliefs: &[&[f64]]| {
        let mut root = Points::new(diagnoses.len(), beliefs.len());
        for belief in beliefs {
            let weights = diagnoses.iter().map(|&d| belief[d] as f32);
            root.push(weights, 1.0, convert_allowance(problem.allowance));
        }
        root
    };
    let gains = sequence::compute_gains(results, belief);
    let limit_prices = sequence::list_limit_prices(problem)
        .iter()
        .take(if is_quick { 1 } else { usize::MAX });
    let mut sequences: Vec<_> = limit_prices
        .map(|&limit_price| sequence::sort_tests(problem, &gains, belief, limit_price, stage_count))
        .collect();
    sequences.dedup();
    // A rough solve of each sequence picks the one that is solved in full.
    let screen = |positions: &Vec<usize>| {
        let stages = build_stages(
            problem,
            results,
            &positions[..stage_count],
            stage_count,
            diagnoses,
        );
        let root = build_root(&beliefs[..1]);
        let losses = Lattice::new(problem, &stages, diagnoses, &root, resolution.to_rough())
            .find_root_policy()
            .losses;
        diagnoses
            .iter()
            .zip(losses)
            .map(|(&d, loss)| belief[d] * loss)
            .sum()
    };
    let positions = match &sequences[..] {
        [only] => only,
        several => &several[find_min_index(several.iter().map(screen))],
    };
    let stages = build_stages(problem, results, positions, stage_count, diagnoses);
    read(
        &mut Lattice::new(
            problem,
            &stages,
            diagnoses,
            &build_root(beliefs),
            resolution,
        ),
        positions,
    )
}
