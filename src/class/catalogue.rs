//! The scenarios and exams of a class, reloaded as their files change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::directory::Class;
use super::exam_entry::ExamEntry;
use super::file_cache::{FileCache, InvalidFile, LoadResult, list_toml_files};
use crate::case::Case;
use crate::exam::{
    self, Exam, ExamEnvironment, ExamPurpose, ExamStore, PatientIdentity, RecordConflict,
    Reservation,
};
use crate::input;
use crate::input::names::{self, LookupError};
use crate::scenario::ScenarioCache;
use crate::scenario::{self, Listing, Scenario, limits};

#[derive(Default)]
pub struct CatalogueSnapshot {
    /// The class's own practice scenarios. Never an exam's private scenario.
    pub scenarios: Vec<Arc<Scenario>>,
    pub exams: Vec<ExamEntry>,
    reservations: Vec<Reservation>,
    /// Those that no file of the class replaces.
    built_ins: Vec<BuiltIn>,
    scenario_cache: ScenarioCache,
}

/// A built-in scenario, compiled on first use.
struct BuiltIn {
    name: &'static str,
    text: &'static str,
    compiled: OnceLock<Arc<Scenario>>,
}

impl CatalogueSnapshot {
    /// Returns whether `case` has a listed patient of an exam that is not released.
    pub(crate) fn is_reserved(&self, case: &Case) -> bool {
        let patient = PatientIdentity::from_case(case);
        let mut reservations = self.reservations.iter();
        reservations.any(|reservation| reservation.blocks_any(patient.as_slice()))
    }

    /// Finds an exam by the name of its records, which a rename of its file does not change.
    pub(crate) fn find_by_record_name(&self, name: &str) -> Option<&ExamEntry> {
        let name = names::fold_name(name);
        self.exams
            .iter()
            .find(|exam_entry| names::fold_name(exam_entry.store.name()) == name)
    }

    /// Finds an exam by the name of its file, or else by the name of its records.
    pub(crate) fn find_exam(&self, name: &str) -> Result<&ExamEntry, LookupError> {
        match names::find_name_index("exam", name, self.exams.iter().map(ExamEntry::name)) {
            Ok(index) => Ok(&self.exams[index]),
            Err(error) => self.find_by_record_name(name).ok_or(error),
        }
    }

    /// Returns the practice scenarios: the class's own, then the built-in ones.
    pub(crate) fn list_scenarios(&self) -> Vec<Listing> {
        let is_offered = |listing: &&Listing| {
            self.built_ins
                .iter()
                .any(|built_in| built_in.name == listing.name)
        };
        let built_ins = scenario::get_built_in_listings().iter().filter(is_offered);
        let own = self.scenarios.iter().map(|scenario| scenario.to_listing());
        own.chain(built_ins.cloned()).collect()
    }

    pub(crate) fn find_scenario(&self, name: &str) -> Result<&Arc<Scenario>, LookupError> {
        let own_names = self.scenarios.iter().map(|scenario| scenario.name.as_str());
        let built_in_names = self.built_ins.iter().map(|built_in| built_in.name);
        let index = names::find_name_index("scenario", name, own_names.chain(built_in_names))?;
        Ok(self.scenarios.get(index).unwrap_or_else(|| {
            let BuiltIn {
                name,
                text,
                compiled,
            } = &self.built_ins[index - self.scenarios.len()];
            let compile = || self.scenario_cache.get_or_compile(name, text);
            compiled.get_or_init(|| compile().expect("built-in scenarios are valid"))
        }))
    }
}

pub struct Catalogue {
    class: Class,
    scenario_cache: ScenarioCache,
    scenarios: FileCache<Arc<Scenario>>,
    /// `None` for a file that is an exam's private scenario.
    exams: FileCache<Option<Arc<Exam>>>,
    /// By folded name. A store is kept after its exam's file is deleted, since its attempts remain.
    exam_stores: BTreeMap<String, ExamStore>,

    snapshot: Option<([usize; 2], Arc<CatalogueSnapshot>)>,
}

impl Catalogue {
    pub fn new(class: &Class, scenario_cache: ScenarioCache) -> Self {
        let mut catalogue = Self {
            class: class.clone(),
            scenario_cache,
            scenarios: FileCache::new(class.scenario_directory()),
            exams: FileCache::new(class.exam_directory()),
            exam_stores: BTreeMap::new(),

            snapshot: None,
        };
        for name in ExamStore::list_exam_names(&class.log_directory()) {
            catalogue.add_exam_store(&name);
        }
        catalogue
    }

    /// Returns the same `Arc` while no file has changed. An invalid file is omitted, and passed
    /// once to `on_error`.
    pub(crate) fn refresh(
        &mut self,
        mut on_error: impl FnMut(InvalidFile),
    ) -> Arc<CatalogueSnapshot> {
        let scenario_cache = &self.scenario_cache;
        let mut errors = self
            .scenarios
            .refresh(|name, path| load_scenario(name, path, scenario_cache));
        errors.extend(self.exams.refresh(|_, path| load_exam(path, &self.class)));
        errors.into_iter().for_each(&mut on_error);
        let generations = [self.scenarios.generation, self.exams.generation];
        if let Some((_, snapshot)) = self
            .snapshot
            .as_ref()
            .filter(|cached| cached.0 == generations)
        {
            return snapshot.clone();
        }
        let (mut exams, reservations) = self.collect_exams();
        for entry in &mut exams {
            entry.set_reservations(&reservations);
            if let Some(conflict) = &entry.conflict {
                let path = self
                    .class
                    .exam_directory()
                    .join(format!("{}.toml", entry.name));
                on_error(InvalidFile::new(&path, conflict));
            }
        }
        let snapshot = Arc::new(CatalogueSnapshot {
            scenarios: self.collect_scenarios(),
            built_ins: self.collect_built_ins(),
            scenario_cache: self.scenario_cache.clone(),
            exams,
            reservations,
        });
        self.snapshot.insert((generations, snapshot)).1.clone()
    }

    /// Returns an error for each file that is currently invalid.
    pub(crate) fn list_errors(&self) -> impl Iterator<Item = &InvalidFile> {
        let scenarios = self
            .scenarios
            .iter_entries()
            .filter_map(|(_, loaded)| loaded.as_ref().err());
        scenarios.chain(
            self.exams
                .iter_entries()
                .filter_map(|(_, loaded)| loaded.as_ref().err()),
        )
    }

    fn collect_scenarios(&self) -> Vec<Arc<Scenario>> {
        let entries = self.scenarios.iter_entries();
        entries
            .filter_map(|(_, loaded)| loaded.clone().ok())
            .collect()
    }

    fn collect_built_ins(&self) -> Vec<BuiltIn> {
        let is_shadowed = |name: &str| {
            self.scenarios
                .iter_entries()
                .any(|(other, _)| names::fold_name(other) == name)
        };
        let built_ins = scenario::list_built_ins().filter(|(name, _)| !is_shadowed(name));
        let to_built_in = |(name, text)| BuiltIn {
            name,
            text,
            compiled: OnceLock::new(),
        };
        built_ins.map(to_built_in).collect()
    }

    fn collect_exams(&mut self) -> (Vec<ExamEntry>, Vec<Reservation>) {
        let mut files = self.bind_exam_files();
        for (key, file) in &files {
            // The file may have had a store under its own name before it was matched to another.
            let own_key = names::fold_name(&file.name);
            if !files.contains_key(&own_key) && *key != exam::build_real_record_name(&own_key) {
                self.exam_stores.remove(&own_key);
            }
            self.add_exam_store(&file.record_name);
        }
        let record_keys: Vec<String> = files.keys().cloned().collect();
        let (mut entries, mut reservations) = (Vec::new(), Vec::new());
        for (key, store) in &self.exam_stores {
            let mut entry = ExamEntry::new(store.clone());
            if let Some(file) = files.remove(key) {
                reservations.extend(file.reserve_patients(store));
                entry.exam = file.exam.filter(|_| file.conflict.is_none());
                (entry.name, entry.conflict) = (file.name, file.conflict);
            } else if record_keys.contains(&exam::build_real_record_name(key)) {
                entry.name = exam::build_mock_record_name(store.name());
            } else {
                reservations.extend(Reservation::from_attempts(store.name(), store));
            }
            entries.push(entry);
        }
        (entries, reservations)
    }

    /// Returns the exam files by the folded names of their records.
    fn bind_exam_files(&self) -> BTreeMap<String, ExamFile> {
        let paths = list_toml_files(&self.class.exam_directory());
        let mut exams: BTreeMap<String, (&str, Option<Arc<Exam>>)> = (self.exams.iter_entries())
            .filter(|(_, loaded)| !matches!(loaded, Ok(None)))
            .map(|(name, loaded)| {
                (
                    names::fold_name(name),
                    (name, loaded.clone().ok().flatten()),
                )
            })
            .collect();
        let files: Vec<_> = paths.values().cloned().collect();
        let bindings = exam::bind_records(&files, &self.class.log_directory(), |path| {
            exams
                .get(&names::fold_name(&Exam::name_from_path(path)))?
                .1
                .clone()
        });
        let files = bindings.into_iter().filter_map(|(key, binding)| {
            let (name, exam) = exams.remove(&key)?;
            let file = ExamFile {
                name: name.to_owned(),
                path: paths.get(name)?.clone(),
                exam,
                record_name: binding.record_name,
                conflict: binding.conflict,
            };
            Some((names::fold_name(&file.record_name), file))
        });
        files.collect()
    }

    fn add_exam_store(&mut self, name: &str) {
        let store = || {
            ExamStore::new(
                &self.class.log_directory(),
                name,
                ExamEnvironment::Class,
                self.scenario_cache.clone(),
            )
        };
        self.exam_stores
            .entry(names::fold_name(name))
            .or_insert_with(store);
    }
}

struct ExamFile {
    name: String,
    path: PathBuf,
    /// `None` if the file is invalid.
    exam: Option<Arc<Exam>>,
    record_name: String,
    conflict: Option<RecordConflict>,
}

impl ExamFile {
    fn reserve_patients(&self, store: &ExamStore) -> Option<Reservation> {
        if let Some(exam) = &self.exam {
            let has_secrets = exam.purpose != ExamPurpose::Mock || self.conflict.is_some();
            return has_secrets.then(|| Reservation::from_exam(exam, store));
        }
        let text = input::read_text(&self.path, limits::MAX_FILE_MEBIBYTES);
        if text.is_ok_and(|text| exam::is_mock_source(&text)) {
            Reservation::from_attempts(&self.name, store)
        } else {
            Reservation::from_invalid_file(&self.name, store)
        }
    }
}

fn load_scenario(
    name: &str,
    path: &Path,
    scenario_cache: &ScenarioCache,
) -> LoadResult<Arc<Scenario>> {
    let text = input::read_text(path, limits::MAX_FILE_MEBIBYTES);
    let value = text
        .map_err(|error| InvalidFile::new(path, error))
        .and_then(|text| {
            let scenario = scenario_cache.get_or_compile(name, &text);
            scenario.map_err(|error| InvalidFile::new(path, error))
        });
    LoadResult {
        value,
        dependencies: Vec::new(),
    }
}

fn load_exam(path: &Path, class: &Class) -> LoadResult<Option<Arc<Exam>>> {
    let text = input::read_text(path, limits::MAX_FILE_MEBIBYTES);
    let is_scenario = text.is_ok_and(|text| exam::is_scenario_source(&text));
    let opened = (!is_scenario).then(|| Exam::open(path)).transpose();
    let dependencies = match &opened {
        Ok(exam) => exam.iter().flat_map(|exam| exam.files.clone()).collect(),
        // The error may be in any of its scenarios, or one of them may be missing.
        Err(_) => [class.exam_directory(), class.scenario_directory()]
            .into_iter()
            .flat_map(|directory| list_toml_files(&directory).into_values().chain([directory]))
            .collect(),
    };
    LoadResult {
        value: opened.map_err(|error| InvalidFile::new(path, error)),
        dependencies,
    }
}
