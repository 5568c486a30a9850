//! Having the client use the real mouse and keyboard on an element, and making sure of what they will hit.

use rdp_agent_protocol::ui::{
    ActionMethod, Area, Click, ElementAction, ElementState, Role, Stroke, Turn, Window, WindowChange, WindowKind,
};
use rdp_agent_protocol::{Conversation as _, Failure, FailureKind, Result};
use rdp_types::{Button, Point};

use super::act::{SETTLING, first_offered, not_ready};
use super::backend::{Answer, Backend as _, Performed, Step};
use super::command::Execution;
use super::look::FoundElement;
use super::plan::Goal;
use super::table;

pub fn perform(execution: &mut Execution, spot: &FoundElement, action: &ElementAction) -> Result<Performed> {
    let node = spot.node();
    let refuse = |why: &str| {
        Err(Failure::new(FailureKind::ActionUnsupported, format!("the {:?} {:?} {why}", node.role, node.name)))
    };
    let press = |chords: &[&str]| chords.iter().map(|chord| Stroke::Press((*chord).to_owned())).collect::<Vec<_>>();
    let opens_by_click = matches!(node.role, Role::ComboBox | Role::MenuItem | Role::Button);
    let keys = match action {
        ElementAction::Fill { .. } | ElementAction::Append { .. } if !node.role.takes_text() => {
            return refuse("is not safe to type into");
        }
        ElementAction::Fill { text, .. } | ElementAction::Append { text } if text.contains('\t') => {
            return refuse("would lose the focus to a typed tab");
        }
        ElementAction::Fill { .. } => [press(&["ctrl+home", "ctrl+shift+end", "delete"]), vec![Stroke::Type]].concat(),
        ElementAction::Append { .. } => [press(&["ctrl+end"]), vec![Stroke::Type]].concat(),
        ElementAction::Focus if !node.role.takes_text() => {
            return refuse("would be operated by the click that focuses it");
        }
        ElementAction::Expand { .. } if !opens_by_click => return refuse("does not open or close with a click"),
        ElementAction::ScrollIntoView => return refuse("cannot be scrolled to with real input; scroll its container"),
        _ => Vec::new(),
    };
    execution.exchange.say(&Turn::WantsInput)?;
    execution.exchange.hear::<()>()?;
    execution.commit()?;
    let at = expose(execution, spot)?;
    let plain = |button| Stroke::Click { at, click: Click { button, count: 1, modifiers: Vec::new() } };
    let stroke = match action {
        ElementAction::Click(click) => Stroke::Click { at, click: click.clone() },
        ElementAction::ClickBeside { click, offset } => {
            Stroke::Click { at: Point::from(at).moved_by(*offset).into(), click: click.clone() }
        }
        ElementAction::Hover => Stroke::Move { to: at },
        ElementAction::Drag { .. } => Stroke::Drag { from: at },
        ElementAction::ContextMenu => plain(Button::Right),
        ElementAction::Scroll { heading, amount } => Stroke::Wheel { at, heading: *heading, amount: *amount },
        _ => plain(Button::Left),
    };
    send(execution, vec![stroke])?;
    if !keys.is_empty() {
        // Keys go wherever the focus is, so none is sent until it is here.
        if !reaches(execution, spot, &Goal::State(ElementState::Focused))? {
            return Err(Failure::new(
                FailureKind::ActionFailed,
                "the click did not give the element the focus, so nothing was typed",
            ));
        }
        send(execution, keys)?;
    }
    Ok(Performed { method: ActionMethod::Input, answer: Answer::Accepted })
}

fn send(execution: &mut Execution, strokes: Vec<Stroke>) -> Result<()> {
    let earlier = std::mem::replace(&mut execution.acted.method, ActionMethod::Input);
    match execution.exchange.say(&Turn::Input(strokes)).and_then(|()| execution.exchange.hear::<Option<Failure>>()) {
        Ok(None) => Ok(()),
        Ok(Some(refusal)) if refusal.kind != FailureKind::Indeterminate => {
            execution.acted.method = earlier;
            Err(refusal)
        }
        Ok(Some(failure)) | Err(failure) => {
            Err(Failure::new(FailureKind::Indeterminate, format!("some of the input may have been sent: {failure}")))
        }
    }
}

fn reaches(execution: &mut Execution, spot: &FoundElement, goal: &Goal) -> Result<bool> {
    execution.until(SETTLING, |execution| Ok(execution.look.reread(spot)?.is_some_and(|node| goal.is_met_by(&node))))
}

/// Brings the element into view and to the front, and returns a point at which a click reaches it.
fn expose(execution: &mut Execution, spot: &FoundElement) -> Result<(i32, i32)> {
    let window = &spot.tree.window;
    let number = execution.look.tell(&spot.tree, spot.index).number;
    let mut has_scrolled = false;
    let mut has_raised = false;
    let mut before = spot.node().area;
    let mut aim = Err(not_ready(""));
    execution.until(SETTLING, |execution| {
        // Only the whole window shows what the element is clipped by.
        let now = execution.look.revisit(number, false, true).ok().filter(|now| !now.tree.window.is_blocked);
        let in_view = now.as_ref().and_then(part_in_view);
        let is_at_rest = std::mem::replace(&mut before, in_view) == in_view;
        aim = match in_view.map(|area| area.center().into()) {
            None => {
                if !std::mem::replace(&mut has_scrolled, true) {
                    first_offered(execution, spot, &[Step::ScrollIntoView])?;
                }
                Err(not_ready("the element is not in view, so real input cannot reach it"))
            }
            Some(point) if !is_uncovered(execution, spot, point)? => {
                if !std::mem::replace(&mut has_raised, true) && window.kind != WindowKind::Popup {
                    execution.look.backend.change(window, WindowChange::Focus)?;
                }
                Err(not_ready("the element is covered, or off the desktop"))
            }
            Some(_) if !is_at_rest => Err(not_ready("the element keeps moving")),
            Some(point) => Ok(point),
        };
        Ok(aim.is_ok())
    })?;
    aim
}

/// What is left of the element inside its lists and panes, and below its table's headings.
fn part_in_view(FoundElement { tree, index }: &FoundElement) -> Option<Area> {
    let mut area = tree.node(*index).area.filter(|_| Goal::InView.is_met_by(tree.node(*index)))?;
    for outer in (0..*index).rev().filter(|outer| tree.inside(*outer).contains(index)) {
        match (tree.node(outer).role, tree.node(outer).area) {
            // These open a window of their own.
            (Role::ComboBox | Role::Menu | Role::MenuItem, _) => break,
            (Role::Pane | Role::List | Role::Table | Role::Tree | Role::Window | Role::Dialog, Some(mut clip)) => {
                if tree.node(outer).role == Role::Table && tree.row_of(*index).is_some() {
                    let headings = table::headers(tree, outer).map(|at| tree.node(at));
                    let top = headings.filter_map(|node| node.area).map(Area::bottom).fold(clip.y, i32::max);
                    clip = Area::reported_edges(clip.x, top, clip.right(), clip.bottom())?;
                }
                area = area.intersection(clip)?;
            }
            _ => {}
        }
    }
    Some(area)
}

fn is_uncovered(execution: &mut Execution, spot: &FoundElement, point: (i32, i32)) -> Result<bool> {
    let window = &spot.tree.window;
    let hit = execution.look.backend.window_at(point);
    // An open menu or list is a window of its own, though it may be part of this one's tree.
    let may_be_in_popup = matches!(spot.node().role, Role::MenuItem | Role::ListItem);
    let is_its_popup = |other: &Window| {
        may_be_in_popup && Some(other.handle) == hit && other.pid == window.pid && other.kind == WindowKind::Popup
    };
    let is_in_front = hit == Some(window.handle) || execution.look.backend.windows()?.iter().any(is_its_popup);
    Ok(is_in_front && (spot.tree.is_window(spot.index) || execution.look.backend.is_on_top(spot.handle(), point)))
}
