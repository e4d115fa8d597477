//! Posterior summaries and convergence diagnostics of a parameter's draws.
//!
//! Bulk ESS and R-hat follow Vehtari, Gelman, Simpson, Carpenter and Bürkner, "Rank-normalization,
//! folding, and localization: an improved R-hat for assessing convergence of MCMC" (2021).

use statrs::distribution::{ContinuousCDF, Normal};

use super::sampler::CHAIN_COUNT;
use super::sampler::linear_algebra::dot_vectorized;

pub(crate) const MAX_RHAT: f64 = 1.01;
pub(crate) const MIN_ESS: f64 = 400.0;
pub(crate) const HPD_MASS: f64 = 0.95;
/// Each chain is split in two, so that drift within it is detected.
const HALF_CHAIN_COUNT: usize = 2 * CHAIN_COUNT;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Estimate {
    pub mean: f64,
    pub sd: f64,
    /// The shortest interval that holds 95% of the draws.
    pub hpd95: [f64; 2],
    pub ess_bulk: f64,
    pub rhat: f64,
}

impl Estimate {
    pub(crate) fn excludes_zero(&self) -> bool {
        self.hpd95[0] > 0.0 || self.hpd95[1] < 0.0
    }
}

/// Summarises parameters that all have the same number of draws.
pub struct Summariser {
    /// The normal score of each rank.
    scores: Vec<f64>,
}

impl Summariser {
    /// `draws`, the length of one chain, is even.
    pub fn new(draws: usize) -> Self {
        let total = CHAIN_COUNT * draws;
        let score =
            |rank| Normal::standard().inverse_cdf((rank as f64 + 0.625) / (total as f64 + 0.25));
        Self {
            scores: (0..total).map(score).collect(),
        }
    }

    /// `draws` holds the chains concatenated.
    pub(crate) fn summarise_draws(&self, draws: &[f32]) -> Estimate {
        let total = draws.len();
        // Each key sorts as its draw does, and holds the draw's index in its low half.
        let key = |(index, draw): (usize, &f32)| {
            let bits = draw.to_bits();
            let ordered = if draw.is_sign_negative() {
                !bits
            } else {
                bits | 1 << 31
            };
            u64::from(ordered) << 32 | index as u64
        };
        let mut keys: Vec<u64> = draws.iter().enumerate().map(key).collect();
        keys.sort_unstable();
        let position = |rank: usize| keys[rank] as u32 as usize;
        let sorted: Vec<f64> = (0..total)
            .map(|rank| f64::from(draws[position(rank)]))
            .collect();

        let mut scored = vec![0.0; total];
        for (rank, &score) in self.scores.iter().enumerate() {
            scored[position(rank)] = score;
        }
        let bulk = Variances::centre(&mut scored);
        let ess_bulk = bulk.compute_ess(&scored);

        // Ranks by distance from the median come from merging the two tails, farthest first.
        let median = 0.5 * (sorted[total / 2 - 1] + sorted[total / 2]);
        let (mut low, mut high) = (0, total - 1);
        for &score in self.scores.iter().rev() {
            let is_low = low == high || median - sorted[low] > sorted[high] - median;
            scored[position(if is_low { low } else { high })] = score;
            low += usize::from(is_low);
            high -= usize::from(!is_low);
        }
        let tails = Variances::centre(&mut scored);

        let window_length = (HPD_MASS * total as f64).ceil() as usize;
        let windows = sorted
            .windows(window_length)
            .map(|window| [window[0], window[window_length - 1]]);
        let mean = sorted.iter().sum::<f64>() / total as f64;
        let squares: f64 = sorted
            .iter()
            .map(|draw| (draw - mean) * (draw - mean))
            .sum();
        Estimate {
            mean,
            sd: (squares / (total - 1) as f64).sqrt(),
            hpd95: find_shortest_interval(windows),
            ess_bulk,
            rhat: bulk.compute_rhat().max(tails.compute_rhat()),
        }
    }
}

pub(crate) fn find_shortest_interval(intervals: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    let shortest = intervals.min_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])));
    shortest.expect("some interval holds the mass")
}

struct Variances {
    within: f64,
    /// The variance estimate that includes the variance between half chains.
    overall: f64,
}

impl Variances {
    /// Also subtracts each half chain's mean from it.
    fn centre(series: &mut [f64]) -> Self {
        let length = series.len() / HALF_CHAIN_COUNT;
        let mut between = 0.0;
        for half in series.chunks_mut(length) {
            let mean = half.iter().sum::<f64>() / length as f64;
            half.iter_mut().for_each(|value| *value -= mean);
            // Normal scores have an overall mean of zero.
            between += mean * mean / (HALF_CHAIN_COUNT - 1) as f64;
        }
        let squares = dot_vectorized(series, series);
        Self {
            within: squares / (series.len() - HALF_CHAIN_COUNT) as f64,
            overall: squares / series.len() as f64 + between,
        }
    }

    fn compute_rhat(&self) -> f64 {
        (self.overall / self.within).sqrt()
    }

    /// Sums autocorrelations in pairs while the pairs are positive and decreasing (Geyer, 1992).
    fn compute_ess(&self, centred: &[f64]) -> f64 {
        let (total, length) = (centred.len() as f64, centred.len() / HALF_CHAIN_COUNT);
        let correlation = |lag: usize| {
            let products = centred
                .chunks(length)
                .map(|half| dot_vectorized(&half[lag..], half));
            1.0 - (self.within - products.sum::<f64>() / total) / self.overall
        };
        let (mut time, mut last) = (-1.0, f64::INFINITY);
        for lag in (0..length - 1).step_by(2) {
            let even = if lag == 0 { 1.0 } else { correlation(lag) };
            last = last.min(even + correlation(lag + 1));
            if last <= 0.0 {
                time += even.max(0.0);
                break;
            }
            time += 2.0 * last;
        }
        total / time.max(1.0 / total.log10())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Generates an autoregressive series from a congruential generator, which is reproducible in
    /// any language.
    fn generate_series(shift: f32, stretch: f32) -> Vec<f32> {
        let (mut seed, mut value) = (1_u64, 0.0);
        let draw = |index| {
            seed = seed * 48_271 % 2_147_483_647;
            value = 0.6 * value + seed as f64 / 2_147_483_647.0 - 0.5;
            if index < 500 {
                value as f32 * stretch + shift
            } else {
                value as f32
            }
        };
        (0..2000).map(draw).collect()
    }

    #[test]
    fn diagnostics_agree_with_arviz() {
        let summariser = Summariser::new(500);
        let cases = [
            (0.0, 1.0, 509.8, 1.00476),
            (0.15, 1.0, 412.4, 1.01761),
            (0.0, 2.0, 495.9, 1.06781),
        ];
        for (shift, stretch, ess, rhat) in cases {
            let estimate = summariser.summarise_draws(&generate_series(shift, stretch));
            assert!((estimate.ess_bulk / ess - 1.0).abs() < 0.02, "{estimate:?}");
            assert!((estimate.rhat - rhat).abs() < 1e-4, "{estimate:?}");
        }
    }

    #[test]
    fn summarise_returns_shortest_interval() {
        let squares: Vec<f32> = (0..200_u16).map(|index| f32::from(index).powi(2)).collect();
        assert_eq!(
            Summariser::new(50).summarise_draws(&squares).hpd95,
            [0.0, 189.0 * 189.0]
        );
    }
}
