//! `dxpath completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, ExitStatus, output};

/// Print tab completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath completions bash > ~/.local/share/bash-completion/completions/dxpath
  dxpath completions fish > ~/.config/fish/completions/dxpath.fish")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    // clap_complete panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "dxpath", &mut script);
    output::print_result(String::from_utf8(script)?)?;
    Ok(ExitStatus::Success)
}
