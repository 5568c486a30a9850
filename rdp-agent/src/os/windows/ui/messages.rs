//! Each step as Win32 messages. A control that is changed by message tells nobody, so its parent is told as well.

use rdp_agent_protocol::ui::{ActionMethod, ElementState, Node, Role};
use rdp_types::Direction;
use windows_sys::Win32::UI::Controls::{
    EM_REPLACESEL, EM_SETSEL, LVM_ENSUREVISIBLE, TB_ENDTRACK, TB_THUMBPOSITION, TBM_SETPOS, TBS_VERT, TCM_SETCURFOCUS,
    TCS_BUTTONS,
};
use windows_sys::Win32::UI::WindowsAndMessaging::*;

use super::classic::{self, Part};
use super::hwnd::{Hwnd, Silent};
use super::list_view::ListView;
use super::{top_level, tree_view};
use crate::ui::backend::{Answer, Performed, STEP_PATIENCE, Step};

pub fn perform(control: Hwnd, part: Part, node: &Node, step: &Step) -> Result<Option<Performed>, Silent> {
    control.ping(STEP_PATIENCE)?;
    let answer = match part {
        Part::Whole => on_control(control, node, step),
        Part::Row(row) | Part::Cell(row, _) => on_row(control, row, step),
        Part::Item(item) => {
            tree_view::perform(control, item, step).map(|is_taken| is_taken.then_some(Answer::Accepted))
        }
        Part::Header(_) | Part::Menu | Part::MenuEntry(_) => Ok(None),
    };
    // From here on, silence means that a message is with the program.
    Ok(answer.unwrap_or(Some(Answer::Missing)).map(|answer| Performed { method: ActionMethod::Message, answer }))
}

/// Packs two 16-bit numbers into one parameter, as `MAKEWPARAM` does.
fn make_wparam(low: u32, high: u32) -> usize {
    ((high << 16) | (low & 0xffff)) as usize
}

/// Posted, because the parent may answer by opening a dialog.
fn notify(control: Hwnd, code: u32) -> bool {
    let parent = control.ancestor(GA_PARENT);
    parent.post(WM_COMMAND, make_wparam(control.number(GWL_ID), code), control.0)
}

fn on_control(control: Hwnd, node: &Node, step: &Step) -> Result<Option<Answer>, Silent> {
    let is_taken = match (step, classic::role(control)) {
        // BM_CLICK can fail in a window that is not the active one.
        (Step::Invoke, Role::Button) => notify(control, BN_CLICKED),
        (Step::Toggle, Role::CheckBox) | (Step::Select, Role::RadioButton) => control.post(BM_CLICK, 0, 0),
        (Step::SetText(text), Role::Edit) => replace(control, 0, text, node)?,
        (Step::AppendText(text), Role::Edit) => {
            let end = control.send(WM_GETTEXTLENGTH, 0, 0)? as usize;
            replace(control, end, text, node)?
        }
        (Step::SetText(_) | Step::AppendText(_), Role::ComboBox) => {
            let field = control.children().find(|child| classic::role(*child) == Role::Edit);
            let Some(field) = field else { return Ok(None) };
            return on_control(field, node, step);
        }
        (Step::SetNumber(number), Role::Slider) => {
            let position = *number as i32;
            let message = if control.style() & TBS_VERT == 0 { WM_HSCROLL } else { WM_VSCROLL };
            control.send(TBM_SETPOS, 1, position as isize)?;
            let tell =
                |code: u32| control.ancestor(GA_PARENT).post(message, make_wparam(code, position as u32), control.0);
            tell(TB_THUMBPOSITION) && tell(TB_ENDTRACK)
        }
        (Step::Expand(to), Role::ComboBox) => control.post(CB_SHOWDROPDOWN, usize::from(*to), 0),
        (Step::Focus, _) => {
            top_level::focus(control.ancestor(GA_ROOT), Some(control));
            true
        }
        // These coordinates say that the keyboard asked for it.
        (Step::ShowMenu, _) => control.post(WM_CONTEXTMENU, control.0 as usize, -1),
        (Step::Scroll(direction, lines), _) => return scroll(control, *direction, *lines),
        _ => false,
    };
    Ok(is_taken.then_some(Answer::Accepted))
}

fn scroll(control: Hwnd, direction: Direction, lines: u32) -> Result<Option<Answer>, Silent> {
    let is_vertical = direction.is_vertical();
    let bar_style = if is_vertical { WS_VSCROLL } else { WS_HSCROLL };
    if control.style() & bar_style == 0 {
        return Ok(None);
    }
    let bar = if is_vertical { SB_VERT } else { SB_HORZ };
    // SAFETY: the call takes no memory.
    let position = || unsafe { GetScrollPos(control.raw(), bar) };
    let before = position();
    let message = if is_vertical { WM_VSCROLL } else { WM_HSCROLL };
    let one_line = if direction.is_forward() { SB_LINEDOWN } else { SB_LINEUP };
    for _ in 0..lines {
        control.send(message, one_line as usize, 0)?;
    }
    control.send(message, SB_ENDSCROLL as usize, 0)?;
    Ok(Some(if position() == before { Answer::Accepted } else { Answer::Confirmed }))
}

/// Unlike `WM_SETTEXT`, this keeps to the field's limit, marks it as modified and tells the parent, as typing does.
fn replace(field: Hwnd, from: usize, text: &str, node: &Node) -> Result<bool, Silent> {
    let text = if node.is(ElementState::Multiline) { &text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text };
    // An end of -1 selects the whole text.
    let to = if from == 0 { -1 } else { from as isize };
    field.send(EM_SETSEL, from, to)?;
    let mut units = text.encode_utf16().chain([0]).collect::<Vec<_>>();
    let can_be_undone = 1;
    // SAFETY: the text ends in a NUL.
    unsafe { field.send_with(EM_REPLACESEL, can_be_undone, &mut units) }?;
    Ok(true)
}

fn on_row(list: Hwnd, row: usize, step: &Step) -> Result<Option<Answer>, Silent> {
    let is_taken = match (step, classic::role(list)) {
        (Step::Select, Role::ComboBox) => {
            list.send(CB_SETCURSEL, row, 0)?;
            list.send(CB_SHOWDROPDOWN, 0, 0)?;
            notify(list, CBN_SELENDOK) && notify(list, CBN_SELCHANGE)
        }
        (Step::Select | Step::Activate, Role::List) => {
            if list.style() as i32 & (LBS_MULTIPLESEL | LBS_EXTENDEDSEL) == 0 {
                list.send(LB_SETCURSEL, row, 0)?;
            } else {
                // Deselect every row, and then select this one.
                list.send(LB_SETSEL, 0, -1)?;
                list.send(LB_SETSEL, 1, row as isize)?;
            }
            notify(list, LBN_SELCHANGE) && (*step == Step::Select || notify(list, LBN_DBLCLK))
        }
        // Unlike `TCM_SETCURSEL`, this tells the parent, which then shows the page.
        (Step::Select, Role::TabList) => list.style() & TCS_BUTTONS == 0 && list.post(TCM_SETCURFOCUS, row, 0),
        (Step::ScrollIntoView, Role::ComboBox) => list.send(CB_SETTOPINDEX, row, 0)? >= 0,
        (Step::ScrollIntoView, Role::List) => list.send(LB_SETTOPINDEX, row, 0)? >= 0,
        (Step::Select, Role::Table) => {
            let Some(view) = ListView::open(list) else { return Ok(None) };
            view.select(row)?;
            true
        }
        (Step::ScrollIntoView, Role::Table) => list.send(LVM_ENSUREVISIBLE, row, 0)? != 0,
        _ => false,
    };
    Ok(is_taken.then_some(Answer::Accepted))
}
