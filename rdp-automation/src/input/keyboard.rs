//! The keyboard.

use std::time::Duration;

use rdp_core::Typing;
use schemars::JsonSchema;
use serde::Serialize;

use crate::operation::prelude::*;
use crate::operation::tape::{self, Input};
use crate::{Action, Delivery, Seconds, TypingMethod};

const TYPING_TIMEOUT: Seconds = Seconds::new(30);

/// A session's keyboard, from [`Session::keyboard`].
#[derive(Clone, Copy, Debug)]
pub struct Keyboard<'a>(&'a Session);

impl Session {
    /// The keyboard.
    pub fn keyboard(&self) -> Keyboard<'_> {
        Keyboard(self)
    }
}

impl Keyboard<'_> {
    /// Types text as written.
    pub fn type_text(self, text: impl Into<String>) -> Call<Type> {
        self.0.call(Type::default().text(text.into()))
    }

    /// Types one of the session's named secrets.
    pub fn type_secret(self, name: impl Into<String>) -> Call<TypeSecret> {
        self.0.call(TypeSecret::default().name(name.into()))
    }

    /// Puts text on the clipboard and presses ctrl+v.
    pub fn paste(self, text: impl Into<String>) -> Call<Paste> {
        self.0.call(Paste::default().text(text.into()))
    }

    /// Presses and releases a key or chord, such as `ctrl+s`.
    pub fn press(self, keys: impl Into<String>) -> Call<Press> {
        self.0.call(Press::default().keys(keys.into()))
    }

    /// Presses keys or chords one after another, such as `down down enter`, as one gesture.
    pub fn send(self, keys: impl Into<String>) -> Call<SendKeys> {
        self.0.call(SendKeys::default().keys(keys.into()))
    }

    /// Presses a key or chord and leaves it down.
    pub fn down(self, keys: impl Into<String>) -> Call<KeyDown> {
        self.0.call(KeyDown::default().keys(keys.into()))
    }

    /// Releases a key or chord.
    pub fn up(self, keys: impl Into<String>) -> Call<KeyUp> {
        self.0.call(KeyUp::default().keys(keys.into()))
    }

    /// Releases every key and mouse button that this session holds down.
    pub fn release_all(self) -> Call<ReleaseAll> {
        self.0.call(ReleaseAll::default())
    }
}

/// The result of typing.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Typed {
    /// How far it is known to have got.
    pub delivery: Delivery,
    /// How the text was sent: `clipboard` or `agent` if any part of it needed that.
    pub method: TypingMethod,
}

async fn type_with(session: &Session, text: &str, typing: Typing<'_>, timeout: Option<Seconds>) -> Result<Typed> {
    let mut gesture = session.gesture(timeout.unwrap_or(TYPING_TIMEOUT)).await?;
    if timeout.is_none() && typing.delay.is_none() {
        gesture.allow_for_pauses(text, typing);
    }
    let method = gesture.type_text(text, typing).await?;
    Ok(Typed { delivery: Delivery::Delivered, method })
}

/// Types text as written, whatever the lock keys' state. A line break presses Enter and a tab presses Tab.
/// If a part does not arrive, the call fails before the next Tab or Enter, and says how much has.
#[parameters(call)]
pub struct Type {
    /// Up to 100,000 characters.
    pub text: String,
    /// A pause between characters, for programs that garble fast input. By default 0.1 s between Windows' Unicode
    /// events, and none otherwise.
    pub delay: Option<Seconds>,
    /// The only method to use. By default, whichever this server honours.
    pub method: Option<TypingMethod>,
    /// The chord that pastes in the program, if the clipboard is needed. By default `ctrl+v`, or `ctrl+shift+v`
    /// where the cursor is a terminal's.
    pub paste_key: Option<String>,
    /// How long the whole gesture may take. By default 30 s more than the default pauses take.
    pub timeout: Option<Seconds>,
}

impl Operation for Type {
    const METADATA: Metadata = Metadata::new("keyboard.type", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsItsInput)
        .positional(&["text"])
        .private(&["text"]);
    type Output = Typed;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let paste_key = self.paste_key.as_deref();
        let typing =
            Typing { method: self.method, delay: self.delay.map(Seconds::duration), is_secret: false, paste_key };
        tape::input(session, || Input::Text(self.text.clone()), type_with(session, &self.text, typing, self.timeout))
            .await
    }
}

/// Types one of the secrets that the session was given. It never touches the clipboard, and no error shows it.
#[parameters(call)]
pub struct TypeSecret {
    /// A key of the `secrets` option.
    pub name: String,
    /// A pause between characters, for programs that garble fast input. By default 0.1 s between Windows' Unicode
    /// events, and none otherwise.
    pub delay: Option<Seconds>,
    /// The only method to use. By default, whichever this server honours.
    pub method: Option<TypingMethod>,
    /// How long the whole gesture may take. By default 30 s more than the default pauses take.
    pub timeout: Option<Seconds>,
}

impl Operation for TypeSecret {
    const METADATA: Metadata =
        Metadata::new("keyboard.type_secret", Changes::Desktop, Screen::Needed, Permission::AllTools)
            .scripted(Scripted::AsItsInput)
            .positional(&["name"]);
    type Output = Typed;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let typing =
            Typing { method: self.method, delay: self.delay.map(Seconds::duration), is_secret: true, paste_key: None };
        let secret = session.use_secret(&self.name)?;
        let input = || Input::Secret(self.name.clone());
        tape::input(session, input, type_with(session, secret.expose(), typing, self.timeout)).await
    }
}

/// Puts text on the clipboard, where it stays, presses the paste key, and waits for the program to take it.
#[parameters(call)]
pub struct Paste {
    /// Any text.
    pub text: String,
    /// The chord that pastes in the program. `ctrl+v` by default.
    pub paste_key: Option<String>,
    /// How long the whole gesture may take.
    #[default(Seconds::new(10))]
    pub timeout: Seconds,
}

impl Operation for Paste {
    const METADATA: Metadata = Metadata::new("keyboard.paste", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsItsInput)
        .positional(&["text"])
        .private(&["text"]);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let gesture = session.gesture(self.timeout).await?;
        let pasting = gesture.paste(&self.text, self.paste_key.as_deref());
        tape::input(session, || Input::Paste(self.text.clone()), pasting).await.map(Action::delivered)
    }
}

/// Presses and releases a key or chord.
#[parameters(call)]
pub struct Press {
    /// Key names joined by `+`, such as `enter`, `ctrl+shift+s` or `ctrl++`.
    pub keys: String,
    /// How long to hold it down.
    pub hold: Seconds,
    /// How long the whole gesture may take.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for Press {
    const METADATA: Metadata = Metadata::new("keyboard.press", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsItsInput)
        .positional(&["keys"]);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let mut gesture = session.gesture(self.timeout).await?;
        let chords = [&self.keys];
        let input = || Input::Keys { chords: vec![self.keys.clone()], hold: self.hold };
        tape::input(session, input, gesture.press(&chords, self.hold.duration(), Duration::ZERO))
            .await
            .map(Action::delivered)
    }
}

/// Presses keys or chords one after another as one gesture. If any name is unknown, nothing is pressed.
#[parameters(call)]
pub struct SendKeys {
    /// Keys or chords separated by spaces, such as `alt+f down down enter`.
    pub keys: String,
    /// The pause between them.
    pub interval: Seconds,
    /// How long the whole gesture may take.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for SendKeys {
    const METADATA: Metadata = Metadata::new("keyboard.send", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsItsInput)
        .positional(&["keys"]);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let mut gesture = session.gesture(self.timeout).await?;
        let chords = self.keys.split_whitespace().collect::<Vec<_>>();
        let pressing = gesture.press(&chords, Duration::ZERO, self.interval.duration());
        tape::input(session, || Input::keys(&chords), pressing).await.map(Action::delivered)
    }
}

/// Presses a key or chord and leaves it down.
#[parameters(call)]
pub struct KeyDown {
    /// Key names joined by `+`.
    pub keys: String,
    /// How long to wait for the connection to take it.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for KeyDown {
    const METADATA: Metadata =
        Metadata::new("keyboard.down", Changes::Desktop, Screen::Needed, Permission::AllTools).positional(&["keys"]);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        session.gesture(self.timeout).await?.key_down(&self.keys).await.map(Action::delivered)
    }
}

/// Releases a key or chord.
#[parameters(call)]
pub struct KeyUp {
    /// Key names joined by `+`.
    pub keys: String,
    /// How long to wait for the connection to take it.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for KeyUp {
    const METADATA: Metadata =
        Metadata::new("keyboard.up", Changes::Desktop, Screen::Needed, Permission::AllTools).positional(&["keys"]);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        session.gesture(self.timeout).await?.key_up(&self.keys).await.map(Action::delivered)
    }
}

/// Releases every key and mouse button that this session holds down.
#[parameters(call)]
pub struct ReleaseAll {
    /// How long to wait for the connection to take it.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for ReleaseAll {
    const METADATA: Metadata =
        Metadata::new("keyboard.release_all", Changes::Desktop, Screen::Needed, Permission::AllTools);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        session.gesture(self.timeout).await?.release_all().await.map(Action::delivered)
    }
}
