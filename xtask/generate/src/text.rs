//! What every generator needs to write source text.

use rdp_automation::catalogue::description::Operation;
pub use rdp_automation::catalogue::description::pascal;

const WIDTH: usize = 116;

/// `write!` to a string, with a line break.
macro_rules! emit {
    ($out:expr $(, $($argument:tt)*)?) => {{
        use std::fmt::Write as _;
        _ = writeln!($out $(, $($argument)*)?);
    }};
}

pub(crate) use emit;

/// The text in lines that each begin with `lead`.
pub fn wrapped(lead: &str, text: &str) -> String {
    let mut lines = vec![String::new()];
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(last) if last.is_empty() || lead.len() + last.len() + word.len() < WIDTH => {
                *last += &format!(" {word}")
            }
            _ => lines.push(format!(" {word}")),
        }
    }
    lines.iter().map(|line| format!("{lead}{line}\n")).collect()
}

/// What the class of an operation's group is called.
pub fn group_class(operation: &Operation) -> String {
    // TypeScript has a `Record` of its own.
    if operation.group_and_method().0 == "record" {
        return "Recorder".to_owned();
    }
    let suffix = if operation.target.is_some() { "Locator" } else { "" };
    pascal(operation.group_and_method().0.trim_start_matches("locate")) + suffix
}
