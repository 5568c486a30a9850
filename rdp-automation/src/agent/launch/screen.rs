//! Watching the screen for windows that come and go.

use std::time::Duration;

use rdp_core::run_blocking;

use super::windows_seen::{self, is_window_sized};
use crate::{Deadline, ErrorCode, Frame, Rect, Result, Session};

/// How long the screen is watched beforehand for what moves by itself.
const BASELINE: Duration = Duration::from_millis(300);
const QUIET: Duration = Duration::from_millis(200);
/// A window that never rests, as one that a video shows through, is taken as it is after this long.
const SETTLING: Duration = Duration::from_secs(2);
const MAX_ANIMATED_PLACES: usize = 64;

pub(super) struct Screen<'a> {
    session: &'a Session,
    /// The places that kept changing before any key was pressed, as a video does. Changes there are ignored.
    animated: Vec<Rect>,
}

/// A frame, and the window-sized places in which it differs from an earlier one.
pub(super) struct Change {
    pub frame: Frame,
    pub places: Vec<Rect>,
}

impl<'a> Screen<'a> {
    /// A screen on which nothing is known to move by itself.
    pub fn still(session: &'a Session) -> Self {
        Self { session, animated: Vec::new() }
    }

    /// Waits a moment for the screen to rest, and gives it as it is then.
    pub async fn watch(session: &'a Session, deadline: Deadline) -> Result<(Self, Frame)> {
        let connection = session.connection();
        if let Ok(frame) = connection.wait_until_stable(BASELINE, None, deadline.within(SETTLING)).await {
            return Ok((Self::still(session), frame));
        }
        let mut frame = session.frame()?;
        let mut animated = Vec::new();
        let until = deadline.within(BASELINE);
        while !until.has_passed()
            && let Ok(next) = connection.wait_for_change(Some(frame.seq()), None, until).await
        {
            animated.retain(|old: &Rect| !next.damage().contains(old));
            animated.extend(next.damage().iter().take(MAX_ANIMATED_PLACES));
            frame = next;
        }
        Ok((Self { session, animated }, frame))
    }

    pub fn frame(&self) -> Result<Frame> {
        self.session.frame()
    }

    /// The first frame after `seq`. `None` if the deadline comes first.
    pub async fn next(&self, seq: u64, deadline: Deadline) -> Result<Option<Frame>> {
        match self.session.connection().wait_for_change(Some(seq), None, deadline).await {
            Err(error) if error.code() == ErrorCode::Timeout => Ok(None),
            Err(error) => Err(error),
            // A screen that never rests always has a next frame.
            Ok(_) if deadline.has_passed() => Ok(None),
            Ok(frame) => Ok(Some(frame)),
        }
    }

    pub async fn changes(&self, before: &Frame, after: &Frame) -> Result<Vec<Rect>> {
        let before = before.clone();
        let after = after.clone();
        let animated = self.animated.clone();
        run_blocking(move || Ok(windows_seen::changes(&before, &after, &animated))).await
    }

    pub async fn windows(&self, before: &Frame, after: &Frame) -> Result<Vec<Rect>> {
        Ok(self.changes(before, after).await?.into_iter().filter(is_window_sized).collect())
    }

    /// Waits, from frame `seq` on, until a window has come or gone since `before` and is at rest.
    pub async fn window(&self, before: &Frame, mut seq: u64, deadline: Deadline) -> Result<Option<Change>> {
        while let Some(mut frame) = self.next(seq, deadline).await? {
            let changed = self.windows(before, &frame).await?;
            if let Some(around) = changed.into_iter().reduce(Rect::union) {
                let _ =
                    self.session.connection().wait_until_stable(QUIET, Some(around), Deadline::after(SETTLING)).await;
                frame = self.frame()?;
                let places = self.windows(before, &frame).await?;
                if !places.is_empty() {
                    return Ok(Some(Change { frame, places }));
                }
            }
            seq = frame.seq();
        }
        Ok(None)
    }

    /// The same for a window that shows a text which was not there before.
    #[cfg(feature = "ocr")]
    pub async fn window_with(&self, text: &str, before: &Frame, deadline: Deadline) -> Result<Option<Change>> {
        let mut seq = before.seq();
        while let Some(Change { frame, mut places }) = self.window(before, seq, deadline).await? {
            let mut matches = crate::ocr::find_now(self.session, text).await?;
            matches.retain(|found| !before.matches(&frame, found.bounds()));
            places.retain(|place| matches.iter().any(|found| place.contains(found.bounds().center())));
            if !places.is_empty() {
                return Ok(Some(Change { frame: self.frame()?, places }));
            }
            seq = frame.seq();
        }
        Ok(None)
    }
}
