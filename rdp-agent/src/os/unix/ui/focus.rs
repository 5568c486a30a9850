//! Following the focus by a program's events, which also tell of objects that are in no tree.

use std::io;

use super::bus::{Bus, Call, DAEMON};
use super::program::Program;
use crate::ui::backend::STEP_PATIENCE;

const REGISTRY: &str = "org.a11y.atspi.Registry";

/// Dropping it ends the subscription.
pub struct FocusWatch {
    bus: Bus,
    /// What last got the focus, and has not lost it.
    focused: Option<String>,
}

impl FocusWatch {
    pub fn begin(program: &mut Program) -> io::Result<Self> {
        let mut bus = super::program::listening_bus(STEP_PATIENCE)?;
        let rule = format!(
            "type='signal',sender='{}',interface='org.a11y.atspi.Event.Object',member='StateChanged',arg0='focused'",
            program.name
        );
        let register = Call::new(REGISTRY, "/org/a11y/atspi/registry", REGISTRY, "RegisterEvent");
        bus.all([
            Call::new(DAEMON, "/org/freedesktop/DBus", DAEMON, "AddMatch").with(rule.as_str()),
            register.with("object:state-changed:focused").with(Vec::<&str>::new()).with(""),
        ])?;
        let mut watch = Self { bus, focused: None };
        // The program answers this only after it has heard of the subscription.
        watch.focused(program)?;
        watch.focused = None;
        Ok(watch)
    }

    pub fn focused(&mut self, program: &Program) -> io::Result<Option<String>> {
        // Events that the program sent before its answer arrive before it.
        self.bus.call(program.method(&program.top, "Accessible", "GetRole"))?;
        for (path, body) in self.bus.take_signals() {
            // The signal holds the state's name, and then 1 if the object has gained that state.
            let has_gained_focus = matches!(body.parser().get2::<&str, i32>(), Ok((_, 1)));
            if has_gained_focus {
                self.focused = Some(path);
            } else if self.focused.as_ref() == Some(&path) {
                self.focused = None;
            }
        }
        Ok(self.focused.clone())
    }
}
