//! What finding and operating controls by their pixels costs.

use std::time::{Duration, Instant};

use rdp_automation::{Session, models};
use rdp_tests::{Desktop, Program, Server, Setup, Workplace};
use serde_json::json;

use super::ocr::time;
use crate::report::{self, shown};

const TURNS: usize = 15;
const FILL_BUDGET: Duration = Duration::from_millis(150);
const TABLE_ROWS: [usize; 2] = [500, 5000];

/// The CPU time of finding a label as a text, and as a control, each from the same state of the caches.
async fn finding(session: &Session) {
    let mut times = [const { Vec::new() }; 6];
    for turn in 0..TURNS {
        for (at, as_control) in [false, true].into_iter().enumerate() {
            let find = async || match as_control {
                true => time(session.target("Company").find()).await[0],
                false => time(session.locate("Company").find()).await[0],
            };
            session.target("Company").fill(format!("Cold {turn}{at}")).await.unwrap();
            session.keyboard().type_text("x").await.unwrap();
            session.wait_until_stable().await.unwrap();
            models::forget();
            times[at].push(find().await);
            session.keyboard().type_text("y").await.unwrap();
            session.wait_until_stable().await.unwrap();
            times[2 + at].push(find().await);
            session.keyboard().type_text("z").await.unwrap();
            session.wait_until_stable().await.unwrap();
            models::forget();
            times[4 + at].push(if as_control {
                time(session.ui().snapshot()).await[0]
            } else {
                time(session.read_lines()).await[0]
            });
        }
    }
    report::medians("Find a field by its label, cold", &times[1], "finding the label", &times[0], 1.5);
    report::medians("The same after its text has changed", &times[3], "finding the label", &times[2], 1.5);
    report::medians("List every control, cold", &times[5], "reading every line", &times[4], 1.5);
}

async fn filling(session: &Session) {
    let mut fills = Vec::new();
    let mut reactions = Vec::new();
    let field = session.target("Company").find().await.unwrap().bounds.unwrap();
    for turn in 0..TURNS {
        session.wait_until_stable().await.unwrap();
        fills.push(time(session.target("Company").fill(format!("Acme {turn}"))).await[1]);
        session.wait_until_stable().await.unwrap();
        let before = session.frame().unwrap().seq();
        let started = Instant::now();
        session.keyboard().press("ctrl+a").await.unwrap();
        session.wait_for_change().since(before).region(field).await.unwrap();
        reactions.push(started.elapsed());
    }
    let allowed = report::median(&reactions) + FILL_BUDGET;
    report::times(
        "Fill a field and read it back",
        report::median(&fills),
        "one reaction of Firefox, and 150 ms",
        allowed,
        1.0,
    );
}

async fn tables() {
    let desktop =
        Desktop::start_with(Server::Xrdp, Setup { program: "python3 /opt/lab/specimens.py", ..Setup::default() });
    let session = desktop.connect().await;
    desktop.expect("ready", json!({}));
    let mut for_each_row = Vec::new();
    let mut wrong_cells = 0;
    for count in TABLE_ROWS {
        let row = |number: usize| {
            [
                format!("INV-{}", 10_000 + count + number),
                format!("{}.{:02}", number * 37 % 1000, number % 100),
                "Open".to_owned(),
            ]
        };
        let rows = (0..count).map(row).collect::<Vec<_>>();
        desktop.order(json!(["ledger", "Liberation Sans 9", rows, 560]));
        session.locate(&rows[0][0]).find().timeout(Duration::from_secs(60)).await.unwrap();
        let started = Instant::now();
        let table = session.target("Amount").table().timeout(Duration::from_secs(600)).await.unwrap();
        for_each_row.push(started.elapsed() / count as u32);
        assert!(table.complete && table.rows.len() == count, "{} of {count} rows: {:?}", table.rows.len(), table.gap);
        wrong_cells +=
            table.rows.iter().flatten().zip(rows.iter().flatten()).filter(|(read, wanted)| read != wanted).count();
    }
    let ours = format!(
        "{}, with {wrong_cells} of {} cells wrong",
        shown(for_each_row[1]),
        3 * TABLE_ROWS.iter().sum::<usize>()
    );
    let baseline = format!("{}: a table of 500", shown(for_each_row[0]));
    report::row("One row of a table of 5,000", ours, baseline, for_each_row[1].div_duration_f64(for_each_row[0]), 1.1);
}

pub async fn run() {
    let (workplace, session) = Workplace::for_jobs(Program::Firefox, false).await;
    finding(&session).await;
    filling(&session).await;
    drop(workplace);
    tables().await;
}
