//! From nothing to a complete picture of a desktop that is logged on and still.

use std::time::{Duration, Instant};

use rdp_automation::Session;
use rdp_tests::Wire;

use super::{at_rest, canvas};
use crate::bare::Bare;
use crate::gauge::timed;
use crate::report::{self, median};

const ROUNDS: usize = 7;
const ALLOWANCE: Duration = Duration::from_millis(300);

pub async fn run() {
    for (path, added) in [("", 0), (", 100 ms added", 100)] {
        let added = Duration::from_millis(added);

        let mut ours = Vec::new();
        let mut bare = Vec::new();
        for _ in 0..ROUNDS {
            // The bare loop has no channels, which crashes xrdp's channel server, so a desktop lasts one round.
            let desktop = canvas();
            at_rest(&desktop).await.close().await;
            let port = Wire::listen(desktop.port, added).await;
            std::thread::sleep(Duration::from_millis(500));
            let (time, session) = timed(Session::connect(desktop.options().port(port))).await;
            let session = session.unwrap();
            assert_eq!(desktop.differing_pixels(&session.frame().unwrap()), 0);
            session.close().await;
            ours.push(time);

            std::thread::sleep(Duration::from_millis(500));
            let started = Instant::now();
            bare.push(Bare::connect(&desktop, port).until_quiet(Duration::from_millis(1500)) - started);
        }
        let target = (median(&bare) + ALLOWANCE).div_duration_f64(median(&bare));
        report::medians(
            &format!("Connect to a complete picture{path}"),
            &ours,
            "the bare loop's last paint",
            &bare,
            target,
        );
    }
}
