//! An element as data, and as a line of text.

use std::fmt;

use rdp_agent_protocol::ui::{Area, ElementState, Node, Role};
use schemars::JsonSchema;
use serde::Serialize;

use super::Refs;
use crate::Rect;
use crate::session::Session;

/// How much of a name or a value a line shows.
const SHOWN_CHARACTERS: usize = 200;

/// A control, as it was when it was read.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Element {
    /// A selector such as `@e5`, which means this element for as long as it exists and never means another. It is
    /// empty for a control that was found in the pixels.
    #[serde(rename = "ref")]
    pub reference: String,
    /// What kind of control it is.
    pub role: Role,
    /// Its own text, or its label's.
    pub name: String,
    /// What a field holds, or where a slider stands. Never a password.
    pub value: Option<String>,
    /// Its automation id or control id, if it has one.
    pub id: Option<String>,
    /// Its window class, if it has one.
    pub class_name: Option<String>,
    /// What is true of it.
    pub states: Vec<ElementState>,
    /// The states of which the pixels do not tell whether it has them. It is empty for an element of the tree.
    pub unknown_states: Vec<ElementState>,
    /// Its box in the desktop's pixels, if it has a place there.
    pub bounds: Option<Rect>,
    /// In a snapshot, how many of the listed elements it is inside.
    pub depth: u32,
    /// In a snapshot, how many elements or rows inside it are left out for depth or for being scrolled away.
    pub omitted: u32,
}

/// A role or a state as JSON has it.
pub(crate) fn spelling(word: &impl Serialize) -> String {
    serde_json::to_value(word).ok().and_then(|word| word.as_str().map(str::to_owned)).unwrap_or_default()
}

impl Element {
    pub(crate) fn new(session: &Session, node: Node) -> Self {
        let non_empty = |text: String| if text.is_empty() { None } else { Some(text) };
        Self {
            reference: session.part::<Refs>().give(node.number),
            role: node.role,
            name: node.name,
            value: node.value,
            id: non_empty(node.id),
            class_name: non_empty(node.class_name),
            states: node.states.iter().collect(),
            unknown_states: Vec::new(),
            bounds: node.area.and_then(Area::on_desktop),
            depth: node.depth,
            omitted: node.omitted,
        }
    }

    /// What it shows: its value, or else its name.
    pub(crate) fn text(&self) -> &str {
        let may_be_empty = self.role.takes_text() || self.role == Role::Cell;
        self.value.as_deref().filter(|value| !value.is_empty() || may_be_empty).unwrap_or(&self.name)
    }

    /// Whether it has the state.
    pub fn is(&self, state: ElementState) -> bool {
        self.states.contains(&state)
    }
}

/// Writes the text as a JSON string, so that remote text cannot fake another line or another attribute.
fn quoted(text: &str) -> String {
    let shown = match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    };
    serde_json::Value::from(shown)
        .to_string()
        .replace('\u{2028}', r"\u2028")
        .replace('\u{2029}', r"\u2029")
        .replace('\u{85}', r"\u0085")
}

/// `Edit "Customer" [ref=e5, id=customer, value="ACME", disabled]`
impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use ElementState::*;
        write!(f, "{:?}", self.role)?;
        if !self.name.is_empty() {
            write!(f, " {}", quoted(&self.name))?;
        }
        let mut attributes = Vec::from_iter(self.reference.strip_prefix('@').map(|number| format!("ref={number}")));
        match &self.id {
            Some(id) if id.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c)) => {
                attributes.push(format!("id={id}"))
            }
            Some(id) => attributes.push(format!("id={}", quoted(id))),
            None => {}
        }
        if let Some(value) = self.value.as_ref().filter(|value| !value.is_empty()) {
            attributes.push(format!("value={}", quoted(value)));
        }
        let goes_without_saying =
            |state: &ElementState| matches!(state, Enabled | Visible | Unselected | Editable | Multiline | Truncated);
        attributes.extend(self.states.iter().filter(|state| !goes_without_saying(state)).map(spelling));
        if self.omitted > 0 {
            attributes.push(format!("{} more inside", self.omitted));
        }
        if attributes.is_empty() { Ok(()) } else { write!(f, " [{}]", attributes.join(", ")) }
    }
}
