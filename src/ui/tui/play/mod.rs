//! The screen for the workup of a case, in practice or in an exam.

mod actions;
mod bindings;
mod dialog;
mod draw;
mod instructions;
mod state;
mod test_picker;

use crossterm::event::Event;
use jiff::{SignedDuration, Timestamp};
use ratatui::layout::Rect;

pub(crate) use state::PlayScreen;

use super::canvas::Canvas;
use super::key_bindings::Binding;
use super::panels::detail_pages;
use super::screen::{HelpTopic, Navigation, Screen, ScreenContext, ScreenResult, TitleBar};
use crate::session::Phase;
use bindings::Action;
use state::PlayStage;

impl Screen for PlayScreen {
    type Action = Action;

    fn build_title(&self, now: Timestamp) -> TitleBar {
        let view = self.get_view();
        let case = view
            .context
            .case_progress
            .map(|(number, all)| format!("case {number} of {all} | "));
        let timer = self
            .compute_seconds_left(now)
            .map(|remaining| match remaining {
                ..3600 => format!("{}:{:02} left | ", remaining / 60, remaining % 60),
                _ => format!(
                    "{}:{:02}:{:02} left | ",
                    remaining / 3600,
                    remaining / 60 % 60,
                    remaining % 60
                ),
            });
        let saved = if self.has_save_error {
            "NOT SAVED"
        } else {
            "saved"
        };
        let (case, timer) = (case.unwrap_or_default(), timer.unwrap_or_default());
        TitleBar {
            left: view.get_title().to_owned(),
            right: format!("{case}{timer}{} | {saved}", view.mode_name()),
        }
    }

    fn list_bindings(&self) -> Vec<Binding<Action>> {
        bindings::list_bindings(self)
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) -> ScreenResult {
        let before = self.position;
        let outcome = self.perform_action(action, context);
        self.just_submitted = action == Action::Accept && self.position != before;
        outcome
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, _: Timestamp) {
        draw::draw(self, canvas, area);
    }

    fn draw_escape_preview(&mut self, canvas: &mut Canvas, area: Rect, _: Timestamp) {
        draw::draw_escape_preview(self, canvas, area);
    }

    fn accepts_char(&self, input: char) -> bool {
        match &self.stage {
            _ if self.dialog.is_some() => false,
            PlayStage::EditBelief(editor) => editor.accepts_char(input, &self.get_view()),
            PlayStage::SelectTest => self.test_picker.search.is_some() && input != '?',
            _ => false,
        }
    }

    fn handle_input(&mut self, event: &Event, _: &mut ScreenContext) -> ScreenResult {
        self.just_submitted = false;
        let view = self.session.get_view();
        match &mut self.stage {
            _ if self.dialog.is_some() => {}
            PlayStage::EditBelief(editor) => {
                editor.handle_input(event, &self.diagram_bounds, self.corners, &view)
            }
            PlayStage::SelectTest | PlayStage::Review(_) => {
                if view.get_phase() != Phase::Finished
                    && self.test_picker.handle_input(event, &view)
                {
                    self.stage = PlayStage::SelectTest;
                }
            }
            PlayStage::Conclude(list) => drop(list.handle_click(event)),
            PlayStage::SelectCorners(choice) => choice.0.handle_click(event),
            PlayStage::Debrief(_) => {}
        }
        Ok(Navigation::Stay)
    }

    fn next_refresh_time(&self, now: Timestamp) -> Option<Timestamp> {
        let (remaining, deadline) = (
            self.compute_seconds_left(now)?,
            self.get_view().context.deadline?,
        );
        match remaining {
            // The deadline passed between the last refresh and this frame.
            0 => now.checked_add(SignedDuration::from_secs(1)).ok(),
            _ => deadline
                .checked_sub(SignedDuration::from_secs(remaining - 1))
                .ok(),
        }
    }

    fn refresh(&mut self, context: &mut ScreenContext) -> ScreenResult {
        self.session.tick(context.now);
        self.sync_with_session(context)
    }

    fn poll_background_work(&mut self) -> bool {
        let view = self.session.get_view();
        let is_pending = view.poll_planner();
        self.test_picker.update_advice(&view);
        is_pending
    }

    fn list_help_topics(&self) -> Vec<HelpTopic> {
        detail_pages::build_case_glossary(&self.get_view())
    }
}
