//! The selection and scroll offset of a list.

use crossterm::event::{Event, MouseEventKind};
use ratatui::layout::{Position, Rect};

use crate::ui::tui::canvas::{Canvas, Row, TextStyle, take_bottom, take_top};
use crate::ui::tui::key_bindings::{Binding, Key};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
}

impl Movement {
    /// Returns the standard movement bindings, with `label` for Up and Down in the footer.
    pub(crate) fn list_bindings<A>(
        label: &'static str,
        wrap: impl Fn(Self) -> A,
    ) -> Vec<Binding<A>> {
        let by_one = [
            (Key::Up, Self::Up),
            (Key::Down, Self::Down),
            (Key::Char('k'), Self::Up),
            (Key::Char('j'), Self::Down),
        ];
        let by_page = [(Key::PageUp, Self::PageUp), (Key::PageDown, Self::PageDown)];
        let to_ends = [(Key::Home, Self::First), (Key::End, Self::Last)];
        vec![
            Binding::from_key_group(by_one, label, "move by a line").map(&wrap),
            Binding::from_key_group(by_page, "", "move by a page").map(&wrap),
            Binding::from_key_group(to_ends, "", "go to either end").map(&wrap),
        ]
    }

    /// Returns the index after this movement from `index`, clamped to `0..=last`.
    pub(crate) fn apply(self, index: usize, last: usize, page: usize) -> usize {
        let to = match self {
            Self::Up => index.saturating_sub(1),
            Self::Down => index + 1,
            Self::PageUp => index.saturating_sub(page.max(1)),
            Self::PageDown => index + page.max(1),
            Self::First => 0,
            Self::Last => last,
        };
        to.min(last)
    }
}

#[derive(Clone, Default)]
pub struct ListState {
    pub selected: usize,
    offset: usize,
    /// The rows' area in the last frame, for mouse input.
    area: Rect,
}

impl ListState {
    pub(crate) fn move_selection(&mut self, step: Movement, length: usize) {
        let page = self.area.height.into();
        self.selected = step.apply(self.selected, length.saturating_sub(1), page);
    }

    /// Selects the clicked row, and returns whether there was one.
    pub(crate) fn handle_click(&mut self, event: &Event) -> bool {
        let Event::Mouse(mouse) = event else {
            return false;
        };
        let hit = matches!(mouse.kind, MouseEventKind::Down(_))
            && self.area.contains(Position::new(mouse.column, mouse.row));
        if hit {
            self.selected = self.offset + usize::from(mouse.row - self.area.y);
        }
        hit
    }

    /// Draws the visible rows and the count of hidden ones. `row` receives an index and whether it
    /// is selected.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        mut area: Rect,
        length: usize,
        row: impl Fn(&Canvas, usize, bool) -> Row,
    ) {
        let overflows = length > area.height.into() && area.height > 1;
        let indicator_area = take_bottom(&mut area, overflows.into());
        let page = usize::from(area.height).max(1);
        self.selected = self.selected.min(length.saturating_sub(1));
        // Scrolling by half a page sends far fewer bytes than scrolling on every key.
        if !(self.offset..self.offset + page).contains(&self.selected) {
            self.offset = self.selected.saturating_sub(page / 2);
        }
        self.offset = self.offset.min(length.saturating_sub(page));
        let end = length.min(self.offset + page);
        self.area = take_top(&mut area.clone(), end - self.offset);
        for index in self.offset..end {
            let row = row(canvas, index, index == self.selected);
            canvas.draw_row(take_top(&mut area, 1), &row);
        }
        let hidden = match (self.offset, length - end) {
            (0, below) => format!("  {below} more below"),
            (above, 0) => format!("  {above} more above"),
            (above, below) => format!("  {above} above, {below} below"),
        };
        canvas.draw_text(indicator_area, &hidden, TextStyle::Dim);
    }

    /// Builds a row label of `columns`: a pointer if `highlighted`, then `name`.
    pub(crate) fn build_label(name: &str, columns: usize, highlighted: bool) -> Row {
        // Restyling the name as well would send two whole names for every arrow key.
        let (pointer, style) = if highlighted {
            ("> ", TextStyle::Inverse)
        } else {
            ("  ", TextStyle::Plain)
        };
        Row::new(pointer, style).append_name(name, columns.saturating_sub(2), TextStyle::Plain)
    }
}
