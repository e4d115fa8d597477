//! The class server over SSH, with student and teacher commands.

mod access_control;
mod added_time;
mod admission;
mod exams;
#[cfg(unix)]
mod external_clients;
mod loopback;
mod practice;
mod record_edits;
#[cfg(unix)]
mod shutdown_and_disk_errors;

use std::collections::HashMap;
use std::fs::File;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use russh::client::Msg;
use russh::{Channel, ChannelMsg};
use tokio::runtime::Runtime;

use crate::support::{ProcessOutput, Sandbox, get_project_path};
pub use loopback::parse_codes;
use loopback::{Connection, ServerProcess};

/// Only a failing test reaches this timeout.
const TIMEOUT: Duration = Duration::from_secs(120);
const DEFAULT_WINDOW_BYTES: u32 = 2 << 20;
const XTERM: Option<&str> = Some("xterm-256color");

const PRACTICE_SCRIPT: &str =
    "belief 60 30 10\ntest antibodies\nbelief 10 85 5\ndiagnose hashimoto\n";
/// An exam of one case, which [`PRACTICE_SCRIPT`] answers.
const EXAM_SOURCE: &str = "title = \"Spring exam\"\nminutes = 30\n\
                    [[case]]\nscenario = \"private.toml\"\npatient = \"a\"\n";

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let result = RUNTIME.block_on(async { tokio::time::timeout(TIMEOUT, future).await });
    result.expect("timed out waiting for the server")
}

#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let start_time = Instant::now();
    while !condition() {
        assert!(
            start_time.elapsed() < TIMEOUT,
            "condition still false after {TIMEOUT:?}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A class in `class/`, with the scenario `neck` and the exam `spring`, and its running server.
pub struct ClassFixture {
    pub sandbox: Sandbox,
    codes: HashMap<String, String>,
    server: Option<ServerProcess>,
}

impl ClassFixture {
    pub fn new() -> Self {
        Self::from_roster("id,name\nana,Ana Silva\nben,Ben Okoro\n")
    }

    pub fn from_roster(roster: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write_file("roster.csv", roster);
        let printed = sandbox
            .run(&["class", "init", "class", "roster.csv"])
            .expect_success();
        let neck = std::fs::read_to_string(get_project_path("tests/fixtures/neck.toml")).unwrap();
        sandbox.write_file("class/scenarios/neck.toml", &neck);
        sandbox.write_file(
            "class/exams/private.toml",
            // A different age makes this patient distinct from the practice one.
            neck.replace("Neck swelling", "Secret lump")
                .replace("age = 55", "age = 56"),
        );
        sandbox.write_file("class/exams/spring.toml", EXAM_SOURCE);
        Self::from_sandbox(sandbox, parse_codes(&printed))
    }

    pub fn from_sandbox(sandbox: Sandbox, codes: Vec<(String, String)>) -> Self {
        let mut fixture = Self {
            sandbox,
            codes: codes.into_iter().collect(),
            server: None,
        };
        fixture.restart_server();
        fixture
    }

    /// Kills the server, and starts another.
    fn restart_server(&mut self) {
        self.start_server_with(self.sandbox.build_command(&["serve", "class"]));
    }

    fn start_server_with(&mut self, mut command: Command) {
        self.server = None;
        command.stderr(File::create(self.sandbox.path("console")).unwrap());
        self.server = Some(ServerProcess::start(command));
    }

    fn server(&self) -> &ServerProcess {
        self.server.as_ref().unwrap()
    }

    /// Runs `dxpath class VERB class REST...`, which must succeed.
    pub fn run_class_command(&self, words: &str) -> String {
        let (verb, rest) = words.split_once(' ').unwrap_or((words, ""));
        let args = ["class", verb, "class"]
            .into_iter()
            .chain(rest.split_whitespace());
        self.sandbox.run(&args.collect::<Vec<_>>()).expect_success()
    }

    #[track_caller]
    fn wait_for_console(&self, text: &str) {
        wait_until(|| self.sandbox.read_file("console").contains(text));
    }

    fn try_log_in(&self, id: &str, code: &str, window: u32) -> Option<Connection> {
        block_on(async {
            let mut connection = loopback::connect(self.server().port, window).await;
            loopback::log_in(&mut connection, id, code)
                .await
                .then_some(connection)
        })
    }

    fn log_in(&self, id: &str) -> Connection {
        self.try_log_in(id, &self.codes[id], DEFAULT_WINDOW_BYTES)
            .unwrap()
    }

    fn open_terminal(&self, id: &str, command: &str) -> RemoteSession {
        RemoteSession::open(self.log_in(id), XTERM, command)
    }

    fn open_pipe(&self, id: &str, command: &str) -> RemoteSession {
        RemoteSession::open(self.log_in(id), None, command)
    }

    /// Equivalent to `ssh ID@HOST COMMAND < INPUT`.
    pub fn run_ssh(&self, id: &str, command: &str, input: &str) -> ProcessOutput {
        self.open_pipe(id, command)
            .send(input)
            .send_eof()
            .wait_for_exit()
    }
}

/// A running remote command. Dropping it closes the connection.
struct RemoteSession {
    channel: Channel<Msg>,
    _connection: Connection,
    emulator: Option<vt100::Parser>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    status: Option<i32>,
}

impl RemoteSession {
    fn open(connection: Connection, term: Option<&str>, command: &str) -> Self {
        Self {
            channel: block_on(loopback::open_channel(&connection, term, command)),
            _connection: connection,
            emulator: term.map(|_| vt100::Parser::new(to_cell_count(24), to_cell_count(80), 0)),
            stdout: Vec::new(),
            stderr: Vec::new(),
            status: None,
        }
    }

    /// Ignores send errors, since the command may already have exited.
    fn send(&mut self, input: &str) -> &mut Self {
        let _ = block_on(self.channel.data_bytes(input.to_owned()));
        self
    }

    fn send_eof(&mut self) -> &mut Self {
        let _ = block_on(self.channel.eof());
        self
    }

    fn resize(&mut self, columns: u32, rows: u32) -> &mut Self {
        block_on(self.channel.window_change(columns, rows, 0, 0)).unwrap();
        let emulator = self.emulator.as_mut().unwrap();
        emulator.set_size(
            to_cell_count(rows.min(300)),
            to_cell_count(columns.min(600)),
        );
        self
    }

    /// Returns the screen contents or, with no terminal, all output so far.
    fn get_text(&self) -> String {
        match &self.emulator {
            Some(emulator) => emulator.screen().contents(),
            None => String::from_utf8_lossy(&self.stdout).into_owned(),
        }
    }

    /// Returns `false` once the channel has closed.
    #[track_caller]
    fn read_message(&mut self) -> bool {
        let message =
            RUNTIME.block_on(async { tokio::time::timeout(TIMEOUT, self.channel.wait()).await });
        match message.unwrap_or_else(|_| {
            panic!(
                "timed out after {TIMEOUT:?}, with output:\n{}",
                self.get_text()
            )
        }) {
            Some(ChannelMsg::Data { data }) => {
                self.emulator
                    .iter_mut()
                    .for_each(|emulator| emulator.process(&data));
                self.stdout.extend(data);
            }
            Some(ChannelMsg::ExtendedData { data, .. }) => self.stderr.extend(data),
            Some(ChannelMsg::ExitStatus { exit_status }) => self.status = Some(exit_status as i32),
            Some(ChannelMsg::Close) | None => return false,
            Some(_) => {}
        }
        true
    }

    #[track_caller]
    fn wait_until(&mut self, condition: impl Fn(&str) -> bool) -> &mut Self {
        while !condition(&self.get_text()) {
            let stderr = String::from_utf8_lossy(&self.stderr).into_owned();
            assert!(
                self.read_message(),
                "channel closed before the expected output:\n{}\n{stderr}",
                self.get_text()
            );
        }
        self
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_until(|shown| shown.contains(text))
    }

    #[track_caller]
    fn wait_for_exit(&mut self) -> ProcessOutput {
        while self.read_message() {}
        ProcessOutput {
            status: self.status,
            stdout: self.get_text(),
            stderr: String::from_utf8_lossy(&self.stderr).into_owned(),
        }
    }
}

fn to_cell_count(count: u32) -> std::num::NonZeroU16 {
    (count as u16).try_into().unwrap()
}

fn count_confirmations(output: &str) -> usize {
    output
        .lines()
        .filter(|line| line.starts_with("saved"))
        .count()
}
