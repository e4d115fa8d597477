//! The phrases of line mode: labels, names and beliefs.

use crate::belief::Belief;
use crate::presentation::{Block, Document};
use crate::report::terminal::render_lines;
use crate::session::{Phase, View};
use crate::text::format_percent;

/// Unrequested lists are truncated to this length, for screen readers.
pub(super) const MAX_LISTED_DIAGNOSES: usize = 8;

/// Renders `document` without wrapping, with its lists indented.
pub(super) fn render_document(document: Document) -> Vec<String> {
    let render_block = |block: Block| {
        let indent = if matches!(block, Block::List(..)) {
            "  "
        } else {
            ""
        };
        let lines = render_lines(&Document::from_iter([block]), usize::MAX).into_iter();
        lines.map(move |(line, _)| format!("{indent}{line}"))
    };
    document.blocks.into_iter().flat_map(render_block).collect()
}

pub(super) fn format_labelled(label: &str, text: Option<impl AsRef<str>>) -> Option<String> {
    text.map(|text| format!("{label}: {}", text.as_ref().trim()))
}

pub(super) fn format_id_and_name(id: &str, name: &str) -> String {
    if id.replace('_', " ").eq_ignore_ascii_case(name) {
        id.to_owned()
    } else {
        format!("{id} ({name})")
    }
}

pub(super) fn needs_initial_belief(view: &View) -> bool {
    view.get_phase() == Phase::Opening && view.visible_prior().is_none()
}

/// Whether unrequested lists leave out the less likely diagnoses.
pub(super) fn is_abridged(view: &View) -> bool {
    view.diagnosis_count() > MAX_LISTED_DIAGNOSES
}

pub(crate) fn format_belief(belief: &Belief, view: &View) -> String {
    let format_entry = |&i: &usize| {
        format!(
            "{} {}",
            view.get_diagnosis(i).name,
            format_percent(belief[i])
        )
    };
    let mut shown: Vec<usize> = (0..belief.len()).collect();
    let mut others = None;
    if is_abridged(view) {
        shown = belief.rank_diagnoses();
        let rest = shown
            .drain(MAX_LISTED_DIAGNOSES - 1..)
            .map(|i| belief[i])
            .sum();
        others = Some(format!("all others {}", format_percent(rest)));
    }
    let entries: Vec<String> = shown.iter().map(format_entry).chain(others).collect();
    entries.join(", ")
}

/// Formats every diagnosis's probability, in the scenario's order.
pub(super) fn format_full_belief(belief: &Belief, view: &View) -> String {
    let entries = view.list_diagnoses().zip(belief.iter());
    let entries = entries
        .map(|(label, &probability)| format!("{} {}", label.name, format_percent(probability)));
    entries.collect::<Vec<_>>().join(", ")
}

/// Returns a line for each visible belief, unless [`format_belief`] already omits nothing.
pub(super) fn list_full_beliefs(beliefs: [(&str, Option<&Belief>); 2], view: &View) -> Vec<String> {
    let line = |(label, belief): (&str, Option<&Belief>)| {
        Some(format!(
            "{label}, in full: {}",
            format_full_belief(belief?, view)
        ))
    };
    let beliefs = beliefs.into_iter().filter(|_| is_abridged(view));
    beliefs.filter_map(line).collect()
}

pub(super) fn list_full_opening(view: &View) -> Vec<String> {
    let opening = Some(view.initial_belief()).filter(|&start| Some(start) != view.visible_prior());
    list_full_beliefs(
        [("Prior", view.visible_prior()), ("Opening belief", opening)],
        view,
    )
}
