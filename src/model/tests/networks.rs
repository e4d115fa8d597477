use rand::seq::SliceRandom;

use super::*;
use crate::belief::compute_entropy;

/// The first few variables are risk factors, and every third is hidden.
fn sample_network(rng: &mut impl Rng) -> Network {
    // Row widths 1, 2 and 3 each have specialised code.
    let diagnoses = [2, 3, 4, 5, 6, 10, 13][rng.random_range(0..7)];
    let dependence_probability = [0.15, 0.7][rng.random_range(0..2)];
    let risk_factors = rng.random_range(0..=2);
    let zero_probability = [0.0, 0.3][rng.random_range(0..2)];
    let mut variables: Vec<Variable> = Vec::new();
    let mut tests = 0..;
    for index in 0..rng.random_range(3..=7) {
        let given: Vec<usize> = (0..index).rev().filter(|_| rng.random_bool(0.35)).collect();
        let by_diagnosis = index >= risk_factors && rng.random_bool(dependence_probability);
        let states = [1, 2, 2, 2, 3, 3][rng.random_range(0..6)];
        let combinations: usize = given.iter().map(|&v| variables[v].state_count).product();
        let rows = combinations * if by_diagnosis { diagnoses } else { 1 };
        let cells = (0..rows)
            .flat_map(|_| sample_belief(states, zero_probability, rng).to_vec())
            .collect();
        variables.push(Variable {
            test: (index % 3 != 1).then(|| tests.next().unwrap()),
            state_count: states,
            table: ConditionalTable {
                parents: given,
                by_diagnosis,
                probabilities: cells,
            },
        });
    }
    let rows: usize = variables[..risk_factors]
        .iter()
        .map(|v| v.state_count)
        .product();
    let incidence = match risk_factors {
        0 => Incidence::Prior(sample_belief(diagnoses, 0.0, rng)),
        _ => Incidence::Risk(ConditionalTable {
            parents: (0..risk_factors).collect(),
            by_diagnosis: false,
            probabilities: (0..rows)
                .flat_map(|_| sample_belief(diagnoses, 0.0, rng).to_vec())
                .collect(),
        }),
    };
    Network {
        diagnosis_count: diagnoses,
        incidence,
        variables,
        panels: Vec::new(),
    }
}

/// For each assignment of the diagnosis and all variables: the diagnosis, the test results and the
/// probability.
struct JointDistribution(Vec<(usize, Vec<usize>, f64)>);

impl JointDistribution {
    fn from_network(network: &Network) -> Self {
        let sizes: Vec<usize> = network.variables.iter().map(|v| v.state_count).collect();
        let mut assignments = Vec::new();
        for mut code in 0..network.diagnosis_count * sizes.iter().product::<usize>() {
            let mut digit = |size: usize| (code % size, code /= size).0;
            let diagnosis = digit(network.diagnosis_count);
            let states: Vec<usize> = sizes.iter().map(|&size| digit(size)).collect();
            let row = |table: &ConditionalTable| {
                let first = if table.by_diagnosis { diagnosis } else { 0 };
                table
                    .parents
                    .iter()
                    .fold(first, |row, &v| row * sizes[v] + states[v])
            };
            let mut probability = match &network.incidence {
                Incidence::Prior(prior) => prior[diagnosis],
                Incidence::Risk(table) => {
                    table.probabilities[row(table) * network.diagnosis_count + diagnosis]
                }
            };
            let mut results = Vec::new();
            for (variable, &state) in network.variables.iter().zip(&states) {
                probability *= variable.table.probabilities
                    [row(&variable.table) * variable.state_count + state];
                results.extend(variable.test.map(|_| state));
            }
            assignments.push((diagnosis, results, probability));
        }
        Self(assignments)
    }

    fn compute_probability(&self, diagnosis: usize, known: &[(usize, Outcome)]) -> f64 {
        let is_consistent = |results: &[usize]| {
            known
                .iter()
                .all(|&(test, x)| Outcome::Level(results[test]) == x)
        };
        let assignments = self
            .0
            .iter()
            .filter(|(d, results, _)| *d == diagnosis && is_consistent(results));
        assignments.map(|(.., probability)| probability).sum()
    }
}

fn assert_step_matches_reference(
    model: &Model,
    joint_distribution: &JointDistribution,
    evidence: &Evidence,
    known: &[(usize, Outcome)],
    belief: &Belief,
) {
    let diagnoses = 0..belief.len();
    let joint = diagnoses
        .clone()
        .map(|d| joint_distribution.compute_probability(d, known))
        .collect();
    assert_close(
        &evidence.compute_posterior(),
        &Belief::from_weights(joint).unwrap(),
        1e-12,
    );
    for (test, gain) in model
        .compute_gains(evidence, belief)
        .into_iter()
        .enumerate()
    {
        if known.iter().any(|(observed, _)| *observed == test) {
            assert_eq!(gain, 0.0);
            continue;
        }
        let Predictive::Levels(actual) = model.compute_predictive(evidence, test) else {
            panic!()
        };
        let mut mixture = vec![0.0; actual[0].len()];
        let mut conditional_entropy = 0.0;
        for diagnosis in diagnoses.clone() {
            let mut given: Vec<_> = known
                .iter()
                .copied()
                .filter(|(t, _)| model.are_related(test, *t))
                .collect();
            if joint_distribution.compute_probability(diagnosis, known) > 0.0 {
                given = known.to_vec();
            } else if joint_distribution.compute_probability(diagnosis, &given) == 0.0 {
                given.clear();
            }
            let joint = |level| {
                joint_distribution.compute_probability(
                    diagnosis,
                    &[&given[..], &[(test, Outcome::Level(level))]].concat(),
                )
            };
            let row = Belief::from_weights((0..mixture.len()).map(joint).collect()).unwrap();
            assert_close(&actual[diagnosis], &row, 1e-12);
            let log_likelihood = model.compute_log_likelihood(evidence, test, Outcome::Level(0));
            assert_eq!(log_likelihood[diagnosis].is_finite(), row[0] > 0.0);
            conditional_entropy += belief[diagnosis] * row.compute_entropy();
            mixture
                .iter_mut()
                .zip(row.iter())
                .for_each(|(m, p)| *m += belief[diagnosis] * p);
        }
        assert_close(
            &[gain],
            &[compute_entropy(&mixture) - conditional_entropy],
            1e-12,
        );
        assert!((0.0..=belief.compute_entropy()).contains(&gain));
    }
}

#[test]
fn inference_matches_brute_force_on_random_networks() {
    for seed in 0..300 {
        let rng = &mut create_rng(seed);
        let network = sample_network(rng);
        let joint_distribution = JointDistribution::from_network(&network);
        let model = network.compile().unwrap();
        let patient = model.sample_results(sample_index(model.prior(), rng), &[], rng);
        let mut results: Vec<_> = patient.into_iter().enumerate().collect();
        results.shuffle(rng);
        let mut evidence = model.create_evidence(model.prior());
        for (observed, &(test, outcome)) in results.iter().enumerate() {
            let belief = sample_belief(model.prior().len(), 0.2, rng);
            assert_step_matches_reference(
                &model,
                &joint_distribution,
                &evidence,
                &results[..observed],
                &belief,
            );
            model.observe_result(&mut evidence, test, outcome).unwrap();
        }
        let mut reversed = model.create_evidence(model.prior());
        results.reverse();
        model.observe_results(&mut reversed, &results).unwrap();
        assert_close(
            &reversed.compute_posterior(),
            &evidence.compute_posterior(),
            1e-12,
        );
    }
}

#[test]
fn sampled_results_follow_conditional_distribution() {
    const SAMPLE_COUNT: usize = 1500;
    for seed in 0..12 {
        let rng = &mut create_rng(seed);
        let network = sample_network(rng);
        let joint_distribution = JointDistribution::from_network(&network);
        let model = network.compile().unwrap();
        let first = model.sample_results(1, &[], rng);
        let listed = [(first.len() - 1, first[first.len() - 1])];
        assert_eq!(model.find_conflict(1, &listed), None);
        let match_count = (0..SAMPLE_COUNT)
            .filter(|_| model.sample_results(1, &listed, rng) == first)
            .count();
        let all_results: Vec<_> = first.into_iter().enumerate().collect();
        let expected = joint_distribution.compute_probability(1, &all_results)
            / joint_distribution.compute_probability(1, &listed);
        assert_close(
            &[match_count as f64 / SAMPLE_COUNT as f64],
            &[expected],
            0.045,
        );
    }
}

/// Builds a model with one hidden variable that is the only parent of `test_count` tests.
fn build_star_model(test_count: usize, test_table: [f64; 4]) -> Model {
    let variable = |test, given: &[usize], cells: [f64; 4]| Variable {
        test,
        state_count: 2,
        table: ConditionalTable {
            parents: given.to_vec(),
            by_diagnosis: given.is_empty(),
            probabilities: cells.to_vec(),
        },
    };
    let children = (0..test_count).map(|test| variable(Some(test), &[0], test_table));
    let network = Network {
        diagnosis_count: 2,
        incidence: Incidence::Prior(Belief::uniform(2)),
        variables: [variable(None, &[], [0.75, 0.25, 0.25, 0.75])]
            .into_iter()
            .chain(children)
            .collect(),
        panels: Vec::new(),
    };
    network.compile().unwrap()
}

#[test]
fn many_rare_results_do_not_underflow() {
    let model = build_star_model(600, [0.002, 0.998, 0.001, 0.999]);
    let mut evidence = model.create_evidence(model.prior());
    let results: Vec<_> = (1..600).map(|test| (test, Outcome::Level(0))).collect();
    model.observe_results(&mut evidence, &results).unwrap();
    assert_close(&evidence.compute_posterior(), &[0.75, 0.25], 1e-9);
    assert_close(
        &model.compute_gains(&evidence, model.prior())[..1],
        &[0.0],
        1e-12,
    );
}

#[test]
fn many_rare_results_do_not_underflow_in_shared_buckets() {
    const MIDDLE: usize = 200;
    let probabilities = [0.1, 0.15, 0.2, 0.25, 0.3];
    let link = |test: usize| Variable {
        test: Some(test),
        state_count: 2,
        table: ConditionalTable {
            parents: Vec::from_iter(test.checked_sub(1)),
            by_diagnosis: test == MIDDLE,
            probabilities: match test {
                0 => vec![0.001, 0.999],
                MIDDLE => probabilities.map(|p| [p, 1.0 - p, 0.5, 0.5]).concat(),
                _ => vec![0.001, 0.999, 0.5, 0.5],
            },
        },
    };
    let chain = Network {
        diagnosis_count: probabilities.len(),
        incidence: Incidence::Prior(Belief::uniform(probabilities.len())),
        variables: (0..=2 * MIDDLE).map(link).collect(),
        panels: Vec::new(),
    };
    let model = chain.compile().unwrap();
    let mut evidence = model.create_evidence(model.prior());
    let results: Vec<_> = (0..2 * MIDDLE).map(|t| (t, Outcome::Level(0))).collect();
    model.observe_results(&mut evidence, &results).unwrap();
    assert_close(&evidence.compute_posterior(), &probabilities, 1e-9);
    let last = model.compute_log_likelihood(&evidence, 2 * MIDDLE, Outcome::Level(0));
    assert_close(&last, &[0.001f64.ln(); 5], 1e-9);
}

#[test]
fn gains_are_zero_at_certain_belief() {
    let model = build_star_model(2, [1.0, 0.0, 0.0, 1.0]);
    let evidence = model.create_evidence(model.prior());
    let certain = Belief::from_weights(vec![0.0, 1.0]).unwrap();
    assert_eq!(model.compute_gains(&evidence, &certain), [0.0, 0.0]);
}

#[test]
fn impossible_result_leaves_evidence_unchanged() {
    let model = build_star_model(2, [1.0, 0.0, 0.0, 1.0]);
    let mut evidence = model.create_evidence(model.prior());
    model
        .observe_result(&mut evidence, 0, Outcome::Level(0))
        .unwrap();
    for (test, outcome) in [
        (1, Outcome::Level(1)),
        (0, Outcome::Level(1)),
        (1, Outcome::Level(9)),
    ] {
        assert_eq!(
            model.observe_result(&mut evidence, test, outcome),
            Err(ImpossibleResultsError)
        );
    }
    assert_close(&evidence.compute_posterior(), &[0.75, 0.25], 1e-15);
}
