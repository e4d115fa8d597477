//! The lexer for BIF and NET.

use std::borrow::Cow;
use std::ops::Range;

use winnow::Parser;
use winnow::ascii::alphanumeric1;
use winnow::combinator::{alt, delimited, eof, opt, preceded, repeat, terminated};
use winnow::error::EmptyError;
use winnow::token::{any, one_of, take_till, take_until, take_while};

use super::parsed::{Name, Number};
use crate::input::SourceError;
use crate::text::quote_text;

type ParseResult<T> = Result<T, EmptyError>;

/// The lexical differences between the two formats.
pub struct Dialect {
    pub punctuation: &'static str,
    pub line_comment: &'static str,
    /// Whether `/* ... */` is a comment.
    pub has_block_comments: bool,
}

impl Dialect {
    fn starts_block_comment(&self, input: &str) -> bool {
        self.has_block_comments && input.starts_with("/*")
    }

    /// Parses one run of whitespace or one comment.
    fn parse_trivia(&self, input: &mut &str) -> ParseResult<()> {
        if self.starts_block_comment(input) {
            return ("/*", take_until(0.., "*/"), "*/").void().parse_next(input);
        }
        let comment = preceded(self.line_comment, take_till(0.., '\n'));
        alt((take_while(1.., char::is_whitespace), comment))
            .void()
            .parse_next(input)
    }

    fn parse_word_part(&self, input: &mut &str) -> ParseResult<()> {
        if input.starts_with(self.line_comment) || self.starts_block_comment(input) {
            return Err(EmptyError);
        }
        let symbol =
            one_of(|c: char| !c.is_whitespace() && c != '"' && !self.punctuation.contains(c));
        alt((alphanumeric1.void(), symbol.void())).parse_next(input)
    }

    /// Fails only at an unterminated string or comment.
    fn parse_token<'a>(&self, input: &mut &'a str) -> ParseResult<(TokenKind, &'a str)> {
        let string_part = alt((take_till(1.., ['"', '\\']).void(), ('\\', any).void()));
        alt((
            one_of(|c: char| self.punctuation.contains(c)).map(TokenKind::Punctuation),
            repeat(1.., |input: &mut &str| self.parse_word_part(input)).map(|()| TokenKind::Word),
            delimited('"', repeat(0.., string_part), '"').map(|()| TokenKind::Quoted),
            eof.value(TokenKind::End),
        ))
        .with_taken()
        .parse_next(input)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenKind {
    Word,
    Quoted,
    Punctuation(char),
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// The source text, including any quotation marks.
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Token<'a> {
    pub(crate) fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub(crate) fn matches_text(&self, keyword: &str) -> bool {
        self.text.eq_ignore_ascii_case(keyword)
    }

    pub(crate) fn is_name(&self) -> bool {
        matches!(self.kind, TokenKind::Word | TokenKind::Quoted)
    }

    pub(crate) fn to_name(self) -> Name<'a> {
        let text = match self.kind {
            TokenKind::Quoted => unescape(&self.text[1..self.text.len() - 1]),
            _ => Cow::Borrowed(self.text),
        };
        let span = self.span();
        Name { text, span }
    }

    pub(crate) fn to_number(self) -> Option<Number> {
        Number::parse(self.text, self.start)
    }

    pub(crate) fn to_unexpected_error(self, expected: &str) -> SourceError {
        let message = match self.kind {
            TokenKind::End => format!("expected {expected}, but found the end of the file"),
            _ => format!("expected {expected}, but found {}", quote_text(self.text)),
        };
        SourceError::new(self.span(), message)
    }
}

#[derive(Clone)]
pub struct Lexer<'a> {
    pub source: &'a str,
    dialect: &'static Dialect,
    /// The byte offset of the end of the last consumed token.
    offset: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str, dialect: &'static Dialect) -> Self {
        Self {
            source,
            dialect,
            offset: 0,
        }
    }

    pub(crate) fn next_token(&mut self) -> Result<Token<'a>, SourceError> {
        let mut input = &self.source[self.offset..];
        while let Ok(Some(())) =
            opt(|input: &mut &str| self.dialect.parse_trivia(input)).parse_next(&mut input)
        {
        }
        let start = self.source.len() - input.len();
        let (kind, text) = self.dialect.parse_token(&mut input).map_err(|EmptyError| {
            if self.source[start..].starts_with('"') {
                SourceError::new(
                    start..start + 1,
                    "unterminated string: expected a closing `\"`",
                )
            } else {
                SourceError::new(
                    start..start + 2,
                    "unterminated comment: expected a closing `*/`",
                )
            }
        })?;
        // The end of file is reported after the last token, not on a trailing empty line.
        let start = if kind == TokenKind::End {
            self.offset
        } else {
            start
        };
        self.offset = start + text.len();
        Ok(Token { kind, text, start })
    }

    pub(crate) fn peek(&self) -> Result<Token<'a>, SourceError> {
        self.clone().next_token()
    }

    /// Consumes the next token if it equals `expected`, and returns whether it did.
    pub(crate) fn consume_if(&mut self, expected: &str) -> Result<bool, SourceError> {
        let mut ahead = self.clone();
        let found = ahead.next_token()?.matches_text(expected);
        if found {
            *self = ahead;
        }
        Ok(found)
    }

    pub fn expect(&mut self, expected: &str) -> Result<(), SourceError> {
        match self.next_token()? {
            token if token.matches_text(expected) => Ok(()),
            token => Err(token.to_unexpected_error(&quote_text(expected))),
        }
    }

    pub(crate) fn expect_name(&mut self, expected: &str) -> Result<Name<'a>, SourceError> {
        match self.next_token()? {
            token if token.is_name() => Ok(token.to_name()),
            token => Err(token.to_unexpected_error(expected)),
        }
    }

    /// Parses `( child | parent, parent )`, in which the bar and the commas are optional.
    pub(crate) fn parse_family(&mut self) -> Result<(Name<'a>, Vec<Name<'a>>), SourceError> {
        self.expect("(")?;
        let child = self.expect_name("the name of a node")?;
        self.consume_if("|")?;
        let mut parents = Vec::new();
        while !self.consume_if(")")? {
            if !self.consume_if(",")? {
                parents.push(self.expect_name("the name of a parent, or `)`")?);
            }
        }
        Ok((child, parents))
    }

    /// Consumes free text up to an unquoted `;`. Comments are not recognised, since `//` may be
    /// part of a URL.
    pub(crate) fn read_statement(&mut self) -> Result<&'a str, SourceError> {
        let string = delimited('"', take_till(0.., '"'), '"');
        let parts = repeat(0.., alt((take_till(1.., [';', '"']), string))).map(|()| ());
        let start = self.offset;
        let statement: &str = terminated(parts.take(), ';')
            .parse_next(&mut &self.source[start..])
            .map_err(|EmptyError| {
                SourceError::new(start..start + 1, "unterminated statement: expected `;`")
            })?;
        self.offset += statement.len() + 1;
        Ok(statement.trim())
    }
}

/// Decodes the backslash escapes of Hugin and GeNIe strings.
pub(crate) fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return Cow::Borrowed(text);
    }
    let mut chars = text.chars().peekable();
    let mut plain = String::new();
    while let Some(c) = chars.next() {
        plain.push(
            match chars.next_if(|next| c == '\\' && "nt\"\\".contains(*next)) {
                Some('n') => '\n',
                Some('t') => ' ',
                escaped => escaped.unwrap_or(c),
            },
        );
    }
    Cow::Owned(plain)
}
