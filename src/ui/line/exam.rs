//! An exam in line mode: the instructions, the attempt, and then the receipt or the feedback.

use std::io;

use jiff::Timestamp;

use super::{Console, ExitReason, InputSource};
use crate::app::{ExamFlow, ExamPage, ExamStage, UserError};
use crate::exam::AttemptState;
use crate::input::names;
use crate::presentation::Document;
use crate::presentation::exam::{describe_conclusion, describe_instructions};
use crate::report::terminal::render_topics;
use crate::session::CommandError;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Console(#[from] io::Error),
    #[error(transparent)]
    Exam(#[from] UserError),
}

/// An error that prevents the attempt is printed, and returned as a rejection of line 0.
pub(crate) fn run_exam(mut flow: ExamFlow, console: &mut Console) -> io::Result<ExitReason> {
    match run_stages(&mut flow, console) {
        Ok(exit_reason) => Ok(exit_reason),
        Err(Error::Console(error)) => Err(error),
        Err(Error::Exam(error)) => reject_line(console, 0, error.to_string()),
    }
}

fn run_stages(flow: &mut ExamFlow, console: &mut Console) -> Result<ExitReason, Error> {
    let mut attempt = loop {
        let page = flow.load_page(Timestamp::now())?;
        match &page.stage {
            ExamStage::Ready(instructions) => {
                if !confirm_start(
                    console,
                    &page.status.title,
                    &describe_instructions(instructions),
                )? {
                    return Ok(ExitReason::Quit);
                }
            }
            ExamStage::Over(_) => {
                console.write_lines(format_conclusion(flow, &page))?;
                if page.status.released && !flow.is_mock() {
                    return Ok(ExitReason::Finished);
                }
                return Ok(reject_remaining_input(console)?);
            }
            ExamStage::Running(_) | ExamStage::Unavailable => {}
        }
        match flow.start_or_resume(Timestamp::now()) {
            Err(UserError::ExamChanged) => console.write_lines([
                "The exam was changed while you were reading, and has not started.",
            ])?,
            result => break result?,
        }
    };
    if console.source == InputSource::Pipe {
        console.write_lines(attempt.require_case_numbers())?;
    }
    let exit_reason = console.run_session(&mut attempt)?;
    drop(attempt);

    let page = flow.load_page(Timestamp::now())?;
    if !page.status.is_over() {
        let timer_note = (page.status.deadline).map_or("", |_| ", and its clock runs on");
        console.write_lines([format!(
            "The attempt is unfinished{timer_note}. Come back to carry on from this step."
        )])?;
        return Ok(exit_reason);
    }
    console.write_lines(format_conclusion(flow, &page))?;
    let was_interrupted = page.status.state == AttemptState::Expired && !page.status.released;
    match exit_reason {
        ExitReason::Finished if was_interrupted => Ok(reject_remaining_input(console)?),
        exit_reason => Ok(exit_reason),
    }
}

/// Prints `instructions`, and returns whether the candidate chose to start. A pipe always does.
fn confirm_start(console: &mut Console, title: &str, instructions: &Document) -> io::Result<bool> {
    console.write_lines(
        [
            vec![format!("Exam: {title}")],
            format_document(instructions),
        ]
        .concat(),
    )?;
    while console.source == InputSource::Interactive {
        console.write_lines(["Type `start` to begin, or `quit` to leave it for later."])?;
        match read_folded_line(console)?.as_deref() {
            Some("start") => break,
            Some("quit") | None => return Ok(false),
            Some(_) => {}
        }
    }
    Ok(true)
}

fn read_folded_line(console: &mut Console) -> io::Result<Option<String>> {
    Ok((console.read_line()?).map(|line| names::fold_name(&line.unwrap_or_default())))
}

/// Rejects piped answers after the end of the attempt, so that they do not appear to be saved.
fn reject_remaining_input(console: &mut Console) -> io::Result<ExitReason> {
    while console.source == InputSource::Pipe
        && let Some(line) = read_folded_line(console)?
        && line != "quit"
    {
        if !line.is_empty() && !line.starts_with('#') {
            let reason = "this attempt is over, and its answers are final";
            return reject_line(console, console.lines_read, reason.to_owned());
        }
    }
    Ok(ExitReason::Finished)
}

fn reject_line(console: &mut Console, line: usize, reason: String) -> io::Result<ExitReason> {
    console.write_lines([format!("refused: {reason}")])?;
    let error = CommandError::Closed(reason);
    Ok(ExitReason::Rejected { line, error })
}

/// Returns the feedback and the receipt, or nothing unless the attempt is over.
pub(crate) fn format_conclusion(flow: &ExamFlow, page: &ExamPage) -> Vec<String> {
    let ExamStage::Over(conclusion) = &page.stage else {
        return Vec::new();
    };
    let mut lines = format_document(&describe_conclusion(conclusion));
    if flow.offers_new_attempt(&page.status) {
        lines.push("For another attempt, add `--new` to the command.".to_owned());
    }
    lines
}

/// Indents the text under each heading, so that an examiner's text cannot imitate a confirmation.
pub(crate) fn format_document(document: &Document) -> Vec<String> {
    let mut lines = Vec::new();
    for (heading, body) in render_topics(document) {
        lines.push(heading);
        lines.extend(body.lines().map(|line| format!("  {line}")));
    }
    lines
}
