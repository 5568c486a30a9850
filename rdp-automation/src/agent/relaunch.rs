//! When an agent that has gone may be started again unasked. It is handed the time.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

const FIRST_BACKOFF: Duration = Duration::from_secs(60);
const LONGEST_BACKOFF: Duration = Duration::from_secs(300);
const MAX_FAILURES_IN_A_ROW: u32 = 6;
const MAX_ATTEMPTS: usize = 3;
const ATTEMPTS_COUNT_FOR: Duration = Duration::from_secs(600);

#[derive(Default)]
pub(super) struct Budget {
    /// Newest first.
    attempts: VecDeque<Instant>,
    failures: u32,
    failed_at: Option<Instant>,
}

impl Budget {
    /// The first moment from `earliest` on at which to try, or `None` after giving up.
    pub fn due(&self, earliest: Instant) -> Option<Instant> {
        if self.failures >= MAX_FAILURES_IN_A_ROW {
            return None;
        }
        let backoff_ends = self.failed_at.map(|at| at + self.backoff());
        let oldest_expires = self.attempts.get(MAX_ATTEMPTS - 1).map(|oldest| *oldest + ATTEMPTS_COUNT_FOR);
        [Some(earliest), backoff_ends, oldest_expires].into_iter().flatten().max()
    }

    /// The pause after a failure, which doubles with each failure in a row.
    fn backoff(&self) -> Duration {
        let doublings = self.failures - 1;
        LONGEST_BACKOFF.min(FIRST_BACKOFF * (1 << doublings))
    }

    pub fn attempt(&mut self, now: Instant) {
        self.attempts.truncate(MAX_ATTEMPTS - 1);
        self.attempts.push_front(now);
    }

    pub fn fail(&mut self, now: Instant) {
        self.failures += 1;
        self.failed_at = Some(now);
    }

    pub fn clear_failures(&mut self) {
        self.failures = 0;
        self.failed_at = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds at which it tries, if the agent is gone again at once each time.
    fn schedule(starts: bool) -> Vec<u64> {
        let start = Instant::now();
        let mut budget = Budget::default();
        let next = |now: &Instant| {
            budget.attempt(*now);
            if starts {
                budget.clear_failures()
            } else {
                budget.fail(*now)
            }
            budget.due(*now)
        };
        std::iter::successors(Some(start), next).take(8).map(|at| (at - start).as_secs()).collect()
    }

    #[test]
    fn failures_back_off_and_then_end_it() {
        assert_eq!(schedule(false), [0, 60, 180, 600, 900, 1200]);
    }

    #[test]
    fn an_agent_that_keeps_dying_gets_three_starts_in_ten_minutes() {
        assert_eq!(schedule(true), [0, 0, 0, 600, 600, 600, 1200, 1200]);
    }
}
