//! Choosing how each part of a text gets to the remote desktop, or refusing it before any key.

use super::assistant::Keymap;
use super::{Typing, TypingMethod};
use crate::input::keys::Scancode;
use crate::input::layout::{Layout, Stroke};
use crate::{Connection, Error, ErrorCode, Result};

/// On the screen, one of these can pass for a caret.
const NARROW: &str = " !'(),.1:;I[]`ijl|";
const MAX_LISTED_CHARACTERS: usize = 40;

/// The text between two presses of Tab or Enter, which move between fields and so are always keys.
pub(super) struct Field<'a> {
    pub text: &'a str,
    pub way: Way,
    /// The key that follows, and how many characters of the text stand for it.
    pub ending: Option<(Scancode, usize)>,
}

pub(super) enum Way {
    /// The strokes of each character.
    Keys(Vec<&'static [Stroke]>),
    Unicode,
    /// The first few characters are keys, if they have any, and the rest is pasted.
    Clipboard {
        lead: Vec<&'static [Stroke]>,
    },
    Agent,
}

pub(super) struct Plan<'a> {
    pub fields: Vec<Field<'a>>,
    /// The least direct method that is needed.
    pub method: TypingMethod,
}

struct Means<'a> {
    connection: &'a Connection,
    layout: &'static Layout,
    keymap: Option<&'a Keymap>,
    typing: Typing<'a>,
    /// What serves for any field that it can.
    direct: TypingMethod,
}

impl<'a> Plan<'a> {
    pub fn new(connection: &Connection, keymap: Option<&Keymap>, text: &'a str, typing: Typing<'_>) -> Result<Self> {
        let means = Means::new(connection, keymap, typing)?;
        let mut plan = Self { fields: Vec::new(), method: means.direct };
        let mut untypable = String::new();
        let mut reason = "";
        for (text, ending) in split_fields(text) {
            match means.way_for(text) {
                Ok(way) => {
                    plan.method = match way {
                        Way::Clipboard { .. } => TypingMethod::Clipboard,
                        Way::Agent => TypingMethod::Agent,
                        Way::Keys(_) | Way::Unicode => plan.method,
                    };
                    plan.fields.push(Field { text, way, ending });
                }
                Err((characters, why)) => {
                    untypable += &characters;
                    reason = why;
                }
            }
        }
        if untypable.is_empty() {
            return Ok(plan);
        }
        Err(refusal(&untypable, &reason.replace("LAYOUT", means.layout.name.as_str()), typing.is_secret))
    }

    /// How many steps a delay comes between.
    pub fn paced_characters(&self) -> usize {
        let steps = |field: &Field<'_>| match field.way {
            Way::Clipboard { .. } => 0,
            _ => field.text.chars().count(),
        };
        self.fields.iter().map(|field| steps(field) + usize::from(field.ending.is_some())).sum()
    }
}

fn split_fields(mut text: &str) -> Vec<(&str, Option<(Scancode, usize)>)> {
    let mut fields = Vec::new();
    while let Some(end) = text.find(['\n', '\r', '\t']) {
        let (key, length) = match &text.as_bytes()[end..] {
            [b'\t', ..] => (Scancode::TAB, 1),
            [b'\r', b'\n', ..] => (Scancode::ENTER, 2),
            _ => (Scancode::ENTER, 1),
        };
        fields.push((&text[..end], Some((key, length))));
        text = &text[end + length..];
    }
    fields.push((text, None));
    fields
}

impl<'a> Means<'a> {
    fn new(connection: &'a Connection, keymap: Option<&'a Keymap>, typing: Typing<'a>) -> Result<Self> {
        let unsupported =
            |why| Err(Error::new(ErrorCode::Unsupported, why).with_hint("Leave the method to the session"));
        let direct = match typing.method {
            Some(TypingMethod::Unicode) if !connection.server.honours_unicode() => {
                return unsupported("this server drops Unicode key events, or has none");
            }
            Some(TypingMethod::Agent) if !keymap.is_some_and(|keymap| keymap.can_enter_text) => {
                return unsupported("no Linux agent of this release is linked");
            }
            Some(method) => method,
            None if connection.server.honours_unicode() => TypingMethod::Unicode,
            None => TypingMethod::Keys,
        };
        Ok(Self { connection, layout: connection.keyboard.lock().layout, keymap, typing, direct })
    }

    fn strokes(&self, character: char) -> Option<&'static [Stroke]> {
        let strokes = self.layout.strokes(character)?;
        if strokes.iter().any(|stroke| self.connection.server.drops_key(stroke.key)) {
            return None;
        }
        self.keymap.is_none_or(|keymap| keymap.agrees_on(self.layout, strokes)).then_some(strokes)
    }

    /// Fails with the characters that cannot be typed, and the reason.
    fn way_for(&self, text: &str) -> Result<Way, (String, &'static str)> {
        let those = |is_bad: &dyn Fn(char) -> bool| text.chars().filter(|c| is_bad(*c)).collect::<String>();
        if text.contains(char::is_control) {
            return Err((those(&char::is_control), "control characters other than tab and line breaks are not text"));
        }
        let all_keys = text.chars().map(|character| self.strokes(character)).collect::<Option<Vec<_>>>();
        let has_agent = self.keymap.is_some_and(|keymap| keymap.can_enter_text);
        let keyless = |why| Err((those(&|character| self.strokes(character).is_none()), why));
        match (self.direct, all_keys) {
            (TypingMethod::Unicode, _) => return Ok(Way::Unicode),
            (_, Some(keys)) if self.direct == TypingMethod::Keys || keys.is_empty() => return Ok(Way::Keys(keys)),
            // What the agent has typed can be read from the keymap for long afterwards.
            (TypingMethod::Agent, _) if self.typing.is_secret => {
                return Err((text.to_owned(), "a secret is never typed by the agent"));
            }
            (TypingMethod::Agent, _) => return Ok(Way::Agent),
            (TypingMethod::Keys, _) if self.typing.method.is_some() => {
                return keyless("the LAYOUT layout has no keys for that, and the chosen method allows nothing else");
            }
            (TypingMethod::Keys, _) if has_agent && !self.typing.is_secret => return Ok(Way::Agent),
            _ => {}
        }

        let is_forced = self.direct == TypingMethod::Clipboard;
        let cannot_carry = |character| !self.connection.server.clipboard_carries(character);
        if self.typing.is_secret && is_forced {
            Err((text.to_owned(), "a secret is never put on the clipboard"))
        } else if self.typing.is_secret {
            keyless("the LAYOUT layout has no keys for that, and a secret is never put on the clipboard")
        } else if !self.connection.clipboard.may_become_ready() && is_forced {
            Err((text.to_owned(), "the session has no clipboard"))
        } else if !self.connection.clipboard.may_become_ready() {
            keyless("the LAYOUT layout has no keys for that, and the session has no clipboard")
        } else if text.contains(cannot_carry) {
            Err((those(&cannot_carry), "the clipboard of xrdp 0.9 carries nothing beyond U+FFFF"))
        } else {
            Ok(Way::Clipboard { lead: self.lead(text) })
        }
    }

    /// The characters up to the first that is wide enough to be seen landing, if they all have keys and more follow.
    fn lead(&self, text: &str) -> Vec<&'static [Stroke]> {
        let length = text.chars().take_while(|character| NARROW.contains(*character)).count() + 1;
        let lead = text.chars().take(length).map(|character| self.strokes(character)).collect::<Option<Vec<_>>>();
        lead.filter(|_| text.chars().count() > length).unwrap_or_default()
    }
}

fn refusal(characters: &str, why: &str, is_secret: bool) -> Error {
    if is_secret {
        return Error::new(ErrorCode::UntypableText, format!("part of the secret cannot be typed: {why}"))
            .with_hint("Nothing was typed. Check keyboard_layout against the remote desktop's");
    }
    let mut seen = std::collections::HashSet::new();
    let characters = characters.chars().filter(|character| seen.insert(*character));
    let characters = characters.take(MAX_LISTED_CHARACTERS).collect::<String>();
    Error::new(ErrorCode::UntypableText, format!("{characters:?} cannot be typed: {why}"))
        .with_detail("characters", characters)
        .with_detail("arrived", 0)
        .with_hint("Nothing was typed. Check keyboard_layout, or on xrdp start the agent, which can type any character")
}
