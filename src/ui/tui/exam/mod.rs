//! The screen around an attempt: the instructions, the receipt and released feedback.

use jiff::Timestamp;
use ratatui::layout::Rect;

use super::canvas::{Canvas, to_sentence};
use super::key_bindings::{Binding, Key};
use super::pager::Pager;

use super::play::PlayScreen;
use super::replay::ReplayScreen;
use super::screen::{HelpTopic, Navigation, Screen, ScreenContext, ScreenResult, TitleBar};
use super::widgets::Movement;
use crate::app::{ExamFlow, ExamPage, ExamStage, UserError};
use crate::exam::{Attempt, AttemptState};
use crate::presentation::exam::{describe_conclusion, describe_instructions};
use crate::report::terminal::render_topics;
use crate::session::Recording;
use crate::text;

/// The attempt's `PlayScreen` is pushed on top of this screen.
pub struct ExamScreen {
    flow: ExamFlow,
    /// `None` until the first refresh, and while the records are unreadable.
    page: Option<ExamPage>,
    topics: Vec<HelpTopic>,
    pager: Pager,
    /// A running attempt is resumed automatically, but only at the first refresh.
    is_initialized: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Scroll(Movement),
    Start,
    Retake,
    Replay,
    Leave,
}

impl ExamScreen {
    pub fn new(flow: ExamFlow) -> Self {
        Self {
            flow,
            page: None,
            topics: Vec::new(),
            pager: Pager::from_topics("", Vec::new()),
            is_initialized: false,
        }
    }

    fn get_attempt_state(&self) -> Option<AttemptState> {
        self.page.as_ref().map(|page| page.status.state)
    }

    fn get_released_recording(&self) -> Option<&Recording> {
        match &self.page.as_ref()?.stage {
            ExamStage::Over(conclusion) => {
                conclusion.released.as_ref().map(|(_, recording)| recording)
            }
            _ => None,
        }
    }

    fn start_attempt(&mut self, context: &mut ScreenContext) -> ScreenResult {
        let attempt = self.flow.start_or_resume(context.now);
        if let Err(UserError::ExamChanged) = attempt {
            self.refresh(context)?;
        }
        Navigation::push(PlayScreen::new(
            Box::new(attempt?),
            |_: &Attempt, _: &mut ScreenContext| Ok(Navigation::Back),
        ))
    }
}

fn build_heading(sentence: &str) -> HelpTopic {
    (to_sentence(sentence), String::new())
}

fn build_topics(ExamPage { status, stage }: &ExamPage) -> Vec<HelpTopic> {
    match stage {
        ExamStage::Unavailable => vec![build_heading(&format!("this exam is {status}"))],
        ExamStage::Ready(instructions) => {
            let prompt = build_heading("read these rules, then press s to start");
            [
                vec![prompt],
                render_topics(&describe_instructions(instructions)),
            ]
            .concat()
        }
        ExamStage::Running(progress) => {
            let timer_note = status.deadline.map_or("", |_| " The clock is running.");
            let message = format!(
                "You are at case {} of {}, and your answers so far are saved.{timer_note}",
                progress.case_number, progress.case_count
            );
            vec![("Your attempt is unfinished".to_owned(), message)]
        }
        ExamStage::Over(conclusion) => render_topics(&describe_conclusion(conclusion)),
    }
}

impl Screen for ExamScreen {
    type Action = Action;

    fn build_title(&self, _: Timestamp) -> TitleBar {
        let title = self.page.as_ref().map(|page| page.status.title.as_str());
        TitleBar {
            left: title.unwrap_or("Exam").to_owned(),
            right: text::truncate_to_width(self.flow.candidate(), 30).into_owned(),
        }
    }

    fn list_bindings(&self) -> Vec<Binding<Action>> {
        // Enter is unbound, so that a typed-ahead Enter cannot start the timer or close the receipt.
        let bind = |key, action, label, help| Binding::new(&[Key::Char(key)], action, label, help);
        let mut bindings = Vec::from_iter(match self.get_attempt_state() {
            Some(AttemptState::Ready) => Some(bind(
                's',
                Action::Start,
                "start",
                "start the exam, and its clock",
            )),
            Some(AttemptState::Running) => Some(bind(
                's',
                Action::Start,
                "carry on",
                "go back to the step you were at",
            )),
            _ => None,
        });
        bindings.extend(Movement::list_bindings("scroll", Action::Scroll));
        bindings.push(bind(
            ' ',
            Action::Scroll(Movement::PageDown),
            "next page",
            "move by a page",
        ));
        if self.get_released_recording().is_some() {
            bindings.push(bind(
                'r',
                Action::Replay,
                "replay",
                "step through your answers, with the measures",
            ));
            let retake = bind(
                'n',
                Action::Retake,
                "sit again",
                "sit the mock exam again, with new patients",
            );
            bindings.extend(self.flow.is_mock().then_some(retake));
        }
        bindings.push(Binding::new(
            &[Key::Char('q'), Key::Esc],
            Action::Leave,
            "leave",
            "leave this page",
        ));
        bindings
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) -> ScreenResult {
        match action {
            Action::Scroll(step) => self.pager.handle_action(Some(step), context),
            Action::Start => self.start_attempt(context),
            Action::Retake => {
                self.flow.request_new_attempt(context.now)?;
                self.refresh(context)
            }
            Action::Replay => match self.get_released_recording().cloned() {
                Some(recording) => Navigation::push(ReplayScreen::new(recording, Vec::new())),
                None => Ok(Navigation::Stay),
            },
            Action::Leave => Ok(Navigation::Back),
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, now: Timestamp) {
        self.pager.draw(canvas, area, now);
    }

    fn next_refresh_time(&self, _: Timestamp) -> Option<Timestamp> {
        match self.get_attempt_state()? {
            AttemptState::NotOpen { opening_time } => opening_time,
            AttemptState::Ready | AttemptState::Running => self.page.as_ref()?.status.deadline,
            AttemptState::Finished | AttemptState::Expired | AttemptState::Missed => None,
        }
    }

    fn refresh(&mut self, context: &mut ScreenContext) -> ScreenResult {
        if self.is_initialized {
            self.flow.reload();
        }
        let page = self.flow.load_page(context.now);
        let topics = (page.as_ref()).map_or_else(
            |error| vec![build_heading(&error.to_string())],
            build_topics,
        );
        self.page = page.ok();
        // The scroll position is kept while the text is unchanged.
        if topics != self.topics {
            self.pager = Pager::from_topics("", topics.clone());
            self.topics = topics;
        }
        let is_first_refresh = !std::mem::replace(&mut self.is_initialized, true);
        match self.get_attempt_state() {
            Some(AttemptState::Running) if is_first_refresh => self.start_attempt(context),
            _ => Ok(Navigation::Stay),
        }
    }
}

#[cfg(test)]
mod tests;
