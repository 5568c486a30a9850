//! Telling which typed texts are secrets, and naming them.
//!
//! An empty password field looks like any other, and a terminal's prompt shows nothing at all. So a text is written into
//! a script only if it was seen on the screen.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher as _, RandomState};

use rdp_ocr::Line;
use rdp_ocr::controls::{Control, Kind, Value};

use crate::ocr::controls::hides_its_text;
use crate::session::redaction::normalized;

/// A field may be too narrow for more, or the screen may lag behind the keys.
const ENOUGH_CHARACTERS: usize = 10;

#[derive(Clone, Default)]
pub(super) struct SecretNames {
    /// The same text gets the same name. It is known only by a hash whose key is never stored.
    by_hash: HashMap<u64, String>,
    key: RandomState,
}

impl SecretNames {
    pub fn name_for(&mut self, text: &str, label: &str, taken: &BTreeSet<String>) -> String {
        let words = label.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let stem = match words.collect::<Vec<_>>().join("_").to_lowercase() {
            stem if stem.is_empty() || !label.is_ascii() => "password".to_owned(),
            stem => stem,
        };
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let free = [stem.clone()].into_iter().chain(numbered).find(|name| !taken.contains(name)).unwrap_or_default();
        self.by_hash.entry(self.key.hash_one(text)).or_insert(free).clone()
    }
}

pub(super) fn value_of(control: &Control) -> Option<&Line> {
    if let Value::Text(line) | Value::Part(line) = &control.value { Some(line) } else { None }
}

pub(super) fn is_password(control: &Control) -> bool {
    control.kind == Kind::Field && hides_its_text(control)
}

/// Whether a line has most of a text in it.
pub(super) fn shows(line: &Line, text: &str) -> bool {
    let read = normalized(&line.text());
    let typed = normalized(text);
    let enough = (typed.len() * 3).div_ceil(5).clamp(3, ENOUGH_CHARACTERS).min(typed.len()).max(1);
    typed.windows(enough).any(|part| read.windows(enough).any(|own| own == part))
}
