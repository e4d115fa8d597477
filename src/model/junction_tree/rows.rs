//! Gather, scatter and element-wise operations on tables whose rows are matched by an index map.
//!
//! A row is `width` cells of `N` values: one lane for each diagnosis or, if `N` and `width` are 1,
//! a single value shared by all diagnoses.

use std::array::from_fn;

use crate::model::lanes::{Lanes, ZERO, add, divide_or_zero, get_row, get_row_mut, mul};

pub type Cell<const N: usize> = [f64; N];

#[inline(always)]
pub(crate) fn as_cells<const N: usize>(values: &[f64]) -> &[Cell<N>] {
    values.as_chunks().0
}

#[inline(always)]
pub(crate) fn as_cells_mut<const N: usize>(values: &mut [f64]) -> &mut [Cell<N>] {
    values.as_chunks_mut().0
}

/// Returns the cell count of a row: 1 if the diagnoses share one value, and otherwise `width`.
#[inline(always)]
pub(crate) fn get_row_width<const N: usize>(width: usize) -> usize {
    if N == 1 { 1 } else { width }
}

/// Returns the cell of `row` for `block`, broadcasting a shared value to every lane.
#[inline(always)]
fn broadcast_cell<const N: usize, const M: usize>(row: &[Cell<N>], block: usize) -> Cell<M> {
    let cell = row[if N == 1 { 0 } else { block }];
    from_fn(|lane| cell[lane % N])
}

/// Applies `operation` element-wise to `table` and `other`, which have the same rows, in place.
#[inline(always)]
pub(crate) fn combine_tables<const N: usize, const M: usize>(
    table: &mut [Cell<M>],
    other: &[Cell<N>],
    width: usize,
    operation: impl Fn(f64, f64) -> f64,
) {
    let chunk_length = if N == M { 1 } else { width };
    for (cells, other) in table.chunks_exact_mut(chunk_length).zip(other) {
        for cell in cells {
            *cell = from_fn(|lane| operation(cell[lane], other[lane % N]));
        }
    }
}

/// Writes `dividends / divisors` to `quotients`. All three have the same rows.
#[inline(always)]
pub(crate) fn divide_tables<const N: usize>(
    quotients: &mut [Lanes],
    dividends: &[Lanes],
    divisors: &[Cell<N>],
    width: usize,
) {
    let chunk_length = if N == 1 { width } else { 1 };
    let pairs = quotients
        .chunks_exact_mut(chunk_length)
        .zip(dividends.chunks_exact(chunk_length));
    for ((quotients, dividends), divisor) in pairs.zip(divisors) {
        let inverse = divisor.map(|divisor| divide_or_zero(1.0, divisor));
        for (quotient, dividend) in quotients.iter_mut().zip(dividends) {
            *quotient = mul(*dividend, broadcast_cell(&[inverse], 0));
        }
    }
}

/// Adds row `i` of `terms` to row `map[i]` of `sums`.
#[inline(always)]
pub(crate) fn scatter_add<const N: usize>(
    sums: &mut [Cell<N>],
    terms: &[Cell<N>],
    row_map: &[u32],
    width: usize,
) {
    for (terms, &to) in terms.chunks_exact(width).zip(row_map) {
        for (sum, term) in get_row_mut(sums, to as usize, width).iter_mut().zip(terms) {
            *sum = add(*sum, *term);
        }
    }
}

/// Adds row `i` of `table` times row `from[i]` of `factors` to row `to[i]` of `sums`.
#[inline(always)]
pub(crate) fn scatter_products<const N: usize, const M: usize>(
    (sums, to): (&mut [Cell<M>], &[u32]),
    table: &[Cell<N>],
    (factors, from): (&[Cell<M>], &[u32]),
    width: usize,
) {
    for ((cells, &to), &from) in table
        .chunks_exact(get_row_width::<N>(width))
        .zip(to)
        .zip(from)
    {
        let sums = get_row_mut(sums, to as usize, width);
        let factors = get_row(factors, from as usize, width);
        for block in 0..width {
            sums[block] = add(
                sums[block],
                mul(broadcast_cell(cells, block), factors[block]),
            );
        }
    }
}

/// Sets `sums` to the sum of the rows of `table`. Unlike [`scatter_add`], it accumulates in
/// registers.
#[inline(always)]
pub(crate) fn sum_rows(sums: &mut [Lanes], table: &[Lanes], width: usize) {
    for (block, sum) in sums.iter_mut().enumerate() {
        let rows = table.chunks_exact(width);
        *sum = rows.fold(ZERO, |sum, row| add(sum, row[block]));
    }
}

/// Multiplies row `i` of `products` by row `map[i]` of `factors`.
#[inline(always)]
pub(crate) fn gather_multiply<const N: usize>(
    products: &mut [Cell<N>],
    factors: &[Cell<N>],
    row_map: &[u32],
    width: usize,
) {
    for (products, &from) in products.chunks_exact_mut(width).zip(row_map) {
        for (product, factor) in products
            .iter_mut()
            .zip(get_row(factors, from as usize, width))
        {
            *product = mul(*product, *factor);
        }
    }
}
