//! Message passing: collecting towards the root, and distributing marginals to the leaves.

use std::ops::Range;

use super::rows::{self, Cell, as_cells, as_cells_mut};
use super::structure::{Bucket, JunctionTree};
use crate::model::lanes::{self, LANES, Lanes, ZERO};
use crate::model::outcome::{Finding, Outcome};

/// Tables are processed in chunks of about this many cells, which fit in the L1 cache.
const CHUNK_CELL_COUNT: usize = 256;
/// A lane of a message whose sum is below this is rescaled, so that products never underflow.
const RESCALE_THRESHOLD: f64 = 1e-8;

/// Buffers reused between calls, because page faults cost more than the arithmetic.
#[derive(Default)]
pub struct Scratch {
    /// For each bucket, the entries consistent with the findings, or `None` if its subtree has
    /// none.
    consistent_entries: Vec<Option<Range<usize>>>,
    /// For each bucket, the likelihood of its subtree's findings given its separator.
    messages: Vec<f64>,
    incoming: IncomingMessages,
    /// For each separator table, its distribution given all findings.
    pub marginals: Vec<Lanes>,
    /// A separator's distribution divided by its bucket's own message.
    weights: Vec<Lanes>,
    chunk: Vec<f64>,
}

/// For each separator table, whether it has received messages, and their product.
#[derive(Default)]
struct IncomingMessages {
    has_message: Vec<bool>,
    values: Vec<f64>,
}

impl JunctionTree {
    /// Passes messages to the root, and returns the log likelihood of `findings` in each lane.
    pub(super) fn collect_messages(&self, findings: &[Finding], scratch: &mut Scratch) -> Vec<f64> {
        let last = &self.separator_tables[self.separator_tables.len() - 1];
        ensure_length(&mut scratch.messages, self.message_value_count);
        ensure_length(&mut scratch.incoming.values, last.incoming.end);
        ensure_length(&mut scratch.marginals, last.cells.end);
        ensure_length(&mut scratch.chunk, (CHUNK_CELL_COUNT + self.width) * LANES);
        scratch.incoming.has_message.clear();
        scratch
            .incoming
            .has_message
            .resize(self.separator_tables.len(), false);
        scratch.consistent_entries.clear();
        scratch.consistent_entries.resize(self.buckets.len(), None);
        for finding in findings {
            let bucket = self.members[finding.member].bucket;
            scratch.consistent_entries[bucket] = Some(match finding.outcome {
                Outcome::Level(state) => self.buckets[bucket].get_state_entries(state),
                Outcome::Value(_) => 0..0,
            });
        }
        let mut log_likelihoods = vec![0.0; self.width * LANES];
        lanes::run_vectorized(
            self.width,
            #[inline(always)]
            |width| {
                for (index, bucket) in self.buckets.iter().enumerate() {
                    match scratch.consistent_entries[index] {
                        None => {}
                        _ if bucket.is_shared => {
                            self.send_to_parent::<1>(index, scratch, &mut log_likelihoods, 1)
                        }
                        _ => self.send_to_parent::<LANES>(
                            index,
                            scratch,
                            &mut log_likelihoods,
                            width,
                        ),
                    }
                }
                if scratch.incoming.has_message[Self::ROOT_TABLE] {
                    for (log_likelihood, &root_message) in
                        log_likelihoods.iter_mut().zip(&scratch.incoming.values)
                    {
                        *log_likelihood += if root_message > 0.0 {
                            lanes::ln(root_message)
                        } else {
                            f64::NEG_INFINITY
                        };
                    }
                }
            },
        );
        log_likelihoods
    }

    /// Writes each separator table's distribution to `scratch.marginals`. Call it after
    /// [`Self::collect_messages`].
    pub(super) fn distribute_marginals(&self, scratch: &mut Scratch) {
        lanes::run_vectorized(
            self.width,
            #[inline(always)]
            |width| {
                scratch.marginals[..width].fill([1.0; LANES]);
                for (index, bucket) in self.buckets.iter().enumerate().rev() {
                    if bucket.is_shared {
                        self.compute_marginals::<1>(index, scratch, width);
                    } else {
                        self.compute_marginals::<LANES>(index, scratch, width);
                    }
                }
            },
        );
    }

    /// Returns the probability of `entry` in bucket `index` times the likelihood of its subtree's
    /// findings. Call it after [`Self::collect_messages`].
    pub(super) fn compute_entry_weight(
        &self,
        index: usize,
        entry: usize,
        diagnosis: usize,
        scratch: &mut Scratch,
    ) -> f64 {
        if !self.get_allowed_entries(index, scratch).contains(&entry) {
            return 0.0;
        }
        let (bucket, entry) = (&self.buckets[index], entry..entry + 1);
        let Scratch {
            incoming, chunk, ..
        } = scratch;
        if bucket.is_shared {
            self.multiply_incoming::<1>(bucket, entry, incoming, chunk, 1)[0][0]
        } else {
            self.multiply_incoming::<LANES>(bucket, entry, incoming, chunk, self.width)
                .as_flattened()[diagnosis]
        }
    }

    #[inline(always)]
    fn get_allowed_entries(&self, bucket: usize, scratch: &Scratch) -> Range<usize> {
        let consistent_entries = scratch.consistent_entries[bucket].clone();
        consistent_entries.unwrap_or(0..self.buckets[bucket].rows.len())
    }

    /// Returns the separator tables of `bucket` that have no `source`, and so are summed from its
    /// entries.
    #[inline(always)]
    fn list_direct_tables(&self, bucket: &Bucket) -> impl Iterator<Item = usize> {
        let separator_tables = bucket.separator_tables.clone();
        separator_tables.filter(|&table| self.separator_tables[table].source.is_none())
    }

    #[inline(always)]
    fn send_to_parent<const N: usize>(
        &self,
        index: usize,
        scratch: &mut Scratch,
        log_likelihoods: &mut [f64],
        width: usize,
    ) {
        let (bucket, allowed) = (
            &self.buckets[index],
            self.get_allowed_entries(index, scratch),
        );
        let parent = bucket.separator.first().copied();
        if let Some(parent) = parent {
            scratch.consistent_entries[parent] = Some(self.get_allowed_entries(parent, scratch));
        }
        let Scratch {
            incoming, chunk, ..
        } = scratch;
        for index in bucket.separator_tables.clone().rev() {
            let table = &self.separator_tables[index];
            if let Some(source) = table.source.filter(|_| incoming.has_message[index]) {
                let (earlier, factors) = incoming.values.split_at_mut(table.incoming.start);
                let products =
                    as_cells_mut::<N>(&mut earlier[self.separator_tables[source].incoming.clone()]);
                if !std::mem::replace(&mut incoming.has_message[source], true) {
                    products.fill([1.0; N]);
                }
                rows::gather_multiply(products, as_cells(factors), &table.row_map, width);
                rescale_lanes(products, log_likelihoods, width);
            }
        }

        let message = as_cells_mut::<N>(&mut scratch.messages[bucket.message.clone()]);
        message.fill([0.0; N]);
        if let Some(table) = take_single(
            self.list_direct_tables(bucket)
                .filter(|&table| incoming.has_message[table]),
        ) {
            let table = &self.separator_tables[table];
            let factors = as_cells(&incoming.values[table.incoming.clone()]);
            rows::scatter_products(
                (message, &bucket.rows[allowed.clone()]),
                bucket.get_cells::<N>(&allowed, width),
                (factors, &table.row_map[allowed]),
                width,
            );
        } else {
            for entries in split_into_chunks(allowed, width) {
                let terms = self.multiply_incoming(bucket, entries.clone(), incoming, chunk, width);
                rows::scatter_add(message, terms, &bucket.rows[entries], width);
            }
        }

        let products =
            &mut incoming.values[self.separator_tables[bucket.parent_table].incoming.clone()];
        let is_first = !std::mem::replace(&mut incoming.has_message[bucket.parent_table], true);
        if N > 1 {
            accumulate_message(
                as_cells_mut::<N>(products),
                message,
                is_first,
                log_likelihoods,
                width,
            );
        } else if parent.is_some_and(|parent| self.buckets[parent].is_shared) {
            accumulate_message(
                as_cells_mut::<1>(products),
                message,
                is_first,
                log_likelihoods,
                1,
            );
        } else {
            accumulate_message::<N, LANES>(
                as_cells_mut(products),
                message,
                is_first,
                log_likelihoods,
                self.width,
            );
        }
    }

    #[inline(always)]
    fn compute_marginals<const N: usize>(&self, index: usize, scratch: &mut Scratch, width: usize) {
        let (bucket, allowed) = (
            &self.buckets[index],
            self.get_allowed_entries(index, scratch),
        );
        let own_width = rows::get_row_width::<N>(width);
        let separator_tables = &self.separator_tables[bucket.separator_tables.clone()];
        let Scratch {
            incoming, chunk, ..
        } = scratch;
        let start = separator_tables[0].cells.start;
        let (earlier, own_marginals) = scratch.marginals.split_at_mut(start);
        own_marginals[..separator_tables[separator_tables.len() - 1].cells.end - start].fill(ZERO);
        let mut weights = &earlier[self.separator_tables[bucket.parent_table].cells.clone()];
        if scratch.consistent_entries[index].is_some() {
            // The separator's distribution already includes this bucket's message once.
            ensure_length(&mut scratch.weights, weights.len());
            let message = as_cells::<N>(&scratch.messages[bucket.message.clone()]);
            rows::divide_tables(&mut scratch.weights, weights, message, width);
            weights = &scratch.weights;
        }

        if let Some(index) = take_single(self.list_direct_tables(bucket)) {
            let table = &self.separator_tables[index];
            let sums = &mut own_marginals[..table.cells.len()];
            rows::scatter_products(
                (sums, &table.row_map[allowed.clone()]),
                bucket.get_cells::<N>(&allowed, own_width),
                (weights, &bucket.rows[allowed]),
                width,
            );
            // All terms of one sum share the same incoming message.
            if incoming.has_message[index] {
                let factors = as_cells::<N>(&incoming.values[table.incoming.clone()]);
                rows::combine_tables(sums, factors, width, |sum, factor| sum * factor);
            }
        } else {
            for entries in split_into_chunks(allowed, own_width) {
                let terms = self.multiply_incoming::<N>(
                    bucket,
                    entries.clone(),
                    incoming,
                    chunk,
                    own_width,
                );
                for table in self
                    .list_direct_tables(bucket)
                    .map(|table| &self.separator_tables[table])
                {
                    let sums = &mut own_marginals[table.cells.start - start..];
                    rows::scatter_products(
                        (sums, &table.row_map[entries.clone()]),
                        terms,
                        (weights, &bucket.rows[entries.clone()]),
                        width,
                    );
                }
            }
        }

        for (index, table) in bucket.separator_tables.clone().zip(separator_tables) {
            if let Some(source) = table.source {
                let (earlier, sums) = scratch.marginals.split_at_mut(table.cells.start);
                let terms = &earlier[self.separator_tables[source].cells.clone()];
                if index + 1 == bucket.separator_tables.end {
                    // The bucket's own variable varies slowest in every separator table.
                    let states = sums[..table.cells.len()].chunks_exact_mut(width);
                    let chunk_length = terms.len() / states.len();
                    for (sums, terms) in states.zip(terms.chunks_exact(chunk_length)) {
                        rows::sum_rows(sums, terms, width);
                    }
                } else {
                    rows::scatter_add(sums, terms, &table.row_map, width);
                }
            }
        }
    }

    /// Returns `entries` of `bucket` times its incoming messages. The product is written to
    /// `chunk`, unless there are no messages.
    #[inline(always)]
    fn multiply_incoming<'a, const N: usize>(
        &self,
        bucket: &'a Bucket,
        entries: Range<usize>,
        incoming: &IncomingMessages,
        chunk: &'a mut [f64],
        width: usize,
    ) -> &'a [Cell<N>] {
        let cells = bucket.get_cells(&entries, width);
        let informative = self
            .list_direct_tables(bucket)
            .filter(|&table| incoming.has_message[table]);
        let mut informative = informative
            .map(|table| &self.separator_tables[table])
            .peekable();
        if informative.peek().is_none() {
            return cells;
        }
        let chunk = &mut as_cells_mut(chunk)[..cells.len()];
        chunk.copy_from_slice(cells);
        for table in informative {
            let factors = as_cells(&incoming.values[table.incoming.clone()]);
            rows::gather_multiply(chunk, factors, &table.row_map[entries.clone()], width);
        }
        chunk
    }
}

fn ensure_length<T: Clone + Default>(buffer: &mut Vec<T>, size: usize) {
    if buffer.len() < size {
        buffer.resize(size, T::default());
    }
}

#[inline(always)]
fn take_single<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

#[inline(always)]
fn split_into_chunks(entries: Range<usize>, width: usize) -> impl Iterator<Item = Range<usize>> {
    let (size, end) = (CHUNK_CELL_COUNT / width + 1, entries.end);
    entries
        .step_by(size)
        .map(move |start| start..end.min(start + size))
}

/// Multiplies `message` into `products`, or initialises `products` with it if `is_first`.
#[inline(always)]
fn accumulate_message<const N: usize, const M: usize>(
    products: &mut [Cell<M>],
    message: &[Cell<N>],
    is_first: bool,
    log_likelihoods: &mut [f64],
    width: usize,
) {
    if is_first {
        rows::combine_tables(products, message, width, |_, new| new);
    } else {
        rows::combine_tables(products, message, width, |old, new| old * new);
    }
    rescale_lanes(products, log_likelihoods, width);
}

/// Normalises each lane whose sum is below `RESCALE_THRESHOLD`, and adds the log of that sum to the
/// `log_likelihoods` of the lane's diagnoses.
#[inline(always)]
fn rescale_lanes<const N: usize>(cells: &mut [Cell<N>], log_likelihoods: &mut [f64], width: usize) {
    let is_above_threshold = |row: &[Cell<N>]| {
        row.as_flattened()
            .iter()
            .all(|&value| value >= RESCALE_THRESHOLD)
    };
    if cells.get(..width).is_some_and(is_above_threshold) {
        return;
    }
    for block in 0..width {
        let column = cells[block..].iter().step_by(width);
        let totals = column.fold([0.0; N], |sum, cell| lanes::add(sum, *cell));
        for (lane, total) in totals.into_iter().enumerate() {
            if total < RESCALE_THRESHOLD && total > 0.0 {
                for log_likelihood in log_likelihoods[block * N + lane..]
                    .iter_mut()
                    .step_by(N * width)
                {
                    *log_likelihood += total.ln();
                }
                for cell in cells[block..].iter_mut().step_by(width) {
                    cell[lane] /= total;
                }
            }
        }
    }
}
