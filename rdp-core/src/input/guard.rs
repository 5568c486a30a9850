//! The shortcuts that lock, end or leave a session. They are known by their keys, however those were named or held.

use super::event::{Control, Event};
use super::keys::Scancode;
use super::layout::Layout;
use crate::{Error, ErrorCode, Result};

const CTRL: [Scancode; 2] = [Scancode::CTRL, Scancode::RIGHT_CTRL];
const ALT: [Scancode; 2] = [Scancode::ALT, Scancode::ALT_GR];
const WIN: [Scancode; 2] = [Scancode::WIN, Scancode::RIGHT_WIN];
const US_L: Scancode = Scancode(0x26);

/// The keys that a desktop may take for L. Layouts without Latin letters use the US one.
fn l_keys(layout: &Layout) -> [Scancode; 2] {
    match layout.strokes('l') {
        Some([stroke]) => [US_L, stroke.key],
        _ => [US_L; 2],
    }
}

/// Whether Ctrl and Alt with this key can lock, end or leave the session. The function keys switch to another console.
fn ends_with_ctrl_alt(key: Scancode) -> bool {
    let is_delete = matches!(key.0, 0x53 | 0xe053);
    let is_end = matches!(key.0, 0x4f | 0xe04f);
    let is_f1_to_f12 = matches!(key.0, 0x3b..=0x44 | 0x57 | 0x58);
    is_delete || is_end || is_f1_to_f12 || key == Scancode::BACKSPACE
}

pub(super) fn check(layout: &Layout, held: &[Control], events: &[Event]) -> Result<()> {
    let mut down = Vec::<Scancode>::new();
    for control in held {
        if let Control::Key(key) = control {
            down.push(*key);
        }
    }
    for event in events {
        match event {
            Event::Down(Control::Key(key)) => down.push(*key),
            Event::Up(Control::Key(key)) => down.retain(|other| other != key),
            _ => continue,
        }
        let has = |keys: [Scancode; 2]| keys.iter().any(|key| down.contains(key));
        let locks = has(l_keys(layout)) && (has(WIN) || (has(CTRL) && has(ALT)));
        let interrupts = has(CTRL) && has(ALT) && down.iter().copied().any(ends_with_ctrl_alt);
        if locks || interrupts {
            return Err(Error::new(
                ErrorCode::NotAllowed,
                "that shortcut can lock or end the session, and is turned off",
            ));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::layout::LayoutName;

    fn is_refused(layout: &Layout, keys: &[Scancode]) -> bool {
        let events = keys.iter().map(|key| Event::Down(Control::Key(*key))).collect::<Vec<_>>();
        check(layout, &[], &events).is_err()
    }

    #[test]
    fn the_locking_shortcuts_are_refused_wherever_the_layout_has_l() {
        for (name, l_key) in [("us", 0x26), ("us-dvorak", 0x19), ("ru", 0x26)] {
            for is_windows in [false, true] {
                let layout = Layout::load(LayoutName::parse(name).unwrap(), is_windows);
                let l_key = Scancode(l_key);
                assert!(is_refused(layout, &[Scancode::WIN, l_key]), "{name}");
                assert!(is_refused(layout, &[Scancode::CTRL, Scancode::ALT, l_key]), "{name}");
                assert!(!is_refused(layout, &[Scancode::CTRL, l_key]), "{name}");
            }
        }
    }
}
