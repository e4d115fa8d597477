//! Lookup of a user-supplied name, with suggestions for typos.

use unicode_normalization::UnicodeNormalization;

use crate::text;

/// With more names, an error message lists none.
const MAX_LISTED_NAMES: usize = 8;
/// Similarity is quadratic in length, so longer names are skipped.
const MAX_COMPARED_LENGTH: usize = 200;

/// Normalises `name`: trimmed, lowercase and in Unicode NFC. Stored file names and exam receipts
/// are hashes of the result, so it must never change.
pub(crate) fn fold_name(name: &str) -> String {
    let lower = name.trim().to_lowercase();
    if lower.is_ascii() {
        return lower;
    }
    lower.nfc().collect()
}

/// `typed` does not identify exactly one item of a `kind`, such as "test".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LookupError {
    #[error("`{typed}` could be the {kind} `{}` or `{}`; type it exactly", .matches[0], .matches[1])]
    Ambiguous {
        kind: &'static str,
        typed: String,
        matches: [String; 2],
    },
    #[error(
        "there is no {kind} `{typed}`{}",
        .suggestion.as_ref().map(|suggestion| format!("; {suggestion}")).unwrap_or_default()
    )]
    NotFound {
        kind: &'static str,
        typed: String,
        suggestion: Option<String>,
    },
}

/// Returns the index of `typed` in `names`, ignoring letter case and outer spaces. An exact match
/// has priority.
pub(crate) fn find_name_index<'a>(
    kind: &'static str,
    typed: &str,
    names: impl IntoIterator<Item = &'a str, IntoIter: Clone>,
) -> Result<usize, LookupError> {
    let names = names.into_iter();
    let find_exact = |expected: &str| names.clone().position(|name| name == expected);
    if let Some(position) = find_exact(typed).or_else(|| find_exact(typed.trim())) {
        return Ok(position);
    }
    let folded = fold_name(typed);
    let mut matches = names
        .clone()
        .enumerate()
        .filter(|(_, n)| fold_name(n) == folded);
    let shown = text::truncate_to_width(typed.trim(), 60);
    match (matches.next(), matches.next()) {
        (Some((position, _)), None) => Ok(position),
        (Some((_, first)), Some((_, second))) => Err(LookupError::Ambiguous {
            kind,
            typed: shown.into(),
            matches: [first, second].map(str::to_owned),
        }),
        (None, _) => Err(LookupError::NotFound {
            kind,
            typed: shown.into(),
            suggestion: format_suggestion(typed, names),
        }),
    }
}

/// Returns "did you mean `x`?" or, if no name is similar and there are few, a list of them.
pub(crate) fn format_suggestion<'a>(
    typed: &str,
    names: impl IntoIterator<Item = &'a str, IntoIter: Clone>,
) -> Option<String> {
    let names = names.into_iter();
    if let Some(name) = find_nearest(typed, names.clone()) {
        return Some(format!("did you mean `{name}`?"));
    }
    let quoted = names
        .take(MAX_LISTED_NAMES + 1)
        .map(|name| format!("`{name}`"));
    let quoted: Vec<String> = quoted.collect();
    (1..=MAX_LISTED_NAMES)
        .contains(&quoted.len())
        .then(|| format!("use {}", text::format_list(&quoted, "or")))
}

/// Returns the name most similar to `typed`, if its Jaro-Winkler similarity exceeds 0.8.
pub(crate) fn find_nearest<'a>(
    typed: &str,
    names: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = fold_name(typed);
    names
        .into_iter()
        .filter(|name| name.len().max(typed.len()) <= MAX_COMPARED_LENGTH)
        .map(|name| (strsim::jaro_winkler(&typed, &fold_name(name)), name))
        .filter(|(similarity, _)| *similarity > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn find_prefers_exact_match_and_suggests_for_typo() {
        let names = ["Age", "age", "antibodies"];
        assert_eq!(find_name_index("test", "age", names), Ok(1));
        assert_eq!(find_name_index("test", " ANTIBODIES ", names), Ok(2));
        assert_eq!(find_name_index("test", "E\u{301}", ["é"]), Ok(0));
        assert!(
            find_name_index("test", "AGE", names)
                .unwrap_err()
                .to_string()
                .contains("exactly")
        );
        assert_eq!(
            find_name_index("test", "antibodys", names)
                .unwrap_err()
                .to_string(),
            "there is no test `antibodys`; did you mean `antibodies`?"
        );
    }
}
