//! Runs one remote command of one student, from its arguments to its exit status.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;

use tokio::sync::oneshot;

use super::blocking_channel::{BlockingChannel, OutputStream, Transport};
use super::error::RemoteError;
use super::front_end::{print_lines, run_full_screen, run_line_mode};
use super::limits::{PIPED_INPUT_RATE, TERMINAL_INPUT_RATE};
use super::remote_command::{RemoteArgs, RemoteCommand};
use super::remote_terminal::{RemoteTerminal, TerminalInfo};
use super::session_signal::SessionSignal;
use crate::app::{ClassService, ClassWorkspace, DisconnectReason, SessionControl, StudentAccess};
use crate::class::Credential;
use crate::text;
use crate::ui::line::listing;
use crate::ui::tui::Palette;

/// Only the pages that are accessed use physical memory.
const THREAD_STACK_BYTES: usize = 1 << 20;

pub struct CommandContext {
    pub service: Arc<ClassService>,
    pub credential: Credential,
    pub address: String,
    pub terminal: Option<TerminalInfo>,
    pub no_color: Option<String>,
    /// Empty for a login with no command.
    pub command: Vec<u8>,
    pub signal: Arc<SessionSignal>,
}

impl CommandContext {
    /// Runs the command on a new thread, and returns its exit status.
    pub async fn spawn(self, transport: Transport) -> u32 {
        let rate = (self.terminal.as_ref()).map_or(PIPED_INPUT_RATE, |_| TERMINAL_INPUT_RATE);
        let channel = BlockingChannel::new(transport, self.signal.clone(), rate);
        let (status_sender, status) = oneshot::channel();
        let service = self.service.clone();
        let builder = thread::Builder::new().stack_size(THREAD_STACK_BYTES);
        if let Err(error) = builder
            .spawn(move || status_sender.send(self.run_guarded(channel, Self::execute_command)))
        {
            service.log_error(format!("cannot start a thread for a student: {error}"));
        }
        status.await.unwrap_or(1)
    }

    /// Calls `execute`, then disconnects and closes `channel`, even after a panic.
    fn run_guarded(
        self,
        channel: BlockingChannel,
        execute: impl FnOnce(&Self, &Arc<StudentAccess>, &RemoteTerminal) -> Result<(), RemoteError>,
    ) -> u32 {
        let student = StudentAccess::new(
            self.service.clone(),
            self.credential.clone(),
            self.address.clone(),
            self.signal.clone(),
        );
        let remote = RemoteTerminal::new(channel, student.clone(), self.terminal.clone());
        let result = catch_unwind(AssertUnwindSafe(|| execute(&self, &student, &remote)));
        let result = result.unwrap_or_else(|_| Err(student.report_crash().into()));
        // Before printing, which blocks if the client has stopped reading.
        student.disconnect();
        if let Err(error) = &result
            && self.signal.disconnect_reason() != Some(DisconnectReason::ConnectionLost)
        {
            let _ = remote.print_text(
                &text::sanitize_lines(&error.to_string()),
                OutputStream::Stderr,
            );
        }
        let status = result.map_or_else(|error| error.get_exit_status(), |()| 0);
        remote.close(status);
        status
    }

    fn execute_command(
        &self,
        student: &Arc<StudentAccess>,
        remote: &RemoteTerminal,
    ) -> Result<(), RemoteError> {
        student.check_access()?;
        let args = match RemoteArgs::parse_command_line(&self.command) {
            Ok(args) => args,
            Err(error) if error.use_stderr() => return Err(RemoteError::Usage(error)),
            Err(help) => return Ok(remote.print_text(&help.to_string(), OutputStream::Stdout)?),
        };
        self.service.refresh_catalogue();
        let workspace = ClassWorkspace(student.clone());
        let activity = match args.command {
            // These only print, so they leave the student's other connection open.
            Some(RemoteCommand::List) => {
                return print_lines(listing::list_commands(&workspace), remote);
            }
            Some(RemoteCommand::Replay { number }) => {
                return print_lines(listing::format_replay(&workspace, number)?, remote);
            }
            Some(RemoteCommand::Profile) => {
                return print_lines(listing::format_profile(&workspace, student.id())?, remote);
            }
            Some(RemoteCommand::Play(play)) => student.connect_to_practice(&play.into())?,
            Some(RemoteCommand::Resume) => student.connect_to_latest_practice()?,
            Some(RemoteCommand::Exam { name, new }) => student.connect_to_exam(Some(&name), new)?,
            Some(RemoteCommand::Mock { new }) => student.connect_to_exam(None, new)?,
            None => student.connect_to_default()?,
        };
        match &self.terminal {
            Some(terminal) if !args.plain && terminal.name != "dumb" => {
                let palette = Palette::from_env(|name| match name {
                    "TERM" => Some(terminal.name.clone()),
                    "NO_COLOR" => self.no_color.clone(),
                    _ => None,
                });
                run_full_screen(activity, student, remote, palette)
            }
            _ => run_line_mode(activity, &workspace, remote),
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::mpsc;

    use super::*;
    use crate::class::{Class, create_class};
    use crate::input::table::{IdColumn, Roster, Table};
    use crate::server::state::ServerState;

    #[test]
    fn panic_ends_one_command_and_releases_presence_lock() {
        let directory = tempfile::tempdir().unwrap();
        let table = Table::from_bytes("roster.csv", b"id,name\nana,Ana\n", &["id"]).unwrap();
        let roster = Roster::from_table(table, IdColumn::Default).unwrap();
        create_class(directory.path(), &roster).unwrap();
        let server = ServerState::open(Class::open(directory.path()).unwrap(), None).unwrap();
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let run_command = |should_panic: bool| {
            let context = CommandContext {
                service: server.service.clone(),
                credential: (server.service.load_enrolment().get_credential("ana")).unwrap(),
                address: "here".to_owned(),
                terminal: None,
                no_color: None,
                command: Vec::new(),
                signal: Arc::default(),
            };
            let transport = Transport::Stdio(mpsc::channel(1).1);
            let channel = runtime.block_on(async {
                BlockingChannel::new(transport, context.signal.clone(), PIPED_INPUT_RATE)
            });
            context.run_guarded(channel, |_, student, _| {
                student.connect()?;
                let _shared = server.lock_limiter();
                assert!(!should_panic, "a deliberate panic, with a shared lock held");
                Ok(())
            })
        };
        assert_eq!([run_command(true), run_command(false)], [1, 0]);
        let connection_log =
            std::fs::read_to_string(directory.path().join("connections.log")).unwrap();
        assert!(
            connection_log.contains("FAULT for ana: their program crashed"),
            "{connection_log}"
        );
    }
}
