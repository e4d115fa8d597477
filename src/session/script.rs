//! The commands of scripts and of line mode.

use super::command::{Command, CommandError};
pub(crate) use super::command::{MAX_LINE_BYTES, ParseLineError};
use super::controller::SessionController;
use super::view::View;
use crate::input::names;
use crate::input::names::LookupError;
use crate::text;

/// The maximum size of a script.
pub(crate) const MAX_SCRIPT_MEBIBYTES: u64 = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum ScriptLine {
    /// Empty, or a comment.
    Blank,
    Command(Command),
    /// The number of the case that follows, from 1.
    Case(usize),
    Query(Query),
    Quit,
}

/// A read-only request, which a script ignores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Query {
    Help,
    Measures,
    Status,
    Diagnoses,
    Tests,
    TestsByValue,
    TestsByWorth,
    Actions,
    Show(usize),
    Why,
}

const KEYWORDS: [&str; 18] = [
    "belief",
    "test",
    "diagnose",
    "case",
    "preview",
    "undo",
    "tests",
    "value",
    "show",
    "why",
    "status",
    "diagnoses",
    "measures",
    "help",
    "quit",
    "act",
    "actions",
    "worth",
];

pub(crate) fn parse_line(line: &str, view: &View) -> Result<ScriptLine, ParseLineError> {
    if line.len() > MAX_LINE_BYTES {
        return Err(ParseLineError::TooLong);
    }
    let line = line.trim();
    // Otherwise a leading comment would include all the commands after it.
    if line.contains('\r') {
        return Err(ParseLineError::BareCarriageReturn);
    }
    if line.is_empty() || line.starts_with('#') {
        return Ok(ScriptLine::Blank);
    }
    // An id may contain `#`, so it starts a comment only if the whole line fails to parse.
    parse_command(line, view).or_else(|error| match line.split_once('#') {
        Some((command, _)) if command.ends_with(char::is_whitespace) => {
            parse_command(command.trim(), view)
        }
        _ => Err(error),
    })
}

fn parse_command(line: &str, view: &View) -> Result<ScriptLine, ParseLineError> {
    let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let (keyword, rest) = (if keyword == "?" { "help" } else { keyword }, rest.trim());
    let test = || find_unquoted(rest, |input| view.find_test(input));
    let keyword =
        names::find_name_index("command", keyword, KEYWORDS).map_err(|unknown| {
            match view.parse_belief(line) {
                Ok(_) => ParseLineError::MissingBeliefKeyword {
                    line: text::truncate_to_width(line, 40).into_owned(),
                },
                Err(_) => unknown.into(),
            }
        })?;
    let keyword = KEYWORDS[keyword];
    let needs = |expected| ParseLineError::MissingArgument { keyword, expected };
    Ok(match (keyword, rest) {
        ("act" | "actions" | "worth", _) if !view.has_actions() => {
            return Err(ParseLineError::NoActions { keyword });
        }
        ("actions", "") => ScriptLine::Query(Query::Actions),
        ("worth", "") => ScriptLine::Query(Query::TestsByWorth),
        ("undo", "") => ScriptLine::Command(Command::Undo),
        ("tests", "") => ScriptLine::Query(Query::Tests),
        ("value", "") => ScriptLine::Query(Query::TestsByValue),
        ("why", "") => ScriptLine::Query(Query::Why),
        ("status", "") => ScriptLine::Query(Query::Status),
        ("diagnoses", "") => ScriptLine::Query(Query::Diagnoses),
        ("measures", "") => ScriptLine::Query(Query::Measures),
        ("help", _) => ScriptLine::Query(Query::Help),
        ("quit", "") => ScriptLine::Quit,
        ("belief", "") => return Err(needs("a probability for each diagnosis")),
        ("diagnose", "") => return Err(needs("a diagnosis after it")),
        ("act", "") => return Err(needs("an action after it")),
        ("belief", _) => ScriptLine::Command(Command::StateBelief(view.parse_belief(rest)?)),
        ("act", _) => ScriptLine::Command(Command::Act(find_unquoted(rest, |input| {
            view.find_action(input)
        })?)),
        ("diagnose", _) => ScriptLine::Command(Command::Diagnose(find_unquoted(rest, |input| {
            view.find_diagnosis(input)
        })?)),
        ("case", _) => ScriptLine::Case(rest.parse().map_err(|_| needs("a number after it"))?),
        (_, "") => return Err(needs("a test after it")),
        ("test", _) => ScriptLine::Command(Command::OrderTest(test()?)),
        ("preview", _) => ScriptLine::Command(Command::Preview(test()?)),
        ("show", _) => ScriptLine::Query(Query::Show(test()?)),
        _ => return Err(ParseLineError::UnexpectedArgument { keyword }),
    })
}

/// Looks up `input`, then retries without quotes and with normalised whitespace.
fn find_unquoted(
    input: &str,
    find: impl Fn(&str) -> Result<usize, LookupError>,
) -> Result<usize, LookupError> {
    find(input).or_else(|_| {
        let words = input.trim_matches(['"', '\'', '“', '”']).split_whitespace();
        find(&words.collect::<Vec<_>>().join(" "))
    })
}

/// A rejected line of a script.
#[derive(Debug, thiserror::Error)]
#[error("{script}, line {line}: {error}")]
pub struct ScriptError {
    pub script: String,
    pub line: usize,
    pub error: Box<CommandError>,
}

/// Runs `script` up to the first rejected line.
pub(crate) fn run_script(
    controller: &mut dyn SessionController,
    name: &str,
    script: &str,
) -> Result<(), ScriptError> {
    let lines = script.lines().flat_map(|line| line.split('\r'));
    for (line, text) in (1..).zip(lines) {
        let result = match parse_line(text, &controller.get_view()) {
            Ok(ScriptLine::Blank | ScriptLine::Query(_)) => Ok(()),
            Ok(ScriptLine::Quit) => break,
            Ok(ScriptLine::Case(number)) => controller.select_case(number),
            Ok(ScriptLine::Command(command)) => {
                controller.submit_command(command, jiff::Timestamp::now())
            }
            Err(error) => Err(error.into()),
        };
        result.map_err(|error| ScriptError {
            script: name.to_owned(),
            line,
            error: Box::new(error),
        })?;
    }
    Ok(())
}
