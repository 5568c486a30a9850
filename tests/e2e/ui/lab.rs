//! Real programs, other toolkits, and faults that only the lab can arrange.

use rdp_tests::{Remote, Setup, Wire};

use super::*;

fn bare(platform: Platform) -> Remote {
    Remote::with(platform, Setup { program: "true", size: (1400, 1160), ..Setup::default() })
}

/// Real input shows whether the bounds are right.
async fn clicks_land(stage: &Stage) {
    stage.session.element("Details").near("Tax").click().input(RealInput::Only).await.unwrap();
    stage.expect("clicked", "Tax").await;
    assert_verified(stage.session.element("A-7").click().input(RealInput::Only).await);
    stage.expect("order", "7").await;
}

async fn small_form(toolkit: &str) {
    let stage = Stage::in_lab(Platform::Linux).await;
    // Qt looks at whether anybody wants its tree only when it starts.
    stage.launch("office", &[]).await;
    stage.session.element("Post").find().await.unwrap();
    stage.launch("toolkits", &[toolkit]).await;
    let element = |name| stage.session.element(name).window("Small");
    assert_verified(element("Customer").fill("Mü").await);
    assert_verified(element("Customer").type_text("ßer 😀").await);
    stage.expect("customer", "Müßer 😀").await;
    assert_verified(element("Urgent").check().await);
    for input in [RealInput::Never, RealInput::Never, RealInput::Only] {
        element("Post").click().input(input).await.unwrap();
    }
    stage.lab().eventually("three clicks", || stage.lab().run("grep -c 'clicked Post' office.log || true") == "3\n");
}

tests! {
    async fn a_text_editor_is_filled_and_saves_through_its_menu() {
        let stage = Stage::in_lab(Platform::Linux).await;
        let session = &stage.session;
        stage.lab().write("note.txt", b"old\n");
        let editor = session.programs().launch("mousepad").args(["note.txt"]).await.unwrap().window;
        assert_eq!(session.element("role=edit").text().await.unwrap(), "old\n");
        assert_verified(session.element("role=edit").fill("Grüße\nzwei\n").await);
        assert_refused(session.element("Save").click().timeout(seconds(0.0)).await, ErrorCode::ElementNotFound, "closed menu");
        assert_verified(session.element("File").expand().await);
        session.element("File >> Save").click().await.unwrap();
        stage.lab().eventually("the file", || stage.lab().read("note.txt").unwrap() == "Grüße\nzwei\n".as_bytes());

        assert_verified(session.element("role=edit").type_text("drei").await);
        assert_fails(session.programs().close("mousepad").await, ErrorCode::DialogPending, Delivery::Delivered, "Save Changes");
        session.element("role=dialog >> Don't Save").click().await.unwrap();
        session.window(&editor.reference).wait_until_gone().await.unwrap();
        assert_eq!(stage.lab().read("note.txt").unwrap(), "Grüße\nzwei\n".as_bytes());
    }

    async fn wine_notepad_is_filled_and_saves_on_closing() {
        let stage = Stage::in_lab(Platform::Windows).await;
        let session = &stage.session;
        stage.lab().write("note.txt", b"old");
        session.programs().launch("notepad").args(["note.txt"]).await.unwrap();
        assert_eq!(session.element("~*Notepad* >> .Edit").text().await.unwrap(), "old");
        assert_verified(session.element(".Edit").fill("one\ntwo").await);
        assert_fails(session.window("~*Notepad*").close().await, ErrorCode::DialogPending, Delivery::Delivered, "dialog");
        session.element("role=dialog >> Yes").click().await.unwrap();
        stage.lab().eventually("the file", || stage.lab().read("note.txt").unwrap() == b"one\r\ntwo");
    }

    async fn a_cancelled_search_stops_asking_its_program() {
        let stage = Stage::in_lab(Platform::Linux).await;
        let session = &stage.session;
        let crowd = session.programs().launch("/opt/lab/crowd.py").args(["show", "10000"]).timeout(seconds(120.0)).await.unwrap();
        session.element("0.0").find().timeout(seconds(120.0)).await.unwrap();
        let ticks = || stage.lab().run(&format!("awk '{{ print $14 + $15 }}' /proc/{}/stat", crowd.pid)).trim().parse::<u64>().unwrap();
        let walk = || session.ui().snapshot().window(&crowd.window.reference).hidden(true).timeout(seconds(300.0));
        let start = ticks();
        assert!(walk().await.unwrap().complete);
        let whole = ticks() - start;

        let cancelled = begin(walk());
        while ticks() < start + whole + whole / 10 {
            tokio::time::sleep(seconds(0.01)).await;
        }
        cancelled.abort();
        // This walk outlasts the other, if that goes on.
        assert!(walk().await.unwrap().complete);
        let spent = ticks() - start - whole;
        assert!(spent < whole * 17 / 10, "{spent} ticks, and {whole} for one walk");
    }

    async fn menus_tabs_and_trees_are_operated() {
        let stage = Stage::in_lab(Platform::Linux).await;
        let session = &stage.session;
        let _ = stage.launch("office", &[]).await;
        assert_verified(session.element("Assets").expand().await);
        stage.expect("tree", "open").await;
        assert_verified(session.element("role=cell").near("Bank").check().await);
        let accounts = session.element("Accounts >> role=table").table().await.unwrap();
        assert_eq!(accounts.rows, [["Assets", "false"], ["Bank", "true"]]);
        assert_verified(session.element("Assets").collapse().await);
        assert_refused(session.element("Archive").click().timeout(seconds(0.0)).await, ErrorCode::ElementNotFound, "another tab");
        assert_verified(session.element("role=tab_list").select_item("History").await);
        stage.expect("tab", "1").await;
        assert_verified(session.element("File").expand().await);
        assert_verified(session.element("File").collapse().await);
        for input in [RealInput::Never, RealInput::Only] {
            session.element("File").click().input(input).await.unwrap();
            session.element("Export").click().input(input).await.unwrap();
            session.element("Export").wait_until_gone().await.unwrap();
        }
        assert_eq!(stage.clicks().await, ["Export", "Export"]);
    }

    async fn newer_toolkit_gtk4() {
        small_form("gtk4").await;
    }

    async fn newer_toolkit_qt() {
        small_form("qt").await;
    }

    async fn bounds_are_in_real_pixels_when_gtk_is_scaled() {
        let stage = Stage::on(bare(Platform::Linux), "echo export GDK_SCALE=2 >>session.env").await;
        stage.launch("office", &[]).await;
        clicks_land(&stage).await;
    }

    async fn wine_bounds_are_in_real_pixels_at_150_percent() {
        let scale = r"/opt/lab/wine.sh reg add 'HKCU\Control Panel\Desktop' /v LogPixels /t REG_DWORD /d 144 /f; WINEPREFIX=~/wine wineserver -k; WINEPREFIX=~/wine wineserver -w";
        let stage = Stage::on(bare(Platform::Windows), scale).await;
        assert_eq!(stage.session.windows().displays().await.unwrap()[0].scale, 1.5);
        let office = stage.launch("office", &["aware"]).await;
        assert!(office.window.width > 900, "{office:?}");
        clicks_land(&stage).await;
    }

    async fn notifications_are_listed_acted_on_and_dismissed() {
        let stage = Stage::in_lab(Platform::Linux).await;
        let notifications = stage.session.notifications();
        let lab = stage.lab();
        lab.run("dbus-update-activation-environment NO_AT_BRIDGE=0");
        lab.run("notify-send -t 0 -A retry=Retry 'Export failed' 'The disk is full' >chosen 2>&1 </dev/null &");
        stage.session.element("Retry").find().timeout(seconds(20.0)).await.unwrap();
        let failed = notifications.list().await.unwrap().remove(0);
        assert_eq!((&*failed.title, &*failed.body, &failed.actions[..]), ("Export failed", "The disk is full", &["Retry".to_owned()][..]));
        notifications.act(&failed.reference, "Retry").await.unwrap();
        lab.eventually("the sender to hear", || lab.read("chosen").unwrap() == b"retry\n");

        lab.run("for name in One Two Three; do notify-send -t 0 -w $name >/dev/null 2>&1 </dev/null & done");
        for name in ["One", "Two", "Three"] {
            stage.session.element(name).find().await.unwrap();
        }
        let first = notifications.list().await.unwrap().remove(0);
        assert_eq!(notifications.dismiss(&first.reference).await.unwrap(), 1);
        assert_refused(notifications.dismiss(&first.reference).await, ErrorCode::StaleRef, &first.reference);
        assert_eq!(notifications.dismiss_all().await.unwrap(), 2);
        lab.eventually("the senders to hear", || lab.processes("notify-send").is_empty());
    }

    async fn a_locked_desktop_and_a_program_without_a_tree_are_named() {
        let stage = Stage::in_lab(Platform::Linux).await;
        let session = &stage.session;
        stage.lab().run("xlogo >/dev/null 2>&1 &");
        session.window("xlogo").find().await.unwrap();
        let briefly = session.element("Post").find().timeout(seconds(0.0));
        assert_refused(briefly.await, ErrorCode::AccessibilityUnavailable, "xlogo");
        assert_verified(session.window("xlogo").close().await);

        stage.launch("office", &[]).await;
        stage.lab().run("i3lock >/dev/null 2>&1");
        assert_refused(session.element("Post").click().await, ErrorCode::SecureDesktop, "lock screen");
        assert!(stage.clicks().await.is_empty());
    }

    async fn a_click_whose_connection_is_cut_happens_once() {
        let stage = Stage::in_lab(Platform::Linux).await;
        stage.launch("office", &[]).await;
        stage.session.element("Post").find().await.unwrap();
        stage.session.close().await;
        let lab = stage.lab();
        for (round, millis) in [10, 30, 60, 100].into_iter().enumerate() {
            let click = |session: &rdp_automation::Session| session.element("Post").click().idempotency_key(round.to_string());
            let (session, wire) = Wire::connect(lab.options(), seconds(0.04)).await;
            session.agent().start().launch(false).await.unwrap();
            let cut_short = begin(click(&session));
            tokio::time::sleep(seconds(f64::from(millis) / 1000.0)).await;
            wire.cut();
            if let Err(error) = cut_short.await.unwrap() {
                assert_eq!(error.delivery(), Delivery::Uncertain, "{error}");
            }
            let session = lab.connect().await;
            click(&session).await.unwrap();
            let count = || lab.run("grep -c 'clicked Post' office.log || true").trim().parse::<usize>().unwrap_or(0);
            lab.eventually("the click", || count() > round);
            assert_eq!(count(), round + 1);
            session.close().await;
        }
    }
}
