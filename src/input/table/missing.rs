//! Markers of a missing value.

/// What statistics packages and spreadsheets write where there is no value.
const MISSING_MARKERS: [&str; 20] = [
    "", "?", ".", "na", "n/a", "n.a.", "n.a", "<na>", "nan", "null", "\\n", "missing", "#n/a",
    "#na", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?",
];

pub(crate) fn is_missing(cell: &str) -> bool {
    !cell.starts_with(|c: char| c.is_ascii_digit()) && is_one_of(cell, &MISSING_MARKERS)
}

pub(crate) fn is_one_of(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(cell))
}
