//! What menus show of a scenario, and their grouping and search.

use indexmap::IndexMap;
use serde::Deserialize;

use super::difficulty::Difficulty;
use crate::input::names::fold_name;

/// The group of scenarios that have no `complaint`.
const DEFAULT_COMPLAINT: &str = "General";

#[derive(Clone, Debug, PartialEq)]
pub struct Listing {
    pub name: String,
    pub title: String,
    pub complaint: Option<String>,
    pub keywords: Option<String>,
    pub difficulty: Option<Difficulty>,
    pub diagnosis_names: Vec<String>,
}

#[derive(Deserialize)]
struct Header {
    title: String,
    complaint: Option<String>,
    keywords: Option<String>,
    difficulty: Option<String>,
    diagnosis: Vec<NamedEntry>,
}

#[derive(Deserialize)]
struct NamedEntry {
    name: String,
}

impl Listing {
    /// Parses `text` only up to the end of its diagnoses. It must be laid out as the built-in
    /// scenarios are: with a title, and with named diagnoses before any other table.
    pub(super) fn parse_header(name: &str, text: &str) -> Option<Self> {
        let is_in_header = |line: &&str| !line.starts_with('[') || *line == "[[diagnosis]]";
        let lines = Vec::from_iter(text.lines().take_while(is_in_header));
        let header: Header = toml::from_str(&lines.join("\n")).ok()?;
        Some(Self {
            name: name.to_owned(),
            title: header.title,
            complaint: header.complaint,
            keywords: header.keywords,
            difficulty: header.difficulty.as_deref().and_then(Difficulty::parse),
            diagnosis_names: header
                .diagnosis
                .into_iter()
                .map(|entry| entry.name)
                .collect(),
        })
    }

    pub(crate) fn get_complaint(&self) -> &str {
        self.complaint.as_deref().unwrap_or(DEFAULT_COMPLAINT)
    }

    /// Empty if the scenario has none.
    pub(crate) fn get_difficulty_name(&self) -> &'static str {
        self.difficulty.map_or("", Difficulty::as_str)
    }

    /// Whether every word of `query` starts a word of the name, title, complaint, keywords,
    /// difficulty or diagnoses.
    fn matches_query(&self, query: &str) -> bool {
        let fields = [
            &*self.name,
            &*self.title,
            self.get_complaint(),
            self.keywords.as_deref().unwrap_or_default(),
            self.get_difficulty_name(),
        ];
        let text = fold_name(&format!(
            "{} {}",
            fields.join(" "),
            self.diagnosis_names.join(" ")
        ));
        // Only ASCII continues a word, since some scripts have no spaces.
        let is_word_start =
            |offset: usize| !text[..offset].ends_with(|c: char| c.is_ascii_alphanumeric());
        fold_name(query).split_whitespace().all(|word| {
            text.match_indices(word)
                .any(|(offset, _)| is_word_start(offset))
        })
    }
}

/// Returns the listings that match `query`, grouped by complaint in order of first appearance, and
/// easiest first within a group.
pub(crate) fn group_listings<'a>(listings: &'a [Listing], query: &str) -> Vec<Vec<&'a Listing>> {
    let mut groups: IndexMap<String, Vec<&Listing>> = IndexMap::new();
    for listing in listings
        .iter()
        .filter(|listing| listing.matches_query(query))
    {
        groups
            .entry(fold_name(listing.get_complaint()))
            .or_default()
            .push(listing);
    }
    for group in groups.values_mut() {
        group.sort_by_key(|listing| listing.difficulty);
    }
    groups.into_values().collect()
}
