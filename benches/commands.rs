//! Times every command of the binary, on a typical input and on one ten times the size.
//!
//! `cargo bench --bench commands`. The inputs remain in `target/tmp/commands-*`.

mod support;

use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use dxpath::text::{Column, Table, format_measure};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

const RUN_COUNT: usize = 5;
const SCALES: [usize; 2] = [1, 10];

/// Run in order, since some read the output of earlier ones. `#` is the run index.
const COMMANDS: [&str; 19] = [
    "list",
    "new scenario.toml -o copy#.toml",
    "check scenario.toml",
    "rank scenario.toml --observe t1=positive",
    "run scenario.toml steps.txt --seed 1",
    "play scenario.toml --seed 1 --log played#.jsonl < steps.txt",
    "check played#.jsonl",
    "replay played#.jsonl --plain",
    "replay played#.jsonl --cast played#.cast",
    "report played#.jsonl --html report#.html",
    "exam check exam.toml",
    "exam take exam.toml --candidate c# --logs logs --script answers.txt",
    "exam grade exam.toml --logs logs",
    "class init class# roster.csv",
    "class code class# --all",
    "class watch class# --once",
    "fit records.csv --diagnosis dx -o fitted#.toml",
    "import network.bif --diagnosis n0 --tests all -o imported#.toml",
    "sites records.csv --site clinic --response dx",
];

fn main() {
    let directories = SCALES.map(write_inputs);
    let mut table = Table::new([
        Column::left("command"),
        Column::right("usual, ms"),
        Column::right("tenfold, ms"),
    ]);
    for command in COMMANDS {
        let times = directories
            .iter()
            .map(|directory| measure_median_seconds(directory, command));
        let times = times.map(|seconds| format_measure(1e3 * seconds, 1));
        table.add_row([command.replace('#', "")].into_iter().chain(times));
    }
    print!("{table}");
}

fn measure_median_seconds(directory: &Path, command: &str) -> f64 {
    let time = |run: usize| {
        let line = command.replace('#', &run.to_string());
        let (words, input) = match line.split_once(" < ") {
            Some((words, file)) => (words, File::open(directory.join(file)).unwrap().into()),
            None => (&*line, Stdio::null()),
        };
        let start_time = Instant::now();
        let output = Command::new(env!("CARGO_BIN_EXE_dxpath"))
            .args(words.split(' '))
            .current_dir(directory)
            .env("DXPATH_DATA", directory)
            .stdin(input)
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{line}: {stderr}");
        start_time.elapsed().as_secs_f64()
    };
    let mut times: Vec<f64> = (0..RUN_COUNT).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[RUN_COUNT / 2]
}

fn write_inputs(scale: usize) -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("commands-{scale}"));
    let _ = fs::remove_dir_all(&directory);
    fs::create_dir_all(&directory).unwrap();
    let rng = &mut ChaCha8Rng::seed_from_u64(scale as u64);
    let case =
        |max_count| format!("[[case]]\nscenario = 'scenario.toml'\nmax_tests = {max_count}\n");
    let five_cases: String = (6..11).map(case).collect();
    let students = (0..100 * scale).map(|id| format!("s{id},Student {id}\n"));
    let files = [
        (
            "scenario.toml",
            generate_scenario(3 * scale, 30 * scale, rng),
        ),
        ("steps.txt", generate_script(10 * scale)),
        (
            "exam.toml",
            format!("title = 'Exam'\n{}", five_cases.repeat(scale)),
        ),
        ("answers.txt", generate_script(6).repeat(5 * scale)),
        (
            "roster.csv",
            format!("id,name\n{}", String::from_iter(students)),
        ),
        (
            "records.csv",
            generate_records(500 * scale, 20 * scale, rng),
        ),
        ("network.bif", generate_network(50 * scale, rng)),
    ];
    for (name, text) in files {
        fs::write(directory.join(name), text).unwrap();
    }
    directory
}

/// One test in five is a measurement.
fn generate_scenario(diagnoses: usize, tests: usize, rng: &mut ChaCha8Rng) -> String {
    support::generate_independent_scenario(diagnoses, tests, |test| {
        let x: f64 = rng.random_range(0.05..0.95);
        match test % 5 {
            0 => ("normal", format!("{{ mean = {x:.3}, sd = 0.4 }}")),
            _ => ("positive", format!("{x:.3}")),
        }
    })
}

fn generate_script(steps: usize) -> String {
    let step = |test: usize| format!("test t{test}\nbelief d0={}%\n", 10 + test * 37 % 80);
    (0..steps).map(step).collect::<String>() + "diagnose d0\n"
}

/// Three diagnoses, with five correlated measurements and five findings.
fn generate_records(patients: usize, clinics: usize, rng: &mut ChaCha8Rng) -> String {
    let mut text = "dx,clinic,m0,f0,m1,f1,m2,f2,m3,f3,m4,f4\n".to_owned();
    for patient in 0..patients {
        let (diagnosis, severity): (u32, f64) = (rng.random_range(0..3), rng.random());
        write!(text, "d{diagnosis},c{}", patient % clinics).unwrap();
        for column in 0..5 {
            let shift = f64::from((diagnosis + column) % 3) / 4.0;
            let value = shift + severity + rng.random::<f64>();
            let finding = if rng.random_bool(0.2 + shift) {
                "yes"
            } else {
                "no"
            };
            write!(text, ",{value:.2},{finding}").unwrap();
        }
        text.push('\n');
    }
    text
}

/// Each node depends on the diagnosis and on one earlier node.
fn generate_network(nodes: usize, rng: &mut ChaCha8Rng) -> String {
    let variable = |node| format!("variable n{node} {{ type discrete [ 2 ] {{ a, b }}; }}\n");
    let mut text = "network n {}\n".to_owned() + &(0..nodes).map(variable).collect::<String>();
    text += "probability ( n0 ) { table 0.3, 0.7; }\nprobability ( n1 ) { table 0.5, 0.5; }\n";
    for node in 2..nodes {
        let parent = rng.random_range(1..node);
        writeln!(text, "probability ( n{node} | n0, n{parent} ) {{").unwrap();
        for states in ["a, a", "a, b", "b, a", "b, b"] {
            let probability: f64 = rng.random_range(0.05..0.95);
            writeln!(text, "({states}) {probability}, {};", 1.0 - probability).unwrap();
        }
        text += "}\n";
    }
    text
}
