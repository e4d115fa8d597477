//! The continuous covariates given the categorical ones: normal, with means τ and precision Ψ.
//!
//! τ is flat and Ψ ~ W(q, I). Draws are exact, unless a graph sets entries to zero.

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::error::CovariateModelError;
use super::parameters::{group_draws_by_parameter, list_pairwise_links};
use super::wishart::{Wishart, run_gibbs_sweep};
use crate::sites::design::{Design, Product, extend_products};
use crate::sites::parameter::{DrawSource, Label, Parameter, ParameterRole};
use crate::sites::sampler::{CHAIN_COUNT, SamplerRng};

const MAX_MEANS: usize = 2_000;
/// Sweeps are cheap, and mix slowly when covariates are highly correlated.
const SWEEPS_PER_DRAW: usize = 4;
const WARM_UP_ITERATIONS: usize = 200;

pub struct Gaussian {
    /// The design's continuous covariates.
    covariates: Vec<usize>,
    /// Indexed by site and covariate.
    values: DMatrix<f64>,
    means: Vec<Regression>,
    neighbours: Vec<Vec<usize>>,
    /// Ψ's posterior, if no entry is constrained to zero.
    exact_posterior: Option<Wishart>,
}

/// The linearly independent design columns M = QR of one covariate's mean.
struct Regression {
    columns: Vec<Product>,
    basis: DMatrix<f64>,
    /// R⁻¹, which turns weights on the basis into τ.
    basis_to_means: DMatrix<f64>,
    /// The least-squares weights.
    fitted: DVector<f64>,
}

impl Regression {
    fn new(design: &Design, mut columns: Vec<Product>, values: DVector<f64>) -> Option<Self> {
        // Under a flat prior, linearly dependent columns are not identifiable.
        let mut orthonormal_columns: Vec<DVector<f64>> = Vec::new();
        columns.retain(|column| {
            let mut residual = design
                .build_matrix(std::slice::from_ref(column))
                .column(0)
                .into_owned();
            for axis in &orthonormal_columns {
                residual.axpy(-axis.dot(&residual), axis, 1.0);
            }
            residual
                .try_normalize(1e-6)
                .map(|axis| orthonormal_columns.push(axis))
                .is_some()
        });
        let basis = DMatrix::from_columns(&orthonormal_columns);
        let basis_to_means = basis.tr_mul(&design.build_matrix(&columns)).try_inverse()?;
        Some(Self {
            fitted: basis.tr_mul(&values),
            columns,
            basis,
            basis_to_means,
        })
    }
}

impl Gaussian {
    pub fn new(
        design: &Design,
        is_adjacent: impl Fn(usize, usize) -> bool,
    ) -> Result<Option<Self>, CovariateModelError> {
        let factor = |covariate: usize| design.covariates[covariate].as_factor();
        let all = 0..design.covariates.len();
        let covariates: Vec<usize> = all
            .clone()
            .filter(|&index| factor(index).is_none())
            .collect();
        let q = covariates.len();
        if q == 0 {
            return Ok(None);
        }
        // The main effect of each categorical covariate, and their interactions in the response
        // model.
        let mut columns = vec![Product::new()];
        let main_effects = |index| {
            Some(extend_products(
                &[Product::new()],
                index,
                1..factor(index)?.levels.len(),
            ))
        };
        columns.extend(all.filter_map(main_effects).flatten());
        let is_interaction = |product: &&Product| {
            product.len() > 1 && product.iter().all(|&(index, _)| factor(index).is_some())
        };
        columns.extend(design.columns.iter().filter(is_interaction).cloned());
        if columns.len() * q > MAX_MEANS {
            return Err(CovariateModelError::TooManyMeans {
                count: columns.len() * q,
                limit: MAX_MEANS,
            });
        }

        let values = design.build_matrix(
            &covariates
                .iter()
                .map(|&index| vec![(index, 1)])
                .collect::<Vec<_>>(),
        );
        let is_allowed = |covariate: usize, product: &Product| {
            let is_connected = |&(a, _): &(usize, usize)| {
                is_adjacent(a, covariate)
                    && product.iter().all(|&(b, _)| a == b || is_adjacent(a, b))
            };
            product.iter().all(is_connected)
        };
        let regression = |(index, &covariate): (usize, &usize)| {
            let allowed = columns
                .iter()
                .filter(|product| is_allowed(covariate, product))
                .cloned()
                .collect();
            Regression::new(design, allowed, values.column(index).into_owned())
        };

        let means: Vec<_> = covariates
            .iter()
            .enumerate()
            .map(regression)
            .collect::<Option<_>>()
            .ok_or(CovariateModelError::Collinear)?;
        let neighbours = |a: usize| {
            (0..q)
                .filter(|&b| a != b && is_adjacent(covariates[a], covariates[b]))
                .collect()
        };
        let neighbours: Vec<Vec<usize>> = (0..q).map(neighbours).collect();
        let is_unconstrained = (0..q).all(|index| {
            neighbours[index].len() == q - 1 && means[index].columns == means[0].columns
        });
        let mut gaussian = Self {
            covariates,
            values,
            means,
            neighbours,
            exact_posterior: None,
        };
        if is_unconstrained {
            let residuals = gaussian.compute_residuals();
            let rate = residuals.tr_mul(&residuals) + DMatrix::identity(q, q);
            gaussian.exact_posterior = Some(
                Wishart::new((q + gaussian.count_residual_sites()) as f64, rate)
                    .ok_or(CovariateModelError::Collinear)?,
            );
        }
        Ok(Some(gaussian))
    }

    pub(crate) fn count_residual_sites(&self) -> usize {
        self.values.nrows()
            - self
                .means
                .iter()
                .map(|means| means.columns.len())
                .max()
                .unwrap_or(0)
    }

    /// Returns the least-squares residuals.
    fn compute_residuals(&self) -> DMatrix<f64> {
        let fitted: Vec<_> = self
            .means
            .iter()
            .map(|means| &means.basis * &means.fitted)
            .collect();
        &self.values - DMatrix::from_columns(&fitted)
    }

    /// Returns Ψ's unconstrained entries, on and above the diagonal.
    fn list_free_entries(&self) -> impl Iterator<Item = (usize, usize)> {
        self.neighbours
            .iter()
            .enumerate()
            .flat_map(|(row, neighbours)| {
                let later = neighbours
                    .iter()
                    .copied()
                    .filter(move |&column| column > row);
                [row]
                    .into_iter()
                    .chain(later)
                    .map(move |column| (row, column))
            })
    }

    /// Omits each mean with no categorical covariate, which centring makes zero.
    fn list_reported_means(&self) -> impl Iterator<Item = (usize, &Regression)> {
        self.means
            .iter()
            .enumerate()
            .filter(|(_, means)| means.columns.len() > 1)
    }

    pub(crate) fn list_labels(&self, design: &Design) -> Vec<Label> {
        let name = |index: usize| &design.covariates[self.covariates[index]].name;
        let precision = |(row, column): (usize, usize)| Label {
            name: format!("precision({}, {})", name(row), name(column)),
            role: ParameterRole::Covariates,
            links: (row < column)
                .then(|| (self.covariates[row], self.covariates[column]))
                .into_iter()
                .collect(),
        };
        let mut labels: Vec<Label> = self.list_free_entries().map(precision).collect();
        for (index, means) in self.list_reported_means() {
            labels.extend(means.columns.iter().map(|product| {
                Label {
                    name: format!("mean({}) ~ {}", name(index), design.format_product(product)),
                    role: ParameterRole::Covariates,
                    links: list_pairwise_links(
                        product
                            .iter()
                            .map(|&(other, _)| other)
                            .chain([self.covariates[index]]),
                    ),
                }
            }));
        }
        labels
    }

    /// Replaces the sampled estimates of Ψ in `parameters`, so that edges between continuous
    /// covariates have no Monte Carlo error.
    pub(crate) fn set_exact_estimates(&self, parameters: &mut [Parameter]) {
        if let Some(wishart) = &self.exact_posterior {
            for (entry, parameter) in self.list_free_entries().zip(parameters) {
                wishart.set_exact_estimate(entry, &mut parameter.estimate);
            }
        }
    }

    pub(crate) fn create_chains(&self, rng: &mut SamplerRng) -> Vec<Chain<'_>> {
        let (q, residuals) = (self.covariates.len(), self.compute_residuals());
        let chain = |_| Chain {
            model: self,
            precision: DMatrix::identity(q, q),
            residuals: if self.exact_posterior.is_some() {
                DMatrix::zeros(0, 0)
            } else {
                residuals.clone()
            },
            weights: self
                .means
                .iter()
                .map(|means| means.fitted.clone())
                .collect(),
            rng: SamplerRng::from_rng(rng),
            draws: Vec::new(),
        };
        (0..CHAIN_COUNT).map(chain).collect()
    }
}

pub struct Chain<'a> {
    model: &'a Gaussian,
    precision: DMatrix<f64>,
    /// The residuals at the current means. Only Gibbs sweeps use them.
    residuals: DMatrix<f64>,
    /// Each covariate's mean, as weights on its basis.
    weights: Vec<DVector<f64>>,
    rng: SamplerRng,
    draws: Vec<f32>,
}

impl Chain<'_> {
    fn sample_exact_posterior(&mut self, wishart: &Wishart) {
        let factor = wishart.sample_factor(&mut self.rng);
        let mut noise = DMatrix::from_fn(factor.nrows(), self.weights[0].len(), |_, _| {
            self.rng.sample::<f64, _>(StandardNormal)
        });
        factor.tr_solve_lower_triangular_mut(&mut noise);
        for (index, weights) in self.weights.iter_mut().enumerate() {
            *weights = &self.model.means[index].fitted + noise.row(index).transpose();
        }
        self.precision = &factor * factor.transpose();
    }

    /// Samples Ψ given the means, then each covariate's mean given the other parameters.
    fn run_sweep(&mut self) {
        let (site_count, q) = self.residuals.shape();
        let rate = self.residuals.tr_mul(&self.residuals) + DMatrix::identity(q, q);
        // If a factorisation fails, Ψ stops changing, and the convergence check rejects the chain.
        run_gibbs_sweep(
            &mut self.precision,
            (q + site_count) as f64,
            &rate,
            &self.model.neighbours,
            &mut self.rng,
        );
        for (index, means) in self.model.means.iter().enumerate() {
            let diagonal = self.precision[(index, index)];
            let unexplained = &self.residuals * self.precision.column(index) / diagonal;
            let noise = DVector::from_fn(means.columns.len(), |_, _| {
                self.rng.sample::<f64, _>(StandardNormal)
            });
            let change = means.basis.tr_mul(&unexplained) + noise / diagonal.sqrt();
            self.residuals
                .column_mut(index)
                .gemv(-1.0, &means.basis, &change, 1.0);
            self.weights[index] += change;
        }
    }

    fn record_draw(&mut self) {
        match &self.model.exact_posterior {
            Some(wishart) => self.sample_exact_posterior(wishart),
            None if self.draws.is_empty() => (0..WARM_UP_ITERATIONS).for_each(|_| self.run_sweep()),
            None => (0..SWEEPS_PER_DRAW).for_each(|_| self.run_sweep()),
        }
        self.draws.extend(
            self.model
                .list_free_entries()
                .map(|entry| self.precision[entry] as f32),
        );
        for (index, means) in self.model.list_reported_means() {
            self.draws.extend(
                (&means.basis_to_means * &self.weights[index])
                    .iter()
                    .map(|&mean| mean as f32),
            );
        }
    }
}

impl DrawSource for Vec<Chain<'_>> {
    fn extend(&mut self, draw_count: usize) -> Vec<Vec<f32>> {
        let model = self[0].model;
        let width = model.list_free_entries().count()
            + model
                .list_reported_means()
                .map(|(_, means)| means.columns.len())
                .sum::<usize>();
        self.par_iter_mut().for_each(|chain| {
            while chain.draws.len() < draw_count * width {
                chain.record_draw();
            }
        });
        group_draws_by_parameter(
            &self
                .iter()
                .map(|chain| &chain.draws[..])
                .collect::<Vec<_>>(),
            width,
        )
    }
}
