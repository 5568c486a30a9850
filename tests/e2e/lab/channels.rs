use std::time::Duration;

use rdp_automation::Deadline;
use rdp_tests::{Desktop, Server, noise};
use sha2::{Digest as _, Sha256};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};

fn soon() -> Deadline {
    Deadline::after(Duration::from_secs(30))
}

fn open_from_the_far_side(desktop: &Desktop, arguments: &str) {
    desktop.run(&format!("python3 /opt/lab/channel.py {arguments} >channel.out 2>&1 &"));
}

tests! {
    async fn a_channel_carries_bytes_both_ways_and_can_be_opened_again() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        assert!(desktop.try_pipe("python3 /opt/lab/channel.py lab echo 1", &[]).unwrap_err().contains("refused"));

        let mut listener = session.listen("lab").unwrap();
        let sent = noise(3_000_001);
        for _ in 0..2 {
            open_from_the_far_side(&desktop, &format!("lab echo {}", sent.len()));
            let (mut reader, mut writer) = tokio::io::split(listener.accept(soon()).await.unwrap());
            let mut echoed = vec![0; sent.len()];
            tokio::try_join!(writer.write_all(&sent), reader.read_exact(&mut echoed)).unwrap();
            assert!(echoed == sent);

            writer.write_all(b"!").await.unwrap();
            assert_eq!(reader.read(&mut echoed).await.unwrap(), 0, "a clean end");
            desktop.eventually("the far side's digest", || desktop.run("cat channel.out").trim() == hex::encode(Sha256::digest(&sent)));
        }
    }

    async fn what_was_written_before_a_shutdown_arrives() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        let sent = noise(1_000_000);
        let mut listener = session.listen("lab").unwrap();
        open_from_the_far_side(&desktop, &format!("lab digest {}", sent.len()));
        let mut channel = listener.accept(soon()).await.unwrap();
        channel.write_all(&sent).await.and(channel.shutdown().await).unwrap();
        desktop.eventually("the far side's digest", || desktop.run("cat channel.out").trim() == hex::encode(Sha256::digest(&sent)));
    }

    async fn a_lost_connection_is_an_error_and_not_an_end_of_stream() {
        let desktop = Desktop::start(Server::Xrdp);
        let session = desktop.connect().await;
        let mut listener = session.listen("lab").unwrap();
        open_from_the_far_side(&desktop, "lab digest 1");
        let mut channel = listener.accept(soon()).await.unwrap();
        desktop.renew_certificate();
        assert_eq!(channel.read(&mut [0; 8]).await.unwrap_err().kind(), std::io::ErrorKind::ConnectionAborted);
        assert_eq!(listener.accept(soon()).await.err().unwrap().code(), rdp_automation::ErrorCode::NotConnected);
    }
}
