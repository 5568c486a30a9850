//! Tests against the scripted server: faults, and what only Windows does.

mod clipboard;
mod compression;
mod connecting;
mod drives;
mod gateway;
mod input;
mod misbehaving;
mod planar;
mod privileged;
mod recorded;
mod recovery;
mod redirection;
mod remote_app;
mod screenshots;
mod session;
mod windows;
