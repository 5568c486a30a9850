//! The selector language: `@e5`, `#id`, `.class`, `~wild*card`, a name, `role=button "Post"`, `cell=B3`, and
//! `outer >> inner`.

use rdp_agent_protocol::ui::{Column, Name, Part, Role, cell_address};

use crate::found::spelling;
use crate::{Error, Result};

const MAX_BYTES: usize = 4096;
const MAX_PARTS: usize = 16;
const INSIDE: &str = " >> ";

/// A selector's parts. It is public for property tests and fuzzing, and no stable interface.
pub fn parse(selector: &str) -> Result<Vec<Part>> {
    Error::check_limit("the length of a selector in bytes", selector.len(), MAX_BYTES)?;
    let mut parts = Vec::new();
    let mut rest = Some(selector);
    while let Some(text) = rest {
        let (part, after) = first_part(text.trim_start()).map_err(|why| {
            Error::invalid(format!("the selector {selector:?} {why}"))
                .with_hint("For a name that only looks like a selector, put it in double quotes or pass it as name")
        })?;
        if part.number.is_some() && !parts.is_empty() {
            return Err(Error::invalid(format!("in {selector:?} a ref is not first; it needs nothing before it")));
        }
        parts.push(part);
        rest = after;
    }
    Error::check_limit("the number of parts in a selector", parts.len(), MAX_PARTS)?;
    Ok(parts)
}

/// Reads the first part, and gives it with the text that follows its `>>`.
fn first_part(mut text: &str) -> std::result::Result<(Part, Option<&str>), String> {
    let mut part = Part::default();
    if let Some(rest) = text.strip_prefix("role=") {
        let (name, after) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
        part.role = Some(role(name)?);
        match after.strip_prefix(INSIDE) {
            None if !after.trim().is_empty() => text = after.trim_start(),
            inner => return Ok((part, inner)),
        }
    }
    if let Some(place) = text.strip_prefix("cell=") {
        let (name, rest) = cell(place)?;
        return Ok((Part { name: Some(name), ..part }, rest));
    }
    let sigil = leading_sigil(text);
    let after_sigil = if sigil.is_some() { &text[1..] } else { text };
    let (word, rest) = word(after_sigil)?;
    match sigil {
        Some('@') => {
            let number = word.strip_prefix('e').and_then(|digits| digits.parse().ok());
            part.number = Some(number.ok_or("has a ref that is not like @e5")?);
        }
        Some('#') => part.id = Some(word),
        Some('.') => part.class_name = Some(word),
        Some(_) => part.name = Some(Name::Wildcard(word)),
        None => part.name = Some(Name::Exact(word)),
    }
    Ok((part, rest))
}

/// The character that marks a part as a ref, an id, a class or a wildcard.
fn leading_sigil(text: &str) -> Option<char> {
    let sigil = text.chars().next().filter(|first| "@#.~".contains(*first))?;
    let after = &text[1..];
    // A doubled or lone one is part of a name, since `...` and `#` are names of buttons and columns.
    let is_doubled = after.starts_with(sigil);
    let is_alone = after.starts_with(INSIDE) || after.trim_end().is_empty();
    if is_doubled || is_alone { None } else { Some(sigil) }
}

/// Reads `B3`, `2,1` or `2,Amount`, and gives it with the text that follows its `>>`.
fn cell(text: &str) -> std::result::Result<(Name, Option<&str>), String> {
    const WHY: &str = "has a cell that is not like cell=B3, cell=2,1 or cell=2,Amount";
    if let Some((row, after)) = text.split_once(',')
        && let Ok(row) = row.trim().parse()
    {
        let is_quoted = after.trim_start().starts_with('"');
        let (column, rest) = word(after.trim_start())?;
        let column = match column.parse() {
            Ok(index) if !is_quoted => Column::Index(index),
            _ => Column::Heading(column),
        };
        return Ok((Name::Cell { row, column }, rest));
    }
    let (address, rest) = word(text)?;
    let (row, column) = cell_address(&address.to_uppercase()).ok_or(WHY)?;
    Ok((Name::Cell { row, column: Column::Index(column) }, rest))
}

/// Reads a name, quoted or not, and gives it with the text that follows its `>>`.
fn word(text: &str) -> std::result::Result<(String, Option<&str>), String> {
    if text.starts_with('"') {
        return quoted_word(text);
    }
    let (word, rest) = match text.split_once(INSIDE) {
        Some((word, rest)) => (word, Some(rest)),
        None => (text, None),
    };
    if word.trim().is_empty() || word.starts_with(INSIDE.trim_start()) {
        return Err("has an empty part".to_owned());
    }
    Ok((word.trim().to_owned(), rest))
}

fn quoted_word(text: &str) -> std::result::Result<(String, Option<&str>), String> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let Some(Ok(word)) = strings.next() else {
        return Err("has a quoted text that is not a JSON string".to_owned());
    };
    let after = &text[strings.byte_offset()..];
    if after.trim().is_empty() {
        return Ok((word, None));
    }
    let rest = after.strip_prefix(INSIDE).ok_or("has more after a quoted text")?;
    Ok((word, Some(rest)))
}

/// Reads a role as a parameter spells it (`check_box`), or as a snapshot does (`CheckBox`).
fn role(name: &str) -> std::result::Result<Role, String> {
    let wanted = name.replace(['_', '-'], "");
    Role::ALL.iter().copied().find(|role| format!("{role:?}").eq_ignore_ascii_case(&wanted)).ok_or_else(|| {
        let known = Role::ALL.iter().map(spelling).collect::<Vec<_>>();
        format!("names the role {name:?}, which is none of {}", known.join(", "))
    })
}

/// The number in a ref that a result gave, with or without its `@`.
pub(crate) fn ref_number(text: &str) -> Result<u64> {
    let number = text.trim().trim_start_matches('@').strip_prefix('e').and_then(|digits| digits.parse().ok());
    number.ok_or_else(|| Error::invalid(format!("{text:?} is not a ref such as @e5")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str) -> Part {
        Part { name: Some(Name::Exact(name.to_owned())), ..Part::default() }
    }

    #[test]
    fn every_form_is_read() {
        let parts =
            parse(r#"@e12 >> #Save >> .Edit >> ~*a b* >> role=MenuItem "x >> \"y\"" >> role=check_box >> Save as"#);
        let expected = [
            Part { number: Some(12), ..Part::default() },
            Part { id: Some("Save".to_owned()), ..Part::default() },
            Part { class_name: Some("Edit".to_owned()), ..Part::default() },
            Part { name: Some(Name::Wildcard("*a b*".to_owned())), ..Part::default() },
            Part { role: Some(Role::MenuItem), ..named("x >> \"y\"") },
            Part { role: Some(Role::CheckBox), ..Part::default() },
            named("Save as"),
        ];
        assert_eq!(parts.unwrap(), expected);
    }

    #[test]
    fn a_cell_is_an_address_or_a_row_and_a_column() {
        let heading = |text: &str| Column::Heading(text.to_owned());
        for (selector, row, column) in [
            ("cell=b3", 2, Column::Index(1)),
            ("cell=2, 1", 2, Column::Index(1)),
            ("cell=0,Net amount", 0, heading("Net amount")),
            (r#"cell=7,"2026""#, 7, heading("2026")),
        ] {
            let cell = Part { name: Some(Name::Cell { row, column }), ..Part::default() };
            assert_eq!(
                parse(&format!("Orders >> {selector} >> Edit")).unwrap(),
                [named("Orders"), cell, named("Edit")]
            );
        }
    }

    #[test]
    fn names_that_look_like_syntax_stay_names() {
        for name in ["...", "#", "Next >>", ">>", "Größe 5\""] {
            assert_eq!(parse(name).unwrap(), [named(name)]);
        }
        assert_eq!(parse(r##""#1""##).unwrap(), [named("#1")]);
    }

    #[test]
    fn mistakes_are_named() {
        for (selector, words) in [
            ("", "empty part"),
            ("a >>  >> b", "empty part"),
            ("cell=B0", "not like cell=B3"),
            ("cell=-1,2", "not like cell=B3"),
            ("@5", "not like @e5"),
            ("a >> @e5", "not first"),
            ("role=buton", "none of window, dialog"),
            ("\"open", "not a JSON string"),
            ("\"a\" b", "more after"),
        ] {
            assert!(parse(selector).unwrap_err().to_string().contains(words), "{selector}");
        }
    }
}
