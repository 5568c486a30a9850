//! The background process that holds one named session, and the way to it.

mod client;
mod home;
mod log;
mod server;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::client::{Client, start};
pub use self::home::Home;
pub use self::server::{execute, progress, serve};
pub use self::system::told_to_end;
use crate::failure::Failure;
use crate::grammar::Request;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Asks the daemon itself, rather than its session.
pub const ABOUT: &str = "daemon.about";
/// Has the daemon blank its secrets in a text.
pub const REDACT: &str = "daemon.redact";

/// The daemon's first line on each connection. A request goes out only after it, so one that is reported as not
/// delivered cannot lie in a stopped daemon's socket and run later. Every release has to read it.
#[derive(Serialize, Deserialize)]
struct Greeting {
    version: String,
    pid: u32,
}

/// One request from a client, sent as a line of JSON.
#[derive(Serialize, Deserialize)]
struct Order {
    request: Request,
    actor: Option<String>,
}

/// The daemon replies with any number of `Working` lines, and then one `Done` or `Failed`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Answer {
    Working(Option<Progress>),
    Done(Value),
    Failed(Failure),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub name: String,
    pub bytes: u64,
    pub total: Option<u64>,
}

fn line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("messages are plain data");
    line.push(b'\n');
    line
}
