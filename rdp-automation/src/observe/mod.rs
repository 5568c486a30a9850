//! Watching a session work: its activity, its trace, its log, its recorder and its viewer.

pub(crate) mod activity;
pub mod logs;
#[cfg(all(feature = "agent", feature = "ocr"))]
pub mod recorder;
mod shown;
pub mod trace;
#[cfg(feature = "viewer")]
pub mod viewer;
