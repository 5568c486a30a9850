//! Building the lab's root, and running commands beside it. The scripts are in `tests/lab`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::shell::{Result, announce, cached, output, root, run, works};

/// xrdp 0.10 and FreeRDP 3.
pub const CURRENT: &str = "trixie";
/// xrdp 0.9 and FreeRDP 2.
pub const OLDER: &str = "bookworm";

pub struct Lab {
    root: PathBuf,
    user: String,
    group: String,
}

impl Lab {
    /// Fails with the reason if this machine cannot have a lab.
    pub fn prepare(suite: &str) -> Result<Self> {
        if !cfg!(target_os = "linux") {
            return Err("the lab needs Linux".to_owned());
        }
        let id = |flag| output(Command::new("id").arg(flag)).map(|id| id.trim().to_owned());
        let lab = Self { root: cached(suite)?, user: id("-u")?, group: id("-g")? };
        if lab.user != "0" {
            announce("The lab needs root for its namespaces, so sudo may ask for your password");
        }
        run(lab.unshare().arg("true")).map_err(|_| "the lab needs root, or sudo, and the right to make namespaces")?;
        if !works("apt-get", &["--version"]) && !works("debootstrap", &["--version"]) {
            return Err("without apt, the lab needs debootstrap to be installed".to_owned());
        }

        let read =
            |name| fs::read_to_string(root().join("tests/lab").join(name)).map_err(|cause| format!("{name}: {cause}"));
        let recipe = read("packages.txt")? + &read("build-root.sh")?;
        let stamp = cached(&format!("{suite}.recipe"))?;
        if !lab.root.exists() || fs::read_to_string(&stamp).ok().as_ref() != Some(&recipe) {
            announce(&format!("Building the lab from Debian {suite} in {} (once, a few minutes)", lab.root.display()));
            run(lab.unshare().arg(root().join("tests/lab/build-root.sh")).arg(&lab.root).arg(suite))?;
            fs::write(stamp, recipe).map_err(|cause| cause.to_string())?;
        }
        Ok(lab)
    }

    /// Runs the command as the calling user, where the only network is the lab's loopback.
    pub fn run(&self, command: &mut Command) -> Result<()> {
        let mut entered = self.unshare();
        entered.arg("--net").arg(root().join("tests/lab/enter.sh")).arg(&self.root).args([&self.user, &self.group]);
        // sudo replaces these two, and drops more unless it is set up to keep them.
        let kept = ["PATH", "HOME"].map(|name| (name.into(), std::env::var_os(name).unwrap_or_default()));
        let own = command.get_envs().filter_map(|(name, value)| Some((name.to_owned(), value?.to_owned())));
        entered.arg("env").args(kept.into_iter().chain(own).map(|(name, value)| [name, value].join("=".as_ref())));
        run(entered.arg(command.get_program()).args(command.get_args()))
            .map_err(|_| format!("{} failed", command.get_program().display()))
    }

    fn unshare(&self) -> Command {
        let mut command = Command::new(if self.user == "0" { "unshare" } else { "sudo" });
        if self.user != "0" {
            command.args(["--preserve-env=http_proxy,https_proxy,RUST_LOG,RUST_BACKTRACE", "unshare"]);
        }
        command.args(["--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]);
        command
    }
}
