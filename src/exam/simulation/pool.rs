//! Balanced draws: patients by the conclusion of their ideal path, preferring those who tell
//! reasoning from shortcuts.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::Mutex;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;

use super::assessment::{Assessment, Fingerprint};
use super::memo::Memo;
use super::patient::{SimulatedPatient, derive_rng};
use super::strategy::Strategy;
use crate::case::Case;
use crate::exam::definition::{CaseDefinition, Exam};
use crate::model;
use crate::scenario::PatientError;

/// A patient is accepted at once if their weakness is at most this.
const MAX_WEAKNESS: f64 = 35.0;
/// Added to the weakness of a patient whose results repeat those of another in the attempt.
const REPETITION_PENALTY: f64 = 40.0;
/// A conclusion that fewer of the surveyed patients reach is left out of the mix.
const MIN_CONCLUSION_FRACTION: f64 = 0.06;
/// With more tests than these, one patient takes milliseconds to assess.
const MAX_CHEAP_PLANNED_TESTS: usize = 10;
const MAX_CHEAP_TESTS: usize = 64;

/// Bounds on the work of a draw. They never depend on time, so draws repeat.
#[derive(Clone, Copy)]
struct DrawLimits {
    survey_size: usize,
    /// The distinct patients for each diagnosis, which all candidates share; `None` for no limit.
    variant_count: Option<usize>,
    max_tries: usize,
    /// The patients with the right conclusion among which the least weak is taken.
    max_matches: usize,
}

const CHEAP_LIMITS: DrawLimits = DrawLimits {
    survey_size: 96,
    variant_count: None,
    max_tries: 128,
    max_matches: 12,
};
const COSTLY_LIMITS: DrawLimits = DrawLimits {
    survey_size: 32,
    variant_count: Some(128),
    max_tries: 32,
    max_matches: 3,
};

impl CaseDefinition {
    /// Returns whether its states take milliseconds each to evaluate.
    pub(crate) fn is_costly(&self) -> bool {
        let tests = self
            .scenario
            .tests
            .iter()
            .filter(|test| !test.is_presenting);
        if self.scenario.actions.is_empty() {
            return tests.count() > MAX_CHEAP_TESTS;
        }
        let is_measured = |test: &crate::scenario::Test| {
            matches!(test.kind, crate::scenario::TestKind::Measured { .. })
        };
        tests.clone().count() > MAX_CHEAP_PLANNED_TESTS || tests.into_iter().any(is_measured)
    }

    fn get_draw_limits(&self) -> DrawLimits {
        if self.is_costly() {
            COSTLY_LIMITS
        } else {
            CHEAP_LIMITS
        }
    }

    /// Returns the prior of `diagnosis` at each site that the case may be set at.
    fn list_site_priors(&self, diagnosis: usize) -> (Vec<Option<usize>>, Vec<f64>) {
        let sites: Vec<Option<usize>> = match (self.site, self.scenario.sites.len()) {
            (None, site_count @ 1..) => (0..site_count).map(Some).collect(),
            (site, _) => vec![site],
        };
        let priors = sites
            .iter()
            .map(|&site| self.scenario.get_prior(site)[diagnosis])
            .collect();
        (sites, priors)
    }

    fn list_possible_diagnoses(&self) -> Vec<usize> {
        let is_possible = |&diagnosis: &usize| {
            self.list_site_priors(diagnosis)
                .1
                .iter()
                .any(|&prior| prior > 0.0)
        };
        (0..self.scenario.diagnoses.len())
            .filter(is_possible)
            .collect()
    }

    /// `diagnosis` is one of [`Self::list_possible_diagnoses`].
    fn draw_with_diagnosis(
        &self,
        diagnosis: usize,
        rng: &mut ChaCha8Rng,
    ) -> Result<Case, PatientError> {
        let (sites, priors) = self.list_site_priors(diagnosis);
        let site = sites[model::sample_index(&priors, rng)];
        self.create_case(
            self.scenario
                .create_patient_with_diagnosis(diagnosis, site, rng)?,
        )
    }
}

/// The patients whose ideal path ends in one conclusion.
pub struct Stratum {
    conclusion: usize,
    /// The true diagnoses of those in the survey, with repeats.
    diagnoses: Vec<usize>,
}

/// The cases of an exam that draw their patients from one scenario.
struct CaseGroup {
    case_indices: Vec<usize>,
    /// The commonest first. Empty for a single case, which has no mix.
    strata: Vec<Stratum>,
}

static GROUPS: Memo<Arc<[CaseGroup]>> = Memo::new();

/// A case index, a diagnosis and a variant.
type PatientKey = [usize; 3];

/// Draws the patients of one exam's attempts. Candidates share its work.
pub struct PatientPool {
    seed: [u8; 32],
    groups: Arc<[CaseGroup]>,
    assessments: Mutex<HashMap<PatientKey, Assessment>>,
}

impl PatientPool {
    /// The mix depends only on `exam`, and the patients also on `seed`.
    pub fn new(exam: &Exam, seed: [u8; 32]) -> Self {
        Self {
            seed,
            groups: GROUPS.get_or_compute(exam.source_digest, || group_cases(exam)),
            assessments: Mutex::default(),
        }
    }

    /// Returns the strata from which a case's patient may come; none if it is not balanced.
    pub(crate) fn get_strata(&self, case_index: usize) -> &[Stratum] {
        self.find_group(case_index)
            .map_or(&[], |group| &group.strata)
    }

    /// Returns the number of cases that are balanced together with this one, itself included.
    pub(crate) fn count_group_cases(&self, case_index: usize) -> usize {
        self.find_group(case_index)
            .map_or(1, |group| group.case_indices.len())
    }

    fn find_group(&self, case_index: usize) -> Option<&CaseGroup> {
        self.groups
            .iter()
            .find(|group| group.case_indices.contains(&case_index))
    }

    /// Returns each case's index into its strata. The counts are the same in every attempt, unless
    /// a scenario has fewer cases than conclusions.
    pub(crate) fn assign_strata(&self, case_count: usize, rng: &mut ChaCha8Rng) -> Vec<usize> {
        let mut assigned = vec![0; case_count];
        for CaseGroup {
            case_indices,
            strata,
        } in self.groups.iter().filter(|group| !group.strata.is_empty())
        {
            let slots = 0..case_indices.len().max(strata.len());
            let mut slots: Vec<usize> = slots.map(|slot| slot % strata.len()).collect();
            slots.shuffle(rng);
            case_indices
                .iter()
                .zip(slots)
                .for_each(|(&index, slot)| assigned[index] = slot);
        }
        assigned
    }

    /// Draws a patient for a case, from the stratum of `stratum_index` if it has strata.
    /// `fingerprints` holds those of the attempt's earlier patients, and gains this one's.
    pub fn draw_patient(
        &self,
        exam: &Exam,
        case_index: usize,
        stratum_index: usize,
        fingerprints: &mut Vec<Fingerprint>,
        rng: &mut ChaCha8Rng,
    ) -> Result<Case, PatientError> {
        let definition = &exam.cases[case_index];
        let (limits, stratum) = (
            definition.get_draw_limits(),
            self.get_strata(case_index).get(stratum_index),
        );
        let possible = definition.list_possible_diagnoses();
        let mut diagnoses = stratum
            .map(|stratum| stratum.diagnoses.clone())
            .unwrap_or_default();
        diagnoses.retain(|diagnosis| possible.contains(diagnosis));
        if diagnoses.is_empty() {
            // Fixed before the search, which would otherwise favour the diagnosis that is hardest.
            diagnoses.extend(possible.choose(rng));
        }
        let mut best: Option<((bool, f64), Case, Fingerprint)> = None;
        let mut match_count = 0;
        for _ in 0..limits.max_tries {
            let diagnosis = *diagnoses
                .choose(rng)
                .ok_or(PatientError::ImpossibleDiagnosis)?;
            let variant =
                rng.random_range(..limits.variant_count.map_or(u32::MAX, |count| count as u32));
            let key = [
                exam.find_first_equivalent(case_index),
                diagnosis,
                variant as usize,
            ];
            let case =
                definition.draw_with_diagnosis(diagnosis, &mut derive_rng(&self.seed, &key))?;
            let cached = self.assessments.lock().get(&key).copied();
            let assessment = cached.unwrap_or_else(|| {
                Assessment::compute(case.clone(), exam.weights, definition.is_costly())
            });
            if limits.variant_count.is_some() {
                self.assessments.lock().insert(key, assessment);
            }
            let is_match =
                stratum.is_none_or(|stratum| stratum.conclusion == assessment.conclusion);
            let penalty = if fingerprints.contains(&assessment.fingerprint) {
                REPETITION_PENALTY
            } else {
                0.0
            };
            let rank = (!is_match, assessment.weakness + penalty);
            if best
                .as_ref()
                .is_none_or(|(best_rank, ..)| rank < *best_rank)
            {
                best = Some((rank, case, assessment.fingerprint));
            }
            match_count += usize::from(is_match);
            if is_match && (rank.1 <= MAX_WEAKNESS || match_count == limits.max_matches) {
                break;
            }
        }
        let (_, case, fingerprint) = best.ok_or(PatientError::ImpossibleDiagnosis)?;
        fingerprints.push(fingerprint);
        Ok(case)
    }
}

fn group_cases(exam: &Exam) -> Arc<[CaseGroup]> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, case) in exam
        .cases
        .iter()
        .enumerate()
        .filter(|&(index, _)| exam.is_balanced(index))
    {
        let is_member =
            |group: &&mut Vec<usize>| exam.cases[group[0]].scenario.text == case.scenario.text;
        match groups.iter_mut().find(is_member) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    let survey = |case_indices: Vec<usize>| CaseGroup {
        strata: survey_conclusions(exam, &case_indices),
        case_indices,
    };
    groups.into_iter().map(survey).collect()
}

/// Finds the conclusions that the cases reach, with every diagnosis equally frequent.
fn survey_conclusions(exam: &Exam, case_indices: &[usize]) -> Vec<Stratum> {
    if case_indices.len() == 1 {
        return Vec::new();
    }
    let survey_size = exam.cases[case_indices[0]].get_draw_limits().survey_size;
    let conclude = |index: usize| {
        let mut rng = derive_rng(b"survey", &[index]);
        let definition = &exam.cases[*case_indices.choose(&mut rng)?];
        let diagnoses = definition.list_possible_diagnoses();
        let diagnosis = diagnoses[index.checked_rem(diagnoses.len())?];
        let case = definition.draw_with_diagnosis(diagnosis, &mut rng).ok()?;
        let (_, answers) = Strategy::IDEAL
            .simulate_answers(&mut SimulatedPatient::new(case, exam.weights), &mut rng);
        Some((answers.get_conclusion()?, diagnosis))
    };
    let surveyed: Vec<(usize, usize)> = (0..survey_size)
        .into_par_iter()
        .filter_map(conclude)
        .collect();
    let mut by_conclusion: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (conclusion, diagnosis) in surveyed {
        by_conclusion.entry(conclusion).or_default().push(diagnosis);
    }
    let mut strata: Vec<Stratum> = by_conclusion
        .into_iter()
        .map(|(conclusion, diagnoses)| Stratum {
            conclusion,
            diagnoses,
        })
        .collect();
    strata.sort_by_key(|stratum| std::cmp::Reverse(stratum.diagnoses.len()));
    // With dozens of conclusions all are rare, and no mix is needed.
    strata.retain(|stratum| {
        stratum.diagnoses.len() as f64 >= MIN_CONCLUSION_FRACTION * survey_size as f64
    });
    let covered_count: usize = strata.iter().map(|stratum| stratum.diagnoses.len()).sum();
    if 2 * covered_count < survey_size {
        Vec::new()
    } else {
        strata
    }
}
