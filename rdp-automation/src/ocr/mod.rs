//! Reading the screen: the models, the lines that they read, and matching text in those.

mod absence;
mod click_at;
pub(crate) mod controls;
mod file;
pub mod models;
mod pattern;
mod read;
pub(crate) mod read_back;
mod reading;
mod signs;
mod spelling;
pub(crate) mod twins;
mod typed;

pub(crate) use self::absence::{is_on_two_backgrounds, is_still_drawn, reread_on_plain_background};
pub use self::click_at::{ClickAt, ClickedAt};
pub(crate) use self::file::decode_picture;
pub use self::file::{ReadImage, TextLine, Word, read_image};
pub(crate) use self::pattern::{Matching, Pattern};
pub use self::read::{ReadLines, ReadTable, ReadText};
pub(crate) use self::read::{find_now, read_without_fetching};
pub(crate) use self::reading::{LastReading, ReadsText, TextReader, picture};
pub(crate) use self::typed::read_typed;
