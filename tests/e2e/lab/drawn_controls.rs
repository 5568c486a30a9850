//! Controls, tables and icons by their pixels alone, as GTK draws them.

use rdp_automation::ui::{ElementState, Role};
use rdp_automation::{Delivery, ErrorCode, Rect};
use serde_json::json;

use super::specimens::{FONTS, lines, open, show};
use crate::outcomes::{assert_refused, seconds};

fn invoices(count: usize) -> Vec<[String; 3]> {
    let amount = |number: usize| ["7.50", "1,250.00", "86.25", "419.99"][number % 4].to_owned();
    (0..count)
        .map(|number| {
            [format!("INV-{}", 1021 + number), amount(number), ["Paid", "Open", "Due"][number % 3].to_owned()]
        })
        .collect()
}

tests! {
    async fn an_amount_stays_out_of_the_status_and_a_cut_row_is_marked_or_scrolled_to() {
        let (desktop, session) = open().await;
        let wanted = invoices(40);
        for (font, height) in FONTS.into_iter().zip([202, 200, 213, 196, 204]) {
            show(&desktop, &session, json!(["ledger", font, wanted, height])).await;
            let in_view = session.read_table(Rect::new(12, 12, 300, height)).await.unwrap();
            for (cells, wanted) in in_view[1..].iter().zip(&wanted) {
                let is_right = cells.iter().map(|cell| &cell.text).eq(wanted);
                assert!(is_right || cells.iter().any(|cell| cell.clipped), "{font}: {cells:?}");
            }
            assert!(in_view.len() > 6 && !in_view[..6].iter().flatten().any(|cell| cell.clipped), "{font}: {in_view:?}");

            let table = session.target("Amount").table().await.unwrap();
            assert_eq!(table.headers, ["Invoice", "Amount", "Status"], "{font}");
            assert_eq!(table.rows, wanted, "{font}");
            assert!(table.complete, "{font}");
        }
        assert_eq!(session.locate("INV-1023").scroll_into_view().await.unwrap().delivery, Delivery::Verified);
        assert_refused(session.locate("INV-2000").scroll_into_view().timeout(seconds(0.0)).await, ErrorCode::TextNotFound, "INV-2000");
    }

    async fn a_short_table_is_complete_and_one_of_equal_rows_is_not() {
        let (desktop, session) = open().await;
        show(&desktop, &session, json!(["ledger", FONTS[0], invoices(3), 200])).await;
        let short = session.target("Status").table().await.unwrap();
        assert_eq!(short.rows, invoices(3));
        assert!(short.complete);
        show(&desktop, &session, json!(["ledger", FONTS[0], vec![&invoices(1)[0]; 60], 200])).await;
        let equal = session.target("Status").table().await.unwrap();
        assert!(!equal.complete || equal.rows.len() == 60, "{equal:?}");
    }

    async fn a_table_in_a_dialog_far_down_the_screen_has_its_last_rows() {
        let (desktop, session) = open().await;
        for (count, top) in [(40, 150), (11, 220)] {
            show(&desktop, &session, json!(["ledger_in_a_dialog", invoices(count), top])).await;
            let table = session.target("Status").table().await.unwrap();
            assert_eq!((table.rows, table.gap), (invoices(count).iter().map(Vec::from).collect(), None));
            session.target("Close").click().await.unwrap();
            session.target("Open items").wait_until_gone().await.unwrap();
        }
    }

    async fn a_table_that_runs_off_the_screen_is_not_complete() {
        let (desktop, session) = open().await;
        show(&desktop, &session, json!(["ledger", FONTS[0], invoices(60), 900])).await;
        let table = session.target("Status").table().await.unwrap();
        assert!(table.rows.len() < 60 && !table.complete && table.gap.is_some(), "{table:?}");
    }

    async fn a_table_whose_end_is_under_a_dialog_is_not_complete_and_has_none_of_its_text() {
        let (desktop, session) = open().await;
        let wanted = invoices(12);
        show(&desktop, &session, json!(["ledger", FONTS[0], wanted, 330])).await;
        // Each dialog opens a little higher, so one of them begins between two rows.
        for top in [230, 223, 216] {
            show(&desktop, &session, json!(["dialog", 5, top])).await;
            let table = session.target("Status").table().await.unwrap();
            assert!(!table.complete && table.rows.len() > 5, "{table:?}");
            assert_eq!(table.rows, wanted[..table.rows.len()], "{table:?}");
        }
    }

    async fn check_boxes_in_a_row_are_one_each_and_a_greyed_out_button_is_waited_for() {
        let (desktop, session) = open().await;
        let days = ["Mon", "Tue", "Wed", "Thu", "Fri"];
        show(&desktop, &session, json!(["choices", FONTS[0], days])).await;
        assert_eq!(lines(&session).await[..5], days);
        assert_refused(session.target("Post").click().timeout(seconds(0.5)).await, ErrorCode::ElementNotReady, "disabled");
        assert_refused(session.locate("Post").click().timeout(seconds(0.5)).await, ErrorCode::ElementNotReady, "disabled");
        let before = session.ui().snapshot().await.unwrap();
        assert!(before.text.contains("- CheckBox \"Wed\" [unchecked]\n") && before.text.contains("- Button \"Post\" [disabled]\n"), "{}", before.text);

        let filled = session.fill_form(days.map(|day| (day, "true"))).await.unwrap();
        assert_eq!(filled.delivery, Delivery::Verified);
        session.target("Post").expect().state(ElementState::Enabled).await.unwrap();
        assert_eq!(session.ui().diff(before.id).await.unwrap().changed.len(), 6);
        session.target("Post").click().await.unwrap();
        desktop.expect("clicked", json!({ "label": "Post" }));
    }

    async fn an_anchor_stops_at_the_edge_of_its_dialog() {
        let (desktop, session) = open().await;
        show(&desktop, &session, json!(["dialog_over_text", FONTS[0]])).await;
        let dialog = session.target("Payment terms").role(Role::Window);
        let label = session.locate("Discount").within(&dialog).find().await.unwrap();
        let behind = session.locate("Behind the dialog").all().await.unwrap();
        assert!(behind.iter().any(|text| text.bounds().is_level_with(label.bounds())));
        assert_eq!(session.locate("*").glob().right_of("Discount").all().await.unwrap(), []);
        assert!(!session.locate("Behind").within(&dialog).is_visible().await.unwrap());
    }

    async fn an_icon_is_found_under_the_pointer_and_at_other_sizes() {
        let (desktop, session) = open().await;
        show(&desktop, &session, json!(["icons", 16])).await;
        let file = desktop.local("undo.png");
        session.screenshot().region(Rect::new(19, 19, 20, 20)).path(&file).await.unwrap();
        let undo = session.locate_image(&file);
        let frame = session.frame().unwrap().seq();
        undo.hover().await.unwrap();
        session.wait_for_change().since(frame).await.unwrap();
        session.wait_until_stable().await.unwrap();
        assert!(!undo.clone().tolerance(0).is_visible().await.unwrap() && undo.is_visible().await.unwrap());
        for size in [24, 32, 48] {
            show(&desktop, &session, json!(["icons", size])).await;
            assert!(!undo.is_visible().await.unwrap());
            undo.clone().any_scale().click().await.unwrap();
        }
        desktop.eventually("three clicks", || desktop.events("clicked").len() == 3);
        assert!(desktop.events("clicked").iter().all(|click| click["label"] == "edit-undo"));
    }
}
