//! Durable appends to a journal: an event is confirmed only once it is on disk.

use std::io;
use std::marker::PhantomData;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use super::file::JournalFile;
use super::read::parse_journal;
use super::tamper_detection::{Checkpoint, find_checkpoint};
use super::{
    Entry, Error, FileLock, Format, JournalContents, MAX_JOURNAL_MEBIBYTES, OverwritePolicy,
    read_journal,
};
use crate::{input, text};

/// The exclusive writer of a journal.
pub struct Journal<F> {
    file: JournalFile,
    event_count: usize,
    /// `None` in a format version without digests.
    chain: Option<Checkpoint>,
    /// The header's checkpoint is evidence of lost events, and must not be overwritten.
    is_checkpoint_frozen: bool,
    format: PhantomData<fn() -> F>,
}

#[derive(Serialize)]
struct TaggedHeader<'a, H> {
    format: &'static str,
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    confirmed: Option<String>,
    #[serde(flatten)]
    header: &'a H,
}

impl<F: Format> Journal<F> {
    /// Atomically creates the file with its header and `first_events`.
    pub fn create(
        path: &Path,
        overwrite_policy: OverwritePolicy,
        header: &F::Header,
        first_events: &[(Timestamp, F::Event)],
    ) -> Result<Self, Error> {
        let lock = FileLock::acquire(path)?;
        let create = || {
            let mut chain = F::has_digests(F::VERSION).then(Checkpoint::default);
            let tagged_header = TaggedHeader {
                format: F::NAME,
                version: F::VERSION,
                confirmed: chain.map(Checkpoint::encode),
                header,
            };
            let mut bytes = encode_line(0, &tagged_header, &mut chain)?;
            for (n, (timestamp, event)) in (1..).zip(first_events) {
                bytes.extend(encode_event(n, *timestamp, event, &mut chain)?);
            }
            if let Some((chain, range)) = chain.zip(find_checkpoint(&bytes)) {
                bytes[range].copy_from_slice(chain.encode().as_bytes());
            }
            Ok(Self {
                file: JournalFile::create(path, lock, overwrite_policy, bytes)?,
                event_count: first_events.len(),
                chain,
                is_checkpoint_frozen: false,
                format: PhantomData,
            })
        };
        create().map_err(|cause| build_write_error(path, cause))
    }

    /// Opens a journal for appending. The file is unmodified until the next append, and keeps its
    /// format version.
    pub fn open(path: &Path) -> Result<(Self, JournalContents<F>), Error> {
        let lock = match FileLock::acquire(path) {
            // A read error, such as a missing file, is more informative than the lock error.
            Err(error @ Error::Write { .. }) => return read_journal::<F>(path).and(Err(error)),
            result => result?,
        };
        let mut bytes = input::read_bytes(path, MAX_JOURNAL_MEBIBYTES)?;
        let contents = parse_journal::<F>(path, &bytes)?;
        bytes.truncate(contents.valid_length);
        let verifier = contents.verifier.as_ref();
        let journal = Self {
            file: JournalFile::open(path, lock, bytes)
                .map_err(|cause| build_write_error(path, cause))?,
            event_count: contents.entries.len(),
            chain: verifier.map(|verifier| verifier.chain),
            is_checkpoint_frozen: verifier.is_some_and(|verifier| verifier.pending.is_some()),
            format: PhantomData,
        };
        Ok((journal, contents))
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Returns the size of the journal on disk.
    pub(crate) fn get_byte_count(&self) -> u64 {
        self.file.bytes().len() as u64
    }

    /// Returns once the file at the journal's path holds `event` and every earlier one. After an
    /// error the event is not stored, and the call may be retried.
    pub(crate) fn append(&mut self, timestamp: Timestamp, event: &F::Event) -> io::Result<()> {
        let mut chain = self.chain;
        let mut line = encode_event(self.event_count + 1, timestamp, event, &mut chain)?;
        if !self.file.bytes().ends_with(b"\n") {
            line.insert(0, b'\n');
        }
        self.file.append(&line)?;
        self.event_count += 1;
        self.chain = chain;
        if let Some(chain) = chain.filter(|_| !self.is_checkpoint_frozen) {
            self.file.write_checkpoint(&chain.encode());
        }
        Ok(())
    }

    /// Rewrites the journal if its file was replaced, truncated or deleted. `append` and `drop`
    /// also do so.
    pub(crate) fn restore_file(&mut self) -> io::Result<()> {
        self.file.restore()
    }
}

fn encode_line(
    number: usize,
    value: &impl Serialize,
    chain: &mut Option<Checkpoint>,
) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    text::write_json(&mut line, value)?;
    if let Some(chain) = chain {
        chain.seal_line(number, &mut line);
    }
    line.push(b'\n');
    Ok(line)
}

fn encode_event<E: Serialize>(
    n: usize,
    timestamp: Timestamp,
    event: &E,
    chain: &mut Option<Checkpoint>,
) -> io::Result<Vec<u8>> {
    let line = n + 1;
    encode_line(
        n,
        &Entry {
            sequence_number: n,
            timestamp,
            event,
            line,
        },
        chain,
    )
}

fn build_write_error(path: &Path, cause: io::Error) -> Error {
    let path = path.to_owned();
    Error::Write { path, cause }
}
