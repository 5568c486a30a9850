//! Reads the text on a screen: pixels in, text boxes out. Synchronous, and independent of RDP.
//!
//! ```no_run
//! use rdp_ocr::{Cancel, ModelSource, Models, Pack, Picture};
//!
//! let image = image::open("screen.png")?.into_rgba8();
//! let picture = Picture::new(&image, image.width(), image.height())?;
//! let cancel = Cancel::default();
//! let reader = Models::new(ModelSource::from_env()).reader(Pack::Standard, &|_| {}, &cancel)?;
//! for line in reader.read(&picture, picture.area(), &cancel)? {
//!     println!("{:?} {}", line.area, line.text());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builtin;
mod cache;
mod clipping;
pub mod controls;
mod disjoint_sets;
mod edges;
mod error;
mod external;
mod icon;
pub mod layout;
mod models;
mod net;
mod packs;
mod paper;
mod picture;
mod reader;
mod rules;
mod runtime;
mod shift;
mod source;
mod table;
mod text;
mod zeros;

pub use clipping::mark_clipped;
pub use error::{Error, Result};
pub use icon::{Icon, IconMatch, Likeness};
pub use models::{Engine, Models};
pub use packs::Pack;
pub use paper::Paper;
pub use picture::Picture;
pub use rdp_types::Rect;
pub use reader::{Finder, Reader};
pub use runtime::Cancel;
pub use shift::{Fit, Shift, shift};
pub use source::{ModelSource, Progress};
pub use table::{Cell, Columns, Heading, table};
pub use text::{Glyph, Line, UNREAD, Word, groups_digits};
pub use zeros::settle_zeros;
