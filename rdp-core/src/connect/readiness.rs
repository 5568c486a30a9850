//! Decides when a new connection shows a desktop that is worth looking at.

use std::time::Duration;

use tokio::time::Instant;

/// Programs paint in bursts, with gaps shorter than this.
const QUIET: Duration = Duration::from_millis(150);
/// A screen that may still give way to the desktop must hold still for longer.
const QUIET_BEFORE_LOGON: Duration = Duration::from_millis(1500);
/// A desktop that never stops moving is ready after this long.
const RESTLESS_LIMIT: Duration = Duration::from_secs(3);
/// Windows' welcome screen spins for as long as the profile takes to load.
const RESTLESS_LIMIT_BEFORE_LOGON: Duration = Duration::from_secs(20);
/// A desktop of one colour is usually still starting, but may really be empty.
const BLANK_LIMIT: Duration = Duration::from_secs(5);

/// A completely painted picture.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Sight {
    pub seq: u64,
    pub is_blank: bool,
    /// False while a sign of the logon's end may still come.
    pub is_past_logon: bool,
}

#[derive(Default)]
pub(super) struct Readiness {
    /// The last sight, when its kind was first seen, and when it was.
    seen: Option<(Sight, Instant, Instant)>,
}

impl Readiness {
    /// When the connection is ready if nothing changes. `sight` is `None` while there is nothing to accept.
    pub fn ready_at(&mut self, sight: Option<Sight>, now: Instant) -> Option<Instant> {
        self.seen = sight.map(|sight| match self.seen {
            Some((last, since, at)) if last == sight => (sight, since, at),
            Some((last, since, _)) if Sight { seq: sight.seq, ..last } == sight => (sight, since, now),
            _ => (sight, now, now),
        });
        let (sight, since, at) = self.seen?;
        Some(match sight {
            Sight { is_blank: true, .. } => since + BLANK_LIMIT,
            Sight { is_past_logon: true, .. } => (at + QUIET).min(since + RESTLESS_LIMIT),
            _ => (at + QUIET_BEFORE_LOGON).min(since + RESTLESS_LIMIT_BEFORE_LOGON),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DESKTOP: Sight = Sight { seq: 1, is_blank: false, is_past_logon: true };

    #[test]
    fn a_blank_screen_waits_for_content_but_not_for_ever() {
        let (mut readiness, start) = (Readiness::default(), Instant::now());
        assert_eq!(readiness.ready_at(None, start), None);
        assert_eq!(readiness.ready_at(Some(Sight { is_blank: true, ..DESKTOP }), start), Some(start + BLANK_LIMIT));
        let later = start + Duration::from_secs(4);
        assert_eq!(readiness.ready_at(Some(Sight { seq: 2, ..DESKTOP }), later), Some(later + QUIET));
    }

    #[test]
    fn a_video_delays_readiness_less_than_a_welcome_screen() {
        for (is_past_logon, limit) in [(true, RESTLESS_LIMIT), (false, RESTLESS_LIMIT_BEFORE_LOGON)] {
            let (mut readiness, start) = (Readiness::default(), Instant::now());
            let mut ticks = (0..).map(|seq| (seq, start + Duration::from_millis(100 * seq)));
            let ready = ticks.find(|(seq, now)| {
                readiness.ready_at(Some(Sight { seq: *seq, is_past_logon, ..DESKTOP }), *now) <= Some(*now)
            });
            assert_eq!(ready.unwrap().1, start + limit);
        }
    }
}
