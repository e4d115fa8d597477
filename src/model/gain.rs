//! The expected gain of every test, from gain tables that are cached by group.

use super::evidence::Evidence;
use super::gain_table::{self, GainTable};
use super::inference::Model;
use crate::belief::Belief;

impl Model {
    /// Returns Lindley's expected gain of each test at `belief`, in nats. It is zero for observed
    /// tests.
    pub fn compute_gains(&self, evidence: &Evidence, belief: &Belief) -> Vec<f64> {
        let diagnosis_count = self.prior().len();
        let (unconditioned_gains, offsets) = self.unconditioned_gains.get_or_init(|| {
            let (mut gain_table, mut offsets) = (GainTable::default(), vec![0]);
            for group in &self.groups {
                group.append_gain_rows(None, diagnosis_count, &mut gain_table);
                offsets.push(gain_table.len());
            }
            (gain_table, offsets)
        });
        let mut segments = Vec::with_capacity(2 * evidence.conditioned_groups.len() + 1);
        let mut next_offset = 0;
        for conditioned in &evidence.conditioned_groups {
            let group = conditioned.group;
            segments.push((unconditioned_gains, next_offset..offsets[group]));
            next_offset = offsets[group + 1];
            let unobserved_count = next_offset - offsets[group] - conditioned.findings.len();
            if unobserved_count > 0 {
                let gain_table = conditioned.gain_table.get_or_init(|| {
                    let mut gain_table = GainTable::with_capacity(
                        unobserved_count,
                        conditioned.level_likelihoods.len(),
                    );
                    self.groups[group].append_gain_rows(
                        Some(conditioned),
                        diagnosis_count,
                        &mut gain_table,
                    );
                    gain_table
                });
                segments.push((gain_table, 0..unobserved_count));
            }
        }
        segments.push((unconditioned_gains, next_offset..unconditioned_gains.len()));
        gain_table::compute_gains(&segments, belief, self.test_locations.len())
    }
}
