//! The SSH host key.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::Context;
use russh::keys::ssh_key::LineEnding;
use russh::keys::{Algorithm, PrivateKey};

use crate::input;
use crate::storage::{self, OverwritePolicy};

/// An unreadable key is never replaced, since every client would then report a changed host key.
pub(crate) fn load_or_generate(path: &Path) -> anyhow::Result<PrivateKey> {
    if !path.exists() {
        let key = PrivateKey::random(&mut rand::rng(), Algorithm::Ed25519)?;
        let text = key.to_openssh(LineEnding::LF)?;
        match storage::write_atomically(path, OverwritePolicy::Keep, |out| {
            out.write_all(text.as_bytes())
        }) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            result => result.with_context(|| format!("cannot write {}", path.display()))?,
        }
    }
    PrivateKey::from_openssh(input::read_bytes(path, 1)?).with_context(|| {
        format!(
            "{} is damaged; restore it from a backup, or delete it to make a new key",
            path.display()
        )
    })
}
