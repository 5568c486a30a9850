//! The shortcuts that lock, end or leave a session. They are known by their keys, however those were named or held.

use super::event::{Control, Event};
use crate::{Error, ErrorCode, Result};

const CTRL: [u16; 2] = [0x1d, 0xe01d];
const ALT: [u16; 2] = [0x38, 0xe038];
const WIN: [u16; 2] = [0xe05b, 0xe05c];
const L: u16 = 0x26;

/// Delete, End, Backspace, L, and the function keys that switch to another console.
fn ends_with_ctrl_alt(key: u16) -> bool {
    matches!(key, 0x53 | 0xe053 | 0x4f | 0xe04f | 0x0e | L | 0x3b..=0x44 | 0x57 | 0x58)
}

pub(super) fn check(held: &[Control], events: &[Event]) -> Result<()> {
    let mut down = held
        .iter()
        .filter_map(|control| if let Control::Key(key) = control { Some(key.0) } else { None })
        .collect::<Vec<_>>();
    for event in events {
        match event {
            Event::Down(Control::Key(key)) => down.push(key.0),
            Event::Up(Control::Key(key)) => down.retain(|other| *other != key.0),
            _ => continue,
        }
        let has = |keys: [u16; 2]| keys.iter().any(|key| down.contains(key));
        let locks = has(WIN) && down.contains(&L);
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
