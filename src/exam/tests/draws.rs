use std::collections::HashSet;

use super::*;
use crate::case::{Case, compute_ideal_path};

fn draw_cases(exam: &Exam, candidate: usize) -> Vec<Arc<Case>> {
    let (_, cases) = exam
        .draw_attempt("secret", &candidate.to_string(), 1, |_| false)
        .unwrap();
    cases.into_iter().map(Arc::new).collect()
}

fn find_conclusion(case: &Arc<Case>) -> usize {
    let path = compute_ideal_path(case);
    let mut answers = CaseAnswers::default();
    answers.finish_at(
        case,
        path.last().map_or(case.get_prior(), |step| &step.posterior),
    );
    answers.action.or(answers.declared_diagnosis).unwrap()
}

#[test]
fn every_candidate_gets_same_mix_in_own_order() {
    for (scenario, expected) in [
        ("embolism.toml", [0, 0, 0, 1, 1, 1]),
        ("neck.toml", [0, 0, 1, 1, 2, 2]),
    ] {
        let fixture = ExamFixture::new(&format!("[[case]]\nscenario = '{scenario}'\n").repeat(6));
        let (exam, mut orders) = (fixture.load_exam().unwrap(), HashSet::new());
        for candidate in 0..20 {
            let mut conclusions: Vec<usize> = draw_cases(&exam, candidate)
                .iter()
                .map(find_conclusion)
                .collect();
            orders.insert(conclusions.clone());
            conclusions.sort_unstable();
            assert_eq!(conclusions, expected, "{scenario}");
        }
        assert!(orders.len() > 8, "{orders:?}");
    }
}

#[test]
fn draw_avoids_patients_on_whom_copying_is_right() {
    // With an even prior, the first posterior is the likelihood, and a positive result ends the case.
    let fixture = ExamFixture::new("[[case]]\nscenario = 'even.toml'\n");
    let test = |id| format!("[[test]]\nid = '{id}'\npositive = {{ a = 0.5, b = 0.01 }}\n");
    let diagnoses = "diagnosis = [{ id = 'a' }, { id = 'b' }]\n";
    fixture.write_file(
        "even.toml",
        &format!("{diagnoses}{}{}{}", test("x"), test("y"), test("z")),
    );
    let exam = fixture.load_exam().unwrap();
    let cases = (0..60).flat_map(|candidate| draw_cases(&exam, candidate));
    let settled_at_once = cases.filter(|case| compute_ideal_path(case).len() == 1);
    // A natural draw would give 15.
    assert!(settled_at_once.count() <= 4);
}
