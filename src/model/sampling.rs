//! Sampling a patient's results under a given diagnosis.

use rand::Rng;

use super::group::Group;
use super::inference::Model;
use super::outcome::Outcome;

impl Model {
    /// Returns the tests in the first group whose `results` are impossible under `diagnosis`.
    pub(crate) fn find_conflict(
        &self,
        diagnosis: usize,
        results: &[(usize, Outcome)],
    ) -> Option<Vec<usize>> {
        let mut groups = self.partition_by_group(results).into_iter();
        let (group, _) = groups.find(|(group, findings)| match &self.groups[*group] {
            Group::Discrete(tree) => !tree.is_possible(diagnosis, findings),
            Group::Measured(panel) => !panel.is_possible(diagnosis, findings),
        })?;
        let tests = results.iter().map(|(test, _)| *test);
        Some(
            tests
                .filter(|&test| self.test_locations[test].0 == group)
                .collect(),
        )
    }

    /// Returns a result for every test: the `known` ones, which must be possible under `diagnosis`,
    /// and the others sampled conditionally on them.
    pub fn sample_results(
        &self,
        diagnosis: usize,
        known: &[(usize, Outcome)],
        rng: &mut impl Rng,
    ) -> Vec<Outcome> {
        let mut results = vec![Outcome::Level(0); self.test_locations.len()];
        let mut findings_by_group = self.partition_by_group(known).into_iter().peekable();
        for (index, group) in self.groups.iter().enumerate() {
            let (_, findings) = findings_by_group
                .next_if(|(group, _)| *group == index)
                .unwrap_or_default();
            match group {
                Group::Discrete(tree) => {
                    tree.sample_results(diagnosis, &findings, &mut results, rng)
                }
                Group::Measured(panel) => {
                    panel.sample_results(diagnosis, &findings, &mut results, rng)
                }
            }
        }
        for &(test, outcome) in known {
            results[test] = outcome;
        }
        results
    }
}
