//! A process in a pseudo-terminal, with a terminal emulator that exposes the screen contents.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, ExitStatus, MasterPty, PtySize, native_pty_system};

/// Only a failing test reaches this timeout.
const TIMEOUT: Duration = Duration::from_secs(60);

pub const ENTER: &str = "\r";
pub const DOWN: &str = "\x1b[B";
pub const RIGHT: &str = "\x1b[C";

pub struct PtySession {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    writer: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
    /// All output so far.
    pub received: Vec<u8>,
}

fn to_pty_size(cols: u16, rows: u16) -> PtySize {
    PtySize {
        rows,
        cols,
        ..PtySize::default()
    }
}

impl PtySession {
    /// Starts `command` in an 80x24 colour terminal.
    pub fn spawn(command: &Command) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.env("TERM", "xterm-256color");
        builder.env_remove("NO_COLOR");
        for (name, value) in command.get_envs() {
            builder.env(name, value.unwrap_or_default());
        }
        command
            .get_current_dir()
            .inspect(|directory| builder.cwd(directory));
        let pair = native_pty_system().openpty(to_pty_size(80, 24)).unwrap();
        let child = pair.slave.spawn_command(builder).unwrap();
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(length @ 1..) = reader.read(&mut chunk) {
                let _ = sender.send(chunk[..length].to_vec());
            }
        });
        Self {
            child,
            writer: pair.master.take_writer().unwrap(),
            master: pair.master,
            output,
            emulator: vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0),
            received: Vec::new(),
        }
    }

    pub fn send(&mut self, keys: &str) -> &mut Self {
        self.writer.write_all(keys.as_bytes()).unwrap();
        self.writer.flush().unwrap();
        self
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.emulator
            .set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        self.master.resize(to_pty_size(columns, rows)).unwrap();
        self
    }

    pub fn screen(&self) -> &vt100::Screen {
        self.emulator.screen()
    }

    /// Returns whether input is echoed, as it is outside raw mode.
    #[cfg(unix)]
    pub fn is_echo_enabled(&self) -> bool {
        let flags = format!("{:?}", self.master.get_termios().unwrap().local_flags);
        flags
            .split(|c: char| !c.is_alphabetic())
            .any(|flag| flag == "ECHO")
    }

    /// Reads until the screen shows `text`.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        while !self.screen().contents().contains(text) {
            let is_open = self.read_chunk();
            assert!(
                is_open,
                "process exited without printing `{text}`:\n{}",
                self.screen().contents()
            );
        }
        self
    }

    /// Reads until the process has exited.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> ExitStatus {
        while self.read_chunk() {}
        self.child.wait().unwrap()
    }

    /// Sends the signal `name`, such as `TERM` or `KILL`, to the process.
    #[cfg(unix)]
    pub fn send_signal(&mut self, name: &str) -> &mut Self {
        let kill = format!("kill -{name} {}", self.child.process_id().unwrap());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        self
    }

    /// Returns `false` once the output has closed.
    #[track_caller]
    fn read_chunk(&mut self) -> bool {
        match self.output.recv_timeout(TIMEOUT) {
            Ok(chunk) => {
                self.emulator.process(&chunk);
                self.received.extend(chunk);
                true
            }
            Err(RecvTimeoutError::Disconnected) => false,
            Err(RecvTimeoutError::Timeout) => panic!(
                "timed out after {TIMEOUT:?}, with screen:\n{}",
                self.screen().contents()
            ),
        }
    }
}

impl Drop for PtySession {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
        }
    }
}
