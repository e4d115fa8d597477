//! How the application signals a student's remote session, whatever its transport.

/// Why a student's remote session must end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DisconnectReason {
    #[error("the connection was lost")]
    ConnectionLost,
    #[error("this connection is closed because you logged in again elsewhere")]
    TakenOver,
    #[error("your access has been withdrawn, or your code replaced; ask your teacher")]
    AccessRevoked,
    #[error(
        "the server is stopping; every confirmed answer is saved, so log in again when it is back"
    )]
    ServerShutdown,
}

impl DisconnectReason {
    /// Returns its wording in the connection log.
    pub(super) fn get_log_label(self) -> &'static str {
        match self {
            Self::ConnectionLost => "connection lost",
            Self::TakenOver => "taken over by a new login",
            Self::AccessRevoked => "access withdrawn",
            Self::ServerShutdown => "server stopping",
        }
    }
}

pub trait SessionControl: Send + Sync {
    /// Signals that the student's screen may be out of date.
    fn request_refresh(&self);

    /// Returns the reason of the first request, which is the one that applies.
    fn request_disconnect(&self, reason: DisconnectReason) -> DisconnectReason;

    fn disconnect_reason(&self) -> Option<DisconnectReason>;
}
