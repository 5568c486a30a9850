//! Where real input may go. Programs misreport their bounds, so a point has to pass every check here.

use std::time::{Duration, Instant};

use rdp_agent_protocol::Result;
use rdp_agent_protocol::ui::{Area, ElementState, Role, Stroke, Window, WindowChange, WindowKind};
use rdp_types::{Direction, Point};

use super::act::not_ready;
use super::backend::{Backend as _, Hit, Step};
use super::command::Execution;
use super::effect::{REACTION, SETTLING, first_offered};
use super::input::send;
use super::look::FoundElement;
use super::plan::Goal;
use super::table;
use super::tree::WindowTree;

/// How far from its corner a row's own label is, where the row also spans the rows that it holds.
const INSET: Point = Point { x: 24, y: 8 };
/// How many rows a notch of the wheel usually moves.
const ROWS_PER_NOTCH: u32 = 3;
const MAX_NOTCHES: u32 = 100;
const MAX_WHEEL_TURNS: usize = 60;
/// Raising a window and seeing the element at rest take so many looks, however slow those are.
const MIN_LOOKS: usize = 3;

/// Brings the element into view and to the front, and gives a point at which a click reaches it.
pub fn expose(execution: &mut Execution, spot: &FoundElement) -> Result<Point> {
    let number = execution.look.tell(&spot.tree, spot.index).number;
    // Only the whole window shows what the element is clipped by.
    let look = |execution: &mut Execution| {
        execution.look.revisit(number, false, true).ok().filter(|now| !now.window().is_blocked)
    };
    let mut first = look(execution);
    if let Some(away) = first.take_if(|now| part_in_view(&now.tree, now.index).is_none()) {
        scroll_to(execution, away)?;
    }

    let mut has_raised = false;
    let mut before = spot.node().area;
    let mut aim = Err(not_ready("the element has gone, or waits for a dialog"));
    let started = Instant::now();
    let mut looks = 0;
    execution.until(Duration::MAX, |execution| {
        looks += 1;
        let is_last_look = looks >= MIN_LOOKS && started.elapsed() >= REACTION;
        let Some(now) = first.take().or_else(|| look(execution)) else { return Ok(is_last_look) };
        let is_at_rest = std::mem::replace(&mut before, now.node().area) == now.node().area;
        aim = match reachable_point(execution, &now)? {
            None if part_in_view(&now.tree, now.index).is_none() => {
                Err(not_ready("the element is not in view, so real input cannot reach it"))
            }
            None => {
                if !std::mem::replace(&mut has_raised, true) && popup_of(&now.tree, now.index).is_none() {
                    raise(execution, now.window())?;
                }
                Err(not_ready("the element is covered, or is not where its program says"))
            }
            Some(_) if !is_at_rest => Err(not_ready("the element keeps moving")),
            Some(point) => Ok(point),
        };
        Ok(aim.is_ok() || is_last_look)
    })?;
    aim
}

pub fn raise(execution: &mut Execution, window: &Window) -> Result<()> {
    if window.kind == WindowKind::Popup { Ok(()) } else { execution.look.backend.change(window, WindowChange::Focus) }
}

fn reachable_point(execution: &mut Execution, spot: &FoundElement) -> Result<Option<Point>> {
    let FoundElement { tree, index } = spot;
    let popup = popup_of(tree, *index).map(|popup| &tree.elements[popup].handle);
    for point in points(tree, *index) {
        let front = execution.look.backend.window_at(point.into());
        // An open menu or list is a window of its own, though it may be part of this one's tree.
        let is_its_popup = |other: &Window| {
            Some(other.handle) == front && other.pid == tree.window.pid && other.kind == WindowKind::Popup
        };
        let is_in_front = front == Some(tree.window.handle)
            || popup.is_some() && execution.look.backend.windows()?.iter().any(is_its_popup);
        if !is_in_front {
            continue;
        }
        let hit = match tree.is_window(*index) {
            true => Hit::Element,
            false => execution.look.backend.hit_test(&tree.window, spot.handle(), popup, point)?,
        };
        if hit == Hit::Element || hit == Hit::Unknown && !is_shared(tree, *index, point) {
            return Ok(Some(point));
        }
    }
    Ok(None)
}

/// The open menu or drop-down list that holds the element. It is not confined to the window.
pub fn popup_of(tree: &WindowTree, index: usize) -> Option<usize> {
    let role = tree.node(index).role;
    let is_an_item = role.is_row() || matches!(role, Role::MenuItem | Role::Cell | Role::List | Role::Menu);
    let mut inner = index;
    for outer in tree.ancestors(index) {
        match tree.node(outer).role {
            Role::Menu => return Some(outer),
            // In some toolkits the entry that opens a menu is also that menu.
            Role::MenuItem if is_an_item && inner == index => return Some(outer),
            Role::ComboBox | Role::MenuItem if is_an_item => return Some(inner),
            _ => inner = outer,
        }
    }
    (role == Role::Menu).then_some(index)
}

/// What is left of the element inside its lists and panes, and below its table's headings.
pub fn part_in_view(tree: &WindowTree, index: usize) -> Option<Area> {
    let mut area = tree.node(index).area.filter(|_| Goal::InView.is_met_by(tree.node(index)))?;
    let popup = popup_of(tree, index);
    for outer in tree.ancestors(index) {
        let node = tree.node(outer);
        if let Some(popup) = popup.filter(|popup| outer < *popup || node.role == Role::MenuItem) {
            // The items of a closed list report places too.
            let is_an_opener = matches!(node.role, Role::ComboBox | Role::MenuItem);
            let is_closed =
                is_an_opener && node.is(ElementState::Collapsed) || tree.node(popup).is(ElementState::Hidden);
            return (!is_closed).then_some(area);
        }
        match (node.role, node.area) {
            (Role::List | Role::Menu, None) => return None,
            (Role::Table | Role::Tree, Some(clip)) if tree.row_of(index).is_some() => {
                let headings = table::headers(tree, outer).flat_map(|at| tree.node(at).area);
                let top = headings.map(Area::bottom).fold(clip.y, i32::max);
                area = area.intersection(Area::reported_edges(clip.x, top, clip.right(), clip.bottom())?)?;
            }
            (
                Role::Pane
                | Role::List
                | Role::Menu
                | Role::Table
                | Role::Tree
                | Role::Document
                | Role::Window
                | Role::Dialog,
                Some(clip),
            ) => area = area.intersection(clip)?,
            _ => {}
        }
    }
    Some(area)
}

/// The points worth trying, best first. A click on a row must not land on a control or another row that it holds.
pub fn points(tree: &WindowTree, index: usize) -> Vec<Point> {
    let Some(area) = part_in_view(tree, index) else { return Vec::new() };
    let middle = area.center();
    let quarter = area.width as i32 / 4;
    let corner = Point { x: (area.x + INSET.x).min(middle.x), y: (area.y + INSET.y).min(middle.y) };
    let mut points =
        vec![middle, corner, Point { x: middle.x - quarter, ..middle }, Point { x: middle.x + quarter, ..middle }];
    if tree.node(index).role.is_row() {
        for inner in tree.inside(index).map(|inner| tree.node(inner)) {
            let has_a_mark = inner.is(ElementState::Checked) || inner.is(ElementState::Unchecked);
            let reacts = has_a_mark || inner.role.is_interactive() && inner.role != Role::Cell;
            if let Some(taken) = inner.area.filter(|_| reacts && !inner.is(ElementState::Hidden)) {
                points.retain(|point| !taken.contains(*point));
            }
        }
    }
    points
}

/// The hit test for a toolkit that has none: whether another control or an open menu also claims the point.
pub fn is_shared(tree: &WindowTree, index: usize, point: Point) -> bool {
    let rivals = popup_of(tree, index).map_or(tree.everything(), |popup| tree.inside(popup));
    let is_kin =
        |other: usize| other == index || tree.inside(other).contains(&index) || tree.inside(index).contains(&other);
    rivals.filter(|other| !is_kin(*other)).any(|other| {
        let node = tree.node(other);
        let is_a_backdrop = matches!(node.role, Role::List | Role::Table | Role::Tree | Role::Document);
        (node.role == Role::Menu || node.role.is_interactive() && !is_a_backdrop)
            && node.area.is_some_and(|area| area.contains(point))
            && part_in_view(tree, other).is_some_and(|area| area.contains(point))
    })
}

/// Scrolls by the control's own way, or else with the wheel. `spot` is from a walk of the whole window.
fn scroll_to(execution: &mut Execution, mut spot: FoundElement) -> Result<()> {
    let number = execution.look.tell(&spot.tree, spot.index).number;
    let is_in_view = |spot: &FoundElement| part_in_view(&spot.tree, spot.index).is_some();
    if first_offered(execution, &spot, &[Step::ScrollIntoView])?.is_some() {
        execution.until(SETTLING, |execution| {
            spot = execution.look.revisit(number, false, true)?;
            Ok(is_in_view(&spot))
        })?;
    }
    for _ in 0..MAX_WHEEL_TURNS {
        let Some((list, heading, amount)) = wheel_turn(&spot.tree, spot.index).filter(|_| !is_in_view(&spot)) else {
            break;
        };
        let place = spot.node().area;
        let at = expose(execution, &FoundElement { index: list, ..spot })?;
        send(execution, vec![Stroke::Wheel { at: at.into(), heading, amount }])?;
        spot = execution.look.revisit(number, false, true)?;
        // The list may glide, and the next turn is worked out from where it stops.
        let mut last = place;
        execution.until(SETTLING, |execution| {
            spot = execution.look.revisit(number, false, true)?;
            Ok(std::mem::replace(&mut last, spot.node().area) == last && last != place)
        })?;
        if last == place {
            break;
        }
    }
    Ok(())
}

/// The list around the element, and how to turn the wheel over it. Elsewhere the wheel could change a control's value.
pub fn wheel_turn(tree: &WindowTree, index: usize) -> Option<(usize, Direction, u32)> {
    let area = tree.node(index).area?;
    let is_a_list =
        |outer: &usize| matches!(tree.node(*outer).role, Role::List | Role::Table | Role::Tree | Role::Menu);
    let list = tree.ancestors(index).find(is_a_list)?;
    let view = part_in_view(tree, list)?;
    let down = area.center().y - view.center().y;
    let right = area.center().x - view.center().x;
    let (heading, steps) = match area.right() <= view.x || area.x >= view.right() {
        true => (if right > 0 { Direction::Right } else { Direction::Left }, right.unsigned_abs() / area.width.max(1)),
        false => (if down > 0 { Direction::Down } else { Direction::Up }, down.unsigned_abs() / area.height.max(1)),
    };
    Some((list, heading, (steps / ROWS_PER_NOTCH).clamp(1, MAX_NOTCHES)))
}
