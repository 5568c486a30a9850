//! Watching a session work: its activity, its trace, its log and its viewer.

pub(crate) mod activity;
pub mod logs;
pub mod trace;
#[cfg(feature = "viewer")]
pub mod viewer;
