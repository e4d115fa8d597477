//! The errors that a screen may show.

use crate::app::UserError;
use crate::belief::ParseBeliefError;
use crate::input::SourceErrors;
use crate::learning::DrillError;
use crate::session::{CommandError, FeedbackWithheld};

/// An error whose message any user may read. There is no blanket conversion, so that `?` cannot
/// disclose a path or an exam's contents.
#[derive(Debug, thiserror::Error)]
pub enum ScreenError {
    #[error(transparent)]
    Command(#[from] CommandError),
    #[error("{0}. Earlier answers are safe; try again")]
    NotSaved(CommandError),
    #[error(transparent)]
    Belief(#[from] ParseBeliefError),
    #[error(transparent)]
    App(#[from] UserError),
    #[error("{0}; press r to resume it")]
    NotReplayable(FeedbackWithheld),
    #[error("no other session has this patient; take over in a replay to make one")]
    NoOverlay,
    #[error("there are no scenarios to practise on yet")]
    NoScenarios,
    #[error(transparent)]
    Drill(#[from] DrillError),
    #[error(transparent)]
    InvalidTutorial(SourceErrors),
}
