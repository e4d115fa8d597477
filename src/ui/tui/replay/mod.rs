//! The replay screen, which reuses the play screen's panels.

mod draw;

use std::time::Duration;

use crossterm::event::Event;
use jiff::Timestamp;
use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::corner_picker::{CornerAction, CornerPicker};
use super::key_bindings::Binding;
use super::key_bindings::Key::{self, Char};
use super::pager::{Pager, ScrollState};
use super::panels::{belief_path, detail_pages};
use super::practice;
use super::screen::{HelpTopic, Navigation, Screen, ScreenContext, ScreenResult, TitleBar};
use super::widgets::Movement;
use crate::plot::Corners;
use crate::session::{Recording, ReplayFrame, View, ViewContext};

/// A frame's delay is the recorded thinking time, clamped to this range.
const MIN_FRAME_DELAY: Duration = Duration::from_millis(1200);
const MAX_FRAME_DELAY: Duration = Duration::from_secs(5);
const SPEEDS: [f64; 6] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0];
const DEFAULT_SPEED_INDEX: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Seek(Movement),
    Scroll(Movement),
    TogglePlayback,
    Slower,
    Faster,
    Fork,
    NextRecording,
    ShowCalculation,
    ShowNotes,
    ShowMismatches,
    OpenCorners,
    PickCorner(CornerAction),
    CloseCorners,
    ToggleScale,
    Leave,
}

pub struct ReplayScreen {
    /// The first is replayed. The others are overlaid if they have the same patient.
    recordings: Vec<Recording>,
    /// Every state of the first recording, each with the index of its case.
    frames: Vec<(usize, ReplayFrame)>,
    frame_index: usize,
    speed_index: usize,
    /// The time of the next frame during playback.
    next_frame_time: Option<Timestamp>,
    scroll: ScrollState,
    /// The corners that the viewer chose, with the index of their case.
    chosen_corners: Option<(usize, Corners)>,
    corner_picker: Option<CornerPicker>,
    is_log_odds: bool,
}

impl ReplayScreen {
    pub fn new(recording: Recording, overlays: Vec<Recording>) -> Self {
        let frames = (0..recording.sessions.len()).flat_map(|case| {
            recording
                .build_frames(case)
                .into_iter()
                .map(move |frame| (case, frame))
        });
        Self {
            frames: frames.collect(),
            recordings: std::iter::once(recording).chain(overlays).collect(),
            frame_index: 0,
            speed_index: DEFAULT_SPEED_INDEX,
            next_frame_time: None,
            scroll: ScrollState::default(),
            chosen_corners: None,
            corner_picker: None,
            is_log_odds: false,
        }
    }

    /// Starts playback at the current frame, or at the first if the current one is the last.
    pub(crate) fn start_playback(&mut self, now: Timestamp) {
        if self.frame_index + 1 == self.frames.len() {
            self.frame_index = 0;
        }
        self.schedule_next_frame(now);
    }

    fn schedule_next_frame(&mut self, now: Timestamp) {
        self.next_frame_time = self.frames.get(self.frame_index + 1).and_then(|(_, next)| {
            let elapsed = next
                .last_command
                .as_ref()
                .map_or(MAX_FRAME_DELAY, |recorded| recorded.elapsed);
            let delay = elapsed.clamp(MIN_FRAME_DELAY, MAX_FRAME_DELAY);
            now.checked_add(delay.div_f64(SPEEDS[self.speed_index]))
                .ok()
        });
    }

    fn current_frame(&self) -> &ReplayFrame {
        &self.frames[self.frame_index].1
    }

    fn get_view(&self) -> View<'_> {
        View::for_replay(&self.current_frame().session, ViewContext::default())
    }

    /// The corners are constant within a case, so that its path does not jump.
    fn get_corners(&self) -> Corners {
        let case = self.frames[self.frame_index].0;
        match self.chosen_corners {
            Some((chosen_for, corners)) if chosen_for == case => corners,
            _ => belief_path::choose_corners(
                &self.get_view(),
                self.recordings[0].sessions[case].current_belief(),
            ),
        }
    }

    fn handle_corner_action(&mut self, pick: CornerAction) {
        let Some(mut list) = self.corner_picker.take() else {
            return;
        };
        if let Some(corners) = list.handle_action(pick, self.get_corners(), &self.get_view()) {
            self.chosen_corners = Some((self.frames[self.frame_index].0, corners));
        }
        self.corner_picker = Some(list);
    }

    fn fork_session(&self, context: &mut ScreenContext) -> ScreenResult {
        let fork_point = &self.current_frame().session;
        let controller =
            context
                .workspace
                .fork_session(&self.recordings[0], fork_point, context.now)?;
        let case = fork_point.case().to_practice();
        Navigation::push(practice::create_play_screen(controller, &case))
    }
}

impl Screen for ReplayScreen {
    type Action = Action;

    fn build_title(&self, _: Timestamp) -> TitleBar {
        let recording = &self.recordings[0];
        let case = match recording.sessions.len() {
            1 => String::new(),
            all => format!("case {} of {all} | ", self.frames[self.frame_index].0 + 1),
        };
        let state = if self.next_frame_time.is_some() {
            "playing"
        } else {
            "replay"
        };
        let (speed, last) = (SPEEDS[self.speed_index], self.frames.len() - 1);
        TitleBar {
            left: format!(
                "{} | {}",
                self.get_view().get_title(),
                recording.metadata.subject
            ),
            right: format!(
                "{case}move {} of {last} | {state} x{speed}",
                self.frame_index
            ),
        }
    }

    fn list_bindings(&self) -> Vec<Binding<Action>> {
        if self.corner_picker.is_some() {
            return CornerPicker::list_bindings(Action::PickCorner, Action::CloseCorners);
        }
        let seek = |keys: [(Key, Movement); 2]| keys.map(|(key, step)| (key, Action::Seek(step)));
        let by_one = seek([(Key::Left, Movement::Up), (Key::Right, Movement::Down)]);
        let to_ends = seek([(Key::Home, Movement::First), (Key::End, Movement::Last)]);
        let speeds = [
            ('-', Action::Slower),
            ('+', Action::Faster),
            ('=', Action::Faster),
        ];
        let scroll = [
            (Key::Up, Action::Scroll(Movement::Up)),
            (Key::Down, Action::Scroll(Movement::Down)),
        ];
        let play = if self.next_frame_time.is_some() {
            "pause"
        } else {
            "play"
        };
        let (recording, view) = (&self.recordings[0], self.get_view());
        let bind = |key, action, label, help| Binding::new(&[key], action, label, help);
        let bindings = [
            Some(Binding::from_key_group(
                by_one,
                "step",
                "go back or forward by one move",
            )),
            Some(bind(
                Char(' '),
                Action::TogglePlayback,
                play,
                "play at the recorded pace, with long pauses shortened",
            )),
            (!recording.mismatches.is_empty()).then(|| {
                bind(
                    Char('m'),
                    Action::ShowMismatches,
                    "mismatches",
                    "list where the log differs from what was confirmed",
                )
            }),
            (self.recordings.len() > 1).then(|| {
                bind(
                    Key::Tab,
                    Action::NextRecording,
                    "next log",
                    "step through the next recording",
                )
            }),
            recording.metadata.exam.is_none().then(|| {
                bind(
                    Char('t'),
                    Action::Fork,
                    "take over",
                    "practise on from here, leaving the recording as it is",
                )
            }),
            Some(Binding::new(
                &[Char('q'), Key::Esc],
                Action::Leave,
                "quit",
                "leave the replay",
            )),
            Some(Binding::from_key_group(
                speeds.map(|(key, action)| (Char(key), action)),
                "speed",
                "play slower or faster",
            )),
            (view.list_steps().len() > 0).then(|| {
                bind(
                    Char('w'),
                    Action::ShowCalculation,
                    "why",
                    "the working for the latest step",
                )
            }),
            CornerPicker::open_binding(&view, Action::OpenCorners),
            Some(Binding::from_key_group(
                to_ends,
                "ends",
                "jump to the start or the end",
            )),
            Some(bind(
                Char('s'),
                Action::ShowNotes,
                "story",
                "the story, every result so far, and the source",
            )),
            Some(belief_path::bind_scale_key(
                Action::ToggleScale,
                self.is_log_odds,
            )),
            Some(Binding::from_key_group(scroll, "", "scroll the outcome")),
        ];
        bindings.into_iter().flatten().collect()
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) -> ScreenResult {
        let was_playing = self.next_frame_time.take().is_some();
        let view = self.get_view();
        match action {
            Action::Leave => return Ok(Navigation::Back),
            Action::Fork => return self.fork_session(context),
            Action::ShowNotes => return Navigation::push(detail_pages::build_case_notes(&view)),
            Action::ShowCalculation => {
                let page = view
                    .list_steps()
                    .next_back()
                    .and_then(|step| detail_pages::build_calculation_page(&view, &step));
                return page.map_or(Ok(Navigation::Stay), Navigation::push);
            }
            Action::ShowMismatches => {
                let mismatches: Vec<String> = self.recordings[0]
                    .mismatches
                    .iter()
                    .map(ToString::to_string)
                    .collect();
                let heading = "The replay shows the measures as they work out now.".to_owned();
                return Navigation::push(Pager::from_topics(
                    "Mismatches",
                    vec![(heading, mismatches.join("\n"))],
                ));
            }
            Action::OpenCorners => self.corner_picker = Some(CornerPicker::default()),
            Action::PickCorner(pick) => self.handle_corner_action(pick),
            Action::ToggleScale => self.is_log_odds ^= true,
            Action::CloseCorners => self.corner_picker = None,
            Action::Seek(step) => {
                self.frame_index = step.apply(self.frame_index, self.frames.len() - 1, 1)
            }
            Action::Scroll(step) => self.scroll.scroll_by(step),
            Action::TogglePlayback if was_playing => {}
            Action::TogglePlayback => self.start_playback(context.now),
            Action::Slower | Action::Faster => {
                let step = if action == Action::Slower {
                    Movement::Up
                } else {
                    Movement::Down
                };
                self.speed_index = step.apply(self.speed_index, SPEEDS.len() - 1, 1);
                if was_playing {
                    self.schedule_next_frame(context.now);
                }
            }
            Action::NextRecording => {
                let mut rest = std::mem::take(&mut self.recordings);
                rest.rotate_left(1);
                *self = Self {
                    is_log_odds: self.is_log_odds,
                    ..Self::new(rest.remove(0), rest)
                };
            }
        }
        Ok(Navigation::Stay)
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, _: Timestamp) {
        self.draw_frame(canvas, area);
    }

    fn handle_input(&mut self, event: &Event, _: &mut ScreenContext) -> ScreenResult {
        if let Some(list) = &mut self.corner_picker {
            list.handle_click(event);
        }
        Ok(Navigation::Stay)
    }

    fn next_refresh_time(&self, _: Timestamp) -> Option<Timestamp> {
        self.next_frame_time
    }

    fn refresh(&mut self, context: &mut ScreenContext) -> ScreenResult {
        if self.next_frame_time.is_some_and(|due| due <= context.now) {
            self.frame_index += 1;
            self.schedule_next_frame(context.now);
        }
        Ok(Navigation::Stay)
    }

    fn poll_background_work(&mut self) -> bool {
        // A tall window also shows the ranking of the previous frame.
        let previous = self
            .frame_index
            .checked_sub(1)
            .map(|index| &self.frames[index].1.session);
        let poll_previous =
            |session| View::for_replay(session, ViewContext::default()).poll_planner();
        self.get_view().poll_planner() | previous.is_some_and(poll_previous)
    }

    fn list_help_topics(&self) -> Vec<HelpTopic> {
        detail_pages::build_case_glossary(&self.get_view())
    }
}
