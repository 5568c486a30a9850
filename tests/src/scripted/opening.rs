//! What can come before the scripted server's session: a preconnection blob, and a redirection's one-time logon.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _};

use super::{Identity, Peer, utf16};

const REDIRECTION_GUID: &str = "AAECAwQFBgcICQoLDA0ODw==";

/// How the server's connections begin.
#[derive(Clone, Copy, PartialEq)]
pub enum Front {
    /// With the negotiation.
    Usual,
    /// With a preconnection blob, and then the negotiation.
    Blob,
    /// As Hyper-V's do: with a blob, TLS and NLA, and only then the negotiation.
    Console,
}

/// What a client has said before its session.
#[derive(Default)]
pub struct Opening {
    /// Its preconnection blob.
    pub blob: Option<String>,
    /// Whether it requires Restricted Admin mode.
    pub asks_for_restricted_admin: bool,
    pub(super) wants_early_result: bool,
    /// The password that it handed over at the end of NLA.
    pub delegated_password: String,
}

/// An RDP_PRECONNECTION_PDU_V2 ([MS-RDPEPS] 2.2.1.2).
pub(super) async fn read_blob(socket: &mut (impl AsyncRead + Unpin)) -> Option<String> {
    let mut pdu = vec![0; socket.read_u32_le().await.ok()? as usize - 4];
    socket.read_exact(&mut pdu).await.ok()?;
    let [0, 0, 0, 0, 2, 0, 0, 0, _, _, _, _, characters, 0, text @ ..] = &pdu[..] else { panic!("no blob: {pdu:?}") };
    assert_eq!(2 * usize::from(*characters), text.len());
    Some(text.iter().step_by(2).take_while(|byte| **byte != 0).map(|byte| char::from(*byte)).collect())
}

/// The server's side of RDSTLS ([MS-RDPBCGR] 2.2.17), for what [`Peer::hand_over`] gave.
pub(super) async fn check_one_time_logon(
    stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
    password: &str,
) -> Option<()> {
    stream.write_all(&[1, 0, 1, 0, 1, 0, 3, 0]).await.ok()?;
    let mut header = [0; 6];
    stream.read_exact(&mut header).await.ok()?;
    assert_eq!(header, [1, 0, 2, 0, 1, 0]);
    let mut fields = Vec::new();
    for _ in 0..4 {
        let mut field = vec![0; stream.read_u16_le().await.ok()?.into()];
        stream.read_exact(&mut field).await.ok()?;
        fields.push(field);
    }
    let is_right =
        fields[0] == utf16(REDIRECTION_GUID) && fields[1] == utf16("visitor") && fields[3] == utf16(password);
    let logon_failure = 0x52e_u32;
    let result = if is_right { 0 } else { logon_failure };
    stream.write_all(&[&[1, 0, 4, 0, 1, 0][..], &result.to_le_bytes()].concat()).await.ok()?;
    is_right.then_some(())
}

impl Peer {
    /// Redirects as GNOME's remote login does: to the same address by a token, with a password for RDSTLS.
    pub async fn hand_over(&mut self, target: &Identity, password: Vec<u8>) {
        const PASSWORD_IS_ENCRYPTED: u32 = 0x4000;
        let certificate = &target.certificate[..];
        let container = [&[32, 1, certificate.len() as u32].map(u32::to_le_bytes).concat(), certificate].concat();
        self.redirect(&[
            (0x2, b"Cookie: msts=7\r\n".to_vec()),
            (0x4, utf16("visitor")),
            (0x10 | PASSWORD_IS_ENCRYPTED, password),
            (0x8000, utf16(REDIRECTION_GUID)),
            (0x1_0000, utf16(&BASE64.encode(container))),
        ])
        .await;
    }
}
