//! `cargo xtask dist`: packages that carry the library, rdpctl and the agents, so that installing them needs no Rust.

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX, OS};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::shell::{Result, announce, built, cargo, copy, emptied, npm, root, run, write};
use crate::{agents, tools};

const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const SHIPPED: [&str; 4] = ["--package", "rdp-ffi", "--package", "rdp-cli"];
/// Beside the library, which looks for them there.
const AGENTS: &str = "rdp-agents";
const AGENT_FILES: [&str; 2] = ["rdp-agent", "rdp-agent.exe"];

/// What Rust's standard library and our dependencies need from the system when they are linked statically.
const SYSTEM_LIBRARIES: &str = match OS.as_bytes() {
    b"macos" => "-framework CoreFoundation -framework CoreServices -framework Security -liconv -lz",
    b"windows" => {
        "-ladvapi32 -lbcrypt -lcrypt32 -ldbghelp -lncrypt -lntdll -lole32 -lshell32 -luser32 -luserenv -lws2_32"
    }
    _ => "-ldl -lm -lpthread -lrt -lutil -lz",
};

pub struct Packages {
    pub wheel: PathBuf,
    pub tarball: PathBuf,
    pub archive: PathBuf,
}

pub fn dist() -> Result<()> {
    let folder = emptied(built("dist"))?;
    let native = emptied(built("native"))?;
    build_native(&native, true)?;
    let Packages { wheel, tarball, archive } = pack(&native, &built("release"), &folder)?;
    for package in [wheel, tarball, archive] {
        eprintln!("Wrote {}", package.display());
    }
    Ok(())
}

/// Puts the shared library, rdpctl and the agents into a folder. Agents that `RDP_AGENT_DIR` has are taken as they are, since
/// only Linux can build both.
pub fn build_native(folder: &Path, needs_every_agent: bool) -> Result<()> {
    announce("Building the library");
    run(cargo().args(["build", "--release", "--locked"]).args(SHIPPED))?;
    let given = agents::named_folder();
    let to_pack = emptied(built("agents-to-pack"))?;
    for (name, build) in AGENT_FILES.into_iter().zip([agents::linux, agents::windows]) {
        let outcome = match given.as_ref().map(|given| given.join(name)).filter(|file| file.exists()) {
            Some(file) => copy(&file, &to_pack.join(name)),
            None => build(&to_pack).map(drop),
        };
        match outcome {
            Err(why) if needs_every_agent => return Err(format!("{name} is missing: {why}")),
            Err(why) => eprintln!("The package will lack {name}: {why}"),
            Ok(()) => {}
        }
    }
    gather_native(&built("release"), &to_pack, folder)
}

fn program() -> String {
    format!("rdpctl{EXE_SUFFIX}")
}

pub fn gather_native(libraries: &Path, agents: &Path, folder: &Path) -> Result<()> {
    for file in [format!("{DLL_PREFIX}rdp{DLL_SUFFIX}"), program()] {
        copy(&libraries.join(&file), &folder.join(file))?;
    }
    for name in AGENT_FILES {
        let agent = agents.join(name);
        if agent.exists() {
            copy(&agent, &folder.join(AGENTS).join(name))?;
        }
    }
    Ok(())
}

pub fn pack(native: &Path, libraries: &Path, folder: &Path) -> Result<Packages> {
    announce("Packing");
    let file_ending_in = |ending: &str| {
        let mut files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        files
            .find(|file| file.extension().is_some_and(|extension| extension == ending))
            .ok_or(format!("no .{ending} was built"))
    };
    let mut hatch = Command::new(tools::python()?);
    hatch.args(["-m", "hatchling", "build", "--target", "wheel", "--directory"]).arg(folder);
    hatch.current_dir(root().join("bindings/python")).env("RDP_NATIVE_DIR", native);
    let mut npm = npm(&root().join("bindings/node"));
    npm.args(["pack", "--silent", "--pack-destination"]).arg(folder).env("RDP_NATIVE_DIR", native);
    // Each compresses on one core, and npm takes as long as the other two.
    let archive = std::thread::scope(|scope| {
        let tarball = scope.spawn(|| run(&mut npm));
        let archive = run(&mut hatch).and_then(|()| c_archive(native, libraries, folder));
        tarball.join().expect("running a program does not panic").and(archive)
    })?;
    Ok(Packages { wheel: file_ending_in("whl")?, tarball: file_ending_in("tgz")?, archive })
}

pub fn c_archive(native: &Path, libraries: &Path, folder: &Path) -> Result<PathBuf> {
    let name = format!("rdp-automation-c-{VERSION}-{OS}-{ARCH}");
    let stage = emptied(built("c-archive"))?;
    let top = stage.join(&name);
    let lib = stage.join(&name).join("lib");
    gather_native(native, &native.join(AGENTS), &lib)?;
    std::fs::remove_file(lib.join(program())).map_err(|cause| cause.to_string())?;
    for file in ["librdp.a", "librdp.dll.a", "rdp.lib", "rdp.dll.lib"] {
        let library = libraries.join(file);
        if library.exists() {
            copy(&library, &lib.join(file))?;
        }
    }
    for file in ["include/rdp.h", "LICENSE-APACHE", "LICENSE-MIT"] {
        copy(&root().join(file), &top.join(file))?;
    }
    // With the search path in it, a program runs from wherever the archive was unpacked.
    let search_path = if cfg!(windows) { "" } else { " -Wl,-rpath,${libdir}" };
    let description = format!(
        "prefix=${{pcfiledir}}/../..\nlibdir=${{prefix}}/lib\nincludedir=${{prefix}}/include\n\nName: rdp\n\
         Description: See and drive remote Windows and Linux desktops over RDP\nVersion: {VERSION}\n\
         Cflags: -I${{includedir}}\nLibs: -L${{libdir}} -lrdp{search_path}\nLibs.private: {SYSTEM_LIBRARIES}\n"
    );
    write(&lib.join("pkgconfig/rdp.pc"), &description)?;
    let archive = folder.join(format!("{name}.tar.gz"));
    run(Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(stage).arg(name))?;
    Ok(archive)
}
