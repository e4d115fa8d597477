//! Parses incomplete input, so that the cursor can move with every key.

use crate::belief::{self, Belief, ParseBeliefError};
use crate::input::names::fold_name;
use crate::session::{Label, View};

pub(crate) const NO_MATCH: u8 = 3;

pub struct ParsedBelief {
    pub belief: Belief,
    /// A warning to confirm before `belief` is submitted.
    pub warning: Option<String>,
}

fn normalize_if_needed(
    parsed: Result<Belief, ParseBeliefError>,
) -> Result<ParsedBelief, ParseBeliefError> {
    let error = match parsed {
        Ok(belief) => {
            return Ok(ParsedBelief {
                belief,
                warning: None,
            });
        }
        Err(error) => error,
    };
    let scaled = match &error {
        ParseBeliefError::List(list) => list.get_normalized(),
        ParseBeliefError::Syntax(_) => None,
    };
    Ok(ParsedBelief {
        belief: scaled.ok_or_else(|| error.clone())?.clone(),
        warning: Some(format!("{error}, so they have been scaled")),
    })
}

/// Parses the probabilities in `cells`. The other diagnoses divide the remainder in proportion to
/// `base`.
pub(crate) fn parse_cells(
    cells: impl IntoIterator<Item = (usize, String)>,
    base: &Belief,
) -> Result<ParsedBelief, ParseBeliefError> {
    let ids: Vec<String> = (0..base.len()).map(|row| format!("row{row}")).collect();
    let named = cells
        .into_iter()
        .map(|(row, cell)| format!("{}={cell};", ids[row]));
    let named: String = named.collect();
    normalize_if_needed(if named.is_empty() {
        Ok(base.clone())
    } else {
        belief::parse(&named, &ids, base)
    })
}

pub(crate) fn parse_line(
    input: &str,
    base: &Belief,
    view: &View,
) -> Result<ParsedBelief, ParseBeliefError> {
    if input.trim().is_empty() {
        return parse_cells([], base);
    }
    let complete = normalize_if_needed(view.parse_belief_relative_to(input, base));
    complete.or_else(|error| parse_partial_list(input, base).ok_or(error))
}

/// Parses a list with fewer numbers than diagnoses.
fn parse_partial_list(input: &str, before: &Belief) -> Option<ParsedBelief> {
    let decimal_commas = input.trim_start().starts_with("0,");
    let separates = |c: char| c == ';' || c.is_whitespace() || (c == ',' && !decimal_commas);
    let numbers = input.split(separates).filter(|number| !number.is_empty());
    let cells: Vec<(usize, String)> = numbers.map(str::to_owned).enumerate().collect();
    if cells.is_empty() || cells.len() >= before.len() || input.contains('=') {
        return None;
    }
    let filled = format!(
        "You gave {} of the {} numbers, so the rest has been filled in",
        cells.len(),
        before.len()
    );
    let ParsedBelief { belief, warning } = parse_cells(cells, before).ok()?;
    let warning = warning.or(Some(filled));
    Some(ParsedBelief { belief, warning })
}

/// Returns the byte offset and text of the last name in a named belief.
pub(crate) fn find_last_name(input: &str) -> (usize, &str) {
    let is_numeric_char = |c: char| c.is_ascii_digit() || ".,;%/ ".contains(c);
    let (mut found, mut offset) = ((0, ""), 0);
    for segment in input.split('=') {
        let name = if offset == 0 {
            segment.trim_start()
        } else {
            segment.trim_start_matches(is_numeric_char)
        };
        if !name.is_empty() {
            found = (offset + segment.len() - name.len(), name.trim_end());
        }
        offset += segment.len() + 1;
    }
    found
}

/// Returns 0 for an exact match, 1 for a prefix, 2 for a substring, and otherwise [`NO_MATCH`].
pub(crate) fn rank_match(query: &str, label: Label) -> u8 {
    let query = fold_name(query);
    let rank = |name| match fold_name(name) {
        name if name == query => 0,
        name if name.starts_with(&query) => 1,
        name if name.contains(&query) => 2,
        _ => NO_MATCH,
    };
    rank(label.id).min(rank(label.name))
}
