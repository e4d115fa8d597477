//! The parts of a report that a terminal shows, and their order.

use super::insights::{build_drill_commands, build_insight_list, describe_drill};
use super::report::ProfileReport;
use super::sentences::{self, COVARIATES_HEADING, INTERVAL_NOTE};
use super::{class_tables, tables};
use crate::presentation::document::{Block, Document};
use crate::presentation::sites;
use crate::profile::Profile;

/// With more subjects than this, each gets one row instead of a full profile.
const MAX_FULL_PROFILES: usize = 4;

pub(crate) fn build_report_document(report: &ProfileReport) -> Document {
    let statistics = &report.statistics;
    let has_full_profiles = statistics.subjects.len() <= MAX_FULL_PROFILES;
    let mut document = Document::default();
    if let Some(everyone) = &statistics.everyone {
        document.push(Block::Title("Everyone".to_owned()));
        add_statistics(&mut document, everyone);
        document.extend(class_tables::build_error_tables(&statistics.common_errors));
        document.push(class_tables::build_subject_table(&statistics.subjects));
        if !has_full_profiles {
            let note = "--subject ID gives one subject's whole profile.";
            document.push(Block::Note(note.to_owned()));
        }
        add_insights(&mut document, everyone);
    }
    for (subject, drill) in report.subjects_with_drills().filter(|_| has_full_profiles) {
        document.push(Block::Title(sentences::format_subject_title(subject)));
        add_statistics(&mut document, &subject.profile);
        if statistics.everyone.is_none() {
            document.extend(class_tables::build_error_tables(&statistics.common_errors));
        }
        add_insights(&mut document, &subject.profile);
        if let Some(drill) = drill {
            let offer = Block::Paragraph(describe_drill(drill) + ":");
            document.extend([Block::Break, offer, build_drill_commands(drill)]);
        }
    }
    if let Some(groups) = &statistics.groups {
        document.extend(class_tables::build_group_tables(groups));
    }
    if let Some(covariates) = &statistics.covariates {
        document.extend([
            Block::Heading(COVARIATES_HEADING.to_owned()),
            Block::Note(sentences::describe_covariate_method(covariates)),
            Block::Break,
        ]);
        document.append(sites::build_overview(&covariates.analysis));
    }
    add_caveats(&mut document, report);
    document
}

/// Builds the first subject's profile, addressed to that subject. The insights come first, so that
/// they are visible without scrolling.
pub(crate) fn build_own_profile_document(report: &ProfileReport) -> Document {
    let mut document = Document::default();
    let Some((subject, drill)) = report.subjects_with_drills().next() else {
        return document;
    };
    add_insights(&mut document, &subject.profile);
    if let Some(drill) = drill {
        document.extend([Block::Break, Block::Paragraph(describe_drill(drill) + ".")]);
    }
    let skipped = report.skipped.iter();
    document.extend(skipped.map(|reason| Block::Warning(format!("Skipped: {reason}"))));
    document.push(Block::Break);
    add_statistics(&mut document, &subject.profile);
    document.extend(class_tables::build_error_tables(
        &report.statistics.common_errors,
    ));
    add_caveats(&mut document, report);
    document
}

fn add_statistics(document: &mut Document, profile: &Profile) {
    document.push(Block::Paragraph(sentences::describe_sample(profile)));
    document.push(Block::Note(INTERVAL_NOTE.to_owned()));
    document.extend(tables::build_decision_table(profile));
    if profile.steps > 0 {
        document.extend([
            tables::build_measure_table(profile),
            tables::build_step_table(profile, false),
            tables::build_verdict_table(profile),
            tables::build_gain_reading_table(profile),
        ]);
    }
    document.extend([
        tables::build_weight_table(profile),
        tables::build_outcome_table(profile),
        tables::build_calibration_table(profile),
        tables::build_trend_table(profile),
    ]);
}

fn add_insights(document: &mut Document, profile: &Profile) {
    document.push(Block::Heading("Findings".to_owned()));
    document.push(build_insight_list(profile));
}

fn add_caveats(document: &mut Document, report: &ProfileReport) {
    if !report.caveats.is_empty() {
        document.push(Block::Break);
    }
    document.extend(report.caveats.iter().cloned().map(Block::Warning));
}
