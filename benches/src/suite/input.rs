//! From a click to the pixel that it changes, and typing, beside the bare loop.

use std::time::{Duration, Instant};

use ironrdp_pdu::input::fast_path::{FastPathInputEvent, KeyboardFlags};
use ironrdp_pdu::input::mouse::{MousePdu, PointerFlags};
use rdp_automation::{Rect, Session};
use rdp_tests::{Desktop, Installed, Program, Workplace, source};
use rustix::time::{ClockId, clock_gettime};
use serde_json::json;

use super::{Partner, SQUARE, at_rest, canvas};
use crate::bare::Bare;
use crate::report::{self, percentile};

const CLICKS: usize = 3000;
/// Between clients, so that each desktop rests for longer than xrdp's 40 ms between frames.
const PAUSE: Duration = Duration::from_millis(15);
const TYPINGS: usize = 41;
/// Before each typing, so that neither client starts on cores that the other has just used.
const REST: Duration = Duration::from_millis(400);
const FIELDS: usize = 21;
const ACCENT_ALLOWANCE: Duration = Duration::from_millis(300);

pub(super) async fn click(session: &Session) -> Duration {
    let seq = session.frame().unwrap().seq();
    let started = Instant::now();
    session.mouse().click(SQUARE.0, SQUARE.1).await.unwrap();
    session.wait_for_change().since(seq).region(Rect::new(SQUARE.0 as u32, SQUARE.1 as u32, 1, 1)).await.unwrap();
    started.elapsed()
}

fn click_bare(bare: &mut Bare) -> Duration {
    let before = bare.pixel(SQUARE);
    let started = Instant::now();
    let x_position = SQUARE.0 as u16;
    let y_position = SQUARE.1 as u16;
    let event = |flags| {
        FastPathInputEvent::MouseEvent(MousePdu { flags, number_of_wheel_rotation_units: 0, x_position, y_position })
    };
    bare.send(
        &[PointerFlags::MOVE, PointerFlags::LEFT_BUTTON | PointerFlags::DOWN, PointerFlags::LEFT_BUTTON].map(event),
    );
    while bare.pixel(SQUARE) == before {
        bare.receive().unwrap();
    }
    started.elapsed()
}

/// Until the program has had the last of the keys, by its own reading of the same clock.
async fn typing(desktop: &Desktop, round: usize, work: impl Future<Output = ()>) -> Duration {
    tokio::time::sleep(REST).await;
    let started = Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap();
    work.await;
    Duration::from_secs_f64(desktop.expect("typed", json!({ "keys": round * 1000 }))["time"].as_f64().unwrap())
        - started
}

pub async fn run() {
    let desktops = [(); 3].map(|()| canvas());
    for desktop in &desktops {
        at_rest(desktop).await.close().await;
    }
    let session = at_rest(&desktops[0]).await;
    let mut bare = Bare::connect(&desktops[1], desktops[1].port);
    bare.until_quiet(Duration::from_secs(2));
    let mut python = Installed::from_packages().python();
    let mut python = Partner::start(python.arg(source("benches/click.py")).envs(desktops[2].environment()));
    python.ask();

    let mut times = <[Vec<_>; 3]>::default();
    for client in [0, 1, 2].repeat(CLICKS) {
        std::thread::sleep(PAUSE);
        times[client].push(match client {
            0 => click(&session).await,
            1 => click_bare(&mut bare),
            _ => Duration::from_nanos(python.ask().parse().unwrap()),
        });
    }
    for (language, ours) in [("Rust", &times[0]), ("Python", &times[2])] {
        for (name, percent) in [("median", 50), ("99th percentile", 99)] {
            let work = format!("Click to changed pixel from {language}, {name}");
            report::times(&work, percentile(ours, percent), "the bare loop", percentile(&times[1], percent), 1.1);
        }
    }

    let text = "asdfghjkl;".repeat(100);
    let mut times = <[Vec<_>; 2]>::default();
    let press = |key| {
        [KeyboardFlags::empty(), KeyboardFlags::RELEASE].map(|flags| FastPathInputEvent::KeyboardEvent(flags, key))
    };
    let keys = (0x1e..0x28).flat_map(press).collect::<Vec<_>>().repeat(100);
    for round in 1..=TYPINGS {
        times[0]
            .push(typing(&desktops[0], round, async { _ = session.keyboard().type_text(&text).await.unwrap() }).await);
        times[1].push(typing(&desktops[1], round, async { bare.send(&keys) }).await);
    }
    report::medians("Typing 1,000 characters, none lost", &times[0], "the bare loop", &times[1], 1.1);
    accents().await;
}

/// What a field costs more if it has to go through the clipboard, beside a clipboard manager.
async fn accents() {
    let (workplace, session) = Workplace::open(Program::Calc).await;
    workplace.start_clipboard_manager();
    let names = ["Mueller & Soehne", "Müller & Söhne", "Österreich"];
    let mut times = <[Vec<_>; 3]>::default();
    for (index, name) in names.iter().enumerate().cycle().take(3 * FIELDS) {
        let started = Instant::now();
        session.keyboard().type_text(format!("{name}\n")).await.unwrap();
        times[index].push(started.elapsed());
    }
    workplace
        .expect_saved(&session, &names.repeat(FIELDS).iter().map(|name| vec![name.to_string()]).collect::<Vec<_>>())
        .await;
    let plain = report::median(&times[0]);
    let target = (plain + ACCENT_ALLOWANCE).div_duration_f64(plain);
    report::medians("Typing a field with accents", &times[1], "one without", &times[0], target);
    report::medians("Typing a field that begins with an accent", &times[2], "one without", &times[0], target);
}
