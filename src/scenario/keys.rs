//! Every key of the format. The reader accepts only these, and the JSON Schema lists them.

use serde_json::{Map, Value, json};

use ValueType::{AnyOf, Boolean, Id, IdMap, List, Literal, Number, Table, Text};

pub struct Key {
    pub name: &'static str,
    value_type: ValueType,
    is_required: bool,
    description: &'static str,
}

pub enum ValueType {
    Text,
    /// A string, or an integer read as its digits.
    Id,
    Number,
    Boolean,
    Literal(&'static str),
    List(&'static ValueType),
    /// A table keyed by user-defined ids.
    IdMap(&'static ValueType),
    Table(&'static [Key]),
    AnyOf(&'static [ValueType]),
}

pub(crate) const fn optional_key(
    name: &'static str,
    value_type: ValueType,
    description: &'static str,
) -> Key {
    Key {
        name,
        value_type,
        is_required: false,
        description,
    }
}

pub(crate) const fn required_key(
    name: &'static str,
    value_type: ValueType,
    description: &'static str,
) -> Key {
    Key {
        name,
        value_type,
        is_required: true,
        description,
    }
}

const IDS: ValueType = List(&Id);
const ROW: ValueType = List(&Number);
const ROWS: ValueType = List(&ROW);
const ID: Key = required_key("id", Id, "What people and scripts type");
const NAME: Key = optional_key("name", Text, "What is shown; the id when absent");
const DESCRIPTION: Key = optional_key("description", Text, "Shown while the case is worked");
const NOTE: Key = optional_key("note", Text, "A teaching note");
const GIVEN: Key = optional_key(
    "given",
    IDS,
    "The discrete tests and hidden states that this depends on",
);
const POSITIVE: Key = optional_key(
    "positive",
    IdMap(&AnyOf(&[Number, ROW])),
    "The probability of the first of two results, by diagnosis",
);
const LIKELIHOOD: Key = optional_key(
    "likelihood",
    IdMap(&AnyOf(&[ROW, ROWS])),
    "The probability of each result, by diagnosis",
);
const POSITIONAL: Key = optional_key(
    "rows",
    ROWS,
    "A row for each combination of `given`, the last varying fastest",
);
const BY_DIAGNOSIS: Key = optional_key(
    "by_diagnosis",
    Boolean,
    "`rows` has a set of rows for each diagnosis in turn",
);

#[rustfmt::skip]
pub(crate) const SCENARIO: &[Key] = &[
    optional_key("format", Number, "The version of this format; 1 when absent"),
    optional_key("title", Text, "The file's name when absent"),
    optional_key("complaint", Text, "The presenting complaint, by which menus group scenarios"),
    optional_key("keywords", Text, "Abbreviations and synonyms by which a search finds it"),
    optional_key("difficulty", AnyOf(&[Literal("introductory"), Literal("intermediate"), Literal("advanced")]), "Orders the scenarios of one complaint"),
    optional_key("source", Text, "Where the numbers come from"),
    DESCRIPTION,
    optional_key("population", Text, "Whom the study sampled"),
    NOTE,
    optional_key("threshold", Number, "The probability that settles a case; 0.95 when absent"),
    optional_key("illustrative", AnyOf(&[Boolean, Literal("costs")]), "The figures, or only the costs, are invented"),
    optional_key("caveat", Text, "A short warning to keep on the screen"),
    optional_key("loss_unit", Text, "Shown after a loss or harm"),
    required_key("diagnosis", List(&Table(DIAGNOSIS)), "A patient has exactly one"),
    required_key("test", List(&Table(TEST)), "A question, sign or investigation"),
    optional_key("action", List(&Table(ACTION)), "A way to end a case; none, or two or more"),
    optional_key("hidden", List(&Table(HIDDEN)), "A state that tests depend on, but that cannot be ordered"),
    optional_key("risk", Table(RISK), "The diagnosis given risk factors, in place of priors"),
    optional_key("panel", List(&Table(PANEL)), "Correlated measurements"),
    optional_key("shared_cost", List(&Table(SHARED_COST)), "A procedure that gives several findings"),
    optional_key("site", List(&Table(SITE)), "A clinic with its own prior"),
    optional_key("patient", List(&Table(PATIENT)), "A patient to play by id"),
];

#[rustfmt::skip]
pub(crate) const DIAGNOSIS: &[Key] = &[
    ID, NAME, DESCRIPTION, NOTE,
    optional_key("prior", Number, "Give it for every diagnosis, or for none"),
    optional_key("rule_out_below", Number, "A case is not settled until this diagnosis is less likely"),
];

#[rustfmt::skip]
pub(crate) const ACTION: &[Key] = &[
    ID, NAME, DESCRIPTION, NOTE,
    optional_key("loss", IdMap(&Number), "The loss of this action, by diagnosis"),
    optional_key("target", AnyOf(&[Id, IDS]), "In place of `loss`: the diagnosis that this action treats"),
    optional_key("threshold", Number, "The probability of the target above which treating beats not treating"),
];

#[rustfmt::skip]
pub(crate) const TEST: &[Key] = &[
    ID, NAME, DESCRIPTION, NOTE,
    optional_key("source", Text, "Where this test's figures come from"),
    optional_key("category", Text, "Such as history, examination or laboratory"),
    optional_key("cost", Number, "1 when absent, or 0 on top of a shared cost"),
    optional_key("shared_cost", Id, "The procedure that this finding comes from"),
    optional_key("harm", Number, "On the scale of the losses; 0 when absent"),
    optional_key("presenting", Boolean, "The result is known on arrival, and the test is never ordered"),
    optional_key("results", IDS, "\"positive\" and \"negative\" when absent"),
    optional_key("cuts", ROW, "For results that are bands of a number: where each after the first starts"),
    GIVEN, POSITIVE, LIKELIHOOD, POSITIONAL, BY_DIAGNOSIS,
    optional_key("target", AnyOf(&[Id, IDS]), "The diagnosis that the test looks for"),
    optional_key("sensitivity", Number, "The probability of a positive result with the target"),
    optional_key("specificity", Number, "The probability of a negative result without the target"),
    optional_key("lr_positive", Number, "The likelihood ratio of a positive result for the target"),
    optional_key("lr_negative", Number, "The likelihood ratio of a negative result for the target"),
    optional_key("accuracy", IdMap(&Table(ACCURACY)), "Published figures for any of the diagnoses, each against all the others"),
    optional_key("frequency", AnyOf(&[Number, ROW]), "The share of all patients with a positive result, or with each result"),
    optional_key("normal", IdMap(&Table(NORMAL)), "A normal measurement, by diagnosis"),
    optional_key("lognormal", IdMap(&Table(LOGNORMAL)), "A log-normal measurement, by diagnosis"),
    optional_key("student_t", IdMap(&Table(STUDENT_T)), "A heavy-tailed measurement, by diagnosis"),
    optional_key("log_student_t", IdMap(&Table(STUDENT_T)), "The same for the measurement's logarithm"),
    optional_key("unit", Text, "Shown after a measurement"),
    optional_key("decimals", Number, "The places to which a drawn measurement is rounded"),
    optional_key("shift", Number, "Added to a measurement before its logarithm is taken"),
    optional_key("drawn_between", ROW, "The lowest and highest value that a drawn patient may have"),
];

#[rustfmt::skip]
pub(crate) const ACCURACY: &[Key] = &[
    optional_key("sensitivity", AnyOf(&[Number, ROW]), "Of a positive result, or of each result"),
    optional_key("specificity", AnyOf(&[Number, ROW]), "Of a positive result, or of each result"),
    optional_key("lr_positive", Number, "The likelihood ratio of a positive result"),
    optional_key("lr_negative", Number, "The likelihood ratio of a negative result"),
    optional_key("lr", ROW, "The likelihood ratio of each result"),
];

#[rustfmt::skip]
pub(crate) const HIDDEN: &[Key] = &[
    ID, NAME, DESCRIPTION,
    optional_key("states", IDS, "\"positive\" and \"negative\" when absent"),
    GIVEN, POSITIVE, LIKELIHOOD, POSITIONAL, BY_DIAGNOSIS,
];

pub(crate) const RISK: &[Key] = &[
    required_key("given", IDS, "The risk factors: tests or hidden states"),
    required_key("rows", ROWS, "A prior for each combination of `given`"),
];

pub(crate) const NORMAL: &[Key] = &[
    required_key("mean", Number, "The mean"),
    required_key("sd", Number, "The standard deviation"),
];

pub(crate) const LOGNORMAL: &[Key] = &[
    required_key("meanlog", Number, "The mean of the natural logarithm"),
    required_key("sdlog", Number, "Its standard deviation"),
];

pub(crate) const STUDENT_T: &[Key] = &[
    required_key("location", Number, "The centre"),
    required_key("scale", Number, "The spread"),
    required_key("df", Number, "Degrees of freedom, at least 1"),
];

pub(crate) const PANEL: &[Key] = &[
    required_key("tests", IDS, "Tests with no distribution of their own"),
    optional_key("log", IDS, "Those that are on the log scale"),
    required_key("given", IdMap(&Table(JOINT)), "By diagnosis"),
];

pub(crate) const JOINT: &[Key] = &[
    required_key("location", ROW, "The centre of each test"),
    required_key("scale", ROW, "The spread of each test"),
    optional_key("correlation", ROWS, "The matrix, or its lower triangle"),
    optional_key("df", Number, "Degrees of freedom; normal when absent"),
];

#[rustfmt::skip]
pub(crate) const SHARED_COST: &[Key] = &[
    ID, NAME,
    optional_key("cost", Number, "Paid once; required unless `harm` is given"),
    optional_key("harm", Number, "Incurred once; 0 when absent"),
];

pub(crate) const SITE: &[Key] = &[
    ID,
    NAME,
    required_key("prior", ROW, "In the order of diagnoses"),
];

#[rustfmt::skip]
pub(crate) const PATIENT: &[Key] = &[
    ID,
    optional_key("story", Text, "Shown at the start"),
    optional_key("note", Text, "A teaching point, shown only in the debrief"),
    required_key("diagnosis", Id, "The truth"),
    optional_key("site", Id, "Where the patient is seen"),
    optional_key("prior", IdMap(&Number), "By diagnosis: the pre-test probability that the story implies"),
    optional_key("results", IdMap(&AnyOf(&[Text, Number, Boolean])), "By test; the rest are drawn"),
    optional_key("unavailable", IDS, "Tests that cannot be ordered"),
];

pub(crate) fn list_names(keys: &'static [Key]) -> impl Iterator<Item = &'static str> + Clone {
    keys.iter().map(|key| key.name)
}

impl ValueType {
    fn to_json_schema(&self) -> Value {
        match self {
            Text => json!({ "type": "string" }),
            Id => json!({ "type": ["string", "integer"] }),
            Number => json!({ "type": "number" }),
            Boolean => json!({ "type": "boolean" }),
            Literal(word) => json!({ "const": word }),
            List(item) => json!({ "type": "array", "items": item.to_json_schema() }),
            IdMap(item) => {
                json!({ "type": "object", "additionalProperties": item.to_json_schema() })
            }
            AnyOf(shapes) => {
                json!({ "anyOf": shapes.iter().map(Self::to_json_schema).collect::<Value>() })
            }
            Table(keys) => {
                let property = |key: &Key| {
                    let mut schema = key.value_type.to_json_schema();
                    schema["description"] = key.description.into();
                    (key.name.to_owned(), schema)
                };
                let required = keys.iter().filter(|key| key.is_required);
                json!({
                    "type": "object",
                    "properties": keys.iter().map(property).collect::<Map<_, _>>(),
                    "required": required.map(|key| key.name).collect::<Value>(),
                    "additionalProperties": false,
                })
            }
        }
    }
}

/// A JSON Schema with which editors can check and complete a scenario.
pub(crate) fn build_scenario_schema() -> Value {
    build_schema("dxpath scenario", SCENARIO)
}

pub(crate) fn build_schema(title: &str, keys: &'static [Key]) -> Value {
    let mut schema = Table(keys).to_json_schema();
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = title.into();
    schema
}
