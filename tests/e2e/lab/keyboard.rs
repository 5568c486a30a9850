use std::time::Duration;

use rdp_automation::{ErrorCode, Session, TypingMethod};
use rdp_tests::{Desktop, Server};
use serde_json::json;

async fn editing(desktop: &Desktop, layout: &str) -> Session {
    let session = desktop
        .connect_with(desktop.options().keyboard_layout(layout).secret("pin", "S3cr€t").secret("ascii", "pa55!"))
        .await;
    if desktop.server == Server::Shadow {
        desktop.run(&format!("setxkbmap {}", layout.replace("uk", "gb")));
    }
    desktop.order(json!(["focus", "notes"]));
    session
}

fn printable_ascii() -> String {
    (' '..='~').collect()
}

/// Types with nothing but the layout's keys.
async fn layout_types(server: Server, layout: &str, text: &str) {
    let desktop = Desktop::start(server);
    let session = editing(&desktop, layout).await;
    assert_eq!(session.keyboard().type_text(text).await.unwrap().method, TypingMethod::Keys);
    desktop.expect("notes", json!({ "text": text }));
    desktop.eventually("every key to be up", || desktop.held().is_empty());
}

on_both_servers! {
    async fn us_layout(server) {
        layout_types(server, "us", &format!("{}\n\tend", printable_ascii().repeat(11))).await;
    }

    async fn uk_layout(server) {
        layout_types(server, "uk", &(printable_ascii() + "£€¬")).await;
    }

    async fn german_layout(server) {
        layout_types(server, "de", &(printable_ascii() + r"@\{}€zyê^äöüÄÖÜß§°²³µáÉìÔý")).await;
    }

    async fn french_layout(server) {
        layout_types(server, "fr", &(printable_ascii() + "éèçàù°£¤µ§²€âÊïÜÿ")).await;
    }

    async fn spanish_layout(server) {
        layout_types(server, "es", &(printable_ascii() + "ñÑçÇ¡¿ºª·¬€áÉüòî")).await;
    }

    async fn russian_layout(server) {
        layout_types(server, "ru", &format!("{}ёЁ №1234567890!\";%:?*()-_=+\\/.,", ('А'..='я').collect::<String>())).await;
    }

    async fn chords_imply_shift_and_take_other_tools_names(server) {
        let desktop = Desktop::start(server);
        let session = editing(&desktop, "us").await;
        session.keyboard().send("A ! + KeyB Digit1 minus Return space BackSpace").await.unwrap();
        desktop.expect("notes", json!({ "text": "A!+b1-\n" }));
        for (chord, key, modifiers) in [
            ("ctrl+c", "c", json!(["ctrl"])),
            ("ctrl++", "plus", json!(["shift", "ctrl"])),
            ("Control_L+Page_Down", "Page_Down", json!(["ctrl"])),
            ("Meta+ArrowUp", "Up", json!(["win"])),
            ("F12", "F12", json!([])),
            ("KP_Enter", "KP_Enter", json!([])),
        ] {
            session.keyboard().press(chord).await.unwrap();
            desktop.expect("key_down", json!({ "key": key, "modifiers": modifiers }));
        }
    }

    async fn lock_keys_and_held_keys_do_not_alter_text(server) {
        let desktop = Desktop::start(server);
        let session = editing(&desktop, "us").await;
        session.keyboard().press("capslock").await.unwrap();
        session.keyboard().down("shift").await.unwrap();
        session.keyboard().type_text("aB1").await.unwrap();
        desktop.expect("notes", json!({ "text": "aB1" }));
        desktop.eventually("shift to be down again", || desktop.held().len() == 1);
        session.keyboard().release_all().await.unwrap();
        session.keyboard().send("c capslock").await.unwrap();
        desktop.expect("notes", json!({ "text": "aB1C" }));

        // Once with Num Lock on and once with it off, whichever it was at first.
        session.keyboard().send("left left x numlock left y").await.unwrap();
        desktop.expect("notes", json!({ "text": "aByx1C" }));
    }

    async fn a_bad_chord_presses_nothing_and_a_cancelled_one_lets_go(server) {
        let desktop = Desktop::start(server);
        let session = editing(&desktop, "us").await;
        for keys in ["ctrl+nosuchkey", "a b ctrl+nosuchkey"] {
            let error = session.keyboard().send(keys).await.unwrap_err();
            assert!(error.is_safe_to_retry() && error.message().contains("nosuchkey"), "{error}");
        }
        assert_eq!(session.keyboard().type_text("a\u{7}").await.unwrap_err().code(), ErrorCode::UntypableText);
        let too_slow = session.keyboard().type_text("abc").delay(Duration::from_secs(20)).await.unwrap_err();
        assert_eq!(too_slow.code(), ErrorCode::InvalidRequest);

        let holding = tokio::spawn(session.keyboard().press("ctrl+shift").hold(Duration::from_secs(25)).into_future());
        desktop.eventually("the chord to be down", || desktop.held().len() == 2);
        assert!(desktop.events("notes").is_empty() && desktop.events("key_up").iter().all(|event| event["key"] == "Num_Lock"));
        // Looking does not wait behind input.
        session.screenshot().timeout(Duration::from_secs(10)).await.unwrap();
        holding.abort();
        desktop.eventually("the chord to be released", || desktop.held().is_empty());
    }

    async fn paced_gestures_of_two_callers_never_interleave(server) {
        let desktop = Desktop::start(server);
        let session = editing(&desktop, "us").await;
        let pause = Duration::from_millis(60);
        let typed = session.keyboard().type_text("aaaaa").delay(pause);
        let sent = session.keyboard().send("b b b b b").interval(pause);
        tokio::try_join!(biased; typed.into_future(), sent.into_future()).unwrap();
        desktop.expect("notes", json!({ "text": "aaaaabbbbb" }));
        let times = desktop.events("key_down").iter().filter(|event| event["key"] != "Num_Lock").map(|event| event["time"].as_u64().unwrap()).collect::<Vec<_>>();
        assert!(times[4] - times[0] >= 120 && times[9] - times[5] >= 120, "{times:?}");
    }

    async fn a_secret_is_typed_but_never_pasted_or_shown(server) {
        let desktop = Desktop::start(server);
        let session = editing(&desktop, "us").await;
        let error = session.keyboard().type_secret("pin").await.unwrap_err();
        assert!(error.code() == ErrorCode::UntypableText && !format!("{error:?}").contains('€'), "{error}");
        assert!(!format!("{:?}", session.keyboard().type_secret("pa55!").await.unwrap_err()).contains("pa55"));
        session.keyboard().type_secret("ascii").await.unwrap();
        desktop.expect("notes", json!({ "text": "pa55!" }));
    }

    async fn without_a_clipboard_foreign_text_is_refused_whole(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect_with(desktop.options().clipboard(server == Server::Shadow)).await;
        desktop.order(json!(["focus", "notes"]));
        let error = session.keyboard().type_text("ok\té日本😀").await.unwrap_err();
        assert_eq!((error.code(), &error.details()["characters"]), (ErrorCode::UntypableText, &json!("é日本😀")), "{error}");
        assert_eq!(session.clipboard().get().await.unwrap_err().code(), ErrorCode::Unsupported);
        session.keyboard().type_text(".").await.unwrap();
        desktop.expect("notes", json!({ "text": "." }));
    }
}

tests! {
    async fn text_straight_after_caps_lock_is_not_altered() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = editing(&desktop, "us").await;
        for round in 0..60 {
            // The fault that this guards against depends on the number of events in between.
            session.keyboard().press("capslock").await.unwrap();
            for _ in 0..round % 3 {
                session.mouse().move_to(700 + round, 300).await.unwrap();
            }
            session.keyboard().type_text("aB").await.unwrap();
        }
        desktop.expect("notes", json!({ "text": "aB".repeat(60) }));
    }

    async fn caps_lock_that_was_set_on_the_far_side_does_not_alter_text() {
        let desktop = Desktop::start(Server::Xrdp);
        editing(&desktop, "us").await.keyboard().send("capslock a").await.unwrap();
        desktop.expect("notes", json!({ "text": "A" }));
        editing(&desktop, "us").await.keyboard().type_text("bC").await.unwrap();
        desktop.expect("notes", json!({ "text": "AbC" }));
    }
}
