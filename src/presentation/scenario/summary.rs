//! A scenario's diagnoses, tests and assumptions of independence.

use crate::belief::EPSILON;
use crate::model;
use crate::presentation::accuracy::format_ratio;
use crate::presentation::{Block, Document, ListStyle};
use crate::scenario::Scenario;
use crate::text::{self, Column, Table};

/// With more diagnoses, only each result's strongest ratios are shown.
const MAX_DIAGNOSIS_COLUMNS: usize = 6;
const MAX_LISTED_TESTS: usize = 12;

pub(crate) fn describe_model(file: &str, scenario: &Scenario) -> Document {
    let counts = [
        (scenario.diagnoses.len(), "diagnosis"),
        (scenario.tests.len(), "test"),
        (scenario.sites.len(), "site"),
        (scenario.patients.len(), "listed patient"),
    ];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let counts: Vec<_> = counts
        .map(|(count, noun)| text::format_count(*count, noun))
        .collect();
    let mut overview = vec![
        format!("{file} is a valid scenario: {}", scenario.title),
        format!("It has {}.", text::format_list(&counts, "and")),
    ];
    overview.extend(
        scenario
            .source
            .iter()
            .map(|source| format!("Source: {source}")),
    );
    overview.extend(
        scenario
            .population
            .iter()
            .map(|population| format!("Sampled: {population}")),
    );
    overview.extend(scenario.format_caveat());
    let prior = scenario.model.prior();
    let gains = scenario
        .model
        .compute_gains(&scenario.model.create_evidence(prior), prior);
    let legend = format!(
        "A gain is how far a first test is expected to lower the uncertainty, which starts at {} \
         nats. A likelihood ratio (LR) multiplies the odds of one diagnosis against all the others, \
         mixed as in the prior: 0 rules it out, and inf proves it.",
        text::format_measure(prior.compute_entropy(), 3)
    );
    let mut document = Document::default();
    document.push_paragraphs(&overview.join("\n"));
    document.extend([
        Block::Break,
        build_diagnosis_table(scenario).into(),
        Block::Break,
        build_test_table(scenario, &gains).into(),
        Block::Break,
        Block::Paragraph(legend),
        Block::Break,
    ]);
    document.append(describe_assumptions(scenario, &gains));
    document
}

fn build_diagnosis_table(scenario: &Scenario) -> Table {
    let mut table = Table::new([
        Column::left("diagnosis"),
        Column::right("prior"),
        Column::left(""),
    ]);
    for (diagnosis, &prior) in scenario.diagnoses.iter().zip(scenario.model.prior().iter()) {
        let name = (diagnosis.name != diagnosis.id).then(|| diagnosis.name.clone());
        let limit = diagnosis
            .rule_out_below
            .map(|limit| text::format_amount(100.0 * limit));
        let limit = limit.map(|limit| format!("(must be brought under {limit}%)"));
        let notes: Vec<String> = name.into_iter().chain(limit).collect();
        table.add_row([
            diagnosis.id.clone(),
            text::format_percent(prior),
            notes.join(" "),
        ]);
    }
    table
}

fn build_test_table(scenario: &Scenario, gains: &[f64]) -> Table {
    let ids = scenario.list_diagnosis_ids();
    let mut columns = vec![
        Column::left("test"),
        Column::right("gain"),
        Column::right("cost"),
        Column::left("result"),
    ];
    if ids.len() <= MAX_DIAGNOSIS_COLUMNS {
        columns.extend(
            ids.iter()
                .map(|id| Column::right(format!("LR {}", text::truncate_to_width(id, 14)))),
        );
    } else {
        for heading in ["highest LR", "lowest LR"] {
            columns.extend([Column::right(heading), Column::left("for")]);
        }
    }
    let mut table = Table::new(columns);
    for test in model::rank_tests(gains, 0..gains.len()) {
        let mut labels = [
            scenario.tests[test].id.clone(),
            text::format_measure(gains[test], 3),
            if scenario.tests[test].is_presenting {
                "presenting".to_owned()
            } else {
                text::format_amount(scenario.compute_cost(test, &[]))
            },
        ];
        for outcome in scenario.list_typical_results(test, MAX_DIAGNOSIS_COLUMNS) {
            let ratios = scenario.compute_likelihood_ratios(test, outcome);
            let mut row = std::mem::take(&mut labels).to_vec();
            row.push(
                text::truncate_to_width(&scenario.tests[test].format_result(outcome), 24)
                    .into_owned(),
            );
            if ids.len() <= MAX_DIAGNOSIS_COLUMNS {
                row.extend(ratios.into_iter().map(format_ratio));
            } else {
                let defined = || ratios.iter().zip(&ids).filter(|(ratio, _)| !ratio.is_nan());
                let highest = defined().max_by(|a, b| a.0.total_cmp(b.0));
                let lowest = defined().min_by(|a, b| a.0.total_cmp(b.0));
                for (&ratio, id) in highest.into_iter().chain(lowest) {
                    row.extend([
                        format_ratio(ratio),
                        text::truncate_to_width(id, 24).into_owned(),
                    ]);
                }
            }
            table.add_row(row);
        }
    }
    table
}

fn describe_assumptions(scenario: &Scenario, gains: &[f64]) -> Document {
    let format_ids = |tests: &[usize]| {
        let ids = tests
            .iter()
            .map(|&test| format!("`{}`", scenario.tests[test].id));
        text::format_truncated_list(&ids.collect::<Vec<_>>(), MAX_LISTED_TESTS)
    };
    let (dependent, independent): (Vec<_>, Vec<_>) = scenario
        .model
        .list_groups()
        .partition(|tests| tests.len() > 1);
    let mut independent = independent.concat();
    independent.sort_unstable();
    let mut document = Document::default();
    if dependent.is_empty() {
        document.push_paragraphs(
            "Every test is assumed independent of the others, given the diagnosis. If two reflect \
             the same thing, link them with `given` or a [[panel]], or it is counted twice.",
        );
    } else {
        document.push_paragraphs(
            "Given the diagnosis, tests depend on each other only within these groups:",
        );
        let groups = dependent.iter().map(|tests| format_ids(tests));
        document.push(Block::List(ListStyle::Bulleted, groups.collect()));
        if !independent.is_empty() {
            document.push_paragraphs(&format!(
                "Assumed independent of every other test: {}.",
                format_ids(&independent)
            ));
        }
    }
    for (index, shared) in scenario.shared_costs.iter().enumerate() {
        let sharing_tests =
            (0..gains.len()).filter(|&test| scenario.tests[test].shared_cost == Some(index));
        let (cost, sharing_tests) = (text::format_amount(shared.cost), sharing_tests.count());
        document.push_paragraphs(&format!(
            "{} costs {cost}, paid once for {}.",
            shared.name,
            text::format_count(sharing_tests, "test")
        ));
    }
    let uninformative: Vec<usize> = independent
        .into_iter()
        .filter(|&test| gains[test] <= EPSILON)
        .collect();
    if !uninformative.is_empty() {
        document.push_paragraphs(&format!(
            "Nothing can be learnt from {}; check the figures.",
            format_ids(&uninformative)
        ));
    }
    document
}
