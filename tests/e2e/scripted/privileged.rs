//! Consoles of virtual machines, Restricted Admin logons, and the files of privileged-access gateways.

use ironrdp_pdu::rdp::client_info::ClientInfoFlags;
use rdp_automation::{ConnectOptions, ErrorCode, Session};
use rdp_tests::scripted::{Front, Listener, Nla, PASSWORD};

const VM_ID: &str = "6f1c2d9e-0b7a-4c55-9e21-3a8d5b7c4f10";

fn from_file(server: &Listener, settings: &str) -> ConnectOptions {
    let file = server.scratch.path().join("given.rdp");
    std::fs::write(&file, format!("full address:s:127.0.0.1\r\nserver port:i:{}\r\n{settings}", server.port)).unwrap();
    ConnectOptions::from_rdp_file(file).known_hosts(server.options().known_hosts)
}

tests! {
    async fn a_hyper_v_console_needs_no_logon_notice_and_its_guest_gets_no_credentials() {
        let mut server = Listener::new(Nla::Accept(PASSWORD)).await;
        server.front = Front::Console;
        let by_file = from_file(&server, &format!("pcb:s:{VM_ID}\r\nnegotiate security layer:i:0\r\n"));
        for options in [server.options().vm_id(format!(" {{{VM_ID}}}")), by_file.credentials(r"CORP\alice", PASSWORD)] {
            let showing = async {
                let mut peer = server.accept().await.unwrap().activate().await;
                peer.paint(1).await;
                peer
            };
            let (session, peer) = tokio::join!(Session::connect(options), showing);
            assert!(session.unwrap().info().logon_confirmed);
            let credentials = peer.client_info().credentials;
            assert_eq!((peer.opening.blob.as_deref(), credentials.username + &credentials.password), (Some(VM_ID), String::new()));
        }
        let wrong = server.options().vm_id(VM_ID).password("wrong");
        assert_eq!(tokio::join!(Session::connect(wrong), server.accept()).0.unwrap_err().code(), ErrorCode::AuthenticationFailed);
        assert_eq!(Session::connect(server.options().vm_id("Accounting")).await.unwrap_err().code(), ErrorCode::InvalidRequest);
    }

    async fn another_servers_blob_comes_before_the_usual_sequence() {
        let mut server = Listener::new(Nla::Accept(PASSWORD)).await;
        server.front = Front::Blob;
        let (_, peer) = server.connected(from_file(&server, "pcb:s:desk-7\r\n").credentials(r"CORP\alice", PASSWORD)).await;
        assert_eq!(peer.opening.blob.as_deref(), Some("desk-7"));
    }

    async fn in_restricted_admin_mode_the_server_never_gets_the_password() {
        let mut server = Listener::new(Nla::Accept(PASSWORD)).await;
        let options = server.options().restricted_admin(true);
        let (refused, arrival) = tokio::join!(Session::connect(options.clone()), server.accept());
        let error = refused.unwrap_err();
        assert!(error.code() == ErrorCode::SecurityUnsupported && error.is_safe_to_retry() && arrival.is_none(), "{error}");

        server.has_restricted_admin = true;
        let (_, peer) = server.connected(options).await;
        assert!(peer.opening.asks_for_restricted_admin);
        assert_eq!((peer.opening.delegated_password.as_str(), peer.client_info().credentials.password.as_str()), ("", ""));
        assert_eq!(server.connected(server.options()).await.1.opening.delegated_password, PASSWORD);
    }

    async fn a_file_with_a_start_program_needs_no_password() {
        let server = Listener::new(Nla::Off).await;
        let ticket = "username:s:localhost\\PSM@41f3\r\nalternate shell:s:PSM@41f3\r\n";
        for (more, logs_on) in [("EnableCredSspSupport:i:0\r\n", true), ("", false)] {
            let (_, peer) = server.connected(from_file(&server, &format!("{ticket}{more}"))).await;
            let info = peer.client_info();
            assert_eq!((info.alternate_shell.as_str(), info.credentials.password.as_str()), ("PSM@41f3", ""));
            assert_eq!(info.flags.contains(ClientInfoFlags::AUTOLOGON), logs_on);
        }
        let of_a_farm = "username:s:ann\r\nremoteapplicationmode:i:1\r\nalternate shell:s:||ledger\r\n";
        for options in [from_file(&server, ticket).password(""), from_file(&server, of_a_farm), from_file(&server, "username:s:ann\r\n")] {
            assert!(Session::connect(options).await.unwrap_err().message().contains("password is empty"));
        }
    }

    async fn what_is_not_supported_is_refused_by_name_before_dialling() {
        let server = Listener::new(Nla::Off).await;
        for (settings, name) in [
            ("resourceprovider:s:arm\r\n", "Azure Virtual Desktop"),
            ("enablerdsaadauth:i:1\r\n", "Entra ID"),
            ("username:s:@@BsuKDXqt8TGjmtzAvAmEfqc0O0xE\r\n", "smart card"),
        ] {
            let error = Session::connect(from_file(&server, settings).password(PASSWORD)).await.unwrap_err();
            assert!(error.code() == ErrorCode::Unsupported && error.message().contains(name), "{error}");
        }
        assert!(!server.is_called_again().await);
    }
}
