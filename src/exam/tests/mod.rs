//! An exam store in a temporary directory, with explicit timestamps.

mod draws;
mod parse;
mod results;
mod rules_1;
mod rules_2;
mod schedule;
mod simulation;

use std::fs;
use std::sync::Arc;

use jiff::Timestamp;
use tempfile::TempDir;

use super::attempt::{Attempt, AttemptState, CandidateExam};
use super::definition::{Exam, is_exam};
use super::error::ExamError;
use super::file_names::to_file_stem;
use super::marking::{
    CaseAnswers, CompletionStatus, ExamResults, MarkPart, MarkedAttempt, MarkingBasis, Scores,
};
use super::records::{ActionLog, ExamAction, ExamEnvironment, ExamStore, MarkingRules, Revision};
use super::simulation::{Candidate, Simulation, SimulationOptions, Strategy, TARGET_RELIABILITY};
use super::time_format::{add_saturating, minutes_to_duration, parse_time};
use crate::progress::SilentProgress;
use crate::scenario::ScenarioCache;
use crate::session::script::{self, ScriptLine};
use crate::session::{CommandError, SessionController};

const NECK_SCENARIO: &str = include_str!("../../../tests/fixtures/neck.toml");
/// Patients with no measurement, so that their marks can be worked out with plain sums.
const PATIENTS: &str = r#"
[[patient]]
id = "b"
diagnosis = "hashimoto"
results = { antibodies = "positive", "needle biopsy" = "negative", consistency = "firm" }
unavailable = ["age"]

[[patient]]
id = "c"
diagnosis = "simple"
results = { antibodies = "negative", "needle biopsy" = "negative", consistency = "soft" }
unavailable = ["age"]
"#;
/// The prior is 10%, and the best plan's expected loss is 4.0127, of which 3.0127 is avoidable.
const EMBOLISM_SCENARIO: &str = include_str!("../../../tests/fixtures/embolism-five-tests.toml");
const CASE: &str = "\n[[case]]\nscenario = 'neck.toml'\npatient = 'b'\n";
const ANSWERS: &str =
    "test antibodies; belief 10 85 5; test needle biopsy; belief 10 90 0; diagnose hashimoto";

/// Minutes after 09:00 UTC on 1 March 2027.
fn timestamp_at(minutes: f64) -> Timestamp {
    add_saturating(
        "2027-03-01T09:00Z".parse().unwrap(),
        minutes_to_duration(minutes),
    )
}

struct ExamFixture {
    directory: TempDir,
    store: ExamStore,
}

impl ExamFixture {
    fn new(exam: &str) -> Self {
        Self::with_environment(exam, ExamEnvironment::Local)
    }

    fn with_environment(exam: &str, environment: ExamEnvironment) -> Self {
        let directory = TempDir::new().unwrap();
        let store = ExamStore::new(
            &directory.path().join("logs"),
            "paper",
            environment,
            ScenarioCache::default(),
        );
        let fixture = Self { directory, store };
        fixture.write_file("neck.toml", &format!("{NECK_SCENARIO}{PATIENTS}"));
        fixture.write_file("embolism.toml", EMBOLISM_SCENARIO);
        fixture.write_file("paper.toml", exam);
        fixture
    }

    fn write_file(&self, name: &str, text: &str) {
        fs::write(self.directory.path().join(name), text).unwrap();
    }

    fn load_exam(&self) -> Result<Arc<Exam>, ExamError> {
        Exam::open(&self.directory.path().join("paper.toml"))
    }

    fn for_candidate(&self, candidate: &str) -> CandidateExam {
        self.store
            .for_candidate(Some(self.load_exam().unwrap()), candidate)
    }

    fn get_state(&self, candidate: &str, minute: f64) -> AttemptState {
        self.for_candidate(candidate)
            .get_status(timestamp_at(minute))
            .unwrap()
            .state
    }

    fn get_deadline(&self, candidate: &str) -> Option<Timestamp> {
        self.for_candidate(candidate)
            .get_status(timestamp_at(0.0))
            .unwrap()
            .deadline
    }

    /// Starts or resumes an attempt, and gives these commands, which `;` separates.
    fn submit_answers(
        &self,
        candidate: &str,
        minute: f64,
        commands: &str,
    ) -> Result<(), CommandError> {
        submit_commands(
            &mut self
                .for_candidate(candidate)
                .start_or_resume(timestamp_at(minute))
                .unwrap(),
            minute,
            commands,
        )
    }

    fn record_action(&self, minute: f64, action: ExamAction) {
        self.store
            .record_action(action, timestamp_at(minute))
            .unwrap();
    }

    fn compute_results(&self) -> ExamResults {
        let action_log = self.store.load_action_log().unwrap();
        ExamResults::compute(
            &self.store,
            &action_log,
            None,
            &SilentProgress,
            timestamp_at(1000.0),
        )
        .unwrap()
    }

    /// Writes the header of an attempt as an earlier release did.
    fn start_under_rules_1(&self, candidate: &str) {
        let (mut settings, cases) = self
            .load_exam()
            .unwrap()
            .draw_attempt("", candidate, 1, |_| false)
            .unwrap();
        settings.marking_rules = MarkingRules::V1;
        let metadata = crate::session::LogMetadata {
            subject: candidate.to_owned(),
            started: timestamp_at(0.0),
            exam: Some(settings.to_json()),
        };
        self.store.get_or_create_secret().unwrap();
        let mut log = crate::session::LogWriter::new(metadata, cases);
        log.save(
            &self.store.get_log_path(candidate, 1),
            crate::storage::OverwritePolicy::Keep,
        )
        .unwrap();
    }

    fn render_feedback(&self, candidate: &str) -> String {
        let results = self.compute_results();
        let result = results.find_candidate(candidate).unwrap();
        let page = crate::presentation::exam::build_feedback_page(result, &result.attempts[0]);
        crate::report::terminal::render_lines(&page.main.body, usize::MAX).to_string()
    }

    fn list_warnings(&self) -> Vec<String> {
        let warnings = self.compute_results().warnings;
        warnings.iter().map(ToString::to_string).collect()
    }

    fn get_marked_attempt(&self, candidate: &str) -> MarkedAttempt {
        self.compute_results()
            .find_candidate(candidate)
            .unwrap()
            .counted_attempt()
            .unwrap()
            .clone()
    }
}

fn submit_commands(attempt: &mut Attempt, minute: f64, commands: &str) -> Result<(), CommandError> {
    for line in commands.split(';') {
        if let ScriptLine::Command(command) = script::parse_line(line, &attempt.get_view()).unwrap()
        {
            attempt.submit_command(command, timestamp_at(minute))?;
        }
    }
    Ok(())
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() < 1e-8,
        "{actual} is not {expected}"
    );
}
