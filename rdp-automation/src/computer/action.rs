//! Anthropic's and OpenAI's computer-use actions, read into one form.

use serde::Deserialize;
use serde_json::Value;

use crate::{Button, Direction, Error, Result, Seconds};

const MAX_ACTIONS: usize = 1000;
const MAX_REPEATS: u32 = 100;
const LONGEST_PAUSE: Seconds = Seconds::new(300);
/// OpenAI gives the distance to scroll in pixels, but a wheel turns in notches.
const PIXELS_PER_NOTCH: f64 = 120.0;
const DEFAULT_NOTCHES: u32 = 3;
const DEFAULT_WAIT: Seconds = Seconds::new(2);

/// A point of the screenshot.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub(super) struct Spot {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum ModelAction {
    Screenshot,
    Zoom(Spot, Spot),
    CursorPosition,
    Wait(Seconds),
    Move(Spot),
    Click {
        at: Option<Spot>,
        button: Button,
        count: u32,
        modifiers: Vec<String>,
    },
    ClickMark {
        mark: usize,
        button: Button,
        count: u32,
    },
    Button {
        at: Option<Spot>,
        is_down: bool,
    },
    Drag {
        path: Vec<Spot>,
        modifiers: Vec<String>,
    },
    Scroll {
        at: Option<Spot>,
        turns: Vec<(Direction, u32)>,
        modifiers: Vec<String>,
    },
    Type(String),
    TypeSecret(String),
    /// Chords, separated by spaces.
    Press(String),
    Hold(String, Seconds),
}

impl ModelAction {
    /// Whether it sends input to the desktop, rather than only looking or waiting.
    pub fn is_input(&self) -> bool {
        !matches!(self, Self::Screenshot | Self::Zoom(..) | Self::CursorPosition | Self::Wait(_))
    }
}

/// Every field of either maker's actions. Others are ignored, since the makers add to them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    coordinate: Option<Spot>,
    start_coordinate: Option<Spot>,
    x: Option<f64>,
    y: Option<f64>,
    path: Option<Vec<Spot>>,
    region: Option<[f64; 4]>,
    button: Option<String>,
    text: Option<String>,
    keys: Option<Vec<String>>,
    repeat: Option<u32>,
    duration: Option<Seconds>,
    scroll_direction: Option<Direction>,
    scroll_amount: Option<u32>,
    scroll_x: Option<f64>,
    scroll_y: Option<f64>,
    mark: Option<usize>,
    secret: Option<String>,
}

/// The actions in an action, in a list of them, or in the tool call around them.
pub(super) fn read(call: &Value) -> Result<Vec<ModelAction>> {
    let mut actions = Vec::new();
    gather(call, None, &mut actions)?;
    if actions.is_empty() { Err(Error::invalid("there is no action")) } else { Ok(actions) }
}

fn gather(call: &Value, tool: Option<&str>, actions: &mut Vec<ModelAction>) -> Result<()> {
    if call["pending_safety_checks"].get(0).is_some() {
        return Err(Error::invalid("the call has pending safety checks")
            .with_hint("Once a person has seen to them, pass its actions alone"));
    }
    if let Some(list) = call.as_array().or(call["actions"].as_array()) {
        for item in list {
            gather(item, None, actions)?;
        }
        return Ok(());
    }
    if let Some(inner) = [&call["input"], &call["action"]].into_iter().find(|inner| inner.is_object()) {
        return gather(inner, call["name"].as_str(), actions);
    }
    Error::check_limit("the number of actions", actions.len() + 1, MAX_ACTIONS)?;
    let Some(name) = call["action"].as_str().or(tool).or(call["type"].as_str()) else {
        return Err(Error::invalid("an action is an object that is named by action, type, or its tool's name"));
    };
    let fields = serde_path_to_error::deserialize(call).map_err(|error| Error::invalid(format!("{name}: {error}")))?;
    actions.push(action(name, fields)?);
    Ok(())
}

/// OpenAI writes keys in capitals, and means no shift by that.
fn key_names(keys: &[String]) -> Vec<String> {
    keys.iter().map(|key| if key == " " { "space".to_owned() } else { key.to_lowercase() }).collect()
}

/// Anthropic gives a direction and a number of notches. OpenAI gives a distance along each axis.
fn wheel_turns(fields: &Fields) -> Vec<(Direction, u32)> {
    let mut turns = Vec::new();
    if let Some(direction) = fields.scroll_direction {
        turns.push((direction, fields.scroll_amount.unwrap_or(DEFAULT_NOTCHES)));
    }
    let axes =
        [(fields.scroll_y, Direction::Down, Direction::Up), (fields.scroll_x, Direction::Right, Direction::Left)];
    for (distance, forward, backward) in axes {
        if let Some(distance) = distance
            && distance != 0.0
        {
            let direction = if distance > 0.0 { forward } else { backward };
            let notches = (distance.abs() / PIXELS_PER_NOTCH).round().max(1.0) as u32;
            turns.push((direction, notches));
        }
    }
    turns
}

fn action(name: &str, fields: Fields) -> Result<ModelAction> {
    let needs = |what: &str| Error::invalid(format!("{name} needs {what}"));
    let at = match (fields.x, fields.y) {
        (Some(x), Some(y)) => Some(Spot { x, y }),
        (None, None) => fields.coordinate,
        _ => return Err(needs("both x and y")),
    };
    let text = fields.text.clone().filter(|text| !text.is_empty());
    let keys = key_names(fields.keys.as_deref().unwrap_or_default());
    // OpenAI names the keys to hold in `keys`, and Anthropic in `text`.
    let modifiers = keys.iter().cloned().chain(text.clone()).collect::<Vec<_>>();
    let button = match fields.button.as_deref().unwrap_or("left") {
        "wheel" => Button::Middle,
        button => serde_json::from_value(button.into())
            .map_err(|_| needs("left, right, wheel, back or forward as its button"))?,
    };
    if fields.duration > Some(LONGEST_PAUSE) {
        return Err(needs(&format!("a duration of at most {LONGEST_PAUSE}")));
    }
    let click = |button, count| match fields.mark {
        Some(_) if at.is_some() || !modifiers.is_empty() => Err(needs("either a mark alone, or a point")),
        Some(mark) => Ok(ModelAction::ClickMark { mark, button, count }),
        None => Ok(ModelAction::Click { at, button, count, modifiers: modifiers.clone() }),
    };
    Ok(match name {
        "screenshot" => ModelAction::Screenshot,
        "cursor_position" => ModelAction::CursorPosition,
        "zoom" => {
            let [left, top, right, bottom] = fields.region.ok_or_else(|| needs("region"))?;
            ModelAction::Zoom(Spot { x: left, y: top }, Spot { x: right, y: bottom })
        }
        "wait" => ModelAction::Wait(fields.duration.unwrap_or(DEFAULT_WAIT)),
        "mouse_move" | "move" => ModelAction::Move(at.ok_or_else(|| needs("a point"))?),
        // Only Anthropic's clicks may mean where the pointer is.
        "click" if at.is_none() && fields.mark.is_none() => return Err(needs("x and y")),
        "click" | "left_click" => click(button, 1)?,
        "right_click" => click(Button::Right, 1)?,
        "middle_click" => click(Button::Middle, 1)?,
        "double_click" => click(button, 2)?,
        "triple_click" => click(button, 3)?,
        "left_mouse_down" | "left_mouse_up" => ModelAction::Button { at, is_down: name == "left_mouse_down" },
        "left_click_drag" => {
            let (Some(from), Some(to)) = (fields.start_coordinate, at) else {
                return Err(needs("start_coordinate and coordinate"));
            };
            ModelAction::Drag { path: vec![from, to], modifiers }
        }
        "drag" => {
            let path = fields.path.unwrap_or_default();
            if path.len() < 2 {
                return Err(needs("a path of two points or more"));
            }
            ModelAction::Drag { path, modifiers }
        }
        "scroll" => {
            let turns = wheel_turns(&fields);
            if turns.is_empty() {
                return Err(needs("a direction or a distance"));
            }
            ModelAction::Scroll { at, turns, modifiers }
        }
        "type" => ModelAction::Type(fields.text.ok_or_else(|| needs("text"))?),
        "type_secret" => ModelAction::TypeSecret(fields.secret.ok_or_else(|| needs("secret"))?),
        "key" => {
            let repeats = fields.repeat.unwrap_or(1);
            if !(1..=MAX_REPEATS).contains(&repeats) {
                return Err(needs("a repeat of 1 to 100"));
            }
            let chord = text.ok_or_else(|| needs("text"))?;
            ModelAction::Press(vec![chord; repeats as usize].join(" "))
        }
        "keypress" => {
            let chord = keys.join("+");
            if chord.is_empty() {
                return Err(needs("keys"));
            }
            ModelAction::Press(chord)
        }
        "hold_key" => {
            let chord = text.ok_or_else(|| needs("text"))?;
            let duration = fields.duration.ok_or_else(|| needs("duration"))?;
            ModelAction::Hold(chord, duration)
        }
        _ => return Err(Error::invalid(format!("there is no action {name:?}"))),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_envelope_gives_the_same_click() {
        let expected = ModelAction::Click {
            at: Some(Spot { x: 1.0, y: 2.0 }),
            button: Button::Left,
            count: 1,
            modifiers: vec!["ctrl".to_owned()],
        };
        let anthropic = json!({ "action": "left_click", "coordinate": [1, 2], "text": "ctrl" });
        let openai = json!({ "type": "click", "x": 1, "y": 2, "button": "left", "keys": ["CTRL"] });
        for call in [
            json!({ "type": "tool_use", "id": "a", "name": "computer", "input": anthropic }),
            json!({ "type": "tool_use", "name": "left_click", "input": { "coordinate": [1, 2], "text": "ctrl" } }),
            json!({ "type": "computer_call", "action": openai, "pending_safety_checks": [] }),
            json!({ "type": "computer_call", "actions": [openai] }),
            anthropic,
            openai,
        ] {
            assert_eq!(read(&call).unwrap(), std::slice::from_ref(&expected), "{call}");
        }
    }

    #[test]
    fn what_is_missing_is_never_made_up() {
        for (call, words) in [
            (json!({ "type": "click", "button": "left" }), "x and y"),
            (json!({ "type": "double_click", "x": 5 }), "both"),
            (json!({ "action": "left_click", "coordinate": [1] }), "coordinate"),
            (json!({ "action": "scroll", "coordinate": [1, 2] }), "direction"),
            (json!({ "action": "wait", "duration": 9999 }), "at most"),
            (json!({ "action": "explode" }), "no action"),
            (json!({ "action": { "type": "wait" }, "pending_safety_checks": [{}] }), "safety"),
            (json!([]), "no action"),
            (json!("left_click"), "an object"),
        ] {
            assert!(read(&call).unwrap_err().message().contains(words), "{call}");
        }
    }
}
