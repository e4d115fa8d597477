//! The list of unused tests, with sorting, search and the selected test's likelihoods.

use crossterm::event::Event;
use ratatui::layout::Rect;

use crate::planner::Move;
use crate::presentation::session::describe_test_worth;
use crate::session::{Preview, TestOption, View};
use crate::ui::tui::belief_editor::partial_parse::{NO_MATCH, rank_match};
use crate::ui::tui::canvas::{Canvas, TextStyle, take_bottom, take_top, wrap_paragraph};
use crate::ui::tui::panels::{likelihood_table, test_ranking};
use crate::ui::tui::widgets::{ListState, Movement, TextField};

/// The height of the sentence on the selected test's worth.
const WORTH_ROWS: usize = 2;
const MIN_WIDTH_FOR_WHOLE_NAMES: u16 = 56;
/// At this height or less, the selected test's name is not repeated under the list.
const MIN_LIST_ROWS: u16 = 8;

#[derive(Default)]
pub struct TestPicker {
    /// Sort by worth if the scenario has actions, and otherwise by gain per cost.
    pub sorts_by_value: bool,
    pub search: Option<TextField>,
    /// The previews of the selected test, once requested.
    pub previews: Option<Vec<Preview>>,
    options: Vec<TestOption>,
    list: ListState,
    /// `options` was built before the planner had finished.
    awaits_advice: bool,
    /// The user has moved the selection since the last reload.
    has_moved: bool,
}

impl TestPicker {
    /// Rebuilds the list and selects the first allowed test.
    pub(crate) fn reload(&mut self, view: &View) {
        self.awaits_advice = view.shows_advice() && view.get_advice().is_none();
        self.has_moved = false;
        self.options = if !self.sorts_by_value {
            view.list_test_options()
        } else if view.has_actions() {
            view.list_test_options_by_worth()
        } else {
            view.list_test_options_by_value()
        };
        if view.prescribed_order().is_some() {
            self.options.retain(|option| option.allowed);
        }
        if let Some(query) = self.search.as_ref().map(TextField::text) {
            let rank = |option: &TestOption| {
                let test = view.get_test(option.test);
                let category = test.category.unwrap_or_default().to_lowercase();
                let by_category = if category.starts_with(&query.to_lowercase()) {
                    NO_MATCH - 1
                } else {
                    NO_MATCH
                };
                rank_match(query, test.label).min(by_category)
            };
            self.options.retain(|option| rank(option) < NO_MATCH);
            self.options.sort_by_cached_key(rank);
        }
        (self.list, self.previews) = (ListState::default(), None);
        self.list.selected = self.options.iter().position(|c| c.allowed).unwrap_or(0);
    }

    /// Adds the planner's advice if it has arrived since the last reload. A selection that the
    /// user made stays on its test.
    pub(crate) fn update_advice(&mut self, view: &View) {
        if !self.awaits_advice || view.get_advice().is_none() {
            return;
        }
        let selected = self
            .selected_test()
            .filter(|_| self.has_moved || self.previews.is_some());
        let (list, previews) = (self.list.clone(), self.previews.take());
        self.reload(view);
        if let Some(index) = self
            .options
            .iter()
            .position(|option| Some(option.test) == selected)
        {
            (self.list, self.previews) = (list, previews);
            self.list.selected = index;
        }
    }

    pub(crate) fn selected_test(&self) -> Option<usize> {
        self.options
            .get(self.list.selected)
            .map(|option| option.test)
    }

    pub(crate) fn is_allowed(&self) -> bool {
        self.options
            .get(self.list.selected)
            .is_some_and(|option| option.allowed)
    }

    pub(crate) fn shows_gains(&self) -> bool {
        self.options.iter().any(|option| option.gain.is_some())
    }

    pub(crate) fn move_selection(&mut self, step: Movement) {
        self.list.move_selection(step, self.options.len());
        (self.previews, self.has_moved) = (None, true);
    }

    /// Returns whether `event` was a click on a test.
    pub(crate) fn handle_input(&mut self, event: &Event, view: &View) -> bool {
        if self
            .search
            .as_mut()
            .is_some_and(|search| search.handle_input(event))
        {
            self.reload(view);
        }
        let clicked = self.list.handle_click(event);
        self.previews.take_if(|_| clicked);
        self.has_moved |= clicked;
        clicked
    }

    /// `active` is whether the list has keyboard focus.
    pub fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, view: &View, active: bool) {
        let rows = likelihood_table::compute_height(view, (usize::from(area.height) / 3).min(8));
        let description = if area.width >= 56 && area.height >= 20 {
            2
        } else {
            0
        };
        let details = take_bottom(&mut area, rows + 2 + description);
        let title = match (self.sorts_by_value, active) {
            _ if view.prescribed_order().is_some() && view.shows_advice() => "The set test",
            _ if view.prescribed_order().is_some() => "The next test is set for you",
            (true, _) if view.has_actions() => "Tests by worth",
            (false, _) if view.shows_advice() => "Tests by gain",
            (true, _) => "Tests by gain per cost",
            (false, true) => "Which test next?",
            (false, false) => "Unused tests",
        };
        test_ranking::draw_heading(canvas, &mut area, title, view, &self.options);
        if view.shows_advice() {
            // The columns of a narrow list leave too little width for whole names.
            let name_rows =
                usize::from(area.width < MIN_WIDTH_FOR_WHOLE_NAMES && area.height > MIN_LIST_ROWS);
            self.draw_worth(canvas, take_bottom(&mut area, WORTH_ROWS + name_rows), view);
        }
        if let Some(search) = &self.search {
            search.draw(canvas, take_top(&mut area, 1), "/ ", "a name or a category");
        } else if view.is_settled() == Some(true) {
            canvas.draw_paragraph(&mut area, describe_settled_case(view), TextStyle::Success);
        }
        test_ranking::draw(canvas, area, view, &self.options, &mut self.list, active);
        match self.selected_test() {
            Some(test) => {
                draw_test_details(canvas, details, view, test, rows, self.previews.as_deref())
            }
            None if self.search.is_some() => {
                canvas.draw_paragraph(&mut area, "No test matches.", TextStyle::Dim)
            }
            None => canvas.draw_paragraph(&mut area, "No tests are left.", TextStyle::Dim),
        }
    }

    fn draw_worth(&self, canvas: &mut Canvas, mut area: Rect, view: &View) {
        let Some(option) = self.options.get(self.list.selected) else {
            return;
        };
        if usize::from(area.height) > WORTH_ROWS {
            canvas.draw_heading(&mut area, view.get_test(option.test).label.name, "");
        }
        if let Some((worth, sentence)) = option.worth.zip(describe_test_worth(view, option)) {
            canvas.draw_paragraph(&mut area, &sentence, test_ranking::get_worth_style(worth));
        }
    }
}

fn describe_settled_case(view: &View) -> &'static str {
    let Some(advice) = view.get_advice() else {
        return "The results settle it: d to diagnose.";
    };
    match advice.evaluation.get_best_move() {
        Move::Test(_) => "Acting now is reasonable too: press a.",
        Move::Act(_) if advice.evaluation.is_exact => "You know enough to act: press a.",
        Move::Act(_) => "You probably know enough to act: press a.",
    }
}

/// Draws a table of at most `rows` for `test`, then its description.
pub(crate) fn draw_test_details(
    canvas: &mut Canvas,
    mut area: Rect,
    view: &View,
    test: usize,
    rows: usize,
    previews: Option<&[Preview]>,
) {
    let (width, label) = (area.width.into(), view.get_test(test).label);
    let likelihood_rows = match previews {
        Some(previews) => Some((
            "Where each result leads (assisted)".to_owned(),
            likelihood_table::build_preview_table(view, test, previews, rows, width),
        )),
        None => likelihood_table::build_test_table(view, test, rows, width),
    };
    let fallback = || {
        (
            "About this test".to_owned(),
            wrap_paragraph(label.name, width, TextStyle::Plain),
        )
    };
    let (title, table) = likelihood_rows.unwrap_or_else(fallback);
    canvas.draw_heading(&mut area, &title, "");
    let description = wrap_paragraph(label.description.unwrap_or_default(), width, TextStyle::Dim);
    canvas.draw_rows(&mut area, &table);
    if description.len() <= area.height.into() {
        canvas.draw_rows(&mut area, &description);
    }
}
