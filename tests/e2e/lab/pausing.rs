//! A screen that nobody watches.

use std::time::Duration;

use rdp_automation::ErrorCode;
use rdp_tests::{Desktop, Proxy, Server};
use serde_json::json;

const SECOND: Duration = Duration::from_secs(1);

async fn until_paused(session: &rdp_automation::Session) {
    let pausing = async {
        while !session.info().screen_paused {
            tokio::time::sleep(SECOND / 20).await;
        }
    };
    tokio::time::timeout(SECOND * 20, pausing).await.unwrap();
}

tests! {
    async fn no_pictures_come_in_a_pause_and_a_whole_one_ends_it() {
        let desktop = Desktop::start(Server::Xrdp);
        let proxy = Proxy::to(desktop.port).await;
        let session = desktop.connect_with(desktop.options().port(proxy.port).pause_after(SECOND).keep_alive(SECOND)).await;
        for round in 0..2 {
            until_paused(&session).await;
            tokio::time::sleep(SECOND).await;
            let before = proxy.carried();
            desktop.order(json!(["swap", "Post", "New invoice"]));
            desktop.order(json!(["creep", 40]));
            // Longer than a silent server is borne otherwise.
            tokio::time::sleep(SECOND * 4).await;
            desktop.eventually("the bar to stop", || desktop.events("crept").len() > round);
            assert!(proxy.carried() - before < 1000 && session.info().connected, "{}", proxy.carried() - before);
            if round == 1 {
                assert_eq!(session.frame().unwrap_err().code(), ErrorCode::ScreenPaused);
            }
            let shown = image::load_from_memory(&session.screenshot().await.unwrap().data.unwrap()).unwrap();
            assert!(shown.into_rgba8() == desktop.screen());
        }

        // A wait is a watcher for as long as it lasts.
        let changing = async {
            tokio::time::sleep(SECOND * 3).await;
            desktop.order(json!(["say", "At last"]));
        };
        tokio::join!(session.wait_for_change().timeout(SECOND * 20).into_future(), changing).0.unwrap();
        until_paused(&session).await;
        session.mouse().click(700, 200).await.unwrap();
        desktop.expect("button-release", json!({ "x": 700 }));
    }
}
