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
    MajorPlatformType, SurfaceCommands,
};
use rdp_automation::{ConnectOptions, Session};
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::server::TlsStream;

use super::{Identity, Peer, Record};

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
    /// A local folder that lives as long as the listener.
    pub scratch: tempfile::TempDir,
    socket: TcpListener,
}

/// A client that has got through TLS and NLA.
pub struct Arrival {
    pub(super) stream: TlsStream<TcpStream>,
    pub(super) acceptor: Acceptor,
    pub(super) first_line: String,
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
            scratch: tempfile::tempdir().unwrap(),
            socket,
        }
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
        let protocol = if matches!(self.nla, Nla::Off) { SecurityProtocol::SSL } else { SecurityProtocol::HYBRID_EX };
        let mut acceptor = Acceptor::new(
            protocol,
            DesktopSize { width: self.size.0, height: self.size.1 },
            capabilities(self.size, self.offers_refresh),
            None,
        );
        let mut request = vec![0; usize::from(socket.read_u32().await.ok()? as u16) - 4];
        socket.read_exact(&mut request).await.ok()?;
        // The acceptor reads only two kinds of token, so it gets the request without its line of text.
        let (line, negotiation) = request[7..].split_at(request.len() - 15);
        let mut reply = WriteBuf::new();
        acceptor.step(&[&[3, 0, 0, 19, 14, 0xe0, 0, 0, 0, 0, 0], negotiation].concat(), None, &mut reply).unwrap();
        let agreed = acceptor.step_no_input(&mut reply);
        socket.write_all(reply.filled()).await.ok().and(agreed.ok())?;
        let first_line = String::from_utf8(line.to_vec()).unwrap();
        let mut stream = self.identity.acceptor().accept(socket).await.ok()?;
        acceptor.mark_security_upgrade_as_done();
        if acceptor.should_perform_credssp() {
            self.authenticate(&mut stream).await?;
            acceptor.mark_credssp_as_done();
        }
        Some(Arrival { stream, acceptor, first_line, size: self.size })
    }

    async fn authenticate(&self, stream: &mut TlsStream<TcpStream>) -> Option<()> {
        let password = Password(if let Nla::Accept(password) = self.nla { password } else { PASSWORD });
        let key = self.identity.key.public_key_raw().to_vec();
        let mode =
            if let Nla::Kerberos(port) = self.nla { kerberos(port) } else { ServerMode::Ntlm(Default::default()) };
        let mut server = CredSspServer::new(key, password, mode).unwrap();
        let mut replies = if let Nla::Recorded(replies) = self.nla { Some(replies.iter()) } else { None };
        loop {
            let mut message = Vec::new();
            while TsRequest::read_length(&message[..]).map_or(true, |length| message.len() < length) {
                stream.read_buf(&mut message).await.ok().filter(|read| *read > 0)?;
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
                    Ok(ServerState::Finished(_)) => {
                        let is_denied = matches!(self.nla, Nla::Deny);
                        stream.write_u32_le(if is_denied { 5 } else { 0 }).await.ok()?;
                        return (!is_denied).then_some(());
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
