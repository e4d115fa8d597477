//! Insights and drills as text for a student.

use super::format::{format_decimal, format_integer_percent as percent};
use crate::learning::Drill;
use crate::presentation::document::{Block, ListStyle};
use crate::presentation::session::describe_fraction;
use crate::profile::{Habit, Insight, InsightKind, Profile, Sign, Skill, find_insights};
use crate::scenario;
use crate::scenario::has_source;
use crate::text::{self, format_measure};

pub(super) fn build_insight_list(profile: &Profile) -> Block {
    let insights = find_insights(profile);
    let sentences = insights
        .iter()
        .map(|insight| describe_insight(insight, profile));
    Block::List(ListStyle::Numbered, sentences.collect())
}

/// Returns one sentence, about "you" for a subject's `profile` and "they" for a group's.
pub(crate) fn describe_insight(insight: &Insight, profile: &Profile) -> String {
    let is_hedged =
        !insight.is_firm && !matches!(insight.kind, InsightKind::InsufficientData { .. });
    let mut sentence = describe_kind(insight.kind, profile) + ".";
    if is_hedged {
        return format!("So far, {sentence}");
    }
    sentence[..1].make_ascii_uppercase();
    sentence
}

fn describe_kind(kind: InsightKind, profile: &Profile) -> String {
    use InsightKind::*;
    let (you, your) = match profile.group_size {
        Some(_) => ("they", "their"),
        None => ("you", "your"),
    };
    let results = |sign| match sign {
        Some(Sign::Negative) => "negative results",
        Some(Sign::Positive) => "positive results",
        None => "test results",
    };
    let score = |mean| {
        format!(
            "scoring {} where the best test scores 1",
            format_decimal(mean)
        )
    };
    match kind {
        CorrectEvidenceWeight { sign } => {
            format!("{you} give {} about the right weight", results(sign))
        }
        ReversedEvidence { sign } => format!(
            "{you} tend to move against the evidence in {}",
            results(sign)
        ),
        UnderweightedEvidence { sign, weight } => format!(
            "{you} use {} of the evidence in {}",
            describe_fraction(weight),
            results(sign)
        ),
        OverweightedEvidence { sign, weight } => format!(
            "{you} give {} {} times the proper weight",
            results(sign),
            format_measure(weight, 1)
        ),
        CorrectPriorWeight => format!("{you} keep base rates and earlier results in mind"),
        UnderweightedPrior { weight } => format!(
            "{you} neglect base rates: at each result, {your} earlier belief keeps {} of its weight",
            describe_fraction(weight)
        ),
        OverweightedPrior { weight } => format!(
            "{you} cling to {your} earlier belief, giving it {} times its weight",
            format_measure(weight, 1)
        ),
        OpeningError { distance } => format!(
            "{you} start far from the prior, with {} of {your} opening belief misplaced",
            percent(distance)
        ),
        WrongZeros { fraction } => format!(
            "in {} of steps {you} give 0% to a diagnosis that is still possible",
            percent(fraction)
        ),
        MisdirectedUpdates { fraction } => format!(
            "in {} of steps {your} belief moves backwards or to the wrong diagnosis",
            percent(fraction)
        ),
        AccurateUpdates { fraction } => {
            format!("{} of {your} updates are accurate", percent(fraction))
        }
        PoorTestSelection { mean } => {
            format!("{you} pass over more informative tests, {}", score(mean))
        }
        GoodTestSelection { mean } => format!("{you} choose informative tests, {}", score(mean)),
        EarlyDiagnosis { own, ideal } => format!(
            "{you} diagnose too soon: {} of {your} cases were settled, against the ideal \
             diagnostician's {}",
            percent(own),
            percent(ideal)
        ),
        ExcessTests { own, ideal } => format!(
            "{you} order {} tests a patient, where the ideal diagnostician needs {}",
            format_measure(own, 1),
            format_measure(ideal, 1)
        ),
        Overconfidence { excess } => format!(
            "{you} end {} percentage points surer of {your} favourite than the results allow",
            format_measure(100.0 * excess, 0)
        ),
        DecisionHabit { habit, fraction } => {
            let cases = format!("in {} of cases", percent(fraction));
            match habit {
                Habit::OverTesting => format!(
                    "{you} over-test: {cases} {you} ordered a test that was not worth its harm when it was time to act"
                ),
                Habit::WrongTest => format!(
                    "{you} pass over better tests: {cases} another test was worth clearly more"
                ),
                Habit::StoppingEarly => format!(
                    "{you} stop early: {cases} {you} acted while a test was still clearly worth doing"
                ),
                Habit::TreatingTooReadily => format!(
                    "{you} treat too readily: {cases} {you} treated below the treatment threshold"
                ),
                Habit::WrongAction => format!(
                    "{you} act against the results: {cases} they clearly favoured another action"
                ),
            }
        }
        SoundMoves { fraction } => {
            format!(
                "{} of {your} tests and actions are sound decisions",
                percent(fraction)
            )
        }
        FallingError => format!("{you} are improving: {your} answers are getting closer to Bayes"),
        RisingError => format!("{your} answers have been getting further from Bayes"),
        RisingTestSelection => format!("{your} choice of tests is improving"),
        InsufficientData { has_firm_insight } => {
            let aim = if has_firm_insight {
                "say more"
            } else {
                "be sure"
            };
            let source = match profile.group_size {
                Some(subject_count) => text::format_count(subject_count, "subject"),
                None => text::format_count(profile.sessions, "session"),
            };
            let steps = text::format_count(profile.steps, "step");
            format!("there is too little data to {aim}: {steps} from {source}")
        }
    }
}

pub(super) fn get_skill_label(skill: Skill) -> &'static str {
    match skill {
        Skill::Evidence => "weighing evidence",
        Skill::NegativeResults => "negative results",
        Skill::PositiveResults => "positive results",
        Skill::BaseRates => "base rates",
        Skill::Surprises => "keeping an open mind",
        Skill::TestChoice => "choosing tests",
        Skill::Persistence => "stopping too soon",
        Skill::Economy => "ordering fewer tests",
        Skill::Treatment => "when to treat",
    }
}

/// Returns a sentence with no final punctuation.
pub(super) fn describe_drill(drill: &Drill) -> String {
    let patients = match drill.skill {
        Skill::Evidence => "whose results call for large moves",
        Skill::NegativeResults => "in whom negative results carry the case",
        Skill::PositiveResults => "in whom positive results carry the case",
        Skill::BaseRates => "in whom forgetting the earlier odds misleads most",
        Skill::Surprises => "in whom an unlikely diagnosis comes from behind",
        Skill::TestChoice => "in whom the right test is far better than the rest",
        Skill::Persistence => "who look clear before they are",
        Skill::Economy => "whom a few good tests settle",
        Skill::Treatment => "who seem to need treatment, and do not",
    };
    format!("Practise on patients {patients}")
}

/// Returns the command for each patient. A log holds a scenario's file name but not its directory.
pub(super) fn build_drill_commands(drill: &Drill) -> Block {
    let name = &drill.scenario.name;
    let is_built_in = scenario::list_built_ins()
        .any(|(known, text)| known == name && has_source(&drill.scenario, text));
    let is_plain = name
        .chars()
        .all(|c| c.is_alphanumeric() || "-_.".contains(c));
    let argument = if is_built_in {
        name.clone()
    } else if is_plain && !name.starts_with('-') {
        format!("{name}.toml")
    } else {
        // No quoting is safe in every shell.
        "SCENARIO".to_owned()
    };
    let format_command = |seed| format!("dxpath play {argument} --seed {seed}");
    Block::Commands(drill.seeds.iter().map(format_command).collect())
}
