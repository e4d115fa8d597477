//! The statistical core of `fit`: predictive distributions from a numeric sample.

mod bands;
mod dependence;
mod discrete;
mod encoding;
mod evaluation;
mod forest;
mod hidden;
mod hyperparameters;
mod measured;
mod moments;
mod plan;
mod sample;
mod scale;
mod search;

pub(crate) use bands::choose_cuts;
pub(crate) use discrete::{Finding, Parent};
pub(crate) use encoding::{EncodedColumn, Representation};
pub(crate) use hidden::HIDDEN_STATE_PRIOR;
pub(crate) use measured::{Panel, StudentT};

pub use sample::Column;
pub(crate) use sample::{Sample, sort_present};
pub(crate) use scale::{Scale, round_to};

/// The predictive distribution of the results under each diagnosis.
pub struct Estimate {
    /// By column.
    pub representations: Vec<Representation>,
    /// Parents come before their children.
    pub findings: Vec<Finding>,
    /// An independent measurement is a panel with one member.
    pub panels: Vec<Panel>,
}

impl Estimate {
    /// Selects the model structure from `sample` alone, then estimates its parameters from all
    /// rows.
    pub(crate) fn from_sample(sample: &Sample) -> Self {
        let plan = search::select_plan(sample);
        let counts = discrete::Counts::new(&plan.encode_columns(sample), sample, &plan.links);
        let moments = plan.list_panels().into_iter();
        let moments = moments.map(|members| moments::Moments::new(sample, members));
        Self {
            findings: counts.estimate_findings(&plan.hyperparameters),
            panels: moments
                .map(|m| Panel::new(&m, &plan.hyperparameters))
                .collect(),
            representations: plan.representations,
        }
    }

    /// Returns the log-likelihoods, indexed by patient, then diagnosis.
    pub(crate) fn compute_log_likelihoods(&self, sample: &Sample) -> Vec<f64> {
        let mut scores = vec![0.0; sample.len() * sample.diagnosis_count];
        let encoded = EncodedColumn::encode_sample(sample, &self.representations);
        forest::add_log_likelihoods(
            &self.findings,
            &encoded,
            sample.diagnosis_count,
            &mut scores,
        );
        for panel in &self.panels {
            panel.add_log_densities(
                &measured::group_by_missingness(sample, &panel.members),
                &mut scores,
            );
        }
        scores
    }
}
