//! Runs line mode or the full screen on a remote terminal.

use std::io;
use std::sync::Arc;

use super::error::RemoteError;
use super::remote_terminal::{RemoteLineReader, RemoteTerminal, RemoteWriter};
use crate::app::{Activity, ClassWorkspace, StudentAccess, UserError};
use crate::ui::line::{Console, InputSource, exam, listing};
use crate::ui::tui::{App, Palette, build_screen_stack, event_loop};

pub(crate) fn print_lines(lines: Vec<String>, remote: &RemoteTerminal) -> Result<(), RemoteError> {
    Ok(with_console(remote, |console| console.write_lines(lines))?)
}

pub(crate) fn run_line_mode(
    activity: Activity,
    workspace: &ClassWorkspace,
    remote: &RemoteTerminal,
) -> Result<(), RemoteError> {
    let exit_reason = match activity {
        Activity::Menu => return print_lines(listing::list_commands(workspace), remote),
        Activity::Practice(mut session) => {
            with_console(remote, |console| console.run_session(session.as_mut()))?
        }
        Activity::Exam(flow) => with_console(remote, |console| exam::run_exam(flow, console))?,
    };
    exit_reason
        .into_result()
        .map_err(RemoteError::RejectedInput)
}

fn with_console<T>(remote: &RemoteTerminal, interact: impl FnOnce(&mut Console) -> T) -> T {
    let source =
        (remote.get_terminal_info()).map_or(InputSource::Pipe, |_| InputSource::Interactive);
    let (mut input, mut output) = (
        RemoteLineReader::new(remote),
        RemoteWriter::for_lines(remote),
    );
    interact(&mut Console::new(&mut input, &mut output, source))
}

/// Restores the terminal when dropped, including after an error or a panic.
struct TerminalGuard<'a>(&'a RemoteTerminal);

impl Drop for TerminalGuard<'_> {
    fn drop(&mut self) {
        let _ = self.0.send_bytes(event_loop::LEAVE_SEQUENCE);
    }
}

pub(crate) fn run_full_screen(
    mut activity: Activity,
    student: &Arc<StudentAccess>,
    mut remote: &RemoteTerminal,
    palette: Palette,
) -> Result<(), RemoteError> {
    remote.send_bytes(event_loop::ENTER_SEQUENCE)?;
    let _guard = TerminalGuard(remote);
    let mut output = RemoteWriter::for_frames(remote);
    loop {
        let size = (remote.get_terminal_info()).map(|terminal| terminal.size.into());
        let workspace = Box::new(ClassWorkspace(student.clone()));
        let app = App::new(
            build_screen_stack(activity),
            workspace,
            size.unwrap_or_default(),
            palette,
        );
        match event_loop::run(app, &mut output, &mut remote) {
            // The teacher has reopened an attempt, which closes every other screen.
            Err(error) if is_exam_in_progress_error(&error) => {
                remote.discard_pending_input();
                activity = student.restore_activity(None);
            }
            result => return Ok(result?),
        }
    }
}

fn is_exam_in_progress_error(error: &io::Error) -> bool {
    let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
    matches!(cause, Some(UserError::ExamInProgress { .. }))
}
