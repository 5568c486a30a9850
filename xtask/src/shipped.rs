//! The released packages of other platforms, installed with what it takes to run them here: Python and Node for
//! Windows, which Wine runs, and the oldest supported glibc for both processors.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::dist::{self, Packages};
use crate::installs::install_c;
use crate::platform::{LINUX, LINUX_ON_ARM, OLDEST_GLIBC, Platform, WINDOWS};
use crate::shell::{Result, announce, cached, copy, emptied, npm, output, root, run, write};
use crate::{cross, tools};

const WINDOWS_PYTHON: &str = "3.12";

/// The lab shows the folder as `/opt/on-windows`, and the interpreters beside it.
pub fn for_windows() -> Result<()> {
    let folder = emptied(cached("on-windows")?)?;
    let Packages { wheel, tarball, archive } = dist::ship(WINDOWS, &folder)?;
    tools::conda(&cached("windows-python")?, &["--platform", "win-64", &format!("python={WINDOWS_PYTHON}")])?;
    tools::conda(&cached("windows-node")?, &["--platform", "win-64", "--no-deps", "nodejs=22"])?;

    announce("Installing the packages for Windows");
    let mut pip = Command::new(tools::python()?);
    pip.args(["-m", "pip", "install", "--quiet", "--platform", "win_amd64", "--python-version", WINDOWS_PYTHON]);
    pip.args(["--only-binary", ":all:", "--target"]).arg(folder.join("python"));
    run(pip.arg(wheel).args(["pytest", "colorama"]))?;

    write(&folder.join("node/package.json"), "{ \"type\": \"module\", \"private\": true }\n")?;
    let mut npm = npm(&folder.join("node"));
    // npm refuses another system's package unless it is forced.
    npm.args(["install", "--no-audit", "--no-fund", "--ignore-scripts", "--os=win32", "--cpu=x64", "--force"]);
    run(npm.arg(tarball))?;

    install_c(&folder, &archive)?;
    compile_example(Command::new(cross::MINGW), &folder, "post_invoice.exe")?;
    let mut go = Command::new(tools::go()?);
    go.args(["build", "-o"]).arg(folder.join("c/lib/post-invoice.exe")).arg("./examples/post-invoice");
    go.envs([("CGO_ENABLED", "1"), ("GOOS", "windows"), ("CC", cross::MINGW)])
        .env("GOCACHE", cached("go-cache-windows")?);
    run(go.env("PKG_CONFIG_PATH", folder.join("c/lib/pkgconfig")).current_dir(root().join("bindings/go")))?;

    for (from, to) in [
        ("bindings/python/tests/scenarios.py", "python/scenarios.py"),
        ("bindings/python/tests/on_windows.py", "python/on_windows.py"),
        ("bindings/python/examples/post_invoice.py", "python/post_invoice.py"),
        ("bindings/node/test/scenarios.js", "node/scenarios.js"),
        ("bindings/node/test/lab.js", "node/lab.js"),
        ("bindings/node/examples/post-invoice.js", "node/post-invoice.js"),
    ] {
        copy(&root().join(from), &folder.join(to))?;
    }
    Ok(())
}

/// The folder has one for each processor, with `wheel/`, the C example in `c/lib/`, and `glibc/`.
pub fn for_old_linux() -> Result<PathBuf> {
    let top = emptied(cached("on-old-linux")?)?;
    for (platform, subdir) in [(LINUX, "linux-64"), (LINUX_ON_ARM, "linux-aarch64")] {
        let folder = emptied(top.join(platform.arch))?;
        let Packages { wheel, archive, .. } = dist::ship(platform, &folder)?;
        run(Command::new(tools::python()?).args(["-m", "zipfile", "--extract"]).arg(wheel).arg(folder.join("wheel")))?;
        install_c(&folder, &archive)?;
        let mut compiler = Command::new(tools::zig_python()?);
        compiler.args(["-m", "ziglang", "cc", "-target", &format!("{}-linux-gnu.{OLDEST_GLIBC}", platform.arch)]);
        compile_example(compiler, &folder, "post_invoice")?;
        link_glibc(platform, subdir, &folder.join("glibc"))?;
    }
    Ok(top)
}

fn link_glibc(platform: Platform, subdir: &str, link: &Path) -> Result<()> {
    let package = format!("sysroot_{subdir}={OLDEST_GLIBC}");
    let installed = tools::conda(&cached(&format!("glibc-{}", platform.arch))?, &["--no-deps", &package])?;
    let libraries = installed.join(format!("{}-conda-linux-gnu/sysroot/lib64", platform.arch));
    run(Command::new("ln").arg("-s").arg(libraries).arg(link))
}

/// Builds the C example with the flags that the archive's pkg-config file gives, and puts it beside the library.
fn compile_example(mut compiler: Command, folder: &Path, name: &str) -> Result<()> {
    let mut query = Command::new("pkg-config");
    let flags =
        output(query.args(["--cflags", "--libs", "rdp"]).env("PKG_CONFIG_PATH", folder.join("c/lib/pkgconfig")))?;
    compiler.arg(root().join("rdp-ffi/examples/post_invoice.c")).args(flags.split_whitespace());
    run(compiler.arg("-o").arg(folder.join("c/lib").join(name)))
}
