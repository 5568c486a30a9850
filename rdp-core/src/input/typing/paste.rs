//! Typing through the clipboard, one step at a time, each of which is seen to happen before the next.
//!
//! 1. A character is typed by its key. Once it is on the screen, the program has caught up and takes text. That also
//!    starts editing in a spreadsheet cell, and shows whether the program has a terminal's cursor.
//! 2. The text goes on the clipboard, and clipboard managers get their turn at it.
//! 3. The paste key is pressed. The fetch that follows is the program's, and the text has to appear.
//! 4. If a window has opened, or the field's line has not changed, the field has to show that it still takes text.

use std::sync::Arc;
use std::time::Duration;

use super::ink::{self, Change};
use crate::clipboard::Loan;
use crate::input::event::{Event, holding, tapping};
use crate::input::gesture::{Gesture, Turn};
use crate::input::keys::Scancode;
use crate::input::layout::Stroke;
use crate::{Connection, Deadline, Error, ErrorCode, Frame, Rect, Result, ServerKind};

const USUAL_KEY: &str = "ctrl+v";
const TERMINAL_KEY: &str = "ctrl+shift+v";
/// Typed and erased again where the text does not begin with a key. No program completes a word from one of these.
const MARKERS: [char; 2] = ['_', '-'];
/// Longer than xrdp's 40 ms between frames.
pub(super) const QUIET: Duration = Duration::from_millis(50);
/// A screen that keeps moving is not waited for longer than this.
pub(super) const RESTLESS_LIMIT: Duration = Duration::from_millis(500);
/// After this long without a fetch, the program is asked whether it is busy or does not paste on that key.
const FETCH_PATIENCE: Duration = Duration::from_millis(1500);
/// Text of more characters than this can make its field grow or scroll so far that it looks like a new window.
pub(super) const MAX_SHORT_PIECE: usize = 100;
/// A field that scrolls to show a marker does not scroll back, so only the second leaves no trace.
const MARKER_TRIES: usize = 2;
/// How long tidying up waits for a program, after the call has ended.
const TIDYING_LIMIT: Duration = Duration::from_secs(2);

/// Pastes for one call. Dropping it tidies up in the background, before the next gesture gets its turn.
pub(super) struct Paster {
    leftovers: Option<Leftovers>,
    named_key: Option<String>,
    is_terminal: bool,
    /// Where the last typed character appeared, which is where pasted text is expected.
    places: Vec<Rect>,
    /// How many characters of this field were typed by keys, as long as nothing has been pasted after them.
    lead_length: usize,
}

/// What has to be undone, however the call ends.
struct Leftovers {
    connection: Arc<Connection>,
    loan: Loan,
    /// The screen from before a marker that has not been erased yet.
    marker: Option<Frame>,
    turn: Turn,
}

impl Paster {
    pub async fn borrowing(gesture: &Gesture, named_key: Option<&str>) -> Result<Self> {
        let connection = gesture.connection.clone();
        let loan = connection.clipboard.borrow(gesture.deadline).await?;
        let leftovers = Some(Leftovers { connection, loan, marker: None, turn: gesture.turn.clone() });
        Ok(Self {
            leftovers,
            named_key: named_key.map(str::to_owned),
            is_terminal: false,
            places: Vec::new(),
            lead_length: 0,
        })
    }

    fn leftovers(&mut self) -> &mut Leftovers {
        self.leftovers.as_mut().expect("only finishing takes them")
    }

    /// Types a field's first characters, or a marker, and sees them land. Gives the screen from before.
    pub async fn begin_field(&mut self, gesture: &mut Gesture, lead: &[&[Stroke]]) -> Result<Frame> {
        gesture.look().await?;
        gesture.let_click_land().await;
        let before = ink::await_quiet(&gesture.connection, QUIET, gesture.deadline.within(RESTLESS_LIMIT)).await?;
        self.lead_length = lead.len();
        if lead.is_empty() {
            self.is_terminal = self.type_and_erase_marker(gesture).await?;
        } else {
            gesture.send(&tapping(&lead.concat())).await?;
            let after = await_typed(gesture, &before).await?;
            let change = Change { before: &before, after: &after };
            self.is_terminal = change.has_moved_a_block_cursor();
            self.places = change.ink();
        }
        Ok(before)
    }

    /// When this returns, the program has dealt with every key before. Gives whether it has a terminal's cursor.
    async fn type_and_erase_marker(&mut self, gesture: &mut Gesture) -> Result<bool> {
        let layout = gesture.layout();
        let marker = MARKERS.iter().find_map(|marker| layout.strokes(*marker)).unwrap_or_default();
        let before = gesture.look().await?;
        gesture.send(&tapping(marker)).await?;
        self.leftovers().marker = Some(before.clone());
        let after = await_typed(gesture, &before).await?;
        gesture.send(&holding(&[Scancode::BACKSPACE], [])).await?;
        self.leftovers().marker = None;
        // A busy program may have shown an earlier key, and then take the marker and Backspace without drawing.
        let change = Change { before: &before, after: &after };
        self.places = change.ink();
        ink::await_ink_beside(&gesture.connection, &after, &self.places, gesture.deadline.within(FETCH_PATIENCE))
            .await?;
        Ok(change.has_moved_a_block_cursor())
    }

    fn key(&self, gesture: &Gesture) -> &str {
        match &self.named_key {
            Some(chord) => chord,
            None if self.is_terminal && !gesture.connection.server.is_windows() => TERMINAL_KEY,
            None => USUAL_KEY,
        }
    }

    pub async fn paste_piece(&mut self, gesture: &mut Gesture, piece: &str) -> Result<()> {
        let deadline = gesture.deadline;
        let mut patience = deadline.within(FETCH_PATIENCE);
        let mut failed_keys = Vec::new();
        loop {
            if let Err(error) = self.leftovers().loan.offer(piece, deadline).await {
                return Err(self.erase_lead(gesture, error).await);
            }
            let key = self.key(gesture).to_owned();
            let before = gesture.look().await?;
            self.leftovers().loan.expect_paste();
            gesture.send(&gesture.tap(&key)?).await?;
            if self.leftovers().loan.await_fetch(patience).await? {
                self.lead_length = 0;
                return self.see_piece_land(gesture, &before, piece).await;
            }
            if deadline.has_passed() {
                return Err(deadline.missed("the program to paste"));
            }

            // From here on a late paste gets nothing, so it cannot land among the keys that follow.
            let was_a_terminal = self.is_terminal;
            if self.was_only_slow(gesture).await? {
                // The program has fetched after all, so a terminal's key was right.
                self.is_terminal |= was_a_terminal;
                patience = deadline;
                continue;
            }
            failed_keys.push(key);
            if failed_keys.iter().any(|failed| failed == self.key(gesture)) {
                let message = format!("the program does not paste on {}", failed_keys.join(" or "));
                let error = Error::new(ErrorCode::UntypableText, message)
                    .with_hint("Name its key in paste_key, or on xrdp start the agent, which needs no clipboard");
                return Err(self.erase_lead(gesture, error).await);
            }
            patience = deadline.within(FETCH_PATIENCE);
        }
    }

    /// A program may fetch the text and open a dialog instead of inserting it. That changes the screen too.
    async fn see_piece_land(&mut self, gesture: &mut Gesture, before: &Frame, piece: &str) -> Result<()> {
        let places = std::mem::take(&mut self.places);
        let patience = gesture.deadline.within(FETCH_PATIENCE);
        let has_line_changed = !places.is_empty()
            && ink::await_ink_beside(&gesture.connection, before, &places, patience).await?.is_some();
        await_landing(gesture, &mut self.leftovers().loan, before).await?;
        let popup = Change { before, after: &ink::since(&gesture.connection, before)? }.popup();
        if has_line_changed && popup.is_none() {
            return Ok(());
        }

        // A list of suggestions is a window too, but it leaves the keyboard to the field.
        let marks = self.find_where_text_goes(gesture).await;
        let popup = Change { before, after: &ink::since(&gesture.connection, before)? }.popup();
        let marks = match marks {
            Err(error) if error.code() == ErrorCode::Timeout && popup.is_some() => Vec::new(),
            marks => marks?,
        };
        let dialog = popup.filter(|_| piece.chars().count() <= MAX_SHORT_PIECE);
        let is_in_the_field = |mark: &Rect| dialog.is_none_or(|dialog| !dialog.contains(mark.center()));
        if marks.iter().any(is_in_the_field) {
            return Ok(());
        }
        Err(Error::new(ErrorCode::UntypableText, "the field took no more text after the paste key")
            .with_hint("The key may have opened a dialog. Name another in paste_key, or on xrdp start the agent"))
    }

    /// The places where a marker has come and gone again. It is a timeout if none comes.
    async fn find_where_text_goes(&mut self, gesture: &mut Gesture) -> Result<Vec<Rect>> {
        for _ in 0..MARKER_TRIES {
            let before = ink::await_quiet(&gesture.connection, QUIET, gesture.deadline.within(RESTLESS_LIMIT)).await?;
            self.type_and_erase_marker(gesture).await?;
            let places = std::mem::take(&mut self.places);
            let patience = gesture.deadline.within(FETCH_PATIENCE);
            let marks = ink::await_erased(&gesture.connection, &before, &places, patience).await?;
            if !marks.is_empty() {
                return Ok(marks);
            }
        }
        Ok(Vec::new())
    }

    /// Waits until the program has done with a paste key that brought no fetch, and gives whether it fetched after all.
    async fn was_only_slow(&mut self, gesture: &mut Gesture) -> Result<bool> {
        let mut has_fetched = false;
        loop {
            // The newer look counts, since a cell's editor that opens can pass for a block cursor.
            self.is_terminal = self.type_and_erase_marker(gesture).await?;
            if !self.leftovers().loan.was_fetched_late(gesture.deadline).await? {
                return Ok(has_fetched);
            }
            has_fetched = true;
        }
    }

    /// Takes back the beginning of a field that cannot be completed, and passes the error on.
    async fn erase_lead(&mut self, gesture: &mut Gesture, error: Error) -> Error {
        let backspaces = holding(&[Scancode::BACKSPACE], []).repeat(std::mem::take(&mut self.lead_length));
        if !backspaces.is_empty() {
            // The first failure is the one to report.
            let _ = gesture.send_confirmed(&backspaces).await;
        }
        error
    }

    /// Puts the clipboard back. If the deadline comes first, that goes on in the background.
    pub async fn finish(mut self, deadline: Deadline) -> Result<()> {
        let Some(leftovers) = self.leftovers.take() else { return Ok(()) };
        let tidying = crate::spawn(leftovers.tidy_up());
        let tidied = async { tidying.await.map_err(|cause| Error::new(ErrorCode::InternalError, cause.to_string()))? };
        deadline.limit("the clipboard to be put back", tidied).await
    }
}

impl Drop for Paster {
    fn drop(&mut self) {
        if let (Some(leftovers), Ok(runtime)) = (self.leftovers.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(leftovers.tidy_up());
        }
    }
}

impl Leftovers {
    async fn tidy_up(self) -> Result<()> {
        let Self { connection, loan, marker, turn } = self;
        // A marker that never appears may have been rejected, and Backspace would then erase something else.
        if let Some(before) = marker
            && ink::await_ink(&connection, &before, Deadline::after(TIDYING_LIMIT)).await?.is_some()
        {
            let mut state = connection.shared.live()?;
            let backspace = state.devices.encode(&holding(&[Scancode::BACKSPACE], []));
            connection.shared.send_input(state, backspace, None);
        }
        let restored = loan.give_back(TIDYING_LIMIT).await;
        drop(turn);
        restored
    }
}

async fn await_typed(gesture: &Gesture, before: &Frame) -> Result<Frame> {
    if ink::await_ink(&gesture.connection, before, gesture.deadline).await?.is_none() {
        let hint = "Check that the focus is in a field that takes text, and that the program is not busy";
        return Err(gesture.deadline.missed("the program to show a typed character").with_hint(hint));
    }
    gesture.deadline.limit("the rest of the picture", gesture.connection.shared.await_whole_picture()).await?;
    ink::since(&gesture.connection, before)
}

/// Waits for fetched text to appear, and for the program to have done with the clipboard.
async fn await_landing(gesture: &Gesture, loan: &mut Loan, before: &Frame) -> Result<()> {
    if ink::await_ink(&gesture.connection, before, gesture.deadline).await?.is_none() {
        let hint = "The field may be full or read-only, or may refuse pasted text";
        return Err(gesture.deadline.missed("the pasted text to appear").with_hint(hint));
    }
    let_paste_end(gesture, loan).await
}

/// Some programs fetch more than once for one paste.
async fn let_paste_end(gesture: &Gesture, loan: &mut Loan) -> Result<()> {
    loop {
        let fetches = loan.let_answers_arrive(gesture.deadline).await?;
        ink::await_quiet(&gesture.connection, QUIET, gesture.deadline.within(RESTLESS_LIMIT)).await?;
        if loan.end_paste(fetches) {
            return Ok(());
        }
    }
}

/// Sends `first`, and pastes text that then stays on the clipboard.
pub(super) async fn paste_for_good(
    gesture: &mut Gesture,
    mut first: Vec<Event>,
    text: &str,
    key: Option<&str>,
) -> Result<()> {
    first.extend(gesture.tap(key.unwrap_or(USUAL_KEY))?);
    let deadline = gesture.deadline;
    let connection = gesture.connection.clone();
    let mut loan = connection.clipboard.take_over(deadline).await?;
    loan.offer(text, deadline).await?;
    gesture.let_click_land().await;
    let before = gesture.look().await?;
    loan.expect_paste();
    gesture.send(&first).await?;
    let pasted = async {
        if !loan.await_fetch(deadline).await? {
            let hint = "Check that the focus is in a field that pastes on that key, or name another in paste_key";
            return Err(deadline.missed("the remote program to fetch the pasted text").with_hint(hint));
        }
        // Where nobody else fetches, the fetch is proof enough for a program that shows nothing of the text.
        if connection.server.kind == ServerKind::Xrdp && !loan.has_other_readers() {
            ink::await_ink(&connection, &before, deadline.within(FETCH_PATIENCE)).await?;
            return let_paste_end(gesture, &mut loan).await;
        }
        await_landing(gesture, &mut loan, &before).await
    };
    pasted.await.map_err(|error| gesture.interrupted(error))
}
