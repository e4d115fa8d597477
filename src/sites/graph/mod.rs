//! The chain graph: which edges the draws support, and which of those are firm.

mod parse;

use std::collections::BTreeMap;
use std::fmt;

use nalgebra::{DMatrix, DVector};
use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use super::data::Data;
use super::parameter::{Link, Parameter};

pub(crate) use parse::UserGraph;

/// The probability of any false firm edge: 5% for the whole graph, halved between the responses'
/// model and the covariates'.
const FAMILYWISE_ERROR_RATE: f64 = 0.025;

/// An edge for which some coefficient's 95% HPD interval excludes zero.
#[derive(Clone, Debug)]
pub struct Edge {
    pub from: String,
    pub to: String,
    /// From a covariate to a response.
    pub directed: bool,
    /// Its joint test passes, after Holm's correction for the number of possible edges.
    pub firm: bool,
    /// Of the test that all its coefficients are zero, before that correction.
    pub p_value: f64,
    /// The index, among its model's parameters, of its simplest coefficient whose interval excludes
    /// zero.
    pub representative_parameter: usize,
    pub(crate) link: Link,
}

impl fmt::Display for Edge {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.directed { "->" } else { "--" };
        write!(out, "{} {sign} {}", self.from, self.to)
    }
}

/// `residual_site_count` is the number of sites minus the columns fitted to them.
pub(crate) fn select_edges(
    data: &Data,
    parameters: &[Parameter],
    residual_site_count: usize,
) -> Vec<Edge> {
    let mut candidates: BTreeMap<Link, Vec<usize>> = BTreeMap::new();
    for (index, parameter) in parameters.iter().enumerate() {
        for &link in &parameter.links {
            candidates.entry(link).or_default().push(index);
        }
    }
    let test = |members: &Vec<usize>| {
        compute_joint_p_value(
            &members
                .iter()
                .map(|&index| &parameters[index])
                .collect::<Vec<_>>(),
            residual_site_count,
        )
    };
    let p_values: Vec<f64> = candidates.values().map(test).collect();
    let threshold = compute_holm_threshold(&p_values);
    let (names, covariates) = (data.list_vertex_names(), data.design.covariates.len());
    let edge = |(((from, to), members), p_value): ((Link, Vec<usize>), f64)| {
        let z_score = |&index: &usize| {
            (parameters[index].estimate.mean / parameters[index].estimate.sd).abs()
        };
        let order = |&index: &usize| parameters[index].links.len();
        let compare = |a: &usize, b: &usize| {
            (order(b).cmp(&order(a))).then(z_score(a).total_cmp(&z_score(b)))
        };
        let significant = members
            .into_iter()
            .filter(|&index| parameters[index].estimate.excludes_zero());
        Some(Edge {
            representative_parameter: significant.max_by(compare)?,
            from: names[from].to_owned(),
            to: names[to].to_owned(),
            directed: from < covariates && to >= covariates,
            firm: p_value <= threshold,
            p_value,
            link: (from, to),
        })
    };
    candidates
        .into_iter()
        .zip(p_values)
        .filter_map(edge)
        .collect()
}

/// Wald's test on the posterior mean and covariance. With few sites the posterior is more like
/// Student's t than a normal, so the statistic is referred to F and not to χ².
fn compute_joint_p_value(members: &[&Parameter], residual_site_count: usize) -> f64 {
    let (size, count) = (members.len(), members[0].draws.len());
    let means = DVector::from_iterator(size, members.iter().map(|member| member.estimate.mean));
    let centred = DMatrix::from_fn(size, count, |row, draw| {
        f64::from(members[row].draws[draw]) - means[row]
    });
    let covariance = &centred * centred.transpose() / (count - 1) as f64;
    let Some(factor) = covariance.cholesky() else {
        return 1.0;
    };
    // The inverse of an estimated covariance is too large by a known factor.
    let effective = members
        .iter()
        .map(|member| member.estimate.ess_bulk)
        .sum::<f64>()
        / size as f64;
    let unbiased = (1.0 - (size + 1) as f64 / effective.min(count as f64)).max(0.0);
    let degrees_of_freedom = residual_site_count.max(1) as f64 + 2.0;
    let statistic = unbiased * means.dot(&factor.solve(&means)) / size as f64 * degrees_of_freedom
        / (degrees_of_freedom - 2.0);
    FisherSnedecor::new(size as f64, degrees_of_freedom).map_or(1.0, |f| f.sf(statistic))
}

/// The largest p-value that Holm's procedure accepts, or -1 if it accepts none.
fn compute_holm_threshold(p_values: &[f64]) -> f64 {
    let mut sorted = p_values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let passing = sorted.iter().zip((1..=sorted.len()).rev());
    let passing =
        passing.take_while(|&(p_value, left)| p_value * left as f64 <= FAMILYWISE_ERROR_RATE);
    passing.last().map_or(-1.0, |(&p_value, _)| p_value)
}

/// Returns the connected components of the vertices below `count`. `adjacent` is called with the
/// lower index first.
pub(crate) fn find_components(
    count: usize,
    adjacent: impl Fn(usize, usize) -> bool,
) -> Vec<Vec<usize>> {
    let mut components: Vec<Vec<usize>> = Vec::new();
    for vertex in 0..count {
        let neighbours = components.extract_if(.., |component| {
            component.iter().any(|&other| adjacent(other, vertex))
        });
        let mut merged: Vec<usize> = neighbours.flatten().chain([vertex]).collect();
        merged.sort_unstable();
        components.push(merged);
    }
    components.sort();
    components
}

/// Why a model is not preservative. Each `pair` is the names of two responses.
#[derive(Clone, Debug)]
pub enum PreservationFailure {
    ConnectedButNotAdjacent { pair: [String; 2] },
    UnsharedParent { pair: [String; 2], parent: String },
    SharedRandomEffects { pair: [String; 2] },
}

/// A preservative model's graph still holds once the random effects are integrated out.
/// `connected_sets` lists the sets of responses that the model's random effects connect.
pub(crate) fn find_preservation_failure(
    data: &Data,
    links: &[Link],
    connected_sets: &[&[usize]],
) -> Option<PreservationFailure> {
    let (names, first) = (data.list_vertex_names(), data.design.covariates.len());
    let adjacent = |a: usize, b: usize| links.contains(&(first + a, first + b));
    let name_pair = |a: usize, b: usize| [a, b].map(|response| names[first + response].to_owned());
    let components = find_components(data.responses.len(), adjacent);
    for component in &components {
        for (index, &b) in component.iter().enumerate() {
            for &a in &component[..index] {
                if !adjacent(a, b) {
                    return Some(PreservationFailure::ConnectedButNotAdjacent {
                        pair: name_pair(a, b),
                    });
                }
                let is_parent =
                    |covariate, response| links.contains(&(covariate, first + response));
                if let Some(parent) =
                    (0..first).find(|&covariate| is_parent(covariate, a) != is_parent(covariate, b))
                {
                    return Some(PreservationFailure::UnsharedParent {
                        pair: name_pair(a, b),
                        parent: names[parent].to_owned(),
                    });
                }
            }
        }
    }
    connected_sets.iter().find_map(|responses| {
        let component = components
            .iter()
            .find(|component| component.contains(&responses[0]))?;
        let unconnected = responses
            .iter()
            .find(|response| !component.contains(response))?;
        Some(PreservationFailure::SharedRandomEffects {
            pair: name_pair(responses[0], *unconnected),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holm_threshold_stops_at_first_failure() {
        assert_eq!(compute_holm_threshold(&[0.02, 0.005, 0.015]), 0.005);
        assert_eq!(compute_holm_threshold(&[0.02, 0.005, 0.01]), 0.02);
        assert_eq!(compute_holm_threshold(&[0.015, 0.02]), -1.0);
    }

    #[test]
    fn components_merge_through_later_vertex() {
        let adjacent = |a, b| [(0, 3), (2, 3)].contains(&(a, b));
        assert_eq!(find_components(4, adjacent), [vec![0, 2, 3], vec![1]]);
    }
}
