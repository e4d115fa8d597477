//! Creates a class directory from a roster.

use std::fs;
use std::path::Path;

use super::directory::Class;
use super::enrolment::{EnrolmentWriter, IssuedCode};
use super::error::ClassError;
use super::roster::StudentDetails;
use crate::input::table::Roster;

/// Returns an access code for each student in `roster`.
pub(crate) fn create_class(
    directory: &Path,
    roster: &Roster,
) -> Result<Vec<IssuedCode>, ClassError> {
    let class = Class(directory.to_owned());
    if class.enrolment_path().exists() {
        return Err(ClassError::AlreadyExists(class.0));
    }
    // The directory becomes private, which would break a home directory or a shared one.
    let own_directories = class.list_subdirectories();
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    if entries.map(|entry| entry.path()).any(|path| {
        path.is_dir() && !own_directories.contains(&path) && !path.ends_with("lost+found")
    }) {
        return Err(ClassError::DirectoryInUse(class.0));
    }
    let students = StudentDetails::from_roster(roster)?;
    let backup_path = directory.join("roster.original.csv");
    if class.roster_path().exists() && !backup_path.exists() {
        fs::copy(class.roster_path(), &backup_path)
            .map_err(|cause| ClassError::from_write(backup_path, cause))?;
    }
    EnrolmentWriter::create(&class, &roster.table.header[roster.id_column], students)
}
