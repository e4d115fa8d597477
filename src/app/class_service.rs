//! The state that all students of a served class share, kept in step with the class directory.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::session_control::{DisconnectReason, SessionControl};
use crate::class::{
    Catalogue, CatalogueSnapshot, Class, ConnectionLog, Credential, Enrolment, FileVersion,
    TakeoverRequest,
};
use crate::exam::AttemptState;
use crate::scenario::ScenarioCache;

/// The maximum delay before a teacher's action appears on an idle screen.
const POLL_INTERVAL: Duration = Duration::from_millis(200);
/// An identical error is logged at most once in this interval.
const ERROR_REPEAT_INTERVAL: Duration = Duration::from_secs(60);

/// A student's credential, and the means to signal one of their connections or sessions.
pub type Login = (Credential, Arc<dyn SessionControl>);

/// Its mutexes cannot be poisoned, so one student's panic does not affect the others.
pub struct ClassService {
    pub class: Class,
    pub(super) scenario_cache: ScenarioCache,
    /// Also receives each entry of the connection log. Entries are dropped while it is full.
    console: Option<SyncSender<String>>,
    enrolment: Mutex<(FileVersion, Arc<Enrolment>)>,
    catalogue: Mutex<Catalogue>,
    snapshot: Mutex<Arc<CatalogueSnapshot>>,
    /// The newest session of each connected student, by id.
    sessions: Mutex<HashMap<String, Login>>,
    recent_errors: Mutex<HashMap<String, Instant>>,
}

impl ClassService {
    pub fn open(class: Class, console: Option<SyncSender<String>>) -> anyhow::Result<Arc<Self>> {
        let enrolment = (
            class.get_enrolment_version(),
            Arc::new(Enrolment::read(&class)?),
        );
        class.ensure_directories()?;
        let scenario_cache = ScenarioCache::default();
        let service = Arc::new(Self {
            enrolment: enrolment.into(),
            catalogue: Catalogue::new(&class, scenario_cache.clone()).into(),
            class,
            scenario_cache,
            console,
            snapshot: Mutex::default(),
            sessions: Mutex::default(),
            recent_errors: Mutex::default(),
        });
        service.refresh_catalogue();
        Ok(service)
    }

    pub(crate) fn log_message(&self, message: impl Display) {
        let entry = ConnectionLog::format_entry(message);
        // If the disk is full, the entry still reaches the console.
        let _ = ConnectionLog::for_class(&self.class).append_entry(&entry);
        let _ = self.console.as_ref().map(|console| console.try_send(entry));
    }

    pub(crate) fn log_error(&self, error: impl Display) {
        let error = format!("FAULT {error}");
        let mut recent = self.recent_errors.lock();
        recent.retain(|_, reported| reported.elapsed() < ERROR_REPEAT_INTERVAL);
        if !recent.contains_key(&error) {
            recent.insert(error.clone(), Instant::now());
            drop(recent);
            self.log_message(error);
        }
    }

    /// Returns the enrolment now on disk or, if that is unreadable, the last one that was read.
    pub(crate) fn load_enrolment(&self) -> Arc<Enrolment> {
        let version = self.class.get_enrolment_version();
        let mut cached = self.enrolment.lock();
        if cached.0 != version {
            match Enrolment::read(&self.class) {
                Ok(enrolment) => *cached = (version, Arc::new(enrolment)),
                Err(error) => self.log_error(error),
            }
        }
        cached.1.clone()
    }

    /// Returns a snapshot at most one poll old, without waiting for any file to be compiled.
    pub(super) fn get_catalogue(&self) -> Arc<CatalogueSnapshot> {
        self.snapshot.lock().clone()
    }

    pub(crate) fn refresh_catalogue(&self) -> Arc<CatalogueSnapshot> {
        let mut catalogue = self.catalogue.lock();
        let snapshot = catalogue.refresh(|error| self.log_error(error));
        *self.snapshot.lock() = snapshot.clone();
        snapshot
    }

    /// Disconnects the student's previous session in this process, if there is one.
    pub(super) fn register_session(&self, login: Login) {
        let previous = self.sessions.lock().insert(login.0.id.clone(), login);
        if let Some((_, previous)) = previous {
            previous.request_disconnect(DisconnectReason::TakenOver);
        }
    }

    pub(super) fn unregister_session(&self, id: &str, control: &Arc<dyn SessionControl>) {
        let mut sessions = self.sessions.lock();
        if (sessions.get(id)).is_some_and(|(_, newest)| Arc::ptr_eq(newest, control)) {
            sessions.remove(id);
        }
    }

    pub(crate) fn has_sessions(&self) -> bool {
        !self.sessions.lock().is_empty()
    }

    fn list_sessions(&self) -> Vec<Login> {
        self.sessions.lock().values().cloned().collect()
    }

    /// Polls the class directory, and signals the sessions that a change affects.
    /// `list_connections` returns the transport's logins, which are revoked with the sessions.
    pub(crate) fn poll_class_directory(&self, list_connections: impl Fn() -> Vec<Login>) -> ! {
        let (mut enrolment, mut snapshot) = (self.load_enrolment(), self.get_catalogue());
        let mut exam_states = collect_exam_states(&snapshot);
        loop {
            thread::sleep(POLL_INTERVAL);
            let latest = self.load_enrolment();
            if !Arc::ptr_eq(&enrolment, &latest) {
                enrolment = latest;
                self.disconnect_revoked([list_connections(), self.list_sessions()].concat());
            }
            let list_connected_ids = || self.sessions.lock().keys().cloned().collect();
            for id in TakeoverRequest::list_requested_ids(&self.class, list_connected_ids) {
                if let Some((_, control)) = self.sessions.lock().get(&id) {
                    control.request_disconnect(DisconnectReason::TakenOver);
                }
            }
            let latest = self.refresh_catalogue();
            let latest_states = collect_exam_states(&latest);
            if !Arc::ptr_eq(&snapshot, &latest) || latest_states != exam_states {
                (snapshot, exam_states) = (latest, latest_states);
                (self.list_sessions().iter()).for_each(|(_, control)| control.request_refresh());
            }
        }
    }

    fn disconnect_revoked(&self, logins: Vec<Login>) {
        // Loaded after `logins` was listed, so it is no older than any credential in it.
        let enrolment = self.load_enrolment();
        for (credential, control) in logins {
            if !enrolment.is_credential_valid(&credential) {
                control.request_disconnect(DisconnectReason::AccessRevoked);
            }
        }
    }
}

/// Returns a value that changes with each action, and when an exam opens or closes on schedule.
fn collect_exam_states(snapshot: &CatalogueSnapshot) -> Vec<Option<(usize, AttemptState)>> {
    let states = snapshot.exams.iter().map(|entry| {
        let state = entry.get_default_status(Timestamp::now()).ok()?.state;
        Some((entry.store.load_action_log().ok()?.entries.len(), state))
    });
    states.collect()
}
