//! rdpctl: the library from a shell. docs/cli.md is its manual.

mod batch;
mod compat;
mod connect;
mod daemon;
mod desk;
mod diagnose;
mod doctor;
mod environment;
mod failure;
mod grammar;
mod hosts;
mod job;
mod local;
mod mcp;
mod output;
mod run;
mod secrets;

use std::ffi::OsString;
use std::process::ExitCode;

use grammar::Parsed;
use output::Printer;

fn main() -> ExitCode {
    let arguments = std::env::args_os().skip(1).collect::<Vec<OsString>>();
    let wants_json = arguments.iter().take_while(|argument| *argument != "--").any(|argument| argument == "--json");
    let printer = Printer { wants_json };
    match grammar::parse(&arguments) {
        Ok(Parsed::Text(text)) => printer.finish(&Ok(output::Done::text("help", text))),
        Ok(Parsed::Command(invocation)) => printer.finish(&run::run(&invocation, printer)),
        Err(failure) => printer.finish(&Err(failure)),
    }
}
