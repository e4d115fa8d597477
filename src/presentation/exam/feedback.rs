//! A candidate's feedback: where each point went.

use jiff::tz::TimeZone;

use super::move_explanation::{explain_ending, explain_test};
use super::part_explanation::{explain_part, format_part_name, get_diagnosis_name};
use crate::belief::Belief;
use crate::exam::{
    AttemptState, CaseMark, CompletionStatus, Conclusion, ExamPurpose, MarkPart, MarkedAttempt,
    MarkedCase, MarkingBasis, format_mark, format_time, get_opening_belief, is_passing,
};
use crate::plot::Corners;
use crate::plot::svg::{ColourRole, Diagram};
use crate::presentation::{Block, Document, Figure};
use crate::text;

/// A smaller loss would show as 0.00.
const MIN_REPORTED_LOSS: f64 = 0.005;
const MAX_LISTED_DIAGNOSES: usize = 4;

/// Returns the feedback, if it is released, and then the receipt.
pub(crate) fn describe_conclusion(conclusion: &Conclusion) -> Document {
    let released = conclusion.released.as_ref();
    let mut document = released
        .map(|(attempt, _)| describe_feedback(attempt))
        .unwrap_or_default();
    document.append(describe_receipt(conclusion));
    document
}

pub(crate) fn describe_receipt(
    Conclusion {
        status, receipt, ..
    }: &Conclusion,
) -> Document {
    let outcome = match status.state {
        AttemptState::Finished => "You have finished, and every answer is on record.",
        _ if status.closed_manually => {
            "The exam was closed. The answers given in time are on record."
        }
        _ => "Time is up. The answers given in time are on record.",
    };
    let advice = "Keep this receipt: with it, your examiner can confirm your answers.";
    let pending_notice = (!status.released).then_some("Results have not been released yet.");
    let lines = [outcome, advice].into_iter().chain(pending_notice);
    let mut document = Document::default();
    document.push_topic(format!("Receipt: {receipt}"), lines.map(str::to_owned));
    document
}

fn describe_feedback(attempt: &MarkedAttempt) -> Document {
    let mut document = Document::default();
    if attempt.settings.purpose == ExamPurpose::Study {
        document.push_topic(
            "Thank you",
            ["This was a study, so it has no marks.".to_owned()],
        );
        return document;
    }
    let case_lines = list_titled_cases(attempt).map(|(title, case)| {
        let fraction = text::format_percent(attempt.get_weight_fraction(case));
        format!(
            "{title}: {}, counting for {fraction}",
            format_mark(case.marks.scores.compute_net_mark())
        )
    });
    document.push_topic(
        format!(
            "Your mark: {} out of 100",
            format_mark(attempt.final_mark())
        ),
        list_attempt_notes(attempt).into_iter().chain(case_lines),
    );
    list_titled_cases(attempt)
        .for_each(|(title, case)| document.append(describe_case(&title, case)));
    document
}

/// Returns the pass mark, and every action that changed the marks.
pub(crate) fn list_attempt_notes(attempt: &MarkedAttempt) -> Vec<String> {
    let unfinished = attempt.status != CompletionStatus::Finished;
    let unfinished = unfinished
        .then(|| "The attempt is unfinished: what was answered in time is marked.".to_owned());
    let pass = attempt.pass_mark.map(|pass_mark| {
        let verdict = if is_passing(attempt.final_mark(), pass_mark) {
            "Passed"
        } else {
            "Not passed"
        };
        format!(
            "{verdict}: the pass mark is {}.",
            text::format_amount(pass_mark)
        )
    });
    let computed = attempt.override_mark.map(|_| {
        format!(
            "The cases alone come to {}.",
            format_mark(attempt.computed_mark)
        )
    });
    let changes = attempt.mark_actions.iter().map(|change| {
        format!(
            "On {} the examiner {}",
            format_time(change.timestamp, &TimeZone::system()),
            change.action
        )
    });
    pass.into_iter()
        .chain(unfinished)
        .chain(changes)
        .chain(computed)
        .collect()
}

/// Returns the cases in the candidate's order, each with its title.
pub(crate) fn list_titled_cases(
    attempt: &MarkedAttempt,
) -> impl Iterator<Item = (String, &MarkedCase)> {
    attempt
        .settings
        .order
        .iter()
        .enumerate()
        .map(|(position, &case_index)| {
            let case = &attempt.cases[case_index];
            let original =
                (position != case_index).then(|| format!(" (the exam's case {})", case_index + 1));
            let title = format!(
                "Case {}{}, {}{}",
                position + 1,
                original.unwrap_or_default(),
                case.marks.case().scenario.title,
                if case.void { " (void)" } else { "" }
            );
            (title, case)
        })
}

pub(crate) fn describe_case(title: &str, case: &MarkedCase) -> Document {
    let (marks, mut document) = (&case.marks, Document::default());
    let scores = &marks.scores;
    document.push(Block::Heading(format!(
        "{title}: {}",
        format_mark(scores.mark)
    )));
    document.extend(
        marks
            .case()
            .get_story()
            .map(|story| Block::Note(story.to_owned())),
    );
    document.extend(scores.parts.iter().map(|entry| {
        Block::Paragraph(format!(
            "{}: {}{}",
            format_part_name(entry.part),
            explain_part(marks, entry.part),
            format_points_lost(entry.points_lost)
        ))
    }));
    if scores.deduction >= MIN_REPORTED_LOSS {
        document.push(Block::Paragraph(format!(
            "Deduction: Your beliefs moved against the results, as a guess would. Check which diagnosis \
             each result favours before you move. A further {} comes off.",
            format_mark(scores.deduction)
        )));
    }
    document.push(Block::Definitions(describe_moves(marks)));
    if !marks.trace.steps.is_empty() {
        document.push(Block::Figures(vec![draw_paths(marks)]));
        document.push(Block::Legend(vec![
            (ColourRole::Subject, "your beliefs".to_owned()),
            (ColourRole::Ideal, "what your results implied".to_owned()),
        ]));
    }
    document.extend(list_case_notes(case).into_iter().map(Block::Note));
    document
}

/// Returns the opening belief if it is marked, each step, and the action if there is one to mark.
fn describe_moves(marks: &CaseMark) -> Vec<(String, String)> {
    let (case, scores, mut moves) = (marks.case(), &marks.scores, Vec::new());
    let (move_losses, belief_losses) = (scores.list_move_losses(), scores.list_belief_losses());
    if scores.get_score(MarkPart::Opening).is_some() {
        let opening = get_opening_belief(&marks.trace, &marks.answers);
        let term = if marks.answers.opening_belief.is_some() {
            "Opening belief."
        } else {
            "No opening belief, so an even one is marked."
        };
        let loss = format_points_lost(scores.get_points_lost(MarkPart::Opening));
        moves.push((
            term.to_owned(),
            compare_beliefs(marks, &opening, case.get_prior()) + &loss,
        ));
    }
    for (index, (step, stated)) in marks
        .trace
        .steps
        .iter()
        .zip(&marks.answers.beliefs)
        .enumerate()
    {
        let test = &case.scenario.tests[step.test];
        let finding = format!(
            "Step {}. {}: {}.",
            index + 1,
            test.name,
            test.format_result(step.outcome)
        );
        if !step.is_counted {
            moves.push((
                finding,
                "Not marked: the case was already settled.".to_owned(),
            ));
            continue;
        }
        let choice = explain_test(marks, index).map(|explanation| {
            format!("{explanation}{}\n", format_points_lost(move_losses[index]))
        });
        let own_posteriors = scores.belief_errors.own_posteriors.as_ref();
        let beliefs = compare_beliefs(
            marks,
            stated,
            own_posteriors.map_or(&step.posterior, |own| &own[index]),
        );
        moves.push((
            finding,
            choice.unwrap_or_default() + &beliefs + &format_points_lost(belief_losses[index]),
        ));
    }
    if let Some(appraisal) = &marks.trace.appraisal {
        let step_count = marks.trace.steps.len();
        let (term, explanation) = explain_ending(marks, appraisal);
        moves.push((
            term,
            explanation + &format_points_lost(move_losses[step_count]),
        ));
        let surplus_loss = format_points_lost(move_losses[step_count + 1]);
        if !surplus_loss.is_empty() {
            moves.push((
                "The tests together.".to_owned(),
                format!("Stop once no result would be worth its harm.{surplus_loss}"),
            ));
        }
    }
    moves
}

/// Returns two lines, which give the stated and true probabilities of the main diagnoses.
fn compare_beliefs(marks: &CaseMark, stated: &Belief, posterior: &Belief) -> String {
    let get_size = |diagnosis: usize| stated[diagnosis].max(posterior[diagnosis]);
    let mut diagnoses: Vec<usize> = (0..stated.len()).collect();
    diagnoses.sort_by(|&a, &b| get_size(b).total_cmp(&get_size(a)));
    diagnoses.truncate(MAX_LISTED_DIAGNOSES);
    diagnoses.sort_unstable();
    let [stated, implied] = [stated, posterior].map(|belief| {
        let entries = diagnoses.iter().map(|&diagnosis| {
            format!(
                "{} {}",
                get_diagnosis_name(marks, diagnosis),
                text::format_percent(belief[diagnosis])
            )
        });
        entries.collect::<Vec<_>>().join(", ")
    });
    format!("You said: {stated}.\nImplied:  {implied}.")
}

fn format_points_lost(points: f64) -> String {
    if points < MIN_REPORTED_LOSS {
        return String::new();
    }
    format!(" Lost {}.", format_mark(points))
}

/// Returns anything unusual about how `case` was marked, and the patient's true diagnosis.
fn list_case_notes(marked: &MarkedCase) -> Vec<String> {
    let case = marked.marks.case();
    let notes = [
        marked
            .void
            .then_some("This case is void, and does not count."),
        (marked.status == CompletionStatus::Unopened).then_some("This case was never opened."),
        match marked.basis {
            MarkingBasis::Original => None,
            MarkingBasis::Corrected => Some("Marked on corrected figures."),
            MarkingBasis::AsShown => Some(
                "Marked on the figures you were shown, which suit you better than the corrected ones.",
            ),
        },
    ];
    let mut notes: Vec<String> = notes.into_iter().flatten().map(str::to_owned).collect();
    let truth = get_diagnosis_name(&marked.marks, case.patient.diagnosis);
    notes.push(format!(
        "The true diagnosis, which plays no part in the mark: {truth}."
    ));
    notes.extend(case.scenario.format_caveat());
    notes
}

fn draw_paths(marks: &CaseMark) -> Figure {
    let diagnoses = marks.case().scenario.diagnoses.iter();
    let names: Vec<&str> = diagnoses.map(|diagnosis| diagnosis.name.as_str()).collect();
    let mut diagram = Diagram::new(&names, Corners::for_belief(marks.trace.final_posterior()));
    let prior = [&**marks.case().get_prior()];
    let posteriors = marks.trace.steps.iter().map(|step| &*step.posterior);
    diagram.draw_numbered_path(prior.into_iter().chain(posteriors), ColourRole::Ideal);
    let beliefs = marks.answers.beliefs.iter().map(|belief| &**belief);
    diagram.draw_numbered_path(prior.into_iter().chain(beliefs), ColourRole::Subject);
    Figure::new(diagram.into_svg(), "Each step from the prior, at 0.")
}
