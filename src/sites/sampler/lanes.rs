//! SIMD values with one site in each lane.
//!
//! Every function here is inlined into one that `pulp` compiles for the processor's widest SIMD
//! instructions. No operation is fused or reordered, so results do not depend on the instruction
//! set.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Sub, SubAssign};

use super::real::Real;

pub(crate) const LANES: usize = 8;

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Lanes(pub [f64; LANES]);

/// Runs `kernel`, which must be `#[inline(always)]`, under runtime SIMD dispatch. The `FnOnce`
/// bound matters: any other closure is called through a shim that is not inlined.
#[inline(always)]
pub(crate) fn run_vectorized<T>(kernel: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(kernel)
}

/// Evaluates `$value` for each lane. It is unrolled, because a loop is slow in unoptimised builds.
macro_rules! each_lane {
    ($lane:ident => $value:expr) => {
        each_lane!($lane => $value; 0 1 2 3 4 5 6 7)
    };
    ($lane:ident => $value:expr; $($index:literal)*) => {
        Lanes([$({ let $lane = $index; $value }),*])
    };
}

macro_rules! operator {
    ($name:ident $method:ident $assign:ident $assign_method:ident $symbol:tt) => {
        impl $name for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                each_lane!(lane => self.0[lane] $symbol other.0[lane])
            }
        }

        impl $assign for Lanes {
            #[inline(always)]
            fn $assign_method(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }
    };
}

operator!(Add add AddAssign add_assign +);
operator!(Sub sub SubAssign sub_assign -);
operator!(Mul mul MulAssign mul_assign *);
operator!(Div div DivAssign div_assign /);

impl Real for Lanes {
    const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        each_lane!(lane => self.0[lane].sqrt())
    }
}

impl Lanes {
    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }

    #[inline(always)]
    pub fn ln(self) -> Self {
        each_lane!(lane => self.0[lane].ln())
    }

    /// Returns the exponential with a relative error of at most 1e-14. Overflow gives infinity.
    #[inline(always)]
    pub fn exp(self) -> Self {
        /// Adding this rounds to an integer, stored in the low bits with the exponent's bias.
        const ROUNDING_OFFSET: f64 = 6_755_399_441_055_744.0 + 1023.0;
        let x = each_lane!(lane => self.0[lane].clamp(-700.0, 710.0));
        let rounded = x * Self::splat(std::f64::consts::LOG2_E) + Self::splat(ROUNDING_OFFSET);
        let r = x - (rounded - Self::splat(ROUNDING_OFFSET)) * Self::splat(std::f64::consts::LN_2);
        // The Taylor series to the 11th power, with even and odd terms evaluated independently.
        let square = r * r;
        let (mut even, mut odd) = (
            Self::splat(1.0 / 3_628_800.0),
            Self::splat(1.0 / 39_916_800.0),
        );
        even = even * square + Self::splat(1.0 / 40_320.0);
        odd = odd * square + Self::splat(1.0 / 362_880.0);
        even = even * square + Self::splat(1.0 / 720.0);
        odd = odd * square + Self::splat(1.0 / 5_040.0);
        even = even * square + Self::splat(1.0 / 24.0);
        odd = odd * square + Self::splat(1.0 / 120.0);
        even = even * square + Self::splat(0.5);
        odd = odd * square + Self::splat(1.0 / 6.0);
        let series = Self::splat(1.0) + r + (even + odd * r) * square;
        series * each_lane!(lane => f64::from_bits(rounded.0[lane].to_bits() << 52))
    }
}

/// One row of values for each site, stored in groups of [`LANES`] sites. Consecutive sites occupy
/// the same lane of consecutive groups. Padding lanes hold zero.
#[derive(Clone, Debug)]
pub struct SiteMatrix {
    group_count: usize,
    width: usize,
    pub values: Vec<Lanes>,
}

impl SiteMatrix {
    pub(crate) fn zeros(site_count: usize, width: usize) -> Self {
        let group_count = site_count.div_ceil(LANES);
        let values = vec![Lanes::ZERO; group_count * width];
        Self {
            group_count,
            width,
            values,
        }
    }

    pub fn from_fn(site_count: usize, width: usize, value: impl Fn(usize, usize) -> f64) -> Self {
        let mut table = Self::zeros(site_count, width);
        for site in 0..site_count {
            table.set_row(site, (0..width).map(|column| value(site, column)));
        }
        table
    }

    pub(crate) fn set_row(&mut self, site: usize, row: impl IntoIterator<Item = f64>) {
        let (lane, group) = (site / self.group_count, site % self.group_count);
        for (lanes, value) in self.get_group_mut(group).iter_mut().zip(row) {
            lanes.0[lane] = value;
        }
    }

    pub(crate) fn get_row(&self, site: usize) -> impl Iterator<Item = f64> {
        let (lane, group) = (
            site / self.group_count,
            self.get_group(site % self.group_count),
        );
        group.iter().map(move |lanes| lanes.0[lane])
    }

    #[inline(always)]
    pub(crate) fn get_group(&self, group: usize) -> &[Lanes] {
        &self.values[group * self.width..][..self.width]
    }

    #[inline(always)]
    pub(crate) fn get_group_mut(&mut self, group: usize) -> &mut [Lanes] {
        &mut self.values[group * self.width..][..self.width]
    }

    pub(crate) fn add_scaled(&mut self, other: &Self, weight: f64) {
        for (total, &value) in self.values.iter_mut().zip(&other.values) {
            *total += value * Lanes::splat(weight);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_standard_library() {
        for step in -3000..3000 {
            let x = f64::from(step) * 0.0137;
            let error = Lanes::splat(x).exp().0[3] / x.exp() - 1.0;
            assert!(error.abs() < 2e-14, "{x}: {error}");
        }
        assert_eq!(Lanes::splat(1e4).exp().0[0], f64::INFINITY);
        assert!(Lanes::splat(-1e4).exp().0[0] < 1e-300);
    }
}
