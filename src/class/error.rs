//! Errors in managing a class. They name paths and students, so they are for the teacher only.

use std::io;
use std::path::PathBuf;

use crate::input::table::TableError;
use crate::storage;

#[derive(Debug, thiserror::Error)]
pub enum ClassError {
    #[error("{} is private; run this as the user who owns it", .0.display())]
    PermissionDenied(PathBuf),
    #[error("{} belongs to another user; run this as them, with `sudo -u`", .0.display())]
    WrongOwner(PathBuf),
    #[error("{} is not a class directory; create one with `dxpath class init`", .0.display())]
    NotAClass(PathBuf),
    #[error("{} is a class already; `dxpath class add` enrols more students", .0.display())]
    AlreadyExists(PathBuf),
    #[error("{} contains other directories; give the class a new directory of its own", .0.display())]
    DirectoryInUse(PathBuf),
    #[error("cannot make {} a private directory: {cause}", path.display())]
    CreateDirectory { path: PathBuf, cause: io::Error },
    #[error("a class has at most {max_count} students, got {count}")]
    TooManyStudents { count: usize, max_count: usize },
    #[error(
        "`{id}` is not in the class{}",
        nearest_id.as_ref().map(|id| format!("; did you mean `{id}`?")).unwrap_or_default()
    )]
    UnknownStudent {
        id: String,
        nearest_id: Option<String>,
    },
    #[error(transparent)]
    InvalidId(#[from] InvalidId),
    #[error(transparent)]
    Roster(#[from] TableError),
    #[error(transparent)]
    Storage(#[from] storage::Error),
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidId {
    #[error("the id is blank")]
    Blank,
    #[error("an id has at most {max_length} bytes, got {length}")]
    TooLong { length: usize, max_length: usize },
    #[error("an id cannot contain control characters")]
    ControlCharacter,
}

impl ClassError {
    pub(super) fn from_write(path: impl Into<PathBuf>, cause: io::Error) -> Self {
        let path = path.into();
        storage::Error::Write { path, cause }.into()
    }
}
