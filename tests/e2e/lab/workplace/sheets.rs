//! Calc's billions of cells are reached one at a time.

use rdp_automation::Delivery;
use rdp_automation::ui::{ElementState, RealInput, Role};

use super::*;
use crate::outcomes::assert_fails;

tests! {
    async fn cells_are_filled_by_address_and_read_by_the_used_range() {
        let (workplace, session) = Workplace::with_controls(Program::Calc).await;
        session.element("Bold").find().await.unwrap();
        let snapshot = session.ui().snapshot().window("~rows*").hidden(true).await.unwrap();
        let count = |role| snapshot.elements.iter().filter(|element| element.role == role).count();
        assert_eq!((snapshot.complete, count(Role::Cell), count(Role::MenuBar)), (true, 0, 1));
        assert!(session.element("role=document").has_state(ElementState::Enabled).await.unwrap());

        assert_eq!(session.element("B3").text().await.unwrap(), "");
        assert_refused(session.element("B3").fill("x").input(RealInput::Never).await, ErrorCode::ActionUnsupported, "set input to allowed");
        assert_eq!(session.element("cell=2,1").fill("1250.50").await.unwrap().delivery, Delivery::Verified);
        assert_eq!(session.element("cell=C3").fill("=B3*2").await.unwrap().delivery, Delivery::Delivered);
        // Calc takes this for a number.
        assert_fails(session.element("A1").fill("007").await, ErrorCode::ActionFailed, Delivery::Delivered, r#"it shows "7""#);
        assert_eq!(session.element("B70").fill("far").await.unwrap().delivery, Delivery::Verified);

        let table = session.element("role=table").table().await.unwrap();
        assert_eq!((table.complete, table.rows.len()), (true, 70));
        assert_eq!([&table.rows[0], &table.rows[2], &table.rows[69]], [&row(&["7", "", ""]), &row(&["", "1250.5", "2501"]), &row(&["", "far", ""])]);
        session.keyboard().press("ctrl+s").await.unwrap();
        workplace.expect_facts(&[("Sheet1 A1", "7"), ("Sheet1 C3", "2501"), ("Sheet1 B70", "far")]);
    }
}
