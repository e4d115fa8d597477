//! A second estimate for problems with many plausible diagnoses.
//!
//! There a few alpha vectors cannot represent a long workup, so they overstate its loss and may
//! advise acting at once. This simulates a simple policy on a fixed sample of patients: order the
//! test with the most gain per harm until the avoidable loss falls to a threshold.

use crate::planner::likelihood::Results;
use crate::planner::problem::{Problem, compute_dot, find_min_index, quantize_value};

const MAX_CANDIDATES: usize = 48;
const MAX_STEPS: usize = 40;
const PATIENT_COUNTS: (f64, f64) = (32.0, 192.0);
/// The multiplications in one step of all the patients, before any diagnosis is ruled out.
const MAX_STEP_WORK: f64 = 1e7;
/// The stopping thresholds that are tried are the avoidable loss, halved up to this many times.
const THRESHOLD_COUNT: usize = 10;
/// A diagnosis below this probability is left out of a step's sums.
const MIN_PROBABILITY: f64 = 1e-7;

struct Simulation<'a> {
    problem: &'a Problem<'a>,
    results: &'a [Results],
    candidates: &'a [usize],
    /// A floor on the price of a test.
    min_price: f64,
    /// By diagnosis: each action's loss, the least loss, and for each candidate the entropy of
    /// its result followed by its likelihoods. One weighted sum of rows gives all of a step.
    rows: Vec<Vec<f64>>,
}

/// The state after one test of a simulated patient.
struct Step {
    /// The harms so far plus the expected loss of acting now.
    total_loss: f64,
    avoidable_loss: f64,
}

/// Returns an estimate of Q for each position, or `None` unless the simulated policy beats
/// `value_to_beat` by two standard errors. `positions` is in order of gain per harm.
pub(crate) fn estimate_q_values(
    problem: &Problem,
    results: &[Results],
    belief: &[f64],
    (positions, gains): (&[usize], &[f64]),
    value_to_beat: f64,
) -> Option<Vec<f64>> {
    let (stakes, min_losses) = (problem.stakes, problem.stakes.compute_min_losses());
    let stop_loss = compute_dot(&stakes.losses[stakes.find_best_action(belief)], belief);
    let avoidable_loss = (stop_loss - compute_dot(&min_losses, belief)).max(1e-100);
    let candidates = &positions[..positions.len().min(MAX_CANDIDATES)];
    let build_row = |diagnosis: usize| {
        let mut row: Vec<f64> = stakes
            .losses
            .iter()
            .map(|losses| losses[diagnosis])
            .collect();
        row.push(min_losses[diagnosis]);
        for &position in candidates {
            let likelihoods = results[position].likelihoods[diagnosis..]
                .iter()
                .step_by(belief.len());
            let likelihoods = likelihoods.map(|&p| quantize_value(p));
            row.push(compute_entropy(likelihoods.clone()));
            row.extend(likelihoods);
        }
        row
    };
    let simulation = Simulation {
        problem,
        results,
        candidates,
        min_price: avoidable_loss * (1e-6 + 0.1 / problem.allowance.test_count),
        rows: (0..belief.len()).map(build_row).collect(),
    };
    let step_work = (belief.len() * simulation.rows[0].len()) as f64;
    let patient_count =
        (MAX_STEP_WORK / step_work).clamp(PATIENT_COUNTS.0, PATIENT_COUNTS.1) as usize;
    let thresholds: [f64; THRESHOLD_COUNT] =
        std::array::from_fn(|index| avoidable_loss / f64::from(2u32 << index));
    let simulate = |patient: usize| {
        let diagnosis = pick(
            belief.iter().copied(),
            (patient as f64 + 0.5) / patient_count as f64,
        );
        simulation.simulate(belief, diagnosis, patient, thresholds[THRESHOLD_COUNT - 1])
    };
    let paths: Vec<Vec<Step>> = (0..patient_count).map(simulate).collect();
    let compute_upper_estimate = |threshold: f64| {
        let find_loss = |path: &Vec<Step>| {
            let stop = path.iter().find(|step| step.avoidable_loss <= threshold);
            stop.or(path.last())
                .map_or(stop_loss, |step| step.total_loss)
        };
        let losses: Vec<f64> = paths.iter().map(find_loss).collect();
        let mean = losses.iter().sum::<f64>() / patient_count as f64;
        let squares: f64 = losses
            .iter()
            .map(|loss| (loss - mean) * (loss - mean))
            .sum();
        mean + 2.0 * squares.sqrt() / patient_count as f64
    };
    let value = thresholds
        .map(compute_upper_estimate)
        .into_iter()
        .fold(f64::INFINITY, f64::min);
    if value >= value_to_beat {
        return None;
    }
    // A test's regret is the part of its harm that the most efficient test would have saved.
    let get_harm = |position: usize| problem.compute_charge(position, []).harm;
    let prices: Vec<f64> = (0..gains.len())
        .map(|position| get_harm(position) + simulation.min_price)
        .collect();
    let best_ratio = gains
        .iter()
        .zip(&prices)
        .map(|(gain, price)| gain / price)
        .fold(1e-100, f64::max);
    let regrets = gains
        .iter()
        .zip(&prices)
        .map(|(gain, price)| price - gain / best_ratio);
    Some(regrets.map(|regret| value + regret.max(0.0)).collect())
}

impl Simulation<'_> {
    fn simulate(
        &self,
        belief: &[f64],
        diagnosis: usize,
        patient: usize,
        min_avoidable_loss: f64,
    ) -> Vec<Step> {
        let (problem, action_count) = (self.problem, self.problem.stakes.losses.len());
        let (mut belief, mut allowance, mut harm) = (belief.to_vec(), problem.allowance, 0.0);
        let (mut done, mut path) = (Vec::new(), Vec::new());
        let mut sums = vec![0.0; self.rows[0].len()];
        loop {
            sums.fill(0.0);
            for (row, &probability) in self
                .rows
                .iter()
                .zip(&belief)
                .filter(|(_, p)| **p > MIN_PROBABILITY)
            {
                sums.iter_mut()
                    .zip(row)
                    .for_each(|(sum, cell)| *sum += probability * cell);
            }
            if !done.is_empty() {
                let stop_loss = sums[find_min_index(sums[..action_count].iter().copied())];
                let avoidable_loss = stop_loss - sums[action_count];
                path.push(Step {
                    total_loss: harm + stop_loss,
                    avoidable_loss,
                });
                if avoidable_loss <= min_avoidable_loss || done.len() >= MAX_STEPS {
                    return path;
                }
            }
            let (mut best, mut best_ratio, mut start) = (None, 0.0, action_count + 1);
            for &position in self.candidates {
                let cells = start + 1..start + 1 + self.results[position].outcomes.len();
                let charge = problem.compute_charge(position, done.iter().copied());
                if !done.contains(&position) && !allowance.subtract_cost(charge.cost).is_overdrawn()
                {
                    let gain = compute_entropy(sums[cells.clone()].iter().copied()) - sums[start];
                    let ratio = gain / (charge.harm + self.min_price);
                    if ratio > best_ratio {
                        (best, best_ratio) = (Some((position, charge, cells.clone())), ratio);
                    }
                }
                start = cells.end;
            }
            let Some((position, charge, cells)) = best else {
                return path;
            };
            let quantile = hash_to_unit(patient, problem.tests[position]);
            let cell = cells.start + pick(self.rows[diagnosis][cells].iter().copied(), quantile);
            belief
                .iter_mut()
                .zip(&self.rows)
                .for_each(|(p, row)| *p *= row[cell]);
            let total = belief.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            belief.iter_mut().for_each(|p| *p /= total);
            (allowance, harm) = (allowance.subtract_cost(charge.cost), harm + charge.harm);
            done.push(position);
        }
    }
}

fn compute_entropy(probabilities: impl Iterator<Item = f64>) -> f64 {
    probabilities
        .filter(|&p| p > 0.0)
        .fold(0.0, |sum, p| sum - p * libm::log(p))
}

/// Returns the index at `quantile` of `probabilities`. It never has probability 0.
fn pick(probabilities: impl Iterator<Item = f64>, quantile: f64) -> usize {
    let (mut picked, mut cumulative) = (0, 0.0);
    for (index, probability) in probabilities.enumerate() {
        if probability > 0.0 && cumulative <= quantile {
            picked = index;
        }
        cumulative += probability;
    }
    picked
}

/// Returns a fixed number in [0, 1) for this pair, by the SplitMix64 finaliser.
fn hash_to_unit(patient: usize, test: usize) -> f64 {
    let mut bits = ((patient as u64) << 32 | test as u64)
        .wrapping_add(1)
        .wrapping_mul(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    ((bits ^ bits >> 31) >> 11) as f64 / (1u64 << 53) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Outcome;
    use crate::planner::problem::{Allowance, Charge, Stakes, TestCharge};

    #[test]
    fn perfect_bit_tests_cost_one_harm_for_each_bit() {
        // Test `t` gives bit `t % 4` of the diagnosis. The last four repeat the first at more harm.
        let build_charge = |test| TestCharge {
            own: Charge {
                harm: if test < 4 { 0.5 } else { 2.0 },
                cost: 1.0,
            },
            shared: None,
        };
        let build_losses = |action| {
            Vec::from_iter((0..16).map(|diagnosis| 100.0 * f64::from(diagnosis != action)))
        };
        let stakes = Stakes {
            losses: (0..16).map(build_losses).collect(),
            tests: (0..8).map(build_charge).collect(),
            shared: Vec::new(),
        };
        let results = Vec::from_iter((0..8).map(|test| {
            Results {
                outcomes: vec![Outcome::Level(0), Outcome::Level(1)],
                cuts: Vec::new(),
                likelihoods: (0..32)
                    .map(|cell| f64::from(cell >> (test % 4) & 1 == cell / 16))
                    .collect(),
            }
        }));
        let positions = Vec::from_iter(0..8);
        let estimate = |max_tests, value_to_beat| {
            let problem = Problem {
                stakes: &stakes,
                tests: positions.clone(),
                charges: stakes.tests.clone(),
                allowance: Allowance::new(max_tests, None),
                is_ordered: false,
            };
            estimate_q_values(
                &problem,
                &results,
                &[1.0 / 16.0; 16],
                (&positions, &[2f64.ln(); 8]),
                value_to_beat,
            )
        };
        for (max_tests, expected) in [(None, 2.0), (Some(3), 51.5)] {
            let q_values = estimate(max_tests, 90.0).unwrap();
            assert!(
                (q_values[0] - expected).abs() < 1e-9
                    && (q_values[7] - expected - 1.5).abs() < 1e-9,
                "{q_values:?}"
            );
        }
        assert_eq!(estimate(None, 1.9), None);
    }
}
