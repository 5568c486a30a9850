use std::fs;

use rdp_automation::agent::{FileKind, TransferDirection};

use super::*;

/// Returns once the session's one transfer has got this far.
async fn progress(session: &Session, bytes: u64) -> rdp_automation::agent::Transfer {
    loop {
        if let Some(transfer) =
            session.files().transfers().wait(seconds(1.0)).await.unwrap().pop().filter(|t| t.bytes >= bytes)
        {
            return transfer;
        }
    }
}

fn local_leftovers(remote: &Remote) -> usize {
    fs::read_dir(&remote.scratch)
        .unwrap()
        .filter(|entry| entry.as_ref().unwrap().path().extension().is_some_and(|e| e == "rdp-part"))
        .count()
}

fn remote_leftovers(remote: &Remote) -> usize {
    remote.at_home("compgen -G '.*.rdp-part' || true").lines().count()
}

with_both_agents! {
    async fn files_go_both_ways_byte_for_byte(platform) {
        let (remote, session) = Remote::ready(platform).await;
        let files = session.files();
        let name = "Büro/Счёт 1.xlsx";
        for size in [3_000_001, 0, 32_768, 1] {
            fs::write(remote.local("out"), noise(size)).unwrap();
            let pushed = files.push(remote.local("out"), name).create_directories(true).await.unwrap();
            assert!(remote.read(name) == Some(noise(size)));
            assert!(remote.at_home(&format!("sha256sum '{name}'")).starts_with(&pushed.sha256));
            assert_eq!((pushed.size, pushed.delivery), (size as u64, Delivery::Verified));
            let pulled = files.pull(&pushed.remote_path, remote.local("back")).max_age(seconds(600.0)).await.unwrap();
            assert!(fs::read(remote.local("back")).unwrap() == noise(size));
            assert_eq!((&pulled.sha256, files.stat(name).await.unwrap().sha256), (&pushed.sha256, Some(pushed.sha256.clone())));
        }

        remote.at_home("mkdir Büro/a; truncate -s 5G Büro/big; touch -d '2 hours ago' Büro/big");
        let listed = files.list("Büro").await.unwrap();
        let listed = listed.iter().map(|entry| (entry.name.as_str(), entry.kind.unwrap(), entry.size)).collect::<Vec<_>>();
        assert_eq!(listed, [("a", FileKind::Directory, None), ("big", FileKind::File, Some(5 << 30)), ("Счёт 1.xlsx", FileKind::File, Some(1))]);
        assert!((7200.0..7300.0).contains(&files.stat("Büro/big").hash(false).await.unwrap().age_seconds.unwrap()));
        assert!(!files.stat("Büro/none/x").await.unwrap().exists);
        remote.at_home("mkdir many && cd many && seq 3000 | xargs touch");
        assert_eq!(files.list("many").await.unwrap().len(), 3000);

        assert_refused(files.pull("Büro/big", remote.local("back")).max_age(seconds(3600.0)).await, ErrorCode::StaleFile, "max_age");
        assert_refused(files.pull("none", remote.local("back")).await, ErrorCode::RemoteFileError, "none");
        assert_refused(files.pull("Büro", remote.local("back")).await, ErrorCode::RemoteFileError, "not an ordinary file");
        assert_refused(files.pull(name, remote.local("none/back")).await, ErrorCode::FileError, "none/back");
        assert_refused(files.push(remote.local("none"), "x").await, ErrorCode::FileError, "none");
        assert_refused(files.push(remote.local("out"), "Büro").await, ErrorCode::RemoteFileError, "folder");
        assert_refused(files.push(remote.local("out"), "none/x").await, ErrorCode::RemoteFileError, "none");
        assert_refused(files.list("none").await, ErrorCode::RemoteFileError, "none");
        assert_eq!(fs::read(remote.local("back")).unwrap(), noise(1));
        assert_eq!((local_leftovers(&remote), remote_leftovers(&remote)), (0, 0));
    }

    async fn a_keyed_push_is_put_in_place_once(platform) {
        let (remote, session) = Remote::ready(platform).await;
        fs::write(remote.local("out"), "invoice 1").unwrap();
        let push = || session.files().push(remote.local("out"), "inbox.csv").idempotency_key("import");
        let first = push().await.unwrap();
        remote.at_home("mv inbox.csv imported.csv");
        assert!(push().await.unwrap().replayed && !first.replayed);
        fs::write(remote.local("out"), "invoice 2").unwrap();
        assert_refused(push().await, ErrorCode::IdempotencyKeyReused, "other content");
        assert_eq!(remote.read("inbox.csv"), None);
        assert_eq!(session.agent().query_result(first.request_id).await.unwrap().push.unwrap().sha256, first.sha256);
    }

    async fn an_interrupted_transfer_leaves_the_old_file_and_is_resumed(platform) {
        let (remote, session) = Remote::ready(platform).await;
        session.close().await;
        let data = noise(12_000_000);
        fs::write(remote.local("out"), &data).unwrap();
        remote.write("target", b"old");
        fs::write(remote.local("back"), "old").unwrap();
        let connect = async || {
            let (session, wire) = Wire::connect(remote.options(), seconds(0.02)).await;
            session.agent().start().launch(false).await.unwrap();
            (session, wire)
        };

        let (session, wire) = connect().await;
        wire.cut_after(6_000_000);
        assert_refused(session.files().push(remote.local("out"), "target").await, ErrorCode::NotConnected, "");
        assert_eq!(remote.read("target").unwrap(), b"old");
        let (session, wire) = connect().await;
        assert!(session.files().push(remote.local("out"), "target").await.unwrap().resumed_from > 1_000_000);
        assert!(remote.read("target").unwrap() == data);

        wire.cut_after(6_000_000);
        assert_refused(session.files().pull("target", remote.local("back")).await, ErrorCode::NotConnected, "");
        assert_eq!(fs::read(remote.local("back")).unwrap(), b"old");
        let (session, _) = connect().await;
        assert!(session.files().pull("target", remote.local("back")).await.unwrap().resumed_from > 1_000_000);
        assert!(fs::read(remote.local("back")).unwrap() == data);

        // A new agent takes over in mid-transfer, within one call.
        let pushing = begin(session.files().push(remote.local("out"), "second"));
        progress(&session, 4_000_000).await;
        remote.signal_agent("KILL");
        remote.preinstall("");
        pushing.await.unwrap().unwrap();
        assert!(remote.read("second").unwrap() == data);
        assert_eq!((local_leftovers(&remote), remote_leftovers(&remote)), (0, 0));
    }

    async fn a_large_transfer_shows_progress_lets_requests_by_and_can_be_cancelled(platform) {
        let (remote, session) = Remote::ready(platform).await;
        remote.at_home("truncate -s 5G huge");
        fs::File::create(remote.local("huge")).unwrap().set_len(5 << 30).unwrap();
        for direction in [TransferDirection::Push, TransferDirection::Pull] {
            let push = session.files().push(remote.local("huge"), "copy");
            let pull = session.files().pull("huge", remote.local("copy"));
            let transfer = begin(async move { if direction == TransferDirection::Push { push.await.map(drop) } else { pull.await.map(drop) } });
            let before = progress(&session, 1_000_000).await;
            assert_eq!((before.direction, before.size), (direction, Some(5 << 30)));
            assert_eq!(session.run_program(remote.probe(&["say=by"])).await.unwrap().stdout, "by\n");
            progress(&session, before.bytes + 1).await;
            transfer.abort();
            remote.eventually("the part to go", || local_leftovers(&remote) + remote_leftovers(&remote) == 0);
            assert!(session.files().transfers().await.unwrap().is_empty());
        }
        assert!(remote.read("copy").is_none() && !remote.local("copy").exists());
        assert_refused(session.files().push(remote.local("huge"), "copy").timeout(seconds(0.5)).await, ErrorCode::Timeout, "0.5 s");
    }

    async fn a_file_that_changes_under_a_pull_is_never_delivered_mixed(platform) {
        let (remote, session) = Remote::ready(platform).await;
        session.close().await;
        let (session, wire) = Wire::connect(remote.options(), seconds(0.1)).await;
        for size in [12_000_000, 4_000_000] {
            remote.write("report", &noise(size));
            let pulling = begin(session.files().pull("report", remote.local("report")));
            progress(&session, 100_000).await;
            wire.hold(true);
            remote.at_home("cp -p report stamp; printf X | dd of=report conv=notrunc 2>&1; touch -r stamp report");
            wire.hold(false);
            let outcome = pulling.await.unwrap();
            if size > 8 << 20 {
                assert_refused(outcome, ErrorCode::FileChangedDuringTransfer, "report");
                assert!(!remote.local("report").exists() && local_leftovers(&remote) == 0);
            } else {
                outcome.unwrap();
                assert!(fs::read(remote.local("report")).ok() == remote.read("report"));
            }
        }
    }
}

tests! {
    async fn a_push_keeps_permissions_and_links_and_survives_a_full_disk() {
        let (remote, session) = Remote::ready(Platform::Linux).await;
        fs::write(remote.local("out"), noise(2_000_000)).unwrap();
        remote.run("install -m 700 /dev/null private; ln -s private link; mkdir small; mkfifo pipe");
        session.files().push(remote.local("out"), "link").await.unwrap();
        assert_eq!(remote.run("stat -c '%a %s' private; readlink link"), "700 2000000\nprivate\n");
        assert_refused(session.files().pull("pipe", remote.local("back")).await, ErrorCode::RemoteFileError, "ordinary");

        remote.run_as_root("mount -t tmpfs -o size=1m,mode=777 lab small");
        remote.write("small/file", b"old");
        assert_refused(session.files().push(remote.local("out"), "small/file").await, ErrorCode::RemoteFileError, "No space");
        assert_eq!(remote.run("ls -A small; cat small/file"), "file\nold");
    }
}
