//! The multi-site sampler on one core, on simulated 2 × 3 tables with six covariates.
//!
//! The time includes warm-up and diagnostics. Effective draws are the smallest bulk ESS among the
//! coefficients and the random effects' sds.

#[path = "../tests/integration/sites/simulate.rs"]
mod simulate;

use std::io::Write;
use std::time::Instant;

use dxpath::progress::SilentProgress;
use dxpath::sites::{Model, ParameterRole, Request, analyse_table};
use dxpath::text::{Column, Table, format_measure};
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use simulate::TrueParameters;

fn main() -> anyhow::Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build_global()?;
    let mut results = Table::new([
        Column::left("model"),
        Column::right("sites"),
        Column::right("counts"),
        Column::right("µs a draw"),
        Column::right("effective draws a second"),
    ]);
    for (sites, sizes) in [(91, 5..30), (910, 5..30), (91, 10_000..1_000_000)] {
        for model in Model::STANDARD {
            let true_parameters = if model == Model::Independent {
                TrueParameters::independent()
            } else {
                TrueParameters::dependent()
            };
            let table = true_parameters.simulate_table(
                sites,
                sizes.clone(),
                &mut ChaCha8Rng::seed_from_u64(1),
            );
            let request = Request {
                initial_draws: Some(1_000),
                ..true_parameters.build_request(&[model])
            };
            let start = Instant::now();
            let analysis = analyse_table(&table, &request, &SilentProgress)?;
            let (seconds, fit) = (start.elapsed().as_secs_f64(), analysis.get_best_fit());
            let parameters_of_interest = fit
                .parameters
                .iter()
                .filter(|parameter| parameter.role != ParameterRole::Correlation);
            let effective = parameters_of_interest
                .map(|parameter| parameter.estimate.ess_bulk)
                .fold(f64::INFINITY, f64::min);
            results.add_row([
                model.as_str().to_owned(),
                sites.to_string(),
                format!("{sizes:?}"),
                format_measure(1e6 * seconds / (4 * fit.draws_per_chain()) as f64, 0),
                format_measure(effective / seconds, 0),
            ]);
        }
    }
    Ok(write!(std::io::stdout(), "{results}")?)
}
