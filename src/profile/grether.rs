//! Grether's regression: the weights that a subject gives to the earlier belief and the evidence.
//!
//! The model is log s = α log p + β log l + a constant for each step. Bayes has α = β = 1;
//! β under 1 is conservatism, and α under 1 is base-rate neglect.
//!
//! People round, so the log of a small stated probability is mostly noise and that of a zero is
//! infinite. Dropping small answers would keep just the errors in one direction. Each diagnosis
//! is instead weighted by the probability that the fit predicts for it, which the error of the
//! answer cannot affect, and the fit is repeated until those weights converge.

use serde::Serialize;

use super::estimate::{Clustered, Estimate};
use crate::session::Step;

/// A diagnosis's weight rises from 0 to 1 as its predicted probability goes from the first value to
/// the second.
const WEIGHT_RAMP: (f64, f64) = (0.02, 0.10);
/// The midpoint of the answers that round to 0%.
const MIN_STATED_PROBABILITY: f64 = 0.0025;
const MAX_ITERATIONS: usize = 20;
/// The convergence tolerance. It is loose because the fit is insensitive to the weights.
const TOLERANCE: f64 = 0.01;
/// In squared log units. With less variation, a weight is not identifiable.
const MIN_VARIATION: f64 = 1e-6;

/// One diagnosis in one step, in logs. Single precision halves a large report's memory.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    before: f32,
    likelihood: f32,
    stated: f32,
}

impl Term {
    pub(crate) fn from_step(step: &Step) -> Box<[Self]> {
        Self::from_probabilities(&step.before, &step.finding.log_likelihood, &step.after)
    }

    fn from_probabilities(before: &[f64], log_likelihood: &[f64], after: &[f64]) -> Box<[Self]> {
        let max_log = log_likelihood.iter().copied().fold(f64::MIN, f64::max);
        let terms = (0..before.len()).map(|i| Self {
            before: before[i].ln() as f32,
            likelihood: (log_likelihood[i] - max_log) as f32,
            stated: after[i].max(MIN_STATED_PROBABILITY).ln() as f32,
        });
        terms
            .filter(|term| term.before.is_finite() && term.likelihood.is_finite())
            .collect()
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Weights {
    /// β
    pub evidence: Option<Estimate>,
    /// α. It is `None`, and taken as 1, when the steps cannot distinguish it from β.
    pub prior: Option<Estimate>,
    /// The number of steps in which two or more diagnoses are likely enough to be informative.
    pub steps: usize,
}

impl Weights {
    pub fn fit(steps: &[Clustered<&[Term]>]) -> Self {
        let mut coefficients = (1.0, 1.0);
        let (mut clusters, mut total) = (Vec::new(), Sums::default());
        for iteration in 0..MAX_ITERATIONS {
            let fitted = sum_clusters(steps, coefficients);
            let sum = fitted
                .iter()
                .fold(Sums::default(), |a, b| a.add_scaled(b, 1.0));
            let Some(next) = sum.solve(sum.is_prior_identifiable()) else {
                if iteration > 0 {
                    break;
                }
                // The Bayes update may be nearly certain at every step where a conservative subject
                // is not.
                coefficients = (0.25, 0.25);
                continue;
            };
            (clusters, total) = (fitted, sum);
            if (next.0 - coefficients.0)
                .abs()
                .max((next.1 - coefficients.1).abs())
                < TOLERANCE
            {
                break;
            }
            coefficients = next;
        }
        let fits_prior = total.is_prior_identifiable();
        let Some((prior, evidence)) = total.solve(fits_prior) else {
            return Self::default();
        };
        let leave_one_out = || {
            clusters
                .iter()
                .map(|cluster| total.add_scaled(cluster, -1.0).solve(fits_prior))
        };
        let evidences = leave_one_out().map(|fit| fit.map(|fit| fit.1));
        let priors = leave_one_out().map(|fit| fit.map(|fit| fit.0));
        Self {
            evidence: Some(Estimate::from_jackknife(evidence, evidences)),
            prior: fits_prior.then(|| Estimate::from_jackknife(prior, priors)),
            steps: total.steps as usize,
        }
    }
}

fn sum_clusters(steps: &[Clustered<&[Term]>], coefficients: (f64, f64)) -> Vec<Sums> {
    let mut weights = Vec::new();
    let mut sum = |cluster: &[Clustered<&[Term]>]| {
        let steps = cluster.iter();
        let each = steps.map(|(_, terms)| Sums::from_terms(terms, coefficients, &mut weights));
        each.fold(Sums::default(), |a, b| a.add_scaled(&b, 1.0))
    };
    let clusters = steps.chunk_by(|a, b| a.0 == b.0).map(&mut sum);
    clusters.filter(|sums| sums.steps > 0.0).collect()
}

/// Weighted products of log p, log l and log s, each less its weighted mean in the step.
#[derive(Clone, Copy, Default)]
struct Sums {
    pp: f64,
    pl: f64,
    ll: f64,
    ps: f64,
    ls: f64,
    steps: f64,
}

impl Sums {
    /// `weights` is a scratch buffer.
    fn from_terms(terms: &[Term], (alpha, beta): (f64, f64), weights: &mut Vec<f64>) -> Self {
        let logs = |term: &Term| [term.before, term.likelihood, term.stated].map(f64::from);
        weights.clear();
        weights.extend(terms.iter().map(logs).map(|[p, l, _]| alpha * p + beta * l));
        let max_log = weights.iter().copied().fold(f64::MIN, f64::max);
        weights
            .iter_mut()
            .for_each(|log| *log = (*log - max_log).exp());
        let total_weight: f64 = weights.iter().sum();
        for weight in weights.iter_mut() {
            *weight = ((*weight / total_weight - WEIGHT_RAMP.0) / (WEIGHT_RAMP.1 - WEIGHT_RAMP.0))
                .clamp(0.0, 1.0);
        }
        let weighted = terms.iter().map(logs).zip(weights.iter().copied());
        let included = weighted.filter(|(_, weight)| *weight > 0.0);
        let mut sums = Self::default();
        if included.clone().count() < 2 {
            return sums;
        }
        let total_weight: f64 = weights.iter().sum();
        let mean =
            [0, 1, 2].map(|k| included.clone().map(|(x, u)| u * x[k]).sum::<f64>() / total_weight);
        for (x, weight) in included {
            let [p, l, s] = [0, 1, 2].map(|k| x[k] - mean[k]);
            sums.pp += weight * p * p;
            sums.pl += weight * p * l;
            sums.ll += weight * l * l;
            sums.ps += weight * p * s;
            sums.ls += weight * l * s;
        }
        Self { steps: 1.0, ..sums }
    }

    fn add_scaled(self, other: &Self, factor: f64) -> Self {
        Self {
            pp: self.pp + factor * other.pp,
            pl: self.pl + factor * other.pl,
            ll: self.ll + factor * other.ll,
            ps: self.ps + factor * other.ps,
            ls: self.ls + factor * other.ls,
            steps: self.steps + factor * other.steps,
        }
    }

    fn compute_determinant(&self) -> f64 {
        self.pp * self.ll - self.pl * self.pl
    }

    /// Returns whether the earlier beliefs vary, and are not collinear with the evidence.
    fn is_prior_identifiable(&self) -> bool {
        self.pp > MIN_VARIATION && self.compute_determinant() > MIN_VARIATION * self.pp * self.ll
    }

    /// α and β; α is held at 1 unless `fits_prior` is set.
    fn solve(&self, fits_prior: bool) -> Option<(f64, f64)> {
        if self.ll <= MIN_VARIATION {
            None
        } else if !fits_prior {
            Some((1.0, (self.ls - self.pl) / self.ll))
        } else {
            self.is_prior_identifiable().then(|| {
                let alpha = self.ll * self.ps - self.pl * self.ls;
                let beta = self.pp * self.ls - self.pl * self.ps;
                (
                    alpha / self.compute_determinant(),
                    beta / self.compute_determinant(),
                )
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};
    use rand_distr::{Distribution, StandardNormal};

    use super::*;
    use crate::belief::Belief;

    struct Subject {
        alpha: f64,
        beta: f64,
        diagnoses: usize,
        /// The sd of the error in each log probability.
        noise: f64,
        rounds_to_percent: bool,
    }

    impl Subject {
        fn fit(&self, sessions: usize, rng: &mut ChaCha8Rng) -> Weights {
            let mut steps = Vec::new();
            for session in 0..sessions {
                let start = (0..self.diagnoses).map(|_| rng.random_range(0.1..1.0));
                let mut belief = Belief::from_weights(start.collect()).unwrap();
                for _ in 0..4 {
                    let probabilities = (0..self.diagnoses).map(|_| rng.random_range(0.05..0.95));
                    let likelihood: Vec<f64> = probabilities.map(f64::ln).collect();
                    let after = self.simulate_answer(&belief, &likelihood, rng);
                    steps.push((
                        session,
                        Term::from_probabilities(&belief, &likelihood, &after),
                    ));
                    belief = after;
                }
            }
            let steps: Vec<_> = steps
                .iter()
                .map(|(cluster, terms)| (*cluster, &**terms))
                .collect();
            Weights::fit(&steps)
        }

        fn simulate_answer(
            &self,
            before: &Belief,
            likelihood: &[f64],
            rng: &mut ChaCha8Rng,
        ) -> Belief {
            let logs = before.iter().zip(likelihood).map(|(p, l)| {
                let error: f64 = StandardNormal.sample(rng);
                self.alpha * p.ln() + self.beta * l + self.noise * error
            });
            let exact = Belief::from_log_weights(&logs.collect::<Vec<_>>()).unwrap();
            let percents = exact.iter().map(|fraction| (100.0 * fraction).round());
            if self.rounds_to_percent {
                Belief::from_weights(percents.collect()).unwrap()
            } else {
                exact
            }
        }
    }

    const TRUE_WEIGHTS: [(f64, f64); 4] = [(1.0, 0.5), (1.0, 1.0), (1.0, 2.0), (0.4, 1.0)];

    #[test]
    fn fit_without_noise_recovers_weights() {
        for (alpha, beta) in TRUE_WEIGHTS {
            let subject = Subject {
                alpha,
                beta,
                diagnoses: 3,
                noise: 0.0,
                rounds_to_percent: false,
            };
            let fitted = subject.fit(5, &mut ChaCha8Rng::seed_from_u64(1));
            assert!((fitted.prior.unwrap().value - alpha).abs() < 1e-6);
            assert!((fitted.evidence.unwrap().value - beta).abs() < 1e-6);
        }
    }

    /// Returns the percentage of intervals for α and for β that contain the true value.
    fn compute_coverage(subject: &Subject, sessions: usize, repeats: usize) -> [f64; 2] {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let mut covered = [0.0; 2];
        for _ in 0..repeats {
            let fitted = subject.fit(sessions, &mut rng);
            let pairs = [
                (fitted.prior, subject.alpha),
                (fitted.evidence, subject.beta),
            ];
            for (fraction, (estimate, truth)) in covered.iter_mut().zip(pairs) {
                let (low, high) = estimate.unwrap().interval().unwrap();
                *fraction += f64::from(low <= truth && truth <= high) * 100.0 / repeats as f64;
            }
        }
        covered
    }

    #[test]
    fn intervals_cover_with_noise_and_rounding() {
        for (alpha, beta) in TRUE_WEIGHTS {
            for diagnoses in [2, 8] {
                let subject = Subject {
                    alpha,
                    beta,
                    diagnoses,
                    noise: 0.3,
                    rounds_to_percent: true,
                };
                let fitted = compute_coverage(&subject, 12, 150);
                let is_near = fitted
                    .iter()
                    .all(|fraction| (90.0..99.5).contains(fraction));
                assert!(is_near, "{alpha} {beta} {diagnoses}: {fitted:?}");
            }
        }
    }

    #[test]
    #[ignore = "needs an optimised build"]
    fn intervals_cover_across_session_and_diagnosis_counts() {
        for (alpha, beta) in TRUE_WEIGHTS {
            for diagnoses in [2, 3, 8, 30] {
                for (sessions, noise) in [(6, 0.3), (30, 0.1), (30, 0.5), (200, 0.3)] {
                    let subject = Subject {
                        alpha,
                        beta,
                        diagnoses,
                        noise,
                        rounds_to_percent: true,
                    };
                    let fitted = compute_coverage(&subject, sessions, 400);
                    println!("{alpha} {beta} {diagnoses} {sessions} {noise} {fitted:.1?}");
                    assert!(
                        fitted
                            .iter()
                            .all(|fraction| (90.0..99.0).contains(fraction))
                    );
                }
            }
        }
    }

    #[test]
    fn fit_with_uniform_beliefs_omits_prior_weight() {
        let terms = Term::from_probabilities(&[0.5, 0.5], &[0.0, -(9f64.ln())], &[0.75, 0.25]);
        let fitted = Weights::fit(&[(0, &terms)]);
        assert!(fitted.prior.is_none());
        assert!((fitted.evidence.unwrap().value - 0.5).abs() < 1e-6);
        assert!(Weights::fit(&[]).evidence.is_none());
    }
}
