//! Linux's packages with the oldest glibc that they are for. Those for ARM run under QEMU.

use std::path::PathBuf;
use std::process::Command;

use rdp_tests::{Server, succeed};

use crate::lab::languages::assert_does_the_main_job;

const RDPCTL: &str = "wheel/rdp_automation-0.1.0.data/scripts/rdpctl";

/// A program that loads no library of this machine's.
fn with_old_glibc(arch: &str, program: &str) -> Command {
    let folder = PathBuf::from(std::env::var_os("RDP_TEST_OLD_LINUX").unwrap()).join(arch);
    let mut command =
        Command::new(if arch == std::env::consts::ARCH { "env".to_owned() } else { format!("qemu-{arch}") });
    command.arg(folder.join("glibc/ld-2.28.so")).args(["--inhibit-cache", "--library-path"]);
    command.arg(std::env::join_paths(["glibc", "c/lib"].map(|name| folder.join(name))).unwrap());
    command.arg(folder.join(program));
    command
}

fn works_on(arch: &str) {
    assert_does_the_main_job(Server::Xrdp, &mut with_old_glibc(arch, "c/lib/post_invoice"));
    let mut rdpctl = with_old_glibc(arch, RDPCTL);
    let header = std::fs::read(rdpctl.get_args().last().unwrap()).unwrap();
    const POSITION_INDEPENDENT: u8 = 3;
    assert_eq!(header[16], POSITION_INDEPENDENT, "rdpctl has no address randomisation");
    assert!(succeed(rdpctl.arg("--version")).starts_with("rdpctl"));
}

tests! {
    async fn x86_64() {
        works_on("x86_64");
    }

    async fn arm() {
        works_on("aarch64");
    }
}
