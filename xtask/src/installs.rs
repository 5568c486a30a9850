//! Installing the library as its users do: from a git URL, outside the checkout.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::shell::{Result, announce, built, cached, cargo, root, run};
use crate::tools::new_environment;

/// Installs what is committed, and returns the folder that holds the Rust example's program and a virtual environment.
pub fn install() -> Result<PathBuf> {
    let (folder, url) = (cached("installs")?, format!("file://{}", root().display()));
    let failed = |cause: std::io::Error| format!("{}: {cause}", folder.display());
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(folder.join("crate/src")).map_err(failed)?;

    announce("Building a crate that depends on rdp-automation by git URL");
    let manifest = format!(
        "[package]\nname = \"post_invoice\"\nedition = \"2024\"\n\n[dependencies]\nrdp-automation = {{ git = {url:?} }}\n\
         tokio = {{ version = \"1\", features = [\"macros\", \"rt-multi-thread\"] }}\n\n[workspace]\n"
    );
    fs::write(folder.join("crate/Cargo.toml"), manifest).map_err(failed)?;
    fs::copy(root().join("rdp-automation/examples/post_invoice.rs"), folder.join("crate/src/main.rs"))
        .map_err(failed)?;
    run(cargo().current_dir(folder.join("crate")).args(["build", "--release"]).env("CARGO_TARGET_DIR", built("")))?;
    fs::copy(built("release/post_invoice"), folder.join("post_invoice")).map_err(failed)?;

    announce("Installing the Python package by git URL into an empty environment");
    let mut pip = Command::new(new_environment(&folder.join("venv"))?);
    pip.args(["-m", "pip", "install", &format!("git+{url}#subdirectory=bindings/python")]);
    run(pip.env("CARGO_TARGET_DIR", built("")))?;
    Ok(folder)
}
