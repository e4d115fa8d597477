//! The marks of all candidates at one exam.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::candidate_result::CandidateResult;
use super::marked_attempt::{CompletionStatus, MarkedAttempt, is_passing};
use super::version_check::list_version_warnings;
use super::warning::GradingWarning;
use crate::exam::definition::ExamPurpose;
use crate::exam::error::ExamError;
use crate::exam::file_names::to_file_stem;
use crate::exam::records::{ActionLog, AttemptScan, CorruptLog, ExamAction, ExamStore};
use crate::input::names;
use crate::input::table::Roster;
use crate::progress::Progress;

pub struct ExamResults {
    pub title: String,
    pub pass_mark: Option<f64>,
    /// By id.
    pub candidates: Vec<CandidateResult>,
    pub warnings: Vec<GradingWarning>,
    /// The action log was altered, or a log is missing, unreadable or altered and has no override.
    pub incomplete: bool,
}

impl ExamResults {
    /// `action_log` is the store's own, or a copy with an action that is being previewed.
    pub fn compute(
        store: &ExamStore,
        action_log: &ActionLog,
        roster: Option<&Roster>,
        progress: &dyn Progress,
        now: Timestamp,
    ) -> Result<Self, ExamError> {
        let AttemptScan {
            loaded: mut read,
            errors: failures,
            corrupt: mut corrupt_logs,
        } = store.scan_attempts(progress, |path, recording, settings| {
            MarkedAttempt::new(
                path,
                &recording,
                settings,
                action_log,
                store.scenario_cache(),
                now,
            )
        })?;
        let is_real = |attempt: &MarkedAttempt| attempt.settings.purpose != ExamPurpose::Mock;
        let read_count = read.len();
        if read.iter().any(is_real) {
            read.retain(is_real);
        }
        let mock_count = read_count - read.len();
        read.sort_by_key(|marked_attempt| {
            (
                std::cmp::Reverse(marked_attempt.settings.attempt),
                marked_attempt.started,
            )
        });
        let latest = read
            .iter()
            .max_by_key(|marked_attempt| marked_attempt.started);

        let mut results = Self {
            title: latest
                .map_or(store.name(), |marked_attempt| {
                    &marked_attempt.settings.title
                })
                .to_owned(),
            pass_mark: action_log
                .find_pass_mark()
                .or(latest.and_then(|marked_attempt| marked_attempt.pass_mark)),
            candidates: Vec::new(),
            warnings: failures
                .into_iter()
                .map(GradingWarning::UnreadableLog)
                .chain(action_log.alterations.iter().map(|alteration| {
                    GradingWarning::AlteredActionLog {
                        path: store.action_log_path().to_owned(),
                        alteration: alteration.clone(),
                    }
                }))
                .chain((mock_count > 0).then_some(GradingWarning::MockAttempts(mock_count)))
                .collect(),
            incomplete: false,
        };

        let listed = roster.iter().flat_map(|roster| &roster.people);
        let overridden = action_log
            .entries
            .iter()
            .filter(|(_, action)| action.affects_marks());
        let overridden = overridden.filter_map(|(_, action)| action.get_candidate());
        let person = |id: &str| roster.and_then(|roster| roster.find_person(id));
        let mut by_id: BTreeMap<String, CandidateResult> = BTreeMap::new();
        let mut add_candidate = |id: &str, attempt: Option<MarkedAttempt>| {
            let id = person(id).map_or(id, |person| &person.id);
            let candidate_result =
                by_id
                    .entry(names::fold_name(id))
                    .or_insert_with(|| CandidateResult {
                        id: id.to_owned(),
                        name: person(id).and_then(|person| person.name.clone()),
                        status: CompletionStatus::Absent,
                        mark: None,
                        passed: None,
                        overridden: false,
                        attempts: Vec::new(),
                    });
            candidate_result.attempts.extend(attempt);
        };
        read.into_iter().for_each(|marked_attempt| {
            add_candidate(&marked_attempt.candidate.clone(), Some(marked_attempt))
        });
        listed
            .map(|person| person.id.as_str())
            .chain(
                corrupt_logs
                    .iter()
                    .filter_map(|log| log.candidate.as_deref()),
            )
            .chain(overridden)
            .for_each(|id| add_candidate(id, None));

        for mut candidate_result in by_id.into_values() {
            let stem = to_file_stem(&candidate_result.id);
            let belongs_to_candidate = |log: &CorruptLog| log.candidate_stem == stem;
            // A resit supersedes a corrupt earlier attempt.
            let latest = candidate_result
                .counted_attempt()
                .map_or(0, |marked_attempt| marked_attempt.settings.attempt);
            corrupt_logs.retain(|log| !belongs_to_candidate(log) || log.attempt >= latest);
            let own_logs = corrupt_logs.iter().filter(|log| belongs_to_candidate(log));
            let unreadable_attempt = own_logs.map(|log| log.attempt).max();
            if unreadable_attempt.is_some() {
                candidate_result.status = CompletionStatus::Unreadable;
            }
            results.resolve_final_mark(
                &mut candidate_result,
                action_log,
                unreadable_attempt.unwrap_or(1),
            );
            corrupt_logs.retain(|log| !(belongs_to_candidate(log) && candidate_result.overridden));
            results.candidates.push(candidate_result);
        }
        let is_unverified = |marked_attempt: &MarkedAttempt| {
            marked_attempt.is_altered && marked_attempt.override_mark.is_none()
        };
        results.incomplete = !corrupt_logs.is_empty()
            || !action_log.alterations.is_empty()
            || results.counted_attempts().any(is_unverified);

        let ids = results
            .candidates
            .iter()
            .map(|candidate_result| candidate_result.id.as_str());
        let unknown_ids: Vec<String> = ids
            .filter(|id| roster.is_some() && person(id).is_none())
            .map(str::to_owned)
            .collect();
        let mut warnings = list_version_warnings(&results.candidates);
        warnings
            .extend((!unknown_ids.is_empty()).then_some(GradingWarning::NotOnRoster(unknown_ids)));
        results.warnings.extend(warnings);
        Ok(results)
    }

    /// Determines which mark counts. If no log does, an override counts from `first_attempt` on.
    fn resolve_final_mark(
        &mut self,
        candidate_result: &mut CandidateResult,
        action_log: &ActionLog,
        first_attempt: u32,
    ) {
        let id = &candidate_result.id;
        let mut pass_mark = self.pass_mark;
        if let Some(marked_attempt) = candidate_result.counted_attempt() {
            self.warnings
                .extend(
                    marked_attempt
                        .warnings
                        .iter()
                        .map(|warning| GradingWarning::Attempt {
                            candidate: id.clone(),
                            warning: warning.clone(),
                        }),
                );
            if let Some(duplicate) = candidate_result
                .attempts
                .get(1)
                .filter(|other| other.settings.attempt == marked_attempt.settings.attempt)
            {
                self.warnings.push(GradingWarning::DuplicateAttempt {
                    candidate: id.clone(),
                    counted: marked_attempt.log_path.clone(),
                    ignored: duplicate.log_path.clone(),
                });
            }
            pass_mark = marked_attempt.pass_mark;
            (
                candidate_result.status,
                candidate_result.mark,
                candidate_result.overridden,
            ) = (
                marked_attempt.status,
                Some(marked_attempt.final_mark()),
                marked_attempt.override_mark.is_some(),
            );
        } else {
            let mut attempt = 1;
            for (_, action) in action_log.filter_by_candidate(id) {
                match action {
                    ExamAction::Resit { .. } => attempt += 1,
                    ExamAction::Override { mark, .. } if attempt >= first_attempt => {
                        candidate_result.mark = *mark
                    }
                    _ => {}
                }
            }
            candidate_result.overridden = candidate_result.mark.is_some();
        }
        candidate_result.passed = candidate_result
            .mark
            .zip(pass_mark)
            .map(|(mark, required)| is_passing(mark, required));
    }

    /// The attempts that count.
    pub(crate) fn counted_attempts(&self) -> impl Iterator<Item = &MarkedAttempt> + Clone {
        self.candidates
            .iter()
            .filter_map(CandidateResult::counted_attempt)
    }

    /// The most cases in any attempt.
    pub(crate) fn case_count(&self) -> usize {
        self.counted_attempts()
            .map(|marked_attempt| marked_attempt.cases.len())
            .max()
            .unwrap_or(0)
    }

    pub(crate) fn is_study(&self) -> bool {
        let is_study =
            |marked_attempt: &MarkedAttempt| marked_attempt.settings.purpose == ExamPurpose::Study;
        self.counted_attempts().next().is_some() && self.counted_attempts().all(is_study)
    }

    pub(crate) fn count_with_status(&self, status: CompletionStatus) -> usize {
        self.candidates
            .iter()
            .filter(|candidate_result| candidate_result.status == status)
            .count()
    }

    /// Returns how many reached their pass mark.
    pub(crate) fn count_passed(&self) -> usize {
        let passed = |candidate_result: &&CandidateResult| candidate_result.passed == Some(true);
        self.candidates.iter().filter(passed).count()
    }

    pub(crate) fn find_candidate(&self, id: &str) -> Result<&CandidateResult, names::LookupError> {
        let ids = self
            .candidates
            .iter()
            .map(|candidate_result| candidate_result.id.as_str());
        Ok(&self.candidates[names::find_name_index("candidate", id, ids)?])
    }
}
