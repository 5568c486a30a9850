//! How the trace and the viewer learn of operations, without an operation knowing them.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rdp_core::Gesture;
use serde_json::Value;

use super::Metadata;
use crate::session::{Part, Session};
use crate::{Error, Point, Result};

const MAX_POINTS: usize = 64;

tokio::task_local! {
    /// It is set while a recorded operation runs. Operations that this one calls are part of its step.
    static NOTES: Arc<Mutex<Notes>>;
}

/// What an operation says about itself while it runs.
#[derive(Default)]
pub(crate) struct Notes {
    pub points: Vec<Point>,
    pub remark: Option<String>,
    pub is_trouble: bool,
}

/// An operation as it was asked for.
pub(crate) struct Request {
    pub metadata: Metadata,
    pub group: Option<&'static str>,
    pub subject: Value,
    pub parameters: Value,
}

pub(crate) trait Observer: Send + Sync {
    /// Whether anyone is looking. If not, operations are not even described.
    fn is_active(&self) -> bool;

    fn begin(self: Arc<Self>, request: Request, actor: Option<&str>) -> Box<dyn Recording>;
}

/// A step that is under way. Dropping it early records it as cancelled.
pub(crate) trait Recording: Send {
    fn notes(&self) -> Arc<Mutex<Notes>>;

    fn before<'a>(&'a mut self, session: &'a Session) -> BoxFuture<'a, ()>;

    fn after<'a>(&'a mut self, session: &'a Session, error: Option<&'a Error>) -> BoxFuture<'a, ()>;
}

/// A session's place for its observer.
pub(crate) struct Observers(pub Arc<dyn Observer>);

impl Part for Observers {
    fn equip(&self, _: &Session, gesture: Gesture) -> Gesture {
        match point_witness() {
            Some(witness) => gesture.witnessed(witness),
            None => gesture,
        }
    }
}

impl Request {
    /// Whether an operation that begins now is a step of its own.
    pub fn is_wanted_by(session: &Session) -> bool {
        let is_inside_step = NOTES.try_with(|_| ()).is_ok();
        Self::is_observed_by(session) && !is_inside_step
    }

    pub fn is_observed_by(session: &Session) -> bool {
        session.part::<Observers>().0.is_active()
    }
}

/// Runs the work, and with a request records it as one step.
pub(crate) async fn observed<T>(
    session: &Session,
    request: Option<Request>,
    work: BoxFuture<'_, Result<T>>,
) -> Result<T> {
    let Some(request) = request else { return work.await };
    let mut recording = session.part::<Observers>().0.clone().begin(request, session.actor());
    recording.before(session).await;
    let outcome = NOTES.scope(recording.notes(), work).await;
    recording.after(session, outcome.as_ref().err()).await;
    outcome
}

/// Gives a callback that notes each point at which the current operation acts, if the operation is being recorded.
pub(crate) fn point_witness() -> Option<impl Fn(Point) + Send + Sync + use<>> {
    let notes = NOTES.try_with(Arc::clone).ok()?;
    Some(move |point| {
        let points = &mut notes.lock().points;
        if points.len() < MAX_POINTS && points.last() != Some(&point) {
            points.push(point);
        }
    })
}

/// Adds a remark to the current operation's step. With `is_trouble`, the trace captures the screen as for an error.
pub(crate) fn remark(remark: String, is_trouble: bool) {
    let _ = NOTES.try_with(|notes| {
        let mut notes = notes.lock();
        notes.remark = Some(remark);
        notes.is_trouble = is_trouble;
    });
}
