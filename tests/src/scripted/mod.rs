//! An RDP server that does what a test tells it, for faults and for what only Windows does. It panics on surprises.

mod gateway;
mod identity;
mod licensing;
mod listener;
mod opening;
mod peer;
mod recording;
mod remote_app;
mod replay;

pub use gateway::{Gateway, GatewayScript, Upgrade};
pub use identity::Identity;
pub use licensing::Applicant;
pub use listener::{Arrival, Listener, Nla, PASSWORD, SIZE, USERNAME};
pub use opening::{Front, Opening};
pub use peer::{Peer, utf16};
pub use recording::{Record, Recording};
pub use remote_app::{AppWindow, Execution};
