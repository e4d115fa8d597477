//! Allocation-free triangular algebra, for one matrix or for one matrix in each lane.
//!
//! A matrix of order n is a row-major slice of n² values. Only the lower triangle is read.

use super::lanes::Lanes;
use super::real::Real;

#[inline(always)]
pub(crate) fn compute_dot<T: Real>(left: &[T], right: &[T]) -> T {
    let right = &right[..left.len()];
    let mut sum = T::ZERO;
    for index in 0..left.len() {
        sum += left[index] * right[index];
    }
    sum
}

/// Equivalent to [`compute_dot`], but with one accumulator in each lane so that a long product is
/// vectorised.
#[inline(always)]
pub(crate) fn dot_vectorized(left: &[f64], right: &[f64]) -> f64 {
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks(), right[..left.len()].as_chunks());
    let mut sum = Lanes::ZERO;
    for (&left, &right) in left.iter().zip(right) {
        sum += Lanes(left) * Lanes(right);
    }
    sum.sum() + compute_dot(left_rest, right_rest)
}

/// Replaces the positive definite `matrix` by its Cholesky factor C, storing **the reciprocals of
/// the diagonal**, as the functions below expect.
#[inline(always)]
pub(crate) fn factorize_cholesky<T: Real>(matrix: &mut [T], n: usize) {
    for column in 0..n {
        let (pivot, below) = matrix[column * n..n * n].split_at_mut(n);
        let (prefix, diagonal) = pivot.split_at_mut(column);
        let reciprocal = T::splat(1.0) / (diagonal[0] - compute_dot(prefix, prefix)).sqrt();
        diagonal[0] = reciprocal;
        for row in 0..n - column - 1 {
            let row = &mut below[row * n..][..column + 1];
            row[column] = (row[column] - compute_dot(prefix, row)) * reciprocal;
        }
    }
}

/// Replaces `x` by C⁻¹x.
#[inline(always)]
pub(crate) fn solve_lower<T: Real>(factor: &[T], x: &mut [T]) {
    let n = x.len();
    for row in 0..n {
        let entries = &factor[row * n..][..row + 1];
        x[row] = (x[row] - compute_dot(&x[..row], entries)) * entries[row];
    }
}

/// Replaces `x` by C⁻ᵀx.
#[inline(always)]
pub(crate) fn solve_transposed<T: Real>(factor: &[T], x: &mut [T]) {
    let n = x.len();
    for row in (0..n).rev() {
        let entries = &factor[row * n..][..row + 1];
        let solved = x[row] * entries[row];
        x[row] = solved;
        for column in 0..row {
            x[column] -= entries[column] * solved;
        }
    }
}

/// Replaces `x` by Cᵀx.
#[inline(always)]
pub(crate) fn multiply_transposed<T: Real>(factor: &[T], x: &mut [T]) {
    let n = x.len();
    for row in 0..n {
        let entries = &factor[row * n..][..row + 1];
        let value = x[row];
        x[row] = value / entries[row];
        for column in 0..row {
            x[column] += entries[column] * value;
        }
    }
}

/// Writes C⁻ᵀ, so that each row of `inverse` is a column of C⁻¹. Entries below the diagonal are
/// unchanged.
#[inline(always)]
pub(crate) fn invert_transposed<T: Real>(factor: &[T], n: usize, inverse: &mut [T]) {
    for row in 0..n {
        let entries = &factor[row * n..][..row + 1];
        let scale = T::ZERO - entries[row];
        for column in 0..row {
            let prefix = &mut inverse[column * n..][..row + 1];
            prefix[row] = compute_dot(&entries[column..row], &prefix[column..]) * scale;
        }
        inverse[row * n + row] = entries[row];
    }
}

/// A normal distribution, as the map to it from independent standard normals.
#[derive(Clone, Debug)]
pub struct Normal {
    pub mean: Vec<f64>,
    /// The Cholesky factor of the precision, from [`factorize_cholesky`].
    factor: Vec<f64>,
}

impl Normal {
    pub fn new(mean: Vec<f64>, mut precision: Vec<f64>) -> Self {
        factorize_cholesky(&mut precision, mean.len());
        let factor = precision;
        Self { mean, factor }
    }

    /// Returns the normal with log density `linear`·x − ½ xᵀ `precision` x.
    pub(crate) fn from_canonical(linear: Vec<f64>, precision: Vec<f64>) -> Self {
        let mut normal = Self::new(linear, precision);
        solve_lower(&normal.factor, &mut normal.mean);
        solve_transposed(&normal.factor, &mut normal.mean);
        normal
    }

    /// Transforms the standard normals `x` into a draw, in place.
    #[inline(always)]
    pub(crate) fn unwhiten(&self, x: &mut [f64]) {
        solve_transposed(&self.factor, x);
        for (x, mean) in x.iter_mut().zip(&self.mean) {
            *x += mean;
        }
    }

    /// The inverse of [`Self::unwhiten`].
    #[inline(always)]
    pub(crate) fn whiten(&self, x: &mut [f64]) {
        for (x, mean) in x.iter_mut().zip(&self.mean) {
            *x -= mean;
        }
        multiply_transposed(&self.factor, x);
    }

    /// Transforms `x` from a gradient with respect to a draw to one with respect to its standard
    /// normals.
    #[inline(always)]
    pub(crate) fn whiten_gradient(&self, x: &mut [f64]) {
        let n = x.len();
        for row in 0..n {
            let entries = &self.factor[row * n..][..row + 1];
            x[row] = (x[row] - dot_vectorized(&x[..row], entries)) * entries[row];
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{Matrix3, Vector3};

    use super::*;

    #[test]
    fn cholesky_operations_match_nalgebra() {
        let matrix = Matrix3::new(4.0, 1.0, -2.0, 1.0, 3.0, 0.5, -2.0, 0.5, 5.0);
        let x = Vector3::new(0.3, -1.0, 2.0);
        let normal = Normal::from_canonical(x.as_slice().to_vec(), matrix.as_slice().to_vec());
        let mean = matrix.try_inverse().unwrap() * x;
        assert!((Vector3::from_column_slice(&normal.mean) - mean).norm() < 1e-12);

        let mut inverse = Matrix3::zeros();
        invert_transposed(&normal.factor, 3, inverse.as_mut_slice());
        let lower = matrix.cholesky().unwrap().l();
        assert!((inverse * lower - Matrix3::identity()).norm() < 1e-12);

        let mut round_trip = x;
        normal.unwhiten(round_trip.as_mut_slice());
        normal.whiten(round_trip.as_mut_slice());
        assert!((round_trip - x).norm() < 1e-12);
    }
}
