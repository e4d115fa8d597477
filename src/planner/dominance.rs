//! Actions and tests that are not worth choosing at any belief.

use super::likelihood::Predictor;
use super::problem::{Move, Stakes, find_min_index};
use super::tier::{MIN_BAND_COUNT, TestFacts};
use crate::belief::Belief;
use crate::model::Model;

/// The most table cells that the linear programs of one question may hold in all.
const MAX_CELLS: f64 = 2e6;
const EPSILON: f64 = 1e-9;

/// Returns the dominated actions, and then the dominated tests. `facts` is by test.
pub(crate) fn list_dominated_moves(
    model: &Model,
    stakes: &Stakes,
    facts: &[TestFacts],
) -> Vec<Move> {
    let (losses, min_losses) = (&stakes.losses, stakes.compute_min_losses());
    let uniform = Belief::uniform(losses[0].len());
    let predictor = Predictor {
        model,
        evidence: model.create_evidence(&uniform),
    };
    let mut group_sizes = vec![0; facts.len()];
    facts.iter().for_each(|facts| group_sizes[facts.group] += 1);
    let is_never_worthwhile = |&test: &usize| {
        let harm = stakes.compute_charge(test, []).harm;
        let perfect: Vec<f64> = min_losses.iter().map(|loss| loss + harm).collect();
        let TestFacts {
            result_count,
            group,
        } = facts[test];
        // Bands understate a measurement, and a dependent test may be worth more later.
        let margin = if result_count.is_some() { 1.0 } else { 0.8 };
        let is_weak = || {
            let results = predictor.build_results(test, &uniform, MIN_BAND_COUNT);
            is_test_dominated(
                losses,
                margin * stakes.tests[test].own.harm,
                &results.likelihoods,
            )
        };
        (harm > 0.0 && is_dominated(&perfect, losses)) || (group_sizes[group] == 1 && is_weak())
    };
    let actions = list_dominated_actions(losses).into_iter().map(Move::Act);
    let is_small = facts.len() * losses.len() * uniform.len() <= MAX_CELLS as usize;
    let tests = (0..facts.len())
        .filter(|_| is_small)
        .filter(is_never_worthwhile);
    actions.chain(tests.map(Move::Test)).collect()
}

/// Returns the actions that are at no belief better than all the others. Of two equal actions
/// only the later is listed. Empty if there are too many actions to decide.
fn list_dominated_actions(losses: &[Vec<f64>]) -> Vec<usize> {
    if (losses.len() * losses.len() * losses[0].len()) as f64 > MAX_CELLS {
        return Vec::new();
    }
    let is_unneeded = |&action: &usize| {
        let is_rival =
            |(other, row): &(usize, &Vec<f64>)| *other < action || **row != losses[action];
        let rivals: Vec<_> = losses
            .iter()
            .enumerate()
            .filter(is_rival)
            .map(|(_, row)| row.clone())
            .collect();
        !rivals.is_empty() && is_dominated(&losses[action], &rivals)
    };
    (0..losses.len()).filter(is_unneeded).collect()
}

/// Returns whether ordering a test and then acting is at no belief better than acting at once.
/// `likelihoods` is by result and then diagnosis. False if there are too many rules to decide.
fn is_test_dominated(losses: &[Vec<f64>], harm: f64, likelihoods: &[f64]) -> bool {
    let (action_count, diagnosis_count) = (losses.len(), losses[0].len());
    let rule_count = (action_count as f64).powi((likelihoods.len() / diagnosis_count) as i32);
    // A rule gives an action for each result, as the digits of its number.
    let is_rule_dominated = |mut rule: usize| {
        let mut vector = vec![harm; diagnosis_count];
        for row in likelihoods.chunks_exact(diagnosis_count) {
            for ((total, likelihood), loss) in
                vector.iter_mut().zip(row).zip(&losses[rule % action_count])
            {
                *total += likelihood * loss;
            }
            rule /= action_count;
        }
        is_dominated(&vector, losses)
    };
    rule_count * (action_count * diagnosis_count) as f64 <= MAX_CELLS / 10.0
        && (0..rule_count as usize).all(is_rule_dominated)
}

/// Returns whether some mixture of `rivals` loses no more than `vector` under every diagnosis.
///
/// That holds when the zero-sum game with payoff `rival - vector` has a value of at most 0. The
/// game is solved by the simplex method, with Bland's rule.
fn is_dominated(vector: &[f64], rivals: &[Vec<f64>]) -> bool {
    let differences = rivals
        .iter()
        .flat_map(|rival| rival.iter().zip(vector).map(|(a, b)| (a - b).abs()));
    let scale = differences.fold(f64::MIN_POSITIVE, f64::max);
    // Payoffs are moved into [1, 3]. The last column has the bounds; the last row, the objective.
    let build_row = |(diagnosis, loss): (usize, &f64)| {
        let payoffs = rivals
            .iter()
            .map(|rival| 2.0 + (rival[diagnosis] - loss) / scale);
        payoffs.chain([1.0]).collect()
    };
    let mut table: Vec<Vec<f64>> = vector.iter().enumerate().map(build_row).collect();
    let (row_count, column_count) = (vector.len(), rivals.len());
    table.push([vec![-1.0; column_count], vec![0.0]].concat());
    let mut labels: Vec<usize> = (0..column_count + row_count).collect();
    for _ in 0..20 * labels.len() {
        let improving = (0..column_count).filter(|&column| table[row_count][column] < -EPSILON);
        let Some(column) = improving.min_by_key(|&column| labels[column]) else {
            break;
        };
        let mut rows: Vec<usize> = (0..row_count)
            .filter(|&row| table[row][column] > EPSILON)
            .collect();
        rows.sort_by_key(|row| labels[column_count + row]);
        let ratios = rows
            .iter()
            .map(|&row| table[row][column_count] / table[row][column]);
        let Some(&pivot_index) = rows.get(find_min_index(ratios)) else {
            break;
        };
        let pivot = std::mem::replace(&mut table[pivot_index][column], 1.0);
        let pivot_row: Vec<f64> = table[pivot_index].iter().map(|cell| cell / pivot).collect();
        for row in &mut table {
            let factor = std::mem::take(&mut row[column]);
            row.iter_mut()
                .zip(&pivot_row)
                .for_each(|(cell, term)| *cell -= factor * term);
        }
        table[pivot_index] = pivot_row;
        labels.swap(column, column_count + pivot_index);
    }
    // The objective is the reciprocal of the moved game's value.
    table[row_count][column_count] >= 0.5 - 1e-13
}
