//! What Windows asks of a drive and xrdp does not. Messages are laid out from [MS-RDPEFS] and [MS-FSCC].

use std::fs;
use std::path::PathBuf;

use rdp_automation::{Drive, Session};
use rdp_tests::scripted::{Listener, Nla, Peer, utf16};

const READ: u32 = 0x12_0089;
const WRITE: u32 = 0x12_0196;
const DELETE: u32 = 0x1_0080;
const OPEN: u32 = 1;
const CREATE: u32 = 2;
const OVERWRITE_IF: u32 = 5;
const FOLDER: u32 = 1;
const ACCESS_DENIED: u32 = 0xc000_0022;

struct Explorer {
    peer: Peer,
    root: PathBuf,
    /// 1 is the writable drive, and 2 is the same folder read-only.
    device: u32,
    _alive: (Session, Listener),
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn number(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(*bytes[at..].first_chunk().unwrap())
}

impl Explorer {
    async fn start() -> Self {
        let server = Listener::new(Nla::Off).await;
        let root = server.scratch.path().join("share");
        fs::create_dir_all(root.join("Reports")).and_then(|()| fs::write(root.join("Reports/Q1.csv"), "a,b")).unwrap();
        let drives = vec![Drive::new(&root, "Documents"), Drive::new(&root, "view").read_only()];
        let (session, mut peer) = server.connected(server.options().drives(drives)).await;
        assert!(
            peer.settings().network.unwrap().channels.iter().any(|channel| channel.name.as_str() == Some("rdpsnd"))
        );

        peer.send_to("rdpdr", b"rDnI\x01\0\x0d\0\x07\0\0\0").await;
        assert_eq!(peer.receive_from("rdpdr").await, b"rDCC\x01\0\x0d\0\x07\0\0\0");
        assert!(peer.receive_from("rdpdr").await.ends_with(&utf16("rdp-automation")));
        peer.send_to("rdpdr", b"rDPS\0\0\0\0").await;
        assert_eq!(peer.receive_from("rdpdr").await.len(), 8 + 44 + 8);
        peer.send_to("rdpdr", b"rDCC\x01\0\x0c\0\x07\0\0\0").await;
        peer.send_to("rdpdr", b"rDLU").await;
        let list = peer.receive_from("rdpdr").await;
        assert!(list.starts_with(b"rDAD\x02\0\0\0\x08\0\0\0\x01\0\0\0Documen\0\x0a\0\0\0Documents\0"), "{list:?}");
        Self { peer, root, device: 1, _alive: (session, server) }
    }

    async fn send(&mut self, file: u32, (major, minor): (u32, u32), fields: &[u8], data: &[u8]) {
        let fields = [fields, &vec![0; 32 - fields.len()]].concat();
        self.peer
            .send_to("rdpdr", &[b"rDRI", &words(&[self.device, file, 99, major, minor])[..], &fields, data].concat())
            .await;
    }

    async fn completion(&mut self) -> Result<Vec<u8>, u32> {
        let reply = self.peer.receive_from("rdpdr").await;
        assert!(reply.starts_with(&[b"rDCI", &words(&[self.device, 99])[..]].concat()) && reply.len() >= 20);
        if number(&reply, 12) == 0 { Ok(reply[16..].to_vec()) } else { Err(number(&reply, 12)) }
    }

    async fn ask(&mut self, file: u32, major: u32, fields: &[u32], data: &[u8]) -> Result<Vec<u8>, u32> {
        self.send(file, (major, 0), &words(fields), data).await;
        self.completion().await
    }

    async fn open_sharing(
        &mut self,
        path: &str,
        access: u32,
        sharing: u32,
        disposition: u32,
        options: u32,
    ) -> Result<u32, u32> {
        let fields = [access, 0, 0, 0, sharing, disposition, options, utf16(path).len() as u32];
        self.ask(0, 0, &fields, &utf16(path)).await.map(|reply| number(&reply, 0))
    }

    async fn open(&mut self, path: &str, access: u32, disposition: u32, options: u32) -> Result<u32, u32> {
        self.open_sharing(path, access, 7, disposition, options).await
    }

    /// A reply's buffer, checked against its stated length.
    async fn query(&mut self, file: u32, major: u32, class: u32) -> Vec<u8> {
        let reply = self.ask(file, major, &[class], &[]).await.unwrap();
        assert_eq!(number(&reply, 0) as usize, reply.len() - 4);
        reply[4..].to_vec()
    }

    async fn set(&mut self, file: u32, class: u32, data: &[u8]) -> Result<(), u32> {
        self.ask(file, 6, &[class, data.len() as u32], data)
            .await
            .map(|reply| assert_eq!(number(&reply, 0) as usize, data.len()))
    }

    async fn rename(&mut self, file: u32, to: &str, replaces: bool) -> Result<(), u32> {
        self.set(file, 10, &[&[replaces.into(), 0][..], &words(&[utf16(to).len() as u32]), &utf16(to)].concat()).await
    }

    async fn next_entry(&mut self, folder: u32, class: u32, pattern: Option<&str>) -> Result<Vec<u8>, u32> {
        let path = pattern.map(utf16).unwrap_or_default();
        self.send(
            folder,
            (0xc, 1),
            &[&words(&[class])[..], &[pattern.is_some().into()], &words(&[path.len() as u32])].concat(),
            &path,
        )
        .await;
        self.completion().await.map(|reply| reply[4..][..number(&reply, 0) as usize].to_vec())
    }
}

tests! {
    async fn volume_and_file_information_have_their_layouts() {
        let mut explorer = Explorer::start().await;
        let root = explorer.open("", READ, OPEN, FOLDER).await.unwrap();
        let volume = explorer.query(root, 0xa, 1).await;
        assert_eq!((number(&volume, 12), &volume[17..]), (18, &utf16("Documents")[..18]));
        let size = explorer.query(root, 0xa, 3).await;
        let full_size = explorer.query(root, 0xa, 7).await;
        assert!(size.len() == 24 && full_size.len() == 32 && number(&size, 0) > 0 && size[16..] == words(&[8, 512]));
        assert_eq!(number(&explorer.query(root, 0xa, 4).await, 0), 7);
        assert_eq!(explorer.query(root, 0xa, 5).await[4..], [&words(&[255, 8])[..], &utf16("NTFS")[..8]].concat());

        let file = explorer.open(r"\reports\q1.CSV", READ, OPEN, 0).await.unwrap();
        let basic = explorer.query(file, 5, 4).await;
        let standard = explorer.query(file, 5, 5).await;
        assert!(basic.len() == 36 && number(&basic, 32) == 0x20 && standard.len() == 22 && number(&standard, 8) == 3);
        assert_eq!(explorer.query(root, 5, 35).await, words(&[0x10, 0]));
        assert_eq!(explorer.ask(file, 0xe, &[0, 0, 0x9_00a8], &[]).await, Err(0xc000_0275));
        assert_eq!(explorer.ask(file, 0x14, &[], &[]).await, Err(0xc000_00bb));
    }

    async fn every_directory_class_lists_and_matches() {
        let mut explorer = Explorer::start().await;
        let folder = explorer.open(r"\Reports", READ, OPEN, FOLDER).await.unwrap();
        for (class, length_at, name_at) in [(1, 60, 64), (2, 60, 68), (3, 60, 93), (12, 8, 12)] {
            for (pattern, name) in [(Some(r"\Reports\*"), "."), (None, ".."), (None, "Q1.csv"), (Some(r"\Reports\<.CSV"), "Q1.csv")] {
                let entry = explorer.next_entry(folder, class, pattern).await.unwrap();
                assert_eq!((number(&entry, length_at) as usize, &entry[name_at..]), (name.len() * 2, &utf16(name)[..name.len() * 2]));
                assert!(class == 12 || (number(&entry, 40), number(&entry, 56)) == if name == "Q1.csv" { (3, 0x20) } else { (0, 0x10) });
            }
            assert_eq!(explorer.next_entry(folder, class, None).await, Err(0x8000_0006));
            assert_eq!(explorer.next_entry(folder, class, Some(r"\Reports\desktop.ini")).await, Err(0xc000_000f));
        }
    }

    async fn copy_writes_stamps_renames_and_deletes() {
        let mut explorer = Explorer::start().await;
        for (path, disposition, options, status) in [
            (r"\none", OPEN, 0, 0xc000_0034),
            (r"\none\file", OPEN, 0, 0xc000_003a),
            (r"\REPORTS", CREATE, FOLDER, 0xc000_0035),
            (r"\Reports", OPEN, 0x40, 0xc000_00ba),
            (r"\Reports\Q1.csv", OPEN, FOLDER, 0xc000_0103),
            (r"\Reports\Q1.csv:Zone.Identifier", OVERWRITE_IF, 0, 0xc000_0033),
        ] {
            assert_eq!(explorer.open(path, READ, disposition, options).await, Err(status), "{path}");
        }
        let file = explorer.open(r"\new.tmp", WRITE | DELETE, OVERWRITE_IF, 0).await.unwrap();
        explorer.set(file, 20, &words(&[5, 0])).await.unwrap();
        assert_eq!(explorer.ask(file, 4, &[3, 2, 0], b"llo").await.unwrap()[..4], words(&[3]));
        explorer.ask(file, 4, &[2, 0, 0], b"he").await.unwrap();
        let year_2001 = (116_444_736_000_000_000_u64 + 10_000_000 * 1_000_000_000).to_le_bytes();
        explorer.set(file, 4, &[&[0; 16][..], &year_2001, &[0; 8], &words(&[0x21])].concat()).await.unwrap();
        let basic = explorer.query(file, 5, 4).await;
        assert_eq!((&basic[16..24], number(&basic, 32)), (&year_2001[..], 0x21));
        assert_eq!(explorer.set(file, 13, &[]).await, Err(0xc000_0121), "it is read-only");
        explorer.set(file, 4, &[&[0; 32][..], &words(&[0x80])].concat()).await.unwrap();

        assert_eq!(explorer.rename(file, r"\reports\q1.csv", false).await, Err(0xc000_0035));
        explorer.rename(file, r"\reports\Q1.csv", true).await.unwrap();
        assert_eq!(fs::read(explorer.root.join("Reports/Q1.csv")).unwrap(), b"hello");
        let folder = explorer.open(r"\Reports", DELETE, OPEN, FOLDER).await.unwrap();
        assert_eq!(explorer.set(folder, 13, &[]).await, Err(0xc000_0101));
        for doomed in [file, folder] {
            explorer.set(doomed, 13, &[]).await.unwrap();
            explorer.ask(doomed, 2, &[], &[]).await.unwrap();
        }
        assert_eq!(fs::read_dir(&explorer.root).unwrap().count(), 0);
        assert_eq!(explorer.ask(file, 3, &[1], &[]).await, Err(0xc000_0008));
    }

    async fn a_change_notification_waits_for_a_change_or_the_close() {
        let mut explorer = Explorer::start().await;
        let quiet = explorer.open(r"\Reports", READ, OPEN, FOLDER).await.unwrap();
        let busy = explorer.open("", READ, OPEN, FOLDER).await.unwrap();
        for folder in [quiet, busy] {
            explorer.send(folder, (0xc, 2), &[0, 0x17], &[]).await;
        }
        explorer.query(busy, 5, 4).await;
        fs::write(explorer.root.join("made locally"), "").unwrap();
        assert_eq!(explorer.completion().await, Err(0x10c));
        assert_eq!(explorer.ask(quiet, 2, &[], &[]).await, Err(0x10b));
        explorer.completion().await.unwrap();
    }

    async fn sharing_modes_and_locks_keep_two_programs_apart() {
        let mut explorer = Explorer::start().await;
        let path = r"\Reports\Q1.csv";
        let first = explorer.open_sharing(path, READ | WRITE, 1, OPEN, 0).await.unwrap();
        assert_eq!(explorer.open(path, WRITE, OVERWRITE_IF, 0).await, Err(0xc000_0043));
        let second = explorer.open(path, READ, OPEN, 0).await.unwrap();
        let range = words(&[10, 0, 0, 0]);
        for (file, operation, expected) in [(first, 3, Ok(())), (second, 2, Err(0xc000_0055)), (first, 4, Ok(())), (second, 2, Ok(()))] {
            assert_eq!(explorer.ask(file, 0x11, &[operation, 0, 1], &range).await.map(drop), expected);
        }
        assert_eq!(explorer.ask(second, 3, &[100, 1, 0], &[]).await.unwrap(), b"\x02\0\0\0,b");
    }

    async fn an_open_file_is_neither_replaced_nor_deleted_under_its_reader() {
        let mut explorer = Explorer::start().await;
        let path = r"\Reports\Q1.csv";
        let local = explorer.root.join("Reports/Q1.csv");
        let reader = explorer.open(path, READ, OPEN, 0).await.unwrap();
        let other = explorer.open(r"\new", WRITE | DELETE, CREATE, 0).await.unwrap();
        assert_eq!(explorer.rename(other, path, true).await, Err(ACCESS_DENIED));
        let deleter = explorer.open(path, DELETE, OPEN, 0x1000).await.unwrap();
        explorer.ask(deleter, 0x11, &[3, 0, 1], &words(&[1, 0, 0, 0])).await.unwrap();
        assert_eq!(explorer.ask(reader, 3, &[1, 0, 0], &[]).await, Err(0xc000_0054));
        explorer.ask(deleter, 2, &[], &[]).await.unwrap();
        assert!(local.exists() && explorer.open(path, READ, OPEN, 0).await == Err(0xc000_0056));
        explorer.ask(reader, 2, &[], &[]).await.unwrap();
        assert!(!local.exists());
    }

    async fn no_path_leaves_the_root_and_a_read_only_drive_refuses_every_change() {
        let mut explorer = Explorer::start().await;
        let file = explorer.open(r"\Reports\Q1.csv", DELETE, OPEN, 0).await.unwrap();
        #[cfg_attr(not(unix), allow(unused_mut))]
        let mut escapes = vec![r"\..\x", r"\Reports\..\..\x", "/../x"];
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink("..", explorer.root.join("up")).unwrap();
            escapes.push(r"\up\x");
        }
        for path in escapes {
            assert_eq!(explorer.open(path, WRITE, OVERWRITE_IF, 0).await, Err(ACCESS_DENIED), "{path}");
            assert_eq!(explorer.rename(file, path, true).await, Err(ACCESS_DENIED), "{path}");
        }
        assert!(!explorer.root.join("../x").exists());

        explorer.device = 2;
        for (access, disposition, options) in [(WRITE, OPEN, 0), (DELETE, OPEN, 0), (READ, OVERWRITE_IF, 0), (READ, OPEN, 0x1000)] {
            assert_eq!(explorer.open(r"\Reports\Q1.csv", access, disposition, options).await, Err(ACCESS_DENIED));
        }
        let file = explorer.open(r"\Reports\Q1.csv", 0x200_0000, OPEN, 0).await.unwrap();
        assert_eq!(explorer.ask(file, 4, &[1], b"x").await, Err(ACCESS_DENIED));
        assert_eq!(explorer.set(file, 13, &[]).await, Err(ACCESS_DENIED));
        assert_eq!(explorer.ask(file, 3, &[u32::MAX], &[]).await, Err(0xc000_000d));
        explorer.ask(file, 2, &[], &[]).await.unwrap();
        assert_eq!(fs::read(explorer.root.join("Reports/Q1.csv")).unwrap(), b"a,b");
    }
}
