//! One SSH connection: the login, and the only requests that are granted.
//!
//! russh rejects any request that is not handled here, including every kind of forwarding.

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use russh::keys::PrivateKey;
use russh::server::{Auth, ChannelOpenHandle, Config, Handler, Msg, Session};
use russh::{Channel, ChannelId, ChannelMsg, Error, MethodKind, MethodSet, Pty, SshId};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep, sleep_until};

use super::blocking_channel::{DISCONNECT_GRACE_PERIOD, Transport, clamp_window_size};
use super::connection_limiter::ConnectionId;
use super::dispatch::CommandContext;
use super::limits::*;
use super::rate_limiter::RateLimitedReader;
use super::remote_terminal::TerminalInfo;
use super::session_signal::SessionSignal;
use super::state::ServerState;
use crate::app::{ClassService, DisconnectReason, SessionControl};
use crate::class::Credential;

const AUTH_METHODS: &[MethodKind] = &[MethodKind::Password];

pub(crate) fn build_config(host_key: PrivateKey) -> Config {
    let mut config = Config::default();
    config.server_id = SshId::Standard("SSH-2.0-dxpath".into());
    config.keys = vec![host_key];
    config.methods = MethodSet::from(AUTH_METHODS);
    config.max_auth_attempts = MAX_AUTH_ATTEMPTS;
    config.auth_rejection_time_initial = Some(Duration::ZERO);
    config.max_channels = MAX_CHANNELS;
    config.window_size = CHANNEL_WINDOW_BYTES;
    config.keepalive_interval = Some(KEEPALIVE_INTERVAL);
    config.keepalive_max = (INACTIVITY_TIMEOUT.as_secs() / KEEPALIVE_INTERVAL.as_secs()) as usize;
    config.inactivity_timeout = Some(INACTIVITY_TIMEOUT + KEEPALIVE_INTERVAL);
    config
}

#[derive(Clone)]
struct Connection {
    server: Arc<ServerState>,
    address: SocketAddr,
    id: ConnectionId,
    signal: Arc<SessionSignal>,
    credential: Arc<OnceLock<Credential>>,
}

/// Unregisters the connection when dropped, even if its task panics.
struct ConnectionGuard(Connection);

impl Drop for ConnectionGuard {
    fn drop(&mut self) {
        self.0
            .signal
            .request_disconnect(DisconnectReason::ConnectionLost);
        self.0.server.lock_limiter().remove_connection(self.0.id);
    }
}

/// Registers the connection immediately, and returns the future that serves it.
pub(crate) fn accept_connection(
    server: Arc<ServerState>,
    config: Arc<Config>,
    (socket, address): (TcpStream, SocketAddr),
) -> impl Future<Output = ()> {
    let signal = Arc::new(SessionSignal::default());
    let connection_id = server
        .lock_limiter()
        .add_connection(address.ip(), signal.clone());
    let guard = ConnectionGuard(Connection {
        server,
        address,
        id: connection_id,
        signal,
        credential: Arc::default(),
    });
    async move {
        let connection = &guard.0;
        let ssh_session = async {
            socket.set_nodelay(true)?;
            let (input, output) = socket.into_split();
            let stream =
                tokio::io::join(RateLimitedReader::new(input, CONNECTION_BYTE_RATE), output);
            let started = russh::server::start_stream(config, stream, connection.clone());
            Box::pin(Box::pin(started).await?.1).await
        };
        let login_timeout = async {
            sleep(LOGIN_TIMEOUT).await;
            connection.credential.get().is_none()
        };
        tokio::select! {
            _ = ssh_session => {}
            true = login_timeout => {}
            _ = connection.signal.wait_for_grace_expiry(2 * DISCONNECT_GRACE_PERIOD) => {}
        }
    }
}

impl Connection {
    /// Collects the client's terminal settings, then runs its command.
    async fn serve_channel(self, channel: Channel<Msg>) -> Option<()> {
        let credential = self.credential.get()?.clone();
        let (mut input, output) = channel.split();
        let (mut terminal, mut no_color) = (None::<TerminalInfo>, None);
        let command = loop {
            match input.wait().await? {
                ChannelMsg::RequestPty {
                    term,
                    col_width,
                    row_height,
                    terminal_modes,
                    ..
                } => {
                    terminal = Some(TerminalInfo {
                        size: clamp_window_size(col_width, row_height),
                        name: term,
                        echoes: !terminal_modes.contains(&(Pty::ECHO, 0)),
                    });
                }
                ChannelMsg::WindowChange {
                    col_width,
                    row_height,
                    ..
                } => terminal
                    .iter_mut()
                    .for_each(|t| t.size = clamp_window_size(col_width, row_height)),
                ChannelMsg::SetEnv {
                    variable_name,
                    variable_value,
                    ..
                } if variable_name == "NO_COLOR" => no_color = Some(variable_value),
                ChannelMsg::RequestShell { .. } => break Vec::new(),
                ChannelMsg::Exec { command, .. } => break command,
                _ => {}
            }
        };
        let start_time = self
            .server
            .lock_limiter()
            .reserve_command_slot(&credential.id);
        if let Some(start_time) = start_time {
            tokio::select! {
                () = sleep_until(start_time) => {}
                _ = self.signal.wait_for_disconnect() => return None,
            }
        }
        let context = CommandContext {
            service: self.server.service.clone(),
            credential,
            address: self.address.ip().to_canonical().to_string(),
            terminal,
            no_color,
            command,
            signal: Arc::default(),
        };
        let signal = context.signal.clone();
        tokio::select! {
            _ = context.spawn(Transport::Ssh(input, output)) => {}
            reason = self.signal.wait_for_disconnect() => { signal.request_disconnect(reason); }
        }
        Some(())
    }

    /// Runs `work`, which accesses the disk, outside the async worker threads.
    async fn run_blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&ClassService) -> T + Send + 'static,
    ) -> Result<T, Error> {
        let service = self.server.service.clone();
        let result = tokio::task::spawn_blocking(move || work(&service)).await;
        result.map_err(|_| Error::Disconnect)
    }
}

impl Handler for Connection {
    type Error = Error;

    async fn auth_password(&mut self, id: &str, code: &str) -> Result<Auth, Error> {
        let request_time = Instant::now();
        let enrolment = self.run_blocking(ClassService::load_enrolment).await?;
        if let Some(credential) = enrolment.authenticate(id, code) {
            if self
                .server
                .lock_limiter()
                .mark_authenticated(self.id, credential.clone())
            {
                self.credential.get_or_init(|| credential);
                return Ok(Auth::Accept);
            }
            let error =
                format!("a login was rejected at the limit of {MAX_CONNECTIONS} connections");
            self.run_blocking(|service| service.log_error(error))
                .await?;
            return Err(Error::Disconnect);
        }
        let backoff = self
            .server
            .lock_limiter()
            .record_failed_login(self.id, id, request_time);
        // An unknown id is not logged: it may be an access code entered as the user name.
        if let Some(credential) = enrolment
            .get_credential(id)
            .filter(|_| backoff < MAX_LOGIN_BACKOFF)
        {
            let entry = format!(
                "{} gave a wrong code from {}",
                credential.id,
                self.address.ip()
            );
            let service = self.server.service.clone();
            tokio::task::spawn_blocking(move || service.log_message(entry));
        }
        sleep_until(request_time + backoff).await;
        Ok(Auth::Reject {
            proceed_with_methods: Some(MethodSet::from(AUTH_METHODS)),
            partial_success: false,
        })
    }

    async fn auth_publickey_offered(
        &mut self,
        _: &str,
        _: russh::server::PublicKeyOffer<'_>,
    ) -> Result<Auth, Error> {
        Ok(Auth::reject())
    }

    async fn channel_open_session(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Error> {
        reply.accept().await;
        tokio::spawn(self.clone().serve_channel(channel));
        Ok(())
    }

    async fn pty_request(
        &mut self,
        channel: ChannelId,
        _: &str,
        _: u32,
        _: u32,
        _: u32,
        _: u32,
        _: &[(Pty, u32)],
        session: &mut Session,
    ) -> Result<(), Error> {
        session.channel_success(channel)
    }

    async fn env_request(
        &mut self,
        channel: ChannelId,
        _: &str,
        _: &str,
        session: &mut Session,
    ) -> Result<(), Error> {
        session.channel_success(channel)
    }

    async fn shell_request(
        &mut self,
        channel: ChannelId,
        session: &mut Session,
    ) -> Result<(), Error> {
        session.channel_success(channel)
    }

    async fn exec_request(
        &mut self,
        channel: ChannelId,
        _: &[u8],
        session: &mut Session,
    ) -> Result<(), Error> {
        session.channel_success(channel)
    }

    async fn subsystem_request(
        &mut self,
        channel: ChannelId,
        _: &str,
        session: &mut Session,
    ) -> Result<(), Error> {
        session.channel_failure(channel)
    }

    async fn x11_request(
        &mut self,
        channel: ChannelId,
        _: bool,
        _: &str,
        _: &str,
        _: u32,
        session: &mut Session,
    ) -> Result<(), Error> {
        session.channel_failure(channel)
    }
}
