//! Writes the generated files, or with `--check` fails if any is out of date.

mod go;
mod python;
mod reference;
mod robot;
mod text;
mod typescript;

use std::path::Path;
use std::process::ExitCode;

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let catalogue = rdp_automation::catalogue::description::Catalogue::load();
    let package = "bindings/python/src/rdp_automation/_generated";
    let node_manifest = std::fs::read_to_string(root.join("bindings/node/package.json"))?;
    let files = [
        ("include/rdp.h".to_owned(), header(&root.join("rdp-ffi"))?),
        ("docs/reference.md".to_owned(), reference::page(&catalogue)),
        (format!("{package}/errors.py"), python::errors(&catalogue)),
        (format!("{package}/data.py"), python::data(&catalogue)),
        (format!("{package}/blocking.py"), python::api(&catalogue, false)),
        (format!("{package}/asynchronous.py"), python::api(&catalogue, true)),
        (format!("{package}/keywords.py"), robot::keywords(&catalogue)),
        ("bindings/node/src/generated/types.ts".to_owned(), typescript::types(&catalogue)),
        ("bindings/node/src/generated/fields.ts".to_owned(), typescript::fields(&catalogue)),
        ("bindings/node/src/generated/operations.ts".to_owned(), typescript::operations(&catalogue)),
        ("package.json".to_owned(), typescript::root_manifest(&node_manifest)?),
        ("bindings/go/types_generated.go".to_owned(), go::types(&catalogue)),
        ("bindings/go/operations_generated.go".to_owned(), go::operations(&catalogue)),
    ];

    let is_check = std::env::args().any(|argument| argument == "--check");
    let mut status = ExitCode::SUCCESS;
    for (name, content) in files {
        let path = root.join(&name);
        if std::fs::read_to_string(&path).is_ok_and(|current| current.lines().eq(content.lines())) {
            continue;
        }
        if is_check {
            eprintln!("{name} is out of date: run `cargo xtask generate`");
            status = ExitCode::FAILURE;
        } else {
            std::fs::create_dir_all(path.with_file_name(""))?;
            std::fs::write(path, content)?;
            println!("wrote {name}");
        }
    }
    Ok(status)
}

fn header(crate_folder: &Path) -> Result<String, Box<dyn std::error::Error>> {
    let config = cbindgen::Config::from_file(crate_folder.join("cbindgen.toml"))?;
    let mut header = Vec::new();
    let builder = cbindgen::Builder::new().with_config(config).with_src(crate_folder.join("src/lib.rs"));
    builder.generate()?.write(&mut header);
    Ok(String::from_utf8(header)?)
}
