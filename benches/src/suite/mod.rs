//! The benchmarks by name. docs/benchmarks.md has their methods.

mod agent;
mod calc;
mod cli;
mod connecting;
mod controls;
mod density;
mod drives;
mod frames;
mod input;
mod languages;
mod limits;
mod link;
mod ocr;
mod peer;
mod recording;
mod scrolling;
mod steps;
mod ui;

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::process::{Child, ChildStdout, Command, Stdio};

use rdp_automation::Session;
use rdp_tests::{Desktop, Server, Setup};

pub const NAMES: [&str; 18] = [
    "input",
    "connecting",
    "link",
    "frames",
    "scrolling",
    "density",
    "peer",
    "cli",
    "steps",
    "languages",
    "ocr",
    "controls",
    "recording",
    "drives",
    "agent",
    "ui",
    "calc",
    "limits",
];
const FULL_HD: (u32, u32) = (1920, 1080);
/// The middle of the square that `canvas.py` flips.
const SQUARE: (i32, i32) = (24, 24);

pub async fn run(name: &str, arguments: &[String]) {
    match name {
        "input" => input::run().await,
        "connecting" => connecting::run().await,
        "link" => link::run().await,
        "calc" => calc::run().await,
        "frames" => frames::run().await,
        "scrolling" => scrolling::run().await,
        "density" => density::run().await,
        "peer" => peer::run().await,
        "cli" => cli::run(),
        "steps" => steps::run().await,
        "languages" => languages::run().await,
        "ocr" => ocr::run().await,
        "controls" => controls::run().await,
        "recording" => recording::run().await,
        "drives" => drives::run().await,
        "agent" => agent::run().await,
        "ui" => ui::run().await,
        "limits" => limits::run().await,
        _ => density::play_part(name, arguments).await,
    }
}

/// This program, running one benchmark or a part of one.
pub fn part(name: &str) -> Command {
    let mut program = Command::new(std::env::current_exe().unwrap());
    program.args(["--part", name]);
    program
}

/// A desktop that shows `canvas.py`.
fn canvas() -> Desktop {
    Desktop::start_with(
        Server::Xrdp,
        Setup { size: FULL_HD, program: "python3 /opt/lab/canvas.py", ..Setup::default() },
    )
}

/// Connects, and waits for the desktop's program to have come to rest.
async fn at_rest(desktop: &Desktop) -> Session {
    let session = desktop.connect().await;
    desktop.expect("ready", serde_json::json!({}));
    session.wait_until_stable().await.unwrap();
    session
}

/// A program that answers a line with a line, and ends with its input.
struct Partner(Child, BufReader<ChildStdout>);

impl Partner {
    fn start(program: &mut Command) -> Self {
        let mut child = program.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        Self(child, answers)
    }

    fn ask(&mut self) -> String {
        self.0.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
        self.1.by_ref().lines().next().expect("an answer").unwrap()
    }
}

impl Drop for Partner {
    fn drop(&mut self) {
        self.0.wait().unwrap();
    }
}
