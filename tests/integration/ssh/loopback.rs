//! A server on loopback and a client for it. The load benchmark uses these too.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use russh::Channel;
use russh::client::{self, Handle, Msg};
use russh::keys::PublicKeyOrCertificate;

pub struct ServerProcess {
    pub process: Child,
    pub port: u16,
    /// The server's startup output.
    pub banner: String,
}

impl ServerProcess {
    /// `command` is `dxpath serve DIR`, to which a free port is added.
    pub fn start(mut command: Command) -> Self {
        command.args(["--listen", "127.0.0.1:0"]);
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let lines: Vec<String> = lines.take(4).map(Result::unwrap).collect();
        let (_, port) = lines[0].rsplit_once(':').unwrap();
        Self {
            process,
            port: port.parse().unwrap(),
            banner: lines.join("\n"),
        }
    }
}

/// Sends SIGKILL, so the server does no cleanup.
impl Drop for ServerProcess {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Parses the id and code pairs that `class init` prints.
pub fn parse_codes(printed: &str) -> Vec<(String, String)> {
    let mut csv = csv::Reader::from_reader(printed.as_bytes());
    assert_eq!(csv.headers().unwrap(), vec!["id", "code"]);
    csv.deserialize().map(Result::unwrap).collect()
}

pub struct AcceptAnyHostKey;

impl client::Handler for AcceptAnyHostKey {
    type Error = russh::Error;

    async fn check_server_key(&mut self, _: &PublicKeyOrCertificate) -> Result<bool, Self::Error> {
        Ok(true)
    }
}

pub type Connection = Handle<AcceptAnyHostKey>;

/// `window` is how many bytes the server may send before any are read.
pub async fn connect(port: u16, window: u32) -> Connection {
    let mut config = client::Config::default();
    (config.nodelay, config.window_size) = (true, window);
    let connecting = client::connect(Arc::new(config), ("127.0.0.1", port), AcceptAnyHostKey);
    connecting.await.unwrap()
}

pub async fn log_in(connection: &mut Connection, id: &str, code: &str) -> bool {
    let answer = connection.authenticate_password(id, code).await;
    answer.is_ok_and(|answer| answer.success())
}

/// Requests an 80x24 terminal of type `term`, if given. An empty `command` is a plain login.
pub async fn open_channel(
    connection: &Connection,
    term: Option<&str>,
    command: &str,
) -> Channel<Msg> {
    let channel = connection.channel_open_session().await.unwrap();
    if let Some(term) = term {
        channel
            .request_pty(false, term, 80, 24, 0, 0, &[])
            .await
            .unwrap();
    }
    match command {
        "" => channel.request_shell(false).await.unwrap(),
        _ => channel.exec(false, command).await.unwrap(),
    }
    channel
}
