//! Full-screen pages for details that do not fit in the panels.

use super::{likelihood_table, step_feedback};
use crate::presentation::session::{
    DECISION_GLOSSARY, GLOSSARY, NaturalFrequencies, describe_test_choice, describe_test_worth,
    describe_thresholds,
};
use crate::session::{StepView, View};
use crate::text::{self, format_percent};
use crate::ui::tui::canvas::{Row, TextStyle, wrap_paragraph};
use crate::ui::tui::pager::Pager;
use crate::ui::tui::screen::HelpTopic;

const TRIANGLE_HELP: &str = "Each corner is certainty of one diagnosis, and the nearer a point is to a \
    corner, the likelier that diagnosis. The dotted contours join beliefs with the same \
    uncertainty. 0 is where you started, 1, 2, 3 are your answers, and each * is where Bayes \
    would have gone. Marks that share a place are drawn side by side. With many diagnoses, the top corner stands for all but the two at the bottom.";
const BELIEF_INPUT_HELP: &str = "These all mean the same: 60 30 10, or 0.6 0.3 0.1, or 6/10 3/10 1/10, or the \
    odds 6:3:1. You can also name some diagnoses, as in flu=60, and the others share what is left; \
    tab completes a name. \"Seen in\" is the share of patients with each diagnosis who have this \
    result, and \"typically\" is the range that holds 80% of their values.";

const LOG_ODDS_HELP: &str = "The key l stretches the ends of the line and the edges of the triangle, so that \
    1% and 0.1% are as far apart as 10% and 1%. On this scale a result moves you by the same \
    distance wherever you start. The percentages beside the triangle are for its top corner.";
const REGIONS_HELP: &str = "Each pattern covers the beliefs at which one action is the best move. Where it is \
    blank, it is better to test more; that part shrinks as the tests are used up. In the key, > \
    marks the region that holds your belief. With more than three diagnoses, those in the top \
    corner keep the proportions that you now give them. \"Estimated\", \"est\" and ~ mark figures \
    that are close, but not exact.";
const WORTH_HELP: &str = "Best and reasonable tests are worth doing now. \"Not first\" is better than acting \
    blind, but another test is better still. \"Too harmful\" could change what you do, but not often \
    enough to pay for its harm. \"No change\" would not change what you do, however informative it is.";

/// Returns the glossary, preceded by the terms of decisions if `view` has actions.
pub(crate) fn build_case_glossary(view: &View) -> Vec<HelpTopic> {
    let terms = DECISION_GLOSSARY
        .iter()
        .map(|term| (term.name, term.definition));
    let terms = terms.chain([("Worth it?", WORTH_HELP), ("The regions", REGIONS_HELP)]);
    let terms = terms
        .filter(|_| view.has_actions())
        .map(|(name, text)| (name.to_owned(), text.to_owned()));
    terms.chain(build_glossary()).collect()
}

pub(crate) fn build_glossary() -> Vec<HelpTopic> {
    let terms = GLOSSARY.iter().map(|term| (term.name, term.definition));
    let ui_terms = [
        ("The triangle", TRIANGLE_HELP),
        ("Log odds", LOG_ODDS_HELP),
        ("Stating a belief", BELIEF_INPUT_HELP),
    ];
    terms
        .chain(ui_terms)
        .map(|(name, text)| (name.to_owned(), text.to_owned()))
        .collect()
}

fn filter_nonempty<const N: usize>(topics: [(&str, Option<String>); N]) -> Vec<HelpTopic> {
    let given = |(heading, body): (&str, Option<String>)| {
        body.filter(|body| !body.is_empty())
            .map(|body| (heading.to_owned(), body))
    };
    topics.into_iter().filter_map(given).collect()
}

/// Builds the page with the story, the results so far and the scenario's source.
pub(crate) fn build_case_notes(view: &View) -> Pager {
    let owned = |text: Option<&str>| text.map(str::to_owned);
    let step = |step: StepView| {
        let finding = view.format_finding(step.test, step.outcome);
        let measures = step.feedback.map(|feedback| {
            let measures = feedback.measures;
            let [h, i, j, t] = measures.format_indices();
            format!(
                "\n   H {h}  I {i}  J {j}  T {t}  {}",
                measures.verdict.as_str()
            )
        });
        format!("{}. {finding}{}", step.number, measures.unwrap_or_default())
    };
    let pending = view
        .pending_result()
        .map(|(test, outcome)| view.format_finding(test, outcome));
    let results: Vec<String> = view.list_steps().map(step).chain(pending).collect();
    let diagnosis = |diagnosis: usize| {
        let label = view.get_diagnosis(diagnosis);
        let rule_out_note = view
            .get_rule_out_threshold(diagnosis)
            .map(|limit| text::format_amount(100.0 * limit))
            .map(|limit| format!(" Must not be missed: rule it out below {limit}%."));
        format!(
            "{}: you say {}.{} {}",
            label.name,
            format_percent(view.current_belief()[diagnosis]),
            rule_out_note.unwrap_or_default(),
            label.description.unwrap_or_default()
        )
    };
    let diagnoses: Vec<String> = view
        .current_belief()
        .rank_diagnoses()
        .into_iter()
        .map(diagnosis)
        .collect();
    let topics = filter_nonempty([
        ("The patient", owned(view.get_story())),
        ("Results", Some(results.join("\n"))),
        ("When to test and when to act", describe_thresholds(view)),
        ("The setting", owned(view.get_description())),
        ("Whom the figures describe", owned(view.get_population())),
        ("Source", owned(view.get_source())),
        ("Caution", view.format_caveat()),
        ("Diagnoses", Some(diagnoses.join("\n"))),
    ]);
    Pager::from_topics(format!("Notes: {}", view.get_title()), topics)
}

pub(crate) fn build_test_info(view: &View, test: usize) -> Pager {
    let test_view = view.get_test(test);
    let category = test_view
        .category
        .map(|category| format!("Category: {category}"));
    let option = view
        .list_test_options()
        .into_iter()
        .find(|option| option.test == test);
    let option = option.filter(|_| view.has_actions());
    let harm = option.map(|option| {
        format!(
            "Harm: {}. Cost: {}.",
            view.format_loss(option.harm),
            text::format_amount(option.cost)
        )
    });
    let worth = option.and_then(|option| describe_test_worth(view, &option));
    let description: Vec<&str> = [
        test_view.label.description,
        category.as_deref(),
        harm.as_deref(),
        worth.as_deref(),
    ]
    .into_iter()
    .flatten()
    .collect();
    let mut topics = filter_nonempty([
        (
            "How it behaves, likeliest diagnosis first",
            Some(likelihood_table::describe_all_likelihoods(view, test).join("\n")),
        ),
        (
            "Teaching note",
            test_view.label.teaching_note.map(str::to_owned),
        ),
        ("Caution", view.format_caveat()),
    ]);
    topics.insert(0, (test_view.label.name.to_owned(), description.join("\n")));
    Pager::from_topics("About this test", topics)
}

pub(crate) fn build_action_info(view: &View, action: usize) -> Pager {
    let action = view.get_action(action);
    let describe_loss = |diagnosis: usize| {
        format!(
            "{}: {}",
            view.get_diagnosis(diagnosis).name,
            view.format_loss(action.losses[diagnosis])
        )
    };
    let diagnoses = view.current_belief().rank_diagnoses().into_iter();
    let losses: Vec<String> = diagnoses.map(describe_loss).collect();
    let mut topics = filter_nonempty([
        (
            "Its loss, likeliest diagnosis first",
            Some(losses.join("\n")),
        ),
        (
            "Teaching note",
            action.label.teaching_note.map(str::to_owned),
        ),
        ("Caution", view.format_caveat()),
    ]);
    let description = action.label.description.unwrap_or_default();
    topics.insert(0, (action.label.name.to_owned(), description.to_owned()));
    Pager::from_topics("About this action", topics)
}

/// Builds the page with the step's Bayes update as natural frequencies, and all its notes.
pub(crate) fn build_calculation_page(view: &View, step: &StepView) -> Option<Pager> {
    let feedback = step.feedback?;
    let (frequencies, caveat) = (feedback.compute_frequencies(), view.format_caveat());
    let (sentence, style) = (
        feedback.describe_verdict(),
        step_feedback::get_verdict_style(feedback.measures.verdict),
    );
    let mut notes = step_feedback::list_notes(view, &feedback, 0);
    notes.extend(describe_test_choice(view, step.number));
    let title = format!(
        "The working for {}",
        view.format_finding(step.test, step.outcome)
    );
    Some(Pager::new(title, move |width| {
        let mut parts: Vec<Vec<Row>> = frequencies
            .iter()
            .flat_map(|f| build_frequency_table(f, width))
            .collect();
        parts.push(wrap_paragraph(&sentence, width, style));
        parts.extend(
            notes
                .iter()
                .map(|note| wrap_paragraph(note, width, TextStyle::Plain)),
        );
        parts.extend(
            caveat
                .iter()
                .map(|caveat| wrap_paragraph(caveat, width, TextStyle::Dim)),
        );
        parts.join(&Row::default())
    }))
}

fn build_frequency_table(frequencies: &NaturalFrequencies, width: usize) -> [Vec<Row>; 3] {
    let name_width = frequencies
        .counts
        .iter()
        .map(|count| text::measure_width(&count.name));
    let name_width = name_width
        .max()
        .unwrap_or(0)
        .clamp(5, width.saturating_sub(44).max(5));
    let row =
        |name: &str, [patients, with_result, probability]: [String; 3], styles: [TextStyle; 2]| {
            let row = Row::new("  ", TextStyle::Plain)
                .append_left(name, name_width, styles[0])
                .append_right(&patients, 14, styles[0]);
            row.append_right(&with_result, 18, styles[0])
                .append_right(&probability, 10, styles[1])
        };
    let titles = ["patients", "with this result", "share"].map(str::to_owned);
    let mut table = vec![row("", titles, [TextStyle::Dim; 2])];
    table.extend(frequencies.counts.iter().map(|count| {
        let [patients, with_result] =
            [count.patient_count, count.with_result].map(text::format_thousands);
        row(
            &count.name,
            [patients, with_result, format_percent(count.posterior)],
            [TextStyle::Plain, TextStyle::Bayes],
        )
    }));
    let [all, with_result] =
        [frequencies.cohort_size, frequencies.with_result].map(text::format_thousands);
    table.push(row(
        "All",
        [all, with_result, String::new()],
        [TextStyle::Bold; 2],
    ));
    [
        wrap_paragraph(&frequencies.format_introduction(), width, TextStyle::Plain),
        table,
        wrap_paragraph(&frequencies.format_conclusion(), width, TextStyle::Bayes),
    ]
}
