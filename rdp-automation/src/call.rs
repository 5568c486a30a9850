//! What an operation is, and how Rust callers build and await one.

use std::any::TypeId;
use std::pin::Pin;

use schemars::JsonSchema;
use serde::Serialize;

use crate::activity::Recording;
use crate::{Delivery, Result, Session};

/// The parameters of something that a session can do.
pub trait Operation: Serialize + Send + 'static {
    /// What the operation is aimed at, such as a text query; `()` for most.
    type Target: Serialize + Send + 'static;
    /// Its result.
    type Output: Send + 'static;

    /// Does it.
    fn run(self, session: &Session, target: Self::Target) -> impl Future<Output = Result<Self::Output>> + Send;
}

/// An operation that is ready to run. Set its options, then await it.
#[must_use = "a call does nothing until it is awaited"]
pub struct Call<P: Operation> {
    pub(crate) session: Session,
    pub(crate) target: P::Target,
    pub(crate) parameters: P,
}

impl<P: Operation> IntoFuture for Call<P> {
    type Output = Result<P::Output>;
    type IntoFuture = Pin<Box<dyn Future<Output = Self::Output> + Send>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let Self { session, target, parameters } = self;
            let recording = session.activity().begin(TypeId::of::<P>(), session.actor(), &|| {
                [serde_json::to_value(&target), serde_json::to_value(&parameters)].map(Result::unwrap_or_default)
            });
            recorded(&session, TypeId::of::<P>(), recording, Box::pin(parameters.run(&session, target))).await
        })
    }
}

async fn recorded<T>(
    session: &Session,
    operation: TypeId,
    recording: Option<Recording>,
    work: Pin<Box<dyn Future<Output = Result<T>> + Send + '_>>,
) -> Result<T> {
    let watching = session.watch_for(operation).await;
    let work = rdp_core::containing_panics(async {
        watching.as_ref().map_err(Clone::clone)?;
        work.await
    });
    let work = async { work.await.map_err(|error| session.redactor().error(error)) };
    let Some(mut recording) = recording else { return work.await };
    Box::pin(recording.before(session)).await;
    let outcome = recording.around(work).await;
    Box::pin(recording.after(session, outcome.as_ref().err())).await;
    outcome
}

/// The result of an action.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Action {
    /// How far it is known to have got.
    pub delivery: Delivery,
}

impl Action {
    pub(crate) fn delivered((): ()) -> Self {
        Self { delivery: Delivery::Delivered }
    }
}

/// Declares an operation: its parameters with their defaults, a setter on [`Call`] for each, and its handler.
macro_rules! operation {
    (
        $(#[doc = $summary:literal])+
        pub struct $name:ident { $($(#[doc = $doc:literal])+ $field:ident: $type:ty = $default:expr,)* }
        async fn run($self:ident, $session:ident $(, $target:ident: $target_type:ty)?) -> $output:ty $body:block
    ) => {
        rdp_core::settings! {
            $(#[doc = $summary])+
            pub struct $name { $($(#[doc = $doc])+ $field: $type = $default,)* }
        }

        impl $crate::Call<$name> {
            $(
                $(#[doc = $doc])+
                pub fn $field(mut self, $field: impl $crate::IntoSetting<$type>) -> Self {
                    self.parameters.$field = $field.into_setting();
                    self
                }
            )*
        }

        #[allow(unused_parens)]
        impl $crate::Operation for $name {
            type Target = ($($target_type)?);
            type Output = $output;

            async fn run($self, $session: &$crate::Session, ($($target)?): Self::Target) -> $crate::Result<$output> $body
        }
    };
}

pub(crate) use operation;
