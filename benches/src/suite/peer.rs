//! `rdpctl` beside the program of the `ironrdp-agent` crate, which is also a command line in front of a daemon.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rdp_tests::{Ctl, Desktop, succeed};

use super::{at_rest, canvas};
use crate::{gauge, report};

const ROUNDS: usize = 50;

fn time(commands: &mut [Command]) -> Duration {
    std::thread::sleep(Duration::from_millis(60));
    let started = Instant::now();
    for command in commands {
        assert!(command.stdout(Stdio::null()).status().unwrap().success());
    }
    started.elapsed()
}

pub async fn run() {
    let desktops = [canvas(), canvas()];
    for desktop in &desktops {
        at_rest(desktop).await.close().await;
    }
    let ctl = Ctl::of(&desktops[0]);
    let program = std::env::var_os("RDP_BENCH_PEER").expect("use `cargo xtask bench`");
    let peer = |line: &str| {
        let mut command = Command::new(&program);
        command
            .args(line.split(' '))
            .current_dir(desktops[1].scratch.path())
            .env("XDG_RUNTIME_DIR", desktops[1].scratch.path());
        command
    };
    ctl.data("connect --width 1920 --height 1080");
    let mut daemon = peer("daemon-start").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    desktops[1].eventually("the peer's daemon", || peer("status").output().unwrap().status.success());
    let Desktop { port, username, password, .. } = &desktops[1];
    let settings = ["desktopwidth:i:1920", "desktopheight:i:1080", "ironrdp_autologon:i:1", "enablecredsspsupport:i:0"];
    succeed(&mut peer(&format!(
        "connect --server 127.0.0.1:{port} -u {username} -p {password} --prop {}",
        settings.join(" --prop ")
    )));
    std::thread::sleep(Duration::from_secs(5));

    let press = |is_down: bool| peer(&format!("mouse-button --button left --pressed {is_down}"));
    let mut commands = [
        vec![ctl.command("mouse click 24 24")],
        vec![ctl.command("screenshot")],
        vec![peer("mouse-move --x 24 --y 24"), press(true), press(false)],
        vec![peer("screenshot")],
    ];
    let mut times = <[Vec<_>; 4]>::default();
    let mut shades = Vec::new();
    for _ in 0..ROUNDS {
        for (commands, times) in commands.iter_mut().zip(&mut times) {
            times.push(time(commands));
        }
        let shade = |path| image::open(path).unwrap().into_rgb8()[(24, 24)][0] > 128;
        shades.push([ctl.path("screenshot.png"), desktops[1].local("screenshot.png")].map(shade));
    }
    assert!(shades.contains(&[true; 2]) && shades.contains(&[false; 2]), "both have to see their clicks: {shades:?}");
    let memory =
        [ctl.daemon_pid("default").unwrap(), daemon.id().into()].map(|id| gauge::resident_bytes(&id.to_string()));
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
    report::medians("A click from a shell", &times[0], "`ironrdp-agent`", &times[2], None);
    report::medians("A screenshot from a shell, after a small change", &times[1], "`ironrdp-agent`", &times[3], None);
    report::megabytes("The daemon's memory", memory[0], "`ironrdp-agent`", memory[1], None);
}
