//! Controls that were found in the pixels, in the terms of the accessibility tree.

use std::sync::Arc;

use rdp_agent_protocol::ui::{ElementState, Role};
use rdp_ocr::controls::{Control, Kind, Value};
use rdp_ocr::{Cancel, Line};

use super::pattern::whole_line;
use super::reading::{ReadsText, picture};
use crate::found::{Drawn, Element, Target};
use crate::{Frame, Rect, Result};

/// A field's value can stand this far above or below its label.
const AROUND_A_LABEL: u32 = 160;

/// The controls that reach into the rows of an area, with the texts that they need.
pub(crate) fn controls_at(reader: &dyn ReadsText, frame: &Frame, area: Rect, cancel: &Cancel) -> Result<Vec<Control>> {
    let band = Rect::spanning(frame.bounds().columns(), area.grown(AROUND_A_LABEL).rows()).clipped_to(frame.bounds());
    let lines = reader.read(frame, band, cancel)?;
    reader.controls(frame, &lines, area.clipped_to(frame.bounds()), cancel)
}

/// The windows that a frame shows, each with the others that lie over it.
pub(crate) struct Windows(Vec<(Rect, Vec<Rect>)>);

impl Windows {
    pub fn of(frame: &Frame, controls: &[Control]) -> Result<Self> {
        let picture = picture(frame)?;
        let areas = controls.iter().filter(|control| control.kind == Kind::Window).map(|window| window.area);
        let covering =
            |lower: Rect| areas.clone().filter(|upper| rdp_ocr::controls::covers(&picture, *upper, lower)).collect();
        Ok(Self(areas.clone().map(|area| (area, covering(area))).collect()))
    }

    /// The window in which the middle of an area is seen.
    pub fn at(&self, area: Rect) -> Option<Rect> {
        let shows_it = |(own, covers): &&(Rect, Vec<Rect>)| {
            own.contains(area.center()) && !covers.iter().any(|cover| cover.contains(area.center()))
        };
        self.0.iter().filter(shows_it).map(|(own, _)| *own).min_by_key(|own| own.width * own.height)
    }

    /// The windows that lie over one. Any may lie over a window that was not found, such as one that fills the screen.
    pub fn over(&self, window: Option<Rect>) -> Vec<Rect> {
        window.map_or_else(|| self.0.iter().map(|(own, _)| *own).collect(), |window| self.covering(window))
    }

    pub fn covering(&self, window: Rect) -> Vec<Rect> {
        self.0.iter().filter(|(own, _)| *own == window).flat_map(|(_, covers)| covers).copied().collect()
    }
}

pub(crate) fn role_of(kind: Kind) -> Role {
    match kind {
        Kind::Text => Role::Text,
        Kind::Button | Kind::Expander => Role::Button,
        Kind::Field => Role::Edit,
        Kind::DropDown => Role::ComboBox,
        Kind::CheckBox => Role::CheckBox,
        Kind::RadioButton => Role::RadioButton,
        Kind::Tab => Role::Tab,
        Kind::MenuItem => Role::MenuItem,
        Kind::ListItem => Role::ListItem,
        Kind::TreeItem => Role::TreeItem,
        Kind::Heading => Role::ColumnHeader,
        Kind::ScrollBar => Role::ScrollBar,
        Kind::Window => Role::Window,
        Kind::Icon => Role::Image,
    }
}

pub(crate) fn is_row(kind: Kind) -> bool {
    matches!(kind, Kind::ListItem | Kind::TreeItem | Kind::MenuItem)
}

/// A field, or a drop-down list that may have one.
pub(crate) fn takes_text(control: &Control) -> bool {
    control.kind == Kind::Field || (control.kind == Kind::DropDown && control.states.is_editable != Some(false))
}

/// Whether it shows dots in place of its text.
pub(crate) fn hides_its_text(control: &Control) -> bool {
    let is_dots = |line: &Line| line.text().chars().all(|character| "•●*·.".contains(character));
    control.states.is_password == Some(true)
        || matches!(&control.value, Value::Text(line) | Value::Part(line) if is_dots(line))
}

/// Whether a control may have this role in the tree. Several roles look the same.
pub(crate) fn may_have_role(kind: Kind, role: Role) -> bool {
    match role {
        Role::Dialog => kind == Kind::Window,
        Role::Spinner => kind == Kind::Field,
        Role::Table => kind == Kind::Heading,
        Role::Link => kind == Kind::Text,
        Role::MenuItem => is_row(kind) || kind == Kind::Tab,
        Role::ListItem | Role::TreeItem | Role::Row | Role::Cell => is_row(kind),
        _ => role == role_of(kind),
    }
}

/// A label without the colon after it, or the star of a field that is required.
pub(crate) fn bare_label(label: &Line) -> Line {
    let is_text = |at: &usize| !" :*".contains(label.glyphs[*at].character);
    let all = 0..label.glyphs.len();
    let text = all.clone().find(is_text).zip(all.clone().rfind(is_text));
    text.and_then(|(first, last)| label.part(first..last + 1)).unwrap_or_else(|| label.clone())
}

pub(crate) fn as_element(control: &Control) -> Element {
    use ElementState::*;
    let own = control.states;
    let mut states = vec![Visible];
    let mut unknown = Vec::new();
    let mut tell = |is_so: Option<bool>, state: ElementState, opposite: Option<ElementState>| match is_so {
        Some(true) => states.push(state),
        Some(false) => states.extend(opposite),
        None => unknown.extend([state].into_iter().chain(opposite)),
    };
    tell(own.is_disabled, Disabled, Some(Enabled));
    tell(own.is_focused, Focused, None);
    tell(own.is_selected, Selected, Some(Unselected));
    tell(own.is_expanded, Expanded, Some(Collapsed));
    tell(own.is_checked, Checked, (own.is_mixed != Some(true)).then_some(Unchecked));
    tell(if control.kind == Kind::RadioButton { Some(false) } else { own.is_mixed }, Mixed, None);
    tell(own.is_password, Password, None);
    tell(Some(matches!(control.value, Value::Part(_))), Truncated, None);
    unknown.extend([Editable, ReadOnly, Multiline]);
    let value = match &control.value {
        Value::Unknown => None,
        Value::Empty => Some(String::new()),
        Value::Text(line) | Value::Part(line) => Some(line.text()),
    };
    Element {
        reference: String::new(),
        role: role_of(control.kind),
        name: control.name(),
        value,
        id: None,
        class_name: None,
        states,
        unknown_states: unknown,
        bounds: Some(control.area),
        depth: 0,
        omitted: 0,
    }
}

/// `covers` are the windows that lie over it, if it is one.
pub(crate) fn as_target(control: Control, covers: Vec<Rect>) -> Target {
    let mut target = match &control.label {
        Some(label) => Target::from(whole_line(label)),
        None => Target::in_pixels(control.area),
    };
    if control.kind != Kind::Text {
        target.bounds = Some(control.area);
        target.control = Some(as_element(&control));
    }
    target.drawn = Some(Arc::new(Drawn { control, covers }));
    target
}
