//! Estimates and statistics as text.

use crate::profile::{Estimate, GroupStatistic};
use crate::text;

pub(super) type NumberFormat = fn(f64) -> String;

pub(super) fn format_decimal(value: f64) -> String {
    text::format_measure(value, 2)
}

/// Formats `value` to three decimal places, since good values of I are small.
pub(super) fn format_fine_decimal(value: f64) -> String {
    text::format_measure(value, 3)
}

pub(super) fn format_integer_percent(fraction: f64) -> String {
    text::format_measure(100.0 * fraction, 0) + "%"
}

/// "0.52 (0.41 to 0.63)"; "0.52 (?)" with no interval; "-" with no estimate.
pub(super) fn format_estimate(
    estimate: impl Into<Option<Estimate>>,
    format: NumberFormat,
) -> String {
    let Some(estimate): Option<Estimate> = estimate.into() else {
        return "-".to_owned();
    };
    let value = format(estimate.value);
    match estimate.interval() {
        Some((low, high)) => format!("{value} ({} to {})", format(low), format(high)),
        None => format!("{value} (?)"),
    }
}

/// The value alone, or "-" with no estimate.
pub(super) fn format_value(estimate: Option<Estimate>, format: NumberFormat) -> String {
    estimate.map_or_else(|| "-".to_owned(), |estimate| format(estimate.value))
}

pub(super) fn get_label_and_format(statistic: GroupStatistic) -> (&'static str, NumberFormat) {
    match statistic {
        GroupStatistic::MedianInferenceDiscrepancy => ("median I", format_fine_decimal),
        GroupStatistic::MeanInferenceDiscrepancy => ("mean finite I", format_fine_decimal),
        GroupStatistic::MedianGainIndex => ("median J", format_decimal),
        GroupStatistic::MeanTestSelection => ("mean T", format_decimal),
        GroupStatistic::EvidenceWeight => ("evidence weight", format_decimal),
        GroupStatistic::PriorWeight => ("earlier belief", format_decimal),
        GroupStatistic::AccurateSteps => ("accurate steps", format_integer_percent),
        GroupStatistic::Accuracy => ("right diagnosis", format_integer_percent),
        GroupStatistic::BrierScore => ("Brier score", format_decimal),
    }
}
