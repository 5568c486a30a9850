//! Getting a frame, beside copying one; and a screenshot, beside the `image` crate's fast PNG encoder.

use std::hint::black_box;
use std::time::Duration;

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{DynamicImage, ExtendedColorType, ImageEncoder as _};
use rdp_automation::Session;
use rdp_tests::{Desktop, Server, Setup};
use serde_json::json;

use super::{FULL_HD, at_rest, canvas};
use crate::gauge::timed;
use crate::report;

const ROUNDS: usize = 30;

async fn encode(pixels: &[u8], kind: ExtendedColorType) -> (Duration, usize) {
    let encoding = async {
        let mut file = Vec::new();
        let encoder = PngEncoder::new_with_quality(&mut file, CompressionType::Fast, FilterType::Adaptive);
        encoder.write_image(pixels, FULL_HD.0, FULL_HD.1, kind).unwrap();
        file.len()
    };
    timed(encoding).await
}

async fn change(session: &Session, work: impl Future) {
    let before = session.frame().unwrap().seq();
    work.await;
    session.wait_for_change().since(before).await.unwrap();
    session.wait_until_stable().quiet(Duration::from_millis(50)).await.unwrap();
}

async fn screenshots(screen: &str, desktop: &Desktop, touch: impl AsyncFn(&Session, usize)) {
    let [mut cold, mut changed, mut unchanged, mut theirs, mut from_rgb] = <[Vec<_>; 5]>::default();
    let mut sizes = [0; 2];
    for round in 0..ROUNDS / 3 {
        // Only a session's first screenshot is cold.
        let session = at_rest(desktop).await;
        cold.push(timed(session.screenshot()).await.0);
        change(&session, touch(&session, round)).await;
        changed.push(timed(session.screenshot()).await.0);
        let (time, screenshot) = timed(session.screenshot()).await;
        unchanged.push(time);
        let file = screenshot.unwrap().data.unwrap();
        let picture = DynamicImage::from(desktop.screen()).into_rgb8();
        assert!(image::load_from_memory(&file).unwrap().into_rgb8() == picture);
        let of_rgb = encode(&picture, ExtendedColorType::Rgb8).await;
        let of_frame = encode(session.frame().unwrap().pixels(), ExtendedColorType::Rgba8).await;
        theirs.push(of_frame.0);
        from_rgb.push(of_rgb.0);
        sizes = [file.len(), of_frame.1.min(of_rgb.1)];
        session.close().await;
    }
    for (state, ours, target) in
        [("cold", &cold, 1.0), ("after a small change", &changed, 0.25), ("unchanged", &unchanged, 0.02)]
    {
        report::medians(&format!("PNG of {screen}, {state}"), ours, "`image`", &theirs, target);
    }
    report::medians(&format!("PNG of {screen}, cold"), &cold, "`image`, handed RGB", &from_rgb, None);
    report::megabytes(&format!("PNG of {screen}, size"), sizes[0] as f64, "`image`", sizes[1] as f64, 1.2);
}

pub async fn run() {
    let desktop = Desktop::start_with(Server::Xrdp, Setup { size: FULL_HD, ..Setup::default() });
    let say = async |_: &Session, round| desktop.order(json!(["say", format!("Round {round}")]));
    let session = at_rest(&desktop).await;
    let [mut changed, mut unchanged, mut copies] = <[Vec<_>; 3]>::default();
    for round in 1..=ROUNDS {
        let before = session.frame().unwrap();
        change(&session, say(&session, round)).await;
        for times in [&mut changed, &mut unchanged] {
            times.push(timed(async { black_box(session.frame().unwrap()) }).await.0);
        }
        copies.push(timed(async { black_box(before.pixels().to_vec()) }).await.0);
    }
    report::medians("Get a frame, unchanged", &unchanged, "one full copy", &copies, 0.01);
    report::medians("Get a frame, after a small change", &changed, "one full copy", &copies, 0.1);
    session.close().await;

    screenshots("a form on a gradient", &desktop, say).await;
    screenshots("a page of text", &canvas(), async |session, _| _ = super::input::click(session).await).await;
}
