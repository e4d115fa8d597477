//! Detection of conditional dependence between tests, given the diagnosis.

use nalgebra::DMatrix;

use super::encoding::EncodedColumn;
use super::measured::scale_to_unit_diagonal;
use super::moments::Residuals;
use super::sample::Sample;
use super::scale::Member;

const MAX_PANEL_SIZE: usize = 64;
/// A link between findings with more results has too many rows to estimate, or to read.
const MAX_LINKED_LEVELS: usize = 10;
/// In nats. A weaker link changes no decision, however significant it is.
const MIN_INFORMATION: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub parent: usize,
    pub child: usize,
    /// The mutual information given the diagnosis, in nats.
    pub information: f64,
}

/// Returns the z-score threshold, corrected for testing every pair of `test_count` tests.
fn compute_z_threshold(test_count: usize) -> f64 {
    (4.0 * (test_count as f64).ln()).sqrt().max(2.0)
}

/// Merges groups along the strongest links first (Kruskal's algorithm), up to `max_group_size`
/// columns each. Returns each column's group and the links used.
fn merge_groups(
    mut links: Vec<Link>,
    columns: usize,
    max_group_size: usize,
) -> (Vec<usize>, Vec<Link>) {
    let mut groups: Vec<usize> = (0..columns).collect();
    let mut sizes = vec![1; columns];
    links.sort_by(|a, b| b.information.total_cmp(&a.information));
    links.retain(|link| {
        let (a, b) = (groups[link.parent], groups[link.child]);
        let (kept, merged) = (a.min(b), a.max(b));
        let joins = kept != merged && sizes[kept] + sizes[merged] <= max_group_size;
        if joins {
            sizes[kept] += sizes[merged];
            groups
                .iter_mut()
                .filter(|group| **group == merged)
                .for_each(|group| *group = kept);
        }
        joins
    });
    (groups, links)
}

/// Returns two panel assignments: from significant correlations only, and from all pairs.
pub(crate) fn propose_groupings(sample: &Sample, members: &[Member]) -> [Vec<usize>; 2] {
    let mut scatter = DMatrix::zeros(members.len(), members.len());
    let mut pairs = scatter.clone();
    for class in Residuals::compute_by_diagnosis(sample, members) {
        scatter += class.values.transpose() * &class.values;
        pairs += class.observed.transpose() * &class.observed;
    }
    let mut correlation = scatter.zip_map(&pairs, |sum, count| sum / count.max(1.0));
    scale_to_unit_diagonal(&mut correlation);
    let (mut significant, mut all) = (Vec::new(), Vec::new());
    for (a, b) in (0..members.len()).flat_map(|b| (0..b).map(move |a| (a, b))) {
        let information = -0.5 * (1.0 - correlation[(a, b)].powi(2)).max(1e-9).ln();
        let link = Link {
            parent: members[a].0,
            child: members[b].0,
            information,
        };
        let degrees_of_freedom = pairs[(a, b)] - sample.diagnosis_count as f64 - 1.0;
        let is_significant =
            2.0 * information * degrees_of_freedom > compute_z_threshold(members.len()).powi(2);
        if is_significant && information > MIN_INFORMATION {
            significant.push(link);
        }
        all.push(link);
    }
    [significant, all].map(|links| merge_groups(links, sample.columns.len(), MAX_PANEL_SIZE).0)
}

/// The forest of strongest links between findings (Chow and Liu, 1968), parents first.
pub(crate) fn select_links(sample: &Sample, encoded: &[Option<EncodedColumn>]) -> Vec<Link> {
    let columns = encoded
        .iter()
        .enumerate()
        .filter_map(|(index, encoded)| Some((index, encoded.as_ref()?)));
    let columns: Vec<_> = columns
        .filter(|(_, c)| c.level_count <= MAX_LINKED_LEVELS)
        .collect();
    let mut links = Vec::new();
    for (index, &(child, own)) in columns.iter().enumerate() {
        for &(parent, other) in &columns[..index] {
            let joint = own.count_levels(Some(other), sample);
            let (deviance, degrees_of_freedom) =
                compute_deviance(&joint, other.level_count, own.level_count);
            let information = (deviance - degrees_of_freedom) / (2 * sample.len()) as f64;
            // A chi-squared variable's square root is nearly normal.
            let score = (2.0 * deviance).sqrt() - (2.0 * degrees_of_freedom).sqrt();
            if score > compute_z_threshold(columns.len()) && information > MIN_INFORMATION {
                links.push(Link {
                    parent,
                    child,
                    information,
                });
            }
        }
    }
    orient_from_roots(
        merge_groups(links, encoded.len(), usize::MAX).1,
        encoded.len(),
    )
}

/// The G statistic for independence within each diagnosis, and its degrees of freedom.
fn compute_deviance(joint: &[f64], state_count: usize, level_count: usize) -> (f64, f64) {
    let (mut deviance, mut degrees_of_freedom) = (0.0, 0.0);
    for table in joint.chunks(state_count * level_count) {
        let rows: Vec<f64> = table
            .chunks(level_count)
            .map(|row| row.iter().sum())
            .collect();
        let column = |level: usize| table[level..].iter().step_by(level_count).sum();
        let columns: Vec<f64> = (0..level_count).map(column).collect();
        let total: f64 = rows.iter().sum();
        for (cell, &count) in table.iter().enumerate().filter(|(_, count)| **count > 0.0) {
            let expected = rows[cell / level_count] * columns[cell % level_count] / total;
            deviance += 2.0 * count * (count / expected).ln();
        }
        let count_free_cells =
            |sums: &[f64]| sums.iter().filter(|&&sum| sum > 0.0).count().max(1) - 1;
        degrees_of_freedom += (count_free_cells(&rows) * count_free_cells(&columns)) as f64;
    }
    (deviance.max(0.0), degrees_of_freedom)
}

/// Orients each link away from the first column of its tree.
fn orient_from_roots(mut links: Vec<Link>, columns: usize) -> Vec<Link> {
    let mut directed = Vec::new();
    for root in 0..columns {
        let mut reached = vec![root];
        while let Some(parent) = reached.pop() {
            for link in links.extract_if(.., |link| link.parent == parent || link.child == parent) {
                let child = link.parent + link.child - parent;
                directed.push(Link {
                    parent,
                    child,
                    ..link
                });
                reached.push(child);
            }
        }
    }
    directed
}
