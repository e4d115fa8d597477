//! A view of a session, in sentences.

use jiff::Timestamp;

use super::format::{
    MAX_LISTED_DIAGNOSES, format_belief, format_full_belief, format_id_and_name, format_labelled,
    is_abridged, list_full_beliefs, needs_initial_belief,
};
use super::{debrief, decision};
use crate::presentation::session::{describe_likelihoods, describe_test_choice};
use crate::session::{Command, Feedback, Phase, StepView, TestOption, View};
use crate::text::{self, format_amount, format_measure, format_percent};

/// Unrequested lists are truncated to this length, for screen readers.
const MAX_LISTED_TESTS: usize = 5;

const HELP_LINES: [&str; 18] = [
    "Commands:",
    "  belief 60 30 10   state your belief; also 0.6 0.3 0.1, 6:3:1 or name=60",
    "  test ID           order a test, then state your new belief",
    "  act ID            end the case with an action",
    "  diagnose ID       end the case",
    "  actions           list the actions, with their losses",
    "  tests             list the unused tests",
    "  value             list them by gain per cost",
    "  worth             list them by whether they are worth doing now",
    "  show ID           a test's description, and its likelihoods in every diagnosis",
    "  diagnoses         every diagnosis, with its prior, your belief and the last step",
    "  preview ID        where each result would move you; the step is logged as assisted",
    "  why               the last step in counts of patients",
    "  undo              take back the last belief or test",
    "  status            the case and your steps so far, in full",
    "  measures          what H, I, J, T and the rest mean",
    "  help              this list",
    "  quit              stop; everything confirmed is kept",
];

/// The commands that reveal or revert an answer.
const PRACTICE_ONLY_COMMANDS: [&str; 5] = ["value", "worth", "preview", "why", "undo"];
const ACTION_COMMANDS: [&str; 3] = ["act", "actions", "worth"];

pub(super) fn format_help(view: &View) -> Vec<String> {
    let offered = HELP_LINES.iter().filter(|line| {
        let keyword = line.split_whitespace().next().unwrap_or_default();
        (view.allows_undo_and_preview() || !PRACTICE_ONLY_COMMANDS.contains(&keyword))
            && (view.has_actions() || !ACTION_COMMANDS.contains(&keyword))
    });
    offered.map(|&line| line.to_owned()).collect()
}

/// Returns the scenario, patient, diagnoses, prior and actions.
pub(crate) fn format_introduction(view: &View) -> Vec<String> {
    let (title, mode) = (view.get_title(), view.mode_name());
    let mut lines = vec![match view.context.case_progress {
        Some((number, total)) => format!("Case {number} of {total}: {title}"),
        None => format!("Scenario: {title} ({mode})"),
    }];
    lines.extend(format_labelled("Note", view.format_caveat()));
    lines.extend(format_labelled("About", view.get_description()));
    lines.extend(format_labelled("Sampled", view.get_population()));
    lines.extend(format_labelled("Source", view.get_source()));
    lines.extend(format_labelled("Patient", view.get_story()));
    let diagnoses = view.list_diagnoses().enumerate().map(|(diagnosis, label)| {
        let must_rule_out = view.get_rule_out_threshold(diagnosis);
        let must_rule_out = must_rule_out
            .map(|limit| format!(", to be ruled out below {}%", format_amount(100.0 * limit)));
        format_id_and_name(label.id, label.name) + &must_rule_out.unwrap_or_default()
    });
    lines.push(format!(
        "Diagnoses, in order: {}",
        diagnoses.collect::<Vec<_>>().join("; ")
    ));
    lines.extend(format_labelled(
        match view.list_presenting_findings() {
            [] => "Prior",
            _ => "Prior, given what is known on arrival",
        },
        view.visible_prior().map(|prior| format_belief(prior, view)),
    ));
    lines.extend(decision::introduce_actions(view));
    lines
}

/// Returns the introduction, the steps so far and the prompt.
pub(crate) fn format_status(view: &View) -> Vec<String> {
    let mut lines = format_introduction(view);
    if is_abridged(view) {
        let count = view.diagnosis_count();
        lines.push(format!(
            "Long lists are cut short; `diagnoses` gives the figures of all {count}."
        ));
    }
    lines.extend(view.list_steps().map(|step| summarize_step(&step, view)));
    lines.extend(format_prompt(view));
    lines
}

pub(super) fn summarize_step(step: &StepView, view: &View) -> String {
    let (finding, stated) = (
        view.format_finding(step.test, step.outcome),
        format_belief(step.after, view),
    );
    format!("Step {}: {finding}; you said {stated}", step.number)
}

/// Returns [`format_feedback`], followed by the probabilities that it omits.
pub(super) fn describe_full_step(step: &StepView, view: &View) -> Vec<String> {
    let bayes = step
        .feedback
        .and_then(|feedback| feedback.measures.bayes.as_ref());
    let beliefs = list_full_beliefs([("Bayes", bayes), ("Yours", Some(step.after))], view);
    [format_feedback(step, view), beliefs].concat()
}

pub(crate) fn format_command(command: &Command, view: &View) -> String {
    match command {
        Command::StateBelief(stated) => format!("belief {}", format_belief(stated, view)),
        Command::OrderTest(test) => format!("test {}", view.get_test(*test).label.id),
        Command::Preview(test) => format!("preview {}", view.get_test(*test).label.id),
        Command::Undo => "undo".to_owned(),
        Command::Diagnose(diagnosis) => format!("diagnose {}", view.get_diagnosis(*diagnosis).id),
        Command::Act(action) => format!("act {}", view.get_action(*action).label.id),
    }
}

/// Returns the reply to an accepted `command`.
pub(crate) fn format_response(command: &Command, view: &View) -> Vec<String> {
    let mut lines = match command {
        Command::Preview(test) => return format_preview(*test, view),
        Command::StateBelief(_) => view
            .list_steps()
            .next_back()
            .map_or_else(Vec::new, |step| format_feedback(&step, view)),
        _ => Vec::new(),
    };
    lines.extend(format_prompt(view));
    lines
}

/// Returns the prompt for the next command.
pub(super) fn format_prompt(view: &View) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(deadline) = view
        .context
        .deadline
        .filter(|_| view.get_phase() != Phase::Finished)
    {
        let remaining = deadline.duration_since(Timestamp::now()).try_into();
        lines.push(format!(
            "Time left: {}",
            text::format_duration(remaining.unwrap_or_default())
        ));
    }
    let instruction = format!(
        "type `belief` and {}",
        text::format_count(view.diagnosis_count(), "number")
    );
    match (view.get_phase(), view.pending_result()) {
        (Phase::Finished, _) => {
            lines.extend(format_labelled("Closed", view.context.closed_reason));
            lines.extend(debrief::format_debrief(view));
        }
        (_, Some((test, outcome))) => {
            lines.push(format!("Result: {}", view.format_finding(test, outcome)));
            lines.extend(format_likelihoods(test, MAX_LISTED_DIAGNOSES, view));
            lines.push(format!(
                "Your belief was: {}",
                format_belief(view.current_belief(), view)
            ));
            lines.push(format!("State your new belief: {instruction}."));
        }
        _ if needs_initial_belief(view) => {
            lines.push(format!(
                "State how common you think each diagnosis is: {instruction}."
            ));
        }
        (phase, None) => {
            lines.extend(decision::describe_advice(view));
            if !view.has_actions() && view.is_settled() == Some(true) {
                lines.push("The results so far are enough to diagnose on.".to_owned());
            }
            let choices = view.list_test_options();
            let limit = choices.iter().any(|choice| choice.gain.is_some());
            let can_order = choices.iter().any(|choice| choice.allowed);
            lines.extend(format_test_list(
                choices,
                limit.then_some(MAX_LISTED_TESTS),
                view,
            ));
            let ending = if view.has_actions() {
                "`act ID`"
            } else {
                "`diagnose ID`"
            };
            lines.push(match phase {
                Phase::Opening => format!(
                    "To start from a belief of your own, {instruction}. Or type `test ID`, {}or `help`.",
                    if view.has_actions() { "`act ID`, " } else { "" }
                ),
                _ if can_order => format!("Type `test ID` or {ending}."),
                _ => format!("Type {ending}."),
            });
        }
    }
    lines
}

pub(super) fn format_test_list(
    mut choices: Vec<TestOption>,
    max_count: Option<usize>,
    view: &View,
) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(max_count) = view.max_tests() {
        lines.push(format!(
            "Tests used: {} of {max_count}",
            view.list_steps().len()
        ));
    }
    if let Some(budget) = view.get_budget() {
        lines.push(format!(
            "Spent: {} of {}",
            format_amount(view.total_cost()),
            format_amount(budget)
        ));
    }
    choices.retain(|choice| choice.allowed);
    let heading = match view.prescribed_order() {
        _ if choices.is_empty() => "No more tests can be ordered.",
        Some(_) => "The next test:",
        None => "Unused tests:",
    };
    lines.push(heading.to_owned());
    let shown = max_count.unwrap_or(usize::MAX);
    lines.extend(
        choices
            .iter()
            .take(shown)
            .map(|choice| format_choice(choice, view)),
    );
    if choices.len() > shown {
        let mut line = format!(
            "  and {} more; `tests` lists them all",
            choices.len() - shown
        );
        if view.shows_advice() {
            line += ", and `worth` puts those worth doing first";
        }
        lines.push(line);
    }
    lines
}

pub(super) fn format_choice(choice: &TestOption, view: &View) -> String {
    let label = view.get_test(choice.test).label;
    let gain = choice
        .gain
        .map(|gain| format!("gain {}, ", format_measure(gain, 3)));
    let (name, cost) = (
        format_id_and_name(label.id, label.name),
        format_amount(choice.cost),
    );
    let mut line = format!("  - {name}: {}cost {cost}", gain.unwrap_or_default());
    if view.has_actions() {
        line += &format!(", harm {}", format_amount(choice.harm));
    }
    line.extend(decision::format_worth(choice, view).map(|worth| format!("; {worth}")));
    line
}

pub(super) fn format_likelihoods(test: usize, max_count: usize, view: &View) -> Vec<String> {
    let Some(likelihoods) = view.compute_likelihoods(test) else {
        return Vec::new();
    };
    let describe_for = |diagnosis| describe_likelihoods(view, test, &likelihoods, diagnosis);
    let mut diagnoses: Vec<usize> = view.current_belief().rank_diagnoses();
    diagnoses.truncate(max_count);
    diagnoses.sort_unstable();
    let line = |diagnosis| {
        format!(
            "  In {}: {}",
            view.get_diagnosis(diagnosis).name,
            describe_for(diagnosis)
        )
    };
    let omitted = (view.diagnosis_count() > max_count).then(|| {
        let (count, id) = (
            view.diagnosis_count() - max_count,
            view.get_test(test).label.id,
        );
        format!("  and {count} more; `show {id}` lists them all")
    });
    diagnoses.into_iter().map(line).chain(omitted).collect()
}

fn format_preview(test: usize, view: &View) -> Vec<String> {
    let previews = view.compute_previews(test).unwrap_or_default().into_iter();
    let lines = previews.map(|preview| {
        let probability = preview
            .probability
            .map(|probability| format!(" (chance {})", format_percent(probability)));
        let result = view.format_result(test, preview.outcome) + &probability.unwrap_or_default();
        format!("If {result}: {}", format_full_belief(&preview.bayes, view))
    });
    lines.collect()
}

/// Returns no lines if the mode hides feedback.
pub(crate) fn format_feedback(step: &StepView, view: &View) -> Vec<String> {
    let Some(feedback) = step.feedback else {
        return Vec::new();
    };
    let measures = feedback.measures;
    let [h, i, j, t] = measures.format_indices();
    let mut lines = vec![format!("Before: {}", format_belief(step.before, view))];
    lines.extend(format_labelled(
        "Bayes",
        measures
            .bayes
            .as_ref()
            .map(|bayes| format_belief(bayes, view)),
    ));
    lines.push(format!("Yours: {}", format_belief(step.after, view)));
    lines.push(format!(
        "Measures: H {h}, I {i}, J {j}, T {t}; drift from the true posterior {}; uncertainty now {}",
        format_percent(feedback.step.compute_drift()),
        format_measure(measures.uncertainty_after, 2)
    ));
    lines.push(format_verdict(&feedback));
    lines.extend(format_labelled("Note", feedback.get_gain_index_warning()));
    let best_test = measures
        .test_selection
        .filter(|&score| score < 1.0 && !view.has_actions());
    let best_test = best_test.map(|_| {
        view.get_test(feedback.step.finding.find_best_test())
            .label
            .name
    });
    lines.extend(format_labelled("Most informative test", best_test));
    lines.extend(format_labelled(
        "Your choice of test",
        describe_test_choice(view, step.number),
    ));
    lines.extend(format_labelled("Overlap", feedback.describe_redundancy()));
    lines.extend(format_labelled(
        "Teaching note",
        view.get_test(step.test).label.teaching_note,
    ));
    lines
}

fn format_verdict(feedback: &Feedback) -> String {
    let name = feedback.measures.verdict.as_str();
    let assisted = if feedback.step.assisted {
        ", assisted"
    } else {
        ""
    };
    let detail = feedback.describe_largest_error().unwrap_or_default();
    let line = format!(
        "Verdict ({name}{assisted}): {} {detail}",
        feedback.describe_verdict()
    );
    line.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::belief::Belief;
    use crate::case::{Case, Mode, PatientSelection};
    use crate::scenario::Scenario;
    use crate::session::{Session, ViewContext};

    #[test]
    fn help_and_prompt_list_only_available_commands() {
        for (mode, is_practice) in [(Mode::Practice, true), (Mode::Blind, false)] {
            let one_test = Scenario::open("tutorial", None).unwrap();
            let case = Case::draw_patient(one_test, &PatientSelection::default(), mode).unwrap();
            let mut session = Session::new(Arc::new(case));
            for command in [
                Command::OrderTest(0),
                Command::StateBelief(Belief::uniform(2)),
            ] {
                session.execute_command(command).unwrap();
            }
            let view = View::new(&session, ViewContext::default());
            assert_eq!(format_help(&view).concat().contains("undo"), is_practice);
            assert_eq!(format_prompt(&view).last().unwrap(), "Type `diagnose ID`.");
        }
    }
}
