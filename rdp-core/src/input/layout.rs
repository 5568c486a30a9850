//! Keyboard layouts: which keys give which character. `layouts/README.md` describes the data.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use super::keys::Scancode;
use crate::{Error, Result};

static WINDOWS: LazyLock<Vec<Source>> = LazyLock::new(|| sources(include_str!("layouts/generated/windows.txt")));
static X11: LazyLock<Vec<Source>> = LazyLock::new(|| sources(include_str!("layouts/generated/x11.txt")));

const DEAD: char = '◌';
const NOTHING: char = '∅';
const SPACE: char = '␣';
/// The modifiers that select each of a key's characters.
const LEVELS: [&[Scancode]; 4] = [&[], &[Scancode::SHIFT], &[Scancode::ALT_GR], &[Scancode::ALT_GR, Scancode::SHIFT]];
/// Scancodes from here on are keys that only some keyboards have, and that not every server passes on.
const FIRST_EXTRA_KEY: u16 = 0x56;

/// One layout's part of a data file. It is parsed when it is first used, once for the process.
struct Source {
    /// The input locale identifier that the server is told ([MS-RDPBCGR] 2.2.1.3.2).
    id: u32,
    /// The name that we report comes first.
    names: Vec<&'static str>,
    lines: &'static str,
    parsed: OnceLock<Layout>,
}

fn sources(file: &'static str) -> Vec<Source> {
    let source = |section: &'static str| {
        let (heading, lines) = section.split_once('\n')?;
        let mut words = heading.split_whitespace();
        let id = u32::from_str_radix(words.next()?, 16).ok()?;
        Some(Source { id, names: words.collect(), lines, parsed: OnceLock::new() })
    };
    file.split("\nlayout ").skip(1).filter_map(source).collect()
}

/// A layout that we have data for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LayoutName(usize);

impl LayoutName {
    pub const US: Self = Self(0);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..X11.len()).map(Self)
    }

    /// Also takes xkb's own way of naming a variant, as in `us(dvorak)`.
    pub fn parse(name: &str) -> Result<Self> {
        let wanted = name.trim().trim_end_matches(')').to_lowercase().replace(['_', '('], "-");
        Self::all().find(|known| X11[known.0].names.contains(&wanted.as_str())).ok_or_else(|| {
            let known = Self::all().map(Self::as_str).collect::<Vec<_>>().join(", ");
            Error::invalid(format!("there is no keyboard layout {name:?}")).with_hint(format!("Use one of {known}"))
        })
    }

    pub fn as_str(self) -> &'static str {
        X11[self.0].names[0]
    }

    pub fn id(self) -> u32 {
        X11[self.0].id
    }
}

/// A key, with the level that selects one of its characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stroke {
    pub key: Scancode,
    level: u8,
}

impl Stroke {
    pub fn shifted(key: Scancode) -> Self {
        Self { key, level: 1 }
    }

    /// The same key with Shift the other way.
    pub fn with_shift_toggled(self) -> Self {
        Self { level: self.level ^ 1, ..self }
    }

    /// The modifiers and then the key, in the order in which they go down.
    pub fn keys(self) -> Vec<Scancode> {
        [LEVELS[usize::from(self.level)], &[self.key]].concat()
    }
}

impl From<Scancode> for Stroke {
    fn from(key: Scancode) -> Self {
        Self { key, level: 0 }
    }
}

/// What a stroke gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Symbol {
    Character(char),
    /// A dead key, by its accent.
    Dead(char),
}

pub(crate) struct Layout {
    pub name: LayoutName,
    symbols: HashMap<Stroke, Symbol>,
    /// By the dead key's accent and the character that follows it.
    compositions: HashMap<(char, char), char>,
    /// One stroke, or a dead key and then a stroke.
    strokes: HashMap<char, Vec<Stroke>>,
}

impl Layout {
    /// Windows and X11 differ in details, such as which keys are dead.
    pub fn load(name: LayoutName, is_windows: bool) -> &'static Self {
        let source = if is_windows { &WINDOWS[name.0] } else { &X11[name.0] };
        source.parsed.get_or_init(|| Self::parse(name, source.lines))
    }

    fn parse(name: LayoutName, lines: &str) -> Self {
        let (mut symbols, compositions) = parse_lines(lines);

        // Where there are several ways to a character, the plainest one wins.
        symbols.sort_by_key(|(stroke, _)| (stroke.key.0 >= FIRST_EXTRA_KEY, stroke.level));
        let stroke_for = |wanted| symbols.iter().find(|(_, symbol)| *symbol == wanted).map(|(stroke, _)| *stroke);
        let mut strokes = HashMap::new();
        for (stroke, symbol) in &symbols {
            if let Symbol::Character(character) = symbol {
                strokes.entry(*character).or_insert(vec![*stroke]);
            }
        }
        for ((accent, base), composed) in &compositions {
            if let Some(dead_key) = stroke_for(Symbol::Dead(*accent))
                && let Some(key) = stroke_for(Symbol::Character(*base))
            {
                strokes.entry(*composed).or_insert(vec![dead_key, key]);
            }
        }
        Self { name, symbols: HashMap::from_iter(symbols), compositions: HashMap::from_iter(compositions), strokes }
    }

    /// The strokes that give a character.
    pub fn strokes(&self, character: char) -> Option<&[Stroke]> {
        self.strokes.get(&character).map(Vec::as_slice)
    }

    pub fn symbol(&self, stroke: Stroke) -> Option<Symbol> {
        self.symbols.get(&stroke).copied()
    }

    /// Whether Shift and Caps Lock each change only the case of what the stroke gives.
    pub fn is_letter(&self, stroke: Stroke) -> bool {
        match [stroke, stroke.with_shift_toggled()].map(|stroke| self.symbol(stroke)) {
            [Some(Symbol::Character(one)), Some(Symbol::Character(other))] => {
                one != other && one.to_lowercase().eq(other.to_lowercase())
            }
            _ => false,
        }
    }

    /// The text that strokes give on this layout. They may have been chosen for another.
    pub fn text_of(&self, strokes: &[Stroke]) -> String {
        let mut text = String::new();
        let mut pending_accent = None;
        for symbol in strokes.iter().filter_map(|stroke| self.symbol(*stroke)) {
            match (pending_accent.take(), symbol) {
                (None, Symbol::Character(character)) => text.push(character),
                (None, Symbol::Dead(accent)) => pending_accent = Some(accent),
                (Some(accent), Symbol::Character(next) | Symbol::Dead(next)) => {
                    match self.compositions.get(&(accent, next)) {
                        Some(composed) => text.push(*composed),
                        None => text.extend([accent, next]),
                    }
                }
            }
        }
        text
    }
}

/// A dead key's accent with the character that follows it, and the character that they make.
type Composition = ((char, char), char);

fn parse_lines(lines: &str) -> (Vec<(Stroke, Symbol)>, Vec<Composition>) {
    let mut symbols = vec![(Stroke::from(Scancode::SPACE), Symbol::Character(' '))];
    let mut compositions = Vec::new();
    for line in lines.lines() {
        let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
        let words = rest.split_whitespace().map(|word| word.chars().collect::<Vec<_>>());
        if let Ok(code) = u16::from_str_radix(first, 16) {
            // A key's line, such as `10 q Q @`.
            for (level, word) in (0..).zip(words) {
                let stroke = Stroke { key: Scancode(code), level };
                match word[..] {
                    [DEAD, accent] => symbols.push((stroke, Symbol::Dead(accent))),
                    [character] if character != NOTHING => symbols.push((stroke, Symbol::Character(character))),
                    _ => {}
                }
            }
        } else if let Some(accent) = first.chars().nth(1) {
            // A dead key's line, such as `◌^ ␣^ aâ`.
            for pair in words {
                let base = if pair[0] == SPACE { ' ' } else { pair[0] };
                compositions.push(((accent, base), pair[1]));
            }
        }
    }
    (symbols, compositions)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_files_have_the_same_layouts() {
        let names = |sources: &[Source]| sources.iter().map(|source| source.names.clone()).collect::<Vec<_>>();
        assert_eq!(names(&WINDOWS), names(&X11));
        assert!(X11.len() >= 30);
        assert_eq!(LayoutName::parse("US(dvorak)").unwrap().id(), 0x10409);
    }

    #[test]
    fn common_latin_layouts_reach_all_of_ascii() {
        for name in ["us", "uk", "de", "fr", "es", "ch", "se", "br", "pl", "us-dvorak", "us-intl"] {
            for is_windows in [true, false] {
                let layout = Layout::load(LayoutName::parse(name).unwrap(), is_windows);
                let missing = (' '..='~').filter(|c| layout.strokes(*c).is_none()).collect::<String>();
                assert_eq!(missing, "", "{name}");
            }
        }
    }

    #[test]
    fn the_strokes_for_a_character_give_that_character() {
        for layout in LayoutName::all().flat_map(|name| [true, false].map(|on_windows| Layout::load(name, on_windows)))
        {
            for (character, strokes) in &layout.strokes {
                assert_eq!(layout.text_of(strokes), character.to_string(), "{}", layout.name.as_str());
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
