//! What the MCP server and the job runner share: a host's session, as a model may use it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ArgMatches;
use rdp_automation::computer::{Act, Observation};
use rdp_automation::recorder::Language;
use rdp_automation::{ConnectOptions, Session};
use serde_json::{Value, json};

use crate::connect::complete_from_environment;
use crate::environment::absolute;
use crate::failure::{Failure, Result};
use crate::grammar::one;
use crate::hosts::{Host, typed};

/// The name under which a host's own account may be typed.
pub const LOGIN: &str = "login";
const MENU_WAIT: Duration = Duration::from_secs(5);

/// Expands `login` into `login.username` and `login.password`.
pub fn secret_names(listed: &[String]) -> Vec<String> {
    let mut names = Vec::new();
    for name in listed {
        if name == LOGIN {
            names.push(format!("{LOGIN}.username"));
            names.push(format!("{LOGIN}.password"));
        } else {
            names.push(name.clone());
        }
    }
    names
}

/// Connects with only those of the host's secrets that are listed, so that the others cannot be typed at all.
pub async fn connect(host: &Host, secrets: &[String], allows_session_keys: bool) -> Result<Session> {
    let mut own = host.clone();
    let names = secret_names(secrets);
    own.secrets.retain(|name, _| names.contains(name));
    let reading = tokio::task::spawn_blocking(move || own.with_secrets(Default::default())).await;
    let mut options = reading.map_err(|cause| Failure::new("internal_error", cause.to_string()))??;
    complete_from_environment(&mut options);
    let mut options = typed::<ConnectOptions>(options.into())?.block_session_keys(!allows_session_keys);
    let login = [("username", options.username.as_ref().map(Into::into)), ("password", options.password.clone())];
    for (part, value) in login {
        if let Some(value) = value {
            options.secrets.insert(format!("{LOGIN}.{part}"), value);
        }
    }
    options.secrets.retain(|name, _| names.contains(name));
    let session = Session::connect(options).await?;
    if host.starts_agent
        && let Err(error) = session.agent().start().await
    {
        let reason = crate::output::escaped(&session.redactor().text(&error.to_string()));
        eprintln!("warning: going on without the agent: {reason}");
    }
    Ok(session)
}

/// Carries out a computer-use action with these settings.
pub async fn act(session: &Session, view: &Act, call: Value) -> Result<Observation> {
    Ok(session.call(view.clone().call(call)).await?)
}

/// The screen after something else was done to it.
pub async fn look_after_acting(session: &Session, view: &Act) -> Result<Observation> {
    let _ = session.wait_until_stable().quiet(view.settle).timeout(view.settle_timeout.max(view.settle)).await;
    act(session, view, json!({ "action": "screenshot" })).await
}

/// Opens the desktop's launcher and types a name into it. Nothing is typed unless a good part of the screen changes.
pub async fn search_for_app(session: &Session, name: &str) -> Result<String> {
    if name.trim().is_empty() || name.contains(char::is_control) {
        return Err(Failure::invalid("an app's name is one line of text"));
    }
    let before = session.frame()?;
    session.keyboard().press("win").await?;
    let _ = session.wait_for_change().since(before.seq()).timeout(MENU_WAIT).await;
    let _ = session.wait_until_stable().timeout(MENU_WAIT).await;
    let changed = session.wait_for_change().since(before.seq()).timeout(Duration::ZERO).await;
    let area = changed.map_or(0, |frame| frame.damage().iter().map(|region| region.width * region.height).sum::<u32>());
    let min_area = before.width() * before.height() / 50;
    if area < min_area {
        return Err(Failure::new("action_failed", "the Windows key opened no launcher, so nothing was typed")
            .with_hint("Click the app's icon or menu instead")
            .uncertain());
    }
    session.keyboard().type_text(name).await.map_err(|error| Failure::from(error).uncertain())?;
    Ok(format!("Searched for {name:?}. Nothing is started yet: click a result, or press enter"))
}

/// The file of `--save-script`. Its ending is checked now, before any work is done.
pub fn script_file(matches: &ArgMatches) -> Result<Option<PathBuf>> {
    let Some(path) = one(matches, "save-script") else { return Ok(None) };
    Language::of_file(path.as_ref())?;
    absolute(path).map(Some)
}

/// Ends the session's recording and writes it. The outcome goes to standard error, since the work itself is done either way.
pub async fn save_script(session: &Session, path: &Path) {
    match session.record().stop().output(path).await {
        Ok(_) => eprintln!("Saved the script {}", path.display()),
        Err(error) => eprintln!("warning: the script was not saved: {}", crate::output::escaped(error.message())),
    }
}

/// Says on standard error that a secret is about to be typed.
pub fn audit(secret: &str, host: &str) {
    eprintln!("[audit] typing the secret {} on {}", crate::output::escaped(secret), crate::output::escaped(host));
}

/// Resolves at Ctrl-C, or when the process is told to end.
pub async fn interrupted() {
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        () = crate::daemon::told_to_end() => {}
    }
}

pub async fn close_all(sessions: impl IntoIterator<Item = Session>) {
    let closing = sessions.into_iter().map(|session| async move { session.close().await });
    tokio::task::JoinSet::from_iter(closing).join_all().await;
}
