//! The process signals that stop a server.

use std::io;

#[cfg(unix)]
use tokio::signal::unix;
#[cfg(windows)]
use tokio::signal::windows;

/// The signals are caught from the moment of registration.
#[cfg(unix)]
pub struct ShutdownSignals(unix::Signal, unix::Signal);
#[cfg(windows)]
pub struct ShutdownSignals(windows::CtrlC, windows::CtrlClose);

impl ShutdownSignals {
    #[cfg(unix)]
    pub fn register() -> io::Result<Self> {
        Ok(Self(
            unix::signal(unix::SignalKind::interrupt())?,
            unix::signal(unix::SignalKind::terminate())?,
        ))
    }

    #[cfg(windows)]
    pub fn register() -> io::Result<Self> {
        Ok(Self(windows::ctrl_c()?, windows::ctrl_close()?))
    }

    pub async fn wait(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
