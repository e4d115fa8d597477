//! The review of a finished case's moves, and of its decision apart from its luck.

use crate::case::{CaseReview, Grade, MoveError, MoveReview};
use crate::planner::Move;
use crate::presentation::{Block, Document, ListStyle};
use crate::session::{Debrief, View};
use crate::text::{self, format_percent};

const MAX_LISTED_MOVES: usize = 3;

pub(crate) fn format_grade(grade: Grade) -> &'static str {
    match grade {
        Grade::Prescribed => "set",
        Grade::Best => "best",
        Grade::Incomplete => "incomplete",
        Grade::Reasonable => "reasonable",
        Grade::Inaccuracy => "inaccuracy",
        Grade::Mistake => "mistake",
        Grade::Blunder => "blunder",
    }
}

pub(super) fn format_estimated_loss(view: &View, loss: f64, is_exact: bool) -> String {
    let qualifier = if is_exact { "" } else { "about " };
    format!("{qualifier}{}", view.format_loss(loss))
}

/// Returns "Better: D-dimer or CT.", from the moves that were recommended in place of this one.
pub(super) fn describe_better_moves(review: &MoveReview, view: &View) -> String {
    let moves = review.advice.list_recommended_moves().into_iter();
    let format_move = |choice| match choice {
        Move::Act(_) => format!("{} now", view.get_move_name(choice)),
        Move::Test(_) => view.get_move_name(choice).to_owned(),
    };
    let names: Vec<String> = moves.take(MAX_LISTED_MOVES).map(format_move).collect();
    let sentence = format!("Better: {}.", text::format_list(&names, "or"));
    match review.find_better_action() {
        Some((action, saving)) if !review.advice.is_acting_reasonable() => format!(
            "{sentence} Even with no more tests, {} was better by {}.",
            view.get_move_name(action),
            format_estimated_loss(view, saving, review.advice.evaluation.is_exact)
        ),
        _ => sentence,
    }
}

fn describe_error(error: MoveError) -> &'static str {
    match error {
        MoveError::NeedlessTest => "you already knew enough to act",
        MoveError::WrongTest => "another test was worth more",
        MoveError::EarlyStop => "it was too early to stop testing",
        MoveError::WrongAction => "the results favoured another action",
        MoveError::IncompleteOrder => "you left a set test unanswered",
    }
}

/// Grades each move and names the costliest. It is empty unless the debrief has a review.
pub(crate) fn describe_review(view: &View) -> Document {
    let debrief = view.build_debrief();
    let Some(review) = debrief.and_then(|debrief| debrief.review) else {
        return Document::default();
    };
    let describe_move = |entry: &MoveReview| {
        let (name, is_exact) = (
            view.get_move_name(entry.choice),
            entry.advice.evaluation.is_exact,
        );
        let grade = format_grade(entry.grade);
        if entry.grade.is_sound() {
            let is_unproven = entry.grade == Grade::Best && !is_exact;
            return format!(
                "{name}: {grade}{}.",
                if is_unproven { " found" } else { "" }
            );
        }
        if entry.grade == Grade::Incomplete {
            return format!("{name}: {grade}. In a set order, answer every test first.");
        }
        let regret = format_estimated_loss(view, entry.regret, is_exact);
        format!(
            "{name}: {grade}, regret {regret}. {}",
            describe_better_moves(entry, view)
        )
    };
    let mut document = Document::from_iter([
        Block::Paragraph("Your moves, each judged on what was known then:".to_owned()),
        Block::List(
            ListStyle::Numbered,
            review.moves.iter().map(describe_move).collect(),
        ),
        Block::Paragraph(summarise_review(review, view)),
    ]);
    if !review.is_exact() {
        let note = "Note: this case cannot be solved exactly, so the review rests on estimates.";
        document.push(Block::Note(note.to_owned()));
    }
    document
}

fn summarise_review(review: &CaseReview, view: &View) -> String {
    let costliest = review.find_costliest_move();
    let Some((index, error)) =
        costliest.and_then(|index| Some((index, review.moves[index].error?)))
    else {
        return "Review: every move was sound.".to_owned();
    };
    if error == MoveError::IncompleteOrder {
        return format!("Review: {}.", describe_error(error));
    }
    format!(
        "Review: your costliest move was number {}, {}: {}. Your total regret is {}: that much more \
         loss than the best moves, on average over patients like this.",
        index + 1,
        view.get_move_name(review.moves[index].choice),
        describe_error(error),
        format_estimated_loss(view, review.sum_regrets(), review.is_exact())
    )
}

/// Returns what `action` led to and, once the review is ready, whether that was due to luck.
pub(super) fn describe_action_outcome(
    debrief: &Debrief,
    action: usize,
    view: &View,
) -> Vec<String> {
    let name = |diagnosis| view.get_diagnosis(diagnosis).name;
    let (chosen, truth) = (view.get_action(action), debrief.true_diagnosis);
    let choice = match debrief.declared_diagnosis {
        Some(declared) => format!(
            "you said {}, which means {}",
            name(declared),
            chosen.label.name
        ),
        None => format!("you chose {}", chosen.label.name),
    };
    let mut sentences = vec![
        format!("The diagnosis is {}; {choice}.", name(truth)),
        format!(
            "For this patient the action's loss was {}, and the tests' harm {}.",
            view.format_loss(chosen.losses[truth]),
            view.format_loss(view.total_harm())
        ),
    ];
    let Some(review) = debrief.review.and_then(CaseReview::get_action_review) else {
        return sentences;
    };
    let compute_excess_loss = |diagnosis: usize| {
        let losses = view.list_actions().map(|other| other.losses[diagnosis]);
        chosen.losses[diagnosis] - losses.fold(f64::INFINITY, f64::min)
    };
    let format_probability = |diagnosis: usize| {
        format!(
            "{} at {}",
            name(diagnosis),
            format_percent(debrief.posterior[diagnosis])
        )
    };
    let compute_risk =
        |&diagnosis: &usize| debrief.posterior[diagnosis] * compute_excess_loss(diagnosis);
    let diagnoses = 0..view.diagnosis_count();
    let riskiest = diagnoses.max_by(|a, b| compute_risk(a).total_cmp(&compute_risk(b)));
    let risk = format_probability(riskiest.unwrap_or(truth));
    sentences.push(match (review.error, compute_excess_loss(truth) > 0.0) {
        (None, false) => "Your final decision was sound, and it turned out well.".to_owned(),
        (None, true) => format!(
            "That was bad luck, not a bad decision: with {}, it was a sound choice.",
            format_probability(truth)
        ),
        (Some(MoveError::IncompleteOrder), _) => {
            "The action suited your results, but you ended before the last set test.".to_owned()
        }
        (Some(error), false) => format!(
            "It turned out well, but luck helped: with {risk}, {}.",
            describe_error(error)
        ),
        (Some(error @ MoveError::WrongAction), true) => format!(
            "That was a bad decision, not bad luck: with {risk}, {}.",
            describe_error(error)
        ),
        (Some(error), true) => format!(
            "That was not just bad luck: with {risk}, {}.",
            describe_error(error)
        ),
    });
    sentences
}
