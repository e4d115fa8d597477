//! The unused tests, with their gains and costs, and with actions their harms and worth.

use ratatui::layout::Rect;

use crate::case::Worth;
use crate::presentation::session::format_worth;
use crate::session::{TestOption, View};
use crate::text;
use crate::ui::tui::abbreviate::abbreviate_distinctly;
use crate::ui::tui::canvas::{Canvas, Row, TextStyle};
use crate::ui::tui::widgets::ListState;

const NUMBER_WIDTH: usize = 6;
const CATEGORY_WIDTH: usize = 13;
const MIN_BAR_WIDTH: usize = 4;
/// The longest text of `format_worth`, and a space.
const WORTH_WIDTH: usize = 12;
/// In a narrower panel, a scenario with actions shows costs only if there is a budget.
const MIN_WIDTH_FOR_OPTIONAL_COST: usize = 64;

/// The width of each column at the end of a row; 0 if it is omitted.
struct Columns {
    gain: usize,
    cost: usize,
    harm: usize,
    worth: usize,
}

impl Columns {
    fn new(view: &View, options: &[TestOption], width: usize) -> Self {
        let measure_amounts = |get_amount: fn(&TestOption) -> f64| {
            let widths = options
                .iter()
                .map(|option| text::format_amount(get_amount(option)).len() + 1);
            widths.fold(NUMBER_WIDTH - usize::from(view.has_actions()), usize::max)
        };
        let shows_cost = !view.has_actions()
            || view.get_budget().is_some()
            || width >= MIN_WIDTH_FOR_OPTIONAL_COST;
        let shows_gain = options.iter().any(|option| option.gain.is_some());
        Self {
            gain: if shows_gain { NUMBER_WIDTH } else { 0 },
            cost: if shows_cost {
                measure_amounts(|option| option.cost)
            } else {
                0
            },
            harm: if view.has_actions() {
                measure_amounts(|option| option.harm)
            } else {
                0
            },
            worth: if view.shows_advice() { WORTH_WIDTH } else { 0 },
        }
    }

    fn format_titles(&self, view: &View) -> String {
        let numbers = [
            ("gain", self.gain),
            ("cost", self.cost),
            ("harm", self.harm),
        ];
        let numbers = numbers.iter().filter(|(_, width)| *width > 0);
        let titles: String = numbers
            .map(|(title, width)| format!("{title:>width$}"))
            .collect();
        let is_estimate = view
            .get_advice()
            .is_some_and(|advice| !advice.evaluation.is_exact);
        let worth = if is_estimate {
            " worth (est)"
        } else {
            " worth it?"
        };
        (titles + &text::pad_to_width(worth, self.worth))
            .trim_start()
            .to_owned()
    }
}

pub(crate) fn get_worth_style(worth: Worth) -> TextStyle {
    match worth {
        Worth::Best | Worth::Reasonable => TextStyle::Success,
        Worth::Inferior => TextStyle::Plain,
        Worth::Futile => TextStyle::Dim,
        Worth::TooHarmful => TextStyle::Error,
    }
}

/// Draws `title` with the column titles, and removes that row from the top of `area`.
pub(crate) fn draw_heading(
    canvas: &mut Canvas,
    area: &mut Rect,
    title: &str,
    view: &View,
    options: &[TestOption],
) {
    let titles = Columns::new(view, options, area.width.into()).format_titles(view);
    canvas.draw_heading(area, title, if options.is_empty() { "" } else { &titles });
}

/// `is_active` is whether the selection is shown.
pub fn draw(
    canvas: &mut Canvas,
    area: Rect,
    view: &View,
    options: &[TestOption],
    list: &mut ListState,
    is_active: bool,
) {
    let width = usize::from(area.width);
    let columns = Columns::new(view, options, width);
    let max_gain = options
        .iter()
        .filter_map(|option| option.gain)
        .fold(0.0, f64::max);
    let list_tests = || options.iter().map(|option| view.get_test(option.test));
    let widest_name = list_tests()
        .map(|test| text::measure_width(test.label.name) + 2)
        .max();
    let fixed_width = columns.gain + columns.cost + columns.harm + columns.worth;
    // Width is allocated to names, then bars, then categories. A bar follows a space.
    let free_width = width.saturating_sub(fixed_width + widest_name.unwrap_or(0));
    let has_bars = columns.gain > 0 && (columns.worth == 0 || free_width > MIN_BAR_WIDTH);
    let bar_width = if has_bars {
        free_width.clamp(MIN_BAR_WIDTH + 1, width / 6 + 1)
    } else {
        0
    };
    let has_categories = free_width >= bar_width + CATEGORY_WIDTH
        && list_tests().any(|test| test.category.is_some());
    let category_width = if has_categories { CATEGORY_WIDTH } else { 0 };
    let name_width = width
        .saturating_sub(category_width + fixed_width + bar_width)
        .max(6);
    let decimals = if max_gain < 0.095 { 3 } else { 2 };
    list.draw(canvas, area, options.len(), |canvas, index, highlighted| {
        let (option, highlighted) = (options[index], highlighted && is_active);
        let test = view.get_test(option.test);
        let name = abbreviate_distinctly(
            test.label.name,
            list_tests().map(|test| test.label.name),
            name_width - 2,
        );
        let row = if option.allowed || highlighted {
            ListState::build_label(&name, name_width, highlighted)
        } else {
            Row::new("  ", TextStyle::Plain).append_left(&name, name_width - 2, TextStyle::Dim)
        };
        let bar = canvas.format_bar(
            option.gain.unwrap_or(0.0) / max_gain.max(1e-9),
            bar_width.saturating_sub(1),
        );
        let (worth, worth_style) = option.worth.map_or(("", TextStyle::Plain), |worth| {
            (format_worth(worth), get_worth_style(worth))
        });
        row.append_left(
            &format!(" {}", test.category.unwrap_or_default()),
            category_width,
            TextStyle::Dim,
        )
        .append_left(&format!(" {bar}"), bar_width, TextStyle::Accent)
        .append_right(
            &text::format_measure(option.gain, decimals),
            columns.gain,
            TextStyle::Plain,
        )
        .append_right(
            &text::format_amount(option.cost),
            columns.cost,
            TextStyle::Plain,
        )
        .append_right(
            &text::format_amount(option.harm),
            columns.harm,
            TextStyle::Plain,
        )
        .append_left(&format!(" {worth}"), columns.worth, worth_style)
    });
}
