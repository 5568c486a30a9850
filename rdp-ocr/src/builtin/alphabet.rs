//! The recognizer's classes. Letters that look alike share one, and each word gets its script afterwards.

use std::sync::LazyLock;

use crate::{Pack, UNREAD};

/// The blank of connectionist temporal classification (CTC), which is the first class.
pub(super) const BLANK: char = '\0';
/// Stands between two texts that are side by side.
pub(super) const BREAK: char = '\t';

/// CTC needs a blank between two equal classes, and `ll` can be too narrow for that. So its second letter has a class.
pub(super) const SECOND_L: char = '\u{217c}';

pub(super) static CLASSES: LazyLock<Vec<char>> =
    LazyLock::new(|| [BLANK].into_iter().chain(include_str!("../../weights/classes.txt").chars()).collect());

/// Each of these classes stands for any character of a pack's scripts.
const STAND_INS: [(char, Pack); 3] = [('中', Pack::Standard), ('가', Pack::Korean), ('ก', Pack::Thai)];
/// A few pixels cannot tell these from their plain forms, which are read instead.
const READ_PLAINLY: &str = "‘’‚′“”„‐‑–—−…şţŞŢÐº";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Script {
    Latin,
    Cyrillic,
    Greek,
}

impl Script {
    pub const ALL: [Self; 3] = [Self::Latin, Self::Cyrillic, Self::Greek];

    fn of(letter: char) -> Self {
        match letter {
            '\u{370}'..='\u{3ff}' => Self::Greek,
            '\u{400}'..='\u{4ff}' => Self::Cyrillic,
            _ => Self::Latin,
        }
    }

    /// Its letters that share a class with those of another script, and those classes.
    fn twins(self) -> impl Iterator<Item = (char, char)> {
        let (own, classes) = match self {
            Self::Latin => ("", ""),
            Self::Cyrillic => ("АВЕКМНОРСТХІЈЅЁЇаеорсухіјѕёї", "ABEKMHOPCTXIJSËÏaeopcyxijsëï"),
            Self::Greek => ("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧΪΫοόμκΓΠΦ", "ABEZHIKMNOPTYXÏŸoóµкГПФ"),
        };
        own.chars().zip(classes.chars())
    }

    /// The letter of this script that a class stands for, if it has one.
    pub fn letter(self, class: char) -> Option<char> {
        if Self::of(class) == self {
            return Some(class);
        }
        self.twins().find(|(_, shared)| *shared == class).map(|(own, _)| own)
    }
}

pub(super) fn has(character: char) -> bool {
    let is_twin = Script::of(character).twins().any(|(own, _)| own == character);
    let is_a_class = CLASSES.contains(&character) && !is_foreign(character) && ![BLANK, SECOND_L].contains(&character);
    is_twin || is_a_class || READ_PLAINLY.contains(character)
}

pub(super) fn is_letter(class: char) -> bool {
    class.is_alphabetic() && !is_foreign(class)
}

/// Whether the class stands for a character of another script.
pub(super) fn is_foreign(class: char) -> bool {
    class == UNREAD || pack_of(class).is_some()
}

pub(super) fn pack_of(class: char) -> Option<Pack> {
    STAND_INS.iter().find(|(stand_in, _)| *stand_in == class).map(|(_, pack)| *pack)
}
