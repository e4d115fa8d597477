//! Progress reporting for long computations, independent of how it is displayed.

/// Receives the progress of one computation, in steps. Worker threads share it.
pub trait Progress: Sync {
    /// Adds `step_count` to the expected total, which starts at zero.
    fn increase_total(&self, step_count: u64);

    /// Subtracts `step_count` from the expected total.
    fn decrease_total(&self, step_count: u64);

    /// Records `step_count` more steps as completed.
    fn advance(&self, step_count: u64);

    /// Ends the display, whether the computation succeeded or failed.
    fn finish(&self);
}

/// Discards every progress update.
pub struct SilentProgress;

impl Progress for SilentProgress {
    fn increase_total(&self, _step_count: u64) {}

    fn decrease_total(&self, _step_count: u64) {}

    fn advance(&self, _step_count: u64) {}

    fn finish(&self) {}
}
