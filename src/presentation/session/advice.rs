//! The planner's advice during a case, in words.

use super::review::{describe_better_moves, format_estimated_loss};
use crate::case::{Advice, Grade, MoveError, Worth};
use crate::planner::{Interval, Move};
use crate::session::{TestOption, View};
use crate::text::{format_measure, format_percent};

/// A test is very informative if it should remove this fraction of the uncertainty.
const MIN_HIGH_GAIN_FRACTION: f64 = 0.25;
const PRESCRIBED_TEST_REMARK: &str = "This test is set for you, so it is not judged.";

/// Returns a label of at most 11 columns.
pub(crate) fn format_worth(worth: Worth) -> &'static str {
    match worth {
        Worth::Best => "best",
        Worth::Reasonable => "reasonable",
        Worth::Inferior => "not first",
        Worth::TooHarmful => "too harmful",
        Worth::Futile => "no change",
    }
}

/// Returns the meaning of `worth`, as a phrase about the test.
pub(crate) fn describe_worth(worth: Worth, advice: &Advice) -> &'static str {
    match (worth, advice.evaluation.is_exact) {
        (Worth::Best, true) if advice.is_acting_reasonable() => "marginally better than acting now",
        (Worth::Best, false) if advice.is_acting_reasonable() => "about as good as acting now",
        (Worth::Best, true) => "worth doing, the best move",
        (Worth::Best, false) => "worth doing, the best move found",
        (Worth::Reasonable, _) => "reasonable",
        (Worth::Inferior, true) => "another test is better first",
        (Worth::Inferior, false) => "another test seems better first",
        (Worth::TooHarmful, true) => "not worth its harm",
        (Worth::TooHarmful, false) => "probably not worth its harm",
        (Worth::Futile, true) => "would not change what you do",
        (Worth::Futile, false) => "unlikely to change what you do",
    }
}

/// Returns why `test` is not worth ordering, as a clause, or `None` if it is.
fn describe_drawback(advice: &Advice, test: usize) -> Option<&'static str> {
    let entry = advice.evaluation.find_move(Move::Test(test))?;
    // Under a limit, a test can also be inferior because it displaces a better one.
    let is_due_to_harm = entry.regret <= entry.harm + advice.tolerance;
    Some(
        match (advice.get_worth(test)?, advice.evaluation.is_exact) {
            (Worth::Best | Worth::Reasonable, _) => return None,
            (Worth::Inferior, true) if is_due_to_harm => "it is too harmful to do first",
            (Worth::Inferior, false) if is_due_to_harm => "it is probably too harmful to do first",
            (Worth::Inferior, true) => "another test is better first",
            (Worth::Inferior, false) => "another test seems better first",
            (Worth::TooHarmful, true) => "it is not worth its harm",
            (Worth::TooHarmful, false) => "it is probably not worth its harm",
            (Worth::Futile, true) => "it would not change what you do",
            (Worth::Futile, false) => "it is unlikely to change what you do",
        },
    )
}

fn is_very_informative(gain: f64, uncertainty: f64) -> bool {
    uncertainty > 0.0 && gain >= MIN_HIGH_GAIN_FRACTION * uncertainty
}

/// Contrasts information with worth, if the most informative test is not worth ordering now.
pub(crate) fn describe_contrast(view: &View) -> Option<String> {
    let advice = view.get_advice()?;
    let option = (view.list_test_options().into_iter()).find(|option| option.allowed)?;
    let drawback = describe_drawback(advice, option.test);
    let drawback = drawback.filter(|_| advice.prescribed_test.is_none())?;
    let name = view.get_test(option.test).label.name;
    is_very_informative(option.gain?, view.current_belief().compute_entropy())
        .then(|| format!("{name} is very informative, but {drawback}."))
}

/// Says whether the test of `option` is worth ordering now, contrasted with its gain if that is high.
pub(crate) fn describe_test_worth(view: &View, option: &TestOption) -> Option<String> {
    let advice = view.get_advice()?;
    let is_informative = is_very_informative(option.gain?, view.current_belief().compute_entropy());
    Some(match describe_drawback(advice, option.test) {
        _ if advice.prescribed_test == Some(option.test) => PRESCRIBED_TEST_REMARK.to_owned(),
        Some(drawback) if is_informative => format!("Very informative, but {drawback}."),
        Some(drawback) => format!("Not now: {drawback}."),
        None if advice.is_acting_reasonable() && option.worth? == Worth::Best => {
            format!("Optional: {}.", describe_worth(Worth::Best, advice))
        }
        None if advice.is_acting_reasonable() => {
            "Optional: about as good as acting now.".to_owned()
        }
        None if option.worth? == Worth::Reasonable => {
            "Worth doing: nearly as good as the best move.".to_owned()
        }
        None if advice.evaluation.is_exact => "Worth doing: the best move.".to_owned(),
        None => "Worth doing: the best move found.".to_owned(),
    })
}

/// Reviews the choice of test in step `number`, counted from 1.
pub(crate) fn describe_test_choice(view: &View, number: usize) -> Option<String> {
    let review = view.review_step(number)?;
    if review.grade == Grade::Prescribed {
        return Some(PRESCRIBED_TEST_REMARK.to_owned());
    }
    let feedback = view.list_steps().nth(number - 1)?.feedback?;
    let (finding, advice) = (&feedback.step.finding, &review.advice);
    let is_exact = advice.evaluation.is_exact;
    let drawback = describe_drawback(advice, finding.test);
    let Some(error) = review.error else {
        let is_futile = advice.get_worth(finding.test) == Some(Worth::Futile);
        let judgement = match (review.grade, drawback.filter(|_| is_futile)) {
            (_, Some(drawback)) => {
                return Some(format!("Little is lost by this test, but {drawback}."));
            }
            (Grade::Best, _) if is_exact => "The best move.",
            (Grade::Best, _) => "The best move found.",
            _ => "A reasonable test: nearly as good as the best move.",
        };
        let most_informative = finding.find_best_test();
        let contrast = describe_drawback(advice, most_informative).map(|drawback| {
            let name = view.get_test(most_informative).label.name;
            let drawback = drawback.strip_prefix("it is ").unwrap_or(drawback);
            format!(" {name} is more informative, but {drawback}.")
        });
        return Some(judgement.to_owned() + &contrast.unwrap_or_default());
    };
    let gain = finding.gains[finding.test];
    let opening = match (
        is_very_informative(gain, feedback.measures.uncertainty),
        error,
    ) {
        (true, _) => "Very informative, but",
        (_, MoveError::NeedlessTest) => "You could have acted without this test:",
        _ => "Not the test to order here:",
    };
    Some(format!(
        "{opening} {}. Regret: {}. {}",
        drawback?,
        format_estimated_loss(view, review.regret, is_exact),
        describe_better_moves(&review, view)
    ))
}

/// A threshold needs one decimal more than the beliefs that are compared with it.
fn format_threshold(probability: f64) -> String {
    if (0.001..0.999).contains(&probability) {
        format_measure(100.0 * probability, 1) + "%"
    } else {
        format_percent(probability)
    }
}

/// States the test and treatment thresholds for the unused tests, if there are two diagnoses.
pub(crate) fn describe_thresholds(view: &View) -> Option<String> {
    let intervals = view.list_thresholds()?;
    let describe_interval = |(index, interval): (usize, &Interval)| {
        let get_name = |action| view.get_action(action).label.name;
        let name = interval.action.map_or("test", get_name);
        let [start, end] = [interval.start, interval.end].map(format_threshold);
        match (index == 0, index + 1 == intervals.len()) {
            (true, true) => format!("at any probability, {name}"),
            (true, false) => format!("below {end}, {name}"),
            (false, true) => format!("above {start}, {name}"),
            (false, false) => format!("from {start} to {end}, {name}"),
        }
    };
    let ranges: Vec<String> = intervals
        .iter()
        .enumerate()
        .map(describe_interval)
        .collect();
    let is_exact = view.get_decision_map()?.is_exact;
    Some(format!(
        "{} for {}: {}.",
        if is_exact {
            "Thresholds"
        } else {
            "Estimated thresholds"
        },
        view.get_diagnosis(view.get_target_diagnosis()).name,
        ranges.join("; ")
    ))
}
