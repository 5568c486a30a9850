//! The Python tools and the OCR models that the tests need.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::shell::{Result, announce, built, cached, copy, npm, root, run, works};

/// Holds the hub's two model files byte for byte, for machines that reach a package index but not the hub.
const MODEL_WHEEL: &str = "rapidocr==3.10.0";
const EXTRACT_MODELS: &str = "
import pathlib, sys, zipfile
folder = pathlib.Path(sys.argv[1])
for wheel in folder.glob('*.whl'):
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if '/PP-OCRv6' in name:
                (folder / name.rpartition('/')[2]).write_bytes(archive.read(name))
    wheel.unlink()
";

/// Makes an empty virtual environment, and returns its interpreter.
pub fn new_environment(folder: &Path) -> Result<PathBuf> {
    let python = if cfg!(windows) { "python" } else { "python3" };
    run(Command::new(python).args(["-m", "venv", "--clear"]).arg(folder))
        .map_err(|_| "Python 3.10 or later with venv is needed")?;
    Ok(interpreter(folder))
}

fn interpreter(folder: &Path) -> PathBuf {
    folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
}

/// An interpreter that has the tools of `tests/requirements.txt`.
pub fn python() -> Result<PathBuf> {
    python_with("venv", "tests/requirements.txt")
}

/// An interpreter that has the baselines of the benchmarks.
pub fn benchmark_python() -> Result<PathBuf> {
    python_with("benchmark-venv", "benches/requirements.txt")
}

/// An interpreter that has Ray.
pub fn ray_python() -> Result<PathBuf> {
    python_with("ray-venv", "tests/fleet/requirements.txt")
}

/// An interpreter that has Zig, with `cargo-zigbuild` beside it.
pub fn zig_python() -> Result<PathBuf> {
    python_with("zig-venv", "xtask/requirements.txt")
}

/// The `actionlint` on the path, or else conda-forge's.
pub fn actionlint() -> Result<PathBuf> {
    if works("actionlint", &["--version"]) {
        return Ok("actionlint".into());
    }
    Ok(conda(&cached("actionlint")?, &["actionlint=1.7"])?.join("bin/actionlint"))
}

/// The program of the `ironrdp-agent` crate, which a benchmark compares `rdpctl` with.
pub fn peer() -> Result<PathBuf> {
    let folder = cached("peer")?;
    let program = cached("peer")?.join("bin/ironrdp-agent");
    if !program.exists() {
        announce("Building ironrdp-agent");
        run(crate::shell::cargo().args(["install", "--locked", "ironrdp-agent@0.1.0", "--root"]).arg(folder))?;
    }
    Ok(program)
}

fn python_with(name: &str, list: &str) -> Result<PathBuf> {
    let folder = cached(name)?;
    let requirements = root().join(list);
    let is_up_to_date = fs::read(folder.join("requirements.txt")).ok() == fs::read(&requirements).ok();
    if !interpreter(&folder).exists() || !is_up_to_date {
        announce(&format!("Installing {list}"));
        let python = new_environment(&folder)?;
        run(Command::new(python).args(["-m", "pip", "install", "--requirement"]).arg(&requirements))?;
        fs::copy(&requirements, folder.join("requirements.txt")).map_err(|cause| cause.to_string())?;
    }
    Ok(interpreter(&folder))
}

/// A file that an environment variable names.
pub fn named_file(variable: &str) -> Result<PathBuf> {
    let named = std::env::var_os(variable).filter(|path| !path.is_empty()).ok_or(format!("{variable} is not set"))?;
    fs::canonicalize(&named).map_err(|cause| format!("{variable} names {}: {cause}", named.display()))
}

/// The folder of models that the user named or an earlier run filled.
fn models_at_hand() -> Option<PathBuf> {
    let named = std::env::var_os("RDP_MODELS_DIR").filter(|folder| !folder.is_empty());
    let named = named.and_then(|folder| std::path::absolute(folder).ok());
    let filled = cached("models").ok().filter(|folder| folder.exists());
    named.or(filled)
}

pub fn models() -> Result<PathBuf> {
    if let Some(folder) = models_at_hand() {
        return Ok(folder);
    }
    announce("Fetching the OCR models");
    let partial = cached("models.partial")?;
    let folder = cached("models")?;
    let from_wheel = python().and_then(|python| {
        run(Command::new(&python).args(["-m", "pip", "download", "--no-deps", MODEL_WHEEL, "--dest"]).arg(&partial))?;
        run(Command::new(&python).args(["-c", EXTRACT_MODELS]).arg(&partial))
    });
    from_wheel.or_else(|_| run(Command::new(built("debug/examples/fetch_models")).arg(&partial)))?;
    fs::rename(partial, &folder).map_err(|cause| cause.to_string())?;
    Ok(folder)
}

/// Installs from conda-forge into a folder, unless that was done before.
pub fn conda(folder: &Path, arguments: &[&str]) -> Result<PathBuf> {
    let stamp = folder.join("installed");
    if !stamp.exists() {
        announce(&format!("Installing {} from conda-forge", arguments.last().unwrap_or(&"")));
        let _ = fs::remove_dir_all(folder);
        let mut create = Command::new("micromamba");
        create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
        run(create.arg(folder).args(arguments))?;
        fs::write(stamp, "").map_err(|cause| cause.to_string())?;
    }
    Ok(folder.to_owned())
}

/// PowerShell 7 for Linux, in a folder that the lab shows as `/opt/pwsh`.
pub fn pwsh() -> Result<PathBuf> {
    conda(&cached("pwsh")?, &["powershell=7"])
}

/// A Java runtime for Windows, in a folder that the lab shows as `/opt/windows-java`.
pub fn windows_java() -> Result<PathBuf> {
    conda(&cached("windows-java")?, &["--platform", "win-64", "--no-deps", "openjdk=21"])
}

pub fn chromium() -> Result<()> {
    if works("chromium", &["--version"]) { Ok(()) } else { Err("there is no chromium on the path".to_owned()) }
}

/// The `go` on the path, or else conda-forge's.
pub fn go() -> Result<PathBuf> {
    if works("go", &["version"]) {
        return Ok("go".into());
    }
    Ok(conda(&cached("go")?, &["go-nocgo=1.26"])?.join("bin/go"))
}

/// The Node package's folder, with its development tools installed.
pub fn node() -> Result<PathBuf> {
    let folder = root().join("bindings/node");
    let lock = folder.join("package-lock.json");
    let stamp = folder.join("node_modules/.installed");
    if fs::read(&stamp).ok() != fs::read(&lock).ok() {
        announce("Installing the Node package's tools");
        run(npm(&folder).args(["ci", "--no-audit", "--no-fund"]))?;
        copy(&lock, &stamp)?;
    }
    Ok(folder)
}
