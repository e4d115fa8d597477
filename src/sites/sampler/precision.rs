//! Unconstrained coordinates for the random effects' precision T = AAᵀ.
//!
//! A = RW, where R is a typical A and W is lower triangular with its diagonal on the log scale. If
//! T is Wishart, as with no data or abundant data, W's entries are independent (Bartlett's
//! decomposition). Warm-up estimates the remaining dependence.

use nalgebra::{DMatrix, DVector};

use super::linear_algebra::{Normal, compute_dot};
use super::problem::{SamplingProblem, WISHART_RATE};

/// Coordinates are whitened in chunks of at most this length, which bounds the cost.
const MAX_CHUNK_LENGTH: usize = 128;

/// A draw of A, and the gradient in T there of every term except
/// [`PrecisionMap::compute_log_density`].
pub struct WarmUpSample {
    pub factor: Vec<f64>,
    pub t_gradient: Vec<f64>,
}

pub struct PrecisionMap {
    order: usize,
    entries: Vec<(usize, usize)>,
    /// The power of each diagonal entry of A in the density.
    powers: Vec<f64>,
    reference: Vec<f64>,
    chunk_normals: Vec<Normal>,
}

impl PrecisionMap {
    /// Returns a map centred on the factor `reference`, with the posterior variance of abundant
    /// data.
    pub(crate) fn from_reference(problem: &SamplingProblem, reference: Vec<f64>) -> Self {
        let entries: Vec<_> = problem.list_triangle_entries().collect();
        let degrees_of_freedom = problem.site_count as f64 + 2.0;
        let chunk_normals = entries.chunks(MAX_CHUNK_LENGTH).map(|chunk| {
            let precisions = chunk
                .iter()
                .map(|(row, column)| degrees_of_freedom * if row == column { 2.0 } else { 1.0 });
            let precision =
                DMatrix::from_diagonal(&DVector::from_iterator(chunk.len(), precisions));
            Normal::new(vec![0.0; chunk.len()], precision.data.into())
        });
        let block_ranges = problem.block_ranges.iter().enumerate();
        Self {
            order: problem.effect_count,
            powers: block_ranges
                .map(|(index, block_ranges)| {
                    (block_ranges.end - index + 1 + problem.site_count) as f64
                })
                .collect(),
            chunk_normals: chunk_normals.collect(),
            entries,
            reference,
        }
    }

    /// Returns a map fitted to `warm_up_samples`.
    pub(crate) fn from_warm_up(
        problem: &SamplingProblem,
        warm_up_samples: &[WarmUpSample],
    ) -> Self {
        let count = warm_up_samples.len() as f64;
        let mean = |index| {
            warm_up_samples
                .iter()
                .map(|sample| sample.factor[index])
                .sum::<f64>()
                / count
        };
        let mut map = Self::from_reference(
            problem,
            (0..problem.effect_count.pow(2)).map(mean).collect(),
        );
        let mut draws = DMatrix::zeros(map.len(), warm_up_samples.len());
        let mut scores = draws.clone();
        for (index, WarmUpSample { factor, t_gradient }) in warm_up_samples.iter().enumerate() {
            map.compute_relative_factor(factor, draws.column_mut(index).as_mut_slice());
            map.compute_score(factor, t_gradient, scores.column_mut(index).as_mut_slice());
        }
        for (chunk_index, chunk) in map.chunk_normals.iter_mut().enumerate() {
            let select_rows = |all: &DMatrix<f64>| {
                all.rows(chunk_index * MAX_CHUNK_LENGTH, chunk.mean.len())
                    .into_owned()
            };
            if let Some(normal) = fit_normal(select_rows(&draws), select_rows(&scores)) {
                *chunk = normal;
            }
        }
        map
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Returns T at A = `reference`.
    pub(crate) fn compute_typical_precision(&self) -> DMatrix<f64> {
        let factor = DMatrix::from_row_slice(self.order, self.order, &self.reference);
        &factor * factor.transpose()
    }

    /// Writes W's entries for A = `factor` to `coordinates`.
    fn compute_relative_factor(&self, factor: &[f64], coordinates: &mut [f64]) {
        let k = self.order;
        for (index, &(row, column)) in self.entries.iter().enumerate() {
            let reference = &self.reference[row * k..][column..=row];
            let partial_sum = compute_dot(&coordinates[index - (row - column)..index], reference);
            coordinates[index] = (factor[row * k + column] - partial_sum) / reference[row - column];
        }
        for (coordinate, (row, column)) in coordinates.iter_mut().zip(&self.entries) {
            if row == column {
                *coordinate = coordinate.ln();
            }
        }
    }

    /// Writes the whitened coordinates of A = `factor` to `coordinates`.
    pub(crate) fn whiten(&self, factor: &[f64], coordinates: &mut [f64]) {
        self.compute_relative_factor(factor, coordinates);
        for (chunk, coordinates) in self
            .chunk_normals
            .iter()
            .zip(coordinates.chunks_mut(MAX_CHUNK_LENGTH))
        {
            chunk.whiten(coordinates);
        }
    }

    /// Writes A to `factor`, given its `coordinates`, which are overwritten.
    #[inline(always)]
    pub(crate) fn unwhiten(&self, coordinates: &mut [f64], factor: &mut [f64]) {
        for (chunk, coordinates) in self
            .chunk_normals
            .iter()
            .zip(coordinates.chunks_mut(MAX_CHUNK_LENGTH))
        {
            chunk.unwhiten(coordinates);
        }
        let k = self.order;
        for (index, &(row, column)) in self.entries.iter().enumerate() {
            if row == column {
                coordinates[index] = coordinates[index].exp();
            }
            let reference = &self.reference[row * k..][column..=row];
            factor[row * k + column] =
                compute_dot(reference, &coordinates[index - (row - column)..]);
        }
    }

    /// Returns the log of the Wishart prior, the Jacobian and the random effects' normalising
    /// constants.
    pub(crate) fn compute_log_density(&self, factor: &[f64]) -> f64 {
        let diagonal = factor.iter().step_by(self.order + 1).zip(&self.powers);
        let powers: f64 = diagonal.map(|(entry, power)| power * entry.ln()).sum();
        powers - 0.5 * WISHART_RATE * compute_dot(factor, factor)
    }

    /// Equivalent to [`Self::compute_gradient`] without the whitening.
    #[inline(always)]
    fn compute_score(&self, factor: &[f64], t_gradient: &[f64], gradient: &mut [f64]) {
        let k = self.order;
        let mut start = 0;
        while let Some(&(column, _)) = self.entries.get(start) {
            let length = self.entries[start..].partition_point(|entry| entry.1 == column);
            let gradient = &mut gradient[start..][..length];
            gradient.fill(0.0);
            for row in column..column + length {
                let mut factor_gradient = -WISHART_RATE * factor[row * k + column];
                for inner in column..column + length {
                    factor_gradient +=
                        2.0 * t_gradient[row * k + inner] * factor[inner * k + column];
                }
                for (total, reference) in gradient
                    .iter_mut()
                    .zip(&self.reference[row * k..][column..=row])
                {
                    *total += reference * factor_gradient;
                }
            }
            let diagonal = column * (k + 1);
            gradient[0] *= factor[diagonal] / self.reference[diagonal];
            gradient[0] += self.powers[column];
            start += length;
        }
    }

    /// Writes the gradient in the coordinates of [`Self::compute_log_density`] plus a function
    /// whose gradient in T is the full symmetric matrix `t_gradient`.
    #[inline(always)]
    pub(crate) fn compute_gradient(
        &self,
        factor: &[f64],
        t_gradient: &[f64],
        gradient: &mut [f64],
    ) {
        self.compute_score(factor, t_gradient, gradient);
        for (chunk, gradient) in self
            .chunk_normals
            .iter()
            .zip(gradient.chunks_mut(MAX_CHUNK_LENGTH))
        {
            chunk.whiten_gradient(gradient);
        }
    }
}

/// Returns the normal whose covariance is the geometric mean of that of `draws` and the inverse of
/// that of their `scores` (one in each column). This is exact for a normal target, and `scores`
/// reveal low-variance directions that noise hides in `draws`. A ridge regularises small samples.
fn fit_normal(mut draws: DMatrix<f64>, mut scores: DMatrix<f64>) -> Option<Normal> {
    let (size, count) = (draws.nrows(), draws.ncols() as f64);
    let mean = draws.column_mean();
    let mut scales = DVector::zeros(size);
    for (index, (mut draws, mut scores)) in
        draws.row_iter_mut().zip(scores.row_iter_mut()).enumerate()
    {
        draws.add_scalar_mut(-mean[index]);
        scores.add_scalar_mut(-scores.mean());
        scales[index] = (scores.norm() / draws.norm()).sqrt();
        draws *= scales[index];
        scores /= scales[index];
    }
    if !scales.iter().all(|scale: &f64| scale.is_normal()) {
        return None;
    }
    let ridge = DMatrix::identity(size, size) * (2.0 * size as f64 / count);
    let draw_factor = (&draws * draws.transpose() / count + &ridge)
        .cholesky()?
        .l();
    let score_covariance = &scores * scores.transpose() / count + ridge;
    let mut middle = (draw_factor.transpose() * score_covariance * &draw_factor).symmetric_eigen();

    middle
        .eigenvalues
        .apply(|value| *value = value.abs().sqrt());
    let outer = draw_factor.try_inverse()? * DMatrix::from_diagonal(&scales);
    let precision = outer.transpose() * middle.recompose() * outer;
    Some(Normal::new(mean.data.into(), precision.data.into()))
}
