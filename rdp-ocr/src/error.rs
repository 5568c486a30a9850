//! What can go wrong in reading a picture.

use std::path::PathBuf;

/// The result of loading models or reading.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to load models or to read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum Error {
    #[error("the model {} is missing, and {why}", path.display())]
    #[non_exhaustive]
    MissingModel { path: PathBuf, why: &'static str },
    #[error("{origin} is not the expected model: its SHA-256 is {actual}, not {expected}")]
    #[non_exhaustive]
    WrongModel { origin: String, actual: String, expected: &'static str },
    #[error("{} is not a usable model: {cause}", path.display())]
    #[non_exhaustive]
    UnusableModel { path: PathBuf, cause: String },
    #[error("the {name} pack is not available: {cause}")]
    #[non_exhaustive]
    Pack { name: &'static str, cause: Box<Error> },
    #[error("the ocrs engine reads ASCII only")]
    NoPacks,
    #[error("could not fetch {url}: {cause}")]
    #[non_exhaustive]
    Download { url: String, cause: String },
    #[error("could not use {}: {cause}", path.display())]
    #[non_exhaustive]
    File { path: PathBuf, cause: std::io::Error },
    #[error("the picture is unusable: {0}")]
    Picture(String),
    #[error("the picture to find {0}")]
    Icon(String),
    #[error("the model failed to run: {0}")]
    Inference(String),
    #[error("the work was cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn inference(cause: impl std::fmt::Display) -> Self {
        Self::Inference(cause.to_string())
    }
}
