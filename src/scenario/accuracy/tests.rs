use super::figures::AccuracyError;
use super::*;

fn build_ratio_pair(positive: f64, negative: f64) -> Figures {
    Figures::LevelRatios(vec![positive, negative])
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    let is_close = |(a, b): (&f64, &f64)| (a / b - 1.0).abs() < tolerance;
    assert_eq!(actual.len(), expected.len());
    assert!(
        actual.iter().zip(expected).all(is_close),
        "{actual:?} is not {expected:?}"
    );
}

#[test]
fn any_two_figures_give_the_same_test() {
    // Sensitivity 0.8 and specificity 0.9, at a prior of 0.25.
    let values = [0.8, 0.9, 8.0, 2.0 / 9.0, 0.275];
    for first in 0..4 {
        for second in first + 1..5 {
            let get = |index: usize| [first, second].contains(&index).then_some(values[index]);
            let figures = Figures::Binary(BinaryFigures {
                sensitivity: get(0),
                specificity: get(1),
                lr_positive: get(2),
                lr_negative: get(3),
            });
            let frequency = get(4).map(|rate| [rate, 1.0 - rate]);
            let comparison = figures
                .to_comparison(0.25, frequency.as_ref().map(|row| &row[..]))
                .unwrap();
            assert_close(&comparison.with_target, &[0.8, 0.2], 1e-12);
            assert_close(&comparison.without_target, &[0.1, 0.9], 1e-12);
        }
    }
}

#[test]
fn ratio_of_one_is_read_as_rounded() {
    let comparison = build_ratio_pair(3.0, 1.0).to_comparison(0.5, None).unwrap();
    let rows = [comparison.with_target, comparison.without_target];
    assert_close(&compute_ratios(&[0.5, 0.5], &rows, 0), &[3.0, 0.99], 1e-12);
    assert_eq!(comparison.ratios, [3.0, 1.0]);
    let error = build_ratio_pair(3.0, 1.2)
        .to_comparison(0.5, None)
        .unwrap_err();
    assert!(matches!(error, AccuracyError::SameSide { .. }), "{error}");
}

#[test]
fn level_ratios_and_frequencies_recover_the_counts() {
    // Ferritin bands in Guyatt et al. 1990.
    let (with, without) = ([47.0, 23.0, 7.0, 8.0], [2.0, 13.0, 27.0, 108.0]);
    let ratios = Vec::from_iter((0..4).map(|i| (with[i] / 85.0) / (without[i] / 150.0)));
    let frequency = Vec::from_iter((0..4).map(|i| (with[i] + without[i]) / 235.0));
    let figures = Figures::LevelRatios(ratios.clone());
    let comparison = figures
        .to_comparison(85.0 / 235.0, Some(&frequency))
        .unwrap();
    assert_close(
        &comparison.with_target,
        &with.map(|count| count / 85.0),
        1e-9,
    );

    let comparison = figures.to_comparison(0.1, None).unwrap();
    let rows = [comparison.with_target, comparison.without_target];
    assert_close(&compute_ratios(&[0.1, 0.9], &rows, 0), &ratios, 1e-9);
}

fn reconcile(prior: &[f64], pairs: &[(f64, f64)]) -> Vec<Vec<f64>> {
    let compare = |(target, &(positive, negative)): (usize, &(f64, f64))| {
        let comparison = build_ratio_pair(positive, negative).to_comparison(prior[target], None);
        (target, comparison.unwrap())
    };
    reconcile_comparisons(
        prior,
        &Vec::from_iter(pairs.iter().enumerate().map(compare)),
    )
}

#[test]
fn consistent_ratios_recover_their_model() {
    // Rates of 0.8, 0.5 and 0.1 give 0.25 without the first diagnosis, and 0.3 without the second.
    let rows = reconcile(
        &[0.2, 0.3, 0.5],
        &[(0.8 / 0.25, 0.2 / 0.75), (0.5 / 0.3, 0.5 / 0.7)],
    );
    assert_close(
        &[rows[0][0], rows[1][0], rows[2][0]],
        &[0.8, 0.5, 0.1],
        2e-3,
    );
}

#[test]
fn inconsistent_ratios_get_the_least_error_of_a_grid_search() {
    let (prior, pairs) = ([0.15, 0.05, 0.8], [(0.2, 1.2), (1.5, 0.8)]);
    let compute_error = |rates: [f64; 3]| -> f64 {
        let overall: f64 = (0..3).map(|i| prior[i] * rates[i]).sum();
        let compute_term = |i: usize| {
            let rest = (overall - prior[i] * rates[i]) / (1.0 - prior[i]);
            (rates[i] / rest / pairs[i].0).ln().powi(2)
                + ((1.0 - rates[i]) / (1.0 - rest) / pairs[i].1).ln().powi(2)
        };
        compute_term(0) + compute_term(1)
    };
    let to_rates = |index: u32| {
        [index % 49, index / 49 % 49, index / 2401].map(|step| f64::from(step + 1) / 50.0)
    };
    let least = (0..49 * 2401)
        .map(to_rates)
        .map(compute_error)
        .fold(f64::MAX, f64::min);
    let rows = reconcile(&prior, &pairs);
    let error = compute_error([rows[0][0], rows[1][0], rows[2][0]]);
    assert!(error > 1e-4 && error <= least, "{error} against {least}");
}

#[test]
fn extreme_ratios_and_priors_give_distributions() {
    for prior in [[0.5, 0.5, 0.0], [1.0, 0.0, 0.0], [0.4, 0.4, 0.2]] {
        for row in reconcile(&prior, &[(f64::INFINITY, 0.0), (50.0, 0.01)]) {
            assert!((row[0] + row[1] - 1.0).abs() < 1e-12, "{row:?}");
        }
    }
}
