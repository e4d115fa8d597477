//! The changes that a regrade would make to each candidate's mark.

use super::document::{Block, Document};
use crate::exam::{CandidateResult, ExamResults, MarkingBasis, format_mark};
use crate::text::{self, Column, Table};

pub(crate) fn describe_mark_changes(before: &ExamResults, after: &ExamResults) -> Document {
    let mut table = Table::new([
        Column::left("candidate"),
        Column::right("before"),
        Column::right("after"),
        Column::right("change"),
        Column::left("note"),
    ]);
    let mut changed_count = 0;
    for new in &after.candidates {
        let old = before.find_candidate(&new.id).ok();
        let Some((old, (old_mark, new_mark))) =
            old.and_then(|old| Some((old, old.mark.zip(new.mark)?)))
        else {
            continue;
        };
        let change = if format_mark(old_mark) == format_mark(new_mark) {
            "0".to_owned()
        } else {
            format!("{:+.2}", new_mark - old_mark)
        };
        changed_count += usize::from(change != "0");
        table.add_row([
            new.id.clone(),
            format_mark(old_mark),
            format_mark(new_mark),
            change,
            describe_change(old, new),
        ]);
    }
    let summary = format!(
        "{} would change.",
        text::format_count(changed_count, "mark")
    );
    Document::from_iter([table.into(), Block::Break, Block::Paragraph(summary)])
}

fn describe_change(old: &CandidateResult, new: &CandidateResult) -> String {
    let cases = new
        .counted_attempt()
        .into_iter()
        .flat_map(|marked_attempt| &marked_attempt.cases);
    let keeps_better = cases
        .into_iter()
        .any(|case| !case.void && case.basis == MarkingBasis::AsShown);
    let notes = [
        (new.passed != old.passed).then_some(if new.passed == Some(true) {
            "now passes"
        } else {
            "now fails"
        }),
        keeps_better.then_some("keeps the better mark"),
        new.overridden.then_some("the override stands"),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
