use std::fs;
use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use bytes::Bytes;

use super::{Copied, PartFile, Source};
use crate::{Conversation, Failure, FailureKind, Result};

/// One end of a link, which may alter or refuse each message that it sends.
struct End<F>(SyncSender<Vec<u8>>, Receiver<Vec<u8>>, F);

fn interrupted() -> Failure {
    Failure::new(FailureKind::Interrupted, "")
}

impl<F: FnMut(&mut Vec<u8>) -> bool> Conversation for End<F> {
    fn send(&mut self, message: &[u8]) -> Result<()> {
        let mut message = message.to_vec();
        (self.2(&mut message) && self.0.send(message).is_ok()).then_some(()).ok_or_else(interrupted)
    }

    fn receive(&mut self) -> Result<Bytes> {
        self.1.recv().map(Bytes::from).map_err(|_| interrupted())
    }

    fn check(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Copies `from` to `to` in a folder, and returns the first failure that is not an interruption, if there is one.
fn copy(folder: &Path, on_the_way: impl FnMut(&mut Vec<u8>) -> bool + Send) -> Result<Copied> {
    let ((to_receiver, from_sender), (to_sender, from_receiver)) = (sync_channel(1), sync_channel(1));
    let source = Source::open(&folder.join("from"))?;
    let size = source.metadata().len();
    std::thread::scope(|scope| {
        let sending = scope.spawn(move || {
            let mut end = End(to_receiver, from_receiver, on_the_way);
            Source::seal(&source.send(&mut end, drop)?, &mut end)
        });
        let mut end = End(to_sender, from_sender, |_: &mut _| true);
        let mut aside = PartFile::open(&folder.join("to"), false, &mut end)?;
        let received = aside.receive(size, &mut end, drop);
        drop(end);
        sending.join().unwrap()?;
        received.and_then(|copied| aside.commit().map(|()| copied))
    })
}

fn folder() -> (tempfile::TempDir, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let data = (0..200_000).map(|n| (n % 251) as u8).collect::<Vec<_>>();
    fs::write(folder.path().join("from"), &data).unwrap();
    fs::write(folder.path().join("to"), "old").unwrap();
    (folder, data)
}

fn cut_after(mut messages: u32) -> impl FnMut(&mut Vec<u8>) -> bool {
    move |_| messages.checked_sub(1).map(|left| messages = left).is_some()
}

#[test]
fn a_cut_at_any_message_leaves_the_old_file_and_is_resumed() {
    for messages in 0..9 {
        let (folder, data) = folder();
        assert!(copy(folder.path(), cut_after(messages)).is_err());
        assert_eq!(fs::read(folder.path().join("to")).unwrap(), b"old");
        let copied = copy(folder.path(), |_| true).unwrap();
        assert_eq!(copied.resumed_from, (u64::from(messages.saturating_sub(1)) * 32_768).min(200_000));
        assert!(fs::read(folder.path().join("to")).unwrap() == data);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}

#[test]
fn what_is_left_of_another_version_is_not_resumed() {
    for newer in [vec![9; 300_000], vec![9; 10], Vec::new()] {
        let (folder, _) = folder();
        assert!(copy(folder.path(), cut_after(4)).is_err());
        fs::write(folder.path().join("from"), &newer).unwrap();
        assert_eq!(copy(folder.path(), |_| true).unwrap().resumed_from, 0);
        assert!(fs::read(folder.path().join("to")).unwrap() == newer);
    }
}

#[test]
fn a_flipped_bit_is_caught_and_nothing_stays() {
    let (folder, _) = folder();
    let flip = |message: &mut Vec<u8>| {
        if let Some(byte) = message.get_mut(30_000) {
            *byte ^= 1;
        }
        true
    };
    assert_eq!(copy(folder.path(), flip).unwrap_err().kind, FailureKind::Checksum);
    assert_eq!(fs::read(folder.path().join("to")).unwrap(), b"old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_write_that_keeps_the_size_and_time_is_noticed() {
    let (folder, _) = folder();
    let path = folder.path().join("from");
    let modified = path.metadata().unwrap().modified().unwrap();
    let mut count = 0;
    let rewrite = |_: &mut Vec<u8>| {
        count += 1;
        if count == 3 {
            fs::write(&path, vec![1; 200_000]).unwrap();
            fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
        }
        true
    };
    assert_eq!(copy(folder.path(), rewrite).unwrap_err().kind, FailureKind::FileChanged);
}
