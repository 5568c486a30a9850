//! The Linux agent's requests and transfers, beside a program that only moves bytes on the same kind of channel.

use std::fs;
use std::time::Duration;

use rdp_automation::agent::Platform;
use rdp_automation::{Deadline, DynamicChannel, Session};
use rdp_tests::{Remote, Wire, noise};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};

use crate::gauge::{self, timed};
use crate::report;

const REQUESTS: usize = 2000;
/// About what a request and its reply take.
const ECHO_BYTES: usize = 128;
const MEBIBYTES: usize = 256;
const ROUNDS: usize = 3;

async fn raw_channel(remote: &Remote, session: &Session, mode: &str, bytes: usize) -> DynamicChannel {
    let mut listener = session.listen("raw").unwrap();
    // The listener is in place once anything has made the way there and back.
    request(session).await;
    remote.run(&format!("python3 /opt/lab/channel.py raw {mode} {bytes} >raw.out 2>&1 &"));
    listener.accept(Deadline::after(Duration::from_secs(30))).await.unwrap()
}

/// Lets the far side close, as xrdp needs.
async fn finish(mut channel: DynamicChannel) {
    channel.write_all(b".").await.unwrap();
    channel.read_to_end(&mut Vec::new()).await.unwrap();
}

async fn request(session: &Session) -> Duration {
    let (time, outcome) = timed(session.files().stat(".")).await;
    assert!(outcome.unwrap().exists);
    time
}

pub async fn run() {
    let (remote, session) = Remote::ready(Platform::Linux).await;
    round_trips(&remote, &session).await;
    memory(&remote, &session).await;
    let data = noise(MEBIBYTES << 20);
    fs::write(remote.local("source"), &data).unwrap();
    rates(&remote, &session, &data, "").await;
    session.close().await;
    let (session, _) = Wire::connect(remote.options(), Duration::from_millis(50)).await;
    rates(&remote, &session, &data, ", 50 ms added").await;
}

async fn round_trips(remote: &Remote, session: &Session) {
    let mut channel = raw_channel(remote, session, "mirror", REQUESTS * ECHO_BYTES).await;
    let mut ours = Vec::new();
    let mut raw = Vec::new();
    let mut bytes = [0; ECHO_BYTES];
    for _ in 0..REQUESTS {
        ours.push(request(session).await);
        let echo = async {
            channel.write_all(&bytes).await.unwrap();
            channel.read_exact(&mut bytes).await.unwrap();
        };
        raw.push(timed(echo).await.0);
    }
    finish(channel).await;
    report::medians("A request's round trip", &ours, "a raw echo", &raw, 2.0);
}

async fn rates(remote: &Remote, session: &Session, data: &[u8], path: &str) {
    let [mut pushes, mut raw_pushes, mut pulls, mut raw_pulls, mut beside_push, mut beside_pull] =
        <[Vec<_>; 6]>::default();
    for _ in 0..ROUNDS {
        let mut channel = raw_channel(remote, session, "sink", data.len()).await;
        let sending = async {
            channel.write_all(data).await.unwrap();
            channel.read_u8().await.unwrap();
        };
        raw_pushes.push(timed(sending).await.0);
        finish(channel).await;
        let push = async { session.files().push(remote.local("source"), "file").await.map(drop).unwrap() };
        pushes.push(with_requests(session, push, &mut beside_push).await);

        let mut channel = raw_channel(remote, session, "source", data.len()).await;
        let receiving = async {
            channel.write_all(b".").await.unwrap();
            let mut all = tokio::io::BufReader::with_capacity(1 << 16, (&mut channel).take(data.len() as u64));
            tokio::io::copy_buf(&mut all, &mut tokio::io::sink()).await.unwrap();
        };
        raw_pulls.push(timed(receiving).await.0);
        finish(channel).await;
        let pull = async { session.files().pull("file", remote.local("back")).await.map(drop).unwrap() };
        pulls.push(with_requests(session, pull, &mut beside_pull).await);
        assert!(fs::read(remote.local("back")).unwrap() == data);
    }
    let mut idle = Vec::new();
    for _ in 0..50 {
        idle.push(request(session).await);
    }
    report::medians(&format!("Push {MEBIBYTES} MiB{path}"), &pushes, "the raw channel", &raw_pushes, 1.25);
    report::medians(&format!("Pull {MEBIBYTES} MiB{path}"), &pulls, "the raw channel", &raw_pulls, 1.25);
    report::medians(&format!("A request beside a push{path}"), &beside_push, "with no transfer", &idle, None);
    report::medians(&format!("A request beside a pull{path}"), &beside_pull, "with no transfer", &idle, None);
}

/// Times a transfer, and ten small requests a second beside it.
async fn with_requests(
    session: &Session,
    transfer: impl Future<Output = ()>,
    requests: &mut Vec<Duration>,
) -> Duration {
    let asking = async {
        loop {
            tokio::time::sleep(Duration::from_millis(100)).await;
            requests.push(request(session).await);
        }
    };
    tokio::select! {
        (time, ()) = timed(transfer) => time,
        never = asking => never,
    }
}

/// Peak memory at both ends, after a small file has gone there and back and after a large one has.
async fn memory(remote: &Remote, session: &Session) {
    let agent = session.agent().status().await.unwrap().pid.unwrap().to_string();
    let peak = |process: &str| gauge::status(process, "VmHWM") * 1024.0;
    let mut peaks = Vec::new();
    for bytes in [200_000_000, 2_000_000_000] {
        fs::File::create(remote.local("sparse")).unwrap().set_len(bytes).unwrap();
        session.files().push(remote.local("sparse"), "sparse").await.unwrap();
        session.files().pull("sparse", remote.local("sparse")).await.unwrap();
        peaks.push([peak("self"), peak(&agent)]);
    }
    remote.run("rm sparse");
    fs::remove_file(remote.local("sparse")).unwrap();
    for (index, end) in ["client", "agent"].into_iter().enumerate() {
        let work = format!("The {end}'s peak memory after 2 GB each way");
        report::megabytes(&work, peaks[1][index], "after 200 MB", peaks[0][index], None);
    }
}
