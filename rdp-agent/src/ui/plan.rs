//! What an action means for a kind of control: the steps that could do it, and how to tell that it was done.

use rdp_agent_protocol::ui::{Click, ElementAction, ElementState, Node, Role, fold};
use rdp_agent_protocol::{Failure, FailureKind, Result};
use rdp_types::Button;

use super::backend::Step;
use ElementState::*;

#[derive(Clone, Debug, PartialEq)]
pub enum Goal {
    /// Nothing about the element shows it.
    Unknowable,
    State(ElementState),
    InView,
    /// Its check marks differ from these earlier ones.
    Flipped([bool; 2]),
    Text(String),
    /// A drop-down list shows this item.
    Choice(String),
    /// A cell shows this, or the same number.
    CellText(String),
    /// A password has as many characters as this, which is all that can be checked.
    Length(String),
    Number(f64),
    Gone,
    /// Its program shows a further window.
    Popup,
}

#[derive(Debug, PartialEq)]
pub struct Plan {
    /// The first that the element offers is taken.
    pub steps: Vec<Step>,
    pub goal: Goal,
    /// Whether the goal is required. Then nothing is done if it is met already, and missing it is a failure.
    pub is_binding: bool,
}

fn check_marks(node: &Node) -> [bool; 2] {
    [node.is(Checked), node.is(Mixed)]
}

impl Plan {
    /// Whether doing it twice comes to the same as doing it once.
    pub fn is_repeatable(&self) -> bool {
        let sets = matches!(
            self.steps.first(),
            Some(Step::Select | Step::Focus | Step::SetText(_) | Step::SetNumber(_) | Step::ScrollIntoView)
        );
        sets && self.goal != Goal::Unknowable
    }

    /// Whether there is nothing to do. A cell may show the wanted text only by a formula.
    pub fn is_done_in(&self, node: &Node) -> bool {
        self.is_binding && self.goal.is_met_by(node) && !matches!(self.goal, Goal::CellText(_))
    }
}

impl Goal {
    /// Whether a box with three states has moved on to the one that was not asked for.
    pub fn is_halfway(&self, before: &Node, now: &Node) -> bool {
        matches!(self, Self::State(Checked | Unchecked))
            && !self.is_met_by(now)
            && check_marks(now) != check_marks(before)
    }

    pub fn is_met_by(&self, node: &Node) -> bool {
        let value = if node.is(Truncated) { None } else { node.value.as_deref() };
        match self {
            Self::State(state) => node.is(*state),
            Self::InView => !node.is(Offscreen) && !node.is(Hidden),
            Self::Flipped(before) => check_marks(node) != *before,
            // Windows' fields keep line breaks in their own way.
            Self::Text(text) => value.is_some_and(|value| with_plain_breaks(value) == with_plain_breaks(text)),
            Self::Number(number) => {
                value.and_then(|value| value.replace(',', ".").trim().parse().ok()) == Some(*number)
            }
            Self::Choice(item) => value.is_some_and(|value| fold(value) == fold(item)),
            Self::CellText(text) => {
                let shown = node.value.as_deref().unwrap_or(&node.name);
                shown == text || plain_number(text).is_some_and(|number| plain_number(shown) == Some(number))
            }
            Self::Unknowable | Self::Length(_) | Self::Gone | Self::Popup => false,
        }
    }
}

/// A number without the zeros that end its fraction. Zeros in front stay, since they are part of a code.
fn plain_number(text: &str) -> Option<&str> {
    text.parse::<f64>().ok()?;
    let has_fraction = text.contains('.') && !text.contains(['e', 'E']);
    Some(if has_fraction { text.trim_end_matches('0').trim_end_matches('.') } else { text })
}

fn with_plain_breaks(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

pub fn plan(action: &ElementAction, node: &Node) -> Result<Plan> {
    let cannot = |why: &str| Err(unsupported(node, why));
    let is_checkable = node.is(Checked) || node.is(Unchecked) || node.is(Mixed);
    let (steps, goal) = match action {
        ElementAction::Click(click) => return Ok(clicking(click, node, is_checkable)),
        // No control offers these, so they are left to real input.
        ElementAction::ClickBeside { .. } | ElementAction::Hover | ElementAction::Drag { .. } => {
            (Vec::new(), Goal::Unknowable)
        }
        ElementAction::Fill { text, .. } => filling(text, node)?,
        ElementAction::Append { text } => appending(text, node)?,
        ElementAction::Focus => (vec![Step::Focus], Goal::State(Focused)),
        ElementAction::Select { .. } | ElementAction::Toggle { to: Some(true) } if node.role == Role::RadioButton => {
            (vec![Step::Select, Step::Invoke], Goal::State(Checked))
        }
        ElementAction::Select { .. } if node.role == Role::MenuItem => {
            (vec![Step::Select, Step::Invoke], Goal::Unknowable)
        }
        ElementAction::Select { .. } if node.role.is_row() || node.is(Selected) || node.is(Unselected) => {
            (vec![Step::Select], Goal::State(Selected))
        }
        ElementAction::Select { .. } => return cannot("cannot be selected; to choose from it, name an item"),
        ElementAction::Toggle { .. } if !is_checkable => return cannot("has no check mark"),
        ElementAction::Toggle { .. } if node.role == Role::RadioButton && node.is(Checked) => {
            return cannot("is turned off only by choosing another");
        }
        ElementAction::Toggle { to: None } => (vec![Step::Toggle], Goal::Flipped(check_marks(node))),
        ElementAction::Toggle { to: Some(to) } => {
            (vec![Step::Toggle], Goal::State(if *to { Checked } else { Unchecked }))
        }
        ElementAction::Expand { to } if node.is(Expanded) || node.is(Collapsed) => {
            (vec![Step::Expand(*to)], Goal::State(if *to { Expanded } else { Collapsed }))
        }
        ElementAction::Expand { .. } => return cannot("has nothing to expand or collapse"),
        ElementAction::ContextMenu => {
            return Ok(Plan { steps: vec![Step::ShowMenu], goal: Goal::Popup, is_binding: false });
        }
        ElementAction::Scroll { heading, amount } => (vec![Step::Scroll(*heading, *amount)], Goal::Unknowable),
        ElementAction::ScrollIntoView => (vec![Step::ScrollIntoView], Goal::InView),
        ElementAction::Dismiss => (vec![Step::Invoke], Goal::Gone),
    };
    Ok(Plan { is_binding: goal != Goal::Unknowable, steps, goal })
}

fn unsupported(node: &Node, why: &str) -> Failure {
    Failure::new(FailureKind::ActionUnsupported, format!("the {:?} {:?} {why}", node.role, node.name))
}

fn filling(text: &str, node: &Node) -> Result<(Vec<Step>, Goal)> {
    check_writable(node)?;
    let set_text = Step::SetText(text.to_owned());
    if matches!(node.role, Role::Slider | Role::ScrollBar | Role::Spinner)
        && let Ok(number) = text.trim().parse::<f64>()
        && number.is_finite()
    {
        return Ok((vec![Step::SetNumber(number), set_text], Goal::Number(number)));
    }
    if node.role == Role::Cell && !has_line_break(text) {
        // A formula shows its result.
        let goal = if text.starts_with('=') { Goal::Unknowable } else { Goal::CellText(text.to_owned()) };
        return Ok((vec![set_text], goal));
    }
    check_takes_text(node, text)?;
    let goal = if node.is(Password) { Goal::Length(text.to_owned()) } else { Goal::Text(text.to_owned()) };
    Ok((vec![set_text], goal))
}

fn appending(text: &str, node: &Node) -> Result<(Vec<Step>, Goal)> {
    check_writable(node)?;
    check_takes_text(node, text)?;
    let old_text = node.value.as_deref().unwrap_or_default();
    let goal = if node.is(Password) { Goal::Unknowable } else { Goal::Text(format!("{old_text}{text}")) };
    Ok((vec![Step::AppendText(text.to_owned())], goal))
}

fn check_writable(node: &Node) -> Result<()> {
    if node.is(ReadOnly) { Err(unsupported(node, "is read-only")) } else { Ok(()) }
}

fn check_takes_text(node: &Node, text: &str) -> Result<()> {
    let why = match node.role {
        Role::Slider | Role::ScrollBar => "takes only a number, by fill",
        Role::Cell if has_line_break(text) => "takes only one line",
        _ if !node.is(Editable) => "takes no text",
        _ if !node.is(Multiline) && has_line_break(text) => "takes only one line",
        _ => return Ok(()),
    };
    Err(unsupported(node, why))
}

fn has_line_break(text: &str) -> bool {
    text.contains(['\r', '\n'])
}

fn clicking(click: &Click, node: &Node, is_checkable: bool) -> Plan {
    let (steps, goal) = match (click.button, click.count, node.role) {
        _ if !click.modifiers.is_empty() => (Vec::new(), Goal::Unknowable),
        (Button::Right, 1, _) => (vec![Step::ShowMenu], Goal::Popup),
        (Button::Left, 2, role) if role.is_row() || role == Role::Cell => (vec![Step::Activate], Goal::Unknowable),
        (Button::Left, 1, Role::RadioButton) => (vec![Step::Select, Step::Invoke], Goal::State(Checked)),
        // Only Invoke runs a menu entry's command.
        (Button::Left, 1, Role::MenuItem) if is_checkable => (vec![Step::Invoke, Step::Toggle], Goal::Unknowable),
        (Button::Left, 1, role) if is_checkable && !role.is_row() => {
            (vec![Step::Toggle, Step::Invoke], Goal::Flipped(check_marks(node)))
        }
        (Button::Left, 1, role) if role.is_row() || matches!(role, Role::Cell | Role::Tab) => {
            (vec![Step::Select], Goal::State(Selected))
        }
        (Button::Left, 1, Role::Edit | Role::Document | Role::Spinner) => (vec![Step::Focus], Goal::State(Focused)),
        (Button::Left, 1, _) if node.is(Collapsed) => (vec![Step::Invoke, Step::Expand(true)], Goal::Unknowable),
        (Button::Left, 1, _) => (vec![Step::Invoke, Step::Expand(false)], Goal::Unknowable),
        _ => (Vec::new(), Goal::Unknowable),
    };
    Plan { steps, goal, is_binding: false }
}
