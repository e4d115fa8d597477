//! `dxpath class`

mod exam_actions;
mod students;
mod watch;

use std::path::PathBuf;

use anyhow::Context;
use clap::Subcommand;

use super::ExitStatus;
use crate::class::Class;
use crate::server;

/// Make a class, manage its students, and run its exams
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath class init year3 roster.csv
  dxpath class open year3 spring
  dxpath class watch year3
  dxpath class extend year3 spring 10 ana")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Students(students::Command),
    #[command(flatten)]
    ExamActions(exam_actions::Command),
    Watch(watch::Args),
    /// Serve one student on this terminal or pipe, as the ForceCommand of your own sshd
    #[command(
        after_help = "The student's command is read from SSH_ORIGINAL_COMMAND. No code is asked for.

Examples:
  dxpath class attend /srv/dxpath/year3 ana"
    )]
    Attend {
        #[command(flatten)]
        directory: ClassDirectoryArg,
        /// The student [default: whoever ran this through sudo]
        id: Option<String>,
    },
}

#[derive(clap::Args)]
struct ClassDirectoryArg {
    /// The class directory
    dir: PathBuf,
}

impl ClassDirectoryArg {
    fn open_class(&self) -> anyhow::Result<Class> {
        Ok(Class::open_as_owner(&self.dir)?)
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    match args.command {
        Command::Students(command) => students::run(command)?,
        Command::ExamActions(command) => exam_actions::run(command)?,
        Command::Watch(args) => watch::run(args)?,
        Command::Attend { directory, id } => {
            let id = id.or_else(|| std::env::var("SUDO_USER").ok());
            let id = id.context("give the student's id after the class directory")?;
            if !server::serve_stdio(&directory.dir, &id)? {
                return Ok(ExitStatus::Failure);
            }
        }
    }
    Ok(ExitStatus::Success)
}
