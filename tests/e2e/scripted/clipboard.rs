//! The clipboard as Windows uses it. Messages are laid out from [MS-RDPECLIP] 2.2.

use std::fs;
use std::time::Duration;

use rdp_automation::{ErrorCode, Session};
use rdp_tests::scripted::{Listener, Nla, Peer, utf16};

const OK: u16 = 1;
const FAIL: u16 = 2;

struct Remote(Peer);

impl Remote {
    async fn start(server: &Listener) -> (Session, Self) {
        let (session, peer) = server.connected(server.options()).await;
        let mut remote = Self(peer);
        remote.send(7, 0, &[1, 12 << 16 | 1, 2, 0x3e].map(u32::to_le_bytes).concat()).await;
        remote.send(1, 0, &[]).await;
        remote.expect(7).await;
        assert!(remote.accept_list().await.is_empty());
        (session, remote)
    }

    async fn send(&mut self, kind: u16, flags: u16, body: &[u8]) {
        let header = [u32::from(kind) | u32::from(flags) << 16, body.len() as u32].map(u32::to_le_bytes).concat();
        self.0.send_to("cliprdr", &[&header, body].concat()).await;
    }

    async fn expect(&mut self, kind: u8) -> Vec<u8> {
        let message = self.0.receive_from("cliprdr").await;
        assert_eq!((message[0], &message[4..8]), (kind, &(message.len() as u32 - 8).to_le_bytes()[..]));
        message[8..].to_vec()
    }

    async fn accept_list(&mut self) -> Vec<u8> {
        let list = self.expect(2).await;
        self.send(3, OK, &[]).await;
        list
    }

    async fn fetch(&mut self, id: &[u8]) -> Vec<u8> {
        self.send(4, 0, id).await;
        self.expect(5).await
    }

    /// Copies one format, and waits for the client to take note.
    async fn copy(&mut self, session: &Session, id: u32, name: &str) {
        let before = session.clipboard().status().await.unwrap().seq;
        self.send(2, 0, &[id.to_le_bytes().to_vec(), utf16(name)].concat()).await;
        self.expect(3).await;
        session.clipboard().status().since(before).await.unwrap();
    }

    async fn answer(&mut self, id: u32, flags: u16, data: &[u8]) {
        assert_eq!(self.expect(4).await, id.to_le_bytes());
        self.send(5, flags, data).await;
    }
}

fn file_list(entries: &[(&str, Option<u32>)]) -> Vec<u8> {
    let describe = |(name, size): &(&str, Option<u32>)| {
        let mut descriptor = vec![0; 592];
        (descriptor[0], descriptor[36]) = (0x44, if size.is_some() { 0x20 } else { 0x10 });
        descriptor[68..72].copy_from_slice(&size.unwrap_or(0).to_le_bytes());
        descriptor[72..][..utf16(name).len()].copy_from_slice(&utf16(name));
        descriptor
    };
    (entries.len() as u32).to_le_bytes().into_iter().chain(entries.iter().flat_map(describe)).collect()
}

tests! {
    async fn text_is_sent_with_crlf_and_read_up_to_its_terminator() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut remote) = Remote::start(&server).await;
        let (set, list) = tokio::join!(session.clipboard().set("a\nb\r\nc").into_future(), remote.accept_list());
        assert!(set.is_ok() && list == [13, 0, 0, 0, 0, 0]);
        assert_eq!(remote.fetch(&list[..4]).await, utf16("a\r\nb\r\nc"));

        remote.copy(&session, 13, "").await;
        let data = [utf16("abc"), b"junk!".to_vec()].concat();
        assert_eq!(tokio::join!(session.clipboard().get().into_future(), remote.answer(13, OK, &data)).0.unwrap().unwrap(), "abc");
    }

    async fn a_server_that_restarts_its_clipboard_has_copied_nothing() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut remote) = Remote::start(&server).await;
        let (set, list) = tokio::join!(session.clipboard().set("old").into_future(), remote.accept_list());
        remote.send(1, 0, &[]).await;
        remote.expect(7).await;
        assert_eq!(remote.accept_list().await, list);
        let waited = session.clipboard().get().since(set.unwrap().seq).timeout(Duration::from_millis(200)).await;
        assert_eq!(waited.unwrap_err().code(), ErrorCode::Timeout);
    }

    async fn several_megabytes_go_both_ways() {
        let server = Listener::new(Nla::Off).await;
        let ((session, mut remote), text) = (Remote::start(&server).await, "déjà vu 😀 ".repeat(300_000));
        let (set, list) = tokio::join!(session.clipboard().set(&text).into_future(), remote.accept_list());
        let sent = remote.fetch(&list[..4]).await;
        assert!(set.is_ok() && sent == utf16(&text));
        remote.copy(&session, 13, "").await;
        assert!(tokio::join!(session.clipboard().get().into_future(), remote.answer(13, OK, &sent)).0.unwrap() == Some(text));
    }

    async fn html_goes_both_ways_with_byte_offsets() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut remote) = Remote::start(&server).await;
        let (set, list) = tokio::join!(session.clipboard().set_html("<b>Grüße</b>").into_future(), remote.accept_list());
        assert!(set.is_ok() && list[4..] == utf16("HTML Format"));
        let sent = String::from_utf8(remote.fetch(&list[..4]).await).unwrap();
        let offset = |name| sent.lines().find_map(|line| line.strip_prefix(name)).unwrap().parse::<usize>().unwrap();
        assert_eq!(&sent[offset("StartFragment:")..offset("EndFragment:")], "<b>Grüße</b>");

        remote.copy(&session, 0xc123, "HTML Format").await;
        let copied = "Version:0.9\r\nStartHTML:-1\r\nEndHTML:-1\r\nStartFragment:095\r\nEndFragment:104\r\n<!--StartFragment--><i>é</i><!--EndFragment-->\0";
        let (html, ()) = tokio::join!(session.clipboard().get_html().into_future(), remote.answer(0xc123, OK, copied.as_bytes()));
        assert_eq!(html.unwrap().unwrap(), "<i>é</i>");
    }

    async fn a_busy_clipboard_is_tried_again_and_a_late_answer_is_not_taken_for_a_new_one() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut remote) = Remote::start(&server).await;
        let busy_once = async {
            remote.expect(2).await;
            remote.send(3, FAIL, &[]).await;
            remote.accept_list().await
        };
        tokio::join!(session.clipboard().set("x").into_future(), busy_once).0.unwrap();

        remote.copy(&session, 13, "").await;
        let unanswered = session.clipboard().get().timeout(Duration::from_millis(200)).await.unwrap_err();
        assert_eq!(unanswered.code(), ErrorCode::Timeout);
        remote.expect(4).await;
        remote.copy(&session, 13, "").await;
        let answering = async {
            remote.send(5, OK, &utf16("old")).await;
            remote.answer(13, FAIL, &[]).await;
            remote.answer(13, OK, &utf16("new")).await;
        };
        assert_eq!(tokio::join!(session.clipboard().get().into_future(), answering).0.unwrap().unwrap(), "new");
    }

    async fn folders_go_both_ways_and_a_bad_transfer_leaves_nothing() {
        let server = Listener::new(Nla::Off).await;
        let (session, mut remote) = Remote::start(&server).await;
        let inbox = server.scratch.path().join("inbox");
        for (entries, data, is_sound) in [
            (&[(r"..\escaped", Some(2))][..], None, false),
            (&[("docs", None), (r"docs\a.txt", Some(2))], Some(&b""[..]), false),
            (&[("docs", None), (r"docs\a.txt", Some(2))], Some(&b"hi"[..]), true),
        ] {
            remote.copy(&session, 0xc0fe, "FileGroupDescriptorW").await;
            let serving = async {
                remote.answer(0xc0fe, OK, &file_list(entries)).await;
                if let Some(data) = data {
                    let request = remote.expect(8).await;
                    assert_eq!(request[4..], [1, 2, 0, 0, 2].map(u32::to_le_bytes).concat());
                    remote.send(9, OK, &[&request[..4], data].concat()).await;
                }
            };
            let (saved, ()) = tokio::join!(session.clipboard().get_files(&inbox).into_future(), serving);
            assert_eq!((saved.is_ok(), fs::read_dir(&inbox).map_or(0, Iterator::count)), (is_sound, is_sound.into()), "{saved:?}");
        }
        assert_eq!(fs::read(inbox.join("docs/a.txt")).unwrap(), b"hi");

        let (set, list) = tokio::join!(session.clipboard().set_files([inbox.join("docs")]).into_future(), remote.accept_list());
        let offered = remote.fetch(&list[..4]).await;
        let expected = file_list(&[("docs", None), (r"docs\a.txt", Some(2))]);
        assert!(set.is_ok() && offered.len() == expected.len() && offered[40] == 0x10 && offered[660..] == expected[660..]);
        // A paste that locked the content keeps getting it after something else is copied.
        remote.send(10, 0, &[5, 0, 0, 0]).await;
        remote.fetch(&list[..4]).await;
        tokio::join!(session.clipboard().set_files([server.options().known_hosts.unwrap()]).into_future(), remote.accept_list()).0.unwrap();
        remote.send(8, 0, &[6, 0, 2, 0, 0, 100].map(u32::to_le_bytes).concat()).await;
        assert_eq!(remote.expect(9).await, [6, 0, 0, 0]);
        remote.send(8, 0, &[7, 1, 2, 1, 0, 100, 5].map(u32::to_le_bytes).concat()).await;
        assert_eq!(remote.expect(9).await, [7, 0, 0, 0, b'i']);
    }
}
