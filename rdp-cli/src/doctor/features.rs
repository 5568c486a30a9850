//! A harmless try of each feature on a real host.

use std::path::Path;

use rdp_automation::agent::{self, AgentState, Platform, StartAgent};
use rdp_automation::{ClipboardFormat, ConnectOptions, Drive, Error, ErrorCode, Result, Session};

use super::report::Report;
use crate::failure::Failure;

/// It begins with a quote, which is no window's shortcut.
const SAMPLE: &str = "\"rdpctl doctor: Grüße, 1,250.50\"";
const FILE_NAME: &str = "rdpctl-doctor.txt";

/// All that [`check`] does in the remote desktop.
pub fn announcement(options: &ConnectOptions) -> String {
    let recording = options
        .record
        .as_ref()
        .map(|path| format!("  - record the screen, the clipboard and the agent's answers into {}\n", path.display()));
    format!(
        "The doctor logs on twice, which takes the desktop from any other client of this account. There it will:\n  \
         - read the screen, and move the pointer without clicking\n  \
         - use the clipboard and put its text back, unless it holds more than text\n  \
         - share a temporary folder, and change the desktop's size and change it back\n  \
         - open the Run dialog, type {SAMPLE}, copy that, and press Escape\n  \
         - open the Run dialog again and run the command that starts the agent, whose program stays in the profile\n  \
         - have the agent run echo, write and delete {FILE_NAME} in its own folder, and list windows and controls\n  \
         - stop the agent unless it was running already, and disconnect\n{}",
        recording.unwrap_or_default()
    )
}

fn unsupported(why: &str) -> Error {
    Error::new(ErrorCode::Unsupported, why)
}

fn check_unchanged(what: &str, actual: Option<&str>, expected: &str) -> Result<String> {
    if actual == Some(expected) {
        Ok(format!("{what} as it was sent"))
    } else {
        // The text that came instead is not shown, because it may be the user's own.
        Err(Error::new(ErrorCode::ActionFailed, format!("{what} differently from how it was sent")))
    }
}

pub async fn check(options: ConnectOptions, report: &mut Report) -> Result<(), Failure> {
    let folder = tempfile::tempdir().map_err(|cause| Failure::file("make", &std::env::temp_dir(), cause))?;
    let options = options.reconnect(false).accept_login_screen(false).drives(Vec::new());
    let first = options.clone().drive(Drive::new(folder.path(), "doctor").read_only());
    let mut session = None;
    let logging_on = async {
        session = Some(Session::connect(first).await?);
        Ok("the logon is confirmed, and the desktop is painted".to_owned())
    };
    report.check("logon", logging_on).await;
    let Some(session) = session else { return Ok(()) };
    report.note_session(&session.info());

    report.check("picture", picture(&session)).await;
    report.check("reading", async { Ok(format!("{} lines were read", session.read_lines().await?.len())) }).await;
    report.check("mouse", mouse(&session)).await;
    report.check("clipboard", with_the_clipboard(&session, clipboard(&session))).await;
    report.check("drives", drives(&session)).await;
    report.check("resize", resize(&session)).await;
    report.check("typing", with_the_clipboard(&session, typing(&session))).await;
    check_agent(&session, folder.path(), report).await;
    session.close().await;

    let again = async {
        Session::connect(options.record(None)).await?.close().await;
        Ok("a second connection reaches the desktop".to_owned())
    };
    report.check("reconnect", again).await;
    Ok(())
}

async fn picture(session: &Session) -> Result<String> {
    session.screenshot().await?;
    let info = session.info();
    Ok(format!("{}x{}, {}", info.width, info.height, if info.exact_frames { "exact" } else { "not exact" }))
}

async fn mouse(session: &Session) -> Result<String> {
    let middle = session.frame()?.bounds().center();
    session.mouse().move_to(middle.x, middle.y).await?;
    Ok("the server has received a move".to_owned())
}

/// Runs a check that overwrites the clipboard, and puts back the text that was there.
async fn with_the_clipboard(session: &Session, check: impl Future<Output = Result<String>>) -> Result<String> {
    let formats = match session.clipboard().status().await {
        Err(error) if error.code() == ErrorCode::Unsupported => return check.await,
        status => status?.formats,
    };
    if formats.iter().any(|format| *format != ClipboardFormat::Text) {
        return Err(unsupported("the clipboard holds more than text, so it was left alone"));
    }
    let before = session.clipboard().get().await?;
    let finding = check.await;
    match before {
        Some(text) => session.clipboard().set(text).await.map(drop)?,
        None => session.clipboard().clear().await.map(drop)?,
    }
    finding
}

async fn clipboard(session: &Session) -> Result<String> {
    session.clipboard().set(SAMPLE).await?;
    Ok("the server has accepted a text".to_owned())
}

async fn drives(session: &Session) -> Result<String> {
    let drives = session.drives().list().await?;
    if drives.iter().all(|drive| drive.accepted) {
        Ok("the server has accepted a folder".to_owned())
    } else {
        Err(unsupported("the server does not take drives"))
    }
}

async fn resize(session: &Session) -> Result<String> {
    let size = session.frame()?.bounds();
    if size.width % 2 == 1 {
        return Err(unsupported("an odd width could not be put back"));
    }
    session.resize(size.width, size.height + 16).await?;
    session.resize(size.width, size.height).await?;
    Ok("the desktop has changed its size, and changed back".to_owned())
}

async fn typing(session: &Session) -> Result<String> {
    match agent::type_into_run_dialog(session, SAMPLE, &StartAgent::default()).await? {
        None => Ok("the Run dialog showed typed text, which could not be copied without a clipboard".to_owned()),
        copied => check_unchanged("the typed text was copied back", copied.as_deref(), SAMPLE),
    }
}

async fn check_agent(session: &Session, folder: &Path, report: &mut Report) {
    let mut status = None;
    let starting = async {
        let started = status.insert(session.agent().start().relaunch(false).await?);
        Ok(if started.adopted { "it was running already" } else { "it has started" }.to_owned())
    };
    report.check("agent", starting).await;
    let Some(status) = status.filter(|status| status.state == AgentState::Up) else { return };
    let is_windows = status.platform == Some(Platform::Windows);

    let running = async {
        let printed = session.run("echo 'Grüße'").await?.stdout;
        check_unchanged("a command printed its text", Some(printed.trim()), "Grüße")
    };
    report.check("commands", running).await;
    let agents_folder = status.log_path.as_deref().and_then(|log| log.strip_suffix("agent.log")).unwrap_or_default();
    report.check("files", files(session, folder, &format!("{agents_folder}{FILE_NAME}"), is_windows)).await;
    report.check("windows", async { Ok(format!("{} windows are open", session.windows().list().await?.len())) }).await;
    let walking = async {
        let snapshot = session.ui().snapshot().await?;
        Ok(format!("{} controls were read, with {} gaps", snapshot.elements.len(), snapshot.gaps.len()))
    };
    report.check("controls", walking).await;
    if !status.adopted {
        report.check("agent stop", async { session.agent().stop().await.map(|_| "it has stopped".to_owned()) }).await;
    }
}

async fn files(session: &Session, folder: &Path, remote: &str, is_windows: bool) -> Result<String> {
    let sent = folder.join("sent");
    let fetched = folder.join("fetched");
    std::fs::write(&sent, SAMPLE).map_err(|cause| Error::file("write", &sent, cause))?;
    session.files().push(&sent, remote).await?;
    let pulled = session.files().pull(remote, &fetched).await;
    let removal = if is_windows { &["cmd", "/d", "/c", "del"][..] } else { &["rm", "--"] };
    session.run_program(removal.iter().copied().chain([remote])).await?;
    pulled?;
    check_unchanged("a file came back", std::fs::read_to_string(&fetched).ok().as_deref(), SAMPLE)
}
