//! `dxpath serve`

use std::net::SocketAddr;
use std::path::PathBuf;

use super::{ExitStatus, output};
use crate::class::{Catalogue, Class};
use crate::presentation::class::describe_held_back;
use crate::server::Server;

/// Serve a class over SSH
#[derive(clap::Args)]
#[command(after_help = "Examples:
  dxpath serve year3
  dxpath serve year3 --listen 0.0.0.0:2222 --host dx.example.edu")]
pub struct Args {
    /// A directory created by `dxpath class init`
    dir: PathBuf,
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:2222")]
    listen: String,
    /// The name by which students reach this machine, for the line that they type
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitStatus> {
    let class = Class::open_as_owner(&args.dir)?;
    let server = Server::bind(class.clone(), &args.listen, |entry| {
        output::print_message(entry)
    })?;
    let address = server.local_address()?;
    output::print_result(format!(
        "Serving {} on {address}\nHost key fingerprint: {}\nStudents type: {}\n\
         with their id for ID, and their code as the password.",
        args.dir.display(),
        server.host_key_fingerprint(),
        format_login_command(address, args.host),
    ))?;
    if address.ip().is_loopback() {
        let port = address.port();
        output::print_message(format!(
            "Only this machine can connect. To let students in from others, add \
             `--listen 0.0.0.0:{port}` and open that port in your firewall."
        ));
    }
    std::thread::spawn(move || warn_of_held_back_exams(&class));
    server.run()?;
    Ok(ExitStatus::Success)
}

/// This also spares the first student at each scheduled exam the wait for its simulation.
fn warn_of_held_back_exams(class: &Class) {
    let snapshot = Catalogue::new(class, Default::default()).refresh(drop);
    for entry in &snapshot.exams {
        if let Some(cause) = entry.find_opening_error(jiff::Timestamp::now()) {
            super::exam::print_warnings([describe_held_back(entry.name(), &cause)]);
        }
    }
}

fn format_login_command(address: SocketAddr, host: Option<String>) -> String {
    let host = host.unwrap_or_else(|| match address.ip() {
        any if any.is_unspecified() => "THIS-MACHINE".to_owned(),
        one => one.to_string(),
    });
    match address.port() {
        22 => format!("ssh ID@{host}"),
        port => format!("ssh -p {port} ID@{host}"),
    }
}
