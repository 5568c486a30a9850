//! The process's one bounded pool of threads, and stopping work on it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use rten::ThreadPool;

use crate::net::release_spare_buffers;
use crate::{Error, Result};

const MAX_THREADS: usize = 16;

pub(crate) static POOL: LazyLock<Arc<ThreadPool>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    ThreadPool::with_num_threads(cores.min(MAX_THREADS)).into()
});

/// Runs work on the pool. When no other work is left, the threads give back their buffers.
pub(crate) fn on_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static RUNNING: AtomicUsize = AtomicUsize::new(0);
    struct Running;
    impl Drop for Running {
        fn drop(&mut self) {
            if RUNNING.fetch_sub(1, Ordering::Relaxed) == 1 {
                rayon::spawn_broadcast(|_| release_spare_buffers());
            }
        }
    }
    RUNNING.fetch_add(1, Ordering::Relaxed);
    POOL.run(|| {
        let _running = Running;
        work()
    })
}

/// Stops work from another thread, at the end of the step that it is in.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Makes the work fail with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
