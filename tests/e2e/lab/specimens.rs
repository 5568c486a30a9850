//! What is hard to read, as GTK draws it.

use std::time::Duration;

use rdp_automation::{ErrorCode, Session};
use rdp_tests::{Ctl, Desktop, Server, Setup};
use serde_json::{Value, json};

pub(super) const FONTS: [&str; 5] =
    ["DejaVu Sans 9", "Liberation Sans 9", "Liberation Serif 11", "Liberation Mono 9", "DejaVu Sans Mono 9"];

fn desktop() -> Desktop {
    Desktop::start_with(Server::Xrdp, Setup { program: "python3 /opt/lab/specimens.py", ..Setup::default() })
}

pub(super) async fn open() -> (Desktop, Session) {
    let desktop = desktop();
    let session = desktop.connect().await;
    desktop.expect("ready", json!({}));
    (desktop, session)
}

pub(super) async fn show(desktop: &Desktop, session: &Session, order: Value) {
    let before = session.frame().unwrap().seq();
    desktop.order(order);
    session.wait_for_change().since(before).await.unwrap();
    session.wait_until_stable().await.unwrap();
}

pub(super) async fn lines(session: &Session) -> Vec<String> {
    session.read_lines().await.unwrap().into_iter().map(|line| line.text).collect()
}

tests! {
    async fn a_fresh_install_clicks_russian_greek_and_english_without_any_download() {
        let desktop = desktop();
        let mut ctl = Ctl::of(&desktop);
        ctl.set("RDP_MODELS_DIR", "");
        ctl.set("RDP_MODELS_CACHE", ctl.path("cache").display());
        ctl.set("RDP_MODELS_URL", "http://127.0.0.1:1");
        ctl.data("connect");
        desktop.expect("ready", json!({}));
        let labels = ["Провести", "Post", "Λογαριασμός", "Tổng cộng", "Документы"];
        desktop.order(json!(["buttons", "DejaVu Sans 9", ([&labels[..], &["保存文件"]].concat())]));
        for label in labels {
            ctl.data(&format!("locate '{label}' --exact --click"));
            desktop.expect("clicked", json!({ "label": label }));
        }
        assert!(!ctl.path("cache").exists());

        // Chinese needs its pack. Without that it is unread, which is neither garbage nor absent.
        assert_eq!(ctl.data("read-text")["text"], json!(labels.join("\n") + "\n\u{fffd}\u{fffd}\u{fffd}\u{fffd}"));
        assert_eq!(ctl.envelope("text wait-until-gone 保存文件").1["error"]["code"], "models_unavailable");
    }

    async fn chinese_goes_to_its_pack_beside_russian() {
        let (desktop, session) = open().await;
        show(&desktop, &session, json!(["buttons", "DejaVu Sans 10", ["Провести", "保存文件", "Post"]])).await;
        assert_eq!(lines(&session).await, ["Провести", "保存文件", "Post"]);
        session.locate("保存").click().await.unwrap();
        desktop.expect("clicked", json!({ "label": "保存文件" }));
    }

    async fn a_code_is_never_taken_for_its_near_twin() {
        let (desktop, session) = open().await;
        let twins = [("PO2931", "P02931"), ("2931O7", "293107"), ("Al1705", "A11705"), ("Burn", "Bum")];
        let mut found = 0;
        for font in FONTS {
            for (shown, wanted) in [twins, twins.map(|(one, other)| (other, one))].map(|pairs| (pairs.map(|pair| pair.0), pairs.map(|pair| pair.1))) {
                show(&desktop, &session, json!(["buttons", font, shown])).await;
                for twin in wanted {
                    let refusal = session.locate(twin).exact().click().timeout(Duration::ZERO).await.expect_err(&format!("{twin} in {font}"));
                    assert!(matches!(refusal.code(), ErrorCode::TextNotFound | ErrorCode::AmbiguousTarget), "{refusal}");
                }
                for text in shown {
                    // What is there is found, or else refused. It is never said to be absent.
                    match session.locate(text).exact().all().await {
                        Ok(all) => assert_eq!(all.len(), 1, "{text} in {font}: {:?}", lines(&session).await),
                        Err(refusal) => {
                            assert_eq!(refusal.code(), ErrorCode::AmbiguousTarget, "{refusal}");
                            println!("{text} in {font} is refused: {}", refusal.details()["candidates"]);
                            continue;
                        }
                    }
                    found += 1;
                }
            }
        }
        println!("{found} of 40 twins were told apart");
        assert!(found >= 35 && desktop.events("clicked").is_empty(), "{found}");
    }

    async fn plain_numbers_are_found_beside_a_date_and_their_twins_are_not() {
        let (desktop, session) = open().await;
        let numbers = ["1042", "293107", "40518", "730926", "8805", "650231", "P02931", "90764"];
        for font in FONTS {
            show(&desktop, &session, json!(["buttons", font, ([&numbers[..], &["58O3", "4771O2", "20.05.2026"]].concat())])).await;
            for number in numbers {
                assert_eq!(session.locate(number).exact().all().await.expect(font).len(), 1, "{number} in {font}");
            }
            for twin in ["5803", "477102"] {
                assert!(session.locate(twin).exact().find().timeout(Duration::ZERO).await.is_err(), "{twin} in {font}");
            }
        }
    }

    async fn lone_digits_and_tight_rows_are_all_read() {
        let (desktop, session) = open().await;
        let digits = (0..24).map(|row| (row * 7 % 10).to_string()).collect::<Vec<_>>();
        let tight = ["Payroll", "Quarterly report", "Judy Page", "1,250.00", "Typography", "Billing", "INV-1077"];
        for font in ["DejaVu Sans 9", "Liberation Sans 9"] {
            show(&desktop, &session, json!(["dark_list", font, digits, 22])).await;
            assert_eq!(lines(&session).await, digits, "{font}");
            show(&desktop, &session, json!(["dark_list", font, tight, 13])).await;
            assert_eq!(lines(&session).await, tight, "{font}");
        }
    }

    async fn underlines_and_squiggles_change_nothing_and_controls_give_no_text() {
        let (desktop, session) = open().await;
        let squiggled = |word: &str| format!("<span underline='error' underline_color='red'>{word}</span>");
        let names = format!("{} &amp; {}", squiggled("Müller"), squiggled("Söhne"));
        for font in ["DejaVu Sans 9", "Liberation Sans 10"] {
            show(&desktop, &session, json!(["markup", font, ["ZCL_ABAPGIT_OBJECT", "Page Set<u>u</u>p", "Save As...", names]])).await;
            assert_eq!(lines(&session).await, ["ZCL_ABAPGIT_OBJECT", "Page Setup", "Save As...", "Müller & Söhne"], "{font}");
            show(&desktop, &session, json!(["controls", font])).await;
            assert_eq!(lines(&session).await, ["Local Disk", "42 GB free"], "{font}");
        }
    }
}
