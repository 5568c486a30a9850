//! Frames, waiting on them, and the desktop's size.

pub mod screenshot;

use crate::operation::prelude::*;
use crate::{Deadline, Frame, Rect, Seconds};

impl Session {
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

/// Gives the newest picture, without copying a pixel.
#[parameters(call)]
pub struct GetFrame {}

impl Operation for GetFrame {
    const METADATA: Metadata = Metadata::new("frame", Changes::Nothing, Screen::Needed, Permission::Never);
    type Output = Frame;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        session.frame()
    }
}

/// Waits until a pixel changes, and gives the newest frame with the changes as its damage.
#[parameters(call)]
pub struct WaitForChange {
    /// A frame's `seq`. Take it before acting, or a quick reaction is missed. The current frame by default.
    pub since: Option<u64>,
    /// Only changes in here count.
    pub region: Option<Rect>,
    /// How long to wait.
    #[default(Seconds::new(5))]
    pub timeout: Seconds,
}

impl Operation for WaitForChange {
    const METADATA: Metadata = Metadata::new("wait_for_change", Changes::Nothing, Screen::Needed, Permission::AllTools)
        .positional(&["since?"])
        .polling();
    type Output = Frame;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        session.connection().wait_for_change(self.since, self.region, Deadline::after(self.timeout)).await
    }
}

/// Waits until the screen has stopped changing, and gives that frame. A blinking caret is no change.
#[parameters(call)]
pub struct WaitUntilStable {
    /// How long nothing may change, counted from the call.
    #[default(Seconds::millis(300))]
    pub quiet: Seconds,
    /// Only changes in here count.
    pub region: Option<Rect>,
    /// How long to wait.
    #[default(Seconds::new(10))]
    pub timeout: Seconds,
}

impl Operation for WaitUntilStable {
    const METADATA: Metadata =
        Metadata::new("wait_until_stable", Changes::Nothing, Screen::Needed, Permission::AllTools);
    type Output = Frame;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        loop {
            let frame = session.connection().wait_until_stable(self.quiet.duration(), self.region, deadline).await?;
            // If a pop-up has just been dismissed, the screen has to settle again.
            if !session.clear_the_way(deadline).await? {
                return Ok(frame);
            }
        }
    }
}

/// Changes the desktop's size, and gives the first complete frame of that size.
#[parameters(call)]
pub struct Resize {
    /// An even number from 200 to 8192.
    pub width: u32,
    /// From 200 to 8192.
    pub height: u32,
    /// How long to wait.
    #[default(Seconds::new(15))]
    pub timeout: Seconds,
}

impl Operation for Resize {
    const METADATA: Metadata = Metadata::new("resize", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .positional(&["width", "height"]);
    type Output = Frame;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let deadline = Deadline::after(self.timeout);
        session.await_control(deadline).await?;
        session.connection().resize(self.width, self.height, deadline).await
    }
}
