//! What differs between Windows and Linux. Both backends have the same items, and only they may use `unsafe`.

#![allow(unsafe_code)]

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::time::Duration;

#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

/// How long killed processes have to go before they count as survivors.
const KILL_PATIENCE: Duration = Duration::from_secs(5);
const KILL_INTERVAL: Duration = Duration::from_millis(5);
/// How long a write may wait for the server before the channel counts as dead.
const WRITE_PATIENCE: Duration = Duration::from_secs(15);

/// Counted since the machine started, over all its processors.
#[derive(Clone, Copy)]
pub struct CpuTimes {
    idle: u64,
    total: u64,
}

impl CpuTimes {
    /// From 0 to 1.
    pub fn load_since(self, before: Self) -> Option<f64> {
        let idle = self.idle.checked_sub(before.idle)?;
        let total = self.total.checked_sub(before.total)?;
        (total > 0).then(|| total.saturating_sub(idle) as f64 / total as f64)
    }
}
