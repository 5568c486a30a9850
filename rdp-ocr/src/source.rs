//! Where model files come from: a folder, or the hub by way of a cache. Each known file is checked by its SHA-256.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read as _};
use std::path::{Path, PathBuf};

use sha2::{Digest as _, Sha256};

use crate::external::download::Download;
use crate::{Cancel, Engine, Error, Pack, Result};

const HUB: &str = "https://www.modelscope.cn/models/RapidAI/RapidOCR/resolve/v3.10.0/onnx";
const MAX_MODEL_BYTES: u64 = 256 << 20;

pub(crate) struct ModelFile {
    pub hub_folder: &'static str,
    pub name: &'static str,
    pub sha256: &'static str,
}

pub(crate) const DETECTOR: ModelFile = ModelFile {
    hub_folder: "PP-OCRv6/det",
    name: "PP-OCRv6_det_small.onnx",
    sha256: "090f04abcd9d9a7498bc4ebf677e4cb9bdce1fe4197ddb7e529f1ef44e1ff94f",
};

/// How far a download is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The file's name.
    pub file: &'static str,
    /// Bytes so far.
    pub received: u64,
    /// Bytes in all, if the hub says.
    pub total: Option<u64>,
}

/// Which models to use, and where to get them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelSource {
    /// A flat folder that holds them. With one, nothing is ever fetched.
    pub directory: Option<PathBuf>,
    /// Where fetched models are kept.
    pub cache: Option<PathBuf>,
    /// Use only what is already in the cache.
    pub offline: bool,
    /// The hub's address, or a mirror's with the same paths under it.
    pub hub: String,
    /// Overrides the choice that [`Models::new`](crate::Models::new) makes.
    pub engine: Option<Engine>,
    /// PP-OCR recognizers of your own, in ONNX with a `character` list, to stand in for packs. They have no hash to check.
    pub recognizers: HashMap<Pack, PathBuf>,
    /// Multiply in 8 bits where the processor has instructions for that, which is faster.
    pub quantize: bool,
}

impl ModelSource {
    /// Follows `RDP_MODELS_DIR`, `RDP_MODELS_CACHE`, `RDP_MODELS_URL` and `RDP_OFFLINE`. Without the first, it
    /// follows agent-rdp's `AGENT_RDP_MODELS_DIR`.
    pub fn from_env() -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let own_cache = || Some(dirs::cache_dir()?.join("rdp-automation").join("models"));
        Self {
            directory: variable("RDP_MODELS_DIR").or_else(|| variable("AGENT_RDP_MODELS_DIR")).map(PathBuf::from),
            cache: variable("RDP_MODELS_CACHE").map(PathBuf::from).or_else(own_cache),
            offline: variable("RDP_OFFLINE").is_some_and(|value| value != "0" && !value.eq_ignore_ascii_case("false")),
            hub: variable("RDP_MODELS_URL").map_or(HUB.to_owned(), |url| url.to_string_lossy().into_owned()),
            engine: None,
            recognizers: HashMap::new(),
            quantize: true,
        }
    }

    /// Whether the file is in the folder or the cache. It is not checked.
    pub(crate) fn has(&self, file: &ModelFile) -> bool {
        self.directory.as_ref().or(self.cache.as_ref()).is_some_and(|folder| folder.join(file.name).exists())
    }

    pub(crate) fn obtain(&self, file: &ModelFile, progress: &dyn Fn(Progress), cancel: &Cancel) -> Result<Vec<u8>> {
        let missing = |path, why| Error::MissingModel { path, why };
        let folder = self.directory.as_ref().or(self.cache.as_ref());
        let folder = folder.ok_or_else(|| missing(file.name.into(), "there is no home folder to keep it in"))?;
        let path = folder.join(file.name);
        match read_checked(file, &path) {
            Ok(Some(bytes)) => return Ok(bytes),
            Ok(None) if self.directory.is_some() => {
                return Err(missing(path, "nothing is fetched into a given folder"));
            }
            Ok(None) if self.offline => return Err(missing(path, "offline mode is on")),
            Err(error) if self.directory.is_some() || self.offline => return Err(error),
            // A damaged copy in the cache is ours to replace.
            Ok(None) | Err(_) => {}
        }

        let unusable = |cause| Error::File { path: folder.clone(), cause };
        fs::create_dir_all(folder).map_err(unusable)?;
        let lock = File::create(folder.join(".lock")).map_err(unusable)?;
        lock.lock().map_err(unusable)?;
        if let Ok(Some(fetched_meanwhile)) = read_checked(file, &path) {
            return Ok(fetched_meanwhile);
        }
        let url = format!("{}/{}/{}", self.hub.trim_end_matches('/'), file.hub_folder, file.name);
        tracing::info!(file = file.name, "fetching an OCR model");
        let part = folder.join(format!("{}.part", file.name));
        let download = Download {
            url: &url,
            part: &part,
            max_bytes: MAX_MODEL_BYTES,
            progress: &|received, total| progress(Progress { file: file.name, received, total }),
            cancel,
        };
        let was_begun_earlier = part.exists();
        let bytes = match fetch_checked(file, &download) {
            // What an earlier call left may be what is wrong.
            Err(Error::WrongModel { .. }) if was_begun_earlier => fetch_checked(file, &download)?,
            outcome => outcome?,
        };
        fs::rename(&part, &path).map_err(unusable)?;
        Ok(bytes)
    }
}

/// A part file that turns out to be the wrong file is deleted.
fn fetch_checked(file: &ModelFile, download: &Download<'_>) -> Result<Vec<u8>> {
    download.run()?;
    let bytes = read_file(download.part)?.unwrap_or_default();
    check(file, bytes, download.url).inspect_err(|_| _ = fs::remove_file(download.part))
}

fn read_checked(file: &ModelFile, path: &Path) -> Result<Option<Vec<u8>>> {
    read_file(path)?.map(|bytes| check(file, bytes, &path.display().to_string())).transpose()
}

/// `None` if there is no such file.
pub(crate) fn read_file(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|opened| opened.take(MAX_MODEL_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(length) if length as u64 > MAX_MODEL_BYTES => {
            Err(Error::UnusableModel { path: path.to_owned(), cause: format!("it is over {MAX_MODEL_BYTES} bytes") })
        }
        Ok(_) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::File { path: path.to_owned(), cause }),
    }
}

fn check(file: &ModelFile, bytes: Vec<u8>, origin: &str) -> Result<Vec<u8>> {
    let actual = hex::encode(Sha256::digest(&bytes));
    if actual != file.sha256 {
        return Err(Error::WrongModel { origin: origin.to_owned(), actual, expected: file.sha256 });
    }
    Ok(bytes)
}
