//! The results as tables.

use crate::sites::{Analysis, CHAIN_COUNT, Parameter};
use crate::text::{self, Column, Table, format_measure};

/// The name is the last column, so that its length does not shift the numbers.
fn build_parameter_table(parameters: &[Parameter]) -> Table {
    let row = |Parameter { name, estimate, .. }: &Parameter| {
        let [mean, sd, low, high] = [
            estimate.mean,
            estimate.sd,
            estimate.hpd95[0],
            estimate.hpd95[1],
        ]
        .map(|value| format_measure(value, 3));
        [
            mean,
            sd,
            low,
            high,
            format_measure(estimate.ess_bulk, 0),
            format_measure(estimate.rhat, 3),
            name.clone(),
        ]
    };
    Table::new([
        Column::right("mean"),
        Column::right("sd"),
        Column::right("95% HPD"),
        Column::right("to"),
        Column::right("ESS"),
        Column::right("R-hat"),
        Column::left("parameter"),
    ])
    .with_rows(parameters.iter().map(row))
}

pub(super) fn build_model_table(analysis: &Analysis) -> Table {
    let rows = analysis.fits.iter().map(|fit| {
        [
            fit.model.as_str().to_owned(),
            format_measure(fit.dic, 1),
            format_measure(fit.dic - analysis.get_best_fit().dic, 1),
            format_measure(fit.pd, 1),
            format!("{CHAIN_COUNT} x {}", fit.draws_per_chain()),
            format_measure(fit.min_ess(), 0),
            format_measure(fit.max_rhat(), 3),
        ]
    });
    Table::new([
        Column::left("model"),
        Column::right("DIC"),
        Column::right("over best"),
        Column::right("pD"),
        Column::right("draws"),
        Column::right("lowest ESS"),
        Column::right("highest R-hat"),
    ])
    .with_rows(rows)
}

pub(super) fn build_edge_table(analysis: &Analysis) -> Table {
    let rows = analysis.iter_edges().map(|edge| {
        let p_value = if edge.p_value < 1e-4 {
            "<0.0001".to_owned()
        } else {
            format_measure(edge.p_value, 4)
        };
        [
            if edge.firm { "firm" } else { "tentative" }.to_owned(),
            p_value,
            edge.to_string(),
        ]
    });
    Table::new([
        Column::left("support"),
        Column::right("joint p"),
        Column::left("edge"),
    ])
    .with_rows(rows)
}

/// Builds a table of each site's fitted probabilities of the levels of `response`, in the best
/// model.
fn build_site_table(analysis: &Analysis, response: usize) -> Table {
    let levels = analysis.data.responses[response]
        .levels
        .iter()
        .map(|level| Column::right(text::truncate_to_width(level, 24)));
    let row = |(site, name): (usize, &String)| {
        let probabilities = analysis
            .get_best_fit()
            .compute_margin(site, response)
            .into_iter()
            .map(text::format_percent);
        [
            name.clone(),
            format!("{:.0}", analysis.data.count_individuals(site)),
        ]
        .into_iter()
        .chain(probabilities)
    };
    let columns = [Column::left("site"), Column::right("count")].into_iter();
    Table::new(columns.chain(levels)).with_rows(analysis.data.sites.iter().enumerate().map(row))
}

/// The best model's parameters, the covariate model's, and every site's composition.
pub(super) fn build_detail_tables(analysis: &Analysis) -> Vec<(String, Table)> {
    let best = analysis.get_best_fit();
    let mut tables = vec![(
        format!("Parameters of the {} model", best.model.as_str()),
        build_parameter_table(&best.parameters),
    )];
    if !analysis.covariates.parameters.is_empty() {
        tables.push((
            "Parameters of the covariate model".to_owned(),
            build_parameter_table(&analysis.covariates.parameters),
        ));
    }
    for (index, response) in analysis.data.responses.iter().enumerate() {
        tables.push((
            format!("Fitted shares of {}", response.name),
            build_site_table(analysis, index),
        ));
    }
    tables
}
