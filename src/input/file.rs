//! Reading a user's file, up to a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {name}: {cause}")]
    Io { name: String, cause: io::Error },
    #[error("{name} is larger than the limit of {mebibytes} MiB")]
    TooLarge { name: String, mebibytes: u64 },
    #[error(
        "{name}, line {line}: this is not UTF-8 text; save the file again as UTF-8 (in Excel, \"CSV UTF-8\")"
    )]
    InvalidUtf8 { name: String, line: usize },
}

/// Reads a file, or standard input if `path` is `-`. Fails if it exceeds `mebibytes`.
pub(crate) fn read_bytes(path: &Path, mebibytes: u64) -> Result<Vec<u8>, ReadError> {
    let name = || path.display().to_string();
    let to_error = |cause| ReadError::Io {
        name: name(),
        cause,
    };
    let limit = mebibytes << 20;
    let (source, mut size): (Box<dyn Read>, u64) = if path == Path::new("-") {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path).map_err(to_error)?;
        let size = file.metadata().map_err(to_error)?.len();
        (Box::new(file), size)
    };
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.reserve(size as usize + 1);
        let read = source.take(limit + 1).read_to_end(&mut bytes);
        size = read.map_err(to_error)? as u64;
    }
    if size > limit {
        let name = name();
        return Err(ReadError::TooLarge { name, mebibytes });
    }
    Ok(bytes)
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark.
pub(crate) fn decode_text(name: &str, bytes: &[u8]) -> Result<String, ReadError> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        let valid_prefix = text.split(char::REPLACEMENT_CHARACTER).next();
        return Err(ReadError::InvalidUtf8 {
            name: name.to_owned(),
            line: 1 + valid_prefix.unwrap_or_default().matches('\n').count(),
        });
    }
    Ok(text.into_owned())
}

pub(crate) fn read_text(path: &Path, mebibytes: u64) -> Result<String, ReadError> {
    decode_text(&path.display().to_string(), &read_bytes(path, mebibytes)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decode_accepts_bom_and_locates_invalid_utf8() {
        assert_eq!(decode_text("f", b"\xef\xbb\xbfab").unwrap(), "ab");
        assert_eq!(decode_text("f", b"\xff\xfea\0b\0").unwrap(), "ab");
        let error = decode_text("f", b"a\ncaf\xe9").unwrap_err();
        assert!(error.to_string().starts_with("f, line 2:"));
    }
}
