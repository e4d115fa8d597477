//! `dxpath man`

use std::io::{self, Write};

use clap::CommandFactory;
use clap_mangen::Man;

use super::{Cli, ExitStatus};

/// Print the manual page, which covers every command
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath man | man -l -
  dxpath man > ~/.local/share/man/man1/dxpath.1")]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<ExitStatus> {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    let mut page = Vec::new();
    let man = Man::new(program.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    writeln!(page, ".SH COMMANDS")?;
    render_subcommands(&program, &mut page)?;
    io::stdout().write_all(&page)?;
    Ok(ExitStatus::Success)
}

/// One page holds them all, where clap_mangen would refer to a page for each.
fn render_subcommands(parent: &clap::Command, page: &mut Vec<u8>) -> io::Result<()> {
    use clap_mangen::roff::{Roff, roman};
    for command in parent
        .get_subcommands()
        .filter(|command| !command.is_hide_set())
    {
        let help = command
            .clone()
            .term_width(72)
            .render_long_help()
            .to_string();
        Roff::new()
            .control("SS", command.get_bin_name())
            .control("nf", [])
            .text([roman(help)])
            .control("fi", [])
            .to_writer(page)?;
        render_subcommands(command, page)?;
    }
    Ok(())
}
