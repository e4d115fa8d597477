//! The `Screen` trait and navigation between screens.

use crossterm::event::Event;
use jiff::Timestamp;
use ratatui::layout::Rect;

use super::canvas::Canvas;
use super::key_bindings::{Binding, Hint, Key};
use super::screen_error::ScreenError;
use crate::app::Workspace;

/// The next navigation. An error is shown over the current screen, which stays open.
pub type ScreenResult = Result<Navigation, ScreenError>;

pub enum Navigation {
    Stay,
    Push(AnyScreen),
    Replace(AnyScreen),
    /// Pops this screen, and exits if the stack is then empty.
    Back,
    Quit,
}

impl Navigation {
    pub fn push(screen: impl Screen) -> ScreenResult {
        Ok(Self::Push(screen.into()))
    }

    pub fn replace(screen: impl Screen) -> ScreenResult {
        Ok(Self::Replace(screen.into()))
    }
}

/// The dependencies of a screen while it handles an event.
pub struct ScreenContext<'a> {
    pub workspace: &'a mut dyn Workspace,
    pub now: Timestamp,
}

/// The left-aligned and right-aligned text of the title bar.
#[derive(Default)]
pub struct TitleBar {
    pub left: String,
    pub right: String,
}

/// A help heading and its body.
pub type HelpTopic = (String, String);

/// One page of the interface. `App` provides the title bar, the footer, `?` and Ctrl-C.
pub trait Screen: 'static {
    type Action: Copy + PartialEq
    where
        Self: Sized;

    fn build_title(&self, now: Timestamp) -> TitleBar;

    /// Returns the active bindings in priority order: the footer lists as many as fit.
    fn list_bindings(&self) -> Vec<Binding<Self::Action>>
    where
        Self: Sized;

    fn handle_action(&mut self, action: Self::Action, context: &mut ScreenContext) -> ScreenResult
    where
        Self: Sized;

    /// `area` is at least 78 by 20. Only scroll offsets and stored layout may change here.
    fn draw(&mut self, canvas: &mut Canvas, area: Rect, now: Timestamp);

    /// Draws the state that Escape would produce within this screen, without changing its state.
    fn draw_escape_preview(&mut self, canvas: &mut Canvas, area: Rect, now: Timestamp) {
        self.draw(canvas, area, now);
    }

    /// Whether Escape pops this screen, in which case the one below is drawn as its preview.
    fn closes_on_escape(&self) -> bool {
        false
    }

    /// Whether `character` is text input in the current state, which overrides any binding.
    fn accepts_char(&self, _character: char) -> bool {
        false
    }

    /// Handles text, pastes, clicks and unbound keys. Wheel events arrive as Up and Down.
    fn handle_input(&mut self, _event: &Event, _context: &mut ScreenContext) -> ScreenResult {
        Ok(Navigation::Stay)
    }

    /// Returns the time at which `refresh` is next due, if any.
    fn next_refresh_time(&self, _now: Timestamp) -> Option<Timestamp> {
        None
    }

    /// Called when the screen becomes the top one, at `next_refresh_time`, and when the workspace
    /// has changed.
    fn refresh(&mut self, _context: &mut ScreenContext) -> ScreenResult {
        Ok(Navigation::Stay)
    }

    /// Called before each frame. Takes any results of background work without blocking, and
    /// returns whether more are pending, in which case another frame follows.
    fn poll_background_work(&mut self) -> bool {
        false
    }

    /// Returns the topics that the help shows after the key bindings.
    fn list_help_topics(&self) -> Vec<HelpTopic> {
        Vec::new()
    }

    /// Whether this is the help screen, which `?` closes.
    fn is_help(&self) -> bool {
        false
    }
}

/// A screen of any type.
pub struct AnyScreen(pub(super) Box<dyn KeyDispatch>);

impl<S: Screen> From<S> for AnyScreen {
    fn from(screen: S) -> Self {
        Self(Box::new(screen))
    }
}

/// The operations on a screen's bindings that do not depend on its `Action` type.
pub(super) trait KeyDispatch: Screen {
    fn list_hints(&self) -> Vec<Hint>;

    /// Returns `None` if `key` has no binding.
    fn handle_key(&mut self, key: Key, context: &mut ScreenContext) -> Option<ScreenResult>;

    fn is_key_bindable(&self, key: Key) -> bool {
        !matches!(key, Key::Char(character) if self.accepts_char(character))
    }
}

impl<S: Screen> KeyDispatch for S {
    fn list_hints(&self) -> Vec<Hint> {
        let build_hint =
            |binding: &Binding<S::Action>| binding.build_hint(|key| self.is_key_bindable(key));
        self.list_bindings().iter().filter_map(build_hint).collect()
    }

    fn handle_key(&mut self, key: Key, context: &mut ScreenContext) -> Option<ScreenResult> {
        let bindings = self.list_bindings();
        let action = bindings
            .iter()
            .find_map(|binding| binding.find_action(key))?;
        Some(self.handle_action(action, context))
    }
}
