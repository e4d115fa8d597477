//! Published likelihood ratios beside those that a scenario achieves, and its tests' sources.

use super::{Block, Document};
use crate::scenario::Scenario;
use crate::text::{self, Column, Table};

/// An achieved ratio within this factor of the stated one is not marked.
const MAX_UNMARKED_FACTOR: f64 = 1.1;

pub(crate) fn format_ratio(ratio: f64) -> String {
    match ratio {
        0.0 => "0".to_owned(),
        ..0.001 => "<0.001".to_owned(),
        ..0.01 => text::format_measure(ratio, 3),
        ..10.0 => text::format_measure(ratio, 2),
        ..100.0 => text::format_measure(ratio, 1),
        1e4..f64::INFINITY => ">9999".to_owned(),
        _ => text::format_measure(ratio, 0),
    }
}

/// Empty unless the scenario states ratios that may need adjusting.
pub(crate) fn compare_ratios(scenario: &Scenario) -> Document {
    let mut document = Document::default();
    if scenario.stated_ratios.is_empty() {
        return document;
    }
    let mut table = Table::new([
        Column::left("test"),
        Column::left("diagnosis"),
        Column::left("result"),
        Column::right("stated LR"),
        Column::right("achieved"),
        Column::left(""),
    ]);
    let mut marked_count = 0;
    for ratios in &scenario.stated_ratios {
        let test = &scenario.tests[ratios.test];
        let mut labels = [&test.id, &scenario.diagnoses[ratios.diagnosis].id]
            .map(|id| text::truncate_to_width(id, 22).into_owned());
        for (level, (&stated, &achieved)) in ratios.stated.iter().zip(&ratios.achieved).enumerate()
        {
            let is_marked = (achieved / stated).ln().abs() > MAX_UNMARKED_FACTOR.ln();
            marked_count += usize::from(is_marked);
            let cells = [
                test.format_result(crate::model::Outcome::Level(level)),
                format_ratio(stated),
                format_ratio(achieved),
                String::from(if is_marked { "*" } else { "" }),
            ];
            table.add_row(std::mem::take(&mut labels).into_iter().chain(cells));
        }
    }
    document.push(Block::Table(table));
    document.push(Block::Paragraph(if marked_count == 0 {
        "Every achieved ratio is within 10% of the stated one.".to_owned()
    } else {
        "* Over 10% from the stated ratio. These figures cannot all hold at these priors, so the nearest consistent model is used.".to_owned()
    }));
    document
}

/// Empty unless a test has a `source`.
pub(crate) fn list_test_sources(scenario: &Scenario) -> Document {
    let mut document = Document::default();
    let sources = scenario
        .tests
        .iter()
        .filter_map(|test| Some((&test.id, test.source.as_ref()?)));
    document.extend(
        sources.map(|(id, source)| Block::Paragraph(format!("Source of `{id}`: {source}"))),
    );
    document
}
