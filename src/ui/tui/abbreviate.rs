//! Abbreviates names and formats messages for the screen.

use std::borrow::Cow;

use crate::text;

/// A word truncated to fewer characters is no longer recognisable.
const MIN_ABBREVIATION_CHARS: usize = 4;

/// Converts an error message to a sentence, with a capital letter and a full stop.
pub(crate) fn to_sentence(message: &str) -> String {
    let full_stop = (!message.trim().ends_with(['.', '?', '!'])).then_some('.');
    capitalise(message.trim()).chain(full_stop).collect()
}

fn capitalise(words: &str) -> impl Iterator<Item = char> {
    let mut letters = words.chars();
    let first = letters.next().map(|first| first.to_ascii_uppercase());
    first.into_iter().chain(letters)
}

/// Returns `name` within `columns`. The longest words are shortened first, because names in one
/// list often differ only in their last word.
pub(crate) fn abbreviate_name(name: &str, columns: usize) -> Cow<'_, str> {
    let width = text::measure_width(name);
    if width <= columns || width > 2 * columns + 4 {
        return text::truncate_to_width(name, columns);
    }
    let longest = name.split(' ').map(|word| word.chars().count()).max();
    let shorten_to = |letters: usize| {
        let shorten = |word: &str| {
            if word.chars().count() > letters + 1
                && text::measure_width(word) == word.chars().count()
            {
                word.chars().take(letters).chain(['.']).collect()
            } else {
                word.to_owned()
            }
        };
        name.split(' ')
            .map(shorten)
            .collect::<Vec<String>>()
            .join(" ")
    };
    let mut shorter = (MIN_ABBREVIATION_CHARS..longest.unwrap_or(0))
        .rev()
        .map(shorten_to);
    let fitting = shorter.find(|short| text::measure_width(short) <= columns);
    let short = fitting.unwrap_or_else(|| shorten_to(MIN_ABBREVIATION_CHARS));
    Cow::Owned(text::truncate_to_width(&short, columns).into_owned())
}

/// As [`abbreviate_name`], but keeps the distinguishing part if the result would equal that of another
/// name in `all`.
pub(crate) fn abbreviate_distinctly<'a, 'b>(
    name: &'a str,
    all: impl Iterator<Item = &'b str>,
    columns: usize,
) -> Cow<'a, str> {
    let short = abbreviate_name(name, columns);
    if short == name {
        return short;
    }
    let common_prefix_len = |other: &str| -> usize {
        let pairs = name.chars().zip(other.chars());
        pairs
            .take_while(|(a, b)| a == b)
            .map(|(a, _)| a.len_utf8())
            .sum()
    };
    let matching = all.filter(|&other| {
        other != name && common_prefix_len(other) > 2 && abbreviate_name(other, columns) == short
    });
    let Some(prefix_len) = matching.map(common_prefix_len).max() else {
        return short;
    };
    let word = name[..prefix_len].rfind(' ').map(|space| space + 1);
    let start = word.filter(|word| prefix_len - word <= columns / 4);
    let end = text::truncate_to_width(&name[start.unwrap_or(prefix_len)..], columns * 2 / 3);
    let beginning = text::truncate_to_width(name, columns - text::measure_width(&end));
    Cow::Owned(format!("{beginning}{end}"))
}

/// Returns `id` if `name` is wider than `columns` and contains every word of `id`, and otherwise
/// `name`.
pub(crate) fn choose_name_or_id<'a>(name: &'a str, id: &str, columns: usize) -> Cow<'a, str> {
    let within_name = |word| name.to_lowercase().contains(word);
    if text::measure_width(name) <= columns
        || id.len() <= 3
        || id.len() >= name.len()
        || !id.to_lowercase().split(' ').all(within_name)
    {
        return Cow::Borrowed(name);
    }
    Cow::Owned(capitalise(id).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn abbreviate_shortens_longest_words_first() {
        assert_eq!(abbreviate_name("Pityriasis rosea", 14), "Pityria. rosea");
        assert_eq!(
            abbreviate_name("Pityriasis rubra pilaris", 17),
            "Pity. rubra pila."
        );
        assert_eq!(abbreviate_name("Large cell fol", 10), "Large ce..");
    }

    #[test]
    fn abbreviations_of_common_prefix_names_differ() {
        let names = [
            "Thyroïdite chronique lymphocytaire de Hashimoto, forme atrophique",
            "Thyroïdite chronique lymphocytaire de Hashimoto, forme goitreuse",
            "分化良好的原发性甲状腺乳头状癌",
            "分化良好的原发性甲状腺滤泡状癌",
        ];
        assert_eq!(
            names.map(|name| abbreviate_distinctly(name, names.into_iter(), 18)),
            [
                "Thyroï..atrophique",
                "Thyroïd..goitreuse",
                "分化良好..乳头状癌",
                "分化良好..滤泡状癌"
            ]
        );
    }

    #[test]
    fn id_replaces_long_name_only_when_words_match() {
        let name = "No coronary disease";
        assert_eq!(choose_name_or_id(name, "no disease", 14), "No disease");
        assert_eq!(choose_name_or_id(name, "no disease", 19), name);
        assert_eq!(choose_name_or_id(name, "class 0", 14), name);
    }
}
