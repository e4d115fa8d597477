//! The conditional Gaussian model of the covariates: a log-linear model of the categorical ones,
//! and a multivariate normal of the continuous ones given those. The two parts are independent of
//! each other, and of the response model.

mod error;
mod gaussian;
mod log_linear;
mod parameters;
mod wishart;

use super::data::Data;
use super::error::SitesError;
use super::graph::{self, Edge, UserGraph};
use super::parameter::{Parameter, sample_until_converged};
use super::request::Request;
use super::sampler::SamplerRng;
use crate::progress::Progress;
pub(crate) use error::CovariateModelError;
use gaussian::Gaussian;
use log_linear::LogLinear;

const MODEL_NAME: &str = "covariate";
const DEFAULT_DRAW_COUNT: usize = 1_000;

/// Empty if there are no covariates, or `Request::covariate_model` is false.
#[derive(Clone, Debug, Default)]
pub struct CovariateFit {
    pub parameters: Vec<Parameter>,
    pub edges: Vec<Edge>,
}

pub struct CovariateModel {
    gaussian: Option<Gaussian>,
    log_linear: Option<LogLinear>,
}

impl CovariateModel {
    pub fn new(data: &Data, given: Option<&UserGraph>) -> Result<Self, SitesError> {
        let is_adjacent =
            |a: usize, b: usize| given.is_none_or(|given| given.has_edge(a.min(b), a.max(b)));
        let to_sites_error = |error: CovariateModelError| SitesError::CovariateModel {
            file: data.file_name.clone(),
            error,
        };
        Ok(Self {
            gaussian: Gaussian::new(&data.design, is_adjacent).map_err(to_sites_error)?,
            log_linear: LogLinear::new(&data.design, is_adjacent).map_err(to_sites_error)?,
        })
    }

    pub(crate) fn sample_posterior(
        self,
        data: &Data,
        request: &Request,
        mut rng: SamplerRng,
        progress: &dyn Progress,
    ) -> Result<CovariateFit, SitesError> {
        let (mut parameters, mut residual_site_count) = (Vec::new(), data.sites.len());
        if let Some(gaussian) = &self.gaussian {
            let labels = gaussian.list_labels(&data.design);
            parameters = sample_until_converged(
                MODEL_NAME,
                labels,
                &mut gaussian.create_chains(&mut rng),
                DEFAULT_DRAW_COUNT,
                request,
            )?;
            gaussian.set_exact_estimates(&mut parameters);
            residual_site_count = gaussian.count_residual_sites();
        }
        if let Some(log_linear) = &self.log_linear {
            let mut chains = log_linear.create_chains(&mut rng, progress);
            parameters.extend(sample_until_converged(
                MODEL_NAME,
                log_linear.list_labels(&data.design),
                &mut chains,
                DEFAULT_DRAW_COUNT,
                request,
            )?);
        }
        let edges = graph::select_edges(data, &parameters, residual_site_count);
        Ok(CovariateFit { parameters, edges })
    }
}
