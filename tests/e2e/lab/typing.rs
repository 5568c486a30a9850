//! Typing beside the clipboard's other uses, after a cancelled call, and under a keyboard that is not as assumed.

use rdp_automation::{ConnectOptions, Delivery, ErrorCode, Session, TypingMethod};
use rdp_tests::{Desktop, Server, Setup};
use serde_json::json;

use crate::outcomes::{assert_fails, assert_refused, begin, seconds};

const PASTE: &str = "timeout 20 xclip -selection clipboard -o";

async fn editing(desktop: &Desktop, options: ConnectOptions) -> Session {
    let session = desktop.connect_with(options).await;
    desktop.order(json!(["focus", "notes"]));
    session
}

async fn copy(desktop: &Desktop, session: &Session, kind: &str, content: &str) -> u64 {
    let before = session.clipboard().status().await.unwrap().seq;
    desktop.pipe(&format!("xclip -selection clipboard -t {kind} >/dev/null 2>&1"), content.as_bytes());
    session.clipboard().status().since(before).await.unwrap().seq
}

fn notes(desktop: &Desktop) -> String {
    desktop.events("notes").last().map_or(String::new(), |event| event["text"].as_str().unwrap().to_owned())
}

/// Every layout's name, with each character that its data has a way to.
fn layouts() -> Vec<(String, String)> {
    let data = std::fs::read_to_string(rdp_tests::source("rdp-core/src/input/layouts/generated/x11.txt")).unwrap();
    let layout = |section: &str| {
        let (heading, lines) = section.split_once('\n').unwrap();
        let words = lines.lines().flat_map(|line| line.split(' ').skip(1));
        let characters = words.filter(|word| !word.starts_with(['◌', '∅'])).filter_map(|word| word.chars().last());
        (heading.split(' ').nth(1).unwrap().to_owned(), characters.collect())
    };
    data.split("\nlayout ").skip(1).map(layout).collect()
}

on_both_servers! {
    async fn every_layout_gives_all_of_its_characters(server) {
        let desktop = Desktop::start(server);
        let mut wrong = Vec::new();
        for (name, mut text) in layouts() {
            let session = editing(&desktop, desktop.options().keyboard_layout(&name)).await;
            desktop.run(&format!("setxkbmap -layout {} -variant '{}'", name.replace("uk", "gb").split('-').next().unwrap(), name.split_once('-').unwrap_or_default().1));
            desktop.order(json!(["clear_notes"]));
            if server == Server::Shadow && name == "jp" {
                assert_refused(session.keyboard().type_text("|").await, ErrorCode::UntypableText, "|");
                assert_refused(session.keyboard().press("ctrl+|").await, ErrorCode::Unsupported, "drops a key");
                text.retain(|character| character != '|');
            }
            session.keyboard().type_text(format!("{text}\n")).method(TypingMethod::Keys).await.unwrap_or_else(|error| panic!("{name}: {error}: {}", notes(&desktop)));
            desktop.eventually("the line's end", || notes(&desktop).ends_with('\n'));
            let arrived = notes(&desktop);
            wrong.extend(text.chars().zip(arrived.chars()).find(|(typed, arrived)| typed != arrived).map(|pair| (name, pair)));
            session.close().await;
        }
        assert_eq!(wrong, []);
    }

    async fn another_layout_is_named_and_no_tab_follows(server) {
        let desktop = Desktop::start(server);
        for (layout, text) in [("de", "Pay -1,250.00"), ("fr", "Invoice 4711"), ("ru", "Invoice number 12"), ("ru", "Hello"), ("gr", "Invoice number 12"), ("il", "invoice number 12"), ("ru", "Pay -1,250.00"), ("es", "50% (net)"), ("gb", "me@example.org")] {
            let session = editing(&desktop, desktop.options().secret("pin", text)).await;
            desktop.run(&format!("setxkbmap {layout}"));
            desktop.order(json!(["clear_notes"]));
            let error = session.keyboard().type_text(format!("{text}\tnext")).await.expect_err(layout);
            assert_eq!((error.code(), &error.details()["arrived"]), (ErrorCode::KeyboardMismatch, &json!(0)), "{error}");
            assert!(error.details()["layouts"].as_array().unwrap().contains(&json!(layout.replace("gb", "uk"))), "{error:?}");
            assert!(!notes(&desktop).contains('\t'));
            // A secret may not show, so it is not even begun.
            assert_refused(session.keyboard().type_secret("pin").await, ErrorCode::KeyboardMismatch, "earlier text");
            session.close().await;
        }
    }

    async fn caps_lock_that_someone_else_set_never_alters_text_in_silence(server) {
        let desktop = Desktop::start(server);
        let session = editing(&desktop, desktop.options().secret("pin", "Secret 1")).await;
        desktop.run("xdotool key Caps_Lock");
        session.keyboard().type_secret("pin").await.unwrap();
        desktop.expect("notes", json!({ "text": "Secret 1" }));
        desktop.order(json!(["clear_notes"]));
        let typed = session.keyboard().type_text("Hello\n").await;
        if server == Server::Shadow {
            assert_fails(typed, ErrorCode::KeyboardMismatch, Delivery::Uncertain, "Caps Lock");
            desktop.order(json!(["clear_notes"]));
            session.keyboard().type_text("Hello\n").await.unwrap();
        }
        session.keyboard().type_secret("pin").await.unwrap();
        desktop.expect("notes", json!({ "text": "Hello\nSecret 1" }));
    }

    async fn unicode_events_are_refused_where_they_would_be_dropped(server) {
        let desktop = Desktop::start(server);
        let session = editing(&desktop, desktop.options()).await;
        assert_refused(session.keyboard().type_text("é").method(TypingMethod::Unicode).await, ErrorCode::Unsupported, "Unicode");
    }
}

tests! {
    async fn a_cancelled_call_mixes_nothing_into_the_next_and_puts_the_clipboard_back() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = editing(&desktop, desktop.options()).await;
        copy(&desktop, &session, "UTF8_STRING", "the user's own").await;
        for round in 0..30 {
            let text = if round % 2 == 0 { format!("é{round}]") } else { format!("[Mé{round}]") };
            let typing = begin(session.keyboard().type_text(&text));
            tokio::time::sleep(seconds(0.01 * f64::from(round))).await;
            typing.abort();
            session.keyboard().type_text("<next>").await.unwrap();
            desktop.eventually("the next text", || notes(&desktop).ends_with('>'));
            let arrived = notes(&desktop);
            assert!(arrived.strip_suffix("<next>").is_some_and(|begun| text.starts_with(begun)), "{arrived:?}");
            assert_eq!(desktop.run(PASTE), "the user's own");
            desktop.order(json!(["clear_notes"]));
        }
    }

    async fn a_paste_that_comes_after_its_call_has_failed_never_gets_the_old_content() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = editing(&desktop, desktop.options()).await;
        copy(&desktop, &session, "UTF8_STRING", "the user's own").await;
        desktop.order(json!(["freeze_at", "Control_L", 6]));
        let typed = session.keyboard().type_text("Müller\n").timeout(seconds(1.0)).await;
        assert_fails(typed, ErrorCode::Timeout, Delivery::Uncertain, "0 of 7 characters");
        desktop.expect("key_down", json!({ "key": "v" }));
        session.keyboard().type_text("<next>").await.unwrap();
        desktop.expect("notes", json!({ "text": "M<next>" }));
        // That paste's fetches cannot be told from another program's, until they have paused.
        tokio::time::sleep(seconds(0.5)).await;
        assert_eq!(desktop.run(PASTE), "the user's own");
    }

    async fn the_clipboard_is_as_it_was_or_is_not_borrowed() {
        let desktop = Desktop::start(Server::Xrdp);
        desktop.connect().await.close().await;
        desktop.pipe("xclip -selection clipboard >/dev/null 2>&1", b"older than the connection");
        let session = editing(&desktop, desktop.options()).await;
        session.keyboard().type_text("Müller").await.unwrap();
        assert_eq!(desktop.run(PASTE), "older than the connection");

        let seq = copy(&desktop, &session, "UTF8_STRING", "two\nlines, été").await;
        session.keyboard().type_text(" & Söhne").await.unwrap();
        let status = session.clipboard().status().await.unwrap();
        assert_eq!((desktop.run(PASTE).as_str(), status.seq, status.from_remote), ("two\nlines, été", seq, true));

        copy(&desktop, &session, "text/uri-list", "file:///etc/hosts\r\n").await;
        assert_refused(session.keyboard().type_text("é").await, ErrorCode::UntypableText, "copied files");
        assert_eq!(desktop.run(&format!("{PASTE} -t text/uri-list")), "file:///etc/hosts\r\n");
        desktop.expect("notes", json!({ "text": "Müller & Söhne" }));

        copy(&desktop, &session, "UTF8_STRING", "paid 👍").await;
        match (session.keyboard().type_text("é").await, desktop.has_old_xrdp()) {
            (typed, true) => _ = assert_refused(typed, ErrorCode::UntypableText, "would damage"),
            (typed, false) => _ = typed.unwrap(),
        }
        desktop.order(json!(["clear_notes"]));
        session.keyboard().press("ctrl+v").await.unwrap();
        desktop.expect("notes", json!({ "text": "paid 👍" }));
    }

    async fn a_copy_from_an_earlier_connection_can_be_read() {
        let desktop = Desktop::start(Server::Xrdp);
        let earlier = desktop.connect().await;
        copy(&desktop, &earlier, "UTF8_STRING", "announced to the first").await;
        earlier.close().await;
        let text = desktop.connect().await.clipboard().get().await.unwrap();
        assert_eq!(text.as_deref(), Some("announced to the first"));
    }

    async fn files_from_an_earlier_connection_are_neither_replaced_nor_called_absent() {
        let desktop = Desktop::start(Server::Xrdp);
        let earlier = desktop.connect().await;
        let uris = desktop.run(r#"printf total > export.csv; printf 'file://%s\r\n' "$PWD/export.csv""#);
        copy(&desktop, &earlier, "text/uri-list", &uris).await;
        earlier.close().await;
        let session = editing(&desktop, desktop.options()).await;
        assert_refused(session.keyboard().type_text("Müller").await, ErrorCode::UntypableText, "copied files");
        assert_eq!(desktop.run(&format!("{PASTE} -t text/uri-list")), uris);
        session.keyboard().type_text("next").await.unwrap();
        desktop.expect("notes", json!({ "text": "next" }));

        let save = || session.clipboard().get_files(desktop.local("inbox"));
        assert_refused(save().await, ErrorCode::Unsupported, "before the connection");
        copy(&desktop, &session, "text/uri-list", &uris).await;
        assert_eq!(save().await.unwrap(), [desktop.local("inbox/export.csv")]);
    }

    async fn an_older_copy_that_its_program_sends_late_is_put_back_too() {
        let desktop = Desktop::start(Server::Xrdp);
        desktop.connect().await.close().await;
        desktop.pipe("xclip -selection clipboard >/dev/null 2>&1", b"older than the connection");
        desktop.eventually("the copy", || desktop.try_pipe(PASTE, &[]).is_ok());
        desktop.run("pkill -STOP -u $UID xclip");
        let session = editing(&desktop, desktop.options()).await;
        desktop.order(json!(["freeze_at", "M", 3]));
        let typing = begin(session.keyboard().type_text("Müller"));
        desktop.expect("key_down", json!({ "key": "M" }));
        desktop.run("pkill -CONT -u $UID xclip");
        typing.await.unwrap().unwrap();
        desktop.expect("notes", json!({ "text": "Müller" }));
        assert_eq!(desktop.run(PASTE), "older than the connection");
    }

    async fn an_older_copy_that_comes_only_after_the_typing_is_put_back_then() {
        let desktop = Desktop::start(Server::Xrdp);
        let earlier = desktop.connect().await;
        copy(&desktop, &earlier, "UTF8_STRING", "announced to the first").await;
        earlier.close().await;
        desktop.run("pkill -STOP -u $UID xclip");
        let session = editing(&desktop, desktop.options()).await;
        session.keyboard().type_text("Müller").await.unwrap();
        desktop.expect("notes", json!({ "text": "Müller" }));
        desktop.run("pkill -CONT -u $UID xclip");
        desktop.eventually("the copy", || desktop.try_pipe(PASTE, &[]).is_ok_and(|text| text == b"announced to the first"));
    }

    async fn a_copy_whose_program_has_ended_does_not_hold_typing_up() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = editing(&desktop, desktop.options()).await;
        session.keyboard().type_text("Müller").await.unwrap();
        copy(&desktop, &session, "UTF8_STRING", "gone with its program").await;
        desktop.run("pkill -u $UID xclip");
        desktop.eventually("its end", || desktop.try_pipe(PASTE, &[]).is_err());
        let error = session.clipboard().get().timeout(seconds(1.0)).await.unwrap_err();
        assert!(error.code() == ErrorCode::Timeout && error.hint().unwrap().contains("ended"), "{error}");
        session.keyboard().type_text(" & Söhne").await.unwrap();
        desktop.expect("notes", json!({ "text": "Müller & Söhne" }));
        assert_eq!(session.clipboard().get().await.unwrap(), None);
    }

    async fn a_copy_whose_program_only_seems_to_have_ended_is_put_back() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = editing(&desktop, desktop.options()).await;
        session.keyboard().type_text("Müller").await.unwrap();
        copy(&desktop, &session, "UTF8_STRING", "the user's own").await;
        desktop.run("pkill -STOP -u $UID xclip");
        session.keyboard().type_text(" & Söhne").await.unwrap();
        desktop.expect("notes", json!({ "text": "Müller & Söhne" }));
        desktop.run("pkill -CONT -u $UID xclip");
        desktop.eventually("the copy", || desktop.try_pipe(PASTE, &[]).is_ok_and(|text| text == b"the user's own"));
    }

    async fn an_empty_clipboard_is_empty_again_after_the_typing() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = editing(&desktop, desktop.options()).await;
        session.keyboard().type_text("Müller & Söhne").await.unwrap();
        session.keyboard().press("ctrl+v").await.unwrap();
        session.keyboard().type_text(".").await.unwrap();
        desktop.expect("notes", json!({ "text": "Müller & Söhne." }));
        assert_eq!(session.clipboard().get().await.unwrap(), None);
    }

    async fn an_image_from_an_earlier_connection_is_put_back() {
        let desktop = Desktop::start(Server::Xrdp);
        let earlier = desktop.connect().await;
        let before = earlier.clipboard().status().await.unwrap().seq;
        desktop.order(json!(["copy_image", 33, 20]));
        earlier.clipboard().status().since(before).await.unwrap();
        earlier.close().await;
        let session = editing(&desktop, desktop.options()).await;
        session.keyboard().type_text("Müller").await.unwrap();
        desktop.expect("notes", json!({ "text": "Müller" }));
        let pasted = image::load_from_memory(&desktop.pipe(&format!("{PASTE} -t image/bmp"), &[])).unwrap();
        assert!(pasted.into_rgb8() == image::RgbImage::from_pixel(33, 20, image::Rgb([0x12, 0x34, 0x56])));
    }

    async fn the_clipboard_carries_a_text_whole_or_refuses_it() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        for (text, fits_old_xrdp) in [("é".repeat(16_379), true), ("é".repeat(20_000), false), ("e".repeat(20_000), true), ("👍".to_owned(), false)] {
            let set = session.clipboard().set(&text).await;
            if desktop.has_old_xrdp() && !fits_old_xrdp {
                assert_refused(set, ErrorCode::Unsupported, "xrdp 0.9");
            } else {
                set.unwrap();
                assert!(desktop.run(PASTE) == text, "{} bytes", text.len());
            }
        }
        copy(&desktop, &session, "UTF8_STRING", "paid 👍").await;
        let read = session.clipboard().get().await.map_err(|error| error.code());
        assert_eq!(read, if desktop.has_old_xrdp() { Err(ErrorCode::Unsupported) } else { Ok(Some("paid 👍".to_owned())) });
    }

    async fn a_server_that_keeps_our_clipboard_from_its_programs_is_not_believed() {
        let setup = Setup { settings: json!({ "security": { "RestrictInboundClipboard": "all" } }), ..Setup::default() };
        let desktop = Desktop::start_with(Server::Xrdp, setup);
        let session = editing(&desktop, desktop.options()).await;
        assert_eq!(session.clipboard().set("text").await.unwrap().delivery, Delivery::Delivered);
        assert!(desktop.try_pipe(PASTE, &[]).is_err());
        for text in ["Müller\n".to_owned(), "Müller".repeat(1500)] {
            assert_eq!(session.keyboard().type_text(text).await.unwrap_err().code(), ErrorCode::NotAllowed);
        }
        session.keyboard().type_text("next").await.unwrap();
        desktop.expect("notes", json!({ "text": "next" }));
    }

    async fn a_secret_that_a_field_shows_is_in_no_error() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = editing(&desktop, desktop.options().secret("pin", "Tr0ub4dor-Il1 horse")).await;
        session.keyboard().type_secret("pin").await.unwrap();
        session.locate("horse").find().await.unwrap();
        let error = session.locate("Troubadour-Ill house").find().timeout(seconds(0.0)).await.unwrap_err();
        let shown = format!("{:?}", error).replace("Troubadour-Ill house", "");
        assert!(shown.contains("[secret]") && !shown.contains("horse") && !shown.contains("4dor"), "{shown}");
    }
}
