//! The parts of an analysis that a terminal and a page show, and their order.

use super::graph_drawing::draw_graph;
use super::summary::{Summary, describe_preservation, describe_warning};
use super::{figures, tables};
use crate::presentation::document::{Block, Document, ListStyle, Page, Section};
use crate::sites::Analysis;
use crate::text;

pub(crate) fn build_summary(analysis: &Analysis) -> Document {
    Summary::new(analysis).into_document()
}

/// The summary, the models and the graph.
pub(crate) fn build_overview(analysis: &Analysis) -> Document {
    let mut document = build_summary(analysis);
    document.extend([Block::Break, tables::build_model_table(analysis).into()]);
    if has_graph(analysis) {
        let model = analysis.get_best_fit().model.as_str();
        document.extend([
            Block::Heading(format!("Chain graph of the {model} model")),
            Block::Break,
        ]);
        add_graph(&mut document, analysis);
        document.extend([
            Block::Break,
            Block::Paragraph(describe_preservation(analysis)),
        ]);
    }
    document
}

/// The parameters, and each site's fitted probabilities.
pub(crate) fn build_details(analysis: &Analysis) -> Document {
    let tables = tables::build_detail_tables(analysis).into_iter();
    tables
        .flat_map(|(title, table)| [Block::Heading(title), Block::Break, table.into()])
        .collect()
}

pub(crate) fn build_page(analysis: &Analysis) -> Page<'static> {
    let data = &analysis.data;
    let heading = |heading: &str| Block::Heading(heading.to_owned());
    let note = |note: &str| Block::Note(note.to_owned());
    let mut sentences = Summary::new(analysis).into_sentences();
    sentences.extend(data.warnings.iter().map(describe_warning));
    let mut body = Document::from_iter([
        Block::List(ListStyle::Numbered, sentences),
        heading("Models"),
        tables::build_model_table(analysis).into(),
        note("The lowest DIC is best. pD is the effective number of parameters."),
    ]);
    if has_graph(analysis) {
        body.push(heading("Chain graph"));
        add_graph(&mut body, analysis);
        body.push(Block::Note(format!(
            "An edge is shown when a 95% HPD interval excludes zero, and is firm when a joint test \
             of all its coefficients passes, corrected for the number of possible edges. {}",
            describe_preservation(analysis)
        )));
    }
    let ternary_plots: Vec<_> = (0..data.responses.len())
        .filter(|&response| data.responses[response].levels.len() == 3)
        .map(|response| figures::draw_ternary_plot(analysis, response))
        .collect();
    if !ternary_plots.is_empty() {
        body.extend([heading("Sites"), Block::Figures(ternary_plots)]);
    }
    body.extend([
        heading("Coefficients"),
        note(
            "Posterior means with 95% HPD intervals, in blue where they exclude zero. Each level \
             is measured against the first, and each continuous covariate in its own sds.",
        ),
        Block::Figures(figures::draw_coefficients(analysis)),
        heading("Random effects"),
        Block::Figures(vec![figures::draw_standard_deviations(analysis)]),
    ]);
    body.append(build_details(analysis));
    let responses = text::format_list(&data.response_names(), "and");
    Page::from(Section {
        title: format!("{responses} at {} sites", data.sites.len()),
        subtitle: format!(
            "{:.0} individuals. The figures are those of the {} model, with seed {}.",
            data.counts.sum(),
            analysis.get_best_fit().model.as_str(),
            analysis.seed
        ),
        body,
    })
}

/// One response with no covariate makes a graph of one vertex, which is not shown.
fn has_graph(analysis: &Analysis) -> bool {
    analysis.data.list_vertex_names().len() > 1
}

fn add_graph(document: &mut Document, analysis: &Analysis) {
    document.push(Block::Drawing(draw_graph(analysis)));
    if analysis.iter_edges().next().is_some() {
        document.extend([Block::Break, tables::build_edge_table(analysis).into()]);
    }
}
