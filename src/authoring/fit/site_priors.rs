//! Site priors from the multi-site model, which partially pools small sites.

use std::cmp::Reverse;

use nalgebra::DMatrix;

use super::records::Records;
use crate::progress::SilentProgress;
use crate::sites::{self, SitesError};

/// Only posterior means are needed, and the sampler continues until they converge.
const INITIAL_DRAW_COUNT: usize = 300;

/// Returns each site's prior, estimated from `rows`. A site with no such row gets `overall_prior`.
pub(crate) fn estimate_priors(
    records: &Records,
    rows: &[usize],
    overall_prior: &[f64],
) -> Result<Vec<Vec<f64>>, SitesError> {
    let sites = records.sites.as_ref().map_or(0, |sites| sites.names.len());
    let mut counts = vec![vec![0_usize; overall_prior.len()]; sites];
    for &row in rows {
        if let Some(site) = records.get_site(row) {
            counts[site][records.sample.true_diagnoses[row]] += 1;
        }
    }
    let mut priors = vec![overall_prior.to_vec(); sites];
    let observed_sites: Vec<usize> = (0..sites)
        .filter(|&site| counts[site].iter().any(|&n| n > 0))
        .collect();
    if observed_sites.len() < 2 {
        return Ok(priors);
    }

    // Effects are relative to the first level, and the most frequent is the most stable reference.
    let mut order: Vec<usize> = (0..overall_prior.len()).collect();
    order.sort_by_key(|&diagnosis| Reverse(counts.iter().map(|row| row[diagnosis]).sum::<usize>()));
    let matrix = DMatrix::from_fn(observed_sites.len(), order.len(), |row, column| {
        counts[observed_sites[row]][order[column]] as f64
    });
    let compositions =
        sites::estimate_compositions("diagnosis", matrix, INITIAL_DRAW_COUNT, &SilentProgress)?;
    for (&site, composition) in observed_sites.iter().zip(compositions) {
        for (&diagnosis, probability) in order.iter().zip(composition) {
            priors[site][diagnosis] = probability;
        }
    }
    Ok(priors)
}
