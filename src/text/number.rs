//! Formats numbers for display.

use std::time::Duration;

/// Longer decimals than this are taken to be computed, not typed.
const MAX_TYPED_DIGITS: usize = 7;

fn round_to_digits(value: f64, digits: usize) -> f64 {
    let decimals = digits - 1;
    format!("{value:.decimals$e}").parse().unwrap_or(value)
}

/// `value` without its floating-point error, if it has at most `digits` significant digits.
fn find_short_decimal(value: f64, digits: usize) -> Option<f64> {
    let rounded = round_to_digits(value, digits);
    ((rounded - value).abs() <= 1e-13 * value.abs()).then_some(rounded)
}

/// Formats `probability` as a percentage. Only 0 gives "0%" and only 1 gives "100%".
pub(crate) fn format_percent(probability: f64) -> String {
    let value = 100.0 * probability;
    // This range keeps the text within six columns.
    if let Some(exact) = find_short_decimal(value, 3).filter(|exact| (0.01..100.0).contains(exact))
        && let formatted = format!("{exact}%")
        && formatted.len() <= 6
    {
        return formatted;
    }
    match value {
        _ if probability <= 0.0 => "0%".to_owned(),
        _ if probability >= 1.0 => "100%".to_owned(),
        ..0.05 => "<0.1%".to_owned(),
        ..0.95 | 99.05..99.95 => format!("{value:.1}%"),
        99.95.. => ">99.9%".to_owned(),
        _ => format!("{value:.0}%"),
    }
}

/// Formats `value` to `decimals` decimal places: "inf" or "-inf" if infinite, and "-" if undefined.
pub fn format_measure(value: impl Into<Option<f64>>, decimals: usize) -> String {
    let Some(value) = value.into().filter(|value| !value.is_nan()) else {
        return "-".to_owned();
    };
    if value.is_finite() && value.abs() >= 1e6 {
        return format!("{value:.0e}");
    }
    let formatted = format!("{value:.decimals$}");
    match formatted.strip_prefix('-') {
        Some(magnitude) if magnitude.chars().all(|c| matches!(c, '0' | '.')) => {
            magnitude.to_owned()
        }
        _ => formatted,
    }
}

/// Formats `value` to four significant digits, without trailing zeros.
pub(crate) fn format_amount(value: f64) -> String {
    let exact = find_short_decimal(value, MAX_TYPED_DIGITS);
    if exact.is_none() && (1e3..1e9).contains(&value.abs()) {
        return format!("{value:.0}");
    }
    let rounded = exact.unwrap_or_else(|| round_to_digits(value, 4));
    if rounded != 0.0 && !(1e-4..1e9).contains(&rounded.abs()) {
        return format!("{rounded:e}");
    }
    (rounded + 0.0).to_string()
}

/// Formats `time` as "4.2 s", "3 min 05 s" or "1 h 20 min".
pub(crate) fn format_duration(time: Duration) -> String {
    match time.as_secs() {
        ..10 => format!("{:.1} s", time.as_secs_f64()),
        seconds @ 10..60 => format!("{seconds} s"),
        seconds @ 60..3600 => format!("{} min {:02} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {:02} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// Formats `number` with thousands separators: "19,435".
pub(crate) fn format_thousands(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", format_thousands(number / 1000), number % 1000),
    }
}

/// Formats `number` with the singular or plural of `noun`: "1 test" or "3 tests".
pub(crate) fn format_count(number: usize, noun: &str) -> String {
    match noun.strip_suffix("sis") {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ses"),
        None => format!("{number} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percent_never_rounds_to_certainty() {
        let formatted = [0.0, 1e-9, 0.004, 0.45, 0.996, 0.999_999, 1.0].map(format_percent);
        assert_eq!(
            formatted,
            ["0%", "<0.1%", "0.4%", "45%", "99.6%", ">99.9%", "100%"]
        );
    }

    #[test]
    fn typed_figures_are_not_rounded() {
        let formatted = [0.018, 0.125, 0.0002, 0.07, 1.0 / 3.0].map(format_percent);
        assert_eq!(formatted, ["1.8%", "12.5%", "0.02%", "7%", "33%"]);
        let formatted = [1234.5, 49.995, 100.0 * 0.99999].map(format_amount);
        assert_eq!(formatted, ["1234.5", "49.995", "99.999"]);
    }

    #[test]
    fn measure_formats_edge_cases() {
        assert_eq!(format_measure(-1e-9, 2), "0.00");
        assert_eq!(format_measure(f64::NEG_INFINITY, 2), "-inf");
        assert_eq!(format_measure(None, 2), "-");
    }

    #[test]
    fn amount_rounds_and_count_pluralizes() {
        assert_eq!(format_amount(0.1 + 0.2), "0.3");
        assert_eq!(format_amount(1e5 / 3.0), "33333");
        assert_eq!(format_amount(2.0 / 3.0), "0.6667");
        assert_eq!(format_count(2, "diagnosis"), "2 diagnoses");
    }
}
