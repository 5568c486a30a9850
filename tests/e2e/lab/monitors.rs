use rdp_automation::{ErrorCode, Rect, Session};
use rdp_tests::{Desktop, Server, Setup};
use serde_json::json;

tests! {
    async fn several_monitors_are_one_desktop() {
        for (monitors, areas, gap) in [
            ("1280x800+0+0,1024x800+1280+0", [Rect::new(0, 0, 1280, 800), Rect::new(1280, 0, 1024, 800)], None),
            ("1024x640+0+0,800x500-800+100", [Rect::new(800, 0, 1024, 640), Rect::new(0, 100, 800, 500)], Some((5, 5))),
        ] {
            let desktop = Desktop::start_with(Server::Xrdp, Setup { program: "xsetroot -solid navy", ..Setup::default() });
            let session = desktop.connect_with(desktop.options().monitors(monitors)).await;
            assert_eq!(session.info().monitors, areas);
            let listed = desktop.run("xrandr --query");
            for (number, Rect { x, y, width, height }) in areas.into_iter().enumerate() {
                assert!(listed.contains(&format!("{width}x{height}+{x}+{y}")), "{listed}");
                let answer = ["Approve", "Reject"][number];
                desktop.run(&format!(
                    "(xmessage -geometry +{}+{} -fn 9x15 -buttons {answer} -print Invoice >answer 2>/dev/null &)",
                    x + 300,
                    y + 200
                ));
                let clicked = session.locate(answer).click().await.unwrap();
                assert!(areas[number].contains(clicked.target.center()));
                desktop.eventually("the click", || desktop.run("cat answer") .trim() == answer);
                let picture = session.screenshot().monitor(number).await.unwrap();
                assert_eq!((picture.region, picture.width, picture.height), (areas[number], width, height));
            }
            assert_eq!(session.screenshot().await.unwrap().region, areas[0].union(areas[1]));
            assert_eq!(session.screenshot().monitor(2).await.unwrap_err().code(), ErrorCode::InvalidRequest);
            match gap {
                Some((x, y)) => {
                    assert_eq!(session.mouse().click(x, y).await.unwrap_err().code(), ErrorCode::InvalidRequest);
                    assert_eq!(session.frame().unwrap().pixels()[..4], [0, 0, 0, 255]);
                }
                None => assert_eq!(desktop.differing_pixels(&session.wait_until_stable().await.unwrap()), 0),
            }
        }
    }

    async fn a_server_that_keeps_its_own_screen_is_refused() {
        for server in [Server::Shadow, Server::Xrdp] {
            let settings = json!({ "xrdp": { "allow_multimon": "false" } });
            let desktop = Desktop::start_with(server, Setup { settings, ..Setup::default() });
            let error = Session::connect(desktop.options().monitors("800x600,800x600")).await.unwrap_err();
            assert!(error.code() == ErrorCode::Unsupported && error.message().contains("monitors"), "{error}");
        }
    }
}
