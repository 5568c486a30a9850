//! Frames, waiting on them, and the desktop's size.

use std::any::TypeId;

use rdp_core::Watching;

use crate::call::operation;
use crate::{Call, Deadline, Frame, Rect, Result, Seconds, Session, catalogue};

const RESUME_TIMEOUT: Seconds = Seconds::new(15);
/// How the names of the operations begin that leave a paused screen paused.
const BLIND: [&str; 14] = [
    "info",
    "close",
    "wait_for_event",
    "wait_until_connected",
    "clipboard.",
    "drives.",
    "run",
    "processes.",
    "files.",
    "agent.status",
    "agent.stop",
    "agent.query_result",
    "viewer.status",
    "viewer.stop",
];

impl Session {
    /// Keeps pictures coming while an operation that needs them runs.
    pub(crate) async fn watch_for(&self, operation: TypeId) -> Result<Option<Watching>> {
        let connection = self.connection();
        let is_blind = |row: &catalogue::Row| BLIND.iter().any(|start| row.name().starts_with(start));
        if connection.options().pause_after.is_none() || catalogue::row_of(operation).is_some_and(is_blind) {
            return Ok(None);
        }
        connection.watch(Deadline::after(RESUME_TIMEOUT)).await.map(Some)
    }

    /// The newest picture. No pixel is copied.
    pub fn frame(&self) -> Result<Frame> {
        self.connection().frame()
    }

    /// Waits until a pixel changes.
    pub fn wait_for_change(&self) -> Call<WaitForChange> {
        self.call(WaitForChange::default())
    }

    /// Waits until the screen has stopped changing.
    pub fn wait_until_stable(&self) -> Call<WaitUntilStable> {
        self.call(WaitUntilStable::default())
    }

    /// Changes the desktop's size.
    pub fn resize(&self, width: u32, height: u32) -> Call<Resize> {
        self.call(Resize::default().width(width).height(height))
    }
}

operation! {
    /// Gives the newest picture, without copying a pixel.
    pub struct GetFrame {}
    async fn run(self, session) -> Frame {
        session.frame()
    }
}

operation! {
    /// Waits until a pixel changes, and gives the newest frame with the changes as its damage.
    pub struct WaitForChange {
        /// A frame's `seq`. Take it before acting, or a quick reaction is missed. The current frame by default.
        since: Option<u64> = None,
        /// Only changes in here count.
        region: Option<Rect> = None,
        /// How long to wait.
        timeout: Seconds = Seconds::new(5),
    }
    async fn run(self, session) -> Frame {
        session.connection().wait_for_change(self.since, self.region, Deadline::after(self.timeout)).await
    }
}

operation! {
    /// Waits until the screen has stopped changing, and gives that frame. A blinking caret is no change.
    pub struct WaitUntilStable {
        /// How long nothing may change, counted from the call.
        quiet: Seconds = Seconds::millis(300),
        /// Only changes in here count.
        region: Option<Rect> = None,
        /// How long to wait.
        timeout: Seconds = Seconds::new(10),
    }
    async fn run(self, session) -> Frame {
        session.connection().wait_until_stable(self.quiet.duration(), self.region, Deadline::after(self.timeout)).await
    }
}

operation! {
    /// Changes the desktop's size, and gives the first complete frame of that size.
    pub struct Resize {
        /// An even number from 200 to 8192.
        width: u32 = 0,
        /// From 200 to 8192.
        height: u32 = 0,
        /// How long to wait.
        timeout: Seconds = Seconds::new(15),
    }
    async fn run(self, session) -> Frame {
        let deadline = Deadline::after(self.timeout);
        session.await_control(deadline).await?;
        session.connection().resize(self.width, self.height, deadline).await
    }
}
