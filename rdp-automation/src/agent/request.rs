//! Getting a request through in spite of lost links, and saying truthfully what became of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rdp_agent_protocol::{Effect, Failure, FailureKind, Fate, Request, RequestId, Ticket};
use serde::de::DeserializeOwned;

use super::exchange::Exchange;
use crate::{Deadline, Delivery, Error, ErrorCode, Result, Session};

const MAX_KEY_BYTES: usize = 1024;
/// How long asking what happened may take, beyond the call's own time.
const INQUIRY_TIMEOUT: Duration = Duration::from_secs(10);
const USE_THE_SCREEN_HINT: &str = "locate, the mouse and the keyboard still reach it";

type Outcome<T> = std::result::Result<T, Failure>;

pub(crate) fn error(failure: Failure) -> Error {
    let (code, hint) = match failure.kind {
        FailureKind::Invalid => (ErrorCode::InvalidRequest, None),
        FailureKind::Limit => (ErrorCode::LimitExceeded, None),
        FailureKind::Protocol => (ErrorCode::ProtocolError, None),
        FailureKind::Unsupported => {
            (ErrorCode::Unsupported, Some("Call agent.restart, which delivers this release's agent"))
        }
        FailureKind::Cancelled => (ErrorCode::Cancelled, None),
        FailureKind::Timeout => (ErrorCode::Timeout, None),
        FailureKind::Interrupted => (ErrorCode::AgentUnavailable, None),
        FailureKind::Indeterminate => (ErrorCode::AutomationIndeterminate, None),
        FailureKind::KeyReused => (ErrorCode::IdempotencyKeyReused, Some("Give each distinct step a key of its own")),
        FailureKind::Parse => (ErrorCode::ParseError, Some("If the command is meant for another shell, set shell")),
        FailureKind::Spawn => (ErrorCode::SpawnFailed, None),
        FailureKind::NoSuchProcess => (ErrorCode::ProcessNotFound, None),
        FailureKind::File if failure.is_local => (ErrorCode::FileError, None),
        FailureKind::File => (ErrorCode::RemoteFileError, None),
        FailureKind::StaleFile => (ErrorCode::StaleFile, None),
        FailureKind::FileChanged => (ErrorCode::FileChangedDuringTransfer, Some("Wait until its writer has finished")),
        FailureKind::Checksum => (ErrorCode::ChecksumMismatch, None),
        FailureKind::ElementNotFound => (ErrorCode::ElementNotFound, Some("See what there is with ui.snapshot")),
        FailureKind::WindowNotFound => (ErrorCode::WindowNotFound, None),
        FailureKind::Ambiguous => (ErrorCode::AmbiguousTarget, Some("Narrow it, or choose one by its ref or by index")),
        FailureKind::StaleRef => (ErrorCode::StaleRef, Some("Find the element again, or take a new snapshot")),
        FailureKind::NotReady => (ErrorCode::ElementNotReady, None),
        FailureKind::ActionUnsupported => (ErrorCode::ActionUnsupported, None),
        FailureKind::ActionFailed => (ErrorCode::ActionFailed, None),
        FailureKind::Unresponsive => (ErrorCode::ProgramUnresponsive, None),
        FailureKind::Elevated => (ErrorCode::ElevatedWindow, Some(USE_THE_SCREEN_HINT)),
        FailureKind::SecureDesktop => (ErrorCode::SecureDesktop, Some(USE_THE_SCREEN_HINT)),
        FailureKind::Protected => (ErrorCode::ProtectedProcess, None),
        FailureKind::DialogPending => {
            (ErrorCode::DialogPending, Some("Answer the dialog, whose ref is in the details"))
        }
        FailureKind::NoAccessibility => (ErrorCode::AccessibilityUnavailable, Some(USE_THE_SCREEN_HINT)),
        FailureKind::Internal => (ErrorCode::InternalError, None),
    };
    let mut error = Error::new(code, failure.message);
    if let Some(hint) = hint {
        error = error.with_hint(hint);
    }
    for (name, value) in failure.details.iter() {
        error = error.with_detail(name, value);
    }
    error
}

/// Runs a request that is safe to repeat. If the link is lost, it is sent again on the next one.
pub(crate) async fn repeatable<T, F: Future<Output = Outcome<T>>>(
    session: &Session,
    deadline: Deadline,
    mut attempt: impl FnMut(Exchange) -> F,
) -> Result<T> {
    loop {
        let link = session.keeper().link(session, deadline).await?;
        match attempt(Exchange::new(link, deadline)).await {
            Err(failure) if failure.kind == FailureKind::Interrupted && failure.is_local => {}
            outcome => return outcome.map_err(error),
        }
    }
}

pub(crate) async fn ask<T: DeserializeOwned>(session: &Session, request: Request, deadline: Deadline) -> Result<T> {
    repeatable(session, deadline, |exchange| exchange.ask(&request)).await
}

/// Set just before sending the message that lets the agent act.
#[derive(Clone, Default)]
pub(crate) struct PointOfNoReturn(Arc<AtomicBool>);

impl PointOfNoReturn {
    pub fn pass(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    fn is_passed(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

/// Runs a request that must take effect at most once. After a lost link the same ticket is sent again, and the agent's
/// journal decides whether to do the work or replay its record. Returns the effect, and whether it was an earlier call's.
pub(crate) async fn once<F: Future<Output = Outcome<Effect>>>(
    session: &Session,
    key: Option<String>,
    deadline: Deadline,
    mut attempt: impl FnMut(Exchange, Ticket, PointOfNoReturn) -> F,
) -> Result<(Effect, bool)> {
    if let Some(key) = &key {
        Error::check_limit("the length of the idempotency key in bytes", key.len(), MAX_KEY_BYTES)?;
        if key.trim().is_empty() {
            return Err(Error::invalid("the idempotency key is empty"));
        }
    }
    let point = PointOfNoReturn::default();
    let mut sent = None::<RequestId>;
    let (id, effect) = loop {
        let link = match (session.keeper().link(session, deadline).await, &sent) {
            (Ok(link), _) => link,
            (Err(error), None) => return Err(error),
            (Err(error), Some(id)) => {
                return Err(indeterminate(id, &format!("the reply was lost, and {}", error.message())));
            }
        };
        let is_repeat = sent.is_some();
        let id = match sent.take() {
            Some(id) => id,
            None => RequestId::new(&link.hello.journal).map_err(error)?,
        };
        let ticket = Ticket { id: id.clone(), key: key.clone(), is_repeat };
        match attempt(Exchange::new(link, deadline), ticket, point.clone()).await {
            Ok(effect) => break (id, effect),
            Err(failure) if failure.kind == FailureKind::Interrupted && failure.is_local => {
                sent = point.is_passed().then_some(id);
            }
            Err(failure) if failure.kind == FailureKind::Indeterminate => {
                return Err(indeterminate(&id, &failure.message));
            }
            // Such a failure says nothing of what the agent did with this sending, or with an earlier one.
            Err(failure) if point.is_passed() && (failure.is_local || is_repeat) => {
                break (id.clone(), inquire(session, id, failure).await?);
            }
            Err(failure) => return Err(error(failure)),
        }
    };
    let is_replay = effect.request_id() != id.to_string();
    Ok((effect, is_replay))
}

/// Asks the agent's journal what became of a request whose failure leaves that open.
async fn inquire(session: &Session, id: RequestId, failure: Failure) -> Result<Effect> {
    match ask(session, Request::Query { id: id.clone(), wait: 0.0 }, Deadline::after(INQUIRY_TIMEOUT)).await {
        Ok(Fate::Finished(effect) | Fate::Running(Some(effect)))
            if failure.kind != FailureKind::KeyReused || effect.request_id() == id.to_string() =>
        {
            Ok(effect)
        }
        Ok(Fate::Finished(_) | Fate::Running(Some(_))) => Err(error(failure)),
        Ok(Fate::NeverRan(refusal)) => Err(error(refusal.unwrap_or(failure))),
        Ok(Fate::Running(None)) => {
            Err(Error::new(ErrorCode::Timeout, format!("{failure}, and the request is still running"))
                .with_delivery(Delivery::Delivered)
                .with_detail("request_id", id)
                .with_hint("Wait for it with agent.query_result"))
        }
        Ok(Fate::Unknown(why)) => Err(indeterminate(&id, &why)),
        Err(error) => {
            Err(indeterminate(&id, &format!("{failure}, and asking what happened failed: {}", error.message())))
        }
    }
}

fn indeterminate(id: &RequestId, why: &str) -> Error {
    Error::new(ErrorCode::AutomationIndeterminate, format!("request {id} may have taken effect: {why}"))
        .with_delivery(Delivery::Uncertain)
        .with_detail("request_id", id)
        .with_hint("With an agent linked, ask agent.query_result, or repeat the call if it has an idempotency key")
}

pub(crate) fn wrong_effect() -> Error {
    Error::new(ErrorCode::ProtocolError, "the agent reported another kind of request")
        .with_delivery(Delivery::Uncertain)
}
