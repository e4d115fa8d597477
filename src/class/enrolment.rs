//! The students of a class, stored as a journal of the teacher's changes.

use indexmap::{IndexMap, IndexSet};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::access_code::{AccessCode, HashedCode};
use super::directory::Class;
use super::error::ClassError;
use super::roster::{self, StudentDetails};
use crate::input::names;
use crate::input::table::IdColumn;
use crate::storage::{self, Format, Journal, JournalContents, OverwritePolicy};

struct EnrolmentFormat;

impl Format for EnrolmentFormat {
    const NAME: &str = "dxpath-class";
    const VERSION: u32 = 1;
    const DESCRIPTION: &str = "class";
    type Header = EnrolmentHeader;
    type Event = EnrolmentEvent;
}

#[derive(Clone, Serialize, Deserialize)]
struct EnrolmentHeader {
    /// The column that held the ids in the first roster.
    id_heading: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum EnrolmentEvent {
    /// New students, or newer details of those who keep their codes.
    Enrol {
        students: Vec<EnrolledStudent>,
    },
    Remove {
        ids: Vec<String>,
    },
    NewCodes {
        codes: IndexMap<String, HashedCode>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
struct EnrolledStudent {
    #[serde(flatten)]
    details: StudentDetails,
    code: HashedCode,
}

/// A new access code, to be given to the student `id`.
pub struct IssuedCode {
    pub id: String,
    pub code: AccessCode,
}

/// Proof of a login. It becomes invalid when the student is removed or given a new code.
#[derive(Clone, Debug)]
pub struct Credential {
    /// As the roster spells it.
    pub id: String,
    code: HashedCode,
}

#[derive(Clone, Copy)]
pub enum ChangeKind {
    /// Also covers updated details.
    Enrolled,
    Removed,
    CodeReplaced,
}

#[derive(Clone)]
pub struct EnrolmentChange {
    pub timestamp: Timestamp,
    pub kind: ChangeKind,
    pub ids: Vec<String>,
}

#[derive(Clone)]
pub struct Enrolment {
    header: EnrolmentHeader,
    /// By folded id, in the order of enrolment.
    students: IndexMap<String, EnrolledStudent>,
    pub history: Vec<EnrolmentChange>,
}

impl Enrolment {
    pub fn read(class: &Class) -> Result<Self, storage::Error> {
        storage::read_journal(&class.enrolment_path()).map(Self::from_contents)
    }

    fn empty(header: EnrolmentHeader) -> Self {
        Self {
            header,
            students: IndexMap::new(),
            history: Vec::new(),
        }
    }

    fn from_contents(contents: JournalContents<EnrolmentFormat>) -> Self {
        let mut enrolment = Self::empty(contents.header);
        for entry in contents.entries {
            enrolment.apply_event(entry.timestamp, entry.event);
        }
        enrolment
    }

    fn apply_event(&mut self, timestamp: Timestamp, event: EnrolmentEvent) {
        let (kind, ids) = match event {
            EnrolmentEvent::Enrol { students } => {
                let ids = students.iter().map(|s| s.details.id.clone()).collect();
                let keyed = students
                    .into_iter()
                    .map(|s| (names::fold_name(&s.details.id), s));
                self.students.extend(keyed);
                (ChangeKind::Enrolled, ids)
            }
            EnrolmentEvent::Remove { ids } => {
                for id in &ids {
                    self.students.shift_remove(&names::fold_name(id));
                }
                (ChangeKind::Removed, ids)
            }
            EnrolmentEvent::NewCodes { codes } => {
                for (id, code) in &codes {
                    if let Some(student) = self.students.get_mut(&names::fold_name(id)) {
                        student.code = code.clone();
                    }
                }
                (ChangeKind::CodeReplaced, codes.into_keys().collect())
            }
        };
        self.history.push(EnrolmentChange {
            timestamp,
            kind,
            ids,
        });
    }

    pub(crate) fn iter_students(&self) -> impl ExactSizeIterator<Item = &StudentDetails> + Clone {
        self.students.values().map(|student| &student.details)
    }

    /// Returns the id column to prefer in a later roster. An export has several, and using another
    /// would enrol every student a second time.
    pub(crate) fn id_column(&self) -> IdColumn<'_> {
        IdColumn::Preferred(&self.header.id_heading)
    }

    fn get_student(&self, id: &str) -> Option<&EnrolledStudent> {
        self.students.get(&names::fold_name(id))
    }

    /// The error suggests the nearest id, so it must not be shown to a student.
    pub(crate) fn find_student(&self, id: &str) -> Result<&StudentDetails, ClassError> {
        self.get_student(id)
            .map(|found| &found.details)
            .ok_or_else(|| {
                let ids = self.iter_students().map(|student| student.id.as_str());
                ClassError::UnknownStudent {
                    id: id.to_owned(),
                    nearest_id: names::find_nearest(id, ids).map(str::to_owned),
                }
            })
    }

    /// Returns `input_ids` as the roster spells them, without duplicates.
    pub(crate) fn resolve_ids(&self, input_ids: &[String]) -> Result<Vec<String>, ClassError> {
        let ids = input_ids
            .iter()
            .map(|id| Ok(self.find_student(id)?.id.clone()));
        let ids: Result<IndexSet<String>, ClassError> = ids.collect();
        Ok(ids?.into_iter().collect())
    }

    /// An unknown `id` takes the same time as a wrong `input_code`.
    pub(crate) fn authenticate(&self, id: &str, input_code: &str) -> Option<Credential> {
        let dummy_hash = HashedCode::default();
        let code = self
            .get_student(id)
            .map_or(&dummy_hash, |student| &student.code);
        code.verify(input_code).then(|| self.get_credential(id))?
    }

    /// For a student who has been authenticated elsewhere, such as by sshd.
    pub(crate) fn get_credential(&self, id: &str) -> Option<Credential> {
        self.get_student(id).map(|student| Credential {
            id: student.details.id.clone(),
            code: student.code.clone(),
        })
    }

    pub(crate) fn is_credential_valid(&self, credential: &Credential) -> bool {
        self.get_student(&credential.id)
            .is_some_and(|s| s.code == credential.code)
    }

    fn prepare_enrolment(
        &self,
        new_students: Vec<StudentDetails>,
    ) -> Result<(Vec<EnrolledStudent>, Vec<IssuedCode>), ClassError> {
        let (mut students, mut issued) = (IndexMap::new(), Vec::new());
        for new_details in new_students {
            let key = names::fold_name(&new_details.id);
            let student = match students.get(&key).or(self.students.get(&key)) {
                Some(EnrolledStudent { details, code }) => EnrolledStudent {
                    details: details.merge(new_details),
                    code: code.clone(),
                },
                None => EnrolledStudent {
                    code: issue_code(&new_details.id, &mut issued),
                    details: new_details,
                },
            };
            if self.students.get(&key).map(|old| &old.details) != Some(&student.details) {
                students.insert(key, student);
            }
        }
        roster::check_student_count(self.students.len() + issued.len())?;
        Ok((students.into_values().collect(), issued))
    }

    /// Saves `roster.csv` first, so that no failure after `save` can lose a new code.
    fn commit_event(
        &mut self,
        class: &Class,
        event: EnrolmentEvent,
        save: impl FnOnce(Timestamp, EnrolmentEvent) -> Result<(), ClassError>,
    ) -> Result<(), ClassError> {
        let (mut changed, now) = (self.clone(), Timestamp::now());
        changed.apply_event(now, event.clone());
        changed.write_roster(class)?;
        if let Err(error) = save(now, event) {
            // The first error is the one to report, and the next change rewrites the file.
            let _ = self.write_roster(class);
            return Err(error);
        }
        *self = changed;
        Ok(())
    }

    fn write_roster(&self, class: &Class) -> Result<(), ClassError> {
        let students: Vec<&StudentDetails> = self.iter_students().collect();
        roster::write_roster(&class.roster_path(), &self.header.id_heading, &students)
    }
}

fn issue_code(id: &str, issued: &mut Vec<IssuedCode>) -> HashedCode {
    let (id, code) = (id.to_owned(), AccessCode::generate());
    let hashed = HashedCode::from_code(&code);
    issued.push(IssuedCode { id, code });
    hashed
}

/// The only writer of an enrolment journal.
pub struct EnrolmentWriter {
    class: Class,
    journal: Journal<EnrolmentFormat>,
    pub enrolment: Enrolment,
}

impl EnrolmentWriter {
    pub(super) fn create(
        class: &Class,
        id_heading: &str,
        new_students: Vec<StudentDetails>,
    ) -> Result<Vec<IssuedCode>, ClassError> {
        let id_heading = id_heading.to_owned();
        let header = EnrolmentHeader { id_heading };
        let mut enrolment = Enrolment::empty(header.clone());
        let (students, issued) = enrolment.prepare_enrolment(new_students)?;
        class.ensure_directories()?;
        enrolment.commit_event(class, EnrolmentEvent::Enrol { students }, |now, event| {
            let (path, first) = (class.enrolment_path(), [(now, event)]);
            Journal::<EnrolmentFormat>::create(&path, OverwritePolicy::Keep, &header, &first)?;
            Ok(())
        })?;
        Ok(issued)
    }

    /// Waits a few seconds for any other teacher's command to finish.
    pub fn open(class: &Class) -> Result<Self, ClassError> {
        let (journal, contents) =
            storage::retry_while_locked(|| Journal::open(&class.enrolment_path()))?;
        Ok(Self {
            class: class.clone(),
            journal,
            enrolment: Enrolment::from_contents(contents),
        })
    }

    /// Returns a code for each student who was not already enrolled.
    pub(crate) fn enrol_students(
        &mut self,
        new_students: Vec<StudentDetails>,
    ) -> Result<Vec<IssuedCode>, ClassError> {
        let (students, issued) = self.enrolment.prepare_enrolment(new_students)?;
        if !students.is_empty() {
            self.record_event(EnrolmentEvent::Enrol { students })?;
        }
        Ok(issued)
    }

    pub(crate) fn remove_students(&mut self, input_ids: &[String]) -> Result<(), ClassError> {
        let ids = self.enrolment.resolve_ids(input_ids)?;
        self.record_event(EnrolmentEvent::Remove { ids })
    }

    pub(crate) fn replace_codes(
        &mut self,
        input_ids: &[String],
    ) -> Result<Vec<IssuedCode>, ClassError> {
        let mut issued = Vec::new();
        let ids = self.enrolment.resolve_ids(input_ids)?;
        let codes = ids
            .iter()
            .map(|id| (id.clone(), issue_code(id, &mut issued)));
        let codes = codes.collect();
        self.record_event(EnrolmentEvent::NewCodes { codes })?;
        Ok(issued)
    }

    fn record_event(&mut self, event: EnrolmentEvent) -> Result<(), ClassError> {
        let journal = &mut self.journal;
        self.enrolment
            .commit_event(&self.class, event, |now, event| {
                (journal.append(now, &event))
                    .map_err(|cause| ClassError::from_write(journal.path(), cause))
            })
    }
}
