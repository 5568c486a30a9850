//! Controls through UI Automation, and through Win32 messages where that fails or offers nothing.

mod classic;
mod hwnd;
mod list_view;
mod messages;
mod patterns;
mod properties;
mod top_level;
mod uia;

use std::sync::Once;

use rdp_agent_protocol::Result;
use rdp_agent_protocol::ui::{Display, Node, Window, WindowChange};
use windows_sys::Win32::UI::HiDpi::{PROCESS_PER_MONITOR_DPI_AWARE, SetProcessDpiAwareness};

use self::classic::Part;
use self::hwnd::{Hwnd, Silent};
use self::uia::Element;
use crate::ui::backend::{Backend, Performed, Reach, STEP_PATIENCE, Seen, Step, Walk, check_reachable, unresponsive};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    Classic(Hwnd, Part),
    Automated(Element),
}

impl Default for Handle {
    fn default() -> Self {
        Self::Classic(Hwnd(0), Part::Whole)
    }
}

pub struct UiBackend;

impl Backend for UiBackend {
    fn open() -> Result<Self> {
        static AWARENESS: Once = Once::new();
        // SAFETY: the call takes no memory. Without it, Windows would scale every coordinate that it gives us.
        AWARENESS.call_once(|| _ = unsafe { SetProcessDpiAwareness(PROCESS_PER_MONITOR_DPI_AWARE) });
        Ok(Self)
    }

    fn windows(&mut self) -> Result<Vec<Window>> {
        Ok(top_level::windows())
    }

    fn window_at(&mut self, point: (i32, i32)) -> Option<u64> {
        top_level::at(point)
    }

    fn is_on_top(&mut self, element: &Handle, point: (i32, i32)) -> bool {
        match element {
            Handle::Classic(control, _) => control.is_at(point),
            Handle::Automated(element) => uia::is_at(element, point).unwrap_or(true),
        }
    }

    fn change(&mut self, window: &Window, change: WindowChange) -> Result<()> {
        top_level::change(window, change)
    }

    fn displays(&mut self) -> Result<Vec<Display>> {
        Ok(top_level::displays())
    }

    fn walk(&mut self, window: &Window, root: Option<&Handle>, reach: &Reach) -> Result<Walk> {
        check_reachable(window)?;
        let top = Hwnd::of(window);
        let mut walk = Walk::default();
        let outcome = top.ping(reach.patience).and_then(|()| match root {
            None if let Some(root) = uia::window_element(top) => uia::visit(root, None, 0, reach, &mut walk),
            None => classic::walk(top, Part::Whole, 0, reach, &mut walk),
            Some(Handle::Classic(control, part)) => classic::walk(*control, *part, 0, reach, &mut walk),
            Some(Handle::Automated(element)) => uia::walk(element, reach, &mut walk),
        });
        walk.is_cut |= walk.has_gaps;
        outcome.map(|()| walk).map_err(|Silent| unresponsive(window))
    }

    fn read(&mut self, window: &Window, handle: &Handle) -> Result<Option<Node>> {
        let outcome = Hwnd::of(window).ping(STEP_PATIENCE).and_then(|()| match handle {
            Handle::Classic(control, part) => classic::read(*control, *part),
            Handle::Automated(element) => uia::read(element),
        });
        outcome.map_err(|Silent| unresponsive(window))
    }

    fn perform(&mut self, window: &Window, element: &Seen, step: &Step) -> Result<Option<Performed>> {
        let by_message = |control, part| {
            messages::perform(control, part, &element.node, step).map_err(|Silent| unresponsive(window))
        };
        match &element.handle {
            Handle::Classic(control, part) => by_message(*control, *part),
            Handle::Automated(automated) if classic::is_better_by_message(automated.control, &element.node, step) => {
                by_message(automated.control, Part::Whole)
            }
            Handle::Automated(automated) => match patterns::perform(automated, step)? {
                None if automated.control != Hwnd(0) => by_message(automated.control, Part::Whole),
                performed => Ok(performed),
            },
        }
    }
}
