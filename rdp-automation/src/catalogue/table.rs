//! The table of operations. A row is all that a new operation needs to reach every language.

use super::row::Row;
use super::shape::{field, frame, nothing, object, session};
use crate::input::{clipboard, drives, keyboard, mouse};
#[cfg(any(feature = "agent", feature = "ocr"))]
use crate::locator::{self, Control, Pointable};
use crate::observe::{logs, trace};
use crate::{ConnectOptions, Examine, TrustHost, lifecycle, screen};

pub(super) fn rows() -> Vec<Row> {
    let groups = [
        basic_rows(),
        #[cfg(feature = "ocr")]
        ocr_rows(),
        #[cfg(feature = "agent")]
        agent_rows(),
        #[cfg(all(feature = "agent", feature = "ocr"))]
        agent_and_ocr_rows(),
        #[cfg(any(feature = "agent", feature = "ocr"))]
        any_locator_rows(),
        #[cfg(feature = "viewer")]
        viewer_rows(),
    ];
    groups.into_iter().flatten().collect()
}

fn basic_rows() -> Vec<Row> {
    vec![
        Row::library::<ConnectOptions>(session()),
        Row::of::<lifecycle::Info>(object()),
        Row::of::<lifecycle::Close>(nothing()),
        Row::of::<lifecycle::SetDefaultTimeout>(nothing()),
        Row::of::<lifecycle::WaitForEvent>(object()),
        Row::of::<lifecycle::WaitUntilConnected>(object()),
        Row::of::<lifecycle::WaitForLogon>(object()),
        Row::of::<lifecycle::Unlock>(object()),
        Row::library::<Examine>(object()),
        Row::library::<TrustHost>(object()),
        Row::library::<trace::WritePage>(object()),
        Row::of::<trace::BeginStep>(nothing()),
        Row::of::<trace::EndStep>(nothing()),
        Row::of::<screen::GetFrame>(frame()),
        Row::of::<screen::screenshot::TakeScreenshot>(object()),
        Row::of::<screen::WaitForChange>(frame()),
        Row::of::<screen::WaitUntilStable>(frame()),
        Row::of::<screen::Resize>(frame()),
        Row::of::<mouse::Click>(object()),
        Row::of::<mouse::Move>(object()),
        Row::of::<mouse::ButtonDown>(object()),
        Row::of::<mouse::ButtonUp>(object()),
        Row::of::<mouse::Drag>(object()),
        Row::of::<mouse::Scroll>(object()),
        Row::of::<mouse::GetPointer>(object()),
        Row::of::<keyboard::Type>(object()),
        Row::of::<keyboard::TypeSecret>(object()),
        Row::of::<keyboard::Paste>(object()),
        Row::of::<keyboard::Press>(object()),
        Row::of::<keyboard::SendKeys>(object()),
        Row::of::<keyboard::KeyDown>(object()),
        Row::of::<keyboard::KeyUp>(object()),
        Row::of::<keyboard::ReleaseAll>(object()),
        Row::of::<clipboard::Set>(object()),
        Row::of::<clipboard::Clear>(object()),
        Row::of::<clipboard::Status>(object()),
        Row::of::<clipboard::GetText>(field("text")),
        Row::of::<clipboard::GetHtml>(field("html")),
        Row::of::<clipboard::GetImage>(field("image")),
        Row::of::<clipboard::GetFiles>(field("paths")),
        Row::of::<drives::ListDrives>(field("drives")),
        Row::library::<logs::SetLogLevel>(nothing()),
        Row::library::<logs::ReadLog>(object()),
    ]
}

/// The verbs that every kind of locator has.
#[cfg(any(feature = "agent", feature = "ocr"))]
fn finding_verbs<Q: locator::Kind + super::row::Fields>() -> Vec<Row> {
    vec![
        Row::verb::<locator::Find, Q>(object()),
        Row::verb::<locator::FindAll, Q>(field("matches")),
        Row::verb::<locator::IsVisible, Q>(field("visible")),
        Row::verb::<locator::WaitUntilGone, Q>(nothing()),
        Row::verb::<locator::Expect, Q>(nothing()),
    ]
}

/// The finding verbs, and the verbs of the mouse.
#[cfg(any(feature = "agent", feature = "ocr"))]
fn pointing_verbs<Q: Pointable + super::row::Fields>() -> Vec<Row> {
    let mut rows = finding_verbs::<Q>();
    rows.extend([
        Row::verb::<locator::Annotate, Q>(object()),
        Row::verb::<locator::Click, Q>(object()),
        Row::verb::<locator::Hover, Q>(object()),
        Row::verb::<locator::DragTo, Q>(object()),
        Row::verb::<locator::ScrollIntoView, Q>(object()),
    ]);
    rows
}

/// The pointing verbs, and the verbs of controls. `found` names the field that holds the match in a result.
#[cfg(feature = "agent")]
fn control_verbs<Q: Control + super::row::Fields>(found: &'static str) -> Vec<Row> {
    let mut rows = pointing_verbs::<Q>();
    rows.extend([
        Row::verb::<locator::GetText, Q>(field("text")),
        Row::verb::<locator::HasState, Q>(field("has_state")),
        Row::verb::<locator::WaitForState, Q>(field(found)),
        Row::verb::<locator::ReadTable, Q>(object()),
        Row::verb::<locator::Fill, Q>(object()),
        Row::verb::<locator::TypeInto, Q>(object()),
        Row::verb::<locator::Clear, Q>(object()),
        Row::verb::<locator::Focus, Q>(object()),
        Row::verb::<locator::Select, Q>(object()),
        Row::verb::<locator::Toggle, Q>(object()),
        Row::verb::<locator::Check, Q>(object()),
        Row::verb::<locator::Uncheck, Q>(object()),
        Row::verb::<locator::Expand, Q>(object()),
        Row::verb::<locator::Collapse, Q>(object()),
        Row::verb::<locator::OpenContextMenu, Q>(object()),
        Row::verb::<locator::Scroll, Q>(object()),
    ]);
    rows
}

#[cfg(feature = "ocr")]
fn ocr_rows() -> Vec<Row> {
    use crate::ocr::{self, models};
    let mut rows = pointing_verbs::<locator::Query>();
    rows.extend(pointing_verbs::<locator::ImageQuery>());
    rows.extend([
        Row::of::<ocr::ClickAt>(object()),
        Row::of::<ocr::ReadLines>(field("lines")),
        Row::of::<ocr::ReadText>(field("text")),
        Row::of::<ocr::ReadTable>(field("rows")),
        Row::library::<ocr::ReadImage>(field("lines")),
        Row::library::<models::LoadModels>(object()),
        Row::library::<models::GetModelStatus>(object()),
        Row::library::<models::Forget>(nothing()),
    ]);
    rows
}

#[cfg(feature = "agent")]
fn agent_rows() -> Vec<Row> {
    use crate::locator::{ElementQuery, WindowQuery};
    use crate::{agent, desktop};
    let mut rows = vec![
        Row::of::<agent::StartAgent>(object()),
        Row::of::<agent::GetAgentStatus>(object()),
        Row::of::<agent::RestartAgent>(object()),
        Row::of::<agent::StopAgent>(object()),
        Row::of::<agent::UninstallAgent>(object()),
        Row::of::<agent::QueryResult>(object()),
        Row::of::<agent::Run>(object()),
        Row::of::<agent::PollProcess>(object()),
        Row::of::<agent::KillProcess>(object()),
        Row::of::<agent::PushFile>(object()),
        Row::of::<agent::PullFile>(object()),
        Row::of::<agent::StatFile>(object()),
        Row::of::<agent::ListFiles>(field("entries")),
        Row::of::<agent::ListTransfers>(field("transfers")),
        Row::of::<desktop::TakeSnapshot>(object()),
        Row::of::<desktop::DiffSnapshot>(object()),
        Row::of::<desktop::GetFocused>(field("element")),
    ];
    rows.extend(control_verbs::<ElementQuery>("element"));
    rows.extend(finding_verbs::<WindowQuery>());
    rows.extend([
        Row::verb::<desktop::FocusWindow, WindowQuery>(object()),
        Row::verb::<desktop::MoveWindow, WindowQuery>(object()),
        Row::verb::<desktop::ResizeWindow, WindowQuery>(object()),
        Row::verb::<desktop::MinimizeWindow, WindowQuery>(object()),
        Row::verb::<desktop::MaximizeWindow, WindowQuery>(object()),
        Row::verb::<desktop::RestoreWindow, WindowQuery>(object()),
        Row::verb::<desktop::CloseWindow, WindowQuery>(object()),
        Row::verb::<desktop::ScreenshotWindow, WindowQuery>(object()),
        Row::of::<desktop::OpenSystemSurface>(object()),
        Row::of::<desktop::ListWindows>(field("windows")),
        Row::of::<desktop::ListDisplays>(field("displays")),
        Row::of::<desktop::ListPrograms>(field("programs")),
        Row::of::<desktop::LaunchProgram>(object()),
        Row::of::<desktop::CloseProgram>(object()),
        Row::of::<desktop::ListNotifications>(field("notifications")),
        Row::of::<desktop::DismissNotification>(field("dismissed")),
        Row::of::<desktop::ActOnNotification>(object()),
    ]);
    rows
}

#[cfg(all(feature = "agent", feature = "ocr"))]
fn agent_and_ocr_rows() -> Vec<Row> {
    let mut rows = control_verbs::<locator::TargetQuery>("target");
    rows.push(Row::of::<locator::FillForm>(object()));
    rows.push(Row::of::<crate::computer::Act>(object()));
    rows.push(Row::of::<crate::observe::recorder::StartRecording>(nothing()));
    rows.push(Row::of::<crate::observe::recorder::StopRecording>(object()));
    rows
}

#[cfg(any(feature = "agent", feature = "ocr"))]
fn any_locator_rows() -> Vec<Row> {
    vec![
        Row::of::<locator::WaitForAny>(object()),
        Row::of::<locator::OnPopup>(object()),
        Row::of::<locator::RemovePopup>(object()),
        Row::of::<locator::ListPopups>(field("popups")),
    ]
}

#[cfg(feature = "viewer")]
fn viewer_rows() -> Vec<Row> {
    vec![
        Row::of::<crate::observe::viewer::StartViewer>(object()),
        Row::of::<crate::observe::viewer::GetViewerStatus>(field("viewer")),
        Row::of::<crate::observe::viewer::StopViewer>(nothing()),
    ]
}
