//! Many sessions in one process: what an idle one costs, whether that grows with their number, and what a busy one does
//! to the rest.

use std::time::Duration;

use ironrdp_pdu::input::fast_path::FastPathInputEvent;
use rdp_automation::{CertificatePolicy, ConnectOptions, Session};
use rdp_tests::scripted::{Listener, Nla, PASSWORD, Peer, USERNAME};
use rustix::process::{Resource, getrlimit, setrlimit};

use super::input::click;
use super::{FULL_HD, Partner, SQUARE, at_rest, canvas, part};
use crate::gauge::{self, resident_bytes};
use crate::report::{self, percentile, rounded};

/// Longer than the runtime keeps a spare thread.
const REST: Duration = Duration::from_secs(11);
const KEEP_ALIVE: Duration = Duration::from_secs(30);
const MEMORY_BUDGET: f64 = 20e6;
const CLICKS: usize = 2000;
const TIMED_CONNECTS: usize = 50;

fn options(port: &str) -> ConnectOptions {
    let options = ConnectOptions::new(format!("127.0.0.1:{port}")).credentials(USERNAME, PASSWORD);
    options.certificate_policy(CertificatePolicy::Insecure).timeout(Duration::from_secs(120))
}

/// A click changes one row, and a key has the whole screen painted over and over.
async fn attend(mut peer: Peer) {
    let row = SQUARE.1 as u16;
    let mut seed = 1_u8;
    while let Some(event) = peer.next_input().await {
        match event {
            FastPathInputEvent::MouseEvent(mouse)
                if mouse.flags.contains(ironrdp_pdu::input::mouse::PointerFlags::DOWN) =>
            {
                seed = seed.wrapping_add(1);
                peer.paint_rows(seed, row..row + 1).await;
            }
            FastPathInputEvent::KeyboardEvent(..) => return peer.paint_until_it_leaves().await,
            _ => {}
        }
    }
}

/// What needs a process of its own.
pub async fn play_part(name: &str, arguments: &[String]) {
    let answer_with = |answer: u16| std::io::stdin().lines().for_each(|_| println!("{answer}"));
    match name {
        "real" => real().await,
        "scripted" => scripted().await,
        "busy" => {
            let _session = busy(&arguments[0]).await;
            answer_with(0);
        }
        _ => {
            let mut server = Listener::new(Nla::Off).await;
            server.size = (FULL_HD.0 as u16, FULL_HD.1 as u16);
            server.patience = Duration::MAX;
            let port = server.port;
            tokio::spawn(async move {
                loop {
                    tokio::spawn(attend(server.serve().await));
                }
            });
            answer_with(port);
        }
    }
}

async fn busy(port: &str) -> Session {
    // The server reads nothing once it floods, so it gives no receipt.
    let session = Session::connect(options(port).confirm_input(false)).await.unwrap();
    session.keyboard().press("a").await.unwrap();
    session.wait_for_change().await.unwrap();
    session
}

/// Bytes for each session and the process's threads, once it has come to rest.
async fn cost(sessions: usize, memory_before: f64) -> (f64, f64) {
    tokio::time::sleep(REST).await;
    ((resident_bytes("self") - memory_before) / sessions as f64, gauge::status("self", "Threads"))
}

fn report_growth(kind: &str, (few, at_few): (usize, (f64, f64)), (many, at_many): (usize, (f64, f64))) {
    report::megabytes(
        &format!("Memory of each of {many} idle sessions {kind}"),
        at_many.0,
        "the budget",
        MEMORY_BUDGET,
        1.0,
    );
    report::megabytes("The same, beside fewer", at_many.0, &format!("each of {few}"), at_few.0, None);
    report::row(
        &format!("Threads with {many} {kind}"),
        at_many.1,
        format!("{}: with {few}", at_few.1),
        at_many.1 / at_few.1,
        1.0,
    );
}

async fn real() {
    let desktops = [(); 25].map(|()| canvas());
    let before = resident_bytes("self");
    let mut sessions = Vec::new();
    let mut costs = Vec::new();
    for count in [5, 25] {
        for desktop in &desktops[sessions.len()..count] {
            sessions.push(at_rest(desktop).await);
        }
        costs.push((count, cost(count, before).await));
    }
    report_growth("on xrdp", costs[0], costs[1]);

    let (wake_ups, cpu) = idle_cost(sessions).await;
    let baseline = "2: a keep-alive and its answer";
    report::row("Wake-ups of an idle session in 30 s", rounded(wake_ups), baseline, wake_ups / 2.0, None);
    report::times("Its CPU in that time", cpu, "one core", KEEP_ALIVE, None);

    let mut sessions = Vec::new();
    for desktop in &desktops {
        sessions.push(desktop.connect_with(desktop.options().keep_alive(Duration::ZERO)).await);
    }
    // The timer of a deadline that was met can still wake the runtime once.
    tokio::time::sleep(KEEP_ALIVE + REST).await;
    let (wake_ups, _) = idle_cost(sessions).await;
    report::row("Its wake-ups with the keep-alive off", rounded(wake_ups), baseline, wake_ups / 2.0, None);
}

/// Wake-ups and CPU time for each session in one keep-alive interval. They then have to answer a click, and are closed.
async fn idle_cost(sessions: Vec<Session>) -> (f64, Duration) {
    let wake_ups = gauge::wake_ups();
    let cpu = gauge::own_cpu();
    let count = sessions.len() as u32;
    std::thread::sleep(KEEP_ALIVE);
    // Less this thread's own.
    let cost = ((gauge::wake_ups() - wake_ups - 1.0) / f64::from(count), (gauge::own_cpu() - cpu) / count);
    for session in sessions {
        click(&session).await;
        session.close().await;
    }
    cost
}

async fn latencies(sessions: &[Session]) -> Vec<Duration> {
    let mut times = Vec::new();
    for session in sessions.iter().cycle().take(CLICKS) {
        std::thread::sleep(Duration::from_millis(1));
        times.push(click(session).await);
    }
    times
}

async fn grow(sessions: &mut Vec<Session>, count: usize, port: &str) {
    while sessions.len() < count {
        let connecting = tokio::task::JoinSet::from_iter((0..10).map(|_| Session::connect(options(port))));
        sessions.extend(connecting.join_all().await.into_iter().map(Result::unwrap));
    }
}

async fn scripted() {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.maximum;
    setrlimit(Resource::Nofile, limit).unwrap();
    let mut server = Partner::start(&mut part("server"));
    let port = server.ask();
    let before = resident_bytes("self");
    let mut sessions = Vec::new();
    let mut costs = Vec::new();
    let mut connects = Vec::new();
    let mut clicks = Vec::new();
    for count in [50, 500] {
        grow(&mut sessions, count - TIMED_CONNECTS, &port).await;
        // A virtual machine pays for a page that it has not used in the last seconds, so both batches get used ones.
        drop(std::hint::black_box(vec![1_u8; 2 * TIMED_CONNECTS * MEMORY_BUDGET as usize]));
        let earlier = gauge::user_and_kernel_cpu("self");
        grow(&mut sessions, count, &port).await;
        let now = gauge::user_and_kernel_cpu("self");
        connects.push([0, 1].map(|mode| (now[mode] - earlier[mode]) / TIMED_CONNECTS as u32));
        costs.push((count, cost(count, before).await));
        clicks.push(latencies(&sessions).await);
    }
    report_growth("on the scripted server", costs[0], costs[1]);
    report::times("User CPU for each of the last 50 connects", connects[1][0], "the first 50", connects[0][0], 1.2);
    report::times("The kernel's CPU for it", connects[1][1], "the first 50", connects[0][1], 1.2);
    report::medians("Click to changed pixel among 500", &clicks[1], "among 50", &clicks[0], 1.2);

    // The flood has a server of its own, so that only this process's share of the delay is left to compare.
    let mut flooder = Partner::start(&mut part("server"));
    let flood_port = flooder.ask();
    let mut outsider = Partner::start(part("busy").arg(&flood_port));
    outsider.ask();
    let apart = latencies(&sessions).await;
    drop(outsider);
    let _insider = busy(&flood_port).await;
    let beside = latencies(&sessions).await;
    for (name, percent) in [("median", 50), ("99th percentile", 99)] {
        let work = format!("The same beside a flooded session, {name}");
        let baseline = "with that in another process";
        report::times(&work, percentile(&beside, percent), baseline, percentile(&apart, percent), 1.2);
    }
}

pub async fn run() {
    for half in ["real", "scripted"] {
        assert!(part(half).status().unwrap().success());
    }
}
