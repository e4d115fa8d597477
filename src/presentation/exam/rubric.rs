//! How cases are marked, and the losses and harms that they are marked on.

use crate::case::Rules;
use crate::exam::{MAX_DEDUCTION, MarkingRules, Weights};
use crate::presentation::{Block, Document};
use crate::scenario::Scenario;
use crate::text;

/// With more diagnoses, an action's commonest loss is given once, for "any other".
const MAX_LISTED_LOSSES: usize = 6;

/// Returns how `cases` are marked, with one line for each part that any of them has.
pub(crate) fn describe_rubric(
    rules: MarkingRules,
    weights: Weights,
    cases: &[(&Scenario, &Rules)],
) -> Vec<String> {
    match rules {
        MarkingRules::V1 => describe_rules_1(weights),
        MarkingRules::V2 => describe_rules_2(weights, cases),
    }
}

fn describe_rules_1(weights: Weights) -> Vec<String> {
    let Weights {
        choice,
        inference,
        decision,
    } = weights.normalize(true, true);
    let [choice, inference, decision] = [choice, inference, decision].map(text::format_percent);
    vec![
        format!("Choice, {choice}: how informative your tests are, among those allowed. Under a budget, good value counts as well. A set order has no such part."),
        format!("Inference, {inference}: how close your beliefs are to what the prior and all the results so far imply."),
        format!("Decision, {decision}: how likely your diagnosis is, against the likeliest."),
        "These are scaled down if you stop before the case is settled: one diagnosis at the threshold, with any that must not be missed ruled out. Later tests earn nothing. In a set order, answer every test.".to_owned(),
        "The patient's true diagnosis plays no part: sound reasoning is what counts.".to_owned(),
    ]
}

fn describe_rules_2(weights: Weights, cases: &[(&Scenario, &Rules)]) -> Vec<String> {
    let has_actions = cases
        .iter()
        .any(|(scenario, _)| !scenario.actions.is_empty());
    let has_diagnosis = cases
        .iter()
        .any(|(scenario, _)| scenario.actions.is_empty());
    let has_hidden_prior = cases.iter().any(|(_, rules)| !rules.visibility.prior);
    let has_set_order = cases.iter().any(|(_, rules)| rules.order.is_some());
    let weights = weights.normalize(true, true);
    let [choice, inference, decision] =
        [weights.choice, weights.inference, weights.decision].map(text::format_percent);
    let ends_with_diagnosis = if has_actions {
        ", in a case that ends with a diagnosis"
    } else {
        ""
    };
    let lines = [
        (true, "The parts of a case's mark are multiplied, so none can make up for another.".to_owned()),
        (has_hidden_prior, "Opening: how close your first belief is to what the story implies.".to_owned()),
        (true, format!("Inference, {inference}: how close your beliefs are to what all the results so far imply. Whole percentages are close enough. Never moving, copying the likelihoods or putting everything on the leader earns nothing.")),
        (has_actions, "Efficiency, in a case that ends with an action: how little expected harm your tests and your action add to the best plan's. Any reasonable move is free; needless tests, stopping early and the wrong action are not.".to_owned()),
        (has_diagnosis, format!("Choice, {choice}{ends_with_diagnosis}: how informative your tests are, among those allowed. Under a budget, good value counts as well.")),
        (has_diagnosis, format!("Decision, {decision}: how likely your diagnosis is, against the likeliest. A case with no diagnosis earns nothing.")),
        (has_diagnosis, "Completeness: go on until one diagnosis is at the threshold, with any that must not be missed ruled out. Later tests earn nothing.".to_owned()),
        (has_set_order, "In a set order, answer every test.".to_owned()),
        (weights.inference > 0.0, format!("Do not guess results: a case in which your beliefs move against them can earn nothing, and take a further {MAX_DEDUCTION}% of its worth off your mark.")),
        (true, "The patient's true diagnosis plays no part: sound reasoning is what counts.".to_owned()),
    ];
    lines
        .into_iter()
        .filter_map(|(applies, line)| applies.then_some(line))
        .collect()
}

/// Returns the loss of each action under each diagnosis, and the harm of each test.
pub(crate) fn describe_stakes(scenario: &Scenario) -> Document {
    let unit = scenario
        .loss_unit
        .as_ref()
        .map(|unit| format!(", in {unit}"));
    let mut document = Document::from_iter([Block::Heading(format!(
        "Losses and harms{}: {}",
        unit.unwrap_or_default(),
        scenario.title
    ))]);
    document.extend(scenario.actions.iter().map(|action| {
        let count_equal = |loss: &f64| action.losses.iter().filter(|other| *other == loss).count();
        let commonest = action.losses.iter().copied().max_by_key(count_equal);
        let commonest = commonest.filter(|_| action.losses.len() > MAX_LISTED_LOSSES);
        let entries = scenario.diagnoses.iter().zip(&action.losses);
        let entries = entries
            .filter(|(_, loss)| Some(**loss) != commonest)
            .map(|(diagnosis, &loss)| (diagnosis.name.as_str(), loss));
        let losses = format_amounts(entries.chain(commonest.map(|loss| ("any other", loss))));
        Block::Paragraph(format!(
            "Loss of \"{}\", by diagnosis: {losses}.",
            action.name
        ))
    }));
    let tests = scenario.tests.iter().filter(|test| !test.is_presenting);
    let harmful = tests.clone().filter(|test| test.harm > 0.0);
    let harmless = tests.clone().any(|test| test.harm == 0.0);
    let harmless = harmless.then(|| {
        (
            if harmful.clone().count() > 0 {
                "any other"
            } else {
                "all"
            },
            0.0,
        )
    });
    let harms = format_amounts(
        harmful
            .map(|test| (test.name.as_str(), test.harm))
            .chain(harmless),
    );
    document.push(Block::Paragraph(format!("Harm of each test: {harms}.")));
    for (index, shared) in scenario
        .shared_costs
        .iter()
        .enumerate()
        .filter(|(_, shared)| shared.harm > 0.0)
    {
        let names: Vec<&str> = tests
            .clone()
            .filter(|test| test.shared_cost == Some(index))
            .map(|test| test.name.as_str())
            .collect();
        document.push(Block::Paragraph(format!(
            "Added once, for any of {}: {}.",
            text::format_list(&names, "or"),
            text::format_amount(shared.harm)
        )));
    }
    document.extend(scenario.format_caveat().map(Block::Note));
    document
}

fn format_amounts<'a>(entries: impl Iterator<Item = (&'a str, f64)>) -> String {
    let entries = entries.map(|(name, amount)| format!("{name} {}", text::format_amount(amount)));
    entries.collect::<Vec<_>>().join("; ")
}
