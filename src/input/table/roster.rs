//! A roster: a plain list of people, or a Canvas or Moodle export.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::columns::Table;
use super::error::{TableError, TableErrorKind};
use super::grid::Grid;
use crate::input::names;

/// Id columns, in order of preference.
const CANVAS_IDS: [&str; 3] = ["SIS Login ID", "SIS User ID", "ID"];
const MOODLE_IDS: [&str; 3] = ["Username", "ID number", "Email address"];
const PLAIN_IDS: [&str; 5] = ["id", "student id", "student_id", "subject", "candidate"];
const FULL_NAMES: [&str; 3] = ["name", "full name", "student"];
const FIRST_NAMES: [&str; 3] = ["first name", "firstname", "given name"];
const LAST_NAMES: [&str; 4] = ["last name", "lastname", "surname", "family name"];
/// The `Student` values of Canvas rows that are not real students.
const CANVAS_PLACEHOLDERS: [&str; 4] = ["", "points possible", "student, test", "test student"];

/// Which column holds people's ids.
#[derive(Clone, Copy, Debug)]
pub enum IdColumn<'a> {
    /// The default id column of the roster's kind.
    Default,
    Named(&'a str),
    /// This column if the roster has it, and otherwise the default.
    Preferred(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RosterKind {
    Plain,
    Canvas,
    Moodle,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    pub id: String,
    pub name: Option<String>,
    /// Their row of the roster's table.
    pub row: usize,
}

#[derive(Debug)]
pub struct Roster {
    pub table: Table,
    pub kind: RosterKind,
    pub id_column: usize,
    /// The column of the full name, or else of the last name.
    pub name_column: Option<usize>,
    pub people: Vec<Person>,
    /// Indices into `people`, by each folded id that is unique.
    by_id: HashMap<String, usize>,
}

impl Roster {
    pub fn read(path: &Path, ids: IdColumn) -> Result<Self, TableError> {
        let default = [&PLAIN_IDS[..], &CANVAS_IDS[..2], &MOODLE_IDS].concat();
        let expected_columns = match ids {
            IdColumn::Default => default,
            IdColumn::Named(name) => vec![name],
            IdColumn::Preferred(name) => [default, vec![name]].concat(),
        };
        Self::from_table(Table::read(path, &expected_columns)?, ids)
    }

    pub(crate) fn from_table(table: Table, ids: IdColumn) -> Result<Self, TableError> {
        let (kind, id_columns) = detect_kind(&table);
        let student =
            find_first_column(&table, &["student"]).filter(|_| kind == RosterKind::Canvas);
        let is_person = |&row: &usize| {
            student.is_none_or(|column| {
                !CANVAS_PLACEHOLDERS.contains(&&*names::fold_name(table.get_raw_cell(row, column)))
            })
        };
        let rows: Vec<usize> = (0..table.row_count()).filter(is_person).collect();
        if rows.is_empty() {
            return Err(TableErrorKind::EmptyRoster.in_file(&table.name));
        }
        let is_complete = |&column: &usize| {
            rows.iter()
                .all(|&row| !table.get_raw_cell(row, column).is_empty())
        };
        let default = || {
            let first = id_columns
                .first()
                .ok_or_else(|| TableErrorKind::MissingIdColumn.in_file(&table.name))?;
            // Fails if the column's name is duplicated.
            let first = table.find_column(&table.header[*first])?;
            Ok::<_, TableError>(
                id_columns
                    .iter()
                    .copied()
                    .find(is_complete)
                    .unwrap_or(first),
            )
        };
        let id_column = match ids {
            IdColumn::Default => default()?,
            IdColumn::Named(name) => table.find_column(name)?,
            // Canvas's `ID` is an internal number, unlike the `id` column of a plain list.
            IdColumn::Preferred("id") if kind == RosterKind::Canvas => default()?,
            IdColumn::Preferred(name) => table.find_column(name).or_else(|_| default())?,
        };

        let mut by_id = match kind {
            RosterKind::Plain => HashMap::new(),
            RosterKind::Canvas | RosterKind::Moodle => {
                index_alternative_ids(&table, &rows, &id_columns)
            }
        };
        by_id.extend(index_unique_ids(&table, &rows, id_column)?);
        let name_columns = find_name_columns(&table);
        let person = |&row: &usize| {
            let parts = name_columns
                .iter()
                .map(|&column| table.get_raw_cell(row, column));
            let name = parts.collect::<Vec<_>>().join(" ").trim().to_owned();
            Person {
                id: table.get_raw_cell(row, id_column).to_owned(),
                name: Some(name).filter(|name| !name.is_empty()),
                row,
            }
        };
        Ok(Self {
            people: rows.iter().map(person).collect(),
            table,
            kind,
            id_column,
            name_column: name_columns.last().copied(),
            by_id,
        })
    }

    /// Finds a person by `id`, ignoring case, or by an alternative id from an export.
    pub(crate) fn find_person(&self, id: &str) -> Option<&Person> {
        Some(&self.people[*self.by_id.get(&names::fold_name(id))?])
    }

    /// A table with any number of rows for each person: the `added` columns, then those of the
    /// roster that have other names. Its errors point to the person's line of the roster.
    pub(crate) fn join_rows<'a>(
        &self,
        added: &[&str],
        rows: impl IntoIterator<Item = (&'a Person, Vec<String>)>,
    ) -> Table {
        let (table, replaced) = (&self.table, find_columns(&self.table, added));
        let retained_columns = (0..table.header.len()).filter(|column| !replaced.contains(column));
        let mut grid = Grid::new(table.grid.origin);
        for (person, cells) in rows {
            grid.start_row(table.get_line_number(person.row));
            cells.iter().for_each(|cell| grid.push(cell));
            (retained_columns.clone())
                .for_each(|column| grid.push(table.get_raw_cell(person.row, column)));
        }
        let header = added
            .iter()
            .copied()
            .chain(retained_columns.map(|column| &*table.header[column]));
        let no_rows: [[&str; 0]; 0] = [];
        Table {
            rows: (0..grid.row_count()).collect(),
            grid,
            ..Table::from_rows(&table.name, header, no_rows)
        }
    }

    /// The cell of `column` in a Canvas export's `Points Possible` row, if there is that row.
    pub(crate) fn get_points_possible(&self, column: usize) -> Option<&str> {
        let (table, student) = (&self.table, find_first_column(&self.table, &["student"])?);
        let is_points_row =
            |&row: &usize| names::fold_name(table.get_raw_cell(row, student)) == "points possible";
        table.get_cell((0..table.row_count()).find(is_points_row)?, column)
    }

    /// `None` when the cell is blank or there is no such column.
    pub(crate) fn get_field(&self, person: &Person, column: &str) -> Option<&str> {
        let column = find_first_column(&self.table, &[column])?;
        Some(self.table.get_raw_cell(person.row, column)).filter(|cell| !cell.is_empty())
    }
}

fn find_columns(table: &Table, expected_columns: &[&str]) -> Vec<usize> {
    let position = |name: &&str| {
        let mut header = table.header.iter();
        header.position(|heading| heading.eq_ignore_ascii_case(name))
    };
    expected_columns.iter().filter_map(position).collect()
}

fn find_first_column(table: &Table, expected_columns: &[&str]) -> Option<usize> {
    find_columns(table, expected_columns).first().copied()
}

/// Returns the roster's kind and its candidate id columns.
fn detect_kind(table: &Table) -> (RosterKind, Vec<usize>) {
    let has = |expected_columns: &[&str]| find_first_column(table, expected_columns).is_some();
    if has(&["student"]) && has(&["id"]) && (has(&CANVAS_IDS[..2]) || has(&["section"])) {
        (RosterKind::Canvas, find_columns(table, &CANVAS_IDS))
    } else if has(&PLAIN_IDS[..3]) || !has(&MOODLE_IDS) {
        (
            RosterKind::Plain,
            Vec::from_iter(find_first_column(table, &PLAIN_IDS)),
        )
    } else {
        (RosterKind::Moodle, find_columns(table, &MOODLE_IDS))
    }
}

fn find_name_columns(table: &Table) -> Vec<usize> {
    match find_first_column(table, &FULL_NAMES) {
        Some(full) => vec![full],
        None => [&FIRST_NAMES[..], &LAST_NAMES]
            .iter()
            .filter_map(|part| find_first_column(table, part))
            .collect(),
    }
}

fn index_unique_ids(
    table: &Table,
    rows: &[usize],
    column: usize,
) -> Result<HashMap<String, usize>, TableError> {
    let mut by_id = HashMap::new();
    for (position, &row) in rows.iter().enumerate() {
        let id = table.get_raw_cell(row, column);
        if id.is_empty() {
            return Err(table.locate_error(row, column, TableErrorKind::BlankId));
        }
        if let Some(earlier) = by_id.insert(names::fold_name(id), position) {
            let (id, first_line) = (id.to_owned(), table.get_line_number(rows[earlier]));
            let kind = TableErrorKind::DuplicateId { id, first_line };
            return Err(table.locate_error(row, column, kind));
        }
    }
    Ok(by_id)
}

/// Indexes the ids in `columns`, omitting any that two people share.
fn index_alternative_ids(
    table: &Table,
    rows: &[usize],
    columns: &[usize],
) -> HashMap<String, usize> {
    let mut owners: HashMap<String, Option<usize>> = HashMap::new();
    for (position, &row) in rows.iter().enumerate() {
        for id in columns
            .iter()
            .filter_map(|&column| table.get_cell(row, column))
        {
            let owner = owners.entry(names::fold_name(id)).or_insert(Some(position));
            *owner = owner.filter(|&first| first == position);
        }
    }
    let owned = owners.into_iter();
    owned.filter_map(|(id, owner)| Some((id, owner?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Roster, TableError> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Roster::read(file.path(), IdColumn::Default)
    }

    fn list_people(roster: &Roster) -> Vec<(&str, Option<&str>)> {
        let people = roster.people.iter();
        people.map(|p| (p.id.as_str(), p.name.as_deref())).collect()
    }

    #[test]
    fn plain_roster_preserves_id_text() {
        let roster = read("Year 2 list\n\nName;ID;year\nAda;007;2\n;NA;3\n").unwrap();
        assert_eq!(list_people(&roster), [("007", Some("Ada")), ("NA", None)]);
        assert_eq!(
            roster.get_field(roster.find_person(" na").unwrap(), "Year"),
            Some("3")
        );
    }

    #[test]
    fn canvas_roster_skips_placeholder_rows() {
        let roster = read(
            "Student,ID,SIS User ID,SIS Login ID,Section,Quiz (1)\n\
             ,,,,,Manual Posting\n    Points Possible,,,,,10.00\n\
             \"Ng, Bo\",41,S1,bng,A,7\n\"Roy, Al\",42,,aroy,B,\n\"Student, Test\",43,,f00,A,\n",
        )
        .unwrap();
        assert_eq!(roster.kind, RosterKind::Canvas);
        let expected = [("bng", Some("Ng, Bo")), ("aroy", Some("Roy, Al"))];
        assert_eq!(list_people(&roster), expected);
        assert_eq!(roster.find_person("42").unwrap().id, "aroy");
    }

    #[test]
    fn moodle_roster_uses_first_complete_id_column() {
        let roster = read(
            "First name,Last name,ID number,Email address\n\
             Bo,Ng,,bo@example.org\nAl,Roy,9,al@example.org\n",
        )
        .unwrap();
        assert_eq!(roster.kind, RosterKind::Moodle);
        assert_eq!(list_people(&roster)[0], ("bo@example.org", Some("Bo Ng")));
    }

    #[test]
    fn invalid_ids_report_location() {
        let error = |text| read(text).unwrap_err().to_string();
        let repeated = error("id,name\nann,A\nbob,B\nAnn,C\n");
        assert!(repeated.contains("line 4") && repeated.contains("id on line 2"));
        assert!(error("id,name\nann,A\n,B\nbob,C\n").contains("line 3"));
        assert!(error("who,year\nann,1\n").contains("no column `id`"));
    }
}
