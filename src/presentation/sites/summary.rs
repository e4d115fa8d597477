//! A summary of the results as sentences.

use super::effect::describe_effect;
use crate::presentation::document::{Block, Document, ListStyle};
use crate::sites::{Analysis, DataWarning, Edge, Model, PreservationFailure};
use crate::text::{self, format_measure};

const FIRM_EFFECTS_HEADING: &str = "Firm findings:";
/// A smaller difference in DIC is inconclusive (Spiegelhalter, Best, Carlin and van der Linde,
/// 2002).
const MIN_DIC_DIFFERENCE: f64 = 3.0;

/// The selected model, and its effects.
pub(super) struct Summary {
    best_model: String,
    firm_effects: Vec<String>,
    other_sentences: Vec<String>,
}

impl Summary {
    pub fn new(analysis: &Analysis) -> Self {
        let firm = analysis
            .get_best_fit()
            .edges
            .iter()
            .filter(|edge| edge.firm);
        let describe = |edge| {
            format!(
                "{}: {}.",
                describe_edge(edge),
                describe_effect(analysis, edge)
            )
        };
        Self {
            best_model: describe_best_model(analysis),
            firm_effects: firm.map(describe).collect(),
            other_sentences: describe_other_results(analysis),
        }
    }

    pub(super) fn into_document(self) -> Document {
        let mut document = Document::from_iter([Block::Paragraph(self.best_model)]);
        if !self.firm_effects.is_empty() {
            document.push(Block::Paragraph(FIRM_EFFECTS_HEADING.to_owned()));
            document.push(Block::List(ListStyle::Bulleted, self.firm_effects));
        }
        document.extend(self.other_sentences.into_iter().map(Block::Paragraph));
        document
    }

    pub(super) fn into_sentences(self) -> Vec<String> {
        [
            vec![self.best_model],
            self.firm_effects,
            self.other_sentences,
        ]
        .concat()
    }
}

fn describe_other_results(analysis: &Analysis) -> Vec<String> {
    let (fit, mut sentences) = (analysis.get_best_fit(), Vec::new());
    let tentative: Vec<&Edge> = fit.edges.iter().filter(|edge| !edge.firm).collect();
    if tentative.len() == fit.edges.len() && !analysis.data.design.covariates.is_empty() {
        sentences.push("No covariate has a firm effect.".to_owned());
    }
    if !tentative.is_empty() {
        let claims: Vec<String> = tentative.into_iter().map(describe_edge).collect();
        sentences.push(format!(
            "Tentative, as chance alone often gives as much: {}.",
            claims.join("; ")
        ));
    }
    let covariates = &analysis.data.design.covariates;
    let name = |index: usize| &covariates[index].name[..];
    let collinear = analysis.data.design.find_collinear_covariates();
    if !collinear.is_empty() {
        let names: Vec<&str> = collinear.iter().copied().map(name).collect();
        sentences.push(format!(
                "The effects of {} cannot be told apart, because for these {}s some of their terms follow from the others. Fit fewer of them.",
                text::format_list(&names, "and"),
                analysis.data.site_noun
            ));
    }
    let has_no_effect = |index: &usize| {
        !collinear.contains(index) && fit.edges.iter().all(|edge| edge.link.0 != *index)
    };
    let without_effect: Vec<&str> = (0..covariates.len())
        .filter(has_no_effect)
        .map(name)
        .collect();
    if !without_effect.is_empty() {
        let verb = if fit.model == Model::Graph {
            "allowed or seen"
        } else {
            "seen"
        };
        sentences.push(format!(
            "No effect was {verb} of {}.",
            text::format_list(&without_effect, "or")
        ));
    }
    sentences.push(describe_widest_range(analysis));
    sentences
}

fn describe_best_model(analysis: &Analysis) -> String {
    let best = analysis.get_best_fit();
    let names = analysis.data.response_names();
    let (responses, sites) = (text::format_list(&names, "and"), analysis.data.sites.len());
    let noun = analysis.data.site_noun;
    // One dependent pair is enough for the larger models to be selected.
    let some = if names.len() > 2 { "some of " } else { "" };
    let meaning = match best.model {
        Model::Graph => "there are no edges but those of your graph".to_owned(),
        _ if names.len() == 1 => format!("each {noun} has its own mix of {responses}"),
        Model::Independent => format!("within a {noun}, {responses} are unrelated"),
        Model::Dependent => format!("within a {noun}, {some}{responses} are related"),
        Model::Correlated => format!(
            "within a {noun}, {some}{responses} are related, and they vary together between {noun}s"
        ),
    };
    let (name, dic) = (best.model.as_str(), format_measure(best.dic, 1));
    let alternatives = analysis.fits.iter().filter(|fit| fit.model != best.model);
    match alternatives.min_by(|a, b| a.dic.total_cmp(&b.dic)) {
        _ if names.len() == 1 && analysis.fits.iter().all(|fit| fit.model != Model::Graph) => {
            format!(
                "With one response there is one model for these {sites} {noun}s (DIC {dic}): {meaning}."
            )
        }
        None => format!(
            "The {name} model was fitted to {sites} {noun}s (DIC {dic}). It assumes that {meaning}."
        ),
        Some(next) => {
            let difference = next.dic - best.dic;
            let qualifier = if difference < MIN_DIC_DIFFERENCE {
                ", which is too little to choose by"
            } else {
                ""
            };
            let (difference, next) = (format_measure(difference, 1), next.model.as_str());
            format!(
                "The {name} model fits these {sites} {noun}s best: {meaning}. Its DIC is {dic}, {difference} below the {next} model's{qualifier}."
            )
        }
    }
}

/// Describes the level whose fitted probability differs most between sites.
fn describe_widest_range(analysis: &Analysis) -> String {
    let (mut max_range, mut sentence) = (-1.0, String::new());
    for (index, response) in analysis.data.responses.iter().enumerate() {
        let margins: Vec<Vec<f64>> = (0..analysis.data.sites.len())
            .map(|site| analysis.get_best_fit().compute_margin(site, index))
            .collect();
        // The two levels of a binary response are redundant, and the second is usually the one of
        // interest.
        for level in usize::from(response.levels.len() == 2)..response.levels.len() {
            let mut probabilities: Vec<(f64, &String)> = margins
                .iter()
                .map(|margin| margin[level])
                .zip(&analysis.data.sites)
                .collect();
            probabilities.sort_by(|a, b| a.0.total_cmp(&b.0));
            let ((low, low_site), (high, high_site)) =
                (probabilities[0], probabilities[probabilities.len() - 1]);
            if high - low > max_range {
                max_range = high - low;
                let (label, low, high) = (
                    response.format_level(level),
                    text::format_percent(low),
                    text::format_percent(high),
                );
                sentence = format!(
                    "The fitted share that varies most is {label}, from {low} ({low_site}) to {high} ({high_site})."
                );
            }
        }
    }
    sentence
}

/// Describes whether the best model is preservative and, if not, why.
pub(super) fn describe_preservation(analysis: &Analysis) -> String {
    let subject = if analysis.get_best_fit().model == Model::Graph {
        "Your graph"
    } else {
        "The model"
    };
    match &analysis.get_best_fit().preservation_failure {
        None => format!(
            "{subject} is preservative: its edges still hold once the random effects are integrated out."
        ),
        Some(failure) => format!(
            "{subject} is not preservative, so its edges hold only given each {}'s random effects: {}.",
            analysis.data.site_noun,
            describe_preservation_failure(failure)
        ),
    }
}

pub(crate) fn describe_preservation_failure(failure: &PreservationFailure) -> String {
    match failure {
        PreservationFailure::ConnectedButNotAdjacent { pair: [a, b] } => {
            format!("{a} and {b} are connected but not adjacent")
        }
        PreservationFailure::UnsharedParent {
            pair: [a, b],
            parent,
        } => format!("{a} and {b} are adjacent, but {parent} acts on only one of them"),
        PreservationFailure::SharedRandomEffects { pair: [a, b] } => {
            format!("{a} and {b} are not connected, but random effects span them")
        }
    }
}

pub(crate) fn describe_warning(warning: &DataWarning) -> String {
    match warning {
        DataWarning::PossibleCountColumn { column } => format!(
            "Each row is read as one individual. If a column such as {} holds counts, name it with --count.",
            text::quote_text(column)
        ),
        DataWarning::MissingResponses {
            row_count,
            first_line,
        } => format!(
            "Left out {} with a missing response, starting at line {first_line}.",
            text::format_count(*row_count, "row")
        ),
    }
}

fn describe_edge(edge: &Edge) -> String {
    let verb = if edge.directed {
        "acts on"
    } else {
        "goes with"
    };
    format!("{} {verb} {}", edge.from, edge.to)
}
