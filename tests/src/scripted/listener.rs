//! The scripted server's side of the connection sequence.

use std::io::{Read as _, Write as _};
use std::time::Duration;

use ironrdp_acceptor::{Acceptor, DesktopSize};
use ironrdp_connector::Sequence as _;
use ironrdp_connector::sspi::credssp::{
    CredSspServer, CredentialsProxy, NStatusCode, ServerMode, ServerState, TsRequest,
};
use ironrdp_connector::sspi::generator::NetworkRequest;
use ironrdp_connector::sspi::kerberos::ServerProperties;
use ironrdp_connector::sspi::network_client::NetworkClient;
use ironrdp_connector::sspi::{
    self, AuthIdentity, CredentialsBuffers, KerberosConfig, KerberosServerConfig, NegotiateConfig, Username,
};
use ironrdp_core::WriteBuf;
use ironrdp_pdu::nego::SecurityProtocol;
use ironrdp_pdu::rdp::capability_sets::{
    Bitmap, BitmapDrawingFlags, CapabilitySet, CmdFlags, General, GeneralExtraFlags, Input, InputFlags,
    MajorPlatformType, Rail, RailSupportLevel, SurfaceCommands, WindowList, WindowSupportLevel,
};
use rdp_automation::{ConnectOptions, Session};
use tokio::io::{AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::server::TlsStream;

use super::opening::{check_one_time_logon, read_blob};
use super::{Front, Identity, Opening, Peer, Record};

/// The account that [`Listener::options`] gives.
pub const USERNAME: &str = r"CORP\alice";
/// Its password.
pub const PASSWORD: &str = "correct horse \u{e9}\u{1f511}";
/// The desktop's usual width and height.
pub const SIZE: u16 = 200;

/// How the server deals with NLA.
#[derive(Clone, Copy)]
pub enum Nla {
    /// It has none.
    Off,
    /// It accepts this password.
    Accept(&'static str),
    /// It accepts only tickets from the KDC on this port, for `desktop.lab.test`.
    Kerberos(u16),
    /// It answers the client's proof with this NTSTATUS.
    Refuse(u32),
    /// It hangs up on receiving the proof.
    HangUp,
    /// It accepts the password, then says that the account may not log on.
    Deny,
    /// It answers each message with the next of these.
    Recorded(&'static [Record]),
    /// It has RDSTLS in its place, and accepts this password of a redirection.
    OneTime(&'static str),
}

/// A port on loopback that calls itself Windows.
pub struct Listener {
    /// The port.
    pub port: u16,
    /// Its certificate.
    pub identity: Identity,
    /// What it does about NLA.
    pub nla: Nla,
    /// The desktop's width and height.
    pub size: (u16, u16),
    /// How long it waits for a client.
    pub patience: Duration,
    /// Whether it says that it takes Refresh Rect and Suppress Output PDUs, as Windows does.
    pub offers_refresh: bool,
    /// How its connections begin.
    pub front: Front,
    /// Whether it offers Restricted Admin mode.
    pub has_restricted_admin: bool,
    has_remote_app: bool,
    /// A local folder that lives as long as the listener.
    pub scratch: tempfile::TempDir,
    socket: TcpListener,
}

/// A client that has got through TLS and NLA.
pub struct Arrival {
    pub(super) stream: TlsStream<TcpStream>,
    pub(super) acceptor: Acceptor,
    pub(super) first_line: String,
    pub(super) opening: Opening,
    pub(super) size: (u16, u16),
}

impl Listener {
    /// Listens on a free port.
    pub async fn new(nla: Nla) -> Self {
        Self::at("127.0.0.1:0", nla).await
    }

    /// Listens at a loopback address.
    pub async fn at(address: &str, nla: Nla) -> Self {
        let socket = TcpListener::bind(address).await.unwrap();
        let port = socket.local_addr().unwrap().port();
        Self {
            port,
            identity: Identity::default(),
            nla,
            size: (SIZE, SIZE),
            patience: Duration::from_secs(30),
            offers_refresh: true,
            front: Front::Usual,
            has_restricted_admin: false,
            has_remote_app: false,
            scratch: tempfile::tempdir().unwrap(),
            socket,
        }
    }

    /// One that also offers RemoteApp.
    pub fn with_remote_app(self) -> Self {
        Self { has_remote_app: true, ..self }
    }

    /// Options that lead here.
    pub fn options(&self) -> ConnectOptions {
        let options =
            ConnectOptions::new(self.socket.local_addr().unwrap().to_string()).credentials(USERNAME, PASSWORD);
        options.known_hosts(self.scratch.path().join("known_hosts")).timeout(Duration::from_secs(20))
    }

    /// A session with a painted, logged-on desktop, and the server's end of it.
    pub async fn connected(&self, options: ConnectOptions) -> (Session, Peer) {
        tokio::join!(biased; async { Session::connect(options).await.unwrap_or_else(|error| panic!("{error}")) }, self.serve())
    }

    /// Takes the next client to a painted, logged-on desktop.
    pub async fn serve(&self) -> Peer {
        let mut peer = self.accept().await.expect("a client that stays").activate().await;
        peer.notify_logon().await;
        peer.send_reconnect_cookie(1).await;
        peer.paint(1).await;
        peer
    }

    /// Whether another client turns up.
    pub async fn is_called_again(&self) -> bool {
        tokio::time::timeout(Duration::from_millis(300), self.socket.accept()).await.is_ok()
    }

    /// Takes the next client through TLS and NLA. `None` if either side gave up before sending anything more.
    pub async fn accept(&self) -> Option<Arrival> {
        let (mut socket, _) =
            tokio::time::timeout(self.patience, self.socket.accept()).await.expect("a client").unwrap();
        socket.set_nodelay(true).unwrap();
        let protocol = match (self.nla, self.front) {
            (Nla::Off | Nla::OneTime(_), _) => SecurityProtocol::SSL,
            (_, Front::Console) => SecurityProtocol::HYBRID,
            _ => SecurityProtocol::HYBRID | SecurityProtocol::HYBRID_EX,
        };
        let mut capabilities = capabilities(self.size, self.offers_refresh);
        if self.has_remote_app {
            capabilities.extend(remote_app_capabilities());
        }
        let size = DesktopSize { width: self.size.0, height: self.size.1 };
        let mut acceptor = Acceptor::new(protocol, size, capabilities, None);
        let mut opening = Opening::default();
        if self.front != Front::Usual {
            opening.blob = Some(read_blob(&mut socket).await?);
        }
        let mut first_line = None;
        if self.front != Front::Console {
            first_line = Some(self.negotiate(&mut socket, &mut acceptor, &mut opening).await?);
        }
        let mut stream = self.identity.acceptor().accept(socket).await.ok()?;
        match self.nla {
            Nla::Off => {}
            Nla::OneTime(password) => check_one_time_logon(&mut stream, password).await?,
            _ => opening.delegated_password = self.authenticate(&mut stream, opening.wants_early_result).await?,
        }
        let first_line = match first_line {
            Some(line) => line,
            None => self.negotiate(&mut stream, &mut acceptor, &mut opening).await?,
        };
        acceptor.mark_security_upgrade_as_done();
        if acceptor.should_perform_credssp() {
            acceptor.mark_credssp_as_done();
        }
        Some(Arrival { stream, acceptor, first_line, opening, size: self.size })
    }

    /// Gives the request's line of text.
    async fn negotiate(
        &self,
        stream: &mut (impl AsyncRead + AsyncWrite + Unpin),
        acceptor: &mut Acceptor,
        opening: &mut Opening,
    ) -> Option<String> {
        let mut request = vec![0; usize::from(stream.read_u32().await.ok()? as u16) - 4];
        stream.read_exact(&mut request).await.ok()?;
        // The acceptor reads only two kinds of token, so it gets the request without its line of text.
        let (line, negotiation) = request[7..].split_at(request.len() - 15);
        let mut negotiation = negotiation.to_vec();
        opening.asks_for_restricted_admin = negotiation[1] & 0x1 != 0;
        opening.wants_early_result = negotiation[4] & SecurityProtocol::HYBRID_EX.bits() as u8 != 0;
        // It knows no RDSTLS, which is plain TLS from its side.
        let has_rdstls = matches!(self.nla, Nla::OneTime(_));
        let rdstls = SecurityProtocol::RDSTLS.bits() as u8;
        if has_rdstls {
            assert_ne!(negotiation[4] & rdstls, 0, "the client does not offer RDSTLS");
            negotiation[4] |= SecurityProtocol::SSL.bits() as u8;
        }
        let mut reply = WriteBuf::new();
        acceptor.step(&[&[3, 0, 0, 19, 14, 0xe0, 0, 0, 0, 0, 0], &negotiation[..]].concat(), None, &mut reply).unwrap();
        let agreed = acceptor.step_no_input(&mut reply);
        let mut reply = reply.filled().to_vec();
        if let Some([_, flags, _, _, selected, ..]) = reply.last_chunk_mut::<8>() {
            *flags |= if self.has_restricted_admin { 0x8 } else { 0 };
            *selected = if has_rdstls { rdstls } else { *selected };
        }
        stream.write_all(&reply).await.ok().and(agreed.ok())?;
        Some(String::from_utf8(line.to_vec()).unwrap())
    }

    /// Gives the password that the client has handed over.
    async fn authenticate(&self, stream: &mut TlsStream<TcpStream>, has_early_result: bool) -> Option<String> {
        let password = Password(if let Nla::Accept(password) = self.nla { password } else { PASSWORD });
        let key = self.identity.key.public_key_raw().to_vec();
        let mode =
            if let Nla::Kerberos(port) = self.nla { kerberos(port) } else { ServerMode::Ntlm(Default::default()) };
        let mut server = CredSspServer::new(key, password, mode).unwrap();
        let mut replies = if let Nla::Recorded(replies) = self.nla { Some(replies.iter()) } else { None };
        loop {
            let mut message = Vec::new();
            // On a console, the negotiation follows the last message at once.
            while TsRequest::read_length(&message[..]).map_or(true, |length| message.len() < length) {
                message.push(stream.read_u8().await.ok()?);
            }
            if let Some(replies) = &mut replies {
                stream.write_all(&replies.next()?.pdu).await.ok()?;
                continue;
            }
            let request = TsRequest::from_buffer(&message).unwrap();
            let status = |status| TsRequest { error_code: Some(NStatusCode(status)), ..TsRequest::default() };
            let reply = match (self.nla, request.pub_key_auth.is_some()) {
                (Nla::HangUp, true) => return None,
                (Nla::Refuse(code), true) => status(code),
                _ => match server.process(request).resolve_with_client(&Kdc) {
                    Ok(ServerState::ReplyNeeded(reply)) => reply,
                    Ok(ServerState::Finished(identity)) => {
                        let is_denied = matches!(self.nla, Nla::Deny);
                        if has_early_result {
                            stream.write_u32_le(if is_denied { 5 } else { 0 }).await.ok()?;
                        }
                        return (!is_denied).then(|| identity.password.as_ref().clone());
                    }
                    Err(refusal) => {
                        eprintln!("the scripted server refuses: {}", refusal.error);
                        status(0xc000_006d)
                    }
                },
            };
            message.clear();
            reply.encode_ts_request(&mut message).unwrap();
            stream.write_all(&message).await.ok()?;
        }
    }
}

fn kerberos(kdc_port: u16) -> ServerMode {
    let machine = AuthIdentity {
        username: Username::parse("machine@LAB.TEST").unwrap(),
        password: "machine-key".to_owned().into(),
    };
    let machine = Some(CredentialsBuffers::AuthIdentity(machine.into()));
    let config = KerberosServerConfig {
        kerberos_config: KerberosConfig::new(&format!("127.0.0.1:{kdc_port}"), "desktop".to_owned()),
        server_properties: ServerProperties::new(
            &["TERMSRV", "desktop.lab.test"],
            machine,
            Duration::from_secs(300),
            None,
        )
        .unwrap(),
    };
    ServerMode::Negotiate(NegotiateConfig::new(Box::new(config), Some("kerberos".to_owned()), "desktop".to_owned()))
}

/// Fetches the machine's own ticket.
struct Kdc;

impl NetworkClient for Kdc {
    fn send(&self, request: &NetworkRequest) -> sspi::Result<Vec<u8>> {
        let mut kdc = std::net::TcpStream::connect(("127.0.0.1", request.url.port().unwrap()))?;
        let mut reply = Vec::new();
        kdc.write_all(&request.data).and_then(|()| kdc.read_to_end(&mut reply))?;
        Ok(reply)
    }
}

struct Password(&'static str);

impl CredentialsProxy for Password {
    type AuthenticationData = AuthIdentity;

    fn auth_data_by_user(&mut self, username: &Username) -> std::io::Result<AuthIdentity> {
        Ok(AuthIdentity { username: username.clone(), password: self.0.to_owned().into() })
    }

    fn auth_data(&mut self) -> std::io::Result<Vec<AuthIdentity>> {
        [USERNAME, "alice@LAB.TEST", r"LAB.TEST\alice"]
            .iter()
            .map(|name| self.auth_data_by_user(&Username::parse(name).unwrap()))
            .collect()
    }
}

/// As far as the client looks at them, these are those of the recorded Server 2022.
fn capabilities((desktop_width, desktop_height): (u16, u16), refresh_rect_support: bool) -> Vec<CapabilitySet> {
    vec![
        CapabilitySet::General(General {
            major_platform_type: MajorPlatformType::WINDOWS,
            extra_flags: GeneralExtraFlags::from_bits_retain(0x41d),
            refresh_rect_support,
            suppress_output_support: refresh_rect_support,
            ..General::default()
        }),
        CapabilitySet::Bitmap(Bitmap {
            pref_bits_per_pix: 32,
            desktop_width,
            desktop_height,
            desktop_resize_flag: true,
            drawing_flags: BitmapDrawingFlags::empty(),
        }),
        CapabilitySet::Input(Input {
            input_flags: InputFlags::from_bits_retain(0x375),
            keyboard_layout: 0,
            keyboard_type: None,
            keyboard_subtype: 0,
            keyboard_function_key: 0,
            keyboard_ime_filename: String::new(),
        }),
        CapabilitySet::SurfaceCommands(SurfaceCommands { flags: CmdFlags::from_bits_retain(0x52) }),
    ]
}

fn remote_app_capabilities() -> [CapabilitySet; 2] {
    let windows =
        WindowList { support_level: WindowSupportLevel::SupportedEx, num_icon_caches: 3, num_icon_cache_entries: 12 };
    [CapabilitySet::Rail(Rail { support_level: RailSupportLevel::SUPPORTED }), CapabilitySet::WindowList(windows)]
}
