//! The full screen.
//!
//! An [`App`] holds a stack of [`Screen`]s and a `Workspace`, and turns events into frames
//! without terminal I/O. [`event_loop::run`] connects it to an output and an event source: the
//! local terminal in [`terminal`], or an SSH channel.

mod abbreviate;
mod app;
mod asciicast;
mod belief_editor;
pub(crate) mod canvas;
mod corner_picker;
mod diagram;
mod diff_renderer;
pub(crate) mod document_rows;
pub mod event_loop;
pub mod exam;
mod history;
pub(crate) mod key_bindings;
mod keyboard;
mod menu;
pub(crate) mod pager;
mod panels;
mod picker;
mod play;
pub mod practice;
pub(crate) mod profile;
mod replay;
mod scenario_picker;
mod screen;
mod screen_error;
pub mod terminal;
#[cfg(test)]
pub(crate) mod test_harness;
mod tutorial;
mod watch;
pub(crate) mod widgets;

pub use app::App;
pub(crate) use asciicast::write_asciicast;
pub use canvas::Palette;
pub(crate) use menu::MenuScreen;
pub(crate) use menu::build_screen_stack;
pub use picker::{MenuEntry, PickerScreen};
pub use replay::ReplayScreen;
pub use screen::AnyScreen;
pub(crate) use watch::WatchScreen;

#[cfg(test)]
mod tests;
