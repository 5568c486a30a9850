//! One set of scenarios for every language. Each program connects through a proxy, starts its package's own agent, checks what it is told, and
//! prints the name of each scenario that it has passed. What reached the desktop is judged here.

use std::time::Duration;

use rdp_automation::ui::Role;
use rdp_automation::{Delivery, ErrorCode, Point, Rect};

use super::*;
use crate::outcomes::{assert_refused, begin, seconds};

const SCENARIOS: &str = "clipboard command file element scripting error cancel_in_mid_drag garbage_collection fork \
                         close_during_a_wait double_close frame_outlives_its_session";

/// Checks what a program has printed, and what it has done to the desktop.
pub(crate) fn judge(remote: &Remote, printed: &str) {
    assert!(printed.split_whitespace().collect::<Vec<_>>().join(" ").starts_with(SCENARIOS), "{printed}");
    judge_desktop(remote);
}

fn judge_desktop(remote: &Remote) {
    assert_eq!(remote.read("clipboard.txt").unwrap(), "Grüße".as_bytes());
    assert_eq!((remote.executions("marks"), remote.read("pushed").unwrap()), (1, vec![0, 255]));
    remote.expect("button-release", json!({ "x": 700, "y": 400 }));
    let facts = |kind, name: &str| json!(remote.events(kind).iter().map(|event| &event[name]).collect::<Vec<_>>());
    assert_eq!(
        [facts("clicked", "label"), facts("clicked", "customer")],
        [json!(["Post", "New invoice"]), json!(["Müller", "Müller"])]
    );
    // The drag was let go where it had begun, and before the click that followed it.
    assert_eq!([facts("button-press", "x"), facts("button-release", "x")], [json!([620, 700]), json!([620, 700])]);
    assert!(remote.held().is_empty());
}

async fn passes(program: &mut Command) {
    let remote = shown(form()).await;
    let [proxy, _] = crate::lab::proxies::start_proxies(&remote);
    let printed = run_on(&remote, program.env("RDP_TEST_PROXY", &proxy));
    let proxy_log = remote.run(&format!("cat {}.log", proxy.rsplit(':').next().unwrap()));
    assert!(proxy_log.contains(&format!("CONNECT 127.0.0.1:{}", remote.port)), "{proxy_log}");
    judge(&remote, &printed);
}

tests! {
    async fn packaged_c() {
        passes(&mut Installed::from_packages().under_valgrind(&source("tests/c/scenarios.c"))).await;
    }

    async fn packaged_python() {
        passes(Installed::from_packages().python().arg(source("bindings/python/tests/scenarios.py"))).await;
    }

    async fn packaged_node() {
        passes(&mut Installed::from_packages().node(&source("bindings/node/test/scenarios.js"))).await;
    }

    async fn packaged_go() {
        passes(&mut Installed::from_packages().go(&source("bindings/go/internal/scenarios/main.go"), &["-race"])).await;
    }

    async fn rust() {
        let remote = shown(form()).await;
        let session = remote.connect().await;
        session.agent().start().await.unwrap();
        session.clipboard().set("Grüße").await.unwrap();
        session.run("xclip -o -selection clipboard >clipboard.txt").await.unwrap();
        let result = session.run("echo ran >>marks; cat; exit 3").stdin("Grüße").await.unwrap();
        assert_eq!((result.exit_code, &*result.stdout), (Some(3), "Grüße"));
        std::fs::write(remote.local("out"), [0, 255]).unwrap();
        session.files().push(remote.local("out"), "pushed").await.unwrap();
        session.files().pull("pushed", remote.local("back")).await.unwrap();
        assert_eq!(std::fs::read(remote.local("back")).unwrap(), [0, 255]);
        assert_eq!(session.element("role=edit").index(0).fill("Müller").await.unwrap().delivery, Delivery::Verified);
        assert_eq!(session.element("Post").click().await.unwrap().element.unwrap().role, Role::Button);
        session.set_default_timeout(seconds(60.0)).await.unwrap();
        let booked = session.element("~Booked*");
        let notes = session.element("role=text Notes");
        let first = session.wait_for_any([("posted", &booked), ("refused", &session.element("Period closed"))]).await.unwrap();
        assert!(first.name == "posted" && booked.is_visible().await.unwrap());
        session.target("Post").expect().text("Post").await.unwrap();
        session.element("Details").near(&notes).within(session.window_by(Default::default())).expect().count(1).await.unwrap();
        assert_refused(booked.expect().count(0).timeout(seconds(0.0)).await, ErrorCode::ExpectationFailed, "waiting for");
        let popup = session.on_popup(&booked, session.element("New invoice")).times(1).await.unwrap();
        notes.hover().await.unwrap();
        assert_eq!(session.remove_popup(popup.name).await.unwrap().dismissed, 1);
        notes.click().offset((0, 30)).await.unwrap();
        notes.drag_to(&booked).await.unwrap();
        assert_refused(session.element("Details").click().await, ErrorCode::AmbiguousTarget, "2 elements");

        let path = vec![Point::from((620, 120)), Point::from((940, 440))];
        let drag = begin(session.mouse().drag(path).duration(seconds(100.0)).timeout(seconds(200.0)));
        remote.expect("button-press", json!({ "x": 620 }));
        drag.abort();
        session.mouse().click(700, 400).await.unwrap();
        let frame = session.frame().unwrap();
        (0..100).for_each(|_| drop((session.clone(), session.frame())));
        succeed(&mut Command::new("true"));

        let wait = begin(session.wait_for_change().region(Rect::new(0, 0, 5, 5)).timeout(Duration::MAX));
        session.close().await;
        assert_eq!(wait.await.unwrap().unwrap_err().code(), ErrorCode::NotConnected);
        session.close().await;
        drop(session);
        assert_eq!(frame.pixels()[(300 * 1280 + 800) * 4..][..4], [0x7f, 0x96, 0xb2, 0xff]);
        judge_desktop(&remote);
    }
}
