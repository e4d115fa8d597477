//! A column as a categorical variable.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;

use super::columns::Table;
use crate::input::names;
use crate::text::to_half_width;

#[derive(Clone, Debug, PartialEq)]
pub struct Levels {
    /// In order of first occurrence, each in its most frequent spelling.
    pub names: Vec<String>,
    /// For each row, an index into `names`.
    pub codes: Vec<Option<usize>>,
}

impl Table {
    /// Spellings that differ only in letter case, spacing or a closing full stop are one level.
    pub(crate) fn read_levels(&self, column: usize) -> Levels {
        let mut spellings: IndexMap<&str, usize> = IndexMap::new();
        let mut count_spelling = |cell| {
            let entry = spellings.entry(cell);
            let spelling = entry.index();
            *entry.or_default() += 1;
            spelling
        };
        let spelling_indices: Vec<_> = self
            .iter_cells(column)
            .map(|cell| cell.map(&mut count_spelling))
            .collect();

        let mut by_key: HashMap<String, usize> = HashMap::new();
        let mut most_frequent: Vec<(usize, Reverse<usize>, &str)> = Vec::new();
        let mut level_by_spelling = Vec::new();
        for (spelling, (&cell, &count)) in spellings.iter().enumerate() {
            let level = *by_key
                .entry(normalize_level(cell))
                .or_insert(most_frequent.len());
            let candidate = (count, Reverse(spelling), cell);
            match most_frequent.get_mut(level) {
                Some(best) => *best = candidate.max(*best),
                None => most_frequent.push(candidate),
            }
            level_by_spelling.push(level);
        }
        Levels {
            names: most_frequent.iter().map(|best| best.2.to_owned()).collect(),
            codes: spelling_indices
                .iter()
                .map(|index| index.map(|index| level_by_spelling[index]))
                .collect(),
        }
    }
}

fn normalize_level(cell: &str) -> String {
    let lower = names::fold_name(&cell.chars().map(to_half_width).collect::<String>());
    let words: Vec<&str> = lower.trim_end_matches('.').split_whitespace().collect();
    words.join(" ")
}
