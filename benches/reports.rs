//! The time and peak memory of `dxpath report` on directories of simulated ten-step logs.
//!
//! `cargo bench --bench reports` writes the logs under `target/tmp`, and later runs reuse them.
//! Arguments after `--` filter cases by name.

#[path = "../tests/integration/reports/subjects.rs"]
mod subjects;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use clap::Parser;
use dxpath::cli::Cli;
use dxpath::storage::OverwritePolicy;
use rayon::prelude::*;
use subjects::SimulatedSubject;

const TEST_COUNT: usize = 30;
const RUN_COUNT: usize = 3;
const OUTPUTS: [&[&str]; 4] = [
    &[],
    &["--json"],
    &["--csv", "out.csv", "--force"],
    &["--html", "out.html", "--force"],
];

struct Case {
    name: &'static str,
    logs: u64,
    subjects: u64,
    diagnoses: usize,
    measured: bool,
    outputs: usize,
}

const fn build_case(name: &'static str, logs: u64, subjects: u64, diagnoses: usize) -> Case {
    Case {
        name,
        logs,
        subjects,
        diagnoses,
        measured: false,
        outputs: 1,
    }
}

const CASES: [Case; 6] = [
    build_case("small", 1000, 30, 3),
    Case {
        outputs: OUTPUTS.len(),
        ..build_case("class", 10_000, 300, 3)
    },
    build_case("ten-diagnoses", 10_000, 300, 10),
    Case {
        outputs: 2,
        ..build_case("crowd", 10_000, 10_000, 3)
    },
    Case {
        measured: true,
        ..build_case("measured-small", 1000, 30, 3)
    },
    Case {
        measured: true,
        ..build_case("measured-class", 10_000, 300, 3)
    },
];

fn main() {
    let args: Vec<String> = env::args().collect();
    if args.get(1).is_some_and(|first| first == "report") {
        return run_report(args);
    }
    // `cargo test --all-targets` runs this too, without `--bench`.
    if !args.iter().any(|arg| arg == "--bench") {
        return;
    }
    let filters: Vec<&String> = args[1..]
        .iter()
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    println!("case             logs  subjects  output  seconds  peak memory");
    for case in CASES {
        if filters.is_empty() || filters.iter().any(|name| *name == case.name) {
            let directory = case.write_logs();
            OUTPUTS[..case.outputs]
                .iter()
                .for_each(|output| case.measure_time(&directory, output));
        }
    }
}

/// Runs `dxpath report` in this child process, then prints its peak memory.
fn run_report(args: Vec<String>) {
    Cli::parse_from(args).run().unwrap();
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    match peak.and_then(|peak| peak.split_whitespace().next()?.parse::<u64>().ok()) {
        Some(kibibytes) => eprintln!("{} MiB", kibibytes / 1024),
        None => eprintln!("unavailable on this platform"),
    }
}

impl Case {
    fn write_logs(&self) -> PathBuf {
        let directory = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("reports")
            .join(self.name);
        fs::create_dir_all(directory.join("logs")).unwrap();
        let scenario = subjects::generate_scenario(self.diagnoses, TEST_COUNT, self.measured);
        (0..self.logs).into_par_iter().for_each(|seed| {
            let (path, subject_index) = (
                directory.join(format!("logs/{seed}.jsonl")),
                seed % self.subjects,
            );
            let subject = SimulatedSubject {
                tests: 10,
                ..SimulatedSubject::with_evidence_weight(0.4 + 0.1 * (subject_index % 9) as f64)
            };
            if !path.exists() {
                let mut log =
                    subject.simulate_session(&format!("s{subject_index:04}"), &scenario, seed);
                log.save(&path, OverwritePolicy::Keep).unwrap();
            }
        });
        directory
    }

    /// Prints the median time of `RUN_COUNT` runs.
    fn measure_time(&self, directory: &Path, output: &[&str]) {
        let run = |_| {
            let mut command = Command::new(env::current_exe().unwrap());
            command.args(["report", "logs"]).args(output);
            let start = Instant::now();
            let result = command
                .current_dir(directory)
                .stdout(Stdio::null())
                .output()
                .unwrap();
            let (elapsed, stderr) = (start.elapsed(), String::from_utf8(result.stderr).unwrap());
            assert!(result.status.success(), "{stderr}");
            (elapsed, stderr.lines().last().unwrap().to_owned())
        };
        let mut runs: Vec<_> = (0..RUN_COUNT).map(run).collect();
        runs.sort();
        let (elapsed, memory) = &runs[RUN_COUNT / 2];
        println!(
            "{:15} {:5} {:9}  {:6} {:8.2}  {memory}",
            self.name,
            self.logs,
            self.subjects,
            output.first().unwrap_or(&"tables"),
            elapsed.as_secs_f64()
        );
    }
}
