//! Binds the listening socket, accepts connections, and shuts down.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use russh::keys::{HashAlg, PrivateKey};
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::shutdown::ShutdownSignals;
use super::state::ServerState;
use super::{connection, host_key};
use crate::app::{ClassService, start_heartbeat};
use crate::class::Class;

/// A student holds a socket, a log and two locks, and may be opening more.
const FILE_DESCRIPTORS_PER_STUDENT: u64 = 6;
/// Large enough for a whole class to connect at once.
const LISTEN_BACKLOG: u32 = 4_096;
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

/// A server that is listening, but not yet accepting connections.
pub struct Server {
    runtime: Runtime,
    listener: TcpListener,
    shutdown: ShutdownSignals,
    host_key: PrivateKey,
    state: Arc<ServerState>,
}

impl Server {
    /// `print_entry` is called with each entry of the connection log, on its own thread.
    pub(crate) fn bind(class: Class, listen: &str, print_entry: fn(&str)) -> anyhow::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .max_blocking_threads(4)
            .enable_all()
            .build()?;
        let entered = runtime.enter();
        let listener =
            bind_listener(listen).with_context(|| format!("cannot listen on {listen}"))?;
        let shutdown = ShutdownSignals::register()?;
        drop(entered);
        let (log_sender, entries) = mpsc::sync_channel::<String>(4_096);
        thread::Builder::new()
            .spawn(move || entries.iter().for_each(|entry| print_entry(&entry)))?;
        let state = ServerState::open(class, Some(log_sender))?;
        Ok(Self {
            runtime,
            listener,
            shutdown,
            host_key: host_key::load_or_generate(&state.service.class.host_key_path())?,
            state,
        })
    }

    pub(crate) fn local_address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    pub(crate) fn host_key_fingerprint(&self) -> String {
        self.host_key.fingerprint(HashAlg::Sha256).to_string()
    }

    /// Serves until SIGTERM or Ctrl-C.
    pub fn run(mut self) -> anyhow::Result<()> {
        let (state, service) = (&self.state, &self.state.service);
        service.log_message(format!("server started on {}", self.listener.local_addr()?));
        run_startup_checks(service);
        start_heartbeat(service.clone())?;
        let config = Arc::new(connection::build_config(self.host_key));
        self.runtime.block_on(async {
            let mut connections = JoinSet::new();
            loop {
                tokio::select! {
                    () = self.shutdown.wait() => break,
                    Some(_) = connections.join_next() => {}
                    accepted = self.listener.accept() => match accepted {
                        Ok(client) => {
                            let serve = connection::accept_connection(state.clone(), config.clone(), client);
                            connections.spawn(serve);
                        }
                        Err(error) => {
                            service.log_error(format!("cannot accept a connection: {error}"));
                            sleep(Duration::from_millis(50)).await;
                        }
                    },
                }
            }
            drop(self.listener);
            state.lock_limiter().disconnect_all();
            let drained = async {
                while connections.join_next().await.is_some() {}
                while service.has_sessions() {
                    sleep(Duration::from_millis(10)).await;
                }
                service.log_message("server stopped");
                // Lets the last entries reach the console.
                sleep(Duration::from_millis(50)).await;
            };
            // Every confirmed answer is already on disk, so a timeout loses nothing.
            let _ = timeout(SHUTDOWN_TIMEOUT, drained).await;
        });
        // A student's thread may still be waiting on a timer, and would panic if the runtime shut
        // down. The process is about to exit.
        std::mem::forget(self.runtime);
        Ok(())
    }
}

fn bind_listener(host_port: &str) -> io::Result<TcpListener> {
    if !host_port.contains(':') {
        return Err(io::Error::other("give HOST:PORT, such as 127.0.0.1:2222"));
    }
    let resolved: Vec<SocketAddr> = host_port.to_socket_addrs()?.collect();
    let address = resolved
        .iter()
        .find(|resolved| resolved.is_ipv4())
        .or(resolved.first());
    let address = *address.ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    // A restart must not wait for old connections to time out. Windows needs no option for that.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(LISTEN_BACKLOG)
}

/// Logs the problems that would otherwise appear only during an exam.
fn run_startup_checks(service: &ClassService) {
    let (class, enrolment) = (&service.class, service.load_enrolment());
    let required = FILE_DESCRIPTORS_PER_STUDENT * enrolment.iter_students().len() as u64 + 64;
    if let Ok(files) = rlimit::increase_nofile_limit(u64::MAX)
        && files < required
    {
        service.log_error(format!(
            "only {files} files may be open at once, and this class may need {required}; \
             raise the limit with `ulimit -n` or LimitNOFILE"
        ));
    }
    if let Err(cause) = class.check_writable() {
        service.log_error(format!("answers cannot be saved: {}", cause.kind()));
    }
}
