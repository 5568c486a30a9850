//! Opening the Run dialog, and making sure that it is the Run dialog before the command goes anywhere.

use std::time::Duration;

use rdp_core::{Gesture, Typing, run_blocking};

use super::windows_seen::{self, are_the_same_place, is_window_sized};
use crate::agent::StartAgent;
use crate::{Deadline, Error, ErrorCode, Frame, Rect, Result, Session};

/// How long the screen is watched beforehand for what moves by itself.
const BASELINE: Duration = Duration::from_millis(300);
const QUIET: Duration = Duration::from_millis(200);
/// A window that never rests, as one that a video shows through, is taken as it is after this long.
const SETTLING: Duration = Duration::from_secs(2);
const REPEAT: Duration = Duration::from_secs(5);
pub(super) const WINDOWS_SHORTCUT: &str = "win+r";
const MAX_RESTLESS_PLACES: usize = 64;

struct Screen<'a> {
    session: &'a Session,
    /// What changed before any key was pressed.
    restless: Vec<Rect>,
    patience: Duration,
}

/// The Run dialog, open and at rest.
pub(super) struct Dialog<'a> {
    screen: Screen<'a>,
    frame: Frame,
    places: Vec<Rect>,
}

/// Sends nothing but the shortcut unless a window appears.
pub(super) async fn open<'a>(
    session: &'a Session,
    gesture: &mut Gesture,
    shortcut: &str,
    options: &StartAgent,
    deadline: Deadline,
) -> Result<Dialog<'a>> {
    let (screen, before) = Screen::watch(session, options.dialog_timeout.duration(), deadline).await?;
    let mut press = async |chord: &str| gesture.press(&[chord], Duration::ZERO, Duration::ZERO).await;
    press(shortcut).await?;
    // Just after a logon, Windows' shell does not listen for its own shortcuts yet.
    let patience = deadline.within(screen.patience);
    while shortcut == WINDOWS_SHORTCUT && !screen.stirs(&before, patience.within(REPEAT)).await? {
        if patience.has_passed() {
            return Err(patience.missed(&format!("a dialog after {shortcut}")));
        }
        press(shortcut).await?;
    }
    let awaited = format!("a dialog after {shortcut}");
    #[cfg(feature = "ocr")]
    if let Some(text) = &options.dialog_text {
        let (frame, places) = screen.window_with(text, &before, &awaited, deadline).await?;
        return Ok(Dialog { screen, frame, places });
    }
    let (shown, _) = screen.window(&before, before.seq(), &awaited, deadline).await?;

    // Any program can open a window at this moment. Only the shortcut's own goes and comes back on demand.
    press("escape").await?;
    let (hidden, went) =
        screen.window(&shown, shown.seq(), "the window that appeared to close on Escape", deadline).await?;
    press(shortcut).await?;
    let (frame, mut places) =
        screen.window(&hidden, hidden.seq(), "the window that appeared to come back", deadline).await?;
    places.retain(|came| went.iter().any(|went| are_the_same_place(*came, *went)));
    if places.is_empty() {
        return Err(Error::new(ErrorCode::AgentStartFailed, format!("{shortcut} did not bring the same window twice")));
    }
    Ok(Dialog { screen, frame, places })
}

impl Dialog<'_> {
    /// Types the command's first character, and waits for the dialog to show it. A message box would not.
    pub async fn try_typing(&self, gesture: &mut Gesture, command: &str, deadline: Deadline) -> Result<()> {
        gesture.type_text(&command[..1], Typing::default()).await?;
        let is_inside = |change: &Rect| self.places.iter().any(|place| place.intersection(*change).is_some());
        let (deadline, mut seq) = (deadline.within(self.screen.patience), self.frame.seq());
        loop {
            let frame = self.screen.next(seq, "the dialog to show a typed character", deadline).await?;
            if self.screen.changes(&self.frame, &frame).await?.iter().any(is_inside) {
                return Ok(());
            }
            seq = frame.seq();
        }
    }
}

/// Types the rest of the command with its Enter, all at once, so that no window can come between them.
pub(super) async fn enter(gesture: &mut Gesture, command: &str) -> Result<()> {
    gesture.type_text(&format!("{}\n", &command[1..]), Typing::default()).await.map(drop)
}

impl<'a> Screen<'a> {
    async fn watch(session: &'a Session, patience: Duration, deadline: Deadline) -> Result<(Self, Frame)> {
        let connection = session.connection();
        if let Ok(frame) = connection.wait_until_stable(BASELINE, None, deadline.within(SETTLING)).await {
            return Ok((Self { session, restless: Vec::new(), patience }, frame));
        }
        let (mut frame, mut restless, until) = (session.frame()?, Vec::new(), deadline.within(BASELINE));
        while !until.has_passed()
            && let Ok(next) = connection.wait_for_change(Some(frame.seq()), None, until).await
        {
            restless.retain(|old: &Rect| !next.damage().contains(old));
            restless.extend(next.damage().iter().take(MAX_RESTLESS_PLACES));
            frame = next;
        }
        Ok((Self { session, restless, patience }, frame))
    }

    async fn next(&self, seq: u64, awaited: &str, deadline: Deadline) -> Result<Frame> {
        // A screen that never rests always has a next frame.
        match self.session.connection().wait_for_change(Some(seq), None, deadline).await {
            _ if deadline.has_passed() => Err(deadline.missed(awaited)),
            outcome => outcome,
        }
    }

    async fn changes(&self, before: &Frame, after: &Frame) -> Result<Vec<Rect>> {
        let (before, after, restless) = (before.clone(), after.clone(), self.restless.clone());
        run_blocking(move || Ok(windows_seen::changes(&before, &after, &restless))).await
    }

    async fn windows(&self, before: &Frame, after: &Frame) -> Result<Vec<Rect>> {
        Ok(self.changes(before, after).await?.into_iter().filter(is_window_sized).collect())
    }

    /// Whether a window comes or goes before the deadline.
    async fn stirs(&self, before: &Frame, deadline: Deadline) -> Result<bool> {
        let mut seq = before.seq();
        loop {
            match self.next(seq, "a window", deadline).await {
                Ok(frame) if self.windows(before, &frame).await?.is_empty() => seq = frame.seq(),
                Err(error) if error.code() == ErrorCode::Timeout => return Ok(false),
                outcome => return outcome.map(|_| true),
            }
        }
    }

    /// Waits, from frame `seq` on, until a window has come or gone since `before` and is at rest.
    async fn window(
        &self,
        before: &Frame,
        mut seq: u64,
        awaited: &str,
        deadline: Deadline,
    ) -> Result<(Frame, Vec<Rect>)> {
        let patience = deadline.within(self.patience);
        loop {
            let mut frame = self.next(seq, awaited, patience).await?;
            if let Some(around) = self.windows(before, &frame).await?.into_iter().reduce(Rect::union) {
                let _ =
                    self.session.connection().wait_until_stable(QUIET, Some(around), deadline.within(SETTLING)).await;
                frame = self.session.frame()?;
                let places = self.windows(before, &frame).await?;
                if !places.is_empty() {
                    return Ok((frame, places));
                }
            }
            seq = frame.seq();
        }
    }

    /// The same for a window that shows a text which was not there before.
    #[cfg(feature = "ocr")]
    async fn window_with(
        &self,
        text: &str,
        before: &Frame,
        awaited: &str,
        deadline: Deadline,
    ) -> Result<(Frame, Vec<Rect>)> {
        let (awaited, deadline, mut seq) =
            (format!("{awaited} that shows {text:?}"), deadline.within(self.patience), before.seq());
        loop {
            let (frame, mut places) = self.window(before, seq, &awaited, deadline).await?;
            let mut matches = self.session.locate(text).all().await?;
            matches.retain(|found| !before.matches(&frame, found.bounds()));
            places.retain(|place| matches.iter().any(|found| place.contains(found.bounds().center())));
            if !places.is_empty() {
                return Ok((self.session.frame()?, places));
            }
            seq = frame.seq();
        }
    }
}
