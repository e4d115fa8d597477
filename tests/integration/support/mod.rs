//! A temporary directory in which to run the binary.

pub mod pty;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_dxpath");

/// A working directory, which contains the user's data directory as `data/`.
pub struct Sandbox(TempDir);

pub struct ProcessOutput {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read_file(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn build_command(&self, args: &[&str]) -> Command {
        self.build_program_command(BINARY, args)
    }

    /// Builds an `sh` command for `line`, with the binary on `PATH` as `dxpath`.
    #[cfg(unix)]
    pub fn build_shell_command(&self, line: &str) -> Command {
        let directory = Path::new(BINARY).parent().unwrap().display();
        let mut command = self.build_program_command("sh", &["-c", line]);
        command.env(
            "PATH",
            format!("{directory}:{}", std::env::var("PATH").unwrap()),
        );
        command
    }

    fn build_program_command(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(&self.0)
            .env("DXPATH_DATA", self.path("data"));
        command
    }

    pub fn run(&self, args: &[&str]) -> ProcessOutput {
        self.run_with_input(args, "")
    }

    pub fn run_with_input(&self, args: &[&str], input: &str) -> ProcessOutput {
        run_to_completion(self.build_command(args), input)
    }
}

/// Runs `command` until it exits, with `input` on standard input.
pub fn run_to_completion(mut command: Command, input: &str) -> ProcessOutput {
    command.stdin(Stdio::piped());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The process may exit before it has read all of `input`.
        scope.spawn(move || stdin.write_all(input.as_bytes()).ok());
        child.wait_with_output().unwrap()
    });
    ProcessOutput {
        status: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

impl ProcessOutput {
    /// Asserts success, and returns standard output.
    #[track_caller]
    pub fn expect_success(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Asserts exit status 1, and returns standard error.
    #[track_caller]
    pub fn expect_failure(self) -> String {
        assert_eq!(self.status, Some(1), "{}{}", self.stdout, self.stderr);
        self.stderr
    }

    #[track_caller]
    pub fn expect_json(self) -> serde_json::Value {
        serde_json::from_str(&self.expect_success()).unwrap()
    }
}

/// Returns the absolute path of a project file, such as `tests/fixtures/neck.toml`.
pub fn get_project_path(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    path.to_str().unwrap().to_owned()
}

/// Returns the absolute path of a public data set or reference file that the project does not ship.
/// Tests that need one are `#[ignore]`d, and `.ci/run` runs them.
pub fn get_shared_path(name: &str) -> String {
    let directory =
        std::env::var("DXPATH_SHARED").unwrap_or_else(|_| get_project_path("../shared"));
    format!("{directory}/{name}")
}

#[track_caller]
pub fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected `{expected}` in:\n{text}");
}
