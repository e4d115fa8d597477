//! The screen stack: handles events and draws frames, with no terminal I/O and no clock.

use std::time::Duration;

use crossterm::event::{Event, KeyEventKind, MouseEventKind};
use jiff::Timestamp;
use ratatui::layout::{Margin, Rect, Size};

use super::canvas::{
    Canvas, Palette, Row, TextStyle, take_bottom, take_top, to_sentence, wrap_paragraph,
};
use super::key_bindings::{Binding, Hint, Key};
use super::pager::Pager;
use super::screen::{AnyScreen, KeyDispatch, Navigation, ScreenContext, ScreenResult};
use crate::app::Workspace;
use crate::text;

/// Two rows under the usual 24 leave room for a multiplexer's status lines.
const MIN_WINDOW_SIZE: Size = Size::new(80, 22);
/// Cells beyond this size are left blank.
const MAX_WINDOW_SIZE: Size = Size::new(500, 200);

/// The interval between frames while background work is pending doubles within this range, so that
/// a backlog on a server is not made worse by redrawing.
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(8);
const MAX_POLL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq)]
enum GlobalAction {
    Help,
    ToggleUnicode,
    Repaint,
    Quit,
}

fn list_global_bindings() -> [Binding<GlobalAction>; 4] {
    use Key::{Char, Ctrl, Function};
    let unicode_help = "switch between plain ASCII and finer Braille drawing";
    let quit = "quit at once; every answer given is already saved";
    [
        Binding::new(
            &[Char('?'), Function(1)],
            GlobalAction::Help,
            "help",
            "this help",
        ),
        Binding::new(
            &[Char('b'), Function(2)],
            GlobalAction::ToggleUnicode,
            "braille",
            unicode_help,
        ),
        Binding::new(
            &[Ctrl('l')],
            GlobalAction::Repaint,
            "",
            "draw the screen again",
        ),
        Binding::new(&[Ctrl('c')], GlobalAction::Quit, "", quit),
    ]
}

/// One user's whole interface.
pub struct App {
    stack: Vec<AnyScreen>,
    workspace: Box<dyn Workspace>,
    size: Size,
    palette: Palette,
    /// The error that the last key caused.
    error_message: Option<String>,
    /// `Some` if the last frame was drawn while background work was pending.
    poll_interval: Option<Duration>,
    /// The terminal's contents are unknown, so the next frame must be sent in full.
    pub(super) needs_repaint: bool,
    /// Frames show the result of Escape at once, though the key has no effect until its timeout.
    pub(super) is_escape_pending: bool,
}

impl App {
    /// The last of `screens` is on top.
    pub fn new(
        screens: Vec<AnyScreen>,
        workspace: Box<dyn Workspace>,
        size: Size,
        palette: Palette,
    ) -> Self {
        Self {
            stack: screens,
            workspace,
            size,
            palette,
            error_message: None,
            poll_interval: None,
            needs_repaint: true,
            is_escape_pending: false,
        }
    }

    pub(crate) fn has_exited(&self) -> bool {
        self.stack.is_empty()
    }

    /// Returns the time at which [`Self::refresh`] is next due.
    pub(crate) fn next_refresh_time(&self, now: Timestamp) -> Option<Timestamp> {
        let poll_time = self
            .poll_interval
            .and_then(|interval| now.checked_add(interval).ok());
        let screen_time = self.stack.last()?.0.next_refresh_time(now);
        screen_time.into_iter().chain(poll_time).min()
    }

    /// Blocks until the next frame would be complete. For output that is not interactive.
    pub fn wait_for_background_work(&mut self) {
        while self
            .stack
            .last_mut()
            .is_some_and(|top| top.0.poll_background_work())
        {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Updates the top screen for the time `now` and for changes in the workspace.
    pub(crate) fn refresh(&mut self, now: Timestamp) {
        self.with_top_screen(now, |screen, context| screen.refresh(context));
    }

    pub fn handle_event(&mut self, event: &Event, now: Timestamp) {
        let key = match event {
            Event::Resize(width, height) => {
                (self.size, self.needs_repaint) = (Size::new(*width, *height), true);
                return;
            }
            Event::Key(key) if key.kind != KeyEventKind::Release => Key::from_event(key),
            Event::Paste(_) => None,
            Event::Mouse(mouse) => match mouse.kind {
                MouseEventKind::ScrollUp => Some(Key::Up),
                MouseEventKind::ScrollDown => Some(Key::Down),
                MouseEventKind::Down(_) | MouseEventKind::Drag(_) => None,
                _ => return,
            },
            Event::Key(_) | Event::FocusGained | Event::FocusLost => return,
        };
        if self.is_too_small() {
            // Input is ignored, so that no answer is submitted to a hidden question.
            if matches!(key, Some(Key::Ctrl('c') | Key::Char('q'))) {
                self.stack.clear();
            }
            return;
        }
        self.error_message = None;
        let key = key.filter(|&key| {
            self.stack
                .last()
                .is_some_and(|top| top.0.is_key_bindable(key))
        });
        let mut global = None;
        self.with_top_screen(now, |screen, context| {
            if let Some(outcome) = key.and_then(|key| screen.handle_key(key, context)) {
                return outcome;
            }
            global = key.and_then(|key| {
                list_global_bindings()
                    .iter()
                    .find_map(|b| b.find_action(key))
            });
            match global {
                Some(GlobalAction::Help) if screen.is_help() => Ok(Navigation::Back),
                Some(GlobalAction::Help) => Navigation::push(Pager::for_help(
                    list_all_hints(screen),
                    screen.list_help_topics(),
                )),
                Some(GlobalAction::Quit) => Ok(Navigation::Quit),
                Some(GlobalAction::ToggleUnicode | GlobalAction::Repaint) => Ok(Navigation::Stay),
                None => screen.handle_input(event, context),
            }
        });
        self.palette.unicode ^= global == Some(GlobalAction::ToggleUnicode);
        self.needs_repaint |= global == Some(GlobalAction::Repaint);
    }

    fn with_top_screen(
        &mut self,
        now: Timestamp,
        call: impl FnOnce(&mut dyn KeyDispatch, &mut ScreenContext) -> ScreenResult,
    ) {
        let Some(top) = self.stack.last_mut() else {
            return;
        };
        let workspace = self.workspace.as_mut();
        match call(top.0.as_mut(), &mut ScreenContext { workspace, now }) {
            Ok(Navigation::Stay) => return,
            Err(error) => return self.error_message = Some(error.to_string()),
            Ok(Navigation::Push(screen)) => self.stack.push(screen),
            Ok(Navigation::Replace(screen)) => *top = screen,
            Ok(Navigation::Back) => drop(self.stack.pop()),
            Ok(Navigation::Quit) => self.stack.clear(),
        }
        self.refresh(now);
    }

    fn is_too_small(&self) -> bool {
        self.size.width < MIN_WINDOW_SIZE.width || self.size.height < MIN_WINDOW_SIZE.height
    }

    pub fn draw(&mut self, now: Timestamp) -> Canvas {
        let Size { width, height } = self.size;
        let mut area = Rect::new(
            0,
            0,
            width.min(MAX_WINDOW_SIZE.width),
            height.min(MAX_WINDOW_SIZE.height),
        );
        let mut canvas = Canvas::new(area, self.palette);
        let previous_interval = self.poll_interval.take();
        if self.is_too_small() {
            let message = format!(
                "The window is too small: {width}x{height}.\nMake it 80x24 or more, or press q to quit."
            );
            canvas.draw_paragraph(&mut area, &message, TextStyle::Bold);
            return canvas;
        }
        let (screen, previews_escape) = match &mut self.stack[..] {
            [.., below, top] if self.is_escape_pending && top.0.closes_on_escape() => {
                (below, false)
            }
            [.., top] => (top, self.is_escape_pending),
            [] => return canvas,
        };
        let screen = &mut screen.0;
        if screen.poll_background_work() {
            let doubled = previous_interval.map_or(MIN_POLL_INTERVAL, |interval| 2 * interval);
            self.poll_interval = Some(doubled.min(MAX_POLL_INTERVAL));
        }
        canvas.fill(Rect { height: 1, ..area }, ' ', TextStyle::Inverse);
        area = area.inner(Margin::new(1, 0));
        let mut top = take_top(&mut area, 1);
        let title = screen.build_title(now);
        canvas.draw_row_right(top, &Row::new(&title.right, TextStyle::Inverse));
        top.width = top
            .width
            .saturating_sub(text::measure_width(&title.right) as u16 + 2);
        canvas.draw_text(top, &title.left, TextStyle::Inverse);
        draw_footer(&mut canvas, take_bottom(&mut area, 1), screen.as_ref());
        if previews_escape {
            screen.draw_escape_preview(&mut canvas, area, now);
        } else {
            screen.draw(&mut canvas, area, now);
        }
        if let Some(error) = &self.error_message {
            let rows = wrap_paragraph(&to_sentence(error), area.width - 4, TextStyle::Error);
            let mut inside =
                canvas.draw_border(take_bottom(&mut area, rows.len() + 2), TextStyle::Error);
            canvas.draw_rows(&mut inside, &rows);
        }
        canvas
    }
}

fn list_global_hints(screen: &dyn KeyDispatch) -> impl Iterator<Item = Hint> {
    let bindings = list_global_bindings().into_iter();
    bindings.filter_map(|binding| binding.build_hint(|key| screen.is_key_bindable(key)))
}

fn list_all_hints(screen: &dyn KeyDispatch) -> Vec<Hint> {
    let mut hints = screen.list_hints();
    hints.extend(list_global_hints(screen));
    hints
}

/// The help hint is right-aligned. The other hints fill the remaining width in order.
fn draw_footer(canvas: &mut Canvas, area: Rect, screen: &dyn KeyDispatch) {
    let build_row = |hint: Hint| {
        Row::new(hint.short_keys, TextStyle::Bold)
            .append(format!(" {}", hint.label), TextStyle::Plain)
    };
    let mut global = list_global_hints(screen);
    let help = global.next().map(build_row).unwrap_or_default();
    canvas.draw_row_right(area, &help);
    let available_width = usize::from(area.width) - help.measure_width();
    let listed = screen.list_hints().into_iter().chain(global);
    let mut footer = Row::default();
    for hint in listed.filter(|hint| !hint.label.is_empty()) {
        let item = build_row(hint).append("  ", TextStyle::Plain);
        if footer.measure_width() + item.measure_width() <= available_width {
            footer = footer.append_row(item);
        }
    }
    canvas.draw_row(area, &footer);
}
