//! Windows' notions of file names, attributes and times ([MS-FSCC] 2.1.1, 2.1.5 and 2.6).

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub(crate) const FORBIDDEN_IN_NAMES: [char; 7] = ['<', '>', ':', '"', '|', '?', '*'];

pub(crate) const ATTRIBUTE_READ_ONLY: u32 = 0x1;
pub(crate) const ATTRIBUTE_DIRECTORY: u32 = 0x10;
pub(crate) const ATTRIBUTE_ARCHIVE: u32 = 0x20;

/// 1970 in ticks of 100 ns since 1601.
const UNIX_EPOCH_TICKS: u64 = 116_444_736_000_000_000;
const TICKS_PER_SECOND: u64 = 10_000_000;
const NANOS_PER_TICK: u32 = 100;

pub(crate) fn file_time(time: SystemTime) -> u64 {
    let ticks_in = |span: Duration| (span.as_nanos() / u128::from(NANOS_PER_TICK)) as u64;
    match time.duration_since(UNIX_EPOCH) {
        Ok(after) => UNIX_EPOCH_TICKS.saturating_add(ticks_in(after)),
        Err(before) => UNIX_EPOCH_TICKS.saturating_sub(ticks_in(before.duration())),
    }
}

pub(crate) fn system_time(ticks: u64) -> Option<SystemTime> {
    let distance = ticks.abs_diff(UNIX_EPOCH_TICKS);
    let distance = Duration::new(distance / TICKS_PER_SECOND, (distance % TICKS_PER_SECOND) as u32 * NANOS_PER_TICK);
    if ticks < UNIX_EPOCH_TICKS { UNIX_EPOCH.checked_sub(distance) } else { UNIX_EPOCH.checked_add(distance) }
}

/// Whether this names one file in a folder, and nothing else, on the caller's system.
pub(crate) fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '\\', '\0']) && (!cfg!(windows) || suits_windows(name))
}

/// Whether Windows takes the name for that of an ordinary file.
pub(crate) fn suits_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_port = stem.chars().count() == 4
        && (stem.starts_with("COM") || stem.starts_with("LPT"))
        && stem.ends_with(char::is_numeric);
    let is_device = is_port || matches!(stem.as_bytes(), b"CON" | b"PRN" | b"AUX" | b"NUL" | b"CONIN$" | b"CONOUT$");
    !is_device && !name.contains(FORBIDDEN_IN_NAMES) && !name.ends_with(['.', ' '])
}
