//! How Rust callers build and await an operation.

use futures_util::future::BoxFuture;
use tracing::Instrument as _;

use super::{Invocation, Operation, Request, Screen, Subject, blob, observed, tape};
use crate::session::Session;
use crate::{Deadline, Result, Seconds};

const RESUME_TIMEOUT: Seconds = Seconds::new(15);

/// An operation that is ready to run. Set its options, then await it.
#[must_use = "a call does nothing until it is awaited"]
pub struct Call<P, T = ()> {
    pub(crate) session: Session,
    pub(crate) subject: T,
    pub(crate) parameters: P,
}

impl Session {
    /// Runs any operation from its parameters.
    pub fn call<P: Operation>(&self, parameters: P) -> Call<P> {
        Call { session: self.clone(), subject: (), parameters }
    }
}

impl<P: Operation<T>, T: Subject> IntoFuture for Call<P, T> {
    type Output = Result<P::Output>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let span = self.session.span().clone();
        let running = async move {
            let Self { session, subject, parameters } = self;
            let request = if Request::is_wanted_by(&session) {
                let (subject, parameters) = (blob::described(&subject), blob::described(&parameters));
                Some(Request { metadata: P::METADATA, group: T::GROUP, subject, parameters })
            } else {
                None
            };
            let invocation = tape::takes(&session, &P::METADATA).then(|| Invocation::of(&subject, &parameters));
            let work = Box::pin(parameters.run(&session, subject));
            let work = Box::pin(guarded(&session, P::METADATA.screen, work));
            let work = observed(&session, request, work);
            match invocation {
                Some(invocation) => tape::call(&session, invocation, Box::pin(work)).await,
                None => work.await,
            }
        };
        Box::pin(running.instrument(span))
    }
}

/// Keeps pictures coming for the work if it needs them, and keeps its panics and its secrets from the caller.
async fn guarded<T>(session: &Session, screen: Screen, work: BoxFuture<'_, Result<T>>) -> Result<T> {
    let watched = async {
        let connection = session.connection();
        let _watching = match (screen, connection.options().pause_after) {
            (Screen::Needed, Some(_)) => Some(connection.watch(Deadline::after(RESUME_TIMEOUT)).await?),
            _ => None,
        };
        work.await
    };
    rdp_core::containing_panics(watched).await.map_err(|error| session.redactor().error(error))
}
