//! Columns that a fit excludes, and why.

use std::fmt;

use serde::{Serialize, Serializer};

use super::columns::MAX_LEVELS;
use crate::text;

#[derive(Clone, Debug, Serialize)]
pub struct ExcludedColumn {
    pub column: String,
    pub reason: ExclusionReason,
    /// Whether `--keep` would include the column.
    #[serde(skip)]
    pub is_overridable: bool,
}

/// Its `Display` form is stored in the scenario's header comment and in `--json`.
#[derive(Clone, Debug, PartialEq)]
pub enum ExclusionReason {
    Empty,
    Constant,
    /// One distinct value, and blanks.
    SingleValue,
    NearlyConstant,
    Dates,
    Identifier,
    SiteNumber,
    FreeText {
        value_count: usize,
    },
    TooManyLevels {
        level_count: usize,
    },
    ConstantWithinSite,
    MissingnessPredictsDiagnosis {
        accuracy: f64,
    },
    MissingnessIdentifies {
        diagnosis: String,
    },
    ValuesPredictDiagnosis {
        accuracy: f64,
    },
    ValuesIdentify {
        diagnosis: String,
    },
}

impl fmt::Display for ExclusionReason {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Empty => write!(out, "it is empty"),
            Self::Constant => write!(out, "it is the same for every patient"),
            Self::SingleValue => write!(
                out,
                "it has only one value; if a blank means no, fill that in"
            ),
            Self::NearlyConstant => write!(out, "its values differ by under a millionth"),
            Self::Dates => write!(out, "it holds dates"),
            Self::Identifier => write!(out, "it is an id"),
            Self::SiteNumber => write!(out, "it numbers places; --site would use it"),
            Self::FreeText { value_count } => write!(
                out,
                "its {value_count} different values look like ids or free text"
            ),
            Self::TooManyLevels { level_count } => write!(
                out,
                "it has {level_count} different words, and the limit is {MAX_LEVELS}"
            ),
            Self::ConstantWithinSite => {
                write!(out, "it describes the site, which the prior covers")
            }
            Self::MissingnessPredictsDiagnosis { accuracy } => write!(
                out,
                "whether it is blank gives the diagnosis of {} of patients",
                text::format_percent(*accuracy)
            ),
            Self::MissingnessIdentifies { diagnosis } => write!(
                out,
                "whether it is blank marks the patients with `{}`",
                text::sanitize_line(diagnosis)
            ),
            Self::ValuesPredictDiagnosis { accuracy } => write!(
                out,
                "it gives the diagnosis of {} of patients",
                text::format_percent(*accuracy)
            ),
            Self::ValuesIdentify { diagnosis } => write!(
                out,
                "it marks the patients with `{}`",
                text::sanitize_line(diagnosis)
            ),
        }
    }
}

impl Serialize for ExclusionReason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
