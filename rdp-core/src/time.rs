//! Durations as callers give them, and the deadline of one call.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::{Error, ErrorCode, Result};

/// No wait may be longer. Rust callers' longer durations are cut to it.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// A duration that is a number of seconds in JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64", into = "f64")]
#[schemars(inline, description = "", extend("format" = "seconds"))]
pub struct Seconds(Duration);

impl Seconds {
    /// Whole seconds.
    pub const fn new(seconds: u32) -> Self {
        Self(Duration::from_secs(seconds as u64))
    }

    /// Thousandths of a second.
    pub const fn millis(millis: u32) -> Self {
        Self(Duration::from_millis(millis as u64))
    }

    /// The same span as a [`Duration`].
    pub const fn duration(self) -> Duration {
        self.0
    }
}

impl From<Duration> for Seconds {
    fn from(duration: Duration) -> Self {
        Self(duration.min(LONGEST))
    }
}

impl From<Seconds> for f64 {
    fn from(seconds: Seconds) -> Self {
        seconds.0.as_secs_f64()
    }
}

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        match Duration::try_from_secs_f64(seconds) {
            Ok(duration) if duration <= LONGEST => Ok(Self(duration)),
            _ => Err(format!("expected seconds from 0 to {}, got {seconds}", LONGEST.as_secs())),
        }
    }
}

impl std::fmt::Display for Seconds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} s", self.0.as_secs_f64())
    }
}

/// The moment by which one call has to end.
#[derive(Clone, Copy, Debug)]
pub struct Deadline {
    at: Instant,
    allowed: Seconds,
}

impl Deadline {
    /// A deadline that far from now.
    pub fn after(allowed: impl Into<Seconds>) -> Self {
        let allowed = allowed.into();
        Self { at: Instant::now() + allowed.0, allowed }
    }

    /// When it falls.
    pub fn at(self) -> Instant {
        self.at
    }

    /// Whether it has fallen.
    pub fn has_passed(self) -> bool {
        Instant::now() >= self.at
    }

    /// The time that the call was given.
    pub fn allowed(self) -> Seconds {
        self.allowed
    }

    /// This deadline, or one `span` from now if that is sooner.
    #[must_use]
    pub fn within(self, span: Duration) -> Self {
        let other = Self::after(span);
        if other.at < self.at { other } else { self }
    }

    /// This deadline, or one `span` from now if that is later.
    #[must_use]
    pub fn at_least(self, span: Duration) -> Self {
        let other = Self::after(span);
        if other.at > self.at { other } else { self }
    }

    /// The time that is left.
    pub fn remaining(self) -> Duration {
        self.at.saturating_duration_since(Instant::now())
    }

    /// The same deadline for a call whose clock has stood still for `span`.
    #[must_use]
    pub fn postponed(self, span: Duration) -> Self {
        Self { at: self.at + span.min(LONGEST), ..self }
    }

    pub(crate) fn extended(self, span: Duration) -> Self {
        let span = span.min(LONGEST);
        Self { at: self.at + span, allowed: (self.allowed.0 + span).into() }
    }

    /// The moment by which half of the time that is left has passed.
    #[must_use]
    pub fn halfway(self) -> Self {
        self.within(self.remaining() / 2)
    }

    /// Runs `work` until the deadline. `awaited` completes the sentence "waited 5 s for ...".
    pub async fn limit<T>(self, awaited: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::time::timeout_at(self.at, work).await.unwrap_or_else(|_| Err(self.missed(awaited)))
    }

    /// The error for having waited in vain.
    pub fn missed(self, awaited: &str) -> Error {
        Error::new(ErrorCode::Timeout, format!("waited {} for {awaited}", self.allowed))
    }
}

/// Sleeps until the moment, or for ever if there is none.
pub(crate) async fn sleep_until(moment: Option<Instant>) {
    match moment {
        Some(moment) => tokio::time::sleep_until(moment).await,
        None => std::future::pending().await,
    }
}
