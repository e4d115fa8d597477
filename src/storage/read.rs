//! Reading a journal, which may be growing or torn at its end.

use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;

use super::tamper_detection::{Alteration, Verifier, find_checkpoint};
use super::{Entry, Error, Format, MAX_JOURNAL_MEBIBYTES};
use crate::{input, text};

pub struct JournalContents<F: Format> {
    pub version: u32,
    pub header: F::Header,
    pub entries: Vec<Entry<F::Event>>,
    /// Always empty in a format version without digests.
    pub alterations: Vec<Alteration>,
    /// The byte length up to the end of the last complete event.
    pub(super) valid_length: usize,
    pub(super) verifier: Option<Verifier>,
}

#[derive(Deserialize)]
struct FormatTag {
    format: String,
    version: u64,
}

/// Takes no lock and modifies nothing. An incomplete last line was never confirmed, and is ignored.
pub(crate) fn read_journal<F: Format>(path: &Path) -> Result<JournalContents<F>, Error> {
    let bytes = input::read_bytes(path, MAX_JOURNAL_MEBIBYTES)?;
    parse_journal(path, &bytes)
}

pub(super) fn parse_journal<F: Format>(
    path: &Path,
    bytes: &[u8],
) -> Result<JournalContents<F>, Error> {
    let mut ends = memchr::memchr_iter(b'\n', bytes).map(|offset| offset + 1);
    let mut start = ends.next().unwrap_or(bytes.len());
    let first_line = &bytes[..start];
    let first_line = first_line
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(first_line);
    let (version, header) = parse_header::<F>(path, first_line)?;
    // Lowering `version` is an edit like any other.
    let has_digests = F::has_digests(version) || find_checkpoint(first_line).is_some();
    let mut verifier = has_digests.then(|| Verifier::new(first_line));
    let mut entries: Vec<Entry<F::Event>> = Vec::with_capacity(32);
    for (line, end) in (2..).zip(ends.chain([bytes.len()])) {
        let text = &bytes[start..end];
        if !text.trim_ascii().is_empty() {
            let expected = entries.len() + 1;
            match parse_entry::<F>(version, text, line) {
                Ok(entry) if entry.sequence_number == expected => {
                    if let Some(verifier) = &mut verifier {
                        verifier.verify_line(entry.sequence_number, line, text);
                    }
                    entries.push(entry);
                }
                Ok(Entry {
                    sequence_number, ..
                }) => {
                    let cause = format!(
                        "invalid event number: expected {expected}, found {sequence_number}"
                    );
                    return Err(build_corruption_error(path, line, cause));
                }
                Err(_) if !text.ends_with(b"\n") => break,
                Err(error) => {
                    return Err(build_corruption_error(
                        path,
                        line,
                        format_json_error(&error),
                    ));
                }
            }
        }
        start = end;
    }
    let alterations = verifier
        .as_mut()
        .map(|verifier| verifier.finish(start < bytes.len()));
    Ok(JournalContents {
        version,
        header,
        entries,
        valid_length: start,
        alterations: alterations.unwrap_or_default(),
        verifier,
    })
}

/// Two passes over the line cost less than one with `flatten`, which copies every value.
fn parse_entry<F: Format>(
    version: u32,
    text: &[u8],
    line: usize,
) -> serde_json::Result<Entry<F::Event>> {
    #[derive(Deserialize)]
    struct EntryMetadata {
        n: usize,
        at: Timestamp,
    }
    let EntryMetadata { n, at } = serde_json::from_slice(text)?;
    let event = F::decode_event(version, text)?;
    Ok(Entry {
        sequence_number: n,
        timestamp: at,
        event,
        line,
    })
}

fn parse_header<F: Format>(path: &Path, line: &[u8]) -> Result<(u32, F::Header), Error> {
    let to_corruption_error = |error| build_corruption_error(path, 1, format_json_error(&error));
    match serde_json::from_slice::<FormatTag>(line) {
        Ok(FormatTag { format, version }) if format == F::NAME => {
            if version > F::VERSION.into() {
                let path = path.to_owned();
                return Err(Error::UnsupportedVersion { path, version });
            }
            let version = version as u32;
            Ok((
                version,
                F::decode_header(version, line).map_err(to_corruption_error)?,
            ))
        }
        Err(error) if memchr::memmem::find(line, F::NAME.as_bytes()).is_some() => {
            Err(to_corruption_error(error))
        }
        _ => Err(Error::WrongFormat {
            path: path.to_owned(),
            expected: F::DESCRIPTION,
        }),
    }
}

fn build_corruption_error(path: &Path, line: usize, cause: String) -> Error {
    let path = path.to_owned();
    Error::Corrupted { path, line, cause }
}

/// Omits serde_json's position, which is relative to the single line that it parsed.
fn format_json_error(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ");
    text::truncate_to_width(cause.map_or(&message, |(cause, _)| cause), 200).into_owned()
}
