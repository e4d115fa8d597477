//! Counts drawn from the multi-site model, with known parameters.

use dxpath::input::table::Table;
use dxpath::sites::{Model, Request};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::{Binomial, StandardNormal};

/// The effects of a 2 × 3 table, as named in the output.
pub const EFFECTS: [&str; 5] = ["a=1", "b=1", "b=2", "a=1:b=1", "a=1:b=2"];
const EFFECTS_BY_CELL: [&[usize]; 6] = [&[], &[1], &[2], &[0], &[0, 1, 3], &[0, 2, 4]];

pub struct TrueParameters {
    /// For each effect, its intercept and then a slope for each covariate.
    pub coefficients: [Vec<f64>; 5],
    /// The standard deviations of the random effects, which are independent.
    pub sds: [f64; 5],
}

impl TrueParameters {
    /// The responses are independent; `x1` affects `a`, `x2` affects `b`, and the other four have
    /// no effect.
    pub fn independent() -> Self {
        let mut coefficients = EFFECTS.map(|_| vec![0.0; 7]);
        coefficients[0][..2].copy_from_slice(&[0.2, -0.5]);
        coefficients[1][0] = 0.6;
        coefficients[2][..3].copy_from_slice(&[-0.2, 0.0, 0.5]);
        Self {
            coefficients,
            sds: [0.35, 0.35, 0.35, 0.0, 0.0],
        }
    }

    /// As [`Self::independent`], with associated responses.
    pub fn dependent() -> Self {
        let mut true_parameters = Self::independent();
        (
            true_parameters.coefficients[3][0],
            true_parameters.coefficients[4][0],
        ) = (0.8, -0.8);
        true_parameters.sds = [0.35; 5];
        true_parameters
    }

    fn list_covariates(&self) -> Vec<String> {
        (1..self.coefficients[0].len())
            .map(|index| format!("x{index}"))
            .collect()
    }

    pub fn build_request(&self, models: &[Model]) -> Request {
        Request {
            site: "site".into(),
            responses: vec!["a".into(), "b".into()],
            count: Some("n".into()),
            covariates: self.list_covariates(),
            models: models.to_vec(),
            ..Request::default()
        }
    }

    /// Each site has a number of individuals in `sizes`.
    pub fn simulate_table(
        &self,
        sites: usize,
        sizes: std::ops::Range<u64>,
        random: &mut ChaCha8Rng,
    ) -> Table {
        let covariates: Vec<Vec<f64>> = self
            .list_covariates()
            .iter()
            .map(|_| draw_standardised(sites, random))
            .collect();
        let mut rows = Vec::new();
        for site in 0..sites {
            let values: Vec<f64> = covariates.iter().map(|values| values[site]).collect();
            let effect = |(own, sd): (&Vec<f64>, &f64)| {
                let explained: f64 = own[1..]
                    .iter()
                    .zip(&values)
                    .map(|(slope, value)| slope * value)
                    .sum();
                own[0] + explained + sd * random.sample::<f64, _>(StandardNormal)
            };
            let effects: Vec<f64> = self
                .coefficients
                .iter()
                .zip(&self.sds)
                .map(effect)
                .collect();
            let odds = EFFECTS_BY_CELL.map(|applying| {
                applying
                    .iter()
                    .map(|&index| effects[index])
                    .sum::<f64>()
                    .exp()
            });
            let mut remaining_count = random.random_range(sizes.clone());
            for cell in 0..odds.len() {
                let conditional_probability = odds[cell] / odds[cell..].iter().sum::<f64>();
                let count =
                    random.sample(Binomial::new(remaining_count, conditional_probability).unwrap());
                remaining_count -= count;
                let cells =
                    [site, cell / 3, cell % 3, count as usize].map(|number| number.to_string());
                rows.push(
                    cells
                        .into_iter()
                        .chain(values.iter().map(f64::to_string))
                        .collect::<Vec<_>>(),
                );
            }
        }
        let header = ["site", "a", "b", "n"]
            .map(String::from)
            .into_iter()
            .chain(self.list_covariates());
        Table::from_rows("simulated", header, rows)
    }
}

/// Standardised as the model standardises a covariate, so that true and fitted slopes are
/// comparable.
fn draw_standardised(sites: usize, random: &mut ChaCha8Rng) -> Vec<f64> {
    let values: Vec<f64> = (0..sites).map(|_| random.sample(StandardNormal)).collect();
    let mean = values.iter().sum::<f64>() / sites as f64;
    let variance = values
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        / (sites - 1) as f64;
    values
        .iter()
        .map(|value| (value - mean) / variance.sqrt())
        .collect()
}
