//! JSON output that preserves infinities and is safe to print to a terminal.

use std::io::{self, Write};

use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde::{Serialize, Serializer};

use super::sanitize::is_unsafe;

/// A number that may be infinite, written `"inf"` or `"-inf"`. serde_json alone writes `null`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct ExtendedReal(pub f64);

impl Serialize for ExtendedReal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            f64::INFINITY => serializer.serialize_str("inf"),
            f64::NEG_INFINITY => serializer.serialize_str("-inf"),
            finite => serializer.serialize_f64(finite),
        }
    }
}

impl<'de> Deserialize<'de> for ExtendedReal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ExtendedRealVisitor).map(Self)
    }
}

struct ExtendedRealVisitor;

impl Visitor<'_> for ExtendedRealVisitor {
    type Value = f64;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a number, \"inf\" or \"-inf\"")
    }

    fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<f64, E> {
        match value {
            "inf" => Ok(f64::INFINITY),
            "-inf" => Ok(f64::NEG_INFINITY),
            _ => Err(E::invalid_value(de::Unexpected::Str(value), &self)),
        }
    }
}

/// Writes `value` as compact JSON on one line, with every terminal control character escaped.
pub(crate) fn write_json(mut writer: impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut json = serde_json::to_string(value)?;
    // JSON itself escapes only the C0 controls. The others can occur only inside a string.
    while let Some(character) = json.chars().find(|&character| is_unsafe(character)) {
        let mut units = [0; 2];
        let units = character.encode_utf16(&mut units).iter();
        let escape: String = units.map(|unit| format!("\\u{unit:04x}")).collect();
        json = json.replace(character, &escape);
    }
    writer.write_all(json.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn infinities_and_controls_round_trip() {
        let value = ("a\u{9b}é".to_owned(), ExtendedReal(f64::NEG_INFINITY));
        let mut written = Vec::new();
        write_json(&mut written, &value).unwrap();
        assert_eq!(written, "[\"a\\u009bé\",\"-inf\"]".as_bytes());
        let parsed: (String, ExtendedReal) = serde_json::from_slice(&written).unwrap();
        assert_eq!(parsed, value);
    }
}
