//! The figures of an HTML report.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::format::get_label_and_format;
use super::tables::list_weights;
use crate::planner::Setup;
use crate::plot::svg::{Axis, Chart, ColourRole, Diagram, ForestRow, Svg, render_forest_plot};
use crate::plot::{Barycentric, Corners};
use crate::presentation::document::Figure;
use crate::profile::{
    DatasetStatistics, Estimate, GroupComparison, GroupStatistic, Period, Profile, SessionRecord,
    StepStatistics, get_scenario_key,
};
use crate::text;

const MAX_OVERLAYS: usize = 3;
/// More paths in one ternary plot would be unreadable.
const MAX_OVERLAID_PATHS: usize = 40;
/// Later steps of a path would overlap in one corner.
const MAX_PATH_STEPS: usize = 30;
/// The number of distinct group colours.
pub(super) const MAX_GROUPS: usize = 8;

fn build_bar(label: &str, estimate: Option<Estimate>, ink: ColourRole) -> Option<ForestRow> {
    Some(ForestRow {
        label: label.to_owned(),
        value: estimate?.value,
        interval: estimate?.interval(),
        colour: ink,
    })
}

/// Draws estimates joined by a line, with a guide at `reference`. Very wide intervals are clipped,
/// since they would compress the scale.
fn draw_series(
    x: Axis,
    title: &str,
    points: &[(f64, Estimate)],
    reference: Option<f64>,
    is_percent: bool,
) -> Svg {
    let values = points.iter().map(|(_, estimate)| estimate.value);
    let values = values
        .chain(reference)
        .chain([0.0, 0.05])
        .filter(|value| value.is_finite());
    let max_extent = 2.0 * values.clone().map(f64::abs).fold(0.0, f64::max);
    let ends = points
        .iter()
        .filter_map(|(_, estimate)| estimate.interval());
    let ends = ends
        .flat_map(<[f64; 2]>::from)
        .filter(|end| end.abs() <= max_extent);
    let y = Axis::from_values(title, values.chain(ends));
    let mut chart = Chart::new(
        x,
        if is_percent {
            y.with_percent_ticks()
        } else {
            y
        },
    );
    if let Some(value) = reference {
        chart.draw_reference_line((f64::MIN, value), (f64::MAX, value));
    }
    add_estimates(&mut chart, points);
    chart.into_svg()
}

fn add_estimates(chart: &mut Chart, points: &[(f64, Estimate)]) {
    let line: Vec<_> = points
        .iter()
        .map(|(x, estimate)| (*x, estimate.value))
        .collect();
    for (x, estimate) in points {
        if let Some(interval) = estimate.interval() {
            chart.draw_whisker(*x, interval, ColourRole::Subject);
        }
    }
    chart.draw_line(&line, ColourRole::Subject);
    line.iter()
        .for_each(|&point| chart.draw_dot(point, ColourRole::Subject));
}

/// Draws the weight, calibration and trend charts, omitting any with no data.
pub(super) fn draw_summary_charts(profile: &Profile) -> Vec<Figure> {
    let drawn = [
        draw_weights(profile),
        draw_calibration(profile),
        draw_trend(profile),
    ];
    drawn.into_iter().flatten().collect()
}

fn draw_weights(profile: &Profile) -> Option<Figure> {
    let weights = list_weights(profile).into_iter();
    let bars: Vec<_> = weights
        .filter_map(|(name, weight, _)| build_bar(name, weight, ColourRole::Subject))
        .collect();
    let caption = "Left of the dashed line is too little weight, and right of it too much.";
    (!bars.is_empty()).then(|| {
        Figure::new(
            render_forest_plot("weight given", &bars, Some(1.0)),
            caption,
        )
    })
}

fn draw_calibration(profile: &Profile) -> Option<Figure> {
    let bands = profile.outcomes.calibration.iter();
    let points: Vec<_> = bands.map(|band| (band.stated, band.observed)).collect();
    let axis = |title| Axis::new(title, 0.0, 1.0).with_percent_ticks();
    let mut chart = Chart::new(
        axis("final probability stated"),
        axis("Calibration: share that came true"),
    );
    chart.draw_reference_line((0.0, 0.0), (1.0, 1.0));
    add_estimates(&mut chart, &points);
    let caption = "Well-calibrated final beliefs lie along the dashed line.";
    (!points.is_empty()).then(|| Figure::new(chart.into_svg(), caption))
}

fn draw_trend(profile: &Profile) -> Option<Figure> {
    let point = |period: &Period| Some(((period.first + period.last) as f64 / 2.0, period.error?));
    let points: Vec<_> = profile.trend.periods.iter().filter_map(point).collect();
    let sessions = Axis::new(
        "session",
        0.5,
        profile.trend.compute_session_span() as f64 + 1.5,
    )
    .with_integer_ticks();
    let svg = draw_series(sessions, "Trend: error in an answer", &points, None, true);
    let caption = "The share of each answer that was misplaced. Falling is improving.";
    (points.len() > 1).then(|| Figure::new(svg, caption))
}

pub(super) fn draw_step_charts(profile: &Profile) -> Vec<Figure> {
    type Measure = fn(&StepStatistics) -> Option<Estimate>;
    let measures: [(&str, Measure, Option<f64>); 4] = [
        (
            "H, uncertainty",
            |statistics| statistics.mean_uncertainty,
            None,
        ),
        (
            "I, inference discrepancy",
            |statistics| statistics.median_inference_discrepancy,
            Some(0.0),
        ),
        (
            "J, gain index",
            |statistics| statistics.median_gain_index,
            Some(1.0),
        ),
        (
            "T, test selection",
            |statistics| statistics.mean_test_selection,
            Some(1.0),
        ),
    ];
    let last = profile
        .by_step
        .last()
        .map_or(1, |statistics| statistics.step);
    let draw = |(title, measure, reference): (&str, Measure, _)| {
        let steps = profile.by_step.iter();
        let points: Vec<_> = steps
            .filter_map(|statistics| Some((statistics.step as f64, measure(statistics)?)))
            .collect();
        let x = Axis::new("step", 0.5, last as f64 + 0.5).with_integer_ticks();
        (points.len() > 1)
            .then(|| Figure::new(draw_series(x, title, &points, reference, false), ""))
    };
    measures.into_iter().filter_map(draw).collect()
}

pub(super) fn draw_group_charts(groups: &GroupComparison) -> Vec<Figure> {
    let draw = |statistic: GroupStatistic| {
        let (label, ideal) = (
            get_label_and_format(statistic).0,
            statistic.get_ideal_value(),
        );
        let groups = groups.groups.iter().take(MAX_GROUPS).enumerate();
        let bars = groups.filter_map(|(index, group)| {
            let name = text::truncate_to_width(&group.name, 14);
            build_bar(
                &name,
                statistic.get_estimate(&group.profile),
                ColourRole::Series(index),
            )
        });
        let bars: Vec<ForestRow> = bars.collect();
        (!bars.is_empty()).then(|| Figure::new(render_forest_plot(label, &bars, ideal), ""))
    };
    GroupStatistic::ALL.into_iter().filter_map(draw).collect()
}

/// Returns the empty diagram for a session's beliefs, and its corner count (at most 3).
/// Any decision regions are those before the first test, with no limits.
fn build_diagram(session: &SessionRecord) -> (Diagram, usize) {
    let (diagnoses, corners) = (&session.scenario.diagnoses, session.corners);
    let others = format!("{} others", diagnoses.len().saturating_sub(2));
    let top = corners
        .get_top_diagnosis(diagnoses.len())
        .map_or(&others, |top| &diagnoses[top].name);
    let names = [
        &diagnoses[corners.left].name,
        &diagnoses[corners.right].name,
        top,
    ];
    let corner_count = diagnoses.len().min(3);
    let in_order = Corners { left: 0, right: 1 };
    let mut diagram = Diagram::new(&names.map(String::as_str)[..corner_count], in_order);
    let scenario = &session.scenario;
    let planner = scenario.get_planner(Setup::new(scenario.get_prior(None).clone()));
    if let Some(map) = planner.and_then(|planner| planner.build_map(&[]).ok()) {
        let names: Vec<&str> = scenario
            .actions
            .iter()
            .map(|action| &*action.name)
            .collect();
        diagram.draw_regions(
            &map.compute_regions(corners, scenario.get_prior(None)),
            &names,
            map.is_exact,
        );
    }
    (diagram, corner_count)
}

fn list_path_points(session: &SessionRecord) -> impl Iterator<Item = &Barycentric> {
    let current = session.steps.iter().filter(|step| step.is_current);
    std::iter::once(&session.start).chain(current.map(|step| &step.after).take(MAX_PATH_STEPS))
}

/// Draws the latest `count` sessions that have steps, each with its Bayes moves.
pub(super) fn draw_paths(sessions: &[SessionRecord], count: usize) -> Vec<Figure> {
    let draw = |(session_index, session): (usize, &SessionRecord)| {
        let (mut diagram, corner_count) = build_diagram(session);
        let current = session.steps.iter().filter(|step| step.is_current);
        for (from, step) in list_path_points(session).zip(current) {
            if let Some(bayes) = &step.bayes {
                diagram.draw_bayes_update(&from[..corner_count], &bayes[..corner_count]);
            }
        }
        diagram.draw_numbered_path(
            list_path_points(session).map(|point| &point[..corner_count]),
            ColourRole::Subject,
        );
        let name = |diagnosis: usize| &session.scenario.diagnoses[diagnosis].name;
        let ending = match &session.outcome {
            None => "Unfinished".to_owned(),
            Some(end) => match (end.decision, end.declared) {
                (Some(decision), _) => {
                    let action = &session.scenario.actions[decision.action];
                    format!("{}; it was {}", action.name, name(end.truth))
                }
                (None, Some(declared)) if declared != end.truth => {
                    format!("Said {}; it was {}", name(declared), name(end.truth))
                }
                _ => format!("{}, correctly", name(end.truth)),
            },
        };
        let (title, day) = (
            &session.scenario.title,
            session.started.strftime("%Y-%m-%d"),
        );
        Figure::new(
            diagram.into_svg(),
            &format!("Session {}, {day}: {title}. {ending}.", session_index + 1),
        )
    };
    let nonempty = sessions
        .iter()
        .enumerate()
        .filter(|(_, session)| !session.steps.is_empty());
    let mut drawn: Vec<Figure> = nonempty.rev().take(count).map(draw).collect();
    drawn.reverse();
    drawn
}

/// Overlays all subjects' paths in the most frequent ternary plots, coloured by group.
pub(super) fn draw_overlays(statistics: &DatasetStatistics) -> Vec<Figure> {
    let groups = statistics.groups.iter().flat_map(|groups| &groups.groups);
    let names: Vec<&str> = groups.take(MAX_GROUPS).map(|group| &*group.name).collect();
    let mut triangles: IndexMap<_, Vec<(&SessionRecord, ColourRole)>> = IndexMap::new();
    for subject in &statistics.subjects {
        let ink = match names
            .iter()
            .position(|&name| Some(name) == subject.group.as_deref())
        {
            Some(group) => ColourRole::Series(group),
            None if names.is_empty() => ColourRole::Subject,
            None => ColourRole::Muted,
        };
        for session in subject
            .sessions
            .iter()
            .filter(|session| !session.steps.is_empty())
        {
            let key = (
                get_scenario_key(&session.scenario),
                session.corners.left,
                session.corners.right,
            );
            triangles.entry(key).or_default().push((session, ink));
        }
    }
    triangles.sort_by_cached_key(|_, sessions| Reverse(sessions.len()));
    let draw = |sessions: &Vec<(&SessionRecord, ColourRole)>| {
        let (mut diagram, corner_count) = build_diagram(sessions[0].0);
        let shown = sessions
            .iter()
            .step_by(sessions.len().div_ceil(MAX_OVERLAID_PATHS));
        for &(session, ink) in shown.clone() {
            diagram.draw_thin_path(
                list_path_points(session).map(|point| &point[..corner_count]),
                ink,
            );
        }
        let (title, all) = (
            &sessions[0].0.scenario.title,
            text::format_count(sessions.len(), "path"),
        );
        let caption = format!("{title}: {} of {all}, each ending in a dot.", shown.len());
        Figure::new(diagram.into_svg(), &caption)
    };
    triangles.values().take(MAX_OVERLAYS).map(draw).collect()
}
