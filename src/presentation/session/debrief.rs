//! The end of a case: the outcome, the review of the moves and the ideal path.

use super::review::{describe_action_outcome, describe_review};
use crate::case::IdealStep;
use crate::presentation::{Block, Document, ListStyle};
use crate::session::{Debrief, View};
use crate::text::{self, format_amount, format_percent};

/// Returns the whole debrief, which is empty until the view reveals it. Each paragraph starts
/// with a label, so that in line mode no scenario's text starts a line.
pub(crate) fn describe_debrief(view: &View) -> Document {
    let Some(debrief) = view.build_debrief() else {
        return Document::default();
    };
    let outcome = format!("Outcome: {}", debrief.format_sentences(view).join(" "));
    let mut document = Document::from_iter([Block::Paragraph(outcome)]);
    document.append(describe_review(view));
    let notes = [
        debrief.patient_note,
        view.get_diagnosis(debrief.true_diagnosis).teaching_note,
        (debrief.action).and_then(|action| view.get_action(action).label.teaching_note),
        view.teaching_note(),
    ];
    let notes = notes.into_iter().flatten();
    document.extend(notes.map(|note| Block::Paragraph(format!("Teaching note: {}", note.trim()))));
    let tests = text::format_count(view.list_steps().len(), "test");
    let cost = format_amount(view.total_cost());
    document.push(Block::Paragraph(format!("Cost: {cost} for {tests}")));
    if !debrief.is_pending {
        document.append(describe_ideal_path(&debrief, view));
    }
    let id = (debrief.patient_id).map(|id| format!("This patient's id: {id}"));
    let seed = (debrief.seed).map(|seed| format!("This patient's seed: {seed}"));
    document.extend(id.into_iter().chain(seed).map(Block::Note));
    document
}

fn describe_ideal_path(debrief: &Debrief, view: &View) -> Document {
    let describe_step = |step: &IdealStep| {
        let mut diagnoses = vec![
            step.posterior.find_most_likely_diagnosis(),
            debrief.true_diagnosis,
        ];
        if view.has_actions() && view.diagnosis_count() == 2 {
            diagnoses = vec![view.get_target_diagnosis()];
        }
        diagnoses.dedup();
        let probabilities = diagnoses.into_iter().map(|diagnosis| {
            let name = view.get_diagnosis(diagnosis).name;
            format!("{name} {}", format_percent(step.posterior[diagnosis]))
        });
        let finding = view.format_finding(step.test, step.outcome);
        format!(
            "{finding}; then {}",
            probabilities.collect::<Vec<_>>().join(", ")
        )
    };
    let mut items: Vec<String> = debrief.ideal_path.iter().map(describe_step).collect();
    let tests = text::format_count(debrief.ideal_path.len(), "test");
    let cost = format_amount(debrief.compute_ideal_cost());
    let mut heading = format!("Ideal path: cost {cost} for {tests}");
    if let Some(action) = debrief.ideal_action {
        heading += &format!("; harm {}", view.format_loss(debrief.compute_ideal_harm()));
        items.push(format!("Action: {}", view.get_action(action).label.name));
        if debrief.review.is_some_and(|review| !review.is_exact()) {
            heading += " (the best path found)";
        }
    }
    Document::from_iter([
        Block::Paragraph(heading),
        Block::List(ListStyle::Numbered, items),
    ])
}

impl Debrief<'_> {
    /// Returns the true diagnosis, and whether the decision was sound regardless of it.
    pub(crate) fn format_sentences(&self, view: &View) -> Vec<String> {
        let mut sentences = match (self.action, self.declared_diagnosis) {
            (Some(action), _) => return describe_action_outcome(self, action, view),
            (None, Some(declared)) => self.describe_diagnosis_outcome(declared, view),
            (None, None) => Vec::new(),
        };
        sentences.extend(self.not_ruled_out.iter().map(|&diagnosis| {
            format!(
                "{} must not be missed, and was still at {}.",
                view.get_diagnosis(diagnosis).name,
                format_percent(self.posterior[diagnosis])
            )
        }));
        sentences
    }

    fn describe_diagnosis_outcome(&self, declared: usize, view: &View) -> Vec<String> {
        let name = |diagnosis| view.get_diagnosis(diagnosis).name;
        let (truth, most_likely) = (
            self.true_diagnosis,
            self.posterior.find_most_likely_diagnosis(),
        );
        let format_probability = |diagnosis: usize| format_percent(self.posterior[diagnosis]);
        let is_best =
            self.posterior[declared] >= self.posterior[most_likely] - crate::belief::EPSILON;
        let mut sentences = vec![if declared == truth {
            format!("Correct: the diagnosis is {}.", name(truth))
        } else {
            format!(
                "The diagnosis is {}; you said {}.",
                name(truth),
                name(declared)
            )
        }];
        sentences.push(match (is_best, self.settled) {
            (false, _) => format!(
                "Your results favoured {} ({}) over {} ({}).",
                name(most_likely),
                format_probability(most_likely),
                name(declared),
                format_probability(declared)
            ),
            (true, true) if declared != truth => format!(
                "Your call was sound at {}: this patient's results were misleading.",
                format_probability(declared)
            ),
            (true, true) => format!(
                "Your results put it at {}: enough to act on.",
                format_probability(declared)
            ),
            (true, false) => format!(
                "Your results put {} at {}: not yet enough to act on.",
                name(declared),
                format_probability(declared)
            ),
        });
        sentences
    }
}
