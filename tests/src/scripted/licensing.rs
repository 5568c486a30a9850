//! A server that issues per-device licences. Its messages are laid out from [MS-RDPELE] 2.2.2.

use bytes::Buf as _;
use ironrdp_core::decode;
use ironrdp_pdu::mcs::SendDataRequest;
use ironrdp_pdu::rdp::server_license::{ClientNewLicenseRequest, LicenseEncryptionData, LicensePdu};
use ironrdp_pdu::x224::X224;
use md5::{Digest as _, Md5};
use rcgen::{CertificateParams, Issuer, KeyPair, PublicKeyData, SignatureAlgorithm};
use sha1::Sha1;

use super::{Arrival, Peer, utf16};

const LICENSE_REQUEST: u8 = 0x01;
const PLATFORM_CHALLENGE: u8 = 0x02;
const NEW_LICENSE: u8 = 0x03;
const LICENSE_INFO: u8 = 0x12;
const VERSION: u32 = 0x000a_0000;
const SCOPE: &[u8] = b"lab.test\0";
const PREMASTER_SECRET_BYTES: usize = 48;

/// What a client said about itself.
#[derive(Debug, PartialEq)]
pub struct Applicant {
    /// The licence that it showed, if it had one.
    pub licence: Option<Vec<u8>>,
    /// Its hardware id.
    pub device: Vec<u8>,
}

/// An RSA key with the exponent 1, under which a secret stays as it is.
struct TransparentKey(Vec<u8>);

impl PublicKeyData for TransparentKey {
    fn der_bytes(&self) -> &[u8] {
        &self.0
    }

    fn algorithm(&self) -> &'static SignatureAlgorithm {
        &rcgen::PKCS_RSA_SHA256
    }
}

fn blob(kind: u16, data: &[u8]) -> Vec<u8> {
    [&kind.to_le_bytes(), &(data.len() as u16).to_le_bytes(), data].concat()
}

fn take_blob<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    rest.advance(2);
    let length = usize::from(rest.get_u16_le());
    rest.split_off(..length).unwrap()
}

fn counted(data: &[u8]) -> Vec<u8> {
    [&(data.len() as u32).to_le_bytes(), data].concat()
}

fn message(kind: u8, body: &[u8]) -> Vec<u8> {
    let is_licensing = [0x80, 0, 0, 0];
    [&is_licensing[..], &[kind, 3], &(body.len() as u16 + 4).to_le_bytes(), body].concat()
}

fn product() -> Vec<u8> {
    [counted(&utf16("Lab")), counted(&utf16("A02"))].concat()
}

fn license_request() -> Vec<u8> {
    let key = TransparentKey([&[0x30, 70, 2, 65][..], &[0x7f; 65], &[2, 1, 1]].concat());
    let issuer = Issuer::new(CertificateParams::default(), KeyPair::generate().unwrap());
    let certificate = counted(CertificateParams::default().signed_by(&key, &issuer).unwrap().der());
    let is_x509 = 2_u32.to_le_bytes();
    let count = 2_u32.to_le_bytes();
    let chain = [&is_x509[..], &count, &certificate, &certificate, &[0; 16]].concat();
    let server_random = [7; 32];
    let one = 1_u32.to_le_bytes();
    let body = [
        &server_random[..],
        &VERSION.to_le_bytes(),
        &product(),
        &blob(0x0d, &one),
        &blob(3, &chain),
        &one,
        &blob(0x0e, SCOPE),
    ];
    message(LICENSE_REQUEST, &body.concat())
}

fn rc4(key: &[u8], data: &[u8]) -> Vec<u8> {
    let mut state: [u8; 256] = std::array::from_fn(|index| index as u8);
    let mut j = 0_u8;
    for i in 0..256 {
        j = j.wrapping_add(state[i]).wrapping_add(key[i % key.len()]);
        state.swap(i, j.into());
    }
    j = 0;
    let crypt = |(count, byte): (usize, &u8)| {
        let i = (count + 1) % 256;
        j = j.wrapping_add(state[i]);
        state.swap(i, j.into());
        byte ^ state[usize::from(state[i].wrapping_add(state[usize::from(j)]))]
    };
    data.iter().enumerate().map(crypt).collect()
}

/// An encrypted blob, and the checksum of 5.1.6.
fn sealed(keys: &LicenseEncryptionData, data: &[u8]) -> Vec<u8> {
    let inner = Sha1::digest([&keys.mac_salt_key[..], &[0x36; 40], &counted(data)].concat());
    let checksum = Md5::digest([&keys.mac_salt_key[..], &[0x5c; 48], &inner].concat());
    [blob(9, &rc4(&keys.license_key, data)), checksum.to_vec()].concat()
}

impl Arrival {
    /// Runs the connection sequence to its end, and issues this licence on the way.
    pub async fn issue_licence(self, licence: &[u8]) -> (Peer, Applicant) {
        let mut peer = self.run_until("LicensingExchange").await;
        let request = license_request();
        peer.send_io(&request).await;

        let answer = peer.receive_licensing().await;
        let client_random = &answer[16..48];
        let mut rest = &answer[48..];
        let mut secret = take_blob(&mut rest).to_vec();
        secret.resize(PREMASTER_SECRET_BYTES, 0);
        let shown = (answer[4] == LICENSE_INFO).then(|| take_blob(&mut rest).to_vec());
        let Ok(LicensePdu::ServerLicenseRequest(request)) = decode(&request) else { panic!("our own request") };
        let (_, keys) =
            ClientNewLicenseRequest::from_server_license_request(&request, client_random, &secret, "", "").unwrap();

        peer.send_io(&message(PLATFORM_CHALLENGE, &[vec![0; 4], sealed(&keys, &utf16("TEST"))].concat())).await;
        let response = peer.receive_licensing().await;
        let mut rest = &response[8..];
        take_blob(&mut rest);
        let device = rc4(&keys.license_key, take_blob(&mut rest));

        let issued = [VERSION.to_le_bytes().to_vec(), counted(SCOPE), product(), counted(licence)].concat();
        peer.send_io(&message(NEW_LICENSE, &sealed(&keys, &issued))).await;
        peer.finish_after_licensing().await;
        (peer, Applicant { licence: shown, device })
    }
}

impl Peer {
    async fn receive_licensing(&mut self) -> Vec<u8> {
        let pdu = self.read_opening_pdu().await;
        decode::<X224<SendDataRequest<'_>>>(&pdu).unwrap().0.user_data.into()
    }
}
