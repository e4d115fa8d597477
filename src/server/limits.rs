//! The limits on one client. Each limit is far above real use.

use std::time::Duration;

/// Connections that have logged in.
pub(crate) const MAX_CONNECTIONS: usize = 5_000;
/// A further login closes that student's oldest connection.
pub const MAX_CONNECTIONS_PER_STUDENT: usize = 8;
/// A further one evicts a connection from the address that has the most.
pub(crate) const MAX_UNAUTHENTICATED_CONNECTIONS: usize = 2_048;
pub const MAX_CHANNELS: usize = 4;

/// Long enough to check the fingerprint and find one's code.
pub(crate) const LOGIN_TIMEOUT: Duration = Duration::from_secs(120);
/// Rejections on one connection, including the client's initial `none` request.
pub(crate) const MAX_AUTH_ATTEMPTS: usize = 6;
pub(crate) const MAX_LOGIN_BACKOFF: Duration = Duration::from_secs(8);

/// Also keeps an idle connection alive in routers' NAT tables.
pub(crate) const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(20);
/// How long a client may ignore keepalives or leave output unread.
pub(crate) const INACTIVITY_TIMEOUT: Duration = Duration::from_secs(120);

/// Columns and rows.
pub(crate) const MAX_WINDOW_SIZE: (u16, u16) = (500, 200);
/// Bytes that a channel may send before its session reads them.
pub(crate) const CHANNEL_WINDOW_BYTES: u32 = 64 << 10;
pub const MAX_COMMAND_BYTES: usize = 1_024;

/// Input above the rate is delayed, never dropped.
#[derive(Clone, Copy)]
pub struct RateLimit {
    pub per_second: u32,
    pub burst: u32,
}

/// Bytes from a terminal. Dragging the mouse sends about a third of this.
pub(crate) const TERMINAL_INPUT_RATE: RateLimit = RateLimit {
    per_second: 4 << 10,
    burst: 32 << 10,
};
/// Bytes with no terminal.
pub(crate) const PIPED_INPUT_RATE: RateLimit = RateLimit {
    per_second: 32 << 10,
    burst: 1 << 20,
};
/// Bytes on a connection, including SSH overhead.
pub(crate) const CONNECTION_BYTE_RATE: RateLimit = RateLimit {
    per_second: 128 << 10,
    burst: 2 << 20,
};
/// Commands and menus that one student starts, on all their connections.
pub(crate) const COMMAND_RATE: RateLimit = RateLimit {
    per_second: 5,
    burst: 500,
};
