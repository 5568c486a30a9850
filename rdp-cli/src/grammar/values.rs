//! How values of each kind are written on a command line.

use rdp_automation::catalogue::description::Type;
use serde_json::{Map, Value, json};

use super::locators;
use crate::environment::absolute;
use crate::failure::{Failure, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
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
    Pairs(Box<Shape>),
    Locator,
    /// A text. A flag of its own takes a locator instead.
    Anchor,
    Json,
}

impl Shape {
    /// `choices` are the values of the type's enumeration, if it has one.
    pub fn of(kind: &Type, choices: &[String]) -> Self {
        match kind {
            Type::Boolean => Self::Switch,
            Type::Integer => Self::Integer,
            Type::Number => Self::Number,
            Type::Seconds => Self::Duration,
            Type::Text | Type::Secret => Self::Text,
            Type::Path => Self::Path,
            Type::Bytes => Self::Bytes,
            Type::Locator => Self::Locator,
            Type::Anchor => Self::Anchor,
            Type::Named(_) if !choices.is_empty() => Self::Choice(choices.to_vec()),
            Type::Named(name) if name == "Rect" => Self::Rect,
            Type::Named(name) if name == "Point" => Self::Point,
            Type::Named(_) | Type::Json => Self::Json,
            Type::List(item) => Self::List(Self::of(item, choices).into()),
            Type::Map(item) => Self::Pairs(Self::of(item, choices).into()),
            Type::Optional(present) => Self::of(present, choices),
        }
    }

    pub fn is_many(&self) -> bool {
        matches!(self, Self::List(_) | Self::Pairs(_))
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
            Self::Pairs(_) => "NAME=VALUE",
            Self::Locator => "LOCATOR",
            Self::Json => "JSON",
            _ => "TEXT",
        }
    }

    pub fn example(&self, name: &str) -> &str {
        match (self.item(), name) {
            (Self::Choice(choices), _) => &choices[0],
            (Self::Locator, _) => "'text Archive'",
            (Self::Duration, _) => "30s",
            (Self::Rect, _) => "0,0,400,300",
            (Self::Point, _) => "100,100 400,300",
            (Self::Json, "entries") => r#"'{"label": "Company", "value": "ACME"}'"#,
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

    /// `bare_unit` is the seconds that a duration without a unit is counted in, if it may lack one.
    pub fn read(&self, words: &[&str], bare_unit: Option<f64>) -> Result<Value> {
        let word = words[0];
        Ok(match self {
            Self::List(item) if **item == Self::Point => {
                let numbers = integers(&words.join(","), None, "pairs of x and y")?;
                let (points, []) = numbers.as_chunks::<2>() else {
                    return Err(Failure::invalid("the last x has no y"));
                };
                points.iter().map(|[x, y]| json!({ "x": x, "y": y })).collect()
            }
            Self::List(item) => words.iter().map(|word| item.read(&[word], bare_unit)).collect::<Result<_>>()?,
            Self::Pairs(item) => {
                let mut pairs = Map::new();
                for word in words {
                    let (name, value) = word.split_once('=').ok_or_else(|| Failure::invalid("write NAME=VALUE"))?;
                    let replaced = pairs.insert(name.to_owned(), item.read(&[value], bare_unit)?);
                    if replaced.is_some() && **item == Self::Locator {
                        return Err(Failure::invalid(format!("two locators are called {name:?}")));
                    }
                }
                pairs.into()
            }
            Self::Locator => locators::read(word)?,
            Self::Integer => integers(word, Some(1), "a whole number")?[0].into(),
            Self::Number => {
                let number = word.trim().parse().ok().and_then(serde_json::Number::from_f64);
                number.ok_or_else(|| Failure::invalid(format!("{word:?} is not a number such as 0.5")))?.into()
            }
            Self::Duration => duration(word, bare_unit)?.into(),
            Self::Point => {
                let numbers = integers(word, Some(2), "x,y")?;
                json!({ "x": numbers[0], "y": numbers[1] })
            }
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
            Self::Text | Self::Anchor | Self::Switch | Self::Bytes => word.into(),
        })
    }
}

pub fn integers(text: &str, count: Option<usize>, form: &str) -> Result<Vec<i64>> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<_>>>();
    numbers
        .filter(|numbers| count.is_none_or(|count| count == numbers.len()))
        .ok_or_else(|| Failure::invalid(format!("{text:?} is not {form}")))
}

/// In seconds. Without a unit it is refused, unless it is zero or `bare_unit` gives one.
pub fn duration(text: &str, bare_unit: Option<f64>) -> Result<f64> {
    let trimmed = text.trim();
    let unit_start = trimmed.trim_end_matches(char::is_alphabetic).len();
    let (number, unit) = trimmed.split_at(unit_start);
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
