use std::time::Duration;

use rdp_automation::models::Pack;
use rdp_automation::{ErrorCode, Rect};
use rdp_tests::{Desktop, Server, Setup};
use serde_json::json;

const LONG: Duration = Duration::from_secs(60);

on_both_servers! {
    async fn a_click_on_text_is_strict(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        for query in ["Post", "Details"] {
            let error = session.locate(query).click().await.unwrap_err();
            assert_eq!((error.code(), error.details()["candidates"].as_array().unwrap().len()), (ErrorCode::AmbiguousTarget, 2));
        }
        let missing = session.locate("New invoices").click().timeout(Duration::ZERO).await.unwrap_err();
        assert_eq!((missing.code(), &missing.details()["nearest"][0]["text"]), (ErrorCode::TextNotFound, &json!("New invoice")));
        assert!(missing.is_safe_to_retry());
        let beyond = session.locate("Details").index(2).click().timeout(Duration::ZERO).await.unwrap_err();
        assert_eq!(beyond.code(), ErrorCode::TextNotFound);
        let unread = session.locate("확인").click().await.unwrap_err();
        assert_eq!((unread.code(), &unread.details()["pack"]), (ErrorCode::ModelsUnavailable, &json!("korean")));
        let misread = session.locate("Post").near("확인").pack(Pack::Standard).all().await.unwrap_err();
        assert_eq!((misread.code(), &misread.details()["pack"]), (ErrorCode::Unsupported, &json!("korean")));
        assert_eq!(session.locate("حفظ").wait_until_gone().await.unwrap_err().code(), ErrorCode::Unsupported);

        session.locate("details").index(1).click().await.unwrap();
        desktop.expect("clicked", json!({ "label": "Details", "y": 220 }));
        session.locate("Details").region(Rect::new(440, 140, 150, 60)).click().await.unwrap();
        desktop.expect("clicked", json!({ "label": "Details", "y": 150 }));
        let clicked = session.locate("close").click().await.unwrap().target;
        desktop.expect("clicked", json!({ "label": "Post and close" }));
        assert!(clicked.text == "close" && clicked.line == "Post and close" && clicked.x > 245 && clicked.confidence > 0.5, "{clicked:?}");
        assert_eq!(desktop.events("clicked").len(), 3);
    }

    async fn text_that_appears_late_is_waited_for(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        assert!(session.locate("1 250,00").all().await.unwrap().is_empty());
        let waiting = tokio::spawn(session.locate("Total 1 250,00").find().timeout(LONG).into_future());
        desktop.order(json!(["say", "Total 2 250,00"]));
        session.locate("2 250,00").find().timeout(LONG).await.unwrap();
        assert!(!waiting.is_finished());
        desktop.order(json!(["say", "Total 1 250,00"]));
        assert!(Rect::new(40, 485, 120, 25).contains(waiting.await.unwrap().unwrap().center()));
    }

    async fn a_button_that_moves_after_it_was_found_is_clicked_where_it_is_now(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        let post = session.locate("Post").exact();
        post.find().await.unwrap();
        // Another caller's long gesture holds the click back, after the look, while the buttons trade places.
        let holding = tokio::spawn(session.keyboard().press("shift").hold(Duration::from_secs(3)).into_future());
        desktop.expect("key_down", json!({ "key": "Shift_L" }));
        let clicking = tokio::spawn(post.click().timeout(LONG).into_future());
        tokio::time::sleep(Duration::from_millis(300)).await;
        desktop.order(json!(["swap", "Post", "New invoice"]));
        holding.await.unwrap().unwrap();
        assert!(clicking.await.unwrap().unwrap().target.y < 130);
        desktop.expect("clicked", json!({ "label": "Post" }));
        assert_eq!(desktop.events("clicked").len(), 1);
    }

    async fn a_second_match_that_appears_after_the_look_stops_the_click(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        session.locate("New invoice").find().await.unwrap();
        let holding = tokio::spawn(session.keyboard().press("shift").hold(Duration::from_secs(3)).into_future());
        desktop.expect("key_down", json!({ "key": "Shift_L" }));
        let clicking = tokio::spawn(session.locate("New invoice").click().into_future());
        tokio::time::sleep(Duration::from_millis(300)).await;
        desktop.order(json!(["say", "New invoice"]));
        holding.await.unwrap().unwrap();
        assert_eq!(clicking.await.unwrap().unwrap_err().code(), ErrorCode::AmbiguousTarget);
        assert!(desktop.events("clicked").is_empty());
    }

    async fn movement_elsewhere_does_not_stop_a_click(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        desktop.order(json!(["blink"]));
        desktop.order(json!(["creep", 2000]));
        session.locate("Post").exact().click().await.unwrap();
        desktop.expect("clicked", json!({ "label": "Post" }));
    }
}

tests! {
    async fn a_stock_shadow_server_is_readable_and_says_whether_it_is_exact() {
        let desktop = Desktop::start_with(Server::Shadow, Setup { settings: json!({ "arguments": [] }), ..Setup::default() });
        let session = desktop.connect().await;
        let frame = session.frame().unwrap();
        let screen = desktop.screen();
        let error = frame.pixels().iter().zip(screen.iter()).map(|(a, b)| usize::from(a.abs_diff(*b))).sum::<usize>();
        assert!(error < screen.len(), "the picture is garbled");
        assert_eq!(session.info().exact_frames, error == 0);
        session.locate("Post").exact().click().await.unwrap();
        desktop.expect("clicked", json!({ "label": "Post" }));
    }
}
