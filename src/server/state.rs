//! The state that all connections share.

use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::thread;

use parking_lot::{Mutex, MutexGuard};

use super::connection_limiter::ConnectionLimiter;
use crate::app::ClassService;
use crate::class::Class;

pub struct ServerState {
    pub service: Arc<ClassService>,
    limiter: Mutex<ConnectionLimiter>,
}

impl ServerState {
    /// Also starts the thread that polls the class directory.
    pub fn open(class: Class, console: Option<SyncSender<String>>) -> anyhow::Result<Arc<Self>> {
        let state = Arc::new(Self {
            service: ClassService::open(class, console)?,
            limiter: Mutex::default(),
        });
        let shared = state.clone();
        thread::Builder::new().spawn::<_, ()>(move || {
            (shared.service).poll_class_directory(|| shared.lock_limiter().list_logins())
        })?;
        Ok(state)
    }

    pub(crate) fn lock_limiter(&self) -> MutexGuard<'_, ConnectionLimiter> {
        self.limiter.lock()
    }
}
