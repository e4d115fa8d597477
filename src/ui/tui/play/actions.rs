//! Handles the play screen's actions and synchronises it with the session.

use super::bindings::Action;
use super::dialog::{self, Confirmation};
use super::state::{PlayScreen, PlayStage, SessionPosition};

use crate::session::{Command, CommandError, Phase, View};
use crate::ui::tui::belief_editor::BeliefEditor;
use crate::ui::tui::corner_picker::CornerPicker;
use crate::ui::tui::pager::ScrollState;
use crate::ui::tui::panels::{action_list, belief_path, detail_pages};
use crate::ui::tui::screen::{Navigation, ScreenContext, ScreenResult};
use crate::ui::tui::screen_error::ScreenError;
use crate::ui::tui::widgets::{ListState, Movement, TextField};

impl PlayScreen {
    pub(super) fn perform_action(
        &mut self,
        action: Action,
        context: &mut ScreenContext,
    ) -> ScreenResult {
        if let Some(dialog) = self.dialog.take() {
            return self.handle_dialog_action(dialog, action, context);
        }
        let view = self.session.get_view();
        let steps = view.list_steps().len();
        match (action, &mut self.stage) {
            (Action::Accept, _) => return self.accept_selection(context),
            (Action::Undo, _) => return self.submit_command(Command::Undo, context),
            (Action::Preview, _) => return self.toggle_preview(context),
            (Action::NextPatient, _) => return self.session.on_finish(context),
            (Action::ShowNotes, _) => {
                return Navigation::push(detail_pages::build_case_notes(&view));
            }
            (Action::ToggleScale, _) => self.is_log_odds ^= true,
            (Action::ShowInfo, PlayStage::Conclude(list)) => {
                return Navigation::push(detail_pages::build_action_info(&view, list.selected));
            }
            (Action::ShowInfo, _) => {
                let page = self
                    .test_picker
                    .selected_test()
                    .map(|test| detail_pages::build_test_info(&view, test));
                return page.map_or(Ok(Navigation::Stay), Navigation::push);
            }
            (Action::ShowCalculation, stage) => {
                let number = if let PlayStage::Review(number) = stage {
                    *number
                } else {
                    steps
                };
                let step = view.list_steps().find(|step| step.number == number);
                let page = step.and_then(|step| detail_pages::build_calculation_page(&view, &step));
                return page.map_or(Ok(Navigation::Stay), Navigation::push);
            }
            (Action::Leave, _) if view.context.deadline.is_some() => {
                self.dialog = Some(Confirmation::Leave)
            }
            (Action::Leave, _) => return Ok(Navigation::Back),
            (Action::Edit(edit), PlayStage::EditBelief(editor)) => {
                editor.handle_action(edit, self.corners, &view)
            }
            (Action::Move(step), _) => self.move_selection(step),
            (Action::Cancel, PlayStage::SelectCorners(choice)) => {
                self.stage = std::mem::replace(&mut choice.1, PlayStage::SelectTest);
            }
            (Action::Cancel, PlayStage::Conclude(_)) => self.stage = PlayStage::SelectTest,
            (Action::Cancel, _) => self.reset_stage(),
            (Action::Search, _) => {
                (self.stage, self.test_picker.search) =
                    (PlayStage::SelectTest, Some(TextField::default()));
            }
            (Action::Sort, _) => {
                self.test_picker.sorts_by_value ^= true;
                self.test_picker.reload(&view);
            }
            (Action::Conclude, _) => self.stage = create_conclusion_stage(&view),
            (Action::OpenCorners, stage) => {
                let interrupted = std::mem::replace(stage, PlayStage::SelectTest);
                *stage = PlayStage::SelectCorners(Box::new((CornerPicker::default(), interrupted)));
            }
            (Action::PickCorner(pick), PlayStage::SelectCorners(choice)) => {
                if let Some(corners) = choice.0.handle_action(pick, self.corners, &view) {
                    (self.corners, self.corners_chosen) = (corners, true);
                }
            }
            (Action::PreviousStep, PlayStage::Review(number)) if *number > 1 => *number -= 1,
            (Action::NextStep, PlayStage::Review(number)) if *number < steps => *number += 1,
            (Action::PreviousStep | Action::NextStep, PlayStage::Review(_)) => self.reset_stage(),
            (Action::PreviousStep, stage) if steps > 0 => *stage = PlayStage::Review(steps),
            (Action::NextStep, stage) if steps > 0 => *stage = PlayStage::Review(1),
            _ => {}
        }
        Ok(Navigation::Stay)
    }

    fn move_selection(&mut self, step: Movement) {
        let view = self.get_view();
        let choice_count = if view.has_actions() {
            view.action_count()
        } else {
            view.diagnosis_count()
        };
        match &mut self.stage {
            PlayStage::Conclude(list) => list.move_selection(step, choice_count),
            PlayStage::Debrief(scroll) => scroll.scroll_by(step),
            PlayStage::Review(_) => self.reset_stage(),
            PlayStage::SelectTest => self.test_picker.move_selection(step),
            PlayStage::EditBelief(_) | PlayStage::SelectCorners(_) => {}
        }
    }

    fn accept_selection(&mut self, context: &mut ScreenContext) -> ScreenResult {
        let view = self.session.get_view();
        match (&self.stage, self.test_picker.selected_test()) {
            (PlayStage::EditBelief(editor), _) => {
                let (belief, warning) = editor.validate_draft(&view)?;
                let zeros = editor.find_new_zeros();
                if zeros.is_empty() {
                    return self.confirm_or_submit(Command::StateBelief(belief), warning, context);
                }
                self.dialog = Some(Confirmation::Zeros(belief, zeros, warning));
                Ok(Navigation::Stay)
            }
            (PlayStage::Conclude(list), _) if view.has_actions() => {
                self.confirm_or_submit(Command::Act(list.selected), None, context)
            }
            (PlayStage::Conclude(list), _) => {
                let diagnosis = view.current_belief().rank_diagnoses()[list.selected];
                self.confirm_or_submit(Command::Diagnose(diagnosis), None, context)
            }
            (_, Some(test)) if self.test_picker.is_allowed() => {
                self.confirm_or_submit(Command::OrderTest(test), None, context)
            }
            // The session's error names the rule that forbids the test.
            (_, Some(test)) => self.submit_command(Command::OrderTest(test), context),
            (_, None) => Ok(Navigation::Stay),
        }
    }

    /// Submits the command, unless it has to be confirmed first.
    fn confirm_or_submit(
        &mut self,
        command: Command,
        warning: Option<String>,
        context: &mut ScreenContext,
    ) -> ScreenResult {
        let view = self.get_view();
        let may_be_key_repeat = self.just_submitted && !view.allows_undo_and_preview();
        if warning.is_none() && !may_be_key_repeat && !view.answers_are_final() {
            return self.submit_command(command, context);
        }
        self.dialog = Some(Confirmation::Command(command, warning));
        Ok(Navigation::Stay)
    }

    fn handle_dialog_action(
        &mut self,
        dialog: Confirmation,
        action: Action,
        context: &mut ScreenContext,
    ) -> ScreenResult {
        match (dialog, action) {
            (_, Action::No) => Ok(Navigation::Stay),
            (Confirmation::Zeros(belief, zeros, warning), Action::ReplaceZeros) => {
                let adjusted = dialog::replace_zeros(&belief, &zeros, &self.get_view());
                self.confirm_or_submit(Command::StateBelief(adjusted), warning, context)
            }
            (Confirmation::Zeros(belief, _, warning), _) => {
                self.confirm_or_submit(Command::StateBelief(belief), warning, context)
            }
            (Confirmation::Command(command, _), _) => self.submit_command(command, context),
            (Confirmation::Leave, _) => Ok(Navigation::Back),
        }
    }

    fn toggle_preview(&mut self, context: &mut ScreenContext) -> ScreenResult {
        let shown = self.test_picker.previews.take().is_some();
        let Some(test) = self.test_picker.selected_test().filter(|_| !shown) else {
            return Ok(Navigation::Stay);
        };
        if self.get_view().compute_previews(test).is_none() {
            self.submit_command(Command::Preview(test), context)?;
        }
        self.test_picker.previews = self.get_view().compute_previews(test);
        Ok(Navigation::Stay)
    }

    fn submit_command(&mut self, command: Command, context: &mut ScreenContext) -> ScreenResult {
        self.session.tick(context.now);
        // A command applies only to the position that was displayed.
        if SessionPosition::from_view(&self.get_view()) == self.position {
            let result = self.session.submit_command(command, context.now);
            self.has_save_error = matches!(result, Err(CommandError::NotSaved(_)));
            match result {
                Err(error @ CommandError::NotSaved(_)) => {
                    return Err(ScreenError::NotSaved(error));
                }
                Err(error) if self.get_view().get_phase() != Phase::Finished => {
                    return Err(error.into());
                }
                Ok(()) | Err(_) => {}
            }
        }
        self.sync_with_session(context)
    }

    /// Updates the stage if the session's position has changed.
    pub(super) fn sync_with_session(&mut self, context: &mut ScreenContext) -> ScreenResult {
        let view = self.session.get_view();
        if view.get_phase() == Phase::Finished && view.build_debrief().is_none() {
            return self.session.on_finish(context);
        }
        let current = SessionPosition::from_view(&view);
        let previous = std::mem::replace(&mut self.position, current);
        if current == previous {
            return Ok(Navigation::Stay);
        }
        if current.case != previous.case {
            (self.corners, self.corners_chosen) = (
                belief_path::choose_corners(&view, view.current_belief()),
                false,
            );
        }
        let answered = view
            .list_steps()
            .next_back()
            .filter(|_| current.step_count > previous.step_count);
        let review = answered
            .filter(|step| step.feedback.is_some())
            .map(|step| step.number);
        self.dialog = None;
        self.reset_stage();
        if let Some(number) = review {
            self.stage = PlayStage::Review(number);
        }
        Ok(Navigation::Stay)
    }

    /// Sets the stage that corresponds to the session's phase.
    pub(super) fn reset_stage(&mut self) {
        let view = self.session.get_view();
        self.test_picker.search = None;
        self.test_picker.reload(&view);
        if !self.corners_chosen && view.diagnosis_count() > 3 {
            self.corners = belief_path::update_corners(self.corners, view.current_belief());
        }
        self.stage = match view.get_phase() {
            Phase::Opening | Phase::Answering => {
                PlayStage::EditBelief(Box::new(BeliefEditor::new(&view)))
            }
            Phase::Choosing if self.test_picker.is_allowed() => PlayStage::SelectTest,
            Phase::Choosing => create_conclusion_stage(&view),
            Phase::Finished => PlayStage::Debrief(ScrollState::default()),
        };
    }
}

fn create_conclusion_stage(view: &View) -> PlayStage {
    PlayStage::Conclude(if view.has_actions() {
        action_list::create_list(view)
    } else {
        ListState::default()
    })
}
