//! The first screen.

use crossterm::event::Event;
use jiff::Timestamp;
use ratatui::layout::Rect;

use super::canvas::{Canvas, Row, TextStyle, take_bottom, take_left, take_top, to_sentence};
use super::diagram::{BeliefPath, Diagram, PointMarker};
use super::exam::ExamScreen;
use super::history::HistoryScreen;
use super::key_bindings::{Binding, Key};
use super::picker::{Action, MenuEntry, MenuList};
use super::profile::ProfileScreen;
use super::screen::{
    AnyScreen, HelpTopic, Navigation, Screen, ScreenContext, ScreenResult, TitleBar,
};
use super::tutorial::Lesson;
use super::{panels, practice};
use crate::app::{Activity, ExamListing};
use crate::case::Mode;
use crate::class::Location;
use crate::exam::AttemptState;
use crate::plot::Corners;
use crate::text;

/// The beliefs in the menu's illustration.
const SAMPLE_PATH: [[f64; 3]; 4] = [
    [0.62, 0.2, 0.18],
    [0.3, 0.2, 0.5],
    [0.2, 0.52, 0.28],
    [0.07, 0.86, 0.07],
];

#[derive(Default)]
pub struct MenuScreen {
    user_label: String,
    notice: Option<String>,
    entries: MenuList,
}

/// Returns the menu, with the screen for `activity` on top of it.
pub(crate) fn build_screen_stack(activity: Activity) -> Vec<AnyScreen> {
    let mut stack = vec![MenuScreen::default().into()];
    match activity {
        Activity::Menu => {}
        Activity::Exam(flow) => stack.push(ExamScreen::new(flow).into()),
        Activity::Practice(session) => {
            let case = session.case().clone();
            stack.push(practice::create_play_screen(session, &case).into());
        }
    }
    stack
}

fn build_entries(exams: &[ExamListing], context: &ScreenContext) -> Vec<MenuEntry> {
    let log_keys = context.workspace.list_log_keys();
    let is_new_user = log_keys.as_ref().is_ok_and(Vec::is_empty);
    let latest = log_keys.iter().flatten().next();
    let mut entries: Vec<MenuEntry> = latest
        .and_then(|key| build_resume_entry(key, context))
        .into_iter()
        .collect();
    entries.extend([
        MenuEntry::new(
            "Practise",
            "Work up a patient, with feedback after every test.",
            |context| practice::open_scenario_picker(Mode::Practice, context),
        ),
        MenuEntry::new(
            "Practise blind",
            "From your own knowledge: no figures, and no feedback until the end.",
            |context| practice::open_scenario_picker(Mode::Blind, context),
        ),
        MenuEntry::new(
            "Past sessions",
            "Replay a session step by step, or carry on an unfinished one.",
            |context| Navigation::push(HistoryScreen::new(context.workspace.list_log_keys()?)),
        ),
        MenuEntry::new(
            "My profile",
            "Your habits, your progress, and patients picked for your weakest point.",
            |context| Navigation::push(ProfileScreen::load(context.workspace)?),
        ),
    ]);
    entries.extend(exams.iter().map(build_exam_entry));
    entries.push(MenuEntry::new(
        "Mock exam",
        "Three patients against the clock, with no hints. It is marked as soon as you finish.",
        |context| Navigation::push(ExamScreen::new(context.workspace.enter_mock()?)),
    ));
    let tutorial = MenuEntry::new(
        if is_new_user {
            "Tutorial: start here"
        } else {
            "Tutorial"
        },
        "Two short patients show you the idea and the keys in five minutes.",
        |context| Navigation::push(practice::start_lesson(Lesson::Line, context)?),
    );
    entries.insert(if is_new_user { 0 } else { entries.len() }, tutorial);
    entries.push(MenuEntry::new("Quit", "Everything is saved.", |_| {
        Ok(Navigation::Quit)
    }));
    entries
}

fn build_exam_entry(ExamListing { name, status }: &ExamListing) -> MenuEntry {
    let kind = if status.released { "Results" } else { "Exam" };
    let name = name.clone();
    MenuEntry {
        is_default: matches!(status.state, AttemptState::Ready | AttemptState::Running),
        ..MenuEntry::new(
            format!("{kind}: {}", status.title),
            to_sentence(&status.to_string()),
            move |context| Navigation::push(ExamScreen::new(context.workspace.enter_exam(&name)?)),
        )
    }
}

fn build_notice(exams: &[ExamListing]) -> Option<String> {
    let find_status = |state| {
        exams
            .iter()
            .map(|exam| &exam.status)
            .find(|status| status.state == state)
    };
    if find_status(AttemptState::Running).is_some() {
        return Some("your exam is running, and practice is closed until it ends".into());
    }
    find_status(AttemptState::Ready).map(|status| format!("{} is {status}", status.title))
}

fn build_resume_entry(key: &str, context: &ScreenContext) -> Option<MenuEntry> {
    let recording = context.workspace.read_recording(key).ok();
    let recording = recording.filter(|r| !r.is_finished() && r.metadata.exam.is_none())?;
    let (session, key) = (recording.first_session(), key.to_owned());
    let description = format!(
        "{}, where you left it after {}.",
        session.case().scenario.title,
        text::format_count(session.steps().len(), "test")
    );
    Some(MenuEntry::new("Resume", description, move |context| {
        Navigation::push(practice::resume_session(&key, context)?)
    }))
}

fn draw_sample_diagram(canvas: &mut Canvas, area: Rect) {
    let beliefs: Vec<&[f64]> = SAMPLE_PATH.iter().map(|belief| &belief[..]).collect();
    let mark = |(step, &belief): (usize, _)| PointMarker {
        belief,
        label: step.to_string(),
        style: TextStyle::Subject,
    };
    let diagram = Diagram {
        names: &["this?", "that?", "the other?"],
        corners: Corners { left: 0, right: 1 },
        markers: beliefs.iter().enumerate().map(mark).collect(),
        paths: vec![BeliefPath::for_subject(beliefs)],
        legend: Vec::new(),
    };
    diagram.draw(canvas, area);
}

impl Screen for MenuScreen {
    type Action = Action;

    fn build_title(&self, _: Timestamp) -> TitleBar {
        TitleBar {
            left: "dxpath".to_owned(),
            right: self.user_label.clone(),
        }
    }

    fn list_bindings(&self) -> Vec<Binding<Action>> {
        MenuList::list_bindings(Binding::new(
            &[Key::Char('q')],
            Action::Leave,
            "quit",
            "quit",
        ))
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) -> ScreenResult {
        self.entries.handle_action(action, context)
    }

    fn handle_input(&mut self, event: &Event, context: &mut ScreenContext) -> ScreenResult {
        self.entries.handle_input(event, context)
    }

    fn refresh(&mut self, context: &mut ScreenContext) -> ScreenResult {
        context.workspace.set_location(Location::Menu);
        let exams = context.workspace.list_exams();
        let (all, old) = (
            build_entries(&exams, context),
            self.entries.selected_entry(),
        );
        let previous_index = old.and_then(|old| all.iter().position(|new| new.label == old.label));
        let default_index = all.iter().position(|entry| entry.is_default);
        self.entries.list.selected = previous_index.or(default_index).unwrap_or(0);
        self.notice = build_notice(&exams);
        (self.user_label, self.entries.items) = (context.workspace.get_user_label(), all);
        Ok(Navigation::Stay)
    }

    fn draw(&mut self, canvas: &mut Canvas, mut area: Rect, _: Timestamp) {
        let notice = match &self.notice {
            Some(notice) => Row::new(to_sentence(notice), TextStyle::Bayes),
            None => Row::new("A teaching tool, not for patient care.", TextStyle::Dim),
        };
        canvas.draw_row_centred(take_bottom(&mut area, 2), &notice);
        take_bottom(&mut area, 1);
        take_top(&mut area, 1);
        let diagram_width = (2 * area.height + 6).min(area.width - 40);
        let margin = usize::from(area.width - 40 - diagram_width) / 2;
        take_left(&mut area, margin + 2);
        let mut text_area = take_left(&mut area, 36);
        take_left(&mut area, 2);
        draw_sample_diagram(canvas, take_left(&mut area, diagram_width.into()));

        let listed = self
            .entries
            .items
            .len()
            .min(usize::from(text_area.height) - 8);
        let free_rows = usize::from(text_area.height) - 8 - listed;
        take_top(&mut text_area, free_rows / 2);
        canvas.draw_paragraph(
            &mut text_area,
            "Find the diagnostic path.",
            TextStyle::Subject,
        );
        let tagline = "Choose a test, weigh its result, and see how well you reasoned.";
        canvas.draw_paragraph(&mut text_area, tagline, TextStyle::Plain);
        take_top(&mut text_area, 1);
        self.entries.draw(canvas, take_top(&mut text_area, listed));
        take_top(&mut text_area, 1);
        if let Some(entry) = self.entries.selected_entry() {
            canvas.draw_paragraph(&mut text_area, &entry.description, TextStyle::Dim);
        }
    }

    fn list_help_topics(&self) -> Vec<HelpTopic> {
        panels::detail_pages::build_glossary()
    }
}
