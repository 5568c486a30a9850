//! The table of operations. A row is all that a new operation needs to reach every language.

use super::row::{Effect::*, Row, field, frame, nothing, object};
use crate::{
    ConnectOptions, Examine, Session, TrustHost, clipboard, drives, keyboard, logs, mouse, screen, screenshot, session,
    trace,
};

/// Positional parameters are required unless they end in `?`.
#[rustfmt::skip]
pub(super) fn rows() -> Vec<Row> {
    #[allow(unused_mut, reason = "without features nothing is added")]
    let mut rows = vec![
        Row::library::<ConnectOptions, _>("connect", Changes, &["host?"], super::row::session(), |options| Box::pin(Session::connect(options))).secret(&["password", "gateway_password", "secrets"]),
        Row::of::<session::Info>("info", Reads, &[], object()),
        Row::of::<session::Close>("close", Changes, &[], nothing()),
        Row::of::<session::WaitForEvent>("wait_for_event", Reads, &["kind?"], object()),
        Row::of::<session::WaitUntilConnected>("wait_until_connected", Reads, &[], object()),
        Row::of::<session::WaitForLogon>("wait_for_logon", Reads, &[], object()),
        Row::of::<session::Unlock>("unlock", Changes, &[], object()),
        Row::library::<Examine, _>("hosts.examine", Reads, &["host"], object(), |options| Box::pin(options.run())),
        Row::library::<TrustHost, _>("hosts.trust", Changes, &["host", "fingerprint"], object(), |options| Box::pin(options.run())),
        Row::library::<trace::WritePage, _>("trace.write_page", Reads, &["directory", "path?"], object(), |options| Box::pin(trace::write_page(options))),
        Row::of::<screen::GetFrame>("frame", Reads, &[], frame()),
        Row::of::<screenshot::TakeScreenshot>("screenshot", Reads, &["path?"], object()),
        Row::of::<screen::WaitForChange>("wait_for_change", Reads, &["since?"], frame()),
        Row::of::<screen::WaitUntilStable>("wait_until_stable", Reads, &[], frame()),
        Row::of::<screen::Resize>("resize", Changes, &["width", "height"], frame()),
        Row::of::<mouse::Click>("mouse.click", Changes, &["x?", "y?"], object()),
        Row::of::<mouse::Move>("mouse.move", Changes, &["x", "y"], object()),
        Row::of::<mouse::ButtonDown>("mouse.down", Changes, &["x?", "y?"], object()),
        Row::of::<mouse::ButtonUp>("mouse.up", Changes, &["x?", "y?"], object()),
        Row::of::<mouse::Drag>("mouse.drag", Changes, &["path"], object()),
        Row::of::<mouse::Scroll>("mouse.scroll", Changes, &["direction", "amount?"], object()),
        Row::of::<mouse::GetPointer>("mouse.pointer", Reads, &[], object()),
        Row::of::<keyboard::Type>("keyboard.type", Changes, &["text"], object()).private(&["text"]),
        Row::of::<keyboard::TypeSecret>("keyboard.type_secret", Changes, &["name"], object()),
        Row::of::<keyboard::Paste>("keyboard.paste", Changes, &["text"], object()).private(&["text"]),
        Row::of::<keyboard::Press>("keyboard.press", Changes, &["keys"], object()),
        Row::of::<keyboard::SendKeys>("keyboard.send", Changes, &["keys"], object()),
        Row::of::<keyboard::KeyDown>("keyboard.down", Changes, &["keys"], object()),
        Row::of::<keyboard::KeyUp>("keyboard.up", Changes, &["keys"], object()),
        Row::of::<keyboard::ReleaseAll>("keyboard.release_all", Changes, &[], object()),
        Row::of::<clipboard::Set>("clipboard.set", Changes, &["text?"], object()).private(&["text", "html"]),
        Row::of::<clipboard::Clear>("clipboard.clear", Changes, &[], object()),
        Row::of::<clipboard::Status>("clipboard.status", Reads, &[], object()),
        Row::of::<clipboard::GetText>("clipboard.get", Reads, &[], field("text")),
        Row::of::<clipboard::GetHtml>("clipboard.get_html", Reads, &[], field("html")),
        Row::of::<clipboard::GetImage>("clipboard.get_image", Reads, &[], field("image")),
        Row::of::<clipboard::GetFiles>("clipboard.get_files", Reads, &["directory"], field("paths")),
        Row::of::<drives::ListDrives>("drives.list", Reads, &[], field("drives")),
        Row::library::<logs::SetLogLevel, _>("logs.set_level", Reads, &["level"], nothing(), |options| Box::pin(async { logs::set_level(options) })),
        Row::library::<logs::ReadLog, _>("logs.read", Reads, &[], object(), |options| Box::pin(async { Ok(logs::read(options).await) })),
    ];
    #[cfg(feature = "ocr")]
    {
        use crate::{locate, models};
        rows.extend([
            Row::aimed::<locate::ClickText>("locate.click", Changes, &["text"], object()),
            Row::aimed::<locate::FindText>("locate.find", Reads, &["text"], object()),
            Row::aimed::<locate::FindAllText>("locate.all", Reads, &["text"], field("matches")),
            Row::aimed::<locate::WaitUntilTextGone>("locate.wait_until_gone", Reads, &["text"], nothing()),
            Row::aimed::<locate::AnnotateText>("locate.screenshot", Reads, &["text", "path?"], object()),
            Row::aimed::<locate::ClickImage>("locate_image.click", Changes, &["image?"], object()),
            Row::aimed::<locate::FindImage>("locate_image.find", Reads, &["image?"], object()),
            Row::aimed::<locate::FindAllImages>("locate_image.all", Reads, &["image?"], field("matches")),
            Row::aimed::<locate::WaitUntilImageGone>("locate_image.wait_until_gone", Reads, &["image?"], nothing()),
            Row::aimed::<locate::AnnotateImage>("locate_image.screenshot", Reads, &["image?", "path?"], object()),
            Row::of::<locate::ClickAt>("click_at", Changes, &["x", "y"], object()),
            Row::of::<locate::ReadLines>("read_lines", Reads, &["region?"], field("lines")),
            Row::of::<locate::ReadText>("read_text", Reads, &["region?"], field("text")),
            Row::of::<locate::ReadTable>("read_table", Reads, &["region?"], field("rows")),
            Row::library::<locate::ReadImage, _>("ocr.read", Reads, &["image?"], field("lines"), |options| Box::pin(locate::read_image(options))),
            Row::library::<models::LoadModels, _>("models.load", Reads, &["directory?"], object(), |options| Box::pin(models::load(options))),
            Row::library::<models::GetModelStatus, _>("models.status", Reads, &[], object(), |_| Box::pin(async { Ok(models::status()) })),
            Row::library::<models::Forget, _>("models.forget", Reads, &[], nothing(), |_| Box::pin(async { models::forget(); Ok(()) })),
        ]);
    }
    #[cfg(feature = "agent")]
    {
        use crate::{agent, ui};
        rows.extend([
            Row::of::<agent::StartAgent>("agent.start", Changes, &[], object()),
            Row::of::<agent::GetAgentStatus>("agent.status", Reads, &[], object()),
            Row::of::<agent::RestartAgent>("agent.restart", Changes, &[], object()),
            Row::of::<agent::StopAgent>("agent.stop", Changes, &[], object()),
            Row::of::<agent::UninstallAgent>("agent.uninstall", Changes, &[], object()),
            Row::of::<agent::QueryResult>("agent.query_result", Reads, &["request_id"], object()),
            Row::of::<agent::Run>("run", Changes, &["command?"], object()).secret(&["env", "stdin", "stdin_bytes"]),
            Row::of::<agent::PollProcess>("processes.poll", Reads, &["pid"], object()),
            Row::of::<agent::KillProcess>("processes.kill", Changes, &["pid"], object()),
            Row::of::<agent::PushFile>("files.push", Changes, &["local_path", "remote_path"], object()),
            Row::of::<agent::PullFile>("files.pull", Reads, &["remote_path", "local_path"], object()),
            Row::of::<agent::StatFile>("files.stat", Reads, &["path"], object()),
            Row::of::<agent::ListFiles>("files.list", Reads, &["path?"], field("entries")),
            Row::of::<agent::ListTransfers>("files.transfers", Reads, &[], field("transfers")),
            Row::of::<ui::TakeSnapshot>("ui.snapshot", Reads, &["selector?"], object()),
            Row::of::<ui::DiffSnapshot>("ui.diff", Reads, &["snapshot"], object()),
            Row::of::<ui::GetFocused>("ui.focused", Reads, &[], field("element")),
            Row::aimed::<ui::FindElement>("element.find", Reads, &["selector?"], object()),
            Row::aimed::<ui::FindAllElements>("element.all", Reads, &["selector?"], field("matches")),
            Row::aimed::<ui::GetElementText>("element.text", Reads, &["selector?"], field("text")),
            Row::aimed::<ui::HasState>("element.has_state", Reads, &["selector?", "state"], field("has_state")),
            Row::aimed::<ui::WaitForState>("element.wait_for", Reads, &["selector?", "state?"], field("element")),
            Row::aimed::<ui::WaitUntilElementGone>("element.wait_until_gone", Reads, &["selector?"], nothing()),
            Row::aimed::<ui::ReadElementTable>("element.table", Reads, &["selector?"], object()),
            Row::aimed::<ui::AnnotateElements>("element.screenshot", Reads, &["selector?", "path?"], object()),
            Row::aimed::<ui::ClickElement>("element.click", Changes, &["selector?"], object()),
            Row::aimed::<ui::FillElement>("element.fill", Changes, &["selector?", "text?"], object()).private(&["text"]),
            Row::aimed::<ui::TypeIntoElement>("element.type", Changes, &["selector?", "text"], object()).private(&["text"]),
            Row::aimed::<ui::ClearElement>("element.clear", Changes, &["selector?"], object()),
            Row::aimed::<ui::FocusElement>("element.focus", Changes, &["selector?"], object()),
            Row::aimed::<ui::SelectElement>("element.select", Changes, &["selector?", "item?"], object()),
            Row::aimed::<ui::ToggleElement>("element.toggle", Changes, &["selector?"], object()),
            Row::aimed::<ui::CheckElement>("element.check", Changes, &["selector?"], object()),
            Row::aimed::<ui::UncheckElement>("element.uncheck", Changes, &["selector?"], object()),
            Row::aimed::<ui::ExpandElement>("element.expand", Changes, &["selector?"], object()),
            Row::aimed::<ui::CollapseElement>("element.collapse", Changes, &["selector?"], object()),
            Row::aimed::<ui::OpenContextMenu>("element.context_menu", Changes, &["selector?"], object()),
            Row::aimed::<ui::ScrollElement>("element.scroll", Changes, &["selector?", "direction", "amount?"], object()),
            Row::aimed::<ui::ScrollIntoView>("element.scroll_into_view", Changes, &["selector?"], object()),
            Row::aimed::<ui::FindWindow>("window.find", Reads, &["selector?"], object()),
            Row::aimed::<ui::WaitUntilWindowGone>("window.wait_until_gone", Reads, &["selector?"], nothing()),
            Row::aimed::<ui::FocusWindow>("window.focus", Changes, &["selector?"], object()),
            Row::aimed::<ui::MoveWindow>("window.move", Changes, &["selector?", "x", "y"], object()),
            Row::aimed::<ui::ResizeWindow>("window.resize", Changes, &["selector?", "width", "height"], object()),
            Row::aimed::<ui::MinimizeWindow>("window.minimize", Changes, &["selector?"], object()),
            Row::aimed::<ui::MaximizeWindow>("window.maximize", Changes, &["selector?"], object()),
            Row::aimed::<ui::RestoreWindow>("window.restore", Changes, &["selector?"], object()),
            Row::aimed::<ui::CloseWindow>("window.close", Changes, &["selector?"], object()),
            Row::aimed::<ui::ScreenshotWindow>("window.screenshot", Changes, &["selector?", "path?"], object()),
            Row::of::<ui::ListWindows>("windows.list", Reads, &["selector?"], field("windows")),
            Row::of::<ui::ListDisplays>("windows.displays", Reads, &[], field("displays")),
            Row::of::<ui::ListPrograms>("programs.list", Reads, &[], field("programs")),
            Row::of::<ui::LaunchProgram>("programs.launch", Changes, &["program", "args?"], object()),
            Row::of::<ui::CloseProgram>("programs.close", Changes, &["program?"], object()),
            Row::of::<ui::ListNotifications>("notifications.list", Reads, &[], field("notifications")),
            Row::of::<ui::DismissNotification>("notifications.dismiss", Changes, &["notification?"], field("dismissed")),
            Row::of::<ui::ActOnNotification>("notifications.act", Changes, &["notification", "action"], object()),
        ]);
        #[cfg(feature = "ocr")]
        rows.extend([
            Row::aimed::<ui::FindTarget>("target.find", Reads, &["text"], object()),
            Row::aimed::<ui::ClickTarget>("target.click", Changes, &["text"], object()),
            Row::of::<crate::computer::Act>("computer.act", Changes, &["call"], object()).private(&["call"]),
        ]);
    }
        #[cfg(feature = "viewer")]
    rows.extend([
        Row::of::<crate::viewer::StartViewer>("viewer.start", Reads, &[], object()),
        Row::of::<crate::viewer::GetViewerStatus>("viewer.status", Reads, &[], field("viewer")),
        Row::of::<crate::viewer::StopViewer>("viewer.stop", Reads, &[], nothing()),
    ]);
    rows
}
