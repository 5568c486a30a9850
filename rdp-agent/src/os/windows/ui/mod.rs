//! Controls through UI Automation, and through Win32 messages where that fails or offers nothing.

mod classic;
mod hwnd;
mod java;
mod list_view;
mod menus;
mod messages;
mod patterns;
mod properties;
mod shared_page;
mod tabs;
mod top_level;
mod tree_view;
mod uia;

use std::sync::Once;

use rdp_agent_protocol::ui::{Display, Grid, Node, Role, Window, WindowChange};
use rdp_agent_protocol::{Failure, FailureKind, Result};
use rdp_types::Point;
use windows_sys::Win32::UI::HiDpi::{PROCESS_PER_MONITOR_DPI_AWARE, SetProcessDpiAwareness};
use windows_sys::Win32::UI::WindowsAndMessaging::WM_GETTEXTLENGTH;

use self::classic::Part;
use self::hwnd::{Hwnd, Silent};
use self::uia::Element;
use crate::ui::backend::{
    Backend, Hit, Limit, Performed, Reach, STEP_PATIENCE, Seen, Step, Trust, Walk, check_reachable, unresponsive,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    Classic(Hwnd, Part),
    Automated(Element),
    Java(Hwnd, java::Place),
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

    fn hit_test(&mut self, _: &Window, element: &Handle, _: Option<&Handle>, point: Point) -> Result<Hit> {
        Ok(match element {
            Handle::Classic(control, Part::Row(_)) if classic::role(*control) == Role::ComboBox => {
                control.drop_down().map_or(Hit::Other, |list| list.hit_test(point))
            }
            // The control itself has said where its parts are.
            Handle::Classic(control, _) => control.hit_test(point),
            Handle::Automated(element) => uia::hit_test(element, point).unwrap_or(Hit::Unknown),
            // The bridge answers only for where the pointer has last been.
            Handle::Java(..) => Hit::Unknown,
        })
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
        if java::is_java(top) {
            return walk_java(window, root, reach);
        }
        let mut walk = Walk::default();
        let outcome = top.ping(reach.patience).and_then(|()| match root {
            None if let Some(root) = uia::window_element(top) => uia::visit(root, None, 0, reach, &mut walk),
            None => classic::walk(top, Part::Whole, 0, reach, &mut walk),
            Some(Handle::Classic(control, part)) => classic::walk(*control, *part, 0, reach, &mut walk),
            Some(Handle::Automated(element)) => uia::walk(element, reach, &mut walk),
            Some(Handle::Java(..)) => Ok(()),
        });
        walk.is_cut |= walk.has_gaps;
        outcome.map(|()| walk).map_err(|Silent| unresponsive(window))
    }

    fn read(&mut self, window: &Window, handle: &Handle) -> Result<Option<Node>> {
        let outcome = Hwnd::of(window).ping(STEP_PATIENCE).and_then(|()| match handle {
            Handle::Classic(control, part) => classic::read(*control, *part),
            Handle::Automated(element) => uia::read(element),
            Handle::Java(top, place) => java::read(*top, place),
        });
        outcome.map_err(|Silent| unresponsive(window))
    }

    fn text_length(&mut self, window: &Window, field: &Handle) -> Result<Option<usize>> {
        let outcome = match field {
            Handle::Java(top, place) => java::text_length(*top, place),
            Handle::Classic(control, _) | Handle::Automated(Element { control, .. }) => edit_length(*control),
        };
        outcome.map_err(|Silent| unresponsive(window))
    }

    fn headings(&mut self, _: &Window, _: &Handle) -> Result<Option<Vec<String>>> {
        Ok(None)
    }

    fn cell(&mut self, _: &Window, _: &Handle, _: u32, _: u32) -> Result<Option<Handle>> {
        Ok(None)
    }

    fn sheet(&mut self, _: &Window, _: &Handle, _: &Limit) -> Result<Option<Grid>> {
        Ok(None)
    }

    fn watch_focus(&mut self, _: &Window) -> Result<()> {
        Ok(())
    }

    fn focused(&mut self, window: &Window) -> Result<Option<Handle>> {
        let top = Hwnd::of(window);
        let Some(control) = Hwnd::focused().filter(|control| control.pid() == window.pid) else { return Ok(None) };
        Ok(match classic::role(control) {
            _ if java::is_java(top) => Some(Handle::Java(top, java::Place::Editor)),
            Role::Edit => Some(Handle::Classic(control, Part::Whole)),
            _ => uia::focused().map(Handle::Automated),
        })
    }

    fn key_that_ends_an_entry(&mut self, window: &Window) -> Result<&'static str> {
        // A Swing editor may stay open when Tab has taken the focus away.
        Ok(if java::is_java(Hwnd::of(window)) { "down" } else { "tab" })
    }

    fn trust(&mut self, _: &Window, element: &Seen, step: &Step) -> Result<Trust> {
        Ok(match &element.handle {
            Handle::Automated(automated) => uia::trust(automated, &element.node, step),
            Handle::Classic(..) | Handle::Java(..) => Trust::Works,
        })
    }

    fn perform(&mut self, window: &Window, element: &Seen, step: &Step) -> Result<Option<Performed>> {
        let by_message = |control, part| {
            messages::perform(control, part, &element.node, step).map_err(|Silent| unresponsive(window))
        };
        match &element.handle {
            Handle::Java(top, place) => Ok(java::perform(*top, place, &element.node, step)),
            Handle::Classic(control, part) => by_message(*control, *part),
            Handle::Automated(automated) if classic::is_better_by_message(automated.control, &element.node, step) => {
                by_message(automated.control, Part::Whole)
            }
            Handle::Automated(automated) => match patterns::perform(automated, step)? {
                None if !automated.control.is_null() => by_message(automated.control, Part::Whole),
                performed => Ok(performed),
            },
        }
    }
}

fn edit_length(control: Hwnd) -> Result<Option<usize>, Silent> {
    if !classic::is_edit(control) {
        return Ok(None);
    }
    let length = control.send(WM_GETTEXTLENGTH, 0, 0)? as usize;
    // Windows may give 0 for another program's password, so that says nothing.
    Ok((length > 0).then_some(length))
}

fn walk_java(window: &Window, root: Option<&Handle>, reach: &Reach) -> Result<Walk> {
    let top = Hwnd::of(window);
    let place = if let Some(Handle::Java(_, place)) = root { place.clone() } else { java::Place::Child(Vec::new()) };
    top.ping(reach.patience).map_err(|Silent| unresponsive(window))?;
    let walk = java::walk(top, place, reach).map_err(|Silent| unresponsive(window))?;
    walk.ok_or_else(|| {
        let message = format!(
            "the window {:?} of {} offers no accessibility tree, which needs a 64-bit Java with its Access Bridge on; \
             run `jabswitch -enable`, and start the program again",
            window.title, window.program
        );
        Failure::new(FailureKind::NoAccessibility, message)
    })
}
