//! Selects the diagnoses at the triangle's two lower corners, in play and in a replay.

use crossterm::event::Event;
use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::key_bindings::{Binding, Key};
use super::panels::diagnosis_list;
use super::widgets::{ListState, Movement};
use crate::plot::Corners;
use crate::session::View;

#[derive(Clone, Copy, PartialEq)]
pub enum CornerAction {
    Move(Movement),
    Left,
    Right,
}

#[derive(Default)]
pub struct CornerPicker(ListState);

impl CornerPicker {
    /// Returns the binding that opens the picker, if there are more than three diagnoses.
    pub(crate) fn open_binding<A: Copy + PartialEq>(view: &View, open: A) -> Option<Binding<A>> {
        let keys = [Key::Char('c'), Key::Function(3)];
        let help = "choose the diagnoses at the triangle's corners";
        (view.diagnosis_count() > 3).then(|| Binding::new(&keys, open, "corners", help))
    }

    pub(crate) fn list_bindings<A: Copy + PartialEq>(
        action: fn(CornerAction) -> A,
        done: A,
    ) -> Vec<Binding<A>> {
        let mut bindings =
            Movement::list_bindings("choose", |step| action(CornerAction::Move(step)));
        bindings.push(Binding::from_key_group(
            [
                (Key::Left, action(CornerAction::Left)),
                (Key::Right, action(CornerAction::Right)),
            ],
            "put in that corner",
            "put the highlighted diagnosis in that corner",
        ));
        let keys = [Key::Enter, Key::Esc];
        bindings.push(Binding::new(&keys, done, "done", "keep these corners"));
        bindings
    }

    /// Returns the new corners if `action` assigned one.
    pub(crate) fn handle_action(
        &mut self,
        action: CornerAction,
        corners: Corners,
        view: &View,
    ) -> Option<Corners> {
        let highlighted = view.current_belief().rank_diagnoses()[self.0.selected];
        match action {
            CornerAction::Left => Some(corners.with_left(highlighted)),
            CornerAction::Right => Some(corners.with_right(highlighted)),
            CornerAction::Move(step) => {
                self.0.move_selection(step, view.diagnosis_count());
                None
            }
        }
    }

    pub(crate) fn handle_click(&mut self, event: &Event) {
        self.0.handle_click(event);
    }

    pub fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, view: &View, corners: Corners) {
        canvas.draw_heading(&mut area, "Which two get a corner?", "");
        diagnosis_list::draw(canvas, area, view, &mut self.0, Some(corners));
    }
}
