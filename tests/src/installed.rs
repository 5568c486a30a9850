//! The packages, as `cargo xtask` has installed them outside the checkout, and programs that use them.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{source, succeed};

/// A folder with `c/`, `python/`, `node/` and `go/` in it. Its methods panic on failure.
pub struct Installed(pub PathBuf);

fn from_xtask(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} is not set: use `cargo xtask test`")).into()
}

/// The package's own agents have to do.
fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_remove("RDP_AGENT_DIR").env_remove("RDP_LIBRARY");
    command
}

impl Installed {
    /// From the wheel, the tarball and the C archive.
    pub fn from_packages() -> Self {
        Self(from_xtask("RDP_TEST_PACKAGES"))
    }

    /// From the repository's git URL.
    pub fn from_git() -> Self {
        Self(from_xtask("RDP_TEST_GIT_INSTALLS"))
    }

    /// A new folder, from which Node and Go find their packages.
    fn workspace(&self, language: &str) -> PathBuf {
        tempfile::Builder::new().prefix("program").tempdir_in(self.0.join(language)).unwrap().keep()
    }

    /// Python with the package.
    pub fn python(&self) -> Command {
        self.python_from("RDP_TEST_PYTHON")
    }

    /// The same for the interpreter that a variable names.
    pub fn python_from(&self, variable: &str) -> Command {
        let mut python = command(from_xtask(variable));
        python.env("PYTHONPATH", self.0.join("python"));
        python
    }

    /// Node with a script, which is copied to where the package is, along with the files beside it.
    pub fn node(&self, script: &Path) -> Command {
        let folder = self.workspace("node");
        for file in script
            .with_file_name("")
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_file())
        {
            std::fs::copy(&file, folder.join(file.file_name().unwrap())).unwrap();
        }
        let mut script = folder.join(script.file_name().unwrap());
        if script.extension().is_some_and(|ending| ending == "ts") {
            let tools = source("bindings/node/node_modules");
            let mut compiler = Command::new("node");
            compiler
                .arg(tools.join("typescript/bin/tsc"))
                .args(["--strict", "--target", "es2022", "--module", "nodenext"]);
            succeed(
                compiler
                    .args(["--types", "node", "--typeRoots"])
                    .arg(tools.join("@types"))
                    .arg(&script)
                    .current_dir(&folder),
            );
            script.set_extension("js");
        }
        let mut node = command("node");
        node.arg("--expose-gc").arg(script);
        node
    }

    /// Builds a Go program of one file.
    pub fn go(&self, file: &Path, flags: &[&str]) -> Command {
        let folder = self.workspace("go");
        std::fs::copy(file, folder.join("main.go")).unwrap();
        succeed(Command::new("sh").args(["../go.sh", "build", "-o", "program"]).args(flags).current_dir(&folder));
        command(folder.join("program"))
    }

    /// Builds a C program with the flags that pkg-config gives, against the shared library or the static one.
    pub fn c(&self, file: &Path, is_static: bool) -> PathBuf {
        let program = self.workspace("c").join("program");
        let mut query = Command::new("pkg-config");
        query.args(["--cflags", "--libs", "rdp"]).args(is_static.then_some("--static"));
        let flags = succeed(query.env("PKG_CONFIG_PATH", self.0.join("c/lib/pkgconfig")));
        let flags =
            flags.split_whitespace().map(|flag| if is_static && flag == "-lrdp" { "-l:librdp.a" } else { flag });
        let mut compiler = Command::new("cc");
        compiler.args(["-std=c99", "-O1", "-Wall", "-Wextra", "-Werror", "-pedantic", "-I"]).arg(source("tests/c"));
        succeed(compiler.arg(file).args(flags).arg("-o").arg(&program));
        program
    }

    /// Runs a C program under Valgrind, which fails it for any invalid access or lost memory.
    pub fn under_valgrind(&self, file: &Path) -> Command {
        let mut valgrind = command("valgrind");
        valgrind.args([
            "--quiet",
            "--error-exitcode=9",
            "--fair-sched=yes",
            "--undef-value-errors=no",
            "--leak-check=full",
        ]);
        valgrind.args(["--show-leak-kinds=definite", "--errors-for-leak-kinds=definite"]).arg(self.c(file, false));
        valgrind
    }
}
