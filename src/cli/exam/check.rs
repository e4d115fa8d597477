//! `dxpath exam check`

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use serde_json::json;

use super::print_warnings;
use crate::class::{Catalogue, CatalogueSnapshot, Class, Enrolment};
use crate::cli::ExitStatus;
use crate::cli::output;
use crate::exam::{ClassContext, Exam, ExamPurpose, Simulation, SimulationOptions, Strategy};
use crate::input::names;
use crate::input::table::{IdColumn, Roster};
use crate::presentation::class::describe_withholding;
use crate::presentation::exam::{describe_lint, describe_simulation, list_simulation_warnings};
use crate::presentation::{Block, Document};
use crate::report::terminal;
use crate::scenario::ScenarioCache;
use crate::text;

const MAX_BORDERLINE_ERROR: f64 = 5.0;

/// Validate an exam, and try it on simulated candidates
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath exam check spring.toml
  dxpath exam check spring.toml --borderline 0.7
  dxpath exam check sample --patients 500 --json")]
pub struct Args {
    /// A TOML file, or `sample` or `mock`
    exam: PathBuf,
    /// How many patients to draw for each case [default: up to 240, fewer for a large exam]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=100_000))]
    patients: Option<u32>,
    /// The errors of a candidate who should just pass: small, medium, large, or the standard
    /// deviation of the log of the factor by which they misjudge each likelihood
    #[arg(long, value_name = "SIZE", default_value = "medium", value_parser = parse_error_size)]
    borderline: f64,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

fn parse_error_size(input: &str) -> anyhow::Result<f64> {
    let size = match names::fold_name(input).as_str() {
        "small" => Some(Strategy::SMALL_ERROR),
        "medium" => Some(Strategy::MEDIUM_ERROR),
        "large" => Some(Strategy::LARGE_ERROR),
        number => number.parse().ok(),
    };
    size.filter(|size| (0.0..=MAX_BORDERLINE_ERROR).contains(size))
        .with_context(|| {
            format!("expected small, medium, large or a number from 0 to {MAX_BORDERLINE_ERROR}")
        })
}

/// Validation alone, for `dxpath check`.
pub(crate) fn check_file(path: &Path) -> anyhow::Result<ExitStatus> {
    let exam = Exam::open(path)?;
    print_warnings(lint_exam(&exam, path));
    output::print_result(format!("{}: ok, {}", path.display(), describe_exam(&exam)))?;
    Ok(ExitStatus::Success)
}

/// An unreadable class only omits the warnings that need it.
fn lint_exam(exam: &Exam, path: &Path) -> Vec<String> {
    let (mut context, mut class_warnings) = (ClassContext::default(), None);
    if let Some(class) = Class::from_exam_path(path) {
        let enrolment = Enrolment::read(&class);
        let id_column = enrolment
            .as_ref()
            .map_or(IdColumn::Default, Enrolment::id_column);
        let roster = Roster::read(&class.roster_path(), id_column).ok();
        context.student_ids =
            roster.map(|roster| roster.people.into_iter().map(|person| person.id).collect());
        let catalogue = Catalogue::new(&class, ScenarioCache::default()).refresh(drop);
        context.practice_scenarios.clone_from(&catalogue.scenarios);
        class_warnings = describe_shared_patients(exam, &catalogue);
    }
    let lints = exam.list_lints(&context, Timestamp::now());
    let warnings = lints.iter().map(|lint| describe_lint(lint, exam));
    warnings.chain(class_warnings.unwrap_or_default()).collect()
}

/// Returns the warnings about listed patients and scenarios that other exams of the class use too.
fn describe_shared_patients(exam: &Exam, catalogue: &CatalogueSnapshot) -> Option<Vec<String>> {
    let entry = catalogue
        .exams
        .iter()
        .find(|entry| entry.name() == exam.name)?;
    let withholdings = entry.list_withholdings();
    let mut warnings: Vec<String> = withholdings.iter().map(describe_withholding).collect();
    warnings.extend(entry.conflict.as_ref().map(ToString::to_string));
    if entry.is_mock() || entry.was_released().ok()? {
        return Some(warnings);
    }
    let released = entry
        .find_shared_reservations()
        .filter(|other| !other.is_active());
    warnings.extend(released.map(|other| {
        let name = &other.exam_name;
        format!("the released results of `{name}` have shown one of this exam's listed patients")
    }));
    let mocks = catalogue.exams.iter().filter(|other| other.is_mock());
    let mocks = mocks.filter_map(|other| other.exam.as_ref());
    warnings.extend(
        mocks
            .filter(|mock| exam.shares_scenario_with(mock))
            .map(|mock| format!("the mock `{}` uses one of this exam's scenarios", mock.name)),
    );
    Some(warnings)
}

/// Returns the warnings that `exam check` prints with its default options.
pub(crate) fn collect_warnings(exam: &Exam, path: &Path) -> anyhow::Result<Vec<String>> {
    let simulation = exam
        .get_default_simulation()
        .context("`dxpath exam check` cannot simulate this exam")?;
    Ok([
        list_simulation_warnings(&simulation, exam),
        lint_exam(exam, path),
    ]
    .concat())
}

fn describe_exam(exam: &Exam) -> String {
    let kind = match exam.purpose {
        ExamPurpose::Exam => "an exam",
        ExamPurpose::Mock => "a mock exam",
        ExamPurpose::Study => "a study",
    };
    format!("{kind} of {}", text::format_count(exam.cases.len(), "case"))
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let exam = Exam::open(&args.exam)?;
    let options = SimulationOptions {
        patient_count: args.patients.map(|count| count as usize),
        borderline_error: args.borderline,
    };
    let style = ProgressStyle::with_template("trying patients {wide_bar} {pos}/{len}")?;
    let simulation = Simulation::run(&exam, &options, &ProgressBar::new(0).with_style(style))?;
    let mut warnings = [
        list_simulation_warnings(&simulation, &exam),
        lint_exam(&exam, &args.exam),
    ]
    .concat();
    let verdict = exam.pass_mark.map(|mark| simulation.check_pass_mark(mark));
    let mut errors: Vec<String> = verdict
        .and_then(Result::err)
        .iter()
        .map(ToString::to_string)
        .collect();
    // Nothing depends on passing a mock or a study.
    if exam.purpose != ExamPurpose::Exam {
        warnings.append(&mut errors);
    }
    if args.json {
        output::print_json(&simulation_to_json(&simulation, &exam, &warnings, &errors))?;
    } else {
        let verdict = if errors.is_empty() {
            "is valid"
        } else {
            "is too easy to pass"
        };
        let heading = format!("{} {verdict}: {}.", exam.title, describe_exam(&exam));
        let mut document = Document::from_iter([Block::Paragraph(heading), Block::Break]);
        document.append(describe_simulation(&simulation, &exam));
        // Warnings are what the check is for, so they are results and not messages.
        let warnings = warnings
            .iter()
            .map(|warning| format!("warning: {}", text::sanitize_line(warning)));
        output::print_result(text::join_paragraphs(&[
            terminal::render_lines(&document, terminal::SCREEN_TEXT_WIDTH).to_string(),
            warnings.collect::<Vec<_>>().join("\n"),
        ]))?;
    }
    match errors.first() {
        Some(error) => {
            bail!("{error}. Until then the exam opens only with `dxpath class open --force`")
        }
        None => Ok(ExitStatus::Success),
    }
}

fn simulation_to_json(
    simulation: &Simulation,
    exam: &Exam,
    warnings: &[String],
    errors: &[String],
) -> serde_json::Value {
    let pass_mark = exam.pass_mark.or(simulation.suggest_pass_mark());
    let candidates = simulation.results.iter().map(|result| {
        json!({
            "name": result.candidate.name(),
            "mark": result.mean,
            "spread": result.standard_deviation,
            "pass_probability": pass_mark.map(|mark| result.compute_pass_probability(mark)),
            "cases": result.case_means,
        })
    });
    let reliability = simulation.predict_reliability();
    json!({
        "title": exam.title,
        "candidates": candidates.collect::<Vec<_>>(),
        "patients": simulation.patient_counts,
        "reliability": reliability.coefficient,
        "standard_error": reliability.standard_error,
        "cases_needed": reliability.required_case_count,
        "pass_mark": exam.pass_mark,
        "suggested_pass_mark": simulation.suggest_pass_mark(),
        "warnings": warnings,
        "errors": errors,
    })
}
