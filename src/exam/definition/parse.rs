//! Parses an exam's file, and reports all its errors at once.

use std::collections::HashMap;

use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use toml::de::DeValue;

use super::exam::Exam;
use super::options::{ExamPurpose, Timing, Weights};
use super::parse_case::{MAX_WEIGHT, ScenarioLoader, parse_case, parse_integer, parse_threshold};
use super::schema::{CASE_KEYS, EXAM_KEYS, FORMAT_VERSION, MAX_CASES, WEIGHT_KEYS};
use crate::case::Visibility;
use crate::exam::error::ExamParseError;
use crate::exam::file_names::compute_digest;
use crate::exam::time_format::{MAX_MINUTES, find_zone, parse_zoned_time};
use crate::input::names;
use crate::input::toml_reader::{self, Fields, Item, collect_all};
use crate::scenario::keys;
use crate::text;

/// `directory` is where its scenarios' files are; a built-in exam has none.
pub(crate) fn parse_exam(
    path: &Path,
    directory: Option<&Path>,
    source: &str,
) -> Result<Exam, ExamParseError> {
    let mut loader = ScenarioLoader {
        // With an empty directory, a scenario called `-` would be read from standard input.
        directory: directory.map(|directory| {
            if directory == Path::new("") {
                Path::new(".")
            } else {
                directory
            }
        }),
        files: directory.map(|_| path.to_owned()).into_iter().collect(),
        ..ScenarioLoader::default()
    };
    let build = |root: Item| parse_root(Exam::name_from_path(path), source, root, &mut loader);
    toml_reader::read_document(&path.display().to_string(), source, build).map_err(|exam_errors| {
        ExamParseError {
            exam_errors,
            scenario_errors: loader.errors,
        }
    })
}

fn parse_root(name: String, source: &str, root: Item, loader: &mut ScenarioLoader) -> Option<Exam> {
    root.check_format("exam", FORMAT_VERSION)?;
    if root.read_entries()?.any(|item| item.key == "diagnosis") {
        return root.fail(
            "this is a scenario, not an exam",
            "start an exam with `dxpath exam new -o FILE`",
        );
    }
    let fields = root.read_fields(keys::list_names(EXAM_KEYS))?;
    let flag = |key| {
        fields
            .get(key)
            .and_then(|item| item.read_bool())
            .unwrap_or(false)
    };
    let purpose = match (flag("study"), flag("mock")) {
        (true, true) => fields
            .get("mock")?
            .fail("a study cannot be a mock as well", "keep one of the two")?,
        (true, false) => ExamPurpose::Study,
        (false, true) => ExamPurpose::Mock,
        (false, false) => ExamPurpose::Exam,
    };
    let seed = fields.get("seed").and_then(|item| match purpose {
        ExamPurpose::Study => parse_integer(item, 0),
        _ => item.fail(
            "only a study takes a `seed`",
            "an exam draws its patients from a secret of its own",
        ),
    });
    let visibility = fields
        .get("show")
        .and_then(parse_visibility)
        .unwrap_or(Visibility {
            prior: true,
            likelihoods: true,
        });
    let weights = fields
        .get("weights")
        .and_then(parse_weights)
        .unwrap_or_default();
    let default_threshold = parse_threshold(&fields);
    let (timing, zone) = parse_timing(&fields);
    let is_mark = |mark| (0.0..=100.0).contains(&mark);
    let mut exam = Exam {
        title: fields
            .read_line("title")
            .unwrap_or_else(|| text::sanitize_line(&name).into_owned()),
        instructions: fields.read_multiline("instructions"),
        extra_minutes: fields
            .get("extra_minutes")
            .and_then(parse_extra_minutes)
            .unwrap_or_default(),
        shuffle: flag("shuffle"),
        seed: seed.unwrap_or(0) as u64,
        pass_mark: fields
            .get("pass_mark")
            .and_then(|item| item.read_number(is_mark, "from 0 to 100")),
        cases: Vec::new(),
        files: Vec::new(),
        source_digest: [0; 32],
        name,
        purpose,
        timing,
        time_zone: zone,
        visibility,
        weights,
    };
    let cases = fields.read_tables("case", keys::list_names(CASE_KEYS), MAX_CASES)?;
    if cases.is_empty() {
        return fields.report_missing(
            "a [[case]]",
            "add one, with a line such as `scenario = \"goitre\"` under it",
        );
    }
    exam.cases = collect_all(
        cases
            .iter()
            .map(|fields| parse_case(fields, &exam, default_threshold, loader)),
    )?;
    exam.files = std::mem::take(&mut loader.files);
    // Each scenario is hashed once, however many cases use it.
    let mut sources: Vec<&str> = loader
        .loaded
        .values()
        .flatten()
        .map(|scenario| &*scenario.text)
        .collect();
    sources.sort_unstable();
    exam.source_digest = compute_digest([source].into_iter().chain(sources));
    Some(exam)
}

fn parse_visibility(item: Item) -> Option<Visibility> {
    let parse_entry = |item: Item| {
        let found = names::find_name_index("figure", item.read_text()?, ["prior", "likelihoods"]);
        found.map_or_else(|error| item.fail(error.to_string(), ""), Some)
    };
    let shown = item.read_each(parse_entry)?;
    Some(Visibility {
        prior: shown.contains(&0),
        likelihoods: shown.contains(&1),
    })
}

fn parse_weights(item: Item) -> Option<Weights> {
    let fields = item.read_fields(keys::list_names(WEIGHT_KEYS))?;
    let read = |item: Item| {
        item.read_number(
            |weight| (0.0..=MAX_WEIGHT).contains(&weight),
            "from 0 to a million",
        )
    };
    let given = keys::list_names(WEIGHT_KEYS).map(|key| {
        fields
            .get(key)
            .map_or(Some(None), |item| read(item).map(Some))
    });
    let given = collect_all(given)?;
    let sum: f64 = given.iter().flatten().sum();
    let is_complete = [1.0, 100.0]
        .iter()
        .any(|total| (sum / total - 1.0).abs() < 1e-6);
    if given.contains(&None) && !is_complete {
        return item.fail(
            "`weights` leaves a part out",
            "give `choice`, `inference` and `decision`, with 0 for one that should not count",
        );
    }
    if sum == 0.0 {
        return item.fail(
            "the weights are all zero",
            "give at least one part some weight",
        );
    }
    let [choice, inference, decision] = [0, 1, 2].map(|part| given[part].unwrap_or(0.0));
    Some(Weights {
        choice,
        inference,
        decision,
    })
}

fn parse_timing(fields: &Fields) -> (Timing, TimeZone) {
    let named_zone = fields.get("timezone").map(|item| {
        let zone = item
            .read_text()
            .and_then(|name| match find_zone(name, &TimeZone::system()) {
                Some(zone) => Some(zone),
                None => item.fail(
                    format!("there is no time zone {}", text::quote_text(name)),
                    "give a name such as \"Europe/London\" or \"America/New_York\"",
                ),
            });
        zone.unwrap_or(TimeZone::UTC)
    });
    let time = |key| -> Option<(Timestamp, TimeZone)> {
        let item = fields.get(key)?;
        let input = match item.value() {
            DeValue::Datetime(time) => time.to_string(),
            DeValue::String(time) => time.to_string(),
            _ => String::new(),
        };
        let help = "write 2027-03-01T09:00:00+01:00, or 2027-03-01T09:00:00 with a line such as `timezone = \"Europe/Paris\"`";
        parse_zoned_time(&input, named_zone.as_ref())
            .map_or_else(|error| item.fail(format!("`{key}` {error}"), help), Some)
    };
    let (opens, closes) = (time("opens"), time("closes"));
    let is_limit = |minutes| minutes > 0.0 && minutes <= MAX_MINUTES;
    let timing = Timing {
        opens: opens.as_ref().map(|(time, _)| *time),
        closes: closes.as_ref().map(|(time, _)| *time),
        minutes: fields
            .get("minutes")
            .and_then(|item| item.read_number(is_limit, "above zero, and at most a year")),
        extra_minutes: 0.0,
    };
    if let (Some(opens), Some(closes), Some(item)) =
        (timing.opens, timing.closes, fields.get("closes"))
        && closes <= opens
    {
        item.report_error(
            "the exam closes before it opens",
            "`closes` must be later than `opens`",
        );
    }
    let zone = named_zone.or(closes.or(opens).map(|(_, zone)| zone));
    (timing, zone.unwrap_or_else(TimeZone::system))
}

fn parse_extra_minutes(item: Item) -> Option<HashMap<String, f64>> {
    let mut extra = HashMap::new();
    for entry in item.read_entries()? {
        if entry.value().is_table() {
            entry.report_key_error(
                "an id with a dot in it needs quotes",
                "write it like \"ann.lee\" = 10",
            );
            continue;
        }
        let minutes = entry.read_number(
            |minutes| (0.0..=MAX_MINUTES).contains(&minutes),
            "in minutes, and not negative",
        );
        if extra
            .insert(names::fold_name(entry.key), minutes.unwrap_or(0.0))
            .is_some()
        {
            entry.report_key_error(
                "this candidate is listed twice",
                "ids are the same whatever their letter case",
            );
        }
    }
    Some(extra)
}
