//! Builds a junction tree from a group's factors.

use std::cmp::Reverse;
use std::ops::Range;

use super::elimination::Elimination;
use super::rows;
use super::structure::{Bucket, JunctionTree, Member, SeparatorTable};
use crate::model::lanes::{self, LANES, Lanes, ZERO};

/// A row for each combination of the variables in `scope`, the last varying fastest.
pub struct Factor {
    pub scope: Vec<usize>,
    pub cells: Vec<Lanes>,
}

/// Variables are numbered in their order of elimination, so a bucket's own variable comes first
/// in its scope, and its parent's second.
struct TreeLayout {
    states: Vec<usize>,
    scopes: Vec<Vec<usize>>,
    width: usize,
}

impl TreeLayout {
    fn count_rows(&self, scope: &[usize]) -> usize {
        scope
            .iter()
            .map(|&variable| self.states[variable])
            .product()
    }

    /// Returns, for each row of a table over `scope`, the matching row of a table over `subset`.
    fn compute_projection(&self, scope: &[usize], subset: &[usize]) -> Vec<u32> {
        let mut row_map = Vec::with_capacity(self.count_rows(scope));
        row_map.push(0);
        for variable in scope.iter().rev() {
            let position = subset.iter().position(|other| other == variable);
            let stride = position.map_or(0, |index| self.count_rows(&subset[index + 1..])) as u32;
            let block_length = row_map.len();
            for index in 0..block_length * (self.states[*variable] - 1) {
                row_map.push(row_map[index] + stride);
            }
        }
        row_map
    }

    /// Returns each variable's distribution given its separator, and the sum of the product of
    /// `factors`.
    fn compute_conditionals(&self, factors: Vec<Factor>) -> (Vec<Vec<Lanes>>, Vec<Lanes>) {
        let width = self.width;
        let mut pending_factors: Vec<Vec<Factor>> =
            self.scopes.iter().map(|_| Vec::new()).collect();
        for factor in factors {
            pending_factors[factor.scope.iter().copied().min().unwrap_or(0)].push(factor);
        }
        let (mut tables, mut total) = (Vec::new(), Vec::new());
        for (variable, scope) in self.scopes.iter().enumerate() {
            let mut table = vec![[1.0; LANES]; self.count_rows(scope) * width];
            for factor in std::mem::take(&mut pending_factors[variable]) {
                let row_map = self.compute_projection(scope, &factor.scope);
                rows::gather_multiply(&mut table, &factor.cells, &row_map, width);
            }
            let mut sums = vec![ZERO; table.len() / self.states[variable]];
            for slice in table.chunks_exact(sums.len()) {
                lanes::add_row(&mut sums, slice);
            }
            for slice in table.chunks_exact_mut(sums.len()) {
                for (cell, sum) in slice.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                    *cell = lanes::divide_or_zero(*cell, *sum);
                }
            }
            tables.push(table);
            match scope.get(1) {
                Some(&parent) => pending_factors[parent].push(Factor {
                    scope: scope[1..].to_vec(),
                    cells: sums,
                }),
                None => total = sums,
            }
        }
        (tables, total)
    }

    /// Returns the distinct separators of `children`, largest first, then the scope of `variable`
    /// alone.
    fn list_separator_scopes<'a>(
        &'a self,
        variable: usize,
        children: &[usize],
    ) -> Vec<&'a [usize]> {
        let separators = children.iter().map(|&child| &self.scopes[child][1..]);
        let mut scopes: Vec<_> = separators.chain([&self.scopes[variable][..1]]).collect();
        scopes.sort_by_key(|scope| (Reverse((self.count_rows(scope), scope.len())), *scope));
        scopes.dedup();
        scopes
    }
}

/// Reserves the next `length` elements of a scratch buffer, and advances `used`.
fn reserve_range(used: &mut usize, length: usize) -> Range<usize> {
    *used += length;
    *used - length..*used
}

/// Removes the rows of `table` that are impossible under every diagnosis, and returns the original
/// indices of the others. `reachable` is positive where a row of the separator is possible.
fn prune_rows(table: &mut Vec<Lanes>, reachable: &[Lanes], width: usize) -> Vec<u32> {
    let mut kept_rows = Vec::new();
    let separator_row = reachable.chunks_exact(width).cycle();
    for (index, separator_row) in (0..table.len() / width).zip(separator_row) {
        let row = lanes::get_row_mut(table, index, width).as_flattened_mut();
        let mut is_possible = false;
        for (cell, separator_row) in row.iter_mut().zip(separator_row.as_flattened()) {
            *cell = if *separator_row > 0.0 { *cell } else { 0.0 };
            is_possible |= *cell > 0.0;
        }
        if is_possible {
            table.copy_within(index * width..(index + 1) * width, kept_rows.len() * width);
            kept_rows.push(index as u32);
        }
    }
    table.truncate(kept_rows.len() * width);
    table.shrink_to_fit();
    kept_rows
}

/// Returns a shared row's value: pruning keeps it in the reachable lanes and zeroes the others.
fn find_row_max(row: &[Lanes]) -> f64 {
    row.as_flattened().iter().copied().fold(0.0, f64::max)
}

impl JunctionTree {
    /// `variables` gives the state count and optional test index of each variable; they must be
    /// connected. Also returns the sum of the product of `factors` under each diagnosis.
    pub fn build(
        variables: &[(usize, Option<usize>)],
        mut factors: Vec<Factor>,
        order: &Elimination,
        width: usize,
    ) -> (Self, Vec<Lanes>) {
        let mut elimination_indices = vec![0; variables.len()];
        for (index, (variable, _)) in order.steps.iter().enumerate() {
            elimination_indices[*variable] = index;
        }
        for variable in factors.iter_mut().flat_map(|factor| &mut factor.scope) {
            *variable = elimination_indices[*variable];
        }
        let scope = |(variable, neighbours): &(usize, Vec<usize>)| {
            let mut scope: Vec<usize> = neighbours
                .iter()
                .chain([variable])
                .map(|&v| elimination_indices[v])
                .collect();
            scope.sort_unstable();
            scope
        };
        let layout = TreeLayout {
            states: order.steps.iter().map(|(v, _)| variables[*v].0).collect(),
            scopes: order.steps.iter().map(scope).collect(),
            width,
        };
        let (tables, total) = layout.compute_conditionals(factors);
        let mut tree = Self::link_buckets(&layout, tables);
        for (&(states, test), &bucket) in variables.iter().zip(&elimination_indices) {
            if let Some(test) = test {
                let cells = reserve_range(&mut tree.likelihood_cell_count, states * width);
                tree.members.push(Member {
                    test,
                    bucket,
                    cells,
                });
            }
        }
        tree.initial_likelihoods = tree.condition_on_findings(&[]).1;
        (tree, total)
    }

    /// Lays out the buckets from the root to the leaves.
    fn link_buckets(layout: &TreeLayout, tables: Vec<Vec<Lanes>>) -> Self {
        let width = layout.width;
        let mut children = vec![Vec::new(); tables.len()];
        for (child, scope) in layout.scopes.iter().enumerate() {
            if let Some(&parent) = scope.get(1) {
                children[parent].push(child);
            }
        }
        let mut shared = Vec::new();
        for (table, children) in tables.iter().zip(&children) {
            let is_constant =
                |row: &[Lanes]| row.as_flattened().iter().all(|&cell| cell == row[0][0]);
            let are_children_shared = children.iter().all(|&child| shared[child]);
            shared.push(are_children_shared && table.chunks_exact(width).all(is_constant));
        }
        let mut incoming_value_count = 0;
        let mut tree = Self {
            width,
            separator_tables: vec![SeparatorTable {
                cells: 0..width,
                incoming: reserve_range(&mut incoming_value_count, width * LANES),
                source: None,
                row_map: Vec::new(),
            }],
            ..Self::default()
        };
        let mut reachable = vec![[1.0; LANES]; width];
        let mut parent_tables = vec![Self::ROOT_TABLE; tables.len()];
        for (variable, mut table) in tables.into_iter().enumerate().rev() {
            let scope = &layout.scopes[variable];
            let separator = tree.separator_tables[parent_tables[variable]].cells.clone();
            let kept_rows = prune_rows(&mut table, &reachable[separator.clone()], width);
            let is_shared = shared[variable];
            let values_per_row = if is_shared { 1 } else { width * LANES };
            let first_table = tree.separator_tables.len();
            let separator_scopes = layout.list_separator_scopes(variable, &children[variable]);
            for (index, subset) in separator_scopes.iter().enumerate() {
                let projection = layout.compute_projection(scope, subset);
                let mut row_map: Vec<u32> = kept_rows
                    .iter()
                    .map(|&row| projection[row as usize])
                    .collect();
                let start = reachable.len();
                reachable.resize(start + layout.count_rows(subset) * width, ZERO);
                rows::scatter_add(&mut reachable[start..], &table, &row_map, width);
                let covers = |larger: &&[usize]| subset.iter().all(|v| larger.contains(v));
                let source = separator_scopes[..index].iter().rposition(covers);
                if let Some(source) = source {
                    row_map = layout.compute_projection(separator_scopes[source], subset);
                }
                tree.separator_tables.push(SeparatorTable {
                    cells: start..reachable.len(),
                    incoming: reserve_range(
                        &mut incoming_value_count,
                        layout.count_rows(subset) * values_per_row,
                    ),
                    source: source.map(|source| first_table + source),
                    row_map,
                });
            }
            for &child in &children[variable] {
                let table_offset = separator_scopes
                    .iter()
                    .position(|subset| *subset == &layout.scopes[child][1..]);
                parent_tables[child] = first_table + table_offset.unwrap_or_default();
            }
            let separator_rows = (separator.len() / width) as u32;
            let start =
                |state| kept_rows.partition_point(|&row| row < state as u32 * separator_rows);
            tree.buckets.push(Bucket {
                separator: scope[1..].to_vec(),
                state_offsets: (0..=layout.states[variable]).map(start).collect(),
                rows: kept_rows.iter().map(|row| row % separator_rows).collect(),
                is_shared,
                table: if is_shared {
                    table.chunks_exact(width).map(find_row_max).collect()
                } else {
                    table.into_flattened()
                },
                parent_table: parent_tables[variable],
                separator_tables: first_table..tree.separator_tables.len(),
                message: reserve_range(
                    &mut tree.message_value_count,
                    separator_rows as usize * values_per_row,
                ),
            });
        }
        tree.buckets.reverse();
        tree
    }
}
