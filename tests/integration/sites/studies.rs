//! Slow checks of the statistics: simulation studies, reference values and real tables.

use std::io::Write;

use dxpath::progress::SilentProgress;
use dxpath::sites::{Analysis, Model, Request, analyse_table};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp, StandardNormal};
use serde_json::Value;

use super::simulate::{EFFECTS, TrueParameters};
use crate::support::{Sandbox, get_shared_path};

fn simulate_analysis(
    true_parameters: &TrueParameters,
    sites: usize,
    sizes: std::ops::Range<u64>,
    models: &[Model],
    seed: u64,
) -> Analysis {
    let table = true_parameters.simulate_table(sites, sizes, &mut ChaCha8Rng::seed_from_u64(seed));
    let request = Request {
        initial_draws: Some(300),
        covariate_model: true,
        seed,
        ..true_parameters.build_request(models)
    };
    analyse_table(&table, &request, &SilentProgress).unwrap()
}

/// Prints `result` even when the test passes.
fn print_result(result: String) {
    let _ = writeln!(std::io::stderr(), "{result}");
}

/// Returns whether each interval covers the true value: the coefficients of the first `effects`,
/// then the standard deviations.
fn check_coverage(
    analysis: &Analysis,
    true_parameters: &TrueParameters,
    effects: usize,
) -> (Vec<bool>, Vec<bool>) {
    let contains = |name: String, value: f64| {
        let parameter = analysis
            .get_best_fit()
            .parameters
            .iter()
            .find(|parameter| parameter.name == name);
        let [low, high] = parameter.unwrap().estimate.hpd95;
        (low..=high).contains(&value)
    };
    let (mut coefficients, mut sds) = (Vec::new(), Vec::new());
    for (index, effect) in EFFECTS[..effects].iter().enumerate() {
        for (column, &value) in true_parameters.coefficients[index].iter().enumerate() {
            let column = if column == 0 {
                "1".to_owned()
            } else {
                format!("x{column}")
            };
            coefficients.push(contains(format!("{effect} ~ {column}"), value));
        }
        sds.push(contains(
            format!("sd({effect})"),
            true_parameters.sds[index],
        ));
    }
    (coefficients, sds)
}

fn compute_fraction(outcomes: &[bool]) -> f64 {
    outcomes.iter().filter(|&&outcome| outcome).count() as f64 / outcomes.len() as f64
}

#[test]
#[ignore = "needs a release build"]
fn intervals_cover_with_few_false_firm_edges() {
    let true_parameters = TrueParameters::independent();
    for (sites, sizes) in [(91, 5..30), (14, 100..1000)] {
        let (mut coefficients, mut sds) = (Vec::new(), Vec::new());
        let (mut any_false, mut any_false_firm, mut found) = (Vec::new(), Vec::new(), Vec::new());
        for seed in 0..100 {
            let analysis = simulate_analysis(
                &true_parameters,
                sites,
                sizes.clone(),
                &[Model::Independent],
                seed,
            );
            let hits = check_coverage(&analysis, &true_parameters, 3);
            coefficients.extend(hits.0);
            sds.extend(hits.1);
            let is_true = |edge: &&dxpath::sites::Edge| {
                ["x1 -> a", "x2 -> b"].contains(&&edge.to_string()[..])
            };
            let (real, false_edges): (Vec<_>, Vec<_>) = analysis.iter_edges().partition(is_true);
            any_false.push(!false_edges.is_empty());
            any_false_firm.push(false_edges.iter().any(|edge| edge.firm));
            found.push(real.iter().filter(|edge| edge.firm).count() == 2);
        }
        let [coefficients, sds, any_false, any_false_firm, found] =
            [coefficients, sds, any_false, any_false_firm, found]
                .map(|outcomes| compute_fraction(&outcomes));
        print_result(format!(
            "{sites} sites: coverage {coefficients:.3} (coefficients), {sds:.3} (sds); data sets with a false \
             edge {any_false}, with a false firm one {any_false_firm}, with both true ones firm {found}"
        ));
        assert!((0.92..0.98).contains(&coefficients) && sds > 0.9);
        assert!(any_false_firm <= 0.1 && (sites < 91 || found > 0.9));
    }
}

/// With parameters drawn from the prior, a correct sampler has exactly 95% coverage, however
/// extreme the data. The prior generates sparse tables: most cells are empty.
#[test]
#[ignore = "needs a release build"]
fn coverage_is_exact_under_prior() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let (mut coefficients, mut sds) = (Vec::new(), Vec::new());
    for seed in 0..400 {
        let mut draw = |_| {
            (0..2)
                .map(|_| 2.5 * random.sample::<f64, _>(StandardNormal))
                .collect()
        };
        let mut true_parameters = TrueParameters {
            coefficients: EFFECTS.map(&mut draw),
            sds: [0.0; 5],
        };
        true_parameters.coefficients[3..].fill(vec![0.0; 2]);
        true_parameters.sds[0] = random.sample::<f64, _>(Exp::new(0.1).unwrap()).powf(-0.5);
        let table = true_parameters.simulate_table(10, 1..200, &mut random);
        let request = Request {
            responses: vec!["a".into()],
            initial_draws: Some(500),
            seed,
            ..true_parameters.build_request(&[Model::Independent])
        };
        let hits = check_coverage(
            &analyse_table(&table, &request, &SilentProgress).unwrap(),
            &true_parameters,
            1,
        );
        coefficients.extend(hits.0);
        sds.extend(hits.1);
    }
    let (coefficients, sds) = (compute_fraction(&coefficients), compute_fraction(&sds));
    print_result(format!(
        "truth from the prior: coverage {coefficients:.3} (coefficients), {sds:.3} (sds)"
    ));
    assert!((coefficients - 0.95).abs() < 0.025 && (sds - 0.95).abs() < 0.035);
}

#[test]
#[ignore = "needs a release build"]
fn dic_distinguishes_independence() {
    for (true_parameters, is_independent) in [
        (TrueParameters::independent(), true),
        (TrueParameters::dependent(), false),
    ] {
        let (mut right, mut any_false_firm) = (Vec::new(), Vec::new());
        for seed in 0..20 {
            let analysis = simulate_analysis(&true_parameters, 91, 5..30, &Model::STANDARD, seed);
            let firm: Vec<String> = analysis
                .iter_edges()
                .filter(|edge| edge.firm)
                .map(ToString::to_string)
                .collect();
            let joined = firm.iter().any(|edge| edge == "a -- b");
            right.push(
                (analysis.get_best_fit().model == Model::Independent) == is_independent
                    && joined != is_independent,
            );
            any_false_firm.push(
                firm.iter()
                    .any(|edge| !["x1 -> a", "x2 -> b", "a -- b"].contains(&&edge[..])),
            );
        }
        let (right, any_false_firm) = (compute_fraction(&right), compute_fraction(&any_false_firm));
        print_result(format!(
            "independent {is_independent}: right model {right}, a false firm edge {any_false_firm}"
        ));
        assert!(right >= 0.95 && any_false_firm <= 0.2);
    }
}

fn run_sites(file: &str, options: &str) -> Value {
    let file = get_shared_path(file);
    let args: Vec<&str> = ["sites", &file, "--json"]
        .into_iter()
        .chain(options.split(' '))
        .collect();
    Sandbox::new().run(&args).expect_json()
}

#[test]
#[ignore = "needs the shared data"]
fn results_match_reference_sampler() {
    let reference = std::fs::read_to_string(get_shared_path("reference/sites-independent-91.json"));
    let reference: Value = serde_json::from_str(&reference.unwrap()).unwrap();
    let actual = run_sites(
        "data/sites/simulated-independent-91.csv",
        "--site site --response habit,tolerance --count count --covariate precipitation,elevation,turbidity,chloride,sulfate,area",
    );
    assert_eq!(actual["best"], reference["best"]);
    for path in [
        "/covariates",
        "/models/independent",
        "/models/dependent",
        "/models/correlated",
    ] {
        let (actual, expected) = (
            actual.pointer(path).unwrap(),
            reference.pointer(path).unwrap(),
        );
        let names = |fit: &Value| {
            fit["parameters"]
                .as_object()
                .unwrap()
                .keys()
                .cloned()
                .collect::<Vec<_>>()
        };
        assert_eq!(names(actual), names(expected));
        for name in names(expected) {
            let pair = |field| {
                [actual, expected].map(|fit| fit["parameters"][&name][field].as_f64().unwrap())
            };
            let (means, sds) = (pair("mean"), pair("sd"));
            assert!(
                (means[0] - means[1]).abs() < 0.08 * sds[1],
                "{path} {name} {means:?}"
            );
            assert!(
                (sds[0] / sds[1] - 1.0).abs() < 0.07,
                "{path} {name} {sds:?}"
            );
        }
        for field in ["dic", "pd"].into_iter().filter(|_| path != "/covariates") {
            assert!(
                (actual[field].as_f64().unwrap() - expected[field].as_f64().unwrap()).abs() < 2.5
            );
        }
        assert_eq!(actual["edges"], expected["edges"], "{path}");
    }
}

/// Exit status 0 means that every parameter of every model has converged.
#[test]
#[ignore = "needs the shared data"]
fn real_tables_converge() {
    let stroke = "--site hospital --response stroke_subtype,outcome_6_months";
    let tables = [
        ("sites/fish_maryland.csv", "--site site --response habit,tolerance --count count --covariate stratum,log(catchment_acres),log(mean_width_m)".to_owned(), 158),
        ("sites/stroke_ist.csv", format!("{stroke} --count count --covariate mean_age,mean_delay_hours,share_ct_first"), 118),
        ("records/stroke_ist_patients.csv", stroke.to_owned(), 466),
    ];
    for (file, options, sites) in tables {
        let result = run_sites(&format!("data/{file}"), &options);
        assert_ne!(result["best"], "independent");
        assert_eq!(
            result["models"]["correlated"]["sites"]
                .as_array()
                .unwrap()
                .len(),
            sites
        );
    }
}
