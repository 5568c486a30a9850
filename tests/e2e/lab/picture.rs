use std::time::Duration;

use rdp_automation::screenshot::ImageFormat;
use rdp_automation::{ErrorCode, Rect, Session};
use rdp_tests::{Desktop, Server, Setup};
use serde_json::json;

const STATUS_LINE: Rect = Rect::new(30, 480, 400, 40);
const PROGRESS_BAR: Rect = Rect::new(30, 530, 400, 30);
const SHORT: Duration = Duration::from_millis(700);

async fn first_screenshots_equal_the_screen(server: Server, size: (u32, u32)) {
    let desktop = Desktop::start_with(server, Setup { size, ..Setup::default() });
    for round in 0..20 {
        let session = Session::connect(desktop.options()).await.unwrap();
        let screenshot = session.screenshot().await.unwrap();
        let ours = image::load_from_memory(&screenshot.data.unwrap()).unwrap().into_rgba8();
        desktop.expect("ready", json!({}));
        let theirs = desktop.screen();
        assert_eq!((ours.dimensions(), theirs.dimensions()), (size, size));
        let differing =
            ours.enumerate_pixels().filter(|(x, y, pixel)| theirs.get_pixel(*x, *y) != *pixel).collect::<Vec<_>>();
        assert!(differing.is_empty(), "connect {round}: {} pixels differ, from {:?}", differing.len(), differing[0]);
        // An old picture must not pass for the next one.
        desktop.order(json!(["say", format!("Round {round}")]));
        session.close().await;
    }
}

on_both_servers! {
    async fn twenty_first_screenshots_equal_the_screen(server) {
        first_screenshots_equal_the_screen(server, (1280, 800)).await;
    }

    async fn twenty_first_screenshots_equal_an_odd_sized_screen(server) {
        first_screenshots_equal_the_screen(server, (1023, 767)).await;
    }

    async fn a_desktop_that_really_is_black_still_returns(server) {
        let desktop = Desktop::start_with(server, Setup { program: "none", ..Setup::default() });
        let frame = desktop.connect().await.frame().unwrap();
        assert!(frame.pixels().chunks(4).all(|pixel| pixel == [0, 0, 0, 255]));
        assert_eq!(desktop.differing_pixels(&frame), 0);
    }

    async fn frames_are_shared_until_pixels_change(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        let before = session.wait_until_stable().await.unwrap();
        let hash = before.hash();
        let copy = before.pixels().to_vec();
        assert_eq!(session.wait_for_change().timeout(SHORT).await.unwrap_err().code(), ErrorCode::Timeout);
        assert_eq!(session.frame().unwrap().pixels().as_ptr(), before.pixels().as_ptr());
        assert!(before.age() >= SHORT);

        desktop.order(json!(["say", "Something new"]));
        let changed = session.wait_for_change().since(before.seq()).region(STATUS_LINE).await.unwrap();
        assert!(changed.seq() > before.seq() && changed.hash() != hash && !changed.damage().is_empty());
        let elsewhere = session.wait_for_change().since(before.seq()).region(PROGRESS_BAR).timeout(SHORT).await;
        assert_eq!(elsewhere.unwrap_err().code(), ErrorCode::Timeout);
        assert_eq!(desktop.differing_pixels(&session.wait_until_stable().await.unwrap()), 0);

        session.close().await;
        assert!(before.pixels() == copy);
    }

    async fn a_caret_is_stable_and_a_progress_bar_is_not(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        desktop.order(json!(["blink"]));
        let before = session.wait_until_stable().quiet(Duration::from_secs(1)).await.unwrap();
        let after = session.wait_until_stable().quiet(Duration::from_secs(2)).await.unwrap();
        assert!(after.seq() >= before.seq() + 4, "the caret did not blink");

        desktop.order(json!(["creep", 100]));
        let restless = session.wait_until_stable().quiet(Duration::from_secs(1)).timeout(Duration::from_secs(2)).await;
        assert_eq!(restless.unwrap_err().code(), ErrorCode::Timeout);
        session.wait_until_stable().region(STATUS_LINE).await.unwrap();
        session.wait_until_stable().quiet(Duration::from_secs(1)).timeout(Duration::from_secs(60)).await.unwrap();
        assert_eq!(desktop.events("crept").len(), 1);
    }

    async fn screenshots_are_cropped_scaled_and_opaque(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        session.wait_until_stable().await.unwrap();
        let expected = image::imageops::crop_imm(&desktop.screen(), 33, 21, 301, 155).to_image();
        let region = Rect::new(33, 21, 301, 155);

        let saved = session.screenshot().region(region).path(desktop.local("crop.PNG")).await.unwrap();
        assert!(saved.data.is_none() && saved.region == region);
        let png = image::open(desktop.local("crop.PNG")).unwrap();
        assert!(!png.color().has_alpha() && png.into_rgba8() == expected);

        let jpeg = session.screenshot().region(region).format(ImageFormat::Jpeg).quality(95).await.unwrap().data.unwrap();
        let jpeg = image::load_from_memory_with_format(&jpeg, image::ImageFormat::Jpeg).unwrap().into_rgba8();
        let error = jpeg.iter().zip(expected.iter()).map(|(a, b)| usize::from(a.abs_diff(*b))).sum::<usize>();
        assert!(error < 2 * expected.len());

        for (call, size) in [(session.screenshot().scale(0.5), (512, 320)), (session.screenshot().max_height(160), (256, 160))] {
            let scaled = image::load_from_memory(&call.await.unwrap().data.unwrap()).unwrap().into_rgb8();
            assert_eq!(scaled.dimensions(), size);
            assert_eq!(scaled.get_pixel(size.0 * 3 / 4, size.1 / 2).0, [0x7f, 0x96, 0xb2], "the pad's colour");
        }
        for (call, code) in [
            (session.screenshot().region(Rect::new(1000, 0, 25, 10)), ErrorCode::InvalidRequest),
            (session.screenshot().path(desktop.local("shot.gif")), ErrorCode::InvalidRequest),
            (session.screenshot().scale(1e9), ErrorCode::LimitExceeded),
            (session.screenshot().path(desktop.local("missing/shot.png")), ErrorCode::FileError),
        ] {
            assert_eq!(call.await.unwrap_err().code(), code);
        }
    }
}
