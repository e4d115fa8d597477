//! Discretises a measurement, so that its gain at any belief approximates the integral.
//!
//! The axis is divided into intervals, each with a Gauss-Legendre rule. The narrowest density at
//! each point bounds the interval's width, so scales may differ by any factor.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use gauss_quad::GaussLegendre;

use super::density::{Axis, Density};
use super::lanes::{self, Lanes, ZERO};

const ORDER: NonZeroUsize = NonZeroUsize::new(8).unwrap();
static RULE: LazyLock<GaussLegendre> = LazyLock::new(|| GaussLegendre::new(ORDER));
/// Tails are truncated where their mass is below exp(-TAIL_EXPONENT), about 1e-7.
const TAIL_EXPONENT: f64 = 16.1;
/// The interval width at the centre of a density, in units of its scale.
const CENTRAL_WIDTH: f64 = 1.5;

/// One density's bound on interval width. Widths are uniform in asinh(z / transition_z), so they
/// grow geometrically through a heavy tail.
struct IntervalBound {
    density: Density,
    max_z: f64,
    transition_z: f64,
    sinh: f64,
    cosh: f64,
    /// The maximum width in units of the scale: a factor of e for a log density on a linear axis.
    max_width: f64,
}

impl IntervalBound {
    fn new(density: Density) -> Self {
        let df = density.get_finite_df();
        let transition_z = df.sqrt().min(5.0);
        let sinh = (CENTRAL_WIDTH / transition_z).min(1.0).sinh();
        Self {
            max_z: (df * (2.0 * TAIL_EXPONENT / df).exp_m1()).sqrt(),
            transition_z,
            sinh,
            cosh: (1.0 + sinh * sinh).sqrt(),
            max_width: match density.axis {
                Axis::Linear => f64::INFINITY,
                Axis::Log { .. } => 1.0 / density.scale,
            },
            density,
        }
    }

    fn get_value_at(&self, z: f64) -> f64 {
        let density = &self.density;
        density
            .axis
            .invert_coordinate(density.location + density.scale * z)
    }

    /// Returns the maximum end of an interval that starts at `x`.
    fn compute_max_end(&self, x: f64) -> f64 {
        let z = (self.density.axis.transform_value(x) - self.density.location) / self.density.scale;
        if z >= self.max_z {
            return f64::INFINITY;
        }
        let z = z.max(-1e6 * self.max_z);
        let next =
            z * self.cosh + (self.transition_z * self.transition_z + z * z).sqrt() * self.sinh;
        self.get_value_at(next.min(z + self.max_width).max(-self.max_z))
    }
}

/// Returns `densities` on the axis of integration, which is their own axis if they all share one.
fn to_common_axis(densities: &[Density]) -> Vec<Density> {
    let is_shared = densities.iter().all(|d| d.axis == densities[0].axis);
    let shift = densities.iter().find_map(|density| match density.axis {
        Axis::Log { shift } if !is_shared => Some(shift),
        _ => None,
    });
    let convert = |density: &Density| {
        let (axis, location) = match (density.axis, shift) {
            (Axis::Linear, Some(shift)) => (Axis::Linear, density.location + shift),
            (_, Some(_)) => (Axis::Log { shift: 0.0 }, density.location),
            (_, None) => (Axis::Linear, density.location),
        };
        Density {
            axis,
            location,
            // After an extreme earlier result, the float spacing at `location` can exceed the
            // scale.
            scale: density.scale.max(1e-13 * location.abs()),
            df: density.df,
        }
    };
    densities.iter().map(convert).collect()
}

/// Returns each quadrature node and its weight.
fn compute_nodes(densities: &[Density]) -> Vec<(f64, f64)> {
    let bounds: Vec<IntervalBound> = densities.iter().copied().map(IntervalBound::new).collect();
    let minimum = |a: f64, b: f64| a.min(b);
    let starts = bounds.iter().map(|bound| bound.get_value_at(-bound.max_z));
    let mut start = starts.fold(f64::INFINITY, minimum);
    let rule = RULE.as_node_weight_pairs();
    let mut nodes = Vec::with_capacity(16 * rule.len());
    loop {
        let limits = bounds.iter().map(|bound| bound.compute_max_end(start));
        let end = limits.fold(f64::INFINITY, minimum).max(start.next_up());
        if !end.is_finite() {
            return nodes;
        }
        let half_width = 0.5 * (end - start);
        nodes.extend(
            rule.iter()
                .map(|(x, w)| (start + half_width * (1.0 + x), half_width * w)),
        );
        start = end;
    }
}

/// Returns the number of rows that [`compute_likelihood`] produces.
pub(crate) fn count_nodes(densities: &[Density]) -> usize {
    compute_nodes(&to_common_axis(densities)).len()
}

/// Returns one row for each node: its probability under each diagnosis.
#[inline(always)]
pub(crate) fn compute_likelihood(densities: &[Density], width: usize) -> Vec<Lanes> {
    let densities = to_common_axis(densities);
    let nodes = compute_nodes(&densities);
    let mut cells = vec![ZERO; nodes.len() * width];
    if densities.iter().all(|density| density.axis == Axis::Linear) {
        fill_log_kernels(&densities, &nodes, &mut cells, width);
    } else {
        for (row, (x, _)) in cells.chunks_exact_mut(width).zip(&nodes) {
            for (cell, density) in row.as_flattened_mut().iter_mut().zip(&densities) {
                *cell = density.log_pdf(*x);
            }
        }
    }
    for cell in cells.as_flattened_mut() {
        *cell = lanes::exp(*cell);
    }
    let mut totals = vec![ZERO; width];
    for (row, &(_, weight)) in cells.chunks_exact_mut(width).zip(&nodes) {
        for (cell, total) in row.iter_mut().zip(&mut totals) {
            *cell = lanes::mul(*cell, [weight; _]);
            *total = lanes::add(*total, *cell);
        }
    }
    let totals = totals.as_flattened()[..densities.len()].iter();
    let scales = lanes::pad_row(
        totals.map(|&total| lanes::divide_or_zero(1.0, total)),
        width,
    );
    for row in cells.chunks_exact_mut(width) {
        lanes::multiply_row(row, &scales);
    }
    cells
}

/// Writes log densities to `cells`, omitting the constants that column normalisation cancels.
#[inline(always)]
fn fill_log_kernels(
    densities: &[Density],
    nodes: &[(f64, f64)],
    cells: &mut [Lanes],
    width: usize,
) {
    let build_row = |value: fn(&Density) -> f64| lanes::pad_row(densities.iter().map(value), width);
    let origins = build_row(|density| -density.location);
    let inverse_scales =
        build_row(|density| 1.0 / (density.scale * density.get_finite_df().sqrt()));
    let powers = build_row(|density| -0.5 * (density.get_finite_df() + 1.0));
    for (row, &(x, _)) in cells.chunks_exact_mut(width).zip(nodes) {
        for ((cell, origin), inverse_scale) in row.iter_mut().zip(&origins).zip(&inverse_scales) {
            *cell = lanes::mul(lanes::add([x; _], *origin), *inverse_scale);
        }
    }
    for cell in cells.as_flattened_mut() {
        *cell = lanes::ln(1.0 + *cell * *cell);
    }
    for row in cells.chunks_exact_mut(width) {
        lanes::multiply_row(row, &powers);
    }
}
