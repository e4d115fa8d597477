//! The scenarios, grouped by complaint, with search.

use std::sync::Arc;

use crossterm::event::Event;
use jiff::Timestamp;
use ratatui::layout::Rect;

use super::canvas::{Canvas, Row, TextStyle, take_left, take_top};
use super::key_bindings::{Binding, Key};
use super::screen::{Navigation, Screen, ScreenContext, ScreenResult, TitleBar};
use super::widgets::{ListState, Movement, TextField};
use crate::scenario::{self, Listing, Scenario};
use crate::text;

const MAX_WIDTH: u16 = 130;
const MIN_LIST_WIDTH: usize = 48;
const DIFFICULTY_WIDTH: usize = 13;

type OpenHandler = Box<dyn Fn(&Arc<Scenario>, &mut ScreenContext) -> ScreenResult>;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Move(Movement),
    Open,
    Search,
    ClearSearch,
    Leave,
}

enum Line {
    Complaint(String),
    Scenario(Listing),
}

pub struct ScenarioPicker {
    title: &'static str,
    listings: Vec<Listing>,
    on_open: OpenHandler,
    search: Option<TextField>,
    /// Those that match the search. Every complaint is followed by a scenario.
    lines: Vec<Line>,
    list: ListState,
    /// Of the selected scenario, which is the only one that is compiled.
    description: String,
}

impl ScenarioPicker {
    pub fn new(
        title: &'static str,
        listings: Vec<Listing>,
        on_open: impl Fn(&Arc<Scenario>, &mut ScreenContext) -> ScreenResult + 'static,
        context: &ScreenContext,
    ) -> Self {
        let mut picker = Self {
            title,
            listings,
            on_open: Box::new(on_open),
            search: None,
            lines: Vec::new(),
            list: ListState::default(),
            description: String::new(),
        };
        picker.apply_search(context);
        picker
    }

    fn apply_search(&mut self, context: &ScreenContext) {
        let query = self.search.as_ref().map_or("", TextField::text);
        self.lines.clear();
        for group in scenario::group_listings(&self.listings, query) {
            self.lines
                .push(Line::Complaint(group[0].get_complaint().to_owned()));
            self.lines
                .extend(group.into_iter().cloned().map(Line::Scenario));
        }
        self.list = ListState::default();
        self.update_selection(Movement::Down, context);
    }

    /// Keeps the selected scenario selected.
    fn end_search(&mut self, context: &ScreenContext) {
        if self.search.take().is_none() {
            return;
        }
        let previous = self.get_selected_listing().cloned();
        self.apply_search(context);
        let is_previous = |line: &Line| matches!(line, Line::Scenario(listing) if Some(listing) == previous.as_ref());
        if let Some(index) = self.lines.iter().position(is_previous) {
            self.list.selected = index;
            self.update_selection(Movement::Down, context);
        }
    }

    fn get_selected_listing(&self) -> Option<&Listing> {
        match self.lines.get(self.list.selected)? {
            Line::Scenario(listing) => Some(listing),
            Line::Complaint(_) => None,
        }
    }

    /// Continues `movement` past a complaint's line, and describes the selected scenario.
    fn update_selection(&mut self, movement: Movement, context: &ScreenContext) {
        if self.get_selected_listing().is_none() {
            let is_upward = movement == Movement::Up && self.list.selected > 0;
            let step = if is_upward {
                Movement::Up
            } else {
                Movement::Down
            };
            self.list.move_selection(step, self.lines.len());
        }
        let listing = self.get_selected_listing();
        self.description =
            match listing.map(|listing| context.workspace.load_scenario(&listing.name)) {
                Some(Ok(scenario)) => describe_scenario(&scenario),
                Some(Err(error)) => error.to_string(),
                None => "No scenario matches.".to_owned(),
            };
    }
}

fn describe_scenario(scenario: &Scenario) -> String {
    let size = format!(
        "{}, {}",
        text::format_count(scenario.diagnoses.len(), "diagnosis"),
        text::format_count(scenario.tests.len(), "test")
    );
    let parts = [
        Some(size),
        scenario.description.clone(),
        scenario.format_caveat(),
        scenario.population.clone(),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("\n\n")
}

impl Screen for ScenarioPicker {
    type Action = Action;

    fn build_title(&self, _: Timestamp) -> TitleBar {
        TitleBar {
            left: self.title.to_owned(),
            ..TitleBar::default()
        }
    }

    fn list_bindings(&self) -> Vec<Binding<Action>> {
        let mut bindings = Movement::list_bindings("choose", Action::Move);
        bindings.push(Binding::new(
            &[Key::Enter],
            Action::Open,
            "open",
            "open the highlighted scenario",
        ));
        if self.search.is_some() {
            bindings.push(Binding::new(
                &[Key::Esc],
                Action::ClearSearch,
                "clear",
                "end the search",
            ));
        } else {
            let help = "search by title, complaint, diagnosis or difficulty";
            bindings.extend([
                Binding::new(&[Key::Char('/')], Action::Search, "search", help),
                Binding::new(
                    &[Key::Esc, Key::Char('q')],
                    Action::Leave,
                    "back",
                    "go back",
                ),
            ]);
        }
        bindings
    }

    fn closes_on_escape(&self) -> bool {
        self.search.is_none()
    }

    fn accepts_char(&self, character: char) -> bool {
        self.search.is_some() && character != '?'
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) -> ScreenResult {
        match action {
            Action::Leave => return Ok(Navigation::Back),
            Action::Open => {
                if let Some(listing) = self.get_selected_listing() {
                    let scenario = context.workspace.load_scenario(&listing.name)?;
                    self.end_search(context);
                    return (self.on_open)(&scenario, context);
                }
            }
            Action::Move(movement) => {
                self.list.move_selection(movement, self.lines.len());
                self.update_selection(movement, context);
            }
            Action::Search => self.search = Some(TextField::default()),
            Action::ClearSearch => self.end_search(context),
        }
        Ok(Navigation::Stay)
    }

    /// A click selects a scenario, and a click on the selected scenario opens it.
    fn handle_input(&mut self, event: &Event, context: &mut ScreenContext) -> ScreenResult {
        let previous_index = self.list.selected;
        if self.list.handle_click(event) {
            if self.list.selected == previous_index {
                return self.handle_action(Action::Open, context);
            }
            self.update_selection(Movement::Down, context);
        } else if self
            .search
            .as_mut()
            .is_some_and(|search| search.handle_input(event))
        {
            self.apply_search(context);
        }
        Ok(Navigation::Stay)
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, _: Timestamp) {
        take_top(&mut area, 1);
        area.width = area.width.min(MAX_WIDTH);
        let list_width = MIN_LIST_WIDTH.max(usize::from(area.width) / 2 - 3);
        let mut list_area = take_left(&mut area, list_width);
        take_left(&mut area, 2);
        canvas.draw_heading(&mut list_area, "Which scenario?", "");
        if let Some(search) = &self.search {
            search.draw(
                canvas,
                take_top(&mut list_area, 1),
                "/ ",
                "a complaint, diagnosis or difficulty",
            );
        }
        self.list.draw(
            canvas,
            list_area,
            self.lines.len(),
            |_, index, is_selected| match &self.lines[index] {
                Line::Complaint(complaint) => Row::new(complaint, TextStyle::Bold),
                Line::Scenario(listing) => ListState::build_label(
                    &listing.title,
                    list_width - DIFFICULTY_WIDTH,
                    is_selected,
                )
                .append_right(
                    listing.get_difficulty_name(),
                    DIFFICULTY_WIDTH,
                    TextStyle::Dim,
                ),
            },
        );
        canvas.draw_heading(&mut area, "", "");
        if let Some(listing) = self.get_selected_listing() {
            canvas.draw_paragraph(&mut area, &listing.title, TextStyle::Bold);
            take_top(&mut area, 1);
        }
        canvas.draw_paragraph(&mut area, &self.description, TextStyle::Plain);
    }
}
