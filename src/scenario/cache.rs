//! Compiled scenarios, shared between the logs that hold the same text.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Scenario;
use super::embedded::{EmbeddedScenario, EmbeddedSource};
use crate::input::SourceErrors;

/// Scenarios of logs that stay compiled while unused, so that reading logs in turn compiles once.
const MAX_RECENT_SCENARIOS: usize = 4;

/// Compiles each distinct scenario once, and frees it when it is no longer in use. Clones share
/// their contents.
#[derive(Clone, Default)]
pub struct ScenarioCache(Arc<Mutex<Cache>>);

/// By name and length, because hashing whole texts would cost more than comparing a few.
type Index<T> = HashMap<(String, usize), Vec<T>>;

#[derive(Default)]
struct Cache {
    by_text: Index<Weak<Scenario>>,
    by_embedded_source: Index<(EmbeddedSource, Weak<Scenario>)>,
    recent: VecDeque<Arc<Scenario>>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("`{name}` cannot be decompressed: {cause}")]
    Decode { name: String, cause: io::Error },
    #[error(transparent)]
    Invalid(#[from] SourceErrors),
}

impl ScenarioCache {
    pub(crate) fn get_or_compile(
        &self,
        name: &str,
        text: &str,
    ) -> Result<Arc<Scenario>, SourceErrors> {
        self.0.lock().compile(name, text)
    }

    /// The result lists no patients, whichever version of the log `embedded` came from.
    pub(crate) fn load_embedded(
        &self,
        embedded: &EmbeddedScenario,
    ) -> Result<Arc<Scenario>, LoadError> {
        let EmbeddedScenario { name, source } = embedded;
        let key = (name.clone(), source.stored_length());
        let mut cache = self.0.lock();
        let candidates = cache.by_embedded_source.get(&key).into_iter().flatten();
        let mut matches = candidates.filter(|(cached, _)| cached == source);
        let scenario = match matches.find_map(|(_, scenario)| scenario.upgrade()) {
            Some(scenario) => scenario,
            None => {
                let definition = source.decode_definition().map_err(|cause| {
                    let name = name.clone();
                    LoadError::Decode { name, cause }
                })?;
                let scenario = cache.compile(name, &definition)?;
                let entry = (source.clone(), Arc::downgrade(&scenario));
                cache.by_embedded_source.entry(key).or_default().push(entry);
                scenario
            }
        };
        cache.recent.retain(|other| !Arc::ptr_eq(other, &scenario));
        cache.recent.push_front(scenario.clone());
        cache.recent.truncate(MAX_RECENT_SCENARIOS);
        Ok(scenario)
    }
}

impl Cache {
    fn compile(&mut self, name: &str, text: &str) -> Result<Arc<Scenario>, SourceErrors> {
        let key = (name.to_owned(), text.len());
        let candidates = self.by_text.get(&key).into_iter().flatten();
        let mut candidates = candidates.filter_map(Weak::upgrade);
        if let Some(cached) = candidates.find(|cached| *cached.text == *text) {
            return Ok(cached);
        }
        remove_unused(&mut self.by_text, |scenario| scenario);
        remove_unused(&mut self.by_embedded_source, |(_, scenario)| scenario);
        let scenario = Scenario::compile(name, text)?;
        let entries = self.by_text.entry(key).or_default();
        entries.push(Arc::downgrade(&scenario));
        Ok(scenario)
    }
}

fn remove_unused<T>(index: &mut Index<T>, get_scenario: fn(&T) -> &Weak<Scenario>) {
    index.retain(|_, entries| {
        entries.retain(|entry| get_scenario(entry).strong_count() > 0);
        !entries.is_empty()
    });
}
