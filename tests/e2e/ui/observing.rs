//! Snapshots, selectors and refs.

use rdp_automation::ui::ElementQuery;

use super::*;

on_stages! {
    async fn a_snapshot_shows_the_form_as_data_and_text_and_no_password(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        session.element("PIN").fill("hunter2").await.unwrap();
        session.element("Notes").fill("a\n- Button \"Forged\" [ref=e1]").await.unwrap();
        stage.expect("pin", "hunter2").await;
        let snapshot = || session.ui().snapshot().selector("~*ffic*");
        let whole = snapshot().await.unwrap();
        let line = |name: &str| whole.text.lines().rfind(|line| line.contains(&format!(" \"{name}"))).unwrap_or_else(|| panic!("{name}\n{}", whole.text)).trim();
        assert!(whole.complete && whole.text.starts_with("- Window \"Office\" [ref=e"), "{}", whole.text);
        assert_eq!(whole.text.lines().count(), whole.elements.len());
        assert!(line("Approve").starts_with("- Button") && line("Approve").ends_with(", disabled]"), "{}", whole.text);
        assert!(line("Number").contains("value=\"R-17\"") && line("Number").ends_with("read_only]"), "{}", whole.text);
        assert!(line("Urgent").ends_with("unchecked]") && line("PIN").ends_with("password]"), "{}", whole.text);
        assert!(!format!("{whole:?}{:?}", session.element("PIN").find().await).contains("hunter2"));
        assert_refused(session.element("PIN").text().await, ErrorCode::ActionUnsupported, "password");

        let interactive = snapshot().interactive(true).depth(1).await.unwrap().elements;
        assert!(interactive.iter().all(|element| element.role != Role::Text && element.depth <= 1));
        assert!(names(&interactive).contains(&"Post") && !names(&interactive).contains(&"A-0"));
        let skeleton = snapshot().skeleton(true).await.unwrap().elements;
        let orders = skeleton.iter().find(|element| element.name.starts_with("Orders") && element.role != Role::Text).unwrap();
        assert!(orders.omitted >= 500 && !names(&skeleton).contains(&"A-0"), "{orders}");
        let inside = session.ui().snapshot().selector(&orders.reference).compact(true).await.unwrap().elements;
        assert!(inside[0].reference == orders.reference && names(&inside).contains(&"Käufer 3"));

        let few = snapshot().max_elements(5).await.unwrap();
        assert!(!few.complete && few.elements.len() == 5 && few.text.contains("more than 5 elements"), "{}", few.text);
        let hurried = snapshot().timeout(seconds(0.0)).await.unwrap();
        assert!(!hurried.complete && hurried.gaps[0].contains("time ran out"), "{}", hurried.text);
        assert_refused(snapshot().max_elements(100_001).await, ErrorCode::LimitExceeded, "max_elements");
    }

    async fn selectors_find_one_element_or_say_why_not(stage) {
        let session = &stage.session;
        let office = stage.launch("office", &[]).await;
        let customer = session.element("Customer").find().await.unwrap();
        assert_eq!(customer.role, Role::Edit);
        let by_class = stage.pick("role=edit ~cust*", ".Edit");
        for selector in ["#101", &customer.reference, "~CUST*", "role=edit Customer", "Office >> \"Customer:\"", by_class] {
            assert_eq!(session.element(selector).window("Office").index(0).find().await.unwrap().reference, customer.reference, "{selector}");
        }
        let disabled = ElementQuery::default().role(Role::Button).states(vec![ElementState::Disabled]).window(&office.window.reference);
        assert_eq!(names(&session.element_by(disabled).all().await.unwrap()), ["Approve"]);
        assert_eq!(session.element("Number").text().await.unwrap(), "R-17");
        assert!(session.element("Post").has_state(ElementState::Enabled).await.unwrap());
        assert!(!session.element("Absent").has_state(ElementState::Visible).await.unwrap());
        assert_eq!(session.element("Details").screenshot().await.unwrap().matches.len(), 2);

        let several = assert_refused(session.element("Details").click().await, ErrorCode::AmbiguousTarget, "Button \"Details\" [ref=e");
        let second = several.details()["candidates"][1]["ref"].as_str().unwrap();
        session.element(second).click().await.unwrap();
        session.element("Details").right_of("Net").click().await.unwrap();
        session.element("Details").near("Tax").click().await.unwrap();
        let briefly = |selector| session.element(selector).window("Office").click().timeout(seconds(0.2));
        assert_refused(briefly("post").await, ErrorCode::ElementNotFound, "nearest: Button \"Post\"");
        assert_refused(briefly("Złoty").await, ErrorCode::ElementNotFound, "not shown");
        assert_refused(session.element("Post").window("Elsewhere").find().timeout(seconds(0.0)).await, ErrorCode::WindowNotFound, "\"Office\"");
        assert_eq!(stage.clicks().await, ["Tax", "Net", "Tax"]);
    }

    async fn a_ref_never_means_another_element(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        let reference = async |name| session.element(name).find().await.unwrap().reference;
        let post = reference("Post").await;
        let ask = reference("Ask").await;
        let first = reference("Käufer 0").await;
        let urgent = reference("Urgent").await;
        for order in ["relabel", "remove", "shift"] {
            stage.order(order).await;
        }
        for stale in [&post, &ask, &first, "@e999999"] {
            assert_refused(session.element(stale).click().await, ErrorCode::StaleRef, stale);
        }
        assert!(reference("Urgent").await == urgent && ![&post, &ask, &first].contains(&&reference("Delete").await));
        session.element(&post).wait_until_gone().await.unwrap();

        session.agent().stop().await.unwrap();
        session.agent().start().platform(stage.platform).await.unwrap();
        let fresh = session.ui().snapshot().await.unwrap().elements;
        assert!(fresh.iter().all(|element| ![&post, &ask, &first, &urgent].contains(&&element.reference)));
        assert_refused(session.element(&urgent).click().await, ErrorCode::StaleRef, "not a ref");
        assert!(stage.clicks().await.is_empty() && stage.events("urgent").await.is_empty());
    }

    async fn a_difference_names_what_came_went_and_changed(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        session.element("Notes").focus().await.unwrap();
        let before = session.ui().snapshot().window("Office").interactive(true).await.unwrap();
        for order in ["relabel", "enable"] {
            stage.order(order).await;
        }
        let diff = session.ui().diff(before.id).await.unwrap();
        assert_eq!((names(&diff.added), names(&diff.removed), diff.changed.len()), (vec!["Delete"], vec!["Post"], 1), "{}", diff.text);
        assert!(diff.changed[0].before.is(ElementState::Disabled) && diff.changed[0].after.is(ElementState::Enabled));
        assert_eq!(session.ui().diff(diff.id).await.unwrap().text, "");
        assert_refused(session.ui().diff(99).await, ErrorCode::StaleRef, "snapshot 99");
    }

    async fn a_table_gives_the_rows_that_are_out_of_view_too(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        assert_verified(session.element("Orders").select_item("Käufer 450").await);
        stage.expect("order", "450").await;
        let table = session.element("Orders").table().await.unwrap();
        let expected = (0..500).map(|row| vec![format!("A-{row}"), format!("Käufer {row}")]).collect::<Vec<_>>();
        assert_eq!((table.headers, table.selected, table.complete), (vec!["Order".to_owned(), "Buyer".to_owned()], vec![450], true));
        assert_eq!(table.rows, expected);
        assert_eq!(session.element("Colours").table().await.unwrap().rows[39], ["Colour 39"]);
        assert_eq!(session.element("Currency").table().await.unwrap().rows, [["Euro"], ["Dollar"], ["Złoty"]]);
        assert_refused(session.element("Post").table().await, ErrorCode::ActionUnsupported, "not a table");
    }
}
