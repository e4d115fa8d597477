//! The teacher's log of logins, disconnections and errors, in plain text.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::directory::Class;
use crate::storage::build_private_open_options;
use crate::text;

/// At this size the log is rotated, replacing the previous one.
const MAX_LOG_BYTES: u64 = 64 << 20;

pub struct ConnectionLog(PathBuf);

impl ConnectionLog {
    pub(crate) fn for_class(class: &Class) -> Self {
        Self(class.directory().join("connections.log"))
    }

    /// Prefixes `message` with the time. Later lines are indented, so that none can forge an entry.
    pub fn format_entry(message: impl Display) -> String {
        let time = Timestamp::now().to_zoned_datetime(TimeZone::system());
        let time = time.strftime("%Y-%m-%dT%H:%M:%S%:z");
        let message = message.to_string();
        let message = text::sanitize_lines(message.trim_end()).replace('\n', "\n    ");
        format!("{time} {message}\n")
    }

    /// Appends with a single write, so that several processes can share the file.
    pub(crate) fn append_entry(&self, entry: &str) -> io::Result<()> {
        if self.0.metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            fs::rename(&self.0, self.0.with_extension("old.log"))?;
        }
        let mut file = build_private_open_options().append(true).open(&self.0)?;
        file.write_all(entry.as_bytes())
    }
}
