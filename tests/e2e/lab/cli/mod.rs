//! `rdpctl`, run as a user runs it.

mod compat;
mod connecting;
mod daemon;
mod output;

use rdp_automation::agent::Platform;
use rdp_tests::{Ctl, Desktop, Remote, Server};
use serde_json::json;

fn connected(desktop: &Desktop) -> Ctl {
    let ctl = Ctl::of(desktop);
    ctl.data("connect");
    desktop.expect("ready", json!({}));
    ctl
}

fn printed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Runs a command line on a terminal of its own, types once it has asked, and gives all that the terminal showed.
fn on_terminal(ctl: &Ctl, line: &str, typed: &str) -> String {
    let script = "import os, pty, sys\npid, terminal = pty.fork()\nif not pid: os.execv(sys.argv[2], sys.argv[2:])\n\
                  try:\n  while shown := os.read(terminal, 65536):\n    sys.stdout.buffer.write(shown)\n    \
                  if shown.endswith(b': '): __import__('time').sleep(0.5); os.write(terminal, sys.argv[1].encode())\nexcept OSError: pass";
    let mut python = std::process::Command::new(std::env::var_os("RDP_TEST_PYTHON").unwrap());
    rdp_tests::succeed(
        ctl.prepare(&mut python)
            .env("TERM", "xterm")
            .args(["-c", script, typed])
            .arg(&ctl.program)
            .args(shlex::split(line).unwrap()),
    )
}
