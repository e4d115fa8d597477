//! A CSV export with one row per step.

use std::fmt::Write as _;
use std::io::{self, Write};

use rayon::prelude::*;

use crate::case::Mode;
use crate::input::names;
use crate::input::table::Roster;
use crate::model::Outcome;
use crate::profile::{Dataset, SessionOutcome, SessionRecord, StepRecord};
use crate::text::escape_spreadsheet_cell;

/// The number of sessions that are serialised in parallel at a time.
const BATCH_SIZE: usize = 512;

enum Cell<'a> {
    Text(Option<&'a str>),
    Number(Option<f64>),
    Integer(Option<u64>),
    Boolean(Option<bool>),
}

struct Row<'a> {
    /// The one-based index of the session among its subject's.
    session_number: usize,
    started: &'a str,
    file: &'a str,
    session: &'a SessionRecord,
    step: &'a StepRecord,
}

fn to_text_cell(text: &str) -> Cell<'_> {
    Cell::Text(Some(text))
}

fn to_number_cell<'a>(number: impl Into<Option<f64>>) -> Cell<'a> {
    Cell::Number(number.into())
}

fn to_integer_cell<'a>(count: usize) -> Cell<'a> {
    Cell::Integer(Some(count as u64))
}

fn to_boolean_cell<'a>(value: bool) -> Cell<'a> {
    Cell::Boolean(Some(value))
}

impl<'a> Row<'a> {
    fn get_test_id(&self, test: usize) -> Cell<'a> {
        to_text_cell(&self.session.scenario.tests[test].id)
    }

    fn get_result(&self) -> Cell<'a> {
        match (
            self.step.outcome,
            &self.session.scenario.tests[self.step.test].kind,
        ) {
            (Outcome::Level(level), crate::scenario::TestKind::Discrete { results }) => {
                to_text_cell(&results[level])
            }
            (Outcome::Value(value), _) => to_number_cell(value),
            (Outcome::Level(_), _) => Cell::Text(None),
        }
    }

    /// Blank until the session is finished, so that the true diagnosis is not disclosed.
    fn get_diagnosis_id(&self, select: fn(&SessionOutcome) -> Option<usize>) -> Cell<'a> {
        let (ending, diagnoses) = (
            self.session.outcome.as_ref(),
            &self.session.scenario.diagnoses,
        );
        Cell::Text(
            ending
                .and_then(select)
                .map(|diagnosis| diagnoses[diagnosis].id.as_str()),
        )
    }
}

type Column = (&'static str, for<'a> fn(&Row<'a>) -> Cell<'a>);

const COLUMNS: [Column; 36] = [
    ("subject", |row| to_text_cell(&row.session.subject)),
    ("session", |row| to_integer_cell(row.session_number)),
    ("step", |row| to_integer_cell(row.step.number)),
    ("scenario", |row| to_text_cell(&row.session.scenario.name)),
    ("test", |row| row.get_test_id(row.step.test)),
    ("result", |row| row.get_result()),
    ("uncertainty", |row| to_number_cell(row.step.uncertainty)),
    ("uncertainty_after", |row| {
        to_number_cell(row.step.uncertainty_after)
    }),
    ("inference_discrepancy", |row| {
        to_number_cell(row.step.inference_discrepancy)
    }),
    ("gain_index", |row| to_number_cell(row.step.gain_index)),
    ("gain_reading", |row| {
        Cell::Text(row.step.gain_reading.map(|reading| reading.as_str()))
    }),
    ("test_selection", |row| {
        to_number_cell(row.step.test_selection)
    }),
    ("evidence_weight", |row| {
        to_number_cell(row.step.evidence_weight)
    }),
    ("verdict", |row| to_text_cell(row.step.verdict.as_str())),
    ("error", |row| to_number_cell(row.step.error)),
    ("drift", |row| to_number_cell(row.step.drift)),
    ("gain", |row| to_number_cell(row.step.gain)),
    ("best_test", |row| row.get_test_id(row.step.best_test)),
    ("cost", |row| to_number_cell(row.step.cost)),
    ("seconds_to_choose", |row| {
        to_number_cell(row.step.seconds_to_choose)
    }),
    ("seconds_to_answer", |row| {
        to_number_cell(row.step.seconds_to_answer)
    }),
    ("first_answer", |row| to_boolean_cell(row.step.first_answer)),
    ("assisted", |row| to_boolean_cell(row.step.assisted)),
    ("undone", |row| to_boolean_cell(!row.step.is_current)),
    ("in_profile", |row| to_boolean_cell(row.step.is_profiled())),
    ("mode", |row| match row.session.mode {
        Mode::Practice => to_text_cell("practice"),
        Mode::Blind => to_text_cell("blind"),
        Mode::Exam => to_text_cell("exam"),
    }),
    ("patient", |row| Cell::Text(row.session.patient.as_deref())),
    ("seed", |row| Cell::Integer(row.session.seed)),
    ("declared", |row| {
        row.get_diagnosis_id(|ending| ending.declared)
    }),
    ("truth", |row| {
        row.get_diagnosis_id(|ending| Some(ending.truth))
    }),
    ("correct", |row| {
        Cell::Boolean(
            row.session
                .outcome
                .as_ref()
                .map(|ending| ending.own.correct),
        )
    }),
    ("started", |row| to_text_cell(row.started)),
    ("file", |row| to_text_cell(row.file)),
    ("case", |row| to_integer_cell(row.session.case)),
    ("regret", |row| {
        to_number_cell(row.step.choice.and_then(|choice| choice.regret))
    }),
    ("action", |row| {
        let decision = row
            .session
            .outcome
            .as_ref()
            .and_then(|ending| ending.decision);
        let actions = &row.session.scenario.actions;
        Cell::Text(decision.map(|decision| actions[decision.action].id.as_str()))
    }),
];
/// The last of [`COLUMNS`] are written only if a session's scenario has actions.
const DECISION_COLUMN_COUNT: usize = 2;

/// The roster's other columns follow the step's own. Undefined values are empty.
pub(crate) fn write_step_csv(dataset: &Dataset, out: &mut dyn Write) -> io::Result<()> {
    let roster = dataset.roster();
    let mut header = csv::Writer::from_writer(Vec::new());
    let mut all_sessions = dataset.sessions_by_subject().flatten();
    let has_actions = all_sessions.any(|session| !session.scenario.actions.is_empty());
    let columns = &COLUMNS[..COLUMNS.len() - usize::from(!has_actions) * DECISION_COLUMN_COUNT];
    let own = columns.iter().map(|(name, _)| (*name).to_owned());
    let added = roster.into_iter().flat_map(|roster| {
        list_roster_columns(roster)
            .map(|column| format_roster_heading(columns, &roster.table.header[column]))
    });
    header.write_record(own.chain(added))?;
    out.write_all(&header.into_inner().map_err(|error| error.into_error())?)?;

    let sessions = dataset
        .sessions_by_subject()
        .flat_map(|sessions| (1..).zip(sessions));
    for batch in sessions.collect::<Vec<_>>().chunks(BATCH_SIZE) {
        let rows = batch.par_iter().map(|&(session_number, session)| {
            encode_session_rows(columns, session_number, session, roster)
        });
        for encoded in rows.collect::<Vec<_>>() {
            out.write_all(&encoded?)?;
        }
    }
    Ok(())
}

fn list_roster_columns(roster: &Roster) -> impl Iterator<Item = usize> {
    (0..roster.table.header.len()).filter(|&column| column != roster.id_column)
}

fn format_roster_heading(columns: &[Column], name: &str) -> String {
    if columns
        .iter()
        .any(|(own, _)| *own == names::fold_name(name))
    {
        format!("roster_{name}")
    } else {
        escape_spreadsheet_cell(name).into_owned()
    }
}

fn encode_session_rows(
    columns: &[Column],
    session_number: usize,
    session: &SessionRecord,
    roster: Option<&Roster>,
) -> io::Result<Vec<u8>> {
    let added = roster.into_iter().flat_map(|roster| {
        let person = roster.find_person(&session.subject);
        let cell =
            move |column| person.map_or("", |person| roster.table.get_raw_cell(person.row, column));
        list_roster_columns(roster)
            .map(cell)
            .map(escape_spreadsheet_cell)
    });
    let added: Vec<_> = added.collect();
    let (started, file) = (
        &format!("{:.3}", session.started),
        &session.path.to_string_lossy(),
    );
    let (mut rows, mut digits) = (csv::Writer::from_writer(Vec::new()), String::new());
    for step in &session.steps {
        let row = Row {
            session_number,
            started,
            file,
            session,
            step,
        };
        for (_, cell) in columns {
            match cell(&row) {
                Cell::Text(Some(text)) => rows.write_field(&*escape_spreadsheet_cell(text)),
                Cell::Number(Some(number)) => rows.write_field(zmij::Buffer::new().format(number)),
                Cell::Integer(Some(count)) => {
                    digits.clear();
                    write!(digits, "{count}").map_err(io::Error::other)?;
                    rows.write_field(&digits)
                }
                // The spelling that both R and pandas read as true and false.
                Cell::Boolean(Some(value)) => {
                    rows.write_field(if value { "TRUE" } else { "FALSE" })
                }
                _ => rows.write_field(""),
            }?;
        }
        rows.write_record(added.iter().map(|cell| cell.as_bytes()))?;
    }
    rows.into_inner().map_err(|error| error.into_error())
}
