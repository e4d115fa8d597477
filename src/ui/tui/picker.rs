//! A menu with a description of the selected entry beside it.

use crossterm::event::Event;
use jiff::Timestamp;
use ratatui::layout::Rect;

use super::canvas::{Canvas, TextStyle, take_left, take_top};
use super::key_bindings::{Binding, Key};
use super::screen::{Navigation, Screen, ScreenContext, ScreenResult, TitleBar};
use super::widgets::{ListState, Movement};
use crate::text;

type OpenHandler = Box<dyn Fn(&mut ScreenContext) -> ScreenResult>;

/// One line of a menu.
pub struct MenuEntry {
    pub label: String,
    /// Shown while the entry is selected.
    pub description: String,
    pub on_open: OpenHandler,
    /// The menu initially selects this entry.
    pub is_default: bool,
}

impl MenuEntry {
    pub fn new(
        label: impl Into<String>,
        description: impl Into<String>,
        open: impl Fn(&mut ScreenContext) -> ScreenResult + 'static,
    ) -> Self {
        Self {
            label: label.into(),
            description: description.into(),
            on_open: Box::new(open),
            is_default: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Move(Movement),
    Open,
    Leave,
}

/// Menu entries and the selection.
#[derive(Default)]
pub struct MenuList {
    pub items: Vec<MenuEntry>,
    pub list: ListState,
}

impl MenuList {
    pub(crate) fn list_bindings(leave: Binding<Action>) -> Vec<Binding<Action>> {
        let mut bindings = Movement::list_bindings("choose", Action::Move);
        let open = "open the highlighted entry";
        bindings.extend([
            Binding::new(&[Key::Enter], Action::Open, "open", open),
            leave,
        ]);
        bindings
    }

    pub(crate) fn selected_entry(&self) -> Option<&MenuEntry> {
        self.items.get(self.list.selected)
    }

    pub(crate) fn handle_action(
        &mut self,
        action: Action,
        context: &mut ScreenContext,
    ) -> ScreenResult {
        match (action, self.selected_entry()) {
            (Action::Leave, _) => return Ok(Navigation::Back),
            (Action::Open, Some(entry)) => return (entry.on_open)(context),
            (Action::Open, None) => {}
            (Action::Move(step), _) => self.list.move_selection(step, self.items.len()),
        }
        Ok(Navigation::Stay)
    }

    /// A click selects an entry, and a click on the selected entry opens it.
    pub(crate) fn handle_input(
        &mut self,
        event: &Event,
        context: &mut ScreenContext,
    ) -> ScreenResult {
        let before = self.list.selected;
        if self.list.handle_click(event) && self.list.selected == before {
            self.handle_action(Action::Open, context)
        } else {
            Ok(Navigation::Stay)
        }
    }

    pub fn draw(&mut self, canvas: &mut Canvas, area: Rect) {
        self.list
            .draw(canvas, area, self.items.len(), |_, index, highlighted| {
                ListState::build_label(&self.items[index].label, area.width.into(), highlighted)
            });
    }
}

pub struct PickerScreen {
    title: String,
    prompt: String,
    entries: MenuList,
}

impl PickerScreen {
    pub fn new(title: impl Into<String>, prompt: impl Into<String>, items: Vec<MenuEntry>) -> Self {
        let list = ListState::default();
        Self {
            title: title.into(),
            prompt: prompt.into(),
            entries: MenuList { items, list },
        }
    }
}

impl Screen for PickerScreen {
    type Action = Action;

    fn build_title(&self, _: Timestamp) -> TitleBar {
        TitleBar {
            left: self.title.clone(),
            ..TitleBar::default()
        }
    }

    fn list_bindings(&self) -> Vec<Binding<Action>> {
        let leave = [Key::Esc, Key::Char('q')];
        MenuList::list_bindings(Binding::new(&leave, Action::Leave, "back", "go back"))
    }

    fn closes_on_escape(&self) -> bool {
        true
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) -> ScreenResult {
        self.entries.handle_action(action, context)
    }

    fn handle_input(&mut self, event: &Event, context: &mut ScreenContext) -> ScreenResult {
        self.entries.handle_input(event, context)
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, _: Timestamp) {
        take_top(&mut area, 1);
        area.width = area.width.min(130);
        let labels = self
            .entries
            .items
            .iter()
            .map(|entry| text::measure_width(&entry.label));
        let width = (labels.max().unwrap_or(0) + 3).clamp(24, usize::from(area.width) / 2 - 3);
        let mut left = take_left(&mut area, width);
        take_left(&mut area, 3);
        canvas.draw_heading(&mut left, &self.prompt, "");
        self.entries.draw(canvas, left);
        canvas.draw_heading(&mut area, "", "");
        if let Some(entry) = self.entries.selected_entry() {
            canvas.draw_paragraph(&mut area, &entry.label, TextStyle::Bold);
            take_top(&mut area, 1);
            canvas.draw_paragraph(&mut area, &entry.description, TextStyle::Plain);
        }
    }
}
