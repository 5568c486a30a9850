//! Naming a Hyper-V virtual machine in the preconnection blob ([MS-RDPEPS] 2.2.1.2).

use crate::{Error, Result};

pub(super) const PORT: u16 = 2179;
const ENHANCED_MODE: &str = ";EnhancedMode=1";
const BASIC_MODE: &str = ";EnhancedMode=0";
const DIGITS_IN_GROUPS: [usize; 5] = [8, 4, 4, 4, 12];

/// The id may have braces, and a mode after it.
pub(super) fn blob(vm_id: &str) -> Result<String> {
    let written = vm_id.trim();
    let (id, mode) = written.split_at(written.find(';').unwrap_or(written.len()));
    let id = id.trim_matches(['{', '}']);
    let is_a_guid = id.split('-').map(str::len).eq(DIGITS_IN_GROUPS)
        && id.chars().all(|character| character == '-' || character.is_ascii_hexdigit());
    let mode = ["", BASIC_MODE, ENHANCED_MODE].into_iter().find(|known| known.eq_ignore_ascii_case(mode));
    match mode.filter(|_| is_a_guid) {
        Some(mode) => Ok(format!("{id}{mode}")),
        None => Err(Error::invalid(format!("{vm_id:?} is not the id of a virtual machine"))
            .with_hint("Give the GUID that (Get-VM NAME).Id shows on the host")),
    }
}

/// In an enhanced session the guest's own RDP server answers, with its own logon. Otherwise Hyper-V shows the screen.
pub(super) fn is_enhanced(blob: &str) -> bool {
    blob.ends_with(ENHANCED_MODE)
}
