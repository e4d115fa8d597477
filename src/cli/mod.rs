//! The command line: one file for each subcommand.

mod check;
mod class;
mod completions;
mod exam;
mod fit;

mod import;
mod list;
mod man;
mod menu;
mod new;
pub(crate) mod output;
mod plan;
mod play;
mod progress;
mod rank;
mod replay;
mod report;
mod resume;
mod roster;
mod run;
mod schema;
mod serve;
mod session_runner;
mod sites;

use clap::{Parser, Subcommand};

/// Learn and examine diagnostic reasoning. With no command, opens the menu.
///
/// A teaching tool, not for patient care.
#[derive(Parser)]
#[command(name = "dxpath", version, max_term_width = 100, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

const EXAMPLES: &str = "Examples:
  dxpath                  practise, resume, replay or see your profile
  dxpath play thyroid     work one patient
  dxpath new -o my.toml   start a scenario of your own";

#[derive(Subcommand)]
enum Command {
    Play(play::Args),
    Resume(resume::Args),
    Run(run::Args),
    Rank(rank::Args),
    Plan(plan::Args),
    Check(check::Args),
    List(list::Args),
    New(new::Args),
    Replay(replay::Args),
    Report(report::Args),
    Exam(exam::Args),
    Class(class::Args),
    Serve(serve::Args),
    Fit(fit::Args),
    Import(import::Args),
    Sites(sites::Args),
    Schema(schema::Args),
    Completions(completions::Args),
    Man(man::Args),
}

/// The result of a command that has already printed its messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Success,
    Failure,
}

impl Cli {
    pub fn run(self) -> anyhow::Result<ExitStatus> {
        let Some(command) = self.command else {
            return menu::run();
        };
        match command {
            Command::Play(args) => play::run(args),
            Command::Resume(args) => resume::run(args),
            Command::Run(args) => run::run(args),
            Command::Rank(args) => rank::run(args),
            Command::Plan(args) => plan::run(args),
            Command::Check(args) => check::run(args),
            Command::List(args) => list::run(args),
            Command::New(args) => new::run(args),
            Command::Replay(args) => replay::run(args),
            Command::Report(args) => report::run(args),
            Command::Exam(args) => exam::run(args),
            Command::Class(args) => class::run(args),
            Command::Serve(args) => serve::run(args),
            Command::Fit(args) => fit::run(args),
            Command::Import(args) => import::run(args),
            Command::Sites(args) => sites::run(args),
            Command::Schema(args) => schema::run(args),
            Command::Completions(args) => completions::run(args),
            Command::Man(args) => man::run(args),
        }
    }
}
