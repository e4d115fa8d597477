//! Writes results, messages and output files.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::Serialize;

use crate::presentation::Document;
use crate::report::terminal::render_lines;
use crate::storage::{self, OverwritePolicy};
use crate::{session, text};

/// Prints a result. Unlike `println!`, a closed pipe is an error and not a panic.
pub fn print_result(result: impl Display) -> io::Result<()> {
    let result = result.to_string();
    writeln!(io::stdout(), "{}", text::sanitize_lines(result.trim_end()))
}

/// Prints `document` with one line for each paragraph.
pub(crate) fn print_unwrapped(document: &Document) -> io::Result<()> {
    print_result(render_lines(document, usize::MAX))
}

pub(crate) fn print_lines(lines: Vec<String>) -> io::Result<()> {
    let lines: Vec<_> = lines.iter().map(|line| text::sanitize_line(line)).collect();
    print_result(lines.join("\n"))
}

pub(crate) fn print_json(result: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    text::write_json(&mut out, result)?;
    writeln!(out)?;
    out.flush()
}

/// Prints a message on standard error, ignoring a closed stream.
pub(crate) fn print_message(message: impl Display) {
    let message = message.to_string();
    let _ = writeln!(io::stderr(), "{}", text::sanitize_lines(message.trim_end()));
}

/// The files that one command writes. Not even `--force` lets one replace an input or another.
pub struct OutputFiles<'a> {
    force: bool,
    inputs: Vec<&'a Path>,
    reserved: Vec<&'a Path>,
}

impl<'a> OutputFiles<'a> {
    pub fn new<P: AsRef<Path> + ?Sized + 'a>(
        force: bool,
        inputs: impl IntoIterator<Item = &'a P>,
    ) -> Self {
        Self {
            force,
            inputs: inputs.into_iter().map(P::as_ref).collect(),
            reserved: Vec::new(),
        }
    }

    pub(crate) fn reserve(&mut self, path: &'a Path) -> anyhow::Result<OutputFile<'a>> {
        ensure!(
            !(path.is_file() && session::is_journal(path)),
            "{} is one of dxpath's own records; write to another file",
            path.display()
        );
        self.reserve_log(path)
    }

    pub(crate) fn reserve_optional(
        &mut self,
        path: &'a Option<PathBuf>,
    ) -> anyhow::Result<Option<OutputFile<'a>>> {
        path.as_deref().map(|path| self.reserve(path)).transpose()
    }

    /// Only a log may replace a log.
    pub(crate) fn reserve_log(&mut self, path: &'a Path) -> anyhow::Result<OutputFile<'a>> {
        let name = path.display();
        // Comparing opens both paths, which would consume a named pipe.
        let is_same_file = |input: &&Path| {
            input.is_file()
                && path.is_file()
                && same_file::is_same_file(input, path).unwrap_or(false)
        };
        ensure!(
            !self.inputs.iter().any(is_same_file),
            "{name} is an input of this command; write to another file"
        );
        ensure!(
            !self.reserved.contains(&path),
            "{name} is named for more than one output"
        );
        let directory = storage::get_parent_directory(path);
        ensure!(
            directory.is_dir(),
            "cannot write {name}: there is no directory {}",
            directory.display()
        );
        self.reserved.push(path);
        OutputFile::reserve(path, self.force)
    }
}

/// A file that the user asked for, or `-` for standard output. It is validated
/// before any slow work starts.
pub struct OutputFile<'a> {
    pub path: &'a Path,
    pub existing: OverwritePolicy,
}

impl<'a> OutputFile<'a> {
    pub(crate) fn reserve(path: &'a Path, force: bool) -> anyhow::Result<Self> {
        if !force && path != Path::new("-") && path.exists() {
            bail!("{} exists; add --force to replace it", path.display());
        }
        let existing = if force {
            OverwritePolicy::Replace
        } else {
            OverwritePolicy::Keep
        };
        Ok(Self { path, existing })
    }

    /// Writes the file atomically.
    pub fn write(self, contents: impl AsRef<[u8]>) -> anyhow::Result<()> {
        self.write_with(|out| out.write_all(contents.as_ref()))
    }

    pub(crate) fn write_with(
        self,
        write_contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        if self.path == Path::new("-") {
            let mut out = BufWriter::new(io::stdout().lock());
            write_contents(&mut out)?;
            return Ok(out.flush()?);
        }
        storage::write_atomically(self.path, self.existing, write_contents)
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}
