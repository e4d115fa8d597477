//! A multi-site analysis as JSON, its draws as CSV, and its graph as DOT.

use std::fmt::Write as _;
use std::io::{self, Write};

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::terminal::render_lines;
use crate::presentation::sites::{build_summary, describe_preservation_failure};
use crate::sites::{Analysis, CHAIN_COUNT, CovariateValues, Edge, Fit, Parameter, get_level};
use crate::text;

const UNWRAPPED_WIDTH: usize = u32::MAX as usize;

fn build_object<K: ToString>(entries: impl IntoIterator<Item = (K, Value)>) -> Map<String, Value> {
    entries
        .into_iter()
        .map(|(key, value)| (key.to_string(), value))
        .collect()
}

/// Builds the fields common to the response models and the covariate model.
fn build_common_fields(edges: &[Edge], parameters: &[Parameter]) -> Map<String, Value> {
    let firm = edges.iter().filter(|edge| edge.firm);
    build_object([
        ("edges", edges.iter().map(Edge::to_string).collect()),
        ("firm_edges", firm.map(Edge::to_string).collect()),
        (
            "edge_p_values",
            build_object(edges.iter().map(|edge| (edge, json!(edge.p_value)))).into(),
        ),
        (
            "parameters",
            build_object(
                parameters
                    .iter()
                    .map(|parameter| (&parameter.name, json!(parameter.estimate))),
            )
            .into(),
        ),
    ])
}

pub(crate) fn build_json(analysis: &Analysis) -> Value {
    let (data, shape) = (&analysis.data, analysis.data.get_shape());
    let cell = |cell| {
        let levels = (0..shape.len()).map(|index| (index, get_level(&shape, index, cell)));
        data.format_cell_label(&levels.collect::<Vec<_>>())
    };
    let scaling = data
        .design
        .covariates
        .iter()
        .filter_map(|covariate| match covariate.values {
            CovariateValues::Continuous { mean, sd, .. } => {
                Some((&covariate.name, json!({ "mean": mean, "sd": sd })))
            }
            CovariateValues::Categorical { .. } => None,
        });
    let summary = render_lines(&build_summary(analysis), UNWRAPPED_WIDTH);
    json!({
    "best": analysis.get_best_fit().model.as_str(),
        "summary": summary.to_string().trim_end(),
        "seed": analysis.seed,
        "cells": (0..data.counts.ncols()).map(cell).collect::<Vec<_>>(),
        "scaling": build_object(scaling),
        "models": build_object(analysis.fits.iter().map(|fit| (fit.model.as_str(), build_fit_json(analysis, fit)))),
        "covariates": build_common_fields(&analysis.covariates.edges, &analysis.covariates.parameters),
    })
}

fn build_fit_json(analysis: &Analysis, fit: &Fit) -> Value {
    let site = |(site, name): (usize, &String)| {
        let margins = analysis
            .data
            .responses
            .iter()
            .enumerate()
            .map(|(index, response)| {
                let probabilities = fit.compute_margin(site, index).into_iter().map(Value::from);
                (
                    &response.name,
                    build_object(response.levels.iter().zip(probabilities)).into(),
                )
            });
        json!({ "site": name, "count": analysis.data.count_individuals(site) as u64, "composition": fit.compositions[site], "margins": build_object(margins) })
    };
    let mut fields = build_object([
        ("dic", json!(fit.dic)),
        ("pd", json!(fit.pd)),
        ("chains", json!(CHAIN_COUNT)),
        ("draws", json!(fit.draws_per_chain())),
        ("preservative", json!(fit.preservation_failure.is_none())),
        (
            "not_preservative_because",
            json!(
                fit.preservation_failure
                    .as_ref()
                    .map(describe_preservation_failure)
            ),
        ),
    ]);
    fields.extend(build_common_fields(&fit.edges, &fit.parameters));
    fields.insert(
        "sites".to_owned(),
        analysis.data.sites.iter().enumerate().map(site).collect(),
    );
    fields.into()
}

/// A row for each model, chain and draw, and a column for each parameter of any model of the
/// responses. A model that lacks a parameter leaves it blank.
pub(crate) fn write_draws_csv(analysis: &Analysis, out: impl Write) -> io::Result<()> {
    let parameters = analysis.fits.iter().flat_map(|fit| &fit.parameters);
    let names: IndexSet<&str> = parameters.map(|parameter| &parameter.name[..]).collect();
    let mut out = csv::Writer::from_writer(out);
    let header = ["model", "chain", "draw"]
        .into_iter()
        .chain(names.iter().copied());
    out.write_record(header.map(|name| text::escape_spreadsheet_cell(name).into_owned()))?;
    let mut number = zmij::Buffer::new();
    for fit in &analysis.fits {
        let mut columns = vec![None; names.len()];
        for parameter in &fit.parameters {
            if let Some(column) = names.get_index_of(&parameter.name[..]) {
                columns[column] = Some(&parameter.draws);
            }
        }
        for index in 0..CHAIN_COUNT * fit.draws_per_chain() {
            out.write_field(fit.model.as_str())?;
            out.write_field((index / fit.draws_per_chain() + 1).to_string())?;
            out.write_field((index % fit.draws_per_chain() + 1).to_string())?;
            for draws in &columns {
                out.write_field(draws.map_or("", |draws| number.format(draws[index])))?;
            }
            out.write_record(None::<&[u8]>)?;
        }
    }
    out.flush()
}

/// Firm edges are bold and the others dashed. `--graph` reads it back.
pub(crate) fn format_dot(analysis: &Analysis) -> String {
    let quoted = |name: &str| {
        format!(
            "\"{}\"",
            text::sanitize_line(name)
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
        )
    };
    let names = analysis.data.list_vertex_names();
    let (covariates, responses) = names.split_at(analysis.data.design.covariates.len());
    let mut dot = String::from("digraph sites {\n  rankdir=LR;\n");
    for (group, shape, names) in [
        ("covariates", "ellipse", covariates),
        ("responses", "box", responses),
    ] {
        let _ = writeln!(dot, "  subgraph cluster_{group} {{\n    label={group};");
        for name in names {
            let _ = writeln!(dot, "    {} [shape={shape}];", quoted(name));
        }
        dot += "  }\n";
    }
    for edge in analysis.iter_edges() {
        let style = if edge.firm { "bold" } else { "dashed" };
        let line = if edge.directed {
            ""
        } else {
            ", dir=none, constraint=false"
        };
        let _ = writeln!(
            dot,
            "  {} -> {} [style={style}{line}];",
            quoted(&edge.from),
            quoted(&edge.to)
        );
    }
    dot + "}\n"
}
