//! Drawing the patients and the case order of an attempt.

use std::sync::Arc;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::memo::Memo;
use super::pool::PatientPool;
use crate::case::Case;
use crate::exam::definition::{Exam, PatientIdentity};
use crate::exam::error::ExamError;
use crate::exam::file_names::compute_digest;
use crate::exam::records::{AttemptSettings, MarkingRules};
use crate::input::names;

static POOLS: Memo<Arc<PatientPool>> = Memo::new();

impl Exam {
    /// Returns the settings and the cases of one attempt. A listed patient for whom `was_disclosed`
    /// holds is replaced by one drawn from the model at the same site.
    pub fn draw_attempt(
        &self,
        secret: &str,
        candidate: &str,
        attempt: u32,
        was_disclosed: impl Fn(&PatientIdentity) -> bool,
    ) -> Result<(AttemptSettings, Vec<Case>), ExamError> {
        // A resit has a pool of its own, so that it repeats no patient.
        let pool_seed = compute_digest(["pool", secret, &attempt.to_string()]);
        let pool = POOLS.get_or_compute(compute_digest([pool_seed, self.source_digest]), || {
            Arc::new(PatientPool::new(self, pool_seed))
        });
        let seed = compute_digest([secret, &names::fold_name(candidate), &attempt.to_string()]);
        let mut rng = ChaCha8Rng::from_seed(seed);
        let (strata, mut fingerprints) =
            (pool.assign_strata(self.cases.len(), &mut rng), Vec::new());
        // A later patient is chosen to differ from the earlier ones, so the order must not show.
        let mut draw_order: Vec<usize> = (0..self.cases.len()).collect();
        draw_order.shuffle(&mut rng);
        let mut cases = Vec::with_capacity(self.cases.len());
        for case_index in draw_order {
            let definition = &self.cases[case_index];
            let drawn = if self.is_balanced(case_index) {
                pool.draw_patient(
                    self,
                    case_index,
                    strata[case_index],
                    &mut fingerprints,
                    &mut rng,
                )
            } else {
                self.draw_fixed_patient(case_index, &mut rng)
            };
            let drawn = drawn.and_then(|drawn| {
                if !PatientIdentity::from_case(&drawn)
                    .is_some_and(|patient| was_disclosed(&patient))
                {
                    return Ok(drawn);
                }
                definition.create_case(definition.scenario.create_patient(
                    None,
                    drawn.patient.site,
                    &mut rng,
                )?)
            });
            cases.push((
                case_index,
                drawn.map_err(|cause| ExamError::from_case(case_index, cause))?,
            ));
        }
        cases.sort_by_key(|&(case_index, _)| case_index);

        // From a stream of its own, since how much a patient draws depends on hidden facts.
        let mut order: Vec<usize> = (0..self.cases.len()).collect();
        if self.shuffle {
            order.shuffle(&mut ChaCha8Rng::from_seed(compute_digest([seed])));
        }
        let settings = AttemptSettings {
            name: self.name.clone(),
            title: self.title.clone(),
            purpose: self.purpose,
            attempt,
            marking_rules: MarkingRules::CURRENT,
            timing: self.get_timing(candidate),
            weights: self.weights,
            case_weights: self.cases.iter().map(|case| case.weight).collect(),
            pass_mark: self.pass_mark,
            shuffled: self.shuffle,
            order,
        };
        Ok((settings, cases.into_iter().map(|(_, case)| case).collect()))
    }
}
