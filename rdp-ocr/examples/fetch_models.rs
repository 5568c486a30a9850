//! Fetches the models from the hub into a folder, which `RDP_MODELS_DIR` can then name on a machine without a network.

use rdp_ocr::{Cancel, ModelSource, Progress, Reader};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut source = ModelSource::from_env();
    source.cache = Some(std::env::args_os().nth(1).ok_or("usage: fetch_models FOLDER")?.into());
    source.directory = None;
    let show = |progress: Progress| eprint!("\r{}: {:>6} kB", progress.file, progress.received / 1000);
    Reader::load(&source, &show, &Cancel::default()).map_err(|error| error.to_string())?;
    eprintln!();
    Ok(())
}
