//! The current state of a class: its server, its exams, and each student's presence and attempt.

use std::io;
use std::path::PathBuf;

use jiff::Timestamp;

use super::catalogue::Catalogue;
use super::directory::Class;
use super::enrolment::Enrolment;
use super::error::ClassError;
use super::exam_entry::{ExamEntry, Withholding};
use super::outages::Outage;
use super::presence::{PresenceLock, PresenceRecord};
use crate::exam::{AttemptProgress, AttemptState, AttemptStatus, ExamError, RecordConflict};

pub struct ClassStatus {
    pub timestamp: Timestamp,
    pub server: ServerHealth,
    pub problems: Vec<ClassProblem>,
    /// The name and default status of each exam, except those that are closed and released.
    pub exams: Vec<(String, AttemptStatus)>,
    /// Those who are disconnected during an attempt come first, then those who are connected.
    pub students: Vec<StudentStatus>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ServerHealth {
    Responding,
    /// It is running, but its heartbeat has stopped.
    Frozen {
        since: Timestamp,
    },
    Stopped,
}

/// Something that needs the teacher's attention.
pub enum ClassProblem {
    InvalidFile(PathBuf),
    Conflict(RecordConflict),
    NotWritable(io::ErrorKind),
    /// The time lost in `outage` has not been given back.
    LostTime {
        exam_name: String,
        outage: Outage,
    },
    Withheld(Withholding),
    /// The exam will not open by the clock.
    HeldBack {
        exam_name: String,
        cause: crate::exam::BlindPassError,
    },
    UnreadableAttempt(ExamError),
}

pub struct StudentStatus {
    pub id: String,
    pub name: Option<String>,
    pub is_connected: bool,
    /// Describes the open connection, or one that was interrupted.
    pub presence: Option<PresenceRecord>,
    /// The running attempt, or else the latest unreleased one.
    pub attempt: Option<AttemptOverview>,
}

pub struct AttemptOverview {
    pub exam_name: String,
    pub status: AttemptStatus,
    pub progress: AttemptProgress,
}

impl ClassStatus {
    pub(crate) fn from_class(
        class: &Class,
        catalogue: &mut Catalogue,
        now: Timestamp,
    ) -> Result<Self, ClassError> {
        let (snapshot, enrolment) = (catalogue.refresh(drop), Enrolment::read(class)?);
        let mut problems: Vec<ClassProblem> = catalogue
            .list_errors()
            .map(|error| ClassProblem::InvalidFile(error.path.clone()))
            .collect();
        let conflicts = snapshot
            .exams
            .iter()
            .filter_map(|entry| entry.conflict.clone());
        problems.extend(conflicts.map(ClassProblem::Conflict));
        if let Err(cause) = class.check_writable() {
            problems.push(ClassProblem::NotWritable(cause.kind()));
        }
        for outage in class.read_recent_outages(now) {
            for exam_name in outage.list_affected_exams(&snapshot, &enrolment, now) {
                let exam_name = exam_name.to_owned();
                problems.push(ClassProblem::LostTime { exam_name, outage });
            }
        }
        problems.extend(snapshot.exams.iter().filter_map(|entry| {
            let (exam_name, cause) = (entry.name().to_owned(), entry.find_opening_error(now)?);
            Some(ClassProblem::HeldBack { exam_name, cause })
        }));
        let withholdings = snapshot.exams.iter().flat_map(ExamEntry::list_withholdings);
        problems.extend(withholdings.map(ClassProblem::Withheld));

        let mut students = Vec::new();
        for student in enrolment.iter_students() {
            let attempts = snapshot.exams.iter().filter_map(|entry| {
                AttemptOverview::load(entry, &student.id, now)
                    .map_err(|error| problems.push(ClassProblem::UnreadableAttempt(error)))
                    .ok()?
            });
            let (presence, is_connected) = PresenceLock::read_status(class, &student.id).unzip();
            students.push(StudentStatus {
                id: student.id.clone(),
                name: student.name.clone(),
                is_connected: is_connected.unwrap_or(false),
                presence,
                attempt: attempts.max_by_key(|attempt| {
                    (attempt.is_running(), attempt.progress.last_answer_time)
                }),
            });
        }
        students.sort_by_key(|student| {
            (
                !student.is_disconnected_during_attempt(),
                !student.is_connected,
                student.attempt.is_none(),
            )
        });

        let exams = snapshot.exams.iter().filter_map(|entry| {
            let status = entry.get_default_status(now).ok()?;
            let is_archived = status.state == AttemptState::Missed && entry.was_released().ok()?;
            (entry.exam.is_some() && !is_archived).then(|| (entry.name().to_owned(), status))
        });
        Ok(Self {
            timestamp: now,
            server: match (class.is_server_running(), class.get_downtime_start()) {
                (true, None) => ServerHealth::Responding,
                (true, Some(since)) => ServerHealth::Frozen { since },
                (false, _) => ServerHealth::Stopped,
            },
            problems,
            exams: exams.collect(),
            students,
        })
    }
}

impl StudentStatus {
    pub(crate) fn has_running_attempt(&self) -> bool {
        self.attempt
            .as_ref()
            .is_some_and(AttemptOverview::is_running)
    }

    pub(crate) fn is_disconnected_during_attempt(&self) -> bool {
        self.has_running_attempt() && !self.is_connected
    }
}

impl AttemptOverview {
    /// Returns `None` if `student_id` has not started, or if the attempt is released.
    fn load(
        entry: &ExamEntry,
        student_id: &str,
        now: Timestamp,
    ) -> Result<Option<Self>, ExamError> {
        let status = entry.for_candidate(student_id).get_status(now)?;
        let progress = status.progress.filter(|_| !status.released);
        Ok(progress.map(|progress| Self {
            exam_name: entry.name().to_owned(),
            status,
            progress,
        }))
    }

    pub(crate) fn is_running(&self) -> bool {
        self.status.state == AttemptState::Running
    }
}
