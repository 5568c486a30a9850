//! Reads the text on a screen: pixels in, text boxes out. Synchronous, and independent of RDP.
//!
//! ```no_run
//! use rdp_ocr::{Cancel, ModelSource, Picture, Reader};
//!
//! let image = image::open("screen.png")?.into_rgba8();
//! let picture = Picture::new(&image, image.width(), image.height())?;
//! let reader = Reader::load(&ModelSource::from_env(), &|_| {}, &Cancel::default())?;
//! for line in reader.read(&picture, picture.area(), &Cancel::default())? {
//!     println!("{:?} {}", line.area, line.text());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod detect;
mod error;
mod models;
mod picture;
mod reader;
mod recognize;
mod runtime;
mod text;

pub use error::{Error, Result};
pub use models::{ModelSource, Progress};
pub use picture::{Area, Picture};
pub use reader::Reader;
pub use runtime::Cancel;
pub use text::{Glyph, Line, Word};
