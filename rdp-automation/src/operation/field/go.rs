//! How fields look in Go. The generator of the package and the writer of recorded scripts both go by this.

use super::{Field, Type, pascal};

const INITIALISMS: [&str; 15] =
    ["CPU", "FPS", "HTML", "ID", "JPEG", "KDC", "NLA", "NTLM", "OCR", "PID", "PNG", "RDP", "SHA256", "UI", "URL"];
/// Numbers that cannot be zero, so that a zero can stand for the default without a pointer.
const NEVER_ZERO: [&str; 18] = [
    "amount",
    "count",
    "grid",
    "height",
    "max_distance",
    "max_elements",
    "max_fps",
    "max_height",
    "max_output",
    "max_width",
    "pid",
    "port",
    "quality",
    "scale",
    "times",
    "width",
    "window_height",
    "window_width",
];

/// Go's exported spelling of a name in `snake_case` or `PascalCase`.
pub fn exported(name: &str) -> String {
    let mut spaced = String::new();
    for character in pascal(name).chars() {
        if character.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(character);
    }
    spaced.split_whitespace().map(capitalize_initialism).collect()
}

fn capitalize_initialism(word: &str) -> &str {
    INITIALISMS.into_iter().find(|known| known.eq_ignore_ascii_case(word)).unwrap_or(word)
}

/// Whether an option is a pointer, because its zero is a value of its own.
pub fn is_pointer(field: &Field) -> bool {
    // A count of clicks is never zero, but an expected count, which has no default, can be.
    let is_never_zero =
        NEVER_ZERO.contains(&&*field.name) && (field.name != "count" || field.shown_default().is_some());
    let can_be_zero = matches!(field.kind.present(), Type::Boolean | Type::Integer | Type::Number) && !is_never_zero;
    // An expected text can be empty.
    let can_be_zero = can_be_zero || (field.name == "text" && !field.is_positional);
    let is_optional = field.kind != *field.kind.present();
    let needs_pointer = can_be_zero && (is_optional || field.shown_default().is_some());
    // An empty intersection is the zero rectangle, and must not come to mean the whole screen.
    let is_a_place = matches!(field.kind.present(), Type::Named(name) if name == "Rect" || name == "Point");
    needs_pointer || is_a_place
}

/// Whether a parameter is an argument rather than an option. An optional one is, if it is what the call is mostly about.
pub fn is_argument(field: &Field, is_of_a_locator: bool) -> bool {
    let is_central = is_of_a_locator || *field.kind.present() == Type::Text || ["x", "y"].contains(&&*field.name);
    field.is_positional && (field.default.is_none() || is_central)
}
