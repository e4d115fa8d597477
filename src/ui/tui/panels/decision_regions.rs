//! Builds a diagram's decision layer from a view.

use crate::belief::Belief;
use crate::plot::Corners;
use crate::session::View;
use crate::ui::tui::diagram::{DecisionLayer, MAX_NAMED_ACTIONS};

/// Returns `None` if `view` shows no advice. With more than three diagnoses, the regions are those
/// of the slice in which the top corner's diagnoses keep their proportions in `belief`.
pub(crate) fn build_layer<'a>(
    view: &View<'a>,
    corners: Corners,
    belief: &Belief,
) -> Option<DecisionLayer<'a>> {
    if !view.shows_advice() {
        return None;
    }
    let map = view.get_decision_map();
    let named_actions = select_named_actions(view, corners, belief);
    let add_label = |&action: &usize| (action, view.get_action(action).label);
    let intervals = map.filter(|_| belief.len() == 2).map(|map| {
        let [left, right] =
            [corners.left, corners.right].map(|end| [end == 0, end == 1].map(f64::from));
        map.list_intervals(&left, &right)
    });
    Some(DecisionLayer {
        has_unnamed_actions: named_actions.len() < view.action_count(),
        named_actions: named_actions.iter().map(add_label).collect(),
        regions: map.map(|map| map.compute_regions(corners, belief)),
        intervals: intervals.unwrap_or_default(),
        is_exact: map.is_none_or(|map| map.is_exact),
        // While a result is pending, the map still counts its test as unused.
        current: view
            .pending_result()
            .is_none()
            .then(|| corners.compute_barycentric(belief)),
    })
}

/// Returns all actions if each can have a pattern, and otherwise those that are best at the corners.
fn select_named_actions(view: &View, corners: Corners, belief: &Belief) -> Vec<usize> {
    let actions = 0..view.action_count();
    if actions.len() <= MAX_NAMED_ACTIONS {
        return actions.collect();
    }
    let vertices = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]].into_iter();
    let mut named = Vec::new();
    for vertex in vertices.filter_map(|vertex| corners.compute_belief(vertex, belief)) {
        let compute_loss = |action: usize| -> f64 {
            let losses = view.get_action(action).losses.iter();
            losses
                .zip(vertex.iter())
                .map(|(loss, probability)| loss * probability)
                .sum()
        };
        let best = actions
            .clone()
            .min_by(|&a, &b| compute_loss(a).total_cmp(&compute_loss(b)));
        named.extend(best.filter(|best| !named.contains(best)));
    }
    named
}
