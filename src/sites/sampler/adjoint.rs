//! The sites' contribution to the gradient, in the notation of [`super::log_posterior`].
//!
//! With a = C⁻¹ ∂/∂θ, r = C⁻ᵀa and d = C⁻ᵀv − μ, a site's derivatives are a in z, T(ε + r) in μ,
//! and in T the symmetric part of −½ εεᵀ − rdᵀ − C⁻ᵀ Φ(zaᵀ + I) C⁻¹. Φ takes the lower triangle and
//! halves the diagonal; the last term is the derivative of the Cholesky factorisation.

use super::batch::Batch;
use super::lanes::{LANES, Lanes};
use super::linear_algebra::{compute_dot, invert_transposed, solve_lower, solve_transposed};
use super::problem::SamplingProblem;
use super::real::Real;
use super::site_group::{SiteGroup, add_matrix_product, split_off_front};

pub struct Adjoint<'a> {
    /// −2 times the derivative in T: the lower triangles of its blocks.
    pub precision_gradient: &'a mut [Lanes],
    pub coefficient_gradient: &'a mut [Lanes],
    /// a, the derivative in z.
    z_gradient: &'a mut [Lanes],
    /// r = C⁻ᵀa.
    backsolved_gradient: &'a mut [Lanes],
    /// The lower triangle of Σ zaᵀ over the batch so far.
    outer_products: &'a mut [Lanes],
    /// C⁻¹ and Φ C⁻¹, in column-major order.
    inverse: &'a mut [Lanes],
    product: &'a mut [Lanes],
}

impl<'a> Adjoint<'a> {
    #[inline(always)]
    pub fn new(buffer: &mut &'a mut [Lanes], k: usize, coefficient_count: usize) -> Self {
        let adjoint = Self {
            precision_gradient: split_off_front(buffer, k * k),
            coefficient_gradient: split_off_front(buffer, coefficient_count),
            z_gradient: split_off_front(buffer, k),
            backsolved_gradient: split_off_front(buffer, k),
            outer_products: split_off_front(buffer, k * k),
            inverse: split_off_front(buffer, k * k),
            product: split_off_front(buffer, k * k),
        };
        adjoint.precision_gradient.fill(Lanes::ZERO);
        adjoint.coefficient_gradient.fill(Lanes::ZERO);
        adjoint.outer_products.fill(Lanes::ZERO);
        adjoint
    }

    /// Writes the group's derivatives in z to `whitened_gradient`, and accumulates those in B and
    /// T. It overwrites the buffers of `group`.
    #[inline(always)]
    pub(crate) fn add_group(
        &mut self,
        problem: &SamplingProblem,
        index: usize,
        group: &mut SiteGroup,
        precision: &[f64],
        whitened: &[[f64; LANES]],
        whitened_gradient: &mut [[f64; LANES]],
    ) {
        let k = self.z_gradient.len();
        group.compute_effect_gradient(problem, index, self.z_gradient);
        solve_lower(group.factor, self.z_gradient);
        let padding_mask = Lanes::splat(1.0) - problem.site_mask.values[index];
        for row in 0..k {
            let whitened = Lanes(whitened[row]);
            whitened_gradient[row] = (self.z_gradient[row] - padding_mask * whitened).0;
            self.backsolved_gradient[row] = self.z_gradient[row];
            let (outer_products, z_gradient) = (
                &mut self.outer_products[row * k..][..row + 1],
                &self.z_gradient[..row + 1],
            );
            for column in 0..row + 1 {
                outer_products[column] += whitened * z_gradient[column];
            }
        }
        solve_transposed(group.factor, self.backsolved_gradient);

        add_matrix_product(
            precision,
            self.backsolved_gradient,
            group.weighted_residuals,
        );
        let design = problem.design.get_group(index);
        for (total, &(effect, column)) in self
            .coefficient_gradient
            .iter_mut()
            .zip(&problem.coefficients)
        {
            *total += group.weighted_residuals[effect] * design[column];
        }

        solve_transposed(group.factor, group.shift);
        for row in 0..k {
            group.shift[row] -= group.mean[row];
            let (residual_effects, backsolved_gradient, shift) = (
                group.residual_effects[row],
                self.backsolved_gradient[row],
                group.shift[row],
            );
            let (totals, first) = (
                &mut self.precision_gradient[row * k..][..row + 1],
                problem.block_ranges[row].start,
            );
            for (column, total) in totals.iter_mut().enumerate() {
                if column >= first {
                    *total += residual_effects * group.residual_effects[column]
                        + backsolved_gradient * group.shift[column]
                        + shift * self.backsolved_gradient[column];
                }
            }
        }
    }

    /// Adds the derivative of the batch's Cholesky `factor`.
    #[inline(always)]
    pub(crate) fn finish_batch(
        &mut self,
        problem: &SamplingProblem,
        batch: &Batch,
        factor: &[Lanes],
    ) {
        let k = self.z_gradient.len();
        invert_transposed(factor, k, self.inverse);
        for row in 0..k {
            let outer_products = &mut self.outer_products[row * k..][..row + 1];
            outer_products[row] = (outer_products[row] + batch.site_counts) * Lanes::splat(0.5);
            for column in 0..row + 1 {
                self.product[column * k + row] = compute_dot(
                    &outer_products[column..],
                    &self.inverse[column * k + column..],
                );
                outer_products[column] = Lanes::ZERO;
            }
        }
        for row in 0..k {
            let (inverse, product) = (
                &self.inverse[row * k..][row..k],
                &self.product[row * k..][row..k],
            );
            for column in 0..row + 1 {
                if column < problem.block_ranges[row].start {
                    continue;
                }
                let (other_inverse, other_product) = (
                    &self.inverse[column * k..][row..k],
                    &self.product[column * k..][row..k],
                );
                let mut sum = self.precision_gradient[row * k + column];
                for index in 0..k - row {
                    sum += inverse[index] * other_product[index]
                        + product[index] * other_inverse[index];
                }
                self.precision_gradient[row * k + column] = sum;
            }
        }
    }
}
