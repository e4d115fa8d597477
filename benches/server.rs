//! A bounded load on a real server over loopback:
//! `cargo bench --bench server -- [practice] [exam] [actions] [STUDENTS [SECONDS]]`.
//!
//! `actions` is practice with the planner running. Its scenario is the file that `SERVER_SCENARIO`
//! names, or else the built-in goitre, with illustrative harms and actions if it has none.
//! `cargo bench --bench server [STUDENTS [SECONDS]]`.
//!
//! The clients run in this process and share the machine with the server, so every measurement
//! includes their CPU time. `SERVER_PRELOAD` names a library to preload into the server, such as
//! one that slows its syncs.

#[path = "../tests/integration/ssh/loopback.rs"]
mod loopback;

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use dxpath::scenario::Scenario;
use loopback::{Connection, ServerProcess};
use russh::client::Msg;
use russh::{Channel, ChannelMsg};
use tokio::task::JoinSet;
use tokio::time::{Instant, timeout_at};

const LOGIN_BATCH_SIZE: usize = 300;
const MAX_STUDENTS: usize = 2_000;
const MAX_SECONDS: usize = 60;
const SECOND: Duration = Duration::from_secs(1);
const EXAM_SOURCE: &str = "title = \"Load\"\nminutes = 50\n[[case]]\nscenario = \"dermatology\"\n";

struct Workload {
    name: &'static str,
    default_student_count: usize,
    command: &'static str,
    /// Keys up to the first choice of a test.
    setup_keys: &'static str,
    /// The keys of one step, two of which cause a disk write.
    step_keys: &'static [&'static str],
}

const WORKLOADS: [Workload; 3] = [
    Workload {
        name: "practice",
        default_student_count: 1_000,
        command: "play dermatology",
        setup_keys: "\r",
        step_keys: &["\x1b[B", "\r", "\x1b[C", "\r", "\r"],
    },
    Workload {
        name: "exam",
        default_student_count: 1_000,
        command: "exam load",
        setup_keys: "s\ry",
        step_keys: &["\x1b[B", "\r", "y", "\x1b[C", "\r", "y"],
    },
    Workload {
        name: "actions",
        default_student_count: 300,
        command: "play decision",
        setup_keys: "\r",
        step_keys: &["\x1b[B", "\r", "\x1b[C", "\r", "\r"],
    },
];

fn build_decision_scenario() -> String {
    let source = match env::var_os("SERVER_SCENARIO") {
        Some(path) => fs::read_to_string(path).unwrap(),
        None => include_str!("../scenarios/goitre.toml").to_owned(),
    };
    if source.contains("[[action]]") {
        return source;
    }
    let mut text = source.replace("[[test]]", "[[test]]\nharm = 0.5");
    let scenario = Scenario::compile("decision", &source).unwrap();
    for target in scenario.list_diagnosis_ids() {
        writeln!(text, "\n[[action]]\nid = \"treat {target}\"").unwrap();
        for diagnosis in scenario.list_diagnosis_ids() {
            let loss = if diagnosis == target { 0 } else { 100 };
            writeln!(text, "loss.{diagnosis:?} = {loss}").unwrap();
        }
    }
    text
}

struct SimulatedClient {
    channel: Channel<Msg>,
    _connection: Connection,
}

impl SimulatedClient {
    async fn connect(port: u16, (id, code): (String, String), command: &str) -> Self {
        let mut connection = loopback::connect(port, 2 << 20).await;
        assert!(loopback::log_in(&mut connection, &id, &code).await);
        let mut student = Self {
            channel: loopback::open_channel(&connection, Some("xterm-256color"), command).await,
            _connection: connection,
        };
        // The footer is the last line to be drawn.
        while !student.read_output().await.contains("help") {}
        student
    }

    async fn read_output(&mut self) -> String {
        loop {
            if let ChannelMsg::Data { data } = self
                .channel
                .wait()
                .await
                .expect("channel closed unexpectedly")
            {
                return String::from_utf8_lossy(&data).into_owned();
            }
        }
    }

    /// Returns the number of bytes received before `end`.
    async fn idle_until(&mut self, end: Instant) -> usize {
        let mut bytes = 0;
        while let Ok(output) = timeout_at(end, self.read_output()).await {
            bytes += output.len();
        }
        bytes
    }

    /// A key that draws nothing within a second counts as a second.
    async fn measure_key_latency(&mut self, key: &'static str) -> Duration {
        let pressed = Instant::now();
        self.channel.data_bytes(key).await.unwrap();
        let frame = async { while is_timer_update(&self.read_output().await) {} };
        let _ = timeout_at(pressed + SECOND, frame).await;
        pressed.elapsed()
    }
}

/// Returns whether every cursor move in `frame` is to the top line.
fn is_timer_update(frame: &str) -> bool {
    let mut codes = frame.split("\x1b[").skip(1);
    codes.all(|code| {
        code.starts_with("1;")
            || !code
                .trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
                .starts_with('H')
    })
}

fn build_command(directory: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dxpath"));
    command
        .args(args)
        .current_dir(directory)
        .stderr(Stdio::null());
    command
}

/// Returns `None` except on Linux.
fn read_resident_kibibytes(server: &ServerProcess) -> Option<usize> {
    let status = fs::read_to_string(format!("/proc/{}/status", server.process.id())).ok()?;
    let line = status.lines().find(|line| line.starts_with("VmRSS"))?;
    line.split_whitespace().nth(1)?.parse().ok()
}

async fn run_concurrently<S, T: Send + 'static, F: Future<Output = T> + Send + 'static>(
    items: impl IntoIterator<Item = S>,
    work: impl Fn(S) -> F,
) -> Vec<T> {
    items
        .into_iter()
        .map(work)
        .collect::<JoinSet<T>>()
        .join_all()
        .await
}

async fn run_workload(workload: &'static Workload, count: usize, seconds: usize) {
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let directory = directory.path();
    let roster: String = (0..count).map(|n| format!("s{n},Student {n}\n")).collect();
    fs::write(directory.join("roster.csv"), format!("id,name\n{roster}")).unwrap();
    let init = build_command(directory, &["class", "init", "class", "roster.csv"])
        .output()
        .unwrap();
    let codes = loopback::parse_codes(&String::from_utf8(init.stdout).unwrap());
    fs::write(directory.join("class/exams/load.toml"), EXAM_SOURCE).unwrap();
    if workload.name == "actions" {
        fs::write(
            directory.join("class/scenarios/decision.toml"),
            build_decision_scenario(),
        )
        .unwrap();
    }
    build_command(directory, &["class", "open", "class", "load"])
        .output()
        .unwrap();
    let mut serve = build_command(directory, &["serve", "class"]);
    serve.envs(env::var_os("SERVER_PRELOAD").map(|preload_path| ("LD_PRELOAD", preload_path)));
    let server = ServerProcess::start(serve);
    let (port, empty) = (server.port, read_resident_kibibytes(&server));
    println!(
        "{}: {count} students. {}",
        workload.name,
        server.banner.lines().next().unwrap()
    );

    let mut students = Vec::new();
    for (batch, codes) in codes.chunks(LOGIN_BATCH_SIZE).enumerate() {
        let start_time = Instant::now();
        let connect = |login| SimulatedClient::connect(port, login, workload.command);
        students.extend(run_concurrently(codes.to_vec(), connect).await);
        if batch == 0 {
            println!(
                "  {} logins at once all have a screen in {:.2?}",
                codes.len(),
                start_time.elapsed()
            );
        }
    }

    // Each client has a fixed offset within the second.
    let stagger =
        move |start: Instant, number: usize| start + SECOND * number as u32 / count as u32;
    let start = Instant::now();
    let idle_tasks = run_concurrently(
        students.into_iter().enumerate(),
        |(number, mut student)| async move {
            student.idle_until(stagger(start, number)).await;
            student
                .channel
                .data_bytes(workload.setup_keys)
                .await
                .unwrap();
            student.idle_until(start + 3 * SECOND).await;
            (student.idle_until(start + 5 * SECOND).await, student)
        },
    );
    let (bytes, students): (Vec<usize>, Vec<SimulatedClient>) =
        idle_tasks.await.into_iter().unzip();
    let idle = bytes.iter().sum::<usize>() as f64 / (2 * count) as f64;
    println!("  idle: {idle:.0} bytes a second for each student");

    let (start, lines_before) = (
        Instant::now() + SECOND / 10,
        count_lines(&directory.join("class/logs")),
    );
    let typing_tasks = run_concurrently(
        students.into_iter().enumerate(),
        |(number, mut student)| async move {
            let mut latencies = Vec::new();
            // Clients start at different steps, so that syncs occur continuously.
            let first = stagger(start, number * 7_919 % count)
                + SECOND * (number % workload.step_keys.len()) as u32;
            for (second, key) in (0..seconds as u32).zip(workload.step_keys.iter().cycle()) {
                student.idle_until(first + SECOND * second).await;
                latencies.push((
                    first + SECOND * second - start,
                    student.measure_key_latency(key).await,
                ));
            }
            (latencies, student)
        },
    );
    let (latencies, _students): (Vec<_>, Vec<SimulatedClient>) =
        typing_tasks.await.into_iter().unzip();
    let steady_state = SECOND * (workload.step_keys.len() as u32 - 1)..SECOND * seconds as u32;
    let latencies = latencies
        .into_iter()
        .flatten()
        .filter(|(offset, _)| steady_state.contains(offset));
    let mut latencies: Vec<Duration> = latencies.map(|(_, latency)| latency).collect();
    latencies.sort();
    let quantile = |fraction: f64| latencies[((latencies.len() - 1) as f64 * fraction) as usize];
    println!(
        "  key to frame, of {} keys: median {:.2?}, p99 {:.2?}, worst {:.2?}; {} answers synced",
        latencies.len(),
        quantile(0.5),
        quantile(0.99),
        quantile(1.0),
        count_lines(&directory.join("class/logs")) - lines_before,
    );
    if let Some((empty, full)) = empty.zip(read_resident_kibibytes(&server)) {
        println!(
            "  memory: {} KiB a student, above {empty} KiB",
            (full - empty) / count
        );
    }
}

fn count_lines(path: &Path) -> usize {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| count_lines(&entry.unwrap().path()))
            .sum(),
        Err(_) => memchr::memchr_iter(b'\n', &fs::read(path).unwrap()).count(),
    }
}

fn main() {
    let mut numbers = env::args().filter_map(|argument| argument.parse::<usize>().ok());
    let student_count = numbers.next();
    let seconds = numbers.next().unwrap_or(15).clamp(8, MAX_SECONDS);
    let only: Vec<_> = WORKLOADS
        .iter()
        .filter(|load| env::args().any(|word| word == load.name))
        .collect();
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    for workload in if only.is_empty() {
        WORKLOADS.iter().collect()
    } else {
        only
    } {
        let count = student_count.unwrap_or(workload.default_student_count);
        runtime.block_on(run_workload(
            workload,
            count.clamp(1, MAX_STUDENTS),
            seconds,
        ));
    }
}
