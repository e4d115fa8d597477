//! A scenario's tests in order of gain, as `dxpath rank` shows them.

use super::document::{Block, Document};
use crate::belief::{self, Belief};
use crate::model::Outcome;
use crate::scenario::{Ranking, Scenario};
use crate::text::{self, Column, Table};

const MAX_LISTED_DIAGNOSES: usize = 10;
const BAR_WIDTH: f64 = 16.0;

pub(crate) fn describe_ranking(
    scenario: &Scenario,
    results: &[(usize, Outcome)],
    ranking: &Ranking,
) -> Document {
    let belief = ranking.belief.as_ref().unwrap_or(&ranking.posterior);
    let mut document = describe_state(scenario, results);
    document.push(Block::Break);
    document.push(tabulate_diagnoses(
        scenario,
        &ranking.posterior,
        ranking.belief.as_ref(),
    ));
    document.push(Block::Break);
    let Some(&best) = ranking.order.first() else {
        document.push_paragraphs("Every test has been used.");
        return document;
    };
    let ordered: Vec<usize> = results.iter().map(|(test, _)| *test).collect();
    let mut tests = Table::new([
        Column::left("test"),
        Column::right("cost"),
        Column::right("gain"),
        Column::left(""),
    ]);
    for &test in &ranking.order {
        let gain = ranking.gains[test];
        let bar = BAR_WIDTH * gain / ranking.gains[best].max(belief::EPSILON);
        tests.add_row([
            scenario.tests[test].id.clone(),
            text::format_amount(scenario.compute_cost(test, &ordered)),
            text::format_measure(gain, 4),
            "#".repeat(bar.round() as usize),
        ]);
    }
    let uncertainty = text::format_measure(belief.compute_entropy(), 4);
    document.extend([tests.into(), Block::Break]);
    document.push_paragraphs(&format!(
        "Gain is the expected fall in uncertainty, which is now {uncertainty} nats."
    ));
    document
}

/// Returns the scenario's title and caveat, and the known `results`.
pub(super) fn describe_state(scenario: &Scenario, results: &[(usize, Outcome)]) -> Document {
    let mut lines = vec![scenario.title.clone()];
    lines.extend(scenario.format_caveat());
    if !results.is_empty() {
        lines.push(format!("Given {}", scenario.format_results(results)));
    }
    let mut document = Document::default();
    document.push_paragraphs(&lines.join("\n"));
    document
}

/// Lists the likeliest diagnoses, with a column for the `stated` belief if there is one.
pub(super) fn tabulate_diagnoses(
    scenario: &Scenario,
    posterior: &Belief,
    stated: Option<&Belief>,
) -> Table {
    let belief = stated.unwrap_or(posterior);
    let columns = if stated.is_some() { 3 } else { 2 };
    let mut diagnoses = Table::new(
        [
            Column::left("diagnosis"),
            Column::right("posterior"),
            Column::right("belief"),
        ]
        .into_iter()
        .take(columns),
    );
    let ranked = belief.rank_diagnoses();
    for &index in ranked.iter().take(MAX_LISTED_DIAGNOSES) {
        let [posterior, belief] = [posterior, belief].map(|p| text::format_percent(p[index]));
        diagnoses.add_row([scenario.diagnoses[index].name.clone(), posterior, belief]);
    }
    if let Some(rest @ [_, ..]) = ranked.get(MAX_LISTED_DIAGNOSES..) {
        let format_total =
            |p: &Belief| text::format_percent(rest.iter().map(|&index| p[index]).sum());
        diagnoses.add_row([
            text::format_count(rest.len(), "other"),
            format_total(posterior),
            format_total(belief),
        ]);
    }
    diagnoses
}
