//! Running a script on an attempt that may already hold its first answers.

use jiff::Timestamp;

use super::controller::{Attempt, CASE_NUMBER_REQUIRED_MESSAGE, validate_case_selection};
use crate::session::script::{self, ScriptError};
use crate::session::{Command, CommandError, Session, SessionController, View};

/// Compares commands with the saved answers, and submits only those that follow them.
struct ScriptResumer<'a> {
    attempt: &'a mut Attempt,
    /// The cases as they stood at this point of the script, which is what its lines refer to.
    sessions: Vec<Session>,
    case_index: usize,
    /// The script has said which case this is.
    is_case_selected: bool,
    /// The number of commands processed.
    command_count: usize,
}

impl Attempt {
    /// Skips the lines that match saved answers, and fails at one that differs.
    pub(crate) fn run_script(&mut self, name: &str, text: &str) -> Result<(), ScriptError> {
        let reset_session = |session: &Session| Session::new(session.case().clone());
        let mut resumer = ScriptResumer {
            sessions: self
                .recording()
                .sessions
                .iter()
                .map(reset_session)
                .collect(),
            case_index: self.settings().order[0],
            is_case_selected: false,
            command_count: 0,
            attempt: self,
        };
        script::run_script(&mut resumer, name, text)
    }
}

impl ScriptResumer<'_> {
    fn needs_case_number(&self) -> bool {
        self.attempt.settings().shuffled && self.sessions.len() > 1 && !self.is_case_selected
    }
}

impl SessionController for ScriptResumer<'_> {
    fn get_view(&self) -> View<'_> {
        self.attempt
            .build_view(&self.sessions[self.case_index], self.case_index)
    }

    fn submit_command(&mut self, command: Command, now: Timestamp) -> Result<(), CommandError> {
        let reject = |reason: &str| Err(CommandError::Invalid(reason.to_owned()));
        if self.needs_case_number() {
            return reject(CASE_NUMBER_REQUIRED_MESSAGE);
        }
        match self.attempt.recording().commands.get(self.command_count) {
            Some(saved) if saved.case == self.case_index && saved.command == command => {}
            Some(_) => return reject("this differs from the answer already saved, which is final"),
            None => {
                self.attempt.set_case_index(self.case_index);
                self.attempt.submit_command(command.clone(), now)?;
            }
        }
        self.is_case_selected = !matches!(command, Command::Diagnose(_) | Command::Act(_));
        self.sessions[self.case_index].execute_command(command)?;
        self.command_count += 1;
        self.case_index = self
            .attempt
            .settings()
            .find_next_case(&self.sessions, self.case_index);
        Ok(())
    }

    fn select_case(&mut self, number: usize) -> Result<(), CommandError> {
        self.case_index = validate_case_selection(&self.sessions, self.case_index, number)?;
        self.is_case_selected = true;
        Ok(())
    }
}
