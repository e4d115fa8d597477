//! GeNIe's XDSL.

use std::collections::HashMap;

use roxmltree::{Document, Node};

use super::lexer::unescape;
use super::parsed::{
    self, Entry, EntryData, Metadata, Name, Number, ParsedNetwork, Role, Table, Variable,
    trim_non_empty,
};
use crate::input::SourceError;
use crate::text::quote_text;

/// The encoding named in an XML declaration. Older versions of GeNIe save Latin-1.
pub(crate) fn find_declared_encoding(bytes: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    let declaration = bytes
        .strip_prefix(b"<?xml")?
        .split(|&byte| byte == b'>')
        .next()?;
    let (_, rest) = str::from_utf8(declaration).ok()?.split_once("encoding")?;
    let label = rest.split(['"', '\'']).nth(1)?;
    // A declaration that parses as ASCII cannot be UTF-16, even if it declares so.
    encoding_rs::Encoding::for_label(label.as_bytes()).map(|encoding| encoding.output_encoding())
}

pub fn parse(source: &str) -> Result<ParsedNetwork<'_>, SourceError> {
    let document = Document::parse(source).map_err(|error| convert_xml_error(source, &error))?;
    let root = document.root_element();
    let Some(nodes) = find_child(root, "nodes").filter(|_| root.has_tag_name("smile")) else {
        let message = "this XML is not XDSL, which has its `<nodes>` in a `<smile>`";
        return Err(
            SourceError::new(root.range(), message).with_help("save it as BIF, XDSL or NET")
        );
    };
    if let Some(dynamic) = find_child(root, "dynamic") {
        return Err(SourceError::new(
            dynamic.range(),
            "a dynamic network cannot be imported",
        ));
    }
    let genie =
        find_child(root, "extensions").and_then(|extensions| find_child(extensions, "genie"));
    let extensions_by_id: HashMap<&str, Node> = (genie.iter().flat_map(Node::descendants))
        .filter(|node| node.has_tag_name("node"))
        .filter_map(|node| Some((node.attribute("id")?, node)))
        .collect();
    let mut parsed = ParsedNetwork::default();
    let label = genie.and_then(|genie| genie.attribute("name"));
    parsed.metadata.label = label.or(root.attribute("id")).and_then(trim_non_empty);
    parsed.metadata.description = genie.and_then(|genie| read_text(genie, "comment"));
    for element in nodes.children().filter(Node::is_element) {
        let name = read_id(element);
        parsed.tables.push(read_table(element, name.clone())?);
        let metadata = read_metadata(element, extensions_by_id.get(&*name.text).copied())?;
        let states = read_states(element);
        parsed.variables.push(Variable {
            name,
            states,
            metadata,
        });
    }
    Ok(parsed)
}

fn convert_xml_error(source: &str, error: &roxmltree::Error) -> SourceError {
    use roxmltree::Error::{UnclosedRootNode, UnexpectedEndOfStream};
    let start = if matches!(error, UnclosedRootNode | UnexpectedEndOfStream) {
        source.trim_end().len()
    } else {
        let lines = source
            .split_inclusive('\n')
            .take(error.pos().row as usize - 1);
        let line_start: usize = lines.map(str::len).sum();
        let before = source[line_start..]
            .chars()
            .take(error.pos().col as usize - 1);
        line_start + before.map(char::len_utf8).sum::<usize>()
    };
    SourceError::new(
        start..start + 1,
        format!("this is not well-formed XML: {error}"),
    )
}

fn find_child<'d, 'a>(parent: Node<'d, 'a>, tag: &str) -> Option<Node<'d, 'a>> {
    parent.children().find(|node| node.has_tag_name(tag))
}

fn read_text(parent: Node, tag: &str) -> Option<String> {
    trim_non_empty(&unescape(find_child(parent, tag)?.text()?))
}

fn read_id(element: Node) -> Name<'static> {
    Name {
        text: element
            .attribute("id")
            .unwrap_or_default()
            .to_owned()
            .into(),
        span: element.range(),
    }
}

/// Returns an element's words with their byte offsets, which are approximate after an entity.
fn split_words<'d>(element: Node<'d, '_>) -> impl Iterator<Item = (&'d str, usize)> {
    element.children().filter(Node::is_text).flat_map(|node| {
        let text = node.text().unwrap_or_default();
        let start =
            move |word: &str| node.range().start + word.as_ptr().addr() - text.as_ptr().addr();
        text.split_whitespace().map(move |word| (word, start(word)))
    })
}

fn read_names(element: Option<Node>) -> Vec<Name<'static>> {
    let name = |(word, start): (&str, usize)| Name {
        text: word.to_owned().into(),
        span: start..start + word.len(),
    };
    element
        .into_iter()
        .flat_map(split_words)
        .map(name)
        .collect()
}

fn read_numbers(element: Node) -> Result<Vec<Number>, SourceError> {
    let number = |(word, start): (&str, usize)| {
        let message = || format!("expected a number, but found {}", quote_text(word));
        Number::parse(word, start)
            .ok_or_else(|| SourceError::new(start..start + word.len(), message()))
    };
    split_words(element).map(number).collect()
}

fn list_state_elements<'d, 'a>(element: Node<'d, 'a>) -> impl Iterator<Item = Node<'d, 'a>> {
    element.children().filter(|node| node.has_tag_name("state"))
}

fn read_states(element: Node) -> Vec<Name<'static>> {
    let mut states: Vec<Name> = list_state_elements(element).map(read_id).collect();
    let values = |tag| {
        find_child(element, tag)
            .into_iter()
            .flat_map(split_words)
            .map(|(word, _)| word)
    };
    let intervals = parsed::format_interval_names(&Vec::from_iter(values("intervals")));
    parsed::name_blank_states(&mut states, intervals);
    parsed::name_blank_states(&mut states, values("pointvalues").map(str::to_owned));
    states
}

fn read_table<'a>(element: Node, name: Name<'a>) -> Result<Table<'a>, SourceError> {
    let tag = element.tag_name().name();
    if !matches!(tag, "cpt" | "deterministic") {
        return Err(name.to_unsupported_error(&format!("a node of the kind {}", quote_text(tag))));
    }
    let mut entries = Vec::new();
    for child in element.children() {
        let data = match child.tag_name().name() {
            "probabilities" => EntryData::Rows(read_numbers(child)?),
            "resultingstates" => EntryData::Deterministic(read_names(Some(child))),
            _ => continue,
        };
        entries.push(Entry {
            span: child.range(),
            data,
        });
    }
    let parents = read_names(find_child(element, "parents"));
    Ok(Table {
        child: name,
        parents,
        entries,
    })
}

fn read_metadata(element: Node, extension: Option<Node>) -> Result<Metadata, SourceError> {
    let role = match (element.attribute("diagtype"), element.attribute("target")) {
        (Some("observation"), _) => Some(Role::Observation),
        (Some("target" | "fault"), _) | (None, Some("true")) => Some(Role::Target),
        _ => None,
    };
    // GeNIe generates the default labels F1, F2 and so on.
    let is_custom = |label: &&str| {
        label
            .strip_prefix('F')
            .is_none_or(|n| n.parse::<u32>().is_err())
    };
    let state_label = |state: Node| {
        let label = state.attribute("faultname").or(state.attribute("label"));
        label.filter(is_custom).and_then(trim_non_empty)
    };
    Ok(Metadata {
        label: extension.and_then(|node| read_text(node, "name")),
        description: extension.and_then(|node| read_text(node, "comment")),
        role,
        cost: read_cost(element)?,
        state_labels: list_state_elements(element).map(state_label).collect(),
    })
}

/// The cost of observing a node, or the mean of them where it depends on other nodes.
fn read_cost(element: Node) -> Result<Option<f64>, SourceError> {
    let is_cost = |node: &Node| matches!(node.tag_name().name(), "obscost" | "costs" | "cost");
    let mut costs = Vec::new();
    for list in element.descendants().filter(is_cost) {
        costs.extend(read_numbers(list)?.iter().map(|number| number.value));
    }
    let mean = costs.iter().sum::<f64>() / costs.len() as f64;
    Ok(Some(mean).filter(|mean| mean.is_finite() && *mean > 0.0))
}
