//! The sampler's input: counts, and the linear model for their log odds.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::lanes::{LANES, SiteMatrix};

/// The prior precision of a coefficient: 1 / 2.5².
pub(crate) const COEFFICIENT_PRECISION: f64 = 0.16;
/// A block of k random effects has a Wishart precision with k + 1 degrees of freedom and this rate.
pub(crate) const WISHART_RATE: f64 = 0.2;

/// Effects whose random parts are correlated, and that depend on the same covariates.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub effects: Range<usize>,
    /// Columns of the design.
    pub columns: Vec<usize>,
}

/// Within the sampler, sites are sorted by total count, so that those in one lane are similar.
pub struct SamplingProblem {
    pub site_count: usize,
    pub effect_count: usize,
    /// For each cell, the effects whose sum is its log odds against the first cell.
    pub cells: Vec<Vec<usize>>,
    pub blocks: Vec<Block>,
    /// The effect and column of each coefficient.
    pub coefficients: Vec<(usize, usize)>,
    /// The sampler's index of each site, in input order.
    pub(super) ranks: Vec<usize>,
    /// For each effect, the range of effects in its block.
    pub(super) block_ranges: Vec<Range<usize>>,
    pub(super) counts: SiteMatrix,
    pub(super) totals: SiteMatrix,
    pub(super) design: SiteMatrix,
    /// One for a site and zero for a padding lane.
    pub(super) site_mask: SiteMatrix,
}

impl SamplingProblem {
    /// `counts` and `design` have a row for each site.
    pub fn new(
        counts: &DMatrix<f64>,
        design: &DMatrix<f64>,
        cells: Vec<Vec<usize>>,
        blocks: Vec<Block>,
    ) -> Self {
        let site_count = counts.nrows();
        let (mut block_ranges, mut coefficients) = (Vec::new(), Vec::new());
        for block in &blocks {
            for effect in block.effects.clone() {
                block_ranges.push(block.effects.clone());
                coefficients.extend(block.columns.iter().map(|&column| (effect, column)));
            }
        }
        let totals = counts.column_sum();
        let mut order: Vec<usize> = (0..site_count).collect();
        order.sort_by(|&a, &b| totals[a].total_cmp(&totals[b]));
        let mut ranks: Vec<usize> = (0..site_count).collect();
        ranks.sort_by_key(|&rank| order[rank]);
        let to_site_matrix = |matrix: &DMatrix<f64>| {
            SiteMatrix::from_fn(site_count, matrix.ncols(), |site, column| {
                matrix[(order[site], column)]
            })
        };
        Self {
            site_count,
            effect_count: block_ranges.len(),
            cells,
            blocks,
            coefficients,
            ranks,
            block_ranges,
            counts: to_site_matrix(counts),
            totals: SiteMatrix::from_fn(site_count, 1, |site, _| totals[order[site]]),
            design: to_site_matrix(design),
            site_mask: SiteMatrix::from_fn(site_count, 1, |_, _| 1.0),
        }
    }

    pub(super) fn count_groups(&self) -> usize {
        self.totals.values.len()
    }

    /// Returns the site count including the padding lanes.
    pub(super) fn count_padded_sites(&self) -> usize {
        self.count_groups() * LANES
    }

    /// Returns each cell's log odds against the first, given one site's `effects`.
    pub(super) fn compute_log_odds(&self, effects: &[f64]) -> DVector<f64> {
        let sum = |cell: &Vec<usize>| cell.iter().map(|&effect| effects[effect]).sum();
        DVector::from_iterator(self.cells.len(), self.cells.iter().map(sum))
    }

    /// Returns the row and column of each entry in the blocks' lower triangles, in column-major
    /// order.
    pub(super) fn list_triangle_entries(&self) -> impl Iterator<Item = (usize, usize)> {
        let columns = self.block_ranges.iter().enumerate();
        columns.flat_map(|(column, block_ranges)| {
            (column..block_ranges.end).map(move |row| (row, column))
        })
    }

    /// Returns each pair of correlated effects.
    pub(crate) fn list_correlated_pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let below = self
            .list_triangle_entries()
            .filter(|(row, column)| row > column);
        below.map(|(row, column)| (column, row))
    }

    /// Returns the length of a draw: the coefficients, the effects' standard deviations and their
    /// correlations.
    pub(crate) fn count_parameters(&self) -> usize {
        self.coefficients.len() + self.list_triangle_entries().count()
    }

    /// Returns the approximate number of multiplications in one gradient evaluation.
    pub(crate) fn estimate_gradient_cost(&self) -> usize {
        let (k, coefficients) = (self.effect_count, self.coefficients.len());
        let site = k.pow(3) * 2 / 3 + 10 * k * k + 2 * coefficients + 20 * self.cells.len();
        self.count_padded_sites() * site + 2 * coefficients.pow(2)
    }
}
