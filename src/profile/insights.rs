//! Selects the two or three most important facts about a profile.

use super::decisions::DecisionStatistics;
use super::estimate::Estimate;
use super::insight_kind::{Habit, InsightKind, Skill};
use super::outcomes::IdealComparison;
use super::record::Sign;
use super::summary::Profile;

const MAX_INSIGHTS: usize = 3;
/// A weight within this distance of 1 counts as correct.
const WEIGHT_TOLERANCE: f64 = 0.15;
/// A weight below this reverses the evidence, rather than ignoring it.
const MAX_REVERSED_WEIGHT: f64 = -0.05;
/// A weakness that the data do not yet confirm outranks strengths only from this importance.
const MIN_TENTATIVE_IMPORTANCE: f64 = 0.3;
/// An error is a habit from this fraction of cases, and firmly so if its interval excludes half that.
const MIN_HABIT_FRACTION: f64 = 0.25;

#[derive(Clone, Copy, Debug)]
pub struct Insight {
    pub kind: InsightKind,
    /// What to practise, when this is a weakness.
    pub skill: Option<Skill>,
    /// Whether its interval excludes the alternative.
    pub is_firm: bool,
    /// Roughly from 0 to 1.
    importance: f64,
}

impl Insight {
    fn new_strength(kind: InsightKind, is_firm: bool, importance: f64) -> Self {
        Self {
            kind,
            skill: None,
            is_firm,
            importance: importance.min(1.0),
        }
    }

    fn new_weakness(kind: InsightKind, skill: Skill, is_firm: bool, importance: f64) -> Self {
        Self {
            skill: Some(skill),
            ..Self::new_strength(kind, is_firm, importance)
        }
    }

    fn compute_priority(&self) -> f64 {
        let importance = self.importance;
        match (self.is_firm, self.skill) {
            (true, Some(_)) => 2.0 + importance,
            (false, Some(_)) if importance >= MIN_TENTATIVE_IMPORTANCE => 1.0 + importance / 2.0,
            (true, None) => 1.0 + importance,
            (false, _) => importance / 2.0,
        }
    }
}

/// Returns up to [`MAX_INSIGHTS`] insights, the most important first.
pub(crate) fn find_insights(profile: &Profile) -> Vec<Insight> {
    let mut insights = assess_evidence(profile);
    let others = [
        profile.grether.all.prior.map(assess_prior_weight),
        assess_opening(profile),
    ];
    insights.extend(others.into_iter().chain(assess_verdicts(profile)).flatten());
    insights.extend(profile.judged_test_selection.map(assess_test_selection));
    insights.extend(profile.decisions.iter().flat_map(assess_decisions));
    insights.extend(assess_outcomes(profile).into_iter().flatten());
    insights.sort_by(|a, b| b.compute_priority().total_cmp(&a.compute_priority()));
    // A trend is always reported, whatever its priority.
    let trend = assess_trend(profile);
    insights.truncate(MAX_INSIGHTS - usize::from(trend.is_some()));
    insights.extend(trend);
    let has_firm = |insights: &[Insight]| insights.iter().any(|insight| insight.is_firm);
    if insights.len() < 2 || !has_firm(&insights) {
        insights.truncate(MAX_INSIGHTS - 1);
        let has_firm_insight = has_firm(&insights);
        let kind = InsightKind::InsufficientData { has_firm_insight };
        insights.push(Insight::new_strength(kind, false, 0.0));
    }
    insights
}

fn assess_evidence(profile: &Profile) -> Vec<Insight> {
    let grether = &profile.grether;
    let signed = grether.negative_results.evidence;
    let signed = signed.zip(grether.positive_results.evidence);
    let differs = |&(negative, positive): &(Estimate, Estimate)| {
        let difference = negative.subtract(positive);
        difference.is_some_and(|it| it.excludes(0.0) && it.value.abs() > WEIGHT_TOLERANCE)
    };
    match signed.filter(differs) {
        Some((negative, positive)) => vec![
            assess_evidence_weight(negative, Some(Sign::Negative)),
            assess_evidence_weight(positive, Some(Sign::Positive)),
        ],
        None => Vec::from_iter((grether.all.evidence).map(|all| assess_evidence_weight(all, None))),
    }
}

fn assess_evidence_weight(estimate: Estimate, sign: Option<Sign>) -> Insight {
    let weight = estimate.value;
    if (weight - 1.0).abs() <= WEIGHT_TOLERANCE {
        let kind = InsightKind::CorrectEvidenceWeight { sign };
        return Insight::new_strength(kind, is_near_one(estimate), 0.25);
    }
    // A reversed update is a stronger claim than a small one, so it is tested against 0.
    let (kind, alternative) = match weight {
        ..MAX_REVERSED_WEIGHT => (InsightKind::ReversedEvidence { sign }, 0.0),
        ..1.0 => (InsightKind::UnderweightedEvidence { sign, weight }, 1.0),
        _ => (InsightKind::OverweightedEvidence { sign, weight }, 1.0),
    };
    let skill = match sign {
        Some(Sign::Negative) => Skill::NegativeResults,
        Some(Sign::Positive) => Skill::PositiveResults,
        None => Skill::Evidence,
    };
    Insight::new_weakness(
        kind,
        skill,
        estimate.excludes(alternative),
        compute_importance(weight),
    )
}

fn assess_prior_weight(estimate: Estimate) -> Insight {
    let weight = estimate.value;
    if (weight - 1.0).abs() <= WEIGHT_TOLERANCE {
        return Insight::new_strength(InsightKind::CorrectPriorWeight, is_near_one(estimate), 0.1);
    }
    let (kind, skill) = match weight {
        ..1.0 => (InsightKind::UnderweightedPrior { weight }, Skill::BaseRates),
        _ => (InsightKind::OverweightedPrior { weight }, Skill::Surprises),
    };
    Insight::new_weakness(
        kind,
        skill,
        estimate.excludes(1.0),
        compute_importance(weight),
    )
}

fn assess_opening(profile: &Profile) -> Option<Insight> {
    let estimate = profile.opening.distance_from_prior?;
    let distance = estimate.value;
    let kind = InsightKind::OpeningError { distance };
    (distance > 0.15)
        .then(|| Insight::new_weakness(kind, Skill::BaseRates, estimate.excludes(0.1), distance))
}

fn assess_verdicts(profile: &Profile) -> [Option<Insight>; 3] {
    let fractions = &profile.verdict_fractions;
    let reaches_minimum = |estimate: Option<Estimate>, min: f64| {
        estimate
            .filter(|it| it.value >= min)
            .map(|it| (it, it.value))
    };
    [
        reaches_minimum(fractions.wrongly_zero, 0.1).map(|(estimate, fraction)| {
            let kind = InsightKind::WrongZeros { fraction };
            Insight::new_weakness(
                kind,
                Skill::Surprises,
                estimate.excludes(0.05),
                2.0 * fraction,
            )
        }),
        reaches_minimum(fractions.misdirected, 0.3).map(|(estimate, fraction)| {
            let kind = InsightKind::MisdirectedUpdates { fraction };
            Insight::new_weakness(
                kind,
                Skill::Evidence,
                estimate.excludes(0.2),
                fraction - 0.1,
            )
        }),
        reaches_minimum(fractions.accurate, 0.6).map(|(estimate, fraction)| {
            let kind = InsightKind::AccurateUpdates { fraction };
            Insight::new_strength(kind, estimate.excludes(0.5), 0.15)
        }),
    ]
}

fn assess_test_selection(estimate: Estimate) -> Insight {
    let mean = estimate.value;
    if mean < 0.7 {
        let kind = InsightKind::PoorTestSelection { mean };
        Insight::new_weakness(
            kind,
            Skill::TestChoice,
            estimate.excludes(0.8),
            0.8 * (0.9 - mean),
        )
    } else {
        Insight::new_strength(
            InsightKind::GoodTestSelection { mean },
            estimate.excludes(0.6),
            0.2,
        )
    }
}

fn assess_decisions(decisions: &DecisionStatistics) -> Vec<Insight> {
    let is_habit = |estimate: &Estimate| estimate.value >= MIN_HABIT_FRACTION;
    let overtreatment = decisions.treating_too_readily.filter(is_habit);
    // Treating too readily is the more specific name for the same wrong actions.
    let wrong_action = (decisions.wrong_action)
        .filter(|wrong| overtreatment.is_none_or(|specific| wrong.value > specific.value));
    let habits = [
        (Habit::OverTesting, Skill::Economy, decisions.over_testing),
        (Habit::TreatingTooReadily, Skill::Treatment, overtreatment),
        (
            Habit::StoppingEarly,
            Skill::Persistence,
            decisions.stopping_early,
        ),
        (Habit::WrongAction, Skill::Treatment, wrong_action),
        (Habit::WrongTest, Skill::TestChoice, decisions.wrong_test),
    ];
    let assess_habit = |(habit, skill, estimate): (Habit, Skill, Option<Estimate>)| {
        let estimate = estimate.filter(is_habit)?;
        let (fraction, is_firm) = (estimate.value, estimate.excludes(MIN_HABIT_FRACTION / 2.0));
        let kind = InsightKind::DecisionHabit { habit, fraction };
        Some(Insight::new_weakness(kind, skill, is_firm, 0.2 + fraction))
    };
    let mut insights: Vec<Insight> = habits.into_iter().filter_map(assess_habit).collect();
    if let Some(estimate) = decisions
        .sound_moves
        .filter(|sound| insights.is_empty() && sound.value >= 0.8)
    {
        let kind = InsightKind::SoundMoves {
            fraction: estimate.value,
        };
        insights.push(Insight::new_strength(kind, estimate.excludes(0.6), 0.3));
    }
    insights
}

fn assess_outcomes(profile: &Profile) -> [Option<Insight>; 3] {
    let outcomes = &profile.outcomes;
    let is_early = |[_, _, difference]: &[Estimate; 3]| difference.value <= -0.25;
    let is_excessive =
        |[own, _, difference]: &[Estimate; 3]| difference.value >= (own.value / 3.0).max(1.0);
    // With actions, extra tests may all be sound, so `assess_decisions` judges them instead.
    let decision_count = (profile.decisions.as_ref()).map_or(0, |decisions| decisions.sessions);
    let get_estimates = |comparison: &IdealComparison| {
        (comparison.get_estimates()).filter(|_| 2 * decision_count < outcomes.sessions)
    };
    let settled = get_estimates(&outcomes.settled).filter(is_early);
    let tests = get_estimates(&outcomes.tests).filter(is_excessive);
    let overconfidence = outcomes.overconfidence.filter(|excess| excess.value >= 0.1);
    [
        settled.map(|[own, ideal, difference]| {
            let (own, ideal) = (own.value, ideal.value);
            let (kind, importance) = (
                InsightKind::EarlyDiagnosis { own, ideal },
                -0.5 * difference.value,
            );
            Insight::new_weakness(
                kind,
                Skill::Persistence,
                difference.excludes(0.0),
                importance,
            )
        }),
        tests.map(|[own, ideal, difference]| {
            let (own, ideal) = (own.value, ideal.value);
            let (kind, importance) = (
                InsightKind::ExcessTests { own, ideal },
                0.4 * difference.value / own,
            );
            Insight::new_weakness(kind, Skill::Economy, difference.excludes(0.0), importance)
        }),
        overconfidence.map(|estimate| {
            let excess = estimate.value;
            let kind = InsightKind::Overconfidence { excess };
            Insight::new_weakness(kind, Skill::Surprises, estimate.excludes(0.0), excess)
        }),
    ]
}

fn assess_trend(profile: &Profile) -> Option<Insight> {
    let trend = &profile.trend;
    let total_change = |slope: Option<Estimate>, min_change: f64| {
        let slope = slope.filter(|slope| slope.excludes(0.0))?;
        Some(slope.value * trend.compute_session_span() as f64)
            .filter(|change| change.abs() >= min_change)
    };
    let error_change = total_change(trend.error_per_session, 0.02);
    match (
        error_change,
        total_change(trend.test_selection_per_session, 0.1),
    ) {
        (Some(..0.0), _) => Some(Insight::new_strength(InsightKind::FallingError, true, 0.0)),
        (Some(_), _) => Some(Insight::new_weakness(
            InsightKind::RisingError,
            Skill::Evidence,
            true,
            0.0,
        )),
        (None, Some(0.0..)) if !profile.has_actions => Some(Insight::new_strength(
            InsightKind::RisingTestSelection,
            true,
            0.0,
        )),
        (None, _) => None,
    }
}

fn is_near_one(weight: Estimate) -> bool {
    let margin = 2.0 * WEIGHT_TOLERANCE;
    (weight.interval()).is_some_and(|(low, high)| low > 1.0 - margin && high < 1.0 + margin)
}

/// Weights of 1/2 and 2 are equally wrong. The factor ranks weights above the measures that
/// depend on them.
fn compute_importance(weight: f64) -> f64 {
    1.3 * (1.0 - if weight < 1.0 { weight } else { 1.0 / weight })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reversed_evidence_is_firm_only_with_interval_under_zero() {
        let is_firm = |weights: [f64; 4]| {
            let weight = Estimate::compute_mean(weights.into_iter().enumerate()).unwrap();
            assert!(weight.excludes(1.0));
            assess_evidence_weight(weight, None).is_firm
        };
        assert!(!is_firm([-0.6, 0.3, -0.5, 0.2]));
        assert!(is_firm([-0.6, -0.4, -0.5, -0.5]));
    }
}
