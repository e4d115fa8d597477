//! Synthetic scenarios for the benchmarks.

use std::fmt::Write;

/// Returns a scenario of diagnoses `d0`, `d1`... and tests `t0`, `t1`... `entry` is called with a
/// test's index once per diagnosis, and returns a key such as `positive` and its value.
pub fn generate_independent_scenario(
    diagnosis_count: usize,
    test_count: usize,
    mut entry: impl FnMut(usize) -> (&'static str, String),
) -> String {
    let mut text = String::new();
    for diagnosis in 0..diagnosis_count {
        writeln!(text, "[[diagnosis]]\nid = 'd{diagnosis}'").unwrap();
    }
    for test in 0..test_count {
        writeln!(text, "[[test]]\nid = 't{test}'").unwrap();
        for diagnosis in 0..diagnosis_count {
            let (key, value) = entry(test);
            writeln!(text, "{key}.d{diagnosis} = {value}").unwrap();
        }
    }
    text
}
