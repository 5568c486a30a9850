//! Real servers in the set-ups that are awkward for a client.

use rdp_automation::{ErrorCode, Session};
use rdp_tests::{Desktop, Server, Setup};
use serde_json::{Value, json};

fn xrdp_with(settings: Value) -> Desktop {
    Desktop::start_with(Server::Xrdp, Setup { settings, ..Setup::default() })
}

/// Clicks and types, and checks that on the far side.
pub(super) async fn post_an_invoice(desktop: &Desktop, session: &Session) {
    session.locate("New invoice").click().await.unwrap();
    desktop.expect("clicked", json!({ "label": "New invoice" }));
    session.keyboard().type_text("ACME-42").await.unwrap();
    session.locate("Post").exact().click().await.unwrap();
    desktop.expect("clicked", json!({ "label": "Post", "customer": "ACME-42" }));
}

tests! {
    async fn input_takes_the_slow_path_where_the_fast_one_is_off() {
        for paths in ["output", "none"] {
            let desktop = xrdp_with(json!({ "xrdp": { "use_fastpath": paths } }));
            let session = desktop.connect().await;
            post_an_invoice(&desktop, &session).await;
            session.keyboard().press("ctrl+right").await.unwrap();
            desktop.expect("key_down", json!({ "key": "Right", "modifiers": ["ctrl"] }));
            session.mouse().scroll(rdp_automation::Direction::Down).x(700).y(200).await.unwrap();
            desktop.expect("scroll", json!({ "direction": "down", "x": 700 }));
        }
    }

    async fn a_wrong_password_with_the_login_screen_accepted_shows_the_message() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = Session::connect(desktop.options().password("wrong").accept_login_screen(true)).await.unwrap();
        assert!(!session.info().logon_confirmed);
        session.locate("OK").exact().find().await.unwrap();
        let text = session.read_text().await.unwrap().to_lowercase();
        assert!(text.contains("login failed") || text.contains("could not be authenticated"), "{text}");
    }

    async fn an_unreadable_key_is_named_with_its_cure() {
        for layer in ["negotiate", "tls"] {
            let desktop = xrdp_with(json!({ "xrdp": { "security_layer": layer, "key_file": "/nowhere/key.pem" } }));
            let error = Session::connect(desktop.options()).await.unwrap_err();
            assert!(error.hint().is_some_and(|hint| hint.contains("key.pem") && hint.contains("ssl-cert")), "{error}");
        }
    }

    async fn a_p521_key_connects() {
        let desktop = xrdp_with(json!({ "key": "ec -pkeyopt ec_paramgen_curve:P-521" }));
        assert!(desktop.connect().await.info().logon_confirmed);
    }

    async fn each_outdated_kind_of_tls_is_refused_for_its_true_cause() {
        let of_2012_r2 = "ECDHE-RSA-AES256-SHA384:ECDHE-RSA-AES128-SHA256:ECDHE-RSA-AES256-SHA:AES256-GCM-SHA384:AES128-SHA";
        for (key, versions, ciphers, cause) in [
            ("rsa:1024", "TLSv1.2, TLSv1.3", "DEFAULT:@SECLEVEL=0", "RSA key of only 1024 bits"),
            ("rsa:2048", "TLSv1.2", of_2012_r2, "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA384"),
            ("ec -pkeyopt ec_paramgen_curve:P-521", "TLSv1.2", "DEFAULT", "P-521"),
            ("rsa:2048", "TLSv1", "DEFAULT:@SECLEVEL=0", "TLS 1.0"),
        ] {
            let desktop = xrdp_with(json!({ "key": key, "xrdp": { "ssl_protocols": versions, "tls_ciphers": ciphers } }));
            let error = Session::connect(desktop.options()).await.unwrap_err();
            assert!(error.code() == ErrorCode::SecurityUnsupported && error.message().contains(cause), "{error}");
        }
    }

    async fn xvnc_shows_no_pointer_and_takes_input() {
        let desktop = xrdp_with(json!({ "xrdp": { "autorun": "Xvnc" } }));
        for _ in 0..2 {
            let session = desktop.connect().await;
            assert_eq!(desktop.differing_pixels(&session.wait_until_stable().await.unwrap()), 0);
            post_an_invoice(&desktop, &session).await;
            assert_eq!(desktop.differing_pixels(&session.wait_until_stable().await.unwrap()), 0);
            session.close().await;
        }
        assert!(desktop.run("pgrep -u $(id -un) -a 'Xvnc|Xtigervnc'").contains("-geometry"));
    }

    async fn weston_shows_its_pixels_and_takes_input() {
        let desktop = Desktop::start(Server::Weston);
        let session = desktop.connect().await;
        assert!(session.info().exact_frames);
        session.locate("Ledger").find().await.unwrap();
        let frame = session.wait_until_stable().await.unwrap();
        assert_eq!(frame.pixels().as_chunks().0[(200 * frame.width() + 700) as usize], [0x7f, 0x96, 0xb2, 255], "the form's pad");
        post_an_invoice(&desktop, &session).await;
    }

    async fn restricted_admin_mode_is_refused_before_the_password_where_it_is_not_offered() {
        for server in [Server::Xrdp, Server::Shadow] {
            let desktop = Desktop::start(server);
            let error = Session::connect(desktop.options().restricted_admin(true)).await.unwrap_err();
            assert!(error.code() == ErrorCode::SecurityUnsupported && error.is_safe_to_retry(), "{error}");
        }
    }
}
