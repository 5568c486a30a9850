//! An RDP server that does what a test tells it, for faults and for what only Windows does. It panics on surprises.

mod gateway;
mod identity;
mod licensing;
mod listener;
mod peer;
mod recording;
mod replay;

pub use gateway::{Gateway, GatewayScript};
pub use identity::Identity;
pub use licensing::Applicant;
pub use listener::{Arrival, Listener, Nla, PASSWORD, SIZE, USERNAME};
pub use peer::{Peer, utf16};
pub use recording::{Record, Recording};
