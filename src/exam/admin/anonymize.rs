//! Exporting attempts under pseudonyms, with nothing left that names a person.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use crate::case::Case;
use crate::exam::definition::Timing;
use crate::exam::error::ExamError;
use crate::exam::file_names::{compute_digest, to_hex};
use crate::exam::marking::MarkedAttempt;
use crate::exam::records::{AttemptSettings, ExamStore};
use crate::exam::time_format::add_saturating;
use crate::input::names;
use crate::input::table::Roster;
use crate::progress::Progress;
use crate::session::{LogMetadata, LogWriter, Recording};
use crate::storage::OverwritePolicy;

const PSEUDONYM_BYTES: usize = 6;
/// Words of a heading that mark its column as personal.
const PERSONAL_COLUMN_WORDS: [&str; 24] = [
    "id",
    "name",
    "student",
    "subject",
    "candidate",
    "user",
    "username",
    "login",
    "email",
    "mail",
    "surname",
    "firstname",
    "lastname",
    "initials",
    "number",
    "phone",
    "address",
    "birth",
    "dob",
    "code",
    "note",
    "notes",
    "comment",
    "comments",
];
/// Among this many people, a column in which no two agree is no grouping.
const MIN_ROWS_FOR_UNIQUENESS_CHECK: usize = 6;

/// Attempts that have been written under pseudonyms.
pub struct AnonymizedExport {
    /// Each pseudonym, in order, with the id behind it.
    pub participants: BTreeMap<String, String>,
    pub log_count: usize,
    /// One for each missing log, and for each altered one, whose copy has new digests.
    pub warnings: Vec<String>,
}

impl AnonymizedExport {
    /// Writes a log for each attempt into `directory`. The same store always gives the same pseudonyms.
    pub fn write_logs(
        store: &ExamStore,
        directory: &Path,
        progress: &dyn Progress,
    ) -> Result<Self, ExamError> {
        let attempts = store.scan_attempts(progress, |path, recording, settings| {
            let warning = MarkedAttempt::describe_alteration(path, &recording)
                .map(|alteration| format!("{} may have been edited: {alteration}", path.display()));
            Ok((recording, settings, warning))
        })?;
        if attempts.corrupt.iter().any(|log| !log.is_missing) {
            return Err(ExamError::UnreadableLogs {
                reasons: attempts.errors,
            });
        }
        let mut export = Self {
            participants: BTreeMap::new(),
            log_count: attempts.loaded.len(),
            warnings: attempts
                .loaded
                .iter()
                .filter_map(|(.., warning)| warning.clone())
                .chain(
                    attempts
                        .errors
                        .into_iter()
                        .filter(|_| !attempts.corrupt.is_empty()),
                )
                .collect(),
        };
        if attempts.loaded.is_empty() {
            return Ok(export);
        }
        let secret = store.get_or_create_secret()?;
        let with_pseudonym = |(recording, settings, _): (Recording, AttemptSettings, _)| {
            let digest = compute_digest([
                "pseudonym",
                &secret,
                &names::fold_name(&recording.metadata.subject),
            ]);
            (
                format!("p{}", to_hex(&digest[..PSEUDONYM_BYTES])),
                recording,
                settings,
            )
        };
        // Files written in the order of the ids would give that order away by their times.
        let mut attempts: Vec<_> = attempts.loaded.into_iter().map(with_pseudonym).collect();
        attempts.sort_by_key(|(pseudonym, recording, _)| {
            (pseudonym.clone(), recording.metadata.started)
        });
        for attempts in attempts.chunk_by(|a, b| a.0 == b.0) {
            for (number, (pseudonym, recording, settings)) in (1..).zip(attempts) {
                let path = directory.join(format!("{pseudonym}-{number}.jsonl"));
                anonymize_log(recording, settings, pseudonym, number)?
                    .save(&path, OverwritePolicy::Keep)?;
                export
                    .participants
                    .insert(pseudonym.clone(), recording.metadata.subject.clone());
            }
        }
        Ok(export)
    }

    /// Returns the columns of `roster` that group people without identifying them.
    pub(crate) fn find_group_columns(roster: &Roster) -> Vec<usize> {
        let table = &roster.table;
        let is_group = |&column: &usize| {
            let heading = names::fold_name(&table.header[column]);
            let mut words = heading.split(|c: char| !c.is_alphanumeric());
            let cells = roster.people.iter().filter_map(|person| {
                Some((
                    person,
                    names::fold_name(table.get_cell(person.row, column)?),
                ))
            });
            let cells: Vec<_> = cells.collect();
            let distinct: HashSet<&String> = cells.iter().map(|(_, cell)| cell).collect();
            let is_identifying = |(person, cell): &(&crate::input::table::Person, String)| {
                let is_name = person
                    .name
                    .as_ref()
                    .is_some_and(|name| cell.contains(&names::fold_name(name)));
                cell.contains('@') || is_name
            };
            let repeats_id = cells
                .iter()
                .all(|(person, cell)| cell.contains(&names::fold_name(&person.id)));
            column != roster.id_column
                && !words.any(|word| PERSONAL_COLUMN_WORDS.contains(&word))
                && !(repeats_id || cells.iter().any(is_identifying))
                && (cells.len() < MIN_ROWS_FOR_UNIQUENESS_CHECK || distinct.len() < cells.len())
        };
        (0..table.header.len()).filter(is_group).collect()
    }

    /// Returns the header and rows of `roster` under pseudonyms.
    pub(crate) fn anonymize_roster<'a>(
        &'a self,
        roster: Option<&'a Roster>,
        columns: &[usize],
    ) -> Vec<Vec<&'a str>> {
        let headings = roster.iter().flat_map(|roster| {
            columns
                .iter()
                .map(|&column| roster.table.header[column].as_str())
        });
        let mut rows = vec![["id"].into_iter().chain(headings).collect()];
        for (pseudonym, id) in &self.participants {
            let cell = |&column: &usize| {
                roster.and_then(|roster| roster.table.get_cell(roster.find_person(id)?.row, column))
            };
            let cells = columns
                .iter()
                .map(|column| cell(column).unwrap_or_default());
            rows.push([pseudonym.as_str()].into_iter().chain(cells).collect());
        }
        rows
    }
}

/// Copies the answers and thinking times, but not the dates and extra time, which identify people.
fn anonymize_log(
    recording: &Recording,
    settings: &AttemptSettings,
    pseudonym: &str,
    day: i64,
) -> Result<LogWriter, ExamError> {
    let settings = AttemptSettings {
        timing: Timing::default(),
        ..settings.clone()
    };
    let mut now = add_saturating(Timestamp::UNIX_EPOCH, SignedDuration::from_hours(24 * day));
    let metadata = LogMetadata {
        subject: pseudonym.to_owned(),
        started: now,
        exam: Some(settings.to_json()),
    };
    let cases = recording
        .sessions
        .iter()
        .map(|session| Case::clone(session.case()));
    let mut log = LogWriter::new(metadata, cases.collect());
    for recorded in &recording.commands {
        now = add_saturating(
            now,
            recorded.elapsed.try_into().unwrap_or(SignedDuration::MAX),
        );
        let copied = log.submit_command(recorded.case, recorded.command.clone(), now);
        copied.map_err(|error| ExamError::from_case(recorded.case, error))?;
    }
    Ok(log)
}
