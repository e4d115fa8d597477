//! Display names from ids and labels.

use super::network::Node;

/// State names that are ambiguous without their node's name.
const GENERIC_STATES: [&str; 12] = [
    "yes", "no", "present", "absent", "true", "false", "positive", "negative", "0", "1", "low",
    "high",
];

impl Node {
    pub(crate) fn get_display_name(&self) -> String {
        let label = self
            .metadata
            .label
            .as_ref()
            .filter(|label| **label != self.id);
        match label {
            Some(label) => label.split_whitespace().collect::<Vec<_>>().join(" "),
            None => format_id(&self.id),
        }
    }

    /// Returns each state's display name as a diagnosis. The state comes first, so that truncated
    /// names still differ.
    pub(crate) fn format_diagnosis_names(&self) -> Vec<String> {
        let is_generic = |state: &String| GENERIC_STATES.contains(&state.to_lowercase().as_str());
        let needs_node = self.states.iter().any(is_generic);
        let node = self.get_display_name();
        let name = |(position, state): (usize, &String)| match self
            .metadata
            .state_labels
            .get(position)
            .cloned()
            .flatten()
        {
            Some(label) => label,
            None if needs_node => format!("{}: {}", format_id(state), node.trim_end_matches('?')),
            None => format_id(state),
        };
        self.states.iter().enumerate().map(name).collect()
    }
}

/// Formats `birth_asphyxia` as "Birth asphyxia". A first word with a capital, such as pH, is
/// unchanged.
pub(crate) fn format_id(id: &str) -> String {
    let words = split_words(id);
    let mut chars = words.chars();
    let first_word = words.split(' ').next().unwrap_or_default();
    match chars.next() {
        Some(first) if !first_word.contains(char::is_uppercase) => {
            first.to_uppercase().chain(chars).collect()
        }
        _ => words,
    }
}

/// Splits at underscores and camel-case boundaries, as in `ChestXray` and `CO2Report`, but not
/// `IgM`.
fn split_words(id: &str) -> String {
    let chars: Vec<char> = id.chars().collect();
    let mut spaced = String::new();
    for (index, &c) in chars.iter().enumerate() {
        let ends_word =
            index >= 2 && (chars[index - 1].is_lowercase() || chars[index - 1].is_numeric());
        let has_next_alphanumeric = chars
            .get(index + 1)
            .is_some_and(|next| next.is_alphanumeric());
        if c.is_uppercase() && ends_word && has_next_alphanumeric {
            spaced.push(' ');
        }
        spaced.push(if c == '_' { ' ' } else { c });
    }
    let words = spaced.replace(" s ", "'s ");
    match words.split_whitespace().collect::<Vec<_>>().join(" ") {
        words if words.is_empty() => id.to_owned(),
        words => words,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_id_splits_words_and_keeps_abbreviations() {
        let ids = [
            "ChestXray",
            "CO2Report",
            "Whipple_s_disease",
            "mixed__fol",
            "IgM",
            "pH",
            "_",
        ];
        let names = [
            "Chest Xray",
            "CO2 Report",
            "Whipple's disease",
            "Mixed fol",
            "IgM",
            "pH",
            "_",
        ];
        assert_eq!(ids.map(format_id), names);
    }
}
