//! `dxpath check` on a log.

use std::path::Path;

use crate::cli::{ExitStatus, output, replay};
use crate::exam::{MarkedAttempt, Receipt};
use crate::scenario::ScenarioCache;
use crate::session::Recording;
use crate::text;

pub(crate) fn check_log(path: &Path) -> anyhow::Result<ExitStatus> {
    let recording = replay::read_recording(path, &ScenarioCache::default())?;
    let name = path.display();
    if let Some(line) = Recording::find_truncated_line(path)? {
        output::print_message(format!(
            "warning: {name}, line {line}: the last line is truncated, as by a crash, and is ignored; {}",
            describe_recovery(&recording)
        ));
    }
    if !recording.mismatches.is_empty() {
        return Ok(ExitStatus::Failure);
    }
    if let Some(alteration) = MarkedAttempt::describe_alteration(path, &recording) {
        output::print_message(format!("{name}: {alteration}"));
        return Ok(ExitStatus::Failure);
    }
    let steps = recording.sessions.iter().map(|case| case.steps().len());
    let steps = text::format_count(steps.sum(), "step");
    let state = if recording.is_finished() {
        "finished"
    } else {
        "unfinished"
    };
    output::print_result(format!(
        "{name}: a sound log of {steps}, {state}; every measure works out again"
    ))?;
    if !recording.has_digests && recording.metadata.exam.is_some() {
        output::print_result(format!(
            "A version 1 log has no digests. Its answers are unchanged if the candidate's receipt is {}.",
            Receipt::from_recording(&recording)
        ))?;
    }
    Ok(ExitStatus::Success)
}

/// A truncated line is removed at the next write.
fn describe_recovery(recording: &Recording) -> &'static str {
    match recording.metadata.exam {
        _ if recording.is_finished() => "the session had ended, so nothing is lost",
        Some(_) => "resuming the attempt repairs it",
        None => "`dxpath resume` repairs it",
    }
}
