//! A teacher's actions on one exam of a class. Each is recorded, and applies immediately.

use std::io;

use anyhow::{Context, ensure};
use jiff::Timestamp;

use super::guards::{self, GuardError, NoEffectCause};
use crate::class::{Catalogue, Class, Enrolment, ExamEntry, Outage, Withholding};
use crate::exam::{AttemptState, AttemptStatus, Exam, ExamAction, RecordConflict};
use crate::scenario::ScenarioCache;

/// `ids` are as the teacher typed them. `force` skips the guards whose errors mention `--force`.
pub enum ClassExamRequest {
    Open { force: bool },
    Close,
    Release { force: bool },
    ExtendAll { minutes: f64 },
    Extend { ids: Vec<String>, minutes: f64 },
    ReturnOutage(Outage),
    Reopen { ids: Vec<String>, minutes: f64 },
    Resit { ids: Vec<String>, force: bool },
}

/// A result of a request. A request for several students can fail after some are recorded.
pub enum AdminEvent {
    Recorded(ExamAction),
    /// The status of the student `id` after an action for them.
    StatusChanged {
        id: String,
        status: AttemptStatus,
    },
    AttemptsEnded {
        count: usize,
    },
    /// Part of an outage was already given back, and is omitted.
    OutageOverlaps,
    Withheld(Withholding),
}

type EventHandler<'a> = &'a mut dyn FnMut(AdminEvent) -> io::Result<()>;

pub struct ClassExamAdmin {
    class: Class,
    enrolment: Enrolment,
    pub entry: ExamEntry,
}

/// Returns every action on the exams of `class`, with its time and its exam's name.
pub(crate) fn list_class_actions(
    class: &Class,
) -> anyhow::Result<Vec<(Timestamp, String, ExamAction)>> {
    let mut actions = Vec::new();
    for entry in &Catalogue::new(class, ScenarioCache::default())
        .refresh(drop)
        .exams
    {
        for (timestamp, action) in &entry.store.load_action_log()?.entries {
            actions.push((*timestamp, entry.name().to_owned(), action.clone()));
        }
    }
    Ok(actions)
}

impl ClassExamAdmin {
    /// `name` is the exam's name, or the path of its file.
    pub fn new(class: Class, name: &str) -> anyhow::Result<Self> {
        let snapshot = Catalogue::new(&class, ScenarioCache::default()).refresh(drop);
        let directory = class.exam_directory();
        ensure!(
            !snapshot.exams.is_empty(),
            "there is no exam in {}",
            directory.display()
        );
        let entry = (snapshot.find_exam(name))
            .or_else(|_| snapshot.find_exam(&Exam::name_from_path(name.as_ref())))?;
        // Recording any action would give the file records of its own, and so decide the question.
        if let Some(conflict @ RecordConflict::AmbiguousRename { .. }) = &entry.conflict {
            return Err(conflict.clone().into());
        }
        Ok(Self {
            entry: entry.clone(),
            enrolment: Enrolment::read(&class)?,
            class,
        })
    }

    pub(crate) fn execute(
        &self,
        request: ClassExamRequest,
        emit: EventHandler,
    ) -> anyhow::Result<()> {
        match request {
            ClassExamRequest::Open { force } => {
                self.check_open(force)?;
                self.record_action(ExamAction::Open, emit)
            }
            ClassExamRequest::Close => {
                let count = self.list_running_ids().len();
                self.record_action(ExamAction::Close, emit)?;
                if count > 0 {
                    emit(AdminEvent::AttemptsEnded { count })?;
                }
                Ok(())
            }
            ClassExamRequest::Release { force } => self.release_results(force, emit),
            ClassExamRequest::ExtendAll { minutes } => {
                let candidate = None;
                self.record_action(ExamAction::AddTime { candidate, minutes }, emit)
            }
            ClassExamRequest::Extend { ids, minutes } => {
                self.record_for_students(&ids, emit, |id| {
                    let candidate = Some(id);
                    ExamAction::AddTime { candidate, minutes }
                })
            }
            ClassExamRequest::ReturnOutage(outage) => self.return_outage(outage, emit),
            ClassExamRequest::Reopen { ids, minutes } => {
                self.record_for_students(&ids, emit, |candidate| ExamAction::Reopen {
                    candidate,
                    minutes,
                })
            }
            ClassExamRequest::Resit { ids, force } => {
                let ids = self.enrolment.resolve_ids(&ids)?;
                if !force {
                    let mut running_ids = self.list_running_ids();
                    running_ids.retain(|id| ids.contains(id));
                    guards::check_resit(running_ids)?;
                }
                self.record_for_students(&ids, emit, |candidate| ExamAction::Resit { candidate })
            }
        }
    }

    fn check_open(&self, force: bool) -> anyhow::Result<()> {
        let name = self.entry.name().to_owned();
        if let Some(conflict) = &self.entry.conflict {
            return Err(conflict.clone().into());
        }
        if self.entry.exam.is_none() {
            let path = self.class.exam_directory().join(format!("{name}.toml"));
            Exam::open(&path).with_context(|| format!("nobody could start `{name}`"))?;
        }
        if let Some(exam) = self.entry.exam.as_ref().filter(|_| !force)
            && let Err(cause) = exam.check_opening(&self.entry.store)
        {
            return Err(GuardError::BlindPass { name, cause }.into());
        }
        ensure!(
            force || !self.entry.was_released()?,
            GuardError::AlreadyReleased { name }
        );
        Ok(())
    }

    fn release_results(&self, force: bool, emit: EventHandler) -> anyhow::Result<()> {
        if !force {
            let ExamEntry { store, exam, .. } = &self.entry;
            let mut resit_ids = store.list_pending_resits(exam.clone(), Timestamp::now())?;
            resit_ids.retain(|id| self.enrolment.find_student(id).is_ok());
            guards::check_release(self.list_running_ids(), resit_ids)?;
        }
        self.record_action(ExamAction::Release, emit)?;
        let withholdings = self.entry.list_withholdings().into_iter();
        Ok(withholdings.map(AdminEvent::Withheld).try_for_each(emit)?)
    }

    /// Records the parts of the outage that no earlier one covers.
    fn return_outage(&self, Outage { from, to }: Outage, emit: EventHandler) -> anyhow::Result<()> {
        let (store, now) = (&self.entry.store, Timestamp::now());
        let intervals = store.load_action_log()?.subtract_outages(from, to);
        let is_overlapping = intervals != [(from, to)];
        let mut actions = Vec::new();
        for (from, to) in intervals {
            let action = ExamAction::Outage { from, to };
            store.check_action(&action, now)?;
            if !is_overlapping || self.would_add_time(&action, now) {
                actions.push(action);
            }
        }
        ensure!(!actions.is_empty(), GuardError::DuplicateOutage);
        if is_overlapping {
            emit(AdminEvent::OutageOverlaps)?;
        }
        (actions.into_iter()).try_for_each(|action| self.record_action(action, emit))
    }

    /// Returns whether any student to whom `action` applies would gain time.
    fn would_add_time(&self, action: &ExamAction, now: Timestamp) -> bool {
        let ids = self
            .enrolment
            .iter_students()
            .map(|student| student.id.as_str());
        ids.filter(|&id| {
            action
                .get_candidate()
                .is_none_or(|candidate| candidate == id)
        })
        .any(|id| (self.entry.for_candidate(id).would_gain_time(action, now)).unwrap_or(false))
    }

    /// Rejects added time or an outage that would change no deadline.
    fn check_effect(&self, action: &ExamAction, now: Timestamp) -> anyhow::Result<()> {
        let (ExamAction::AddTime { .. } | ExamAction::Outage { .. }) = action else {
            return Ok(());
        };
        self.entry.store.check_action(action, now)?;
        if self.would_add_time(action, now) {
            return Ok(());
        }
        let id = action.get_candidate();
        let status = (self.entry.for_candidate(id.unwrap_or_default())).get_status(now)?;
        let cause = if status.closed_manually {
            NoEffectCause::Closed
        } else if matches!(action, ExamAction::Outage { .. }) {
            NoEffectCause::NoTimeLost
        } else if status.deadline.is_some_and(|deadline| deadline <= now) {
            NoEffectCause::DeadlinePassed
        } else {
            NoEffectCause::NoDeadline
        };
        let (name, id) = (self.entry.name().to_owned(), id.map(str::to_owned));
        Err(GuardError::NoTimeAdded { name, id, cause }.into())
    }

    fn record_action(&self, action: ExamAction, emit: EventHandler) -> anyhow::Result<()> {
        let now = Timestamp::now();
        self.check_effect(&action, now)?;
        self.entry.store.record_action(action.clone(), now)?;
        Ok(emit(AdminEvent::Recorded(action))?)
    }

    fn record_for_students(
        &self,
        input_ids: &[String],
        emit: EventHandler,
        build_action: impl Fn(String) -> ExamAction,
    ) -> anyhow::Result<()> {
        for id in self.enrolment.resolve_ids(input_ids)? {
            self.record_action(build_action(id.clone()), emit)?;
            let status = self.entry.for_candidate(&id).get_status(Timestamp::now())?;
            emit(AdminEvent::StatusChanged { id, status })?;
        }
        Ok(())
    }

    fn list_running_ids(&self) -> Vec<String> {
        let now = Timestamp::now();
        let is_running = |id: &String| {
            let status = self.entry.for_candidate(id).get_status(now);
            status.is_ok_and(|status| status.state == AttemptState::Running)
        };
        let ids = self
            .enrolment
            .iter_students()
            .map(|student| student.id.clone());
        ids.filter(is_running).collect()
    }
}
