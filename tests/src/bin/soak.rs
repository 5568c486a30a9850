//! Connects again and again in one process, and prints its memory, threads and descriptors early and at the end.
//! Usage, beside the lab: soak CONNECTS OPERATIONS_FOR_EACH

#[cfg(target_os = "linux")]
#[tokio::main]
async fn main() {
    use rdp_automation::{Drive, Rect};
    use rdp_tests::{Desktop, Server};

    const DESKTOPS: usize = 4;
    /// The runtime keeps an idle thread for ten seconds.
    const REST: std::time::Duration = std::time::Duration::from_secs(11);

    async fn visit(desktop: &Desktop, round: usize, operations: usize) {
        let shared = Drive::new(desktop.scratch.path(), "soak");
        let session =
            desktop.connect_with(desktop.options().reconnect(true).trace(desktop.local("trace")).drive(shared)).await;
        session.viewer().start().await.unwrap();
        for step in 0..operations {
            let outcome = match step % 50 {
                0 => session.clipboard().set(format!("{round} {step}")).await.map(drop),
                1 => session.screenshot().region(Rect::new(0, 0, 200, 100)).await.map(drop),
                2 => session.mouse().click(500, 600).await.map(drop),
                _ if step % 3 == 0 => session.mouse().move_to(500, 500 + step as i32 % 100).await.map(drop),
                _ if step % 3 == 1 => session.mouse().pointer().await.map(drop),
                _ => session.wait_for_change().since(0).await.map(drop),
            };
            outcome.unwrap_or_else(|error| panic!("round {round}, step {step}: {error}\n{}", desktop.server_state()));
        }
        // Half of the sessions are only dropped.
        if round.is_multiple_of(2) {
            session.close().await;
        }
    }

    let [connects, operations] = [1, 2].map(|index| std::env::args().nth(index).unwrap().parse::<usize>().unwrap());
    let (desktops, rounds) = ([(); DESKTOPS].map(|()| Desktop::start(Server::Xrdp)), connects / DESKTOPS);
    for part in [0..rounds / 4, rounds / 4..rounds] {
        let visits = desktops.iter().map(async |desktop| {
            for round in part.clone() {
                visit(desktop, round, operations).await;
            }
        });
        futures_util::future::join_all(visits).await;
        tokio::time::sleep(REST).await;
        let count = |folder| std::fs::read_dir(folder).unwrap().count();
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let memory = status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap();
        let threads = count("/proc/self/task");
        let descriptors = count("/proc/self/fd");
        println!(
            r#"{{"connects": {}, "kib": {memory}, "threads": {threads}, "descriptors": {descriptors}}}"#,
            part.end * DESKTOPS
        );
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("The soak needs the lab, which needs Linux.");
}
