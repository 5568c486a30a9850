//! How the trace and the viewer learn of operations, without an operation knowing them.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use rdp_core::Gesture;
use serde::Serialize;
use serde_json::Value;

use super::{Metadata, Notebook, blob};
use crate::session::{Part, Session};
use crate::{Error, Result};

/// An operation as it was asked for.
pub(crate) struct Request {
    pub metadata: Metadata,
    pub group: Option<&'static str>,
    pub subject: Value,
    pub parameters: Value,
}

/// An operation's result as JSON, or its error. The result is null if it was not wanted.
pub(crate) type Outcome<'a> = std::result::Result<Value, &'a Error>;

pub(crate) trait Observer: Send + Sync {
    /// Whether anyone is looking. If not, operations are not even described.
    fn is_active(&self) -> bool;

    fn begin(self: Arc<Self>, request: Request, session: &Session) -> Box<dyn StepRecord>;
}

/// A step that is under way. Dropping it early records it as cancelled.
pub(crate) trait StepRecord: Send {
    fn notebook(&self) -> Notebook;

    fn wants_result(&self) -> bool;

    fn finish<'a>(&'a mut self, session: &'a Session, outcome: Outcome<'a>) -> BoxFuture<'a, ()>;
}

/// A session's place for its observer.
pub(crate) struct Observers(pub Arc<dyn Observer>);

impl Part for Observers {
    fn equip(&self, _: &Session, gesture: Gesture) -> Gesture {
        let notebook = Notebook::current();
        if !notebook.is_kept() {
            return gesture;
        }
        gesture.witnessed(move |screen, point| {
            notebook.note_input(screen);
            if let Some(point) = point {
                notebook.note_point(point);
            }
        })
    }
}

impl Request {
    /// Whether an operation that begins now is a step of its own.
    pub fn is_wanted_by(session: &Session) -> bool {
        Self::is_observed_by(session) && !Notebook::current().is_kept()
    }

    pub fn is_observed_by(session: &Session) -> bool {
        session.part::<Observers>().0.is_active()
    }
}

/// Runs the work, and with a request records it as one step.
pub(crate) async fn observed<T: Serialize>(
    session: &Session,
    request: Option<Request>,
    work: BoxFuture<'_, Result<T>>,
) -> Result<T> {
    let Some(request) = request else { return work.await };
    let mut record = session.part::<Observers>().0.clone().begin(request, session);
    let outcome = record.notebook().during(work).await;
    let described =
        outcome.as_ref().map(|result| if record.wants_result() { blob::described(result) } else { Value::Null });
    record.finish(session, described).await;
    outcome
}
