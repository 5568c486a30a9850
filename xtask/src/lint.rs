//! `cargo xtask lint`.

use std::process::Command;

use crate::shell::{Result, announce, build, built, cargo, npm, output, root, run, write};
use crate::{cross, platform, tools};

/// Each crate, with the crates that it must not come to depend on. docs/architecture.md gives the reasons.
const FORBIDDEN: [(&str, &[&str]); 5] = [
    ("rdp-types", &["rdp-core", "rdp-ocr", "rdp-agent-protocol"]),
    ("rdp-agent", &["rdp-core", "tokio", "rustls"]),
    ("rdp-ocr", &["rdp-core", "tokio", "ironrdp-core"]),
    ("rdp-core", &["rdp-ocr", "rdp-automation", "rten"]),
    ("rdp-ffi", &["aws-lc-sys", "openssl-sys", "tracing-subscriber"]),
];

const PUBLISHED: [&str; 9] = [
    "rdp-types",
    "rdp-macros",
    "rdp-core",
    "rdp-ocr",
    "rdp-agent-protocol",
    "rdp-agent",
    "rdp-automation",
    "rdp-ffi",
    "rdp-cli",
];

pub fn lint() -> Result<()> {
    announce("Rust");
    run(cargo().args(["fmt", "--all", "--check"]))?;
    run(cargo().args(["fmt", "--check", "--manifest-path", "fuzz/Cargo.toml"]))?;
    run(cargo().args(["clippy", "--locked", "--workspace", "--all-targets", "--", "--deny", "warnings"]))?;
    for features in ["", "agent", "ocr", "agent,ocr"] {
        let mut clippy = cargo();
        clippy.args(["clippy", "--locked", "--package", "rdp-automation", "--no-default-features"]);
        run(clippy.args(["--features", features, "--", "--deny", "warnings"]))?;
    }
    crate::layers::check()?;
    let mut windows_clippy = cross::cargo_for_windows("clippy")?;
    windows_clippy.args(["--locked", "--package", "rdp-agent", "--package", "rdp-ffi", "--package", "rdp-cli"]);
    run(windows_clippy.args(["--", "--deny", "warnings"]))?;
    let mut macos_clippy = cross::cargo_with_zig("clippy", cross::MACOS, None)?;
    run(macos_clippy.arg("--locked").args(platform::SHIPPED).args(["--", "--deny", "warnings"]))?;
    for (package, forbidden) in FORBIDDEN {
        let tree =
            output(cargo().args(["tree", "--locked", "--edges", "normal", "--prefix", "none", "--package", package]))?;
        let mut dependencies = tree.lines().filter_map(|line| line.split(' ').next());
        if let Some(name) = dependencies.find(|name| forbidden.contains(name)) {
            return Err(format!("{package} must not depend on {name}"));
        }
    }
    let mut package = cargo();
    package.args(["package", "--locked", "--no-verify", "--allow-dirty", "--quiet"]);
    for name in PUBLISHED {
        package.args(["--package", name]);
    }
    output(&mut package)?;

    let python = tools::python()?;
    announce("Python, shell and workflows");
    let tool = |name: &str, arguments: &[&str]| {
        run(Command::new(python.with_file_name(name)).args(arguments).current_dir(root()))
    };
    tool("ruff", &["format", "--check"])?;
    tool("ruff", &["check"])?;
    tool("mypy", &[])?;
    tool("mypy", &["--platform", "win32", "bindings/python/src"])?;
    let scripts = output(Command::new("git").args(["ls-files", "*.sh", ".ci/run"]).current_dir(root()))?;
    tool("shellcheck", &scripts.lines().collect::<Vec<_>>())?;
    let mut actionlint = Command::new(tools::actionlint()?);
    run(actionlint.arg("-shellcheck").arg(python.with_file_name("shellcheck")).current_dir(root()))?;

    bindings()?;

    build()?;
    announce("Generated files");
    run(Command::new(built("debug/rdp-generate")).arg("--check"))
}

/// The header and Go are also checked for Windows, with MinGW.
fn bindings() -> Result<()> {
    announce("C, TypeScript and Go");
    let include = root().join("include");
    for (compiler, language, standard) in [("cc", "c", "c99"), ("c++", "c++", "c++11"), (cross::MINGW, "c", "c99")] {
        let mut compiler = Command::new(compiler);
        compiler.args(["-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-pedantic", "-x", language]);
        run(compiler.arg(format!("-std={standard}")).arg(include.join("rdp.h")))?;
    }

    let node = tools::node()?;
    run(npm(&node).args(["exec", "--no", "--", "tsc", "--noEmit"]))?;
    run(npm(&node).args(["exec", "--no", "--", "eslint", "--max-warnings", "0"]))?;
    let mut pages = Command::new("node");
    pages
        .arg(node.join("node_modules/eslint/bin/eslint.js"))
        .args(["--max-warnings", "0", "--config"])
        .arg(node.join("eslint.config.js"));
    run(pages.arg("pages").current_dir(root().join("rdp-automation/src/observe")))?;

    let go = tools::go()?;
    let module = root().join("bindings/go");
    let headers = built("pkgconfig");
    let unformatted = output(Command::new(go.with_file_name("gofmt")).arg("-d").arg(&module))?;
    if !unformatted.is_empty() {
        return Err(format!("gofmt would change:\n{unformatted}"));
    }
    let description = format!("Name: rdp\nDescription: The header\nVersion: 0\nCflags: -I{}\n", include.display());
    write(&headers.join("rdp.pc"), &description)?;
    for (system, compiler) in [("", "cc"), ("windows", cross::MINGW)] {
        let mut vet = Command::new(&go);
        vet.args(["vet", "./..."])
            .current_dir(&module)
            .env("PKG_CONFIG_PATH", &headers)
            .env("GOCACHE", built("go-cache"));
        run(vet.envs([("CGO_ENABLED", "1"), ("GOOS", system), ("CC", compiler)]))?;
    }
    Ok(())
}
