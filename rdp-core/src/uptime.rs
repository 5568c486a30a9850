//! How long a connection has lasted, and how much of that this machine slept through.

use std::time::{Duration, SystemTime};

use tokio::time::Instant;

/// Clocks are slewed, and timers are late, by less than this.
const NOISE: Duration = Duration::from_secs(2);

pub(crate) struct Uptime {
    began: (Instant, f64),
    ended: Option<(Instant, f64)>,
    overslept: Duration,
}

/// The seconds since 1970.
pub fn unix_now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

impl Default for Uptime {
    fn default() -> Self {
        Self { began: (Instant::now(), unix_now()), ended: None, overslept: Duration::ZERO }
    }
}

impl Uptime {
    pub fn stop(&mut self) {
        self.ended = Some(self.until());
    }

    fn until(&self) -> (Instant, f64) {
        self.ended.unwrap_or_else(|| (Instant::now(), unix_now()))
    }

    pub fn began_unix(&self) -> f64 {
        self.began.1
    }

    pub fn monotonic_seconds(&self) -> f64 {
        (self.until().0 - self.began.0).as_secs_f64()
    }

    pub fn wall_seconds(&self) -> f64 {
        self.until().1 - self.began.1
    }

    /// Windows' monotonic clock runs on during sleep, as any does while a process is stopped. Late timers show those.
    pub fn note_timer(&mut self, lateness: Duration) {
        if lateness > NOISE {
            self.overslept += lateness;
        }
    }

    pub fn slept_seconds(&self) -> f64 {
        let unmeasured = self.wall_seconds() - self.monotonic_seconds();
        self.overslept.as_secs_f64() + if unmeasured > NOISE.as_secs_f64() { unmeasured } else { 0.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_that_only_the_wall_clock_saw_is_sleep() {
        let mut uptime = Uptime::default();
        uptime.note_timer(Duration::from_secs(1));
        assert_eq!(uptime.slept_seconds(), 0.0);
        uptime.ended = Some((uptime.began.0 + Duration::from_secs(60), uptime.began.1 + 660.0));
        assert_eq!(uptime.slept_seconds().round(), 600.0);
    }
}
