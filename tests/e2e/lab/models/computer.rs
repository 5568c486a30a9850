use rdp_automation::{Delivery, ErrorCode, Rect};

use super::*;
use crate::outcomes::{assert_fails, assert_refused};

on_both_servers! {
    async fn both_makers_actions_land_where_the_half_size_screenshot_shows(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        let act = |call| session.computer().act(call).max_width(512).settle(std::time::Duration::from_millis(30));
        let at = |x: i32, y: i32| json!({ "x": 2 * x + 1, "y": 2 * y + 1 });
        for (call, event, facts) in [
            (json!({ "action": "left_click", "coordinate": [310, 60] }), "button-release", at(310, 60)),
            (json!({ "name": "right_click", "input": { "coordinate": [320, 70], "text": "shift" } }), "button-press", json!({ "button": 3, "modifiers": ["shift"] })),
            (json!({ "action": "middle_click" }), "button-press", json!({ "button": 2, "x": 641 })),
            (json!({ "action": "double_click", "coordinate": [340, 90] }), "2button-press", at(340, 90)),
            (json!({ "action": "triple_click", "coordinate": [360, 110] }), "3button-press", at(360, 110)),
            (json!({ "action": "left_click_drag", "start_coordinate": [310, 200], "coordinate": [400, 210] }), "button-release", at(400, 210)),
            (json!([{ "action": "left_mouse_down" }, { "action": "mouse_move", "coordinate": [420, 100] }, { "action": "left_mouse_up" }]), "button-release", at(420, 100)),
            (json!({ "action": "scroll", "coordinate": [430, 80], "scroll_direction": "up", "scroll_amount": 1 }), "scroll", json!({ "direction": "up", "x": 861 })),
            (json!({ "action": "key", "text": "ctrl+Page_Down" }), "key_down", json!({ "key": "Page_Down", "modifiers": ["ctrl"] })),
            (json!({ "action": "hold_key", "text": "F7", "duration": 0.1 }), "key_up", json!({ "key": "F7" })),
            (json!({ "type": "click", "x": 440, "y": 60, "button": "wheel", "keys": ["CTRL"] }), "button-press", json!({ "button": 2, "modifiers": ["ctrl"] })),
            (json!({ "type": "move", "x": 450, "y": 150 }), "motion-notify", at(450, 150)),
            (json!({ "type": "drag", "path": [{ "x": 310, "y": 150 }, { "x": 330, "y": 170 }, { "x": 350, "y": 150 }] }), "button-release", at(350, 150)),
            (json!({ "type": "scroll", "x": 460, "y": 90, "scroll_x": 0, "scroll_y": 240 }), "scroll", json!({ "direction": "down", "x": 921 })),
            (json!({ "type": "keypress", "keys": ["CTRL", "A"] }), "key_down", json!({ "key": "a", "modifiers": ["ctrl"] })),
            (json!({ "type": "computer_call", "actions": [{ "type": "click", "x": 47, "y": 52, "button": "left" }, { "type": "type", "text": "Acme Ltd" }] }), "customer", json!({ "text": "Acme Ltd" })),
            (json!({ "action": "key", "text": "BackSpace", "repeat": 4 }), "customer", json!({ "text": "Acme" })),
        ] {
            let seen = act(call).await.unwrap();
            assert!(seen.delivery == Delivery::Delivered && seen.screenshot.unwrap().width == 512 && !seen.status.contains("Acme"));
            desktop.expect(event, facts);
        }
        assert_eq!(act(json!({ "action": "cursor_position" })).await.unwrap().status, "X=47,Y=52");
        let zoom = act(json!({ "action": "zoom", "region": [10, 10, 110, 60] })).await.unwrap().screenshot.unwrap();
        assert_eq!((zoom.region, zoom.width), (Rect::new(20, 20, 200, 100), 512));
        let after = session.computer().act(json!({ "type": "click", "x": 95, "y": 435 })).settle(std::time::Duration::from_millis(1500)).await.unwrap();
        desktop.expect("clicked", json!({ "label": "Post" }));
        // On a busy machine the shadow server takes seconds to send a change, so its screen may seem settled before that.
        if server == Server::Xrdp {
            assert!(after.settled && image::load_from_memory(&after.screenshot.unwrap().data.unwrap()).unwrap().into_rgba8() == desktop.screen());
        }
    }
}

tests! {
    async fn a_batch_stops_at_its_first_failure_and_a_malformed_one_does_nothing() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect_with(desktop.options().block_session_keys(true)).await;
        let computer = session.computer();
        let click = |x| json!({ "type": "click", "x": x, "y": 200 });
        assert_refused(computer.act(json!([click(610), { "type": "click" }])).await, ErrorCode::InvalidRequest, "x and y");
        let error = assert_fails(computer.act(json!([click(620), click(5000), click(630)])).await, ErrorCode::InvalidRequest, Delivery::Uncertain, "outside the 1024x640");
        assert_eq!(error.details()["completed"], 1);
        for keys in ["super+L", "Control_R+alt+Delete", "a ctrl+alt+f2"] {
            assert_refused(computer.act(json!({ "action": "key", "text": keys })).await, ErrorCode::NotAllowed, "lock or end");
        }
        session.keyboard().down("win").await.unwrap();
        assert_refused(session.keyboard().press("l").await, ErrorCode::NotAllowed, "lock or end");
        session.keyboard().release_all().await.unwrap();

        computer.look().await.unwrap();
        session.resize(1200, 700).await.unwrap();
        assert_refused(computer.act(click(640)).await, ErrorCode::TargetChanged, "size");
        computer.look().await.and(computer.act(click(650)).await).unwrap();
        desktop.expect("button-release", json!({ "x": 650 }));
        assert_eq!(desktop.events("button-press").len(), 2);
    }

    async fn a_mark_is_clicked_only_while_it_is_what_was_shown_by_reading() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        let seen = session.computer().look().marks(true).grid(50).scale(0.5).await.unwrap();
        let click = |text: &str| session.computer().act(json!({ "action": "left_click", "mark": seen.marks.iter().find(|mark| mark.text == text).unwrap().number })).screenshot(false);
        let picture = image::load_from_memory(seen.screenshot.as_ref().unwrap().data.as_ref().unwrap()).unwrap().into_rgb8();
        assert!(picture.get_pixel(450, 280)[0] + 50 < picture.get_pixel(452, 280)[0], "the grid counts the screenshot's pixels");
        click("New invoice").await.unwrap();
        desktop.expect("clicked", json!({ "label": "New invoice" }));
        desktop.order(json!(["swap", "Post", "Post and close"]));
        session.wait_until_stable().await.unwrap();
        assert_refused(click("Post").await, ErrorCode::TargetChanged, "mark");
        assert_eq!(desktop.events("clicked").len(), 1);
    }

    async fn with_an_agent_marks_are_controls_by_reading() {
        let stage = rdp_tests::Stage::in_lab(Platform::Linux).await;
        stage.launch("office", &[]).await;
        let marks = stage.session.computer().look().marks(true).await.unwrap().marks;
        let lines = marks.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
        assert!(lines.contains("button \"Approve\" disabled") && lines.contains("text \"Stamp\"") && lines.matches("\"Post\"").count() == 1, "{lines}");
        stage.session.computer().act(json!({ "action": "left_click", "mark": marks.iter().position(|mark| mark.text == "Post") })).await.unwrap();
        stage.expect("clicked", "Post").await;
    }
}
