//! How values of each kind are written on a command line.

use serde_json::{Map, Value, json};

use crate::environment::absolute;
use crate::failure::{Failure, Result};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Shape {
    Switch,
    Integer,
    Number,
    Duration,
    Text,
    Path,
    /// Read from a file.
    Bytes,
    Choice(Vec<String>),
    Point,
    Rect,
    List(Box<Shape>),
    /// `NAME=VALUE`, any number of times.
    Pairs,
    Json,
}

impl Shape {
    pub fn of(schema: &Value) -> Self {
        let schema = schema["anyOf"].get(0).unwrap_or(schema);
        if let Some(choices) = schema["oneOf"].as_array() {
            return Self::Choice(
                choices.iter().filter_map(|choice| Some(choice["const"].as_str()?.to_owned())).collect(),
            );
        }
        let has = |field| schema["properties"].get(field).is_some();
        match (schema["type"].get(0).unwrap_or(&schema["type"]).as_str(), schema["format"].as_str()) {
            (_, Some("seconds")) => Self::Duration,
            (_, Some("path")) => Self::Path,
            (_, Some("attachment")) => Self::Bytes,
            (Some("boolean"), _) => Self::Switch,
            (Some("integer"), _) => Self::Integer,
            (Some("number"), _) => Self::Number,
            (Some("string"), _) => Self::Text,
            (Some("array"), _) => Self::List(Self::of(&schema["items"]).into()),
            _ if has("width") => Self::Rect,
            _ if has("x") => Self::Point,
            _ if schema["additionalProperties"].is_object() => Self::Pairs,
            _ => Self::Json,
        }
    }

    pub fn is_many(&self) -> bool {
        matches!(self, Self::List(_) | Self::Pairs)
    }

    pub fn item(&self) -> &Self {
        if let Self::List(item) = self { item } else { self }
    }

    pub fn placeholder(&self) -> &'static str {
        match self.item() {
            Self::Integer | Self::Number => "N",
            Self::Duration => "DURATION",
            Self::Path | Self::Bytes => "PATH",
            Self::Point => "X,Y",
            Self::Rect => "X,Y,W,H",
            Self::Pairs => "NAME=VALUE",
            Self::Json => "JSON",
            _ => "TEXT",
        }
    }

    pub fn example(&self, name: &str) -> &str {
        match (self.item(), name) {
            (Self::Choice(choices), _) => &choices[0],
            (Self::Rect, _) => "0,0,400,300",
            (Self::Point, _) => "100,100 400,300",
            (Self::Json, _) => r#"'{"action": "left_click", "coordinate": [400, 300]}'"#,
            (Self::Integer, "x" | "width") => "800",
            (Self::Integer, "y" | "height") => "600",
            (Self::Integer, _) => "3",
            (Self::Path, "image") => "icon.png",
            (Self::Path, "path") => "screen.png",
            (Self::Path, "directory") => "./folder",
            (Self::Path, _) => "report.csv",
            (_, "path" | "remote_path") => r"'C:\Temp\report.csv'",
            (_, "keys") => "ctrl+s",
            (_, "selector") => "'~*Invoice*'",
            (_, "host") => "10.0.0.5",
            (_, "program") => "notepad",
            (_, "notification") => "@e5",
            (_, "args") => "notes.txt",
            (_, "name" | "request_id") => "NAME",
            _ => "'New invoice'",
        }
    }

    /// `is_familiar` says that the command is agent-rdp's, where every bare timeout is in milliseconds.
    pub fn read(&self, words: &[&str], name: &str, is_familiar: bool) -> Result<Value> {
        let word = words[0];
        Ok(match self {
            Self::List(item) if **item == Self::Point => {
                let numbers = integers(&words.join(","), None, "pairs of x and y")?;
                let (points, []) = numbers.as_chunks::<2>() else {
                    return Err(Failure::invalid("the last x has no y"));
                };
                points.iter().map(|[x, y]| json!({ "x": x, "y": y })).collect()
            }
            Self::List(item) => {
                words.iter().map(|word| item.read(&[word], name, is_familiar)).collect::<Result<_>>()?
            }
            Self::Pairs => {
                let pair = |word: &&str| word.split_once('=').map(|(name, value)| (name.to_owned(), value.into()));
                words
                    .iter()
                    .map(pair)
                    .collect::<Option<Map<_, _>>>()
                    .ok_or_else(|| Failure::invalid("write NAME=VALUE"))?
                    .into()
            }
            Self::Integer => integers(word, Some(1), "a whole number")?[0].into(),
            Self::Number => {
                let number = word.trim().parse().ok().and_then(serde_json::Number::from_f64);
                number.ok_or_else(|| Failure::invalid(format!("{word:?} is not a number such as 0.5")))?.into()
            }
            Self::Duration => {
                let is_plainly_milliseconds = is_familiar || word.parse().is_ok_and(|number: f64| number >= 1000.0);
                let bare_unit = match name {
                    "max_age" => Some(1.0),
                    "delay" | "interval" => Some(0.001),
                    "timeout" if is_plainly_milliseconds => Some(0.001),
                    _ => None,
                };
                duration(word, bare_unit)?.into()
            }
            Self::Point => Value::Object(
                ["x", "y"]
                    .map(String::from)
                    .into_iter()
                    .zip(integers(word, Some(2), "x,y")?.into_iter().map(Value::from))
                    .collect(),
            ),
            Self::Rect => {
                let numbers = integers(word, Some(4), "x,y,width,height")?;
                json!({ "x": numbers[0], "y": numbers[1], "width": numbers[2], "height": numbers[3] })
            }
            Self::Path => absolute(word)?
                .to_str()
                .ok_or_else(|| Failure::invalid("the working folder's name is not Unicode"))?
                .into(),
            Self::Choice(_) => word.to_lowercase().replace('-', "_").into(),
            Self::Json => {
                serde_json::from_str(word).map_err(|cause| Failure::invalid(format!("it is not JSON: {cause}")))?
            }
            Self::Text | Self::Switch | Self::Bytes => word.into(),
        })
    }
}

pub(super) fn integers(text: &str, count: Option<usize>, form: &str) -> Result<Vec<i64>> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<_>>>();
    numbers
        .filter(|numbers| count.is_none_or(|count| count == numbers.len()))
        .ok_or_else(|| Failure::invalid(format!("{text:?} is not {form}")))
}

/// In seconds. Without a unit it is refused, unless it is zero or `bare_unit` gives one.
pub fn duration(text: &str, bare_unit: Option<f64>) -> Result<f64> {
    let (number, unit) = text.trim().split_at(text.trim().trim_end_matches(char::is_alphabetic).len());
    let unreadable = || Failure::invalid(format!("{text:?} is not a duration such as 500ms, 30s, 2m or 1h"));
    let number = number
        .trim()
        .parse::<f64>()
        .ok()
        .filter(|number| number.is_finite() && *number >= 0.0)
        .ok_or_else(unreadable)?;
    let unit = match unit {
        "ms" => 0.001,
        "s" => 1.0,
        "m" | "min" => 60.0,
        "h" => 3600.0,
        "" if number == 0.0 => 1.0,
        "" => bare_unit.ok_or_else(|| Failure::invalid(format!("write {number}s or {number}ms")))?,
        _ => return Err(unreadable()),
    };
    Ok(number * unit)
}
