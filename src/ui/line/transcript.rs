//! A whole session as text.

use super::debrief::{format_debrief, format_step_table};
use super::{describe, format};
use crate::session::{Feedback, Recording, View, ViewContext};
use crate::text::{self, format_measure};

const MAX_RANKED_TESTS: usize = 3;

/// Each case of a recording in turn.
pub(crate) fn format_recording(recording: &Recording) -> Vec<String> {
    let (metadata, total) = (&recording.metadata, recording.sessions.len());
    let started = metadata.started.strftime("%Y-%m-%d %H:%M UTC");
    let mut lines = vec![format!("Subject: {}, {started}", metadata.subject)];
    for (number, session) in (1..).zip(&recording.sessions) {
        let view_context = ViewContext {
            case_progress: (total > 1).then_some((number, total)),
            ..ViewContext::default()
        };
        lines.push(String::new());
        lines.extend(format_session(&View::for_replay(session, view_context)));
    }
    lines
}

/// Every step with its feedback, then the profile of the session.
pub(crate) fn format_session(view: &View) -> Vec<String> {
    let view = &view.to_blocking();
    let mut lines = describe::format_introduction(view);
    lines.push(format!(
        "Opening belief: {}",
        format::format_belief(view.initial_belief(), view)
    ));
    lines.extend(format::list_full_opening(view));
    for step in view.list_steps() {
        let finding = view.format_finding(step.test, step.outcome);
        lines.extend([String::new(), format!("Step {}: {finding}", step.number)]);
        lines.extend(
            step.feedback
                .iter()
                .flat_map(|feedback| format_test_choice(feedback, view)),
        );
        lines.extend(describe::describe_full_step(&step, view));
    }
    lines.push(String::new());
    if let Some((test, outcome)) = view.pending_result() {
        let finding = view.format_finding(test, outcome);
        lines.push(format!("Not answered: {finding}"));
    }
    if !view.is_concluded() {
        lines.extend(format_step_table(view));
        lines.push("The session is unfinished.".to_owned());
    }
    lines.extend(format_debrief(view));
    lines
}

fn format_test_choice(feedback: &Feedback, view: &View) -> Vec<String> {
    let finding = &feedback.step.finding;
    let entry = |(rank, test): (usize, usize)| {
        let gain = format_measure(finding.gains[test], 3);
        format!("{rank}. {} {gain}", view.get_test(test).label.name)
    };
    let ranking = (1..).zip(finding.rank_tests());
    let (best, others): (Vec<_>, Vec<_>) =
        ranking.partition(|&(rank, test)| rank <= MAX_RANKED_TESTS || test == finding.test);
    let [best, others] =
        [best, others].map(|tests| tests.into_iter().map(entry).collect::<Vec<_>>());
    let mut lines = vec![format!("Best tests by gain: {}", best.join("; "))];
    if !others.is_empty() {
        lines.push(format!("Other tests by gain: {}", others.join("; ")));
    }
    // A script's thinking time is near zero, and is omitted.
    if feedback.step.thinking_time().as_millis() >= 100 {
        let [choose, answer] =
            [finding.time_to_choose, feedback.step.time_to_answer].map(text::format_duration);
        lines.push(format!(
            "Thinking time: {choose} to choose, {answer} to answer"
        ));
    }
    lines
}
