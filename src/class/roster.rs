//! Students' details, read from a teacher's roster and written to `roster.csv`.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::error::{ClassError, InvalidId};
use crate::input::names;
use crate::input::table::{Person, Roster};
use crate::storage::{self, OverwritePolicy};
use crate::text;

const MAX_STUDENTS: usize = 10_000;
const MAX_ID_BYTES: usize = 128;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StudentDetails {
    pub id: String,
    pub name: Option<String>,
    /// Their row of the roster, by heading. Gradebooks and groups need it.
    #[serde(default)]
    columns: IndexMap<String, String>,
}

impl StudentDetails {
    pub fn new(id: &str, name: Option<String>) -> Result<Self, InvalidId> {
        let id = id.trim().to_owned();
        validate_id(&id)?;
        let columns = IndexMap::new();
        Ok(Self { id, name, columns })
    }

    pub fn from_roster(roster: &Roster) -> Result<Vec<Self>, ClassError> {
        let (table, id_column) = (&roster.table, roster.id_column);
        check_student_count(roster.people.len())?;
        let mut lines = HashMap::new();
        let to_details = |person: &Person| {
            let id = table.get_raw_cell(person.row, id_column);
            let to_error = |reason: String| table.build_cell_error(person.row, id_column, reason);
            validate_id(id).map_err(|error| to_error(error.to_string()))?;
            if let Some(line) =
                lines.insert(names::fold_name(id), table.get_line_number(person.row))
            {
                return Err(to_error(format!("`{id}` is already the id on line {line}")).into());
            }
            let cells = table.header.iter().enumerate();
            let cells = cells.filter(|(_, heading)| !heading.is_empty());
            let cell = |(index, heading): (usize, &String)| {
                (
                    heading.clone(),
                    table.get_raw_cell(person.row, index).to_owned(),
                )
            };
            Ok(Self {
                id: id.to_owned(),
                name: person.name.clone(),
                columns: cells.map(cell).collect(),
            })
        };
        roster.people.iter().map(to_details).collect()
    }

    /// Returns these details updated by `newer`, keeping any that it omits.
    pub(super) fn merge(&self, newer: Self) -> Self {
        let mut columns = self.columns.clone();
        columns.extend(newer.columns);
        Self {
            id: self.id.clone(),
            name: newer.name.or_else(|| self.name.clone()),
            columns,
        }
    }
}

pub(super) fn check_student_count(count: usize) -> Result<(), ClassError> {
    let max_count = MAX_STUDENTS;
    if count > max_count {
        return Err(ClassError::TooManyStudents { count, max_count });
    }
    Ok(())
}

fn validate_id(id: &str) -> Result<(), InvalidId> {
    let (length, max_length) = (id.len(), MAX_ID_BYTES);
    if id.is_empty() {
        Err(InvalidId::Blank)
    } else if length > max_length {
        Err(InvalidId::TooLong { length, max_length })
    } else if text::sanitize_line(id) != id {
        Err(InvalidId::ControlCharacter)
    } else {
        Ok(())
    }
}

/// Keeps the teacher's own headings, so that a Canvas or Moodle export is still read as one.
pub(super) fn write_roster(
    path: &Path,
    id_heading: &str,
    students: &[&StudentDetails],
) -> Result<(), ClassError> {
    let mut headings: IndexMap<String, &str> = IndexMap::new();
    let given = students.iter().flat_map(|student| student.columns.keys());
    let given: IndexSet<&str> = given.map(String::as_str).collect();
    for heading in given.into_iter().chain([id_heading]) {
        headings.entry(names::fold_name(heading)).or_insert(heading);
    }
    let name_heading = ["name", "full name", "student", "last name", "surname"]
        .into_iter()
        .find(|heading| headings.contains_key(*heading))
        .unwrap_or("name");
    headings.entry(name_heading.to_owned()).or_insert("name");
    let id_heading = names::fold_name(id_heading);

    let write_rows = |out: &mut dyn Write| {
        let mut csv = csv::Writer::from_writer(out);
        csv.write_record(
            headings
                .values()
                .map(|h| text::escape_spreadsheet_cell(h).into_owned()),
        )?;
        for student in students {
            let cells = student.columns.iter();
            let mut cells: IndexMap<String, &str> = cells
                .map(|(heading, cell)| (names::fold_name(heading), cell.as_str()))
                .collect();
            // A Canvas roster's reader skips a row that has no name.
            let name = student.name.as_deref().unwrap_or(&student.id);
            cells.entry(name_heading.to_owned()).or_insert(name);
            csv.write_record(headings.keys().map(|heading| match cells.get(heading) {
                _ if *heading == id_heading => student.id.clone(),
                cell => text::escape_spreadsheet_cell(cell.unwrap_or(&"")).into_owned(),
            }))?;
        }
        csv.flush()
    };
    storage::write_atomically(path, OverwritePolicy::Replace, write_rows)
        .map_err(|cause| ClassError::from_write(path, cause))
}
