//! Each step as Win32 messages. A control that is changed by message tells nobody, so its parent is told as well.

use rdp_agent_protocol::ui::{ActionMethod, ElementState, Node, Role};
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

/// Posted, because the parent may answer by opening a dialog.
fn notify(control: Hwnd, code: u32) -> bool {
    control.ancestor(GA_PARENT).post(WM_COMMAND, (code << 16 | control.number(GWL_ID) & 0xffff) as usize, control.0)
}

fn on_control(control: Hwnd, node: &Node, step: &Step) -> Result<Option<Answer>, Silent> {
    let is_taken = match (step, classic::role(control)) {
        // BM_CLICK can fail in a window that is not the active one.
        (Step::Invoke, Role::Button) => notify(control, BN_CLICKED),
        (Step::Toggle, Role::CheckBox) | (Step::Select, Role::RadioButton) => control.post(BM_CLICK, 0, 0),
        (Step::SetText(text), Role::Edit) => replace(control, 0, text, node)?,
        (Step::AppendText(text), Role::Edit) => {
            replace(control, control.send(WM_GETTEXTLENGTH, 0, 0)? as usize, text, node)?
        }
        (Step::SetText(_) | Step::AppendText(_), Role::ComboBox) => {
            return control
                .children()
                .find(|child| classic::role(*child) == Role::Edit)
                .map_or(Ok(None), |field| on_control(field, node, step));
        }
        (Step::SetNumber(number), Role::Slider) => {
            let position = *number as i32;
            let message = if control.style() & TBS_VERT == 0 { WM_HSCROLL } else { WM_VSCROLL };
            control.send(TBM_SETPOS, 1, position as isize)?;
            let tell = |code: u32| {
                control.ancestor(GA_PARENT).post(message, ((position as u32) << 16 | code) as usize, control.0)
            };
            tell(TB_THUMBPOSITION) && tell(TB_ENDTRACK)
        }
        (Step::Expand(to), Role::ComboBox) => control.post(CB_SHOWDROPDOWN, usize::from(*to), 0),
        (Step::Focus, _) => {
            top_level::focus(control.ancestor(GA_ROOT), Some(control));
            true
        }
        // These coordinates say that the keyboard asked for it.
        (Step::ShowMenu, _) => control.post(WM_CONTEXTMENU, control.0 as usize, -1),
        (Step::Scroll(heading, amount), _) => {
            let (message, bar, has_bar) = if heading.is_vertical() {
                (WM_VSCROLL, SB_VERT, WS_VSCROLL)
            } else {
                (WM_HSCROLL, SB_HORZ, WS_HSCROLL)
            };
            if control.style() & has_bar == 0 {
                return Ok(None);
            }
            // SAFETY: the call takes no memory.
            let position = || unsafe { GetScrollPos(control.raw(), bar) };
            let before = position();
            let line = if heading.is_forward() { SB_LINEDOWN } else { SB_LINEUP };
            (0..*amount).try_for_each(|_| control.send(message, line as usize, 0).map(drop))?;
            control.send(message, SB_ENDSCROLL as usize, 0)?;
            return Ok(Some(if position() == before { Answer::Accepted } else { Answer::Confirmed }));
        }
        _ => false,
    };
    Ok(is_taken.then_some(Answer::Accepted))
}

/// Unlike `WM_SETTEXT`, this keeps to the field's limit, marks it as modified and tells the parent, as typing does.
fn replace(field: Hwnd, from: usize, text: &str, node: &Node) -> Result<bool, Silent> {
    let text = if node.is(ElementState::Multiline) { &text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text };
    field.send(EM_SETSEL, from, if from == 0 { -1 } else { from as isize })?;
    // SAFETY: the text ends in a NUL.
    unsafe { field.send_with(EM_REPLACESEL, 1, &mut text.encode_utf16().chain([0]).collect::<Vec<_>>()) }.map(|_| true)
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
                list.send(LB_SETSEL, 0, -1)?;
                list.send(LB_SETSEL, 1, row as isize)?;
            }
            notify(list, LBN_SELCHANGE) && (*step == Step::Select || notify(list, LBN_DBLCLK))
        }
        // Unlike `TCM_SETCURSEL`, this tells the parent, which then shows the page.
        (Step::Select, Role::TabList) => list.style() & TCS_BUTTONS == 0 && list.post(TCM_SETCURFOCUS, row, 0),
        (Step::ScrollIntoView, Role::ComboBox) => list.send(CB_SETTOPINDEX, row, 0)? >= 0,
        (Step::ScrollIntoView, Role::List) => list.send(LB_SETTOPINDEX, row, 0)? >= 0,
        (Step::Select, Role::Table) => ListView::open(list).map(|view| view.select(row)).transpose()?.is_some(),
        (Step::ScrollIntoView, Role::Table) => list.send(LVM_ENSUREVISIBLE, row, 0)? != 0,
        _ => false,
    };
    Ok(is_taken.then_some(Answer::Accepted))
}
