//! `cargo xtask agent`: the programs that run in the remote desktop.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cross::{MINGW, WINDOWS, cargo_for_windows};
use crate::shell::{Result, announce, built, cargo, copy, host_target, run};

/// It travels over the connection before anything can run.
const MAX_WINDOWS_BYTES: u64 = 2_000_000;

/// Builds every agent that this machine can, and puts them where the library looks.
pub fn install() -> Result<()> {
    let folder = named_folder().or(dirs::data_local_dir().map(|data| data.join("rdp-automation").join("agents")));
    let folder = folder.ok_or("there is no home folder: set RDP_AGENT_DIR")?;
    let linux = linux(&folder);
    let windows = windows(&folder);
    for (system, outcome) in [("Linux", &linux), ("Windows", &windows)] {
        match outcome {
            Ok(path) => eprintln!("The {system} agent is {}", path.display()),
            Err(why) => eprintln!("The {system} agent was not built: {why}"),
        }
    }
    // Windows is what most desktops run, so going without that agent is a failure.
    windows.map(drop)
}

pub fn named_folder() -> Option<PathBuf> {
    std::env::var_os("RDP_AGENT_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// Where the tests and benchmarks keep theirs, which leaves the user's own alone.
pub fn folder_for_tests() -> PathBuf {
    built("agents")
}

/// Linked statically, so that it runs on distributions older than this one.
pub fn linux(folder: &Path) -> Result<PathBuf> {
    if !cfg!(target_os = "linux") {
        return Err("it can be built only on Linux".to_owned());
    }
    announce("Building the Linux agent");
    let target = host_target()?;
    let mut build = cargo();
    build.args(["rustc", "--target", &target]).args(BUILD).args(["--", "-C", "target-feature=+crt-static"]);
    run(&mut build)?;
    place(&target, "rdp-agent", folder)
}

pub fn windows(folder: &Path) -> Result<PathBuf> {
    announce("Building the Windows agent");
    let program = if cfg!(windows) {
        let target = host_target()?;
        let mut build = cargo();
        build.args(["build", "--target", &target]).args(BUILD);
        // Without this, the program would need Visual C++'s runtime on the remote machine.
        build.env("RUSTFLAGS", "-C target-feature=+crt-static");
        run(&mut build)?;
        place(&target, "rdp-agent.exe", folder)?
    } else {
        run(cargo_for_windows("build")?.args(BUILD))?;
        place(WINDOWS, "rdp-agent.exe", folder)?
    };
    let bytes = program.metadata().map_err(|cause| cause.to_string())?.len();
    if bytes >= MAX_WINDOWS_BYTES {
        return Err(format!("it has grown to {bytes} bytes, and is to stay under {MAX_WINDOWS_BYTES}"));
    }
    Ok(program)
}

const BUILD: [&str; 5] = ["--locked", "--profile", "agent", "--package", "rdp-agent"];

fn place(target: &str, name: &str, folder: &Path) -> Result<PathBuf> {
    let from = built(target).join("agent").join(name);
    let to = folder.join(name);
    copy(&from, &to)?;
    Ok(to)
}

/// Builds the Windows agent for the tests, and beside it their programs and what Wine needs to stand in for Windows.
pub fn for_wine() -> Result<()> {
    let folder = folder_for_tests();
    windows(&folder)?;
    let compile = |source: &str, product: &str, flags: &[&str]| {
        let mut compiler = Command::new(MINGW);
        compiler.args(["-O2", "-s", "-Wall", "-Wextra", "-Werror", "-o"]).arg(folder.join(product));
        run(compiler.arg(crate::shell::root().join("tests/lab/wine").join(source)).args(flags))
    };
    compile("wtsapi32.c", "wtsapi32.dll", &["-shared", "-lws2_32"])?;
    compile("run_dialog.c", "run_dialog.exe", &["-mwindows", "-lshlwapi"])?;
    compile("office.c", "office.exe", &["-municode", "-mwindows", "-lcomctl32"])?;
    compile(
        "provider.c",
        "provider.exe",
        &["-municode", "-mwindows", "-Wno-unused-parameter", "-lole32", "-loleaut32"],
    )?;
    compile("probe.c", "probe.exe", &["-municode"])
}
