//! One vocabulary for the controls of every system.

use serde::{Deserialize, Serialize};

use super::Area;

/// Declares an enum with a list of its variants.
macro_rules! listed {
    ($(#[doc = $summary:literal])+ $name:ident { $(#[doc = $doc:literal] $variant:ident,)* }) => {
        $(#[doc = $summary])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $doc] $variant,)*
        }

        impl $name {
            /// Every one of them.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }
    };
}

listed! {
    /// What kind of control an element is.
    Role {
        /// A top-level window.
        Window,
        /// A dialog or a message box.
        Dialog,
        /// A container that only lays others out.
        Pane,
        /// A container that has a meaning, such as a group box.
        Group,
        /// A push button or a toggle button.
        Button,
        /// A check box or a switch.
        CheckBox,
        /// One of several choices.
        RadioButton,
        /// A field for text, of one line or many.
        Edit,
        /// A page of rich text.
        Document,
        /// A label.
        Text,
        /// A drop-down list.
        ComboBox,
        /// A list.
        List,
        /// An item of a list.
        ListItem,
        /// A table or a grid.
        Table,
        /// A row of a table.
        Row,
        /// A cell of a row.
        Cell,
        /// A column's heading.
        ColumnHeader,
        /// A tree.
        Tree,
        /// An item of a tree.
        TreeItem,
        /// A bar of menus.
        MenuBar,
        /// An open menu.
        Menu,
        /// An entry of a menu or of a menu bar.
        MenuItem,
        /// A set of tabs.
        TabList,
        /// One tab.
        Tab,
        /// A slider.
        Slider,
        /// A number with arrows.
        Spinner,
        /// A scroll bar.
        ScrollBar,
        /// A progress bar.
        ProgressBar,
        /// A hyperlink.
        Link,
        /// A picture or an icon.
        Image,
        /// A tool bar.
        ToolBar,
        /// A status bar.
        StatusBar,
        /// A window's title bar.
        TitleBar,
        /// A tooltip.
        ToolTip,
        /// A dividing line.
        Separator,
        /// A calendar.
        Calendar,
        /// Anything else.
        Custom,
    }
}

impl Role {
    /// Whether a user operates it.
    #[doc(hidden)]
    pub fn is_interactive(self) -> bool {
        use Role::*;
        self.is_row()
            || self.takes_text()
            || matches!(self, Button | CheckBox | RadioButton | List | Table | Cell | ColumnHeader | Tree)
            || matches!(self, MenuItem | Tab | Slider | Link | Calendar)
    }

    #[doc(hidden)]
    pub fn is_row(self) -> bool {
        matches!(self, Self::Row | Self::ListItem | Self::TreeItem)
    }

    #[doc(hidden)]
    pub fn takes_text(self) -> bool {
        matches!(self, Self::Edit | Self::Document | Self::ComboBox | Self::Spinner)
    }
}

// A state's place in this list is its bit on the wire, so new ones go at the end.
listed! {
    /// Something that is true of an element. Of a pair such as `checked` and `unchecked`, an element to which it does
    /// not apply has neither.
    ElementState {
        /// It can be operated.
        Enabled,
        /// It is greyed out.
        Disabled,
        /// It is shown, though perhaps scrolled out of view or behind another window.
        Visible,
        /// It is not shown, as in a closed menu or on another tab.
        Hidden,
        /// It is scrolled out of view.
        Offscreen,
        /// It has the keyboard.
        Focused,
        /// It is selected.
        Selected,
        /// It could be selected, and is not.
        Unselected,
        /// It is on.
        Checked,
        /// It is off.
        Unchecked,
        /// It is neither on nor off.
        Mixed,
        /// It shows what it contains.
        Expanded,
        /// It could show what it contains, and does not.
        Collapsed,
        /// Its text can be changed.
        Editable,
        /// Its text cannot be changed.
        ReadOnly,
        /// It takes several lines.
        Multiline,
        /// It holds a password, so its value is withheld.
        Password,
        /// Only the beginning of its value is given.
        Truncated,
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct States(u32);

impl States {
    fn bit(state: ElementState) -> u32 {
        1 << state as u32
    }

    pub fn has(self, state: ElementState) -> bool {
        self.0 & Self::bit(state) != 0
    }

    pub fn has_all(self, wanted: Self) -> bool {
        self.0 & wanted.0 == wanted.0
    }

    pub fn set(&mut self, state: ElementState, is_so: bool) {
        if is_so {
            self.0 |= Self::bit(state);
        } else {
            self.0 &= !Self::bit(state);
        }
    }

    /// Sets one of a pair, and clears the other.
    pub fn either(&mut self, is_first: bool, first: ElementState, second: ElementState) {
        self.set(first, is_first);
        self.set(second, !is_first);
    }

    pub fn iter(self) -> impl Iterator<Item = ElementState> {
        ElementState::ALL.iter().copied().filter(move |state| self.has(*state))
    }
}

impl FromIterator<ElementState> for States {
    fn from_iter<T: IntoIterator<Item = ElementState>>(states: T) -> Self {
        let mut all = Self::default();
        for state in states {
            all.set(state, true);
        }
        all
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    /// Its ref. No element has 0.
    pub number: u64,
    #[serde(deserialize_with = "known_role")]
    pub role: Role,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub class_name: String,
    pub states: States,
    pub area: Option<Area>,
    pub depth: u32,
    pub omitted: u32,
}

/// A role that a later release added is read as `Custom`.
fn known_role<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Role, D::Error> {
    let value = serde_json::Value::deserialize(deserializer)?;
    Ok(serde_json::from_value(value).unwrap_or(Role::Custom))
}

impl Default for Node {
    fn default() -> Self {
        Self {
            number: 0,
            role: Role::Custom,
            name: String::new(),
            value: None,
            id: String::new(),
            class_name: String::new(),
            states: States::default(),
            area: None,
            depth: 0,
            omitted: 0,
        }
    }
}

impl Node {
    pub fn is(&self, state: ElementState) -> bool {
        self.states.has(state)
    }

    /// What it shows.
    pub fn text(&self) -> &str {
        // A grid names its cells after their places, so an empty value is what such a cell shows.
        let may_be_empty = self.role.takes_text() || self.role == Role::Cell;
        match &self.value {
            Some(value) if !value.is_empty() || may_be_empty => value,
            _ => &self.name,
        }
    }

    /// Keeps at most so many bytes of the value, and of each other text.
    pub fn cut(&mut self, value_bytes: usize, other_bytes: usize) {
        if let Some(value) = self.value.as_mut().filter(|value| value.len() > value_bytes) {
            value.truncate(value.floor_char_boundary(value_bytes));
            self.states.set(ElementState::Truncated, true);
        }
        for text in [&mut self.name, &mut self.id, &mut self.class_name] {
            text.truncate(text.floor_char_boundary(other_bytes));
        }
    }
}
