//! Fits each requested model, and the covariates' model, in parallel.

use nalgebra::DMatrix;
use rand::SeedableRng;
use rayon::prelude::*;

use super::covariates::{self, CovariateFit};
use super::data::Data;
use super::error::SitesError;
use super::fit::Fit;
use super::graph::{Edge, UserGraph};
use super::request::{Model, Request};
use super::sampler::SamplerRng;
use super::structure::Part;
use crate::input::table::Table;
use crate::progress::Progress;

/// Every fit in it has converged.
pub struct Analysis {
    pub data: Data,
    /// In the order of the request, and never empty.
    pub fits: Vec<Fit>,
    pub covariates: CovariateFit,
    pub seed: u64,
}

/// Fits the requested models. The result is deterministic for a given table, request and machine.
pub fn analyse_table(
    table: &Table,
    request: &Request,
    progress: &dyn Progress,
) -> Result<Analysis, SitesError> {
    analyse_rows(table, None, request, progress)
}

/// As [`analyse_table`]. `row_counts`, if given, has the number of individuals in each row.
pub(crate) fn analyse_rows(
    table: &Table,
    row_counts: Option<Vec<f64>>,
    request: &Request,
    progress: &dyn Progress,
) -> Result<Analysis, SitesError> {
    let analysis =
        Data::read(table, row_counts, request).and_then(|data| fit_models(data, request, progress));
    progress.finish();
    analysis
}

/// Returns each site's posterior mean probabilities of the levels of one response, given `counts`
/// by site and level, with no covariates. Effects are relative to the first level. `initial_draws`
/// is as [`Request::initial_draws`]; `response_name` is used in errors.
pub(crate) fn estimate_compositions(
    response_name: &str,
    counts: DMatrix<f64>,
    initial_draws: usize,
    progress: &dyn Progress,
) -> Result<Vec<Vec<f64>>, SitesError> {
    let request = Request {
        models: vec![Model::Independent],
        initial_draws: Some(initial_draws),
        ..Request::default()
    };
    let data = Data::from_counts(response_name, counts, request.site_noun)?;
    Ok(fit_models(data, &request, progress)?
        .fits
        .swap_remove(0)
        .compositions)
}

fn fit_models(
    data: Data,
    request: &Request,
    progress: &dyn Progress,
) -> Result<Analysis, SitesError> {
    let given = request
        .graph
        .as_deref()
        .map(|text| UserGraph::parse(text, &data));
    let given = given.transpose()?;
    let mut models = Vec::new();
    for &model in &request.models {
        if !models.contains(&model) {
            models.push(model);
        }
    }
    if models.is_empty() {
        return Err(SitesError::NoModel);
    }
    // With one response the standard models are the same, so the first represents the rest.
    let is_redundant = |model: Model| model != Model::Graph && data.responses.len() == 1;
    let first_standard = models.iter().copied().find(|&model| is_redundant(model));
    let representative = |model: Model| {
        first_standard
            .filter(|_| is_redundant(model))
            .unwrap_or(model)
    };

    // Everything that can be invalid is checked before any sampling.
    let distinct = models
        .iter()
        .filter(|&&model| representative(model) == model);
    let plans =
        distinct.map(|&model| Ok((model, Part::split_model(&data, model, given.as_ref())?)));
    let plans: Vec<_> = plans.collect::<Result<_, SitesError>>()?;
    let covariates = request
        .covariate_model
        .then(|| covariates::CovariateModel::new(&data, given.as_ref()));
    let covariates = covariates.transpose()?;

    // Each model has its own random stream, so that its draws do not depend on the other models.
    let random =
        |stream: u64| SamplerRng::seed_from_u64(request.seed.wrapping_mul(8).wrapping_add(stream));
    let fit = |(model, parts): &(Model, Vec<Part>)| {
        let random = random(*model as u64);
        Fit::sample_posterior(
            &data,
            *model,
            parts,
            given.as_ref(),
            request,
            random,
            progress,
        )
    };
    let (fits, covariates) = rayon::join(
        || plans.par_iter().map(fit).collect::<Result<Vec<_>, _>>(),
        || covariates.map(|plan| plan.sample_posterior(&data, request, random(7), progress)),
    );
    let mut fits = fits?;
    for (index, &model) in models.iter().enumerate() {
        if representative(model) != model {
            let same = fits
                .iter()
                .find(|fit| fit.model == representative(model))
                .cloned();
            fits.splice(index..index, same.map(|same| Fit { model, ..same }));
        }
    }
    Ok(Analysis {
        fits,
        covariates: covariates.transpose()?.unwrap_or_default(),
        seed: request.seed,
        data,
    })
}

impl Analysis {
    /// Returns the fit with the lowest DIC; the first, if several tie.
    pub fn get_best_fit(&self) -> &Fit {
        let lowest = self.fits.iter().min_by(|a, b| a.dic.total_cmp(&b.dic));
        lowest.expect("an analysis has a fit")
    }

    /// The whole chain graph: the best model's edges, then those between covariates.
    pub fn iter_edges(&self) -> impl Iterator<Item = &Edge> {
        self.get_best_fit()
            .edges
            .iter()
            .chain(&self.covariates.edges)
    }
}
