//! Tests against the scripted server: faults, and what only Windows does.

mod connecting;
mod input;
mod session;
