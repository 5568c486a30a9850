//! The baseline of the command line: a Rust program that does nothing.

fn main() {}
