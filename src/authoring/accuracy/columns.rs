//! Recognition of a table's columns under their usual spellings.

use std::collections::HashMap;

use super::error::AccuracyImportError;
use crate::input::table::Table;
use crate::text;

const MAX_LISTED_COLUMNS: usize = 12;

/// Guides detection of the separator, sheet and header row.
pub(crate) const COMMON_HEADINGS: [&str; 10] = [
    "finding",
    "test",
    "diagnosis",
    "condition",
    "disease",
    "sensitivity",
    "specificity",
    "LR+",
    "LR-",
    "LR",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Finding,
    Diagnosis,
    Sensitivity,
    Specificity,
    LrPositive,
    LrNegative,
    Result,
    Frequency,
    Category,
    Cost,
    Harm,
    Source,
}

/// Normalised headings. Where a table has several of one field, the earliest group here is used.
#[rustfmt::skip]
const SPELLINGS: [(Field, &[&str]); 12] = [
    (Field::Finding, &["finding findings clinicalfinding", "test tests testname indextest diagnostictest", "sign symptom signsymptom symptomsign signorsymptom symptomorsign feature clinicalfeature investigation predictor"]),
    (Field::Diagnosis, &["diagnosis diagnoses dx", "condition targetcondition disease disorder targetdisorder target"]),
    (Field::Sensitivity, &["sensitivity sens sn se tpr true+rate"]),
    (Field::Specificity, &["specificity spec sp tnr true-rate"]),
    (Field::LrPositive, &["lr+ +lr plr lrp lrif+ lrifpresent lrpresent", "lr"]),
    (Field::LrNegative, &["lr- -lr nlr lrn lrif- lrifabsent lrabsent"]),
    (Field::Result, &["result results testresult", "level band stratum"]),
    (Field::Frequency, &["frequency freq", "proportion share"]),
    (Field::Category, &["category", "type kind group"]),
    (Field::Cost, &["cost costs price"]),
    (Field::Harm, &["harm harms"]),
    (Field::Source, &["citation reference references ref", "source sources", "study"]),
];

/// Reduces `Positive likelihood ratio`, `LR (+)` and `lr_pos` to `+lr` or `lr+`.
fn normalize_heading(heading: &str) -> String {
    let mut heading = heading
        .to_lowercase()
        .replace(['−', '–', '—', '‐', '‑', '⁻'], "-")
        .replace('⁺', "+");
    // A bracketed unit or annotation is dropped, but not a bracketed sign.
    if let Some((name, annotation)) = heading.split_once(['(', '['])
        && !["+", "-", "pos", "neg"]
            .iter()
            .any(|sign| annotation.trim_start().starts_with(sign))
    {
        heading = name.to_owned();
    }
    let letters = heading.chars().map(text::to_half_width);
    let mut heading: String = letters
        .filter(|c| c.is_alphanumeric() || matches!(c, '+' | '-'))
        .collect();
    if !heading.starts_with('-') && !heading.ends_with('-') && !heading.contains("-ve") {
        heading = heading.replace('-', "");
    }
    #[rustfmt::skip]
    let replacements = [
        ("likelihoodratio", "lr"), ("positive", "+"), ("negative", "-"), ("+ve", "+"), ("-ve", "-"),
        ("pos", "+"), ("neg", "-"), ("plus", "+"), ("minus", "-"), ("percent", ""),
    ];
    replacements
        .iter()
        .fold(heading, |heading, (from, to)| heading.replace(from, to))
}

/// The index of each field's column.
pub struct Columns(HashMap<Field, usize>);

impl Columns {
    pub(crate) fn from_table(table: &Table) -> Result<Self, AccuracyImportError> {
        let headings = Vec::from_iter(
            table
                .header
                .iter()
                .map(|heading| normalize_heading(heading)),
        );
        let mut columns = HashMap::new();
        for (field, groups) in SPELLINGS {
            let list_matches = |group: &&str| {
                let is_match =
                    |&column: &usize| group.split(' ').any(|name| name == headings[column]);
                Vec::from_iter((0..headings.len()).filter(is_match))
            };
            match groups
                .iter()
                .map(list_matches)
                .find(|matches| !matches.is_empty())
                .as_deref()
            {
                Some(&[column]) => columns.insert(field, column),
                Some(&[first, second, ..]) => {
                    return Err(AccuracyImportError::DuplicateColumn {
                        file: table.name.clone(),
                        first: table.header[first].clone(),
                        second: table.header[second].clone(),
                    });
                }
                _ => None,
            };
        }
        let has = |field| columns.contains_key(&field);
        let has_rates = has(Field::Sensitivity) && has(Field::Specificity);
        let missing = if !has(Field::Finding) {
            "the finding"
        } else if !(has_rates || has(Field::LrPositive) || has(Field::LrNegative)) {
            "likelihood ratios, or for both sensitivity and specificity"
        } else {
            return Ok(Self(columns));
        };
        Err(build_missing_column_error(table, missing))
    }

    pub fn get(&self, field: Field) -> Option<usize> {
        self.0.get(&field).copied()
    }

    pub(crate) fn describe_unused(&self, table: &Table) -> Option<String> {
        let unused =
            (0..table.header.len()).filter(|column| !self.0.values().any(|used| used == column));
        let unused = Vec::from_iter(unused.map(|column| text::quote_text(&table.header[column])));
        let list = text::format_truncated_list(&unused, MAX_LISTED_COLUMNS);
        (!unused.is_empty()).then(|| format!("Columns not used: {list}."))
    }
}

pub(crate) fn build_missing_column_error(
    table: &Table,
    missing: &'static str,
) -> AccuracyImportError {
    let headings = Vec::from_iter(table.header.iter().map(|heading| text::quote_text(heading)));
    AccuracyImportError::MissingColumn {
        file: table.name.clone(),
        missing,
        found: text::format_truncated_list(&headings, MAX_LISTED_COLUMNS),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_of_ratios_are_recognised() {
        for (positive, negative) in [
            ("LR+", "LR−"),
            ("+LR", "–LR"),
            ("LR (+)", "LR (-)"),
            ("lr_positive", "lr_negative"),
            ("LR-pos", "LR-neg"),
            ("LR +ve", "LR -ve"),
            ("PLR", "NLR"),
            ("Positive likelihood ratio", "Likelihood ratio (negative)"),
            ("LR+ (pooled)", "LR- (pooled)"),
        ] {
            let table = Table::from_rows("t", ["Sign", negative, positive], [["a", "0.5", "2"]]);
            let columns = Columns::from_table(&table).unwrap();
            let found = [Field::LrPositive, Field::LrNegative].map(|field| columns.get(field));
            assert_eq!(found, [Some(2), Some(1)], "{positive}, {negative}");
        }
    }
}
