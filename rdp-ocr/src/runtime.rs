//! Running a network on the process's one bounded pool of threads.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use rten::{Model, RunOptions, ThreadPool};
use rten_tensor::NdTensor;

use crate::{Error, Result};

const MAX_THREADS: usize = 16;

pub(crate) static POOL: LazyLock<Arc<ThreadPool>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    ThreadPool::with_num_threads(cores.min(MAX_THREADS)).into()
});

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

/// Runs a PP-OCR network on one image, which it takes as blue, green and red planes from -1 to 1.
pub(crate) fn infer<const N: usize>(
    model: &Model,
    width: u32,
    height: u32,
    pixel: impl Fn(u32, u32) -> [u8; 3],
) -> Result<NdTensor<f32, N>> {
    let plane = width as usize * height as usize;
    let mut input = vec![0.0; 3 * plane];
    for (at, (x, y)) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).enumerate() {
        for (channel, value) in pixel(x, y).into_iter().rev().enumerate() {
            input[channel * plane + at] = f32::from(value) / 127.5 - 1.0;
        }
    }
    let input = NdTensor::from_data([1, 3, height as usize, width as usize], input);
    let options = RunOptions::default().with_thread_pool(Some(POOL.clone()));
    model.run_one(input.into(), Some(options)).map_err(Error::inference)?.try_into().map_err(Error::inference)
}
