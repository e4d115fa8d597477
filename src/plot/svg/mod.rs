//! SVG figures for HTML pages. Their colours and fonts come from the page's style sheet.

mod canvas;
mod chart;
mod diagram;
mod forest;
#[cfg(test)]
mod tests;

pub(crate) use canvas::{ColourRole, Svg};
pub(crate) use chart::{Axis, Chart};
pub(crate) use diagram::{Diagram, render_definitions};
pub(crate) use forest::{ForestRow, render_forest_plot};
