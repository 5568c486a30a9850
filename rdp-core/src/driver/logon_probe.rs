//! Telling a logged-on desktop from xrdp's own login screen, without the help of any channel.
//!
//! xrdp sends no logon notice. But it passes a Suppress Output PDU ([MS-RDPBCGR] 2.2.11.3) on to the desktop behind
//! it, which repaints when output is allowed again. Before a logon there is no desktop, and nothing is repainted.

use std::time::Duration;

use tokio::time::Instant;

/// xrdp paints its own screen once for each failed logon, which could pass for one answer.
const ANSWERS_NEEDED: u32 = 2;
/// A later paint begins the count again.
const PROMPT: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq)]
pub(super) enum Step {
    Ask,
    Confirm,
}

#[derive(Default)]
pub(super) struct LogonProbe {
    asked_at: Option<Instant>,
    answers: u32,
}

impl LogonProbe {
    /// The screen's last pixel has been painted. Input since the request may be what caused that.
    pub fn corner_painted(&mut self, last_input_at: Option<Instant>, now: Instant) -> Step {
        let is_answer =
            self.asked_at.is_some_and(|asked_at| now - asked_at <= PROMPT && last_input_at < Some(asked_at));
        self.answers = if is_answer { self.answers + 1 } else { 0 };
        self.asked_at = Some(now);
        if self.answers >= ANSWERS_NEEDED { Step::Confirm } else { Step::Ask }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steps(gap: Duration, is_typing: bool) -> Vec<Step> {
        let mut probe = LogonProbe::default();
        let start = Instant::now();
        let paint = |now: Instant| probe.corner_painted(is_typing.then_some(now), now);
        (0..3).map(|count| start + gap * count).map(paint).collect()
    }

    #[test]
    fn only_prompt_repaints_that_nothing_else_explains_confirm_a_logon() {
        assert_eq!(steps(Duration::from_millis(40), false), [Step::Ask, Step::Ask, Step::Confirm]);
        assert!(!steps(Duration::from_secs(3), false).contains(&Step::Confirm));
        assert!(!steps(Duration::from_millis(40), true).contains(&Step::Confirm));
    }
}
