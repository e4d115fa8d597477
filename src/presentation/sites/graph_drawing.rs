//! The chain graph as text art.

use crate::sites::{Analysis, Edge};
use crate::text;

/// More parallel edges would be unreadable.
const MAX_TRACKS: usize = 14;
const MAX_NAME_WIDTH: usize = 28;

fn get_marker(edge: &Edge) -> char {
    if edge.firm { '●' } else { '○' }
}

/// Packs edges into tracks within which none overlap, shortest first.
fn pack_tracks<'a>(lines: impl Iterator<Item = &'a Edge>) -> Vec<Vec<&'a Edge>> {
    let mut lines: Vec<&Edge> = lines.collect();
    lines.sort_by_key(|edge| (edge.link.1 - edge.link.0, edge.link));
    let mut tracks: Vec<Vec<&Edge>> = Vec::new();
    for line in lines {
        let is_clear = |other: &&Edge| other.link.1 < line.link.0 || line.link.1 < other.link.0;
        match tracks.iter_mut().find(|track| track.iter().all(is_clear)) {
            Some(track) => track.push(line),
            None => tracks.push(vec![line]),
        }
    }
    tracks
}

/// Draws a row's character in each track, nearest the name first, with a connector from the name to
/// the farthest endpoint. A track that only crosses the row is drawn over the connector.
fn draw_connectors(tracks: &[char]) -> Vec<char> {
    let joined = tracks
        .iter()
        .rposition(|glyph| !matches!(glyph, ' ' | '│'))
        .map_or(0, |last| last + 1);
    let glyphs = tracks
        .iter()
        .enumerate()
        .flat_map(|(index, &glyph)| match glyph {
            _ if index >= joined => [' ', glyph],
            ' ' => ['─', '─'],
            _ => ['─', glyph],
        });
    glyphs.collect()
}

/// Draws a row for each vertex, with undirected edges left of the names and directed edges to the
/// right.
pub(super) fn draw_graph(analysis: &Analysis) -> Vec<String> {
    let (names, first_response) = (
        analysis.data.list_vertex_names(),
        analysis.data.design.covariates.len(),
    );
    let mut lines = pack_tracks(analysis.iter_edges().filter(|edge| !edge.directed));
    let has_too_many_tracks = lines.len() > MAX_TRACKS;
    if has_too_many_tracks {
        lines = pack_tracks(
            analysis
                .get_best_fit()
                .edges
                .iter()
                .filter(|edge| !edge.directed),
        );
    }
    let arrows_to = |response| {
        analysis
            .iter_edges()
            .filter(|edge| edge.directed && edge.link.1 == response)
            .collect()
    };
    let arrows: Vec<Vec<&Edge>> = (first_response..names.len()).map(arrows_to).collect();
    let name_width = names
        .iter()
        .map(|name| text::measure_width(name))
        .max()
        .unwrap_or(0)
        .min(MAX_NAME_WIDTH);

    // A blank row separates the covariates from the responses.
    let gap = (first_response > 0).then_some(None);
    let rows = (0..first_response)
        .map(Some)
        .chain(gap)
        .chain((first_response..names.len()).map(Some));
    let mut drawing = Vec::new();
    for vertex in rows {
        let passes = |edge: &&Edge| match vertex {
            Some(vertex) => edge.link.0 < vertex && vertex < edge.link.1,
            None => edge.directed,
        };
        let glyph = |track: &Vec<&Edge>| {
            let ends = |edge: &&&Edge| {
                vertex.is_some_and(|vertex| edge.link.0 == vertex || edge.link.1 == vertex)
            };
            match track.iter().find(ends) {
                Some(edge) if edge.directed && vertex == Some(edge.link.1) => '┘',
                Some(edge) => get_marker(edge),
                None if track.iter().any(passes) => '│',
                None => ' ',
            }
        };
        let left: String = draw_connectors(&lines.iter().map(glyph).collect::<Vec<_>>())
            .into_iter()
            .rev()
            .collect();
        let right: String = draw_connectors(&arrows.iter().map(glyph).collect::<Vec<_>>())
            .into_iter()
            .collect();
        let name = text::truncate_to_width(vertex.map_or("", |vertex| names[vertex]), name_width);
        let padding = name_width - text::measure_width(&name);
        let connector = if !right.starts_with('─') {
            " ".repeat(padding + 2)
        } else if vertex >= Some(first_response) {
            format!("◀{}", "─".repeat(padding + 1))
        } else {
            "─".repeat(padding + 2)
        };
        drawing.push(
            format!("  {left} {name} {connector}{right}")
                .trim_end()
                .to_owned(),
        );
    }
    drawing.push(String::new());
    drawing.push("  ● firm   ○ tentative   left: goes with   right: acts on".to_owned());
    if has_too_many_tracks {
        drawing.push("  The lines between covariates are too many to draw.".to_owned());
    }
    drawing
}
