//! Keeping a session's secrets out of text that is stored or shown.

use serde_json::Value;

use crate::{ConnectOptions, Error, Secret};

/// The fields in which text that was read from the screen is reported.
const READ_FIELDS: [&str; 2] = ["text", "line"];
/// Anything shorter is too likely to be in a secret by chance.
const MIN_FRAGMENT_CHARACTERS: usize = 4;
/// A reading is taken for a secret if no more than one in so many of its characters is wrong.
const CHARACTERS_PER_MISREADING: usize = 4;
/// What OCR confuses, in lower case.
const LOOK_ALIKES: [&str; 7] = ["il1|!", "o0", "s5$", "b8", "z2", "g9q", ".,"];

/// Blanks the passwords and named secrets of some options, wherever they turn up.
#[derive(Clone, Debug, Default)]
pub struct Redactor(Vec<Secret>);

impl Redactor {
    /// One for these options.
    pub fn new(options: &ConnectOptions) -> Self {
        Self::of(&options.all_secrets())
    }

    /// One for these secrets.
    pub fn of<'a>(secrets: impl IntoIterator<Item = &'a Secret>) -> Self {
        let mut forms = Vec::<Secret>::new();
        for secret in secrets {
            if secret.expose().is_empty() {
                continue;
            }
            forms.push(secret.clone());
            // Errors quote text with its escapes, so the escaped form is blanked too.
            let quoted = format!("{:?}", secret.expose());
            let escaped = &quoted[1..quoted.len() - 1];
            forms.push(Secret::from(escaped));
        }
        // The longest goes first, since one secret may contain another.
        forms.sort_by_key(|form| std::cmp::Reverse(form.expose().len()));
        Self(forms)
    }

    /// The text, with a placeholder for each secret in it.
    pub fn text(&self, text: &str) -> String {
        fn blank(text: &str, secrets: &[Secret]) -> String {
            let Some((longest, others)) = secrets.split_first() else { return text.to_owned() };
            text.split(longest.expose()).map(|piece| blank(piece, others)).collect::<Vec<_>>().join(Secret::PLACEHOLDER)
        }
        blank(text, &self.0)
    }

    /// The same for every string in some JSON.
    pub fn json(&self, json: &mut Value) {
        each_string(json, &mut |text| *text = self.text(text));
    }

    /// The error without any secret, also as OCR may have read it: in part, or with a few characters wrong.
    pub fn error(&self, error: Error) -> Error {
        error.rewritten(|text| self.message(text), |detail| self.readings(detail))
    }

    /// The same for a sentence that may quote what was read.
    pub(crate) fn message(&self, text: &str) -> String {
        self.blank_quotations(&self.text(text))
    }

    /// As [`Redactor::json`], and it also blanks each reading of the screen that resembles a secret.
    pub(crate) fn readings(&self, json: &mut Value) {
        match json {
            Value::Array(items) => {
                for item in items {
                    self.readings(item);
                }
            }
            Value::Object(fields) => {
                let is_revealing = |name: &&str| {
                    fields.get(*name).and_then(Value::as_str).is_some_and(|read| self.resembles_secret(read))
                };
                // One word of a revealing line may be too short to be recognised, so both fields are blanked.
                let reveals_secret = READ_FIELDS.iter().any(is_revealing);
                for (name, field) in fields {
                    match field {
                        Value::String(_) if reveals_secret && READ_FIELDS.contains(&name.as_str()) => {
                            *field = Secret::PLACEHOLDER.into();
                        }
                        _ => self.readings(field),
                    }
                }
            }
            _ => self.json(json),
        }
    }

    /// Blanks each quotation that resembles a secret. Messages put what was read in quotes, with a backslash before
    /// any quote inside.
    fn blank_quotations(&self, message: &str) -> String {
        let mut is_escaped = false;
        let is_quote = |character: char| {
            let was_escaped = is_escaped;
            is_escaped = character == '\\' && !was_escaped;
            character == '"' && !was_escaped
        };
        let pieces = message.split(is_quote).enumerate().map(|(index, piece)| {
            let is_quoted = index % 2 == 1;
            if is_quoted && self.resembles_secret(piece) { Secret::PLACEHOLDER } else { piece }
        });
        pieces.collect::<Vec<_>>().join("\"")
    }

    /// Whether the reading holds something like a secret, or is something like a part of one.
    pub(crate) fn resembles_secret(&self, reading: &str) -> bool {
        let reading = normalized(&reading.replace(Secret::PLACEHOLDER, ""));
        self.0.iter().map(|secret| normalized(secret.expose())).any(|secret| {
            let (part, whole) = if secret.len() <= reading.len() { (&secret, &reading) } else { (&reading, &secret) };
            // A short fragment has to be exact.
            let allowed = part.len().saturating_sub(2) / CHARACTERS_PER_MISREADING;
            part.len() >= MIN_FRAGMENT_CHARACTERS && edits_to_find(part, whole) <= allowed
        })
    }
}

/// The text in lower case and without spaces, with one character standing for each group of look-alikes.
pub(crate) fn normalized(text: &str) -> Vec<char> {
    let representative = |character: char| {
        let look_alikes = LOOK_ALIKES.iter().find(|group| group.contains(character));
        look_alikes.and_then(|group| group.chars().next()).unwrap_or(character)
    };
    text.chars()
        .filter(|character| !character.is_whitespace())
        .flat_map(char::to_lowercase)
        .map(representative)
        .collect()
}

/// The fewest edits that turn `part` into some stretch of `whole`.
fn edits_to_find(part: &[char], whole: &[char]) -> usize {
    let mut above = vec![0; whole.len() + 1];
    for (done, wanted) in part.iter().enumerate() {
        let mut row = vec![done + 1; whole.len() + 1];
        for (at, found) in whole.iter().enumerate() {
            let by_substitution = above[at] + usize::from(found != wanted);
            let by_deletion = above[at + 1] + 1;
            let by_insertion = row[at] + 1;
            row[at + 1] = by_substitution.min(by_deletion).min(by_insertion);
        }
        above = row;
    }
    above.into_iter().min().unwrap_or(0)
}

pub(crate) fn each_string(json: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match json {
        Value::String(text) => visit(text),
        Value::Array(items) => {
            for item in items {
                each_string(item, visit);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                each_string(field, visit);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_gives_away_no_secret_however_it_was_read() {
        let redactor = Redactor::of(&[Secret::from("Tr0ub4dor & horse")]);
        let missing = |line: &str| {
            let error = Error::invalid(format!("the nearest is {line:?} at (1, 2)")).with_hint(format!("Try {line:?}"));
            format!(
                "{:?}",
                redactor.error(error.with_detail("nearest", serde_json::json!([{ "text": "&", "line": line }])))
            )
        };
        for line in ["Tr0ub4dor & horse", "PIN TrOubAdor& horse", "ub4dor & ho", "\"Troub4dor & hrse\""] {
            assert!(!missing(line).contains('&') && missing(line).contains("at (1, 2)"), "{}", missing(line));
        }
        assert!(missing("Horn & Sons").contains("Horn & Sons"));
    }

    #[test]
    fn a_secret_inside_another_or_inside_the_placeholder_leaves_nothing_over() {
        let redactor =
            Redactor::new(&ConnectOptions::new("host").credentials("u", "a\"b\\secret").secret("short", "secret"));
        assert_eq!(
            redactor.text(&format!("a\"b\\secret, {:?}, secret", "a\"b\\secret")),
            "[secret], \"[secret]\", [secret]"
        );
    }
}
