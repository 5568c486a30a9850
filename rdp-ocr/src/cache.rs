//! Results that depend on nothing but some pixels, kept under those pixels' hash.
//!
//! Because a result is the same function of the same pixels whether or not it was kept, an answer from here equals one
//! that is worked out afresh, wherever on whichever screen the pixels were first seen.

use std::collections::HashMap;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;
use rayon::prelude::*;

use crate::{Cancel, Result};

/// What an entry costs beside its items: its key, its links and its allocations' headers.
const ENTRY_BYTES: usize = 128;

pub(crate) struct Cache<T> {
    max_bytes: usize,
    /// What an item holds on the heap.
    heap_bytes: fn(&T) -> usize,
    state: Mutex<State<T>>,
}

struct State<T> {
    entries: LruCache<u128, Arc<[T]>>,
    bytes: usize,
}

impl<T: Send + Sync> Cache<T> {
    pub fn new(max_bytes: usize, heap_bytes: fn(&T) -> usize) -> Self {
        Self { max_bytes, heap_bytes, state: Mutex::new(State { entries: LruCache::unbounded(), bytes: 0 }) }
    }

    /// The result for each job. Those that are not known are computed in parallel, once for each distinct key.
    pub fn resolve<J: Sync>(
        &self,
        jobs: &[J],
        key: impl Fn(&J) -> u128,
        compute: impl Fn(&J) -> Result<Vec<T>> + Sync,
        cancel: &Cancel,
    ) -> Result<Vec<Arc<[T]>>> {
        let keys = jobs.iter().map(key).collect::<Vec<_>>();
        let distinct = keys.iter().copied().zip(jobs).collect::<HashMap<_, _>>();
        let mut results = HashMap::new();
        let mut unknown = Vec::new();
        for (key, job) in distinct {
            match self.get(key) {
                Some(known) => drop(results.insert(key, known)),
                None => unknown.push((key, job)),
            }
        }
        let computed = unknown.into_par_iter().with_max_len(1).map(|(key, job)| {
            cancel.check()?;
            let result = Arc::<[T]>::from(compute(job)?);
            self.insert(key, result.clone());
            Ok((key, result))
        });
        results.extend(computed.collect::<Result<Vec<_>>>()?);
        Ok(keys.iter().map(|key| results[key].clone()).collect())
    }

    pub fn clear(&self) {
        let mut state = self.state.lock();
        state.entries.clear();
        state.bytes = 0;
    }

    fn get(&self, key: u128) -> Option<Arc<[T]>> {
        self.state.lock().entries.get(&key).cloned()
    }

    fn insert(&self, key: u128, result: Arc<[T]>) {
        let cost = |result: &[T]| ENTRY_BYTES + size_of_val(result) + result.iter().map(self.heap_bytes).sum::<usize>();
        let mut state = self.state.lock();
        state.bytes += cost(&result);
        if let Some(replaced) = state.entries.put(key, result) {
            state.bytes -= cost(&replaced);
        }
        while state.bytes > self.max_bytes
            && let Some((_, oldest)) = state.entries.pop_lru()
        {
            state.bytes -= cost(&oldest);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn each_key_is_computed_once_until_the_bound_pushes_it_out() {
        let cache = Cache::<u8>::new(3 * (ENTRY_BYTES + 1), |_| 0);
        let runs = AtomicUsize::new(0);
        let runs_for = |jobs: &[u8]| {
            let compute = |job: &u8| Ok(vec![*job]).inspect(|_| _ = runs.fetch_add(1, Ordering::Relaxed));
            let results = cache.resolve(jobs, |job| u128::from(*job), compute, &Cancel::default()).unwrap();
            assert_eq!(results.concat(), jobs);
            runs.swap(0, Ordering::Relaxed)
        };
        assert_eq!([&[1, 1][..], &[2], &[3], &[1], &[4], &[1, 3, 4], &[2]].map(runs_for), [1, 1, 1, 0, 1, 0, 1]);
        assert_eq!(runs_for(&(10..200).collect::<Vec<_>>()), 190);
        assert_eq!(cache.state.lock().entries.len(), 3);
    }
}
