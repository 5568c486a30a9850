//! What only Windows has.

use super::*;

on_stages! { windows:
    async fn a_programs_own_provider_is_read_and_operated(stage) {
        let session = &stage.session;
        let _ = stage.launch("provider", &[]).await;
        let group = session.ui().snapshot().selector("Canvas >> #shipping").await.unwrap();
        let facts = group.elements.iter().map(|element| (element.role, element.depth, element.is(ElementState::Enabled)));
        assert_eq!(Vec::from_iter(facts), [(Role::Group, 0, true), (Role::Button, 1, true), (Role::Button, 1, false)], "{}", group.text);
        assert_eq!(session.element("#status").text().await.unwrap(), "Ready");
        let send = session.element(&group.elements[1].reference);
        if stage.is_wine() {
            assert_refused(send.click().input(RealInput::Never).await, ErrorCode::ActionUnsupported, "real input");
        }
        let method = send.click().await.unwrap().method;
        assert_eq!(method, if stage.is_wine() { ActionMethod::Input } else { ActionMethod::Pattern });
        stage.expect("clicked", "Send").await;
        assert_refused(session.element("Recall").click().timeout(seconds(0.0)).await, ErrorCode::ElementNotReady, "disabled");
    }

    async fn a_box_with_three_states_passes_through_the_third(stage) {
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        assert_verified(session.element("Partly").check().await);
        assert_verified(session.element("Partly").uncheck().await);
        stage.expect("partly", "0").await;
        assert_eq!(stage.events("partly").await, ["1", "2", "0"]);
    }
}
