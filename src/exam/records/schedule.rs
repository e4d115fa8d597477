//! When an attempt may start and must end, computed only from its settings and the actions.

use jiff::{SignedDuration, Timestamp};

use super::action_log::{ExamAction, TimedAction};
use super::attempt_settings::{AttemptSettings, MarkingRules};
use super::store::ExamEnvironment;
use crate::exam::definition::Timing;
use crate::exam::time_format::{add_saturating, minutes_to_duration};

/// A time that never comes.
const NEVER: Timestamp = Timestamp::MAX;

/// An end time that actions may move.
struct Deadline {
    end: Timestamp,
    /// The intervals between its expiry and the compensation that restarted it.
    pauses: Vec<(Timestamp, Timestamp)>,
}

impl Deadline {
    fn new(end: Timestamp) -> Self {
        Self {
            end,
            pauses: Vec::new(),
        }
    }

    fn extend(&mut self, duration: SignedDuration) {
        self.end = add_saturating(self.end, duration);
    }

    /// Adds the time from `from` to `to` for which it was running. If it has expired by `now`, the
    /// added time starts from `now`.
    fn compensate(&mut self, (from, to): (Timestamp, Timestamp), now: Timestamp) {
        let measure_overlap = |start: Timestamp, end: Timestamp| {
            end.min(to)
                .duration_since(start.max(from))
                .max(SignedDuration::ZERO)
        };
        let paused: SignedDuration = self
            .pauses
            .iter()
            .map(|&(start, end)| measure_overlap(start, end))
            .sum();
        let lost = measure_overlap(from, self.end) - paused;
        if lost.is_positive() {
            self.pauses
                .extend((self.end < now).then_some((self.end, now)));
            self.end = add_saturating(self.end.max(now), lost);
        }
    }
}

pub struct AttemptSchedule {
    opening_time: Timestamp,
    /// The exam's closing time, with all extra time.
    closing_time: Deadline,
    /// The end of the time limit, with all extra time.
    time_limit_end: Deadline,
    /// When the examiner closed the exam. Extra time does not move this.
    manually_closed_at: Timestamp,
    /// A reopened attempt runs until this, whatever the three above say.
    reopened_until: Option<Deadline>,
    /// When a release or a resit ended the attempt for good.
    finalized_at: Timestamp,
    /// When the results of the attempt were first released.
    pub released_at: Option<Timestamp>,
}

impl AttemptSchedule {
    pub(crate) fn before_start(
        timing: &Timing,
        environment: ExamEnvironment,
        attempt: u32,
        actions: &[TimedAction],
    ) -> Self {
        let opens = timing.opens.unwrap_or(match environment {
            ExamEnvironment::Class => NEVER,
            ExamEnvironment::Local => Timestamp::MIN,
        });
        Self::from_actions(timing, opens, None, attempt, MarkingRules::CURRENT, actions)
    }

    pub(crate) fn for_attempt(
        settings: &AttemptSettings,
        started: Timestamp,
        actions: &[TimedAction],
    ) -> Self {
        Self::from_actions(
            &settings.timing,
            started,
            Some(started),
            settings.attempt,
            settings.marking_rules,
            actions,
        )
    }

    /// Returns the time limit of an attempt that starts at `now`, with all its extra time.
    pub(crate) fn compute_time_limit_minutes(
        timing: &Timing,
        attempt: u32,
        actions: &[TimedAction],
        now: Timestamp,
    ) -> Option<f64> {
        let limit = Self::from_actions(
            timing,
            now,
            Some(now),
            attempt,
            MarkingRules::CURRENT,
            actions,
        )
        .time_limit_end
        .end;
        timing
            .minutes
            .map(|_| limit.duration_since(now).as_secs_f64() / 60.0)
    }

    fn from_actions(
        timing: &Timing,
        opens: Timestamp,
        started: Option<Timestamp>,
        attempt: u32,
        rules: MarkingRules,
        actions: &[TimedAction],
    ) -> Self {
        let extra = minutes_to_duration(timing.extra_minutes);
        let limit = started.zip(timing.minutes);
        let limit =
            limit.map(|(started, minutes)| add_saturating(started, minutes_to_duration(minutes)));
        let mut schedule = Self {
            opening_time: opens,
            closing_time: Deadline::new(add_saturating(timing.closes.unwrap_or(NEVER), extra)),
            time_limit_end: Deadline::new(add_saturating(limit.unwrap_or(NEVER), extra)),
            manually_closed_at: NEVER,
            reopened_until: None,
            finalized_at: NEVER,
            released_at: None,
        };
        let mut granted_attempts = 1;
        for &TimedAction {
            timestamp: at,
            ref action,
        } in actions
        {
            granted_attempts += u32::from(matches!(action, ExamAction::Resit { .. }));
            match action {
                // The actions before a resit were about the attempt before.
                _ if granted_attempts < attempt => {}
                ExamAction::Release if started.is_some_and(|started| started <= at) => {
                    schedule.finalized_at = schedule.finalized_at.min(at);
                    schedule.released_at.get_or_insert(at);
                }
                _ if granted_attempts > attempt || schedule.released_at.is_some() => {
                    schedule.finalized_at = schedule.finalized_at.min(at)
                }
                ExamAction::Open | ExamAction::Resit { .. } => schedule.apply_open(at, extra),
                _ => schedule.apply_action(action, at, started),
            }
            // Rules 1 gave paused time back too, and the answers given in that time must stay valid.
            if rules == MarkingRules::V1 {
                schedule
                    .list_deadlines()
                    .for_each(|deadline| deadline.pauses.clear());
            }
        }
        schedule
    }

    fn list_deadlines(&mut self) -> impl Iterator<Item = &mut Deadline> {
        [&mut self.closing_time, &mut self.time_limit_end]
            .into_iter()
            .chain(&mut self.reopened_until)
    }

    fn apply_open(&mut self, timestamp: Timestamp, extra: SignedDuration) {
        self.opening_time = self.opening_time.min(timestamp);
        self.manually_closed_at = NEVER;
        // Once the common closing time is past, nobody's later one should outlast the opening.
        if self.closing_time.end <= add_saturating(timestamp, extra) {
            self.closing_time.end = NEVER;
        }
    }

    fn apply_action(
        &mut self,
        action: &ExamAction,
        timestamp: Timestamp,
        started: Option<Timestamp>,
    ) {
        match *action {
            ExamAction::Close | ExamAction::Release => {
                self.manually_closed_at = self.manually_closed_at.min(timestamp);
                if let Some(until) = &mut self.reopened_until {
                    until.end = until.end.min(timestamp);
                }
            }
            ExamAction::AddTime { minutes, .. } => {
                self.list_deadlines()
                    .for_each(|deadline| deadline.extend(minutes_to_duration(minutes)));
            }
            ExamAction::Outage { from, to } => {
                self.closing_time.compensate((from, to), timestamp);
                self.time_limit_end
                    .compensate((from.max(started.unwrap_or(from)), to), timestamp);
                if let Some(until) = &mut self.reopened_until {
                    until.compensate((from, to), timestamp);
                }
            }
            ExamAction::Reopen { minutes, .. } => {
                self.opening_time = self.opening_time.min(timestamp);
                let end = add_saturating(timestamp, minutes_to_duration(minutes));
                let until = self.reopened_until.get_or_insert(Deadline::new(end));
                until.end = until.end.max(end);
            }
            _ => {}
        }
    }

    pub(crate) fn has_opened(&self, now: Timestamp) -> bool {
        now >= self.opening_time
    }

    pub(crate) fn opening_time(&self) -> Option<Timestamp> {
        (self.opening_time != NEVER).then_some(self.opening_time)
    }

    /// Returns the limit or the closing time, whichever comes first.
    pub(crate) fn get_deadline(&self) -> Option<Timestamp> {
        let end = self
            .time_limit_end
            .end
            .min(self.closing_time.end)
            .min(self.manually_closed_at);
        let end = self
            .reopened_until
            .as_ref()
            .map_or(end, |until| until.end.max(end));
        Some(end.min(self.finalized_at)).filter(|&end| end != NEVER)
    }

    /// The one definition of a running attempt. One with no deadline runs until it is finished.
    pub(crate) fn is_running(&self, is_finished: bool, now: Timestamp) -> bool {
        !is_finished && !self.is_expired(now)
    }

    pub(crate) fn is_expired(&self, now: Timestamp) -> bool {
        self.get_deadline().is_some_and(|deadline| now >= deadline)
    }

    /// Returns whether the exam has no opening time and was never opened, closed or released.
    pub(crate) fn is_draft(&self) -> bool {
        self.opening_time == NEVER && self.manually_closed_at == NEVER
    }

    /// Returns whether an action of the examiner set the deadline.
    pub(crate) fn is_closed_manually(&self) -> bool {
        self.get_deadline()
            .is_some_and(|end| end == self.manually_closed_at || end == self.finalized_at)
    }
}
