//! A directory of TOML files, each reloaded when it changes.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// An invalid file is reloaded at this interval, since it may depend on a file that is not watched.
const RETRY_INTERVAL: Duration = Duration::from_secs(10);

/// Changes when a file is written, replaced or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileVersion(Option<(u64, Option<SystemTime>)>);

impl FileVersion {
    pub(crate) fn from_path(path: &Path) -> Self {
        let metadata = path.metadata().ok();
        Self(metadata.map(|metadata| (metadata.len(), metadata.modified().ok())))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} is broken, and is left out until it is mended:\n{diagnostics}", path.display())]
pub struct InvalidFile {
    pub path: PathBuf,
    diagnostics: String,
}

impl InvalidFile {
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        let (path, diagnostics) = (path.to_owned(), cause.to_string());
        Self { path, diagnostics }
    }
}

pub struct LoadResult<T> {
    pub value: Result<T, InvalidFile>,
    /// Other files whose change causes a reload.
    pub dependencies: Vec<PathBuf>,
}

struct CacheEntry<T> {
    value: Result<T, InvalidFile>,
    versions: Vec<(PathBuf, FileVersion)>,
    read_at: Instant,
}

impl<T> CacheEntry<T> {
    fn is_current(&self) -> bool {
        let mut versions = self.versions.iter();
        versions.all(|(path, version)| FileVersion::from_path(path) == *version)
            && (self.value.is_ok() || self.read_at.elapsed() < RETRY_INTERVAL)
    }
}

pub struct FileCache<T> {
    directory: PathBuf,
    entries: BTreeMap<String, CacheEntry<T>>,
    /// Increases with each change.
    pub generation: usize,
}

impl<T> FileCache<T> {
    pub fn new(directory: PathBuf) -> Self {
        Self {
            directory,
            entries: BTreeMap::new(),
            generation: 0,
        }
    }

    /// Returns the errors of files that have become invalid.
    pub(crate) fn refresh(
        &mut self,
        load: impl Fn(&str, &Path) -> LoadResult<T>,
    ) -> Vec<InvalidFile> {
        let mut errors = Vec::new();
        let mut old = std::mem::take(&mut self.entries);
        for (name, path) in list_toml_files(&self.directory) {
            let item = match old.remove(&name) {
                Some(item) if item.is_current() => item,
                stale => {
                    let version = FileVersion::from_path(&path);
                    let LoadResult {
                        value,
                        dependencies,
                    } = load(&name, &path);
                    let error = value.as_ref().err();
                    if error.is_none() || stale.and_then(|s| s.value.err()).as_ref() != error {
                        self.generation += 1;
                        errors.extend(error.cloned());
                    }
                    let others = dependencies
                        .iter()
                        .map(|p| (p.clone(), FileVersion::from_path(p)));
                    CacheEntry {
                        value,
                        versions: others.chain([(path, version)]).collect(),
                        read_at: Instant::now(),
                    }
                }
            };
            self.entries.insert(name, item);
        }
        self.generation += old.len();
        errors
    }

    pub(crate) fn iter_entries(&self) -> impl Iterator<Item = (&str, &Result<T, InvalidFile>)> {
        let items = self.entries.iter();
        items.map(|(name, item)| (name.as_str(), &item.value))
    }
}

/// Returns the paths by file stem, omitting hidden files such as an editor's backups.
pub(crate) fn list_toml_files(directory: &Path) -> BTreeMap<String, PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let named = entries.filter_map(|entry| {
        let path = entry.path();
        let name = path.file_stem()?.to_str()?.to_owned();
        let is_toml = path.extension()?.eq_ignore_ascii_case("toml");
        (is_toml && !name.starts_with('.') && path.is_file()).then_some((name, path))
    });
    named.collect()
}
