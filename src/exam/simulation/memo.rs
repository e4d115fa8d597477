//! A process-wide memo of the few values that are derived from whole exams.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

const MAX_ENTRIES: usize = 32;

type Cell<T> = Arc<OnceLock<T>>;

/// Keeps the newest values, by digest. Threads that ask for one key share one computation, so
/// a rayon job must not be the first to ask: its worker could steal another job that waits for it.
pub struct Memo<T>(Mutex<VecDeque<([u8; 32], Cell<T>)>>);

impl<T: Clone> Memo<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    pub(crate) fn get_or_compute(&self, key: [u8; 32], compute: impl FnOnce() -> T) -> T {
        let mut entries = self.0.lock();
        let cell = match entries.iter().find(|entry| entry.0 == key) {
            Some((_, cell)) => cell.clone(),
            None => {
                entries.truncate(MAX_ENTRIES - 1);
                entries.push_front((key, Cell::default()));
                entries[0].1.clone()
            }
        };
        drop(entries);
        cell.get_or_init(compute).clone()
    }
}
