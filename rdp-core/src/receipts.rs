//! Knowing that the server has received input.
//!
//! RDP acknowledges no input. But a server reads in order, so its answer to any later request shows that it has had all
//! that came before. Servers differ in what they answer, so each connection finds out.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::{Instant, timeout};

use crate::connect::TcpProgress;
use crate::driver::Command;
use crate::state::{Shared, State};
use crate::{Error, ErrorCode, Result, ServerKind};

/// How long a server has to answer one kind of request before the next kind is tried.
const PROBE_TIMEOUT: Duration = Duration::from_secs(1);
/// A repaint that comes together with a change proves nothing, so the server is asked again, after longer waits.
const FIRST_REFRESH_WAIT: Duration = Duration::from_millis(60);
const TCP_POLL: Duration = Duration::from_millis(2);
/// A server that lets this many pings go unanswered gets no more of them.
const MAX_OPEN_PINGS: usize = 100_000;

/// A way to learn that input has arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Probe {
    /// A Refresh Rect PDU, which the server answers with its next picture.
    Refresh,
    /// A Shutdown Request PDU. A server with a logged-on user must deny it, and does nothing else
    /// ([MS-RDPBCGR] 3.3.5.4.1). xrdp always denies it. FreeRDP's servers would hang up, so they never get one.
    Ping,
    /// TCP's own acknowledgement. A proxy can give that in the server's place, so it is the last resort.
    Tcp,
}

#[derive(Default)]
pub(crate) struct Receipts {
    /// What is worth trying on this server, in order.
    probes: Vec<Probe>,
    /// What the server has been seen to answer.
    answered: Option<Probe>,
    first_asked_at: Option<Instant>,
    server: ServerKind,
    tcp: Option<TcpProgress>,
    /// The ping, as it goes on the wire.
    pub ping: Vec<u8>,
    /// When each unanswered ping was queued. The answers carry no id, and come in order.
    open_pings: VecDeque<Instant>,
    /// When the newest input was queued.
    pub sent_at: Option<Instant>,
    /// The server has all that was queued up to this moment.
    received_up_to: Option<Instant>,
    /// The same, as shown by a repaint. On xrdp, only that shows that the X server behind it has the input too.
    repainted_up_to: Option<Instant>,
    /// When the input was queued that a caller last waited for.
    awaited: Option<Instant>,
    /// The shortest time that a receipt has taken.
    fastest: Option<Duration>,
    /// How much longer the last receipt took than the fastest, which is how late the server may have read.
    pub last_delay: Duration,
    /// The longest such delay of late.
    pub lag: Duration,
}

impl Receipts {
    /// `tcp` is the connection to the server itself, and not to a gateway.
    pub fn new(server: ServerKind, can_refresh: bool, tcp: Option<TcpProgress>) -> Self {
        let tcp = tcp.filter(|tcp| tcp.acknowledged().is_some());
        let mut probes = Vec::new();
        if can_refresh {
            probes.push(Probe::Refresh);
        }
        if server != ServerKind::Other {
            probes.push(Probe::Ping);
        }
        if tcp.is_some() {
            probes.push(Probe::Tcp);
        }
        let answered = (server == ServerKind::Xrdp).then_some(Probe::Ping);
        Self { probes, answered, server, tcp, ..Self::default() }
    }

    pub fn give_up_on_repaints(&mut self) {
        self.probes.retain(|probe| *probe != Probe::Refresh);
    }

    pub fn are_possible(&self) -> bool {
        !self.probes.is_empty()
    }

    /// Whether a ping is known to be answered, so that one can travel with the input.
    pub fn are_by_ping(&self) -> bool {
        self.answered == Some(Probe::Ping)
    }

    /// The round trip of the link itself, as far as receipts have shown it.
    pub fn quickest_reaction(&self) -> Duration {
        // A repaint also waits for the server's next picture, which a program's reaction may not have to.
        const PICTURE_INTERVAL: Duration = Duration::from_millis(100);
        let fastest = self.fastest.unwrap_or_default();
        if self.are_by_ping() { fastest } else { fastest.saturating_sub(PICTURE_INTERVAL) }
    }

    pub fn has_received(&self, queued_at: Option<Instant>) -> bool {
        self.received_up_to >= queued_at
    }

    pub fn has_repainted_since(&self, moment: Option<Instant>) -> bool {
        self.repainted_up_to >= moment
    }

    /// Whether input that was waited for in vain has not even been acknowledged by TCP.
    pub fn is_input_stuck(&self) -> bool {
        let is_overdue =
            self.awaited.is_some_and(|at| at.elapsed() >= PROBE_TIMEOUT) && !self.has_received(self.awaited);
        is_overdue && self.tcp.as_ref().is_some_and(|tcp| tcp.acknowledged() < tcp.written())
    }

    /// Whether waiting for a repaint can be expected to end.
    pub fn are_repaints_answered(&self) -> bool {
        self.repainted_up_to.is_some() || (self.server == ServerKind::Xrdp && self.probes.contains(&Probe::Refresh))
    }

    /// What to try now, for a caller that has `waited` so long already.
    fn probe(&mut self, is_logged_on: bool, waited: Duration, now: Instant) -> Option<Probe> {
        // Without a logged-on user, Windows takes a ping for a request to disconnect.
        let usable = self.probes.iter().copied().filter(|probe| *probe != Probe::Ping || is_logged_on);
        let usable = usable.collect::<Vec<_>>();
        match self.answered {
            Some(Probe::Refresh) if waited >= PROBE_TIMEOUT && usable.contains(&Probe::Ping) => Some(Probe::Ping),
            Some(answered) => Some(answered),
            None => {
                let first_asked_at = *self.first_asked_at.get_or_insert(now);
                let unanswered_for = now - first_asked_at;
                let step = unanswered_for.div_duration_f64(PROBE_TIMEOUT) as usize;
                usable.get(step).or(usable.last()).copied()
            }
        }
    }

    /// Gives the ping to queue behind the input.
    pub fn begin_ping(&mut self) -> Vec<u8> {
        if self.open_pings.len() == MAX_OPEN_PINGS {
            return Vec::new();
        }
        self.open_pings.push_back(Instant::now());
        self.ping.clone()
    }

    fn note_receipt(&mut self, queued_at: Instant) {
        if self.received_up_to < Some(queued_at) {
            let taken = queued_at.elapsed();
            self.received_up_to = Some(queued_at);
            self.last_delay = taken.saturating_sub(self.fastest.unwrap_or_default());
            self.lag = self.last_delay.max(self.lag * 7 / 8);
            self.fastest = Some(self.fastest.map_or(taken, |fastest| fastest.min(taken)));
        }
    }

    pub fn ping_answered(&mut self) {
        if let Some(asked_at) = self.open_pings.pop_front() {
            self.note_receipt(asked_at);
            self.answered = Some(Probe::Ping);
        }
    }

    pub fn refresh_answered(&mut self, asked_at: Instant) {
        self.repainted_up_to = self.repainted_up_to.max(Some(asked_at));
        self.answered.get_or_insert(Probe::Refresh);
    }
}

/// What had been queued and written at one moment.
struct InputMark {
    queued_at: Option<Instant>,
    tcp_bytes: Option<u64>,
}

impl InputMark {
    /// A server can repaint the right place by chance, so TCP has to agree where it can be asked.
    fn is_reached(&self, receipts: &Receipts, probe: Option<Probe>) -> bool {
        let is_acknowledged = || receipts.tcp.as_ref().and_then(TcpProgress::acknowledged) >= self.tcp_bytes;
        let is_claimed = probe == Some(Probe::Tcp) || receipts.has_repainted_since(self.queued_at);
        receipts.has_received(self.queued_at) || (is_claimed && is_acknowledged())
    }
}

impl Shared {
    /// Waits until the server is known to have all the input that has been queued.
    pub async fn await_receipt(&self) -> Result<()> {
        let started = Instant::now();
        let mark = {
            let receipts = &mut self.live()?.receipts;
            if receipts.has_received(receipts.sent_at) {
                return Ok(());
            }
            receipts.awaited = receipts.sent_at;
            InputMark { queued_at: receipts.sent_at, tcp_bytes: receipts.tcp.as_ref().and_then(TcpProgress::written) }
        };
        let mut refresh_wait = FIRST_REFRESH_WAIT;
        loop {
            let probe = self.send_probe(mark.queued_at, started.elapsed())?;
            let wait = match probe {
                Some(Probe::Tcp) => TCP_POLL,
                Some(Probe::Refresh) => refresh_wait,
                Some(Probe::Ping) | None => PROBE_TIMEOUT / 4,
            };
            refresh_wait = (refresh_wait + refresh_wait / 2).min(PROBE_TIMEOUT / 2);
            let reached = self.until(|state| mark.is_reached(&state.receipts, probe).then_some(()));
            if let Ok(outcome) = timeout(wait, reached).await {
                outcome?;
                self.state().receipts.note_receipt(mark.queued_at.unwrap_or(started));
                return Ok(());
            }
        }
    }

    fn send_probe(&self, queued_at: Option<Instant>, waited: Duration) -> Result<Option<Probe>> {
        let mut state = self.live()?;
        let State { receipts, logon, .. } = &mut *state;
        let probe = receipts.probe(logon.is_confirmed, waited, Instant::now());
        let last_ping_at = receipts.open_pings.back().copied();
        let has_ping_behind = last_ping_at >= queued_at || receipts.has_received(queued_at);
        match probe {
            Some(Probe::Refresh) => self.command(Command::Echo),
            Some(Probe::Ping) if !has_ping_behind => self.send_ping(state),
            _ => {}
        }
        Ok(probe)
    }

    /// xrdp sends one change of the screen in several messages, and reads a ping only once it has sent them all.
    pub async fn await_whole_picture(&self) -> Result<()> {
        let asked_at = Some(Instant::now());
        {
            let state = self.live()?;
            if state.receipts.server != ServerKind::Xrdp {
                return Ok(());
            }
            self.send_ping(state);
        }
        self.until(|state| state.receipts.has_received(asked_at).then_some(())).await
    }

    /// Waits until the server has repainted something that was asked for after all the input so far.
    /// It returns at once if the server is not known to do that.
    pub async fn await_repaint(&self) -> Result<()> {
        let queued_at = self.live()?.receipts.sent_at;
        let is_done =
            |state: &State| !state.receipts.are_repaints_answered() || state.receipts.has_repainted_since(queued_at);
        let mut wait = FIRST_REFRESH_WAIT;
        while !is_done(&*self.live()?) {
            self.command(Command::Echo);
            let _ = timeout(wait, self.until(|state| is_done(state).then_some(()))).await;
            wait = (wait + wait / 2).min(PROBE_TIMEOUT);
        }
        Ok(())
    }
}

pub(crate) fn impossible() -> Error {
    Error::new(ErrorCode::Unsupported, "this server has no way to show that input has reached it over this path")
        .with_hint("Connect to it directly, or set confirm_input to false")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn windows() -> Receipts {
        Receipts { probes: vec![Probe::Refresh, Probe::Ping, Probe::Tcp], ..Receipts::default() }
    }

    /// The probes at the start, and after each of two spells without an answer.
    fn probes_in_turn(mut receipts: Receipts, is_logged_on: bool) -> [Option<Probe>; 3] {
        let start = Instant::now();
        [0, 1, 2].map(|spells| receipts.probe(is_logged_on, PROBE_TIMEOUT * spells, start + PROBE_TIMEOUT * spells))
    }

    #[test]
    fn tcp_counts_only_for_a_server_that_has_never_answered() {
        assert_eq!(probes_in_turn(windows(), true), [Probe::Refresh, Probe::Ping, Probe::Tcp].map(Some));
        let mut answering = windows();
        answering.refresh_answered(Instant::now());
        assert_eq!(probes_in_turn(answering, true), [Probe::Refresh, Probe::Ping, Probe::Ping].map(Some));
    }

    #[test]
    fn a_server_that_would_hang_up_is_never_pinged() {
        assert_eq!(probes_in_turn(windows(), false), [Probe::Refresh, Probe::Tcp, Probe::Tcp].map(Some));
        assert_eq!(probes_in_turn(Receipts::new(ServerKind::Other, true, None), true), [Some(Probe::Refresh); 3]);
        assert!(!Receipts::new(ServerKind::Other, false, None).are_possible());
    }

    #[test]
    fn an_answer_covers_only_what_came_before_its_ping() {
        let mut receipts = Receipts::new(ServerKind::Xrdp, true, None);
        let before = Some(Instant::now());
        receipts.begin_ping();
        let after = Some(Instant::now() + Duration::from_nanos(1));
        assert!(!receipts.has_received(before));
        receipts.ping_answered();
        assert!(receipts.has_received(before) && !receipts.has_received(after));
    }
}
