//! The systems that packages are built for, and how the library is built for each.

use std::env::consts::{ARCH, OS};
use std::path::PathBuf;

use crate::cross;
use crate::shell::{Result, announce, built, cargo, host_target, run};

/// That of RHEL 8 and its relatives.
pub const OLDEST_GLIBC: &str = "2.28";
const OLDEST_MACOS: &str = "11.0";
pub const SHIPPED: [&str; 4] = ["--package", "rdp-ffi", "--package", "rdp-cli"];

/// A system and a processor, by Rust's names for them.
#[derive(Clone, Copy, PartialEq)]
pub struct Platform {
    pub os: &'static str,
    pub arch: &'static str,
}

pub const LINUX: Platform = Platform { os: "linux", arch: "x86_64" };
pub const LINUX_ON_ARM: Platform = Platform { os: "linux", arch: "aarch64" };
pub const WINDOWS: Platform = Platform { os: "windows", arch: "x86_64" };
pub const HOST: Platform = Platform { os: OS, arch: ARCH };
const ALL: [Platform; 5] =
    [LINUX, LINUX_ON_ARM, WINDOWS, Platform { os: "macos", arch: "aarch64" }, Platform { os: "macos", arch: "x86_64" }];

impl Platform {
    pub fn named(name: &str) -> Result<Self> {
        let unknown = || format!("{name} is none of {}", ALL.map(Self::name).join(", "));
        ALL.into_iter().find(|platform| platform.name() == name).ok_or_else(unknown)
    }

    pub fn name(self) -> String {
        format!("{}-{}", self.os, self.arch)
    }

    pub fn library(self) -> &'static str {
        match self.os {
            "windows" => "rdp.dll",
            "macos" => "librdp.dylib",
            _ => "librdp.so",
        }
    }

    pub fn program(self) -> &'static str {
        if self.os == "windows" { "rdpctl.exe" } else { "rdpctl" }
    }

    pub fn wheel_tag(self) -> String {
        let tag = match (self.os, self.arch) {
            ("windows", _) => "win_amd64".to_owned(),
            ("macos", "aarch64") => format!("macosx_{OLDEST_MACOS}_arm64"),
            ("macos", arch) => format!("macosx_{OLDEST_MACOS}_{arch}"),
            (_, arch) => format!("manylinux_{OLDEST_GLIBC}_{arch}"),
        };
        tag.replace('.', "_")
    }

    /// Node's `process.platform` and `process.arch`.
    pub fn for_node(self) -> [&'static str; 2] {
        let os = match self.os {
            "windows" => "win32",
            "macos" => "darwin",
            other => other,
        };
        [os, if self.arch == "aarch64" { "arm64" } else { "x64" }]
    }

    /// What Rust's standard library and our dependencies need from the system when they are linked statically.
    pub fn system_libraries(self) -> &'static str {
        match self.os {
            "macos" => "-framework CoreFoundation -framework CoreServices -framework Security -liconv -lz",
            "windows" => {
                "-ladvapi32 -lbcrypt -lcrypt32 -ldbghelp -lncrypt -lntdll -lole32 -lshell32 -luser32 -luserenv -lws2_32"
            }
            _ => "-ldl -lm -lpthread -lrt -lutil -lz",
        }
    }

    /// Builds the library and rdpctl as they ship, and gives their folder.
    pub fn build(self) -> Result<PathBuf> {
        announce(&format!("Building the library for {}", self.name()));
        let (target, mut build) = match self.os {
            "linux" => {
                let target = format!("{}-unknown-linux-gnu", self.arch);
                let build = cross::cargo_with_zig("zigbuild", &target, Some(OLDEST_GLIBC))?;
                (target, build)
            }
            "windows" if HOST.os != "windows" => (cross::WINDOWS.to_owned(), cross::cargo_for_windows("build")?),
            _ if self == HOST => {
                let target = host_target()?;
                let mut build = cargo();
                build.args(["build", "--target", &target]);
                (target, build)
            }
            _ => return Err(format!("the packages for {} can be built only on that system", self.name())),
        };
        // A folder of its own lets other builds go on meanwhile.
        build.args(["--profile", "dist", "--locked", "--target-dir"]).arg(built("packages")).args(SHIPPED);
        run(build.env("LIBZ_SYS_STATIC", "1").env("MACOSX_DEPLOYMENT_TARGET", OLDEST_MACOS))?;
        Ok(built("packages").join(target).join("dist"))
    }
}
