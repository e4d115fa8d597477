//! Finding and reading every log under some paths.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::log_header::SessionLogFormat;
use super::recording::Recording;
use crate::progress::Progress;
use crate::scenario::ScenarioCache;
use crate::storage::{self, Format};

/// Progress is reported only after this delay, so that a short scan shows no bar.
const PROGRESS_BAR_DELAY: Duration = Duration::from_millis(300);
/// Every journal names its format within this many bytes.
const HEADER_PREFIX_BYTES: u64 = 256;

pub struct ScanResult<T> {
    /// In the order of the given paths, and by name within a directory.
    pub logs: Vec<T>,
    pub skipped: Vec<SkippedFile>,
    /// The number of omitted copies of logs.
    pub duplicate_count: usize,
}

/// A corrupted log, a file of another format, or an unreadable directory.
#[derive(Clone, Debug)]
pub struct SkippedFile {
    pub path: PathBuf,
    /// A sentence that names the path.
    pub reason: String,
}

/// The key that copies of one log share, and the length of this copy.
struct LogIdentity {
    key: (String, String),
    event_count: usize,
}

/// Reads files and directories in parallel, keeping only the result of `reduce` for each log. Of
/// several copies of one log, the longest is kept. Hidden files and other journals are ignored.
pub(crate) fn scan_logs<T: Send>(
    paths: &[PathBuf],
    progress: &dyn Progress,
    reduce: impl Fn(&Path, Recording) -> T + Sync,
) -> ScanResult<T> {
    let DirectoryWalker { files, skipped, .. } = DirectoryWalker::walk(paths);

    let (scenario_cache, start) = (ScenarioCache::default(), Instant::now());
    // The numbers of files read, and of those reported to `progress`.
    let counts = Mutex::new((0, 0));
    let read = |(path, is_explicit): &(PathBuf, bool)| {
        let read = read_log(path, *is_explicit, &scenario_cache).map(|recording| {
            let recording = recording?;
            Some((
                LogIdentity::from_recording(&recording),
                reduce(path, recording),
            ))
        });
        let (read_count, reported_count) = &mut *counts.lock();
        *read_count += 1;
        if start.elapsed() > PROGRESS_BAR_DELAY {
            if *reported_count == 0 {
                progress.increase_total(files.len() as u64);
            }
            progress.advance(*read_count - *reported_count);
            *reported_count = *read_count;
        }
        read.map_err(|error| SkippedFile::new(path, error.to_string()))
    };
    let read: Vec<_> = files.par_iter().map(read).collect();
    if counts.into_inner().1 > 0 {
        progress.finish();
    }

    let mut result = ScanResult {
        logs: Vec::with_capacity(read.len()),
        skipped,
        duplicate_count: 0,
    };
    let mut seen = HashMap::new();
    for file in read {
        match file {
            Ok(Some((identity, log))) => result.keep_longest(&mut seen, identity, log),
            Ok(None) => {}
            Err(skipped) => result.skipped.push(skipped),
        }
    }
    result
}

/// Returns the files that [`scan_logs`] would read.
pub(crate) fn list_files(paths: &[PathBuf]) -> impl Iterator<Item = PathBuf> + use<> {
    DirectoryWalker::walk(paths)
        .files
        .into_iter()
        .map(|(path, _)| path)
}

/// Whether the file is a log, or one of dxpath's other journals.
pub(crate) fn is_journal(path: &Path) -> bool {
    has_format_prefix(path, "dxpath-")
}

impl<T> ScanResult<T> {
    /// `seen` holds each log's index and event count.
    fn keep_longest(
        &mut self,
        seen: &mut HashMap<(String, String), (usize, usize)>,
        LogIdentity {
            key,
            event_count: events,
        }: LogIdentity,
        log: T,
    ) {
        match seen.entry(key) {
            Entry::Vacant(entry) => {
                entry.insert((self.logs.len(), events));
                self.logs.push(log);
            }
            Entry::Occupied(mut entry) => {
                self.duplicate_count += 1;
                let (position, longest) = entry.get_mut();
                if events > *longest {
                    (self.logs[*position], *longest) = (log, events);
                }
            }
        }
    }
}

impl LogIdentity {
    fn from_recording(recording: &Recording) -> Self {
        Self {
            key: (recording.id.clone(), recording.metadata.subject.clone()),
            event_count: recording.commands.len() + recording.exam_events.len(),
        }
    }
}

impl SkippedFile {
    fn new(path: &Path, reason: String) -> Self {
        let path = path.to_owned();
        Self { path, reason }
    }
}

/// Returns `None` for another kind of dxpath journal, unless `is_explicit`.
fn read_log(
    path: &Path,
    is_explicit: bool,
    scenario_cache: &ScenarioCache,
) -> Result<Option<Recording>, storage::Error> {
    // An unrelated file may be large, so only its prefix is read.
    let looks_like_log = path
        .extension()
        .is_some_and(|extension| extension == "jsonl");
    let read = if is_explicit || looks_like_log || has_format_prefix(path, SessionLogFormat::NAME) {
        Recording::read(path, scenario_cache)
    } else {
        Err(storage::Error::WrongFormat {
            path: path.to_owned(),
            expected: SessionLogFormat::DESCRIPTION,
        })
    };
    match read {
        Err(storage::Error::WrongFormat { .. }) if !is_explicit && is_journal(path) => Ok(None),
        read => read.map(Some),
    }
}

/// Returns whether the file's prefix names a journal format that starts with `format`.
fn has_format_prefix(path: &Path, format: &str) -> bool {
    let mut prefix = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(HEADER_PREFIX_BYTES).read_to_end(&mut prefix));
    let format_field = format!("\"format\":\"{format}");
    read.is_ok() && memchr::memmem::find(&prefix, format_field.as_bytes()).is_some()
}

#[derive(Default)]
struct DirectoryWalker {
    /// Each with whether it was given explicitly.
    files: Vec<(PathBuf, bool)>,
    skipped: Vec<SkippedFile>,
    /// Canonical paths, so that a cycle of symbolic links terminates.
    visited_directories: HashSet<PathBuf>,
}

impl DirectoryWalker {
    fn walk(paths: &[PathBuf]) -> Self {
        let mut walker = Self::default();
        paths.iter().for_each(|path| walker.visit_path(path, true));
        walker
    }

    fn visit_path(&mut self, path: &Path, is_explicit: bool) {
        let visited = match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => self.visit_directory(path),
            // Reading a named pipe inside a directory would block indefinitely.
            Ok(metadata) if !is_explicit && !metadata.is_file() => {
                Err(io::Error::other("it is not a regular file"))
            }
            Err(cause) if path != Path::new("-") => Err(cause),
            _ => {
                self.files.push((path.to_owned(), is_explicit));
                Ok(())
            }
        };
        if let Err(cause) = visited {
            let reason = format!("cannot read {}: {cause}", path.display());
            self.skipped.push(SkippedFile::new(path, reason));
        }
    }

    fn visit_directory(&mut self, directory: &Path) -> io::Result<()> {
        if !self.visited_directories.insert(directory.canonicalize()?) {
            return Ok(());
        }
        let mut entries = fs::read_dir(directory)?.collect::<io::Result<Vec<_>>>()?;
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            match entry.file_type() {
                Ok(kind) if kind.is_file() => self.files.push((entry.path(), false)),
                _ => self.visit_path(&entry.path(), false),
            }
        }
        Ok(())
    }
}
