//! The order in which the point-based solver considers tests.

use std::collections::HashMap;

use crate::planner::likelihood::Results;
use crate::planner::problem::{Allowance, Charge, Problem, compute_dot, quantize_value};

/// A floor on a test's price, as a fraction of the avoidable loss, so that harmless tests still
/// sort by gain.
const MIN_RELATIVE_PRICE: f64 = 1e-6;

/// Returns the prices that are worth trying for using up a whole limit, as fractions of the
/// avoidable loss. No one price suits every problem; the most often useful is first.
pub(crate) fn list_limit_prices(problem: &Problem) -> &'static [f64] {
    if problem.allowance == Allowance::new(None, None) {
        &[0.0]
    } else {
        &[0.1, 0.02, 0.3, 1.5]
    }
}

/// Returns every position of `problem`, from the most gain per price down, or in the set order.
/// Tests that share a charge are adjacent among the first `max_count`.
pub(crate) fn sort_tests(
    problem: &Problem,
    gains: &[f64],
    belief: &[f64],
    limit_price: f64,
    max_count: usize,
) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..problem.tests.len()).collect();
    if problem.is_ordered {
        return positions;
    }
    let stakes = problem.stakes;
    let stop_loss = compute_dot(&stakes.losses[stakes.find_best_action(belief)], belief);
    let avoidable_loss =
        (stop_loss - compute_dot(&stakes.compute_min_losses(), belief)).max(1e-100);
    let compute_price = |charge: Charge, test_count: f64| {
        let budget = problem.allowance.budget.max(1e-100);
        let usage = test_count / problem.allowance.test_count + charge.cost / budget;
        charge.harm + avoidable_loss * (MIN_RELATIVE_PRICE + limit_price * usage)
    };
    let prices: Vec<f64> = problem
        .charges
        .iter()
        .map(|charge| compute_price(charge.own, 1.0))
        .collect();
    let ratios: Vec<f64> = gains
        .iter()
        .zip(&prices)
        .map(|(gain, price)| quantize_value(gain / price))
        .collect();
    positions.sort_by(|&a, &b| ratios[b].total_cmp(&ratios[a]));

    // A shared procedure ranks by its best leading set of tests: total gain, total price, ratio.
    let mut bundles: HashMap<usize, [f64; 3]> = HashMap::new();
    for &position in &positions {
        if let Some(shared) = problem.charges[position].shared {
            let initial = [0.0, compute_price(stakes.shared[shared], 0.0), 0.0];
            let [gain, price, ratio] = bundles.entry(shared).or_insert(initial);
            *gain += gains[position];
            *price += prices[position];
            *ratio = ratio.max(quantize_value(*gain / *price));
        }
    }
    let get_ratio = |position: usize| {
        let shared = problem.charges[position].shared;
        shared.map_or(ratios[position], |shared| bundles[&shared][2])
    };
    let get_capped_ratio = |position: usize| get_ratio(position).min(ratios[position]);
    positions.sort_by(|&a, &b| get_capped_ratio(b).total_cmp(&get_capped_ratio(a)));
    let kept_count = max_count.min(positions.len());
    positions[..kept_count].sort_by(|&a, &b| {
        let by_shared = problem.charges[a].shared.cmp(&problem.charges[b].shared);
        get_ratio(b).total_cmp(&get_ratio(a)).then(by_shared)
    });
    positions
}

/// Returns the gain of each of `results` at `belief`.
pub fn compute_gains(results: &[Results], belief: &[f64]) -> Vec<f64> {
    results
        .iter()
        .map(|results| quantize_value(compute_gain(&results.likelihoods, belief)))
        .collect()
}

/// Lindley's gain, with a logarithm that is the same on every platform.
fn compute_gain(likelihoods: &[f64], belief: &[f64]) -> f64 {
    let mut gain = 0.0;
    for row in likelihoods.chunks_exact(belief.len()) {
        let probability = compute_dot(row, belief);
        for (&likelihood, &prior) in row.iter().zip(belief) {
            if likelihood * prior > 1e-100 {
                gain += likelihood * prior * libm::log(likelihood / probability);
            }
        }
    }
    gain.max(0.0)
}
