//! The diagnostic path, with a probability bar for each diagnosis if there are more than three.

use ratatui::layout::Rect;

use super::{Layout, decision_regions};
use crate::belief::Belief;
use crate::plot::Corners;
use crate::session::View;
use crate::text;
use crate::ui::tui::canvas::{Canvas, Row, TextStyle, take_left};
use crate::ui::tui::diagram::{Background, BeliefPath, Diagram, DiagramBounds, PointMarker};
use crate::ui::tui::key_bindings::{Binding, Key};

/// Additions to the subject's path and its Bayes markers.
#[derive(Default)]
pub struct DiagramOverlay<'a> {
    /// The belief being edited.
    pub cursor: Option<&'a Belief>,
    pub markers: Vec<PointMarker<'a>>,
    pub paths: Vec<BeliefPath<'a>>,
    pub legend: Vec<Row>,
}

/// Returns the label of an overlay marker: a, b, c and so on.
pub(crate) fn index_to_letter(index: usize) -> String {
    char::from(b'a' + (index % 26) as u8).to_string()
}

pub(crate) fn build_legend_entry(symbol: &str, meaning: &str, style: TextStyle) -> Row {
    Row::new(symbol, style).append(format!(" {meaning}"), TextStyle::Dim)
}

pub(crate) fn list_path_beliefs<'a>(view: &View<'a>) -> Vec<&'a [f64]> {
    let after = view.list_steps().map(|step| &step.after[..]);
    std::iter::once(&view.initial_belief()[..])
        .chain(after)
        .collect()
}

/// Returns the binding that switches the diagram between the linear and log-odds scales.
pub(crate) fn bind_scale_key<A: Copy + PartialEq>(action: A, is_log_odds: bool) -> Binding<A> {
    let label = if is_log_odds { "linear" } else { "log odds" };
    let help = "switch the diagram to log odds, which spreads out its ends and corners, or back";
    Binding::new(&[Key::Char('l'), Key::Function(5)], action, label, help)
}

/// Returns the default corners for `belief`. On a line with actions, the diagnosis that is worst
/// to miss is at the right, so that its probability increases to the right.
pub(crate) fn choose_corners(view: &View, belief: &Belief) -> Corners {
    let corners = Corners::for_belief(belief);
    if view.has_actions() && belief.len() == 2 {
        corners.with_right(view.get_target_diagnosis())
    } else {
        corners
    }
}

/// Returns the two most likely diagnoses. One that is already in `corners` keeps its side.
pub(crate) fn update_corners(corners: Corners, belief: &Belief) -> Corners {
    let Corners { left, right } = Corners::for_belief(belief);
    if left == corners.right || right == corners.left {
        Corners {
            left: right,
            right: left,
        }
    } else {
        Corners { left, right }
    }
}

pub fn draw(
    canvas: &mut Canvas,
    layout: &Layout,
    view: &View,
    corners: Corners,
    is_log_odds: bool,
    overlay: DiagramOverlay,
) -> DiagramBounds {
    let mut area = layout.path;
    let belief = overlay.cursor.unwrap_or(view.current_belief());
    let decision = decision_regions::build_layer(view, corners, belief);
    let title = if is_log_odds {
        "Path in log odds"
    } else {
        "Diagnostic path"
    };
    let is_estimate = decision.as_ref().is_some_and(|layer| !layer.is_exact);
    canvas.draw_heading(&mut area, title, if is_estimate { "estimated" } else { "" });
    draw_bars(canvas, layout.bars, view, belief);
    let marker = |belief, label: &str, style| PointMarker {
        belief,
        label: label.to_owned(),
        style,
    };
    let subject_beliefs = list_path_beliefs(view);
    let numbered = subject_beliefs.iter().enumerate().rev();
    let bayes = view
        .list_steps()
        .rev()
        .filter_map(|step| step.feedback?.measures.bayes.as_ref());
    let mut markers: Vec<PointMarker> = overlay
        .cursor
        .iter()
        .map(|&b| marker(&b[..], "@", TextStyle::Subject))
        .collect();
    let mut legend: Vec<Row> = overlay
        .cursor
        .iter()
        .map(|_| build_legend_entry("@", "now", TextStyle::Subject))
        .collect();
    let mut paths = overlay.paths;
    // A number at the cursor's position would be displaced to a wrong one, so it is omitted.
    let numbered =
        numbered.filter(|(_, belief)| overlay.cursor.is_none_or(|cursor| cursor[..] != belief[..]));
    markers.extend(
        numbered.map(|(step, belief)| marker(belief, &step.to_string(), TextStyle::Subject)),
    );
    match subject_beliefs.len() {
        1 if markers.iter().all(|marker| marker.label != "0") => {}
        1 => legend.push(build_legend_entry("0", "start", TextStyle::Subject)),
        _ => legend.push(build_legend_entry("0 1 2", "you", TextStyle::Subject)),
    }
    let bayes_markers: Vec<PointMarker> = bayes
        .map(|belief| marker(belief, "*", TextStyle::Bayes))
        .collect();
    legend.extend(
        bayes_markers
            .first()
            .map(|_| build_legend_entry("*", "Bayes", TextStyle::Bayes)),
    );
    // The latest Bayes marker has priority over the older numbers.
    let mut bayes_markers = bayes_markers.into_iter();
    let after_latest = markers.len().min(1 + usize::from(overlay.cursor.is_some()));
    markers.splice(after_latest..after_latest, bayes_markers.next());
    markers.extend(overlay.markers.into_iter().chain(bayes_markers));
    legend.extend(overlay.legend);
    paths.push(BeliefPath::for_subject(subject_beliefs));
    let names: Vec<&str> = view.list_diagnoses().map(|label| label.name).collect();
    let diagram = Diagram {
        names: &names,
        corners,
        paths,
        markers,
        legend,
    };
    diagram.draw_over(
        canvas,
        area,
        &Background {
            is_log_odds,
            decision,
        },
    )
}

/// Fills `area` column by column. The diagnoses that do not fit share the last bar.
fn draw_bars(canvas: &mut Canvas, mut area: Rect, view: &View, belief: &Belief) {
    if area.is_empty() {
        return;
    }
    let columns = if area.height <= 3 {
        usize::from(area.width / 39).max(1)
    } else {
        1
    };
    let (count, slot_count) = (view.diagnosis_count(), columns * usize::from(area.height));
    let max_shown = slot_count - usize::from(count > slot_count);
    let shown = super::select_top_diagnoses(view, max_shown, |diagnosis| belief[diagnosis]);
    let rest = (0..count).filter(|d| !shown.contains(d)).map(|d| belief[d]);
    let rest =
        (count > max_shown).then(|| (text::format_count(count - max_shown, "other"), rest.sum()));
    let width = usize::from(area.width) / columns;
    let names = super::max_name_width(view).clamp(10, (width - 12).min(width * 5 / 8).max(10));
    let named = shown.iter().map(|&d| {
        (
            super::fit_diagnosis_name(view, d, names).into_owned(),
            belief[d],
        )
    });
    let bar = |(name, probability): (String, f64)| {
        super::append_probability_bar(
            Row::default().append_name(&name, names, TextStyle::Plain),
            canvas,
            probability,
            width - 1,
        )
    };
    let rows: Vec<Row> = named.chain(rest).map(bar).collect();
    for column in rows.chunks(area.height.into()) {
        canvas.draw_rows(&mut take_left(&mut area, width), column);
    }
}
