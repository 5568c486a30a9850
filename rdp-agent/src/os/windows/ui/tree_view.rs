//! Tree views.
//!
//! An item's handle is an address in its program, which an old one would crash. So a handle from an earlier request is
//! used only after the tree itself has given it again.

use rdp_agent_protocol::ui::{ElementState, Role};
use windows_sys::Win32::UI::Controls::*;

use super::classic::{Part, Parts};
use super::hwnd::{Hwnd, Silent};
use super::shared_page::{SharedPage, TEXT_UNITS};
use crate::ui::backend::{MAX_DEPTH, Step};

const MAX_ITEMS: usize = 100_000;

fn related(tree: Hwnd, item: usize, relation: u32) -> Result<Option<usize>, Silent> {
    let other = tree.send(TVM_GETNEXTITEM, relation as usize, item as isize)? as usize;
    Ok((other != 0).then_some(other))
}

/// Whether the item is among those whose ancestors are all expanded.
fn is_present(tree: Hwnd, item: usize) -> Result<bool, Silent> {
    let mut next = related(tree, 0, TVGN_ROOT)?;
    for _ in 0..MAX_ITEMS {
        match next {
            Some(other) if other != item => next = related(tree, other, TVGN_NEXTVISIBLE)?,
            _ => break,
        }
    }
    Ok(next == Some(item))
}

pub fn parts(parts: &mut Parts, part: Part) -> Result<(), Silent> {
    let tree = parts.control;
    let Some(page) = SharedPage::open(tree) else { return Ok(()) };
    match part {
        Part::Item(item) if is_present(tree, item)? => add(&page, parts, item, 0),
        Part::Whole => add_siblings(&page, parts, related(tree, 0, TVGN_ROOT)?, 0),
        _ => Ok(()),
    }
}

fn add_siblings(page: &SharedPage, parts: &mut Parts, mut next: Option<usize>, level: u32) -> Result<(), Silent> {
    while let Some(item) = next
        && !parts.is_spent()
    {
        add(page, parts, item, level)?;
        next = related(parts.control, item, TVGN_NEXT)?;
    }
    Ok(())
}

fn add(page: &SharedPage, parts: &mut Parts, item: usize, level: u32) -> Result<(), Silent> {
    let tree = parts.control;
    // `TVITEMW`: the mask, the item, the state and its mask, the text and its room, two images, and the children.
    let mut words = vec![TVIF_HANDLE | TVIF_TEXT | TVIF_STATE | TVIF_CHILDREN];
    page.push_pointer(&mut words, item as u64);
    let state_at = words.len();
    words.extend([0, TVIS_SELECTED | TVIS_EXPANDED]);
    page.push_text_pointer(&mut words);
    words.extend([TEXT_UNITS, 0, 0]);
    let children_at = words.len();
    let (_, reply) = page.exchange(tree, TVM_GETITEMW, 0, &words)?;
    let is_expanded = reply.words[state_at] & TVIS_EXPANDED != 0;

    // This message takes the item's handle in the buffer that it then fills with the rectangle.
    let mut words = Vec::new();
    page.push_pointer(&mut words, item as u64);
    let text_only = 1;
    let (has_place, place) = page.exchange(tree, TVM_GETITEMRECT, text_only, &words)?;
    let area = tree.on_screen(place.rect()).filter(|_| has_place != 0);
    let is_selected = reply.words[state_at] & TVIS_SELECTED != 0;
    let node = parts.add(Part::Item(item), Role::TreeItem, reply.text(), area, Some(is_selected));
    node.depth += level;
    if reply.words[children_at] != 0 {
        node.states.either(is_expanded, ElementState::Expanded, ElementState::Collapsed);
    }
    if is_expanded && level < MAX_DEPTH {
        add_siblings(page, parts, related(tree, item, TVGN_CHILD)?, level + 1)?;
    }
    Ok(())
}

/// Whether the step was taken. The tree tells its parent of each by itself.
pub fn perform(tree: Hwnd, item: usize, step: &Step) -> Result<bool, Silent> {
    let (message, what) = match step {
        Step::Select => (TVM_SELECTITEM, TVGN_CARET),
        Step::Expand(to) => (TVM_EXPAND, if *to { TVE_EXPAND } else { TVE_COLLAPSE }),
        Step::ScrollIntoView => (TVM_ENSUREVISIBLE, 0),
        _ => return Ok(false),
    };
    if !is_present(tree, item)? {
        return Ok(false);
    }
    tree.send(message, what as usize, item as isize).map(|_| true)
}
