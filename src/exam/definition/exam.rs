//! The types of a parsed exam.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::tz::TimeZone;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use super::options::{ExamPurpose, Timing, Weights};
use crate::case::{Case, Rules, Visibility};
use crate::exam::file_names::compute_digest;
use crate::input::names;
use crate::scenario::{Patient, PatientError, Scenario};

pub struct Exam {
    /// The stem of its file.
    pub name: String,
    pub title: String,
    pub instructions: Option<String>,
    pub purpose: ExamPurpose,
    /// With no extra time.
    pub timing: Timing,
    /// In which its times are shown.
    pub time_zone: TimeZone,
    /// By folded id.
    pub extra_minutes: HashMap<String, f64>,
    pub visibility: Visibility,
    pub shuffle: bool,
    /// Chooses a study's patients.
    pub seed: u64,
    pub weights: Weights,
    pub pass_mark: Option<f64>,
    pub cases: Vec<CaseDefinition>,
    /// Its own file and those of its scenarios.
    pub files: Vec<PathBuf>,
    /// Changes with the text of its file or of any of its scenarios.
    pub source_digest: [u8; 32],
}

/// A case whose patient is yet to be drawn.
pub struct CaseDefinition {
    pub scenario: Arc<Scenario>,
    /// The id of a listed patient.
    pub patient: Option<String>,
    pub site: Option<usize>,
    pub rules: Rules,
    pub weight: f64,
}

impl CaseDefinition {
    /// Returns whether they differ in nothing but weight.
    pub(crate) fn is_equivalent(&self, other: &Self) -> bool {
        (&self.patient, self.site, &self.rules) == (&other.patient, other.site, &other.rules)
            && (Arc::ptr_eq(&self.scenario, &other.scenario)
                || self.scenario.text == other.scenario.text)
    }

    pub(crate) fn draw_case_at_site(
        &self,
        site: Option<usize>,
        rng: &mut ChaCha8Rng,
    ) -> Result<Case, PatientError> {
        self.create_case(
            self.scenario
                .create_patient(self.patient.as_deref(), site, rng)?,
        )
    }

    pub(crate) fn create_case(&self, patient: Patient) -> Result<Case, PatientError> {
        Case::new(self.scenario.clone(), patient, None, self.rules.clone())
    }
}

impl Exam {
    /// Returns the name of the exam at `path`. Its records have this name unless the file was renamed.
    pub(crate) fn name_from_path(path: &Path) -> String {
        let is_toml = path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
        let name = if is_toml {
            path.file_stem()
        } else {
            path.file_name()
        };
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Returns whether a case's patient is drawn for each candidate, as part of a balanced mix.
    pub(crate) fn is_balanced(&self, case_index: usize) -> bool {
        self.purpose != ExamPurpose::Study && self.cases[case_index].patient.is_none()
    }

    /// Returns the index of the first case that gives candidates the same kind of patient and rules.
    pub(crate) fn find_first_equivalent(&self, case_index: usize) -> usize {
        let is_equivalent = |other: &CaseDefinition| other.is_equivalent(&self.cases[case_index]);
        let first = self.cases[..case_index].iter().position(is_equivalent);
        // Each case of a study has a patient of its own.
        first
            .filter(|_| self.purpose != ExamPurpose::Study)
            .unwrap_or(case_index)
    }

    /// Returns a listed patient, or a study's. A study needs no secret, so that machines agree.
    pub(crate) fn draw_fixed_patient(
        &self,
        case_index: usize,
        rng: &mut ChaCha8Rng,
    ) -> Result<Case, PatientError> {
        let case = &self.cases[case_index];
        if self.purpose != ExamPurpose::Study {
            return case.draw_case_at_site(case.site, rng);
        }
        let seed = compute_digest([self.seed, case_index as u64].map(u64::to_le_bytes));
        case.draw_case_at_site(case.site, &mut ChaCha8Rng::from_seed(seed))
    }

    pub(crate) fn iter_scenarios(&self) -> impl Iterator<Item = &Arc<Scenario>> {
        self.cases.iter().map(|case| &case.scenario)
    }

    pub(crate) fn get_timing(&self, candidate: &str) -> Timing {
        let extra = self.extra_minutes.get(&names::fold_name(candidate));
        Timing {
            extra_minutes: extra.copied().unwrap_or(0.0),
            ..self.timing
        }
    }
}
