//! What `cargo xtask demo` runs: the main job on a lab desktop, or with `RDP_HOST` set, a look at that host's screen.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use rdp_automation::{ConnectOptions, Result, Session, models};

const SCREENSHOT: &str = "screenshot.png";

#[tokio::main]
async fn main() -> ExitCode {
    let outcome = match std::env::var_os("RDP_HOST").filter(|host| !host.is_empty()) {
        #[cfg(target_os = "linux")]
        None => drive_the_lab().await,
        _ => read_a_host().await,
    };
    outcome.map_or_else(
        |error| {
            eprintln!("\n{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

async fn step<T>(what: &str, work: impl IntoFuture<Output = Result<T>>) -> Result<T> {
    eprint!("{what:<58}");
    let started = Instant::now();
    let outcome = work.await?;
    eprintln!("{:>6} ms", started.elapsed().as_millis());
    Ok(outcome)
}

async fn load_models() -> Result<()> {
    step("Load the OCR models", models::load(Default::default())).await.map(drop)
}

async fn read_a_host() -> Result<()> {
    let session = step("Connect to RDP_HOST", Session::connect(ConnectOptions::from_env()?)).await?;
    step(&format!("Save {SCREENSHOT}"), session.screenshot().path(SCREENSHOT)).await?;
    load_models().await?;
    for line in step("Read the screen", session.read_lines()).await? {
        println!("({:>4}, {:>4})  {}", line.center_x, line.center_y, line.text);
    }
    session.close().await;
    Ok(())
}

#[cfg(target_os = "linux")]
async fn drive_the_lab() -> Result<()> {
    use rdp_tests::{Desktop, Server};

    load_models().await?;
    let desktop = step("Start xrdp with an invoice form", async { Ok(Desktop::start(Server::Xrdp)) }).await?;
    let session = step("Connect, log on and wait for the desktop", Session::connect(desktop.options())).await?;
    step("Find \"New invoice\" and click it", session.locate("New invoice").click().timeout(Duration::from_secs(60)))
        .await?;
    step("Type \"Grüße & Söhne\"", session.keyboard().type_text("Grüße & Söhne")).await?;
    let refusal =
        step("Click \"Post\", which is on two buttons", async { Ok(session.locate("Post").click().await.err()) })
            .await?;
    eprintln!("  {}", refusal.expect("an ambiguous click is refused"));
    step("Click exactly \"Post\"", session.locate("Post").exact().click()).await?;
    let confirmation = step("Wait for the confirmation", session.locate("Booked for").find()).await?;
    eprintln!("  The screen says: {}", confirmation.line);
    eprintln!("  The form itself reports: {}", desktop.expect("clicked", serde_json::json!({ "label": "Post" })));
    step(&format!("Save {SCREENSHOT}"), session.screenshot().path(SCREENSHOT)).await?;
    session.close().await;
    Ok(())
}
