//! The rest of the library on the same stages, so that a run against a host tries that too.

use super::*;

on_stages! {
    async fn input_clipboard_commands_and_text_reach_the_form(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        let field = session.element("Customer").find().await.unwrap().bounds.unwrap().center();
        session.mouse().click(field.x, field.y).await.unwrap();
        session.element("Customer").wait_for(ElementState::Focused).await.unwrap();
        session.keyboard().type_text("Ab 1").await.unwrap();
        stage.expect("customer", "Ab 1").await;
        session.keyboard().paste("Grüße").await.unwrap();
        stage.expect("customer", "Ab 1Grüße").await;
        let shell = if stage.is_wine() { Some(rdp_automation::agent::Shell::Cmd) } else { None };
        assert_eq!(session.run("echo here").shell(shell).await.unwrap().stdout.trim(), "here");
    }

    async fn a_target_is_found_in_the_tree_or_else_by_reading(stage) {
        use rdp_automation::ui::FoundBy;
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        let post = session.target("Post").click().await.unwrap();
        assert_eq!((post.target.found_by, post.method), (FoundBy::Tree, stage.pick(ActionMethod::Pattern, ActionMethod::Message)));
        let stamp = session.target("Stamp").window("Office").click().timeout(seconds(30.0)).await.unwrap();
        assert_eq!((stamp.target.found_by, stamp.method), (FoundBy::Ocr, ActionMethod::Input));
        stage.expect("clicked", "Stamp").await;

        // OCR could read it, and would click it in vain.
        assert_refused(session.target("Approve").click().timeout(seconds(0.3)).await, ErrorCode::ElementNotReady, "disabled");
        assert_refused(session.target("Details").click().await, ErrorCode::AmbiguousTarget, "2 elements");
        assert_refused(session.target("Absent").find().timeout(seconds(0.0)).await, ErrorCode::TextNotFound, "Absent");
        assert_eq!(stage.clicks().await, ["Post", "Stamp"]);
        session.agent().stop().await.unwrap();
        assert_eq!(session.target("Stamp").find().await.unwrap().found_by, FoundBy::Ocr);
    }
}
