//! Finding text and pictures on the screen, and acting on them without guessing.

mod anchors;
mod click_at;
mod file;
mod found;
mod image;
mod locator;
mod pattern;
mod read;
mod reading;
mod resolve;
mod spelling;
mod text;
mod typed;

pub use click_at::{ClickAt, ClickedAt};
pub use file::{ReadImage, TextLine, Word, read_image};
pub use found::{Cell, ImageMatch, Match};
pub use image::{
    AnnotateImage, ClickImage, FindAllImages, FindImage, ImageAnnotated, ImageClicked, ImageLocator, ImageQuery,
    WaitUntilImageGone,
};
pub(crate) use read::read_without_fetching;
pub use read::{ReadLines, ReadTable, ReadText};
pub(crate) use reading::LastReading;
pub use text::{AnnotateText, Annotated, ClickText, Clicked, FindAllText, FindText, Locator, Query, WaitUntilTextGone};
pub(crate) use typed::read_typed;
