use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;
use dxpath::cli::{Cli, ExitStatus};
use dxpath::text;

fn main() -> ExitCode {
    // Once caught, a limit on file size is a failed write, like a full disk, and not a sudden death.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default());
    match Cli::parse().run() {
        Ok(ExitStatus::Success) => ExitCode::SUCCESS,
        Ok(ExitStatus::Failure) => ExitCode::FAILURE,
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let message = format!("{error:#}");
            // With standard error gone too, the status is all that can be said.
            let _ = writeln!(io::stderr(), "error: {}", text::sanitize_lines(&message));
            ExitCode::FAILURE
        }
    }
}

/// Output piped into `head` is not a failure.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
