//! Atomic file writes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::{NamedTempFile, PersistError};

/// The behaviour when the target file exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OverwritePolicy {
    Keep,
    Replace,
}

/// Writes a temporary file in the directory of `path`, syncs, then renames. Only its owner can read
/// the file, since it may hold marks, answers or patients.
pub(crate) fn write_atomically(
    path: &Path,
    overwrite_policy: OverwritePolicy,
    write_contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    // Renaming over a device or pipe, such as /dev/stdout, would destroy it.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let directory = get_parent_directory(path);
    let mut temporary_file = tempfile::Builder::new()
        .prefix(".dxpath-")
        .suffix(".part")
        // tempfile's default constructor would leave Windows' temporary attribute set after a plain
        // rename.
        .make_in(directory, |temporary_file| {
            build_private_open_options()
                .create_new(true)
                .open(temporary_file)
        })
        .map_err(|error| io::Error::from(error.kind()))?;
    let mut writer = BufWriter::new(temporary_file.as_file_mut());
    write_contents(&mut writer)?;
    sync_file(writer.into_inner()?, File::sync_all)?;
    persist_temporary_file(temporary_file, path, overwrite_policy)?;
    sync_directory(directory)
}

/// Unlike tempfile's, std's rename supports long paths and replacing an open file on Windows.
fn persist_temporary_file(
    mut temporary_file: NamedTempFile,
    path: &Path,
    overwrite_policy: OverwritePolicy,
) -> io::Result<()> {
    if overwrite_policy == OverwritePolicy::Keep {
        let Err(PersistError { error, file }) = temporary_file.persist_noclobber(path) else {
            return Ok(());
        };
        // Network shares on macOS have no exclusive rename, so check for existence first.
        match path.symlink_metadata() {
            Ok(_) => return Err(io::ErrorKind::AlreadyExists.into()),
            Err(lookup_error) if lookup_error.kind() == io::ErrorKind::NotFound => {
                temporary_file = file
            }
            Err(_) => return Err(error),
        }
    }
    fs::rename(temporary_file.path(), path)?;
    temporary_file.disable_cleanup(true);
    Ok(())
}

/// Returns options for writing, with owner-only permissions if the file is created.
pub(crate) fn build_private_open_options() -> fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true);
    options
}

/// On macOS std uses `F_FULLFSYNC`, which network shares reject.
pub(super) fn sync_file(file: &File, full_sync: fn(&File) -> io::Result<()>) -> io::Result<()> {
    let synced = full_sync(file);
    #[cfg(target_vendor = "apple")]
    if let Err(error) = &synced {
        use rustix::io::Errno;
        if let Some(Errno::NOTSUP | Errno::NOTTY | Errno::INVAL) = Errno::from_io_error(error) {
            return Ok(rustix::fs::fsync(file)?);
        }
    }
    synced
}

pub(crate) fn get_parent_directory(path: &Path) -> &Path {
    match path.parent() {
        Some(directory) if !directory.as_os_str().is_empty() => directory,
        _ => Path::new("."),
    }
}

/// Windows cannot open a directory as a file, and commits renames without a sync.
fn sync_directory(directory: &Path) -> io::Result<()> {
    if cfg!(unix) {
        sync_file(&File::open(directory)?, File::sync_all)?;
    }
    Ok(())
}

/// Creates `path` and any missing parents, with owner-only permissions.
pub(crate) fn create_private_directory(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    sync_directory(get_parent_directory(path))
}
