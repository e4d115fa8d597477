//! Arguments and helpers shared by the commands that run a session.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use jiff::Timestamp;

use super::output::{self, OutputFile, OutputFiles};
use crate::app::LocalWorkspace;
use crate::case::Case;
use crate::input;
use crate::scenario::Scenario;
use crate::session::{LogMetadata, LogStore, LogWriter, PracticeController, script};
use crate::text;
use crate::ui::CaseOptions;
use crate::ui::line::{Console, ExitReason, InputSource};
use crate::ui::tui::{practice, terminal};

#[derive(clap::Args)]
pub struct SessionArgs {
    #[command(flatten)]
    case: CaseOptions,
    /// Whose session it is [default: your login name]
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// Write the log to this file
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Replace the --log file if it exists
    #[arg(long, requires = "log")]
    force: bool,
}

impl SessionArgs {
    pub(crate) fn resolve_subject(&self) -> String {
        self.subject
            .clone()
            .unwrap_or_else(LogStore::get_login_name)
    }

    pub(crate) fn draw_case(&self, scenario: &str) -> anyhow::Result<Case> {
        let scenario = Scenario::open(scenario, None)?;
        Ok(Case::draw_patient(
            scenario,
            &self.case.get_selection(),
            self.case.get_mode(),
        )?)
    }

    /// A session that is not on disk yet.
    pub(crate) fn create_unsaved_session(&self, case: Case) -> PracticeController {
        let metadata = LogMetadata::for_practice(&self.resolve_subject(), Timestamp::now());
        PracticeController::new(LogWriter::new(metadata, vec![case]))
    }

    pub(crate) fn reserve_log_file<'a>(
        &'a self,
        inputs: &[&'a Path],
    ) -> anyhow::Result<Option<OutputFile<'a>>> {
        ensure!(
            self.log.as_deref() != Some(Path::new("-")),
            "--log must be a file, not `-`"
        );
        let claim = |path| OutputFiles::new(self.force, inputs.iter().copied()).reserve_log(path);
        self.log.as_deref().map(claim).transpose()
    }
}

/// Returns the script's display name and its text.
pub(crate) fn read_script(path: &Path) -> anyhow::Result<(String, String)> {
    let name = if path == Path::new("-") {
        "standard input".to_owned()
    } else {
        path.display().to_string()
    };
    Ok((name, input::read_text(path, script::MAX_SCRIPT_MEBIBYTES)?))
}

/// Calls `interact` with a line-mode console on standard input and output.
pub(crate) fn with_console<T>(interact: impl FnOnce(&mut Console) -> T) -> T {
    let source = if io::stdin().is_terminal() {
        InputSource::Interactive
    } else {
        InputSource::Pipe
    };
    let (mut input, mut output) = (io::stdin().lock(), io::stdout());
    interact(&mut Console::new(&mut input, &mut output, source))
}

/// Runs a practice session, on the full screen if there is a terminal.
pub(crate) fn run_practice(mut practice: PracticeController, plain: bool) -> anyhow::Result<()> {
    let recording = practice.log().recording();
    if !plain && terminal::is_available() {
        let case = recording.first_session().case().clone();
        let workspace = LocalWorkspace(LogStore {
            subject: recording.metadata.subject.clone(),
            ..LogStore::for_current_user()?
        });
        return Ok(terminal::run_screen(
            practice::create_play_screen(Box::new(practice), &case),
            workspace,
        )?);
    }
    let exit_reason = with_console(|console| console.run_session(&mut practice))?;
    if let Some(path) = practice.log().path() {
        output::print_message(match exit_reason {
            ExitReason::Finished => format!("The log is {}", path.display()),
            _ => format!(
                "To carry on: dxpath resume {}",
                text::quote_shell_argument(&path.to_string_lossy())
            ),
        });
    }
    Ok(())
}
