//! Lindley's expected gain, from likelihoods laid out for fast evaluation at any belief.
//!
//! The gain is H(result) - H(result | diagnosis). The second term is linear in the belief, so its
//! coefficients are precomputed. A measurement is a test whose results are quadrature nodes.

use std::ops::Range;

use super::lanes::{self, Lanes, ZERO};
use crate::belief::Belief;

/// A gain below this is rounding error, and is reported as zero.
const MIN_GAIN: f64 = 1e-14;

/// For each test, one row with the negative entropy of its result, then one row for each result
/// except the last, whose probability is the complement of the others.
#[derive(Default)]
pub struct GainTable {
    entries: Vec<Entry>,
    cells: Vec<Lanes>,
}

struct Entry {
    test: usize,
    rows: Range<usize>,
}

impl GainTable {
    pub(crate) fn with_capacity(test_count: usize, cell_count: usize) -> Self {
        Self {
            entries: Vec::with_capacity(test_count),
            cells: Vec::with_capacity(cell_count),
        }
    }

    /// Appends `test`. `likelihood` has one row for each result.
    #[inline(always)]
    pub(crate) fn push_test(&mut self, test: usize, likelihood: &[Lanes], width: usize) {
        let start = self.cells.len();
        self.cells.extend_from_slice(likelihood);
        let cells = &mut self.cells[start..];
        for cell in cells.as_flattened_mut() {
            *cell = lanes::x_ln_x(*cell);
        }
        let (negentropy, rest) = cells.split_at_mut(width);
        for terms in rest.chunks_exact(width) {
            lanes::add_row(negentropy, terms);
        }
        rest.copy_from_slice(&likelihood[..rest.len()]);
        let rows = start / width..self.cells.len() / width;
        self.entries.push(Entry { test, rows });
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }
}

/// Returns the gain of each of `test_count` tests: zero for those in none of `segments`.
pub fn compute_gains(
    segments: &[(&GainTable, Range<usize>)],
    belief: &Belief,
    test_count: usize,
) -> Vec<f64> {
    let mut gains = vec![0.0; test_count];
    let uncertainty = belief.compute_entropy();
    if uncertainty == 0.0 {
        return gains;
    }
    let width = lanes::compute_width(belief.len());
    // Products with smaller probabilities would be subnormal, and a hundred times slower.
    let weights = belief.iter().map(|&p| if p < 1e-100 { 0.0 } else { p });
    let belief = lanes::pad_row(weights, width);
    let mut probabilities = Vec::new();
    lanes::run_vectorized(
        width,
        #[inline(always)]
        |width| {
            for (table, range) in segments {
                let entries = &table.entries[range.clone()];
                fill_segment_gains(
                    &table.cells,
                    entries,
                    &belief[..width],
                    &mut probabilities,
                    &mut gains,
                );
            }
        },
    );
    for gain in &mut gains {
        *gain = if *gain < MIN_GAIN {
            0.0
        } else {
            gain.min(uncertainty)
        };
    }
    gains
}

#[inline(always)]
fn fill_segment_gains(
    cells: &[Lanes],
    entries: &[Entry],
    belief: &[Lanes],
    probabilities: &mut Vec<f64>,
    gains: &mut [f64],
) {
    let (Some(first), Some(last)) = (entries.first(), entries.last()) else {
        return;
    };
    let width = belief.len();
    let cells = &cells[first.rows.start * width..last.rows.end * width];
    probabilities.resize(last.rows.end - first.rows.start, 0.0);
    lanes::compute_dot_products(probabilities, cells, belief);
    let rows =
        |entry: &Entry| entry.rows.start - first.rows.start..entry.rows.end - first.rows.start;
    for entry in entries {
        let probabilities = &mut probabilities[rows(entry)];
        gains[entry.test] = probabilities[0];
        probabilities[0] = lanes::clamp_min(1.0 - sum_terms(&probabilities[1..]), 0.0);
    }
    for probability in probabilities.iter_mut() {
        *probability = lanes::x_ln_x(*probability);
    }
    for entry in entries {
        gains[entry.test] -= sum_terms(&probabilities[rows(entry)]);
    }
}

#[inline(always)]
fn sum_terms(terms: &[f64]) -> f64 {
    match terms {
        [only] => *only,
        [first, second] => first + second,
        _ => {
            let (blocks, rest) = terms.as_chunks();
            let sums = blocks
                .iter()
                .fold(ZERO, |sum, block| lanes::add(sum, *block));
            rest.iter().sum::<f64>() + lanes::sum_lanes(sums)
        }
    }
}
