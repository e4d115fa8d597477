//! The parser for the Bayesian Interchange Format 0.15, with common non-standard variants.

use super::lexer::{Dialect, Lexer, Token, TokenKind};
use super::parsed::{
    Entry, EntryData, Metadata, Name, Number, ParsedNetwork, Table, Variable, trim_non_empty,
};
use crate::input::SourceError;
use crate::text;

static BIF: Dialect = Dialect {
    punctuation: "{}()[];,|",
    line_comment: "//",
    has_block_comments: true,
};

pub fn parse(source: &str) -> Result<ParsedNetwork<'_>, SourceError> {
    let lexer = &mut Lexer::new(source, &BIF);
    let mut parsed = ParsedNetwork::default();
    loop {
        match lexer.next_token()? {
            token if token.kind == TokenKind::End => return Ok(parsed),
            token if token.matches_text("network") => parsed.metadata = parse_network(lexer)?,
            token if token.matches_text("variable") => {
                parsed.variables.push(parse_variable(lexer)?)
            }
            token if token.matches_text("probability") => parsed.tables.push(parse_table(lexer)?),
            token if token.matches_text(";") => {}
            token => {
                return Err(token.to_unexpected_error("`network`, `variable` or `probability`"));
            }
        }
    }
}

fn parse_network(lexer: &mut Lexer) -> Result<Metadata, SourceError> {
    let mut words = Vec::new();
    while !lexer.consume_if("{")? {
        words.push(lexer.expect_name("`{`")?.text);
    }
    let mut metadata = Metadata {
        label: trim_non_empty(&words.join(" ")),
        ..Metadata::default()
    };
    loop {
        match lexer.next_token()? {
            token if token.matches_text("}") => return Ok(metadata),
            token if token.matches_text("property") => parse_property(lexer, &mut metadata)?,
            token => return Err(token.to_unexpected_error("`property` or `}`")),
        }
    }
}

/// Properties are free text. Those of the form `label = ...` or `description = ...` are kept.
fn parse_property(lexer: &mut Lexer, metadata: &mut Metadata) -> Result<(), SourceError> {
    let is_padding = |c: char| c == '"' || c == '=' || c.is_whitespace();
    let statement = lexer.read_statement()?.trim_matches(is_padding);
    let (key, value) = statement.split_once(is_padding).unwrap_or_default();
    let value = trim_non_empty(value.trim_matches(is_padding));
    match key.to_ascii_lowercase().as_str() {
        "label" => metadata.label = value,
        "description" => metadata.description = value,
        _ => {}
    }
    Ok(())
}

fn parse_variable<'a>(lexer: &mut Lexer<'a>) -> Result<Variable<'a>, SourceError> {
    let name = lexer.expect_name("the name of a variable")?;
    lexer.expect("{")?;
    let (mut states, mut metadata) = (Vec::new(), Metadata::default());
    loop {
        match lexer.next_token()? {
            token if token.matches_text("}") => {
                return Ok(Variable {
                    name,
                    states,
                    metadata,
                });
            }
            token if token.matches_text("property") => parse_property(lexer, &mut metadata)?,
            token if token.matches_text("type") => states = parse_discrete_states(lexer, &name)?,
            token => return Err(token.to_unexpected_error("`type`, `property` or `}`")),
        }
    }
}

/// `discrete [ 2 ] { yes, no };`
fn parse_discrete_states<'a>(
    lexer: &mut Lexer<'a>,
    name: &Name,
) -> Result<Vec<Name<'a>>, SourceError> {
    if lexer.consume_if("continuous")? {
        return Err(name.to_unsupported_error("a continuous node"));
    }
    lexer.expect("discrete")?;
    lexer.expect("[")?;
    let size = lexer.next_token()?;
    let count: usize =
        (size.text.parse()).map_err(|_| size.to_unexpected_error("the number of states"))?;
    lexer.expect("]")?;
    lexer.expect("{")?;
    let states = parse_names(lexer, count, "}", |_| true)?;
    lexer.consume_if(";")?;
    if states.len() != count {
        let listed = text::format_count(states.len(), "state");
        let message = format!("the declared state count is {count}, but the list has {listed}");
        return Err(SourceError::new(size.span(), message));
    }
    Ok(states)
}

/// Parses names up to the first `close` whose next token satisfies `is_valid_successor`. Commas are
/// optional; with them, a name may contain spaces and brackets, as in `very high` and `(5_10]`.
fn parse_names<'a>(
    lexer: &mut Lexer<'a>,
    expected: usize,
    close: &str,
    is_valid_successor: impl Fn(&Token) -> bool,
) -> Result<Vec<Name<'a>>, SourceError> {
    let mut list = Vec::new();
    loop {
        match lexer.next_token()? {
            token if token.matches_text(close) && is_valid_successor(&lexer.peek()?) => break,
            token
                if matches!(
                    token.kind,
                    TokenKind::End | TokenKind::Punctuation(';' | '{' | '}')
                ) =>
            {
                let rest = if close == ")" {
                    " and probabilities"
                } else {
                    ""
                };
                return Err(token.to_unexpected_error(&format!("a state, or `{close}`{rest}")));
            }
            token => list.push(token),
        }
    }
    let groups = || {
        list.split(|token| token.matches_text(","))
            .filter(|group| !group.is_empty())
    };
    if groups().count() != expected {
        return Ok(groups().flatten().map(|token| token.to_name()).collect());
    }
    let joined = |group: &[Token<'a>]| match group {
        [first, .., last] => {
            let span = first.start..last.span().end;
            let text = lexer.source[span.clone()].into();
            Name { text, span }
        }
        _ => group[0].to_name(),
    };
    Ok(groups().map(joined).collect())
}

fn parse_table<'a>(lexer: &mut Lexer<'a>) -> Result<Table<'a>, SourceError> {
    let (child, parents) = lexer.parse_family()?;
    lexer.expect("{")?;
    let mut entries = Vec::new();
    loop {
        let token = lexer.next_token()?;
        let data = if token.matches_text("(") {
            let starts_row = |next: &Token| next.to_number().is_some();
            let states = parse_names(lexer, parents.len(), ")", starts_row)?;
            EntryData::Keyed(states, parse_numbers(lexer)?)
        } else if token.matches_text("table") {
            EntryData::Columns(parse_numbers(lexer)?)
        } else if token.matches_text("default") {
            EntryData::Default(parse_numbers(lexer)?)
        } else if token.matches_text("property") {
            lexer.read_statement()?;
            continue;
        } else if token.matches_text("}") {
            return Ok(Table {
                child,
                parents,
                entries,
            });
        } else {
            return Err(token.to_unexpected_error("`(`, `table`, `default` or `}`"));
        };
        entries.push(Entry {
            span: token.span(),
            data,
        });
    }
}

fn parse_numbers(lexer: &mut Lexer) -> Result<Vec<Number>, SourceError> {
    let mut numbers = Vec::new();
    loop {
        let token = lexer.next_token()?;
        match token.kind {
            TokenKind::Punctuation(';') => return Ok(numbers),
            TokenKind::Punctuation(',') => {}
            _ => numbers.push(
                token
                    .to_number()
                    .ok_or_else(|| token.to_unexpected_error("a number or `;`"))?,
            ),
        }
    }
}
