//! Cross-validated evaluation of a plan.

use std::rc::Rc;

use super::discrete::Counts;
use super::encoding::EncodedColumn;
use super::forest;
use super::hyperparameters::Hyperparameters;
use super::measured::{self, Batch, Panel};
use super::moments::Moments;
use super::plan::Plan;
use super::sample::Sample;
use crate::math::log_sum_exp;

const FOLD_COUNT: usize = 5;

struct Fold {
    training: Sample,
    held_out: Sample,
    log_prior: Vec<f64>,
}

/// The folds on which plans are evaluated.
pub struct Folds {
    folds: Vec<Fold>,
    diagnosis_count: usize,
}

/// One fold's panels: the training moments and held-out batches of each.
type Panels = Vec<(Moments, Vec<Batch>)>;
type Findings = (Counts, Vec<Option<EncodedColumn>>);

/// A plan and its scores. The parts are reference-counted, since a change affects few of them.
#[derive(Clone)]
pub struct Evaluation {
    pub plan: Plan,
    panels: Rc<Vec<Panels>>,
    findings: Rc<Vec<Findings>>,
    /// By fold, patient and diagnosis.
    measured: Rc<Vec<Vec<f64>>>,
    discrete: Rc<Vec<Vec<f64>>>,
    /// Each held-out patient's -log P(diagnosis | results).
    pub losses: Vec<f64>,
    /// The sum of their -log P(results | diagnosis).
    pub generative_loss: f64,
}

impl Evaluation {
    pub(crate) fn sum_losses(&self) -> f64 {
        self.losses.iter().sum()
    }
}

impl Folds {
    pub fn new(sample: &Sample) -> Self {
        let folds = sample
            .split_folds(FOLD_COUNT)
            .into_iter()
            .map(|(training, held_out)| {
                let training = sample.select_subset(&training);
                let log_prior = training.estimate_prior().into_iter().map(f64::ln).collect();
                Fold {
                    training,
                    held_out: sample.select_subset(&held_out),
                    log_prior,
                }
            });
        Self {
            folds: folds.collect(),
            diagnosis_count: sample.diagnosis_count,
        }
    }

    pub(crate) fn evaluate_plan(&self, plan: Plan) -> Evaluation {
        let findings = self.folds.iter().map(|fold| {
            let counts = Counts::new(
                &plan.encode_columns(&fold.training),
                &fold.training,
                &plan.links,
            );
            (counts, plan.encode_columns(&fold.held_out))
        });
        let findings: Rc<Vec<Findings>> = Rc::new(findings.collect());
        let initial = Evaluation {
            discrete: self.score_findings(&findings, &plan.hyperparameters),
            findings,
            plan: plan.clone(),
            panels: Rc::default(),
            measured: Rc::default(),
            losses: Vec::new(),
            generative_loss: 0.0,
        };
        self.evaluate_panels(&initial, plan)
    }

    /// `plan` must differ from `from.plan` only in its scales and groups.
    pub(crate) fn evaluate_panels(&self, from: &Evaluation, plan: Plan) -> Evaluation {
        let panels = self.folds.iter().map(|fold| {
            let panels = plan.list_panels().into_iter().map(|members| {
                let batches = measured::group_by_missingness(&fold.held_out, &members);
                (Moments::new(&fold.training, members), batches)
            });
            panels.collect()
        });
        let (panels, hyperparameters) = (Rc::new(panels.collect()), plan.hyperparameters);
        self.evaluate_measured(
            &Evaluation {
                plan,
                panels,
                ..from.clone()
            },
            hyperparameters,
        )
    }

    /// `hyperparameters` must differ from `from`'s only in
    /// `Hyperparameter::MEASURED`.
    pub(crate) fn evaluate_measured(
        &self,
        from: &Evaluation,
        hyperparameters: Hyperparameters,
    ) -> Evaluation {
        let scores = self
            .allocate_scores()
            .zip(&*from.panels)
            .map(|(mut scores, panels)| {
                for (moments, batches) in panels {
                    Panel::new(moments, &hyperparameters).add_log_densities(batches, &mut scores);
                }
                scores
            });
        self.compute_losses(
            Evaluation {
                measured: Rc::new(scores.collect()),
                ..from.clone()
            },
            hyperparameters,
        )
    }

    /// `hyperparameters` must differ from `from`'s only in
    /// `Hyperparameter::DISCRETE`.
    pub(crate) fn evaluate_discrete(
        &self,
        from: &Evaluation,
        hyperparameters: Hyperparameters,
    ) -> Evaluation {
        let discrete = self.score_findings(&from.findings, &hyperparameters);
        self.compute_losses(
            Evaluation {
                discrete,
                ..from.clone()
            },
            hyperparameters,
        )
    }

    fn allocate_scores(&self) -> impl Iterator<Item = Vec<f64>> {
        self.folds
            .iter()
            .map(|fold| vec![0.0; fold.held_out.len() * self.diagnosis_count])
    }

    fn score_findings(
        &self,
        findings: &[Findings],
        hyperparameters: &Hyperparameters,
    ) -> Rc<Vec<Vec<f64>>> {
        let scores = self
            .allocate_scores()
            .zip(findings)
            .map(|(mut scores, (counts, encoded))| {
                forest::add_log_likelihoods(
                    &counts.estimate_findings(hyperparameters),
                    encoded,
                    self.diagnosis_count,
                    &mut scores,
                );
                scores
            });
        Rc::new(scores.collect())
    }

    fn compute_losses(
        &self,
        mut evaluation: Evaluation,
        hyperparameters: Hyperparameters,
    ) -> Evaluation {
        evaluation.plan.hyperparameters = hyperparameters;
        evaluation.losses.clear();
        evaluation.generative_loss = 0.0;
        for (index, fold) in self.folds.iter().enumerate() {
            let (measured, discrete) = (&evaluation.measured[index], &evaluation.discrete[index]);
            for (row, &true_diagnosis) in fold.held_out.true_diagnoses.iter().enumerate() {
                let start = row * self.diagnosis_count;
                let likelihood = |d: usize| measured[start + d] + discrete[start + d];
                let joint = |d: usize| likelihood(d) + fold.log_prior[d];
                evaluation.losses.push(
                    log_sum_exp((0..self.diagnosis_count).map(joint)) - joint(true_diagnosis),
                );
                evaluation.generative_loss -= likelihood(true_diagnosis);
            }
        }
        evaluation
    }
}
