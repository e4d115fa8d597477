//! Replies to queries. Unlike prompts they are complete: they hold every figure of the full screen.

use super::decision;
use super::describe::{self, format_help};
use super::format::{self, format_id_and_name, format_labelled};
use crate::presentation::session::{DECISION_GLOSSARY, GLOSSARY, NaturalFrequencies};
use crate::session::script::Query;
use crate::session::{TestOption, View};
use crate::text::{self, format_amount, format_measure, format_percent};

pub(crate) fn answer_query(query: Query, view: &View) -> Vec<String> {
    match query {
        Query::Help => format_help(view),
        Query::Measures => {
            let decision_terms = DECISION_GLOSSARY.iter().filter(|_| view.has_actions());
            let terms = GLOSSARY.iter().chain(decision_terms);
            terms
                .map(|term| format!("{}: {}", term.name, term.definition))
                .collect()
        }
        Query::Actions => decision::describe_actions(view),
        Query::TestsByWorth => list_tests(view.list_test_options_by_worth(), view),
        Query::Status => describe_status(view),
        Query::Diagnoses => list_diagnoses(view),
        Query::Tests => list_tests(view.list_test_options(), view),
        Query::TestsByValue => list_tests(view.list_test_options_by_value(), view),
        Query::Show(test) => describe_test(test, view),
        Query::Why => {
            let feedback = view.list_steps().next_back().and_then(|step| step.feedback);
            match feedback.and_then(|feedback| feedback.compute_frequencies()) {
                Some(working) => describe_working(&working),
                None => vec!["There is no working to show now.".to_owned()],
            }
        }
    }
}

fn describe_status(view: &View) -> Vec<String> {
    let mut lines = describe::format_introduction(view);
    lines.extend(format::list_full_opening(view));
    for step in view.list_steps() {
        lines.push(describe::summarize_step(&step, view));
        lines.extend(describe::describe_full_step(&step, view));
    }
    let test_count = view.list_steps().len() + usize::from(view.pending_result().is_some());
    let tests = text::format_count(test_count, "test");
    lines.push(format!(
        "Cost so far: {} for {tests}",
        format_amount(view.total_cost())
    ));
    let harm = view
        .has_actions()
        .then(|| view.format_loss(view.total_harm()));
    lines.extend(format_labelled("Harm so far", harm));
    lines.extend(describe::format_prompt(view));
    lines
}

fn list_diagnoses(view: &View) -> Vec<String> {
    let last_step = view.list_steps().next_back();
    let bayes = last_step.and_then(|step| step.feedback?.measures.bayes.as_ref());
    let beliefs = [
        ("you say", Some(view.current_belief())),
        ("Bayes", bayes),
        ("before", last_step.map(|step| step.before)),
    ];
    let line = |diagnosis: usize| {
        let label = view.get_diagnosis(diagnosis);
        let probabilities = beliefs.iter().filter_map(|&(name, belief)| {
            Some(format!("{name} {}", format_percent(belief?[diagnosis])))
        });
        let prior = view
            .visible_prior()
            .map(|prior| format!("prior {}", format_percent(prior[diagnosis])));
        let limit = view
            .get_rule_out_threshold(diagnosis)
            .map(|limit| format_amount(100.0 * limit));
        let limit = limit.map(|limit| format!("to be ruled out below {limit}%"));
        let figures: Vec<String> = probabilities.chain(prior).chain(limit).collect();
        let description = label.description.map(|text| format!(". {}", text.trim()));
        let name = format_id_and_name(label.id, label.name);
        format!(
            "  - {name}: {}{}",
            figures.join(", "),
            description.unwrap_or_default()
        )
    };
    let lines = view.current_belief().rank_diagnoses().into_iter().map(line);
    std::iter::once("Diagnoses, likeliest first:".to_owned())
        .chain(lines)
        .collect()
}

fn list_tests(choices: Vec<TestOption>, view: &View) -> Vec<String> {
    // A set order does not reveal the tests after the next.
    let is_listed = |choice: &&TestOption| !choice.allowed && view.prescribed_order().is_none();
    let blocked = choices.iter().filter(is_listed);
    let blocked: Vec<String> = blocked
        .map(|choice| describe::format_choice(choice, view))
        .collect();
    let mut lines = describe::format_test_list(choices, None, view);
    lines.extend(
        blocked
            .first()
            .map(|_| "Unused, but cannot be ordered now:".to_owned()),
    );
    lines.extend(blocked);
    lines
}

fn describe_test(test: usize, view: &View) -> Vec<String> {
    let card = view.get_test(test);
    let mut lines = vec![format!(
        "Test: {}",
        format_id_and_name(card.label.id, card.label.name)
    )];
    lines.extend(format_labelled("Category", card.category));
    lines.extend(format_labelled("About", card.label.description));
    let choice = view
        .list_test_options()
        .into_iter()
        .find(|choice| choice.test == test);
    let choice = choice.filter(|choice| choice.allowed || view.prescribed_order().is_none());
    let gain = choice.and_then(|choice| choice.gain);
    lines.extend(format_labelled(
        "Gain",
        gain.map(|gain| format_measure(gain, 3)),
    ));
    lines.extend(format_labelled(
        "Cost",
        choice.map(|choice| format_amount(choice.cost)),
    ));
    let harm = choice
        .filter(|_| view.has_actions())
        .map(|choice| format_amount(choice.harm));
    lines.extend(format_labelled("Harm", harm));
    let worth = choice.and_then(|choice| decision::format_worth(&choice, view));
    lines.extend(format_labelled("Worth", worth));
    lines.extend(describe::format_likelihoods(test, usize::MAX, view));
    lines.extend(format_labelled("Teaching note", card.label.teaching_note));
    lines
}

fn describe_working(working: &NaturalFrequencies) -> Vec<String> {
    let tallies = working.counts.iter();
    let probabilities =
        tallies.map(|tally| format!("{} {}", tally.name, format_percent(tally.posterior)));
    let probabilities = probabilities.collect::<Vec<_>>().join(", ");
    [
        working.format_sentences(),
        vec![format!("Shares of those with this result: {probabilities}")],
    ]
    .concat()
}
