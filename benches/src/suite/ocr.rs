//! The CPU time of finding text through a session, beside faster-paddle reading the same pixels.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use rdp_automation::{Session, models};
use rdp_tests::{Desktop, Server, Setup, source, succeed};
use serde_json::{Value, json};

use crate::gauge::{self, own_cpu};
use crate::report::{self, rounded, shown};

/// The densest comes first.
const SCREENS: [&str; 7] = ["erp", "classic", "dark", "desktop", "french", "german", "russian"];
const WORK: [&str; 4] = [
    "Read everything, cold",
    "Find one text and prove it unique, cold",
    "The same after a dialog opens",
    "The same on an unchanged screen",
];
const TARGETS: [f64; 4] = [0.25, 0.25, 0.04, 0.01];
const LOADING_BUDGET: Duration = Duration::from_millis(20);
const MEMORY_BUDGET: f64 = 30e6;
const AVX2_ONLY: &str = "RDP_OCR_AVX2_ONLY";

/// CPU time of the whole process, and time by the clock.
pub(super) async fn time<T>(work: impl IntoFuture<Output = rdp_automation::Result<T>>) -> [Duration; 2] {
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

/// Loading the models, and the most memory that they and their first reading add to the process.
async fn report_first_use(session: &Session) {
    // This makes the kernel count the peak anew.
    std::fs::write("/proc/self/clear_refs", "5").unwrap();
    let before = gauge::status("self", "VmRSS");
    let [_, loading] = time(models::load(models::LoadModels::default())).await;
    session.read_lines().await.unwrap();
    let growth = (gauge::status("self", "VmHWM") - before) * 1024.0;
    report::times("Load the models", loading, "the budget", LOADING_BUDGET, 1.0);
    report::megabytes("Memory for them and their work", growth, "the budget", MEMORY_BUDGET, 1.0);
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

    if !models::status().loaded && std::env::var_os(AVX2_ONLY).is_none() {
        report_first_use(&session).await;
    }
    models::load(models::LoadModels::default()).await.unwrap();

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
    let is_avx2_only = std::env::var_os(AVX2_ONLY).is_some();
    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("screen.png");
    let mut screens = Vec::new();
    for name in SCREENS {
        let ours = measure(name, &picture).await;
        let printed = succeed(Command::new(&python).arg(source("benches/peer_ocr_time.py")).arg(&picture));
        screens.push((ours, Duration::from_secs_f64(printed.trim().parse().unwrap())));
    }
    let baseline = screens.iter().map(|(_, baseline)| *baseline).sum::<Duration>() / SCREENS.len() as u32;
    for (at, work) in WORK.into_iter().enumerate() {
        let mean =
            |clock: usize| screens.iter().map(|(ours, _)| ours[at][clock]).sum::<Duration>() / SCREENS.len() as u32;
        let worst = screens.iter().map(|(ours, baseline)| ours[at][0].div_duration_f64(*baseline)).fold(0.0, f64::max);
        let kind = if is_avx2_only { ", with AVX2 alone" } else { "" };
        let ours = format!("{} of CPU, {} by the clock", shown(mean(0)), shown(mean(1)));
        let theirs = format!("{}: faster-paddle. On the worst screen the ratio is {}", shown(baseline), rounded(worst));
        report::row(&format!("{work}{kind}"), ours, theirs, mean(0).div_duration_f64(baseline), TARGETS[at]);
    }
    if !is_avx2_only {
        assert!(super::part("ocr").env(AVX2_ONLY, "1").status().unwrap().success());
    }
}
