//! Loads the roster named in a command's options, or a class's own.

use std::path::{Path, PathBuf};

use super::output;
use crate::class::{self, Class, Enrolment};
use crate::input::table::{IdColumn, Roster};

#[derive(clap::Args)]
pub struct RosterArgs {
    /// A table with an `id` column, or a Canvas or Moodle export [default: the class's own]
    #[arg(long, value_name = "FILE")]
    pub roster: Option<PathBuf>,
    /// The roster's column of ids, if it is not the usual one
    #[arg(long, value_name = "COLUMN", requires = "roster")]
    id_column: Option<String>,
}

impl RosterArgs {
    /// Loads `--roster`, or else the roster of the first of `directories` that is a class.
    pub(crate) fn load_roster(&self, directories: &[PathBuf]) -> anyhow::Result<Option<Roster>> {
        let Some(path) = &self.roster else {
            let mut rosters = directories
                .iter()
                .map(|directory| read_class_roster(directory));
            return rosters.find_map(Result::transpose).transpose();
        };
        read_roster(path, self.id_column.as_deref(), IdColumn::Default).map(Some)
    }
}

/// Takes the ids from `column_name`, or else `default_column`, and prints any warnings.
pub(crate) fn read_roster(
    path: &Path,
    column_name: Option<&str>,
    default_column: IdColumn,
) -> anyhow::Result<Roster> {
    let roster = Roster::read(path, column_name.map_or(default_column, IdColumn::Named))?;
    roster.table.warnings.iter().for_each(output::print_message);
    Ok(roster)
}

/// Returns `None` unless `directory` is a class.
pub(crate) fn read_class_roster(directory: &Path) -> anyhow::Result<Option<Roster>> {
    let Some(path) = class::find_roster_file(directory) else {
        return Ok(None);
    };
    let enrolment = Enrolment::read(&Class::open(directory)?)?;
    read_roster(&path, None, enrolment.id_column()).map(Some)
}
