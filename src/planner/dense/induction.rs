//! Fills the dense array. Each cell is computed by one thread in one fixed order of elementwise
//! operations, so the result does not depend on the thread count or the SIMD width.

use std::sync::LazyLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::cells::Cells;
use super::layout::{Axis, Layout};

/// A smaller array, or part of one, is solved on one thread.
const MIN_PARALLEL_CELLS: usize = 10_000;
const MIN_THREADED_CELLS: usize = 400_000;
const LANE_COUNT: usize = 16;

/// A pool of its own: a worker of the global pool that waited here could steal a job that needs
/// this very table, and deadlock.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| ThreadPoolBuilder::new().build().ok());

pub fn solve(layout: &Layout, losses: &[Vec<f64>]) -> Cells {
    let mut cells = Cells::allocate(layout.state_count);
    let pool = (layout.state_count >= MIN_THREADED_CELLS)
        .then(|| POOL.as_ref())
        .flatten();
    let solver = Solver::new(layout, losses, pool.is_some());
    let mut fill = || solver.solve_part(&mut cells, layout.axes.len(), 0, 0, &[]);
    match pool {
        Some(pool) => std::thread::scope(|scope| drop(scope.spawn(|| pool.install(fill)))),
        None => fill(),
    }
    cells
}

struct Solver<'a> {
    layout: &'a Layout,
    losses: &'a [Vec<f64>],
    is_parallel: bool,
    /// By cell of a block: its mask of observed block axes.
    block_masks: Vec<u16>,
    /// The backups within a block, in an order in which each reads only finished cells.
    backups: Vec<Backup>,
}

/// Backs up the `stride` cells that follow `result_count` runs of as many from `start`.
#[derive(Clone, Copy)]
struct Backup {
    start: u32,
    stride: u16,
    result_count: u16,
}

/// The finished successors of a part along one of the axes above it.
#[derive(Clone, Copy)]
struct Source<'a> {
    /// The successors for result `r` start at `r * axis.stride`.
    cells: &'a [f64],
    axis: &'a Axis,
}

impl<'a> Solver<'a> {
    fn new(layout: &'a Layout, losses: &'a [Vec<f64>], is_parallel: bool) -> Self {
        let mut block_masks = vec![0];
        // Each backup comes with its dependency depth.
        let mut backups: Vec<(usize, Backup)> = Vec::new();
        for (index, axis) in layout.axes[..layout.block_axis_count].iter().enumerate() {
            let unobserved = block_masks.clone();
            block_masks = unobserved.iter().map(|mask| mask | 1 << index).collect();
            block_masks = [block_masks.repeat(axis.result_count), unobserved].concat();
            let depth = backups
                .iter()
                .map(|(depth, _)| depth + 1)
                .max()
                .unwrap_or(0);
            let lower = std::mem::take(&mut backups);
            for digit in 0..=axis.result_count {
                let delay = if digit == axis.result_count {
                    depth + 1
                } else {
                    0
                };
                let offset = (digit * axis.stride) as u32;
                backups.extend(lower.iter().map(|&(depth, backup)| {
                    let start = backup.start + offset;
                    (depth + delay, Backup { start, ..backup })
                }));
            }
            let backup = Backup {
                start: 0,
                stride: axis.stride as u16,
                result_count: axis.result_count as u16,
            };
            backups.push((depth, backup));
        }
        // Independent backups then run next to each other, and none waits for a store.
        backups.sort_by_key(|(depth, _)| *depth);
        Self {
            layout,
            losses,
            is_parallel,
            block_masks,
            backups: backups.into_iter().map(|(_, backup)| backup).collect(),
        }
    }

    /// Solves the `cells` that start at index `start` and span the lowest `axis_count` axes.
    /// `mask` has the observed axes above those, and `sources` the unobserved ones.
    fn solve_part(
        &self,
        cells: &mut [f64],
        axis_count: usize,
        start: usize,
        mask: usize,
        sources: &[Source],
    ) {
        if axis_count == self.layout.block_axis_count {
            return vectorize(
                #[inline(always)]
                || self.solve_block(cells, start, mask, sources),
            );
        }
        let axis_index = axis_count - 1;
        let axis = &self.layout.axes[axis_index];
        let shift_sources = |digit: usize| {
            let mut shifted = Vec::with_capacity(sources.len() + 1);
            shifted.extend(sources.iter().map(|source| Source {
                cells: &source.cells[digit * axis.stride..],
                axis: source.axis,
            }));
            shifted
        };
        let (observed, unobserved) = cells.split_at_mut(axis.result_count * axis.stride);
        let solve_result = |(result, part): (usize, &mut [f64])| {
            let (start, mask) = (start + result * axis.stride, mask | 1 << axis_index);
            self.solve_part(part, axis_index, start, mask, &shift_sources(result));
        };
        if self.is_parallel && observed.len() >= MIN_PARALLEL_CELLS {
            observed
                .par_chunks_mut(axis.stride)
                .enumerate()
                .for_each(solve_result);
        } else {
            observed
                .chunks_mut(axis.stride)
                .enumerate()
                .for_each(solve_result);
        }
        let mut sources = shift_sources(axis.result_count);
        sources.push(Source {
            cells: observed,
            axis,
        });
        self.solve_part(
            unobserved,
            axis_index,
            start + observed.len(),
            mask,
            &sources,
        );
    }

    #[inline(always)]
    fn solve_block(&self, cells: &mut [f64], start: usize, mask: usize, sources: &[Source]) {
        let harms = &self.layout.harms[mask..];
        if harms[0].is_infinite() {
            return cells.fill(f64::INFINITY);
        }
        for (cell, &block_mask) in cells.iter_mut().zip(&self.block_masks) {
            *cell = harms[usize::from(block_mask)];
        }
        let inner_size = self.layout.inner[0].len();
        let (outer_index, inner_start) = (start / inner_size, start % inner_size);
        let factors = self.layout.inner.iter().zip(&self.layout.outer);
        let factors: Vec<_> = factors
            .map(|(inner, outer)| (&inner[inner_start..], outer[outer_index]))
            .collect();
        let (chunks, rest) = cells.as_chunks_mut::<LANE_COUNT>();
        let rest_start = chunks.len() * LANE_COUNT;
        for (index, chunk) in chunks.iter_mut().enumerate() {
            self.initialize_cells(chunk, index * LANE_COUNT, &factors, sources);
        }
        for (index, cell) in rest.iter_mut().enumerate() {
            self.initialize_cells(
                std::array::from_mut(cell),
                rest_start + index,
                &factors,
                sources,
            );
        }
        for backup in &self.backups {
            let cells = &mut cells[backup.start as usize..];
            match (backup.stride, backup.result_count) {
                (1, 2) => back_up(cells, 1, 2),
                (3, 2) => back_up(cells, 3, 2),
                (9, 2) => back_up(cells, 9, 2),
                (stride, 2) => back_up(cells, stride.into(), 2),
                (stride, result_count) => back_up(cells, stride.into(), result_count.into()),
            }
        }
    }

    /// Replaces the harms in `cells` by the best of acting and of every test above the block.
    #[inline(always)]
    fn initialize_cells<const N: usize>(
        &self,
        cells: &mut [f64; N],
        offset: usize,
        factors: &[(&[f64], f64)],
        sources: &[Source],
    ) {
        let mut best = [f64::INFINITY; N];
        for losses in self.losses {
            let mut total = [0.0; N];
            for (&(inner, outer), loss) in factors.iter().zip(losses) {
                if *loss != 0.0 {
                    add_scaled(&mut total, &inner[offset..][..N], outer * loss);
                }
            }
            take_min(&mut best, &total);
        }
        let mut probabilities = [0.0; N];
        for &(inner, outer) in factors {
            add_scaled(&mut probabilities, &inner[offset..][..N], outer);
        }
        for lane in 0..N {
            // The floor keeps a forbidden state of probability zero at infinity, and not NaN.
            let probability = if probabilities[lane] > 1e-290 {
                probabilities[lane]
            } else {
                1e-290
            };
            best[lane] += cells[lane] * probability;
        }
        for Source { cells, axis } in sources {
            let mut total = [0.0; N];
            for result in 0..axis.result_count {
                add_scaled(
                    &mut total,
                    &cells[result * axis.stride + offset..][..N],
                    1.0,
                );
            }
            take_min(&mut best, &total);
        }
        *cells = best;
    }
}

#[inline(always)]
fn add_scaled<const N: usize>(totals: &mut [f64; N], terms: &[f64], scale: f64) {
    for lane in 0..N {
        totals[lane] += terms[lane] * scale;
    }
}

#[inline(always)]
fn take_min<const N: usize>(best: &mut [f64; N], values: &[f64; N]) {
    for lane in 0..N {
        best[lane] = if values[lane] < best[lane] {
            values[lane]
        } else {
            best[lane]
        };
    }
}

#[inline(always)]
fn back_up(cells: &mut [f64], stride: usize, result_count: usize) {
    let (observed, unobserved) =
        cells[..stride * (result_count + 1)].split_at_mut(stride * result_count);
    if result_count == 2 {
        let (first, second) = observed.split_at(stride);
        for ((cell, a), b) in unobserved.iter_mut().zip(first).zip(second) {
            // A long run would be compiled to masked stores, which are slow on some processors.
            *cell = if stride > 9 {
                cell.min(a + b)
            } else if a + b < *cell {
                a + b
            } else {
                *cell
            };
        }
        return;
    }
    for (offset, cell) in unobserved.iter_mut().enumerate() {
        let total: f64 = (0..result_count)
            .map(|result| observed[result * stride + offset])
            .sum();
        *cell = if total < *cell { total } else { *cell };
    }
}

/// Runs `job` with the widest instructions that the processor has. The `FnOnce` bound matters: a
/// closure of another kind is called through a shim that may not be inlined, and loses them.
#[inline(always)]
fn vectorize(job: impl FnOnce()) {
    pulp::Arch::new().dispatch(job);
}
