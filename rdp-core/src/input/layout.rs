//! Keyboard layouts: which keys give which character. The data is in `layouts/`.

use std::collections::{BTreeMap, HashMap};

use unicode_normalization::char::compose;

use super::keys::Scancode;
use crate::{Error, Result};

struct Source {
    /// The name that we report comes first.
    names: &'static [&'static str],
    /// The input locale identifier that the server is told ([MS-RDPBCGR] 2.2.1.3.2).
    id: u32,
    keys: &'static str,
}

const SOURCES: &[Source] = &[
    Source { names: &["us", "en-us", "en"], id: 0x409, keys: include_str!("layouts/us.txt") },
    Source { names: &["uk", "gb", "en-gb"], id: 0x809, keys: include_str!("layouts/uk.txt") },
    Source { names: &["de", "de-de", "german"], id: 0x407, keys: include_str!("layouts/de.txt") },
    Source { names: &["fr", "fr-fr", "french"], id: 0x40c, keys: include_str!("layouts/fr.txt") },
    Source { names: &["es", "es-es", "spanish"], id: 0x40a, keys: include_str!("layouts/es.txt") },
    Source { names: &["ru", "ru-ru", "russian"], id: 0x419, keys: include_str!("layouts/ru.txt") },
];

/// Each dead key with the combining mark that it adds.
const ACCENTS: [(char, char); 5] =
    [('`', '\u{300}'), ('´', '\u{301}'), ('^', '\u{302}'), ('~', '\u{303}'), ('¨', '\u{308}')];

/// A layout that we have data for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayoutName(usize);

impl LayoutName {
    pub const US: Self = Self(0);

    pub fn parse(name: &str) -> Result<Self> {
        let wanted = name.trim().to_lowercase().replace('_', "-");
        SOURCES.iter().position(|source| source.names.contains(&wanted.as_str())).map(Self).ok_or_else(|| {
            let known = SOURCES.iter().map(|source| source.names[0]).collect::<Vec<_>>().join(", ");
            Error::invalid(format!("there is no keyboard layout {name:?}")).with_hint(format!("Use one of {known}"))
        })
    }

    pub fn as_str(self) -> &'static str {
        SOURCES[self.0].names[0]
    }

    pub fn id(self) -> u32 {
        SOURCES[self.0].id
    }
}

/// A key, with the modifier that selects one of its characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stroke {
    pub modifier: Option<Scancode>,
    pub key: Scancode,
}

impl From<Scancode> for Stroke {
    fn from(key: Scancode) -> Self {
        Self { modifier: None, key }
    }
}

pub(crate) struct Layout {
    pub name: LayoutName,
    /// One stroke, or a dead key and then a stroke.
    strokes: HashMap<char, Vec<Stroke>>,
}

impl Layout {
    /// Windows and X11 disagree on which keys are dead.
    pub fn load(name: LayoutName, is_windows: bool) -> Self {
        let mut keys = BTreeMap::new();
        read_keys(SOURCES[name.0].keys, if is_windows { "windows" } else { "x11" }, &mut keys);

        let mut strokes = HashMap::from([(' ', vec![Scancode::SPACE.into()])]);
        let mut dead = Vec::new();
        for (code, levels) in keys {
            for (level, modifier) in levels.into_iter().zip([None, Some(Scancode::SHIFT), Some(Scancode::ALT_GR)]) {
                let stroke = Stroke { modifier, key: Scancode(code) };
                match level.chars().collect::<Vec<_>>()[..] {
                    ['◌', accent] => dead.push((accent, stroke)),
                    [character] if character != '∅' => _ = strokes.entry(character).or_insert(vec![stroke]),
                    _ => {}
                }
            }
        }

        let letters = strokes.iter().filter(|(c, _)| c.is_ascii_alphabetic()).map(|(c, s)| (*c, s[0]));
        let letters = letters.collect::<Vec<_>>();
        for (accent, dead_key) in dead {
            // After a dead key, X11 turns Space into ' and " where Windows gives ´ and ¨.
            if is_windows || accent.is_ascii() {
                strokes.entry(accent).or_insert(vec![dead_key, Scancode::SPACE.into()]);
            }
            let mark = ACCENTS.iter().find(|(key, _)| *key == accent).map(|(_, mark)| *mark);
            for (letter, stroke) in &letters {
                // Windows' dead keys compose only what Latin-1 has.
                if let Some(composed) = mark.and_then(|mark| compose(*letter, mark)).filter(|c| *c <= 'ÿ') {
                    strokes.entry(composed).or_insert(vec![dead_key, *stroke]);
                }
            }
        }
        Self { name, strokes }
    }

    pub fn strokes(&self, character: char) -> Option<&[Stroke]> {
        self.strokes.get(&character).map(Vec::as_slice)
    }
}

fn read_keys(text: &'static str, platform: &str, keys: &mut BTreeMap<u16, Vec<&'static str>>) {
    for line in text.lines() {
        let mut words = line.strip_prefix(platform).unwrap_or(line).split_whitespace();
        match words.next().map(|word| (word, u16::from_str_radix(word, 16))) {
            Some(("include", _)) => read_keys(SOURCES[LayoutName::US.0].keys, platform, keys),
            Some((_, Ok(code))) => _ = keys.insert(code, words.collect()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn latin_layouts_reach_all_of_ascii() {
        for name in ["us", "uk", "de", "fr", "es"] {
            for is_windows in [true, false] {
                let layout = Layout::load(LayoutName::parse(name).unwrap(), is_windows);
                let missing = (' '..='~').filter(|c| layout.strokes(*c).is_none()).collect::<String>();
                assert_eq!(missing, "", "{name}");
            }
        }
    }

    #[test]
    fn a_key_can_be_dead_on_windows_only() {
        let french = LayoutName::parse("fr_FR").unwrap();
        assert_eq!(Layout::load(french, true).strokes('~').unwrap().len(), 2);
        assert_eq!(Layout::load(french, false).strokes('~').unwrap().len(), 1);
    }
}
