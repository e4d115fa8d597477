//! Limits on connections and commands, and the backoff after a failed login.
//!
//! A correct code is never delayed or rejected, so no one can lock out another student. At a
//! connection limit, an old connection is evicted instead of the new one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::limits::{
    COMMAND_RATE, MAX_CONNECTIONS, MAX_CONNECTIONS_PER_STUDENT, MAX_LOGIN_BACKOFF,
    MAX_UNAUTHENTICATED_CONNECTIONS,
};
use super::rate_limiter::RateLimiter;
use super::session_signal::SessionSignal;
use crate::app::{DisconnectReason, Login, SessionControl};
use crate::class::Credential;
use crate::input::names;

const BACKOFF_RESET_INTERVAL: Duration = Duration::from_secs(600);
const MAX_FAILED_LOGIN_ENTRIES: usize = 50_000;

/// Increases, so that the lowest is the oldest.
pub type ConnectionId = u64;

#[derive(Default)]
pub struct ConnectionLimiter {
    last_id: ConnectionId,
    unauthenticated: BTreeMap<ConnectionId, UnauthenticatedConnection>,
    authenticated: BTreeMap<ConnectionId, (Credential, Arc<SessionSignal>)>,
    /// By a hash of the address and the id typed, whether or not it is a student's.
    failed_logins: HashMap<u64, (u32, Instant)>,
    hasher: RandomState,
    command_limiters: HashMap<String, RateLimiter>,
}

struct UnauthenticatedConnection {
    address: IpAddr,
    signal: Arc<SessionSignal>,
    has_failed_login: bool,
}

impl ConnectionLimiter {
    pub(crate) fn add_connection(
        &mut self,
        address: IpAddr,
        signal: Arc<SessionSignal>,
    ) -> ConnectionId {
        if self.unauthenticated.len() >= MAX_UNAUTHENTICATED_CONNECTIONS {
            self.evict_unauthenticated();
        }
        self.last_id += 1;
        let new_connection = UnauthenticatedConnection {
            address,
            signal,
            has_failed_login: false,
        };
        self.unauthenticated.insert(self.last_id, new_connection);
        self.last_id
    }

    /// Evicts from the address with the most connections: the oldest that failed a login, or else
    /// the oldest.
    fn evict_unauthenticated(&mut self) {
        let mut counts: HashMap<IpAddr, usize> = HashMap::new();
        for connection in self.unauthenticated.values() {
            *counts.entry(connection.address).or_default() += 1;
        }
        let evicted = self
            .unauthenticated
            .iter()
            .max_by_key(|&(connection_id, connection)| {
                (
                    counts[&connection.address],
                    connection.has_failed_login,
                    Reverse(connection_id),
                )
            });
        if let Some((&connection_id, connection)) = evicted {
            connection
                .signal
                .request_disconnect(DisconnectReason::ConnectionLost);
            self.unauthenticated.remove(&connection_id);
        }
    }

    /// Returns false if the server is full.
    pub(crate) fn mark_authenticated(
        &mut self,
        connection_id: ConnectionId,
        credential: Credential,
    ) -> bool {
        let Some(UnauthenticatedConnection { signal, .. }) =
            self.unauthenticated.remove(&connection_id)
        else {
            return false;
        };
        let is_full = self.authenticated.len() >= MAX_CONNECTIONS;
        let mut student_connections = self
            .authenticated
            .iter()
            .filter(|entry| entry.1.0.id == credential.id);
        let count = student_connections.clone().count();
        if is_full || count >= MAX_CONNECTIONS_PER_STUDENT {
            let Some((&oldest, (_, oldest_signal))) = student_connections.next() else {
                return false;
            };
            oldest_signal.request_disconnect(DisconnectReason::TakenOver);
            self.authenticated.remove(&oldest);
        }
        self.authenticated
            .insert(connection_id, (credential, signal));
        true
    }

    /// Returns the delay before the login is rejected: one second, doubled for each earlier failure.
    pub(crate) fn record_failed_login(
        &mut self,
        connection_id: ConnectionId,
        input_id: &str,
        now: Instant,
    ) -> Duration {
        let Some(connection) = self.unauthenticated.get_mut(&connection_id) else {
            return MAX_LOGIN_BACKOFF;
        };
        connection.has_failed_login = true;
        if self.failed_logins.len() >= MAX_FAILED_LOGIN_ENTRIES {
            self.failed_logins.clear();
        }
        let key = self
            .hasher
            .hash_one((connection.address, names::fold_name(input_id)));
        let (count, last) = self.failed_logins.entry(key).or_insert((0, now));
        let previous_failures = if now - *last > BACKOFF_RESET_INTERVAL {
            0
        } else {
            *count
        };
        (*count, *last) = (previous_failures.saturating_add(1), now);
        Duration::from_secs(2u64.saturating_pow(previous_failures)).min(MAX_LOGIN_BACKOFF)
    }

    /// Returns when the student `id` may start another command, or `None` if immediately.
    pub(crate) fn reserve_command_slot(&mut self, id: &str) -> Option<Instant> {
        let now = Instant::now();
        let rate_limiter = self.command_limiters.entry(id.to_owned());
        let rate_limiter = rate_limiter.or_insert_with(|| RateLimiter::new(COMMAND_RATE, now));
        rate_limiter.consume(1, now);
        rate_limiter.get_throttle_deadline(now)
    }

    pub(crate) fn remove_connection(&mut self, connection_id: ConnectionId) {
        self.unauthenticated.remove(&connection_id);
        self.authenticated.remove(&connection_id);
    }

    pub(crate) fn disconnect_all(&self) {
        for connection in self.unauthenticated.values() {
            connection
                .signal
                .request_disconnect(DisconnectReason::ConnectionLost);
        }
        for (_, signal) in self.authenticated.values() {
            signal.request_disconnect(DisconnectReason::ServerShutdown);
        }
    }

    pub(crate) fn list_logins(&self) -> Vec<Login> {
        (self.authenticated.values())
            .map(|(credential, signal)| -> Login { (credential.clone(), signal.clone()) })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loopback_address(last: u8) -> IpAddr {
        [127, 0, 0, last].into()
    }

    #[test]
    fn login_backoff_doubles_per_id_and_address() {
        let (mut limiter, now) = (ConnectionLimiter::default(), Instant::now());
        let mut get_backoff = |last, id, now| {
            let connection_id = limiter.add_connection(loopback_address(last), Arc::default());
            limiter
                .record_failed_login(connection_id, id, now)
                .as_secs()
        };
        let backoffs = ["ana", "ANA", "ana", "ana", "ana"].map(|id| get_backoff(1, id, now));
        assert_eq!(backoffs, [1, 2, 4, 8, 8]);
        assert_eq!(
            [get_backoff(1, "ben", now), get_backoff(2, "ana", now)],
            [1, 1]
        );
        assert_eq!(get_backoff(1, "ana", now + 2 * BACKOFF_RESET_INTERVAL), 1);
    }

    #[test]
    fn eviction_prefers_busiest_address_and_failed_logins() {
        let mut limiter = ConnectionLimiter::default();
        let signals: Vec<Arc<SessionSignal>> = (0..MAX_UNAUTHENTICATED_CONNECTIONS + 2)
            .map(|_| Arc::default())
            .collect();
        for (index, signal) in signals.iter().enumerate() {
            let connection_id = limiter.add_connection(
                loopback_address(if index == 0 { 1 } else { 2 }),
                signal.clone(),
            );
            if index == 9 {
                limiter.record_failed_login(connection_id, "x", Instant::now());
            }
        }
        let disconnected =
            (0..signals.len()).filter(|&index| signals[index].disconnect_reason().is_some());
        assert_eq!(disconnected.collect::<Vec<_>>(), [1, 9]);
    }
}
