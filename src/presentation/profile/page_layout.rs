//! The parts of a report that a page shows, and their order.

use super::format::{NumberFormat, format_decimal, format_integer_percent, format_value};
use super::insights::{build_drill_commands, build_insight_list, describe_drill};
use super::report::ProfileReport;
use super::sentences::{self, COVARIATES_HEADING, INTERVAL_NOTE};
use super::{class_tables, figures, tables};
use crate::learning::Drill;
use crate::plot::svg::ColourRole;
use crate::presentation::document::{Block, Document, Page, Section, Tile};
use crate::presentation::session::GLOSSARY;
use crate::presentation::sites;
use crate::profile::{Group, Profile, Subject};
use crate::text;

/// These limits on the subject count bound the page's rendering time.
const MAX_FULL_SECTIONS: usize = 30;
const MAX_SECTIONS: usize = 400;
const MAX_SUBJECT_ROWS: usize = 2000;
const MAX_WARNINGS: usize = 20;

/// Panics if `report` has no subject.
pub(crate) fn build_report_page<'a>(report: &'a ProfileReport) -> Page<'a> {
    let statistics = &report.statistics;
    let is_full = statistics.subjects.len() <= MAX_FULL_SECTIONS;
    let build_section = move |index: usize| {
        build_subject_section(
            &statistics.subjects[index],
            report.drills[index].as_ref(),
            is_full,
        )
    };
    let (mut main, linked_section_count) = match &statistics.everyone {
        Some(everyone) => (
            build_class_section(report, everyone),
            statistics.subjects.len().min(MAX_SECTIONS),
        ),
        None => {
            let mut section = build_section(0);
            section
                .body
                .extend(class_tables::build_error_tables(&statistics.common_errors));
            (section, 0)
        }
    };
    main.body
        .blocks
        .splice(0..0, list_warnings(report).into_iter().map(Block::Warning));
    let terms = GLOSSARY.iter();
    let definitions = terms.map(|term| (term.name.to_owned(), term.definition.to_owned()));
    Page {
        main,
        note: format!("{INTERVAL_NOTE} Pale bars in charts are the same intervals."),
        linked_section_count,
        build_linked_section: Box::new(move |index| Some(build_section(index))),
        appendix: Some(Section {
            title: "What the measures mean".to_owned(),
            subtitle: String::new(),
            body: Document::from_iter([Block::Definitions(definitions.collect())]),
        }),
    }
}

fn list_warnings(report: &ProfileReport) -> Vec<String> {
    let skipped = report.skipped.iter().take(MAX_WARNINGS);
    let mut warnings: Vec<String> = skipped.map(|reason| format!("Skipped: {reason}")).collect();
    if let Some(count @ 1..) = report.skipped.len().checked_sub(MAX_WARNINGS) {
        warnings.push(format!(
            "Skipped {}.",
            text::format_count(count, "more file")
        ));
    }
    warnings.extend(report.caveats.iter().take(MAX_WARNINGS).cloned());
    warnings
}

fn build_headlines(profile: &Profile) -> [Block; 2] {
    let (weights, decimal) = (&profile.grether.all, format_decimal as NumberFormat);
    let percent = format_integer_percent as NumberFormat;
    let tiles = [
        (weights.evidence, decimal, "weight on evidence; 1 is right"),
        (
            weights.prior,
            decimal,
            "weight on the earlier belief; 1 is right",
        ),
        match &profile.decisions {
            Some(decisions) => (decisions.sound_moves, percent, "of moves sound"),
            None => (
                profile.judged_test_selection,
                decimal,
                "choice of tests; 1 is best",
            ),
        },
        (
            profile.verdict_fractions.accurate,
            percent,
            "of updates accurate",
        ),
        (
            profile.outcomes.accuracy.subject,
            percent,
            if profile.has_actions {
                "of cases right in hindsight"
            } else {
                "of diagnoses right"
            },
        ),
    ];
    let tiles = tiles.map(|(estimate, format, label)| Tile {
        value: format_value(estimate, format),
        label: label.to_owned(),
    });
    [
        Block::Tiles(tiles.into()),
        Block::FigureGrid(figures::draw_summary_charts(profile)),
    ]
}

fn build_details(profile: &Profile) -> [Block; 6] {
    [
        Block::CaptionedTables(
            (tables::build_decision_table(profile).into_iter())
                .chain([tables::build_measure_table(profile)])
                .collect(),
        ),
        tables::build_step_table(profile, true).into(),
        Block::FigureGrid(figures::draw_step_charts(profile)),
        Block::CaptionedTables(vec![
            tables::build_verdict_table(profile),
            tables::build_gain_reading_table(profile),
        ]),
        Block::CaptionedTables(vec![
            tables::build_weight_table(profile),
            tables::build_outcome_table(profile),
        ]),
        Block::CaptionedTables(vec![
            tables::build_calibration_table(profile),
            tables::build_trend_table(profile),
        ]),
    ]
}

fn build_subject_section(subject: &Subject, drill: Option<&Drill>, is_full: bool) -> Section {
    let profile = &subject.profile;
    let mut body = Document::from_iter([build_insight_list(profile)]);
    if let Some(drill) = drill {
        body.extend([
            Block::Note(describe_drill(drill) + ":"),
            build_drill_commands(drill),
        ]);
    }
    body.extend(build_headlines(profile));
    let paths = figures::draw_paths(subject.sessions, if is_full { 6 } else { 3 });
    if !paths.is_empty() {
        let key = "The latest paths. Numbered dots are the beliefs stated, rings are where \
                   Bayes would have gone, and the contours join beliefs of equal uncertainty.";
        body.extend([Block::FigureGrid(paths), Block::Note(key.to_owned())]);
        if subject
            .sessions
            .iter()
            .any(|session| !session.scenario.actions.is_empty())
        {
            let key = "Shading shows where an action is the best move before any test is ordered.";
            body.push(Block::Note(key.to_owned()));
        }
    }
    if is_full {
        body.extend(build_details(profile));
    } else {
        body.push(tables::build_measure_table(profile));
    }
    let group = subject.group.as_ref().map(|name| format!("Group {name}. "));
    Section {
        title: sentences::format_subject_title(subject),
        subtitle: group.unwrap_or_default() + &sentences::describe_sample(profile),
        body,
    }
}

fn build_class_section(report: &ProfileReport, everyone: &Profile) -> Section {
    let statistics = &report.statistics;
    let mut body = Document::from_iter([build_insight_list(everyone)]);
    body.extend(build_headlines(everyone));
    body.push(Block::FigureGrid(figures::draw_overlays(statistics)));
    if let Some(comparison) = &statistics.groups {
        let groups = comparison
            .groups
            .iter()
            .take(figures::MAX_GROUPS)
            .enumerate();
        let to_entry = |(index, group): (usize, &Group)| {
            (
                ColourRole::Series(index),
                format!("{} {}", comparison.column, group.name),
            )
        };
        body.push(Block::Legend(groups.map(to_entry).collect()));
        body.push(Block::Heading("Groups".to_owned()));
        body.extend(class_tables::build_group_tables(comparison));
        body.push(Block::FigureGrid(figures::draw_group_charts(comparison)));
    }
    if let Some(covariates) = &statistics.covariates {
        body.push(Block::Heading(COVARIATES_HEADING.to_owned()));
        body.push(Block::Note(sentences::describe_covariate_method(
            covariates,
        )));
        body.append(sites::build_overview(&covariates.analysis));
    }
    body.push(Block::Heading("Everyone together".to_owned()));
    body.extend(class_tables::build_error_tables(&statistics.common_errors));
    body.extend(build_details(everyone));
    let subjects = &statistics.subjects;
    let mut index =
        class_tables::build_wide_subject_table(&subjects[..subjects.len().min(MAX_SUBJECT_ROWS)]);
    index.linked_row_count = MAX_SECTIONS;
    body.push(index);
    if subjects.len() > MAX_SECTIONS {
        body.push(Block::Warning(format!(
            "Only the first {MAX_SECTIONS} subjects have a sheet here, and the first \
             {MAX_SUBJECT_ROWS} a row. Use --subject ID for any other, or --json for all."
        )));
    }
    Section {
        title: "Diagnostic reasoning report".to_owned(),
        subtitle: sentences::describe_sample(everyone),
        body,
    }
}
