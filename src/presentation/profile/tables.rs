//! The tables of one profile.

use indexmap::IndexMap;

use super::format::{
    NumberFormat, format_decimal, format_estimate, format_fine_decimal, format_integer_percent,
    format_value,
};
use crate::presentation::document::{CaptionedTable, Indicator};
use crate::profile::{
    Estimate, IdealComparison, MAX_STEP_NUMBER, MIN_TREND_SESSIONS, MeasureSummary, Profile,
};
use crate::text::{self, Column};

/// `estimate` beside `reference`, on a scale from 0 to `max`.
fn build_gauge(estimate: Option<Estimate>, reference: f64, max: f64) -> Option<Indicator> {
    let estimate = estimate?;
    Some(Indicator::Gauge {
        value: estimate.value / max,
        interval: estimate
            .interval()
            .map(|(low, high)| (low / max, high / max)),
        reference: reference / max,
    })
}

pub(super) fn build_measure_table(profile: &Profile) -> CaptionedTable {
    let mut table = CaptionedTable::new(
        "Measures",
        [
            Column::left(""),
            Column::left("mean of finite"),
            Column::left("median"),
            Column::right("inf"),
            Column::right("null"),
        ],
        "I is 0 for a perfect update, and J and w are 1; T is 1 for the best test. Drift is the \
         share of the belief that is misplaced against the true posterior. Infinite (inf) values \
         count in medians only, and undefined (null) ones in neither. Findings go by the \
         Weights below, in which a strong result counts for more than it does in w.",
    );
    let measures = &profile.measures;
    let rows: [(&str, &MeasureSummary, NumberFormat); 6] = [
        ("H uncertainty", &measures.uncertainty, format_decimal),
        (
            "I discrepancy",
            &measures.inference_discrepancy,
            format_fine_decimal,
        ),
        ("J gain index", &measures.gain_index, format_decimal),
        ("T test choice", &measures.test_selection, format_decimal),
        ("w weight", &measures.evidence_weight, format_decimal),
        ("drift", &measures.drift, format_integer_percent),
    ];
    for (name, summary, format) in rows {
        table.add_row([
            name.to_owned(),
            format_estimate(summary.mean, format),
            format_estimate(summary.median, format),
            summary.infinite.to_string(),
            summary.null.to_string(),
        ]);
    }
    table
}

pub(super) fn build_step_table(profile: &Profile, has_intervals: bool) -> CaptionedTable {
    let columns = [
        Column::left("step"),
        Column::right("n"),
        Column::right("mean H"),
        Column::right("median I"),
        Column::right("median J"),
        Column::right("mean T"),
        Column::right("inf"),
        Column::right("null"),
    ];
    let mut table = CaptionedTable::new("By step", columns, "");
    let format_cell = |estimate: Option<Estimate>, format: NumberFormat| {
        if has_intervals {
            format_estimate(estimate, format)
        } else {
            format_value(estimate, format)
        }
    };
    for statistics in &profile.by_step {
        let suffix = if statistics.step == MAX_STEP_NUMBER {
            "+"
        } else {
            ""
        };
        let cells = [
            format!("{}{suffix}", statistics.step),
            statistics.steps.to_string(),
            format_cell(statistics.mean_uncertainty, format_decimal),
            format_cell(statistics.median_inference_discrepancy, format_fine_decimal),
            format_cell(statistics.median_gain_index, format_decimal),
            format_cell(statistics.mean_test_selection, format_decimal),
            statistics.infinite.to_string(),
            statistics.null.to_string(),
        ];
        table.add_row(cells);
    }
    table
}

fn build_count_table(title: &str, counts: &IndexMap<&str, usize>, steps: usize) -> CaptionedTable {
    let mut table = CaptionedTable::new(
        title,
        [
            Column::left(""),
            Column::right("steps"),
            Column::right("share"),
        ],
        "",
    );
    for (name, &count) in counts {
        let fraction = count as f64 / steps.max(1) as f64;
        let cells = [
            text::pad_to_width(name, 13),
            count.to_string(),
            format_integer_percent(fraction),
        ];
        table.add_row_with_indicator(cells, Some(Indicator::Bar(fraction)));
    }
    table
}

pub(super) fn build_verdict_table(profile: &Profile) -> CaptionedTable {
    build_count_table("Verdicts", &profile.verdicts, profile.steps)
}

pub(super) fn build_gain_reading_table(profile: &Profile) -> CaptionedTable {
    build_count_table("Readings of J", &profile.gain_readings, profile.steps)
}

/// Returns each weight's label, estimate and step count.
pub(super) fn list_weights(profile: &Profile) -> Vec<(&'static str, Option<Estimate>, usize)> {
    let grether = &profile.grether;
    let signed = [
        ("positive results", grether.positive_results),
        ("negative results", grether.negative_results),
    ];
    let signed = signed
        .into_iter()
        .filter(|(_, fit)| (1..grether.all.steps).contains(&fit.steps));
    let mut rows = vec![("all evidence", grether.all.evidence, grether.all.steps)];
    rows.extend(signed.map(|(name, fit)| (name, fit.evidence, fit.steps)));
    rows.push(("earlier belief", grether.all.prior, grether.all.steps));
    rows
}

pub(super) fn build_weight_table(profile: &Profile) -> CaptionedTable {
    let opening = match profile.opening.distance_from_prior {
        Some(distance) => format!(
            "Opening beliefs, stated in {}, had {} misplaced against the prior.",
            text::format_count(profile.opening.sessions, "session"),
            format_estimate(distance, format_integer_percent)
        ),
        None => "No opening belief was stated.".to_owned(),
    };
    let note = format!(
        "Bayes gives each a weight of 1. Less on evidence is conservatism, and less on the earlier \
         belief is base-rate neglect. A dash means too little data. {opening}"
    );
    let mut table = CaptionedTable::new(
        "Weights (Grether's regression)",
        [
            Column::left(""),
            Column::left("weight"),
            Column::right("steps"),
        ],
        note,
    );
    for (name, weight, steps) in list_weights(profile) {
        let cells = [
            name.to_owned(),
            format_estimate(weight, format_decimal),
            steps.to_string(),
        ];
        table.add_row_with_indicator(cells, build_gauge(weight, 1.0, 2.0));
    }
    table
}

pub(super) fn build_outcome_table(profile: &Profile) -> CaptionedTable {
    let endings = &profile.outcomes;
    let mut note = match endings.sessions {
        0 => "Too little data: no session was finished unaided.".to_owned(),
        count => format!(
            "From {} finished unaided, and the same patients. A Brier score is 0 when certain \
             and right, and 2 when certain and wrong.",
            text::format_count(count, "session")
        ),
    };
    if endings.assisted + endings.unfinished > 0 {
        note += &format!(
            " Left out: {} unfinished, and {} with a preview, undo or take-over.",
            endings.unfinished, endings.assisted
        );
    }
    let columns = [
        Column::left(""),
        Column::left("achieved"),
        Column::right("ideal"),
        Column::left("difference"),
    ];
    let mut table = CaptionedTable::new("Against the ideal diagnostician", columns, note);
    let accuracy_label = if profile.has_actions {
        "right in hindsight"
    } else {
        "right diagnosis"
    };
    let tenths: NumberFormat = |value| text::format_measure(value, 1);
    let rows: [(&str, &IdealComparison, NumberFormat); 5] = [
        (accuracy_label, &endings.accuracy, format_integer_percent),
        ("case settled", &endings.settled, format_integer_percent),
        ("Brier score", &endings.brier, format_decimal),
        ("tests", &endings.tests, tenths),
        ("cost", &endings.cost, tenths),
    ];
    for (name, comparison, format) in rows.into_iter().filter(|_| endings.sessions > 0) {
        table.add_row([
            name.to_owned(),
            format_estimate(comparison.subject, format),
            format_value(comparison.ideal, format),
            format_estimate(comparison.difference, format),
        ]);
    }
    table
}

/// Returns `None` if no session ended with an action.
pub(super) fn build_decision_table(profile: &Profile) -> Option<CaptionedTable> {
    let decisions = profile.decisions.as_ref()?;
    let note = format!(
        "From {} that ended with an action. Each move is judged on what was known then, against \
         the least expected loss{}. Nearly tied moves are all sound, and a low T is no fault.",
        text::format_count(decisions.sessions, "session"),
        if decisions.exact {
            ""
        } else {
            ", which is an estimate"
        }
    );
    let columns = [Column::left(""), Column::left("achieved")];
    let mut table = CaptionedTable::new("Decisions", columns, note);
    for (name, estimate) in [
        ("moves that were sound", decisions.sound_moves),
        ("cases over-tested", decisions.over_testing),
        ("cases with a poor test", decisions.wrong_test),
        ("cases stopped early", decisions.stopping_early),
        ("cases treated too readily", decisions.treating_too_readily),
        ("cases with a wrong action", decisions.wrong_action),
    ] {
        table.add_row([
            name.to_owned(),
            format_estimate(estimate, format_integer_percent),
        ]);
    }
    if let Some(regret) = decisions.regret {
        let unit = decisions.loss_unit.as_deref().unwrap_or_default();
        let value = format!("{} {unit}", format_estimate(regret, text::format_amount));
        table.add_row(["regret a case".to_owned(), value.trim_end().to_owned()]);
    }
    Some(table)
}

pub(super) fn build_calibration_table(profile: &Profile) -> CaptionedTable {
    let note = match profile.outcomes.sessions {
        0 => "",
        _ => "Of the diagnoses given about 70% at the end, about 70% should be the true one.",
    };
    let columns = [
        Column::left("band"),
        Column::right("n"),
        Column::right("stated"),
        Column::left("came true"),
    ];
    let mut table = CaptionedTable::new("Calibration of final beliefs", columns, note);
    for band in &profile.outcomes.calibration {
        let cells = [
            format!(
                "{:.0}-{}",
                100.0 * band.from,
                format_integer_percent(band.to)
            ),
            band.beliefs.to_string(),
            format_integer_percent(band.stated),
            format_estimate(band.observed, format_integer_percent),
        ];
        table.add_row_with_indicator(cells, build_gauge(Some(band.observed), band.stated, 1.0));
    }
    table
}

pub(super) fn build_trend_table(profile: &Profile) -> CaptionedTable {
    let trend = &profile.trend;
    let error = "Error is the share of an answer that is misplaced against the Bayes move.";
    let note = match trend.error_per_session {
        Some(slope) => format!(
            "{error} With each session it changes by {} percentage points, and T by {}.",
            format_estimate(slope, |change| format_decimal(100.0 * change)),
            format_estimate(trend.test_selection_per_session, format_fine_decimal)
        ),
        None if profile.group_size.is_some() => "Too little data: nobody has two sessions.".into(),
        None => {
            format!("Too little data: a trend needs {MIN_TREND_SESSIONS} sessions with answers.")
        }
    };
    let mut table = CaptionedTable::new(
        "Trend over time",
        [
            Column::left("sessions"),
            Column::right("mean T"),
            Column::right("error"),
        ],
        note,
    );
    let errors = trend.periods.iter().filter_map(|period| period.error);
    let max_error = errors.map(|error| error.value).fold(0.05, f64::max);
    for period in trend
        .periods
        .iter()
        .filter(|_| trend.compute_session_span() > 0)
    {
        let sessions = if period.first == period.last {
            period.first.to_string()
        } else {
            format!("{}-{}", period.first, period.last)
        };
        let cells = [
            sessions,
            format_value(period.test_selection, format_decimal),
            format_value(period.error, |error| {
                text::format_measure(100.0 * error, 1) + "%"
            }),
        ];
        table.add_row_with_indicator(
            cells,
            Some(Indicator::Bar(
                period
                    .error
                    .map_or(0.0, |error| error.value / max_error - 1e-9),
            )),
        );
    }
    table
}
