//! The list of past sessions. Only the logs near the selected row are read.

use std::collections::HashMap;

use crossterm::event::Event;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::layout::Rect;

use super::canvas::{Canvas, Row, TextStyle, take_bottom, take_top};
use super::key_bindings::Binding;
use super::key_bindings::Key::{self, Char};
use super::practice;
use super::replay::ReplayScreen;
use super::screen::{Navigation, Screen, ScreenContext, ScreenResult, TitleBar};
use super::screen_error::ScreenError;
use super::widgets::{ListState, Movement};
use crate::app::UserError;
use crate::case::Mode;
use crate::class::Location;
use crate::session::Recording;
use crate::text;

/// The rows loaded on each side of the selected one, and the most that are displayed.
const PREFETCH_ROWS: usize = 70;
const MAX_OVERLAYS: usize = 25;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Move(Movement),
    Replay,
    Resume,
    Overlay,
    Leave,
}

/// The summary of one log.
struct HistoryRow {
    start_time: String,
    title: String,
    test_count: usize,
    outcome: (String, TextStyle),
    resumable: bool,
}

impl HistoryRow {
    fn from_recording(recording: &Recording) -> Self {
        let (session, is_exam) = (recording.first_session(), recording.metadata.exam.is_some());
        let case = session.case();
        let name = |diagnosis: usize| &case.scenario.diagnoses[diagnosis].name;
        let outcome = match session.declared_diagnosis() {
            _ if is_exam => (
                format!(
                    "exam, {}",
                    text::format_count(recording.sessions.len(), "case")
                ),
                TextStyle::Plain,
            ),
            None if session.is_finished() => {
                let action = session.chosen_action().unwrap_or_default();
                (case.scenario.actions[action].name.clone(), TextStyle::Plain)
            }
            None => ("unfinished".to_owned(), TextStyle::Dim),
            Some(declared) if declared == case.patient.diagnosis => {
                (format!("right: {}", name(declared)), TextStyle::Success)
            }
            Some(_) => (
                format!("missed: {}", name(case.patient.diagnosis)),
                TextStyle::Error,
            ),
        };
        let started = recording
            .metadata
            .started
            .to_zoned_datetime(TimeZone::system());
        let blind = if case.rules.mode == Mode::Blind {
            " (blind)"
        } else {
            ""
        };
        Self {
            start_time: started.strftime("%d %b %Y %H:%M").to_string(),
            title: format!("{}{blind}", case.scenario.title),
            test_count: recording
                .sessions
                .iter()
                .map(|session| session.steps().len())
                .sum(),
            outcome,
            resumable: !is_exam && !recording.is_finished(),
        }
    }
}

pub struct HistoryScreen {
    keys: Vec<String>,
    rows: HashMap<String, Result<HistoryRow, UserError>>,
    list: ListState,
}

impl HistoryScreen {
    pub fn new(keys: Vec<String>) -> Self {
        Self {
            keys,
            rows: HashMap::new(),
            list: ListState::default(),
        }
    }

    fn prefetch_rows(&mut self, context: &ScreenContext) {
        let first = self.list.selected.saturating_sub(PREFETCH_ROWS);
        for key in self
            .keys
            .iter()
            .skip(first)
            .take(self.list.selected - first + PREFETCH_ROWS)
        {
            if !self.rows.contains_key(key) {
                let line = context
                    .workspace
                    .read_recording(key)
                    .map(|recording| HistoryRow::from_recording(&recording));
                self.rows.insert(key.clone(), line);
            }
        }
    }

    fn selected_row(&self) -> Option<&Result<HistoryRow, UserError>> {
        self.rows.get(self.keys.get(self.list.selected)?)
    }
}

fn read_replayable(key: &str, context: &ScreenContext) -> Result<Recording, ScreenError> {
    (context.workspace.read_reviewable(key)).map_err(|error| match error {
        UserError::FeedbackWithheld(error) => ScreenError::NotReplayable(error),
        error => error.into(),
    })
}

impl Screen for HistoryScreen {
    type Action = Action;

    fn build_title(&self, _: Timestamp) -> TitleBar {
        TitleBar {
            left: "Past sessions".to_owned(),
            right: text::format_count(self.keys.len(), "session"),
        }
    }

    fn list_bindings(&self) -> Vec<Binding<Action>> {
        let mut bindings = Movement::list_bindings("choose", Action::Move);
        bindings.push(Binding::new(
            &[Key::Enter],
            Action::Replay,
            "replay",
            "replay the highlighted session",
        ));
        if let Some(Ok(HistoryRow {
            resumable: true, ..
        })) = self.selected_row()
        {
            bindings.push(Binding::new(
                &[Char('r')],
                Action::Resume,
                "resume",
                "carry on with it",
            ));
        }
        let overlay = "replay it with your other paths for the same patient";
        bindings.push(Binding::new(
            &[Char('o')],
            Action::Overlay,
            "overlay",
            overlay,
        ));
        bindings.push(Binding::new(
            &[Key::Esc, Char('q')],
            Action::Leave,
            "back",
            "go back",
        ));
        bindings
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) -> ScreenResult {
        match (action, self.keys.get(self.list.selected)) {
            (Action::Leave, _) => Ok(Navigation::Back),
            (_, None) => Ok(Navigation::Stay),
            (Action::Move(step), _) => {
                self.list.move_selection(step, self.keys.len());
                self.prefetch_rows(context);
                Ok(Navigation::Stay)
            }
            (Action::Resume, Some(key)) => {
                Navigation::push(practice::resume_session(key, context)?)
            }
            (Action::Replay, Some(key)) => Navigation::push(ReplayScreen::new(
                read_replayable(key, context)?,
                Vec::new(),
            )),
            (Action::Overlay, Some(key)) => {
                let recording = read_replayable(key, context)?;
                let case = recording.first_session().case();
                let others = self.keys.iter().filter(|other| *other != key);
                let others = others.filter_map(|other| read_replayable(other, context).ok());
                let matching =
                    others.filter(|other| other.first_session().case().has_same_patient(case));
                let matching: Vec<Recording> = matching.take(MAX_OVERLAYS).collect();
                if matching.is_empty() {
                    return Err(ScreenError::NoOverlay);
                }
                Navigation::push(ReplayScreen::new(recording, matching))
            }
        }
    }

    fn handle_input(&mut self, event: &Event, _: &mut ScreenContext) -> ScreenResult {
        self.list.handle_click(event);
        Ok(Navigation::Stay)
    }

    fn refresh(&mut self, context: &mut ScreenContext) -> ScreenResult {
        context.workspace.set_location(Location::Review);
        let highlighted = self.keys.get(self.list.selected).cloned();
        self.keys = context.workspace.list_log_keys()?;
        let previous_index = self
            .keys
            .iter()
            .position(|key| Some(key) == highlighted.as_ref());
        self.list.selected = previous_index.unwrap_or(0);
        self.rows
            .retain(|_, line| line.as_ref().is_ok_and(|line| !line.resumable));
        self.prefetch_rows(context);
        Ok(Navigation::Stay)
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, _: Timestamp) {
        take_top(&mut area, 1);
        if self.keys.is_empty() {
            let message = "Nothing here yet. Every patient that you see is kept, ready to replay.";
            return canvas.draw_paragraph(&mut area, message, TextStyle::Plain);
        }
        if let Some(Err(error)) = self.selected_row() {
            canvas.draw_paragraph(
                &mut take_bottom(&mut area, 3),
                &error.to_string(),
                TextStyle::Error,
            );
        }
        area.height = area.height.min(PREFETCH_ROWS as u16);
        let title_width = (usize::from(area.width) - 28).min(96) / 2;
        let rest = |row: Row, title: &str, tests: &str, style| {
            row.append_left(title, title_width, style)
                .append_right(tests, 6, style)
                .append("  ", TextStyle::Plain)
        };
        let header = Row::default().append_left("  when", 20, TextStyle::Dim);
        canvas.draw_rows(
            &mut area,
            &[rest(header, "scenario", "tests", TextStyle::Dim).append("outcome", TextStyle::Dim)],
        );
        self.list
            .draw(canvas, area, self.keys.len(), |_, index, highlighted| {
                let line = match self.rows.get(&self.keys[index]) {
                    Some(Ok(line)) => line,
                    Some(Err(_)) => {
                        return ListState::build_label("unreadable", 20, highlighted)
                            .append(&self.keys[index], TextStyle::Dim);
                    }
                    None => return Row::default(),
                };
                let row = ListState::build_label(&line.start_time, 20, highlighted);
                rest(
                    row,
                    &line.title,
                    &line.test_count.to_string(),
                    TextStyle::Plain,
                )
                .append(&line.outcome.0, line.outcome.1)
            });
    }
}
