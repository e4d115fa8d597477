//! A user's own profile, computed from only the recordings that they may see.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{Arc, LazyLock};

use rayon::{ThreadPool, ThreadPoolBuilder};

use super::error::UserError;
use super::workspace::Workspace;
use crate::case::Mode;
use crate::input::names;
use crate::learning::Drill;
use crate::presentation::Document;
use crate::presentation::profile::{ProfileReport, build_own_profile_document};
use crate::profile::{Dataset, DatasetStatistics, SessionRecord};
use crate::scenario::Scenario;
use crate::session::Recording;

/// One thread, apart from those that compute advice, so that profiles delay no case.
static PROFILE_POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    // After a panic the job's channel is closed, which `PendingProfile` reports.
    let builder = ThreadPoolBuilder::new().num_threads(1).panic_handler(drop);
    builder.build().ok()
});

pub struct OwnProfile {
    pub document: Document,
    pub drill: Option<Drill>,
}

/// The input of a profile. Reading it never runs the planner.
pub struct ProfileSource {
    owner: String,
    pub log_keys: Vec<String>,
    recordings: Vec<Recording>,
    errors: Vec<UserError>,
    fallback_scenario: Option<Arc<Scenario>>,
}

/// A profile that is being built on another thread.
pub struct PendingProfile {
    receiver: Receiver<Result<OwnProfile, UserError>>,
    /// A queued job is skipped once this is dropped.
    _cancellation_guard: Arc<()>,
}

impl ProfileSource {
    /// Omits sessions logged under another name than `owner`, unless `owner` has none.
    /// `find_fallback` returns the scenario for the drill of a user who has only taken exams.
    pub fn read(
        workspace: &dyn Workspace,
        owner: &str,
        find_fallback: impl FnOnce() -> Option<Arc<Scenario>>,
    ) -> Result<Self, UserError> {
        let log_keys = workspace.list_log_keys()?;
        let (mut recordings, mut errors) = (Vec::new(), Vec::new());
        for key in &log_keys {
            match workspace.read_recording(key) {
                Ok(recording) => recordings.push(recording),
                Err(error) => errors.push(error),
            }
        }
        recordings.retain(|recording| recording.check_reviewable().is_ok());
        let is_own = |recording: &Recording| {
            names::fold_name(&recording.metadata.subject) == names::fold_name(owner)
        };
        if recordings.iter().any(is_own) {
            recordings.retain(is_own);
        }
        if recordings.is_empty() {
            return Err(errors.pop().unwrap_or(UserError::NoProfile));
        }
        let has_only_exams = (recordings.iter().flat_map(|recording| &recording.sessions))
            .all(|session| session.case().rules.mode == Mode::Exam);
        Ok(Self {
            owner: owner.to_owned(),
            log_keys,
            recordings,
            errors,
            fallback_scenario: has_only_exams.then(find_fallback).flatten(),
        })
    }

    /// Waits for the planner.
    pub(crate) fn build_profile(mut self) -> Result<OwnProfile, UserError> {
        let mut sessions: Vec<_> = (self.recordings.into_iter())
            .flat_map(|recording| SessionRecord::from_recording(Path::new(""), &recording))
            .collect();
        (sessions.iter_mut()).for_each(|session| session.subject.clone_from(&self.owner));
        let dataset = Dataset::new(sessions, None);
        let skipped = self.errors.iter().map(UserError::to_string).collect();
        let mut report = ProfileReport::new(DatasetStatistics::from_dataset(&dataset), skipped);
        let Some(subject) = report.statistics.subjects.first() else {
            return Err(self.errors.pop().unwrap_or(UserError::NoProfile));
        };
        if let Some(scenario) = &self.fallback_scenario {
            report.drills[0] = Some(Drill::new(scenario, subject));
        }
        Ok(OwnProfile {
            document: build_own_profile_document(&report),
            drill: report.drills.swap_remove(0),
        })
    }

    /// Queues [`Self::build_profile`] and returns at once.
    pub(crate) fn build_in_background(self) -> PendingProfile {
        let ((sender, receiver), guard) = (mpsc::channel(), Arc::new(()));
        let requester = Arc::downgrade(&guard);
        let job = move || {
            if requester.strong_count() > 0 {
                drop(sender.send(self.build_profile()));
            }
        };
        match &*PROFILE_POOL {
            Some(pool) => pool.spawn(job),
            None => job(),
        }
        PendingProfile {
            receiver,
            _cancellation_guard: guard,
        }
    }
}

impl PendingProfile {
    /// Returns `None` until the job has ended. It never blocks.
    pub(crate) fn try_take(&self) -> Option<Result<OwnProfile, UserError>> {
        match self.receiver.try_recv() {
            Ok(result) => Some(result),
            Err(TryRecvError::Empty) => None,
            Err(TryRecvError::Disconnected) => Some(Err(UserError::ProfileFailed)),
        }
    }

    /// Blocks the pool's thread until the returned sender is dropped.
    #[cfg(test)]
    pub(crate) fn pause_pool() -> mpsc::Sender<()> {
        let (sender, receiver) = mpsc::channel();
        let pool = PROFILE_POOL.as_ref().unwrap();
        pool.spawn(move || receiver.recv().unwrap_or(()));
        sender
    }
}
