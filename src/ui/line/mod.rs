//! Line mode, for screen readers, dumb terminals and pipes.
//!
//! It prints whole lines and no escape codes. Every line starts with words of its own, so no text
//! from a scenario can pass for the `saved` that confirms an answer.

mod debrief;
mod decision;
mod describe;
pub(crate) mod exam;
mod format;
pub(crate) mod listing;
mod query;
pub(crate) mod transcript;

use std::io::{self, BufRead, Read, Write};

use jiff::Timestamp;

use crate::session::script::{self, MAX_LINE_BYTES, ParseLineError, ScriptLine};
use crate::session::{Command, CommandError, Phase, SessionController};
use crate::{input, text};

/// Where input lines come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputSource {
    /// Someone at a terminal, who reads each reply before going on.
    Interactive,
    Pipe,
}

#[derive(Debug)]
pub enum ExitReason {
    /// There is nothing more to answer.
    Finished,
    /// The input ended, or had `quit`, before the session finished.
    Quit,
    /// Where answers are final, piped input stops at a rejected line, since later lines would apply
    /// to the wrong step.
    Rejected { line: usize, error: CommandError },
}

/// The rejection that ended line mode.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("{0}")]
    BeforeInput(CommandError),
    #[error("line {line}: {error}")]
    AtLine { line: usize, error: CommandError },
}

impl ExitReason {
    /// Converts a rejection to an error, with its line number if it has one.
    pub(crate) fn into_result(self) -> Result<(), InputError> {
        match self {
            Self::Finished | Self::Quit => Ok(()),
            Self::Rejected { line: 0, error } => Err(InputError::BeforeInput(error)),
            Self::Rejected { line, error } => Err(InputError::AtLine { line, error }),
        }
    }
}

/// The input and output of line mode.
pub struct Console<'a> {
    input: &'a mut dyn BufRead,
    output: &'a mut dyn Write,
    pub source: InputSource,
    lines_read: usize,
}

impl<'a> Console<'a> {
    pub fn new(input: &'a mut dyn BufRead, output: &'a mut dyn Write, source: InputSource) -> Self {
        Self {
            input,
            output,
            source,
            lines_read: 0,
        }
    }

    pub(crate) fn write_lines(
        &mut self,
        lines: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> io::Result<()> {
        let lines = lines.into_iter();
        let block: String = lines
            .map(|line| text::sanitize_line(line.as_ref()).into_owned() + "\n")
            .collect();
        self.output.write_all(block.as_bytes())?;
        self.output.flush()
    }

    /// Returns the next line, or `None` at the end of the input.
    pub(crate) fn read_line(&mut self) -> io::Result<Option<Result<String, ParseLineError>>> {
        let mut bytes = Vec::new();
        let limit = MAX_LINE_BYTES as u64 + 2;
        if (&mut self.input)
            .take(limit)
            .read_until(b'\n', &mut bytes)?
            == 0
        {
            return Ok(None);
        }
        if bytes.len() as u64 == limit && !bytes.ends_with(b"\n") {
            let reason = format!("a line is longer than {} KiB", MAX_LINE_BYTES / 1024);
            return Err(io::Error::new(io::ErrorKind::InvalidData, reason));
        }
        self.lines_read += 1;
        let line = input::decode_text("", &bytes).map_err(|_| ParseLineError::InvalidEncoding);
        Ok(Some(line))
    }

    /// Reads commands until the session finishes or the input ends.
    pub(crate) fn run_session(
        &mut self,
        controller: &mut dyn SessionController,
    ) -> io::Result<ExitReason> {
        controller.tick(Timestamp::now());
        self.write_lines(describe::format_status(
            &controller.get_view().to_blocking(),
        ))?;
        while controller.get_view().get_phase() != Phase::Finished {
            let Some(input) = self.read_line()? else {
                return Ok(ExitReason::Quit);
            };
            controller.tick(Timestamp::now());
            let reply =
                match input.and_then(|input| script::parse_line(&input, &controller.get_view())) {
                    Ok(ScriptLine::Quit) => return Ok(ExitReason::Quit),
                    Ok(ScriptLine::Blank) => Ok(Vec::new()),
                    Ok(ScriptLine::Query(query)) => Ok(query::answer_query(
                        query,
                        &controller.get_view().to_blocking(),
                    )),
                    Ok(ScriptLine::Case(number)) => switch_case(controller, number),
                    Ok(ScriptLine::Command(command)) => self.submit_command(controller, command),
                    Err(error) => Err(error.into()),
                };
            match reply {
                Ok(lines) => self.write_lines(lines)?,
                Err(error) => {
                    self.write_lines([format!("refused: {error}")])?;
                    let is_final = controller.get_view().answers_are_final();
                    if matches!(error, CommandError::Closed(_))
                        || is_final && self.source == InputSource::Pipe
                    {
                        let line = self.lines_read;
                        return Ok(ExitReason::Rejected { line, error });
                    }
                }
            }
        }
        Ok(ExitReason::Finished)
    }

    fn submit_command(
        &self,
        controller: &mut dyn SessionController,
        command: Command,
    ) -> Result<Vec<String>, CommandError> {
        let view = controller.get_view();
        let skips_initial_belief =
            !matches!(command, Command::StateBelief(_)) && format::needs_initial_belief(&view);
        if skips_initial_belief && self.source == InputSource::Interactive {
            return Err(CommandError::OpeningBeliefRequired);
        }
        let mut lines = vec![format!(
            "saved: {}",
            describe::format_command(&command, &view)
        )];
        let case = view.context.case_progress;
        controller.submit_command(command.clone(), Timestamp::now())?;
        let view = controller.get_view().to_blocking();
        if view.context.case_progress != case && view.get_phase() != Phase::Finished {
            lines.extend(describe::format_status(&view));
        } else {
            lines.extend(describe::format_response(&command, &view));
        }
        Ok(lines)
    }
}

fn switch_case(
    controller: &mut dyn SessionController,
    number: usize,
) -> Result<Vec<String>, CommandError> {
    let before = controller.get_view().context.case_progress;
    controller.select_case(number)?;
    let view = controller.get_view().to_blocking();
    if view.context.case_progress == before {
        return Ok(Vec::new());
    }
    Ok(describe::format_status(&view))
}
