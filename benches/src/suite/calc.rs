//! What searching costs in LibreOffice Calc, whose sheet claims billions of cells.

use std::time::{Duration, Instant};

use rdp_automation::Session;
use rdp_tests::{Program, Workplace};

use crate::report;

const SEARCHES: usize = 200;
const ROWS: usize = 100_000;
const GROWTH_BUDGET_BYTES: f64 = 50e6;

async fn searches(session: &Session) -> Vec<Duration> {
    let mut times = Vec::new();
    for _ in 0..SEARCHES {
        let started = Instant::now();
        session.element("Bold").find().await.unwrap();
        times.push(started.elapsed());
    }
    times
}

fn resident_bytes(workplace: &Workplace) -> f64 {
    1024.0 * workplace.run("ps -o rss= -p $(pgrep -u $UID soffice.bin)").trim().parse::<f64>().unwrap()
}

pub async fn run() {
    let (workplace, session) = Workplace::with_controls(Program::Calc).await;
    session.element("Bold").find().await.unwrap();
    session.wait_until_stable().quiet(Duration::from_secs(2)).await.unwrap();
    let before = resident_bytes(&workplace);
    let empty = searches(&session).await;
    let growth = resident_bytes(&workplace) - before;

    let first = session.window("~rows*").find().await.unwrap();
    workplace.run(&format!("seq {ROWS} | sed 's/.*/&,INV-&,12.50/' > many.csv; soffice --infilter=CSV:44,34,76 many.csv >/dev/null 2>&1 </dev/null &"));
    session.window("~many*").find().await.unwrap();
    session.window(first.reference).close().await.unwrap();
    session.element(format!("B{ROWS}")).expect().text(format!("INV-{ROWS}")).await.unwrap();
    let full = searches(&session).await;

    report::medians("Finding Bold beside 100,000 rows", &full, "an empty sheet", &empty, 1.5);
    report::megabytes("Calc's growth in 200 searches", growth, "the budget", GROWTH_BUDGET_BYTES, 1.0);
}
