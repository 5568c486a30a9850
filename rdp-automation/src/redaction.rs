//! Keeping a session's secrets out of text that is stored or shown.

use serde_json::Value;

use crate::{ConnectOptions, Secret};

/// Blanks the passwords and named secrets of some options, wherever they turn up.
#[derive(Clone, Debug, Default)]
pub struct Redactor(Vec<Secret>);

impl Redactor {
    /// One for these options.
    pub fn new(options: &ConnectOptions) -> Self {
        Self::of(options.password.iter().chain(&options.gateway_password).chain(options.secrets.values()))
    }

    /// One for these secrets.
    pub fn of<'a>(secrets: impl IntoIterator<Item = &'a Secret>) -> Self {
        let quoted =
            |text: &str| format!("{text:?}").get(1..).and_then(|rest| rest.strip_suffix('"')).map(Secret::from);
        let secrets = secrets.into_iter().filter(|secret| !secret.expose().is_empty());
        // Errors quote text with its escapes.
        let mut forms =
            secrets.flat_map(|secret| [Some(secret.clone()), quoted(secret.expose())]).flatten().collect::<Vec<_>>();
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
}

pub(crate) fn each_string(json: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match json {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, visit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_string(field, visit)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
