//! Keeps a session linked to an agent: adopts those that offer their channel, and relaunches one that has gone.
//! It does nothing until the first call that needs an agent.

use std::sync::Arc;
use std::time::Duration;

use rdp_agent_protocol::frame::{self, Kind};
use rdp_agent_protocol::{AGENT_PATIENCE, CHANNEL, FailureKind, HEARTBEAT, Hello, OFFER_INTERVAL};
use tokio::sync::{Mutex, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::control::StartAgent;
use super::launch;
use super::link::{Link, Offer, PATIENCE};
use super::relaunch::Budget;
use super::status::History;
use crate::session::WeakSession;
use crate::{ChannelListener, Deadline, Error, ErrorCode, Result, Session};

/// How long an agent that knows it has no client may take to be heard.
const OFFER_WAIT: Duration = OFFER_INTERVAL.saturating_mul(3);
/// The same for one that has yet to notice that its last client is gone.
const RETURN_WAIT: Duration = AGENT_PATIENCE.saturating_add(OFFER_WAIT);
/// An agent that fell silent may only be starved, as on a machine that is swapping or being backed up.
const STALL_WAIT: Duration = Duration::from_secs(60);
const BYE_WAIT: Duration = Duration::from_secs(1);
const MAX_CHANNELS: usize = 16;

#[derive(Default)]
pub(crate) struct Keeper {
    pub(super) state: watch::Sender<State>,
    /// Starting and stopping take turns.
    pub(super) turn: Mutex<()>,
}

#[derive(Default)]
pub(super) struct State {
    pub link: Option<Arc<Link>>,
    /// Until when an agent that is already running may be expected to show itself. Set once listening has begun.
    pub expected_until: Option<Instant>,
    /// Until when an agent that fell silent may yet come back.
    pub stalled_until: Option<Instant>,
    /// Why no agent can come any more.
    pub ending: Option<Error>,
    /// The options of the last start.
    pub options: Option<StartAgent>,
    /// The caller had an agent launched, and has not stopped it.
    pub is_wanted: bool,
    pub launch: Option<launch::Stage>,
    /// Input up to this moment was a launch's own.
    pub launch_ended_at: Option<Instant>,
    pub budget: Budget,
    pub history: History,
    pub is_locked: Option<bool>,
    /// Counts the connections, so that the tasks of an old one leave the state alone.
    generation: u32,
    is_closed: bool,
}

impl State {
    pub fn live_link(&self) -> Option<Arc<Link>> {
        self.link.clone().filter(|link| !link.has_ended())
    }

    /// The link to another agent that has spoken lately.
    fn rival_of(&self, hello: &Hello) -> Option<Arc<Link>> {
        self.live_link().filter(|link| link.hello.instance != hello.instance && link.silence() < AGENT_PATIENCE)
    }

    /// When the agent is next to be launched unasked.
    pub fn relaunch_due(&self, session: &Session) -> Option<Instant> {
        let is_needed = self.is_wanted && self.link.is_none() && self.ending.is_none();
        let options = self.options.as_ref()?;
        if !is_needed || !options.relaunch {
            return None;
        }
        let caller_input_at = session.connection().last_input_at().filter(|at| Some(*at) > self.launch_ended_at);
        let quiet_at = caller_input_at.map(|at| at + options.relaunch_quiet.duration());
        let earliest = self.expected_until.max(self.stalled_until).max(quiet_at)?;
        self.budget.due(earliest)
    }

    pub fn unavailable(&self, session: &Session) -> Error {
        let cause = self.history.last_error.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
        let error = Error::new(ErrorCode::AgentUnavailable, format!("no agent answers in the remote desktop{cause}"));
        match self.relaunch_due(session) {
            Some(due) => error
                .with_detail("next_retry_seconds", due.saturating_duration_since(Instant::now()).as_secs_f64())
                .with_hint("It will be launched again once input has paused. To do that now, call agent.restart"),
            None => error.with_hint("Call agent.start"),
        }
    }
}

impl Keeper {
    pub(super) fn listen(&self, session: &Session) -> Result<()> {
        if self.state.borrow().expected_until.is_some() {
            return Ok(());
        }
        let mut outcome = Ok(());
        self.state.send_if_modified(|state| {
            if state.expected_until.is_none() {
                outcome = self.start_tasks(session, state);
            }
            false
        });
        outcome
    }

    /// Opens the channel, and starts the tasks that serve this connection.
    fn start_tasks(&self, session: &Session, state: &mut State) -> Result<()> {
        let listener = session.listen(CHANNEL)?;
        let returned_by = session.connection().established_at() + RETURN_WAIT;
        state.expected_until = Some(returned_by.max(Instant::now() + OFFER_WAIT));
        rdp_core::spawn(accept(self.state.clone(), listener, state.generation));
        rdp_core::spawn(relaunch(self.state.subscribe(), session.downgrade(), state.generation));
        rdp_core::spawn(super::lock::watch(session.downgrade(), session.connection()));
        Ok(())
    }

    /// Looks for the agent again on a new connection, if it was looked for on the old one.
    pub(crate) fn resume(&self, session: &Session) {
        let mut was_listening = false;
        self.state.send_modify(|state| {
            if let Some(link) = state.link.take() {
                link.end("the RDP connection ended");
            }
            state.generation += 1;
            state.ending = None;
            was_listening = state.expected_until.take().is_some();
        });
        if was_listening && let Err(error) = self.listen(session) {
            tracing::warn!(%error, "the agent cannot come back");
        }
    }

    /// The link to the agent, waiting only while there is reason to expect one.
    pub(super) async fn link(&self, session: &Session, deadline: Deadline) -> Result<Arc<Link>> {
        let link = self.wait(session, deadline, |state| {
            let is_coming =
                state.launch.is_some() || state.relaunch_due(session).is_some_and(|due| due < deadline.at());
            if is_coming { Some(deadline.at()) } else { state.expected_until.max(state.stalled_until) }
        });
        link.await?.ok_or_else(|| self.state.borrow().unavailable(session))
    }

    /// Waits for a link until the moment that `patience` gives for the state at hand.
    pub(super) async fn wait(
        &self,
        session: &Session,
        deadline: Deadline,
        patience: impl Fn(&State) -> Option<Instant>,
    ) -> Result<Option<Arc<Link>>> {
        let mut changes = self.state.subscribe();
        loop {
            self.listen(session)?;
            let until = {
                let state = changes.borrow_and_update();
                match (&state.ending, state.live_link()) {
                    // A new connection is there, and is about to be listened on.
                    (Some(_), _) if !state.is_closed && session.connection().check_connected().is_ok() => deadline.at(),
                    (Some(ending), _) => return Err(ending.clone()),
                    (None, Some(link)) => return Ok(Some(link)),
                    // A link that has ended is about to be taken out.
                    (None, None) if state.link.is_some() => deadline.at(),
                    (None, None) => match patience(&state) {
                        Some(until) => until.min(deadline.at()),
                        None => Instant::now(),
                    },
                }
            };
            if until <= Instant::now() {
                return Ok(None);
            }
            let _ = timeout_at(until, changes.changed()).await;
        }
    }

    /// Has the agent close the channel, so that it is ready for the next client at once.
    pub(crate) async fn say_bye(&self) {
        let mut link = None;
        self.state.send_modify(|state| {
            state.ending.get_or_insert_with(|| Error::new(ErrorCode::NotConnected, "the session is closed"));
            link = state.live_link();
            state.is_closed = true;
        });
        if let Some(link) = link {
            link.send(frame::encode(Kind::Bye, 0, &[]));
            let _ = timeout(BYE_WAIT, self.state.subscribe().wait_for(|state| state.link.is_none())).await;
        }
    }
}

async fn accept(state: watch::Sender<State>, mut listener: ChannelListener, generation: u32) {
    let mut channels = JoinSet::new();
    let ending = loop {
        match listener.accept(Deadline::after(Duration::MAX)).await {
            Ok(channel) => {
                while channels.try_join_next().is_some() {}
                if channels.len() < MAX_CHANNELS {
                    channels.spawn(serve_offer(state.clone(), Offer::new(channel)));
                }
            }
            Err(error) if error.code() == ErrorCode::Timeout => {}
            Err(error) => break error,
        }
    };
    state.send_modify(|state| {
        if state.generation == generation {
            if let Some(link) = state.link.take() {
                link.end(ending.message());
            }
            state.ending.get_or_insert(ending);
        }
    });
}

async fn serve_offer(state: watch::Sender<State>, mut offer: Offer) {
    match offer.hello().await {
        Ok(hello) => adopt(&state, &mut offer, hello).await,
        Err(failure) => {
            tracing::warn!("refused an agent: {failure}");
            // An agent that somebody else installed is left for its own clients.
            if failure.kind == FailureKind::Unsupported && state.borrow().is_wanted {
                offer.dismiss().await;
            }
            state.send_modify(|state| state.history.record_refusal(&failure));
        }
    }
    offer.wait_for_close().await;
}

async fn adopt(state: &watch::Sender<State>, offer: &mut Offer, hello: Hello) {
    // An agent that has just died still seems to be there, so it keeps its place only by speaking again.
    let offered_at = Instant::now();
    let may_be_dead = |rival: Arc<Link>| rival.silence() + HEARTBEAT > offered_at.elapsed();
    while state.borrow().rival_of(&hello).is_some_and(may_be_dead) {
        sleep(HEARTBEAT / 5).await;
    }
    let (link, frames) = Link::new(hello);
    let is_taken = state.send_if_modified(|state| {
        if state.rival_of(&link.hello).is_some() {
            return false;
        }
        if let Some(old) = state.link.replace(link.clone()) {
            old.end("the agent opened a new channel");
        }
        state.history.record_link(&link.hello, state.launch == Some(launch::Stage::Entered));
        state.budget.clear_failures();
        true
    });
    if !is_taken {
        return offer.dismiss().await;
    }
    tracing::info!(pid = link.hello.pid, "linked to the agent");
    let failure = link.run(offer, frames).await;
    tracing::info!("the link to the agent ended: {failure}");
    state.send_if_modified(|state| {
        let was_current = state.link.take_if(|current| Arc::ptr_eq(current, &link)).is_some();
        if was_current {
            state.expected_until = Some(Instant::now() + RETURN_WAIT);
            state.stalled_until = (link.silence() >= PATIENCE).then(|| Instant::now() + STALL_WAIT);
            state.history.last_error = Some(failure.message);
        }
        was_current
    });
}

async fn relaunch(mut changes: watch::Receiver<State>, session: WeakSession, generation: u32) {
    let is_current = |state: &State| state.ending.is_none() && state.generation == generation;
    // The session is held only for moments, so that dropping it still disconnects.
    while let Some(session) = session.upgrade().filter(|_| is_current(&changes.borrow())) {
        let due = changes.borrow_and_update().relaunch_due(&session);
        if due.is_some_and(|due| due <= Instant::now()) {
            launch::relaunch(&session).await;
            continue;
        }
        drop(session);
        let wake_at = due.unwrap_or(Deadline::after(Duration::MAX).at());
        let _ = timeout_at(wake_at, changes.changed()).await;
    }
}
