//! Each step as a call to a UI Automation pattern.

use std::sync::mpsc;

use rdp_agent_protocol::ui::ActionMethod;
use rdp_agent_protocol::{Failure, FailureKind, Result};

use windows::Win32::UI::Accessibility::*;
use windows::core::{BSTR, Interface};

use super::uia::Element;
use crate::ui::backend::{Answer, Performed, STEP_PATIENCE, Step};

/// `None` if the element lacks the pattern.
type Outcome = Option<windows::core::Result<()>>;

/// The call gets a thread of its own, because some providers do not return until a dialog that they opened has closed.
pub fn perform(element: &Element, step: &Step) -> Result<Option<Performed>> {
    let is_harmless = matches!(step, Step::Focus | Step::ShowMenu | Step::ScrollIntoView);
    let (sender, receiver) = mpsc::channel();
    let element = element.clone();
    let step = step.clone();
    std::thread::spawn(move || {
        let answer = call(&element, &step);
        sender.send(answer.map(|outcome| outcome.map_err(|cause| cause.code())))
    });
    let answer = match receiver.recv_timeout(STEP_PATIENCE) {
        Ok(None) => return Ok(None),
        Ok(Some(Ok(()))) => Answer::Accepted,
        Ok(Some(Err(_))) if is_harmless => return Ok(None),
        Ok(Some(Err(code))) if code.0 as u32 == UIA_E_ELEMENTNOTENABLED => {
            return Err(Failure::new(FailureKind::NotReady, "the element is disabled"));
        }
        // After any other error the control may have acted all the same, so no second way is tried.
        Ok(Some(Err(code))) if ![UIA_E_ELEMENTNOTAVAILABLE, UIA_E_TIMEOUT].contains(&(code.0 as u32)) => Answer::Error,
        Ok(Some(Err(_))) | Err(_) => Answer::Missing,
    };
    Ok(Some(Performed { method: ActionMethod::Pattern, answer }))
}

fn call(Element { com, .. }: &Element, step: &Step) -> Outcome {
    fn pattern<T: Interface>(element: &IUIAutomationElement, id: UIA_PATTERN_ID) -> Option<T> {
        // SAFETY: the call takes no memory.
        unsafe { element.GetCurrentPatternAs(id) }.ok()
    }
    // SAFETY: the calls take no memory but a string, which outlives them.
    Some(unsafe {
        match step {
            // Invoking a row edits it, which is not what a double click does.
            Step::Activate | Step::Edit => return None,
            Step::Invoke => pattern::<IUIAutomationInvokePattern>(com, UIA_InvokePatternId)?.Invoke(),
            Step::Toggle => pattern::<IUIAutomationTogglePattern>(com, UIA_TogglePatternId)?.Toggle(),
            Step::Select => pattern::<IUIAutomationSelectionItemPattern>(com, UIA_SelectionItemPatternId)?.Select(),
            Step::SetText(text) => {
                pattern::<IUIAutomationValuePattern>(com, UIA_ValuePatternId)?.SetValue(&BSTR::from(text))
            }
            // There is no pattern that inserts, and setting the whole text anew would lose its formatting.
            Step::AppendText(_) => return None,
            Step::SetNumber(number) => {
                pattern::<IUIAutomationRangeValuePattern>(com, UIA_RangeValuePatternId)?.SetValue(*number)
            }
            Step::Focus => com.SetFocus(),
            Step::Expand(true) => {
                pattern::<IUIAutomationExpandCollapsePattern>(com, UIA_ExpandCollapsePatternId)?.Expand()
            }
            Step::Expand(false) => {
                pattern::<IUIAutomationExpandCollapsePattern>(com, UIA_ExpandCollapsePatternId)?.Collapse()
            }
            Step::ShowMenu => com.cast::<IUIAutomationElement3>().ok()?.ShowContextMenu(),
            Step::ScrollIntoView => {
                pattern::<IUIAutomationScrollItemPattern>(com, UIA_ScrollItemPatternId)?.ScrollIntoView()
            }
            Step::Scroll(direction, amount) => {
                let scroll = pattern::<IUIAutomationScrollPattern>(com, UIA_ScrollPatternId)?;
                let can_scroll = if direction.is_vertical() {
                    scroll.CurrentVerticallyScrollable()
                } else {
                    scroll.CurrentHorizontallyScrollable()
                };
                if !can_scroll.is_ok_and(|flag| flag.as_bool()) {
                    return None;
                }
                let step =
                    if direction.is_forward() { ScrollAmount_SmallIncrement } else { ScrollAmount_SmallDecrement };
                let (across, down) =
                    if direction.is_vertical() { (ScrollAmount_NoAmount, step) } else { (step, ScrollAmount_NoAmount) };
                (0..*amount).try_for_each(|_| scroll.Scroll(across, down))
            }
        }
    })
}
