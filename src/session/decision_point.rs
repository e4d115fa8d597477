//! One state of a case, with what is computed from it on demand.

use std::sync::{Arc, OnceLock};

use super::background::{Access, Deferred};
use crate::belief::Belief;
use crate::case::{Advice, Policy, Workup};
use crate::planner::DecisionMap;

/// The results before a move. The getters of the planner's values return `None` while one is
/// pending, and `Some(None)` if there is no planner.
#[derive(Clone)]
pub struct DecisionPoint {
    pub workup: Workup,
    /// At the belief that the subject holds at this point.
    gains: OnceLock<Arc<[f64]>>,
    advice: Deferred<Option<Advice>>,
    map: Deferred<Option<Arc<DecisionMap>>>,
}

impl DecisionPoint {
    pub fn new(workup: Workup) -> Arc<Self> {
        Arc::new(Self {
            workup,
            gains: OnceLock::new(),
            advice: Deferred::default(),
            map: Deferred::default(),
        })
    }

    /// Returns the gains at `belief`, which must not change until [`Self::invalidate_gains`].
    pub fn get_gains(&self, belief: &Belief) -> &Arc<[f64]> {
        self.gains
            .get_or_init(|| self.workup.compute_gains(belief).into())
    }

    /// Earlier clones of the session keep their gains.
    pub(crate) fn invalidate_gains(self: &mut Arc<Self>) {
        Arc::make_mut(self).gains.take();
    }

    pub(crate) fn get_advice(&self, access: Access) -> Option<Option<&Advice>> {
        let advise = |workup: &Workup| Policy::for_case(workup.case()).compute_advice(workup);
        let advice = self.advice.get(access, &self.workup, advise);
        advice.map(Option::as_ref)
    }

    pub(crate) fn get_map(&self, access: Access) -> Option<Option<&DecisionMap>> {
        let build_map = |workup: &Workup| {
            let policy = Policy::for_case(workup.case());
            policy.get_planner()?.build_map(&workup.list_results()).ok()
        };
        let map = self.map.get(access, &self.workup, build_map);
        map.map(Option::as_deref)
    }
}
