//! Texts as string literals. Whatever a remote screen shows stays inside its quotes, and on its line.

/// Whether a character could end a line, or hide or reorder the code around it.
fn needs_escape(character: char) -> bool {
    let is_invisible = matches!(character, '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}');
    character.is_control() || is_invisible
}

fn quoted(text: &str, quote: char, escape: fn(u32) -> String) -> String {
    let mut literal = String::from(quote);
    for character in text.chars() {
        match character {
            '\n' => literal += "\\n",
            '\t' => literal += "\\t",
            '\\' => literal += "\\\\",
            _ if character == quote => literal.extend(['\\', quote]),
            _ if needs_escape(character) => literal += &escape(character.into()),
            _ => literal.push(character),
        }
    }
    literal.push(quote);
    literal
}

/// For Python and Go.
pub(super) fn double_quoted(text: &str) -> String {
    quoted(text, '"', |code| format!("\\u{code:04x}"))
}

/// For TypeScript.
pub(super) fn single_quoted(text: &str) -> String {
    quoted(text, '\'', |code| format!("\\u{code:04x}"))
}

pub(super) fn for_rust(text: &str) -> String {
    quoted(text, '"', |code| format!("\\u{{{code:x}}}"))
}

/// A word of a batch file, which has quotes and no escapes. `None` if it cannot hold the text.
pub(super) fn for_a_batch(text: &str) -> Option<String> {
    // The reader of such files uses these two in place of others.
    if text.contains(|character| needs_escape(character) && character != '\t')
        || text.contains(['\u{fdd0}', '\u{fdd1}'])
    {
        return None;
    }
    let is_plain = !text.is_empty()
        && text.chars().all(|character| character.is_ascii_alphanumeric() || "+,-./:=_".contains(character));
    Some(match (is_plain, text.contains('\''), text.contains('"')) {
        (true, ..) => text.to_owned(),
        (_, true, false) => format!("\"{text}\""),
        _ => format!("'{}'", text.replace('\'', "'\"'\"'")),
    })
}
