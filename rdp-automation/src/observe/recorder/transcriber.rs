//! Grouping the tape's entries into steps, such as a click into a field together with the keys after it.
//!
//! A step is written once the next one begins, since the frame from before that shows what it did.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::calls;
use super::clicks::{self, Click, Scrolling};
use super::effects::{self, Cause, Next};
use super::typing::Typing;
use super::writer::Writer;
use crate::locator::Context;
use crate::locator::suggest::Scene;
use crate::operation::tape::{Act, Entry, Input};
use crate::operation::{Effect, Invocation, Operation};
use crate::script::Script;
use crate::session::Redactor;
use crate::{Error, Frame, Point, Result, Seconds, clipboard, keyboard};

const MAX_STATEMENTS: usize = 10_000;
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(450);
/// A pointer that moves no further than this has stayed in its place.
const SLIP: u32 = 5;
const PASTING: [&str; 3] = ["ctrl+v", "ctrl+shift+v", "shift+insert"];
const COPYING: [&str; 4] = ["ctrl+c", "ctrl+x", "ctrl+shift+c", "ctrl+insert"];
const NOT_PASTED: &str =
    "Text was put on the clipboard before this, and no key pasted it. It is left out, since it may be a password.";

/// The step that the next entry may still be a part of.
#[derive(Clone, Default)]
enum Open {
    #[default]
    Nothing,
    Click(Click),
    Typing(Typing),
    /// A call with its result, and the scene before it.
    Call(Box<Invocation>, Value, Arc<Scene>),
}

#[derive(Clone)]
pub(super) struct Transcriber {
    writer: Writer,
    open: Open,
    /// The press of a button that is still down.
    held: Option<Entry>,
    scrolling: Option<Scrolling>,
    /// The last step, until it is known what that has done.
    cause: Option<Cause>,
    last_scene: Option<Arc<Scene>>,
    /// Text from this side that is on the clipboard. Only pasting it shows whether it is a secret.
    clipboard: Option<String>,
    has_pasted: bool,
}

fn is_same_place(a: Point, b: Point) -> bool {
    a.x.abs_diff(b.x).max(a.y.abs_diff(b.y)) <= SLIP
}

impl Transcriber {
    pub fn new(script: Script, redactor: Redactor) -> Self {
        let writer = Writer::new(script, redactor);
        Self {
            writer,
            open: Open::Nothing,
            held: None,
            scrolling: None,
            cause: None,
            last_scene: None,
            clipboard: None,
            has_pasted: false,
        }
    }

    pub fn script(&self) -> &Script {
        &self.writer.script
    }

    /// The script so far. Without a frame, the session has ended and nothing is known of the last step's effect.
    pub async fn without_ending(mut self, context: &Context, now: Option<Frame>) -> Result<Script> {
        self.finish(context, now).await?;
        Ok(self.writer.script)
    }

    /// The whole script, which ends by checking what its last step did.
    pub async fn with_ending(mut self, context: &Context, now: Option<Frame>) -> Result<Script> {
        if let Some(scene) = self.finish(context, now).await? {
            self.write_scrolling(context, &scene).await;
            self.write_effect(context, &scene, Next::End).await;
        }
        self.replace_clipboard(None);
        Ok(self.writer.script)
    }

    async fn finish(&mut self, context: &Context, now: Option<Frame>) -> Result<Option<Arc<Scene>>> {
        let last = self.last_scene.as_ref().map(|scene| scene.frame.clone());
        let Some(frame) = now.or(last) else { return Ok(None) };
        let scene = self.scene(context, &frame).await?;
        self.close(context, &scene).await?;
        Ok(Some(scene))
    }

    pub async fn take(&mut self, context: &Context, entry: Entry) -> Result<()> {
        Error::check_limit("the number of steps in a recording", self.script().statements.len(), MAX_STATEMENTS)?;
        match entry.act.clone() {
            Act::Input(input) => self.take_input(context, input, entry).await,
            Act::Call(mut invocation, result) => {
                if invocation.metadata.name == <clipboard::Set as Operation>::METADATA.name
                    && let Some(Value::String(text)) = invocation.argument("text").cloned()
                {
                    self.replace_clipboard(Some(text));
                    return Ok(());
                }
                let is_a_check = invocation.metadata.effect() == Effect::Reads;
                // Such a call says for itself what it waits for.
                let next = if is_a_check { Next::Check } else { Next::Pointing };
                let before = self.begin_step(context, &entry.before, next).await?;
                self.open = Open::Call(invocation, result, before);
                Ok(())
            }
            Act::Expect(at) => {
                let scene = self.begin_step(context, &entry.before, Next::Check).await?;
                effects::write_expectation(&mut self.writer, context, &scene, at).await;
                Ok(())
            }
        }
    }

    async fn take_input(&mut self, context: &Context, input: Input, entry: Entry) -> Result<()> {
        match input {
            Input::Button { is_down: true, at, .. } => {
                self.held = Some(Entry { pointer: at.unwrap_or(entry.pointer), ..entry })
            }
            Input::Button { at, button, .. } => {
                let Some(press) = self.held.take() else { return Ok(()) };
                let Act::Input(Input::Button { modifiers, .. }) = press.act.clone() else { return Ok(()) };
                let path = vec![press.pointer, at.unwrap_or(entry.pointer)];
                let input = if is_same_place(path[0], path[1]) {
                    Input::Click { at: Some(path[0]), button, count: 1, modifiers }
                } else {
                    Input::Drag { path, button, modifiers }
                };
                Box::pin(self.take_input(context, input, press)).await?;
            }
            Input::Click { at, button, count, modifiers } => {
                let scene = self.scene(context, &entry.before).await?;
                let at = at.unwrap_or(entry.pointer);
                let click = Click {
                    scene,
                    at,
                    button,
                    count,
                    modifiers,
                    time: entry.time,
                    unhovered: entry.unhovered,
                    dragged_to: Vec::new(),
                };
                self.take_click(context, click).await?;
            }
            Input::Drag { mut path, button, modifiers } => {
                let scene = self.scene(context, &entry.before).await?;
                let at = path.remove(0);
                let drag = Click {
                    scene,
                    at,
                    button,
                    count: 1,
                    modifiers,
                    time: entry.time,
                    unhovered: entry.unhovered,
                    dragged_to: path,
                };
                self.take_click(context, drag).await?;
            }
            Input::Wheel { at, direction, amount, modifiers } => {
                // Turning the wheel in an open list is a part of choosing from it.
                let is_in_a_list = matches!(&self.open, Open::Click(click) if click.opens_a_list());
                let goes_on =
                    self.scrolling.as_mut().is_some_and(|scrolling| scrolling.add(direction, amount, &modifiers));
                if !is_in_a_list && !goes_on {
                    let from = self.begin_step(context, &entry.before, Next::Pointing).await?;
                    self.scrolling = Some(Scrolling::by_wheel(from, at, direction, amount, modifiers));
                }
            }
            Input::Text(text) => {
                for piece in text.replace("\r\n", "\n").split_inclusive(['\t', '\n', '\r']) {
                    let typed = piece.trim_end_matches(['\t', '\n', '\r']);
                    if !typed.is_empty() {
                        self.typing(context, &entry).await?.add_text(typed, &entry.meanwhile);
                    }
                    if typed != piece {
                        let key = if piece.ends_with('\t') { "tab" } else { "enter" };
                        self.take_key(context, key, Seconds::default(), &entry).await?;
                    }
                }
            }
            Input::Paste(text) => self.typing(context, &entry).await?.add_text(&text, &entry.meanwhile),
            Input::Clipboard(text) => self.replace_clipboard(Some(text)),
            Input::Secret(name) => {
                self.typing(context, &entry).await?.add_secret(name);
                let scene = self.scene(context, entry.meanwhile.first().unwrap_or(&entry.before)).await?;
                self.close(context, &scene).await?;
            }
            Input::Keys { chords, hold } => {
                for chord in chords {
                    self.take_key(context, &chord, hold, &entry).await?;
                }
            }
        }
        Ok(())
    }

    async fn take_click(&mut self, context: &Context, click: Click) -> Result<()> {
        if let Open::Click(open) = &mut self.open {
            let is_repeat =
                is_same_place(open.at, click.at) && open.button == click.button && click.dragged_to.is_empty();
            if is_repeat && click.time - open.time <= DOUBLE_CLICK_TIME && open.count + click.count <= 3 {
                open.count += click.count;
                open.time = click.time;
                return Ok(());
            }
            if let Some(cause) = clicks::write_choice(&mut self.writer, context, open, &click).await {
                self.open = Open::Nothing;
                self.cause = Some(cause);
                return Ok(());
            }
        }
        // Scrolling before a click is a search for what is clicked.
        let scrolling = self.scrolling.take_if(|scrolling| scrolling.is_plain());
        self.begin_step(context, &click.scene.frame, Next::Pointing).await?;
        if click.scrolls() {
            self.scrolling = scrolling.or(Some(Scrolling::by_bar(&click)));
            return Ok(());
        }
        if let Some(scrolling) = scrolling {
            scrolling.write_before(&mut self.writer, context, &click).await;
        }
        self.open = Open::Click(click);
        Ok(())
    }

    async fn take_key(&mut self, context: &Context, chord: &str, hold: Seconds, entry: &Entry) -> Result<()> {
        let is_tap = hold == Seconds::default();
        // A password can also be pressed key by key.
        if is_tap && chord.chars().count() == 1 {
            self.typing(context, entry).await?.add_text(chord, &entry.meanwhile);
            return Ok(());
        }
        let chord = chord.to_lowercase();
        if let Some(text) = self.clipboard.clone().filter(|_| PASTING.contains(&&*chord)) {
            self.has_pasted = true;
            self.typing(context, entry).await?.add_text(&text, &entry.meanwhile);
            return Ok(());
        }
        if COPYING.contains(&&*chord) {
            self.replace_clipboard(None);
        }
        let is_in_a_field = matches!(&self.open, Open::Click(click) if click.enters_a_field());
        if is_tap && is_in_a_field && Typing::is_editing_key(&chord) {
            self.typing(context, entry).await?;
        }
        if let Open::Typing(typing) = &mut self.open
            && is_tap
            && typing.add_key(&chord)
        {
            return Ok(());
        }
        let before = self.begin_step(context, &entry.before, Next::Keys).await?;
        self.writer.call(&keyboard::Press::default().keys(chord).hold(hold));
        self.cause = Some(Cause::of_keys(before));
        Ok(())
    }

    fn replace_clipboard(&mut self, text: Option<String>) {
        if std::mem::replace(&mut self.clipboard, text).is_some() && !self.has_pasted {
            self.writer.comment(NOT_PASTED);
        }
        self.has_pasted = false;
    }

    /// The typing that is going on. If there is none, it begins.
    async fn typing(&mut self, context: &Context, entry: &Entry) -> Result<&mut Typing> {
        match &self.open {
            Open::Typing(_) => {}
            Open::Click(click) if click.enters_a_field() => self.open = Open::Typing(Typing::after(click.clone())),
            _ => self.open = Open::Typing(Typing::on(self.begin_step(context, &entry.before, Next::Keys).await?)),
        }
        match &mut self.open {
            Open::Typing(typing) => Ok(typing),
            _ => unreachable!("it was just set"),
        }
    }

    /// Writes all that came before a new step, and gives the scene in which that begins.
    async fn begin_step(&mut self, context: &Context, before: &Frame, next: Next) -> Result<Arc<Scene>> {
        let scene = self.scene(context, before).await?;
        self.close(context, &scene).await?;
        self.write_effect(context, &scene, next).await;
        self.write_scrolling(context, &scene).await;
        Ok(scene)
    }

    async fn close(&mut self, context: &Context, after: &Arc<Scene>) -> Result<()> {
        let cause = match std::mem::take(&mut self.open) {
            Open::Nothing => return Ok(()),
            Open::Click(click) => Some(clicks::write(&mut self.writer, context, &click).await),
            Open::Typing(typing) => Some(typing.write(&mut self.writer, context, after).await?),
            Open::Call(invocation, result, before) => {
                calls::write(&mut self.writer, context, *invocation, &result, before, after).await
            }
        };
        self.cause = cause;
        Ok(())
    }

    async fn write_effect(&mut self, context: &Context, after: &Scene, next: Next) {
        if let Some(cause) = self.cause.take() {
            cause.write_effect(&mut self.writer, context, after, next).await;
        }
    }

    async fn write_scrolling(&mut self, context: &Context, after: &Scene) {
        if let Some(scrolling) = self.scrolling.take() {
            scrolling.write(&mut self.writer, context, after).await;
        }
    }

    async fn scene(&mut self, context: &Context, frame: &Frame) -> Result<Arc<Scene>> {
        match &self.last_scene {
            Some(scene) if scene.frame.seq() == frame.seq() => Ok(scene.clone()),
            last => {
                let scene = Scene::read_after(context, frame.clone(), last.as_deref()).await?;
                Ok(self.last_scene.insert(scene).clone())
            }
        }
    }
}
