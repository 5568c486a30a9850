//! A match from any source.

use rdp_agent_protocol::ui::Role;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{Element, ImageMatch, Match, Window};
use crate::{Error, Point, Rect};

const LISTED_IN_MESSAGES: usize = 5;
const LISTED_IN_DETAILS: usize = 20;

/// What found a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FoundBy {
    /// The accessibility tree, or the agent's list of windows.
    Tree,
    /// Reading the screen.
    Ocr,
    /// Comparing the screen with a picture.
    Image,
}

/// Something that was found, in any of the ways.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Target {
    /// Which way.
    pub found_by: FoundBy,
    /// Its box in the desktop's pixels.
    pub bounds: Option<Rect>,
    /// The element, if the tree had it.
    pub element: Option<Element>,
    /// The control, if the pixels show one that the text is the label of.
    pub control: Option<Element>,
    /// The text, if OCR read it.
    pub text: Option<Match>,
    /// The place, if it is a picture.
    pub image: Option<ImageMatch>,
    /// The window, if it is one.
    pub window: Option<Window>,
    #[cfg(feature = "ocr")]
    #[serde(skip)]
    pub(crate) drawn: Option<std::sync::Arc<Drawn>>,
}

/// All that the pixels tell of a control.
#[cfg(feature = "ocr")]
#[derive(Debug, PartialEq)]
pub(crate) struct Drawn {
    pub control: rdp_ocr::controls::Control,
    /// For a window, the others that lie over it.
    pub covers: Vec<Rect>,
}

impl Target {
    fn bare(found_by: FoundBy, bounds: Option<Rect>) -> Self {
        Self {
            found_by,
            bounds,
            element: None,
            control: None,
            text: None,
            image: None,
            window: None,
            #[cfg(feature = "ocr")]
            drawn: None,
        }
    }

    /// Something without a text.
    #[cfg(feature = "ocr")]
    pub(crate) fn in_pixels(bounds: Rect) -> Self {
        Self::bare(FoundBy::Ocr, Some(bounds))
    }

    /// The box of its text, which for a drawn control is that of its label.
    pub(crate) fn text_bounds(&self) -> Rect {
        self.text.as_ref().map(Match::bounds).or(self.bounds).unwrap_or_default()
    }

    /// Where a click on it lands. A window is clicked on its title.
    pub(crate) fn click_point(&self) -> Point {
        match self.control.as_ref().map(|control| control.role) {
            Some(Role::Edit | Role::ComboBox | Role::CheckBox | Role::RadioButton) => self.bounds.unwrap_or_default(),
            _ => self.text_bounds(),
        }
        .center()
    }

    pub(crate) fn is_clipped(&self) -> bool {
        self.text.as_ref().is_some_and(|text| text.clipped)
    }

    pub(crate) fn confidence(&self) -> f32 {
        let of_text = self.text.as_ref().map(|text| text.confidence);
        let of_image = self.image.as_ref().map(|image| image.confidence);
        of_text.or(of_image).unwrap_or(1.0)
    }

    /// The match in the form that its own kind of locator gives.
    pub(crate) fn details(&self) -> Value {
        let json = match self {
            Self { element: Some(element), .. } => serde_json::to_value(element),
            Self { text: Some(text), control, .. } => serde_json::to_value(text).map(|mut details| {
                if let Some(control) = control {
                    details["control"] = serde_json::json!(control);
                }
                details
            }),
            Self { image: Some(image), .. } => serde_json::to_value(image),
            Self { window, .. } => serde_json::to_value(window),
        };
        json.unwrap_or_default()
    }
}

impl From<Match> for Target {
    fn from(text: Match) -> Self {
        let bare = Self::bare(FoundBy::Ocr, Some(text.bounds()));
        Self { text: Some(text), ..bare }
    }
}

impl From<ImageMatch> for Target {
    fn from(image: ImageMatch) -> Self {
        let bare = Self::bare(FoundBy::Image, Some(image.bounds()));
        Self { image: Some(image), ..bare }
    }
}

impl From<Option<Element>> for Target {
    fn from(element: Option<Element>) -> Self {
        let bare = Self::bare(FoundBy::Tree, element.as_ref().and_then(|element| element.bounds));
        Self { element, ..bare }
    }
}

impl From<Window> for Target {
    fn from(window: Window) -> Self {
        let bare = Self::bare(FoundBy::Tree, window.bounds());
        Self { window: Some(window), ..bare }
    }
}

/// For an error's message.
impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self { element: Some(element), .. } => element.fmt(f),
            Self { control: Some(control), .. } => {
                write!(f, "{control} at ({}, {})", self.click_point().x, self.click_point().y)
            }
            Self { text: Some(text), .. } if text.clipped => {
                write!(f, "{:?} at ({}, {}), which an edge cuts off", text.line, text.center_x, text.center_y)
            }
            Self { text: Some(text), .. } => write!(f, "{:?} at ({}, {})", text.line, text.center_x, text.center_y),
            Self { image: Some(image), .. } => {
                write!(f, "({}, {}) with a difference of {}", image.center_x, image.center_y, image.difference)
            }
            Self { window: Some(window), .. } => {
                write!(f, "the window {:?} [ref={}]", window.title, &window.reference[1..])
            }
            _ => f.write_str("an element that has gone"),
        }
    }
}

/// The first few, for an error's message.
pub(crate) fn listing(found: &[impl ToString]) -> String {
    let first = found.iter().take(LISTED_IN_MESSAGES).map(ToString::to_string).collect::<Vec<_>>();
    first.join(", ") + if found.len() > LISTED_IN_MESSAGES { ", ..." } else { "" }
}

pub(crate) fn with_candidates(error: Error, found: &[Target]) -> Error {
    let candidates = found.iter().take(LISTED_IN_DETAILS).map(Target::details).collect::<Vec<_>>();
    error.with_detail("candidates", candidates)
}
