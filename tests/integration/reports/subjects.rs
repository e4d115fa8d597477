//! Simulated subjects with known parameters, whose sessions are real logs.

use std::fmt::Write;
use std::sync::Arc;

use dxpath::belief::Belief;
use dxpath::case::{Case, Mode, PatientSelection};
use dxpath::model;
use dxpath::scenario::Scenario;
use dxpath::session::{Command, LogMetadata, LogWriter};
use jiff::{SignedDuration, Timestamp};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::{Distribution, StandardNormal};

#[derive(Clone, Copy)]
pub struct SimulatedSubject {
    /// The exponent of the previous belief.
    pub prior: f64,
    /// The exponent of the likelihood, for a result called `negative` and for any other.
    pub negative: f64,
    pub evidence: f64,
    /// The sd of the error in each log probability, before rounding to whole percents.
    pub noise: f64,
    /// The probability of choosing the best test rather than a random one.
    pub skill: f64,
    pub tests: usize,
}

impl SimulatedSubject {
    pub fn with_evidence_weight(evidence: f64) -> Self {
        Self {
            prior: 1.0,
            negative: evidence,
            evidence,
            noise: 0.2,
            skill: 0.5,
            tests: 4,
        }
    }

    /// The same `seed` gives the same patient and answers. A larger `seed` gives a later timestamp.
    pub fn simulate_session(&self, name: &str, scenario: &Arc<Scenario>, seed: u64) -> LogWriter {
        let choice = PatientSelection {
            seed: Some(seed),
            ..PatientSelection::default()
        };
        let case = Case::draw_patient(scenario.clone(), &choice, Mode::Practice).unwrap();
        let mut now = Timestamp::from_second(1_750_000_000 + 3600 * seed as i64).unwrap();
        let mut log = LogWriter::new(LogMetadata::for_practice(name, now), vec![case]);
        let mut submit = |log: &mut LogWriter, command| {
            now += SignedDuration::from_secs(10);
            log.submit_command(0, command, now).unwrap();
        };
        let mut rng = ChaCha8Rng::seed_from_u64(!seed);
        for _ in 0..self.tests {
            let session = log.recording().first_session();
            let ranked =
                model::rank_tests(session.get_gains(), session.current_workup().unused_tests());
            let random_test = *ranked.choose(&mut rng).unwrap();
            let test = if rng.random_bool(self.skill) {
                ranked[0]
            } else {
                random_test
            };
            submit(&mut log, Command::OrderTest(test));
            let answer = self.simulate_answer(&log, &mut rng);
            submit(&mut log, Command::StateBelief(answer));
        }
        let most_likely = log
            .recording()
            .first_session()
            .current_belief()
            .find_most_likely_diagnosis();
        submit(&mut log, Command::Diagnose(most_likely));
        log
    }

    fn simulate_answer(&self, log: &LogWriter, rng: &mut ChaCha8Rng) -> Belief {
        let session = log.recording().first_session();
        let finding = session.pending_finding().unwrap();
        let result = session.case().scenario.tests[finding.test].format_result(finding.outcome);
        let weight = if result == "negative" {
            self.negative
        } else {
            self.evidence
        };
        let terms = session.current_belief().iter().zip(&finding.log_likelihood);
        let logs = terms.map(|(p, l)| {
            let error: f64 = StandardNormal.sample(rng);
            self.prior * p.ln() + weight * l + self.noise * error
        });
        let exact = Belief::from_log_weights(&logs.collect::<Vec<_>>()).unwrap();
        Belief::from_weights(exact.iter().map(|p| (100.0 * p).round()).collect()).unwrap()
    }
}

/// Returns a synthetic scenario whose tests are all continuous if `measured`, and otherwise binary.
pub fn generate_scenario(diagnoses: usize, tests: usize, measured: bool) -> Arc<Scenario> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut text = "title = \"Simulated\"\nillustrative = true\n".to_owned();
    let total_weight = (diagnoses * (diagnoses + 1) / 2) as f64;
    for diagnosis in 1..=diagnoses {
        let prior = diagnosis as f64 / total_weight;
        writeln!(
            text,
            "[[diagnosis]]\nid = \"d{diagnosis}\"\nprior = {prior}"
        )
        .unwrap();
    }
    for test in 1..=tests {
        writeln!(text, "[[test]]\nid = \"t{test}\"").unwrap();
        for diagnosis in 1..=diagnoses {
            let (level, sd) = (rng.random_range(0.1..0.9), rng.random_range(0.2..0.5));
            if measured {
                writeln!(
                    text,
                    "normal.d{diagnosis} = {{ mean = {level:.2}, sd = {sd:.2} }}"
                )
            } else {
                writeln!(text, "positive.d{diagnosis} = {level:.2}")
            }
            .unwrap();
        }
    }
    Scenario::compile("simulated", &text).unwrap()
}
