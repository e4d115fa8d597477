use nalgebra::{DMatrix, DVector};

use super::*;

fn build_panel_model(members: Vec<Vec<Density>>, correlations: Vec<Vec<f64>>) -> Model {
    let diagnosis_count = members[0].len();
    let member = |(test, densities)| PanelMember {
        test,
        decimals: 3,
        densities,
    };
    let members = members.into_iter().enumerate().map(member).collect();
    let network = Network {
        diagnosis_count,
        incidence: Incidence::Prior(Belief::uniform(diagnosis_count)),
        variables: Vec::new(),
        panels: vec![Panel {
            members,
            correlations,
        }],
    };
    network.compile().unwrap()
}

fn build_linear_density(location: f64, scale: f64, df: f64) -> Density {
    Density {
        axis: Axis::Linear,
        location,
        scale,
        df,
    }
}

/// Integrates the gain with two-point Gauss rules on the union of a fine grid for each density.
fn compute_reference_gain(densities: &[Density], belief: &[f64]) -> f64 {
    let mut edges = Vec::new();
    for density in densities {
        let max_asinh_z = if density.df.is_finite() { 24.0 } else { 2.8 };
        edges.extend(
            (-400..=400)
                .map(|step| density.get_value_at((f64::from(step) / 400.0 * max_asinh_z).sinh())),
        );
    }
    edges.sort_by(f64::total_cmp);
    let integrand = |x: f64| {
        let joint: Vec<f64> = densities
            .iter()
            .zip(belief)
            .map(|(f, p)| p * f.log_pdf(x).exp())
            .collect();
        let total: f64 = joint.iter().sum();
        let terms = joint
            .iter()
            .zip(belief)
            .filter(|(joint, _)| **joint > 1e-200);
        terms
            .map(|(joint, p)| joint * (joint / total / p).ln())
            .sum::<f64>()
    };
    let integrate_interval = |ends: &[f64]| {
        let (middle, half) = (0.5 * (ends[0] + ends[1]), 0.5 * (ends[1] - ends[0]));
        half * (integrand(middle - half / 3f64.sqrt()) + integrand(middle + half / 3f64.sqrt()))
    };
    edges.windows(2).map(integrate_interval).sum()
}

#[test]
fn measured_gain_matches_reference_integral() {
    for seed in 0..160 {
        let rng = &mut create_rng(seed);
        let log_scale_range = [0.1, 1.0, 3.5][rng.random_range(0..3)];
        let density = |_| {
            let scale = (log_scale_range * rng.random_range(-1.0..1.0f64)).exp();
            let location = rng.random_range(-4.0..4.0);
            match seed % 4 {
                0 => build_linear_density(location, scale, f64::INFINITY),
                1 => build_linear_density(location, scale, rng.random_range(0.0..4.5f64).exp()),
                2 => build_linear_density(
                    location,
                    scale,
                    [1.0, 3.0, f64::INFINITY][rng.random_range(0..3)],
                ),
                _ => Density {
                    axis: [Axis::Linear, Axis::Log { shift: 0.0 }][rng.random_range(0..2)],
                    ..build_linear_density(location, scale.min(2.0), f64::INFINITY)
                },
            }
        };
        let densities: Vec<Density> = (0..2 + seed % 5 % 3).map(density).collect();
        let belief = sample_belief(densities.len(), 0.0, rng);
        let model = build_panel_model(vec![densities.clone()], Vec::new());
        let gains = model.compute_gains(&model.create_evidence(&belief), &belief);
        assert_close(&gains, &[compute_reference_gain(&densities, &belief)], 3e-7);
    }
}

#[test]
fn extreme_measurements_give_finite_gains() {
    let members = vec![
        vec![
            build_linear_density(0.0, 1e-30, 5.0),
            build_linear_density(1e30, 1e30, f64::INFINITY),
        ],
        vec![
            build_linear_density(1.0, 1e-9, 5.0),
            build_linear_density(-1e30, 1e21, f64::INFINITY),
        ],
    ];
    let model = build_panel_model(members, vec![vec![1.0, 0.999, 0.999, 1.0]; 2]);
    for value in [0.0, 1e-300, -1e30, 1e30] {
        let mut evidence = model.create_evidence(model.prior());
        model
            .observe_result(&mut evidence, 0, Outcome::Value(value))
            .unwrap();
        assert!(evidence.compute_posterior().iter().all(|&p| p > 0.0));
        let gain = model.compute_gains(&evidence, model.prior())[1];
        assert!(
            (0.0..=model.prior().compute_entropy()).contains(&gain),
            "{gain}"
        );
    }
}

/// Returns the multivariate t or normal log density from its closed form.
fn compute_joint_log_pdf(densities: &[Density], correlation: &[f64], values: &[f64]) -> f64 {
    let (size, df) = (values.len() as f64, densities[0].df);
    let matrix = DMatrix::from_row_slice(values.len(), values.len(), correlation);
    let standard = |i: usize, _| {
        (densities[i].axis.transform_value(values[i]) - densities[i].location) / densities[i].scale
    };
    let z = DVector::from_fn(values.len(), standard);
    let distance = z.dot(&(matrix.clone().try_inverse().unwrap() * &z));
    let log_jacobian = |(f, x): (&Density, &f64)| {
        f.scale.ln()
            + if f.axis == Axis::Linear {
                0.0
            } else {
                f.axis.transform_value(*x)
            }
    };
    let log_volume = densities.iter().zip(values).map(log_jacobian).sum::<f64>()
        + 0.5 * matrix.determinant().ln();
    if df.is_infinite() {
        return -0.5 * (distance + size * std::f64::consts::TAU.ln()) - log_volume;
    }
    let constant = libm::lgamma(0.5 * (df + size))
        - libm::lgamma(0.5 * df)
        - 0.5 * size * (df * std::f64::consts::PI).ln();
    constant - log_volume - 0.5 * (df + size) * (distance / df).ln_1p()
}

#[test]
fn panel_conditioning_is_exact_in_any_order() {
    let with_log_axis = |density| Density {
        axis: Axis::Log { shift: 1.0 },
        ..density
    };
    let student_densities = [
        build_linear_density(1.0, 2.0, 4.5),
        with_log_axis(build_linear_density(0.5, 0.4, 4.5)),
        build_linear_density(-3.0, 0.5, 4.5),
    ];
    let normal_densities = student_densities.map(|f| Density {
        location: f.location + 0.3,
        df: f64::INFINITY,
        ..f
    });
    let correlations = vec![
        vec![1.0, 0.6, -0.3, 0.6, 1.0, 0.2, -0.3, 0.2, 1.0],
        vec![1.0, -0.5, 0.1, -0.5, 1.0, 0.7, 0.1, 0.7, 1.0],
    ];
    let values = [2.5, 0.2, -2.2];
    let expected = [
        compute_joint_log_pdf(&student_densities, &correlations[0], &values),
        compute_joint_log_pdf(&normal_densities, &correlations[1], &values),
    ];
    let model = build_panel_model(
        (0..3)
            .map(|i| vec![student_densities[i], normal_densities[i]])
            .collect(),
        correlations,
    );
    for order in [[0, 1, 2], [2, 0, 1], [1, 2, 0]] {
        let mut evidence = model.create_evidence(model.prior());
        let mut chained = [0.0; 2];
        for test in order {
            let Predictive::Measured(mut densities) = model.compute_predictive(&evidence, test)
            else {
                panic!()
            };
            // The gain is invariant under a change of axis that all diagnoses share.
            densities
                .iter_mut()
                .for_each(|density| density.axis = Axis::Linear);
            let gain = model.compute_gains(&evidence, model.prior())[test];
            assert_close(
                &[gain],
                &[compute_reference_gain(&densities, model.prior())],
                1e-6,
            );
            let log_likelihood =
                model.compute_log_likelihood(&evidence, test, Outcome::Value(values[test]));
            chained = [
                chained[0] + log_likelihood[0],
                chained[1] + log_likelihood[1],
            ];
            model
                .observe_result(&mut evidence, test, Outcome::Value(values[test]))
                .unwrap();
        }
        assert_close(&chained, &expected, 1e-10);
        assert_close(
            &evidence.compute_posterior(),
            &Belief::from_log_weights(&expected).unwrap(),
            1e-12,
        );
    }
}

#[test]
fn sampled_measurements_respect_rounding_support_and_correlation() {
    let tiny = Density {
        axis: Axis::Log { shift: 0.0 },
        ..build_linear_density(-8.0, 1.0, f64::INFINITY)
    };
    let normal = build_linear_density(0.0, 1.0, f64::INFINITY);
    let correlation = vec![1.0, 0.8, 0.0, 0.8, 1.0, 0.0, 0.0, 0.0, 1.0];
    let model = build_panel_model(
        vec![vec![normal; 2], vec![normal; 2], vec![tiny; 2]],
        vec![correlation; 2],
    );
    let (rng, mut total) = (&mut create_rng(1), 0.0);
    for _ in 0..1000 {
        let sampled = model.sample_results(0, &[(1, Outcome::Value(2.0))], rng);
        let [Outcome::Value(first), _, Outcome::Value(last)] = sampled[..] else {
            panic!()
        };
        assert!(last >= 0.001 && first == (first * 1000.0).round() / 1000.0);
        total += first;
    }
    assert_close(&[total / 1000.0], &[1.6], 0.07);
}
