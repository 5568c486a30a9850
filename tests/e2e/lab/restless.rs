//! Locators on a window that will not hold still, judged by what that window received.

use rdp_automation::agent::Platform;
use rdp_automation::ui::{ElementState, FoundBy, Role};
use rdp_automation::{ConnectOptions, Delivery, ErrorCode, Session};
use rdp_tests::{Desktop, Remote, Server, Setup};
use serde_json::json;

use crate::outcomes::{assert_refused, begin, seconds};

const PROGRAM: &str = "env -u NO_AT_BRIDGE python3 /opt/lab/restless.py";

async fn connect(desktop: &Desktop, options: ConnectOptions) -> Session {
    let session = desktop.connect_with(options.default_timeout(seconds(60.0))).await;
    desktop.expect("ready", json!({}));
    session.locate("Company").find().await.unwrap();
    session
}

async fn restless() -> (Desktop, Session) {
    let desktop = Desktop::start_with(Server::Xrdp, Setup { program: PROGRAM, ..Setup::default() });
    let session = connect(&desktop, desktop.options()).await;
    (desktop, session)
}

async fn with_agent() -> (Remote, Session) {
    let remote = Remote::with(Platform::Linux, Setup { program: PROGRAM, ..Setup::default() });
    let session = connect(&remote, remote.options()).await;
    remote.preinstall("");
    session.agent().start().launch(false).await.unwrap();
    session.element("Approve").find().await.unwrap();
    (remote, session)
}

fn labels(desktop: &Desktop, kind: &str) -> Vec<String> {
    desktop.events(kind).iter().map(|event| event["label"].as_str().unwrap().to_owned()).collect()
}

tests! {
    async fn an_amount_is_not_found_without_its_sign() {
        let (_desktop, session) = restless().await;
        assert_eq!(session.locate("1,250.00").all().await.unwrap(), [], "{}", session.read_text().await.unwrap());
        assert_eq!(session.locate("*1,250.00*").glob().all().await.unwrap().len(), 6);
    }

    async fn a_text_on_a_filling_progress_bar_goes_only_when_it_is_replaced() {
        let (desktop, session) = restless().await;
        let importing = session.locate("Importing records");
        let going = begin(importing.wait_until_gone().timeout(seconds(600.0)));
        for percent in (30..63).step_by(3).chain(63..68) {
            let before = session.frame().unwrap().seq();
            desktop.order(json!(["fill_to", percent]));
            session.wait_for_change().since(before).timeout(seconds(60.0)).await.unwrap();
            // This call never saw the text whole, and the bar stands still for longer than a text has to stay away.
            assert_refused(importing.wait_until_gone().timeout(seconds(1.0)).await, ErrorCode::Timeout, "to go");
            assert!(!going.is_finished() && importing.is_visible().await.unwrap(), "at {percent}%");
        }
        desktop.order(json!(["finish_import"]));
        going.await.unwrap().unwrap();
    }

    async fn a_blinking_label_goes_only_for_good_and_never_by_a_misspelt_anchor() {
        let (remote, session) = with_agent().await;
        let misspelt = session.element("Saving").near("Ordr 1").wait_until_gone().timeout(seconds(0.5)).await;
        assert_refused(misspelt, ErrorCode::ElementNotFound, "Ordr 1");
        remote.order(json!(["blink", 8, 300]));
        let saved = async |waiting: tokio::task::JoinHandle<rdp_automation::Result<()>>| {
            waiting.await.unwrap().unwrap();
            remote.events("saved").len()
        };
        let by_text = saved(begin(session.locate("Saving").wait_until_gone()));
        let by_tree = saved(begin(session.element("Saving").near("Order 1").wait_until_gone()));
        assert_eq!(tokio::join!(by_text, by_tree), (1, 1));
    }

    async fn a_disabled_button_is_waited_for_in_any_case() {
        let (remote, session) = with_agent().await;
        let approve = session.target("approve");
        assert_refused(approve.click().timeout(seconds(1.0)).await, ErrorCode::ElementNotReady, "is disabled");
        assert_refused(approve.expect().state(ElementState::Enabled).timeout(seconds(0.0)).await, ErrorCode::ExpectationFailed, "disabled");
        let clicking = begin(approve.click());
        remote.order(json!(["enable"]));
        assert_eq!(clicking.await.unwrap().unwrap().target.found_by, FoundBy::Tree);
        remote.expect("clicked", json!({ "label": "Approve" }));
    }

    async fn a_list_that_sorts_itself_never_gives_a_wrong_row_as_a_success() {
        let (desktop, session) = restless().await;
        desktop.keep_cores_busy();
        for period in [150, 700] {
            desktop.order(json!(["sort_every", period]));
            session.wait_for_change().timeout(seconds(60.0)).await.unwrap();
            for _ in 0..15 {
                let before = labels(&desktop, "pressed").len();
                match session.locate("Coastal").click().timeout(seconds(1.5)).await {
                    Err(error) if error.is_safe_to_retry() => continue,
                    outcome => {
                        desktop.eventually("the press", || labels(&desktop, "pressed").len() > before);
                        let is_owned_up = outcome.is_err_and(|error| error.delivery() == Delivery::Uncertain);
                        assert!(is_owned_up || labels(&desktop, "pressed")[before] == "Coastal", "every {period} ms");
                    }
                }
            }
        }
        desktop.order(json!(["sort_every", 0]));
        session.wait_until_stable().quiet(seconds(1.0)).timeout(seconds(60.0)).await.unwrap();
        session.locate("Coastal").click().await.unwrap();
        desktop.expect("clicked", json!({ "label": "Coastal" }));
    }

    async fn a_changed_digit_is_no_caret() {
        let (desktop, session) = restless().await;
        let mut measured = session.wait_until_stable().timeout(seconds(60.0)).await.unwrap().seq();
        for digit in ["8", "9", "8", "6", "5", "6"] {
            desktop.order(json!(["show_digit", digit]));
            let now = session.wait_for_change().since(measured).timeout(seconds(60.0)).await.unwrap().seq();
            assert_refused(session.click_at(64, 409).since(measured).await, ErrorCode::TargetChanged, "has changed");
            measured = now;
        }
    }

    async fn the_pointer_hovers_drags_and_clicks_beside_by_pixels_and_by_the_tree() {
        let (remote, session) = with_agent().await;
        let tooltip = session.locate("Mails the invoice");
        session.locate("Send").hover().await.unwrap();
        tooltip.expect().await.unwrap();
        session.locate("Report").drag_to(session.element("Archive")).await.unwrap();
        remote.eventually("the drop", || remote.events("dropped").len() == 1);
        tooltip.expect().count(0).await.unwrap();

        session.element("Send").hover().await.unwrap();
        tooltip.expect().await.unwrap();
        session.element("Report").drag_to(session.locate("Archive")).await.unwrap();
        remote.eventually("the drop", || remote.events("dropped").len() == 2);

        session.locate("Company").click().offset((190, 0)).await.unwrap();
        session.keyboard().type_text("Alpine").await.unwrap();
        remote.expect("company", json!({ "text": "Alpine" }));
        session.element("Order 1").click().offset((410, -290)).await.unwrap();
        remote.expect("clicked", json!({ "label": "Alpine" }));
        assert_eq!(labels(&remote, "pressed"), ["Alpine"]);
    }

    async fn a_button_within_a_dialog_is_not_the_one_behind_it() {
        let (remote, session) = with_agent().await;
        let dialog = session.target("Notice").role(Role::Window);
        for round in 1..=2 {
            let answer = begin(session.wait_for_any([("asked", &dialog)]).or("refused", session.locate("Period closed")));
            remote.order(json!(["dialog", "Mail it now?", "Send"]));
            assert_eq!(answer.await.unwrap().unwrap().name, "asked");
            assert_refused(session.element("Send").click().await, ErrorCode::AmbiguousTarget, "2 elements");
            match round {
                1 => _ = session.element("Send").within(&dialog).click().await.unwrap(),
                _ => _ = session.locate("Send").within(session.window("Notice")).click().await.unwrap(),
            }
            dialog.wait_until_gone().await.unwrap();
            assert_eq!((remote.events("answered").len(), labels(&remote, "clicked").len()), (round, 0));
        }
    }

    async fn a_pop_up_is_dismissed_before_typing_and_during_a_wait_and_the_trace_shows_it() {
        let desktop = Desktop::start_with(Server::Xrdp, Setup { program: PROGRAM, ..Setup::default() });
        let session = connect(&desktop, desktop.options().trace(desktop.local("trace"))).await;
        session.locate("Company").click().offset((190, 0)).await.unwrap();
        let tip = session.locate("Tip of the Day");
        desktop.order(json!(["dialog", "Tip of the Day", "Dismiss"]));
        tip.find().await.unwrap();

        let popup = session.on_popup(&tip, session.locate("Dismiss")).times(2).await.unwrap();
        session.keyboard().type_text("Alpine").await.unwrap();
        desktop.expect("company", json!({ "text": "Alpine" }));
        let waiting = begin(session.locate("Imported records").find());
        desktop.order(json!(["dialog", "Tip of the Day", "Dismiss"]));
        desktop.eventually("the second dismissal", || desktop.events("answered").len() == 2);
        desktop.order(json!(["finish_import"]));
        waiting.await.unwrap().unwrap();

        desktop.order(json!(["dialog", "Tip of the Day", "Dismiss"]));
        tip.find().await.unwrap();
        assert_eq!((session.remove_popup(popup.name).await.unwrap().dismissed, desktop.events("answered").len()), (2, 2));
        let trace = std::fs::read_to_string(desktop.local("trace/trace.jsonl")).unwrap();
        assert_eq!(trace.matches(r#""operation":"popup.dismiss""#).count(), 2);
    }
}
