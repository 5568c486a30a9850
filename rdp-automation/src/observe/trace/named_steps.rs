//! Names for groups of calls, such as "Post the invoice", under which the trace shows them.

use std::sync::Arc;

use crate::Error;
use crate::observe::activity::Activity;
use crate::operation::prelude::*;

const MAX_NAME_BYTES: usize = 200;
const MAX_DEPTH: usize = 16;

impl Session {
    /// Has the trace show the calls from now on under a name, until [`Session::end_step`].
    pub fn begin_step(&self, name: impl Into<String>) -> Call<BeginStep> {
        self.call(BeginStep::default().name(name.into()))
    }

    /// Ends the innermost named step.
    pub fn end_step(&self) -> Call<EndStep> {
        self.call(EndStep::default())
    }
}

/// Has the trace show this caller's calls from now on under a name, until `end_step`. Steps can be inside each other.
#[parameters(call)]
pub struct BeginStep {
    /// What the calls are for, in up to 200 bytes.
    pub name: String,
}

impl Operation for BeginStep {
    const METADATA: Metadata =
        Metadata::new("begin_step", Changes::Nothing, Screen::NotNeeded, Permission::Never).positional(&["name"]);
    type Output = ();

    async fn run(self, session: &Session, (): ()) -> Result<()> {
        Error::check_limit("the length of a step's name in bytes", self.name.len(), MAX_NAME_BYTES)?;
        let mut all = session.part::<Arc<Activity>>().named_steps.lock();
        let open = all.entry(session.actor().map(String::from)).or_default();
        Error::check_limit("the depth of steps inside steps", open.len() + 1, MAX_DEPTH)?;
        open.push(session.redactor().text(&self.name));
        Ok(())
    }
}

/// Ends this caller's innermost named step.
#[parameters(call)]
pub struct EndStep {}

impl Operation for EndStep {
    const METADATA: Metadata = Metadata::new("end_step", Changes::Nothing, Screen::NotNeeded, Permission::Never);
    type Output = ();

    async fn run(self, session: &Session, (): ()) -> Result<()> {
        let mut all = session.part::<Arc<Activity>>().named_steps.lock();
        let ended = all.get_mut(&session.actor().map(String::from)).and_then(Vec::pop);
        all.retain(|_, open| !open.is_empty());
        ended.map(drop).ok_or_else(|| Error::invalid("no step has been begun"))
    }
}
