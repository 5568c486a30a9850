//! Installing the library as its users do, outside the checkout: from its packages, and from a git URL.
//!
//! Either way the folder gets `c/`, `python/`, `node/` and `go/`, in which the tests then run their programs.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::platform::HOST;
use crate::shell::{Result, announce, built, cached, cargo, copy, emptied, npm, root, run, write};
use crate::{agents, dist, tools};

/// Stands for the repository's address, since Go takes no `file:` URL. Git is told where it really is.
const GO_ADDRESS: &str = "repository.test/rdp-automation";

/// Packs the libraries that cargo has built in a profile's folder, and installs the packages.
pub fn from_packages(profile: &str) -> Result<PathBuf> {
    let folder = emptied(cached(&format!("installed-{profile}"))?)?;
    let native = emptied(built("native"))?;
    dist::gather_native(HOST, &built(profile), &agents::folder_for_tests(), &native)?;
    let packages = dist::pack(HOST, &native, &built(profile), &folder)?;
    announce("Installing the packages");
    install_c(&folder, &packages.archive)?;
    install_python(&folder, &packages.wheel.to_string_lossy())?;
    install_node(&folder, &["--ignore-scripts", &packages.tarball.to_string_lossy()])?;
    install_go(&folder, &root().join("bindings/go").to_string_lossy())?;
    Ok(folder)
}

/// Installs what is committed. The folder also gets the Rust example's program, and rdpctl from `cargo install`.
pub fn from_git() -> Result<PathBuf> {
    let folder = emptied(cached("installed-from-git")?)?;
    let url = format!("file://{}", root().display());
    announce("Building a crate that depends on rdp-automation by git URL");
    let manifest = format!(
        "[package]\nname = \"post_invoice\"\nedition = \"2024\"\n\n[dependencies]\nrdp-automation = {{ git = {url:?} }}\n\
         tokio = {{ version = \"1\", features = [\"macros\", \"rt-multi-thread\"] }}\n\n[workspace]\n"
    );
    write(&folder.join("crate/Cargo.toml"), &manifest)?;
    copy(&root().join("rdp-automation/examples/post_invoice.rs"), &folder.join("crate/src/main.rs"))?;
    run(cargo().current_dir(folder.join("crate")).args(["build", "--release"]).env("CARGO_TARGET_DIR", built("")))?;
    copy(&built("release/post_invoice"), &folder.join("post_invoice"))?;

    announce("Installing rdpctl by git URL");
    clean_workspace_crates()?;
    let mut install = cargo();
    install.args(["install", "--locked", "--git", &url, "rdp-cli", "--root"]).arg(folder.join("cargo"));
    run(install.env("CARGO_TARGET_DIR", built("")))?;

    announce("Installing the Python and Node packages by git URL");
    install_python(&folder, &format!("git+{url}#subdirectory=bindings/python"))?;
    install_node(&folder, &[&format!("git+{url}")])?;
    let native = emptied(built("native"))?;
    dist::gather_native(HOST, &built("release"), &built("agents-to-pack"), &native)?;
    install_c(&folder, &dist::c_archive(HOST, &native, &built("release"), &folder)?)?;
    install_go(&folder, &format!("{GO_ADDRESS}.git/bindings/go@HEAD"))?;
    clean_workspace_crates()?;
    Ok(folder)
}

/// In one target folder, cargo takes a clone's build for this checkout's and the other way round, whatever their sources.
fn clean_workspace_crates() -> Result<()> {
    let clean = |profile| run(cargo().args(["clean", "--quiet", "--workspace", "--profile", profile]));
    clean("release")?;
    clean("agent")
}

pub fn install_c(folder: &Path, archive: &Path) -> Result<()> {
    let destination = emptied(folder.join("c"))?;
    run(Command::new("tar").arg("-xzf").arg(archive).args(["--strip-components=1", "-C"]).arg(destination))
}

fn install_python(folder: &Path, package: &str) -> Result<()> {
    let mut pip = Command::new(tools::python()?);
    pip.args(["-m", "pip", "install", "--quiet", "--target"]).arg(folder.join("python")).arg(package);
    run(pip.env("CARGO_TARGET_DIR", built("")))
}

fn install_node(folder: &Path, arguments: &[&str]) -> Result<()> {
    write(&folder.join("node/package.json"), "{ \"type\": \"module\", \"private\": true }\n")?;
    run(npm(&folder.join("node"))
        .args(["install", "--no-audit", "--no-fund"])
        .args(arguments)
        .env("CARGO_TARGET_DIR", built("")))
}

/// Leaves a module that depends on the package, with a script in it that runs `go` as it needs to be run.
fn install_go(folder: &Path, replacement: &str) -> Result<()> {
    let module = folder.join("go");
    let script = format!(
        "#!/bin/sh\nexport PKG_CONFIG_PATH='{}' CGO_ENABLED=1 CC=cc GOCACHE='{}' GOMODCACHE='{}' GOTOOLCHAIN=local\n\
         export GOFLAGS='-mod=mod -modcacherw' GOPRIVATE=repository.test GOPROXY=off GIT_ALLOW_PROTOCOL=file:https\n\
         export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0='url.file://{}.insteadOf' GIT_CONFIG_VALUE_0=https://{GO_ADDRESS}\n\
         exec '{}' \"$@\"\n",
        folder.join("c/lib/pkgconfig").display(),
        // Go's cache does not notice that pkg-config's answer has changed, so each folder has its own.
        cached(&format!("go-cache-{}", folder.file_name().unwrap_or_default().display()))?.display(),
        module.join("_modules").display(),
        root().display(),
        tools::go()?.display(),
    );
    write(&module.join("go.sh"), &script)?;
    write(&module.join("go.mod"), "module user\n\ngo 1.24\n")?;
    copy(&root().join("bindings/go/examples/post-invoice/main.go"), &module.join("example/main.go"))?;
    let go = |arguments: &[&str]| run(Command::new("sh").arg("go.sh").args(arguments).current_dir(&module));
    go(&["mod", "edit", &format!("-replace=rdp-automation/rdp={replacement}")])?;
    go(&["mod", "tidy"])?;
    go(&["build", "-o", "post-invoice", "./example"])
}
