//! The tutorial's instruction for each stage of the play screen.

use super::state::PlayStage;
use crate::session::View;
use crate::ui::tui::tutorial::Lesson;

pub(crate) fn get_instruction(lesson: Lesson, stage: &PlayStage, view: &View) -> &'static str {
    match lesson {
        Lesson::Line => get_line_instruction(stage, view),
        Lesson::Triangle => get_triangle_instruction(stage, view.list_steps().len()),
    }
}

fn get_line_instruction(stage: &PlayStage, view: &View) -> &'static str {
    match stage {
        PlayStage::EditBelief(_) if view.pending_result().is_none() => {
            "The patient has one of two diagnoses. The @ on the line is your belief: the nearer an \
             end, the surer you are. It starts at how common each one is. Press enter to accept that."
        }
        PlayStage::EditBelief(_) => {
            "Here is the result. How likely is each diagnosis now? Go with your gut: move the @ \
             with the left and right arrows, or type two percentages such as 50 50. Then press enter."
        }
        PlayStage::Review(_) => {
            "The * is where the result should have taken you, by Bayes' rule; press w to see why. \
             H is your uncertainty, the height of the o on the curve. Press enter to go on."
        }
        PlayStage::Conclude(_) | PlayStage::SelectCorners(_) => {
            "Time to commit. The diagnosis that you think likeliest is highlighted: press enter."
        }
        PlayStage::SelectTest => {
            "There is one test. The table says how often each diagnosis gives each result; the \
             more they differ, the more the test tells you. Press enter to order it."
        }
        PlayStage::Debrief(_) => {
            "That is the whole loop: believe, test, believe again, diagnose. Press n for the \
             second patient, who brings a third diagnosis and a choice of tests."
        }
    }
}

fn get_triangle_instruction(stage: &PlayStage, steps: usize) -> &'static str {
    match (stage, steps) {
        (PlayStage::EditBelief(editor), 0) if editor.is_initial_belief() => {
            "Three diagnoses make a triangle. Each corner is certainty, and the middle is no idea; \
             the dotted rings join beliefs that are equally unsure. Press enter to accept the start."
        }
        (PlayStage::SelectTest, 0) => {
            "Tests are ranked by gain: how much uncertainty each should remove. Look through them \
             with up and down, and press enter to order one."
        }
        (PlayStage::EditBelief(_), 0) => {
            "Steer the @ with all four arrows, or click in the triangle: towards the diagnoses in \
             which this result is seen most often. Then press enter."
        }
        (PlayStage::Review(_), ..=1) => {
            "A new measure: I is the gap between your answer and Bayes, and 0 is perfect. If you \
             would like another go, u takes the answer back. Press enter for the next test."
        }
        (PlayStage::SelectTest, 1) => {
            "The gains have changed, because your belief has. Press / to search the list, or p to \
             peek at where each result would lead. Order a second test."
        }
        (PlayStage::EditBelief(_), 1) => {
            "This time type three percentages, such as 20 70 10, and watch the @ follow. Tab \
             edits one row at a time instead. Then press enter."
        }
        (PlayStage::Review(_), 2) => {
            "J compares how much surer you became with how much surer you should have. Under 1 is \
             too cautious, as most people are, and over 1 is too bold. Press enter."
        }
        (PlayStage::Review(_), 3) => {
            "T scores your choice of test: 1 for the most informative one left, and 0 for the \
             least. Press enter to go on."
        }
        (PlayStage::Review(_), _) => {
            "Drift is how far you now are from the true probabilities: small slips add up. Press \
             d when you are ready to diagnose."
        }
        (PlayStage::SelectTest, 2) => {
            "Order a third test. Press o if you would rather rank by gain per cost."
        }
        (PlayStage::SelectTest, _) => {
            "Order another test, or press d to diagnose when you are sure enough."
        }
        (PlayStage::EditBelief(_), _) => {
            "State your belief in whichever way you like. Avoid 0%: no result can ever bring a \
             diagnosis back from there."
        }
        (PlayStage::Conclude(_) | PlayStage::SelectCorners(_), _) => {
            "Choose your diagnosis and press enter, or press esc to go on testing."
        }
        (PlayStage::Debrief(_), ..3) => {
            "The letters in the triangle are the ideal path, and T scores each choice of test from \
             0 to 1. That is the tutorial: ? explains every key and measure, and n takes you to the \
             real scenarios."
        }
        (PlayStage::Debrief(_), _) => {
            "The letters in the triangle are the ideal path for this patient. That is the \
             tutorial: ? explains every key and measure, and n takes you to the real scenarios."
        }
    }
}
