use std::time::Duration;

use ironrdp_pdu::input::fast_path::{FastPathInputEvent as Event, KeyboardFlags};
use rdp_automation::{Delivery, ErrorCode, TypingMethod};
use rdp_tests::scripted::{Listener, Nla};
#[cfg(target_os = "linux")]
use rdp_tests::{Fault, Proxy};

use crate::outcomes::{assert_fails, begin, seconds};

fn scancodes(events: &[Event]) -> Vec<(u8, bool)> {
    let key = |event: &Event| match event {
        Event::KeyboardEvent(flags, code) => Some((*code, !flags.contains(KeyboardFlags::RELEASE))),
        _ => None,
    };
    events.iter().filter_map(key).collect()
}

tests! {
    async fn windows_gets_text_as_unicode_and_shortcuts_as_scancodes() {
        let server = Listener::new(Nla::Off).await;
        let (session, peer) = server.connected(server.options()).await;
        assert_eq!(session.keyboard().type_text("aé日😀\r\n").await.unwrap().method, TypingMethod::Unicode);
        session.keyboard().press("ctrl+c").await.unwrap();
        assert_eq!(session.keyboard().type_text("a").method(TypingMethod::Keys).await.unwrap().method, TypingMethod::Keys);
        let ((), events) = tokio::join!(session.close(), peer.remaining_input());

        let units = events.iter().filter_map(|event| match event {
            Event::UnicodeKeyboardEvent(flags, unit) if flags.is_empty() => Some(*unit),
            _ => None,
        });
        assert_eq!(String::from_utf16(&units.collect::<Vec<_>>()).unwrap(), "aé日😀");
        let expected = [(0x1c, true), (0x1c, false), (0x1d, true), (0x2e, true), (0x2e, false), (0x1d, false), (0x1e, true), (0x1e, false)];
        assert_eq!(scancodes(&events), expected);
    }

    async fn once_a_server_has_repainted_on_request_only_its_answers_confirm_input() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut peer) = server.connected(server.options().keep_alive(seconds(0.0))).await;
        let clicking = begin(session.mouse().click(5, 5));
        let repainting = async {
            loop {
                let rows = peer.receive_refresh().await;
                peer.paint_rows(1, rows).await;
            }
        };
        tokio::select! {
            clicked = clicking => assert_eq!(clicked.unwrap().unwrap().delivery, Delivery::Delivered),
            () = repainting => {}
        }
        assert_fails(session.mouse().click(5, 5).timeout(seconds(3.0)).await, ErrorCode::Timeout, Delivery::Uncertain, "has received the input");
    }

    #[cfg(target_os = "linux")]
    async fn a_server_that_never_answers_a_refresh_confirms_input_another_way() {
        for denies_shutdown in [true, false] {
            let server = Listener::new(Nla::Off).await;
            let proxy = Proxy::to(server.port).await;
            let (session, mut peer) = server.connected(server.options().host("127.0.0.1").port(proxy.port)).await;
            peer.denies_shutdown = denies_shutdown;
            tokio::spawn(peer.remaining_input());
            session.mouse().click(5, 5).await.unwrap();
            // A proxy that acknowledges in the server's place fools only TCP.
            if denies_shutdown { proxy.strike(Fault::OneWay) } else { proxy.drop_packets(true) }
            assert_fails(session.mouse().click(5, 5).timeout(seconds(3.0)).await, ErrorCode::Timeout, Delivery::Uncertain, "has received the input");
        }
    }

    async fn input_to_a_server_that_does_not_read_is_not_reported_and_not_sent_late() {
        let mut server = Listener::new(Nla::Off).await;
        server.offers_refresh = false;
        let (session, mut peer) = server.connected(server.options()).await;
        let text = "x".repeat(100_000);
        let short = Duration::from_secs(2);
        let blocked = loop {
            if let Err(error) = session.keyboard().type_text(&text).delay(Duration::ZERO).timeout(short).await {
                break error;
            }
        };
        assert_eq!((blocked.code(), blocked.delivery()), (ErrorCode::Timeout, Delivery::Uncertain));
        let withdrawn = session.keyboard().press("enter").timeout(Duration::from_millis(200)).await.unwrap_err();
        assert_eq!((withdrawn.code(), withdrawn.delivery()), (ErrorCode::Timeout, Delivery::NotDelivered));

        // Looking goes on while writing is blocked.
        let before = session.frame().unwrap();
        peer.paint(2).await;
        session.wait_for_change().since(before.seq()).await.unwrap();

        let finishing = async {
            session.keyboard().press("tab").await.unwrap();
            session.close().await;
        };
        assert_eq!(scancodes(&tokio::join!(finishing, peer.remaining_input()).1), [(0x0f, true), (0x0f, false)]);
    }

    async fn input_waits_while_the_server_is_deactivated() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut peer) = server.connected(server.options()).await;
        peer.receive_releases().await;
        let before = session.frame().unwrap();
        peer.deactivate().await;
        peer.paint_rows(2, 0..1).await;
        session.wait_for_change().since(before.seq()).await.unwrap();
        let early = session.keyboard().press("enter").timeout(Duration::from_millis(200)).await.unwrap_err();
        assert_eq!(early.delivery(), Delivery::NotDelivered);
        let pressing = crate::outcomes::begin(session.keyboard().press("tab"));
        peer.reactivate(200, 200).await;
        peer.answering(pressing).await.unwrap().unwrap();
        assert_eq!(scancodes(&peer.receive_input(2).await), [(0x0f, true), (0x0f, false)]);
    }
}
