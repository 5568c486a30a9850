//! The tools that every model gets.

use std::time::Duration;

use rdp_automation::computer::{Act, Observation};
use rdp_automation::ui::{FormEntry, RealInput, Role};
use rdp_automation::{Button, Direction, Seconds, Session};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::desk::{self, act};
use crate::failure::{Failure, Result};

const LONGEST_WAIT: Seconds = Seconds::new(120);

pub struct Offer {
    pub name: &'static str,
    pub description: &'static str,
    /// The schemas of its parameters, beside `host`.
    pub properties: Value,
    pub required: &'static [&'static str],
    pub is_read_only: bool,
}

impl Offer {
    fn looking(name: &'static str, description: &'static str, properties: Value) -> Self {
        Self { name, description, properties, required: &[], is_read_only: true }
    }

    fn acting(
        name: &'static str,
        description: &'static str,
        properties: Value,
        required: &'static [&'static str],
    ) -> Self {
        Self { name, description, properties, required, is_read_only: false }
    }
}

#[rustfmt::skip]
pub fn offers(secrets: &[String]) -> Vec<Offer> {
    let typed = |kind: &str, description: &str| json!({ "type": kind, "description": description });
    let x = typed("integer", "Pixels from the left edge of the latest screenshot.");
    let y = typed("integer", "Pixels from its top edge.");
    let button = json!({ "enum": ["left", "right", "middle"] });
    let double = typed("boolean", "Click twice.");
    let wait = typed("number", "Let this many seconds pass before the screenshot, for something slow to open.");
    let mut typing = json!({ "text": typed("string", "Any Unicode. A line break presses Enter.") });
    let mut entry = json!({
        "label": typed("string", "The label of a field, a list, a check box or a radio button."),
        "value": typed("string", "A field's new text, a list's item, or true or false."),
    });
    if !secrets.is_empty() {
        entry["secret"] = json!({ "type": "string", "enum": secrets, "description": "A saved secret, instead of a value." });
        typing["secret"] = json!({ "enum": secrets, "description": "Types this saved secret instead. You never see its value." });
    }
    vec![
        Offer::acting(
            "rdp_connect",
            "Opens a session on a host, or reuses the open one. The login is configured already.",
            json!({ "width": typed("integer", "The desktop's width."), "height": typed("integer", "Its height.") }),
            &[],
        ),
        Offer::looking("rdp_status", "Lists the hosts, and which are connected.", json!({})),
        Offer::acting("rdp_disconnect", "Closes a host's session. Its desktop stays logged on.", json!({}), &[]),
        Offer {
            required: &["call"],
            ..Offer::looking(
                super::unfinished::TOOL,
                "Waits on for a call that has answered still_running, and gives its result.",
                json!({ "call": typed("integer", "The number in that answer.") }),
            )
        },
        Offer::looking("remote_screenshot", "Shows the screen.", json!({})),
        Offer::looking(
            "remote_read",
            "Lists the screen's texts and controls with numbers, which remote_click takes as mark.",
            json!({}),
        ),
        Offer::acting(
            "remote_click_text",
            "Clicks the one thing that has this text, or the one control that a selector names. Prefer it to clicking a point. Several matches are an error that lists them.",
            json!({
                "text": typed("string", "A control's whole name, or a whole line on the screen."),
                "near": typed("string", "Of several matches, the one nearest to this text."),
                "selector": typed("string", "Instead of text, with the agent: #id, ~wild*card, or role=button \"Post\"."),
                "button": button,
                "double": double,
                "wait_seconds": wait,
            }),
            &[],
        ),
        Offer::acting(
            "remote_fill_form",
            "Sets fields, lists and check boxes by their labels, in order, and reads each back. It stops at the first that fails, and presses no button.",
            json!({
                "entries": { "type": "array", "items": { "type": "object", "properties": entry, "required": ["label"] } },
                "window": typed("string", "The title of the dialog, if the labels are elsewhere too."),
            }),
            &["entries"],
        ),
        Offer::acting(
            "remote_click",
            "Clicks a mark from the latest remote_read, or a point.",
            json!({
                "mark": typed("integer", "A number from remote_read, instead of x and y."),
                "x": x,
                "y": y,
                "button": button,
                "double": double,
                "wait_seconds": wait,
            }),
            &[],
        ),
        Offer::acting(
            "remote_move",
            "Moves the pointer without clicking, to show menus and tooltips.",
            json!({ "x": x, "y": y }),
            &["x", "y"],
        ),
        Offer::acting(
            "remote_scroll",
            "Turns the wheel.",
            json!({
                "direction": { "enum": ["up", "down", "left", "right"] },
                "amount": typed("integer", "Notches. 3 by default."),
                "x": x,
                "y": y,
            }),
            &["direction"],
        ),
        Offer::acting(
            "remote_type",
            "Types into whatever has the focus, so click the field first. It types all of the text or none.",
            typing,
            &[],
        ),
        Offer::acting(
            "remote_press",
            "Presses keys.",
            json!({ "keys": typed("string", "Such as enter, ctrl+a or win+e. Several are separated by spaces.") }),
            &["keys"],
        ),
        Offer::acting(
            "remote_open_app",
            "Opens the Start menu and searches it. Then click the result.",
            json!({ "name": typed("string", "The app's name.") }),
            &["name"],
        ),
        Offer::looking(
            "remote_wait",
            "Lets time pass, or waits for a text, and then shows the screen.",
            json!({
                "seconds": typed("number", "2 by default, or 10 with a text. At most 120."),
                "text": typed("string", "Stops waiting once this is on the screen."),
            }),
        ),
    ]
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Arguments {
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub secret: Option<String>,
    x: Option<f64>,
    y: Option<f64>,
    mark: Option<usize>,
    button: Option<Button>,
    double: bool,
    text: Option<String>,
    near: Option<String>,
    selector: Option<String>,
    direction: Option<Direction>,
    amount: Option<u32>,
    keys: String,
    name: String,
    entries: Vec<FormEntry>,
    window: Option<String>,
    seconds: Option<Seconds>,
    wait_seconds: Option<Seconds>,
}

/// Runs a tool that works on an open session.
pub async fn run(tool: &str, arguments: Arguments, session: &Session, view: &Act) -> Result<Observation> {
    let Arguments { x, y, mark, button, double, text, seconds, wait_seconds, .. } = &arguments;
    if seconds.max(wait_seconds) > &Some(LONGEST_WAIT) {
        return Err(Failure::invalid(format!("a wait is {LONGEST_WAIT} at most")));
    }
    let call = match tool {
        "remote_read" => return act(session, &view.clone().marks(true), json!({ "action": "screenshot" })).await,
        "remote_click_text" => {
            return observe_after(click_text(&arguments, session).await?, *wait_seconds, session, view).await;
        }
        "remote_fill_form" => return observe_after(fill_form(&arguments, session).await?, None, session, view).await,
        "remote_open_app" => {
            return observe_after(desk::search_for_app(session, &arguments.name).await?, None, session, view).await;
        }
        "remote_wait" if let Some(text) = text => {
            session.locate(text).index(0).find().timeout(seconds.unwrap_or(Seconds::new(10))).await?;
            return observe_after(format!("{text:?} is on the screen"), None, session, view).await;
        }
        "remote_wait" => json!({ "action": "wait", "duration": seconds }),
        "remote_click" if x.is_none() && mark.is_none() => {
            return Err(Failure::invalid("a click needs a mark, or x and y"));
        }
        "remote_click" => {
            let action = if *double { "double_click" } else { "click" };
            json!({ "action": action, "x": x, "y": y, "mark": mark, "button": button })
        }
        "remote_move" => json!({ "action": "move", "x": x, "y": y }),
        "remote_scroll" => {
            let Arguments { direction, amount, .. } = &arguments;
            json!({ "action": "scroll", "x": x, "y": y, "scroll_direction": direction, "scroll_amount": amount })
        }
        "remote_type" if arguments.secret.is_some() && text.is_some() => {
            return Err(Failure::invalid("give text or secret, not both"));
        }
        "remote_type" => {
            let action = if arguments.secret.is_some() { "type_secret" } else { "type" };
            json!({ "action": action, "text": text, "secret": arguments.secret })
        }
        "remote_press" => json!({ "action": "key", "text": arguments.keys }),
        _ => json!({ "action": "screenshot" }),
    };
    let call = match wait_seconds {
        Some(time) => json!([call, { "action": "wait", "duration": time }]),
        None => call,
    };
    act(session, view, call).await
}

async fn click_text(
    Arguments { text, near, selector, button, double, .. }: &Arguments,
    session: &Session,
) -> Result<String> {
    let button = button.unwrap_or(Button::Left);
    let count = if *double { 2_u32 } else { 1 };
    match (text, selector) {
        (Some(text), None) => _ = session.target(text).near(near.clone()).click().button(button).count(count).await?,
        (None, Some(selector)) => {
            _ = session
                .element(selector)
                .near(near.clone())
                .click()
                .button(button)
                .count(count)
                .input(RealInput::Allowed)
                .await?
        }
        _ => return Err(Failure::invalid("give either text or selector")),
    }
    Ok(format!("Clicked {:?}", text.as_ref().or(selector.as_ref()).map_or("", String::as_str)))
}

async fn fill_form(Arguments { entries, window, .. }: &Arguments, session: &Session) -> Result<String> {
    let mut filling = session.fill_form([("", ""); 0]).entries(entries.clone());
    if let Some(title) = window {
        filling = filling.within(session.target(title).role(Role::Window));
    }
    Ok(match &filling.await?.unverified[..] {
        [] => format!("Set {} entries, and read each back", entries.len()),
        unverified => format!("Set {} entries. These could not be read back: {unverified:?}", entries.len()),
    })
}

/// Looks at the screen after an action. If that fails, the error says that the action itself was done.
pub async fn observe_after(
    status: String,
    pause: Option<Seconds>,
    session: &Session,
    view: &Act,
) -> Result<Observation> {
    tokio::time::sleep(pause.map_or(Duration::ZERO, Seconds::duration)).await;
    let mut seen = desk::look_after_acting(session, view)
        .await
        .map_err(|failure| failure.within(format!("{status}, but then")).uncertain())?;
    seen.status = status;
    Ok(seen)
}
