//! Selection of scales, bands, dependencies and hyperparameters by cross-validated loss.

use super::encoding::Representation;
use super::evaluation::{Evaluation, Folds};
use super::hyperparameters::{Hyperparameter, Hyperparameters};
use super::plan::Plan;
use super::sample::{Column, Sample, sort_present};
use super::scale::Scale;
use super::{bands, dependence};

/// A larger sample would take longer without changing the selection.
const MAX_SEARCH_PATIENTS: usize = 4000;
/// The weight of the generative loss relative to the diagnostic loss. Without it, a few ambiguous
/// patients would determine the selection, and simulated patients could be implausible.
const GENERATIVE_LOSS_WEIGHT: f64 = 0.4;
/// The minimum improvement of an accepted change, in nats summed over patients.
const MIN_IMPROVEMENT: f64 = 0.25;
/// The minimum univariate improvement for a log scale, which is harder to read.
const MIN_LOG_SCALE_IMPROVEMENT: f64 = 2.0;
/// The number of measurements that are re-evaluated individually in the full model.
const MAX_REEVALUATIONS: usize = 8;
/// With more measurements, none is re-evaluated: each has too little effect to justify the time.
const MAX_MEASUREMENTS_TO_REEVALUATE: usize = 40;

/// The best representation of a measurement when it is the only test.
struct Univariate {
    column: usize,
    scale: Scale,
    /// The best scale of the other kind (plain or log), and its excess generative loss.
    alternative: Option<(Scale, f64)>,
    cuts: Vec<f64>,
    has_point_mass: bool,
    /// The reduction in diagnostic loss from binning.
    band_gain: f64,
}

pub(crate) fn select_plan(sample: &Sample) -> Plan {
    let subsample = sample.subsample(MAX_SEARCH_PATIENTS);
    let columns = 0..sample.columns.len();
    let mut univariate: Vec<Univariate> = columns
        .filter_map(|index| Univariate::new(sample, &subsample, index))
        .collect();
    let mut representations = vec![Representation::Levels; sample.columns.len()];
    for measurement in &univariate {
        representations[measurement.column] = Representation::Scaled(measurement.scale);
    }
    let mut plan = build_independent_plan(representations);
    plan.links = dependence::select_links(&subsample, &plan.encode_columns(&subsample));
    let folds = Folds::new(&subsample);
    let mut search = Search {
        best: folds.evaluate_plan(plan),
        folds: &folds,
        sample: &subsample,
    };
    search.select_groups();
    search.tune_hyperparameters();
    let tuned_loss = search.best.sum_losses();
    search.select_groups();
    search.select_scales(&mut univariate);
    search.select_bands(&mut univariate);
    if search.best.sum_losses() != tuned_loss {
        search.tune_hyperparameters();
    }
    search.best.plan
}

fn build_independent_plan(representations: Vec<Representation>) -> Plan {
    let groups = (0..representations.len()).collect();
    Plan {
        representations,
        groups,
        links: Vec::new(),
        hyperparameters: Hyperparameters::default(),
    }
}

fn get_reevaluation_count(univariate: &[Univariate]) -> usize {
    if univariate.len() > MAX_MEASUREMENTS_TO_REEVALUATE {
        0
    } else {
        MAX_REEVALUATIONS
    }
}

/// Returns the reduction in diagnostic loss from `old` to `new`, minus `standard_errors` standard
/// errors.
fn compute_gain_lower_bound(old: &Evaluation, new: &Evaluation, standard_errors: f64) -> f64 {
    let gains = old
        .losses
        .iter()
        .zip(&new.losses)
        .map(|(old, new)| old - new);
    gains.clone().sum::<f64>() - standard_errors * gains.map(|gain| gain * gain).sum::<f64>().sqrt()
}

impl Univariate {
    fn new(full_sample: &Sample, subsample: &Sample, column: usize) -> Option<Self> {
        let Column::Values {
            ref values,
            step,
            allows_banding,
        } = subsample.columns[column]
        else {
            return None;
        };
        let folds = Folds::new(&Sample {
            diagnosis_count: subsample.diagnosis_count,
            true_diagnoses: subsample.true_diagnoses.clone(),
            columns: vec![Column::Values {
                values: values.clone(),
                step,
                allows_banding,
            }],
        });
        let evaluate =
            |representation| folds.evaluate_plan(build_independent_plan(vec![representation]));
        let sorted = sort_present(full_sample.get_values(column).0);
        let logs = Scale::list_log_candidates(&sorted, step).into_iter();
        let logs = logs.map(|scale| (scale, evaluate(Representation::Scaled(scale))));
        let mut alternative =
            logs.min_by(|a, b| a.1.generative_loss.total_cmp(&b.1.generative_loss));
        let mut best = (Scale::Plain, evaluate(Representation::Scaled(Scale::Plain)));
        if let Some(log) = alternative
            .as_mut()
            .filter(|l| l.1.generative_loss + MIN_LOG_SCALE_IMPROVEMENT < best.1.generative_loss)
        {
            std::mem::swap(log, &mut best);
        }
        let cuts = if allows_banding {
            bands::choose_cuts(&sorted, step)
        } else {
            Vec::new()
        };
        Some(Self {
            column,
            scale: best.0,
            alternative: alternative.map(|(scale, evaluation)| {
                (scale, evaluation.generative_loss - best.1.generative_loss)
            }),
            has_point_mass: !cuts.is_empty() && bands::find_point_mass(&sorted).is_some(),
            band_gain: compute_gain_lower_bound(
                &best.1,
                &evaluate(Representation::Banded(cuts.clone())),
                1.0,
            ),
            cuts,
        })
    }
}

struct Search<'a> {
    sample: &'a Sample,
    folds: &'a Folds,
    best: Evaluation,
}

impl Search<'_> {
    /// Replaces `self.best` if `evaluation` is better, and returns whether it did.
    fn accept_if_better(&mut self, evaluation: Evaluation) -> bool {
        let weight =
            GENERATIVE_LOSS_WEIGHT * (5.0 / self.sample.columns.len() as f64).sqrt().min(1.0);
        let cost =
            |evaluation: &Evaluation| evaluation.sum_losses() + weight * evaluation.generative_loss;
        let is_better = cost(&evaluation) + MIN_IMPROVEMENT < cost(&self.best);
        if is_better {
            self.best = evaluation;
        }
        is_better
    }

    fn try_panel_change(&mut self, change: impl FnOnce(&mut Plan)) {
        let mut plan = self.best.plan.clone();
        change(&mut plan);
        if plan.list_panels() != self.best.plan.list_panels() {
            self.accept_if_better(self.folds.evaluate_panels(&self.best, plan));
        }
    }

    /// Hill-climbs along each hyperparameter that affects the plan.
    fn tune_hyperparameters(&mut self) {
        let plan = &self.best.plan;
        let (measured, columns) = (plan.list_members().len(), plan.representations.len());
        let (has_panel, has_link) = (plan.list_panels().len() < measured, !plan.links.is_empty());
        for hyperparameter in Hyperparameter::MEASURED
            .into_iter()
            .chain(Hyperparameter::DISCRETE)
        {
            let (is_relevant, evaluate): (bool, fn(_, &_, _) -> _) = match hyperparameter {
                Hyperparameter::CorrelationShrinkage | Hyperparameter::CorrelationPooling => {
                    (has_panel, Folds::evaluate_measured)
                }
                Hyperparameter::MinLinkInformation | Hyperparameter::LinkPooling => {
                    (has_link, Folds::evaluate_discrete)
                }
                Hyperparameter::Hidden
                | Hyperparameter::Smoothing
                | Hyperparameter::TrendPooling => (measured < columns, Folds::evaluate_discrete),
                _ => (measured > 0, Folds::evaluate_measured),
            };
            let start = self.best.plan.hyperparameters;
            for offset in [1, -1] {
                while is_relevant
                    && let Some(hyperparameters) = self
                        .best
                        .plan
                        .hyperparameters
                        .shift_index(hyperparameter, offset)
                    && self.accept_if_better(evaluate(self.folds, &self.best, hyperparameters))
                {
                }
                if self.best.plan.hyperparameters != start {
                    break;
                }
            }
        }
    }

    fn select_groups(&mut self) {
        let [significant, all] =
            dependence::propose_groupings(self.sample, &self.best.plan.list_members());
        for groups in [(0..significant.len()).collect(), significant, all] {
            self.try_panel_change(|plan| plan.groups = groups);
        }
    }

    /// Linearly related measurements may fit better jointly on scales other than their univariate
    /// ones.
    fn select_scales(&mut self, univariate: &mut [Univariate]) {
        for is_log in [false, true] {
            self.try_panel_change(|plan| {
                for measurement in &*univariate {
                    let scales = [measurement.scale]
                        .into_iter()
                        .chain(measurement.alternative.map(|alternative| alternative.0));
                    for scale in scales.filter(|&scale| (scale != Scale::Plain) == is_log) {
                        plan.representations[measurement.column] = Representation::Scaled(scale);
                    }
                }
            });
        }
        let margin = |measurement: &Univariate| {
            measurement
                .alternative
                .map_or(f64::INFINITY, |alternative| alternative.1)
        };
        univariate.sort_by(|a, b| margin(a).total_cmp(&margin(b)));
        for measurement in univariate.iter().take(get_reevaluation_count(univariate)) {
            let Some((alternative, _)) = measurement.alternative else {
                continue;
            };
            self.try_panel_change(|plan| {
                let representation = &mut plan.representations[measurement.column];
                *representation = Representation::Scaled(
                    if *representation == Representation::Scaled(alternative) {
                        measurement.scale
                    } else {
                        alternative
                    },
                );
            });
        }
    }

    /// Bins measurements with a point mass unless that is significantly worse, and others if it is
    /// significantly better.
    fn select_bands(&mut self, univariate: &mut [Univariate]) {
        let with_point_mass: Vec<&Univariate> = univariate
            .iter()
            .filter(|measurement| measurement.has_point_mass)
            .collect();
        if !with_point_mass.is_empty() {
            let evaluation = self.evaluate_bands(&with_point_mass);
            if compute_gain_lower_bound(&evaluation, &self.best, 1.0) < 0.0 {
                self.best = evaluation;
            }
        }
        univariate.sort_by(|a, b| b.band_gain.total_cmp(&a.band_gain));
        for measurement in univariate
            .iter()
            .take(get_reevaluation_count(univariate))
            .filter(|measurement| measurement.band_gain > 0.0)
        {
            if !measurement.cuts.is_empty()
                && matches!(
                    self.best.plan.representations[measurement.column],
                    Representation::Scaled(_)
                )
            {
                let evaluation = self.evaluate_bands(&[measurement]);
                if compute_gain_lower_bound(&self.best, &evaluation, 1.5) > MIN_IMPROVEMENT {
                    self.best = evaluation;
                }
            }
        }
    }

    fn evaluate_bands(&self, measurements: &[&Univariate]) -> Evaluation {
        let mut plan = self.best.plan.clone();
        for measurement in measurements {
            plan.representations[measurement.column] =
                Representation::Banded(measurement.cuts.clone());
        }
        plan.links = dependence::select_links(self.sample, &plan.encode_columns(self.sample));
        self.folds.evaluate_plan(plan)
    }
}
