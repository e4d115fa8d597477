//! Joins items into English lists, and blocks into paragraphs.

/// Formats `items` as "a", "a and b" or "a, b and c", with `conjunction` before the last.
pub(crate) fn format_list(items: &[impl AsRef<str>], conjunction: &str) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        None => String::new(),
        Some((only, [])) => (*only).to_owned(),
        Some((tail, rest)) => format!("{} {conjunction} {tail}", rest.join(", ")),
    }
}

/// Formats at most `max_count` of `items` and counts the others: "a, b and 30 more".
pub(crate) fn format_truncated_list(items: &[impl AsRef<str>], max_count: usize) -> String {
    let overflow = (items.len() > max_count).then(|| format!("{} more", items.len() - max_count));
    let shown = items.iter().take(max_count).map(AsRef::as_ref);
    format_list(&shown.chain(overflow.as_deref()).collect::<Vec<_>>(), "and")
}

/// Joins the non-empty `blocks` with one blank line between them.
pub(crate) fn join_paragraphs(blocks: &[String]) -> String {
    let blocks = blocks.iter().map(|block| block.trim_end());
    let blocks: Vec<&str> = blocks.filter(|block| !block.is_empty()).collect();
    blocks.join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn truncated_list_counts_omitted_items() {
        assert_eq!(format_truncated_list(&["a", "b"], 2), "a and b");
        assert_eq!(
            format_truncated_list(&["a", "b", "c", "d"], 2),
            "a, b and 2 more"
        );
    }
}
