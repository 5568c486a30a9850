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
mod recording;
mod remote_app;
mod restless;
mod second_client;
mod servers;
mod shipped;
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

/// Python with this checkout's package and library.
fn python_with_the_library() -> std::process::Command {
    let mut python = std::process::Command::new(std::env::var_os("RDP_TEST_PYTHON").unwrap());
    python.arg("-B").env("PYTHONPATH", rdp_tests::source("bindings/python/src"));
    python.env("RDP_LIBRARY", rdp_tests::built("librdp.so"));
    python
}

/// Copies a picture of a page into the folder that `RDP_TEST_KEEP_PICTURES` names, if it is set.
fn keep_picture(picture: &std::path::Path) {
    if let Some(folder) = std::env::var_os("RDP_TEST_KEEP_PICTURES") {
        std::fs::copy(picture, std::path::Path::new(&folder).join(picture.file_name().unwrap())).unwrap();
    }
}
