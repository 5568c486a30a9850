//! Windows and programs.

use super::*;

on_stages! {
    async fn a_window_is_moved_sized_and_focused(stage) {
        let session = &stage.session;
        let first = stage.launch("office", &[]).await;
        let second = stage.launch("office", &[]).await;
        assert!(first.window.title == "Office" && first.window.pid == first.pid && first.pid != second.pid);
        let several = assert_refused(session.window("Office").minimize().await, ErrorCode::AmbiguousTarget, "2 windows");
        assert_eq!(several.details()["candidates"].as_array().unwrap().len(), 2);
        assert_verified(session.window(&second.window.reference).focus().await);

        let window = session.window("Office").pid(first.pid);
        assert_eq!(assert_verified(window.focus().await).method, ActionMethod::System);
        assert_eq!(assert_verified(window.focus().await).method, ActionMethod::None);
        assert_eq!(session.window_by(Default::default()).find().await.unwrap().reference, first.window.reference);
        assert_verified(session.programs().close_pid(second.pid).await);
        assert!(assert_verified(window.maximize().await).window.unwrap().maximized);
        assert_verified(window.move_to(60, 70).await);
        let sized = assert_verified(window.resize(700, 500).await).window.unwrap();
        assert_eq!((sized.x, sized.y, sized.width, sized.height, sized.maximized), (60, 70, 700, 500, false));
        #[cfg(unix)]
        if stage.is_in_lab() {
            let seen = stage.lab().run("eval $(xdotool search --onlyvisible --name '^Office$' getwindowgeometry --shell); echo $WIDTH");
            assert!((680..=700).contains(&seen.trim().parse().unwrap()), "{seen}");
        }
        let picture = window.screenshot().focus(true).await.unwrap();
        assert_eq!((picture.region, picture.width), (sized.bounds().unwrap(), 700));

        assert_verified(window.minimize().await);
        assert_refused(session.element("Post").click().timeout(seconds(0.0)).await, ErrorCode::ElementNotFound, "Post");
        assert_refused(window.screenshot().await, ErrorCode::ElementNotReady, "minimized");
        assert!(!assert_verified(window.restore().await).window.unwrap().minimized);
        session.element("Post").click().input(RealInput::Only).await.unwrap();
        stage.expect("clicked", "Post").await;

        let displays = session.windows().displays().await.unwrap();
        assert!(displays.len() == 1 && displays[0].primary && displays[0].bounds == session.frame().unwrap().bounds(), "{displays:?}");
    }

    async fn closing_reports_a_dialog_and_spares_the_session(stage) {
        let session = &stage.session;
        let office = stage.launch("office", &[]).await;
        stage.order("dirty").await;
        let pending = assert_fails(session.window("Office").close().await, ErrorCode::DialogPending, Delivery::Delivered, "\"Unsaved\"");
        assert_refused(session.programs().close(stage.pick("office.py", "Office")).await, ErrorCode::DialogPending, "nothing was asked");
        let dialog = pending.details()["dialog"]["ref"].as_str().unwrap();
        session.element(format!("{dialog} >> Yes")).click().await.unwrap();
        session.window(&office.window.reference).wait_until_gone().await.unwrap();

        let office = stage.launch("office", &[]).await;
        stage.order("dirty").await;
        assert!(session.programs().list().await.unwrap().iter().any(|program| program.pid == office.pid));
        assert_verified(session.programs().close_pid(office.pid).force(true).await);
        assert!(session.windows().list().selector("Office").await.unwrap().is_empty());
        assert_refused(session.programs().close_pid(office.pid).await, ErrorCode::ProcessNotFound, "process id");

        let agent = session.agent().status().await.unwrap().pid.unwrap();
        assert_refused(session.programs().close_pid(agent).force(true).await, ErrorCode::ProtectedProcess, "rdp-agent");
        assert_refused(session.programs().close(stage.pick("Xorg", "WinLogon.exe")).force(true).await, ErrorCode::ProtectedProcess, "needs");
    }

    async fn a_launch_that_shows_no_window_says_why(stage) {
        let programs = stage.session.programs();
        assert_refused(programs.launch("no-such-program").await, ErrorCode::SpawnFailed, "no-such-program");
        let shell = |line| programs.launch(stage.pick("sh", "cmd")).args([stage.pick("-c", "/c"), line]);
        assert_fails(shell("exit 3").await, ErrorCode::ActionFailed, Delivery::Delivered, "exit code 3");
        assert_fails(shell("exit 0").timeout(seconds(0.5)).await, ErrorCode::Timeout, Delivery::Delivered, "has been started");
    }
}
