//! Fetches PP-OCR from the hub into a folder, which `RDP_MODELS_DIR` can then name on a machine without a network.
//! A sample of text after the folder also fetches the pack for its script.

use rdp_ocr::{Cancel, ModelSource, Models, Pack, Progress};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut source = ModelSource::from_env();
    source.cache = Some(std::env::args_os().nth(1).ok_or("usage: fetch_models FOLDER [TEXT...]")?.into());
    source.directory = None;
    let models = Models::new(source);
    let samples = std::env::args().skip(2);
    let show = |progress: Progress| eprint!("\r{}: {:>6} kB", progress.file, progress.received / 1000);
    for pack in [Pack::Standard].into_iter().chain(samples.map(|sample| Pack::for_text(&sample))) {
        models.pack_reader(pack, &show, &Cancel::default()).map_err(|error| error.to_string())?;
    }
    eprintln!();
    Ok(())
}
