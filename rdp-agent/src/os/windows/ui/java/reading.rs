//! Walking a Swing window, and putting its roles and states into our words.

use rdp_agent_protocol::ui::{Area, ElementState::*, Node, Role};

use super::super::Handle;
use super::super::hwnd::Hwnd;
use super::bridge::{Info, Object, Runtime};
use super::{Place, follow};
use crate::ui::backend::{MAX_DEPTH, Reach, SHORT_TABLE, Seen, Walk};

pub struct Reader<'a> {
    runtime: &'a Runtime<'a>,
    window: Hwnd,
    top: Object,
    reach: &'a Reach,
    max_characters: usize,
    /// Older runtimes give places in unscaled pixels.
    scale: f64,
    walk: Walk,
}

fn our_role(role: &str, parent: Role) -> Role {
    match role {
        // An item has the role of whatever draws it, which is usually a label.
        _ if parent == Role::List => Role::ListItem,
        _ if matches!(parent, Role::Tree | Role::TreeItem) => Role::TreeItem,
        "frame" | "window" | "internal frame" => Role::Window,
        "dialog" | "alert" | "file chooser" | "option pane" => Role::Dialog,
        "panel" | "root pane" | "layered pane" | "scroll pane" | "viewport" | "split pane" | "filler" => Role::Pane,
        "push button" | "toggle button" => Role::Button,
        "check box" if parent != Role::Menu => Role::CheckBox,
        "radio button" if parent != Role::Menu => Role::RadioButton,
        "menu" | "menu item" | "check box" | "radio button" => Role::MenuItem,
        "popup menu" => Role::Menu,
        "menu bar" => Role::MenuBar,
        "text" | "password text" => Role::Edit,
        "label" => Role::Text,
        "combo box" => Role::ComboBox,
        "list" => Role::List,
        "table" => Role::Table,
        "tree" => Role::Tree,
        "page tab list" => Role::TabList,
        "page tab" => Role::Tab,
        "spinbox" => Role::Spinner,
        "slider" => Role::Slider,
        "scroll bar" => Role::ScrollBar,
        "progress bar" => Role::ProgressBar,
        "tool bar" => Role::ToolBar,
        "tool tip" => Role::ToolTip,
        "separator" => Role::Separator,
        _ => Role::Custom,
    }
}

fn role_of(parent: Option<(Object, Role)>) -> Role {
    parent.map_or(Role::Custom, |(_, role)| role)
}

impl<'a> Reader<'a> {
    pub fn new(runtime: &'a Runtime<'a>, window: Hwnd, top: Object, reach: &'a Reach, max_characters: usize) -> Self {
        let [_x, _y, reported_width, _height] = runtime.info(top).map_or([0; 4], |info| info.bounds);
        let scale = match window.area() {
            Some(area) if reported_width > 0 => {
                let ratio = f64::from(area.width) / f64::from(reported_width);
                // Windows scales in quarters, and a frame's invisible border must not pass for a scale.
                ((4.0 * ratio).round() / 4.0).max(1.0)
            }
            _ => 1.0,
        };
        Self { runtime, window, top, reach, max_characters, scale, walk: Walk::default() }
    }

    pub fn walk(mut self, root: &Place) -> Walk {
        self.start(root);
        self.walk
    }

    fn start(&mut self, root: &Place) -> Option<()> {
        match root {
            Place::Child(route) => {
                // What an object is depends on what it is in.
                let mut parent = None;
                let mut object = self.top;
                for index in route {
                    let role = our_role(&self.runtime.info(object)?.role, role_of(parent));
                    parent = Some((object, role));
                    object = self.runtime.child(object, *index)?;
                }
                self.visit(object, parent, route.clone(), 0)
            }
            Place::Row { table, row } | Place::Cell { table, row, .. } => {
                let object = follow(self.runtime, self.top, table)?;
                let (rows, columns) = self.runtime.table_size(object)?;
                if *row >= rows {
                    return None;
                }
                self.add_row(object, table, *row, columns, 0);
                if matches!(root, Place::Cell { .. }) {
                    let cell = Handle::Java(self.window, root.clone());
                    self.walk.elements.retain(|seen| seen.handle == cell);
                }
                Some(())
            }
            Place::Editor => {
                let object = self.runtime.focused(self.window)?;
                let node = self.describe(object, &self.runtime.info(object)?, Role::Custom);
                if node.role != Role::Edit {
                    return None;
                }
                self.add(Place::Editor, node);
                Some(())
            }
        }
    }

    fn add(&mut self, place: Place, node: Node) {
        self.walk.elements.push(Seen { handle: Handle::Java(self.window, place), node });
    }

    fn is_spent(&mut self) -> bool {
        self.walk.is_cut |= self.reach.is_spent(self.walk.elements.len());
        self.walk.is_cut
    }

    fn visit(&mut self, object: Object, parent: Option<(Object, Role)>, route: Vec<i32>, depth: u32) -> Option<()> {
        let info = self.runtime.info(object)?;
        let mut node = Node { depth, ..self.describe(object, &info, role_of(parent)) };
        if node.is(Hidden) && !self.reach.hidden && depth > 0 {
            return None;
        }
        if node.name.is_empty() && node.role.takes_text() {
            node.name = self.label(parent, &route, &node).unwrap_or_default();
        }
        let role = node.role;
        let table = self.runtime.table_size(object).filter(|_| role == Role::Table);
        let mut count = table.map_or(info.child_count, |(rows, _)| rows).max(0) as usize;
        if matches!(role, Role::Table | Role::List) && !self.reach.takes_every_row(count, depth) {
            node.omitted = (count - SHORT_TABLE) as u32;
            count = SHORT_TABLE;
        }
        self.add(Place::Child(route.clone()), node);

        // An open menu or list is found where it is drawn, and would be there twice otherwise.
        let opens_a_popup = matches!(role, Role::MenuItem | Role::ComboBox);
        if (opens_a_popup && !self.reach.hidden) || depth >= MAX_DEPTH {
            return Some(());
        }
        for index in 0..count as i32 {
            if self.is_spent() {
                break;
            }
            match table {
                Some((_, columns)) => self.add_row(object, &route, index, columns, depth + 1),
                None => {
                    let Some(child) = self.runtime.child(object, index) else { continue };
                    self.visit(child, Some((object, role)), [&route[..], &[index]].concat(), depth + 1);
                }
            }
        }
        Some(())
    }

    /// The bridge gives what draws a cell, which has the cell's text but not its place or its states.
    fn add_row(&mut self, table: Object, route: &[i32], row: i32, columns: i32, depth: u32) {
        let node = |role, depth, is_selected| {
            let states = [Visible, Enabled, if is_selected { Selected } else { Unselected }].into_iter().collect();
            Node { role, depth, states, ..Node::default() }
        };
        let selected =
            (0..columns).map(|column| self.runtime.is_selected(table, row * columns + column)).collect::<Vec<_>>();
        self.add(Place::Row { table: route.to_vec(), row }, node(Role::Row, depth, selected.contains(&true)));
        for (column, is_selected) in (0..).zip(selected) {
            let info = self.runtime.child(table, row * columns + column).and_then(|cell| self.runtime.info(cell));
            let cell = Node {
                name: info.map(|info| info.name).unwrap_or_default(),
                ..node(Role::Cell, depth + 1, is_selected)
            };
            self.add(Place::Cell { table: route.to_vec(), row, column }, cell);
        }
    }

    /// Few programs tie a label to its field, so a field without a name takes that of the label just before it.
    fn label(&self, parent: Option<(Object, Role)>, route: &[i32], field: &Node) -> Option<String> {
        let (parent, _) = parent?;
        let index = route.last().copied().filter(|index| *index > 0)?;
        let before = self.runtime.child(parent, index - 1)?;
        let label = self.runtime.info(before).filter(|info| info.role == "label")?;
        let place = self.area(&label)?;
        let own = field.area?;
        let is_on_its_left = place.x < own.x && (own.y..own.bottom()).contains(&place.center().y);
        is_on_its_left.then_some(label.name)
    }

    fn area(&self, info: &Info) -> Option<Area> {
        let [x, y, width, height] = info.bounds.map(|length| (f64::from(length) * self.scale).round() as i32);
        Area::reported(x, y, width, height)
    }

    fn describe(&self, object: Object, info: &Info, parent: Role) -> Node {
        let has = |state: &str| info.states.split(',').any(|own| own == state);
        let role = our_role(&info.role, parent);
        let mut node = Node { role, name: info.name.clone(), area: self.area(info), ..Node::default() };
        node.states.either(has("showing") || role.is_row() && has("visible"), Visible, Hidden);
        node.states.set(Offscreen, node.is(Visible) && !has("showing"));
        node.states.either(has("enabled"), Enabled, Disabled);
        node.states.set(Focused, has("focused") && role != Role::Tab);
        if role.is_row() || role == Role::Tab {
            node.states.either(has("selected"), Selected, Unselected);
        }
        if matches!(info.role.as_str(), "check box" | "radio button" | "toggle button") {
            node.states.either(has("checked"), Checked, Unchecked);
        }
        if has("expandable") || role == Role::ComboBox {
            node.states.either(has("expanded"), Expanded, Collapsed);
        }
        match role {
            Role::MenuItem if info.role == "menu" => node.states.either(has("selected"), Expanded, Collapsed),
            Role::Edit | Role::Spinner => {
                node.states.either(has("editable") || role == Role::Spinner, Editable, ReadOnly);
                node.states.set(Multiline, has("multiple line"));
                node.states.set(Password, info.role == "password text");
                if !node.is(Password) {
                    // Reading one character more than is wanted shows whether the text goes on.
                    node.value = self.runtime.text(object, self.max_characters + 1);
                }
            }
            Role::ComboBox => node.value = self.runtime.choice(object),
            _ => {}
        }
        // These are named after their choices unless they have labels.
        if role == Role::TabList || role == Role::ComboBox && node.value.as_ref() == Some(&node.name) {
            node.name.clear();
        }
        node
    }
}
