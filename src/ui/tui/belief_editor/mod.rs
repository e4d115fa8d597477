//! The belief editor, with input by text field, by diagram cursor, or row by row.

mod cursor;
mod draw;
pub(crate) mod partial_parse;
mod rows;

use std::collections::BTreeMap;

use crossterm::event::Event;

use super::diagram::DiagramBounds;
use super::key_bindings::{Binding, Key};
use super::panels::likelihood_table;
use super::widgets::{ListState, Movement, TextField};
use crate::belief::{Belief, ParseBeliefError};
use crate::plot::Corners;
use crate::session::View;
use cursor::Direction;
use partial_parse::ParsedBelief;

/// With more diagnoses, the editor starts in row mode, sorted by descending probability.
const MAX_UNSORTED_DIAGNOSES: usize = 8;
/// The width of the column.
const MAX_CELL_CHARS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum EditAction {
    MoveCursor(Direction),
    MoveCursorFine(Direction),
    SelectRow(Movement),
    ToggleMode,
    Complete,
    Exclude,
    Sort,
    Reset,
}

pub struct BeliefEditor {
    before: Belief,
    is_initial: bool,
    /// The last valid belief, which the diagram and the rows show.
    draft: Belief,
    /// A warning about `draft`, or the parse error of the current input.
    validation: Result<Option<String>, ParseBeliefError>,
    line: TextField,
    is_row_mode: bool,
    /// The text typed in rows, by diagnosis. The others divide the remainder in proportion to
    /// `base`.
    cells: BTreeMap<usize, String>,
    base: Belief,
    /// The next digit replaces the selected row's text.
    overwrites_cell: bool,
    /// The pending result's likelihood under each diagnosis, if discrete and visible.
    likelihoods: Option<Vec<f64>>,
    /// The diagnoses that the subject excluded because their likelihood is zero.
    excluded_by_user: Vec<usize>,
    sorts_by_likelihood: bool,
    /// The diagnosis on each row.
    order: Vec<usize>,
    list: ListState,
}

impl BeliefEditor {
    pub fn new(view: &View) -> Self {
        let before = view.current_belief().clone();
        let mut editor = Self {
            is_initial: view.pending_result().is_none(),
            draft: before.clone(),
            validation: Ok(None),
            line: TextField::default(),
            is_row_mode: before.len() > MAX_UNSORTED_DIAGNOSES,
            cells: BTreeMap::new(),
            base: before.clone(),
            overwrites_cell: true,
            likelihoods: likelihood_table::get_pending_likelihoods(view),
            excluded_by_user: Vec::new(),
            sorts_by_likelihood: false,
            order: Vec::new(),
            list: ListState::default(),
            before,
        };
        editor.sort_rows(view);
        editor
    }

    pub(crate) fn is_initial_belief(&self) -> bool {
        self.is_initial
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.draft != self.before || !self.line.is_empty()
    }

    pub(crate) fn draft(&self) -> &Belief {
        &self.draft
    }

    /// Returns the diagnoses that `draft` newly sets to zero, except `excluded_by_user`.
    pub(crate) fn find_new_zeros(&self) -> Vec<usize> {
        let is_new = |d: &usize| {
            self.draft[*d] == 0.0 && self.before[*d] > 0.0 && !self.excluded_by_user.contains(d)
        };
        (0..self.draft.len()).filter(is_new).collect()
    }

    /// Returns the belief to submit, with any warning that must be confirmed first.
    pub(crate) fn validate_draft(
        &self,
        view: &View,
    ) -> Result<(Belief, Option<String>), ParseBeliefError> {
        let unchanged_warning = match (self.is_initial, view.visible_prior()) {
            _ if self.is_edited() => None,
            (true, Some(_)) => None,
            (true, None) => Some("You have left every diagnosis equally likely."),
            (false, _) => Some("Your belief has not moved."),
        };
        let warning = self
            .validation
            .clone()?
            .or(unchanged_warning.map(str::to_owned));
        Ok((self.draft.clone(), warning))
    }

    pub(crate) fn list_bindings(&self, view: &View) -> Vec<Binding<EditAction>> {
        use Direction::{Down, Left, Right, Up};
        let directions = if self.is_row_mode || self.before.len() == 2 {
            2
        } else {
            4
        };
        let arrows = |keys: [Key; 4], edit: fn(Direction) -> EditAction| {
            let edits = [Left, Right, Up, Down].map(edit);
            keys.into_iter().zip(edits).take(directions)
        };
        let plain = arrows(
            [Key::Left, Key::Right, Key::Up, Key::Down],
            EditAction::MoveCursor,
        );
        let shifted = [
            Key::ShiftLeft,
            Key::ShiftRight,
            Key::ShiftUp,
            Key::ShiftDown,
        ];
        let mut bindings = Vec::new();
        if self.is_row_mode {
            bindings.extend(Movement::list_bindings("row", EditAction::SelectRow));
        }
        if !self.find_impossible_diagnoses(view).is_empty() {
            let help = "give 0% to the diagnoses that never have this result";
            bindings.push(Binding::new(
                &[Key::Char('x'), Key::Ctrl('x')],
                EditAction::Exclude,
                "cross off",
                help,
            ));
        }
        if self.likelihoods.is_some() && self.order.len() > MAX_UNSORTED_DIAGNOSES {
            let help = "sort the rows by your belief, or by how often each has this result";
            bindings.push(Binding::new(
                &[Key::Char('o'), Key::Ctrl('o')],
                EditAction::Sort,
                "sort",
                help,
            ));
        }
        if self.line.is_empty() {
            let label = if self.is_row_mode { "adjust" } else { "move" };
            let fine_keys = arrows(shifted, EditAction::MoveCursorFine);
            bindings.push(Binding::from_key_group(
                plain,
                label,
                "move your belief; the mouse does too",
            ));
            bindings.push(Binding::from_key_group(
                fine_keys,
                "",
                "move it by one point in a hundred",
            ));
            bindings.push(Binding::from_key_group(
                arrows(
                    ['<', '>', '+', '-'].map(Key::Char),
                    EditAction::MoveCursorFine,
                ),
                "",
                "the same, for terminals that send no shift, such as PuTTY",
            ));
        }
        let (edit, label, help) = match (self.complete_name(view), self.is_row_mode) {
            (Some(_), _) => (
                EditAction::Complete,
                "complete",
                "complete the name of the top diagnosis",
            ),
            (None, true) => (
                EditAction::ToggleMode,
                "steer",
                "steer in the diagram, or type on one line",
            ),
            (None, false) => (
                EditAction::ToggleMode,
                "rows",
                "edit one diagnosis at a time",
            ),
        };
        bindings.push(Binding::new(&[Key::Tab], edit, label, help));
        if self.is_edited() {
            bindings.push(Binding::new(
                &[Key::Esc],
                EditAction::Reset,
                "reset",
                "start this answer again",
            ));
        }
        bindings
    }

    /// A letter is a command only if it cannot be part of a diagnosis's name.
    pub(crate) fn accepts_char(&self, input: char, view: &View) -> bool {
        let begins = |name: &str| {
            name.chars()
                .next()
                .is_some_and(|c| c.eq_ignore_ascii_case(&input))
        };
        let begins_a_name = || {
            view.list_diagnoses()
                .any(|label| begins(label.id) || begins(label.name))
        };
        input != '?' && (!self.line.is_empty() || begins_a_name())
    }

    pub(crate) fn handle_action(&mut self, edit: EditAction, corners: Corners, view: &View) {
        match edit {
            EditAction::MoveCursor(direction) => self.move_cursor(direction, false, corners),
            EditAction::MoveCursorFine(direction) => self.move_cursor(direction, true, corners),
            EditAction::SelectRow(step) => {
                self.list.move_selection(step, self.order.len());
                self.overwrites_cell = true;
            }
            EditAction::ToggleMode => {
                self.reset_base(self.draft.clone());
                self.is_row_mode = !self.is_row_mode;
                self.sort_rows(view);
            }
            EditAction::Complete => {
                if let Some(completed) = self.complete_name(view) {
                    self.line.set_text(completed);
                    self.sort_rows(view);
                }
            }
            EditAction::Exclude => {
                let (excluded, mut probabilities) =
                    (self.find_impossible_diagnoses(view), self.draft.to_vec());
                excluded
                    .iter()
                    .for_each(|&diagnosis| probabilities[diagnosis] = 0.0);
                self.excluded_by_user.extend(excluded);
                self.reset_base(
                    Belief::from_weights(probabilities).unwrap_or_else(|_| self.draft.clone()),
                );
                self.sort_rows(view);
            }
            EditAction::Sort => {
                self.sorts_by_likelihood ^= true;
                self.sort_rows(view);
            }
            EditAction::Reset => *self = Self::new(view),
        }
    }

    fn move_cursor(&mut self, direction: Direction, fine: bool, corners: Corners) {
        let moved = if self.is_row_mode {
            let diagnosis = self.order[self.list.selected];
            let probability = cursor::step_probability(
                self.draft[diagnosis],
                1.0,
                direction == Direction::Right,
                fine,
            );
            let cell = (diagnosis, format!("{}%", 100.0 * probability));
            partial_parse::parse_cells([cell], &self.draft)
                .ok()
                .map(|parsed| parsed.belief)
        } else {
            let probabilities =
                cursor::move_cursor(corners.compute_barycentric(&self.draft), direction, fine);
            corners.compute_belief(probabilities, &self.draft)
        };
        if let Some(moved) = moved {
            self.reset_base(moved);
        }
    }

    /// Sets `base` and `draft` to `belief`, and clears all typed text.
    fn reset_base(&mut self, belief: Belief) {
        (self.base, self.draft, self.validation) = (belief.clone(), belief, Ok(None));
        (self.line, self.overwrites_cell) = (TextField::default(), true);
        self.cells.clear();
    }

    pub(crate) fn handle_input(
        &mut self,
        event: &Event,
        bounds: &DiagramBounds,
        corners: Corners,
        view: &View,
    ) {
        if let Event::Mouse(mouse) = event {
            let clicked = bounds.get_probabilities_at(mouse.column, mouse.row);
            let probabilities = clicked
                .map(|probabilities| cursor::snap_to_grid(probabilities, self.before.len().min(3)));
            if let Some(belief) = probabilities
                .and_then(|probabilities| corners.compute_belief(probabilities, &self.draft))
            {
                self.reset_base(belief);
            } else if self.list.handle_click(event) {
                self.reset_base(self.draft.clone());
                self.is_row_mode = true;
            }
        } else if !(self.is_row_mode && self.handle_row_input(event))
            && self.line.handle_input(event)
        {
            if std::mem::take(&mut self.is_row_mode) {
                // Text typed in rows is copied to the text field.
                let named = |(row, cell)| format!("{}={cell}%, ", view.get_diagnosis(row).id);
                let earlier: String = std::mem::take(&mut self.cells)
                    .into_iter()
                    .map(named)
                    .collect();
                self.line.set_text(earlier + self.line.text());
            }
            self.apply_parse_result(partial_parse::parse_line(
                self.line.text(),
                &self.base,
                view,
            ));
            self.sort_rows(view);
        }
    }

    /// Returns whether the selected row consumed `event`.
    fn handle_row_input(&mut self, event: &Event) -> bool {
        let diagnosis = self.order[self.list.selected];
        let mut cell = self.cells.get(&diagnosis).cloned().unwrap_or_default();
        match event.as_key_event().as_ref().and_then(Key::from_event) {
            Some(Key::Char(input @ ('0'..='9' | '.' | ','))) if self.overwrites_cell => {
                cell = input.into()
            }
            Some(Key::Char(input @ ('0'..='9' | '.' | ','))) => {
                cell.extend((cell.len() < MAX_CELL_CHARS).then_some(input))
            }
            Some(Key::Backspace) => drop(cell.pop()),
            Some(Key::Char('%')) => return true,
            Some(Key::Char(' ')) => {
                self.list.move_selection(Movement::Down, self.order.len());
                self.overwrites_cell = true;
                return true;
            }
            _ => return false,
        }
        self.overwrites_cell = false;
        self.cells.insert(diagnosis, cell);
        self.cells.retain(|_, cell| !cell.is_empty());
        let cells = self
            .cells
            .iter()
            .map(|(&row, cell)| (row, format!("{cell}%")));
        self.apply_parse_result(partial_parse::parse_cells(cells, &self.base));
        true
    }

    fn apply_parse_result(&mut self, parsed: Result<ParsedBelief, ParseBeliefError>) {
        self.validation = parsed.map(|ParsedBelief { belief, warning }| {
            self.draft = belief;
            warning
        });
    }
}
