//! The CPU time of finding text through a session, beside RapidOCR reading the same pixels.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rdp_automation::{Session, models};
use rdp_tests::{Desktop, Server, Setup, source, succeed};
use serde_json::{Value, json};

use crate::gauge::own_cpu;
use crate::report::{self, rounded, shown};

const SCREENS: [&str; 7] = ["cjk", "classic", "dark", "desktop", "erp", "french", "german"];
const WORK: [&str; 4] = [
    "Read everything, cold",
    "Find one text and prove it unique, cold",
    "The same after a dialog opens",
    "The same on an unchanged screen",
];
const TARGETS: [f64; 4] = [0.5, 0.2, 0.03, 0.001];

/// CPU time of the whole process, and time by the clock.
async fn time<T>(work: impl IntoFuture<Output = rdp_automation::Result<T>>) -> [Duration; 2] {
    let before = own_cpu();
    let started = Instant::now();
    work.await.unwrap();
    [own_cpu() - before, started.elapsed()]
}

async fn order(desktop: &Desktop, session: &Session, order: Value) {
    let before = session.frame().unwrap().seq();
    desktop.order(order);
    session.wait_for_change().since(before).await.unwrap();
    session.wait_until_stable().quiet(Duration::from_millis(600)).await.unwrap();
}

/// For each kind of work on one screen. Leaves the screen's pixels in a file.
async fn measure(name: &str, picture: &Path) -> [[Duration; 2]; 4] {
    let file = |ending: &str| std::fs::read(source(&format!("tests/ocr/corpus/{name}.{ending}"))).unwrap();
    let truth = serde_json::from_slice::<Value>(&file("json")).unwrap();
    let size = (truth["width"].as_u64().unwrap() as u32, truth["height"].as_u64().unwrap() as u32);
    let program = "python3 /opt/lab/ledger.py 'Liberation Sans 9' 96";
    let desktop = Desktop::start_with(Server::Xrdp, Setup { size, program, ..Setup::default() });
    let session = desktop.connect().await;
    desktop.expect("ready", json!({}));
    desktop.pipe("cat > screen.png", &file("png"));
    order(&desktop, &session, json!(["picture", "screen.png"])).await;
    session.screenshot().path(picture).await.unwrap();

    // The first invoice number: it is in the grid, and nowhere else.
    let texts = truth["items"].as_array().unwrap().iter().map(|item| item["text"].as_str().unwrap());
    let target = session.locate(texts.into_iter().find(|text| text.starts_with("INV-") && text.len() == 10).unwrap());
    models::forget();
    let cold = time(target.find()).await;
    let unchanged = time(target.find()).await;
    order(&desktop, &session, json!(["dialog", "Book this entry?"])).await;
    let after_dialog = time(session.locate("Book this entry?").find()).await;
    order(&desktop, &session, json!(["close_dialog"])).await;
    models::forget();
    [time(session.read_lines()).await, cold, after_dialog, unchanged]
}

pub async fn run() {
    let python = std::env::var_os("RDP_BENCH_PYTHON").expect("use `cargo xtask bench`");
    let folder = tempfile::tempdir().unwrap();
    let mut rows = [true, false].map(|quantize| (quantize, Vec::new()));
    for name in SCREENS {
        let picture = folder.path().join("screen.png");
        let mut ours = Vec::new();
        for (quantize, _) in &rows {
            models::load(models::LoadModels::default().quantize(*quantize)).await.unwrap();
            ours.push(measure(name, &picture).await);
        }
        let printed = succeed(Command::new(&python).arg(source("benches/rapidocr_time.py")).arg(picture));
        let baseline = Duration::from_secs_f64(printed.trim().parse().unwrap());
        for ((_, screens), ours) in rows.iter_mut().zip(ours) {
            screens.push((ours, baseline));
        }
    }
    for (quantize, screens) in rows {
        for (at, work) in WORK.into_iter().enumerate() {
            let column =
                |clock: usize| screens.iter().map(|(ours, _)| ours[at][clock]).sum::<Duration>() / SCREENS.len() as u32;
            let baseline = screens.iter().map(|(_, baseline)| *baseline).sum::<Duration>() / SCREENS.len() as u32;
            let worst =
                screens.iter().map(|(ours, baseline)| ours[at][0].div_duration_f64(*baseline)).fold(0.0, f64::max);
            let cpu = column(0);
            let wall = column(1);
            let kind = if quantize { "" } else { ", in floating point" };
            let ours = format!("{} of CPU, {} by the clock", shown(cpu), shown(wall));
            let theirs = format!("{}: RapidOCR. On the worst screen the ratio is {}", shown(baseline), rounded(worst));
            report::row(
                &format!("{work}{kind}"),
                ours,
                theirs,
                cpu.div_duration_f64(baseline),
                quantize.then_some(TARGETS[at]),
            );
        }
    }
}
