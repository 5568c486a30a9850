//! Typing text by whichever means this server honours, so that it arrives as written or the call fails.

mod assistant;
mod ink;
pub(crate) mod landing;
mod layout_check;
mod paste;
mod plan;
mod popup;
mod reading;
mod rivals;

use std::time::Duration;

use ironrdp_pdu::input::fast_path::SynchronizeFlags;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use zeroize::Zeroizing;

pub use self::assistant::{Assistant, Keymap};
pub(crate) use self::layout_check::Keyboard;
use self::layout_check::LayoutCheck;
use self::paste::Paster;
use self::plan::{Field, Plan, Way};
use super::event::{Control, Event, holding, tapping};
use super::gesture::Gesture;
use super::keys::Scancode;
use super::layout::Stroke;
use crate::{Delivery, Error, ErrorCode, Frame, Result, ServerKind};

const MAX_TYPED_CHARACTERS: usize = 100_000;
/// Unpaced text goes out in pieces, so that cancelling stops it.
const CHARACTERS_PER_WRITE: usize = 256;
/// No more than this is ever on its way, so that little arrives after a failure.
const MAX_UNCONFIRMED_CHARACTERS: usize = 4096;
/// LibreOffice Writer 7 breaks a pasted paragraph after 9,900 characters, and xrdp 0.9 damages text of over 16,000.
const MAX_PASTED_CHARACTERS: usize = 9_800;
/// A program that has not read one Unicode event before the next comes may get the later character twice. Notepad does
/// so even at 20 ms.
const UNICODE_PACE: Duration = Duration::from_millis(100);

/// A way to get text into the remote desktop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TypingMethod {
    /// The keys of the session's layout, dead keys included.
    Keys,
    /// Unicode key events, which do not depend on a layout. Only Windows takes them.
    Unicode,
    /// The clipboard and a paste key. What was on the clipboard is put back.
    Clipboard,
    /// Key events that the Linux agent makes, for any character.
    Agent,
}

/// How to type.
#[derive(Clone, Copy, Debug, Default)]
pub struct Typing<'a> {
    /// The only method to use; `None` picks what this server honours.
    pub method: Option<TypingMethod>,
    /// The pause between characters. `None` pauses only between Unicode events.
    pub delay: Option<Duration>,
    /// The text must not touch the clipboard or appear in an error.
    pub is_secret: bool,
    /// The chord that pastes in the program; `None` picks one by the look of its cursor.
    pub paste_key: Option<&'a str>,
}

/// One call's way through its text.
struct Typist<'a> {
    gesture: &'a mut Gesture,
    typing: Typing<'a>,
    delay: Duration,
    /// Events that are gathered for the next write, and how many characters they stand for.
    events: Vec<Event>,
    gathered: usize,
    /// How many characters had been sent at each moment.
    sent: Vec<(Option<Instant>, usize)>,
    layout_check: Option<LayoutCheck>,
    paster: Option<Paster>,
}

impl Gesture {
    fn delay_for(&self, typing: Typing<'_>) -> Duration {
        let is_unicode = self.connection.server.honours_unicode()
            && typing.method.is_none_or(|method| method == TypingMethod::Unicode);
        match typing.delay {
            // In Go a zero stands for the default, so a nanosecond stands for none.
            Some(delay) if delay.as_micros() == 0 => Duration::ZERO,
            Some(delay) => delay,
            None if is_unicode => UNICODE_PACE,
            None => Duration::ZERO,
        }
    }

    /// Puts the deadline off by the pauses that typing this text will make.
    pub fn allow_for_pauses(&mut self, text: &str, typing: Typing<'_>) {
        let characters = text.chars().count().min(MAX_TYPED_CHARACTERS) as u32;
        // A pause lasts a little longer than it is asked to.
        self.deadline = self.deadline.extended(self.delay_for(typing).saturating_mul(characters + characters / 8));
    }

    /// Fails for a text that [`Gesture::type_text`] is known to refuse. It sends nothing.
    pub async fn check_text(&self, text: &str, typing: Typing<'_>) -> Result<()> {
        self.plan_text(text, typing).await.map(drop)
    }

    async fn plan_text<'a>(&self, text: &'a str, typing: Typing<'_>) -> Result<(Plan<'a>, Option<Keymap>)> {
        Error::check_limit("the number of characters to type", text.chars().count(), MAX_TYPED_CHARACTERS)?;
        if let Some(chord) = typing.paste_key {
            self.check_chord(chord)?;
        }
        let wants_keys = typing.method.is_some() || !self.connection.server.honours_unicode();
        let keymap = if wants_keys { self.follow_keymap().await } else { None };
        let plan = Plan::new(&self.connection, keymap.as_ref(), text, typing)?;
        self.check_fits(self.delay_for(typing), plan.paced_characters().saturating_sub(1))?;
        Ok((plan, keymap))
    }

    /// Types text as written; a line break presses Enter and a tab presses Tab. Returns the least direct method
    /// that was needed.
    ///
    /// What can be known not to arrive is refused before any key. Otherwise a failure comes before the next Tab or
    /// Enter, and its `arrived` detail counts the characters that are known to have arrived.
    pub async fn type_text(&mut self, text: &str, typing: Typing<'_>) -> Result<TypingMethod> {
        let length = text.chars().count();
        let (plan, keymap) = self.plan_text(text, typing).await?;
        if text.is_empty() {
            return Ok(plan.method);
        }
        self.let_shortcut_land().await?;
        let delay = self.delay_for(typing);
        let paster = match plan.method {
            TypingMethod::Clipboard => match Paster::borrowing(self, typing.paste_key).await {
                Ok(paster) => Some(paster),
                // The server may only now turn out to have no clipboard, which planning again explains.
                Err(error) => {
                    return Err(Plan::new(&self.connection, keymap.as_ref(), text, typing).err().unwrap_or(error));
                }
            },
            _ => None,
        };

        let layout_check = LayoutCheck::new(self, keymap.is_some(), typing.is_secret);
        let (events, restore) = self.neutral_keyboard();
        let mut typist =
            Typist { gesture: self, typing, delay, events, gathered: 0, sent: Vec::new(), layout_check, paster };
        let outcome = typist.type_fields(&plan.fields, restore).await;
        let outcome = outcome.map_err(|error| typist.with_progress(error, length));
        let restored = match typist.paster.take() {
            Some(paster) => paster.finish(self.deadline).await,
            None => Ok(()),
        };
        outcome?;
        restored.map_err(|error| error.with_delivery(Delivery::Delivered).with_detail("arrived", length))?;
        Ok(plan.method)
    }

    /// Puts text on the clipboard, where it stays, presses the paste key, and waits for the program to take it.
    pub async fn paste(mut self, text: &str, paste_key: Option<&str>) -> Result<()> {
        if text.is_empty() {
            return Err(Error::invalid("there is no text to paste"));
        }
        self.follow_keymap().await;
        self.let_shortcut_land().await?;
        let (before, restore) = self.neutral_keyboard();
        paste::paste_for_good(&mut self, before, text, paste_key).await?;
        self.send_confirmed(&restore).await
    }

    /// The events that lift held keys and turn Caps Lock off, and those that put both back.
    fn neutral_keyboard(&self) -> (Vec<Event>, Vec<Event>) {
        let devices = self.devices();
        let held = || devices.held.iter().copied().filter(|control| matches!(control, Control::Key(_)));
        // The key is pressed as well as announced, because FreeRDP's shadow server ignores the announcement.
        let caps_lock =
            devices.locks.contains(SynchronizeFlags::CAPS_LOCK).then(|| holding(&[Scancode::CAPS_LOCK], []));
        let caps_lock = || caps_lock.iter().flatten().copied();
        // xrdp compares the announcement with a state that lags an event behind, and would undo a lock key that
        // directly precedes it. Releasing a key that is already up fills that gap and reaches no program.
        let gap =
            (self.connection.server.kind == ServerKind::Xrdp).then_some([Event::Up(Control::Key(Scancode::TAB)); 2]);

        let mut before = held().rev().map(Event::Up).collect::<Vec<_>>();
        before.extend(caps_lock());
        before.extend(gap.into_iter().flatten());
        before.push(Event::Synchronize);
        let restore = caps_lock().chain(held().map(Event::Down)).collect();
        (before, restore)
    }
}

fn pieces(mut text: &str, characters: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = text.char_indices().nth(characters).map_or(text.len(), |(at, _)| at);
        let (piece, rest) = text.split_at(end);
        text = rest;
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

/// The first piece is short, since only after a short one can a dialog be told from a field that has grown.
fn pieces_to_paste(text: &str) -> impl Iterator<Item = &str> {
    let start = pieces(text, paste::MAX_SHORT_PIECE).next().unwrap_or_default();
    // Some fields trim what is pasted, so it ends inside a word if it can.
    let is_in_a_word =
        |at: &usize| text[..*at].ends_with(char::is_alphanumeric) && text[*at..].starts_with(char::is_alphanumeric);
    let end = match start.len() < text.len() {
        true => start.char_indices().map(|(at, _)| at).rfind(is_in_a_word).unwrap_or(start.len()),
        false => text.len(),
    };
    let (first, rest) = text.split_at(end);
    pieces(first, paste::MAX_SHORT_PIECE).chain(pieces(rest, MAX_PASTED_CHARACTERS))
}

impl Typist<'_> {
    async fn type_fields(&mut self, fields: &[Field<'_>], restore: Vec<Event>) -> Result<()> {
        for (done, field) in fields.iter().enumerate() {
            if !field.text.is_empty() {
                self.let_enter_land(fields.len() - done).await?;
            }
            match &field.way {
                Way::Keys(characters) => self.type_keys(characters).await?,
                Way::Unicode => {
                    for character in field.text.chars() {
                        let units = character.encode_utf16(&mut [0; 2]).to_vec();
                        self.add(units.into_iter().map(Event::Unicode), 1).await?;
                    }
                }
                Way::Clipboard { lead } => self.paste(field.text, lead).await?,
                Way::Agent => self.have_agent_enter(field.text).await?,
            }
            if let Some((key, characters)) = field.ending {
                self.add(holding(&[key], []), characters).await?;
            }
        }
        self.events.extend(restore);
        self.flush().await?;
        self.gesture.confirm().await
    }

    async fn type_keys(&mut self, characters: &[&[Stroke]]) -> Result<()> {
        let strokes = characters.concat();
        let is_checked = self.needs_layout_check(&strokes)?;
        let before = if is_checked { Some(self.gesture.look().await?) } else { None };
        let start = self.count();
        for strokes in characters {
            self.add(self.events_for(strokes), 1).await?;
        }
        match before {
            Some(before) => self.check_layout(&before, &strokes, "", start).await,
            None => Ok(()),
        }
    }

    /// Some servers neither tell nor set the state of Caps Lock, and a secret cannot be checked on the screen. But while
    /// that key is held, X11 and Wayland count it as on, and a second tap leaves it as it was.
    fn events_for(&self, strokes: &[Stroke]) -> Vec<Event> {
        let holds_caps_lock = self.typing.is_secret && !self.gesture.connection.server.honours_lock_keys();
        match strokes {
            [letter] if holds_caps_lock && self.gesture.layout().is_letter(*letter) => {
                let mut events = holding(&[Scancode::CAPS_LOCK], tapping(&[letter.with_shift_toggled()]));
                events.extend(holding(&[Scancode::CAPS_LOCK], []));
                events
            }
            _ => tapping(strokes),
        }
    }

    fn needs_layout_check(&self, strokes: &[Stroke]) -> Result<bool> {
        match &self.layout_check {
            Some(check) => check.is_needed_for(strokes),
            None => Ok(false),
        }
    }

    /// Looks at what `strokes` and then `pasted` have put on the screen since `before`.
    async fn check_layout(&mut self, before: &Frame, strokes: &[Stroke], pasted: &str, start: usize) -> Result<()> {
        self.flush().await?;
        self.gesture.confirm().await?;
        let Some(check) = &mut self.layout_check else { return Ok(()) };
        let outcome = check.run(self.gesture, before, strokes, pasted).await;
        if outcome.is_err() {
            self.sent.retain(|(_, count)| *count <= start);
            self.sent.push((None, start));
        }
        outcome
    }

    async fn paste(&mut self, text: &str, lead: &[&[Stroke]]) -> Result<()> {
        self.flush().await?;
        let start = self.count();
        let strokes = lead.concat();
        let is_checked = self.needs_layout_check(&strokes)?;
        let lead_bytes = text.chars().take(lead.len()).map(char::len_utf8).sum::<usize>();
        let rest = &text[lead_bytes..];
        let paster = self.paster.as_mut().expect("a plan with a paste has the clipboard method");
        let before = paster.begin_field(self.gesture, lead).await?;
        let mut count = start + lead.len();
        for piece in pieces_to_paste(rest) {
            paster.paste_piece(self.gesture, piece).await?;
            count += piece.chars().count();
            self.sent.push((None, count));
        }
        if is_checked {
            self.check_layout(&before, &strokes, rest, start).await?;
        }
        Ok(())
    }

    async fn have_agent_enter(&mut self, text: &str) -> Result<()> {
        self.flush().await?;
        let assistant = self.gesture.assistant.clone().expect("only an assistant offers to enter text");
        // The agent's key events take another way, and must not overtake those that were sent before.
        let deadline = self.gesture.deadline;
        let caught_up = deadline.limit("the desktop to take the keys", self.gesture.connection.shared.await_repaint());
        caught_up.await?;
        self.gesture.note_sent();
        for piece in pieces(text, if self.delay.is_zero() { CHARACTERS_PER_WRITE } else { 1 }) {
            if self.count() > 0 {
                self.gesture.pause(self.delay).await?;
            }
            // Even if this call is cancelled, no other gesture begins while the agent is typing.
            let assistant = assistant.clone();
            let turn = self.gesture.turn.clone();
            let own = Zeroizing::new(piece.to_owned());
            let entering = crate::spawn(async move { (assistant.enter(&own, deadline).await, turn) });
            let (entered, _) =
                entering.await.map_err(|cause| Error::new(ErrorCode::InternalError, cause.to_string()))?;
            entered?;
            self.sent.push((None, self.count() + piece.chars().count()));
        }
        Ok(())
    }

    /// Gathers the events of one character, and writes or pauses first if that is due.
    async fn add(&mut self, events: impl IntoIterator<Item = Event>, characters: usize) -> Result<()> {
        let is_paced = !self.delay.is_zero() && self.count() > 0;
        if is_paced || self.gathered >= CHARACTERS_PER_WRITE {
            self.flush().await?;
            if self.count() - self.arrived() >= MAX_UNCONFIRMED_CHARACTERS {
                self.gesture.confirm().await?;
            }
            self.gesture.pause(self.delay).await?;
        }
        self.events.extend(events);
        self.gathered += characters;
        Ok(())
    }

    async fn flush(&mut self) -> Result<()> {
        if self.events.is_empty() {
            return Ok(());
        }
        self.gesture.send(&std::mem::take(&mut self.events)).await?;
        let count = self.count();
        self.sent.push((self.gesture.connection.shared.state().receipts.sent_at, count));
        self.gathered = 0;
        Ok(())
    }

    /// How many characters have been sent or gathered.
    fn count(&self) -> usize {
        self.sent.last().map_or(0, |(_, count)| *count) + self.gathered
    }

    /// How many characters are known to have arrived.
    fn arrived(&self) -> usize {
        let receipts = &self.gesture.connection.shared.state().receipts;
        let newest = self.sent.iter().rfind(|(sent_at, _)| receipts.has_received(*sent_at));
        newest.map_or(0, |(_, count)| *count)
    }

    fn with_progress(&self, error: Error, length: usize) -> Error {
        let error = self.gesture.interrupted(error);
        // The length of a secret is nobody's business.
        if self.typing.is_secret {
            return error;
        }
        let arrived = self.arrived();
        error
            .with_more(&format!("; {arrived} of {length} characters are known to have arrived"))
            .with_detail("arrived", arrived)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_begins_with_a_short_piece_that_ends_inside_a_word() {
        let lengths = |text: &str| pieces_to_paste(text).map(|piece| piece.chars().count()).collect::<Vec<_>>();
        assert_eq!(lengths(&"é".repeat(100)), [100]);
        assert_eq!(lengths(&"déjà ".repeat(2000)), [98, 9_800, 102]);
        assert_eq!(lengths(&"€".repeat(150)), [100, 50]);
        assert!(lengths("").is_empty());
    }
}
