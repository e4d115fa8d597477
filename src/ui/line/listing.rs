//! The output of the remote commands that only print: `list`, `replay` and `profile`.

use jiff::tz::TimeZone;

use super::transcript;
use crate::app::{ProfileSource, UserError, Workspace};
use crate::exam::{AttemptSettings, format_time};
use crate::report::terminal::{SCREEN_TEXT_WIDTH, render_lines};
use crate::scenario::group_listings;
use crate::session::Recording;
use crate::text::{self, Column, Table};

fn to_lines(text: impl ToString) -> Vec<String> {
    text.to_string().lines().map(str::to_owned).collect()
}

/// Returns the command for each exam and scenario that the user may open.
pub(crate) fn list_commands(workspace: &dyn Workspace) -> Vec<String> {
    let mut table = Table::new(["command", "what it opens"].map(Column::left));
    let format_command = |verb, name: &str| format!("{verb} {}", text::quote_shell_argument(name));
    for exam in workspace.list_exams() {
        let description = format!("{}: {}", exam.status.title, exam.status);
        table.add_row([format_command("exam", &exam.name), description]);
    }
    let footer = match workspace.list_scenarios() {
        Ok(listings) => {
            for listing in group_listings(&listings, "").concat() {
                table.add_row([format_command("play", &listing.name), listing.title.clone()]);
            }
            "Put a command after `ssh ID@HOST`. `help` shows the rest.".to_owned()
        }
        Err(error) => error.to_string(),
    };
    [to_lines(table), vec![footer]].concat()
}

/// Returns the transcript of session `number`, or else a table of all sessions. They are numbered
/// from the oldest, so that a session's number never changes.
pub(crate) fn format_replay(
    workspace: &dyn Workspace,
    number: Option<usize>,
) -> Result<Vec<String>, UserError> {
    let mut keys = (1..).zip(workspace.list_log_keys()?.into_iter().rev());
    if let Some(number) = number {
        let found = keys.find(|(other, _)| *other == number);
        let (_, key) = found.ok_or(UserError::UnknownSessionNumber { number })?;
        return Ok(transcript::format_recording(
            &workspace.read_reviewable(&key)?,
        ));
    }
    let rows = keys.map(|(number, key)| {
        let [start_time, description] = (workspace.read_recording(&key)).map_or_else(
            |error| [String::new(), error.to_string()],
            summarise_recording,
        );
        [number.to_string(), start_time, description]
    });
    let table = Table::new(["number", "when", "what"].map(Column::left)).with_rows(rows);
    if table.rows().is_empty() {
        return Ok(vec!["You have no past sessions yet.".to_owned()]);
    }
    Ok(to_lines(table))
}

fn summarise_recording(recording: Recording) -> [String; 2] {
    let title = &recording.first_session().case().scenario.title;
    let description = match AttemptSettings::from_recording(&recording).ok().flatten() {
        Some(settings) => settings.title,
        None if recording.is_finished() => title.clone(),
        None => format!("{title}, unfinished"),
    };
    [
        format_time(recording.metadata.started, &TimeZone::system()),
        description,
    ]
}

pub(crate) fn format_profile(
    workspace: &dyn Workspace,
    owner: &str,
) -> Result<Vec<String>, UserError> {
    let profile = ProfileSource::read(workspace, owner, || None)?.build_profile()?;
    Ok(to_lines(render_lines(&profile.document, SCREEN_TEXT_WIDTH)))
}
