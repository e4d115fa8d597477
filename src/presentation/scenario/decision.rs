//! The decision that a scenario implies, read back to its author.

use std::collections::BTreeSet;

use crate::case::Advice;
use crate::planner::{self, DecisionMap, Evaluation, Interval, Move, PlanError, Planner, Setup};
use crate::presentation::plan::LOSS_DIGITS;
use crate::presentation::{Block, Document, ListStyle};
use crate::scenario::Scenario;
use crate::text::{self, Column, Table};

/// Thresholds are given for this many of the likeliest diagnoses, and losses up to this many.
const MAX_DIAGNOSES_SHOWN: usize = 6;
/// With more diagnoses, a map of the best moves does not cover every belief.
const MAX_MAPPED_DIAGNOSES: usize = 3;
const MAX_NAMED_MOVES: usize = 12;

/// Returns the section on decisions, which is empty if the scenario has neither actions nor harms.
pub(crate) fn describe_decision(scenario: &Scenario) -> Result<Document, PlanError> {
    let Some(planner) = scenario.get_planner(Setup::new(scenario.get_prior(None).clone())) else {
        let has_harm = (0..scenario.tests.len()).any(|test| scenario.compute_harm(test, &[]) > 0.0);
        let warning = "`harm` has no effect, since the scenario has no [[action]] entries.";
        return Ok(Document::from_iter(
            has_harm.then(|| Block::Warning(warning.to_owned())),
        ));
    };
    let evaluation = planner.evaluate(&[])?;
    let mut document =
        Document::from_iter([tabulate_actions(scenario, &evaluation).into(), Block::Break]);
    document.append(describe_thresholds(scenario, &planner)?);
    document.push(Block::Break);
    document.push_paragraphs(&describe_first_moves(scenario, &planner, &evaluation)?);
    let dominated = scenario
        .get_decision_model()
        .map(|model| model.list_dominated_moves());
    let mut dominated = dominated.unwrap_or_default();
    let is_presenting =
        |choice: Move| matches!(choice, Move::Test(test) if scenario.tests[test].is_presenting);
    dominated.retain(|&choice| !is_presenting(choice) && choice != evaluation.get_best_move());
    if !dominated.is_empty() {
        let names = format_moves(scenario, dominated.iter().copied());
        document.push_paragraphs(&format!(
            "Never worth choosing, at any probability: {names}. Check the losses and harms."
        ));
    }
    if scenario.list_presenting_tests().next().is_none()
        && let Some(used) = planner::collect_policy_moves(&planner)?
    {
        let moves = evaluation
            .actions
            .iter()
            .chain(&evaluation.tests)
            .map(|entry| entry.choice);
        let unused: BTreeSet<_> = moves
            .filter(|choice| !used.contains(choice) && !dominated.contains(choice))
            .collect();
        if !unused.is_empty() {
            document.push_paragraphs(&format!(
                "Never chosen by the best policy from this prior: {}.",
                format_moves(scenario, unused)
            ));
        }
    }
    Ok(document)
}

fn tabulate_actions(scenario: &Scenario, evaluation: &Evaluation) -> Table {
    let ids = scenario.list_diagnosis_ids();
    let shown = if ids.len() <= MAX_DIAGNOSES_SHOWN {
        &ids[..]
    } else {
        &[]
    };
    let headings = shown
        .iter()
        .map(|id| Column::right(format!("loss if {}", text::truncate_to_width(id, 14))));
    let mut table = Table::new(
        [Column::left("action"), Column::right("loss at the prior")]
            .into_iter()
            .chain(headings),
    );
    for (index, action) in scenario.actions.iter().enumerate() {
        let at_prior = evaluation
            .find_move(Move::Act(index))
            .map(|entry| entry.expected_loss);
        let losses = at_prior.into_iter().chain(action.losses.iter().copied());
        table.add_row(
            [action.id.clone()]
                .into_iter()
                .chain(losses.map(text::format_amount)),
        );
    }
    table
}

/// Varies one diagnosis's probability at a time, with the others mixed as in the prior.
fn describe_thresholds(scenario: &Scenario, planner: &Planner) -> Result<Document, PlanError> {
    let prior = scenario.get_prior(None);
    let losses: Vec<_> = scenario
        .actions
        .iter()
        .map(|action| action.losses.clone())
        .collect();
    let without_tests = DecisionMap::from_losses(&losses);
    let with_tests = (prior.len() <= MAX_MAPPED_DIAGNOSES)
        .then(|| planner.build_map(&[]))
        .transpose()?;
    let diagnoses = if prior.len() == 2 {
        vec![0]
    } else {
        prior.rank_diagnoses()
    };
    let mut document = Document::default();
    for &diagnosis in diagnoses.iter().take(MAX_DIAGNOSES_SHOWN) {
        let target: Vec<f64> = (0..prior.len())
            .map(|index| f64::from(index == diagnosis))
            .collect();
        let mut origin: Vec<f64> = prior
            .iter()
            .zip(&target)
            .map(|(p, indicator)| p.max(1e-12) * (1.0 - indicator))
            .collect();
        let total: f64 = origin.iter().sum();
        origin.iter_mut().for_each(|p| *p /= total);
        let format_map =
            |map: &DecisionMap| format_intervals(scenario, &map.list_intervals(&origin, &target));
        let mixture = if prior.len() == 2 {
            ""
        } else {
            ", the others mixed as in the prior"
        };
        document.push_paragraphs(&format!(
            "Thresholds on the probability of `{}`{mixture}:",
            scenario.diagnoses[diagnosis].id
        ));
        let mut items = vec![format!("with no tests: {}", format_map(&without_tests))];
        if let Some(map) = &with_tests {
            let qualifier = if map.is_exact { "" } else { " (estimated)" };
            items.push(format!("with every test{qualifier}: {}", format_map(map)));
        }
        document.push(Block::List(ListStyle::Bulleted, items));
    }
    Ok(document)
}

fn format_intervals(scenario: &Scenario, intervals: &[Interval]) -> String {
    let format_percent =
        |probability: f64| format!("{}%", text::format_amount(100.0 * probability));
    let format_interval = |(index, interval): (usize, &Interval)| {
        let choice = interval.action.map_or("test".to_owned(), |action| {
            format!("`{}`", scenario.actions[action].id)
        });
        match (index, intervals.len() - index) {
            (0, 1) => format!("always {choice}"),
            (0, _) => format!("{choice} below {}", format_percent(interval.end)),
            (_, 1) => format!("{choice} above {}", format_percent(interval.start)),
            _ => format!("{choice} up to {}", format_percent(interval.end)),
        }
    };
    Vec::from_iter(intervals.iter().enumerate().map(format_interval)).join(", ")
}

fn describe_first_moves(
    scenario: &Scenario,
    planner: &Planner,
    evaluation: &Evaluation,
) -> Result<String, PlanError> {
    let best = evaluation.get_best_move();
    let has_presenting = scenario.list_presenting_tests().next().is_some();
    let mut sentence = format!(
        "The best first move{} is {}, with an {} loss of {}.",
        if has_presenting {
            ", leaving out the presenting findings,"
        } else {
            ""
        },
        format_moves(scenario, [best]),
        if evaluation.is_exact {
            "expected"
        } else {
            "estimated"
        },
        scenario.format_rounded_loss(evaluation.value, LOSS_DIGITS)
    );
    let mut others = Advice::compute(planner, &[])?.list_recommended_moves();
    others.retain(|&choice| choice != best);
    if !others.is_empty() {
        sentence += &format!(" Nearly as good: {}.", format_moves(scenario, others));
    }
    Ok(sentence)
}

fn format_moves(scenario: &Scenario, moves: impl IntoIterator<Item = Move>) -> String {
    let format_move = |choice: Move| {
        let kind = if matches!(choice, Move::Act(_)) {
            "action"
        } else {
            "test"
        };
        format!("the {kind} `{}`", scenario.get_move_id(choice))
    };
    text::format_truncated_list(
        &Vec::from_iter(moves.into_iter().map(format_move)),
        MAX_NAMED_MOVES,
    )
}
