//! Comparing an exam's definition with records that no file has the name of.

use jiff::Timestamp;

use super::attempt_files::AttemptFiles;
use super::attempt_settings::AttemptSettings;
use super::store::{ExamEnvironment, ExamStore};
use crate::exam::definition::{CaseDefinition, Exam, ExamPurpose};
use crate::scenario::ScenarioCache;
use crate::session::{Recording, Session};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Similarity {
    /// Another exam, or a new sitting of this one.
    Distinct,
    Ambiguous,
    /// The same exam after an edit.
    Edited,
    Identical,
}

pub struct OrphanedRecords {
    /// Of the newest first attempt, which was made from the latest version of the file.
    recording: Recording,
    settings: AttemptSettings,
    pub last_attempt_time: Timestamp,
    is_released: bool,
}

impl OrphanedRecords {
    /// Returns `None` if no first attempt with `exam_stem` is readable.
    pub fn load(files: &AttemptFiles, exam_stem: &str) -> Option<Self> {
        let scenario_cache = ScenarioCache::default();
        let mut last_attempt_time = Timestamp::MIN;
        let (recording, settings) = files.list_logs(exam_stem).iter().find_map(|path| {
            let recording = Recording::read(path, &scenario_cache).ok()?;
            let settings = AttemptSettings::from_recording(&recording).ok()??;
            last_attempt_time = last_attempt_time.max(recording.last_event_time());
            (settings.attempt == 1).then_some((recording, settings))
        })?;
        let environment = ExamEnvironment::Local;
        let store = ExamStore::new(
            &files.log_directory,
            &settings.name,
            environment,
            scenario_cache,
        );
        Some(Self {
            is_released: store.is_released(),
            recording,
            settings,
            last_attempt_time,
        })
    }

    pub fn name(&self) -> &str {
        &self.settings.name
    }

    pub(crate) fn compare(&self, exam: &Exam) -> Similarity {
        let (settings, sessions) = (&self.settings, &self.recording.sessions);
        let opens = exam.timing.opens;
        let has_same_opens = opens == settings.timing.opens;
        let is_mock = exam.purpose == ExamPurpose::Mock;
        let is_new_sitting =
            !has_same_opens && opens.is_some_and(|opens| opens > self.last_attempt_time);
        if is_new_sitting || is_mock != (settings.purpose == ExamPurpose::Mock) {
            return Similarity::Distinct;
        }
        // An absent title defaults to the file's name.
        let is_untitled = exam.title == exam.name && settings.title == settings.name;
        let shares_title_or_opens =
            exam.title == settings.title || (has_same_opens && opens.is_some());
        let has_same_purpose = exam.purpose == settings.purpose;
        let is_identical_case = |(defined, session): (&CaseDefinition, &Session)| {
            is_same_case(defined, session) && defined.rules == session.case().rules
        };
        if has_same_purpose
            && has_same_opens
            && (shares_title_or_opens || is_untitled)
            && exam.cases.len() == sessions.len()
            && exam.cases.iter().zip(sessions).all(is_identical_case)
        {
            return Similarity::Identical;
        }
        let shared_count = self.count_shared_cases(exam);
        let case_count = exam.cases.len().max(sessions.len());
        // After a release, the same cases under another title may well be the next sitting.
        if has_same_purpose
            && 2 * shared_count > case_count
            && (shares_title_or_opens || !self.is_released)
        {
            Similarity::Edited
        } else if shares_title_or_opens || 2 * shared_count >= exam.cases.len().min(sessions.len())
        {
            Similarity::Ambiguous
        } else {
            Similarity::Distinct
        }
    }

    /// Counts in any order, and each logged case at most once.
    fn count_shared_cases(&self, exam: &Exam) -> usize {
        let mut unmatched: Vec<&Session> = self.recording.sessions.iter().collect();
        for defined in &exam.cases {
            if let Some(index) = unmatched
                .iter()
                .position(|session| is_same_case(defined, session))
            {
                unmatched.swap_remove(index);
            }
        }
        self.recording.sessions.len() - unmatched.len()
    }
}

fn is_same_case(defined: &CaseDefinition, session: &Session) -> bool {
    let logged = session.case();
    let (a, b) = (&defined.scenario, &logged.scenario);
    (a.name == b.name || a.title == b.title) && defined.patient == logged.patient.id
}
