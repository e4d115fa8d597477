//! The parser for a user's chain graph: `area -> habit, habit -- tolerance`, or Graphviz DOT.

use winnow::Parser;
use winnow::combinator::{alt, delimited, not, opt, preceded, repeat, separated};
use winnow::token::{any, none_of, one_of, take_till, take_while};

use crate::input::names;
use crate::sites::data::Data;
use crate::sites::error::{GraphError, SitesError};
use crate::sites::parameter::Link;
use crate::text;

pub struct UserGraph {
    pub links: Vec<Link>,
}

#[derive(Clone, Copy, PartialEq)]
enum EdgeOperator {
    Forward,
    Backward,
    Undirected,
}

/// A name, then any operators with the names after them, then DOT's attributes.
type Statement<'a> = (String, Vec<(EdgeOperator, String)>, Option<&'a str>);

impl UserGraph {
    /// Whether the graph joins two vertices, the lower first.
    pub(crate) fn has_edge(&self, lower: usize, higher: usize) -> bool {
        self.links.contains(&(lower, higher))
    }

    pub fn parse(source: &str, data: &Data) -> Result<Self, SitesError> {
        let source = source.trim_start_matches('\u{feff}');
        let is_dot = source
            .lines()
            .any(|line| line.trim_start().starts_with("digraph"));
        let is_multiline = source.trim().contains('\n');
        let mut links = Vec::new();
        for (index, line) in source.lines().enumerate() {
            let add_location = |error| SitesError::Graph {
                line: is_multiline.then_some(index + 1),
                error,
            };
            let statements = parse_statements.parse(line).map_err(|_| {
                let line = text::truncate_to_width(line.trim(), 60).into();
                add_location(GraphError::Syntax { line })
            })?;
            for (mut from, steps, attributes) in statements.into_iter().flatten() {
                if steps.is_empty() && !is_dot {
                    find_vertex(&from, data).map_err(add_location)?;
                }
                let undirected = attributes
                    .is_some_and(|list| list.replace([' ', '"'], "").contains("dir=none"));
                for (operator, to) in steps {
                    let operator = if undirected {
                        EdgeOperator::Undirected
                    } else {
                        operator
                    };
                    links.push(resolve_link(&from, operator, &to, data).map_err(add_location)?);
                    from = to;
                }
            }
        }
        links.sort_unstable();
        links.dedup();
        Ok(Self { links })
    }
}

/// `log(area)` is also matched by `area`, unless that is a vertex too.
fn find_vertex(name: &str, data: &Data) -> Result<usize, GraphError> {
    names::find_name_index("response or covariate", name, data.list_vertex_names()).or_else(
        |reason| {
            let sources = data
                .design
                .covariates
                .iter()
                .map(|covariate| &covariate.source[..]);
            names::find_name_index("covariate", name, sources)
                .map_err(|_| GraphError::UnknownVertex { reason })
        },
    )
}

fn resolve_link(
    left: &str,
    operator: EdgeOperator,
    right: &str,
    data: &Data,
) -> Result<Link, GraphError> {
    let (left, right) = if operator == EdgeOperator::Backward {
        (right, left)
    } else {
        (left, right)
    };
    let (from, to) = (find_vertex(left, data)?, find_vertex(right, data)?);
    let first_response = data.design.covariates.len();
    match (
        from < first_response,
        to < first_response,
        operator == EdgeOperator::Undirected,
    ) {
        _ if from == to => Err(GraphError::SelfLoop {
            vertex: left.to_owned(),
        }),
        (true, false, false) | (true, true, true) | (false, false, true) => {
            Ok((from.min(to), from.max(to)))
        }
        (true, false, true) => Err(GraphError::ExpectedDirected {
            covariate: left.to_owned(),
            response: right.to_owned(),
        }),
        (false, true, _) => Err(GraphError::ExpectedDirected {
            covariate: right.to_owned(),
            response: left.to_owned(),
        }),
        _ => Err(GraphError::ExpectedUndirected {
            left: left.to_owned(),
            right: right.to_owned(),
        }),
    }
}

fn parse_statements<'a>(line: &mut &'a str) -> winnow::Result<Vec<Option<Statement<'a>>>> {
    let attributes = delimited('[', take_till(0.., ']'), ']');
    let statement = (
        parse_name,
        repeat(0.., (parse_operator, parse_name)),
        opt(attributes),
    );
    let spaced = delimited(skip_whitespace, opt(statement), skip_whitespace);
    let statements = separated(1.., spaced, one_of([',', ';', '{', '}'])).parse_next(line)?;
    opt((alt(("#", "//")), winnow::token::rest)).parse_next(line)?;
    Ok(statements)
}

fn skip_whitespace<'a>(line: &mut &'a str) -> winnow::Result<&'a str> {
    take_while(0.., char::is_whitespace).parse_next(line)
}

fn parse_operator(line: &mut &str) -> winnow::Result<EdgeOperator> {
    alt((
        alt(("-->", "->", "→")).value(EdgeOperator::Forward),
        alt(("<--", "<-", "←")).value(EdgeOperator::Backward),
        alt(("--", "—", "–")).value(EdgeOperator::Undirected),
    ))
    .parse_next(line)
}

fn parse_name(line: &mut &str) -> winnow::Result<String> {
    let quoted = delimited(
        '"',
        repeat(0.., alt((preceded('\\', any), none_of('"')))),
        '"',
    );
    let letter = preceded(
        not(alt((parse_operator.void(), "//".void()))),
        none_of([',', ';', '{', '}', '[', '#']),
    );
    let bare = repeat(1.., letter).map(|name: String| name.trim().to_owned());
    delimited(skip_whitespace, alt((quoted, bare)), skip_whitespace).parse_next(line)
}
