//! The Remote Desktop licences that servers have issued to this device ([MS-RDPELE] 1.3.3). The folder's layout is in
//! docs/connecting.md.

use std::ffi::OsString;
use std::io::{self, Read as _};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use ironrdp_connector::{ConnectorResult, LicenseCache};
use ironrdp_pdu::rdp::server_license::LicenseInformation;
use sha2::{Digest as _, Sha256};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::account::check_field;
use super::known_hosts::KnownHosts;
use super::options::ConnectOptions;
use crate::{Error, Readers, Result, write_whole};

/// A licence travels in a field with a length of 16 bits.
const MAX_LICENCE_BYTES: u64 = 60_000;

#[derive(Clone, Debug)]
pub(super) struct Licences {
    /// Per-device licences are issued to this id.
    pub hardware_id: [u32; 4],
    folder: Option<PathBuf>,
    shown: Arc<OnceLock<PathBuf>>,
    warning: Arc<OnceLock<String>>,
}

impl Licences {
    pub fn new(options: &ConnectOptions) -> Result<Self> {
        let device = match options.device_id.as_deref().map(str::trim) {
            Some("") => return Err(Error::invalid("the device id is empty")),
            Some(id) => {
                check_field("the device id", id)?;
                OsString::from(id)
            }
            None => gethostname::gethostname(),
        };
        let beside_known_hosts =
            || KnownHosts::at(options.known_hosts.as_deref()).ok().map(|file| file.path().with_file_name("licences"));
        Ok(Self {
            hardware_id: [0, 1, 2, 3].map(|seed| xxh3_64_with_seed(device.as_encoded_bytes(), seed) as u32),
            folder: options.licences.clone().or_else(beside_known_hosts),
            shown: Arc::default(),
            warning: Arc::default(),
        })
    }

    /// Why a licence could not be kept or read, if that happened.
    pub fn warning(&self) -> Option<String> {
        self.warning.get().cloned()
    }

    /// The file of the licence that the server was shown, if any.
    pub fn shown(&self) -> Option<&PathBuf> {
        self.shown.get()
    }

    /// The version is left out, because a server upgrades an older licence that it is shown.
    fn path_of(&self, licence: &LicenseInformation) -> io::Result<PathBuf> {
        let folder = self.folder.as_ref().ok_or_else(|| io::Error::other("there is no home folder"))?;
        let mut key = Sha256::new_with_prefix(self.hardware_id.map(u32::to_le_bytes).as_flattened());
        for name in [&licence.scope, &licence.company_name, &licence.product_id] {
            key.update(name.trim_end_matches('\0'));
            key.update([0]);
        }
        Ok(folder.join(hex::encode(&key.finalize()[..16]) + ".cal"))
    }

    fn read(&self, wanted: &LicenseInformation) -> io::Result<Vec<u8>> {
        let path = self.path_of(wanted)?;
        let mut licence = Vec::new();
        std::fs::File::open(&path)?.take(MAX_LICENCE_BYTES).read_to_end(&mut licence)?;
        self.shown.get_or_init(|| path);
        Ok(licence)
    }

    fn write(&self, licence: &LicenseInformation) -> io::Result<()> {
        let path = self.path_of(licence)?;
        if let Some(folder) = &self.folder {
            std::fs::create_dir_all(folder)?;
        }
        write_whole(&path, &licence.license_info, Readers::Owner)
    }

    /// The connection works without a kept licence, so a failure does not end it.
    fn warn(&self, action: &str, cause: &io::Error) {
        let warning =
            format!("could not {action} the Remote Desktop licence ({cause}); set licences to a usable folder");
        tracing::warn!("{warning}");
        self.warning.get_or_init(|| warning);
    }
}

// IronRDP calls these on the async thread, but only for a licensing server, and the files are small.
impl LicenseCache for Licences {
    fn get_license(&self, wanted: LicenseInformation) -> ConnectorResult<Option<Vec<u8>>> {
        let licence = self.read(&wanted);
        if let Err(cause) = &licence
            && cause.kind() != io::ErrorKind::NotFound
        {
            self.warn("read", cause);
        }
        Ok(licence.ok().filter(|licence| !licence.is_empty()))
    }

    fn store_license(&self, licence: LicenseInformation) -> ConnectorResult<()> {
        if let Err(cause) = self.write(&licence) {
            self.warn("keep", &cause);
        }
        Ok(())
    }
}
