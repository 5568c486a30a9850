//! Doing something to the desktop at most once, and recording truthfully how far it got.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rdp_agent_protocol::ui::{Acted, ActionMethod, Turn, UiCommand};
use rdp_agent_protocol::{Conversation as _, Effect, Failure, FailureKind, Result, Ticket};

use super::look::Look;
use super::{act, programs, windows};
use crate::dispatch::parse_duration;
use crate::exchange::Exchange;
use crate::journal::{self, Admission, Claim, Journal};
use crate::os;

const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

pub struct Execution<'a> {
    pub look: Look<'a>,
    pub exchange: &'a mut Exchange,
    /// Once its `method` is set, something has been done, which the journal records even if the command then fails.
    pub acted: Acted,
    /// Whether the client has lent its mouse and keyboard.
    pub has_input: bool,
    journal: &'a Arc<Journal>,
    ticket: &'a Ticket,
    fingerprint: String,
    claim: Option<Claim>,
    /// What another sending of the same request did meanwhile.
    recalled: Option<Effect>,
}

pub fn perform<'a>(
    journal: &'a Arc<Journal>,
    ticket: &'a Ticket,
    command: &UiCommand,
    look: impl FnOnce() -> Result<Look<'a>>,
    exchange: &'a mut Exchange,
) -> Result<()> {
    // A digest of a typed password is only put on disk where a key needs it, and then salted with that key.
    let fingerprint = ticket.key.as_ref().map(|key| journal::fingerprint(command, key.as_bytes())).unwrap_or_default();
    if let Some(effect) = journal.recall(ticket, &fingerprint, exchange)? {
        return replay(effect, exchange);
    }
    if os::desktop().is_locked {
        let message = "the lock screen or the secure desktop is in front, and no program can operate that";
        return Err(Failure::new(FailureKind::SecureDesktop, message));
    }
    let acted = Acted { request_id: ticket.id.to_string(), ..Acted::default() };
    let mut execution = Execution {
        look: look()?,
        exchange,
        acted,
        has_input: false,
        journal,
        ticket,
        fingerprint,
        claim: None,
        recalled: None,
    };
    let outcome = match command {
        UiCommand::Element { query, action, input } => {
            act::act(&mut execution, query, action, *input).map_err(|failure| execution.blame_timeout(failure))
        }
        UiCommand::Window { query, change, wait } => {
            windows::change(&mut execution, query, *change, parse_duration(*wait)?)
        }
        UiCommand::CloseProgram { pid, program, force, wait } => {
            programs::close(&mut execution, *pid, program.as_deref(), *force, parse_duration(*wait)?)
        }
    };
    // A command that found nothing to do is recorded too, so that a repeat with its key gets the same answer.
    let outcome = outcome.and_then(|()| execution.commit());
    let Execution { exchange, mut acted, claim, recalled, .. } = execution;
    if let Some(effect) = recalled {
        return replay(effect, exchange);
    }
    let Some(claim) = claim else { return outcome };
    match outcome {
        Err(failure) if acted.method == ActionMethod::None => Err(claim.release(failure)),
        outcome => {
            acted.failure = outcome.err();
            claim.finish(Effect::Acted(Box::new(for_the_record(acted.clone()))));
            exchange.say(&Turn::Done(Box::new(acted)))
        }
    }
}

/// Values stay off the disk, and refs would mean nothing to the agent that reads the record.
fn for_the_record(mut acted: Acted) -> Acted {
    if let Some(node) = &mut acted.element {
        node.number = 0;
        node.value = None;
    }
    if let Some(window) = &mut acted.window {
        window.number = 0;
    }
    if let Some(failure) = &mut acted.failure {
        failure.details.clear();
    }
    acted
}

fn replay(effect: Effect, exchange: &mut Exchange) -> Result<()> {
    match effect {
        Effect::Acted(acted) => exchange.say(&Turn::Done(acted)),
        _ => Err(journal::key_reused()),
    }
}

impl Execution<'_> {
    /// A walk that ran out of time misses elements, so a failure that rests on one is reported as a timeout.
    fn blame_timeout(&self, mut failure: Failure) -> Failure {
        use FailureKind::{ActionFailed, ElementNotFound, NotReady, StaleRef};
        let rests_on_a_look = matches!(failure.kind, ActionFailed | ElementNotFound | NotReady | StaleRef);
        if rests_on_a_look && Instant::now() >= self.look.limit.until {
            let has_acted = self.acted.method != ActionMethod::None;
            failure.kind = if has_acted { FailureKind::Indeterminate } else { FailureKind::Timeout };
            failure.message = format!("the time ran out during the action, so this may be wrong: {}", failure.message);
        }
        failure
    }

    /// Claims the request in the journal. Call it before anything that changes the desktop.
    pub fn commit(&mut self) -> Result<()> {
        if self.claim.is_none() {
            self.exchange.check()?;
            match self.journal.admit(self.ticket, &self.fingerprint, self.exchange)? {
                Admission::New(claim) => {
                    self.claim = Some(claim);
                    // From here on the journal needs the outcome, so the work goes on even if the client leaves.
                    self.look.limit.is_abandoned = Arc::default();
                }
                Admission::Seen(effect) => {
                    self.recalled = Some(effect);
                    return Err(Failure::new(FailureKind::Cancelled, "the request has been done already"));
                }
            }
        }
        Ok(())
    }

    /// Polls until the condition holds, and returns false if the time runs out first.
    /// It goes on if the client leaves, because a client that reconnects will ask for the outcome.
    pub fn poll_until(
        &mut self,
        patience: Duration,
        mut condition: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<bool> {
        let started = Instant::now();
        let mut pause = FIRST_PAUSE;
        while !condition(self)? {
            if started.elapsed() >= patience {
                return Ok(false);
            }
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(2 * pause);
        }
        Ok(true)
    }
}
