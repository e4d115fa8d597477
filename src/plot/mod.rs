//! Ternary geometry, scales, contours and decision regions, for the terminal and SVG alike.

mod contour;
mod regions;
mod scale;
pub(crate) mod svg;
mod ternary;

pub(crate) use contour::{CONTOUR_LEVELS, compute_contour};
pub(crate) use regions::Regions;
pub(crate) use scale::Scale;
pub(crate) use ternary::{Barycentric, Corners, Point, TRIANGLE_HEIGHT};
