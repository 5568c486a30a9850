use std::time::Duration;

use rdp_automation::{Button, Direction, ErrorCode, Point};
use rdp_tests::{Desktop, Server};
use serde_json::json;

/// FreeRDP 2's shadow server offers no side buttons.
fn has_only_a_basic_mouse(desktop: &Desktop) -> bool {
    desktop.server == Server::Shadow && desktop.try_pipe("command -v freerdp-shadow-cli3", &[]).is_err()
}

on_both_servers! {
    async fn buttons_counts_and_modifiers_arrive(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        let buttons = [(Button::Left, 1), (Button::Middle, 2), (Button::Right, 3), (Button::Back, 8), (Button::Forward, 9)];
        let (offered, absent) = buttons.split_at(if has_only_a_basic_mouse(&desktop) { 3 } else { 5 });
        for &(button, _) in absent {
            assert_eq!(session.mouse().click(700, 110).button(button).await.unwrap_err().code(), ErrorCode::Unsupported);
        }
        for &(button, number) in offered {
            session.mouse().click(610 + number * 20, 110).button(button).await.unwrap();
            desktop.expect("button-release", json!({ "button": number, "x": 610 + number * 20, "y": 110, "modifiers": [] }));
        }
        assert_eq!(desktop.events("button-press").len(), offered.len());
        session.mouse().click(700, 200).count(2).await.unwrap();
        desktop.expect("2button-press", json!({ "x": 700 }));
        session.mouse().click(800, 200).count(3).await.unwrap();
        desktop.expect("3button-press", json!({ "x": 800 }));
        session.mouse().click(700, 300).modifiers(["ctrl", "shift"]).await.unwrap();
        desktop.expect("button-release", json!({ "y": 300, "modifiers": ["shift", "ctrl"] }));
        desktop.eventually("the modifiers to be released", || desktop.held().is_empty());

        session.mouse().move_to(650, 400).await.unwrap();
        desktop.expect("motion-notify", json!({ "x": 650, "y": 400 }));
        session.mouse().down().await.unwrap();
        desktop.eventually("the button to be down", || desktop.held() == ["button 1"]);
        assert_eq!(session.mouse().click(1, 1).await.unwrap_err().code(), ErrorCode::InvalidRequest);
        session.mouse().up().x(660).y(410).await.unwrap();
        desktop.expect("button-release", json!({ "x": 660, "y": 410 }));
        assert_eq!(session.mouse().pointer().await.unwrap().position, Some(Point { x: 660, y: 410 }));
    }

    async fn a_point_off_the_screen_sends_nothing(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        session.mouse().move_to(700, 200).await.unwrap();
        desktop.eventually("the first move", || desktop.run("xdotool getmouselocation").starts_with("x:700 y:200"));
        for (x, y) in [(1024, 0), (0, 640), (-1, 5), (65_536 + 700, 200)] {
            let error = session.mouse().click(x, y).await.unwrap_err();
            assert!(error.code() == ErrorCode::InvalidRequest && error.message().contains("off the 1024x640 screen"), "{error}");
        }
        assert!(session.mouse().drag([(700, 200), (2000, 200)]).await.unwrap_err().is_safe_to_retry());
        session.mouse().move_to(701, 200).await.unwrap();
        desktop.expect("motion-notify", json!({ "x": 701 }));
        assert!(desktop.events("button-press").is_empty());
    }

    async fn the_wheel_turns_in_four_directions(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        let directions = [(Direction::Up, "up"), (Direction::Down, "down"), (Direction::Left, "left"), (Direction::Right, "right")];
        // FreeRDP's shadow server has no horizontal wheel, or turns it the wrong way.
        let (offered, absent) = directions.split_at(if server == Server::Shadow { 2 } else { 4 });
        for &(direction, _) in absent {
            assert_eq!(session.mouse().scroll(direction).await.unwrap_err().code(), ErrorCode::Unsupported);
        }
        for &(direction, name) in offered {
            session.mouse().scroll(direction).amount(2).x(750).y(250).await.unwrap();
            desktop.expect("scroll", json!({ "direction": name, "x": 750, "y": 250 }));
        }
        desktop.eventually("each notch", || desktop.events("scroll").len() == 2 * offered.len());
    }

    async fn each_notch_is_one_notch_also_in_a_new_direction(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        let mut wanted = Vec::new();
        for (direction, name, notches) in [(Direction::Down, "down", 7), (Direction::Up, "up", 1), (Direction::Down, "down", 1), (Direction::Up, "up", 3)] {
            session.mouse().scroll(direction).amount(notches).x(750).y(250).await.unwrap();
            wanted.extend(vec![name; notches as usize]);
        }
        session.mouse().click(750, 250).await.unwrap();
        desktop.expect("button-press", json!({ "x": 750, "y": 250 }));
        assert_eq!(desktop.events("scroll").iter().map(|event| event["direction"].clone()).collect::<Vec<_>>(), wanted);
    }

    async fn a_drag_follows_its_path_and_a_cancelled_one_lets_go(server) {
        let desktop = Desktop::start(server);
        let session = desktop.connect().await;
        session.mouse().drag([(620, 120), (900, 120), (900, 400)]).modifiers(["ctrl"]).duration(Duration::from_secs(1)).await.unwrap();
        desktop.expect("button-release", json!({ "x": 900, "y": 400, "modifiers": ["ctrl"] }));
        desktop.expect("button-press", json!({ "x": 620, "y": 120 }));
        let moves = desktop.events("motion-notify");
        assert!(moves.len() >= 4 && moves.iter().all(|event| event["y"] == 120 || event["x"] == 900), "{moves:?}");

        let slow = session.mouse().drag([(630, 130), (900, 400)]).modifiers(["shift"]).duration(Duration::from_secs(25));
        let dragging = tokio::spawn(slow.into_future());
        desktop.eventually("the drag to begin", || desktop.held().len() == 2);
        dragging.abort();
        desktop.eventually("everything to be released", || desktop.held().is_empty());
    }
}

tests! {
    async fn input_straight_before_closing_is_not_lost() {
        let desktop = Desktop::start(Server::Xrdp);
        for round in 1..=3 {
            let session = desktop.connect().await;
            session.mouse().click(90, 105).await.unwrap();
            desktop.eventually("the click", || desktop.events("clicked").len() == round);
            session.keyboard().type_text(round.to_string().repeat(300)).await.unwrap();
            session.keyboard().down("shift").await.unwrap();
            session.close().await;
            desktop.expect("customer", json!({ "text": round.to_string().repeat(300) }));
            desktop.eventually("the key to be released", || desktop.held().is_empty());
        }
    }
}
