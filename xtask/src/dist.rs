//! `cargo xtask dist`: packages that carry the library, rdpctl and the agents, so that installing them needs no Rust.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::platform::{HOST, Platform, SHIPPED};
use crate::shell::{Result, announce, built, cargo, copy, emptied, output, root, run, write};
use crate::{agents, tools};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Beside the library, which looks for them there.
const AGENTS: &str = "rdp-agents";
const AGENT_FILES: [&str; 2] = ["rdp-agent", "rdp-agent.exe"];
/// It keeps the wheel from growing. The aim is 25 MB, which docs/packages.md explains.
const MAX_WHEEL_BYTES: u64 = 36_000_000;

pub struct Packages {
    pub wheel: PathBuf,
    pub tarball: PathBuf,
    pub archive: PathBuf,
}

/// Each name is that of a platform, or `source`. Without any, it is this machine's platform.
pub fn dist(names: &[String]) -> Result<()> {
    let names = if names.is_empty() { vec![HOST.name()] } else { names.to_vec() };
    let platforms = names.iter().filter(|name| *name != "source").map(|name| Platform::named(name));
    let platforms = platforms.collect::<Result<Vec<_>>>()?;
    let folder = emptied(built("dist"))?;
    let mut files = Vec::new();
    for platform in &platforms {
        let Packages { wheel, tarball, archive } = ship(*platform, &folder)?;
        files.extend([wheel, tarball, archive]);
    }
    if platforms.len() < names.len() {
        hatch("sdist", &folder, &mut Command::new(tools::python()?))?;
        files.push(folder.join(format!("rdp_automation-{VERSION}.tar.gz")));
    }
    for file in files {
        eprintln!("Wrote {}", file.display());
    }
    Ok(())
}

/// Builds one platform's packages as they are released.
pub fn ship(platform: Platform, folder: &Path) -> Result<Packages> {
    let libraries = platform.build()?;
    let native = emptied(built("native"))?;
    gather_native(platform, &libraries, &agents_to_pack(true)?, &native)?;
    let packages = pack(platform, &native, &libraries, folder)?;
    let bytes = packages.wheel.metadata().map_err(|cause| cause.to_string())?.len();
    if bytes > MAX_WHEEL_BYTES {
        return Err(format!("the wheel has grown to {bytes} bytes, and is to stay within {MAX_WHEEL_BYTES}"));
    }
    Ok(packages)
}

/// Puts the shared library, rdpctl and the agents for this machine into a folder, with nothing but Rust.
pub fn build_native(folder: &Path) -> Result<()> {
    announce("Building the library");
    run(cargo().args(["build", "--release", "--locked"]).args(SHIPPED))?;
    gather_native(HOST, &built("release"), &agents_to_pack(false)?, folder)
}

/// Agents that `RDP_AGENT_DIR` has are taken as they are, since only Linux can build both.
fn agents_to_pack(needs_every_agent: bool) -> Result<PathBuf> {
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
    Ok(to_pack)
}

pub fn gather_native(platform: Platform, libraries: &Path, agents: &Path, folder: &Path) -> Result<()> {
    for file in [platform.library(), platform.program()] {
        copy(&libraries.join(file), &folder.join(file))?;
    }
    for name in AGENT_FILES {
        let agent = agents.join(name);
        if agent.exists() {
            copy(&agent, &folder.join(AGENTS).join(name))?;
        }
    }
    Ok(())
}

/// Builds a Python package of one kind.
fn hatch(kind: &str, folder: &Path, python: &mut Command) -> Result<()> {
    python.args(["-m", "hatchling", "build", "--target", kind, "--directory"]).arg(folder);
    run(python.current_dir(root().join("bindings/python")))
}

pub fn pack(platform: Platform, native: &Path, libraries: &Path, folder: &Path) -> Result<Packages> {
    announce("Packing");
    let mut python = Command::new(tools::python()?);
    python.env("RDP_NATIVE_DIR", native).env("RDP_WHEEL_TAG", platform.wheel_tag());
    let mut node = Command::new("node");
    node.arg(root().join("bindings/node/scripts/tarball.js")).args(platform.for_node()).args([native, folder]);
    // Each compresses on one core, and npm takes as long as the other two.
    std::thread::scope(|scope| {
        let tarball = scope.spawn(|| output(&mut node));
        hatch("wheel", folder, &mut python)?;
        let wheel = folder.join(format!("rdp_automation-{VERSION}-py3-none-{}.whl", platform.wheel_tag()));
        let archive = c_archive(platform, native, libraries, folder)?;
        let tarball = tarball.join().expect("running a program does not panic")?.trim().into();
        Ok(Packages { wheel, tarball, archive })
    })
}

pub fn c_archive(platform: Platform, native: &Path, libraries: &Path, folder: &Path) -> Result<PathBuf> {
    let name = format!("rdp-automation-c-{VERSION}-{}", platform.name());
    let stage = emptied(built("c-archive"))?;
    let top = stage.join(&name);
    let lib = stage.join(&name).join("lib");
    gather_native(platform, native, &native.join(AGENTS), &lib)?;
    std::fs::remove_file(lib.join(platform.program())).map_err(|cause| cause.to_string())?;
    // MinGW and Visual C++ read each other's import libraries, but each looks for its own name.
    let import_libraries = ["librdp.dll.a", "rdp.dll.lib"];
    for names in [&["librdp.a"][..], &["rdp.lib"], &import_libraries] {
        if let Some(library) = names.iter().map(|name| libraries.join(name)).find(|file| file.exists()) {
            names.iter().try_for_each(|name| copy(&library, &lib.join(name)))?;
        }
    }
    for file in ["include/rdp.h", "LICENSE-APACHE", "LICENSE-MIT"] {
        copy(&root().join(file), &top.join(file))?;
    }
    // With the search path in it, a program runs from wherever the archive was unpacked.
    let search_path = if platform.os == "windows" { "" } else { " -Wl,-rpath,${libdir}" };
    let description = format!(
        "prefix=${{pcfiledir}}/../..\nlibdir=${{prefix}}/lib\nincludedir=${{prefix}}/include\n\nName: rdp\n\
         Description: See and drive remote Windows and Linux desktops over RDP\nVersion: {VERSION}\n\
         Cflags: -I${{includedir}}\nLibs: -L${{libdir}} -lrdp{search_path}\nLibs.private: {}\n",
        platform.system_libraries()
    );
    write(&lib.join("pkgconfig/rdp.pc"), &description)?;
    let archive = folder.join(format!("{name}.tar.gz"));
    run(Command::new("tar").arg("-czf").arg(&archive).arg("-C").arg(stage).arg(name))?;
    Ok(archive)
}
