//! The Windows agent in programs that other people wrote, judged by the registry and by their files.

use super::*;

fn registry(stage: &Stage, key: &str) -> String {
    stage.lab().run(&format!("/opt/lab/wine.sh reg query '{key}' || true"))
}

tests! {
    async fn regedits_tree_leads_to_a_key_and_its_values() {
        let stage = Stage::in_lab(Platform::Windows).await;
        let session = &stage.session;
        stage.lab().run(r"/opt/lab/wine.sh reg add 'HKCU\Ledger\Journal' /v Period /d December");
        session.programs().launch("regedit").timeout(seconds(60.0)).await.unwrap();
        for key in ["HKEY_CURRENT_USER", "Ledger"] {
            assert_verified(session.element(format!("role=tree_item {key}")).expand().await);
        }
        assert_verified(session.element("role=tree").select_item("Journal").await);
        session.element("role=table >> cell=1,Data").expect().text("December").await.unwrap();

        assert_eq!(assert_verified(session.element("role=tree_item Ledger").click().input(RealInput::Only).await).method, ActionMethod::Input);
        session.element("role=cell December").wait_until_gone().await.unwrap();
        assert_verified(session.element("role=tree_item Ledger").collapse().await);
        assert!(!session.element("role=tree_item Journal").is_visible().await.unwrap());
    }

    async fn winecfgs_tabs_open_their_pages() {
        let stage = Stage::in_lab(Platform::Windows).await;
        let session = &stage.session;
        session.programs().launch("winecfg").timeout(seconds(60.0)).await.unwrap();
        assert_verified(session.element("role=tab_list").select_item("Graphics").await);
        assert_verified(session.element("~Automatically capture the mouse*").check().await);
        assert_verified(session.element("role=tab Applications").select().input(RealInput::Only).await);
        assert_verified(session.element("Windows Version").select_item("Windows 7").input(RealInput::Only).await);
        session.element("OK").click().await.unwrap();
        stage.lab().eventually("the setting", || registry(&stage, r"HKCU\Software\Wine\X11 Driver").contains("GrabFullscreen    REG_SZ    Y"));
        assert!(registry(&stage, r"HKLM\Software\Microsoft\Windows NT\CurrentVersion").contains("Windows 7"));
    }

    async fn a_swing_program_is_operated_through_the_access_bridge() {
        let stage = Stage::in_lab(Platform::Windows).await;
        let session = &stage.session;
        session.set_default_timeout(seconds(60.0)).await.unwrap();
        stage.lab().at_home("mkdir jedit && cp /opt/lab/workplace/jedit.properties jedit/properties");
        let arguments = [
            "-Djavax.accessibility.assistive_technologies=com.sun.java.accessibility.AccessBridge",
            "-Dsun.java2d.d3d=false",
            "-jar",
            r"Z:\usr\share\jedit\jedit.jar",
            "-nosplash",
            "-noserver",
            "-settings=jedit",
        ];
        let java = session.programs().launch(r"Z:\opt\windows-java\Library\lib\jvm\bin\javaw.exe").args(arguments);
        java.timeout(seconds(120.0)).await.unwrap();

        let element = |selector: &str| session.element(selector);
        element("role=menu_item Utilities").click().await.unwrap();
        element("role=menu_item Global Options...").click().await.unwrap();
        assert_verified(element("Sort recent file list").check().await);
        assert_verified(element("If open files are changed on disk").select_item("prompt").await);
        assert_verified(element("role=tree").select_item("Proxy Servers").await);
        assert_verified(element("Use HTTP proxy server").check().await);
        assert_verified(element("HTTP proxy host").fill("proxy.test").await);
        element("Password").fill("s3cret").await.unwrap();
        // The dialog is taller than the lab's desktop.
        session.keyboard().press("enter").await.unwrap();
        let wanted = ["sortRecent=true", "autoReload=false", "firewall.host=proxy.test", "firewall.password=s3cret"];
        let saved = || String::from_utf8(stage.lab().read("jedit/properties").unwrap_or_default()).unwrap();
        stage.lab().eventually("the settings", || wanted.iter().all(|line| saved().contains(line)));
    }
}
