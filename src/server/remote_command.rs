//! The commands that a student may run over SSH. None of them names a file.

use clap::{Parser, Subcommand};

use super::limits::MAX_COMMAND_BYTES;
use crate::app::PracticeRequest;
use crate::ui::CaseOptions;

/// Practise and take exams. With no command, opens the menu or returns you to where you were.
#[derive(Debug, Parser)]
#[command(bin_name = "ssh ID@HOST", no_binary_name = true, term_width = 80)]
#[command(after_help = "A command gets the full screen only with `ssh -t`.")]
pub struct RemoteArgs {
    #[command(subcommand)]
    pub command: Option<RemoteCommand>,
    /// Line mode, for screen readers; chosen by itself when there is no terminal
    #[arg(long, global = true)]
    pub plain: bool,
}

#[derive(Debug, Subcommand)]
pub enum RemoteCommand {
    /// Show the scenarios and exams on offer
    List,
    /// Work one patient, or return to the one at which your connection was lost
    Play(PlayArgs),
    /// Carry on your latest unfinished practice
    Resume,
    /// Take an exam, resume it, or read its feedback
    Exam {
        /// A name from `list`
        name: String,
        /// Start another attempt at a mock exam that you have finished
        #[arg(long)]
        new: bool,
    },
    /// Take the mock exam, resume it, or read its feedback
    Mock {
        /// Start another attempt if you have finished one
        #[arg(long)]
        new: bool,
    },
    /// List your past sessions, or read one through
    Replay {
        /// A number from that list
        number: Option<usize>,
    },
    /// Show your profile
    Profile,
}

#[derive(Debug, clap::Args)]
pub struct PlayArgs {
    /// A name from `list`
    pub scenario: String,
    #[command(flatten)]
    pub case: CaseOptions,
    /// Start afresh even if your last connection was lost in this scenario
    #[arg(long)]
    pub new: bool,
}

impl From<PlayArgs> for PracticeRequest {
    fn from(args: PlayArgs) -> Self {
        Self {
            scenario: args.scenario,
            selection: args.case.get_selection(),
            mode: args.case.get_mode(),
            is_new: args.new,
        }
    }
}

impl RemoteArgs {
    pub(crate) fn parse_command_line(command: &[u8]) -> Result<Self, clap::Error> {
        let invalid =
            |reason: String| clap::Error::raw(clap::error::ErrorKind::InvalidValue, reason + "\n");
        if command.len() > MAX_COMMAND_BYTES {
            return Err(invalid(format!(
                "a command has at most {MAX_COMMAND_BYTES} bytes, got {}",
                command.len()
            )));
        }
        let words = shell_words::split(&String::from_utf8_lossy(command));
        let mut words = words.map_err(|error| invalid(error.to_string()))?;
        // Students copy commands from the manual.
        if words.first().is_some_and(|word| word == "dxpath") {
            words.remove(0);
        }
        Self::try_parse_from(words)
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    /// `play` shares options with the local command, where one that names a file would be harmless.
    #[test]
    fn play_exposes_only_safe_options() {
        let request = RemoteArgs::command();
        let play = request.find_subcommand("play").unwrap();
        let options: Vec<&str> = play
            .get_arguments()
            .filter_map(clap::Arg::get_long)
            .collect();
        assert_eq!(options, ["patient", "seed", "site", "blind", "new"]);
    }
}
