//! Reading and writing a shared folder from inside xrdp, through this library and through `xfreerdp3`.

use std::time::{Duration, Instant};

use rdp_automation::Drive;
use rdp_tests::{Desktop, Server, Setup};

const MEGABYTES: u32 = 32;
const ROUNDS: usize = 5;

/// A desktop with a folder `share` that holds one file of incompressible bytes for each round.
fn desktop() -> Desktop {
    let desktop = Desktop::start(Server::Xrdp);
    desktop.run(&format!(
        "mkdir -m 777 share && head -c {MEGABYTES}M /dev/urandom >source && for n in $(seq 0 {ROUNDS}); do ln source share/in$n; done"
    ));
    desktop
}

fn time(desktop: &Desktop, command: &str) -> Duration {
    let started = Instant::now();
    desktop.run(command);
    started.elapsed()
}

pub async fn run() {
    let ours = desktop();
    let theirs = desktop();
    let _session = ours.connect_with(ours.options().drive(Drive::new(ours.home.join("share"), "share"))).await;
    let viewer = Desktop::start_with(Server::Shadow, Setup { program: "none", ..Setup::default() });
    let Desktop { port, username, password, .. } = &theirs;
    viewer.run(&format!(
        "xfreerdp3 /v:127.0.0.1:{port} /u:{username} /p:{password} /cert:ignore /drive:share,/home/{username}/share >client.log 2>&1 &"
    ));

    let mut reads = [Vec::new(), Vec::new()];
    let mut writes = [Vec::new(), Vec::new()];
    for round in 0..ROUNDS {
        for (client, desktop) in [&ours, &theirs].into_iter().enumerate() {
            desktop.eventually("the drive", || desktop.try_pipe("ls thinclient_drives/share/in0", &[]).is_ok());
            reads[client].push(time(desktop, &format!("dd if=thinclient_drives/share/in{round} of=copy bs=1M")));
            writes[client].push(time(desktop, &format!("dd if=source of=thinclient_drives/share/out{round} bs=1M")));
            desktop.run_as_root(&format!("cmp source copy && cmp source share/out{round} && rm share/out{round}"));
        }
    }
    for (work, [ours, theirs]) in [("Read", reads), ("Write", writes)] {
        crate::report::medians(&format!("{work} {MEGABYTES} MiB on a drive"), &ours, "`xfreerdp3`", &theirs, None);
    }
}
