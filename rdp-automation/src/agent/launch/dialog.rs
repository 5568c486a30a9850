//! Opening the Run dialog, and making sure that it is the Run dialog before a text goes anywhere.
//!
//! Any program can open a window at any moment, and after a logon several do. Only the shortcut's own window goes on
//! Escape and comes back on the shortcut. No key but the shortcut is sent unless a window has just appeared.

use std::time::Duration;

use rdp_core::{Gesture, Typing};

use super::screen::{Change, Screen};
use super::windows_seen::{are_the_same_place, covers, touches};
use crate::agent::StartAgent;
use crate::{Deadline, Error, ErrorCode, Frame, Rect, Result, Session};

pub(super) const WINDOWS_SHORTCUT: &str = "win+r";
/// Just after a logon, Windows' shell does not listen for its shortcut yet, so that is pressed again this often.
const REPEAT: Duration = Duration::from_secs(5);
/// How long a window has to react to a key.
const REACTION: Duration = Duration::from_secs(5);
/// After a failed try, so long must pass without a window coming or going.
const CALM: Duration = Duration::from_secs(1);
/// The Run dialog keeps up with any speed, and a window could come between two paced characters.
const UNPACED: Typing<'static> =
    Typing { method: None, delay: Some(Duration::ZERO), is_secret: false, paste_key: None };

/// Tries to open the Run dialog, as often as it is asked to.
pub(super) struct Opener<'a> {
    session: &'a Session,
    shortcut: &'a str,
    options: &'a StartAgent,
    deadline: Deadline,
    /// The screen from before the first try.
    first_frame: Option<Frame>,
    has_seen_a_window: bool,
    /// How many dialogs the shortcut may have opened that were not seen to close.
    maybe_open: u32,
    /// The screen from before the last shortcut, until what that opened has had an Escape or is handed out.
    before_shortcut: Option<Frame>,
}

/// The Run dialog, open and at rest.
pub(super) struct Dialog<'a> {
    screen: Screen<'a>,
    frame: Frame,
    places: Vec<Rect>,
}

fn failure(message: String) -> Error {
    Error::new(ErrorCode::AgentStartFailed, message)
}

pub(super) async fn press(gesture: &mut Gesture, chord: &str) -> Result<()> {
    gesture.press(&[chord], Duration::ZERO, Duration::ZERO).await
}

impl<'a> Opener<'a> {
    pub fn new(session: &'a Session, shortcut: &'a str, options: &'a StartAgent, deadline: Deadline) -> Self {
        Self {
            session,
            shortcut,
            options,
            deadline,
            first_frame: None,
            has_seen_a_window: false,
            maybe_open: 0,
            before_shortcut: None,
        }
    }

    /// Whether another try could go differently. A Linux shortcut that does nothing is not bound.
    pub fn may_try_again(&self) -> bool {
        let has_time = tokio::time::Instant::now() + REACTION < self.deadline.at();
        has_time && (self.has_seen_a_window || self.shortcut == WINDOWS_SHORTCUT)
    }

    fn patience(&self) -> Deadline {
        self.deadline.within(self.options.dialog_timeout.duration())
    }

    pub async fn open(&mut self, gesture: &mut Gesture) -> Result<Dialog<'a>> {
        if self.first_frame.is_some() {
            self.await_calm().await?;
        }
        let (screen, before) = Screen::watch(self.session, self.deadline).await?;
        self.first_frame.get_or_insert_with(|| before.clone());
        let shown = self.open_with_shortcut(&screen, gesture, &before).await?;
        #[cfg(feature = "ocr")]
        if let Some(text) = &self.options.dialog_text {
            let patience = self.patience();
            let found = screen.window_with(text, &before, patience).await?;
            let awaited = format!("a dialog after {} that shows {text:?}", self.shortcut);
            let Change { frame, places } = found.ok_or_else(|| patience.missed(&awaited))?;
            return Ok(Dialog { screen, frame, places });
        }
        let hidden = self.dismiss(&screen, gesture, before, shown).await?;
        let Change { frame, places } = self.bring_back(&screen, gesture, hidden).await?;
        self.before_shortcut = None;
        Ok(Dialog { screen, frame, places })
    }

    async fn await_calm(&self) -> Result<()> {
        let (screen, mut frame) = Screen::watch(self.session, self.deadline).await?;
        let at_most = self.patience().halfway();
        while let Some(change) = screen.window(&frame, frame.seq(), at_most.within(CALM)).await? {
            frame = change.frame;
        }
        Ok(())
    }

    /// Presses the shortcut, and gives what then appears.
    async fn open_with_shortcut(
        &mut self,
        screen: &Screen<'_>,
        gesture: &mut Gesture,
        before: &Frame,
    ) -> Result<Change> {
        let patience = self.patience();
        let repeats = self.shortcut == WINDOWS_SHORTCUT;
        loop {
            self.press_shortcut(gesture).await?;
            let wait = if repeats || self.has_seen_a_window { patience.within(REPEAT) } else { patience };
            if let Some(shown) = screen.window(before, before.seq(), wait).await? {
                self.has_seen_a_window = true;
                return Ok(shown);
            }
            if self.has_focus_changed_since(screen, before).await? {
                self.close_leftovers(screen, gesture).await?;
                return Err(failure("a dialog from an earlier try was in the way".to_owned()));
            }
            if patience.has_passed() {
                return Err(patience.missed(&format!("a dialog after {}", self.shortcut)));
            }
        }
    }

    async fn press_shortcut(&mut self, gesture: &mut Gesture) -> Result<()> {
        self.maybe_open += 1;
        self.before_shortcut = Some(self.session.frame()?);
        press(gesture, self.shortcut).await
    }

    async fn press_escape(&mut self, gesture: &mut Gesture) -> Result<()> {
        self.before_shortcut = None;
        press(gesture, "escape").await
    }

    /// Closes what the last shortcut has opened, if the deadline cut that try short.
    pub async fn give_up(&mut self, gesture: &mut Gesture) {
        let before = self.before_shortcut.take();
        // With `dialog_text`, a window that was not read gets no key.
        if self.options.dialog_text.is_some() {
            return;
        }
        let Some(before) = before else { return };
        let screen = Screen::still(self.session);
        let window = screen.window(&before, before.seq(), Deadline::after(CALM * 2)).await;
        if let Ok(Some(Change { frame, places })) = window {
            Dialog { screen, frame, places }.close(gesture).await;
        }
    }

    /// Whether a window that has come since the first try has changed across its width, as its title or its field does
    /// with the focus. That is all there is to see of a dialog that was open already, or that gets a twin in its place.
    async fn has_focus_changed_since(&self, screen: &Screen<'_>, before: &Frame) -> Result<bool> {
        let Some(first) = &self.first_frame else { return Ok(false) };
        let connection = self.session.connection();
        let has_changed_across = |place: &Rect| {
            let since = connection.frame_since(before.seq(), *place);
            since.is_ok_and(|since| since.damage().iter().any(|change| change.width * 2 > place.width))
        };
        Ok(screen.windows(first, before).await?.iter().any(has_changed_across))
    }

    /// Presses Escape for the dialogs that may be open, until a window goes or nothing reacts.
    async fn close_leftovers(&mut self, screen: &Screen<'_>, gesture: &mut Gesture) -> Result<()> {
        for _ in 0..std::mem::take(&mut self.maybe_open) {
            let before = screen.frame()?;
            self.press_escape(gesture).await?;
            let has_gone = screen.window(&before, before.seq(), self.deadline.within(CALM * 2)).await?.is_some();
            if has_gone || !self.has_focus_changed_since(screen, &before).await? {
                break;
            }
        }
        Ok(())
    }

    /// Presses Escape for each window that appears, until one goes. Gives the screen without it, and where it was.
    async fn dismiss(
        &mut self,
        screen: &Screen<'_>,
        gesture: &mut Gesture,
        mut before: Frame,
        mut shown: Change,
    ) -> Result<Change> {
        loop {
            self.press_escape(gesture).await?;
            let patience = self.patience().within(REACTION);
            let next = screen.window(&shown.frame, shown.frame.seq(), patience).await?;
            let next = next.ok_or_else(|| patience.missed("the window that appeared to close on Escape"))?;
            // What has gone was among what appeared, or leaves the screen there as it was before.
            let still_there = screen.windows(&before, &next.frame).await?;
            let has_gone = |place: &Rect| {
                let had_appeared = shown.places.iter().any(|came| are_the_same_place(*came, *place));
                had_appeared || !still_there.iter().any(|other| covers(*other, *place))
            };
            let went = next.places.iter().copied().filter(has_gone).collect::<Vec<_>>();
            if !went.is_empty() {
                self.maybe_open -= 1;
                return Ok(Change { frame: next.frame, places: went });
            }
            before = shown.frame;
            shown = next;
        }
    }

    /// Presses the shortcut again, and waits for a window where the other one was.
    async fn bring_back(&mut self, screen: &Screen<'_>, gesture: &mut Gesture, hidden: Change) -> Result<Change> {
        self.press_shortcut(gesture).await?;
        let patience = self.patience();
        let mut last = hidden.frame;
        while let Some(Change { frame, places }) = screen.window(&last, last.seq(), patience).await? {
            let is_back = |came: &Rect| hidden.places.iter().any(|went| are_the_same_place(*came, *went));
            // Of two windows that come together, either may have the focus.
            if places.iter().all(is_back) {
                return Ok(Change { frame, places });
            }
            if places.iter().any(is_back) {
                break;
            }
            last = frame;
        }
        Err(failure(format!("{} did not bring the same window twice", self.shortcut)))
    }
}

impl Dialog<'_> {
    /// Types a text's first character, and waits for the dialog to show it. A message box would not.
    pub async fn try_typing(&self, gesture: &mut Gesture, text: &str, deadline: Deadline) -> Result<()> {
        self.check_in_front().await?;
        gesture.type_text(&text[..1], UNPACED).await?;
        let is_inside = |change: &Rect| self.places.iter().any(|place| place.intersection(*change).is_some());
        let deadline = deadline.within(REACTION);
        let mut seq = self.frame.seq();
        while let Some(frame) = self.screen.next(seq, deadline).await? {
            if self.screen.changes(&self.frame, &frame).await?.iter().any(is_inside) {
                return self.check_in_front().await;
            }
            seq = frame.seq();
        }
        Err(deadline.missed("the dialog to show a typed character"))
    }

    /// Types the rest of the command, and presses Enter unless another window has come meanwhile.
    pub async fn enter(&self, gesture: &mut Gesture, command: &str) -> Result<()> {
        gesture.type_text(&command[1..], UNPACED).await?;
        self.check_in_front().await?;
        press(gesture, "enter").await
    }

    /// Fails if the dialog has gone, or another window has come that may have taken the focus.
    pub async fn check_in_front(&self) -> Result<()> {
        // The dialog's own list of suggestions hangs on to it, and is no wider.
        let is_a_list = |change: &Rect| {
            let hangs_on = |place: &Rect| touches(*place, *change) && change.width <= place.width && change.y > place.y;
            self.places.iter().any(hangs_on)
        };
        let changed = self.screen.windows(&self.frame, &self.screen.frame()?).await?;
        if !changed.iter().all(is_a_list) {
            return Err(failure("another window came before the dialog".to_owned()));
        }
        Ok(())
    }

    /// Closes the dialog if it is still in front, also after the launch's deadline.
    pub async fn close(&self, gesture: &mut Gesture) {
        let deadline = Deadline::after(REACTION);
        gesture.renew(deadline);
        // The first Escape may close only the list of suggestions.
        for _ in 0..2 {
            if self.check_in_front().await.is_err() {
                return;
            }
            let Ok(before) = self.screen.frame() else { return };
            if press(gesture, "escape").await.is_err() {
                return;
            }
            let has_closed_something = matches!(self.screen.window(&before, before.seq(), deadline).await, Ok(Some(_)));
            if !has_closed_something {
                return;
            }
        }
    }
}
