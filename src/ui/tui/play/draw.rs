//! Selects and lays out the play screen's panels.

use ratatui::layout::Rect;

use super::state::{PlayScreen, PlayStage};
use super::{instructions, test_picker};
use crate::session::{Phase, Preview, View};
use crate::ui::tui::belief_editor::BeliefEditor;
use crate::ui::tui::canvas::{Canvas, TextStyle, take_bottom, take_top};
use crate::ui::tui::diagram::PointMarker;
use crate::ui::tui::panels::belief_path::{self, DiagramOverlay};
use crate::ui::tui::panels::{
    Layout, action_list, debrief, diagnosis_list, likelihood_table, step_feedback, step_table,
};

/// The height of the step feedback when it shares a tall side panel.
const REVIEW_ROWS: usize = 14;

pub fn draw(play: &mut PlayScreen, canvas: &mut Canvas, area: Rect) {
    let view = play.session.get_view();
    let debrief_data = view.build_debrief();
    let bottom_rows = match (play.lesson, &debrief_data) {
        (Some(_), _) => 4,
        (None, Some(_)) => debrief::count_bottom_rows(&view),
        (None, None) => 3,
    };
    let layout = Layout::new(canvas, area, &view, bottom_rows);
    draw_bottom_panel(play, canvas, layout.bottom, &view);

    let overlay = match (&play.stage, &debrief_data) {
        (PlayStage::EditBelief(editor), _) => DiagramOverlay {
            cursor: Some(editor.draft()),
            ..DiagramOverlay::default()
        },
        (PlayStage::Debrief(_), Some(debrief_data)) => {
            debrief::build_ideal_path_overlay(&view, debrief_data)
        }
        (PlayStage::SelectTest, _) => play
            .test_picker
            .previews
            .as_deref()
            .map(build_preview_overlay)
            .unwrap_or_default(),
        _ => DiagramOverlay::default(),
    };
    play.diagram_bounds = belief_path::draw(
        canvas,
        &layout,
        &view,
        play.corners,
        play.is_log_odds,
        overlay,
    );

    if let Some(dialog) = &play.dialog {
        return dialog.draw(canvas, layout.side, &view);
    }
    let measures = play.lesson.map_or(step_feedback::MEASURE_COUNT, |lesson| {
        lesson.count_visible_measures(&view)
    });
    let mut side = layout.side;
    let latest = view
        .list_steps()
        .next_back()
        .filter(|step| step.feedback.is_some());
    let shared = latest.filter(|_| layout.is_tall && view.get_phase() == Phase::Choosing);
    if let Some(step) = &shared {
        let rows = REVIEW_ROWS + view.diagnosis_count().min(6);
        step_feedback::draw(canvas, take_top(&mut side, rows), &view, step, measures);
        take_top(&mut side, 1);
    }
    match (&mut play.stage, &debrief_data) {
        (PlayStage::EditBelief(editor), _) => {
            if let Some((test, _)) = view.pending_result().filter(|_| layout.is_tall) {
                let rows = likelihood_table::compute_height(&view, 8);
                test_picker::draw_test_details(
                    canvas,
                    take_bottom(&mut side, rows + 5),
                    &view,
                    test,
                    rows,
                    None,
                );
            }
            editor.draw(canvas, side, &view);
        }
        (PlayStage::SelectTest, _) => play.test_picker.draw(canvas, side, &view, true),
        (PlayStage::Review(_), _) if shared.is_some() => {
            play.test_picker.draw(canvas, side, &view, false)
        }
        (PlayStage::Review(number), _) => {
            if let Some(step) = view.list_steps().nth(*number - 1) {
                step_feedback::draw(canvas, side, &view, &step, measures);
            }
        }
        (PlayStage::Conclude(list), _) if view.has_actions() => {
            action_list::draw(canvas, side, &view, list)
        }
        (PlayStage::Conclude(list), _) => {
            canvas.draw_heading(&mut side, "What is your diagnosis?", "");
            diagnosis_list::draw(canvas, side, &view, list, None);
        }
        (PlayStage::SelectCorners(choice), _) => choice.0.draw(canvas, side, &view, play.corners),
        (PlayStage::Debrief(scroll), Some(debrief_data)) => {
            debrief::draw(canvas, side, &view, debrief_data, scroll)
        }
        (PlayStage::Debrief(_), None) => {}
    }
}

/// Draws with the dialog closed or the stage cancelled, then restores both.
pub(crate) fn draw_escape_preview(play: &mut PlayScreen, canvas: &mut Canvas, area: Rect) {
    let view = play.session.get_view();
    let cancelled = match &play.stage {
        _ if play.dialog.is_some() => None,
        PlayStage::EditBelief(editor) if editor.is_edited() => {
            Some(PlayStage::EditBelief(Box::new(BeliefEditor::new(&view))))
        }
        PlayStage::Review(_) if view.get_phase() == Phase::Finished => {
            Some(PlayStage::Debrief(Default::default()))
        }
        PlayStage::Review(_) | PlayStage::Conclude(_) => Some(PlayStage::SelectTest),
        _ => None,
    };
    let stage = cancelled.map(|cancelled| std::mem::replace(&mut play.stage, cancelled));
    let dialog = play.dialog.take();
    draw(play, canvas, area);
    play.dialog = dialog;
    if let Some(stage) = stage {
        play.stage = stage;
    }
}

fn draw_bottom_panel(play: &PlayScreen, canvas: &mut Canvas, mut area: Rect, view: &View) {
    match (play.lesson, &play.stage, view.get_population()) {
        (Some(lesson), stage, _) => {
            canvas.draw_heading(&mut area, "Tutorial", "");
            canvas.draw_paragraph(
                &mut area,
                instructions::get_instruction(lesson, stage, view),
                TextStyle::Subject,
            );
        }
        (None, _, Some(population)) if view.get_phase() == Phase::Opening => {
            canvas.draw_heading(&mut area, "Whom these figures describe", "");
            canvas.draw_paragraph(&mut area, population, TextStyle::Plain);
        }
        (None, PlayStage::Review(number), _) if view.get_phase() == Phase::Finished => {
            step_table::draw(canvas, area, view, Some(*number));
        }
        _ => step_table::draw(canvas, area, view, None),
    }
}

fn build_preview_overlay(previews: &[Preview]) -> DiagramOverlay<'_> {
    let markers = previews
        .iter()
        .enumerate()
        .map(|(index, preview)| PointMarker {
            belief: &preview.bayes,
            label: belief_path::index_to_letter(index),
            style: TextStyle::Overlay,
        });
    DiagramOverlay {
        markers: markers.collect(),
        legend: vec![belief_path::build_legend_entry(
            "a",
            "preview",
            TextStyle::Overlay,
        )],
        ..DiagramOverlay::default()
    }
}
