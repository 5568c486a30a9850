//! Descriptions of elements and windows, already parsed.

use rdp_types::anchor::Relation;
use serde::{Deserialize, Serialize};

use super::{Area, Node, Role, States};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Query {
    /// The query as its author wrote it, for messages.
    pub label: String,
    pub window: WindowQuery,
    /// Each is looked for inside what the one before it matched. Only the first can be a ref.
    pub parts: Vec<Part>,
    pub region: Option<Area>,
    pub anchors: Vec<(Relation, Anchor)>,
    pub max_distance: Option<u32>,
    pub index: Option<usize>,
    pub hidden: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WindowQuery {
    pub label: String,
    /// Without one, and without anything else, it means every window.
    pub part: Option<Part>,
    pub pid: Option<u32>,
    pub program: Option<String>,
    /// Only windows of this process and of those that it started.
    pub started_by: Option<u32>,
    /// A list also has menus, tooltips and notifications.
    #[serde(default)]
    pub with_popups: bool,
    pub index: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub number: Option<u64>,
    pub id: Option<String>,
    pub class_name: Option<String>,
    pub name: Option<Name>,
    pub role: Option<Role>,
    pub states: States,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Name {
    Exact(String),
    Wildcard(String),
    /// A table's cell, by its row, which is counted from 0 and below the headings.
    Cell {
        row: u32,
        column: Column,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Column {
    /// Counted from 0.
    Index(u32),
    Heading(String),
}

/// The row and the column of an address such as `B3`, both counted from 0.
pub fn cell_address(address: &str) -> Option<(u32, u32)> {
    let first_digit = address.find(|character: char| character.is_ascii_digit())?;
    let (letters, digits) = address.split_at(first_digit);
    let are_letters = (1..=3).contains(&letters.len()) && letters.bytes().all(|letter| letter.is_ascii_uppercase());
    if !are_letters || digits.starts_with('0') {
        return None;
    }
    // A is 1, Z is 26, and AA is 27.
    let column = letters.bytes().fold(0, |column, letter| 26 * column + u32::from(letter - b'A') + 1);
    let row = digits.parse::<u32>().ok()?;
    Some((row - 1, column - 1))
}

/// What a match is placed by. An agent that is too old for a place cannot decode it, and so never ignores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Anchor {
    /// The element that shows this text.
    Text(String),
    /// Something that the client has found, with its ref if it is an element.
    Place { bounds: Area, number: Option<u64> },
}

/// The words of a name, without what nobody can see or type: odd spaces, direction marks, and a label's colon.
pub fn fold(name: &str) -> String {
    let is_seen = |c: &char| !matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}');
    let seen = name.chars().filter(is_seen).collect::<String>().replace('…', "...");
    let words = seen.split_whitespace().collect::<Vec<_>>().join(" ");
    match words.strip_suffix(':') {
        Some(label) if !label.is_empty() => label.trim_end().to_owned(),
        _ => words,
    }
}

impl Part {
    /// Whether everything but the ref agrees.
    pub fn describes(&self, node: &Node) -> bool {
        self.role.is_none_or(|role| role == node.role)
            && node.states.has_all(self.states)
            && self.id.as_ref().is_none_or(|id| *id == node.id)
            && self.class_name.as_ref().is_none_or(|class| class.eq_ignore_ascii_case(&node.class_name))
            && self.name.as_ref().is_none_or(|name| name.matches(&node.name))
    }
}

impl Name {
    pub fn matches(&self, name: &str) -> bool {
        let letters = |text: &str| fold(text).to_lowercase().chars().collect::<Vec<_>>();
        match self {
            Self::Exact(wanted) => fold(wanted) == fold(name),
            Self::Wildcard(pattern) => matches_wildcard(&letters(pattern), &letters(name)),
            Self::Cell { .. } => false,
        }
    }
}

/// Only the last star is ever tried again, which keeps this quadratic at worst.
fn matches_wildcard(pattern: &[char], text: &[char]) -> bool {
    let mut in_pattern = 0;
    let mut in_text = 0;
    // Where the pattern goes on after the last star, and where in the text that star's match ends.
    let mut star = None;
    while in_text < text.len() {
        match (pattern.get(in_pattern), &mut star) {
            (Some('*'), _) => {
                in_pattern += 1;
                star = Some((in_pattern, in_text));
            }
            (Some(letter), _) if *letter == '?' || *letter == text[in_text] => {
                in_pattern += 1;
                in_text += 1;
            }
            (_, Some((after_star, star_end))) => {
                *star_end += 1;
                in_pattern = *after_star;
                in_text = *star_end;
            }
            (_, None) => return false,
        }
    }
    pattern[in_pattern..].iter().all(|letter| *letter == '*')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_as_people_read_them() {
        let exact = |wanted: &str, name| Name::Exact(wanted.to_owned()).matches(name);
        assert!(exact("Save as...", "\u{200e}Save\u{a0} as…") && exact("Nom", "Nom\u{202f}:") && exact(":", ":"));
        assert!(!exact("Post", "post") && !exact("Post", "Post and close") && !exact("", ":"));
    }

    #[test]
    fn an_address_is_letters_and_a_number_from_one() {
        let addresses = ["A1", "B3", "AA10", "XFD1048576"].map(cell_address);
        assert_eq!(addresses, [(0, 0), (2, 1), (9, 26), (1_048_575, 16_383)].map(Some));
        for name in ["A0", "A", "3", "b3", "ABCD1", "A1x", "A99999999999", "Ä1"] {
            assert_eq!(cell_address(name), None, "{name}");
        }
    }

    #[test]
    fn wildcards_cover_the_whole_name_and_ignore_case() {
        let wild = |pattern: &str, name| Name::Wildcard(pattern.to_owned()).matches(name);
        assert!(wild("*notepad*", "a - Notepad") && wild("ü?er*", "Über") && wild("*", "") && wild("*ab", "aab"));
        assert!(!wild("Post", "Posted") && !wild("?", "") && !wild("*a*b", "ba"));
    }
}
