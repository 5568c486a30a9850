//! The names under which a request is journalled.

use serde::{Deserialize, Serialize};

use crate::{Failure, Result};

/// Sixteen hexadecimal digits that nobody else has.
pub fn random_name() -> String {
    format!("{:016x}", getrandom::u64().expect("the system's random numbers"))
}

/// Names one request. It also names the journal that the request went to and the time at which it did, because only
/// that journal, and only while it reaches back so far, can tell that the request never ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RequestId {
    journal: u64,
    made_unix: u64,
    random: u64,
}

impl RequestId {
    /// A new id for a request to this journal.
    pub fn new(journal: &str) -> Result<Self> {
        let now = crate::unix_time(std::time::SystemTime::now()) as u64;
        format!("{journal}-{now:x}-{}", random_name()).try_into()
    }

    /// Whether it was made for this journal.
    pub fn is_for(&self, journal: &str) -> bool {
        u64::from_str_radix(journal, 16) == Ok(self.journal)
    }

    /// When it was made, by the client's clock.
    pub fn made_unix(&self) -> u64 {
        self.made_unix
    }
}

impl TryFrom<String> for RequestId {
    type Error = Failure;

    fn try_from(text: String) -> Result<Self> {
        let parts = text.trim().splitn(3, '-');
        let numbers = parts.map(|part| u64::from_str_radix(part, 16)).collect::<Vec<_>>();
        match numbers[..] {
            [Ok(journal), Ok(made_unix), Ok(random)] => Ok(Self { journal, made_unix, random }),
            _ => Err(Failure::invalid(format!("{text:?} is not a request id"))),
        }
    }
}

impl From<RequestId> for String {
    fn from(id: RequestId) -> Self {
        id.to_string()
    }
}

impl std::fmt::Display for RequestId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}-{:x}-{:016x}", self.journal, self.made_unix, self.random)
    }
}

/// What lets a request that changes something take effect at most once.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ticket {
    /// The same on every sending of the request.
    pub id: RequestId,
    /// The caller's idempotency key.
    pub key: Option<String>,
    /// Whether it was sent before, and the reply lost.
    pub is_repeat: bool,
}
