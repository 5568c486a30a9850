//! Decides whether and when to connect again.

use std::time::Duration;

use crate::{Delivery, DisconnectReason, Error, ErrorCode, ReconnectStop};

const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
/// A connection that lasts this long was a real recovery.
const STABLE: Duration = Duration::from_secs(120);
/// After this many reconnections in a row that did not last, the session counts as flapping.
const MAX_SHORT_LIVES: u32 = 3;
/// Without NLA a broken logon may have been a refused one, and those count against the account.
const MAX_DOUBTFUL_LOGONS: u32 = 3;

/// So many redirections are followed in a row, if each came sooner than this after the one before.
const MAX_QUICK_REDIRECTIONS: u32 = 5;
const QUICK: Duration = Duration::from_secs(30);

pub(super) struct Policy {
    quick_redirections: u32,
    first_pause: Duration,
    pause: Duration,
    has_reconnected: bool,
    short_lives: u32,
    doubtful_logons: u32,
}

impl Policy {
    pub fn new(first_pause: Duration) -> Self {
        let first_pause = first_pause.max(SHORTEST_PAUSE);
        Self {
            first_pause,
            pause: first_pause,
            has_reconnected: false,
            short_lives: 0,
            doubtful_logons: 0,
            quick_redirections: 0,
        }
    }

    /// Whether to follow the redirection of a connection that has lasted so long.
    pub fn may_follow(&mut self, lasted: Duration) -> bool {
        self.quick_redirections = if lasted < QUICK { self.quick_redirections + 1 } else { 0 };
        self.quick_redirections <= MAX_QUICK_REDIRECTIONS
    }

    /// The pause before the first attempt.
    pub fn dropped(&mut self, reason: DisconnectReason, lasted: Duration) -> Result<Duration, ReconnectStop> {
        use DisconnectReason::*;
        match reason {
            // `Closed` is seen here only when we closed the connection for a new logon, and that logon failed.
            Closed | ConnectionLost | Unresponsive | TimeLimit | ServerShutdown | ServerError | ProtocolError => {}
            TakenOver => return Err(ReconnectStop::TakenOver),
            Logoff => return Err(ReconnectStop::Logoff),
            AccessDenied => return Err(ReconnectStop::AuthenticationFailed),
            _ => return Err(ReconnectStop::EndedByServer),
        }
        let was_short = self.has_reconnected && lasted < STABLE;
        self.has_reconnected = true;
        self.short_lives = if was_short { self.short_lives + 1 } else { 0 };
        self.pause = self.first_pause;
        self.doubtful_logons = 0;
        if self.short_lives < MAX_SHORT_LIVES { Ok(self.pause) } else { Err(ReconnectStop::Flapping) }
    }

    /// The pause before the next attempt.
    pub fn failed(&mut self, error: &Error, uses_nla: bool) -> Result<Duration, ReconnectStop> {
        if !uses_nla && error.delivery() != Delivery::NotDelivered {
            self.doubtful_logons += 1;
        }
        if self.doubtful_logons >= MAX_DOUBTFUL_LOGONS {
            return Err(ReconnectStop::LogonUnconfirmed);
        }
        self.pause = (self.pause * 2).min(LONGEST_PAUSE.max(self.first_pause));
        match reason_to_stop(error) {
            Some(reason) => Err(reason),
            None => Ok(self.pause),
        }
    }
}

/// The reason to stop reconnecting, if another attempt would fail the same way, or do harm.
pub(super) fn reason_to_stop(error: &Error) -> Option<ReconnectStop> {
    use ErrorCode::*;
    match error.code() {
        AuthenticationFailed => Some(ReconnectStop::AuthenticationFailed),
        LogonUnconfirmed => Some(ReconnectStop::LogonUnconfirmed),
        CertificateChanged | CertificateUntrusted | SecurityUnsupported => Some(ReconnectStop::CertificateChanged),
        InvalidRequest | Unsupported | NotAllowed | SpawnFailed => Some(ReconnectStop::Unsupported),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);
    const LOST: DisconnectReason = DisconnectReason::ConnectionLost;

    #[test]
    fn pauses_double_up_to_a_minute_and_start_afresh() {
        let mut policy = Policy::new(SECOND * 5);
        let refused = Error::new(ErrorCode::ConnectionFailed, "refused");
        assert_eq!(policy.dropped(LOST, SECOND), Ok(SECOND * 5));
        assert_eq!([(); 5].map(|()| policy.failed(&refused, false).unwrap().as_secs()), [10, 20, 40, 60, 60]);
        assert_eq!(policy.dropped(LOST, STABLE), Ok(SECOND * 5));
    }

    #[test]
    fn only_short_lives_in_a_row_are_flapping() {
        let mut policy = Policy::new(SECOND);
        for lasted in [SECOND, SECOND, SECOND, STABLE, SECOND, SECOND] {
            assert!(policy.dropped(LOST, lasted).is_ok());
        }
        assert_eq!(policy.dropped(LOST, SECOND), Err(ReconnectStop::Flapping));
    }

    #[test]
    fn logons_that_may_count_against_the_account_are_few() {
        let broken = Error::new(ErrorCode::ConnectionFailed, "hung up").with_delivery(Delivery::Uncertain);
        for (uses_nla, expected) in [(false, Some(2)), (true, None)] {
            let mut policy = Policy::new(SECOND);
            assert_eq!((0..20).position(|_| policy.failed(&broken, uses_nla).is_err()), expected);
        }
    }
}
