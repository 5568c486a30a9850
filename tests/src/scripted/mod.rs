//! An RDP server that does what a test tells it, for faults and for what only Windows does. It panics on surprises.

mod gateway;
mod identity;
mod listener;
mod peer;

pub use gateway::{Gateway, GatewayScript};
pub use identity::Identity;
pub use listener::{Arrival, Listener, Nla, PASSWORD, SIZE, USERNAME};
pub use peer::{Peer, utf16};
