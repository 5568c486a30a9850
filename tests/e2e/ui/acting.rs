//! Actions on elements.

use rdp_automation::{Button, Direction};

use super::*;

on_stages! {
    async fn fields_and_choices_are_set_and_read_back_without_the_pointer(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        let pointer = session.mouse().pointer().await.unwrap().position;
        let filled = assert_verified(session.element("Customer").fill("Müller & Söhne 日本").await);
        assert_ne!(filled.method, ActionMethod::Input);
        assert_verified(session.element("Customer").type_text(" ß!").await);
        stage.expect("customer", "Müller & Söhne 日本 ß!").await;
        assert_verified(session.element("Customer").clear().await);
        stage.expect("customer", "").await;
        let long = "zwölf Wörter\n".repeat(1000);
        assert_verified(session.element("Notes").fill(&long).await);
        assert_eq!(session.element("Notes").text().await.unwrap().replace('\r', ""), long);
        assert_verified(session.element("Amount").fill("42").await);
        stage.expect("amount", "42").await;

        let secret = session.element("PIN").fill_secret("pin").await.unwrap();
        let shown = assert_verified(session.element("Customer").fill_secret("pin").await);
        assert!(secret.delivery == Delivery::Delivered && !format!("{secret:?}{shown:?}").contains(rdp_tests::PIN));
        stage.expect("pin", rdp_tests::PIN).await;

        let urgent = session.element("Urgent");
        assert_verified(urgent.check().await);
        assert_eq!(assert_verified(urgent.check().await).method, ActionMethod::None);
        assert!(assert_verified(urgent.toggle().await).element.unwrap().is(ElementState::Unchecked));
        assert_verified(urgent.click().await);
        assert_verified(urgent.uncheck().await);
        assert_verified(session.element("Card").select().await);
        assert_verified(session.element("Currency").select_item("Złoty").await);
        assert_verified(session.element("Colours").select_item("Colour 33").await);
        assert_verified(session.element("Notes").focus().await);
        stage.order("focus").await;
        for (kind, detail) in [("payment", "Card"), ("currency", "Złoty"), ("colour", "33"), ("focus", "1")] {
            stage.expect(kind, detail).await;
        }
        assert_eq!(stage.events("urgent").await, ["1", "0", "1", "0"]);
        assert_eq!(session.ui().focused().await.unwrap().unwrap().name, "Notes:");
        assert_verified(session.element("Currency").expand().await);
        assert_verified(session.element("Currency").collapse().await);
        assert_eq!(session.mouse().pointer().await.unwrap().position, pointer);
    }

    async fn a_text_that_cannot_be_typed_leaves_the_field_as_it_was(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        assert_verified(session.element("Customer").fill("kept").await);
        assert_refused(session.element("Customer").fill("bell\u{7}").input(RealInput::Only).await, ErrorCode::UntypableText, "cannot be typed");
        assert_verified(session.element("Customer").type_text("!").input(RealInput::Only).await);
        stage.expect("customer", "kept!").await;
    }

    async fn what_cannot_be_done_or_did_not_work_is_an_error(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        assert_refused(session.element("Number").fill("x").await, ErrorCode::ActionUnsupported, "read-only");
        assert_refused(session.element("Post").fill("x").await, ErrorCode::ActionUnsupported, "takes no text");
        assert_refused(session.element("Post").check().await, ErrorCode::ActionUnsupported, "no check mark");
        assert_refused(session.element("Customer").fill("a\nb").await, ErrorCode::ActionUnsupported, "one line");
        assert_refused(session.element("Customer").fill("a\0").await, ErrorCode::InvalidRequest, "NUL");
        assert_refused(session.element("Post").click().count(3).input(RealInput::Never).await, ErrorCode::ActionUnsupported, "set input to allowed");
        assert_refused(session.element("Currency").select_item("Yen").timeout(seconds(0.0)).await, ErrorCode::ElementNotFound, "Dollar");
        let altered = assert_fails(session.element("Code").fill("abc").await, ErrorCode::ActionFailed, Delivery::Delivered, "another value");
        assert_eq!(altered.details()["element"]["value"], "ABC");
        assert!(stage.clicks().await.is_empty() && stage.events("customer").await.is_empty());
    }

    async fn an_action_waits_until_the_element_is_enabled_and_a_key_makes_it_once(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        let approve = session.element("Approve");
        assert_refused(approve.click().idempotency_key("a").timeout(seconds(0.2)).await, ErrorCode::ElementNotReady, "is disabled");
        assert_refused(approve.wait_for(ElementState::Enabled).timeout(seconds(0.1)).await, ErrorCode::Timeout, "to be enabled");
        assert_refused(approve.wait_until_gone().timeout(seconds(0.1)).await, ErrorCode::Timeout, "to go");
        let click = || approve.click().idempotency_key("a").timeout(seconds(20.0));
        let clicks = [begin(click()), begin(click())];
        let waiting = begin(approve.wait_for(ElementState::Enabled).timeout(seconds(20.0)));
        stage.order("enable").await;
        let mut results = Vec::new();
        for click in clicks {
            results.push(click.await.unwrap().unwrap());
        }
        assert!(waiting.await.unwrap().unwrap().is_some() && results[0].replayed != results[1].replayed);
        assert!(results[0].delivery == Delivery::Delivered && click().await.unwrap().replayed);
        assert!(session.agent().query_result(&results[0].request_id).await.unwrap().action.is_some());
        assert_refused(session.element("Post").click().idempotency_key("a").await, ErrorCode::IdempotencyKeyReused, "different");
        assert_eq!(stage.clicks().await, ["Approve"]);
    }

    async fn a_modal_dialog_blocks_only_its_own_window(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        session.element("Ask").click().await.unwrap();
        session.window("Question").find().await.unwrap();
        assert_eq!(session.element("Number").text().await.unwrap(), "R-17");
        assert_refused(session.element("Post").click().timeout(seconds(0.2)).await, ErrorCode::ElementNotReady, "waits for a dialog");
        session.element("Question >> Yes").click().await.unwrap();
        session.element("Yes").wait_until_gone().await.unwrap();
        stage.expect("answer", "yes").await;
        session.element("Post").click().await.unwrap();
        assert_eq!(stage.clicks().await, ["Post"]);
    }

    async fn a_hung_program_blocks_nothing_else_and_is_not_acted_on_later(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        let editor = session.programs().launch(stage.pick("mousepad", "notepad")).await.unwrap().window;
        let field = session.element(if stage.is_in_lab() { "role=edit" } else { "~Text editor" }).window(&editor.reference);
        field.find().await.unwrap();
        stage.order("hang").await;
        let click = begin(session.element("Post").window("Office").click().timeout(seconds(0.0)));
        let gone = begin(session.element("Post").wait_until_gone().timeout(seconds(0.0)));
        let snapshot = session.ui().snapshot().await.unwrap();
        assert!(!snapshot.complete && snapshot.text.contains("does not answer") && snapshot.text.contains(&editor.title), "{}", snapshot.text);
        assert_verified(field.fill("meanwhile").await);
        assert_refused(click.await.unwrap(), ErrorCode::ProgramUnresponsive, "does not answer");
        assert_refused(gone.await.unwrap(), ErrorCode::ProgramUnresponsive, "does not answer");
        assert!(stage.clicks().await.is_empty());
        session.programs().close_pid(editor.pid).force(true).await.unwrap();
    }

    async fn real_input_raises_the_window_and_hits_the_element(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        let cover = session.programs().launch(stage.pick("mousepad", "notepad")).await.unwrap().window;
        assert_verified(session.window(&cover.reference).maximize().await);
        let office = |name| session.element(name).window("Office");
        let click = office("Post").click().input(RealInput::Only).await.unwrap();
        assert_eq!((click.method, click.delivery), (ActionMethod::Input, Delivery::Delivered));
        for text in ["first", "Second 2"] {
            assert_eq!(assert_verified(office("Customer").fill(text).input(RealInput::Only).await).method, ActionMethod::Input);
        }
        stage.expect("customer", "Second 2").await;
        office("Customer").click().count(3).await.unwrap();
        assert_verified(office("Urgent").check().input(RealInput::Only).await);
        assert_refused(office("Post").click().modifiers(["nokey"]).input(RealInput::Only).await, ErrorCode::InvalidRequest, "nokey");
        office("A-3").click().count(2).await.unwrap();
        stage.expect("opened", "3").await;
        assert_eq!(stage.clicks().await, ["Post"]);

        assert_verified(office("Notes").context_menu().await);
        session.keyboard().press("escape").await.unwrap();
        assert_verified(office("Customer").click().button(Button::Right).input(RealInput::Only).await);
        session.keyboard().press("escape").await.unwrap();
        session.programs().close_pid(cover.pid).force(true).await.unwrap();
    }

    async fn a_list_is_scrolled_by_steps_and_to_a_row(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        let top = async || {
            stage.order("top").await;
            stage.events("top").await.last().unwrap().parse::<u32>().unwrap()
        };
        session.element("Orders").scroll(Direction::Down).amount(5).await.unwrap();
        assert!((1..30).contains(&top().await));
        assert_refused(session.element("A-400").find().timeout(seconds(0.0)).await, ErrorCode::ElementNotFound, "far down a table");
        assert_verified(session.element("A-400").scroll_into_view().await);
        let first = top().await;
        assert!((380..=400).contains(&first), "{first}");
        assert_verified(session.element("A-400").click().input(RealInput::Only).await);
        stage.expect("order", "400").await;
        // Real input scrolls to it first, where it can be found.
        if stage.pick(true, false) {
            assert_verified(session.element("Colour 37").scroll_into_view().await);
        }
        session.element("Colour 37").click().input(RealInput::Only).await.unwrap();
        stage.expect("colour", "37").await;
    }
}
