//! The Wishart distribution, with density ∝ |Ψ|^((ν−q−1)/2) exp(−tr(RΨ)/2).

use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::StandardNormal;
use statrs::function::gamma::gamma_lr;

use crate::sites::diagnostics::{Estimate, HPD_MASS, find_shortest_interval};
use crate::sites::sampler::SamplerRng;
use crate::sites::sampler::gibbs::{sample_bartlett_column, sample_chi_squared};

/// The number of grid points per standard deviation for an entry's exact distribution.
const POINTS_PER_SD: f64 = 50.0;

pub struct Wishart {
    degrees_of_freedom: f64,
    /// R⁻¹, and its Cholesky factor.
    scale: DMatrix<f64>,
    scale_factor: DMatrix<f64>,
}

impl Wishart {
    pub fn new(degrees_of_freedom: f64, rate: DMatrix<f64>) -> Option<Self> {
        let scale = rate.cholesky()?.inverse();
        let scale_factor = scale.clone().cholesky()?.l();
        Some(Self {
            degrees_of_freedom,
            scale,
            scale_factor,
        })
    }

    /// Returns the Cholesky factor of a random draw.
    pub(crate) fn sample_factor(&self, rng: &mut SamplerRng) -> DMatrix<f64> {
        let q = self.scale_factor.nrows();
        let mut standard = DMatrix::zeros(q, q);
        for (column, entries) in standard.as_mut_slice().chunks_mut(q).enumerate() {
            sample_bartlett_column(self.degrees_of_freedom, column, entries, rng);
        }
        &self.scale_factor * standard
    }

    /// Sets `estimate` to the exact mean, standard deviation and interval of the entry at (`row`,
    /// `column`). The entry is aX − bY for independent χ² variables X and Y, convolved on a grid.
    pub(crate) fn set_exact_estimate(
        &self,
        (row, column): (usize, usize),
        estimate: &mut Estimate,
    ) {
        let (entry_scale, bound) = (
            self.scale[(row, column)],
            (self.scale[(row, row)] * self.scale[(column, column)]).sqrt(),
        );
        estimate.mean = self.degrees_of_freedom * entry_scale;
        estimate.sd = self.degrees_of_freedom.sqrt() * entry_scale.hypot(bound);
        let step = estimate.sd / POINTS_PER_SD;
        let (positive_start, positive_masses) =
            self.discretize_chi_squared(0.5 * (bound + entry_scale) / step);
        let (negative_start, negative_masses) =
            self.discretize_chi_squared(0.5 * (bound - entry_scale) / step);
        let mut cdf = vec![0.0; positive_masses.len() + negative_masses.len()];
        for (shift, weight) in negative_masses.iter().rev().enumerate() {
            for (total, mass) in cdf[shift + 1..].iter_mut().zip(&positive_masses) {
                *total += weight * mass;
            }
        }
        for index in 1..cdf.len() {
            cdf[index] += cdf[index - 1];
        }
        let origin = positive_start - negative_start - negative_masses.len() as f64 + 0.5;
        let window = |low: usize| {
            let target_mass = cdf[low] + HPD_MASS;
            let next = cdf.partition_point(|&mass| mass < target_mass);
            let high = next as f64 - (cdf.get(next)? - target_mass) / (cdf[next] - cdf[next - 1]);
            Some([
                (origin + low as f64).max(if row == column { 0.0 } else { f64::MIN }) * step,
                (origin + high) * step,
            ])
        };
        estimate.hpd95 = find_shortest_interval((0..cdf.len()).map_while(window));
    }

    /// Returns the first non-negligible value of `weight` × χ² rounded to an integer, and the
    /// probability masses from that value up.
    fn discretize_chi_squared(&self, weight: f64) -> (f64, Vec<f64>) {
        let (mean, sd) = (
            weight * self.degrees_of_freedom,
            weight * (2.0 * self.degrees_of_freedom).sqrt(),
        );
        if mean < 0.01 {
            return (0.0, vec![1.0]);
        }
        let (first, last) = (
            (mean - 5.0 * sd).max(0.0).floor(),
            mean + 5.0 * sd + 20.0 * weight,
        );
        let mut previous_cdf = 0.0;
        let mass = |index: usize| {
            let cumulative = gamma_lr(
                0.5 * self.degrees_of_freedom,
                0.5 * (first + index as f64 + 0.5) / weight,
            );
            cumulative - std::mem::replace(&mut previous_cdf, cumulative)
        };
        (
            first,
            (0..=(last - first).ceil() as usize).map(mass).collect(),
        )
    }
}

/// Runs one Gibbs sweep of `precision`, a Wishart matrix that is zero wherever `neighbours` omits a
/// pair. Given the other rows, a row's free entries are normal and its Schur complement is a scaled
/// χ².
pub(crate) fn run_gibbs_sweep(
    precision: &mut DMatrix<f64>,
    degrees_of_freedom: f64,
    rate: &DMatrix<f64>,
    neighbours: &[Vec<usize>],
    rng: &mut SamplerRng,
) -> Option<()> {
    let q = precision.nrows();
    let mut covariance = precision.clone().cholesky()?.inverse();
    for (row, free) in neighbours.iter().enumerate() {
        // This leaves the inverse of the matrix without the row, bordered by zeros.
        let column = covariance.column(row).into_owned();
        covariance.ger(-1.0 / column[row], &column, &column, 1.0);
        let factor =
            (covariance.select_rows(free).select_columns(free) * rate[(row, row)]).cholesky()?;
        let noise = DVector::from_fn(free.len(), |_, _| rng.sample::<f64, _>(StandardNormal));
        let entries = factor.solve(&(factor.l() * noise - rate.column(row).select_rows(free)));
        let mut projection = covariance.select_columns(free) * &entries;
        let complement =
            sample_chi_squared(degrees_of_freedom - q as f64 + 1.0, rng) / rate[(row, row)];
        precision[(row, row)] = complement + entries.dot(&projection.select_rows(free));
        for (&other, &entry) in free.iter().zip(&entries) {
            (precision[(row, other)], precision[(other, row)]) = (entry, entry);
        }
        projection[row] = -1.0;
        covariance.ger(1.0 / complement, &projection, &projection, 1.0);
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    fn build_rate_matrix() -> DMatrix<f64> {
        DMatrix::from_row_slice(3, 3, &[4.0, 1.0, -1.5, 1.0, 3.0, 0.5, -1.5, 0.5, 5.0])
    }

    #[test]
    fn exact_estimate_matches_sampled_estimate() {
        let wishart = Wishart::new(7.0, build_rate_matrix()).unwrap();
        let mut rng = SamplerRng::seed_from_u64(1);
        let factors: Vec<_> = (0..20_000)
            .map(|_| wishart.sample_factor(&mut rng))
            .collect();
        for (row, column) in [(0, 0), (0, 1), (0, 2)] {
            let draws: Vec<f32> = factors
                .iter()
                .map(|a| a.row(row).dot(&a.row(column)) as f32)
                .collect();
            let sampled = crate::sites::diagnostics::Summariser::new(5_000).summarise_draws(&draws);
            let mut exact = sampled;
            wishart.set_exact_estimate((row, column), &mut exact);
            let errors = [
                exact.mean - sampled.mean,
                exact.sd - sampled.sd,
                exact.hpd95[0] - sampled.hpd95[0],
                exact.hpd95[1] - sampled.hpd95[1],
            ];
            assert!(
                errors.iter().all(|gap| gap.abs() < 0.1 * exact.sd),
                "{exact:?} {sampled:?}"
            );
        }
    }

    #[test]
    fn gibbs_sweep_on_path_graph_matches_clique_mean() {
        let (degrees_of_freedom, rate) = (12.0, build_rate_matrix());
        let (mut precision, mut mean) = (DMatrix::identity(3, 3), DMatrix::zeros(3, 3));
        let mut rng = SamplerRng::seed_from_u64(1);
        for _ in 0..3000 {
            run_gibbs_sweep(
                &mut precision,
                degrees_of_freedom,
                &rate,
                &[vec![1], vec![0, 2], vec![1]],
                &mut rng,
            )
            .unwrap();
            mean += &precision / 3000.0;
        }
        // Each clique of size c adds (ν − q + c) times the inverse of its rate; the separator subtracts.
        let mut expected = DMatrix::zeros(3, 3);
        for start in [0, 1] {
            let inverse = rate
                .view((start, start), (2, 2))
                .into_owned()
                .try_inverse()
                .unwrap();
            let mut block = expected.view_mut((start, start), (2, 2));
            block += inverse * (degrees_of_freedom - 1.0);
        }
        expected[(1, 1)] -= (degrees_of_freedom - 2.0) / rate[(1, 1)];
        assert_eq!(mean[(0, 2)], 0.0);
        assert!((&mean - &expected).amax() < 0.12, "{mean} {expected}");
    }
}
