//! The decision regions of a diagram: their fill patterns and legend.

use crate::planner::Interval;
use crate::plot::{Barycentric, Regions};
use crate::session::Label;
use crate::text;
use crate::ui::tui::abbreviate::{abbreviate_distinctly, choose_name_or_id};
use crate::ui::tui::canvas::{Row, TextStyle};

/// The fill of each named action, then of all the others. No marker or path uses these.
const PATTERNS: [char; 6] = [':', '=', '^', '"', '#', ','];
pub(crate) const MAX_NAMED_ACTIONS: usize = PATTERNS.len() - 1;
pub(crate) const TEST_REGION_NAME: &str = "test more";
/// The pointer, the swatch and a space.
const ENTRY_PREFIX_WIDTH: usize = 5;
const MAX_LEGEND_ROWS: usize = 3;
const MIN_NAME_WIDTH: usize = 6;

pub struct DecisionLayer<'a> {
    /// The actions with a pattern of their own, and their labels; at most [`MAX_NAMED_ACTIONS`].
    pub named_actions: Vec<(usize, Label<'a>)>,
    pub has_unnamed_actions: bool,
    /// `None` until the planner has finished.
    pub regions: Option<Regions>,
    /// Along the probability of the right corner; empty unless there are two diagnoses.
    pub intervals: Vec<Interval>,
    pub is_exact: bool,
    /// The legend points at the region that contains this belief.
    pub current: Option<Barycentric>,
}

impl DecisionLayer<'_> {
    /// Returns the legend index of the best action at `probabilities`, if an action is best.
    fn find_pattern_index(&self, probabilities: Barycentric) -> Option<usize> {
        let action = self.regions.as_ref()?.find_action(probabilities)?;
        let index = self
            .named_actions
            .iter()
            .position(|named| named.0 == action);
        Some(index.unwrap_or(MAX_NAMED_ACTIONS))
    }

    /// Returns the fill at `probabilities`, or `None` where it is better to test.
    pub(crate) fn find_pattern(&self, probabilities: Barycentric) -> Option<(char, TextStyle)> {
        self.find_pattern_index(probabilities).map(get_pattern)
    }

    /// Builds the legend as aligned columns within `width`. Its size does not depend on `regions`.
    pub(crate) fn build_legend(&self, width: usize) -> Vec<Row> {
        let names = self.named_actions.iter().map(|(_, label)| label.name);
        let mut entries: Vec<_> = (0..).map(Some).zip(names.clone()).collect();
        entries.extend(
            self.has_unnamed_actions
                .then_some((Some(MAX_NAMED_ACTIONS), "another")),
        );
        entries.push((None, TEST_REGION_NAME));

        let name_widths = entries.iter().map(|(_, name)| text::measure_width(name));
        let preferred_width = ENTRY_PREFIX_WIDTH + name_widths.max().unwrap_or(0) + 1;
        let column_count = (width / preferred_width)
            .max(entries.len().div_ceil(MAX_LEGEND_ROWS))
            .min(entries.len());
        let name_width = (preferred_width.min(width / column_count))
            .saturating_sub(ENTRY_PREFIX_WIDTH + 1)
            .max(MIN_NAME_WIDTH);
        let current = self.current.filter(|_| self.regions.is_some());
        let current = current.map(|point| self.find_pattern_index(point));
        let append_entry = |row: Row, &(index, name): &(Option<usize>, &str)| {
            let (glyph, style) = index.map_or((' ', TextStyle::Plain), get_pattern);
            let (pointer, name_style) = if current == Some(index) {
                (">", TextStyle::Subject)
            } else {
                (" ", TextStyle::Plain)
            };
            let id = index
                .and_then(|index| self.named_actions.get(index))
                .map_or(name, |(_, label)| label.id);
            let name = choose_name_or_id(name, id, name_width);
            let name = abbreviate_distinctly(&name, names.clone(), name_width);
            row.append(pointer, name_style)
                .append(format!("[{glyph}] "), style)
                .append_left(&name, name_width + 1, name_style)
        };
        let rows = entries.chunks(column_count);
        rows.map(|entries| entries.iter().fold(Row::default(), append_entry))
            .collect()
    }
}

fn get_pattern(index: usize) -> (char, TextStyle) {
    (PATTERNS[index], TextStyle::Region(index))
}
