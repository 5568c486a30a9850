//! UI Automation's cached properties, in our words.

use rdp_agent_protocol::ui::{Area, ElementState::*, Node, Role};
use windows::Win32::System::Variant::{VARIANT, VT_ARRAY, VT_BOOL, VT_BSTR, VT_I4, VT_R8};
use windows::Win32::UI::Accessibility::*;

use super::hwnd::Hwnd;

pub const WANTED: [UIA_PROPERTY_ID; 21] = [
    UIA_FrameworkIdPropertyId,
    UIA_RuntimeIdPropertyId,
    UIA_ControlTypePropertyId,
    UIA_NamePropertyId,
    UIA_AutomationIdPropertyId,
    UIA_ClassNamePropertyId,
    UIA_BoundingRectanglePropertyId,
    UIA_NativeWindowHandlePropertyId,
    UIA_IsEnabledPropertyId,
    UIA_IsOffscreenPropertyId,
    UIA_IsPasswordPropertyId,
    UIA_HasKeyboardFocusPropertyId,
    UIA_ValueValuePropertyId,
    UIA_ValueIsReadOnlyPropertyId,
    UIA_RangeValueValuePropertyId,
    UIA_ToggleToggleStatePropertyId,
    UIA_SelectionItemIsSelectedPropertyId,
    UIA_ExpandCollapseExpandCollapseStatePropertyId,
    UIA_GridRowCountPropertyId,
    UIA_GridItemRowPropertyId,
    UIA_IsScrollItemPatternAvailablePropertyId,
];

/// An element that has [`WANTED`] in its cache. A property that it lacks is `None`, never a default.
pub struct Cached<'a>(pub &'a IUIAutomationElement);

impl Cached<'_> {
    fn get(&self, property: UIA_PROPERTY_ID) -> Option<VARIANT> {
        // SAFETY: the call takes no memory.
        unsafe { self.0.GetCachedPropertyValueEx(property, true) }.ok()
    }

    fn text(&self, property: UIA_PROPERTY_ID) -> Option<String> {
        let value = self.get(property).filter(|value| value.vt() == VT_BSTR)?;
        // SAFETY: the tag names this member.
        Some(String::from_utf16_lossy(unsafe { &value.Anonymous.Anonymous.Anonymous.bstrVal }))
    }

    fn flag(&self, property: UIA_PROPERTY_ID) -> Option<bool> {
        let value = self.get(property).filter(|value| value.vt() == VT_BOOL)?;
        // SAFETY: the tag names this member.
        Some(unsafe { value.Anonymous.Anonymous.Anonymous.boolVal.0 != 0 })
    }

    pub fn integer(&self, property: UIA_PROPERTY_ID) -> Option<i32> {
        let value = self.get(property).filter(|value| value.vt() == VT_I4)?;
        // SAFETY: the tag names this member.
        Some(unsafe { value.Anonymous.Anonymous.Anonymous.lVal })
    }

    fn number(&self, property: UIA_PROPERTY_ID) -> Option<f64> {
        let value = self.get(property).filter(|value| value.vt() == VT_R8)?;
        // SAFETY: the tag names this member.
        Some(unsafe { value.Anonymous.Anonymous.Anonymous.dblVal })
    }

    fn list<T: Copy>(&self, property: UIA_PROPERTY_ID) -> Option<Vec<T>> {
        let value = self.get(property).filter(|value| value.vt().0 & VT_ARRAY.0 != 0)?;
        // SAFETY: the tag names this member. The array is ours, has one dimension, and its items are numbers of T's size.
        unsafe {
            let array = value.Anonymous.Anonymous.Anonymous.parray.as_ref()?;
            let fits = array.cDims == 1 && array.cbElements as usize == size_of::<T>() && !array.pvData.is_null();
            fits.then(|| {
                std::slice::from_raw_parts(array.pvData.cast(), array.rgsabound[0].cElements as usize).to_vec()
            })
        }
    }

    pub fn runtime_id(&self) -> Option<Vec<i32>> {
        self.list(UIA_RuntimeIdPropertyId).filter(|id| !id.is_empty())
    }

    pub fn control(&self) -> Hwnd {
        Hwnd(self.integer(UIA_NativeWindowHandlePropertyId).unwrap_or(0) as isize)
    }

    /// The parent decides what an item is.
    pub fn node(&self, parent: Option<&Node>) -> Node {
        let area = self.list::<f64>(UIA_BoundingRectanglePropertyId).and_then(|sides| {
            let [x, y, width, height] = sides.first_chunk()?.map(|side| side.round() as i32);
            Area::reported(x, y, width, height)
        });
        let [name, id, class_name] = [UIA_NamePropertyId, UIA_AutomationIdPropertyId, UIA_ClassNamePropertyId]
            .map(|property| self.text(property).unwrap_or_default());
        let mut node = Node { role: self.role(), name, id, class_name, area, ..Node::default() };
        // Windows Forms gives a column heading the type Header, where other toolkits use HeaderItem.
        if self.integer(UIA_ControlTypePropertyId) == Some(UIA_HeaderControlTypeId.0)
            && parent.is_some_and(|parent| parent.role == Role::Row)
        {
            node.role = Role::ColumnHeader;
        }
        let is_on = |property| self.flag(property) == Some(true);
        let is_in_a_row = node.role.is_row() || node.role == Role::Cell;
        // WPF reports an invisible element as offscreen, and still gives it an area.
        let can_be_scrolled_to = is_in_a_row
            || self.text(UIA_FrameworkIdPropertyId).as_deref() != Some("WPF")
                && (area.is_some() || is_on(UIA_IsScrollItemPatternAvailablePropertyId));
        let can_fold_away = node.role.is_row() || matches!(node.role, Role::List | Role::Menu | Role::MenuItem);
        let is_folded_away = parent.is_some_and(|parent| parent.is(Hidden) || (parent.is(Collapsed) && can_fold_away));
        let is_hidden = is_folded_away || (is_on(UIA_IsOffscreenPropertyId) && !can_be_scrolled_to);
        node.states.either(is_hidden, Hidden, Visible);
        node.states.set(Offscreen, !is_hidden && is_on(UIA_IsOffscreenPropertyId));
        node.states.either(is_on(UIA_IsEnabledPropertyId), Enabled, Disabled);
        node.states.set(Focused, is_on(UIA_HasKeyboardFocusPropertyId));
        node.states.set(Password, is_on(UIA_IsPasswordPropertyId));
        node.value = self
            .text(UIA_ValueValuePropertyId)
            .or_else(|| self.number(UIA_RangeValueValuePropertyId).map(|number| number.to_string()));
        match self.flag(UIA_ValueIsReadOnlyPropertyId) {
            Some(is_read_only) if node.role != Role::Slider && (node.role != Role::ComboBox || !is_read_only) => {
                node.states.either(is_read_only, ReadOnly, Editable);
            }
            // Without the Value pattern, only typing can tell.
            None => node.states.set(Editable, matches!(node.role, Role::Edit | Role::Document)),
            Some(_) => {}
        }
        let has_lines = node.value.as_ref().is_some_and(|value| value.contains(['\r', '\n']));
        let is_made_for_lines =
            node.role == Role::Edit && !self.control().is_null() && self.control().style() & ES_MULTILINE != 0;
        node.states.set(Multiline, node.role == Role::Document || has_lines || is_made_for_lines);
        match self.integer(UIA_ToggleToggleStatePropertyId).map(ToggleState) {
            Some(state) if state == ToggleState_Indeterminate => node.states.set(Mixed, true),
            Some(state) => node.states.either(state == ToggleState_On, Checked, Unchecked),
            None => {}
        }
        match self.flag(UIA_SelectionItemIsSelectedPropertyId) {
            Some(is_selected) if node.role == Role::RadioButton => node.states.either(is_selected, Checked, Unchecked),
            Some(is_selected) => node.states.either(is_selected, Selected, Unselected),
            None => {}
        }
        let folding = self.integer(UIA_ExpandCollapseExpandCollapseStatePropertyId).map(ExpandCollapseState);
        if let Some(state) = folding.filter(|state| *state != ExpandCollapseState_LeafNode) {
            node.states.either(state == ExpandCollapseState_Collapsed, Collapsed, Expanded);
        }
        node
    }

    #[allow(non_upper_case_globals, reason = "Microsoft's names")]
    fn role(&self) -> Role {
        let is_cell = self.integer(UIA_GridItemRowPropertyId).is_some();
        let is_selectable = self.flag(UIA_SelectionItemIsSelectedPropertyId).is_some();
        match UIA_CONTROLTYPE_ID(self.integer(UIA_ControlTypePropertyId).unwrap_or(0)) {
            // A list view's rows have the grid item pattern too, and differ from its cells in being list items.
            UIA_DataItemControlTypeId | UIA_CustomControlTypeId | UIA_TextControlTypeId if is_cell => Role::Cell,
            UIA_DataItemControlTypeId => Role::Row,
            UIA_CustomControlTypeId if is_selectable => Role::ListItem,
            UIA_WindowControlTypeId => Role::Window,
            UIA_PaneControlTypeId => Role::Pane,
            UIA_GroupControlTypeId | UIA_HeaderControlTypeId => Role::Group,
            UIA_ButtonControlTypeId | UIA_SplitButtonControlTypeId => Role::Button,
            UIA_CheckBoxControlTypeId => Role::CheckBox,
            UIA_RadioButtonControlTypeId => Role::RadioButton,
            UIA_EditControlTypeId => Role::Edit,
            UIA_DocumentControlTypeId => Role::Document,
            UIA_TextControlTypeId => Role::Text,
            UIA_ComboBoxControlTypeId => Role::ComboBox,
            UIA_ListControlTypeId => Role::List,
            UIA_ListItemControlTypeId => Role::ListItem,
            UIA_TableControlTypeId | UIA_DataGridControlTypeId => Role::Table,
            UIA_HeaderItemControlTypeId => Role::ColumnHeader,
            UIA_TreeControlTypeId => Role::Tree,
            UIA_TreeItemControlTypeId => Role::TreeItem,
            UIA_MenuBarControlTypeId => Role::MenuBar,
            UIA_MenuControlTypeId => Role::Menu,
            UIA_MenuItemControlTypeId => Role::MenuItem,
            UIA_TabControlTypeId => Role::TabList,
            UIA_TabItemControlTypeId => Role::Tab,
            UIA_SliderControlTypeId => Role::Slider,
            UIA_SpinnerControlTypeId => Role::Spinner,
            UIA_ScrollBarControlTypeId => Role::ScrollBar,
            UIA_ProgressBarControlTypeId => Role::ProgressBar,
            UIA_HyperlinkControlTypeId => Role::Link,
            UIA_ImageControlTypeId => Role::Image,
            UIA_ToolBarControlTypeId | UIA_AppBarControlTypeId => Role::ToolBar,
            UIA_StatusBarControlTypeId => Role::StatusBar,
            UIA_TitleBarControlTypeId => Role::TitleBar,
            UIA_ToolTipControlTypeId => Role::ToolTip,
            UIA_SeparatorControlTypeId => Role::Separator,
            UIA_CalendarControlTypeId => Role::Calendar,
            _ => Role::Custom,
        }
    }
}

const ES_MULTILINE: u32 = windows_sys::Win32::UI::WindowsAndMessaging::ES_MULTILINE as u32;
