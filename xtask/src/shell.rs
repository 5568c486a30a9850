//! Running programs, and the folders that they work in.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

pub type Result<T> = std::result::Result<T, String>;

pub fn root() -> &'static Path {
    // The value at run time wins, because another checkout that shares the target folder may have built this program.
    static MANIFEST_DIR: OnceLock<PathBuf> = OnceLock::new();
    let manifest_dir = MANIFEST_DIR
        .get_or_init(|| std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into()).into());
    manifest_dir.parent().expect("xtask is inside the repository")
}

/// A path in cargo's target folder, which this program was itself built into.
pub fn built(path: &str) -> PathBuf {
    let program = std::env::current_exe().expect("the path of this program");
    program.ancestors().nth(2).expect("a target folder").join(path)
}

/// A path in the folder that outlives checkouts: `RDP_DEV_CACHE`, or one in the user's cache.
pub fn cached(name: &str) -> Result<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user_cache = variable("XDG_CACHE_HOME")
        .or(variable("LOCALAPPDATA"))
        .or(std::env::home_dir().map(|home| home.join(".cache")));
    let folder = variable("RDP_DEV_CACHE").or(user_cache.map(|cache| cache.join("rdp-automation-dev")));
    let folder = folder.ok_or("there is no home folder: set RDP_DEV_CACHE")?;
    let folder = std::path::absolute(folder).map_err(|cause| cause.to_string())?;
    std::fs::create_dir_all(&folder).map_err(|cause| format!("could not create {}: {cause}", folder.display()))?;
    Ok(folder.join(name))
}

pub fn announce(step: &str) {
    eprintln!("\n==> {step}");
}

pub fn cargo() -> Command {
    cargo_as(env!("CARGO"))
}

/// A program that runs cargo.
pub fn cargo_as(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut cargo = Command::new(program);
    cargo.current_dir(root());
    // Build scripts that watch these would otherwise rebuild whenever cargo is run directly in between.
    let describes_xtask = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(describes_xtask) {
            cargo.env_remove(name);
        }
    }
    cargo
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status();
    check(command, status)
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let printed =
        output.as_ref().map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    check(command, output.map(|output| output.status))?;
    Ok(printed)
}

/// The target that the compiler builds for by default.
pub fn host_target() -> Result<String> {
    Ok(output(Command::new("rustc").args(["--print", "host-tuple"]))?.trim().to_owned())
}

pub fn works(program: &str, arguments: &[&str]) -> bool {
    Command::new(program).args(arguments).output().is_ok_and(|output| output.status.success())
}

fn check(command: &Command, status: std::io::Result<std::process::ExitStatus>) -> Result<()> {
    let program = command.get_program().display();
    match status {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{program} ended with {status}")),
        Err(cause) => Err(format!("{program} did not start: {cause}")),
    }
}

/// Every command selects the same packages, so that cargo picks the same features and builds each dependency once.
pub const EVERYTHING: [&str; 4] = ["--locked", "--workspace", "--exclude", "xtask"];

/// Builds everything, and returns the end-to-end test program.
pub fn build() -> Result<PathBuf> {
    announce("Building (the first time, 10 to 25 minutes on two cores)");
    let messages = output(
        cargo().arg("build").args(EVERYTHING).args(["--all-targets", "--message-format=json-render-diagnostics"]),
    )?;
    let artifact = messages
        .lines()
        .filter(|line| line.contains(r#""name":"e2e""#))
        .find_map(|line| line.split(r#""executable":""#).nth(1));
    let path = artifact.and_then(|rest| rest.split('"').next()).ok_or("cargo did not build the end-to-end tests")?;
    Ok(path.replace(r"\\", r"\").into())
}

pub fn npm(folder: &Path) -> Command {
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.current_dir(folder);
    npm
}

/// Creates the parent folder of `path`, and then runs `put`, which writes to `path`.
fn into_place<T>(path: &Path, put: impl FnOnce() -> std::io::Result<T>) -> Result<()> {
    let outcome = std::fs::create_dir_all(path.with_file_name("")).and_then(|()| put());
    outcome.map(drop).map_err(|cause| format!("could not write {}: {cause}", path.display()))
}

pub fn copy(from: &Path, to: &Path) -> Result<()> {
    into_place(to, || std::fs::copy(from, to))
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    into_place(path, || std::fs::write(path, text))
}

/// The folder, with nothing in it.
pub fn emptied(folder: PathBuf) -> Result<PathBuf> {
    let _ = std::fs::remove_dir_all(&folder);
    into_place(&folder, || std::fs::create_dir(&folder))?;
    Ok(folder)
}
