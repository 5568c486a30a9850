//! RemoteApp on xrdp, whose channel server takes the window manager's place.

use std::time::Duration;

use rdp_automation::{Delivery, ErrorCode, Session};
use rdp_tests::{Desktop, Server, Setup};

/// A desktop that publishes Mousepad, and the program's name.
fn publishing_an_editor() -> (Desktop, String) {
    let desktop = Desktop::start_with(Server::Xrdp, Setup { program: "none", ..Setup::default() });
    let script = "#!/bin/sh\ncd\nxsetroot -solid navy\necho >>starts\nexport GSETTINGS_BACKEND=memory NO_AT_BRIDGE=1\nexec mousepad note.txt\n";
    desktop.pipe("cat >editor && chmod +x editor && echo Invoice >note.txt", script.as_bytes());
    let program = format!("/home/{}/editor", desktop.username);
    (desktop, program)
}

tests! {
    async fn a_published_editor_is_found_typed_into_moved_and_closed() {
        let (desktop, program) = publishing_an_editor();
        let session = desktop.connect_with(desktop.options().remote_app(program)).await;
        let editor = session.window("~*note.txt*");
        assert_eq!(session.windows().list().await.unwrap().len(), 1);
        assert_eq!(editor.move_to(200, 100).await.unwrap().delivery, Delivery::Delivered);
        desktop.eventually("the move", || desktop.run("xwininfo -root -tree | grep note.txt").contains("+200+100"));

        // The desktop behind it is navy, and none of that is shown.
        let frame = session.wait_until_stable().await.unwrap();
        let bounds = editor.find().await.unwrap().bounds().unwrap();
        for (x, y, theirs) in desktop.screen().enumerate_pixels() {
            let wanted = if bounds.contains((x as i32, y as i32).into()) { theirs.0 } else { [0, 0, 0, 255] };
            assert_eq!(frame.pixels().as_chunks().0[(y * frame.width() + x) as usize], wanted, "at {x}, {y}");
        }

        session.locate("Invoice").click().await.unwrap();
        session.keyboard().press("end").await.unwrap();
        session.keyboard().type_text(" for Müller").await.unwrap();
        assert_eq!(editor.close().await.unwrap_err().code(), ErrorCode::DialogPending);
        session.locate("Cancel").click().await.unwrap();
        session.locate("Cancel").wait_until_gone().await.unwrap();
        session.locate("File").exact().click().await.unwrap();
        session.locate("Save").exact().click().await.unwrap();
        desktop.eventually("the file", || desktop.run("cat note.txt").trim() == "Invoice for Müller");
        assert_eq!(editor.close().await.unwrap().delivery, Delivery::Verified);
        assert!(session.wait_until_stable().await.unwrap().pixels().chunks(4).all(|pixel| pixel == [0, 0, 0, 255]));
    }

    async fn after_a_drop_the_same_program_comes_back() {
        let (desktop, program) = publishing_an_editor();
        let session = desktop.connect_with(desktop.options().remote_app(program).reconnect(true)).await;
        let since = session.info().event_seq;
        desktop.run_as_root(&format!("ss -K state established sport = {} || pkill -KILL -n -f 'config .*/{}/xrdp.ini'", desktop.port, desktop.username));
        session.wait_for_event().since(since).kind(rdp_automation::EventKind::Reconnected).timeout(Duration::from_secs(60)).await.unwrap();
        session.locate("Invoice").find().await.unwrap();
        assert_eq!(desktop.run("wc -l <starts"), "1\n");
    }

    async fn what_xrdp_would_drop_or_not_find_is_an_error() {
        let (desktop, program) = publishing_an_editor();
        let error = Session::connect(desktop.options().remote_app(program).remote_app_arguments("other.txt")).await.unwrap_err();
        assert!(error.code() == ErrorCode::Unsupported && error.message().contains("arguments"), "{error}");
        let error = Session::connect(desktop.options().remote_app("missing").timeout(Duration::from_secs(10))).await.unwrap_err();
        assert!(error.code() == ErrorCode::Timeout && error.message().contains("a window of \"missing\""), "{error}");
    }
}
