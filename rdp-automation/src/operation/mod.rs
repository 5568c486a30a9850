//! What an operation is: a struct of parameters, its metadata, and a handler.

pub(crate) mod blob;
mod call;
pub(crate) mod field;
mod invocation;
mod metadata;
mod notes;
mod observer;
mod progress;
pub(crate) mod tape;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::blob::Blob;
pub use self::call::Call;
pub(crate) use self::invocation::{Argument, Invocation};
pub(crate) use self::metadata::Scripted;
pub use self::metadata::{Changes, Effect, Metadata, Permission, Screen};
pub(crate) use self::notes::{Notebook, Notes, Reading};
pub(crate) use self::observer::{Observer, Observers, Outcome, Request, StepRecord, observed};
pub(crate) use self::progress::{Overrun, Progress};
use crate::session::Session;
use crate::{Delivery, Result};

/// What every file that defines operations needs.
pub(crate) mod prelude {
    pub(crate) use rdp_macros::parameters;

    pub(crate) use super::{
        Call, Changes, LibraryOperation, Metadata, Operation, Permission, Progress, Screen, Scripted,
    };
    pub(crate) use crate::Result;
    pub(crate) use crate::session::Session;
}

/// The parameters of something that a session can do. `T` is what it is aimed at, such as a locator's query.
pub trait Operation<T: Subject = ()>: Serialize + JsonSchema + Send + 'static {
    /// Its name, what it changes, and who may use it.
    const METADATA: Metadata;
    /// Its result.
    type Output: Serialize + Send + 'static;

    /// Does it.
    fn run(self, session: &Session, subject: T) -> impl Future<Output = Result<Self::Output>> + Send;
}

/// The parameters of something that needs no session.
pub trait LibraryOperation: Send + 'static {
    /// Its name, and what it changes.
    const METADATA: Metadata;
    /// Its result.
    type Output: Send + 'static;

    /// Does it.
    fn run(self) -> impl Future<Output = Result<Self::Output>> + Send;
}

/// What an operation can be aimed at. `()` stands for the session as a whole.
pub trait Subject: Serialize + JsonSchema + Send + 'static {
    /// What the names of its operations begin with, as `locate` in `locate.click`.
    const GROUP: Option<&'static str> = None;
    /// Its fields that may be given by position. An optional one ends in `?`.
    const POSITIONAL: &'static [&'static str] = &[];
    /// The parameters of shared operations that mean nothing for it.
    const UNUSED_PARAMETERS: &'static [&'static str] = &[];
}

impl Subject for () {}

/// The result of an action that is aimed at nothing in particular.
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
