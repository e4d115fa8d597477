//! A decoded log, with every measure recomputed.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::Value;

use super::command::{Command, CommandError, FeedbackWithheld};
use super::error::DecodeError;
use super::event::Event;
use super::log_header::{LogMetadata, SessionLogFormat};
use super::measure_check::{self, Mismatch};
use super::state_machine::{Ending, Phase, Session, StateChange};
use super::stored_outcome::deserialize_outcome;
use crate::case::{Case, Mode};
use crate::input;
use crate::scenario::ScenarioCache;
use crate::storage::{self, Format, JournalContents};

/// Version 1 logs of many listed patients pass this size, and take thrice it to parse. They are
/// read one at a time, which bounds a server's memory when a class's attempts all end at once.
const MAX_CONCURRENT_READ_BYTES: u64 = 4 << 20;
static LARGE_READ_LOCK: Mutex<()> = Mutex::new(());

#[derive(Clone)]
pub struct Recording {
    /// Random, and the same in every copy of the log.
    pub id: String,
    pub metadata: LogMetadata,
    /// One for practice; one for each case of an exam.
    pub sessions: Vec<Session>,
    /// Every accepted command, in order.
    pub commands: Vec<RecordedCommand>,
    /// The events that only `exam` decodes.
    pub exam_events: Vec<(Timestamp, Value)>,
    /// Recorded measures that differ from the recomputed ones, then altered or removed lines.
    pub mismatches: Vec<Mismatch>,
    /// False for a version 1 log, in which only the measures can be verified.
    pub has_digests: bool,
    last_event_time: Timestamp,
}

#[derive(Clone, Debug)]
pub struct RecordedCommand {
    /// An index into `sessions`.
    pub case: usize,
    pub timestamp: Timestamp,
    /// The time since the previous event, excluding breaks.
    pub elapsed: Duration,
    pub command: Command,
}

/// The state of a session after one command.
#[derive(Clone)]
pub struct ReplayFrame {
    pub session: Session,
    /// `None` in the first frame.
    pub last_command: Option<RecordedCommand>,
}

impl Recording {
    pub(super) fn new(id: String, metadata: LogMetadata, cases: Vec<Arc<Case>>) -> Self {
        Self {
            id,
            last_event_time: metadata.started,
            metadata,
            sessions: cases.into_iter().map(Session::new).collect(),
            commands: Vec::new(),
            exam_events: Vec::new(),
            mismatches: Vec::new(),
            has_digests: true,
        }
    }

    pub fn read(path: &Path, scenario_cache: &ScenarioCache) -> Result<Self, storage::Error> {
        let is_large = path
            .metadata()
            .is_ok_and(|metadata| metadata.len() > MAX_CONCURRENT_READ_BYTES);
        let _guard = is_large.then(|| LARGE_READ_LOCK.lock());
        Self::from_contents(path, storage::read_journal(path)?, scenario_cache)
    }

    /// Returns the number of the log's last line if it is truncated, and so ignored by readers.
    pub(crate) fn find_truncated_line(path: &Path) -> Result<Option<usize>, storage::Error> {
        // Lines are counted first, so that a concurrent append is not reported as truncation.
        let bytes = input::read_bytes(path, storage::MAX_JOURNAL_MEBIBYTES)?;
        let lines = bytes.trim_ascii_end().split(|&byte| byte == b'\n').count();
        let entries = storage::read_journal::<SessionLogFormat>(path)?.entries;
        let last_complete_line = entries.last().map_or(1, |entry| entry.line);
        Ok((lines > last_complete_line).then_some(lines))
    }

    pub(super) fn from_contents(
        path: &Path,
        contents: JournalContents<SessionLogFormat>,
        scenario_cache: &ScenarioCache,
    ) -> Result<Self, storage::Error> {
        let corruption_error = |line, cause: DecodeError| storage::Error::Corrupted {
            path: path.to_owned(),
            line,
            cause: cause.to_string(),
        };
        let unpacked = contents.header.decode(scenario_cache);
        let (id, metadata, cases) = unpacked.map_err(|cause| corruption_error(1, cause))?;
        let mut recording = Self::new(id, metadata, cases);
        recording.commands.reserve(contents.entries.len());
        for entry in contents.entries {
            let result = recording.replay_event(entry.event, entry.timestamp, entry.line);
            result.map_err(|cause| corruption_error(entry.line, cause))?;
        }
        if recording.check_reviewable().is_err() {
            recording.mismatches.iter_mut().for_each(Mismatch::redact);
        }
        let alterations = contents.alterations.into_iter();
        recording
            .mismatches
            .extend(alterations.map(Mismatch::Altered));
        recording.has_digests = SessionLogFormat::has_digests(contents.version);
        Ok(recording)
    }

    /// Fails for a blind session that can still be resumed. Replays, casts, forks, profiles and
    /// reports all call it, since each would reveal the feedback.
    pub(crate) fn check_reviewable(&self) -> Result<(), FeedbackWithheld> {
        let is_withheld = |session: &Session| {
            session.case().rules.mode == Mode::Blind && session.get_phase() != Phase::Finished
        };
        if self.sessions.iter().any(is_withheld) {
            return Err(FeedbackWithheld);
        }
        Ok(())
    }

    /// The first session, which for practice is the only one.
    pub fn first_session(&self) -> &Session {
        &self.sessions[0]
    }

    pub fn is_finished(&self) -> bool {
        let finished = |session: &Session| session.get_phase() == Phase::Finished;
        self.sessions.iter().all(finished)
    }

    /// Removes every case except `case`.
    pub(crate) fn retain_case(&mut self, case: usize) {
        self.sessions = vec![self.sessions.swap_remove(case)];
        self.commands.retain(|recorded| recorded.case == case);
        self.commands
            .iter_mut()
            .for_each(|recorded| recorded.case = 0);
    }

    /// The time of the latest event.
    pub(crate) fn last_event_time(&self) -> Timestamp {
        self.last_event_time
    }

    /// Returns every state of `case`, so that a replay seeks without recomputing.
    pub(crate) fn build_frames(&self, case: usize) -> Vec<ReplayFrame> {
        let mut session = Session::new(self.sessions[case].case().clone());
        let mut frames = Vec::new();
        let mut push_frame = |session: &Session, last_command: Option<&RecordedCommand>| {
            session.get_gains();
            let (session, last_command) = (session.clone(), last_command.cloned());
            frames.push(ReplayFrame {
                session,
                last_command,
            });
        };
        push_frame(&session, None);
        for recorded in self
            .commands
            .iter()
            .filter(|recorded| recorded.case == case)
        {
            if let Ok(change) = session.validate_command(recorded.command.clone(), recorded.elapsed)
            {
                session.apply_change(change, recorded.elapsed);
                push_frame(&session, Some(recorded));
            }
        }
        frames
    }

    pub(super) fn validate_command(
        &self,
        case: usize,
        command: Command,
        timestamp: Timestamp,
    ) -> Result<(RecordedCommand, StateChange), CommandError> {
        // A clock that was set back gives no time rather than a negative one.
        let elapsed = timestamp
            .duration_since(self.last_event_time)
            .try_into()
            .unwrap_or_default();
        let session = self.get_session(case)?;
        let change = session.validate_command(command.clone(), elapsed)?;
        let recorded = RecordedCommand {
            case,
            timestamp,
            elapsed,
            command,
        };
        Ok((recorded, change))
    }

    pub(super) fn apply_change(&mut self, recorded: RecordedCommand, change: StateChange) {
        self.sessions[recorded.case].apply_change(change, recorded.elapsed);
        self.last_event_time = recorded.timestamp;
        self.commands.push(recorded);
    }

    fn get_session(&self, case: usize) -> Result<&Session, CommandError> {
        let session = self.sessions.get(case);
        session.ok_or(CommandError::IndexOutOfRange {
            kind: "case",
            index: case,
        })
    }

    /// Applies an event that is already stored at `line`.
    pub(super) fn replay_event(
        &mut self,
        event: Event,
        timestamp: Timestamp,
        line: usize,
    ) -> Result<(), DecodeError> {
        let scenario = |case| {
            self.get_session(case)
                .map(|session| &session.case().scenario)
        };
        let (case, command) = match &event {
            Event::Opening { case, belief } | Event::Belief { case, belief, .. } => {
                (*case, Command::StateBelief(belief.clone()))
            }
            Event::Test { case, test, .. } => {
                (*case, Command::OrderTest(scenario(*case)?.find_test(test)?))
            }
            Event::Preview { case, test } => {
                (*case, Command::Preview(scenario(*case)?.find_test(test)?))
            }
            Event::Undo { case } => (*case, Command::Undo),
            Event::Diagnose {
                case, diagnosis, ..
            } => {
                let diagnosis = scenario(*case)?.find_diagnosis(diagnosis)?;
                (*case, Command::Diagnose(diagnosis))
            }
            Event::Act { case, action } => {
                (*case, Command::Act(scenario(*case)?.find_action(action)?))
            }
            Event::Resume => {
                self.last_event_time = timestamp;
                return Ok(());
            }
            Event::TakeOver { seen, .. } => {
                let scenario = scenario(0)?;
                let seen = seen.iter().map(|id| scenario.find_test(id));
                let seen: Vec<usize> = seen.collect::<Result<_, _>>()?;
                self.sessions[0].mark_forked(&seen);
                return Ok(());
            }
            Event::Exam { detail } => {
                self.exam_events.push((timestamp, detail.clone()));
                return Ok(());
            }
        };
        let (recorded, change) = self.validate_command(case, command, timestamp)?;
        match (&event, &change) {
            (Event::Test { result, .. }, StateChange::OrderTest(finding, _)) => {
                let test = &scenario(case)?.tests[finding.test];
                if deserialize_outcome(test, result)? != finding.outcome {
                    let (test_id, result) = (test.id.clone(), result.clone());
                    return Err(DecodeError::ResultMismatch { test_id, result });
                }
            }
            (
                Event::Diagnose {
                    diagnosis,
                    action: Some(action_id),
                    ..
                },
                StateChange::Finish(Ending::Diagnose { action, .. }),
            ) if scenario(case)?.find_action(action_id).ok() != *action => {
                return Err(DecodeError::ActionMismatch {
                    diagnosis_id: diagnosis.clone(),
                    action_id: action_id.clone(),
                });
            }
            (
                Event::Belief {
                    posterior,
                    measures,
                    assisted,
                    is_version_1,
                    ..
                },
                StateChange::Answer(step),
            ) => {
                let mut measures = Cow::Borrowed(measures);
                if *is_version_1 && self.sessions[case].case().rules.budget.is_some() {
                    let expected = measure_check::compute_version_1_selection(&step.finding);
                    if measure_check::is_same_selection(measures.test_selection, expected) {
                        measures.to_mut().test_selection = step.measures.test_selection;
                    }
                }
                let mismatches =
                    measure_check::find_mismatches(&measures, posterior, *assisted, step, line);
                self.mismatches.extend(mismatches);
            }
            (Event::Opening { .. }, StateChange::Answer(_)) | (Event::Belief { .. }, _) => {
                return Err(DecodeError::UnexpectedBelief);
            }
            _ => {}
        }
        self.apply_change(recorded, change);
        Ok(())
    }
}
