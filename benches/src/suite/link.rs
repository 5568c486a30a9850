//! The first complete picture, and a window opening, on a slow link, beside `xfreerdp3` with the same codec.

use std::time::Duration;

use rdp_automation::{Graphics, Rect, Session};
use rdp_tests::{Desktop, Link, Server, Setup, Wire};
use rustix::time::{ClockId, clock_gettime};
use serde_json::json;
use x11rb::connection::Connection as _;
use x11rb::protocol::xproto::{ConnectionExt as _, ImageFormat};
use x11rb::rust_connection::RustConnection;

use super::{FULL_HD, at_rest, canvas};
use crate::report;

const LINK: Link = Link { added: Duration::from_millis(50), bits_per_second: Some(10_000_000) };
const ROUNDS: usize = 7;
const POLL: Duration = Duration::from_millis(2);
const REST: Duration = Duration::from_millis(700);
const PATIENCE: Duration = Duration::from_secs(30);
/// Pictures are compared in stretches of one row, which are as long as a codec's tiles.
const STRETCH: usize = 64;
/// By how much a stretch's mean green may differ, which leaves room for a lossy codec.
const TOLERANCE: usize = 12;

/// The green of each 60th row, and of the last.
type Sample = Vec<u8>;

fn sample(mut row_at: impl FnMut(u32) -> Vec<u8>) -> Sample {
    let rows = (30..FULL_HD.1).step_by(60).chain([FULL_HD.1 - 1]);
    rows.flat_map(|y| row_at(y).into_iter().skip(1).step_by(4)).collect()
}

fn agrees(one: &Sample, other: &Sample) -> bool {
    let total = |stretch: &[u8]| stretch.iter().map(|green| usize::from(*green)).sum::<usize>();
    let is_close = |(a, b)| total(a).abs_diff(total(b)) <= TOLERANCE * STRETCH;
    one.len() == other.len() && one.chunks(STRETCH).zip(other.chunks(STRETCH)).all(is_close)
}

/// The clock that the desktop's programs read too.
fn now() -> Duration {
    clock_gettime(ClockId::Monotonic).try_into().unwrap()
}

/// When a client first shows the wanted picture.
fn shown_at(look: &impl Fn() -> Sample, wanted: &Sample) -> Duration {
    let started = now();
    while !agrees(&look(), wanted) {
        assert!(now() - started < PATIENCE, "the picture never came");
        std::thread::sleep(POLL);
    }
    now()
}

struct Stage {
    desktop: Desktop,
    port: u16,
    without_window: Sample,
    with_window: Sample,
}

impl Stage {
    async fn new() -> Self {
        let desktop = canvas();
        let session = at_rest(&desktop).await;
        let shot = async |order: &str| {
            desktop.order(json!([order]));
            session.wait_until_stable().quiet(REST).await.unwrap();
            let screen = desktop.screen();
            sample(|y| screen.rows().nth(y as usize).unwrap().flat_map(|pixel| pixel.0).collect())
        };
        let with_window = shot("open").await;
        let without_window = shot("close").await;
        assert!(!agrees(&with_window, &without_window));
        session.close().await;
        Self { port: Wire::listen(desktop.port, LINK).await, desktop, without_window, with_window }
    }

    fn time_a_window(&self, look: &impl Fn() -> Sample) -> Duration {
        std::thread::sleep(REST);
        self.desktop.order(json!(["open"]));
        let shown_at = shown_at(look, &self.with_window);
        let opened_at = Duration::from_secs_f64(self.desktop.expect("opening", json!({}))["time"].as_f64().unwrap());
        self.desktop.order(json!(["close"]));
        std::thread::sleep(REST);
        shown_at - opened_at
    }

    async fn ours(&self, graphics: Graphics) -> (Duration, Duration) {
        let started = now();
        let session = Session::connect(self.desktop.options().port(self.port).graphics(graphics)).await.unwrap();
        let look = || {
            let frame = session.frame().unwrap();
            sample(|y| frame.rows(Rect::new(0, y, FULL_HD.0, 1)).flatten().copied().collect())
        };
        let times = (shown_at(&look, &self.without_window) - started, self.time_a_window(&look));
        session.close().await;
        times
    }

    fn theirs(&self, graphics: Graphics, viewer: &Desktop, x: &RustConnection) -> (Duration, Duration) {
        let codec = match graphics {
            Graphics::Exact => super::scrolling::LOSSLESS,
            _ => "/network:lan /gfx:progressive",
        };
        let Desktop { username, password, .. } = &self.desktop;
        let printed = viewer.run(&format!(
            "python3 -c 'import time; print(time.monotonic())'
             xfreerdp3 /v:127.0.0.1:{} /u:{username} /p:{password} /cert:ignore /size:1920x1080 /window-position:0x0 \
             -decorations {codec} >client.log 2>&1 & echo $!",
            self.port
        ));
        let (started, client) = printed.split_once('\n').unwrap();
        let row_at = |y: u32| {
            let request =
                x.get_image(ImageFormat::Z_PIXMAP, x.setup().roots[0].root, 0, y as i16, FULL_HD.0 as u16, 1, !0);
            request.unwrap().reply().unwrap().data
        };
        let look = || sample(row_at);
        let first = shown_at(&look, &self.without_window) - Duration::from_secs_f64(started.parse().unwrap());
        let times = (first, self.time_a_window(&look));
        viewer.run(&format!("kill {client}"));
        times
    }
}

pub async fn run() {
    let viewer = Desktop::start_with(Server::Shadow, Setup { size: FULL_HD, program: "none", ..Setup::default() });
    let (x, _) = x11rb::connect(Some(viewer.run("echo $DISPLAY").trim())).unwrap();
    for (graphics, name) in [(Graphics::Exact, "exact"), (Graphics::Compact, "compact")] {
        let stage = Stage::new().await;
        let mut ours = (Vec::new(), Vec::new());
        let mut theirs = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            std::thread::sleep(REST);
            ours.extend([stage.ours(graphics).await]);
            std::thread::sleep(REST);
            theirs.extend([stage.theirs(graphics, &viewer, &x)]);
        }
        report::medians(&format!("The first complete picture, {name}"), &ours.0, "`xfreerdp3`", &theirs.0, 1.1);
        report::medians(&format!("A window opening, {name}"), &ours.1, "`xfreerdp3`", &theirs.1, 1.1);
    }
}
