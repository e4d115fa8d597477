//! A student's channel, as blocking calls for the session's thread.
//!
//! Nothing is queued here. A session that does not read keeps the SSH window closed, and one whose
//! client does not read blocks, so neither can exhaust memory or delay another student.

use std::future::pending;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use russh::server::Msg;
use russh::{ChannelMsg, ChannelReadHalf, ChannelWriteHalf};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep, sleep_until};

use super::limits::{INACTIVITY_TIMEOUT, MAX_WINDOW_SIZE, RateLimit};
use super::rate_limiter::RateLimiter;
use super::session_signal::SessionSignal;
use crate::app::{DisconnectReason, SessionControl};

/// The time that a session has to send its final message after a disconnect request.
pub(crate) const DISCONNECT_GRACE_PERIOD: Duration = Duration::from_secs(1);
/// The cost, against the rate limit, of a message with no data.
const EMPTY_MESSAGE_COST_BYTES: usize = 64;
const STDERR: u32 = 1;

#[derive(Debug)]
pub enum ChannelEvent {
    Bytes(Vec<u8>),
    Resize(u16, u16),
    /// The client closed its input.
    Eof,
    /// A refresh was requested through the [`SessionSignal`].
    Refresh,
    Timeout,
}

/// Clamps the size to `MAX_WINDOW_SIZE`. A client that reports 0 gets 80 by 24.
pub(crate) fn clamp_window_size(columns: u32, rows: u32) -> (u16, u16) {
    let clamp = |size: u32, max: u16| size.min(max.into()) as u16;
    match (columns, rows) {
        (0, _) | (_, 0) => (80, 24),
        _ => (
            clamp(columns, MAX_WINDOW_SIZE.0),
            clamp(rows, MAX_WINDOW_SIZE.1),
        ),
    }
}

pub enum Transport {
    Ssh(ChannelReadHalf, ChannelWriteHalf<Msg>),
    /// Standard input and output, under another SSH server.
    Stdio(mpsc::Receiver<ChannelEvent>),
}

impl Transport {
    /// Returns `None` once the client has disconnected, and empty data for an unused message type.
    async fn read(&mut self) -> Option<ChannelEvent> {
        Some(match self {
            Self::Stdio(input) => input.recv().await?,
            Self::Ssh(input, _) => match input.wait().await? {
                ChannelMsg::Data { data } => ChannelEvent::Bytes(data.into()),
                ChannelMsg::WindowChange {
                    col_width,
                    row_height,
                    ..
                } => {
                    let (columns, rows) = clamp_window_size(col_width, row_height);
                    ChannelEvent::Resize(columns, rows)
                }
                ChannelMsg::Eof => ChannelEvent::Eof,
                ChannelMsg::Close => return None,
                _ => ChannelEvent::Bytes(Vec::new()),
            },
        })
    }

    async fn write(&self, bytes: Vec<u8>, stream: OutputStream) -> io::Result<()> {
        let Self::Ssh(_, output) = self else {
            return match stream {
                OutputStream::Stdout => io::stdout().write_all(&bytes).and(io::stdout().flush()),
                OutputStream::Stderr => io::stderr().write_all(&bytes),
            };
        };
        let sent = match stream {
            OutputStream::Stdout => output.data_bytes(bytes).await,
            OutputStream::Stderr => output.extended_data_bytes(STDERR, bytes).await,
        };
        sent.map_err(io::Error::other)
    }
}

#[derive(Clone, Copy)]
pub enum OutputStream {
    Stdout,
    Stderr,
}

pub struct BlockingChannel {
    transport: Transport,
    runtime: Handle,
    rate_limiter: RateLimiter,
    signal: Arc<SessionSignal>,
}

impl BlockingChannel {
    pub fn new(transport: Transport, signal: Arc<SessionSignal>, rate: RateLimit) -> Self {
        Self {
            transport,
            runtime: Handle::current(),
            rate_limiter: RateLimiter::new(rate, Instant::now()),
            signal,
        }
    }

    /// With a zero `timeout`, returns only input that has already arrived.
    pub(crate) fn receive(
        &mut self,
        timeout: Option<Duration>,
    ) -> Result<ChannelEvent, DisconnectReason> {
        let Self {
            transport,
            rate_limiter,
            signal,
            ..
        } = self;
        let input = async {
            if let Some(until) = rate_limiter.get_throttle_deadline(Instant::now()) {
                sleep_until(until).await;
            }
            let event = transport.read().await?;
            let cost = match &event {
                ChannelEvent::Bytes(bytes) if !bytes.is_empty() => bytes.len(),
                _ => EMPTY_MESSAGE_COST_BYTES,
            };
            rate_limiter.consume(cost, Instant::now());
            Some(event)
        };
        let timer = async {
            match timeout {
                None => pending().await,
                Some(Duration::ZERO) => {}
                Some(timeout) => sleep(timeout).await,
            }
        };
        let event = self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = signal.wait_for_disconnect() => None,
                () = signal.wait_for_refresh() => Some(ChannelEvent::Refresh),
                event = input => event,
                () = timer => Some(ChannelEvent::Timeout),
            }
        });
        event.ok_or_else(|| self.mark_connection_lost())
    }

    /// Returns whether the rate limit is delaying input.
    pub(crate) fn is_throttled(&self) -> bool {
        self.rate_limiter
            .get_throttle_deadline(Instant::now())
            .is_some()
    }

    pub fn send(&self, bytes: Vec<u8>, stream: OutputStream) -> Result<(), DisconnectReason> {
        let sent = self.block_on_with_timeout(self.transport.write(bytes, stream));
        sent.and_then(Result::ok)
            .ok_or_else(|| self.mark_connection_lost())
    }

    /// Ends the channel with an exit status.
    pub(crate) fn close(self, status: u32) {
        if let Transport::Ssh(input, output) = self.transport {
            drop(input);
            let close = async {
                output.exit_status(status).await?;
                output.eof().await?;
                output.close().await
            };
            // A failure means that the client has already disconnected.
            let _ = self
                .runtime
                .block_on(async { tokio::time::timeout(DISCONNECT_GRACE_PERIOD, close).await });
        }
    }

    fn block_on_with_timeout<T>(&self, output: impl Future<Output = T>) -> Option<T> {
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                result = output => Some(result),
                _ = self.signal.wait_for_grace_expiry(DISCONNECT_GRACE_PERIOD) => None,
                () = sleep(INACTIVITY_TIMEOUT) => None,
            }
        })
    }

    fn mark_connection_lost(&self) -> DisconnectReason {
        self.signal
            .request_disconnect(DisconnectReason::ConnectionLost)
    }
}
