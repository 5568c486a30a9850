//! Tests against real servers, judged from the far side.

mod agent;
mod channels;
mod cli;
mod clipboard;
mod connecting;
mod current_servers;
mod drawn_controls;
mod drives;
mod gateway;
mod graphics;
mod jobs;
mod keyboard;
mod languages;
mod locating;
mod models;
mod monitors;
mod mouse;
mod pausing;
mod picture;
mod proxies;
mod reading;
mod recorded;
mod remote_app;
mod restless;
mod second_client;
mod servers;
mod specimens;
mod text;
mod typing;
mod unattended;
mod viewer;
mod workplace;

/// One of the scripts that try a page in Chromium.
fn browser(page: &str) -> std::process::Command {
    let mut python = std::process::Command::new(std::env::var_os("RDP_TEST_PYTHON").unwrap());
    python.arg("-B").arg(rdp_tests::source(&format!("tests/browser/{page}_page.py")));
    python
}
