//! Tamper detection for journals.
//!
//! Each line ends in a digest of itself and of the previous line's digest. The header also holds a
//! checkpoint of the last confirmed line, which reveals truncation. There is no key, so this
//! detects editing and partial copies, not a forger who recomputes the digests.

use std::ops::Range;

use sha2::{Digest, Sha256};

const DIGEST_KEY: &[u8] = b",\"digest\":\"";
const DIGEST_LENGTH: usize = 16;
const LINE_END: &[u8] = b"\"}";
const CHECKPOINT_KEY: &[u8] = b",\"confirmed\":\"";
const CHECKPOINT_LENGTH: usize = 8 + 1 + DIGEST_LENGTH;
/// The checkpoint is rewritten in place, so it must lie within the first disk sector.
const MAX_CHECKPOINT_END: usize = 128;

/// A difference between a journal and what its writer confirmed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Alteration {
    #[error("line {line}: it differs from what was confirmed")]
    EditedLine { line: usize },
    #[error("its last lines are missing: {confirmed} events were confirmed, and it has {found}")]
    Truncated { confirmed: usize, found: usize },
    #[error("event {number} is not the one that was confirmed; its last lines were replaced")]
    ReplacedTail { number: usize },
}

/// Returns the byte range of the checkpoint's value in a file that starts with `bytes`.
pub(super) fn find_checkpoint(bytes: &[u8]) -> Option<Range<usize>> {
    let prefix = &bytes[..bytes.len().min(MAX_CHECKPOINT_END)];
    let start = memchr::memmem::find(prefix, CHECKPOINT_KEY)? + CHECKPOINT_KEY.len();
    Some(start..start + CHECKPOINT_LENGTH).filter(|range| range.end <= prefix.len())
}

/// The state of the digest chain after `event_count` events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Checkpoint {
    pub event_count: usize,
    digest: u64,
}

impl Checkpoint {
    pub(crate) fn encode(self) -> String {
        format!("{:08}-{:016x}", self.event_count, self.digest)
    }

    pub(crate) fn decode(bytes: &[u8]) -> Option<Self> {
        let (event_count, digest) = str::from_utf8(bytes).ok()?.split_once('-')?;
        Some(Self {
            event_count: event_count.parse().ok()?,
            digest: u64::from_str_radix(digest, 16).ok()?,
        })
    }

    /// Adds the `digest` key to `line`, a JSON object that holds event `number` (0 for the header).
    pub(crate) fn seal_line(&mut self, number: usize, line: &mut Vec<u8>) {
        line.pop();
        *self = self.compute_next(number, line);
        let digest = format!("{:016x}", self.digest);
        line.extend([DIGEST_KEY, digest.as_bytes(), LINE_END].concat());
    }

    /// Returns whether `line` matches its digest. The chain continues from the recorded digest, so
    /// that only the edited lines are reported.
    pub(crate) fn verify_line(&mut self, number: usize, line: &[u8]) -> bool {
        let (body, recorded) = split_digest(line.trim_ascii()).unzip();
        *self = self.compute_next(number, body.unwrap_or(line));
        let is_intact = recorded == Some(self.digest);
        self.digest = recorded.unwrap_or(self.digest);
        is_intact
    }

    fn compute_next(self, number: usize, body: &[u8]) -> Self {
        let excluded = find_checkpoint(body).filter(|_| number == 0);
        let excluded = excluded.unwrap_or_default();
        let hash = Sha256::new()
            .chain_update(self.digest.to_be_bytes())
            .chain_update(&body[..excluded.start])
            .chain_update(&body[excluded.end..])
            .finalize();
        Self {
            event_count: number,
            digest: u64::from_be_bytes(std::array::from_fn(|index| hash[index])),
        }
    }
}

fn split_digest(line: &[u8]) -> Option<(&[u8], u64)> {
    let (rest, digest) = line
        .strip_suffix(LINE_END)?
        .split_last_chunk::<DIGEST_LENGTH>()?;
    let digest = u64::from_str_radix(str::from_utf8(digest).ok()?, 16).ok()?;
    Some((rest.strip_suffix(DIGEST_KEY)?, digest))
}

/// Checks the lines of one journal in order.
pub(super) struct Verifier {
    pub chain: Checkpoint,
    /// The header's checkpoint, until the chain has reached it.
    pub pending: Option<Checkpoint>,
    alterations: Vec<Alteration>,
}

impl Verifier {
    pub fn new(header: &[u8]) -> Self {
        let pending = find_checkpoint(header).and_then(|range| Checkpoint::decode(&header[range]));
        let mut verifier = Self {
            chain: Checkpoint::default(),
            pending,
            alterations: Vec::new(),
        };
        verifier.verify_line(0, 1, header);
        if pending.is_none() {
            verifier.alterations = vec![Alteration::EditedLine { line: 1 }];
        }
        verifier
    }

    pub(crate) fn verify_line(&mut self, number: usize, line: usize, text: &[u8]) {
        if !self.chain.verify_line(number, text) {
            self.alterations.push(Alteration::EditedLine { line });
        }
        self.pending.take_if(|pending| *pending == self.chain);
    }

    /// A torn last line accounts for one event: a drive that ignores sync can leave one in a crash.
    pub fn finish(&mut self, has_torn_line: bool) -> Vec<Alteration> {
        let found = self.chain.event_count;
        self.pending
            .take_if(|pending| has_torn_line && pending.event_count == found + 1);
        match self.pending.map(|pending| pending.event_count) {
            Some(confirmed) if confirmed > found => {
                let truncated = Alteration::Truncated { confirmed, found };
                self.alterations.push(truncated);
            }
            Some(number) if self.alterations.is_empty() => {
                self.alterations.push(Alteration::ReplacedTail { number });
            }
            _ => {}
        }
        std::mem::take(&mut self.alterations)
    }
}
