//! Delivering the agent and starting it from the Run dialog.

mod dialog;
mod program;
mod screen;
mod typing_check;
mod windows_seen;

use std::io::Write as _;
use std::path::PathBuf;
use std::time::Duration;

use rdp_core::{Gesture, LentDrive, run_blocking};
use tokio::time::Instant;

use self::dialog::{Dialog, Opener};
use self::program::Payload;
pub use self::program::set_packed_folder;
pub use self::typing_check::type_into_run_dialog;
use super::control::StartAgent;
use super::{Platform, keeper};
use crate::{Deadline, Delivery, Error, ErrorCode, Result, ServerKind, Session};

/// Windows mounts drives some seconds after a logon.
const DRIVE_PATIENCE: Duration = Duration::from_secs(20);

/// A dialog that is still open this long after Enter has not taken the command.
const COMMAND_PATIENCE: Duration = Duration::from_secs(10);
const DIALOG_HINT: &str = "Check the shortcut, that the desktop is unlocked and allows a Run dialog, and that none is open already; or install \
     the agent beforehand";
const COPY_HINT: &str = "Security software such as Microsoft Defender may stop a command from the Run dialog, and policy may forbid \
     the shell or drives. On a managed host, install the agent beforehand. Else check keyboard_layout and drives_path";
const HANDSHAKE_HINT: &str = "Security software such as Microsoft Defender, or a policy such as AppLocker, may block the program. On a \
     managed host, have an administrator install and allow it beforehand";

/// How far a launch has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Preparing,
    PressingKeys,
    /// The command is on its way.
    Entered,
}

/// Publishes a launch's stage, and counts its outcome when it is dropped, so that a cancelled launch counts too.
struct LaunchTracker<'a> {
    session: &'a Session,
    has_agent: bool,
}

impl LaunchTracker<'_> {
    fn reach(&self, stage: Stage) {
        self.session.keeper().state.send_modify(|state| state.launch = Some(stage));
    }

    fn stage(&self) -> Option<Stage> {
        self.session.keeper().state.borrow().launch
    }
}

impl Drop for LaunchTracker<'_> {
    fn drop(&mut self) {
        self.session.keeper().state.send_modify(|state| match state.launch.take() {
            Some(Stage::Preparing) | None => state.history.abandoned += 1,
            Some(_) => {
                state.launch_ended_at = Some(Instant::now());
                if self.has_agent { state.history.succeeded += 1 } else { state.history.without_handshake += 1 }
            }
        });
    }
}

/// Refuses options that no launch could work with, before anything is waited for.
pub(super) fn check(options: &StartAgent) -> Result<()> {
    if options.relaunch_quiet.duration().as_secs() == 0 || options.linger.duration().as_secs() == 0 {
        return Err(Error::invalid("linger and relaunch_quiet are at least 1 s"));
    }
    if options.dialog_text.is_some() && cfg!(not(feature = "ocr")) {
        return Err(Error::new(ErrorCode::Unsupported, "dialog_text needs the ocr feature"));
    }
    if let Some(path) = &options.installed_path {
        program::check_path(path)?;
    }
    if let Some(path) = &options.drives_path {
        program::check_path(path)?;
    }
    Ok(())
}

/// The caller holds the keeper's turn.
pub(super) async fn launch(session: &Session, options: &StartAgent, deadline: Deadline) -> Result<()> {
    attempt(session, options, deadline, |_| true).await
}

/// Launches unasked, if that is still due once nobody else is starting, stopping or typing.
pub(super) async fn relaunch(session: &Session) {
    let keeper = session.keeper();
    let _turn = keeper.turn.lock().await;
    let is_due = |state: &keeper::State| state.relaunch_due(session).is_some_and(|due| due <= Instant::now());
    let options = {
        let state = keeper.state.borrow();
        if is_due(&state) { state.options.clone() } else { None }
    };
    let Some(options) = options else { return };
    let begin = |state: &mut keeper::State| {
        let may_begin = is_due(state);
        if may_begin {
            state.budget.attempt(Instant::now());
            state.history.relaunches += 1;
        }
        may_begin
    };
    if let Err(error) = attempt(session, &options, Deadline::after(options.timeout), begin).await {
        tracing::warn!("the agent could not be relaunched: {error}");
    }
}

/// `begin` is called once the launch holds the keyboard, and calls the launch off by returning false.
async fn attempt(
    session: &Session,
    options: &StartAgent,
    deadline: Deadline,
    begin: impl Fn(&mut keeper::State) -> bool,
) -> Result<()> {
    let mut tracker = LaunchTracker { session, has_agent: false };
    tracker.reach(Stage::Preparing);
    let outcome = steps(&mut tracker, options, deadline, begin).await;
    let delivery = if tracker.stage() == Some(Stage::Preparing) { Delivery::NotDelivered } else { Delivery::Uncertain };
    let Err(error) = outcome else { return Ok(()) };
    let mut error = error.with_delivery(delivery);
    if error.code() == ErrorCode::AgentStartFailed {
        error = error.with_detail("screenshot", keep_screenshot(session).await);
    }
    session.keeper().state.send_modify(|state| {
        state.budget.fail(Instant::now());
        state.history.last_error = Some(error.message().to_owned());
    });
    Err(error)
}

async fn steps(
    tracker: &mut LaunchTracker<'_>,
    options: &StartAgent,
    deadline: Deadline,
    begin: impl Fn(&mut keeper::State) -> bool,
) -> Result<()> {
    let session = tracker.session;
    let _watching = session.connection().watch(deadline).await?;
    let platform = platform_of(session, options)?;
    let payload = Payload::pack(platform, options).await?;
    let drive = match payload.drive() {
        Some(drive) => {
            let lent = session.connection().lend_drive(drive, deadline.within(DRIVE_PATIENCE)).await;
            Some(lent.map_err(failed_at("drive", "Allow drive redirection, or install the agent beforehand"))?)
        }
        None => None,
    };

    // The turn lasts until the agent answers, so that no caller's keys land in the launch's windows.
    let mut gesture =
        keyboard(session, deadline).await.map_err(failed_at("keyboard", "Release all keys and buttons first"))?;
    let mut may_begin = false;
    session.keeper().state.send_modify(|state| may_begin = state.live_link().is_none() && begin(state));
    if !may_begin {
        return Ok(());
    }
    let shortcut = shortcut_for(platform, options);
    gesture.check_chord(shortcut)?;
    tracker.reach(Stage::PressingKeys);
    let mut opener = Opener::new(session, shortcut, options, deadline);
    // A try that got as far as the command explains more than one that found no dialog.
    let mut command_failure = None;
    loop {
        gesture.renew(deadline);
        let failure = match opener.open(&mut gesture).await {
            Ok(dialog) => {
                let outcome = run_command(tracker, &dialog, &mut gesture, &payload, drive.as_ref(), deadline).await;
                let Err(failure) = outcome else { return Ok(()) };
                dialog.close(&mut gesture).await;
                command_failure = Some(failure.clone());
                failure
            }
            Err(error) => failed_at("dialog", DIALOG_HINT)(error),
        };
        // An earlier try's command may have worked after all.
        tracker.has_agent = session.keeper().state.borrow().live_link().is_some();
        if tracker.has_agent {
            return Ok(());
        }
        if failure.code() != ErrorCode::AgentStartFailed {
            return Err(failure);
        }
        if !opener.may_try_again() {
            opener.give_up(&mut gesture).await;
            return Err(command_failure.unwrap_or(failure));
        }
        tracing::info!("trying the Run dialog again: {}", failure.message());
    }
}

fn platform_of(session: &Session, options: &StartAgent) -> Result<Platform> {
    match (options.platform, session.info().server) {
        (Some(platform), _) => Ok(platform),
        (None, ServerKind::Windows) => Ok(Platform::Windows),
        (None, ServerKind::Xrdp) => Ok(Platform::Linux),
        _ => Err(Error::new(ErrorCode::Unsupported, "only Windows and xrdp let a program open a channel")
            .with_hint("If this server is one of them, set platform")),
    }
}

fn shortcut_for(platform: Platform, options: &StartAgent) -> &str {
    let usual = if platform == Platform::Windows { dialog::WINDOWS_SHORTCUT } else { "alt+f2" };
    options.shortcut.as_deref().unwrap_or(usual)
}

/// Has the dialog run the command, and waits for the agent.
async fn run_command(
    tracker: &mut LaunchTracker<'_>,
    dialog: &Dialog<'_>,
    gesture: &mut Gesture,
    payload: &Payload,
    drive: Option<&LentDrive>,
    deadline: Deadline,
) -> Result<()> {
    let session = tracker.session;
    dialog.try_typing(gesture, &payload.command, deadline).await.map_err(failed_at("typing", DIALOG_HINT))?;
    tracker.reach(Stage::Entered);
    dialog.enter(gesture, &payload.command).await.map_err(failed_at("typing", DIALOG_HINT))?;

    let wait_for_agent = async |until: Deadline| session.keeper().wait(session, until, |_| Some(until.at())).await;
    tracker.has_agent = wait_for_agent(deadline.within(COMMAND_PATIENCE)).await?.is_some();
    if !tracker.has_agent && dialog.check_in_front().await.is_ok() {
        let error = Error::new(ErrorCode::AgentStartFailed, "the dialog did not take the command");
        return Err(failed_at("typing", DIALOG_HINT)(error));
    }
    if !tracker.has_agent {
        tracker.has_agent = wait_for_agent(deadline.within(COMMAND_PATIENCE)).await?.is_some();
    }
    // A command that has not even begun to copy gets another try, as the drive may have been mounted too late for it.
    if !tracker.has_agent && drive.is_none_or(LentDrive::was_read) {
        tracker.has_agent = wait_for_agent(deadline).await?.is_some();
    }
    if !tracker.has_agent {
        return Err(no_answer(drive, deadline).with_detail("command", &payload.command));
    }
    Ok(())
}

async fn keyboard(session: &Session, deadline: Deadline) -> Result<Gesture> {
    let gesture = session.gesture_by(deadline).await?;
    if gesture.finds_something_held() {
        return Err(Error::new(ErrorCode::AgentStartFailed, "a key or button is being held down"));
    }
    Ok(gesture)
}

fn no_answer(drive: Option<&LentDrive>, deadline: Deadline) -> Error {
    if drive.is_some_and(|drive| !drive.was_read()) {
        let error = Error::new(ErrorCode::AgentStartFailed, "the command did not read the agent from its drive");
        return failed_at("copy", COPY_HINT)(error);
    }
    failed_at("handshake", HANDSHAKE_HINT)(deadline.missed("the agent to answer"))
}

/// Makes a function that adds the step's name and a hint to a failure that the remote desktop caused.
fn failed_at(step: &'static str, hint: &'static str) -> impl Fn(Error) -> Error {
    move |error| match error.code() {
        ErrorCode::Timeout | ErrorCode::Unsupported | ErrorCode::AgentStartFailed => {
            let message = format!("starting the agent failed at the step {step}: {}", error.message());
            Error::new(ErrorCode::AgentStartFailed, message).with_detail("step", step).with_hint(hint)
        }
        _ => error,
    }
}

/// Saves the screen in a file that only this user can read, and returns its path.
async fn keep_screenshot(session: &Session) -> Option<PathBuf> {
    let png = session.screenshot().await.ok()?.data?;
    let keep = move || {
        let mut file = tempfile::Builder::new().prefix("rdp-agent-start-").suffix(".png").tempfile().ok()?;
        file.write_all(&png).ok()?;
        let (_, path) = file.keep().ok()?;
        Some(path)
    };
    run_blocking(move || Ok(keep())).await.ok()?
}
