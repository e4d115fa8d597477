//! Draws the belief editor: the question, a row for each diagnosis, and the text field.

use ratatui::layout::Rect;

use super::{BeliefEditor, partial_parse};
use crate::session::View;
use crate::text::{self, format_percent};
use crate::ui::tui::canvas::{
    Canvas, Row, TextStyle, take_bottom, take_top, to_sentence, wrap_paragraph,
};
use crate::ui::tui::panels::{self, likelihood_table};
use crate::ui::tui::widgets::ListState;

const NUMBER_WIDTH: usize = 7;
/// The question, the table's header, the text field, two hint rows, and blank rows between them.
const FIXED_ROWS: usize = 7;

impl BeliefEditor {
    pub fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, view: &View) {
        let required_rows = FIXED_ROWS + self.order.len().min(6);
        let available = usize::from(area.height)
            .saturating_sub(required_rows + 2)
            .max(1);
        let (heading, mut context_rows) = self.build_context_rows(view, area.width);
        if context_rows.len() > available {
            context_rows.truncate(available - 1);
            context_rows.push(Row::new("(F4 shows the rest)", TextStyle::Dim));
        }
        if !context_rows.is_empty() {
            canvas.draw_heading(&mut area, heading, "");
            canvas.draw_rows(&mut area, &context_rows);
            take_top(&mut area, 1);
        }
        let question = if self.is_initial {
            "Before any test, how likely is each?"
        } else {
            "How likely is each diagnosis now?"
        };
        canvas.draw_heading(&mut area, question, "");
        area.height = area.height.min((FIXED_ROWS - 2 + self.order.len()) as u16);
        let mut entry = take_bottom(&mut area, 4);
        self.draw_rows(canvas, area, view);
        take_top(&mut entry, 1);
        if !self.is_row_mode {
            self.line.draw(canvas, take_top(&mut entry, 1), "> ", "");
        }
        let (hint, style) = self.build_hint(view);
        canvas.draw_paragraph(&mut entry, &hint, style);
    }

    fn build_context_rows(&self, view: &View, width: u16) -> (&'static str, Vec<Row>) {
        match view.pending_result() {
            Some((test, outcome)) => {
                let finding = view.format_finding(test, outcome);
                ("Result", wrap_paragraph(&finding, width, TextStyle::Bayes))
            }
            None => {
                let story = view.get_story().or(view.get_description());
                let rows = story.map(|story| wrap_paragraph(story, width, TextStyle::Plain));
                ("The patient", rows.unwrap_or_default())
            }
        }
    }

    fn draw_rows(&mut self, canvas: &mut Canvas, mut area: Rect, view: &View) {
        let likelihood_column = match &self.likelihoods {
            Some(probabilities) => Some((
                "seen in",
                probabilities.iter().copied().map(format_percent).collect(),
            )),
            None => {
                likelihood_table::format_pending_ranges(view).map(|ranges| ("typically", ranges))
            }
        };
        let previous_column = match (self.is_initial, view.visible_prior()) {
            (false, _) => Some(("before", &self.before)),
            (true, prior) => prior.map(|prior| ("usual", prior)),
        };
        let likelihood_width = likelihood_column
            .iter()
            .flat_map(|(_, cells)| cells)
            .map(|cell| cell.len() + 1)
            .max();
        let likelihood_width = likelihood_width.map_or(0, |widest| {
            widest.clamp(
                1 + likelihood_column
                    .as_ref()
                    .map_or(0, |(title, _)| title.len()),
                13,
            )
        });
        let number_width =
            likelihood_width + NUMBER_WIDTH * (1 + usize::from(previous_column.is_some()));
        let indent = if self.is_row_mode { 2 } else { 0 };
        let available = usize::from(area.width).saturating_sub(number_width);
        let name_width = (panels::max_name_width(view) + indent).min(available);
        let bar = available.saturating_sub(name_width + 1).min(30);

        let mut header = Row::default().append_left("", name_width, TextStyle::Plain);
        if let Some((title, _)) = &likelihood_column {
            header = header.append_right(title, likelihood_width, TextStyle::Dim);
        }
        if let Some((title, _)) = previous_column {
            header = header.append_right(title, NUMBER_WIDTH, TextStyle::Dim);
        }
        canvas.draw_rows(
            &mut area,
            &[header.append_right("you", NUMBER_WIDTH, TextStyle::Dim)],
        );
        self.list.draw(
            canvas,
            area,
            self.order.len(),
            |canvas, index, highlighted| {
                let diagnosis = self.order[index];
                let name =
                    &panels::fit_diagnosis_name(view, diagnosis, name_width.saturating_sub(indent));
                let mut row = if self.is_row_mode {
                    ListState::build_label(name, name_width, highlighted)
                } else {
                    Row::default().append_name(name, name_width, TextStyle::Plain)
                };
                if let Some((_, cells)) = &likelihood_column {
                    row = row.append_right(&cells[diagnosis], likelihood_width, TextStyle::Plain);
                }
                if let Some((_, belief)) = previous_column {
                    row = row.append_right(
                        &format_percent(belief[diagnosis]),
                        NUMBER_WIDTH,
                        TextStyle::Plain,
                    );
                }
                row = match self.cells.get(&diagnosis) {
                    Some(input) => {
                        row.append_right(&format!("{input}%"), NUMBER_WIDTH, TextStyle::Subject)
                    }
                    None => row.append_right(
                        &format_percent(self.draft[diagnosis]),
                        NUMBER_WIDTH,
                        TextStyle::Plain,
                    ),
                };
                let bar = canvas.format_bar(self.draft[diagnosis], if bar < 4 { 0 } else { bar });
                row.append(" ", TextStyle::Plain)
                    .append(bar, TextStyle::Plain)
            },
        );
    }

    fn build_hint(&self, view: &View) -> (String, TextStyle) {
        let (excluded, (_, query)) = (
            self.find_impossible_diagnoses(view).len(),
            partial_parse::find_last_name(self.line.text()),
        );
        let is_unknown = || {
            view.list_diagnoses()
                .all(|label| partial_parse::rank_match(query, label) == partial_parse::NO_MATCH)
        };
        if self.validation.is_err() && query.starts_with(char::is_alphabetic) && is_unknown() {
            return ("No diagnosis has that name.".to_owned(), TextStyle::Error);
        }
        let hint = match self.order.len() {
            _ if excluded > 0 && self.line.is_empty() => format!(
                "This result is never seen in {}: cross them off first.",
                text::format_count(excluded, "diagnosis")
            ),
            _ if self.is_row_mode => {
                "Type a percentage; the rest adjust. Type a name to find a diagnosis.".to_owned()
            }
            2 => "Type two percentages, such as 70 30, or move the @ with the arrows.".to_owned(),
            3 => "Type three percentages, such as 60 30 10, or move the @ with the arrows."
                .to_owned(),
            _ => format!(
                "Type a percentage for each, or name some, as in {}=60",
                text::truncate_to_width(
                    view.get_diagnosis(self.before.find_most_likely_diagnosis())
                        .id,
                    22
                )
            ),
        };
        match &self.validation {
            Ok(Some(warning)) if self.is_row_mode => (to_sentence(warning), TextStyle::Error),
            _ => (hint, TextStyle::Dim),
        }
    }
}
