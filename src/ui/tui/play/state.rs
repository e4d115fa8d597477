//! The state of the play screen.

use jiff::Timestamp;

use super::dialog::Confirmation;
use super::test_picker::TestPicker;
use crate::plot::Corners;
use crate::session::{Command, CommandError, Phase, SessionController, View};
use crate::ui::tui::belief_editor::BeliefEditor;
use crate::ui::tui::corner_picker::CornerPicker;
use crate::ui::tui::diagram::DiagramBounds;
use crate::ui::tui::pager::ScrollState;
use crate::ui::tui::panels::belief_path;
use crate::ui::tui::screen::{ScreenContext, ScreenResult};
use crate::ui::tui::tutorial::Lesson;
use crate::ui::tui::widgets::ListState;

/// The state of the side panel.
pub enum PlayStage {
    EditBelief(Box<BeliefEditor>),
    SelectTest,
    /// The feedback on the step with this number.
    Review(usize),
    /// The choice that ends the case: an action if the scenario has any, and otherwise a diagnosis.
    Conclude(ListState),
    SelectCorners(Box<(CornerPicker, PlayStage)>),
    Debrief(ScrollState),
}

/// A type-erased session controller with its completion callback.
pub(super) trait PlaySession {
    fn get_view(&self) -> View<'_>;
    fn submit_command(&mut self, command: Command, now: Timestamp) -> Result<(), CommandError>;
    fn tick(&mut self, now: Timestamp);
    fn on_finish(&self, context: &mut ScreenContext) -> ScreenResult;
}

impl<S: SessionController + ?Sized, F: Fn(&S, &mut ScreenContext) -> ScreenResult> PlaySession
    for (Box<S>, F)
{
    fn get_view(&self) -> View<'_> {
        self.0.get_view()
    }

    fn submit_command(&mut self, command: Command, now: Timestamp) -> Result<(), CommandError> {
        self.0.submit_command(command, now)
    }

    fn tick(&mut self, now: Timestamp) {
        self.0.tick(now);
    }

    fn on_finish(&self, context: &mut ScreenContext) -> ScreenResult {
        (self.1)(&self.0, context)
    }
}

pub struct PlayScreen {
    pub(super) session: Box<dyn PlaySession>,
    pub(super) lesson: Option<Lesson>,
    pub(super) stage: PlayStage,
    /// The session position that `stage` was built for.
    pub(super) position: SessionPosition,
    pub(super) test_picker: TestPicker,
    pub(super) dialog: Option<Confirmation>,
    pub(super) corners: Corners,
    /// While false, `corners` follow the two most likely diagnoses.
    pub(super) corners_chosen: bool,
    pub(super) is_log_odds: bool,
    /// The diagram's bounds in the last frame, for mouse input.
    pub(super) diagram_bounds: DiagramBounds,
    /// The last key submitted a command, so the next Enter may be a key repeat.
    pub(super) just_submitted: bool,
    /// The last command could not be written to the log.
    pub(super) has_save_error: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct SessionPosition {
    pub(super) case: Option<(usize, usize)>,
    pub(super) phase: Phase,
    pub(super) step_count: usize,
}

impl SessionPosition {
    pub(super) fn from_view(view: &View) -> Self {
        Self {
            case: view.context.case_progress,
            phase: view.get_phase(),
            step_count: view.list_steps().len(),
        }
    }
}

impl PlayScreen {
    /// `on_finish` is called when the session ends: immediately if there is no debrief, and
    /// otherwise when the subject asks for the next patient.
    pub fn new<S: SessionController + ?Sized + 'static>(
        controller: Box<S>,
        on_finish: impl Fn(&S, &mut ScreenContext) -> ScreenResult + 'static,
    ) -> Self {
        let view = controller.get_view();
        let (position, corners) = (
            SessionPosition::from_view(&view),
            belief_path::choose_corners(&view, view.current_belief()),
        );
        let mut play = Self {
            session: Box::new((controller, on_finish)),
            lesson: None,
            stage: PlayStage::SelectTest,
            position,
            test_picker: TestPicker::default(),
            dialog: None,
            corners,
            corners_chosen: false,
            is_log_odds: false,
            diagram_bounds: DiagramBounds::default(),
            just_submitted: false,
            has_save_error: false,
        };
        play.reset_stage();
        play
    }

    pub(in crate::ui::tui) fn with_lesson(self, lesson: Lesson) -> Self {
        let lesson = Some(lesson);
        Self { lesson, ..self }
    }

    pub(super) fn get_view(&self) -> View<'_> {
        self.session.get_view()
    }

    /// Returns the seconds until the deadline, rounded up so that 0:00 means expired.
    pub(super) fn compute_seconds_left(&self, now: Timestamp) -> Option<i64> {
        let remaining = self.get_view().context.deadline?.duration_since(now);
        Some((remaining.as_secs() + i64::from(remaining.subsec_nanos() > 0)).max(0))
    }
}
