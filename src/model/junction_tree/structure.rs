//! The buckets and separator tables of a junction tree.

use std::ops::Range;

use super::rows;
use crate::model::lanes::Lanes;

#[derive(Default)]
pub struct JunctionTree {
    pub(super) width: usize,
    /// In post-order: children precede their parents.
    pub(super) buckets: Vec<Bucket>,
    pub(super) separator_tables: Vec<SeparatorTable>,
    pub members: Vec<Member>,
    /// The members' likelihoods before any finding.
    pub initial_likelihoods: Vec<Lanes>,
    pub(super) likelihood_cell_count: usize,
    pub(super) message_value_count: usize,
}

/// A variable that is a test.
pub struct Member {
    pub test: usize,
    pub(super) bucket: usize,
    /// The range of its rows in the group's likelihoods, one row for each result.
    pub cells: Range<usize>,
}

/// The clique of one variable. It stores only possible entries, sorted by the variable's state and
/// then the separator's row.
pub(super) struct Bucket {
    pub(super) separator: Vec<usize>,
    /// The index of each state's first entry.
    pub(super) state_offsets: Vec<usize>,
    /// The separator's row for each entry.
    pub(super) rows: Vec<u32>,
    /// Whether this subtree is independent of the diagnosis. If so, its table and messages store
    /// one value in each row.
    pub(super) is_shared: bool,
    pub(super) table: Vec<f64>,
    /// The index of the parent's table over this bucket's separator.
    pub(super) parent_table: usize,
    /// The indices of this bucket's separator tables. The last is over its own variable alone.
    pub(super) separator_tables: Range<usize>,
    pub(super) message: Range<usize>,
}

/// A table over some of a bucket's variables, shared by the children that have them as separator.
pub(super) struct SeparatorTable {
    /// The range of its distribution in `Scratch::marginals`.
    pub(super) cells: Range<usize>,
    /// The range of the product of its children's messages in `Scratch::incoming`.
    pub(super) incoming: Range<usize>,
    /// A larger separator table of the same bucket, which is cheaper to marginalise than the
    /// bucket.
    pub(super) source: Option<usize>,
    /// This table's row for each row of `source`, or else for each entry of the bucket.
    pub(super) row_map: Vec<u32>,
}

impl Bucket {
    #[inline(always)]
    pub(super) fn get_cells<const N: usize>(
        &self,
        entries: &Range<usize>,
        width: usize,
    ) -> &[rows::Cell<N>] {
        &rows::as_cells(&self.table)[entries.start * width..entries.end * width]
    }

    pub(super) fn get_state_entries(&self, state: usize) -> Range<usize> {
        self.state_offsets
            .get(state..)
            .and_then(|rest| rest.first_chunk())
            .map_or(0..0, |&[a, b]| a..b)
    }
}

impl JunctionTree {
    /// The index of the root's separator table, which has one row.
    pub(super) const ROOT_TABLE: usize = 0;
}
