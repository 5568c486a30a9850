//! Cargo commands for other systems and processors.

use std::path::Path;
use std::process::Command;

use crate::shell::{Result, cached, cargo, cargo_as, output, works};

pub const WINDOWS: &str = "x86_64-pc-windows-gnu";
pub const MINGW: &str = "x86_64-w64-mingw32-gcc";
pub const MACOS: &str = "aarch64-apple-darwin";
const ARM: &str = "aarch64-unknown-linux-gnu";
const ARM_GCC: &str = "aarch64-linux-gnu-gcc";
const ARM_EMULATOR: &str = "qemu-aarch64";

pub fn cargo_for_windows(command: &str) -> Result<Command> {
    if !works(MINGW, &["--version"]) {
        return Err(format!("{MINGW} is missing: install gcc-mingw-w64-x86-64 with apt, or mingw-w64 with Homebrew"));
    }
    cargo_for(WINDOWS, command)
}

/// What it builds runs under QEMU.
pub fn cargo_for_arm(command: &str) -> Result<Command> {
    if !works(ARM_GCC, &["--version"]) || !works(ARM_EMULATOR, &["--version"]) {
        return Err("install gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user with apt".to_owned());
    }
    let mut cargo = cargo_for(ARM, command)?;
    cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", ARM_GCC);
    cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", format!("{ARM_EMULATOR} -L /usr/aarch64-linux-gnu"));
    Ok(cargo)
}

/// Zig has the C headers of other systems, and can link against an older glibc than this machine's.
pub fn cargo_with_zig(command: &str, target: &str, glibc: Option<&str>) -> Result<Command> {
    let python = crate::tools::zig_python()?;
    let mut zigbuild = cargo_as(python.with_file_name("cargo-zigbuild"));
    let versioned = glibc.map_or(target.to_owned(), |version| format!("{target}.{version}"));
    zigbuild.args([command, "--target", &versioned]).env("CARGO_ZIGBUILD_PYTHON_PATH", python);
    with_standard_library(zigbuild, target)
}

fn cargo_for(target: &str, command: &str) -> Result<Command> {
    let mut cargo = cargo();
    cargo.args([command, "--target", target]);
    with_standard_library(cargo, target)
}

/// Where rustup has no standard library to give, it is built from conda-forge's sources.
fn with_standard_library(mut cargo: Command, target: &str) -> Result<Command> {
    // CI builds the agents beside the linters, and only one of them may install the standard library.
    let lock_file = std::fs::File::create(cached("targets.lock")?).map_err(|cause| cause.to_string())?;
    lock_file.lock().map_err(|cause| cause.to_string())?;
    let library = output(Command::new("rustc").args(["--print", "target-libdir", "--target", target]))?;
    if Path::new(library.trim()).exists() || works("rustup", &["target", "add", target]) {
        return Ok(cargo);
    }
    let version_line = output(Command::new("rustc").arg("--version"))?;
    let version = version_line.split(' ').nth(1).unwrap_or_default();
    let folder = cached(&format!("rust-src-{version}"))?;
    let sources = crate::tools::conda(&folder, &["--no-deps", &format!("rust-src={version}")])
        .map_err(|why| format!("`rustup target add {target}` failed, and {why}"))?;
    cargo.arg("-Zbuild-std").env("RUSTC_BOOTSTRAP", "1");
    cargo.env("__CARGO_TESTS_ONLY_SRC_ROOT", sources.join("lib/rustlib/src/rust/library"));
    Ok(cargo)
}
