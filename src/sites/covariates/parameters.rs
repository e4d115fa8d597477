//! Arranges the draws and graph links of the covariate model's parameters.

use crate::sites::parameter::Link;

/// Transposes `chains`, whose draws are rows of `width` values, into one vector for each parameter.
pub(crate) fn group_draws_by_parameter(chains: &[&[f32]], width: usize) -> Vec<Vec<f32>> {
    let column = |index: usize| {
        chains
            .iter()
            .flat_map(|chain| chain.iter().skip(index).step_by(width))
            .copied()
            .collect()
    };
    (0..width).map(column).collect()
}

/// Returns every pair of `vertices`, with the lower index first.
pub(crate) fn list_pairwise_links(vertices: impl Iterator<Item = usize>) -> Vec<Link> {
    let vertices: Vec<usize> = vertices.collect();
    let from = |&lower: &usize| {
        vertices
            .iter()
            .filter(move |&&higher| lower < higher)
            .map(move |&higher| (lower, higher))
    };
    vertices.iter().flat_map(from).collect()
}
