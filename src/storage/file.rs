//! Keeping the file at a journal's path equal to what its writer has confirmed.
//!
//! An editor, a sync tool or a restore may replace, truncate or delete the file while it is open.
//! The writer holds the confirmed bytes, and writes them back.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use same_file::Handle;

use super::atomic::sync_file;
use super::tamper_detection::find_checkpoint;
use super::{
    FileLock, MAX_JOURNAL_MEBIBYTES, OverwritePolicy, create_private_directory,
    get_parent_directory, write_atomically,
};
use crate::input;

/// A file's length and modification time.
type Fingerprint = (u64, Option<SystemTime>);

pub(super) struct JournalFile {
    path: PathBuf,
    handle: Handle,
    /// The confirmed lines. The file may have an unconfirmed tail after them.
    bytes: Vec<u8>,
    /// Taken when the file was last known to start with `bytes`.
    fingerprint: Option<Fingerprint>,
    lock: FileLock,
}

impl JournalFile {
    pub fn create(
        path: &Path,
        lock: FileLock,
        existing: OverwritePolicy,
        bytes: Vec<u8>,
    ) -> io::Result<Self> {
        check_size(bytes.len())?;
        write_atomically(path, existing, |out| out.write_all(&bytes))?;
        let mut file = Self::open(path, lock, bytes)?;
        file.update_fingerprint();
        Ok(file)
    }

    /// `bytes` are the complete lines that were read from `path`.
    pub fn open(path: &Path, lock: FileLock, bytes: Vec<u8>) -> io::Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            handle: open_handle(path)?,
            bytes,
            fingerprint: None,
            lock,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Returns once the file at the path holds every confirmed line and then `line`.
    pub(crate) fn append(&mut self, line: &[u8]) -> io::Result<()> {
        let length = self.bytes.len();
        check_size(length + line.len())?;
        create_private_directory(get_parent_directory(&self.path))?;
        self.restore()?;
        self.bytes.extend(line);
        // The file can also be replaced during the sync.
        let written = self.write_tail(length).and_then(|()| self.restore());
        if written.is_err() {
            let was_intact = self.is_intact();
            self.bytes.truncate(length);
            if was_intact {
                // If this also fails, the next append truncates the file first.
                let _ = self.handle.as_file().set_len(length as u64);
                self.update_fingerprint();
            }
        }
        written
    }

    fn write_tail(&mut self, offset: usize) -> io::Result<()> {
        let file = self.handle.as_file();
        if file.metadata()?.len() > offset as u64 {
            file.set_len(offset as u64)?;
        }
        let written = write_at(file, offset, &self.bytes[offset..]);
        self.update_fingerprint();
        written?;
        sync_file(self.handle.as_file(), File::sync_data)
    }

    /// Overwrites the header's checkpoint. It needs no sync, since one that lags is valid.
    pub(crate) fn write_checkpoint(&mut self, checkpoint: &str) {
        if let Some(range) = find_checkpoint(&self.bytes) {
            let _ = write_at(self.handle.as_file(), range.start, checkpoint.as_bytes());
            self.bytes[range].copy_from_slice(checkpoint.as_bytes());
            self.update_fingerprint();
        }
    }

    fn update_fingerprint(&mut self) {
        self.fingerprint = self.handle.as_file().metadata().ok().map(get_fingerprint);
    }

    fn is_intact(&self) -> bool {
        let is_unchanged =
            |found: Metadata| found.is_file() && Some(get_fingerprint(found)) == self.fingerprint;
        self.path.metadata().is_ok_and(is_unchanged)
            && Handle::from_path(&self.path).is_ok_and(|named| named == self.handle)
    }

    /// Makes the file at the path start with the confirmed bytes again, and destroys no other data.
    pub(crate) fn restore(&mut self) -> io::Result<()> {
        if self.is_intact() {
            return Ok(());
        }
        self.lock
            .reacquire_if_lost(&self.path)
            .map_err(io::Error::other)?;
        let mut found = match self.path.metadata() {
            Ok(found) if found.is_file() => {
                input::read_bytes(&self.path, MAX_JOURNAL_MEBIBYTES).map_err(io::Error::other)?
            }
            Ok(_) => return Err(io::Error::other("the file was replaced by a non-file")),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(cause) => return Err(cause),
        };
        // An earlier copy has an earlier checkpoint, and is a prefix in every other byte.
        if let Some(range) = find_checkpoint(&self.bytes).filter(|range| range.end <= found.len()) {
            found[range.clone()].copy_from_slice(&self.bytes[range]);
        }
        match found.strip_prefix(self.bytes.as_slice()) {
            Some(tail) if tail.trim_ascii_start().contains(&b'\n') => {
                let reason = "another writer has added events to the file; open it again";
                return Err(io::Error::other(reason));
            }
            Some(_) => {}
            None => self.rewrite(&found)?,
        }
        self.handle = open_handle(&self.path)?;
        self.update_fingerprint();
        Ok(())
    }

    /// `found` is the file's content. Unless it is a prefix of the journal, the file is renamed.
    fn rewrite(&self, found: &[u8]) -> io::Result<()> {
        let target = self.path.canonicalize().unwrap_or(self.path.clone());
        if !self.bytes.starts_with(found) {
            let suffix = format!("conflict-{:08x}", rand::random::<u32>());
            fs::rename(&target, target.with_added_extension(suffix))?;
        }
        write_atomically(&target, OverwritePolicy::Replace, |out| {
            out.write_all(&self.bytes)
        })
    }
}

impl Drop for JournalFile {
    fn drop(&mut self) {
        // Restores a file that was replaced or deleted after the last append.
        let _ = self.restore();
    }
}

fn open_handle(path: &Path) -> io::Result<Handle> {
    Handle::from_file(File::options().write(true).open(path)?)
}

fn get_fingerprint(metadata: Metadata) -> Fingerprint {
    (metadata.len(), metadata.modified().ok())
}

fn write_at(mut file: &File, offset: usize, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset as u64))?;
    file.write_all(bytes)
}

/// A journal must never exceed the size limit for reading.
fn check_size(length: usize) -> io::Result<()> {
    if length as u64 > MAX_JOURNAL_MEBIBYTES << 20 {
        let reason = format!("the file would pass its limit of {MAX_JOURNAL_MEBIBYTES} MiB");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, reason));
    }
    Ok(())
}
