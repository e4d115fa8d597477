//! Similar sites can share one approximate H, and so one Cholesky factor.
//!
//! Factorisation is cubic in the number of effects, and every other step is quadratic. Sharing
//! changes the sampler's coordinates slightly, but not the posterior.

use std::ops::Range;

use nalgebra::DMatrix;

use super::lanes::{LANES, Lanes};
use super::problem::SamplingProblem;
use super::real::Real;

/// Groups in which the sites of each lane share an H.
pub struct Batch {
    pub groups: Range<usize>,
    /// The number of sites in each lane.
    pub site_counts: Lanes,
    /// The lower triangle of H, in row-major order.
    pub information: Vec<Lanes>,
}

/// A site's T + H at a typical T, and its inverse.
pub struct Curvature {
    pub precision: DMatrix<f64>,
    pub covariance: DMatrix<f64>,
}

/// Partitions the groups into batches, as large as the similarity of their `sites` allows. Each
/// site's `precision` is replaced by the shared one.
pub(crate) fn partition_into_batches(
    problem: &SamplingProblem,
    typical: &DMatrix<f64>,
    sites: &mut [Curvature],
) -> Vec<Batch> {
    let k = problem.effect_count;
    let (mut batches, mut pending) = (Vec::new(), Vec::<Range<usize>>::new());
    pending.push(0..problem.count_groups());
    while let Some(groups) = pending.pop() {
        let lane = |lane: usize| {
            let site_index =
                |group: usize| (lane * problem.count_groups() + group).min(problem.site_count);
            site_index(groups.start)..site_index(groups.end)
        };
        let lanes: Vec<Range<usize>> = (0..LANES)
            .map(lane)
            .filter(|lane| !lane.is_empty())
            .collect();
        let shared: Option<Vec<_>> = lanes
            .iter()
            .map(|lane| compute_shared_precision(&sites[lane.clone()]))
            .collect();
        let Some(shared) = shared else {
            let middle = groups.start.midpoint(groups.end);
            pending.extend([middle..groups.end, groups.start..middle]);
            continue;
        };
        let mut batch = Batch {
            groups,
            site_counts: Lanes::ZERO,
            information: vec![Lanes::ZERO; k * (k + 1) / 2],
        };
        for (index, (lane, precision)) in lanes.into_iter().zip(shared).enumerate() {
            batch.site_counts.0[index] = lane.len() as f64;
            let lower = (0..k).flat_map(|row| (0..=row).map(move |column| (row, column)));
            for (information, entry) in batch.information.iter_mut().zip(lower) {
                information.0[index] = precision[entry] - typical[entry];
            }
            for site in &mut sites[lane] {
                site.precision.copy_from(&precision);
            }
        }
        batches.push(batch);
    }
    batches
}

/// Returns the mean precision of `sites`, or `None` if it is too distant from their own.
fn compute_shared_precision(sites: &[Curvature]) -> Option<DMatrix<f64>> {
    /// The extra distance allowed for one site: a variance ratio of five in one direction.
    const MAX_OUTLIER_DISTANCE: f64 = 3.2;
    let (first, rest) = sites.split_first()?;
    let mean = rest
        .iter()
        .fold(first.precision.clone(), |sum, site| sum + &site.precision)
        / sites.len() as f64;
    if rest.is_empty() {
        return Some(mean);
    }
    let (k, inverse) = (mean.nrows() as f64, mean.clone().cholesky()?.inverse());
    // With more effects sharing saves more, and T's shorter steps tolerate a coarser match:
    // variances may differ by about 10% for 5 effects, rising to 30% from 16.
    let tolerance = k * (4e-4 * k * k).min(0.1);
    // The sum of λ + 1/λ − 2 over the ratios λ of one matrix to the other.
    let distances = sites
        .iter()
        .map(|site| site.precision.dot(&inverse) + site.covariance.dot(&mean) - 2.0 * k);
    let (total, max_distance) = distances.fold((0.0, 0.0), |(total, max_distance), distance| {
        (total + distance, distance.max(max_distance))
    });
    (total < tolerance * sites.len() as f64
        && max_distance < 2.0 * tolerance + MAX_OUTLIER_DISTANCE)
        .then_some(mean)
}
