//! The Canvas assignment that receives an exam's marks.

use crate::input::names::fold_name;
use crate::input::table::Roster;

/// Canvas's importer drops a column whose heading contains one of these, in this letter case.
const RESERVED_PHRASES: [&str; 8] = [
    "Current Score",
    "Current Points",
    "Current Grade",
    "Final Score",
    "Final Points",
    "Final Grade",
    "Override Score",
    "Override Grade",
];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum AssignmentError {
    #[error(
        "{roster} has no positive `Points Possible` for `{heading}`, so marks cannot be scaled to \
         it; export the gradebook from Canvas and pass that file as --roster"
    )]
    UnknownPoints { roster: String, heading: String },
    #[error("{roster} has both `{first}` and `{second}`; delete the column that is not this exam")]
    Ambiguous {
        roster: String,
        first: String,
        second: String,
    },
}

#[derive(Debug, PartialEq)]
pub struct Assignment {
    pub heading: String,
    /// The importer leaves an existing assignment's points unchanged.
    pub points: f64,
    /// False if the import will create it.
    pub is_in_roster: bool,
}

impl Assignment {
    /// The assignment named `title` in a Canvas export, or else a new one worth 100 points.
    pub(crate) fn from_export(
        title: &str,
        export: Option<&Roster>,
    ) -> Result<Self, AssignmentError> {
        let headings = export.iter().flat_map(|roster| &roster.table.header);
        let mut matches = headings.enumerate().filter(|(_, heading)| {
            strip_id(heading).is_some_and(|name| fold_name(name) == fold_name(title))
        });
        let Some((roster, (column, heading))) = export.zip(matches.next()) else {
            // The importer would take a year in brackets for another assignment's id.
            let heading = strip_id(title).map(|name| {
                format!(
                    "{name} {}",
                    title[name.len()..].trim_matches([' ', '(', ')'])
                )
            });
            return Ok(Self {
                heading: avoid_reserved_phrases(heading.as_deref().unwrap_or(title)),
                points: 100.0,
                is_in_roster: false,
            });
        };
        if let Some((_, second)) = matches.next() {
            return Err(AssignmentError::Ambiguous {
                roster: roster.table.name.clone(),
                first: heading.clone(),
                second: second.clone(),
            });
        }
        let points = roster.get_points_possible(column).and_then(parse_points);
        Ok(Self {
            heading: avoid_reserved_phrases(heading),
            points: points.ok_or_else(|| AssignmentError::UnknownPoints {
                roster: roster.table.name.clone(),
                heading: heading.clone(),
            })?,
            is_in_roster: true,
        })
    }
}

/// "Quiz" from "Quiz (777)".
fn strip_id(heading: &str) -> Option<&str> {
    let (name, id) = heading.strip_suffix(')')?.rsplit_once(" (")?;
    id.parse::<u64>().is_ok().then_some(name)
}

/// Canvas writes two decimals, with the separators of the teacher's locale.
fn parse_points(cell: &str) -> Option<f64> {
    let (integer_part, fraction) = match cell.rsplit_once(['.', ',']) {
        Some((integer_part, fraction)) if fraction.len() <= 2 => (integer_part, fraction),
        _ => (cell, ""),
    };
    let integer_part =
        integer_part.replace(|c: char| matches!(c, '.' | ',') || c.is_whitespace(), "");
    let points: f64 = format!("{integer_part}.{fraction}").parse().ok()?;
    (points > 0.0).then_some(points)
}

/// The importer finds an existing assignment by its id, so the letter case is free to change.
fn avoid_reserved_phrases(heading: &str) -> String {
    RESERVED_PHRASES
        .iter()
        .fold(heading.to_owned(), |heading, phrase| {
            let (initial, rest) = phrase.split_at(1);
            heading.replace(phrase, &format!("{initial}{}", rest.to_lowercase()))
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::table::{IdColumn, Table};

    fn find_in_export(
        title: &str,
        headings: &str,
        points: &str,
    ) -> Result<(String, f64), AssignmentError> {
        let blanks = ",".repeat(headings.split(',').count());
        let text = format!(
            "Student,ID,SIS Login ID,Section,{headings}\nPoints Possible,,,,{points}\nAnn,1,ann,A{blanks}\n"
        );
        let table = Table::from_bytes("export.csv", text.as_bytes(), &["SIS Login ID"]).unwrap();
        let roster = Roster::from_table(table, IdColumn::Default).unwrap();
        let assignment = Assignment::from_export(title, Some(&roster))?;
        Ok((assignment.heading, assignment.points))
    }

    #[test]
    fn points_come_from_the_export_in_any_locale() {
        for (cell, expected) in [
            ("20.00", 20.0),
            ("\"12,50\"", 12.5),
            ("\"1,000.00\"", 1e3),
            ("7", 7.0),
        ] {
            let found = find_in_export("quiz", "Quiz (7)", cell);
            assert_eq!(found, Ok(("Quiz (7)".to_owned(), expected)));
        }
    }

    #[test]
    fn headings_survive_the_importer() {
        let cases = [
            (
                "Final Score",
                "Final Score",
                "(read only)",
                "Final score",
                100.0,
            ),
            (
                "Final Grade",
                "Final Grade (7)",
                "20",
                "Final grade (7)",
                20.0,
            ),
            ("Quiz (2027)", "Quiz (7)", "20", "Quiz 2027", 100.0),
        ];
        for (title, headings, cell, heading, points) in cases {
            assert_eq!(
                find_in_export(title, headings, cell),
                Ok((heading.to_owned(), points))
            );
        }
    }

    #[test]
    fn unknown_points_and_duplicate_titles_are_errors() {
        for cell in ["", "0.00"] {
            let found = find_in_export("Quiz", "Quiz (7)", cell);
            assert!(matches!(found, Err(AssignmentError::UnknownPoints { .. })));
        }
        let found = find_in_export("Quiz", "Quiz (7),Quiz (8)", "10,20");
        assert!(matches!(found, Err(AssignmentError::Ambiguous { .. })));
    }
}
