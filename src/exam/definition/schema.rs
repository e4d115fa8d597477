//! Every key of an exam's file. The reader takes these and no others, and the schema lists them.

use serde_json::Value;
use toml::de::DeTable;

use crate::scenario::keys::ValueType::{
    AnyOf, Boolean, Id, IdMap, List, Literal, Number, Table, Text,
};
use crate::scenario::keys::{Key, build_schema, optional_key, required_key};

/// The newest version of the format that this program reads.
pub(crate) const FORMAT_VERSION: u32 = 1;
pub(crate) const MAX_CASES: usize = 200;

#[rustfmt::skip]
pub(crate) const EXAM_KEYS: &[Key] = &[
    optional_key("format", Number, "The version of this format; 1 when absent"),
    optional_key("title", Text, "The file's name when absent"),
    optional_key("instructions", Text, "Shown before the clock starts"),
    optional_key("minutes", Number, "The time limit"),
    optional_key("opens", Text, "A date and time with an offset, or local to `timezone`"),
    optional_key("closes", Text, "A date and time with an offset, or local to `timezone`"),
    optional_key("timezone", Text, "A name such as Europe/London"),
    optional_key("extra_minutes", IdMap(&Number), "By candidate; it moves their closing time too"),
    optional_key("threshold", Number, "The probability that settles a case; the scenario's when absent"),
    optional_key("show", List(&AnyOf(&[Literal("prior"), Literal("likelihoods")])), "Both when absent"),
    optional_key("shuffle", Boolean, "Each candidate gets the cases in an order of their own"),
    optional_key("weights", Table(WEIGHT_KEYS), "Of the parts of a case's mark"),
    optional_key("pass_mark", Number, "Out of 100"),
    optional_key("study", Boolean, "Unmarked, with the same patients for everyone"),
    optional_key("seed", Number, "Chooses a study's patients"),
    optional_key("mock", Boolean, "Marked at once, and open to any number of attempts"),
    required_key("case", List(&Table(CASE_KEYS)), "One patient"),
];

pub(crate) const WEIGHT_KEYS: &[Key] = &[
    optional_key("choice", Number, "Ordering informative tests"),
    optional_key("inference", Number, "Stating the right beliefs"),
    optional_key("decision", Number, "Naming the likeliest diagnosis"),
];

#[rustfmt::skip]
pub(crate) const CASE_KEYS: &[Key] = &[
    required_key("scenario", Text, "A file, relative to this one, or a built-in name"),
    optional_key("patient", Id, "One that the scenario lists; otherwise drawn for each candidate"),
    optional_key("site", Id, "The clinic, if the scenario has several"),
    optional_key("max_tests", Number, "The most tests that may be ordered"),
    optional_key("budget", Number, "The most that the tests may cost"),
    optional_key("tests", List(&Id), "A prescribed order, in place of free choice"),
    optional_key("threshold", Number, "The exam's when absent"),
    optional_key("weight", Number, "Against the other cases; 1 when absent"),
];

/// A JSON Schema with which editors can check and complete an exam.
pub(crate) fn build_exam_schema() -> Value {
    build_schema("dxpath exam", EXAM_KEYS)
}

/// Whether a TOML text is meant as an exam and not a scenario, even if it has errors.
pub(crate) fn is_exam(text: &str) -> bool {
    let (table, _) = DeTable::parse_recoverable(text);
    has_any_key(
        table.get_ref(),
        &["case", "cases", "minutes", "opens", "closes"],
    ) && !has_any_key(table.get_ref(), &["diagnosis"])
}

/// Whether a TOML text is meant as a scenario. One that is too damaged to tell may be an exam.
pub(crate) fn is_scenario_source(text: &str) -> bool {
    let (table, _) = DeTable::parse_recoverable(text);
    has_any_key(table.get_ref(), &["diagnosis", "test"]) && !has_any_key(table.get_ref(), &["case"])
}

/// Whether an exam's text has `mock = true`, even if it has errors.
pub(crate) fn is_mock_source(text: &str) -> bool {
    let (table, _) = DeTable::parse_recoverable(text);
    (table.get_ref().iter())
        .any(|(key, value)| key.get_ref() == "mock" && value.get_ref().as_bool() == Some(true))
}

fn has_any_key(table: &DeTable, expected: &[&str]) -> bool {
    table.keys().any(|key| expected.contains(&&**key.get_ref()))
}
