//! `dxpath check` on the journal of an examiner's actions.

use std::path::Path;

use crate::cli::{ExitStatus, output};
use crate::exam::ActionLog;
use crate::text;

pub(crate) fn check_action_log(path: &Path) -> anyhow::Result<ExitStatus> {
    let (action_log, name) = (ActionLog::read(path)?, path.display());
    for alteration in &action_log.alterations {
        output::print_message(format!("{name}: {alteration}"));
    }
    if !action_log.alterations.is_empty() {
        return Ok(ExitStatus::Failure);
    }
    let action_count = text::format_count(action_log.entries.len(), "action");
    output::print_result(format!("{name}: a sound journal of {action_count}"))?;
    if !action_log.has_digests {
        output::print_result("A version 1 journal has no digests, so an edit cannot be detected.")?;
    }
    Ok(ExitStatus::Success)
}
