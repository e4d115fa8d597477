//! A result as logs and `--json` store it.

use serde_json::Value;

use super::error::DecodeError;
use crate::input::names;
use crate::model::Outcome;
use crate::scenario::{Test, TestKind};

/// A result in JSON: its name, or the measurement.
pub(crate) fn serialize_outcome(test: &Test, outcome: Outcome) -> Value {
    match (outcome, &test.kind) {
        (Outcome::Value(value), _) => value.into(),
        (Outcome::Level(level), TestKind::Discrete { results }) => results[level].as_str().into(),
        (Outcome::Level(_), TestKind::Measured { .. }) => Value::Null,
    }
}

pub(crate) fn deserialize_outcome(test: &Test, stored: &Value) -> Result<Outcome, DecodeError> {
    match (&test.kind, stored.as_str(), stored.as_f64()) {
        (TestKind::Discrete { results }, Some(name), _) => Ok(Outcome::Level(
            names::find_name_index("result", name, results.iter().map(String::as_str))?,
        )),
        (TestKind::Measured { .. }, _, Some(value)) => Ok(Outcome::Value(value)),
        _ => Err(DecodeError::InvalidResult {
            test_id: test.id.clone(),
            result: stored.clone(),
        }),
    }
}
