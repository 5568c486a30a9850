//! Reading Windows' classic controls by their messages.

use std::ops::Range;

use rdp_agent_protocol::ui::{Area, ElementState::*, Node, Role};
use windows_sys::Win32::Foundation::RECT;
use windows_sys::Win32::UI::Controls::{BST_CHECKED, BST_INDETERMINATE, PBM_GETPOS};
use windows_sys::Win32::UI::WindowsAndMessaging::*;

use super::hwnd::{Hwnd, Silent};
use super::list_view::ListView;
use super::{Handle, menus, tabs, tree_view, uia};
use crate::os::windows::text;
use crate::ui::backend::{BRIEF_VALUE, MAX_DEPTH, Reach, STEP_PATIENCE, Seen, Step, WHOLE_VALUE, Walk};

pub const TBM_GETPOS: u32 = WM_USER;
/// An item may grow between the question for its length and that for its text.
const SPARE_UNITS: usize = 4096;
/// No row is lower than this.
const MIN_ROW_PIXELS: usize = 12;
/// The id that dialogs give to controls that need none.
const IDC_STATIC: i32 = 0xffff;
// The styles of static controls, from winuser.h.
const SS_TYPEMASK: u32 = 0x1f;
const SS_ICON: u32 = 0x03;
const SS_BITMAP: u32 = 0x0e;
const SS_NOPREFIX: u32 = 0x80;
/// The bits of a combo box's style that say which kind it is.
const COMBO_KIND_MASK: i32 = 3;
/// Combo boxes use the same bits as list boxes.
const OWNER_DRAWN: i32 = LBS_OWNERDRAWFIXED | LBS_OWNERDRAWVARIABLE;

/// List boxes and combo boxes have different messages for the same questions.
struct ListMessages {
    count: u32,
    top_index: u32,
    text_length: u32,
    text: u32,
}

const LIST_BOX_MESSAGES: ListMessages =
    ListMessages { count: LB_GETCOUNT, top_index: LB_GETTOPINDEX, text_length: LB_GETTEXTLEN, text: LB_GETTEXT };
const COMBO_BOX_MESSAGES: ListMessages =
    ListMessages { count: CB_GETCOUNT, top_index: CB_GETTOPINDEX, text_length: CB_GETLBTEXTLEN, text: CB_GETLBTEXT };

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Whole,
    Header(usize),
    Row(usize),
    Cell(usize, usize),
    /// Of a tree, by its handle.
    Item(usize),
    /// A window's menu bar, or the menu that a pop-up window shows.
    Menu,
    MenuEntry(usize),
}

pub fn role(control: Hwnd) -> Role {
    let own = control.class().to_lowercase();
    let style = control.style();
    // Windows Forms names its classes after those that they are built on.
    let base = own.strip_prefix("windowsforms10.").and_then(|rest| rest.split('.').next()).map(str::to_owned);
    let base = base.unwrap_or_else(|| control.base_class().to_lowercase());
    match base.as_str() {
        "button" => match style as i32 & BS_TYPEMASK {
            BS_CHECKBOX | BS_AUTOCHECKBOX | BS_3STATE | BS_AUTO3STATE => Role::CheckBox,
            BS_RADIOBUTTON | BS_AUTORADIOBUTTON => Role::RadioButton,
            BS_GROUPBOX => Role::Group,
            _ => Role::Button,
        },
        "static" if matches!(style & SS_TYPEMASK, SS_ICON | SS_BITMAP) => Role::Image,
        "static" => Role::Text,
        "combobox" => Role::ComboBox,
        "listbox" => Role::List,
        "syslistview32" => Role::Table,
        "systreeview32" => Role::Tree,
        "systabcontrol32" => Role::TabList,
        "msctls_trackbar32" => Role::Slider,
        "msctls_progress32" => Role::ProgressBar,
        "msctls_statusbar32" => Role::StatusBar,
        name if name == "edit" || name.starts_with("richedit") => Role::Edit,
        _ => Role::Pane,
    }
}

/// Whether this is a classic edit control. An element that has no window of its own is not.
pub fn is_edit(control: Hwnd) -> bool {
    !control.is_null() && role(control) == Role::Edit
}

pub fn is_better_by_message(control: Hwnd, node: &Node, step: &Step) -> bool {
    match step {
        _ if control.is_null() => false,
        // Its Invoke would not return, and would hold up every other call, for as long as a dialog of its is open.
        Step::Invoke => node.role == Role::Button && role(control) == Role::Button,
        // The Value pattern neither tells the program of a change to several lines, nor gives them its line breaks.
        Step::SetText(_) => role(control) == Role::Edit,
        _ => false,
    }
}

/// A closed combo box shows UI Automation no items.
pub fn choices(control: Hwnd, depth: u32, reach: &Reach, walk: &mut Walk) -> Result<(), Silent> {
    let own = describe(control, 0)?;
    let mut parts = Parts { control, own: &own, depth, reach, walk };
    parts.items(Part::Whole).map(drop)
}

/// Without the ampersand that marks an access key.
pub fn without_access_key(text: &str) -> String {
    text.split("&&").map(|part| part.replace('&', "")).collect::<Vec<_>>().join("&")
}

fn caption(control: Hwnd) -> Result<String, Silent> {
    let text = control.text(BRIEF_VALUE)?;
    let shows_ampersands = role(control) == Role::Text && control.style() & SS_NOPREFIX != 0;
    Ok(if shows_ampersands { text } else { without_access_key(&text) })
}

/// By Windows' convention a field is named by the label that comes just before it.
fn label(control: Hwnd) -> Result<String, Silent> {
    match control.related(GW_HWNDPREV) {
        Some(before) if role(before) == Role::Text => caption(before),
        _ => Ok(String::new()),
    }
}

fn describe(control: Hwnd, max_units: usize) -> Result<Node, Silent> {
    let style = control.style() as i32;
    let id = control.number(GWL_ID) as i32;
    let has_id = style as u32 & WS_CHILD != 0 && id > 0 && id != IDC_STATIC;
    let id = if has_id { id.to_string() } else { String::new() };
    let mut node =
        Node { role: role(control), id, class_name: control.class(), area: control.area(), ..Node::default() };
    let ancestors = || {
        let parent = |child: &Hwnd| (child.style() & WS_CHILD != 0).then(|| child.ancestor(GA_PARENT));
        std::iter::successors(Some(control), parent).take(MAX_DEPTH as usize)
    };
    let is_within = |outer: Hwnd| outer.area().zip(node.area).is_some_and(|(outer, own)| outer.contains(own.center()));
    let is_enabled = ancestors().all(|window| window.is_enabled() || window.style() & WS_CHILD == 0);
    node.states.either(is_enabled, Enabled, Disabled);
    node.states.either(control.is_visible(), Visible, Hidden);
    node.states.set(Offscreen, control.is_visible() && !ancestors().all(is_within));
    node.states.set(Focused, control.has_focus());
    node.name = match node.role {
        Role::Edit | Role::ComboBox | Role::List | Role::Table | Role::Tree | Role::Slider | Role::ProgressBar => {
            label(control)?
        }
        Role::Image | Role::TabList => String::new(),
        // An unknown control's text may be anything, a password too, and only its caption is harmless.
        Role::Pane => control.title(),
        _ => caption(control)?,
    };
    match node.role {
        Role::CheckBox | Role::RadioButton => {
            let check = control.send(BM_GETCHECK, 0, 0)?;
            if check == BST_INDETERMINATE as isize {
                node.states.set(Mixed, true);
            } else {
                node.states.either(check == BST_CHECKED as isize, Checked, Unchecked);
            }
        }
        Role::Edit => {
            node.states.either(style & ES_READONLY == 0, Editable, ReadOnly);
            node.states.set(Multiline, style & ES_MULTILINE != 0);
            node.states.set(Password, style & ES_PASSWORD != 0);
            if !node.is(Password) {
                // Reading one unit more than is wanted shows whether the text goes on.
                node.value = Some(control.text(max_units + 1)?);
            }
        }
        Role::ComboBox => {
            node.states.either(control.send(CB_GETDROPPEDSTATE, 0, 0)? != 0, Expanded, Collapsed);
            node.states.set(Editable, style & COMBO_KIND_MASK != CBS_DROPDOWNLIST);
            node.value = Some(control.text(max_units + 1)?);
        }
        Role::Slider => node.value = Some((control.send(TBM_GETPOS, 0, 0)? as i32).to_string()),
        Role::ProgressBar => node.value = Some(control.send(PBM_GETPOS, 0, 0)?.to_string()),
        _ => {}
    }
    Ok(node)
}

pub fn read(control: Hwnd, part: Part) -> Result<Option<Node>, Silent> {
    if part == Part::Whole {
        return control.exists().then(|| describe(control, WHOLE_VALUE)).transpose();
    }
    let reach = Reach::brief(STEP_PATIENCE, usize::MAX);
    let mut walked = Walk::default();
    // A cell is read along with its row.
    let root = if let Part::Cell(row, _) = part { Part::Row(row) } else { part };
    walk(control, root, 0, &reach, &mut walked)?;
    let found = walked.elements.into_iter().find(|seen| seen.handle == Handle::Classic(control, part));
    Ok(found.map(|seen| seen.node))
}

pub fn walk(control: Hwnd, part: Part, depth: u32, reach: &Reach, walk: &mut Walk) -> Result<(), Silent> {
    if !control.exists() {
        return Ok(());
    }
    if matches!(part, Part::Menu | Part::MenuEntry(_)) {
        return menus::walk(control, part, depth, walk);
    }
    let own = describe(control, BRIEF_VALUE)?;
    let at = walk.elements.len();
    if part == Part::Whole {
        walk.elements.push(Seen { handle: Handle::Classic(control, part), node: Node { depth, ..own.clone() } });
    }
    let mut parts = Parts { control, own: &own, depth: depth + u32::from(part == Part::Whole), reach, walk };
    let omitted = match own.role {
        Role::ComboBox | Role::List => parts.items(part)?,
        Role::Table => match ListView::open(control) {
            Some(view) => view.parts(&mut parts, part)?,
            None => 0,
        },
        Role::Tree => {
            tree_view::parts(&mut parts, part)?;
            0
        }
        Role::TabList if part != Part::Whole => return tabs::parts(&mut parts, part),
        Role::TabList => {
            tabs::parts(&mut parts, part)?;
            return walk_children(control, depth + 1, reach, walk);
        }
        _ => {
            menus::walk(control, Part::Menu, depth + 1, walk)?;
            return walk_children(control, depth + 1, reach, walk);
        }
    };
    if part == Part::Whole {
        walk.elements[at].node.omitted = omitted as u32;
    }
    Ok(())
}

fn walk_children(control: Hwnd, depth: u32, reach: &Reach, walked: &mut Walk) -> Result<(), Silent> {
    uia::own_children(control, depth, reach, walked)?;
    for child in control.children().filter(|child| depth < MAX_DEPTH && (reach.hidden || child.is_visible())) {
        walked.is_cut |= reach.is_spent(walked.elements.len());
        if walked.is_cut {
            break;
        }
        walk(child, Part::Whole, depth, reach, walked)?;
    }
    Ok(())
}

/// Adds the parts of one control, such as its rows, cells or tabs, to a walk.
pub struct Parts<'a> {
    pub control: Hwnd,
    own: &'a Node,
    depth: u32,
    reach: &'a Reach,
    walk: &'a mut Walk,
}

impl Parts<'_> {
    /// Which of `count` rows to walk. `top` is the first row in view.
    pub fn rows(&self, part: Part, count: usize, top: usize) -> Range<usize> {
        match part {
            Part::Row(row) | Part::Cell(row, _) => row..count.min(row + 1),
            Part::Header(_) | Part::Item(_) | Part::Menu | Part::MenuEntry(_) => 0..0,
            Part::Whole if self.reach.takes_every_row(count, self.depth.saturating_sub(1)) => 0..count,
            Part::Whole => {
                let max_in_view = self.own.area.map_or(0, |area| area.height as usize / MIN_ROW_PIXELS + 1);
                top..count.min(top + max_in_view)
            }
        }
    }

    /// The window that shows the items.
    fn view(&self) -> Option<Hwnd> {
        match self.own.role {
            Role::ComboBox => self.control.drop_down().filter(|list| list.is_visible()),
            _ => Some(self.control),
        }
    }

    pub fn is_spent(&mut self) -> bool {
        self.walk.is_cut |= self.reach.is_spent(self.walk.elements.len());
        self.walk.is_cut
    }

    pub fn add(
        &mut self,
        part: Part,
        role: Role,
        name: String,
        area: Option<Area>,
        is_selected: Option<bool>,
    ) -> &mut Node {
        let is_shown = !self.own.is(Hidden) && !self.own.is(Collapsed);
        let is_in_view = |(area, list): &(Area, Area)| list.contains((list.center().x, area.center().y).into());
        let in_view = area.zip(self.view().and_then(Hwnd::area)).filter(is_in_view);
        let area = in_view.and_then(|(area, list)| area.intersection(list));
        let depth = self.depth + u32::from(matches!(part, Part::Cell(..)));
        let mut node = Node { role, name, area, depth, ..Node::default() };
        node.states.either(self.own.is(Enabled), Enabled, Disabled);
        node.states.either(is_shown, Visible, Hidden);
        node.states.set(Offscreen, is_shown && area.is_none());
        if let Some(is_selected) = is_selected {
            node.states.either(is_selected, Selected, Unselected);
        }
        let at = self.walk.elements.len();
        self.walk.elements.push(Seen { handle: Handle::Classic(self.control, part), node });
        &mut self.walk.elements[at].node
    }

    /// Adds the items of a list box or a combo box. Returns how many are left out.
    fn items(&mut self, part: Part) -> Result<usize, Silent> {
        let list = self.control;
        let is_combo = self.own.role == Role::ComboBox;
        let style = self.control.style() as i32;
        let messages = if is_combo { COMBO_BOX_MESSAGES } else { LIST_BOX_MESSAGES };
        let has_strings_style = if is_combo { CBS_HASSTRINGS } else { LBS_HASSTRINGS };
        // A list that its program draws may hold no texts at all.
        let has_texts = style & OWNER_DRAWN == 0 || style & has_strings_style != 0;
        let count = list.send(messages.count, 0, 0)?.max(0) as usize;
        if part == Part::Whole && self.own.is(Collapsed) && !self.reach.hidden {
            return Ok(0);
        }
        let top = list.send(messages.top_index, 0, 0)?.max(0) as usize;
        let rows = self.rows(part, count, top);
        let view = self.view();
        for row in rows.clone() {
            if self.is_spent() {
                break;
            }
            let length = list.send(messages.text_length, row, 0)?.max(0) as usize;
            let mut units = vec![0_u16; length + SPARE_UNITS];
            if has_texts {
                // SAFETY: the buffer has room for the item's text.
                unsafe { list.send_with(messages.text, row, &mut units) }?;
            }
            let mut rect = [RECT::default()];
            if let Some(view) = view {
                // SAFETY: the buffer is a rectangle.
                unsafe { view.send_with(LB_GETITEMRECT, row, &mut rect) }?;
            }
            let is_selected = if is_combo {
                list.send(CB_GETCURSEL, 0, 0)? == row as isize
            } else {
                list.send(LB_GETSEL, row, 0)? > 0
            };
            let area = view.and_then(|view| view.on_screen(rect[0]));
            self.add(Part::Row(row), Role::ListItem, text(&units), area, Some(is_selected));
        }
        Ok(count - rows.len())
    }
}
