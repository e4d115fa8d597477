//! Serves one student on standard input and output, for a site that runs its own sshd.

use std::env;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::Arc;
use std::thread;

use anyhow::Context;
use crossterm::terminal;
use tokio::sync::mpsc::{self, Sender};

use super::blocking_channel::{
    ChannelEvent, DISCONNECT_GRACE_PERIOD, Transport, clamp_window_size,
};
use super::dispatch::CommandContext;
use super::remote_terminal::TerminalInfo;
use super::session_signal::SessionSignal;
use super::shutdown::ShutdownSignals;
use super::state::ServerState;
use crate::app::{DisconnectReason, SessionControl, UserError};
use crate::class::Class;

/// Serves the student `id`, whom sshd has authenticated, in the class at `directory`. Returns
/// whether their command succeeded.
pub(crate) fn serve_stdio(directory: &Path, id: &str) -> anyhow::Result<bool> {
    let open = || ServerState::open(Class::open_as_owner(directory)?, None);
    let service = open().or(Err(UserError::ClassUnavailable))?.service.clone();
    let credential = service.load_enrolment().get_credential(id);
    let get_env = |name| env::var(name).unwrap_or_default();
    let terminal =
        (io::stdin().is_terminal() && io::stdout().is_terminal()).then(|| TerminalInfo {
            size: get_terminal_size(),
            name: get_env("TERM"),
            echoes: true,
        });
    let connection = get_env("SSH_CONNECTION");
    let is_terminal = terminal.is_some();
    let context = CommandContext {
        service,
        credential: credential.with_context(|| format!("`{id}` is not in this class"))?,
        address: connection
            .split_whitespace()
            .next()
            .unwrap_or("here")
            .to_owned(),
        terminal,
        no_color: Some(get_env("NO_COLOR")),
        command: get_env("SSH_ORIGINAL_COMMAND").into_bytes(),
        signal: Arc::default(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    if is_terminal {
        terminal::enable_raw_mode()?;
    }
    let status = runtime.block_on(run_command(context));
    // The student's thread may outlive `run_command`, and its timers panic once the runtime shuts down.
    std::mem::forget(runtime);
    // After a hang-up there is no terminal to restore.
    let _ = terminal::disable_raw_mode();
    Ok(status? == 0)
}

async fn run_command(context: CommandContext) -> io::Result<u32> {
    let (signal, mut stop) = (context.signal.clone(), ShutdownSignals::register()?);
    let (sender, input) = mpsc::channel(1);
    #[cfg(unix)]
    tokio::spawn(forward_terminal_signals(sender.clone(), signal.clone()));
    let (reader_signal, is_terminal) = (signal.clone(), context.terminal.is_some());
    thread::Builder::new().spawn(move || read_input(&sender, &reader_signal, is_terminal))?;
    let shutdown_signal = signal.clone();
    tokio::spawn(async move {
        stop.wait().await;
        shutdown_signal.request_disconnect(DisconnectReason::ServerShutdown);
    });
    // A session blocked on writing to a dead client holds the presence lock until the process ends.
    let grace_timeout = async {
        signal.wait_for_disconnect().await;
        tokio::time::sleep(2 * DISCONNECT_GRACE_PERIOD).await;
    };
    tokio::select! {
        status = context.spawn(Transport::Stdio(input)) => Ok(status),
        () = grace_timeout => Ok(1),
    }
}

fn read_input(sender: &Sender<ChannelEvent>, signal: &SessionSignal, is_terminal: bool) {
    let mut bytes = [0; 4_096];
    while let Ok(count @ 1..) = io::stdin().read(&mut bytes) {
        let _ = sender.blocking_send(ChannelEvent::Bytes(bytes[..count].to_vec()));
    }
    if is_terminal {
        signal.request_disconnect(DisconnectReason::ConnectionLost);
    }
    let _ = sender.blocking_send(ChannelEvent::Eof);
}

#[cfg(unix)]
async fn forward_terminal_signals(
    sender: Sender<ChannelEvent>,
    signal: Arc<SessionSignal>,
) -> io::Result<()> {
    use tokio::signal::unix::{self, SignalKind};
    let mut resized = unix::signal(SignalKind::window_change())?;
    let mut hangup = unix::signal(SignalKind::hangup())?;
    loop {
        tokio::select! {
            _ = hangup.recv() => { signal.request_disconnect(DisconnectReason::ConnectionLost); }
            _ = resized.recv() => {
                let (columns, rows) = get_terminal_size();
                let _ = sender.send(ChannelEvent::Resize(columns, rows)).await;
            }
        }
    }
}

fn get_terminal_size() -> (u16, u16) {
    let (columns, rows) = terminal::size().unwrap_or_default();
    clamp_window_size(columns.into(), rows.into())
}
