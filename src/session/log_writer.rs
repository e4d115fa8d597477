//! The writer of a log: each command reaches the disk before it takes effect.

use std::io;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::command::{Command, CommandError};
use super::event::Event;
use super::log_header::{LogHeader, LogMetadata, SessionLogFormat};
use super::recording::Recording;
use super::state_machine::{Phase, Session};
use crate::case::Case;
use crate::scenario::ScenarioCache;
use crate::storage::{self, Journal, OverwritePolicy};

pub struct LogWriter {
    recording: Recording,
    storage: LogStorage,
}

enum LogStorage {
    /// Events kept for a later [`LogWriter::save`].
    Memory(Vec<(Timestamp, Event)>),
    File(Journal<SessionLogFormat>),
}

impl LogWriter {
    /// A log in memory, until it is saved. There must be at least one case.
    pub fn new(metadata: LogMetadata, cases: Vec<Case>) -> Self {
        let id = format!("{:032x}", rand::random::<u128>());
        let cases = cases.into_iter().map(Arc::new).collect();
        Self {
            recording: Recording::new(id, metadata, cases),
            storage: LogStorage::Memory(Vec::new()),
        }
    }

    /// Returns a new practice log that replays `fork_point`, a state of `recording`.
    pub(crate) fn fork(
        metadata: LogMetadata,
        recording: &Recording,
        fork_point: &Session,
    ) -> Result<Self, CommandError> {
        if recording.metadata.exam.is_some() {
            return Err(CommandError::ExamFork);
        }
        recording.check_reviewable()?;
        let (now, case) = (metadata.started, fork_point.case().to_practice());
        let scenario = &fork_point.case().scenario;
        let mut commands = Vec::new();
        if fork_point.get_phase() != Phase::Opening {
            commands.push(Command::StateBelief(fork_point.initial_belief().clone()));
        }
        for step in fork_point.steps() {
            commands.push(Command::OrderTest(step.finding.test));
            commands.push(Command::StateBelief(step.after.clone()));
        }
        commands.extend(
            fork_point
                .pending_finding()
                .map(|finding| Command::OrderTest(finding.test)),
        );

        let mut log = Self::new(metadata, vec![case]);
        for command in commands {
            log.submit_command(0, command, now)?;
        }
        let seen = recording
            .commands
            .iter()
            .filter_map(|recorded| match recorded.command {
                Command::OrderTest(test) => Some(scenario.tests[test].id.clone()),
                _ => None,
            });
        let event = Event::TakeOver {
            from: recording.id.clone(),
            seen: seen.collect(),
        };
        log.record_marker(event, now)
            .map_err(CommandError::NotSaved)?;
        Ok(log)
    }

    /// Writes a new log atomically, with the events so far. Later events are appended.
    pub fn save(&mut self, path: &Path, existing: OverwritePolicy) -> Result<(), storage::Error> {
        if let LogStorage::Memory(events) = &self.storage {
            let Recording { id, metadata, .. } = &self.recording;
            let cases = self.recording.sessions.iter().map(|s| s.case().clone());
            let header = LogHeader::new(id, metadata, &cases.collect::<Vec<_>>());
            self.storage = LogStorage::File(Journal::create(path, existing, &header, events)?);
        }
        Ok(())
    }

    /// Opens a log and takes its write lock, without modifying it.
    pub fn open(path: &Path, scenario_cache: &ScenarioCache) -> Result<Self, storage::Error> {
        let (journal, contents) = Journal::open(path)?;
        Ok(Self {
            recording: Recording::from_contents(path, contents, scenario_cache)?,
            storage: LogStorage::File(journal),
        })
    }

    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.storage {
            LogStorage::Memory(_) => None,
            LogStorage::File(journal) => Some(journal.path()),
        }
    }

    /// The bytes on disk.
    pub(crate) fn size_in_bytes(&self) -> u64 {
        match &self.storage {
            LogStorage::Memory(_) => 0,
            LogStorage::File(journal) => journal.get_byte_count(),
        }
    }

    /// Writes the log back if its file was replaced, truncated or deleted.
    pub(crate) fn restore_file(&mut self) -> io::Result<()> {
        match &mut self.storage {
            LogStorage::Memory(_) => Ok(()),
            LogStorage::File(journal) => journal.restore_file(),
        }
    }

    pub fn submit_command(
        &mut self,
        case: usize,
        command: Command,
        now: Timestamp,
    ) -> Result<(), CommandError> {
        let (recorded, change) = self.recording.validate_command(case, command, now)?;
        let event = Event::from_change(
            &change,
            case,
            &self.recording.sessions[case].case().scenario,
        );
        self.write_event(event, now)
            .map_err(CommandError::NotSaved)?;
        self.recording.apply_change(recorded, change);
        Ok(())
    }

    /// Records that the time since the last event was a break.
    pub(crate) fn record_resumption(&mut self, now: Timestamp) -> io::Result<()> {
        self.record_marker(Event::Resume, now)
    }

    /// Appends an exam's event, which is read back in [`Recording::exam_events`].
    pub fn record_exam_event(&mut self, detail: Value, now: Timestamp) -> io::Result<()> {
        self.record_marker(Event::Exam { detail }, now)
    }

    /// Writes and applies an event that is not a command.
    fn record_marker(&mut self, event: Event, now: Timestamp) -> io::Result<()> {
        self.write_event(event.clone(), now)?;
        let result = self.recording.replay_event(event, now, 0);
        result.map_err(io::Error::other)
    }

    fn write_event(&mut self, event: Event, now: Timestamp) -> io::Result<()> {
        match &mut self.storage {
            LogStorage::Memory(events) => events.push((now, event)),
            LogStorage::File(journal) => journal.append(now, &event)?,
        }
        Ok(())
    }
}
