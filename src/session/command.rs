//! The commands that change a session, and the reasons to reject one.

use std::io;

use crate::belief::{Belief, ParseBeliefError};
use crate::case::OrderError;
use crate::input::names::LookupError;

/// The longest line of a script or of line mode, in bytes.
pub(crate) const MAX_LINE_BYTES: usize = 256 * 1024;

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    /// The opening belief, or the answer to the test just ordered.
    StateBelief(Belief),
    OrderTest(usize),
    /// Shows where each result of a test would lead, which marks the step as assisted.
    Preview(usize),
    /// Reverts the last belief or test.
    Undo,
    /// Ends the case, with the action that is best if this diagnosis is certain, if there is one.
    Diagnose(usize),
    /// Ends the case with this action.
    Act(usize),
}

/// Why a command changed nothing.
#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error("this case has already ended")]
    CaseFinished,
    #[error("a belief needs {expected} probabilities, one for each diagnosis; got {actual}")]
    BeliefLength { expected: usize, actual: usize },
    #[error("this belief is already stated: order a test, or {ending_keyword}")]
    BeliefAlreadyStated { ending_keyword: &'static str },
    #[error("first state your opening belief")]
    OpeningBeliefRequired,
    #[error("first state your belief after `{test_id}`")]
    BeliefRequired { test_id: String },
    #[error("previews and undo are only for practice")]
    PracticeOnly,
    #[error("there is nothing to undo")]
    NothingToUndo,
    #[error("there is no {kind} with index {index}")]
    IndexOutOfRange { kind: &'static str, index: usize },
    #[error("this session has only one case, so there is no case {number}")]
    SingleCase { number: usize },
    #[error("an exam cannot be taken over")]
    ExamFork,
    #[error(transparent)]
    Withheld(#[from] FeedbackWithheld),
    #[error(transparent)]
    Order(#[from] OrderError),
    #[error(transparent)]
    Parse(#[from] ParseLineError),
    /// A controller's own reason, such as an exam's.
    #[error("{0}")]
    Invalid(String),
    /// The same command may be submitted again.
    #[error("the answer was not saved: {0}")]
    NotSaved(io::Error),
    /// The controller accepts no further command, as after a deadline.
    #[error("{0}")]
    Closed(String),
}

#[derive(Debug, thiserror::Error)]
#[error("a blind session shows nothing until it is finished")]
pub struct FeedbackWithheld;

/// Why a line of a script or of line mode is not a command.
#[derive(Debug, thiserror::Error)]
pub enum ParseLineError {
    #[error("the line is longer than the limit of {} KiB", MAX_LINE_BYTES / 1024)]
    TooLong,
    #[error("the line is not UTF-8 text")]
    InvalidEncoding,
    #[error("lines end with a bare carriage return; end each with a line feed")]
    BareCarriageReturn,
    #[error("to state a belief, type `belief {line}`")]
    MissingBeliefKeyword { line: String },
    #[error("`{keyword}` needs {expected}")]
    MissingArgument {
        keyword: &'static str,
        expected: &'static str,
    },
    #[error("`{keyword}` takes nothing after it")]
    UnexpectedArgument { keyword: &'static str },
    #[error("`{keyword}` needs a scenario with actions; end this case with `diagnose ID`")]
    NoActions { keyword: &'static str },
    #[error(transparent)]
    Lookup(#[from] LookupError),
    #[error(transparent)]
    Belief(#[from] ParseBeliefError),
}
