//! A thread-safe cache with a bound on its total size.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

/// Evicts the least recently used entries. Threads that ask for one key share one computation.
pub struct BoundedCache<K, V> {
    capacity: usize,
    state: Mutex<State<K, V>>,
}

struct State<K, V> {
    entries: HashMap<K, Entry<V>>,
    total_size: usize,
    clock: u64,
}

struct Entry<V> {
    cell: Arc<OnceLock<V>>,
    size: usize,
    last_use: u64,
}

impl<K: Eq + Hash, V: Clone> BoundedCache<K, V> {
    /// `capacity` bounds the sum of the entries' sizes, except that the newest is always kept.
    pub fn new(capacity: usize) -> Self {
        let state = State {
            entries: HashMap::new(),
            total_size: 0,
            clock: 0,
        };
        Self {
            capacity,
            state: Mutex::new(state),
        }
    }

    /// `compute` runs outside the lock, and must not ask for `key` itself.
    pub(crate) fn get_or_compute(&self, key: K, size: usize, compute: impl FnOnce() -> V) -> V {
        let cell = {
            let state = &mut *self.state.lock();
            state.clock += 1;
            if !state.entries.contains_key(&key) {
                if state.total_size + size > self.capacity {
                    // Freeing a quarter at once keeps the cost of eviction constant per entry.
                    state.shrink_to((self.capacity / 4 * 3).saturating_sub(size));
                }
                state.total_size += size;
            }
            let entry = state.entries.entry(key).or_insert_with(|| Entry {
                cell: Arc::default(),
                size,
                last_use: 0,
            });
            entry.last_use = state.clock;
            entry.cell.clone()
        };
        cell.get_or_init(compute).clone()
    }
}

impl<K, V> State<K, V> {
    fn shrink_to(&mut self, target_size: usize) {
        let entries = self.entries.values();
        let mut uses: Vec<_> = entries.map(|entry| (entry.last_use, entry.size)).collect();
        uses.sort_unstable();
        let mut last_evicted = 0;
        for (last_use, size) in uses {
            if self.total_size <= target_size {
                break;
            }
            self.total_size -= size;
            last_evicted = last_use;
        }
        self.entries
            .retain(|_, entry| entry.last_use > last_evicted);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evicts_least_recently_used_entries_at_capacity() {
        let cache = BoundedCache::new(8);
        for key in [0, 1, 2, 3, 0, 4] {
            assert_eq!(cache.get_or_compute(key, 2, || key * 10), key * 10);
        }
        let values =
            [0, 1, 2, 3, 4].map(|key| cache.state.lock().entries.get(&key)?.cell.get().copied());
        assert_eq!(values, [Some(0), None, None, Some(30), Some(40)]);
        assert_eq!(cache.get_or_compute(0, 2, || 99), 0);
    }
}
