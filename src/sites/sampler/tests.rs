use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::hmc::{Target, compute_gradient_error};
use super::log_posterior::LogPosterior;
use super::preconditioner::Preconditioner;
use super::problem::{Block, SamplingProblem};
use super::*;
use crate::progress::SilentProgress;

/// Builds a 2 × 3 table with every interaction, at 11 sites with counts from zero to thousands.
fn build_two_by_three_problem(blocks: &[(std::ops::Range<usize>, &[usize])]) -> SamplingProblem {
    let mut rng = SamplerRng::seed_from_u64(3);
    let counts = DMatrix::from_fn(11, 6, |site, _| rng.random_range(0..=site.pow(3)) as f64);
    let design = DMatrix::from_fn(11, 3, |_, column| {
        if column == 0 {
            1.0
        } else {
            rng.sample(StandardNormal)
        }
    });
    let cells = vec![
        vec![],
        vec![1],
        vec![2],
        vec![0],
        vec![0, 1, 3],
        vec![0, 2, 4],
    ];
    let block = |(effects, columns): &(std::ops::Range<usize>, &[usize])| Block {
        effects: effects.clone(),
        columns: columns.to_vec(),
    };
    SamplingProblem::new(&counts, &design, cells, blocks.iter().map(block).collect())
}

#[test]
fn gradient_matches_finite_differences() {
    let correlated = build_two_by_three_problem(&[(0..5, &[0, 1, 2])]);
    let graph = build_two_by_three_problem(&[(0..1, &[0, 1]), (1..3, &[0, 1, 2]), (3..5, &[0])]);
    for problem in [correlated, graph] {
        let mut rng = SamplerRng::seed_from_u64(1);
        let sampler = Sampler::new(&problem, rng.clone(), &SilentProgress).unwrap();
        let mut posterior = LogPosterior::new(&problem, &sampler.preconditioner);
        let position: Vec<f64> = (0..LogPosterior::compute_dimension(&problem))
            .map(|_| rng.sample(StandardNormal))
            .collect();
        let error = compute_gradient_error(&mut posterior, &position);
        assert!(error < 1e-5, "{error}");
    }
}

#[test]
fn compute_position_round_trips_state() {
    let problem = build_two_by_three_problem(&[(0..1, &[0, 1]), (1..5, &[0, 2])]);
    let preconditioner = Preconditioner::from_data(&problem).unwrap();
    let mut posterior = LogPosterior::new(&problem, &preconditioner);
    let mut position: Vec<f64> = (0..LogPosterior::compute_dimension(&problem))
        .map(|index| (index as f64).sin())
        .collect();
    posterior.log_density(&position);
    // Padding lanes are reset to zero, so the first round trip may change them.
    let state = posterior.state.clone();
    let log_density = posterior.compute_position(&state, &mut position);
    assert!((posterior.log_density(&position) - log_density).abs() < 1e-8);
    assert!((posterior.state.log_likelihood - state.log_likelihood).abs() < 1e-8);
    assert!((position[3] - 3.0_f64.sin()).abs() < 1e-9);
}

/// Returns the posterior means of the intercept and log sd of one binary response, by grid
/// quadrature.
fn integrate_posterior_means(counts: &[[f64; 2]]) -> [f64; 2] {
    let grid = |from: f64, to: f64, points: u32| {
        (0..points).map(move |index| from + (to - from) * f64::from(index) / f64::from(points))
    };
    let likelihoods = counts.iter().map(|[no, yes]| {
        let evaluate = |log_odds: f64| {
            (
                log_odds,
                (yes * log_odds - (no + yes) * log_odds.exp().ln_1p()).exp(),
            )
        };
        grid(-40.0, 40.0, 800)
            .map(evaluate)
            .filter(|point| point.1 > 1e-30)
            .collect::<Vec<_>>()
    });
    let likelihoods: Vec<_> = likelihoods.collect();
    let mut sums = [0.0; 3];
    for intercept in grid(-7.0, 7.0, 70) {
        for log_sd in grid(-2.4, 2.6, 35) {
            let precision = (-2.0 * log_sd).exp();
            let prior = precision * (-0.1 * precision - intercept * intercept / 12.5).exp();
            let site = |points: &Vec<(f64, f64)>| {
                let terms = points.iter().map(|(log_odds, likelihood)| {
                    likelihood * (-0.5 * precision * (log_odds - intercept).powi(2)).exp()
                });
                terms.sum::<f64>() * precision.sqrt()
            };
            let weight = prior * likelihoods.iter().map(site).product::<f64>();
            sums = [
                sums[0] + weight * intercept,
                sums[1] + weight * log_sd,
                sums[2] + weight,
            ];
        }
    }
    [sums[0] / sums[2], sums[1] / sums[2]]
}

#[test]
fn draws_match_quadrature_for_non_normal_posterior() {
    let counts = [[0.0, 12.0], [3.0, 1.0], [20.0, 9.0]];
    let blocks = vec![Block {
        effects: 0..1,
        columns: vec![0],
    }];
    let table = DMatrix::from_row_slice(3, 2, counts.as_flattened());
    let problem = SamplingProblem::new(
        &table,
        &DMatrix::repeat(3, 1, 1.0),
        vec![vec![], vec![0]],
        blocks,
    );

    let mut sampler =
        Sampler::new(&problem, SamplerRng::seed_from_u64(1), &SilentProgress).unwrap();
    sampler.extend_chains(2_500);
    let draws: Vec<Vec<f32>> = sampler.collect_draws().collect();
    let intercept = draws[0].iter().map(|&draw| f64::from(draw)).sum::<f64>() / 1e4;
    let log_sd = draws[1]
        .iter()
        .map(|&draw| f64::from(draw).ln())
        .sum::<f64>()
        / 1e4;
    let expected = integrate_posterior_means(&counts);
    assert!(
        (intercept - expected[0]).abs() < 0.04,
        "{intercept} {expected:?}"
    );
    assert!((log_sd - expected[1]).abs() < 0.04, "{log_sd} {expected:?}");
}
