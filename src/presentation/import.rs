//! The list of nodes that `dxpath import` offers as the diagnosis.

use super::document::{Block, Document};
use crate::authoring::import::DiagnosisCandidate;
use crate::text::{self, Column, Table};

const MAX_LISTED_NODES: usize = 12;
const MAX_STATES_WIDTH: usize = 36;

pub(crate) fn build_candidate_list(candidates: &[DiagnosisCandidate]) -> Document {
    let rows = candidates.iter().take(MAX_LISTED_NODES).map(|node| {
        let states = format!("{}: {}", node.states.len(), node.states.join(", "));
        [
            node.id.to_owned(),
            node.name.clone(),
            node.child_count.to_string(),
            (if node.is_target { "target" } else { "" }).to_owned(),
            text::truncate_to_width(&states, MAX_STATES_WIDTH).into_owned(),
        ]
    });
    let table = Table::new([
        Column::left("node"),
        Column::left("name"),
        Column::right("children"),
        Column::left(""),
        Column::left("states"),
    ])
    .with_rows(rows);
    let mut document = Document::from_iter([table]);
    if candidates.len() > MAX_LISTED_NODES {
        let count = candidates.len() - MAX_LISTED_NODES;
        document.push(Block::Paragraph(format!(
            "Any of the other {count} may be chosen too."
        )));
    }
    document
}
