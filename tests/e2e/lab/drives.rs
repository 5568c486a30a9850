use std::fs;
use std::os::unix::fs::{FileExt as _, symlink};

use rdp_automation::{Drive, ErrorCode, Session};
use rdp_tests::{Desktop, Server, Setup, noise};
use serde_json::json;

/// Shares the scratch folders `work`, writable and written with a slash at its end, and `archive`, read-only.
async fn sharing(desktop: &Desktop) -> Session {
    ["work", "archive"].into_iter().for_each(|name| fs::create_dir(desktop.local(name)).unwrap());
    let drives =
        vec![Drive::new(desktop.local("work/"), "work"), Drive::new(desktop.local("archive"), "archive").read_only()];
    let session = desktop.connect_with(desktop.options().drives(drives)).await;
    assert!(session.drives().list().await.unwrap().iter().map(|drive| drive.accepted).eq([true, true]));
    desktop.eventually("the drives to be mounted", || {
        desktop.try_pipe("ls thinclient_drives/{work,archive}", &[]).is_ok()
    });
    session
}

tests! {
    async fn the_desktop_reads_writes_renames_and_deletes() {
        let desktop = Desktop::start(Server::Xrdp);
        let _session = sharing(&desktop).await;
        let content = noise(5_000_003);
        fs::write(desktop.local("archive/Prüfung 1.bin"), &content).unwrap();
        desktop.run("cd thinclient_drives && mkdir -p work/a/b && cp 'archive/Prüfung 1.bin' work/a/b/copy && mv work/a work/c");
        assert!(fs::read(desktop.local("work/c/b/copy")).unwrap() == content);

        desktop.run("cd thinclient_drives/work && echo first > note && echo second >> note && truncate -s 9 note && touch -d @1000000000 note");
        assert_eq!(fs::read_to_string(desktop.local("work/note")).unwrap(), "first\nsec");
        let modified = fs::metadata(desktop.local("work/note")).unwrap().modified().unwrap();
        assert_eq!(modified.duration_since(std::time::UNIX_EPOCH).unwrap().as_secs(), 1_000_000_000);

        assert!(desktop.try_pipe("rmdir thinclient_drives/work/c", &[]).is_err());
        desktop.run("rm -r thinclient_drives/work/c");
        (0..300).for_each(|n| fs::write(desktop.local(format!("work/{n}")), "").unwrap());
        assert_eq!(desktop.run("ls thinclient_drives/work | wc -l"), "301\n");
        assert!(!desktop.local("work/c").exists());
    }

    async fn a_sparse_five_gibibyte_file_has_the_right_size_and_bytes() {
        let desktop = Desktop::start(Server::Xrdp);
        let _session = sharing(&desktop).await;
        let file = fs::File::create(desktop.local("archive/huge")).unwrap();
        file.set_len(5 << 30).and_then(|()| file.write_all_at(b"X", (4 << 30) + 1)).unwrap();
        assert_eq!(desktop.run("stat -c %s thinclient_drives/archive/huge"), format!("{}\n", 5_u64 << 30));
        assert_eq!(desktop.run(&format!("dd if=thinclient_drives/archive/huge bs=1 count=3 skip={}", 4_u64 << 30)), "\0X\0");
    }

    async fn nothing_outside_a_root_is_reached_and_nothing_read_only_is_changed() {
        let desktop = Desktop::start(Server::Xrdp);
        let _session = sharing(&desktop).await;
        fs::create_dir(desktop.local("private")).unwrap();
        for file in ["private/key", "archive/ledger", "work/inner"] {
            fs::write(desktop.local(file), "kept").unwrap();
        }
        for (target, link) in [("../private", "work/out"), ("../private/new", "work/dangling"), ("inner", "work/within")] {
            symlink(target, desktop.local(link)).unwrap();
        }
        assert_eq!(desktop.run("cd thinclient_drives; ls work; cat work/within archive/ledger"), "inner\nwithin\nkeptkept");
        for command in [
            "cat work/out/key",
            "echo x > work/out/new",
            "echo x > work/dangling",
            "echo x > archive/new",
            "echo x > archive/ledger",
            "mkdir archive/folder",
            "rm archive/ledger",
            "mv archive/ledger archive/moved",
        ] {
            assert!(desktop.try_pipe(&format!("cd thinclient_drives && {command}"), &[]).is_err(), "{command}");
        }
        for (folder, file) in [("private", "private/key"), ("archive", "archive/ledger")] {
            assert_eq!((fs::read_dir(desktop.local(folder)).unwrap().count(), fs::read(desktop.local(file)).unwrap()), (1, b"kept".into()));
        }
    }

    async fn frames_and_input_flow_during_a_long_transfer() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = sharing(&desktop).await;
        fs::File::create(desktop.local("archive/endless")).unwrap().set_len(1 << 40).unwrap();
        let before = session.wait_until_stable().await.unwrap();
        desktop.run("(cat thinclient_drives/archive/endless; touch ended) >/dev/null 2>&1 &");
        session.mouse().click(90, 105).await.unwrap();
        desktop.expect("clicked", json!({ "label": "New invoice" }));
        session.keyboard().type_text("meanwhile").await.unwrap();
        desktop.expect("customer", json!({ "text": "meanwhile" }));
        session.wait_for_change().since(before.seq()).await.unwrap();
        assert!(!desktop.home.join("ended").exists());
    }

    async fn a_missing_folder_fails_at_connect_and_a_refused_drive_is_reported() {
        let settings = json!({ "channels": { "rdpdr": "false" } });
        let desktop = Desktop::start_with(Server::Xrdp, Setup { settings, ..Setup::default() });
        let error = Session::connect(desktop.options().drive(Drive::new(desktop.local("missing"), "x"))).await.unwrap_err();
        assert!(error.code() == ErrorCode::FileError && error.message().contains("missing"), "{error}");
        let session = desktop.connect_with(desktop.options().drive(Drive::new(desktop.local(""), "x"))).await;
        assert!(!session.drives().list().await.unwrap()[0].accepted);
    }
}
