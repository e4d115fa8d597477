//! Matching a renamed exam file to the records that were stored under its former name.
//!
//! A file can continue those records if it has none of its own and no file has the former name. The
//! match is then stored, so that it survives later edits.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::attempt_files::{AttemptFiles, read_modified_time};
use super::similarity::{OrphanedRecords, Similarity};
use super::store::ExamStore;
use crate::exam::definition::{Exam, ExamPurpose};
use crate::exam::error::RecordConflict;
use crate::exam::file_names::{build_real_record_name, to_file_stem};
use crate::input::names;
use crate::storage::{self, OverwritePolicy};

/// Of the file in the logs directory that holds an exam's former name.
const ALIAS_EXTENSION: &str = "alias";

/// Returns the former name of each renamed exam among `files`, by its folded current name.
pub(crate) fn find_renames(
    files: &[PathBuf],
    attempt_files: &AttemptFiles,
    load_exam: impl Fn(&Path) -> Option<Arc<Exam>>,
) -> BTreeMap<String, Result<String, RecordConflict>> {
    let logs = &attempt_files.log_directory;
    let mut orphaned_stems: BTreeSet<String> = attempt_files.list_stems().cloned().collect();
    let mut recorded_stems = orphaned_stems.clone();
    let recorded_names = ExamStore::list_exam_names(logs);
    recorded_stems.extend(recorded_names.iter().map(|name| to_file_stem(name)));
    let mut claim_records = |name: &str| {
        orphaned_stems.remove(&to_file_stem(name));
        orphaned_stems.remove(&to_file_stem(&build_real_record_name(name)));
    };
    let mut file_stems = BTreeSet::new();
    let mut unrecorded_files = Vec::new();
    for file in files {
        let name = Exam::name_from_path(file);
        claim_records(&name);
        file_stems.extend([
            to_file_stem(&build_real_record_name(&name)),
            to_file_stem(&name),
        ]);
        unrecorded_files.extend((!recorded_stems.contains(&to_file_stem(&name))).then_some(file));
    }

    let mut renames = BTreeMap::new();
    unrecorded_files.retain(|file| {
        let name = Exam::name_from_path(file);
        let Ok(former_name) = fs::read_to_string(get_alias_path(logs, &name)) else {
            return true;
        };
        let stem = to_file_stem(&former_name);
        if !(recorded_stems.contains(&stem) && file_stems.insert(stem)) {
            // A file has the former name again, as after an editor saved by renaming.
            let _ = fs::remove_file(get_alias_path(logs, &name));
            return true;
        }
        claim_records(&former_name);
        renames.insert(names::fold_name(&name), Ok(former_name));
        false
    });
    if orphaned_stems.is_empty() {
        return renames;
    }

    // A rename keeps the modification time, so the renamed file precedes its copies.
    unrecorded_files.sort_by_cached_key(|file| (read_modified_time(file), *file));
    let exams: Vec<_> = unrecorded_files
        .into_iter()
        .filter_map(|file| load_exam(file))
        .collect();
    if exams.is_empty() {
        return renames;
    }
    let orphans = (orphaned_stems.iter())
        .filter_map(|stem| OrphanedRecords::load(attempt_files, stem))
        .filter(|orphan| !is_built_in(orphan));
    for (exam, former_name) in match_exams(exams, orphans.collect()) {
        if let Ok(former_name) = &former_name {
            // In a read-only directory the match is computed again next time.
            let path = get_alias_path(logs, &exam.name);
            let _ = storage::write_atomically(&path, OverwritePolicy::Replace, |out| {
                out.write_all(former_name.as_bytes())
            });
        }
        renames.insert(names::fold_name(&exam.name), former_name);
    }
    renames
}

/// Pairs identical definitions first. An edited one matches only if neither side has an alternative.
fn match_exams(
    mut exams: Vec<Arc<Exam>>,
    mut orphans: Vec<OrphanedRecords>,
) -> Vec<(Arc<Exam>, Result<String, RecordConflict>)> {
    let mut matches = Vec::new();
    orphans.retain(|orphan| {
        let index = (exams.iter()).position(|exam| orphan.compare(exam) == Similarity::Identical);
        matches.extend(index.map(|index| (exams.remove(index), Ok(orphan.name().to_owned()))));
        index.is_none()
    });
    let is_related =
        |orphan: &OrphanedRecords, exam: &Exam| orphan.compare(exam) != Similarity::Distinct;
    for exam in &exams {
        let related: Vec<_> = orphans
            .iter()
            .filter(|orphan| is_related(orphan, exam))
            .collect();
        let Some(latest) = related.iter().max_by_key(|orphan| orphan.last_attempt_time) else {
            continue;
        };
        let former_name = latest.name().to_owned();
        if related.len() == 1
            && latest.compare(exam) == Similarity::Edited
            && exams.iter().filter(|exam| is_related(latest, exam)).count() == 1
        {
            matches.push((exam.clone(), Ok(former_name)));
        } else if exam.purpose != ExamPurpose::Mock {
            // A mock allows any number of attempts, so it needs no decision.
            let conflict = RecordConflict::AmbiguousRename {
                name: exam.name.clone(),
                former_name,
                last_attempt_time: latest.last_attempt_time,
            };
            matches.push((exam.clone(), Err(conflict)));
        }
    }
    matches
}

/// A built-in exam has records without a file.
fn is_built_in(orphan: &OrphanedRecords) -> bool {
    Exam::get_built_in_source(orphan.name()).is_some()
        && Exam::open(Path::new(orphan.name()))
            .is_ok_and(|exam| orphan.compare(&exam) == Similarity::Identical)
}

fn get_alias_path(logs: &Path, name: &str) -> PathBuf {
    logs.join(format!("{}.{ALIAS_EXTENSION}", to_file_stem(name)))
}
