//! The ids of one kind of entry, and the resolution of references to them.

use std::collections::HashMap;

use crate::input::names;
use crate::input::toml_reader::{Fields, Item, collect_all};
use crate::text;

pub struct IdIndex<'a> {
    kind: &'static str,
    /// Empty where an entry has no valid id.
    pub ids: Vec<&'a str>,
    indices: HashMap<&'a str, usize>,
    folded: HashMap<String, Option<usize>>,
    /// Whether some entry has no id, as opposed to a duplicate one.
    has_missing_id: bool,
}

impl<'a> IdIndex<'a> {
    pub fn new(kind: &'static str, items: impl Iterator<Item = Option<Item<'a>>>) -> Self {
        let mut id_index = Self {
            kind,
            ids: Vec::new(),
            indices: HashMap::new(),
            folded: HashMap::new(),
            has_missing_id: false,
        };
        for (position, item) in items.enumerate() {
            let given = item.and_then(|item| Some((item, item.read_id()?)));
            id_index.has_missing_id |= given.is_none();
            let id = given.and_then(|(item, id)| match id {
                id if *id_index.indices.entry(id).or_insert(position) == position => Some(id),
                id => item.fail(
                    format!("there is already a {kind} `{id}`"),
                    "give each its own",
                ),
            });
            if let Some(id) = id {
                let folded_entry = id_index.folded.entry(names::fold_name(id));
                folded_entry
                    .and_modify(|only| *only = None)
                    .or_insert(Some(position));
            }
            id_index.ids.push(id.unwrap_or_default());
        }
        id_index
    }

    pub(crate) fn from_entries<'f>(
        kind: &'static str,
        entries: impl IntoIterator<Item = &'f Fields<'a>>,
    ) -> Self
    where
        'a: 'f,
    {
        Self::new(
            kind,
            entries
                .into_iter()
                .map(|entry| entry.require("id", "\"short name\"")),
        )
    }

    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Returns the id and the display name.
    pub(crate) fn get_id_and_name(&self, position: usize, entry: &Fields) -> (String, String) {
        let id = self.ids[position];
        let name = entry
            .read_line("name")
            .unwrap_or_else(|| text::sanitize_line(id).into_owned());
        (id.to_owned(), name)
    }

    fn resolve_id(
        &self,
        id: &str,
        item: Item,
        report: impl FnOnce(String, String),
    ) -> Option<usize> {
        let found = self
            .indices
            .get(id)
            .copied()
            .or_else(|| *self.folded.get(&names::fold_name(id))?);
        let known = || self.ids.iter().copied().filter(|id| !id.is_empty());
        // An entry with no id has been reported, and may be the intended target.
        let is_already_reported =
            || self.has_missing_id && names::find_nearest(id, known()).is_none();
        if found.is_none()
            && !item.is_error_limit_reached()
            && !item.has_syntax_errors()
            && !is_already_reported()
        {
            let help = names::format_suggestion(id, known());
            let message = format!("there is no {} {}", self.kind, text::quote_text(id));
            report(
                message,
                help.unwrap_or_else(|| "add it, or use the id of one that exists".to_owned()),
            );
        }
        found
    }

    pub(crate) fn resolve_value(&self, item: Item) -> Option<usize> {
        self.resolve_id(item.read_id()?, item, |message, help| {
            item.report_error(message, help)
        })
    }

    pub(crate) fn resolve_key(&self, item: Item) -> Option<usize> {
        self.resolve_id(item.key, item, |message, help| {
            item.report_key_error(message, help)
        })
    }

    /// Resolves a list of ids, and rejects duplicates.
    pub(crate) fn resolve_list(&self, list: Item) -> Option<Vec<usize>> {
        let mut seen = std::collections::HashSet::new();
        list.read_each(|item| match self.resolve_value(item)? {
            found if seen.insert(found) => Some(found),
            found => item.fail(
                format!("`{}` is in this list twice", self.ids[found]),
                "remove one",
            ),
        })
    }

    /// Reads one value per id from tables keyed by id, which together must have each id once.
    /// `read` also receives the index of the value's table.
    pub(crate) fn read_keyed_values<T>(
        &self,
        tables: &[Item<'a>],
        mut read: impl FnMut(usize, Item<'a>) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut values: Vec<Option<Option<T>>> = self.ids.iter().map(|_| None).collect();
        let mut are_known = true;
        for (index, table) in tables.iter().enumerate() {
            for item in table.read_entries()? {
                let (position, value) = (self.resolve_key(item), read(index, item));
                are_known &= position.is_some();
                if position.is_some_and(|position| values[position].replace(value).is_some()) {
                    item.report_key_error(format!("`{}` is given twice", item.key), "remove one");
                }
            }
        }
        let missing = self
            .ids
            .iter()
            .zip(&values)
            .filter(|(id, value)| value.is_none() && !id.is_empty());
        let missing: Vec<String> = missing.take(8).map(|(id, _)| format!("`{id}`")).collect();
        if are_known && !tables[0].has_syntax_errors() && !missing.is_empty() {
            let message = format!(
                "in `{}`, the figure for {} is missing",
                tables[0].key,
                text::format_list(&missing, "and")
            );
            tables[0].report_key_error(message, format!("give one for every {}", self.kind));
        }
        collect_all(values.into_iter().map(Option::flatten))
    }
}
