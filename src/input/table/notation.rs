//! Parsing one number whose decimal mark may be a point or a comma.

use crate::text::to_half_width;

/// A cell's value with a decimal point and with a decimal comma. `1,234` has both.
#[derive(Clone, Copy)]
pub struct ParsedNumber<'a> {
    pub point: Option<f64>,
    pub comma: Option<f64>,
    pub unit: &'a str,
}

/// The decimal marks that unambiguous cells use.
#[derive(Clone, Copy, Debug, Default)]
pub struct DecimalMarks {
    pub point: bool,
    pub comma: bool,
}

impl DecimalMarks {
    pub(crate) fn from_numbers<'a>(numbers: impl Iterator<Item = ParsedNumber<'a>>) -> Self {
        numbers.fold(Self::default(), |marks, parsed| Self {
            point: marks.point || parsed.comma.is_none(),
            comma: marks.comma || parsed.point.is_none(),
        })
    }

    pub(crate) fn resolve_ambiguity(self, parsed: ParsedNumber) -> Option<f64> {
        if self.point == self.comma {
            None
        } else if self.point {
            parsed.point
        } else {
            parsed.comma
        }
    }
}

/// Returns whether `cell` is a number with no unit other than %.
pub(crate) fn is_number(cell: &str) -> bool {
    parse_number(cell).is_some_and(|parsed| matches!(parsed.unit, "" | "%"))
}

pub(crate) fn parse_number(cell: &str) -> Option<ParsedNumber<'_>> {
    if let Some(value) = cell.parse().ok().filter(|value: &f64| value.is_finite()) {
        let comma = if cell.contains('.') {
            parse_digits(cell, ',', '.')
        } else {
            Some(value)
        };
        let (point, unit) = (Some(value), "");
        return Some(ParsedNumber { point, comma, unit });
    }
    let (number, unit) = cell.split_at(find_unit_start(cell));
    let plain = |c| match to_half_width(c) {
        '−' | '–' => '-',
        '’' => '\'',
        other => other,
    };
    let number: String = number.trim_end().chars().map(plain).collect();
    let (point, comma) = (
        parse_digits(&number, '.', ','),
        parse_digits(&number, ',', '.'),
    );
    point.or(comma).map(|_| ParsedNumber { point, comma, unit })
}

/// Returns the byte offset of the unit: a % or ° sign, or a word after a space. `3a` and `1st` have
/// none.
fn find_unit_start(cell: &str) -> usize {
    let mut previous = '0';
    let starts_unit = |c: char| {
        let follows_space = std::mem::replace(&mut previous, c) == ' ';
        c == '%' || c == '°' || follows_space && c.is_alphabetic()
    };
    cell.find(starts_unit).unwrap_or(cell.len())
}

/// Reads a number whose decimal mark is known. Its thousands must be grouped in threes.
fn parse_digits(number: &str, decimal: char, thousands: char) -> Option<f64> {
    let unsigned = number.trim_start_matches(['+', '-']);
    let sign = &number[..number.len() - unsigned.len()];
    let (integer, fraction) = unsigned.split_once(decimal).unwrap_or((unsigned, ""));
    let separators = [thousands, ' ', '\''];
    if let Some((first, rest)) = integer.split_once(separators) {
        let is_valid_first_group = (1..=3).contains(&first.len()) && !first.starts_with('0');
        let is_group = |group: &str| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit());
        if !is_valid_first_group || !rest.split(separators).all(is_group) {
            return None;
        }
    }
    let point = if unsigned.contains(decimal) { "." } else { "" };
    let plain = [sign, &integer.replace(separators, ""), point, fraction].concat();
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}
