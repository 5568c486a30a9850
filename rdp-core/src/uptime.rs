//! How long a connection has lasted, and how much of that this machine slept through.

use std::time::{Duration, SystemTime};

use tokio::time::Instant;

/// Clocks are slewed, and timers are late, by less than this.
const NOISE: Duration = Duration::from_secs(2);

/// One moment by both clocks.
#[derive(Clone, Copy)]
struct Moment {
    monotonic: Instant,
    unix: f64,
}

impl Moment {
    fn now() -> Self {
        Self { monotonic: Instant::now(), unix: unix_now() }
    }
}

pub(crate) struct Uptime {
    began: Moment,
    ended: Option<Moment>,
    overslept: Duration,
}

/// The seconds since 1970.
pub fn unix_now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

impl Default for Uptime {
    fn default() -> Self {
        Self { began: Moment::now(), ended: None, overslept: Duration::ZERO }
    }
}

impl Uptime {
    pub fn stop(&mut self) {
        self.ended = Some(self.end_or_now());
    }

    fn end_or_now(&self) -> Moment {
        self.ended.unwrap_or_else(Moment::now)
    }

    pub fn began_unix(&self) -> f64 {
        self.began.unix
    }

    pub fn monotonic_seconds(&self) -> f64 {
        (self.end_or_now().monotonic - self.began.monotonic).as_secs_f64()
    }

    pub fn wall_seconds(&self) -> f64 {
        self.end_or_now().unix - self.began.unix
    }

    /// Windows' monotonic clock runs on during sleep, as any does while a process is stopped. Late timers show those.
    pub fn note_timer(&mut self, lateness: Duration) {
        if lateness > NOISE {
            self.overslept += lateness;
        }
    }

    pub fn slept_seconds(&self) -> f64 {
        let unmeasured = self.wall_seconds() - self.monotonic_seconds();
        let suspended = if unmeasured > NOISE.as_secs_f64() { unmeasured } else { 0.0 };
        self.overslept.as_secs_f64() + suspended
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
        let began = uptime.began;
        uptime.ended = Some(Moment { monotonic: began.monotonic + Duration::from_secs(60), unix: began.unix + 660.0 });
        assert_eq!(uptime.slept_seconds().round(), 600.0);
    }
}
