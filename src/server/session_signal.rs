//! The signals that wake or end a student's connection or session.

use std::sync::OnceLock;
use std::time::Duration;

use tokio::sync::Notify;

use crate::app::{DisconnectReason, SessionControl};

#[derive(Default)]
pub struct SessionSignal {
    refresh_notify: Notify,
    disconnect_reason: OnceLock<DisconnectReason>,
    disconnect_notify: Notify,
}

impl SessionControl for SessionSignal {
    fn request_refresh(&self) {
        self.refresh_notify.notify_one();
    }

    fn request_disconnect(&self, reason: DisconnectReason) -> DisconnectReason {
        let reason = *self.disconnect_reason.get_or_init(|| reason);
        self.disconnect_notify.notify_waiters();
        reason
    }

    fn disconnect_reason(&self) -> Option<DisconnectReason> {
        self.disconnect_reason.get().copied()
    }
}

impl SessionSignal {
    pub(crate) async fn wait_for_refresh(&self) {
        self.refresh_notify.notified().await;
    }

    pub(crate) async fn wait_for_disconnect(&self) -> DisconnectReason {
        loop {
            let notified = self.disconnect_notify.notified();
            if let Some(reason) = self.disconnect_reason() {
                return reason;
            }
            notified.await;
        }
    }

    /// Waits for a disconnect request and then, unless the connection is lost, for `grace_period`,
    /// in which the reason can be sent to the student.
    pub(crate) async fn wait_for_grace_expiry(&self, grace_period: Duration) -> DisconnectReason {
        let reason = self.wait_for_disconnect().await;
        if reason != DisconnectReason::ConnectionLost {
            tokio::time::sleep(grace_period).await;
        }
        reason
    }
}
