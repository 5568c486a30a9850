//! The released packages of other platforms, against the lab's servers.

mod old_linux;
mod windows;
