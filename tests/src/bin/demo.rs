//! What `cargo xtask demo` runs: the README's job on a lab desktop, or with `RDP_HOST` set, a look at that host's screen.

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
    use rdp_tests::{Program, Workplace};

    load_models().await?;
    let starting = async { Ok(Workplace::for_jobs(Program::Firefox, false).await) };
    let (workplace, session) = step("Start xrdp, log on and open a form in Firefox", starting).await?;
    let too_soon = async { Ok(session.target("Post").click().timeout(Duration::ZERO).await.err()) };
    let refusal = step("Click \"Post\", which is still greyed out", too_soon).await?;
    eprintln!("  {}", refusal.expect("a click on a disabled button is refused").message());
    step("Select \"Österreich\" as the \"Country\"", session.target("Country").select_item("Österreich")).await?;
    step("Check \"Urgent\"", session.target("Urgent").check()).await?;
    step("Fill in the \"Company\", and read it back", session.target("Company").fill("Müller & Söhne")).await?;
    step("Click \"Post\" once it is enabled", session.target("Post").click()).await?;
    let confirmation = step("Wait for the confirmation", session.locate("Booked as").find()).await?;
    eprintln!("  The screen says: {}", confirmation.line);
    workplace.expect_facts(&[("company", "Müller & Söhne"), ("country", "Österreich"), ("urgent", "on")]);
    eprintln!("  The web server has got the same values");
    let table = step("Read the table of invoices to its end", session.target("Customer").table()).await?;
    eprintln!("  {} rows, and the last is {:?}", table.rows.len(), table.rows.last());
    step(&format!("Save {SCREENSHOT}"), session.screenshot().path(SCREENSHOT)).await?;
    session.close().await;
    Ok(())
}
