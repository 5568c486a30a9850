use std::fs;
use std::io::Cursor;
use std::time::Duration;

use rdp_automation::{ClipboardFormat, Delivery, ErrorCode, EventKind, Session, TypingMethod};
use rdp_tests::{Desktop, Server, noise};
use serde_json::json;

const PASTE: &str = "timeout 60 xclip -selection clipboard -o";

/// Copies on the far side, and returns the clipboard's number from before.
async fn copy(desktop: &Desktop, session: &Session, kind: &str, content: &[u8]) -> u64 {
    let before = session.clipboard().status().await.unwrap().seq;
    desktop.pipe(&format!("xclip -selection clipboard -t {kind} >/dev/null 2>&1"), content);
    before
}

pub async fn assert_typed_through_the_clipboard(text: &str) {
    let desktop = Desktop::start(Server::Xrdp);
    let session = desktop.connect().await;
    desktop.order(json!(["focus", "notes"]));
    let before = copy(&desktop, &session, "UTF8_STRING", b"the user's own").await;
    session.clipboard().status().since(before).await.unwrap();

    let text = format!("{text}\tplain\n{text}!");
    assert_eq!(session.keyboard().type_text(&text).await.unwrap().method, TypingMethod::Clipboard);
    desktop.expect("notes", json!({ "text": text }));
    assert_eq!(desktop.run(PASTE), "the user's own");
}

pub async fn assert_a_megabyte_goes_both_ways(unit: &str) {
    let desktop = Desktop::start(Server::Xrdp);
    let session = desktop.connect().await;
    let text = unit.repeat(1_000_000 / unit.len() + 1);
    session.clipboard().set(&text).await.unwrap();
    let pasted = desktop.run(PASTE);
    assert!(pasted == text, "{} of {} bytes, ending in {:?}", pasted.len(), text.len(), pasted.chars().last());
    let reversed = text.chars().rev().collect::<String>();
    let before = copy(&desktop, &session, "UTF8_STRING", reversed.as_bytes()).await;
    assert!(session.clipboard().get().since(before).await.unwrap() == Some(reversed));
}

tests! {
    async fn accents_and_han_are_typed_through_the_clipboard() {
        assert_typed_through_the_clipboard("é日本").await;
    }

    async fn a_megabyte_of_ascii_goes_both_ways() {
        assert_a_megabyte_goes_both_ways("Invoice 4711, paid. ").await;
    }

    async fn what_was_set_last_is_what_pastes() {
        let desktop = Desktop::start(Server::Xrdp);
        for round in 0..5 {
            let session = desktop.connect().await;
            assert_eq!(session.clipboard().set(format!("first {round}")).await.unwrap().delivery, Delivery::Verified);
            assert_eq!(desktop.run(PASTE), format!("first {round}"));
            session.clipboard().set("A").await.unwrap();
            session.clipboard().set("B").await.unwrap();
            assert_eq!(desktop.run(PASTE), "B");
            session.clipboard().clear().await.unwrap();
            // xrdp 0.9 leaves a paste from an empty clipboard unanswered.
            assert_eq!(desktop.try_pipe(&format!("timeout 2 {PASTE}"), &[]).unwrap_or_default(), b"");
            assert_eq!(session.clipboard().get().await.unwrap(), None);
            session.close().await;
        }
    }

    async fn paste_and_copy_work_in_a_real_program() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        let unheard = session.keyboard().paste("nobody listens").timeout(Duration::from_secs(2)).await.unwrap_err();
        assert_eq!((unheard.code(), unheard.delivery()), (ErrorCode::Timeout, Delivery::Uncertain));

        desktop.order(json!(["focus", "customer"]));
        session.keyboard().paste("Привет, мир").await.unwrap();
        desktop.expect("customer", json!({ "text": "Привет, мир" }));
        let events = session.info().event_seq;
        let before = session.clipboard().status().await.unwrap();
        session.keyboard().send("! ctrl+a ctrl+c").await.unwrap();
        session.wait_for_event().kind(EventKind::ClipboardChanged).since(events).await.unwrap();
        assert_eq!(session.clipboard().get().since(before.seq).await.unwrap().as_deref(), Some("Привет, мир!"));
        assert!(!before.from_remote && session.clipboard().status().await.unwrap().from_remote);
    }

    async fn images_go_both_ways() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        let picture = image::RgbImage::from_raw(33, 20, noise(33 * 20 * 3)).unwrap();
        let encoded = |format| {
            let mut file = Cursor::new(Vec::new());
            picture.write_to(&mut file, format).map(|()| file.into_inner()).unwrap()
        };
        session.clipboard().set_image(encoded(image::ImageFormat::Png)).await.unwrap();
        assert!(image::load_from_memory(&desktop.pipe(&format!("{PASTE} -t image/bmp"), &[])).unwrap().into_rgb8() == picture);

        let before = copy(&desktop, &session, "image/bmp", &encoded(image::ImageFormat::Bmp)).await;
        assert_eq!(session.clipboard().status().since(before).await.unwrap().formats, [ClipboardFormat::Image]);
        assert!(image::load_from_memory(&session.clipboard().get_image().await.unwrap().unwrap()).unwrap().into_rgb8() == picture);
        assert_eq!(session.clipboard().set_image(&b"no image"[..]).await.unwrap_err().code(), ErrorCode::InvalidRequest);
    }

    async fn files_arrive_though_the_first_request_for_them_is_lost() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        let before = session.clipboard().status().await.unwrap().seq;
        desktop.run("printf total > export.csv; setsid python3 /opt/lab/forgetful.py export.csv >/dev/null 2>&1 </dev/null &");
        let saved = session.clipboard().get_files(desktop.local("inbox")).since(before).await.unwrap();
        assert_eq!(fs::read_to_string(&saved[0]).unwrap(), "total");
    }

    async fn files_go_both_ways() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        let content = noise(2_500_000);
        fs::write(desktop.local("report.bin"), &content).unwrap();
        session.clipboard().set_files([desktop.local("report.bin")]).await.unwrap();
        let listed = desktop.run(&format!("{PASTE} -t text/uri-list"));
        assert!(desktop.pipe(&format!("cat '{}'", listed.trim().strip_prefix("file://").unwrap()), &[]) == content);

        desktop.pipe("cat > export.bin; : > empty", &content);
        let uris = desktop.run(r#"printf 'file://%s\r\n' "$PWD/export.bin" "$PWD/empty""#);
        let before = copy(&desktop, &session, "text/uri-list", uris.as_bytes()).await;
        let saved = session.clipboard().get_files(desktop.local("inbox")).since(before).await.unwrap();
        assert_eq!(saved, [desktop.local("inbox/empty"), desktop.local("inbox/export.bin")]);
        assert!(fs::read(&saved[1]).unwrap() == content && fs::read_dir(desktop.local("inbox")).unwrap().count() == 2);
        let again = session.clipboard().get_files(desktop.local("inbox")).await.unwrap_err();
        assert!(again.message().contains("already exists"), "{again}");
    }
}
