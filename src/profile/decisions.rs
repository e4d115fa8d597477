//! The decisions of the sessions that ended with an action.

use serde::Serialize;

use super::estimate::Estimate;
use super::record::get_scenario_key;
use super::review::DecisionRecord;
use super::sample::{Sample, filter_map_clustered};

/// Each habit is a fraction of `sessions`.
#[derive(Serialize)]
pub struct DecisionStatistics {
    /// Those finished unassisted on a scenario with actions.
    pub sessions: usize,
    /// False if any move was judged by an estimate.
    pub exact: bool,
    /// The fraction of all moves.
    pub sound_moves: Option<Estimate>,
    pub over_testing: Option<Estimate>,
    pub wrong_test: Option<Estimate>,
    pub stopping_early: Option<Estimate>,
    pub treating_too_readily: Option<Estimate>,
    pub wrong_action: Option<Estimate>,
    /// The mean of the sessions' total regrets. `None` across scenarios, whose scales differ.
    pub regret: Option<Estimate>,
    pub loss_unit: Option<String>,
}

impl DecisionStatistics {
    /// Returns `None` if no session of `sample` has a decision.
    pub(crate) fn from_sample(sample: &Sample) -> Option<Self> {
        let sessions: Vec<_> = (sample.iter_sessions())
            .filter_map(|(cluster, session)| {
                let decision = session.get_unaided_outcome()?.decision?;
                Some((cluster, (&session.scenario, decision)))
            })
            .collect();
        let (_, (scenario, _)) = *sessions.first()?;
        let is_one_scenario = (sessions.iter())
            .all(|(_, (other, _))| get_scenario_key(other) == get_scenario_key(scenario));
        let decisions: Vec<_> = filter_map_clustered(&sessions, |entry| Some(entry.1)).collect();
        let estimate_habit = |select: fn(DecisionRecord) -> bool| {
            Estimate::event_proportion(filter_map_clustered(&decisions, |it| Some(select(it))))
        };
        let regrets = filter_map_clustered(&decisions, |decision| Some(decision.regret));
        let regret = Estimate::compute_mean(regrets).filter(|_| is_one_scenario);
        Some(Self {
            sessions: decisions.len(),
            exact: decisions.iter().all(|(_, decision)| decision.is_exact),
            sound_moves: Estimate::compute_proportion(filter_map_clustered(
                &decisions,
                |decision| Some((decision.sound_move_count as f64, decision.move_count as f64)),
            )),
            over_testing: estimate_habit(|decision| decision.has_needless_test),
            wrong_test: estimate_habit(|decision| decision.has_wrong_test),
            stopping_early: estimate_habit(|decision| decision.is_early),
            treating_too_readily: estimate_habit(|decision| decision.is_overtreatment),
            wrong_action: estimate_habit(|decision| decision.is_wrong_action),
            regret: regret.map(|mean| mean.clamp_interval(0.0, f64::INFINITY)),
            loss_unit: scenario.loss_unit.clone().filter(|_| is_one_scenario),
        })
    }
}
