//! Why a move lost points, and what would have been better, in words for the candidate.

use crate::exam::{Appraisal, CaseMark, compute_action_losses, list_regrets};
use crate::text;

/// Returns `None` if the test at `step_index` lost nothing.
pub(crate) fn explain_test(marks: &CaseMark, step_index: usize) -> Option<String> {
    marks
        .scores
        .move_deficits
        .get(step_index)
        .filter(|&&deficit| deficit > 0.0)?;
    let tests = &marks.case().scenario.tests;
    let Some(appraisal) = &marks.trace.appraisal else {
        return Some(format!(
            "The best test was {}.",
            tests[marks.trace.steps[step_index].best_test?].name
        ));
    };
    let regret = format_regret(marks, appraisal, step_index);
    Some(match appraisal.states[step_index].best_test {
        Some(best) => format!(
            "{} was the better test here: yours added {regret}.",
            tests[best].name
        ),
        None => format!(
            "You already knew enough to choose \"{}\": this test added {regret}.",
            find_best_action_name(marks, step_index)
        ),
    })
}

pub(crate) fn explain_ending(marks: &CaseMark, appraisal: &Appraisal) -> (String, String) {
    let (case, step_count) = (marks.case(), marks.trace.steps.len());
    let (regret, best_action) = (
        format_regret(marks, appraisal, step_count),
        find_best_action_name(marks, step_count),
    );
    let Some(action) = marks.answers.action else {
        return (
            "No action.".to_owned(),
            format!("A case with no action is charged the worst one, which adds {regret}."),
        );
    };
    let name = &case.scenario.actions[action].name;
    let better_test = appraisal.states[step_count]
        .best_test
        .filter(|_| appraisal.is_early_stop(case, step_count));
    let explanation = match better_test {
        _ if marks.scores.move_deficits[step_count] == 0.0 => "A sound decision.".to_owned(),
        Some(test) => format!(
            "It was too early to act: {} could still have changed your decision. Your action added {regret}.",
            case.scenario.tests[test].name
        ),
        None if name == best_action => {
            format!("Another test was worth its harm. Stopping added {regret}.")
        }
        None => format!("On these results \"{best_action}\" was better: yours added {regret}."),
    };
    let is_also_wrong = better_test.is_some() && name != best_action;
    let addition = is_also_wrong
        .then(|| format!(" Even on the results you had, \"{best_action}\" was better."));
    (
        format!("Action: {name}."),
        explanation + &addition.unwrap_or_default(),
    )
}

pub(crate) fn explain_efficiency(marks: &CaseMark, appraisal: &Appraisal) -> String {
    let Some((&surplus, moves)) = marks.scores.move_deficits.split_last() else {
        return String::new();
    };
    let mut explanation = match moves.iter().filter(|&&deficit| deficit > 0.0).count() {
        0 => "Each of your moves was reasonable.".to_owned(),
        count => format!(
            "{count} of your {} added avoidable harm, where {} was at stake.",
            text::format_count(moves.len(), "move"),
            format_loss(marks, appraisal, appraisal.compute_stake())
        ),
    };
    if surplus > 0.0 {
        explanation +=
            " You went on testing when you knew enough to act, and the small harms added up.";
    }
    explanation
}

fn find_best_action_name(marks: &CaseMark, step_count: usize) -> &str {
    let case = marks.case();
    let posterior = marks.trace.steps[..step_count]
        .last()
        .map_or(case.get_prior(), |step| &step.posterior);
    let losses = compute_action_losses(case, posterior);
    let best = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b]));
    &case.scenario.actions[best.unwrap_or(0)].name
}

fn format_regret(marks: &CaseMark, appraisal: &Appraisal, move_index: usize) -> String {
    let regret = list_regrets(&marks.trace, appraisal, marks.answers.action)[move_index];
    format!(
        "{} to the expected loss",
        format_loss(marks, appraisal, regret)
    )
}

fn format_loss(marks: &CaseMark, appraisal: &Appraisal, loss: f64) -> String {
    let prefix = if appraisal.is_exact { "" } else { "about " };
    format!("{prefix}{}", marks.case().scenario.format_loss(loss))
}
