//! A fast path for large tables, which make up most of an imported network.
//!
//! The TOML parser allocates tokens, events and a node for every number. So a plain `rows = [..]`
//! is parsed here and replaced by a placeholder. The result is used only if the file then has no
//! error and every placeholder was read as a table; otherwise the original text is parsed.

use std::cell::Cell;

const ROWS_PREFIX: &str = "\nrows = ";

pub struct ExtractedTable {
    /// The byte offset of its placeholder in the shortened text.
    pub offset: usize,
    pub rows: Vec<Vec<f64>>,
    pub is_read: Cell<bool>,
}

/// Returns the shortened text and the extracted tables, or `None` if there are none.
pub(crate) fn extract_tables(source: &str) -> Option<(String, Vec<ExtractedTable>)> {
    let (mut text, mut tables, mut copied_length) = (String::new(), Vec::new(), 0);
    for offset in memchr::memmem::find_iter(source.as_bytes(), ROWS_PREFIX) {
        let start = offset + ROWS_PREFIX.len();
        let mut rest = &source[start..];
        if let Some(rows) = parse_list(&mut rest, |rest| parse_list(rest, parse_number)) {
            text += &source[copied_length..start];
            tables.push(ExtractedTable {
                offset: text.len(),
                rows,
                is_read: Cell::new(false),
            });
            text += "[]";
            copied_length = source.len() - rest.len();
        }
    }
    (!tables.is_empty()).then(|| (text + &source[copied_length..], tables))
}

fn parse_list<T>(rest: &mut &str, item: impl Fn(&mut &str) -> Option<T>) -> Option<Vec<T>> {
    *rest = rest.strip_prefix('[')?;
    let mut items = Vec::new();
    loop {
        skip_space(rest);
        if let Some(after) = rest.strip_prefix(']') {
            *rest = after;
            return Some(items);
        }
        items.push(item(rest)?);
        skip_space(rest);
        if !rest.starts_with(']') {
            *rest = rest.strip_prefix(',')?;
        }
    }
}

fn skip_space(rest: &mut &str) {
    loop {
        let skipped = match rest.as_bytes() {
            [b' ' | b'\t' | b'\n', ..] => 1,
            [b'\r', b'\n', ..] => 2,
            comment @ [b'#', ..] => comment
                .iter()
                .take_while(|byte| !byte.is_ascii_control())
                .count(),
            _ => return,
        };
        *rest = &rest[skipped..];
    }
}

/// Parses an unsigned decimal in a syntax that both TOML and Rust accept.
fn parse_number(rest: &mut &str) -> Option<f64> {
    let is_part = |byte: &u8| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'-');
    let (digits, after) = rest.split_at(rest.bytes().take_while(is_part).count());
    *rest = after;
    let is_toml = matches!(
        digits.as_bytes(),
        [b'0'] | [b'0', b'.' | b'e', ..] | [b'1'..=b'9', ..]
    );
    let has_bare_point =
        digits.ends_with('.') || digits.as_bytes().windows(2).any(|pair| pair == b".e");
    digits.parse().ok().filter(|_| is_toml && !has_bare_point)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extract_tables_accepts_only_valid_toml_numbers() {
        let (text, tables) =
            extract_tables("a = 1\nrows = [ # é\r\n[1, 0.5e-1,], [0]\n,]\nb = 2").unwrap();
        assert_eq!(text, "a = 1\nrows = []\nb = 2");
        assert_eq!(tables[0].rows, [vec![1.0, 0.05], vec![0.0]]);
        for cell in [
            "01",
            "1.",
            ".5",
            "1.e1",
            "-1",
            "1 1",
            "1,,",
            "1_0",
            "1 # \x07\n",
            "[1]",
        ] {
            assert!(
                extract_tables(&format!("\nrows = [[{cell}]]")).is_none(),
                "{cell}"
            );
        }
    }
}
