//! The one table of key names, and chords written with them.

use super::layout::{Layout, LayoutName, Stroke};
use crate::{Error, Result};

const MAX_CHORD_KEYS: usize = 8;
const MAX_CHORD_BYTES: usize = 256;

pub(super) const EXTENDED_PREFIX: u8 = 0xe0;
pub(super) const PAUSE_PREFIX: u8 = 0xe1;

/// A set 1 scancode, with its 0xE0 or 0xE1 prefix in the high byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scancode(pub u16);

impl Scancode {
    pub const BACKSPACE: Self = Self(0x0e);
    pub const TAB: Self = Self(0x0f);
    pub const ENTER: Self = Self(0x1c);
    pub const CTRL: Self = Self(0x1d);
    pub const SHIFT: Self = Self(0x2a);
    pub const ALT: Self = Self(0x38);
    pub const SPACE: Self = Self(0x39);
    pub const CAPS_LOCK: Self = Self(0x3a);
    pub const NUM_LOCK: Self = Self(0x45);
    pub const SCROLL_LOCK: Self = Self(0x46);
    pub const YEN: Self = Self(0x7d);
    pub const RIGHT_CTRL: Self = Self(0xe01d);
    pub const ALT_GR: Self = Self(0xe038);
    pub const WIN: Self = Self(0xe05b);
    pub const RIGHT_WIN: Self = Self(0xe05c);
    pub const PAUSE: Self = Self(0xe11d);

    /// Every key that a client can hold down.
    pub fn all() -> impl Iterator<Item = Self> {
        let standard = 0x01..=0x58;
        let f13_to_f23 = 0x64..=0x6e;
        let ro_f24_and_yen = [0x73, 0x76, 0x7d];
        let extended = KEY_NAMES.iter().map(|(code, _)| *code).filter(|code| code >> 8 == u16::from(EXTENDED_PREFIX));
        standard.chain(f13_to_f23).chain(ro_f24_and_yen).chain(extended).map(Self)
    }

    /// Ctrl, Alt or Win: a key that makes the others a shortcut.
    fn is_command(self) -> bool {
        matches!(self, Self::CTRL | Self::RIGHT_CTRL | Self::ALT | Self::WIN | Self::RIGHT_WIN)
    }
}

/// Keys at fixed places. Our name comes first, then xdotool's and browsers'. Case, `_` and `-` are ignored.
pub const KEY_NAMES: &[(u16, &[&str])] = &[
    (0x1d, &["ctrl", "control", "controll", "controlleft", "lctrl", "leftctrl", "ctrlleft"]),
    (0xe01d, &["rctrl", "controlr", "controlright", "rightctrl", "ctrlright"]),
    (0x2a, &["shift", "shiftl", "shiftleft", "lshift", "leftshift"]),
    (0x36, &["rshift", "shiftr", "shiftright", "rightshift"]),
    (0x38, &["alt", "altl", "altleft", "lalt", "leftalt", "option"]),
    (0xe038, &["altgr", "altr", "altright", "ralt", "rightalt", "altgraph", "isolevel3shift"]),
    (0xe05b, &["win", "windows", "super", "superl", "meta", "metal", "metaleft", "lwin", "cmd", "command", "os"]),
    (0xe05c, &["rwin", "superr", "metar", "metaright"]),
    (0xe05d, &["menu", "apps", "contextmenu"]),
    (0x01, &["escape", "esc"]),
    (0x0e, &["backspace"]),
    (0x0f, &["tab"]),
    (0x1c, &["enter", "return"]),
    (0x39, &["space", "spacebar"]),
    (0x3a, &["capslock"]),
    (0x45, &["numlock"]),
    (0x46, &["scrolllock"]),
    (0xe037, &["printscreen", "print", "prtsc"]),
    (0xe11d, &["pause"]),
    (0xe046, &["break"]),
    (0xe052, &["insert", "ins"]),
    (0xe053, &["delete", "del"]),
    (0xe047, &["home"]),
    (0xe04f, &["end"]),
    (0xe049, &["pageup", "pgup", "prior"]),
    (0xe051, &["pagedown", "pgdn", "next"]),
    (0xe048, &["up", "arrowup"]),
    (0xe050, &["down", "arrowdown"]),
    (0xe04b, &["left", "arrowleft"]),
    (0xe04d, &["right", "arrowright"]),
    (0x3b, &["f1"]),
    (0x3c, &["f2"]),
    (0x3d, &["f3"]),
    (0x3e, &["f4"]),
    (0x3f, &["f5"]),
    (0x40, &["f6"]),
    (0x41, &["f7"]),
    (0x42, &["f8"]),
    (0x43, &["f9"]),
    (0x44, &["f10"]),
    (0x57, &["f11"]),
    (0x58, &["f12"]),
    (0x64, &["f13"]),
    (0x65, &["f14"]),
    (0x66, &["f15"]),
    (0x67, &["f16"]),
    (0x68, &["f17"]),
    (0x69, &["f18"]),
    (0x6a, &["f19"]),
    (0x6b, &["f20"]),
    (0x6c, &["f21"]),
    (0x6d, &["f22"]),
    (0x6e, &["f23"]),
    (0x76, &["f24"]),
    (0x52, &["numpad0", "kp0", "kpinsert"]),
    (0x4f, &["numpad1", "kp1", "kpend"]),
    (0x50, &["numpad2", "kp2", "kpdown"]),
    (0x51, &["numpad3", "kp3", "kpnext", "kppagedown"]),
    (0x4b, &["numpad4", "kp4", "kpleft"]),
    (0x4c, &["numpad5", "kp5", "kpbegin"]),
    (0x4d, &["numpad6", "kp6", "kpright"]),
    (0x47, &["numpad7", "kp7", "kphome"]),
    (0x48, &["numpad8", "kp8", "kpup"]),
    (0x49, &["numpad9", "kp9", "kpprior", "kppageup"]),
    (0x4e, &["numpadadd", "kpadd"]),
    (0x4a, &["numpadsubtract", "kpsubtract"]),
    (0x37, &["numpadmultiply", "kpmultiply"]),
    (0xe035, &["numpaddivide", "kpdivide"]),
    (0x53, &["numpaddecimal", "kpdecimal", "kpdelete"]),
    (0xe01c, &["numpadenter", "kpenter"]),
    (0x56, &["intlbackslash"]),
    (0xe020, &["volumemute", "audiovolumemute", "xf86audiomute"]),
    (0xe02e, &["volumedown", "audiovolumedown", "xf86audiolowervolume"]),
    (0xe030, &["volumeup", "audiovolumeup", "xf86audioraisevolume"]),
    (0xe022, &["playpause", "mediaplaypause", "xf86audioplay"]),
    (0xe06a, &["browserback", "xf86back"]),
    (0xe069, &["browserforward", "xf86forward"]),
];

/// Names for characters, which the layout then places.
pub const CHARACTER_NAMES: &[(char, &[&str])] = &[
    ('!', &["exclam"]),
    ('"', &["quotedbl"]),
    ('#', &["numbersign"]),
    ('$', &["dollar"]),
    ('%', &["percent"]),
    ('&', &["ampersand"]),
    ('\'', &["apostrophe", "quote"]),
    ('(', &["parenleft"]),
    (')', &["parenright"]),
    ('*', &["asterisk"]),
    ('+', &["plus"]),
    (',', &["comma"]),
    ('-', &["minus"]),
    ('.', &["period"]),
    ('/', &["slash"]),
    (':', &["colon"]),
    (';', &["semicolon"]),
    ('<', &["less"]),
    ('=', &["equal", "equals"]),
    ('>', &["greater"]),
    ('?', &["question"]),
    ('@', &["at"]),
    ('[', &["bracketleft"]),
    ('\\', &["backslash"]),
    (']', &["bracketright"]),
    ('^', &["asciicircum"]),
    ('_', &["underscore"]),
    ('`', &["grave", "backquote"]),
    ('{', &["braceleft"]),
    ('|', &["bar"]),
    ('}', &["braceright"]),
    ('~', &["asciitilde"]),
];

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Fixed(Scancode),
    Character(char),
}

fn key_named(name: &str) -> Option<Key> {
    let single = |text: &str| text.parse::<char>().ok().map(Key::Character);
    let plain = name.to_lowercase().replace(['_', '-', ' '], "");
    let has_name = |names: &[&str]| names.contains(&plain.as_str());
    if let Some(key) = single(name) {
        return Some(key);
    }
    if let Some((code, _)) = KEY_NAMES.iter().find(|(_, names)| has_name(names)) {
        return Some(Key::Fixed(Scancode(*code)));
    }
    if let Some((character, _)) = CHARACTER_NAMES.iter().find(|(_, names)| has_name(names)) {
        return Some(Key::Character(*character));
    }
    // Browsers write `KeyA` and `Digit1`.
    single(plain.strip_prefix("key").or(plain.strip_prefix("digit"))?)
}

/// Splits at each `+` that follows a name, so a `+` where a name is due is the key itself.
fn names_in(chord: &str) -> Option<Vec<&str>> {
    let mut names = Vec::new();
    let mut rest = chord;
    loop {
        // A single space names the space bar.
        if rest != " " {
            rest = rest.trim();
        }
        let first = rest.chars().next()?.len_utf8();
        let Some(plus) = rest[first..].find('+').map(|at| at + first) else {
            names.push(rest);
            return Some(names);
        };
        names.push(rest[..plus].trim_end());
        rest = &rest[plus + 1..];
    }
}

/// The characters that a chord names, whose keys depend on the layout.
pub(super) fn characters_in(chord: &str) -> Vec<char> {
    let mut characters = Vec::new();
    for name in names_in(chord).unwrap_or_default().into_iter().take(MAX_CHORD_KEYS) {
        if let Some(Key::Character(character)) = key_named(name) {
            characters.push(character);
        }
    }
    characters
}

/// Whether a chord is a shortcut, other than those with which a field is edited.
pub(super) fn may_move_the_focus(chord: &str) -> bool {
    const EDITING: [&str; 16] = [
        "a",
        "c",
        "v",
        "x",
        "y",
        "z",
        "home",
        "end",
        "left",
        "right",
        "up",
        "down",
        "insert",
        "delete",
        "backspace",
        "shift",
    ];
    let keys = names_in(chord).unwrap_or_default().into_iter().filter_map(|name| key_named(&name.to_lowercase()));
    let is_ctrl = |key: &Key| matches!(key, Key::Fixed(Scancode::CTRL | Scancode::RIGHT_CTRL));
    let edits = |key: Key| is_ctrl(&key) || EDITING.iter().any(|name| key_named(name) == Some(key));
    keys.clone().any(|key| matches!(key, Key::Fixed(key) if key.is_command())) && !keys.into_iter().all(edits)
}

/// The keys of a chord such as `ctrl+shift+s`, in the order in which they go down.
pub(crate) fn parse_chord(chord: &str, layout: &Layout) -> Result<Vec<Scancode>> {
    Error::check_limit("the length of a chord", chord.len(), MAX_CHORD_BYTES)?;
    let names = names_in(chord).ok_or_else(|| Error::invalid(format!("a key is missing from {chord:?}")))?;
    Error::check_limit("the number of keys in a chord", names.len(), MAX_CHORD_KEYS)?;
    let mut keys = Vec::<Scancode>::new();
    for name in names {
        let stroke = match key_named(name) {
            Some(Key::Fixed(key)) => key.into(),
            Some(Key::Character(character)) => {
                let in_shortcut = keys.iter().any(|key| key.is_command());
                stroke_for(character, in_shortcut, layout)?
            }
            None => {
                return Err(Error::invalid(format!("there is no key named {name:?}"))
                    .with_hint("Join key names with +, as in ctrl+shift+s; use type for text"));
            }
        };
        for key in stroke.keys() {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
    }
    Ok(keys)
}

fn stroke_for(character: char, in_shortcut: bool, layout: &Layout) -> Result<Stroke> {
    // People write Ctrl+S without meaning Shift.
    let character = if in_shortcut { character.to_lowercase().next().unwrap_or(character) } else { character };
    let single = |layout: &Layout| match layout.strokes(character) {
        Some([stroke]) => Some(*stroke),
        _ => None,
    };
    // On a layout without Latin letters, shortcuts sit where the US layout has them.
    let is_latin_shortcut = in_shortcut && layout.strokes('a').is_none();
    let mut stroke = single(layout);
    if stroke.is_none() && is_latin_shortcut {
        stroke = single(Layout::load(LayoutName::US, true));
    }
    stroke.ok_or_else(|| {
        Error::invalid(format!("no single key gives {character:?} on the {} layout", layout.name.as_str()))
            .with_hint("Use type for text")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn codes(chord: &str, layout: &str) -> Result<Vec<u16>> {
        let keys = parse_chord(chord, Layout::load(LayoutName::parse(layout)?, false))?;
        Ok(keys.iter().map(|key| key.0).collect())
    }

    #[test]
    fn chords() {
        for (chord, layout, expected) in [
            ("Ctrl + S", "us", &[0x1d, 0x1f][..]),
            ("ControlLeft+KeyS", "us", &[0x1d, 0x1f]),
            ("A", "us", &[0x2a, 0x1e]),
            ("shift+A", "us", &[0x2a, 0x1e]),
            ("+", "us", &[0x2a, 0x0d]),
            ("ctrl++", "us", &[0x1d, 0x2a, 0x0d]),
            ("ctrl+-", "us", &[0x1d, 0x0c]),
            (" ", "us", &[0x39]),
            ("Page_Down", "us", &[0xe051]),
            ("ctrl+z", "de", &[0x1d, 0x15]),
            ("at", "de", &[0xe038, 0x10]),
            ("ctrl+c", "ru", &[0x1d, 0x2e]),
        ] {
            assert_eq!(codes(chord, layout).unwrap(), expected, "{chord}");
        }
    }

    #[test]
    fn shortcuts_may_move_the_focus_unless_they_edit() {
        for chord in ["ctrl+l", "Ctrl+Shift+S", "alt+a", "win+r", "ctrl+tab"] {
            assert!(may_move_the_focus(chord), "{chord}");
        }
        for chord in ["ctrl+a", "Control+V", "ctrl+shift+home", "shift+tab", "l", "ctrl"] {
            assert!(!may_move_the_focus(chord), "{chord}");
        }
    }

    #[test]
    fn malformed_chords_are_refused() {
        for chord in ["", "ctrl+", "ctrl+nope", "hello", "é", "a+b+c+d+e+f+g+h+i"] {
            assert!(codes(chord, "us").is_err(), "{chord}");
        }
    }

    #[test]
    fn no_name_has_two_meanings() {
        let fixed = KEY_NAMES.iter().flat_map(|(_, names)| *names);
        let names = fixed.chain(CHARACTER_NAMES.iter().flat_map(|(_, names)| *names)).collect::<Vec<_>>();
        assert_eq!(names.iter().collect::<std::collections::HashSet<_>>().len(), names.len());
    }
}
