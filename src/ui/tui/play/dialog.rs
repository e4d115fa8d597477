//! Confirmation dialogs. Each is answered by a letter, so that a repeated or buffered Enter
//! confirms nothing.

use ratatui::layout::Rect;

use crate::belief::Belief;
use crate::session::{Command, View};
use crate::text::{self, format_percent};
use crate::ui::tui::canvas::{Canvas, Row, TextStyle, take_top, to_sentence, wrap_paragraph};
use crate::ui::tui::panels;

/// The total probability that replaces zeros meant as "very unlikely".
const ZERO_REPLACEMENT_TOTAL: f64 = 0.005;

const MAX_NAMED_ZEROS: usize = 3;
const MAX_LISTED_DIAGNOSES: usize = 6;

pub enum Confirmation {
    /// The belief, the diagnoses to which it gives zero, and a warning to confirm afterwards.
    Zeros(Belief, Vec<usize>, Option<String>),
    Command(Command, Option<String>),
    /// Leaving does not pause the exam timer.
    Leave,
}

/// Returns `belief` with a small probability for each of `zeros`, at most its previous one.
pub(crate) fn replace_zeros(belief: &Belief, zeros: &[usize], view: &View) -> Belief {
    let small = |diagnosis: usize| {
        (ZERO_REPLACEMENT_TOTAL / zeros.len() as f64).min(view.current_belief()[diagnosis])
    };
    let added_total: f64 = zeros.iter().map(|&diagnosis| small(diagnosis)).sum();
    let mut probabilities: Vec<f64> = belief
        .iter()
        .map(|probability| probability * (1.0 - added_total))
        .collect();
    zeros
        .iter()
        .for_each(|&diagnosis| probabilities[diagnosis] = small(diagnosis));
    Belief::from_weights(probabilities).unwrap_or_else(|_| belief.clone())
}

impl Confirmation {
    pub fn draw(&self, canvas: &mut Canvas, mut area: Rect, view: &View) {
        let width = usize::from(area.width) - 4;
        let wrap = |text: &str, style| wrap_paragraph(text, width, style);
        let choice = |key, label: &str| {
            Row::default()
                .append_left(key, 3, TextStyle::Subject)
                .append(label, TextStyle::Plain)
        };
        let mut parts = Vec::new();
        match self {
            Self::Zeros(_, zeros, _) => {
                let names: Vec<&str> = zeros.iter().map(|&d| view.get_diagnosis(d).name).collect();
                let named = match names.len() {
                    ..=MAX_NAMED_ZEROS => {
                        text::truncate_to_width(&text::format_list(&names, "and"), 3 * width)
                            .into_owned()
                    }
                    many => text::format_count(many, "diagnosis"),
                };
                let question = format!("You gave 0% to {named}. Impossible, or just small?");
                let small = format!(
                    "just small: at most {}",
                    format_percent(ZERO_REPLACEMENT_TOTAL)
                );
                parts.push(wrap(&question, TextStyle::Bold));
                parts.push(vec![
                    choice("s", &small),
                    choice("i", "impossible, whatever comes next"),
                    choice("n", "go back and change it"),
                ]);
            }
            Self::Command(command, warning) => {
                parts.extend(
                    warning
                        .iter()
                        .map(|warning| wrap(&to_sentence(warning), TextStyle::Error)),
                );
                parts.push(describe_command(command, view, width));
                let yes = if view.answers_are_final() {
                    "yes: this is final"
                } else {
                    "yes"
                };
                parts.push(vec![choice("y", yes), choice("n", "no, go back")]);
            }
            Self::Leave => {
                parts.push(wrap(
                    "Leave? The clock keeps running while you are away.",
                    TextStyle::Bold,
                ));
                parts.push(vec![choice("y", "yes, leave"), choice("n", "no, stay")]);
            }
        }
        // The choices come last and are never truncated.
        let keys = parts.pop().unwrap_or_default();
        let mut rows = parts.join(&Row::default());
        rows.truncate(usize::from(area.height).saturating_sub(keys.len() + 3));
        let rows = [rows, keys].join(&Row::default());
        let mut inside =
            canvas.draw_border(take_top(&mut area, rows.len() + 2), TextStyle::Subject);
        canvas.draw_rows(&mut inside, &rows);
    }
}

fn describe_command(command: &Command, view: &View, width: usize) -> Vec<Row> {
    let short = |name| text::truncate_to_width(name, 2 * width);
    let question = match command {
        Command::OrderTest(test) | Command::Preview(test) => {
            format!("Order {}?", short(view.get_test(*test).label.name))
        }
        Command::Diagnose(diagnosis) => {
            format!(
                "Diagnose {} and close this case?",
                panels::fit_diagnosis_name(view, *diagnosis, 2 * width)
            )
        }
        Command::Act(action) => {
            format!(
                "{}, and close this case?",
                short(view.get_action(*action).label.name)
            )
        }
        Command::StateBelief(_) => "Is this your belief?".to_owned(),
        Command::Undo => "Undo?".to_owned(),
    };
    let mut rows = wrap_paragraph(&question, width, TextStyle::Bold);
    if let Command::StateBelief(belief) = command {
        let names = panels::max_name_width(view).min(width - 10);
        let listed =
            panels::select_top_diagnoses(view, MAX_LISTED_DIAGNOSES, |diagnosis| belief[diagnosis]);
        rows.extend(listed.into_iter().map(|diagnosis| {
            let row = Row::new("   ", TextStyle::Plain).append_left(
                &panels::fit_diagnosis_name(view, diagnosis, names),
                names,
                TextStyle::Plain,
            );
            row.append_right(&format_percent(belief[diagnosis]), 7, TextStyle::Subject)
        }));
    }
    rows
}
