//! The selectable list of diagnoses.

use ratatui::layout::Rect;

use crate::plot::Corners;
use crate::session::View;
use crate::ui::tui::canvas::{Canvas, Row, TextStyle, take_bottom};
use crate::ui::tui::widgets::ListState;

/// Draws the diagnoses by descending probability, then the selected one's description.
pub fn draw(
    canvas: &mut Canvas,
    mut area: Rect,
    view: &View,
    list: &mut ListState,
    corners: Option<Corners>,
) {
    let (belief, width) = (view.current_belief(), usize::from(area.width));
    let ranked = belief.rank_diagnoses();
    let free_rows = usize::from(area.height).saturating_sub(ranked.len());
    let mut description_area = take_bottom(&mut area, free_rows.max(4));
    let name_width = (super::max_name_width(view) + 2).min(width - 15);
    list.draw(canvas, area, ranked.len(), |canvas, index, highlighted| {
        let diagnosis = ranked[index];
        let row = ListState::build_label(
            &super::fit_diagnosis_name(view, diagnosis, name_width - 2),
            name_width,
            highlighted,
        );
        match corners {
            Some(corners) if corners.left == diagnosis => {
                row.append("  left corner", TextStyle::Subject)
            }
            Some(corners) if corners.right == diagnosis => {
                row.append("  right corner", TextStyle::Subject)
            }
            Some(_) => row,
            None => super::append_probability_bar(row, canvas, belief[diagnosis], width),
        }
    });
    canvas.draw_rows(&mut description_area, &[Row::default()]);
    let description = view.get_diagnosis(ranked[list.selected]).description;
    canvas.draw_paragraph(
        &mut description_area,
        description.unwrap_or_default(),
        TextStyle::Dim,
    );
}
