//! Progress bars on standard error, drawn only if it is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::progress::Progress;

impl Progress for ProgressBar {
    fn increase_total(&self, step_count: u64) {
        self.inc_length(step_count);
    }

    fn decrease_total(&self, step_count: u64) {
        self.dec_length(step_count);
    }

    fn advance(&self, step_count: u64) {
        self.inc(step_count);
    }

    fn finish(&self) {
        self.finish_and_clear();
    }
}

/// Returns the progress bar for the multi-site sampler.
pub(crate) fn create_sampling_bar() -> ProgressBar {
    create_bar("sampling {wide_bar} {percent:>3}% {elapsed}")
}

/// Returns the progress bar for reading logs.
pub(crate) fn create_scan_bar() -> ProgressBar {
    create_bar("reading logs {wide_bar} {human_pos}/{human_len}")
}

fn create_bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::new(0).with_finish(ProgressFinish::AndClear);
    bar.with_style(style)
}
