//! Why each part of a case's mark has its score, in words for the candidate.

use super::move_explanation::explain_efficiency;
use crate::exam::{CaseMark, CompletenessBasis, MarkPart, Shortcut};
use crate::text;

pub(crate) fn format_part_name(part: MarkPart) -> String {
    let (initial, rest) = part.as_str().split_at(1);
    initial.to_uppercase() + rest
}

pub(crate) fn explain_part(marks: &CaseMark, part: MarkPart) -> String {
    match part {
        MarkPart::Opening => {
            "Your first belief is compared with what the story implies.".to_owned()
        }
        MarkPart::Efficiency => marks
            .trace
            .appraisal
            .as_ref()
            .map(|appraisal| explain_efficiency(marks, appraisal))
            .unwrap_or_default(),
        MarkPart::Completeness => explain_completeness(marks),
        MarkPart::Choice => explain_choice(marks),
        MarkPart::Inference => explain_inference(marks),
        MarkPart::Decision => explain_decision(marks),
    }
}

pub(crate) fn get_diagnosis_name(marks: &CaseMark, diagnosis: usize) -> &str {
    &marks.case().scenario.diagnoses[diagnosis].name
}

fn explain_completeness(marks: &CaseMark) -> String {
    let score = marks
        .scores
        .get_score(MarkPart::Completeness)
        .unwrap_or(0.0);
    let fraction = text::format_percent(score);
    let basis = marks
        .trace
        .completeness
        .filter(|_| score > 0.0 || !marks.trace.steps.is_empty());
    match basis.map_or(CompletenessBasis::Unanswered, |(_, basis)| basis) {
        CompletenessBasis::SetOrder { test_count } => format!(
            "You answered {} of {}.",
            marks.trace.steps.len(),
            text::format_count(test_count, "set test")
        ),
        CompletenessBasis::Unanswered => "No test was answered.".to_owned(),
        CompletenessBasis::Settled => {
            let counted = marks.trace.steps.iter().filter(|step| step.is_counted);
            format!(
                "The case was settled after {}.",
                text::format_count(counted.count(), "test")
            )
        }
        _ if score == 1.0 => {
            "The case was not settled, but you gathered as much as the ideal diagnostician."
                .to_owned()
        }
        CompletenessBasis::Gain => format!(
            "{} Your tests had {fraction} of the ideal diagnostician's expected gain.",
            explain_unsettled(marks)
        ),
        CompletenessBasis::LogOdds => format!(
            "{} In log odds, that is {fraction} of the way from the prior.",
            explain_unsettled(marks)
        ),
    }
}

fn explain_unsettled(marks: &CaseMark) -> String {
    let (posterior, threshold) = (marks.trace.final_posterior(), marks.case().rules.threshold);
    let most_likely = posterior.find_most_likely_diagnosis();
    let below_threshold = (posterior[most_likely] < threshold).then(|| {
        format!(
            "{} was at {}, short of the threshold of {}%",
            get_diagnosis_name(marks, most_likely),
            format_percent_below(posterior[most_likely], threshold),
            text::format_amount(100.0 * threshold)
        )
    });
    let open_diagnoses = marks.case().find_not_ruled_out(posterior);
    let open_diagnoses: Vec<&str> = open_diagnoses
        .map(|must_rule_out| get_diagnosis_name(marks, must_rule_out))
        .collect();
    let open = (!open_diagnoses.is_empty()).then(|| {
        format!(
            "you had not ruled out {}",
            text::format_list(&open_diagnoses, "or")
        )
    });
    let unmet_conditions: Vec<String> = below_threshold.into_iter().chain(open).collect();
    format!("At the end {}.", unmet_conditions.join(", and "))
}

fn explain_choice(marks: &CaseMark) -> String {
    let steps = marks.trace.steps.iter().zip(&marks.scores.move_deficits);
    let deficits: Vec<f64> = steps
        .filter_map(|(step, &deficit)| step.choice.and(Some(deficit)))
        .collect();
    if deficits.is_empty() {
        return "There was no choice to mark.".to_owned();
    }
    let best_count = deficits.iter().filter(|&&deficit| deficit == 0.0).count();
    format!(
        "You took the best test at {best_count} of {}.",
        text::format_count(deficits.len(), "step")
    )
}

fn explain_inference(marks: &CaseMark) -> String {
    let errors = &marks.scores.belief_errors;
    let (sum, max_sum) = (errors.by_step.iter().sum::<f64>(), errors.max_sum);
    if errors.is_capped {
        return "Tests were needed, and you stopped before any result had given you much to weigh."
            .to_owned();
    } else if errors.by_step.is_empty() {
        return "There was no belief to mark.".to_owned();
    } else if sum == 0.0 {
        return "Your beliefs matched the results.".to_owned();
    }
    let limit = match errors.shortcut {
        None => format!("errors of {max_sum:.2} or more would score nothing"),
        Some(shortcut) => format!(
            "{} would have made {max_sum:.2}, and scores nothing",
            match shortcut {
                Shortcut::KeepPrior => "never moving",
                Shortcut::CopyLikelihood => "copying the likelihoods",
                Shortcut::AllOnMostLikely => "putting everything on the leader",
            }
        ),
    };
    let start = if errors.own_posteriors.is_some() {
        " They are measured from your own opening belief."
    } else {
        ""
    };
    format!("Your errors add up to {sum:.2}; {limit}.{start}")
}

fn explain_decision(marks: &CaseMark) -> String {
    let posterior = marks.trace.final_posterior();
    let format_with_probability = |diagnosis| {
        format!(
            "{} ({})",
            get_diagnosis_name(marks, diagnosis),
            text::format_percent(posterior[diagnosis])
        )
    };
    let most_likely_label = format_with_probability(posterior.find_most_likely_diagnosis());
    match marks.answers.declared_diagnosis {
        None => format!("You gave no diagnosis. The likeliest was {most_likely_label}."),
        Some(declared) if marks.scores.get_score(MarkPart::Decision) == Some(1.0) => {
            format!(
                "You named the likeliest, {}.",
                format_with_probability(declared)
            )
        }
        Some(declared) => format!(
            "You named {}, but the likeliest was {most_likely_label}.",
            format_with_probability(declared)
        ),
    }
}

/// Formats a `probability` under `threshold` as a percentage, with enough decimals to read as under it.
fn format_percent_below(probability: f64, threshold: f64) -> String {
    let shown = text::format_percent(probability);
    let is_below = |shown: &String| {
        let value = shown.trim_end_matches('%').parse::<f64>();
        value.is_ok_and(|value| value < 100.0 * threshold - 1e-9)
    };
    let longer = (1..=6).map(|decimals| format!("{:.decimals$}%", 100.0 * probability));
    let mut candidates = std::iter::once(shown.clone()).chain(longer);
    candidates.find(is_below).unwrap_or(shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_percent_below_never_rounds_up_to_threshold() {
        let shown = [0.9012, 0.9472, 0.94996].map(|value| format_percent_below(value, 0.95));
        assert_eq!(shown, ["90%", "94.7%", "94.996%"]);
    }
}
