//! Walking UI Automation's tree, a few elements at a time. A request for a whole subtree would freeze a program with
//! a large grid for minutes, and cannot be called off.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

use rdp_agent_protocol::ui::{ElementState, Node, Role};
use rdp_types::Point;
use windows::Win32::Foundation::{E_NOTIMPL, E_POINTER, HWND, POINT};
use windows::Win32::System::Com::{CLSCTX_INPROC_SERVER, CoCreateInstance, CoIncrementMTAUsage};
use windows::Win32::System::Variant::VARIANT;
use windows::Win32::UI::Accessibility::*;
use windows::core::Interface as _;
use windows_sys::Win32::UI::WindowsAndMessaging::GA_ROOT;

use super::hwnd::{Hwnd, Silent};
use super::properties::{Cached, WANTED};
use super::{Handle, classic};
use crate::log::log;
use crate::ui::backend::{
    BRIEF_VALUE, HUGE_TABLE, Hit, MAX_DEPTH, Reach, SHORT_TABLE, Seen, Step, Trust, WHOLE_VALUE, Walk,
};

const CONNECTION_MILLISECONDS: u32 = 2000;
const TRANSACTION_MILLISECONDS: u32 = 5000;
/// A list is not followed further than this past its last row in view, unless hidden elements are wanted.
const MAX_OFFSCREEN_ROWS: usize = SHORT_TABLE;

/// Equal to another if Windows says that they are one element.
#[derive(Clone, Debug)]
pub struct Element {
    pub com: IUIAutomationElement,
    /// Its own window, if it has one.
    pub control: Hwnd,
    key: u64,
    is_in_table: bool,
}

// SAFETY: every thread of this process is in the multithreaded apartment, whose objects any of them may use.
unsafe impl Send for Element {}

impl PartialEq for Element {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Element {}

impl Hash for Element {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key.hash(hasher);
    }
}

impl Element {
    /// An element without a runtime id is known by its place.
    fn new(com: IUIAutomationElement, place: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        match Cached(&com).runtime_id() {
            Some(id) => id.hash(&mut hasher),
            None => place.hash(&mut hasher),
        }
        Self { control: Cached(&com).control(), com, key: hasher.finish(), is_in_table: false }
    }
}

struct Automation {
    root: IUIAutomation,
    controls: IUIAutomationCondition,
    walker: Option<IUIAutomationTreeWalker>,
    /// Asks for one element's properties.
    cache_request: IUIAutomationCacheRequest,
}

// SAFETY: as for an element, and none of these is changed after it has been made.
unsafe impl Send for Automation {}
// SAFETY: the same.
unsafe impl Sync for Automation {}

fn automation() -> Option<&'static Automation> {
    static AUTOMATION: OnceLock<Option<Automation>> = OnceLock::new();
    // SAFETY: the calls take no memory but constants.
    let create = || unsafe {
        CoIncrementMTAUsage()?;
        let root: IUIAutomation = CoCreateInstance(&CUIAutomation8, None, CLSCTX_INPROC_SERVER)?;
        if let Ok(newer) = root.cast::<IUIAutomation2>() {
            let _ = newer.SetAutoSetFocus(false);
            let _ = newer.SetConnectionTimeout(CONNECTION_MILLISECONDS);
            let _ = newer.SetTransactionTimeout(TRANSACTION_MILLISECONDS);
        }
        let cache_request = root.CreateCacheRequest()?;
        for property in WANTED {
            let _ = cache_request.AddProperty(property);
        }
        cache_request.SetTreeScope(TreeScope_Element)?;
        let controls = root.ControlViewCondition().or_else(|_| root.CreateTrueCondition())?;
        windows::core::Result::Ok(Automation { walker: root.ControlViewWalker().ok(), cache_request, controls, root })
    };
    AUTOMATION.get_or_init(|| create().inspect_err(|cause| log!("there is no UI Automation: {cause}")).ok()).as_ref()
}

/// The window's own element, if it can be had.
pub fn window_element(window: Hwnd) -> Option<Element> {
    let automation = automation()?;
    // SAFETY: the call takes no memory.
    let com = unsafe { automation.root.ElementFromHandleBuildCache(HWND(window.raw()), &automation.cache_request) };
    com.ok().map(|com| Element::new(com, window))
}

/// `None` for a null result, which is how UI Automation says that there is none, and for an element that has gone.
/// After any other error there is no telling.
fn present<T>(outcome: windows::core::Result<T>) -> Result<Option<T>, Silent> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(cause) => {
            let code = cause.code();
            let is_null = code.is_ok() || code == E_POINTER;
            let has_gone = code.0 as u32 == UIA_E_ELEMENTNOTAVAILABLE;
            if is_null || has_gone { Ok(None) } else { Err(Silent) }
        }
    }
}

/// `None` if nobody can tell.
pub fn hit_test(element: &Element, Point { x, y }: Point) -> Option<Hit> {
    let root = &automation()?.root;
    // SAFETY: the calls take no memory.
    unsafe {
        let hit = root.ElementFromPoint(POINT { x, y }).ok()?;
        let walker = root.RawViewWalker().ok()?;
        let is_within = |inner: &IUIAutomationElement, outer: &IUIAutomationElement| {
            let ancestors = std::iter::successors(Some(inner.clone()), |child| walker.GetParentElement(child).ok());
            ancestors
                .take(MAX_DEPTH as usize)
                .any(|ancestor| root.CompareElements(&ancestor, outer).is_ok_and(|same| same.as_bool()))
        };
        let hit_is_in_element = is_within(&hit, &element.com);
        let element_is_in_hit = is_within(&element.com, &hit);
        Some(if hit_is_in_element {
            Hit::Element
        } else if element_is_in_hit {
            Hit::Unknown
        } else {
            Hit::Other
        })
    }
}

pub fn focused() -> Option<Element> {
    let automation = automation()?;
    // SAFETY: the call takes no memory.
    unsafe { automation.root.GetFocusedElementBuildCache(&automation.cache_request) }
        .ok()
        .map(|com| Element::new(com, ()))
}

pub fn trust(element: &Element, node: &Node, step: &Step) -> Trust {
    // SAFETY: the call takes no memory.
    let is_wpf = || unsafe { element.com.CurrentFrameworkId() }.is_ok_and(|framework| framework == "WPF");
    let is_a_classic_field = classic::is_edit(element.control);
    match step {
        // WPF changes the mark without running the click handler.
        Step::Toggle | Step::Select if matches!(node.role, Role::CheckBox | Role::RadioButton) && is_wpf() => {
            Trust::Unnoticed
        }
        // Nothing would show that a provider has dropped it.
        Step::SetText(_) if node.is(ElementState::Password) && !is_a_classic_field => Trust::Unnoticed,
        _ => Trust::Works,
    }
}

/// What a window's own provider offers, for a walk that otherwise goes by messages.
pub fn own_children(window: Hwnd, depth: u32, reach: &Reach, walk: &mut Walk) -> Result<(), Silent> {
    let Some(automation) = automation() else { return Ok(()) };
    // SAFETY: the call takes no memory.
    let has_provider = unsafe { UiaHasServerSideProvider(HWND(window.raw())) }.as_bool();
    if !has_provider {
        return Ok(());
    }
    // SAFETY: the same.
    let root = present(unsafe {
        automation
            .root
            .ElementFromHandle(HWND(window.raw()))
            .and_then(|com| com.BuildUpdatedCache(&automation.cache_request))
    })?;
    let Some(root) = root.map(|com| Element::new(com, window)) else { return Ok(()) };
    for child in children(&root, reach, walk, usize::MAX)? {
        if child.control.is_null() {
            visit(child, None, depth, reach, walk)?;
        }
    }
    Ok(())
}

/// The element with a fresh cache, or `None` if it has gone.
fn refreshed(element: &Element) -> Result<Option<Element>, Silent> {
    let Some(automation) = automation() else { return Ok(None) };
    // SAFETY: the call takes no memory.
    let com = present(unsafe { element.com.BuildUpdatedCache(&automation.cache_request) })?;
    Ok(com.map(|com| Element { com, ..element.clone() }))
}

pub fn walk(root: &Element, reach: &Reach, walk: &mut Walk) -> Result<(), Silent> {
    let Some(root) = refreshed(root)? else { return Ok(()) };
    visit(root, None, 0, reach, walk)
}

pub fn read(element: &Element) -> Result<Option<Node>, Silent> {
    Ok(refreshed(element)?.map(|element| describe(&element, None, WHOLE_VALUE)))
}

fn describe(element: &Element, parent: Option<&Node>, max_units: usize) -> Node {
    let mut node = Cached(&element.com).node(parent);
    // Windows Forms calls a grid's rows custom controls.
    if element.is_in_table && node.role == Role::Custom {
        node.role = Role::Row;
    }
    // The Value pattern cuts a long text short.
    if classic::is_edit(element.control) && !node.is(ElementState::Password) {
        node.value = element.control.text(max_units + 1).ok();
    }
    if node.value.is_none() && !node.is(ElementState::Password) {
        node.value = match node.role {
            Role::Edit | Role::Document => document_text(element, max_units).ok(),
            Role::ComboBox => selected_name(element).ok(),
            _ => None,
        };
    }
    node
}

fn document_text(element: &Element, max_units: usize) -> windows::core::Result<String> {
    // SAFETY: the calls take no memory.
    let text = unsafe {
        let pattern = element.com.GetCurrentPatternAs::<IUIAutomationTextPattern>(UIA_TextPatternId)?;
        pattern.DocumentRange()?.GetText(max_units as i32 + 1)?
    };
    Ok(String::from_utf16_lossy(&text))
}

/// The name of the first selected item.
fn selected_name(element: &Element) -> windows::core::Result<String> {
    // SAFETY: the calls take no memory.
    let name = unsafe {
        let pattern = element.com.GetCurrentPatternAs::<IUIAutomationSelectionPattern>(UIA_SelectionPatternId)?;
        pattern.GetCurrentSelection()?.GetElement(0)?.CurrentName()?
    };
    Ok(String::from_utf16_lossy(&name))
}

fn is_row(element: &Element) -> bool {
    describe(element, None, 0).role.is_row()
}

fn count_rows(elements: &[Element]) -> usize {
    elements.iter().filter(|element| is_row(element)).count()
}

fn is_offscreen(com: &IUIAutomationElement) -> bool {
    Cached(com).node(None).is(ElementState::Offscreen)
}

fn is_top_level_window(element: &Element) -> bool {
    !element.control.is_null()
        && element.control.ancestor(GA_ROOT) == element.control
        && Cached(&element.com).node(None).role == Role::Window
}

pub fn visit(
    element: Element,
    parent: Option<&Node>,
    depth: u32,
    reach: &Reach,
    walk: &mut Walk,
) -> Result<(), Silent> {
    let mut node = Node { depth, ..describe(&element, parent, BRIEF_VALUE) };
    walk.is_cut |= depth > 0 && reach.is_spent(walk.elements.len());
    let is_left_out = depth > 0 && node.is(ElementState::Hidden) && !reach.hidden;
    if walk.is_cut || is_left_out {
        return Ok(());
    }
    if node.role == Role::ComboBox && !element.control.is_null() && classic::role(element.control) == Role::ComboBox {
        let control = element.control;
        walk.elements.push(Seen { handle: Handle::Automated(element), node });
        return classic::choices(control, depth + 1, reach, walk);
    }
    let is_a_list = matches!(node.role, Role::List | Role::Table);
    let max_offscreen = if is_a_list && !reach.hidden {
        MAX_OFFSCREEN_ROWS
    } else if is_a_list && depth > 0 {
        HUGE_TABLE
    } else {
        usize::MAX
    };
    let found = if depth < MAX_DEPTH { children(&element, reach, walk, max_offscreen) } else { Ok(Vec::new()) };
    let mut children = match found {
        Ok(children) => children,
        Err(Silent) if depth == 0 => return Err(Silent),
        // One control's faulty provider costs only what is in that control.
        Err(Silent) => {
            walk.has_gaps = true;
            Vec::new()
        }
    };
    // A dialog is listed under its owner too, and is a window of its own to us.
    children.retain(|child| !is_top_level_window(child));
    for child in &mut children {
        child.is_in_table = node.role == Role::Table;
    }
    let mut is_whole = true;
    if is_a_list
        && reach.hidden
        && depth == 0
        && let Some(rows) = every_item(&element, reach, &mut is_whole)
    {
        children.retain(|child| !is_row(child));
        children.extend(rows);
    }
    if is_a_list {
        let claimed = Cached(&element.com).integer(UIA_GridRowCountPropertyId).unwrap_or(0).max(0) as usize;
        let listed = count_rows(&children);
        if listed > SHORT_TABLE && !reach.hidden {
            children.retain(|child| !is_row(child) || !is_offscreen(&child.com));
        }
        node.omitted = (claimed.max(listed) - count_rows(&children)) as u32;
    }
    walk.elements.push(Seen { handle: Handle::Automated(element), node: node.clone() });
    for child in children {
        visit(child, Some(&node), depth + 1, reach, walk)?;
    }
    walk.is_cut |= !is_whole;
    Ok(())
}

/// Asks for one child after another, until the walk's limits are reached or `max_offscreen` lie beyond those in view.
fn children(parent: &Element, reach: &Reach, walk: &mut Walk, max_offscreen: usize) -> Result<Vec<Element>, Silent> {
    let Some(automation) = automation() else { return Ok(Vec::new()) };
    let Some(walker) = &automation.walker else { return children_at_once(parent, automation) };
    let mut children = Vec::new();
    // How many children have come since the last one in view. It is `None` until one has been in view.
    let mut offscreen = None::<usize>;
    // SAFETY: the call takes no memory.
    let mut next = match unsafe { walker.GetFirstChildElementBuildCache(&parent.com, &automation.cache_request) } {
        Err(cause) if cause.code() == E_NOTIMPL => return children_at_once(parent, automation),
        first => present(first)?,
    };
    while let Some(com) = next {
        if reach.is_spent(walk.elements.len() + children.len()) {
            walk.has_gaps = true;
            break;
        }
        let is_in_view = !is_offscreen(&com);
        offscreen = if is_in_view { Some(0) } else { offscreen.map(|count| count + 1) };
        if offscreen > Some(max_offscreen) {
            break;
        }
        // SAFETY: the call takes no memory.
        next = present(unsafe { walker.GetNextSiblingElementBuildCache(&com, &automation.cache_request) })?;
        children.push(Element::new(com, (parent.key, children.len() as i32)));
    }
    Ok(children)
}

/// Wine has no tree walker.
fn children_at_once(parent: &Element, automation: &Automation) -> Result<Vec<Element>, Silent> {
    // SAFETY: the calls take no memory.
    unsafe {
        let found = parent.com.FindAllBuildCache(TreeScope_Children, &automation.controls, &automation.cache_request);
        let Some(array) = present(found)? else { return Ok(Vec::new()) };
        let child = |index| Some(Element::new(array.GetElement(index).ok()?, (parent.key, index)));
        Ok((0..array.Length().unwrap_or(0)).filter_map(child).collect())
    }
}

/// A list that makes its items only as they come into view is asked for each in turn, which may scroll it.
fn every_item(list: &Element, reach: &Reach, is_whole: &mut bool) -> Option<Vec<Element>> {
    let mut items = Vec::<Element>::new();
    // SAFETY: the calls take no memory but an empty value. Property 0 matches any item.
    unsafe {
        let container =
            list.com.GetCurrentPatternAs::<IUIAutomationItemContainerPattern>(UIA_ItemContainerPatternId).ok()?;
        let next = |items: &[Element]| {
            present(container.FindItemByProperty(
                items.last().map(|last| &last.com),
                UIA_PROPERTY_ID(0),
                &VARIANT::default(),
            ))
        };
        loop {
            let item = match next(&items) {
                Ok(Some(item)) => item,
                Ok(None) => break,
                Err(Silent) => {
                    // If not even one item came, the caller keeps the children that it has, and nothing is lost.
                    *is_whole = items.is_empty();
                    break;
                }
            };
            if let Ok(placeholder) =
                item.GetCurrentPatternAs::<IUIAutomationVirtualizedItemPattern>(UIA_VirtualizedItemPatternId)
            {
                let _ = placeholder.Realize();
            }
            match item.BuildUpdatedCache(&automation()?.cache_request) {
                Ok(item) if !reach.is_spent(items.len()) => items.push(Element::new(item, (list.key, items.len()))),
                _ => {
                    *is_whole = false;
                    break;
                }
            }
        }
    }
    if items.is_empty() { None } else { Some(items) }
}
