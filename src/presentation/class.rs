//! The sentences and tables about a class, for its teacher.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::document::{Block, Document};
use crate::class::{
    AttemptOverview, ChangeKind, Class, ClassProblem, ClassStatus, Enrolment, EnrolmentChange,
    Location, Outage, ServerHealth, StudentStatus, Withholding,
};
use crate::exam::{AttemptState, AttemptStatus, ExamAction, ReservationSource, format_time};
use crate::text::{self, Column, Table};

/// With more students, a change to the enrolment gives their number instead of their ids.
const MAX_LISTED_IDS: usize = 5;
const MAX_LOCATION_WIDTH: usize = 20;
const MIN_NAME_WIDTH: usize = 4;
/// The width reserved for the status table's last three columns and its gaps.
const RESERVED_STATUS_WIDTH: usize = 58;

pub(crate) fn describe_location(location: &Location) -> String {
    match location {
        Location::Menu => "menu".to_owned(),
        Location::Practice { scenario, step, .. } => format!("{scenario}, step {step}"),
        Location::Review => "past sessions".to_owned(),
        Location::Mock => "mock exam".to_owned(),
        Location::Exam { name } => format!("exam {name}"),
    }
}

pub(crate) fn describe_held_back(exam_name: &str, cause: &crate::exam::BlindPassError) -> String {
    format!(
        "`{exam_name}` will not open at its `opens` time: {cause}. `dxpath class open --force` opens it as it is"
    )
}

pub(crate) fn describe_withholding(withholding: &Withholding) -> String {
    let (name, blocker) = (&withholding.exam_name, &withholding.blocking_exam_name);
    let effect = if withholding.is_mock {
        format!("the mock `{name}` is hidden")
    } else {
        format!("the results of `{name}` are withheld")
    };
    match withholding.source {
        ReservationSource::InvalidFile => format!(
            "{effect} until `{blocker}` loads again, since it may use the same listed patient"
        ),
        ReservationSource::Definition | ReservationSource::Attempts => format!(
            "{effect} until `{blocker}` is released, since both use the same listed patient"
        ),
    }
}

/// Returns the command that gives back the time that `exam_name` lost in the outage.
pub(crate) fn format_outage_command(
    class: &Class,
    exam_name: &str,
    Outage { from, to }: Outage,
) -> String {
    let directory = class.directory().to_string_lossy();
    let [directory, exam_name] = [&directory, exam_name].map(text::quote_shell_argument);
    format!("dxpath class outage {directory} {exam_name} --from {from:.3} --to {to:.3}")
}

/// Returns `None` unless the attempt is running and has a deadline.
pub(crate) fn compute_time_left(status: &AttemptStatus, now: Timestamp) -> Option<Duration> {
    let deadline = (status.deadline).filter(|_| status.state == AttemptState::Running)?;
    Some(deadline.duration_since(now).unsigned_abs())
}

pub(crate) fn describe_attempt_status(status: &AttemptStatus, now: Timestamp) -> String {
    match compute_time_left(status, now) {
        Some(time_left) => format!("{status}, with {} left", text::format_duration(time_left)),
        None => status.to_string(),
    }
}

pub(crate) fn build_student_table(enrolment: &Enrolment) -> Table {
    let rows = (enrolment.iter_students())
        .map(|student| [student.id.clone(), student.name.clone().unwrap_or_default()]);
    Table::new(["id", "name"].map(Column::left)).with_rows(rows)
}

/// `actions` are those on the class's exams, each with its time and its exam's name.
pub(crate) fn build_history_table(
    changes: &[EnrolmentChange],
    actions: &[(Timestamp, String, ExamAction)],
) -> Table {
    let changes = (changes.iter()).map(|change| (change.timestamp, describe_change(change)));
    let actions = (actions.iter()).map(|(time, name, action)| (*time, format!("{name}: {action}")));
    let mut entries: Vec<_> = changes.chain(actions).collect();
    entries.sort_by_key(|(time, _)| *time);
    let rows =
        (entries.into_iter()).map(|(time, what)| [format_time(time, &TimeZone::system()), what]);
    Table::new(["when", "what"].map(Column::left)).with_rows(rows)
}

fn describe_change(change: &EnrolmentChange) -> String {
    let verb = match change.kind {
        ChangeKind::Enrolled => "enrolled or updated",
        ChangeKind::Removed => "removed",
        ChangeKind::CodeReplaced => "replaced the code of",
    };
    match change.ids.len() {
        ..=MAX_LISTED_IDS => format!("{verb} {}", text::format_list(&change.ids, "and")),
        count => format!("{verb} {}", text::format_count(count, "student")),
    }
}

/// Returns the output of `class watch --once`, which must be rendered without wrapping.
pub(crate) fn describe_status(class: &Class, status: &ClassStatus) -> Document {
    let problems = describe_problems(class, status).into_iter();
    let mut document: Document = [summarise_status(status)]
        .into_iter()
        .chain(problems.map(|problem| format!("FAULT: {problem}")))
        .chain(list_notices(status))
        .map(Block::Paragraph)
        .collect();
    document.push(Block::Break);
    document.push(build_status_table(status, usize::MAX));
    document
}

pub(crate) fn summarise_status(status: &ClassStatus) -> String {
    let count = |predicate: fn(&StudentStatus) -> bool| {
        (status.students.iter())
            .filter(|student| predicate(student))
            .count()
    };
    format!(
        "{} of {} connected; {} in an exam, {} of them not connected",
        count(|student| student.is_connected),
        text::format_count(status.students.len(), "student"),
        count(StudentStatus::has_running_attempt),
        count(StudentStatus::is_disconnected_during_attempt),
    )
}

/// Returns one line for each distinct problem, sorted.
pub(crate) fn describe_problems(class: &Class, status: &ClassStatus) -> Vec<String> {
    let describe = |problem: &ClassProblem| match problem {
        ClassProblem::InvalidFile(path) => {
            format!(
                "{} is broken, and is left out until it is mended",
                path.display()
            )
        }
        ClassProblem::Conflict(conflict) => conflict.to_string(),
        ClassProblem::NotWritable(kind) => format!("answers cannot be saved: {kind}"),
        ClassProblem::LostTime { exam_name, outage } => format!(
            "the server was down during an exam; to give that time back, run: {}",
            format_outage_command(class, exam_name, *outage)
        ),
        ClassProblem::Withheld(withholding) => describe_withholding(withholding),
        ClassProblem::HeldBack { exam_name, cause } => describe_held_back(exam_name, cause),
        ClassProblem::UnreadableAttempt(error) => error.to_string(),
    };
    let mut lines: Vec<String> = status.problems.iter().map(describe).collect();
    if let ServerHealth::Frozen { since } = status.server {
        let elapsed = text::format_duration(status.timestamp.duration_since(since).unsigned_abs());
        lines.push(format!(
            "`dxpath serve` has not responded for {elapsed}; it is frozen or suspended"
        ));
    }
    lines.sort();
    lines.dedup();
    lines
}

/// Returns a line if the server is stopped, then one for each exam.
pub(crate) fn list_notices(status: &ClassStatus) -> impl Iterator<Item = String> {
    let is_stopped = status.server == ServerHealth::Stopped;
    let server_notice = is_stopped.then(|| "`dxpath serve` is not running".to_owned());
    let exams = (status.exams.iter()).map(|(name, status)| format!("{name} is {status}"));
    server_notice.into_iter().chain(exams)
}

/// Returns a row for each student. Names are truncated to make the table fit `max_width`.
pub(crate) fn build_status_table(status: &ClassStatus, max_width: usize) -> Table {
    let id_widths = (status.students.iter()).map(|student| text::measure_width(&student.id));
    let used_width = id_widths.max().unwrap_or(0) + RESERVED_STATUS_WIDTH;
    let name_width = max_width.saturating_sub(used_width).max(MIN_NAME_WIDTH);
    let mut table = Table::new([
        Column::left("id"),
        Column::left("name"),
        Column::right("time left"),
        Column::left("where"),
        Column::left("exam"),
    ]);
    for student in &status.students {
        let location = match &student.presence {
            Some(presence) if student.is_connected => describe_location(&presence.location),
            _ if student.is_disconnected_during_attempt() => "DISCONNECTED".to_owned(),
            _ => "-".to_owned(),
        };
        let attempt = student.attempt.as_ref();
        let time_left = attempt
            .and_then(|attempt| compute_time_left(&attempt.status, status.timestamp))
            .map(|time_left| text::format_duration(Duration::from_secs(time_left.as_secs())));
        let name = student.name.as_deref().unwrap_or_default();
        table.add_row([
            student.id.clone(),
            text::truncate_to_width(name, name_width).into_owned(),
            time_left.unwrap_or_default(),
            text::truncate_to_width(&location, MAX_LOCATION_WIDTH).into_owned(),
            attempt.map(describe_attempt).unwrap_or_default(),
        ]);
    }
    table
}

fn describe_attempt(attempt: &AttemptOverview) -> String {
    let AttemptOverview {
        exam_name,
        status,
        progress,
    } = attempt;
    if attempt.is_running() {
        format!(
            "{exam_name}: case {} of {}",
            progress.case_number, progress.case_count
        )
    } else {
        format!("{exam_name}: {status}")
    }
}
