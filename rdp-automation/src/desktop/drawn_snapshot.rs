//! A snapshot of the controls that the pixels show, for a host without the agent.

use rdp_agent_protocol::ui::{Name, Role};
use rdp_ocr::controls::{Control, Kind};

use super::TakeSnapshot;
use crate::found::Element;
use crate::locator::parse_selector;
use crate::ocr::TextReader;
use crate::ocr::controls::{Windows, as_element, controls_at};
use crate::ocr::models::run_cancellable;
use crate::session::Session;
use crate::{Deadline, Error, ErrorCode, Result};

pub(super) const NOTE: &str =
    "No agent answers, so these controls were found in the pixels. They have no refs: use target with a name";

/// Each window with the controls that are seen in it, topmost first, and then those outside all windows.
pub(super) async fn take(session: &Session, options: &TakeSnapshot) -> Result<Vec<Element>> {
    let title = options.selector.as_ref().or(options.window.as_ref()).map(|selector| title_in(selector)).transpose()?;
    let reader = TextReader::open(session, None, "").await?;
    let frame = session.frame()?;
    let look = run_cancellable(move |cancel| {
        let controls = controls_at(&reader, &frame, frame.bounds(), cancel)?;
        Ok((Windows::of(&frame, &controls)?, controls))
    });
    let (windows, controls) = Deadline::after(options.timeout).limit("the screen to be read", look).await?;

    let (mut titled, controls) = controls.into_iter().partition::<Vec<_>, _>(|control| control.kind == Kind::Window);
    titled.retain(|window| title.as_ref().is_none_or(|title| title.matches(&window.name())));
    titled.sort_by_key(|window| windows.covering(window.area).len());
    if let (Some(selector), []) = (options.selector.as_ref().or(options.window.as_ref()), &titled[..]) {
        return Err(Error::new(ErrorCode::WindowNotFound, format!("the pixels show no window {selector:?}")));
    }
    let is_listed = |element: &Element| {
        let says_nothing = matches!(element.role, Role::Image | Role::ScrollBar);
        !(options.interactive && !element.role.is_interactive() || options.compact && says_nothing)
    };
    let inside = |window: Option<&Control>| {
        let own = controls.iter().filter(|control| windows.at(control.area) == window.map(|window| window.area));
        own.map(as_element).filter(is_listed).collect::<Vec<_>>()
    };
    let mut elements = Vec::new();
    for window in &titled {
        let own = inside(Some(window));
        let is_only_counted = options.skeleton || options.depth == Some(0);
        elements.push(Element { omitted: if is_only_counted { own.len() as u32 } else { 0 }, ..as_element(window) });
        elements.extend(own.into_iter().filter(|_| !is_only_counted).map(|element| Element { depth: 1, ..element }));
    }
    if title.is_none() && options.depth != Some(0) {
        elements.extend(inside(None));
    }
    Ok(elements)
}

/// Without the tree, a selector can only be a window's title.
fn title_in(selector: &str) -> Result<Name> {
    match &parse_selector(selector)?[..] {
        [part] if part.id.is_none() && part.class_name.is_none() && part.name.is_some() => {
            Ok(part.name.clone().unwrap_or(Name::Exact(String::new())))
        }
        _ => Err(Error::new(ErrorCode::AgentUnavailable, format!("the selector {selector:?} needs the agent"))),
    }
}
