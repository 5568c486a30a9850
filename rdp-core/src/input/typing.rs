//! Typing text by whichever means this server honours.

use std::time::Duration;

use ironrdp_pdu::input::fast_path::SynchronizeFlags;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::event::{Control, Event, holding};
use super::gesture::Gesture;
use super::keys::{Scancode, parse_chord};
use super::layout::Stroke;
use crate::clipboard::Loan;
use crate::{Delivery, Error, ErrorCode, Result, ServerKind};

const MAX_TYPED_CHARACTERS: usize = 100_000;
/// Unpaced text goes out in pieces, so that cancelling stops it.
const CHARACTERS_PER_WRITE: usize = 256;

/// A way to get text into the remote desktop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TypingMethod {
    /// The keys of the session's layout, dead keys included.
    Keys,
    /// Unicode key events, which do not depend on a layout.
    Unicode,
    /// The clipboard and ctrl+v. The text, HTML or image that was there is put back.
    Clipboard,
}

/// How to type.
#[derive(Clone, Copy, Debug, Default)]
pub struct Typing {
    /// The only method to use; `None` picks what this server honours.
    pub method: Option<TypingMethod>,
    /// The pause between characters.
    pub delay: Duration,
    /// The text must not touch the clipboard or appear in an error.
    pub is_secret: bool,
}

enum Piece<'a> {
    Character(Vec<Event>),
    Paste(&'a str),
}

impl Gesture {
    /// Types text as written; a line break presses Enter and a tab presses Tab. Returns the least direct method
    /// that was needed. Text that cannot all be delivered is refused before any of it is typed.
    pub async fn type_text(&mut self, text: &str, typing: Typing) -> Result<TypingMethod> {
        Error::check_limit("the number of characters to type", text.chars().count(), MAX_TYPED_CHARACTERS)?;
        let text = zeroize::Zeroizing::new(text.replace("\r\n", "\n"));
        let (pieces, method) = self.plan(&text, typing)?;
        if pieces.is_empty() {
            return Ok(method);
        }
        self.check_fits(typing.delay, pieces.len() - 1)?;
        let mut loan = match method {
            // The server may only now turn out to have no clipboard, which planning again explains.
            TypingMethod::Clipboard => match self.connection.clipboard.borrow(true, self.deadline).await {
                Ok(loan) => Some(loan),
                Err(error) => return Err(self.plan(&text, typing).err().unwrap_or(error)),
            },
            _ => None,
        };

        let (mut events, restore) = self.neutral_keyboard();
        for (index, piece) in pieces.into_iter().enumerate() {
            if index > 0 && (!typing.delay.is_zero() || index % CHARACTERS_PER_WRITE == 0) {
                self.send(&std::mem::take(&mut events)).await?;
                self.pause(typing.delay).await?;
            }
            match (piece, &mut loan) {
                (Piece::Character(character), _) => events.extend(character),
                (Piece::Paste(run), Some(loan)) => self.paste_after(std::mem::take(&mut events), run, loan).await?,
                (Piece::Paste(_), None) => unreachable!("a plan with a paste has the clipboard method"),
            }
        }
        events.extend(restore);
        self.send(&events).await?;
        if let Some(loan) = loan {
            loan.give_back(self.deadline).await.map_err(|error| error.with_delivery(Delivery::Delivered))?;
        }
        Ok(method)
    }

    /// Puts text on the clipboard, where it stays, presses ctrl+v, and waits for the remote side to fetch it.
    pub async fn paste(mut self, text: &str) -> Result<()> {
        if text.is_empty() {
            return Err(Error::invalid("there is no text to paste"));
        }
        let mut loan = self.connection.clipboard.borrow(false, self.deadline).await?;
        let (before, restore) = self.neutral_keyboard();
        self.paste_after(before, text, &mut loan).await?;
        self.send(&restore).await
    }

    /// Sends `before`, then pastes the text.
    async fn paste_after(&mut self, mut before: Vec<Event>, text: &str, loan: &mut Loan) -> Result<()> {
        loan.offer(text, self.deadline).await.map_err(|error| self.interrupted(error))?;
        let seq = self.connection.frame().map_err(|error| self.interrupted(error))?.seq();
        before.extend(holding(&parse_chord("ctrl+v", &self.connection.layout)?, []));
        self.send(&before).await?;
        loan.fetched(self.deadline).await.map_err(|error| self.interrupted(error))?;
        // A clipboard manager may be what fetched it. The program has it too once the screen shows a reaction.
        let _ = self.connection.wait_for_change(Some(seq), None, self.deadline.within(Duration::from_secs(1))).await;
        self.connection.let_settle(self.deadline).await;
        Ok(())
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
        let before =
            held().rev().map(Event::Up).chain(caps_lock()).chain(gap.into_iter().flatten()).chain([Event::Synchronize]);
        (before.collect(), caps_lock().chain(held().map(Event::Down)).collect())
    }

    fn plan<'t>(&self, text: &'t str, typing: Typing) -> Result<(Vec<Piece<'t>>, TypingMethod)> {
        let (server, layout) = (&self.connection.server, &self.connection.layout);
        let direct = match typing.method {
            Some(TypingMethod::Unicode) if !server.offers_unicode => {
                return Err(Error::new(ErrorCode::Unsupported, "the server does not take Unicode key events"));
            }
            Some(method) => method,
            None if server.honours_unicode() => TypingMethod::Unicode,
            None => TypingMethod::Keys,
        };
        let tap = |stroke: &Stroke| holding(&Vec::from_iter(stroke.modifier.into_iter().chain([stroke.key])), []);
        let events_for = |character: char| match direct {
            _ if character.is_control() => None,
            TypingMethod::Keys => Some(layout.strokes(character)?.iter().flat_map(tap).collect()),
            TypingMethod::Unicode => {
                Some(character.encode_utf16(&mut [0; 2]).iter().map(|u| Event::Unicode(*u)).collect())
            }
            TypingMethod::Clipboard => None,
        };
        let no_paste = match typing.method {
            _ if typing.is_secret => Some("a secret is never put on the clipboard"),
            Some(TypingMethod::Keys | TypingMethod::Unicode) => Some("the chosen method rules out the clipboard"),
            _ if !self.connection.clipboard.may_become_ready() => Some("the session has no clipboard"),
            _ => None,
        };

        let (mut pieces, mut method, mut untypable) = (Vec::new(), direct, Vec::new());
        // Tabs and line breaks move between fields, so they stay key presses between pasted runs.
        for part in text.split_inclusive(['\n', '\r', '\t']) {
            let run = part.trim_end_matches(['\n', '\r', '\t']);
            match run.chars().map(events_for).collect::<Option<Vec<_>>>() {
                Some(characters) => pieces.extend(characters.into_iter().map(Piece::Character)),
                None if no_paste.is_none() && !run.contains(char::is_control) => {
                    pieces.push(Piece::Paste(run));
                    method = TypingMethod::Clipboard;
                }
                None => {
                    let is_untypable = |c: &char| c.is_control() || (no_paste.is_some() && events_for(*c).is_none());
                    untypable.extend(run.chars().filter(is_untypable));
                }
            }
            if run.len() < part.len() {
                let key = if part.ends_with('\t') { Scancode::TAB } else { Scancode::ENTER };
                pieces.push(Piece::Character(tap(&key.into())));
            }
        }
        if untypable.is_empty() {
            return Ok((pieces, method));
        }
        let why = match no_paste.filter(|_| !untypable.iter().all(|c| c.is_control())) {
            Some(why) => format!("the {} layout has no keys for that, and {why}", layout.name.as_str()),
            None => "control characters other than tab and line breaks are not text".to_owned(),
        };
        Err(refusal(untypable, &why, typing.is_secret))
    }
}

fn refusal(mut characters: Vec<char>, why: &str, is_secret: bool) -> Error {
    let mut seen = std::collections::HashSet::new();
    characters.retain(|character| seen.len() < 40 && seen.insert(*character));
    let characters = String::from_iter(characters);
    let error = match is_secret {
        true => Error::new(ErrorCode::UntypableText, format!("part of the secret cannot be typed: {why}")),
        false => Error::new(ErrorCode::UntypableText, format!("{characters:?} cannot be typed: {why}"))
            .with_detail("characters", characters),
    };
    error.with_hint("Nothing was typed. Check keyboard_layout against the remote desktop's")
}
