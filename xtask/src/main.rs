//! The project's commands. Each does its own set-up, and keeps what it fetches in the user's cache folder.

mod agents;
mod cross;
mod dist;
mod fuzz;
mod installs;
mod lab;
mod layers;
mod lint;
mod platform;
mod shell;
mod shipped;
mod test;
mod tiers;
mod tools;

use std::process::{Command, ExitCode};

use lab::Lab;
use shell::{Result, build, built, run};

const USAGE: &str = "\
cargo xtask demo       drive a desktop in the lab; with RDP_HOST set, only read that host's screen
cargo xtask test       run the tests; other arguments filter the end-to-end ones
    --strict           fail instead of leaving out what this machine cannot run
    --long             also run the long tier of tests/tiers.txt, and test against Debian 12's older servers and on ARM
    --older            run only what the long run repeats against those servers
    --arm              run only the unit tests of OCR, on an emulated ARM processor
    --host             run the suite for a real Windows host against RDP_HOST, and nothing else
cargo xtask agent      build the Windows and Linux agents, and put them where the library looks
cargo xtask dist       build the wheel, the npm tarball and the C archive, into target/dist; arguments choose among
                       linux-x86_64, linux-aarch64, windows-x86_64, macos-aarch64, macos-x86_64 and source
cargo xtask native DIR build the library, rdpctl and the agents into a folder, as installing from source does
cargo xtask bench      run the benchmarks in the lab, and write docs/benchmarks.md; arguments choose among them
cargo xtask fuzz       fuzz each parser for ten minutes; arguments choose among them, and a number gives the seconds
cargo xtask lint       run the formatters, linters and type checkers, and check the generated files
cargo xtask generate   write the header, the bindings' methods and docs/reference.md
cargo xtask lab CMD    run a command beside the lab, with RDP_LAB set";

fn main() -> ExitCode {
    let arguments = std::env::args().skip(1).collect::<Vec<_>>();
    let outcome = match arguments.split_first().map(|(command, rest)| (command.as_str(), rest)) {
        Some(("demo", [])) => demo(),
        Some(("test", rest)) => test::test(rest),
        Some(("agent", [])) => agents::install(),
        Some(("dist", rest)) => dist::dist(rest),
        Some(("native", [folder])) => dist::build_native(folder.as_ref()),
        Some(("bench", rest)) => bench(rest),
        Some(("fuzz", rest)) => fuzz::fuzz(rest),
        Some(("lint", [])) => lint::lint(),
        Some(("generate", [])) => build().and_then(|_| run(&mut Command::new(built("debug/rdp-generate")))),
        Some(("lab", [program, rest @ ..])) => {
            Lab::prepare(lab::CURRENT).and_then(|lab| lab.run(Command::new(program).args(rest)))
        }
        _ => Err(format!("usage:\n{USAGE}")),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("\nerror: {message}");
            ExitCode::FAILURE
        }
    }
}

fn demo() -> Result<()> {
    let mut demo = Command::new(built("debug/demo"));
    if std::env::var_os("RDP_HOST").is_some_and(|host| !host.is_empty()) {
        build()?;
        return run(&mut demo);
    }
    let lab = Lab::prepare(lab::CURRENT)
        .map_err(|why| format!("{why}. Set RDP_HOST, RDP_USERNAME and RDP_PASSWORD to read a host of yours instead"))?;
    build()?;
    lab.run(&mut demo)
}

fn bench(arguments: &[String]) -> Result<()> {
    let lab = Lab::prepare(lab::CURRENT)?;
    let wants = |names: &[&str]| arguments.is_empty() || arguments.iter().any(|name| names.contains(&name.as_str()));
    run(shell::cargo().args(["build", "--release", "--locked", "--package", "rdp-benches"]).args(platform::SHIPPED))?;
    let mut benches = Command::new(built("release/rdp-benches"));
    if wants(&["ocr"]) {
        benches.env("RDP_BENCH_PYTHON", tools::benchmark_python()?);
    }
    if wants(&["agent", "ui", "calc", "languages", "input"]) {
        agents::linux(&agents::folder_for_tests())?;
        benches.env("RDP_AGENT_DIR", agents::folder_for_tests());
    }
    if wants(&["peer"]) {
        benches.env("RDP_BENCH_PEER", tools::peer()?);
    }
    if wants(&["languages", "input"]) {
        benches.env("RDP_TEST_PACKAGES", installs::from_packages("release")?).env("RDP_TEST_PYTHON", tools::python()?);
    }
    lab.run(benches.args(arguments))
}
