//! The C ABI: handles and marshalling, and no behaviour. `include/rdp.h` is generated from this crate.
//!
//! # Safety
//!
//! The same holds for every function: a pointer is null, or valid for its type and stated length during the call.
#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

mod boundary;
mod call;
mod error;
mod frame;
mod handles;
mod home;
mod queue;
mod result;
mod session;
mod start;
mod types;
