//! What was typed, as statements.

use std::sync::Arc;

use rdp_agent_protocol::ui::ElementAction;
use rdp_ocr::Line;
use rdp_ocr::controls::{Control, Kind, Value};

use super::clicks::{self, Click};
use super::effects::Cause;
use super::secrets::{is_password, shows, value_of};
use super::writer::Writer;
use crate::locator::suggest::{Scene, Suggester, name_of};
use crate::locator::{self, Context, Expect};
use crate::session::redaction::normalized;
use crate::{Frame, Result, keyboard};

/// Keys that only move in a field's text, select it or delete it.
const EDITING_KEYS: [&str; 12] = [
    "ctrl+a",
    "backspace",
    "delete",
    "home",
    "end",
    "left",
    "right",
    "shift+home",
    "shift+end",
    "ctrl+backspace",
    "arrowleft",
    "arrowright",
];
const MAX_FRAMES: usize = 6;

/// Characters that were typed one after another, with the click and the keys that led up to them.
#[derive(Clone)]
pub(super) struct Typing {
    before: Arc<Scene>,
    click: Option<Click>,
    keys: Vec<String>,
    text: String,
    secret: Option<String>,
    meanwhile: Vec<Frame>,
}

/// What the screen made of it.
#[derive(Default)]
struct Echo {
    /// The field that took it, as that was afterwards.
    field: Option<Control>,
    /// In how many places the text came to be seen.
    places: usize,
}

/// What the typing did to a field's text.
enum Edit {
    Replaced,
    Appended,
}

fn has_a_value(control: &Control) -> bool {
    matches!(control.kind, Kind::Field | Kind::DropDown)
}

impl Typing {
    pub fn on(before: Arc<Scene>) -> Self {
        Self { before, click: None, keys: Vec::new(), text: String::new(), secret: None, meanwhile: Vec::new() }
    }

    pub fn after(click: Click) -> Self {
        Self { click: Some(click.clone()), ..Self::on(click.scene) }
    }

    pub fn is_editing_key(chord: &str) -> bool {
        EDITING_KEYS.contains(&chord)
    }

    pub fn add_text(&mut self, text: &str, meanwhile: &[Frame]) {
        self.text += text;
        self.meanwhile = meanwhile.iter().chain(&self.meanwhile).take(MAX_FRAMES).cloned().collect();
    }

    pub fn add_secret(&mut self, name: String) {
        self.secret = Some(name);
    }

    /// False if the key ends the typing.
    pub fn add_key(&mut self, chord: &str) -> bool {
        match chord {
            "backspace" if self.text.pop().is_some() => {}
            "space" if !self.text.is_empty() => self.text.push(' '),
            _ if self.text.is_empty() && Self::is_editing_key(chord) => self.keys.push(chord.to_owned()),
            _ => return false,
        }
        true
    }

    fn echo_in(&self, after: &Scene) -> Echo {
        let has_changed = |area| !after.frame.matches(&self.before.frame, area);
        let is_new = |line: &&Line| {
            let was_there = |old: &Line| old.area.overlaps(line.area) && old.text() == line.text();
            after.has_changed_since(&self.before.frame, line) && !self.before.lines.iter().any(was_there)
        };
        let took_it = |field: &&Control| match &self.click {
            Some(click) => field.area.contains(click.at),
            None => {
                has_changed(field.area)
                    && (is_password(field)
                        || value_of(field).is_some_and(|line| is_new(&line) && shows(line, &self.text)))
            }
        };
        // A password field that has only lost the focus has changed too.
        let has_grown = |field: &&Control| self.old(field).is_none_or(|old| !is_password(old));
        let fields = after.controls.iter().filter(|control| has_a_value(control)).filter(took_it).collect::<Vec<_>>();
        let field = fields.iter().copied().find(has_grown).or(fields.first().copied());
        let is_in_field = |line: &&Line| field.is_some_and(|field| field.area.contains(line.area.center()));
        let lines = after.lines.iter().filter(|line| is_new(line) || is_in_field(line));
        Echo { field: field.cloned(), places: lines.filter(|line| shows(line, &self.text)).count() }
    }

    /// A field as it was before.
    fn old(&self, field: &Control) -> Option<&Control> {
        self.before.controls.iter().find(|old| has_a_value(old) && old.area.contains(field.area.center()))
    }

    async fn echo(&self, context: &Context, after: &Scene) -> Result<Echo> {
        let mut echo = self.echo_in(after);
        for frame in &self.meanwhile {
            if echo.places > 0 || echo.field.as_ref().is_some_and(is_password) {
                break;
            }
            echo = self.echo_in(&*Scene::read(context, frame.clone()).await?);
        }
        Ok(echo)
    }

    fn edit(&self, old: &Control, new: Option<&Control>) -> Option<Edit> {
        let has_selected_all =
            self.keys.iter().any(|key| key == "ctrl+a") || self.click.as_ref().is_some_and(|click| click.count == 3);
        // An editing key alone leaves a password field with a text that nobody can read.
        let is_new_password = self.secret.is_some() && new.is_some_and(is_password);
        if old.value == Value::Empty || (has_selected_all && !self.text.is_empty()) || is_new_password {
            return Some(Edit::Replaced);
        }
        let typed = normalized(&self.text);
        let now = match &new?.value {
            Value::Empty => return typed.is_empty().then_some(Edit::Replaced),
            _ => normalized(&value_of(new?)?.text()),
        };
        // The screen may lag behind the keys, and a caret may be read as one more letter.
        let is_typed =
            |shown: &[char]| !shown.is_empty() && (typed.starts_with(shown) || shown[..shown.len() - 1] == typed[..]);
        let added = value_of(old).and_then(|old| now.strip_prefix(&normalized(&old.text())[..]).map(<[char]>::to_vec));
        match added {
            _ if now == typed => Some(Edit::Replaced),
            Some(added) if is_typed(&added) => Some(Edit::Appended),
            _ => is_typed(&now).then_some(Edit::Replaced),
        }
    }

    pub async fn write(mut self, writer: &mut Writer, context: &Context, after: &Scene) -> Result<Cause> {
        let echo = self.echo(context, after).await?;
        let old = match &self.click {
            Some(click) => click.control(),
            // A spreadsheet shows a cell's text in its formula bar too, which is not where it was typed.
            None => echo.field.as_ref().filter(|_| echo.places <= 1).and_then(|field| self.old(field)),
        };
        let old = old.cloned();
        // One key by itself is more likely a shortcut than a password.
        let is_unseen = echo.places == 0 && self.text.trim().chars().count() > 1;
        let is_hidden = [&echo.field, &old].into_iter().flatten().any(is_password);
        if !self.text.is_empty() && (is_unseen || is_hidden || writer.redactor.text(&self.text) != self.text) {
            let label = old.as_ref().and_then(|field| name_of(field.label.as_ref()?));
            let name = writer.secret_for(&std::mem::take(&mut self.text), label.as_deref());
            // Another secret that follows it at once is typed by itself.
            if let Some(second) = self.secret.replace(name) {
                self.write_as_keys(writer, context).await;
                return Ok(Self { secret: Some(second), ..Self::on(self.before) }.write_as_keys(writer, context).await);
            }
        }
        writer.script.secrets.extend(self.secret.clone());

        let fill = ElementAction::Fill { text: String::new(), is_secret: false };
        let is_one_value = self.text.is_empty() || self.secret.is_none();
        if let Some(old) = old.filter(|_| is_one_value && !self.text.contains(['\t', '\n', '\r']))
            && let Some(edit) = self.edit(&old, echo.field.as_ref())
            && let Some(found) = Suggester::new(context, &self.before).for_action(&fill).for_control(&old).await
        {
            let cause = Cause::of_keys(self.before.clone());
            match (edit, self.secret.clone()) {
                (Edit::Replaced, Some(name)) => {
                    writer.control_verb(&found.query, &locator::Fill::default().secret(name));
                    return Ok(cause);
                }
                (Edit::Replaced, None) => {
                    writer.control_verb(&found.query, &locator::Fill::default().text(&self.text));
                    return Ok(cause.checked_by(found.query, Expect::default().text(self.text)));
                }
                (Edit::Appended, None) => {
                    writer.control_verb(&found.query, &locator::TypeInto::default().text(self.text));
                    return Ok(cause);
                }
                (Edit::Appended, Some(_)) => {}
            }
        }
        Ok(self.write_as_keys(writer, context).await)
    }

    async fn write_as_keys(&self, writer: &mut Writer, context: &Context) -> Cause {
        if let Some(click) = &self.click {
            clicks::write(writer, context, click).await;
        }
        for key in &self.keys {
            writer.call(&keyboard::Press::default().keys(key));
        }
        // Only a paste can have put these into the text. Typed, they would be keys.
        if self.text.contains(['\t', '\n', '\r']) {
            writer.call(&keyboard::Paste::default().text(&self.text));
        } else if !self.text.is_empty() {
            writer.call(&keyboard::Type::default().text(&self.text));
        }
        if let Some(name) = &self.secret {
            writer.script.secrets.insert(name.clone());
            writer.call(&keyboard::TypeSecret::default().name(name));
        }
        Cause::of_keys(self.before.clone())
    }
}
