//! Tables with a fixed set of keys.

use std::borrow::Cow;

use super::Item;
use crate::text;

/// The known keys of one table.
pub struct Fields<'a> {
    pub table: Item<'a>,
    pub(super) items: Vec<(Cow<'a, str>, Item<'a>)>,
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<Item<'a>> {
        self.items
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, item)| *item)
    }

    /// Reports an error if `key` is absent. `example` is a TOML value for the help text.
    pub(crate) fn require(&self, key: &str, example: &str) -> Option<Item<'a>> {
        self.get(key).or_else(|| {
            self.report_missing(
                &format!("`{key}`"),
                format!("add it, as in `{key} = {example}`"),
            )
        })
    }

    pub(crate) fn report_missing<T>(
        &self,
        description: &str,
        help: impl Into<String>,
    ) -> Option<T> {
        if self.table.has_syntax_errors() {
            return None;
        }
        self.table.fail(format!("{description} is missing"), help)
    }

    /// Reads an optional single-line string.
    pub(crate) fn read_line(&self, key: &str) -> Option<String> {
        let line = text::sanitize_line(self.get(key)?.read_text()?.trim());
        (!line.is_empty()).then(|| line.into_owned())
    }

    /// Reads an optional multi-line string.
    pub(crate) fn read_multiline(&self, key: &str) -> Option<String> {
        let prose = self.get(key)?.read_text()?.trim().replace("\r\n", "\n");
        (!prose.is_empty()).then(|| text::sanitize_lines(&prose).into_owned())
    }

    /// Reads the array of tables `[[key]]`, which may have up to `max_count` entries.
    pub(crate) fn read_tables<'k>(
        &self,
        key: &str,
        keys: impl Iterator<Item = &'k str> + Clone,
        max_count: usize,
    ) -> Option<Vec<Self>> {
        let Some(item) = self.get(key) else {
            return Some(Vec::new());
        };
        if item.value().is_table() {
            return item.fail(
                format!("`{key}` is a list of entries"),
                format!("start each with [[{key}]], in double brackets"),
            );
        }
        if let Some(extra) = item.read_list()?.nth(max_count) {
            return extra.fail(
                format!("there are more [[{key}]] entries than the limit of {max_count}"),
                "split the file, or leave some out",
            );
        }
        item.read_each(|entry| entry.read_fields(keys.clone()))
    }
}
