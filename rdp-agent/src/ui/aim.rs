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
/// It takes this many looks to raise a window and then see the element at rest, however slow each look is.
const MIN_LOOKS: usize = 3;

/// Brings the element into view and to the front, and gives a point at which a click reaches it.
pub fn expose(execution: &mut Execution, element: &FoundElement) -> Result<Point> {
    let number = execution.look.node_with_ref(&element.tree, element.index).number;
    // Only the whole window shows what the element is clipped by.
    let look = |execution: &mut Execution| {
        execution.look.revisit_in_window(number).ok().filter(|now| !now.window().is_blocked)
    };
    let mut first = look(execution);
    if let Some(away) = first.take_if(|now| part_in_view(&now.tree, now.index).is_none()) {
        scroll_to(execution, away)?;
    }

    let mut has_raised = false;
    let mut last_area = element.node().area;
    let mut aim = Err(not_ready("the element has gone, or waits for a dialog"));
    let started = Instant::now();
    let mut scrolled_at = started;
    let mut looks = 0;
    execution.poll_until(Duration::MAX, |execution| {
        looks += 1;
        let is_last_look = looks >= MIN_LOOKS && started.elapsed() >= REACTION;
        let Some(now) = first.take().or_else(|| look(execution)) else { return Ok(is_last_look) };
        let is_at_rest = now.node().area == last_area;
        last_area = now.node().area;
        aim = match reachable_point(execution, &now)? {
            None if part_in_view(&now.tree, now.index).is_none() => {
                // A turn of the wheel can be lost or come late, and a list that is loading can move its rows again.
                if scrolled_at.elapsed() >= SETTLING && started.elapsed() < REACTION {
                    scroll_to(execution, now)?;
                    scrolled_at = Instant::now();
                    looks = 0;
                }
                Err(not_ready("the element is not in view, so real input cannot reach it"))
            }
            None => {
                if !has_raised && popup_of(&now.tree, now.index).is_none() {
                    raise(execution, now.window())?;
                }
                has_raised = true;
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

fn reachable_point(execution: &mut Execution, element: &FoundElement) -> Result<Option<Point>> {
    let FoundElement { tree, index } = element;
    let popup = popup_of(tree, *index).map(|popup| &tree.elements[popup].handle);
    for point in points(tree, *index) {
        let front = execution.look.backend.window_at(point.into());
        // An open menu or list is a window of its own, though it may be part of this one's tree.
        let is_its_popup = |other: &Window| {
            Some(other.handle) == front && other.pid == tree.window.pid && other.kind == WindowKind::Popup
        };
        let is_in_front = front == Some(tree.window.handle)
            || (popup.is_some() && execution.look.backend.windows()?.iter().any(is_its_popup));
        if !is_in_front {
            continue;
        }
        let hit = if tree.is_window(*index) {
            Hit::Element
        } else {
            execution.look.backend.hit_test(&tree.window, element.handle(), popup, point)?
        };
        if hit == Hit::Element || (hit == Hit::Unknown && !is_shared(tree, *index, point)) {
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
    if !Goal::InView.is_met_by(tree.node(index)) {
        return None;
    }
    let mut area = tree.node(index).area?;
    let popup = popup_of(tree, index);
    for outer in tree.ancestors(index) {
        let node = tree.node(outer);
        // Nothing outside a popup clips what is in it.
        if let Some(popup) = popup
            && (outer < popup || node.role == Role::MenuItem)
        {
            // The items of a closed list report places too.
            let is_an_opener = matches!(node.role, Role::ComboBox | Role::MenuItem);
            let is_closed =
                (is_an_opener && node.is(ElementState::Collapsed)) || tree.node(popup).is(ElementState::Hidden);
            return (!is_closed).then_some(area);
        }
        match (node.role, node.area) {
            (Role::List | Role::Menu, None) => return None,
            (Role::Table | Role::Tree, Some(clip)) if tree.row_of(index).is_some() => {
                let headings = table::headers(tree, outer).flat_map(|at| tree.node(at).area);
                let top = headings.map(Area::bottom).fold(clip.y, i32::max);
                let below_headings = Area::reported_edges(clip.x, top, clip.right(), clip.bottom())?;
                area = area.intersection(below_headings)?;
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
    let left = Point { x: middle.x - quarter, ..middle };
    let right = Point { x: middle.x + quarter, ..middle };
    let mut points = vec![middle, corner, left, right];
    if tree.node(index).role.is_row() {
        for inner in tree.inside(index).map(|inner| tree.node(inner)) {
            let has_a_mark = inner.is(ElementState::Checked) || inner.is(ElementState::Unchecked);
            let reacts = has_a_mark || (inner.role.is_interactive() && inner.role != Role::Cell);
            if reacts
                && !inner.is(ElementState::Hidden)
                && let Some(taken) = inner.area
            {
                points.retain(|point| !taken.contains(*point));
            }
        }
    }
    points
}

/// The hit test for a toolkit that has none: whether another control or an open menu also claims the point.
pub fn is_shared(tree: &WindowTree, index: usize, point: Point) -> bool {
    let rivals = match popup_of(tree, index) {
        Some(popup) => tree.inside(popup),
        None => tree.everything(),
    };
    let is_related =
        |other: usize| other == index || tree.inside(other).contains(&index) || tree.inside(index).contains(&other);
    rivals.filter(|other| !is_related(*other)).any(|other| {
        let node = tree.node(other);
        let is_a_backdrop = matches!(node.role, Role::List | Role::Table | Role::Tree | Role::Document);
        let takes_clicks = node.role == Role::Menu || (node.role.is_interactive() && !is_a_backdrop);
        takes_clicks
            && node.area.is_some_and(|area| area.contains(point))
            && part_in_view(tree, other).is_some_and(|area| area.contains(point))
    })
}

/// Scrolls by the control's own way, or else with the wheel. `element` is from a walk of the whole window.
fn scroll_to(execution: &mut Execution, mut element: FoundElement) -> Result<()> {
    let number = execution.look.node_with_ref(&element.tree, element.index).number;
    let is_in_view = |element: &FoundElement| part_in_view(&element.tree, element.index).is_some();
    if first_offered(execution, &element, &[Step::ScrollIntoView])?.is_some() {
        execution.poll_until(SETTLING, |execution| {
            element = execution.look.revisit_in_window(number)?;
            Ok(is_in_view(&element))
        })?;
    }
    for _ in 0..MAX_WHEEL_TURNS {
        if is_in_view(&element) {
            break;
        }
        let Some(WheelTurn { list, heading, amount }) = wheel_turn(&element.tree, element.index) else { break };
        let place = element.node().area;
        let at = expose(execution, &FoundElement { index: list, ..element })?;
        send(execution, vec![Stroke::Wheel { at: at.into(), heading, amount }])?;
        element = execution.look.revisit_in_window(number)?;
        // The list may glide, and the next turn is worked out from where it stops.
        let mut last = place;
        execution.poll_until(SETTLING, |execution| {
            element = execution.look.revisit_in_window(number)?;
            let is_at_rest = element.node().area == last;
            last = element.node().area;
            Ok(is_at_rest && last != place)
        })?;
        if last == place {
            break;
        }
    }
    Ok(())
}

struct WheelTurn {
    /// The index of the list that the pointer has to be over.
    list: usize,
    heading: Direction,
    amount: u32,
}

/// The list around the element, and how to turn the wheel over it. Elsewhere the wheel could change a control's value.
fn wheel_turn(tree: &WindowTree, index: usize) -> Option<WheelTurn> {
    let area = tree.node(index).area?;
    let is_a_list =
        |outer: &usize| matches!(tree.node(*outer).role, Role::List | Role::Table | Role::Tree | Role::Menu);
    let list = tree.ancestors(index).find(is_a_list)?;
    let view = part_in_view(tree, list)?;
    let down = area.center().y - view.center().y;
    let right = area.center().x - view.center().x;
    let is_off_to_a_side = area.right() <= view.x || area.x >= view.right();
    let (heading, steps) = if is_off_to_a_side {
        let heading = if right > 0 { Direction::Right } else { Direction::Left };
        (heading, right.unsigned_abs() / area.width.max(1))
    } else {
        let heading = if down > 0 { Direction::Down } else { Direction::Up };
        (heading, down.unsigned_abs() / area.height.max(1))
    };
    let amount = (steps / ROWS_PER_NOTCH).clamp(1, MAX_NOTCHES);
    Some(WheelTurn { list, heading, amount })
}
