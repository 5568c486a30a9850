//! Engines that others trained, on photographs: PP-OCR, whose recognizers are also the packs, and ocrs.
//!
//! They mark text only roughly, so most of this folder fits their boxes to a screen's exact pixels.

mod boxes;
mod clutter;
mod cores;
pub(crate) mod download;
mod engine;
pub(crate) mod ink;
mod lines;
mod models;
mod ocrs;
mod outline;
mod paddle;
mod pictograms;
mod punctuation;
mod reader;
mod words;

pub(crate) use models::{ExternalModels, holds_only_ocrs};
pub(crate) use reader::{ExternalFinder, ExternalReader};
