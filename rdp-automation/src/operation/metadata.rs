//! What every operation has to say about itself. The trace, the pausing of the screen and the MCP server go by it.

use serde::Serialize;

/// What an operation can change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Changes {
    /// It only looks.
    Nothing,
    /// It only looks, and writes a local file if its `path` is given.
    FileAtPath,
    /// Files on the caller's machine.
    LocalFiles,
    /// Files on the remote machine.
    RemoteFiles,
    /// The remote desktop or its programs.
    Desktop,
    /// The connection, or how later calls behave.
    Session,
}

/// Whether an operation can change anything on the remote side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// It cannot, so it is always safe to repeat.
    Reads,
    /// It acts.
    Changes,
}

/// Whether an operation needs the server's pictures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screen {
    /// It ends a pause of the screen first.
    Needed,
    /// It leaves a paused screen paused.
    NotNeeded,
}

/// What the person who starts the MCP server has to allow before a model gets an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    /// `--all-tools`.
    AllTools,
    /// `--allow-commands`.
    Commands,
    /// Both of those.
    CommandsAndAllTools,
    /// `--allow-files`.
    Files,
    /// That and `--all-tools`.
    FilesAndAllTools,
    /// `--allow-session-keys` and `--all-tools`.
    SessionKeysAndAllTools,
    /// No model gets it. It could end, expose or hold up the session, or its result has no place in a reply.
    Never,
}

/// What an operation becomes in a script that is being recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scripted {
    /// The same call.
    AsCalled,
    /// Whatever the recorder makes of its clicks and keys.
    AsItsInput,
    Never,
}

/// The facts about an operation, beside its parameters and its result.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Metadata {
    /// Such as `mouse.click`. For a locator's verb it is only the verb.
    pub name: &'static str,
    /// What it can change.
    pub changes: Changes,
    /// Whether it needs pictures.
    pub screen: Screen,
    /// What a model needs for it.
    pub permission: Permission,
    /// The parameters that may be given by position. An optional one ends in `?`.
    pub positional: &'static [&'static str],
    /// The parameters that must never be shown or stored.
    pub secret: &'static [&'static str],
    /// The parameters of which a trace keeps only the length, since people type passwords with them.
    pub private: &'static [&'static str],
    /// Whether callers poll with it, so that running out of time is no failure worth a capture.
    pub is_polling: bool,
    pub(crate) scripted: Scripted,
}

impl Metadata {
    pub(crate) const fn new(name: &'static str, changes: Changes, screen: Screen, permission: Permission) -> Self {
        let scripted = match changes {
            Changes::Nothing | Changes::FileAtPath => Scripted::Never,
            _ => Scripted::AsCalled,
        };
        Self {
            name,
            changes,
            screen,
            permission,
            positional: &[],
            secret: &[],
            private: &[],
            is_polling: false,
            scripted,
        }
    }

    pub(crate) const fn scripted(self, scripted: Scripted) -> Self {
        Self { scripted, ..self }
    }

    pub(crate) const fn positional(self, positional: &'static [&'static str]) -> Self {
        Self { positional, ..self }
    }

    pub(crate) const fn secret(self, secret: &'static [&'static str]) -> Self {
        Self { secret, ..self }
    }

    pub(crate) const fn private(self, private: &'static [&'static str]) -> Self {
        Self { private, ..self }
    }

    pub(crate) const fn polling(self) -> Self {
        Self { is_polling: true, ..self }
    }

    /// Whether it can change anything on the remote side.
    pub fn effect(&self) -> Effect {
        match self.changes {
            Changes::Nothing | Changes::FileAtPath | Changes::LocalFiles => Effect::Reads,
            Changes::RemoteFiles | Changes::Desktop | Changes::Session => Effect::Changes,
        }
    }

    /// Its name in a locator's group, if it has one.
    pub(crate) fn name_in(&self, group: Option<&str>) -> String {
        group.map_or_else(|| self.name.to_owned(), |group| format!("{group}.{}", self.name))
    }

    /// What a parameter is called in JSON if the locator has a field of the same name, as `text` in `target.fill`.
    pub(crate) fn key_beside_locator(&self, parameter: &str) -> String {
        format!("{}_{parameter}", self.name)
    }
}
