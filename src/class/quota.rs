//! Each student's disk quota.

use std::path::Path;

use walkdir::WalkDir;

use super::catalogue::CatalogueSnapshot;

/// Mocks count towards these limits and other exams do not, so practice never blocks an exam.
const MAX_PRACTICE_MEBIBYTES: u64 = 200;
const MAX_PRACTICE_LOGS: usize = 5_000;

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "your practice records have reached their limit of {MAX_PRACTICE_MEBIBYTES} MiB \
     or {MAX_PRACTICE_LOGS} sessions; ask your teacher to move old ones away"
)]
pub struct QuotaExceeded;

#[derive(Clone, Copy, Default)]
pub struct DiskUsage {
    file_count: usize,
    byte_count: u64,
}

impl DiskUsage {
    /// Measures the files under `practice_directory`, and the attempts by `student_id` at the
    /// class's mocks.
    pub(crate) fn measure_student(
        practice_directory: &Path,
        snapshot: &CatalogueSnapshot,
        student_id: &str,
    ) -> Self {
        let mut usage = Self::default();
        (WalkDir::new(practice_directory)
            .min_depth(1)
            .into_iter()
            .flatten())
        .filter(|entry| !entry.file_type().is_dir())
        .for_each(|entry| usage.add_file(entry.metadata().map_or(0, |metadata| metadata.len())));
        for entry in snapshot.exams.iter().filter(|entry| entry.is_mock()) {
            let action_log = entry.store.load_action_log();
            let attempt_count = action_log.map_or(1, |log| log.get_attempt_number(student_id));
            (1..=attempt_count)
                .flat_map(|attempt| entry.store.get_log_path(student_id, attempt).metadata())
                .for_each(|metadata| usage.add_file(metadata.len()));
        }
        usage
    }

    fn add_file(&mut self, byte_count: u64) {
        self.file_count += 1;
        self.byte_count += byte_count;
    }

    /// Fails if this usage plus `added_bytes` reaches a limit.
    pub(crate) fn check_quota(self, added_bytes: u64) -> Result<(), QuotaExceeded> {
        if self.file_count > MAX_PRACTICE_LOGS
            || self.byte_count + added_bytes >= MAX_PRACTICE_MEBIBYTES << 20
        {
            return Err(QuotaExceeded);
        }
        Ok(())
    }
}
