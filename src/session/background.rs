//! Values that a bounded pool of threads computes, so that no key waits for the planner.

use std::collections::VecDeque;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread;

use parking_lot::{Condvar, Mutex};

/// A job that finds the queue full is submitted again by the next request for its value.
const MAX_QUEUED_JOBS: usize = 4096;
const MAX_WORKER_COUNT: usize = 8;

type Job = Box<dyn FnOnce() + Send>;

static QUEUE: Mutex<VecDeque<Job>> = Mutex::new(VecDeque::new());
static JOB_QUEUED: Condvar = Condvar::new();
/// Half of the cores are left for keys. These are plain threads because jobs wait for each
/// other's results in the planner's caches, which could deadlock a work-stealing pool.
static WORKER_COUNT: LazyLock<usize> = LazyLock::new(|| {
    let core_count = thread::available_parallelism().map_or(1, usize::from);
    let spawn_worker = |_: &usize| thread::Builder::new().spawn(run_jobs).is_ok();
    let worker_count = (core_count / 2).clamp(1, MAX_WORKER_COUNT);
    (0..worker_count).filter(spawn_worker).count()
});

fn run_jobs() {
    loop {
        let mut queue = QUEUE.lock();
        JOB_QUEUED.wait_while(&mut queue, |queue| queue.is_empty());
        let job = queue.pop_front();
        drop(queue);
        job.into_iter().for_each(|job| job());
    }
}

/// What to do when a value is not ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Compute it on this thread.
    Blocking,
    /// Queue it, and return `None`.
    NonBlocking,
}

/// A value that is computed at most once. Clones share it.
#[derive(Clone, Default)]
pub struct Deferred<T>(Arc<Cell<T>>);

#[derive(Default)]
struct Cell<T> {
    value: OnceLock<T>,
    is_queued: AtomicBool,
}

impl<T: Default + Send + Sync + 'static> Deferred<T> {
    /// Returns the value of `compute(input)`. A queued job is skipped if every clone of `self` is
    /// dropped first.
    pub fn get<I: Clone + Send + 'static>(
        &self,
        access: Access,
        input: &I,
        compute: fn(&I) -> T,
    ) -> Option<&T> {
        let cell = &self.0;
        if access == Access::Blocking || *WORKER_COUNT == 0 {
            return Some(cell.value.get_or_init(|| compute(input)));
        }
        if let Some(value) = cell.value.get() {
            return Some(value);
        }
        let mut queue = QUEUE.lock();
        if queue.len() < MAX_QUEUED_JOBS && !cell.is_queued.swap(true, Ordering::Relaxed) {
            let (cell, input) = (Arc::downgrade(cell), input.clone());
            queue.push_back(Box::new(move || {
                // A panic must not end the worker, or leave a screen polling for ever.
                let run = || panic::catch_unwind(AssertUnwindSafe(|| compute(&input)));
                if let Some(cell) = cell.upgrade() {
                    cell.value.get_or_init(|| run().unwrap_or_default());
                }
            }));
            JOB_QUEUED.notify_one();
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn non_blocking_get_returns_while_worker_computes() {
        let (deferred, barrier) = (Deferred::<u32>::default(), Arc::new(Barrier::new(2)));
        let compute = |barrier: &Arc<Barrier>| {
            barrier.wait();
            barrier.wait();
            7
        };
        assert_eq!(deferred.get(Access::NonBlocking, &barrier, compute), None);
        barrier.wait();
        assert_eq!(deferred.get(Access::NonBlocking, &barrier, compute), None);
        barrier.wait();
        assert_eq!(deferred.get(Access::Blocking, &(), |_| 0), Some(&7));
    }
}
