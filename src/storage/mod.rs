//! Durable storage: atomic file writes, and versioned event journals.
//!
//! A journal is append-only JSON Lines: a header, then numbered, timestamped events.

mod atomic;
mod file;
mod lock;
mod read;
mod tamper_detection;
mod write;

use std::io;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use atomic::OverwritePolicy;
pub(crate) use atomic::{
    build_private_open_options, create_private_directory, get_parent_directory, write_atomically,
};
pub(crate) use lock::{FileLock, retry_while_locked};
pub(crate) use read::{JournalContents, read_journal};
pub(crate) use tamper_detection::Alteration;
pub(crate) use write::Journal;

use crate::input::ReadError;

/// The largest journal that is read or written.
pub(crate) const MAX_JOURNAL_MEBIBYTES: u64 = 256;

/// One kind of journal.
pub trait Format {
    /// The header's `format`.
    const NAME: &str;
    /// The newest `version` that this program reads, and the one it writes.
    const VERSION: u32;
    /// The user-facing name of the format.
    const DESCRIPTION: &str;
    type Header: Serialize + DeserializeOwned;
    /// Its JSON object also has the keys `n` and `at`, which deserialisation must ignore.
    type Event: Serialize + DeserializeOwned;

    /// Whether the lines of a file of this `version` carry digests.
    fn has_digests(_version: u32) -> bool {
        false
    }

    /// Reads the header of a file of any `version` up to [`Self::VERSION`]. Override it to migrate
    /// an older layout.
    fn decode_header(_version: u32, line: &[u8]) -> serde_json::Result<Self::Header> {
        serde_json::from_slice(line)
    }

    /// As [`Self::decode_header`], for an event. A resumed file keeps its version, so an older
    /// version's decoder must also accept the events that this program appends.
    fn decode_event(_version: u32, line: &[u8]) -> serde_json::Result<Self::Event> {
        serde_json::from_slice(line)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Entry<E> {
    /// One-based, so that a missing or duplicate line is detected.
    #[serde(rename = "n")]
    pub sequence_number: usize,
    #[serde(rename = "at")]
    pub timestamp: Timestamp,
    #[serde(flatten)]
    pub event: E,
    #[serde(skip)]
    pub line: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{} is in use by another dxpath; close that one first", path.display())]
    Locked { path: PathBuf },
    #[error("{} is not a dxpath {expected}", path.display())]
    WrongFormat {
        path: PathBuf,
        expected: &'static str,
    },
    #[error(
        "{} has format version {version}, from a newer dxpath; upgrade to open it",
        path.display()
    )]
    UnsupportedVersion { path: PathBuf, version: u64 },
    #[error("{} is damaged at line {line}: {cause}", path.display())]
    Corrupted {
        path: PathBuf,
        line: usize,
        cause: String,
    },
}

#[cfg(test)]
mod tests;
