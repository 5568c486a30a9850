//! Decides when to ask a silent server for a sign of life, and when to give it up.

use std::time::Duration;

use tokio::time::Instant;

/// An answer that takes longer may be a repaint that the server would have sent anyway.
const PROMPT: Duration = Duration::from_secs(2);
/// One repaint in the right place can be chance.
const ANSWERS_TO_TRUST: u32 = 2;
const REQUESTS_BEFORE_VERDICT: u32 = 2;

#[derive(Debug, PartialEq)]
pub(super) enum Step {
    Ask,
    /// With how long the server has been silent.
    GiveUp(Duration),
}

/// When silence ends the connection.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum GivingUp {
    Never,
    OnceTrusted,
    /// For a make of server that is known to answer.
    Always,
}

pub(crate) struct Liveness {
    interval: Duration,
    giving_up: GivingUp,
    /// Requests in a row that were answered promptly. It stays once it has reached `ANSWERS_TO_TRUST`.
    answers: u32,
    awaits_answer: bool,
    heard_at: Instant,
    next_request_at: Instant,
    /// Requests since the server was last heard.
    unheard: u32,
}

impl Liveness {
    pub fn new(interval: Duration, giving_up: GivingUp, now: Instant) -> Self {
        Self { interval, giving_up, answers: 0, awaits_answer: false, heard_at: now, next_request_at: now, unheard: 0 }
    }

    /// Whether this server has shown that it answers, so that its silence means something.
    pub fn is_trusted(&self) -> bool {
        self.answers >= ANSWERS_TO_TRUST
    }

    fn is_last_chance(&self) -> bool {
        let may_give_up = match self.giving_up {
            GivingUp::Never => false,
            GivingUp::OnceTrusted => self.is_trusted(),
            GivingUp::Always => true,
        };
        may_give_up && self.unheard >= REQUESTS_BEFORE_VERDICT
    }

    pub fn due(&self) -> Instant {
        if self.unheard == 0 && self.is_trusted() {
            self.heard_at + self.interval
        } else if self.is_last_chance() {
            // A little early, so that late timers still keep the verdict within three intervals.
            self.next_request_at - self.interval / 5
        } else {
            self.next_request_at
        }
    }

    pub fn heard(&mut self, now: Instant) {
        self.heard_at = now;
        self.unheard = 0;
    }

    pub fn answered(&mut self, asked_at: Instant, now: Instant) {
        if now - asked_at > PROMPT || !self.awaits_answer {
            return;
        }
        self.awaits_answer = false;
        if !self.is_trusted() {
            self.answers += 1;
            self.next_request_at = now;
        }
    }

    /// What to do once `due` has come.
    pub(super) fn step(&mut self, now: Instant) -> Step {
        if self.is_last_chance() {
            return Step::GiveUp(now - self.heard_at);
        }
        if self.awaits_answer && !self.is_trusted() {
            self.answers = 0;
        }
        self.awaits_answer = true;
        self.unheard = self.unheard.saturating_add(1);
        self.next_request_at = now + self.interval;
        Step::Ask
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTERVAL: Duration = Duration::from_secs(30);

    /// Runs for up to 100 steps against a server that gives the first so many answers, and returns its last silence.
    fn verdict(giving_up: GivingUp, mut answers: impl FnMut(usize) -> bool) -> Option<Duration> {
        let mut liveness = Liveness::new(INTERVAL, giving_up, Instant::now());
        (0..100).find_map(|request| {
            let now = liveness.due();
            if let Step::GiveUp(silence) = liveness.step(now) {
                return Some(silence);
            }
            if answers(request) {
                liveness.heard(now);
                liveness.answered(now, now);
            }
            None
        })
    }

    #[test]
    fn a_server_that_stops_answering_is_given_up_within_three_intervals() {
        assert!(
            verdict(GivingUp::OnceTrusted, |request| request < 5)
                .is_some_and(|silence| silence > INTERVAL * 2 && silence < INTERVAL * 3)
        );
        assert_eq!(verdict(GivingUp::Never, |request| request < 5), None);
    }

    #[test]
    fn neither_one_lost_answer_nor_a_server_that_never_answered_is() {
        assert_eq!(verdict(GivingUp::OnceTrusted, |request| request != 7), None);
        assert_eq!(verdict(GivingUp::OnceTrusted, |_| false), None);
        assert_eq!(
            verdict(GivingUp::OnceTrusted, |request| request < 20 && request % 2 == 0),
            None,
            "repaints by chance"
        );
    }

    #[test]
    fn a_server_that_is_known_to_answer_is_given_up_without_a_first_answer() {
        assert!(verdict(GivingUp::Always, |_| false).is_some_and(|silence| silence < INTERVAL * 3));
        assert_eq!(verdict(GivingUp::Always, |request| request != 0), None);
    }

    #[test]
    fn waking_from_sleep_asks_before_it_judges() {
        let start = Instant::now();
        let mut liveness =
            Liveness { answers: ANSWERS_TO_TRUST, ..Liveness::new(INTERVAL, GivingUp::OnceTrusted, start) };
        assert_eq!(liveness.step(start + INTERVAL * 100), Step::Ask);
        assert_eq!(liveness.due(), start + INTERVAL * 101);
    }
}
