//! Marks as CSV: in full, or as Moodle and Canvas import them.

use std::io::{self, Write};

use super::canvas::{Assignment, AssignmentError};
use crate::exam::{CandidateResult, ExamResults, MarkPart, MarkedCase, format_mark};
use crate::input::table::{Person, Roster, RosterKind};
use crate::text;

/// Canvas's importer takes these, in this order, before the assignments.
const CANVAS_COLUMNS: [&str; 5] = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"];

type Rows = Vec<Vec<String>>;

pub(crate) fn write_csv(out: &mut dyn Write, rows: &[Vec<impl AsRef<str>>]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    for row in rows {
        writer.write_record(
            row.iter()
                .map(|cell| text::escape_spreadsheet_cell(cell.as_ref()).into_owned()),
        )?;
    }
    writer.flush()
}

/// No mark is a blank cell in every form, and never a zero.
pub struct Gradebook<'a> {
    results: &'a ExamResults,
    roster: Option<&'a Roster>,
}

impl<'a> Gradebook<'a> {
    pub fn new(results: &'a ExamResults, roster: Option<&'a Roster>) -> Self {
        Self { results, roster }
    }

    pub(crate) fn to_full_rows(&self) -> Rows {
        let mut header = to_cells([
            "id",
            "name",
            "status",
            "mark",
            "passed",
            "overridden",
            "attempt",
            "receipt",
        ]);
        for case in 1..=self.results.case_count() {
            let columns = ["status", "mark"]
                .into_iter()
                .chain(MarkPart::ALL.map(MarkPart::as_str))
                .chain(["deduction"]);
            header.extend(columns.map(|column| format!("case_{case}_{column}")));
        }
        let row = |candidate_result: &CandidateResult| {
            let attempt = candidate_result.counted_attempt();
            let mut row = vec![
                candidate_result.id.clone(),
                candidate_result.name.clone().unwrap_or_default(),
                candidate_result.status.as_str().to_owned(),
                format_mark_cell(candidate_result),
                format_optional(candidate_result.passed),
                candidate_result.overridden.to_string(),
                format_optional(attempt.map(|marked_attempt| marked_attempt.settings.attempt)),
                format_optional(attempt.map(|marked_attempt| &marked_attempt.receipt)),
            ];
            row.extend(
                attempt
                    .into_iter()
                    .flat_map(|marked_attempt| &marked_attempt.cases)
                    .flat_map(format_case_cells),
            );
            row.resize(header.len(), String::new());
            row
        };
        let rows: Rows = self.results.candidates.iter().map(row).collect();
        [header].into_iter().chain(rows).collect()
    }

    pub(crate) fn to_moodle_rows(&self) -> Rows {
        let id_column = self
            .roster
            .map_or("id", |roster| &roster.table.header[roster.id_column]);
        let rows = self.list_enrolled().map(|(candidate_result, _)| {
            vec![
                candidate_result.id.clone(),
                format_mark_cell(candidate_result),
            ]
        });
        [to_cells([id_column, &self.results.title])]
            .into_iter()
            .chain(rows)
            .collect()
    }

    fn get_canvas_export(&self) -> Option<&'a Roster> {
        self.roster
            .filter(|roster| roster.kind == RosterKind::Canvas)
    }

    pub(crate) fn find_canvas_assignment(&self) -> Result<Assignment, AssignmentError> {
        Assignment::from_export(&self.results.title, self.get_canvas_export())
    }

    pub(crate) fn to_canvas_rows(&self, assignment: &Assignment) -> Rows {
        let from_canvas = self.get_canvas_export();
        let row = |(candidate_result, person): (&CandidateResult, Option<&Person>)| {
            let roster_field = |column| self.roster?.get_field(person?, column);
            let cell = |column| match (from_canvas, column) {
                (Some(_), _) => roster_field(column),
                (None, "Student") => candidate_result
                    .name
                    .as_deref()
                    .or(Some(&candidate_result.id)),
                // This is Canvas's own number, which no other roster has.
                (None, "ID") => None,
                (None, "Section") => roster_field(column),
                // Canvas tries both, so the id is found whichever of them it is.
                (None, _) => roster_field(column).or(Some(&candidate_result.id)),
            };
            let mut row = to_cells(CANVAS_COLUMNS.map(|column| cell(column).unwrap_or_default()));
            let points = candidate_result
                .mark
                .map(|mark| mark * (assignment.points / 100.0));
            row.push(format_optional(points.map(format_mark)));
            row
        };
        let header = to_cells(
            CANVAS_COLUMNS
                .into_iter()
                .chain([assignment.heading.as_str()]),
        );
        let points_possible = to_cells([
            "Points Possible",
            "",
            "",
            "",
            "",
            &assignment.points.to_string(),
        ]);
        [header, points_possible]
            .into_iter()
            .chain(self.list_enrolled().map(row))
            .collect()
    }

    /// Leaves out whoever is not on the roster, since one unknown student can abort an import.
    fn list_enrolled(&self) -> impl Iterator<Item = (&'a CandidateResult, Option<&'a Person>)> {
        self.results
            .candidates
            .iter()
            .filter_map(|candidate_result| match self.roster {
                Some(roster) => Some((
                    candidate_result,
                    Some(roster.find_person(&candidate_result.id)?),
                )),
                None => Some((candidate_result, None)),
            })
    }
}

fn to_cells<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    texts.into_iter().map(str::to_owned).collect()
}

fn format_optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn format_mark_cell(candidate_result: &CandidateResult) -> String {
    format_optional(candidate_result.mark.map(format_mark))
}

fn format_case_cells(case: &MarkedCase) -> impl Iterator<Item = String> + use<> {
    let status = if case.void {
        "void"
    } else {
        case.status.as_str()
    };
    let scores = MarkPart::ALL.map(|part| {
        format_optional(
            (case.marks.scores.get_score(part)).map(|score| text::format_measure(score, 4)),
        )
    });
    [status.to_owned(), format_mark(case.marks.scores.mark)]
        .into_iter()
        .chain(scores)
        .chain([format_mark(case.marks.scores.deduction)])
}
