//! Dirichlet-smoothed probability tables for discrete findings, each with at most one parent.

use super::dependence::Link;
use super::encoding::{EncodedColumn, compute_mean_grade};
use super::hidden;
use super::hyperparameters::{Hyperparameter, Hyperparameters};
use super::sample::Sample;
use crate::math::normalize_weights;

/// The candidate Dirichlet concentrations (pseudo-counts).
const CONCENTRATIONS: [f64; 8] = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0];

#[derive(Clone, Copy, PartialEq)]
pub enum Parent {
    Column(usize),
    Hidden,
}

pub struct Finding {
    pub column: usize,
    pub parent: Option<Parent>,
    pub level_count: usize,
    /// Probabilities by diagnosis, then the parent's result, then this result.
    pub table: Vec<f64>,
}

struct FindingCounts {
    column: usize,
    is_ordered: bool,
    /// By diagnosis, then result.
    counts: Vec<f64>,
    /// Each result's frequency among all patients.
    pooled: Vec<f64>,
    concentration: f64,
    link: Option<(Link, Vec<f64>)>,
    loading: Option<f64>,
}

/// The sufficient statistics of the tables, in topological order.
pub struct Counts(Vec<FindingCounts>);

impl Counts {
    pub fn new(encoded: &[Option<EncodedColumn>], sample: &Sample, links: &[Link]) -> Self {
        let is_root = |&column: &usize| links.iter().all(|link| link.child != column);
        let roots = (0..encoded.len())
            .filter(is_root)
            .map(|column| (column, None));
        let order = roots.chain(links.iter().map(|link| (link.child, Some(*link))));
        let loadings = hidden::estimate_loadings(encoded, sample);
        let tallies = order.filter_map(|(column, link)| {
            let encoded_column = encoded[column].as_ref()?;
            let counts = encoded_column.count_levels(None, sample);
            let mut pooled = vec![0.5; encoded_column.level_count];
            for row in counts.chunks(encoded_column.level_count) {
                pooled.iter_mut().zip(row).for_each(|(sum, n)| *sum += n);
            }
            normalize_weights(&mut pooled);
            let joint = |link: Link| {
                (
                    link,
                    encoded_column.count_levels(encoded[link.parent].as_ref(), sample),
                )
            };
            Some(FindingCounts {
                column,
                is_ordered: encoded_column.is_ordered,
                concentration: select_concentration(&counts, &pooled),
                link: link.map(joint),
                loading: loadings[column],
                counts,
                pooled,
            })
        });
        Self(tallies.collect())
    }

    pub(crate) fn estimate_findings(&self, hyperparameters: &Hyperparameters) -> Vec<Finding> {
        self.0
            .iter()
            .map(|tally| tally.estimate_finding(hyperparameters))
            .collect()
    }
}

impl FindingCounts {
    fn estimate_finding(&self, hyperparameters: &Hyperparameters) -> Finding {
        let level_count = self.pooled.len();
        let rows = self.counts.chunks(level_count);
        let marginals: Vec<Vec<f64>> = rows
            .map(|counts| self.estimate_marginal(counts, hyperparameters))
            .collect();
        let link = self.link.as_ref();
        let link = link.filter(|(link, _)| {
            link.information >= hyperparameters[Hyperparameter::MinLinkInformation]
        });
        let (parent, table) = match (
            self.loading
                .filter(|_| hyperparameters[Hyperparameter::Hidden] > 0.0),
            link,
        ) {
            (Some(loading), _) => {
                let rows = marginals
                    .iter()
                    .flat_map(|row| hidden::condition_on_states(row, loading));
                (Some(Parent::Hidden), rows.collect())
            }
            (None, Some((link, joint))) => (
                Some(Parent::Column(link.parent)),
                estimate_conditional_rows(
                    &marginals,
                    joint,
                    hyperparameters[Hyperparameter::LinkPooling],
                ),
            ),
            (None, None) => (None, marginals.concat()),
        };
        Finding {
            column: self.column,
            parent,
            level_count,
            table,
        }
    }

    /// Returns one diagnosis's marginal distribution of results.
    fn estimate_marginal(&self, counts: &[f64], hyperparameters: &Hyperparameters) -> Vec<f64> {
        let row = smooth_counts(
            counts,
            &self.pooled,
            self.concentration * hyperparameters[Hyperparameter::Smoothing],
        );
        if !self.is_ordered || row.len() < 3 || hyperparameters[Hyperparameter::TrendPooling] == 0.0
        {
            return row;
        }
        let patient_count = counts.iter().sum::<f64>() + 1.0;
        let counts: Vec<f64> = row
            .iter()
            .map(|probability| probability * patient_count)
            .collect();
        smooth_counts(
            &counts,
            &tilt_to_mean(&self.pooled, compute_mean_grade(&row)),
            hyperparameters[Hyperparameter::TrendPooling],
        )
    }
}

/// Returns the Dirichlet predictive distribution with mean `base` and the given `concentration`.
fn smooth_counts(counts: &[f64], base: &[f64], concentration: f64) -> Vec<f64> {
    let mut row: Vec<f64> = counts
        .iter()
        .zip(base)
        .map(|(n, b)| n + concentration * b)
        .collect();
    normalize_weights(&mut row);
    row
}

/// Returns the concentration with the highest marginal likelihood: large if the diagnoses are
/// similar.
fn select_concentration(counts: &[f64], pooled: &[f64]) -> f64 {
    let log_rising_factorial =
        |start: f64, count: f64| libm::lgamma(start + count) - libm::lgamma(start);
    let evidence = |concentration: f64| -> f64 {
        let rows = counts.chunks(pooled.len()).map(|row| {
            let cells = row
                .iter()
                .zip(pooled)
                .map(|(&n, p)| log_rising_factorial(concentration * p, n));
            cells.sum::<f64>() - log_rising_factorial(concentration, row.iter().sum())
        });
        rows.sum()
    };
    let scored = CONCENTRATIONS.map(|concentration| (evidence(concentration), concentration));
    let best = scored
        .into_iter()
        .reduce(|a, b| if b.0 > a.0 { b } else { a });
    best.map_or(1.0, |(_, concentration)| concentration)
}

/// Returns the exponential tilt of `pooled` whose mean grade is `mean`, found by bisection.
fn tilt_to_mean(pooled: &[f64], mean: f64) -> Vec<f64> {
    let mut row = pooled.to_vec();
    let mut slope: f64 = 0.0;
    for halving in 0..16 {
        let change = 4.0 * 0.5f64.powi(halving);
        slope += if compute_mean_grade(&row) < mean {
            change
        } else {
            -change
        };
        let (ratio, mut factor) = (slope.exp(), 1.0);
        for (tilted, probability) in row.iter_mut().zip(pooled) {
            *tilted = probability * factor;
            factor *= ratio;
        }
        normalize_weights(&mut row);
    }
    row
}

/// Returns a row for each diagnosis and parent level. Each is smoothed towards the diagnosis's
/// marginal times the pooled observed-to-expected ratio of the pair of levels.
fn estimate_conditional_rows(
    marginals: &[Vec<f64>],
    joint: &[f64],
    concentration: f64,
) -> Vec<f64> {
    let level_count = marginals[0].len();
    let block = joint.len() / marginals.len();
    let (mut observed, mut expected) = (vec![1.0; block], vec![1.0; block]);
    for (encoded_column, counts) in marginals.iter().zip(joint.chunks(block)) {
        for (state, row) in counts.chunks(level_count).enumerate() {
            let patient_count: f64 = row.iter().sum();
            for level in 0..level_count {
                observed[state * level_count + level] += row[level];
                expected[state * level_count + level] += patient_count * encoded_column[level];
            }
        }
    }
    let rows = joint
        .chunks(level_count)
        .enumerate()
        .flat_map(|(row, counts)| {
            let (encoded_column, start) = (
                &marginals[row * level_count / block],
                row * level_count % block,
            );
            let base = (0..level_count).map(|index| {
                encoded_column[index] * observed[start + index] / expected[start + index]
            });
            let mut base: Vec<f64> = base.collect();
            normalize_weights(&mut base);
            smooth_counts(counts, &base, concentration)
        });
    rows.collect()
}
