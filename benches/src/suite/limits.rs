//! The cost of ten times the usual size, beside ten times the cost of the usual size. Linear cost gives a ratio of 1.

use std::time::{Duration, Instant};

use rdp_automation::locate::{ReadImage, read_image};
use rdp_automation::{Deadline, catalogue, models};
use rdp_tests::{Desktop, Server, Setup, source};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};

use crate::report;

const ROUNDS: usize = 5;

/// `work` is given 1 or 10.
async fn compare(what: &str, mut work: impl AsyncFnMut(usize)) {
    let mut times = <[Vec<Duration>; 2]>::default();
    for (index, factor) in [(0, 1), (1, 10)].repeat(ROUNDS) {
        let started = Instant::now();
        work(factor).await;
        times[index].push(started.elapsed() * (10 / factor) as u32);
    }
    let [usual, large] = times;
    report::medians(what, &large, "ten times a tenth", &usual, None);
}

pub async fn run() {
    let desktops =
        [(1280, 800), (4048, 2530)].map(|size| Desktop::start_with(Server::Xrdp, Setup { size, ..Setup::default() }));
    let desktop = &desktops[0];
    let sessions = [desktops[0].connect().await, desktops[1].connect().await];
    let session = &sessions[0];
    // With the pointer, each one is encoded anew.
    compare("A screenshot of 10 megapixels", async |factor| {
        sessions[factor / 10].screenshot().pointer(true).await.unwrap();
    })
    .await;

    compare("Pasting 1 MB", async |factor| {
        session.clipboard().set("x".repeat(100_000 * factor)).await.unwrap();
        // A fetch with no input before it is taken for a clipboard manager's, which the next copy would wait for.
        session.keyboard().press("shift").await.unwrap();
        desktop.eventually("the text", || {
            desktop.try_pipe("xclip -o -selection clipboard", &[]).is_ok_and(|text| text.len() == 100_000 * factor)
        });
    })
    .await;

    let mut listener = session.listen("BENCH").unwrap();
    desktop.run("python3 /opt/lab/channel.py BENCH mirror 999999999 >/dev/null 2>&1 &");
    let (mut reader, mut writer) =
        tokio::io::split(listener.accept(Deadline::after(Duration::from_secs(20))).await.unwrap());
    compare("10 MB through a channel and back", async |factor| {
        let sent = vec![1; 1_000_000 * factor];
        let mut received = vec![0; 1_000_000 * factor];
        tokio::try_join!(writer.write_all(&sent), reader.read_exact(&mut received)).unwrap();
    })
    .await;

    let screen = source("tests/ocr/corpus")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "png"))
        .min();
    let tile = image::open(screen.unwrap()).unwrap().crop_imm(0, 0, 640, 400).into_rgb8();
    for factor in [1, 10] {
        // Each copy is tinted, or the reader would know it again.
        let copies = image::RgbImage::from_fn(640, 400 * factor, |x, y| {
            image::Rgb(tile.get_pixel(x, y % 400).0.map(|level| level.saturating_sub((y / 400) as u8 * 3)))
        });
        copies.save(desktop.local(format!("{factor}.png"))).unwrap();
    }
    compare("Reading an image of 2.6 megapixels", async |factor| {
        models::forget();
        assert!(
            read_image(ReadImage::default().image(desktop.local(format!("{factor}.png")))).await.unwrap().len()
                >= factor
        );
    })
    .await;

    compare("10,000 gestures queued at once", async |factor| {
        let moves = (0..1000 * factor).map(|step| session.mouse().move_to(500, 500 + step as i32 % 100).into_future());
        assert!(tokio::task::JoinSet::from_iter(moves).join_all().await.iter().all(Result::is_ok));
    })
    .await;

    let texts = [1, 10].map(|factor| serde_json::json!({ "path": vec![[100, 200]; 10_000 * factor] }).to_string());
    compare("Reading 1 MB of JSON parameters", async |factor| {
        assert!(
            catalogue::find("mouse.drag")
                .unwrap()
                .prepare(Some(session.clone()), &texts[factor / 10], Vec::new())
                .is_ok()
        );
    })
    .await;
}
