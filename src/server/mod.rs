//! The SSH transport.
//!
//! Async tasks only authenticate students and move their bytes. Each student's session runs the
//! same blocking code as a local one, on its own thread, so a slow disk, a slow client or a panic
//! affects only that student.

mod blocking_channel;
mod connection;
mod connection_limiter;
mod dispatch;
mod error;
mod force_command;
mod front_end;
mod host_key;
pub mod limits;
mod line_editor;
mod listener;
mod rate_limiter;
mod remote_command;
mod remote_terminal;
mod session_signal;
mod shutdown;
mod state;

pub(crate) use force_command::serve_stdio;
pub(crate) use listener::Server;
