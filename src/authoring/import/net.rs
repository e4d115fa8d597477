//! Hugin's NET language.

use super::lexer::{Dialect, Lexer, Token, TokenKind};
use super::parsed::{
    self, Entry, EntryData, Metadata, ParsedNetwork, Table, Variable, trim_non_empty,
};
use crate::input::SourceError;

static NET: Dialect = Dialect {
    punctuation: "{}();=|,",
    line_comment: "%",
    has_block_comments: false,
};

const UNSUPPORTED: [(&str, &str); 5] = [
    ("continuous", "a continuous node"),
    ("decision", "a decision node"),
    ("utility", "a utility node"),
    ("function", "a function node"),
    ("instance", "an instance of another network"),
];

/// The `key = value;` lines of a block, each value without its brackets.
struct Attributes<'a>(Vec<(Token<'a>, Vec<Token<'a>>)>);

/// Returns whether `source` starts with a NET keyword or a `%` comment.
pub(crate) fn is_net(source: &str) -> bool {
    let keywords = ["net", "class", "node", "discrete", "potential"];
    let first = Lexer::new(source, &NET).next_token();
    source.trim_start().starts_with('%')
        || first.is_ok_and(|token| keywords.iter().any(|word| token.matches_text(word)))
}

pub fn parse(source: &str) -> Result<ParsedNetwork<'_>, SourceError> {
    let lexer = &mut Lexer::new(source, &NET);
    let mut parsed = ParsedNetwork::default();
    // Hugin saves a network either at top level or as one class, with its attributes directly
    // inside.
    let mut class = None;
    if lexer.consume_if("class")? {
        class = Some(lexer.expect_name("the name of the class")?);
        lexer.expect("{")?;
    }
    let mut network_attributes = Attributes(Vec::new());
    loop {
        lexer.consume_if("discrete")?;
        let token = lexer.next_token()?;
        if class.is_some() && token.matches_text("}")
            || class.is_none() && token.kind == TokenKind::End
        {
            break;
        } else if class.is_some()
            && token.kind == TokenKind::Word
            && lexer.peek()?.matches_text("=")
        {
            network_attributes.0.push((token, parse_value(lexer)?));
        } else if token.matches_text("net") {
            network_attributes = Attributes::parse_block(lexer)?;
        } else if token.matches_text("node") {
            parsed.variables.push(parse_node(lexer)?);
        } else if token.matches_text("potential") {
            parsed.tables.push(parse_potential(lexer)?);
        } else if let Some((_, kind)) = UNSUPPORTED
            .iter()
            .find(|(word, _)| token.matches_text(word))
        {
            lexer.consume_if("node")?;
            return Err(lexer
                .expect_name("the name of a node")?
                .to_unsupported_error(kind));
        } else {
            return Err(token.to_unexpected_error("`node` or `potential`"));
        }
    }
    match lexer.next_token()? {
        token if token.kind == TokenKind::End => {}
        token => return Err(token.to_unexpected_error("the end of the file after its one class")),
    }
    parsed.metadata = network_attributes.read_metadata();
    let name = network_attributes
        .get_text("name")
        .or(class.map(|name| name.text.into_owned()));
    parsed.metadata.label = parsed.metadata.label.or(name);
    Ok(parsed)
}

fn parse_node<'a>(lexer: &mut Lexer<'a>) -> Result<Variable<'a>, SourceError> {
    let name = lexer.expect_name("the name of a node")?;
    let attributes = Attributes::parse_block(lexer)?;
    let listed = attributes.get_values("states").iter();
    let mut states: Vec<_> = listed.map(|token| token.to_name()).collect();
    let values = attributes.get_values("state_values").iter();
    let values: Vec<&str> = values.map(|token| token.text).collect();
    let names = match attributes.get_text("subtype").as_deref() {
        Some("interval") => parsed::format_interval_names(&values),
        Some("boolean") => vec!["false".to_owned(), "true".to_owned()],
        _ => values.into_iter().map(str::to_owned).collect(),
    };
    parsed::name_blank_states(&mut states, names);
    let metadata = attributes.read_metadata();
    Ok(Variable {
        name,
        states,
        metadata,
    })
}

fn parse_potential<'a>(lexer: &mut Lexer<'a>) -> Result<Table<'a>, SourceError> {
    let (child, parents) = lexer.parse_family()?;
    let attributes = Attributes::parse_block(lexer)?;
    let mut entries = Vec::new();
    for (key, values) in attributes
        .0
        .iter()
        .filter(|(key, _)| key.matches_text("data"))
    {
        let number = |token: &Token| {
            token
                .to_number()
                .ok_or_else(|| token.to_unexpected_error("a number"))
        };
        let data = EntryData::Rows(values.iter().map(number).collect::<Result<_, _>>()?);
        entries.push(Entry {
            span: key.span(),
            data,
        });
    }
    if entries.is_empty() && !attributes.get_values("model_data").is_empty() {
        return Err(child.to_unsupported_error("given by an expression"));
    }
    Ok(Table {
        child,
        parents,
        entries,
    })
}

impl<'a> Attributes<'a> {
    fn parse_block(lexer: &mut Lexer<'a>) -> Result<Self, SourceError> {
        lexer.expect("{")?;
        let mut attributes = Vec::new();
        loop {
            match lexer.next_token()? {
                token if token.matches_text("}") => return Ok(Self(attributes)),
                token if token.kind == TokenKind::Word => {
                    attributes.push((token, parse_value(lexer)?))
                }
                token => return Err(token.to_unexpected_error("the name of an attribute, or `}`")),
            }
        }
    }

    fn get_values(&self, key: &str) -> &[Token<'a>] {
        let attribute = self.0.iter().find(|(name, _)| name.matches_text(key));
        attribute.map_or(&[], |(_, values)| values)
    }

    /// Concatenates the adjacent strings of the attribute `key`.
    fn get_text(&self, key: &str) -> Option<String> {
        let parts = self
            .get_values(key)
            .iter()
            .map(|token| token.to_name().text);
        trim_non_empty(&parts.collect::<String>())
    }

    fn read_metadata(&self) -> Metadata {
        Metadata {
            label: self.get_text("label"),
            description: self.get_text("HR_Desc"),
            ..Metadata::default()
        }
    }
}

/// `= value;`. Brackets must balance, but only the order of what is in them matters.
fn parse_value<'a>(lexer: &mut Lexer<'a>) -> Result<Vec<Token<'a>>, SourceError> {
    lexer.expect("=")?;
    let (mut items, mut depth) = (Vec::new(), 0_usize);
    loop {
        let token = lexer.next_token()?;
        match (token.kind, depth) {
            (TokenKind::Word | TokenKind::Quoted, _) => items.push(token),
            (TokenKind::Punctuation('('), _) => depth += 1,
            (TokenKind::Punctuation(')'), 1..) => depth -= 1,
            // Operators in an expression, or commas in a list.
            (TokenKind::Punctuation(',' | '=' | '|'), 1..) => {}
            (TokenKind::Punctuation(';'), 0) => return Ok(items),
            (_, 0) => return Err(token.to_unexpected_error("`;`")),
            _ => return Err(token.to_unexpected_error("`)`")),
        }
    }
}
