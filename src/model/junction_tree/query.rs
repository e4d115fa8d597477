//! Conditioning a junction tree on findings, and sampling from it.

use std::cell::RefCell;

use rand::Rng;

use super::propagation::Scratch;
use super::structure::JunctionTree;
use crate::model::categorical::sample_index;
use crate::model::lanes::{self, Lanes};
use crate::model::outcome::{Finding, Outcome};

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

impl JunctionTree {
    /// Returns the log likelihood of `findings`, and the members' likelihoods given them. Under a
    /// diagnosis for which `findings` are impossible, the latter are `initial_likelihoods`.
    pub(crate) fn condition_on_findings(&self, findings: &[Finding]) -> (Vec<f64>, Vec<Lanes>) {
        SCRATCH.with_borrow_mut(|scratch| {
            let log_likelihood = self.collect_messages(findings, scratch);
            // The likelihoods of observed tests are never read.
            if findings.len() == self.members.len() {
                return (log_likelihood, Vec::new());
            }
            self.distribute_marginals(scratch);
            let mut likelihoods = Vec::with_capacity(self.likelihood_cell_count);
            for member in &self.members {
                let own_table =
                    &self.separator_tables[self.buckets[member.bucket].separator_tables.end - 1];
                likelihoods.extend_from_slice(&scratch.marginals[own_table.cells.clone()]);
            }
            if log_likelihood.contains(&f64::NEG_INFINITY) {
                let excluded = log_likelihood
                    .iter()
                    .map(|value| f64::from(value.is_infinite()));
                let excluded = lanes::pad_row(excluded, self.width);
                let rows = likelihoods.chunks_exact_mut(self.width);
                for (row, initial_likelihoods) in
                    rows.zip(self.initial_likelihoods.chunks_exact(self.width))
                {
                    for ((cell, initial_likelihoods), excluded) in
                        row.iter_mut().zip(initial_likelihoods).zip(&excluded)
                    {
                        *cell = lanes::add(*cell, lanes::mul(*initial_likelihoods, *excluded));
                    }
                }
            }
            (log_likelihood, likelihoods)
        })
    }

    pub(crate) fn is_possible(&self, diagnosis: usize, findings: &[Finding]) -> bool {
        SCRATCH.with_borrow_mut(|scratch| {
            self.collect_messages(findings, scratch)[diagnosis].is_finite()
        })
    }

    /// Samples every member into `results`, given `findings`, which must be possible under
    /// `diagnosis`.
    pub fn sample_results(
        &self,
        diagnosis: usize,
        findings: &[Finding],
        results: &mut [Outcome],
        rng: &mut impl Rng,
    ) {
        let mut sampled_states = vec![0; self.buckets.len()];
        SCRATCH.with_borrow_mut(|scratch| {
            self.collect_messages(findings, scratch);
            for (index, bucket) in self.buckets.iter().enumerate().rev() {
                let count_states = |variable: usize| self.buckets[variable].state_offsets.len() - 1;
                let separator = bucket.separator.iter();
                let row = separator.fold(0, |row, &other| {
                    row * count_states(other) + sampled_states[other]
                });
                let weight = |state| {
                    let entries = bucket.get_state_entries(state);
                    let position = bucket.rows[entries.clone()].binary_search(&(row as u32));
                    position.map_or(0.0, |offset| {
                        self.compute_entry_weight(index, entries.start + offset, diagnosis, scratch)
                    })
                };
                let weights: Vec<f64> = (0..count_states(index)).map(weight).collect();
                sampled_states[index] = sample_index(&weights, rng);
            }
        });
        for member in &self.members {
            results[member.test] = Outcome::Level(sampled_states[member.bucket]);
        }
    }
}
