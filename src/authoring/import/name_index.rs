//! Lookup of nodes and states by name.

use std::collections::HashMap;

use super::parsed::Name;
use crate::input::{SourceError, names};

/// A map from unique names to their indices.
pub struct NameIndex<'a> {
    names: Vec<&'a str>,
    positions: HashMap<&'a str, usize>,
}

impl<'a> NameIndex<'a> {
    pub fn new(
        kind: &str,
        max_count: usize,
        list: impl Iterator<Item = &'a Name<'a>>,
    ) -> Result<Self, SourceError> {
        let (mut names, mut positions) = (Vec::new(), HashMap::new());
        for name in list {
            if name.text.trim().is_empty() {
                return Err(SourceError::new(
                    name.span.clone(),
                    format!("this {kind} has no name"),
                ));
            } else if names.len() == max_count {
                return Err(name.to_error(format!("exceeds the limit of {max_count} {kind}s")));
            } else if positions.insert(&*name.text, names.len()).is_some() {
                return Err(name.to_error(format!("is listed twice as a {kind}")));
            }
            names.push(&*name.text);
        }
        Ok(Self { names, positions })
    }

    pub fn names(&self) -> &[&'a str] {
        &self.names
    }

    /// `what` describes the expected kind of name in the error, as in "a state of `x`".
    pub(crate) fn find_index(
        &self,
        name: &Name,
        what: impl Fn() -> String,
    ) -> Result<usize, SourceError> {
        self.positions.get(&*name.text).copied().ok_or_else(|| {
            let mut error = name.to_error(format!("is not {}", what()));
            error.help = names::format_suggestion(&name.text, self.names.iter().copied());
            error
        })
    }
}
