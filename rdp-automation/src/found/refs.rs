//! Keeps one agent's refs from being taken for another's.

use parking_lot::Mutex;

use crate::session::Part;

#[derive(Default)]
pub(crate) struct Refs(Mutex<Given>);

#[derive(Default)]
struct Given {
    /// Identifies the agent that is running now.
    instance: String,
    /// The highest number that earlier agents gave.
    floor: u64,
    /// The highest number that any agent has given.
    highest: u64,
}

impl Part for Refs {}

impl Refs {
    /// The selector for an element's number.
    pub fn give(&self, number: u64) -> String {
        let mut given = self.0.lock();
        given.highest = given.highest.max(number);
        format!("@e{number}")
    }

    /// The number above which this agent has to give its refs.
    pub fn floor(&self, instance: &str) -> u64 {
        let mut given = self.0.lock();
        if given.instance != instance {
            given.instance = instance.to_owned();
            given.floor = given.highest;
        }
        given.floor
    }
}
