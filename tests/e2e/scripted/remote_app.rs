use rdp_automation::{ConnectOptions, Delivery, ErrorCode, Session};
use rdp_tests::scripted::{AppWindow, Execution, Listener, Nla, PASSWORD, Peer};

const LEDGER: AppWindow = AppWindow { id: 11, owner: 0, title: "Ledger – Müller", area: [10, 20, 100, 80] };
const JOURNAL: AppWindow = AppWindow { id: 12, owner: 0, title: "Journal", area: [90, 120, 60, 50] };
const QUESTION: AppWindow = AppWindow { id: 13, owner: 12, title: "Save changes?", area: [100, 130, 40, 30] };
const ACTIVATE: u16 = 0x2;
const SYSTEM_COMMAND: u16 = 0x4;

async fn farm() -> Listener {
    Listener::new(Nla::Accept(PASSWORD)).await.with_remote_app()
}

async fn logged_on(server: &Listener) -> Peer {
    let mut peer = server.accept().await.unwrap().activate().await;
    peer.notify_logon().await;
    peer.begin_remote_app().await;
    peer
}

/// Like Windows, it paints no row that no window is in.
async fn started(server: &Listener, options: ConnectOptions) -> (Session, Peer, Execution) {
    let serving = async {
        let mut peer = logged_on(server).await;
        let execution = peer.execute(0).await;
        peer.show_window(LEDGER).await;
        peer.stack_windows(&[LEDGER.id]).await;
        peer.paint_rows(1, 20..100).await;
        (peer, execution)
    };
    let (session, (peer, execution)) = tokio::join!(Session::connect(options), serving);
    (session.unwrap(), peer, execution)
}

fn pixel(session: &Session, x: u32, y: u32) -> [u8; 4] {
    let frame = session.frame().unwrap();
    frame.pixels().as_chunks().0[(y * frame.width() + x) as usize]
}

tests! {
    async fn a_farms_file_starts_its_program_with_the_arguments_and_only_windows_are_shown() {
        const BLACK: [u8; 4] = [0, 0, 0, 255];
        let server = farm().await;
        let file = server.scratch.path().join("Ledger.rdp");
        let settings = "remoteapplicationmode:i:1\r\nalternate shell:s:||ledger\r\nremoteapplicationprogram:s:||ledger\r\n\
                        remoteapplicationname:s:Ledger\r\nremoteapplicationcmdline:s:/firm \"Müller & Söhne\" 100%\r\n\
                        shell working directory:s:D:\\Books\r\n";
        std::fs::write(&file, settings).unwrap();
        let (session, mut peer, execution) = started(&server, server.options().rdp_file(file)).await;
        let arguments = "/firm \"Müller & Söhne\" 100%".to_owned();
        assert_eq!(execution, Execution { program: "||ledger".to_owned(), folder: r"D:\Books".to_owned(), arguments });
        assert!(session.info().warnings.is_empty() && peer.client_info().alternate_shell.is_empty());
        assert_eq!([(10, 20), (109, 99)].map(|(x, y)| pixel(&session, x, y)), [Peer::colour(1, 10, 20), Peer::colour(1, 109, 99)]);
        assert_eq!([(9, 20), (110, 99), (50, 150)].map(|(x, y)| pixel(&session, x, y)), [BLACK; 3]);

        // A window that has gone leaves nothing, also not in the next window at its place.
        let before = session.frame().unwrap().seq();
        peer.remove_window(LEDGER.id).await;
        session.wait_for_change().since(before).await.unwrap();
        assert_eq!(pixel(&session, 50, 50), BLACK);
        peer.show_window(AppWindow { title: "Next", ..LEDGER }).await;
        session.window("Next").find().await.unwrap();
        assert_eq!(pixel(&session, 50, 50), BLACK);
        while peer.receive_refresh().await != (20..100) {}
    }

    async fn the_servers_list_serves_windows_without_an_agent() {
        let server = farm().await;
        let (session, mut peer, _) = started(&server, server.options().remote_app("||ledger")).await;
        peer.stack_windows(&[JOURNAL.id, LEDGER.id]).await;
        peer.show_window(JOURNAL).await;
        session.window("Journal").find().await.unwrap();
        let windows = session.windows().list().await.unwrap();
        let facts = windows.iter().map(|window| (window.title.as_str(), window.x, window.height, window.focused));
        assert_eq!(facts.collect::<Vec<_>>(), [("Journal", 90, 50, true), ("Ledger – Müller", 10, 80, false)]);

        let complying = async {
            assert_eq!(peer.receive_rail(ACTIVATE).await, [11, 0, 0, 0, 1]);
            peer.stack_windows(&[LEDGER.id, JOURNAL.id]).await;
        };
        let (focused, ()) = tokio::join!(session.window(&windows[1].reference).focus().into_future(), complying);
        assert_eq!(focused.unwrap().delivery, Delivery::Verified);
        let ignored = session.window("Journal").focus().timeout(std::time::Duration::ZERO).await.unwrap_err();
        assert_eq!((ignored.code(), ignored.delivery()), (ErrorCode::ActionFailed, Delivery::Delivered));

        let asking = async {
            assert_eq!(peer.receive_rail(SYSTEM_COMMAND).await, [12, 0, 0, 0, 0x60, 0xf0]);
            peer.show_window(QUESTION).await;
        };
        let held_up = tokio::join!(session.window("Journal").close().into_future(), asking).0.unwrap_err();
        assert!(held_up.code() == ErrorCode::DialogPending && held_up.message().contains("Save changes?"), "{held_up}");
        assert_eq!(session.window("~*").focus().await.unwrap_err().code(), ErrorCode::AmbiguousTarget);
    }

    async fn a_refused_start_names_its_cause() {
        for (result, code, words) in [(3, ErrorCode::NotAllowed, "not published"), (5, ErrorCode::SpawnFailed, "no such file")] {
            let server = farm().await;
            let refusing = async {
                let mut peer = logged_on(&server).await;
                // It is not ready at first.
                peer.execute(1).await;
                peer.execute(result).await;
                peer
            };
            let error = tokio::join!(Session::connect(server.options().remote_app("||payroll")), refusing).0.unwrap_err();
            assert!(error.code() == code && error.message().contains(words) && error.message().contains("||payroll"), "{error}");
        }
    }

    async fn a_server_without_remote_app_gives_no_desktop_instead() {
        let server = Listener::new(Nla::Accept(PASSWORD)).await;
        let offering = async {
            let mut peer = server.accept().await.unwrap().demand_active().await;
            peer.next_input().await
        };
        let error = tokio::join!(Session::connect(server.options().remote_app("||ledger")), offering).0.unwrap_err();
        assert!(error.code() == ErrorCode::Unsupported && error.message().contains("RemoteApp"), "{error}");
    }

    async fn a_reconnect_finds_the_program_and_starts_no_second_one() {
        let server = farm().await;
        let (session, peer, _) = started(&server, server.options().remote_app("||ledger").reconnect(true)).await;
        drop(peer);
        let mut peer = logged_on(&server).await;
        peer.show_window(LEDGER).await;
        peer.paint_rows(2, 20..100).await;
        peer.answering(session.wait_until_connected()).await.unwrap();
        assert_eq!(pixel(&session, 50, 50), Peer::colour(2, 50, 50));
        let focusing = tokio::spawn(session.window("~Ledger*").focus().into_future());
        let mut kinds = Vec::new();
        while kinds.last() != Some(&(ACTIVATE as u8)) {
            kinds.push(peer.receive_from("rail").await[0]);
        }
        assert!(!kinds.contains(&1), "{kinds:?}");
        focusing.abort();
    }
}
