//! Draws one replay frame: the last command, and the best alternative.

use std::time::Duration;

use ratatui::layout::Rect;

use super::ReplayScreen;
use crate::case::MoveReview;
use crate::presentation::session::format_grade;
use crate::session::{Command, Finding, Phase, TestOption, View, ViewContext};
use crate::text;
use crate::ui::tui::canvas::{Canvas, Row, TextStyle, take_bottom, take_top};
use crate::ui::tui::diagram::{BeliefPath, PointMarker};
use crate::ui::tui::panels::belief_path::{self, DiagramOverlay};
use crate::ui::tui::panels::{Layout, debrief, step_feedback, step_table, test_ranking};
use crate::ui::tui::widgets::ListState;

impl ReplayScreen {
    pub(super) fn draw_frame(&mut self, canvas: &mut Canvas, mut area: Rect) {
        let mut scroll = std::mem::take(&mut self.scroll);
        let mut corner_picker = self.corner_picker.take();
        let (view, frame) = (self.get_view(), self.current_frame());
        let debrief_data = view.build_debrief();
        let mut status_row = Row::new(self.describe_last_command(&view), TextStyle::Subject);
        if let count @ 1.. = self.recordings[0].mismatches.len() {
            let warning = format!("{} of editing (m). ", text::format_count(count, "sign"));
            status_row = Row::new(warning, TextStyle::Error).append_row(status_row);
        }
        canvas.draw_row(take_bottom(&mut area, 1), &status_row);
        let bottom_rows = debrief_data
            .as_ref()
            .map_or(3, |_| debrief::count_bottom_rows(&view));
        let layout = Layout::new(canvas, area, &view, bottom_rows);
        step_table::draw(canvas, layout.bottom, &view, None);

        let ideal = debrief_data.as_ref().filter(|_| self.recordings.len() == 1);
        let mut diagram_overlay = ideal
            .map(|debrief_data| debrief::build_ideal_path_overlay(&view, debrief_data))
            .unwrap_or_default();
        self.add_overlays(&view, &mut diagram_overlay);
        belief_path::draw(
            canvas,
            &layout,
            &view,
            self.get_corners(),
            self.is_log_odds,
            diagram_overlay,
        );

        let mut side = layout.side;
        let answered = matches!(&frame.last_command, Some(recorded) if matches!(recorded.command, Command::StateBelief(_)));
        match (
            &debrief_data,
            view.pending_result(),
            view.list_steps().next_back().filter(|_| answered),
        ) {
            _ if let Some(list) = &mut corner_picker => {
                list.draw(canvas, side, &view, self.get_corners())
            }
            (Some(debrief_data), ..) => {
                debrief::draw(canvas, side, &view, debrief_data, &mut scroll)
            }
            (None, Some((test, outcome)), _) => {
                canvas.draw_heading(&mut side, "Result", "");
                canvas.draw_paragraph(
                    &mut side,
                    &view.format_finding(test, outcome),
                    TextStyle::Bayes,
                );
                take_top(&mut side, 1);
                draw_ranking(canvas, side, &view, Some(test));
            }
            (None, None, Some(step)) => {
                let rows = if layout.is_tall {
                    22
                } else {
                    side.height.into()
                };
                step_feedback::draw(
                    canvas,
                    take_top(&mut side, rows),
                    &view,
                    &step,
                    step_feedback::MEASURE_COUNT,
                );
                // The frame before an answer is the one in which its test was ordered.
                let before = View::for_replay(
                    &self.frames[self.frame_index - 1].1.session,
                    ViewContext::default(),
                );
                draw_ranking(canvas, side, &before, Some(step.test));
            }
            (None, None, None) => draw_ranking(canvas, side, &view, None),
        }
        (self.scroll, self.corner_picker) = (scroll, corner_picker);
    }

    /// Adds the paths of the other recordings of this patient, up to the current step.
    fn add_overlays<'a>(&'a self, view: &View, diagram_overlay: &mut DiagramOverlay<'a>) {
        let case = self.current_frame().session.case();
        for (index, recording) in self.recordings.iter().enumerate().skip(1) {
            let matching = recording
                .sessions
                .iter()
                .find(|s| s.case().has_same_patient(case));
            let Some(session) = matching else { continue };
            let mut beliefs =
                belief_path::list_path_beliefs(&View::for_replay(session, ViewContext::default()));
            if self.frame_index + 1 < self.frames.len() && view.get_phase() != Phase::Finished {
                beliefs.truncate(view.list_steps().len() + 1);
            }
            let label = belief_path::index_to_letter(index).to_uppercase();
            diagram_overlay.legend.push(belief_path::build_legend_entry(
                &label,
                &recording.metadata.subject,
                TextStyle::Overlay,
            ));
            let shared_start = usize::from(beliefs[0] == &view.initial_belief()[..]);
            diagram_overlay
                .markers
                .extend(
                    beliefs[shared_start..]
                        .iter()
                        .rev()
                        .map(|&belief| PointMarker {
                            belief,
                            label: label.clone(),
                            style: TextStyle::Overlay,
                        }),
                );
            diagram_overlay.paths.push(BeliefPath::for_overlay(beliefs));
        }
    }

    /// Describes the frame's command and its thinking time.
    fn describe_last_command(&self, view: &View) -> String {
        let Some(recorded) = &self.current_frame().last_command else {
            return "The start, before any answer.".to_owned();
        };
        let name = |test: usize| view.get_test(test).label.name;
        let elapsed = format_seconds(recorded.elapsed);
        match (
            &recorded.command,
            self.current_frame().session.steps().last(),
        ) {
            (Command::StateBelief(_), Some(step)) => format!(
                "Thought for {} ({} to choose). {}",
                format_seconds(step.thinking_time()),
                format_seconds(step.finding.time_to_choose),
                describe_best_test(view, &step.finding)
            ),
            (Command::StateBelief(_), None) => format!("Stated an opening belief after {elapsed}."),
            (Command::OrderTest(_), _) => {
                let best = self
                    .current_frame()
                    .session
                    .pending_finding()
                    .map(|finding| describe_best_test(view, finding));
                format!("Chose a test after {elapsed}. {}", best.unwrap_or_default())
            }
            (Command::Preview(test), _) => format!("Previewed {} after {elapsed}.", name(*test)),
            (Command::Undo, _) => format!("Took a move back after {elapsed}."),
            (Command::Act(action), _) => {
                format!(
                    "Chose {} after {elapsed}.",
                    view.get_action(*action).label.name
                )
            }
            (Command::Diagnose(diagnosis), _) => {
                format!(
                    "Diagnosed {} after {elapsed}.",
                    view.get_diagnosis(*diagnosis).name
                )
            }
        }
    }
}

fn format_seconds(time: Duration) -> String {
    match time.as_secs() {
        ..10 => format!("{:.1} s", time.as_secs_f64()),
        total_seconds @ ..120 => format!("{total_seconds} s"),
        total_seconds => format!("{} min", total_seconds / 60),
    }
}

/// Describes the best alternative to `finding`, the latest test ordered.
fn describe_best_test(view: &View, finding: &Finding) -> String {
    if view.has_actions() {
        let number = view.list_steps().len() + usize::from(view.pending_result().is_some());
        let describe_grade =
            |review: MoveReview| match review.advice.list_recommended_moves().first() {
                Some(&better) if !review.grade.is_sound() => {
                    format!(
                        "{}; better was {}.",
                        format_grade(review.grade),
                        view.get_move_name(better)
                    )
                }
                _ if review.advice.prescribed_test.is_some() => "a set test.".to_owned(),
                _ => "a sound choice.".to_owned(),
            };
        return view
            .review_step(number)
            .map(|review| {
                let qualifier = if review.advice.evaluation.is_exact {
                    "Review: "
                } else {
                    "Estimate: "
                };
                format!("{qualifier}{}", describe_grade(review))
            })
            .unwrap_or_default();
    }
    match finding.find_best_test() {
        best if finding.gains[best] - finding.gains[finding.test] <= crate::belief::EPSILON => {
            "It was the best test.".to_owned()
        }
        best => format!("Best test: {}.", view.get_test(best).label.name),
    }
}

/// Draws the test ranking, with `chosen` selected.
fn draw_ranking(canvas: &mut Canvas, mut area: Rect, view: &View, chosen: Option<usize>) {
    let choices: Vec<TestOption> = view.list_test_options();
    let mut list = ListState::default();
    list.selected = choices
        .iter()
        .position(|choice| Some(choice.test) == chosen)
        .unwrap_or(0);
    let title = if view.has_actions() {
        "As it stood"
    } else {
        "The ranking as it stood"
    };
    test_ranking::draw_heading(canvas, &mut area, title, view, &choices);
    test_ranking::draw(canvas, area, view, &choices, &mut list, chosen.is_some());
}
