//! Arithmetic on rows that hold one number for each diagnosis.
//!
//! Every function here is inlined into [`run_vectorized`], where the compiler may use the
//! processor's widest SIMD instructions. There is no fused multiply-add, so results do not depend
//! on the instruction set.

use std::array::from_fn;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};
use std::hint::black_box;

pub(crate) const LANES: usize = 4;
/// The values of four diagnoses. A row is `width` of these, padded with zeros.
pub type Lanes = [f64; LANES];
pub(crate) const ZERO: Lanes = [0.0; LANES];

pub(crate) fn compute_width(diagnosis_count: usize) -> usize {
    diagnosis_count.div_ceil(LANES)
}

pub(crate) fn pad_row(values: impl IntoIterator<Item = f64>, width: usize) -> Vec<Lanes> {
    let mut row = vec![ZERO; width];
    let cells = row.as_flattened_mut().iter_mut();
    cells.zip(values).for_each(|(cell, value)| *cell = value);
    row
}

/// Calls `kernel` with `width` under runtime SIMD dispatch. Widths 1 to 3 get specialised code.
#[inline(always)]
pub(crate) fn run_vectorized<R>(width: usize, kernel: impl FnOnce(usize) -> R) -> R {
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || match width {
            1 => kernel(1),
            2 => kernel(2),
            3 => kernel(3),
            _ => kernel(width),
        },
    )
}

#[inline(always)]
pub fn add<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    from_fn(|lane| a[lane] + b[lane])
}

#[inline(always)]
pub(crate) fn mul<const N: usize>(a: [f64; N], b: [f64; N]) -> [f64; N] {
    from_fn(|lane| a[lane] * b[lane])
}

#[inline(always)]
pub(crate) fn get_row<T>(rows: &[T], index: usize, width: usize) -> &[T] {
    &rows[index * width..][..width]
}

#[inline(always)]
pub(crate) fn get_row_mut<T>(rows: &mut [T], index: usize, width: usize) -> &mut [T] {
    &mut rows[index * width..][..width]
}

#[inline(always)]
pub fn add_row(sums: &mut [Lanes], terms: &[Lanes]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum = add(*sum, *term);
    }
}

#[inline(always)]
pub(crate) fn multiply_row(products: &mut [Lanes], factors: &[Lanes]) {
    for (product, factor) in products.iter_mut().zip(factors) {
        *product = mul(*product, *factor);
    }
}

/// Returns `dividend / divisor`, with 0 / 0 defined as 0.
#[inline(always)]
pub(crate) fn divide_or_zero(dividend: f64, divisor: f64) -> f64 {
    dividend / clamp_min(divisor, f64::MIN_POSITIVE)
}

#[inline(always)]
pub(crate) fn sum_lanes(lanes: Lanes) -> f64 {
    (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])
}

/// Sets each element of `products` to the dot product of the same row of `rows` with `weights`.
#[inline(always)]
pub(crate) fn compute_dot_products(products: &mut [f64], rows: &[Lanes], weights: &[Lanes]) {
    // One row from each quarter gives four independent accumulators and memory streams.
    let (width, quarter) = (weights.len(), products.len() / 4);
    for index in 0..quarter {
        let (a, b) = (
            get_row(rows, index, width),
            get_row(rows, index + quarter, width),
        );
        let (c, d) = (
            get_row(rows, index + 2 * quarter, width),
            get_row(rows, index + 3 * quarter, width),
        );
        let mut sums = [ZERO; 4];
        for (block, &weight) in weights.iter().enumerate() {
            sums[0] = add(sums[0], mul(a[block], weight));
            sums[1] = add(sums[1], mul(b[block], weight));
            sums[2] = add(sums[2], mul(c[block], weight));
            sums[3] = add(sums[3], mul(d[block], weight));
        }
        for (part, sum) in sums.into_iter().enumerate() {
            // `black_box` stops the compiler from vectorising across rows instead of across lanes.
            let sum = if width > 1 { black_box(sum) } else { sum };
            products[index + part * quarter] = sum_lanes(sum);
        }
    }
    for (index, product) in products.iter_mut().enumerate().skip(4 * quarter) {
        let pairs = get_row(rows, index, width).iter().zip(weights);
        *product = sum_lanes(pairs.fold(ZERO, |sum, (cell, weight)| add(sum, mul(*cell, *weight))));
    }
}

/// Returns the larger of `x` and `min` in one instruction; `f64::max` takes three to handle NaN.
#[inline(always)]
pub(crate) fn clamp_min(x: f64, min: f64) -> f64 {
    if x > min { x } else { min }
}

/// Adding this to a small integer stores that integer in the low mantissa bits.
const TWO_TO_52: f64 = (1u64 << 52) as f64;

/// Returns the logarithm of a positive normal `x`, accurate to 1e-15, without branching.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    // x = 2^power * m with m in [1/√2, √2), and ln m = 2 atanh((m - 1) / (m + 1)).
    let low = FRAC_1_SQRT_2.to_bits();
    let bits = x.to_bits() + (1f64.to_bits() - low);
    let power = f64::from_bits(TWO_TO_52.to_bits() | bits >> 52) - (TWO_TO_52 + 1023.0);
    let m = f64::from_bits((bits & ((1 << 52) - 1)) + low);
    let s = (m - 1.0) / (m + 1.0);
    let s2 = s * s;
    let s4 = s2 * s2;
    let even = 2.0 + s4 * (2.0 / 5.0 + s4 * (2.0 / 9.0 + s4 * (2.0 / 13.0 + s4 * (2.0 / 17.0))));
    let odd = 2.0 / 3.0 + s4 * (2.0 / 7.0 + s4 * (2.0 / 11.0 + s4 * (2.0 / 15.0)));
    power * LN_2 + s * (even + s2 * odd)
}

#[inline(always)]
pub(crate) fn x_ln_x(x: f64) -> f64 {
    x * ln(clamp_min(x, f64::MIN_POSITIVE))
}

/// Returns the exponential to nine significant digits, without branching. It is zero for `x` ≤
/// -500.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const ROUNDING_OFFSET: f64 = TWO_TO_52 + 1023.0;
    let shifted = x * LOG2_E + ROUNDING_OFFSET;
    let r = x - (shifted - ROUNDING_OFFSET) * LN_2;
    let r2 = r * r;
    let even = 1.0 + r2 * (0.5 + r2 * (1.0 / 24.0 + r2 * (1.0 / 720.0 + r2 * (1.0 / 40320.0))));
    let odd = 1.0 + r2 * (1.0 / 6.0 + r2 * (1.0 / 120.0 + r2 * (1.0 / 5040.0)));
    let value = (even + r * odd) * f64::from_bits(shifted.to_bits() << 52);
    if x > -500.0 { value } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ln_and_exp_match_standard_library() {
        for step in -4000..4000 {
            let power = f64::from(step) * 0.1237;
            let x = power.exp();
            assert!(
                (ln(x) - x.ln()).abs() <= 1e-15 * power.abs().max(1.0),
                "{x}"
            );
            assert!((exp(power) / x - 1.0).abs() < 1e-9, "{power}");
        }
        assert_eq!([x_ln_x(0.0), x_ln_x(1.0), exp(-1e300)], [0.0; 3]);
    }
}
