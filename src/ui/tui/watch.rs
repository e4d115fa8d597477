//! The teacher's live view of a class.

use jiff::{SignedDuration, Timestamp};
use ratatui::layout::Rect;

use super::canvas::{Canvas, Row, TextStyle, take_top};
use super::key_bindings::{Binding, Key};
use super::pager::ScrollState;
use super::screen::{Navigation, Screen, ScreenContext, ScreenResult, TitleBar};
use super::widgets::Movement;
use crate::class::{Catalogue, Class, ClassStatus};
use crate::presentation::class::{
    build_status_table, describe_problems, list_notices, summarise_status,
};
use crate::text;

const REFRESH_INTERVAL: SignedDuration = SignedDuration::from_secs(1);
/// Applies separately to problems and to notices.
const MAX_MESSAGES: usize = 4;

pub struct WatchScreen {
    class: Class,
    catalogue: Catalogue,
    /// The latest that could be collected.
    status: ClassStatus,
    problems: Vec<String>,
    refreshed_at: Timestamp,
    scroll: ScrollState,
}

impl WatchScreen {
    pub fn new(class: Class, catalogue: Catalogue, status: ClassStatus) -> Self {
        Self {
            problems: describe_problems(&class, &status),
            refreshed_at: status.timestamp,
            class,
            catalogue,
            status,
            scroll: ScrollState::default(),
        }
    }
}

impl Screen for WatchScreen {
    /// `None` quits.
    type Action = Option<Movement>;

    fn build_title(&self, _: Timestamp) -> TitleBar {
        TitleBar {
            left: self.class.directory().display().to_string(),
            right: summarise_status(&self.status),
        }
    }

    fn list_bindings(&self) -> Vec<Binding<Self::Action>> {
        let mut bindings = Movement::list_bindings("scroll", Some);
        bindings.push(Binding::new(
            &[Key::Char('q'), Key::Esc],
            None,
            "quit",
            "stop watching",
        ));
        bindings
    }

    fn handle_action(&mut self, action: Self::Action, _: &mut ScreenContext) -> ScreenResult {
        let Some(movement) = action else {
            return Ok(Navigation::Quit);
        };
        self.scroll.scroll_by(movement);
        Ok(Navigation::Stay)
    }

    fn next_refresh_time(&self, _: Timestamp) -> Option<Timestamp> {
        self.refreshed_at.checked_add(REFRESH_INTERVAL).ok()
    }

    fn refresh(&mut self, context: &mut ScreenContext) -> ScreenResult {
        self.refreshed_at = context.now;
        self.problems = match ClassStatus::from_class(&self.class, &mut self.catalogue, context.now)
        {
            Ok(status) => {
                self.status = status;
                describe_problems(&self.class, &self.status)
            }
            Err(error) => vec![error.to_string()],
        };
        Ok(Navigation::Stay)
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, _: Timestamp) {
        let (problems, width) = (self.problems.iter().take(MAX_MESSAGES), area.width.into());
        for line in problems.flat_map(|problem| text::wrap_lines(problem, width)) {
            canvas.draw_text(take_top(&mut area, 1), &line, TextStyle::Error);
        }
        for notice in list_notices(&self.status).take(MAX_MESSAGES) {
            canvas.draw_text(take_top(&mut area, 1), &notice, TextStyle::Plain);
        }
        take_top(&mut area, 1);
        let lines = build_status_table(&self.status, width).format_lines(usize::MAX, 0);
        canvas.draw_text(take_top(&mut area, 1), &lines[0], TextStyle::Dim);
        let rows = (lines[1..].iter().zip(&self.status.students)).map(|(line, student)| {
            if student.is_disconnected_during_attempt() {
                Row::new(line, TextStyle::Error)
            } else {
                Row::new(line, TextStyle::Plain)
            }
        });
        self.scroll.draw(canvas, area, &rows.collect::<Vec<_>>());
    }
}
