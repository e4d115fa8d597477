//! Tests of the play screen with final answers, a deadline, or write errors.

use std::io;

use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::session::{Command, CommandError, Session, SessionController, View, ViewContext};
use crate::ui::tui::pager::Pager;
use crate::ui::tui::play::PlayScreen;
use crate::ui::tui::screen::Navigation;

/// One timed case, whose first `remaining_failures` commands fail to save.
struct TimedController {
    session: Session,
    deadline: Timestamp,
    is_expired: bool,
    remaining_failures: usize,
}

impl SessionController for TimedController {
    fn get_view(&self) -> View<'_> {
        let view_context = ViewContext {
            deadline: Some(self.deadline),
            closed_reason: self.is_expired.then_some("time is up"),
            ..ViewContext::default()
        };
        View::new(&self.session, view_context)
    }

    fn submit_command(&mut self, command: Command, _: Timestamp) -> Result<(), CommandError> {
        let Some(remaining) = self.remaining_failures.checked_sub(1) else {
            return self.session.execute_command(command);
        };
        self.remaining_failures = remaining;
        Err(CommandError::NotSaved(io::Error::other("the disk is full")))
    }

    fn tick(&mut self, now: Timestamp) {
        self.is_expired = now >= self.deadline;
    }
}

pub(super) fn timed_harness(failures: usize) -> Harness {
    Harness::new(|context| {
        let case = create_case(
            Scenario::compile("neck", NECK_SCENARIO).unwrap(),
            Mode::Exam,
        );
        let controller = TimedController {
            session: Session::new(Arc::new(case)),
            deadline: context.now + SignedDuration::from_mins(10),
            is_expired: false,
            remaining_failures: failures,
        };
        PlayScreen::new(Box::new(controller), |timed: &TimedController, _| {
            let title = format!("Over after {} steps", timed.session.steps().len());
            Navigation::replace(Pager::from_topics(title, Vec::new()))
        })
    })
}

#[test]
fn confirmation_requires_letter_and_accepts_buffered_keys() {
    let mut exam = timed_harness(0);
    assert_snapshot!(
        "final",
        exam.send_keys("50 30 20<enter><enter><enter>")
            .render_text()
    );
    exam.send_keys("yy<enter>y20 70 10<enter>yy")
        .assert_hides("Bayes")
        .assert_hides("gain");
    exam.send_keys("d<enter>y")
        .assert_shows("Over after 1 steps");
}

#[test]
fn timer_expiry_ends_session() {
    let mut exam = timed_harness(0);
    exam.assert_shows("10:00 left")
        .advance_seconds(61)
        .assert_shows("8:59 left");
    exam.send_keys("<enter>")
        .advance_seconds(539)
        .assert_shows("Over after 0 steps");
}

#[test]
fn failed_save_can_be_retried() {
    let mut exam = timed_harness(1);
    exam.send_keys("50 30 20<enter>y")
        .assert_shows("NOT SAVED")
        .assert_shows("the disk is full");
    exam.assert_shows("> 50 30 20")
        .send_keys("<enter>y")
        .assert_shows("Which test next?")
        .assert_hides("NOT SAVED");
}
