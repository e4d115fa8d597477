//! Forest plots of the parameters, and ternary plots of the sites.

use crate::plot::Corners;
use crate::plot::svg::{ColourRole, Diagram, ForestRow, render_forest_plot};
use crate::presentation::document::Figure;
use crate::sites::{Analysis, Parameter, ParameterRole};
use crate::text;

/// With more sites, the lines from observed to fitted proportions obscure the fit.
const MAX_CONNECTED_SITES: usize = 150;

fn build_bar(label: &str, Parameter { estimate, .. }: &Parameter) -> ForestRow {
    ForestRow {
        label: label.to_owned(),
        value: estimate.mean,
        interval: Some(estimate.hpd95.into()),
        colour: if estimate.excludes_zero() {
            ColourRole::Subject
        } else {
            ColourRole::Muted
        },
    }
}

/// A forest plot for each effect.
pub(super) fn draw_coefficients(analysis: &Analysis) -> Vec<Figure> {
    let parameters = analysis.get_best_fit().parameters.iter();
    let rows = parameters.filter_map(|parameter| match &parameter.role {
        ParameterRole::Coefficient { levels, column } => Some((
            analysis.data.format_cell_label(levels),
            analysis.data.format_column_name(*column),
            parameter,
        )),
        _ => None,
    });
    let rows: Vec<_> = rows.collect();
    // With intercepts alone, one plot holds every effect.
    if rows.iter().all(|(_, column, _)| column.is_none()) {
        let bars: Vec<ForestRow> = rows
            .iter()
            .map(|(effect, _, parameter)| build_bar(effect, parameter))
            .collect();
        return vec![Figure {
            svg: render_forest_plot("log odds", &bars, Some(0.0)),
            caption: "Intercepts".to_owned(),
        }];
    }
    let figure = |rows: &[(String, Option<String>, &Parameter)]| {
        let bars = rows.iter().map(|(_, column, parameter)| {
            build_bar(column.as_deref().unwrap_or("intercept"), parameter)
        });
        Figure {
            svg: render_forest_plot("log odds", &bars.collect::<Vec<_>>(), Some(0.0)),
            caption: text::sanitize_line(&rows[0].0).into(),
        }
    };
    rows.chunk_by(|a, b| a.0 == b.0).map(figure).collect()
}

pub(super) fn draw_standard_deviations(analysis: &Analysis) -> Figure {
    let parameters = analysis
        .get_best_fit()
        .parameters
        .iter()
        .filter(|parameter| parameter.role == ParameterRole::StandardDeviation);
    let bars: Vec<ForestRow> = parameters
        .map(|parameter| build_bar(&parameter.name, parameter))
        .collect();
    Figure {
        svg: render_forest_plot("log odds", &bars, Some(0.0)),
        caption: "How much sites differ beyond what their covariates explain.".to_owned(),
    }
}

pub(super) fn draw_ternary_plot(analysis: &Analysis, response: usize) -> Figure {
    let (data, factor) = (&analysis.data, &analysis.data.responses[response]);
    let levels: Vec<&str> = factor.levels.iter().map(String::as_str).collect();
    let mut diagram = Diagram::without_contours(&levels, Corners { left: 0, right: 1 });
    let fitted: Vec<Vec<f64>> = (0..data.sites.len())
        .map(|site| analysis.get_best_fit().compute_margin(site, response))
        .collect();
    let mut caption = format!(
        "Each site's fitted shares of {}.",
        text::sanitize_line(&factor.name)
    );
    if data.sites.len() <= MAX_CONNECTED_SITES {
        caption += " A grey line leads to its counted shares.";
        for site in (0..data.sites.len()).filter(|&site| data.count_individuals(site) > 0.0) {
            let observed: Vec<f64> = data
                .compute_margin(site, response)
                .iter()
                .map(|count| count / data.count_individuals(site))
                .collect();
            diagram.draw_thin_path([&fitted[site][..], &observed], ColourRole::Muted);
        }
    }
    for (name, probabilities) in data.sites.iter().zip(&fitted) {
        let percents: Vec<String> = probabilities
            .iter()
            .copied()
            .map(text::format_percent)
            .collect();
        diagram.draw_dot(
            probabilities,
            ColourRole::Subject,
            &format!("{name}: {}", percents.join(", ")),
        );
    }
    Figure {
        svg: diagram.into_svg(),
        caption,
    }
}
