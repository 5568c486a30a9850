//! The limit: IronRDP on one blocking socket, with the library's codecs and nothing else.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::BytesMut;
use ironrdp_connector::{ClientConnector, ConnectionOutcome, Sequence as _};
use ironrdp_core::WriteBuf;
use ironrdp_graphics::image_processing::PixelFormat;
use ironrdp_pdu::Action;
use ironrdp_pdu::input::fast_path::FastPathInputEvent;
use ironrdp_session::image::DecodedImage;
use ironrdp_session::{ActiveStage, ActiveStageBuilder, ActiveStageOutput};
use rdp_tests::Desktop;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, ClientConnection, DigitallySignedStruct, SignatureScheme, StreamOwned};

pub struct Bare {
    stream: StreamOwned<ClientConnection, TcpStream>,
    unread: BytesMut,
    stage: ActiveStage,
    image: DecodedImage,
}

fn read_pdu(stream: &mut impl Read, unread: &mut BytesMut) -> io::Result<BytesMut> {
    loop {
        if let Some(info) = ironrdp_pdu::find_size(unread).unwrap().filter(|info| info.length <= unread.len()) {
            return Ok(unread.split_to(info.length));
        }
        let mut buffer = [0; 16_384];
        match stream.read(&mut buffer)? {
            0 => panic!("the server hung up"),
            length => unread.extend_from_slice(&buffer[..length]),
        }
    }
}

fn step(connector: &mut ClientConnector, stream: &mut (impl Read + Write), unread: &mut BytesMut) {
    let mut reply = WriteBuf::new();
    match connector.next_pdu_hint() {
        Some(_) => connector.step(&read_pdu(stream, unread).unwrap(), None, &mut reply).unwrap(),
        None => connector.step_no_input(&mut reply).unwrap(),
    };
    stream.write_all(reply.filled()).and_then(|()| stream.flush()).unwrap();
}

impl Bare {
    /// Returns once the session has started, before anything is painted.
    pub fn connect(desktop: &Desktop, port: u16) -> Self {
        let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let mut unread = BytesMut::new();
        socket.set_nodelay(true).unwrap();
        let config = rdp_core::connector_config(desktop.options()).unwrap();
        let mut connector = ClientConnector::new(config, socket.local_addr().unwrap());
        while !connector.should_perform_security_upgrade() {
            step(&mut connector, &mut socket, &mut unread);
        }
        let tls = ClientConfig::builder_with_provider(provider().into()).with_safe_default_protocol_versions().unwrap();
        let tls = tls.dangerous().with_custom_certificate_verifier(Arc::new(Trusting));
        let tls = ClientConnection::new(tls.with_no_client_auth().into(), "127.0.0.1".try_into().unwrap()).unwrap();
        let mut stream = StreamOwned::new(tls, socket);
        connector.mark_security_upgrade_as_done();
        let result = loop {
            match connector.state.take_outcome() {
                Some(ConnectionOutcome::Connected(result)) => break result,
                _ => step(&mut connector, &mut stream, &mut unread),
            }
        };
        let image = DecodedImage::new(PixelFormat::RgbA32, result.desktop_size.width, result.desktop_size.height);
        let stage = ActiveStageBuilder {
            static_channels: result.static_channels,
            user_channel_id: result.user_channel_id,
            io_channel_id: result.io_channel_id,
            message_channel_id: result.message_channel_id,
            share_id: result.share_id,
            compression_type: result.compression_type,
            enable_server_pointer: true,
            pointer_software_rendering: false,
        };
        Self { stream, unread, stage: stage.build(), image }
    }

    pub fn pixel(&self, (x, y): (i32, i32)) -> u8 {
        self.image.data()[(y as usize * usize::from(self.image.width()) + x as usize) * 4]
    }

    pub fn send(&mut self, events: &[FastPathInputEvent]) {
        let outputs =
            events.chunks(15).flat_map(|some| self.stage.process_fastpath_input(&mut self.image, some).unwrap());
        let outputs = outputs.collect();
        self.reply(outputs);
    }

    /// Decodes one message, and tells whether it painted.
    pub fn receive(&mut self) -> io::Result<bool> {
        let pdu = read_pdu(&mut self.stream, &mut self.unread)?;
        let action = if pdu[0] == 3 { Action::X224 } else { Action::FastPath };
        let outputs = self.stage.process(&mut self.image, action, &pdu, None).unwrap();
        self.reply(outputs);
        Ok(!self.stage.take_damage_regions().is_empty())
    }

    /// Follows the screen until the server has been silent for this long, and gives the moment of its last paint.
    pub fn until_quiet(&mut self, quiet: Duration) -> Instant {
        self.stream.sock.set_read_timeout(Some(quiet)).unwrap();
        let paints = std::iter::from_fn(|| self.receive().ok()).filter(|has_painted| *has_painted);
        let last = paints.fold(None, |_, _| Some(Instant::now()));
        self.stream.sock.set_read_timeout(Some(Duration::from_secs(10))).unwrap();
        last.expect("a picture")
    }

    fn reply(&mut self, outputs: Vec<ActiveStageOutput>) {
        let pdus = outputs
            .into_iter()
            .filter_map(|output| if let ActiveStageOutput::ResponseFrame(pdu) = output { Some(pdu) } else { None });
        let bytes = pdus.collect::<Vec<_>>().concat();
        if !bytes.is_empty() {
            self.stream.write_all(&bytes).and_then(|()| self.stream.flush()).unwrap();
        }
    }
}

#[allow(deprecated, reason = "ring is the one provider that the library builds")]
fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// The server is the lab's own.
#[derive(Debug)]
struct Trusting;

type Checked = Result<HandshakeSignatureValid, rustls::Error>;

impl ServerCertVerifier for Trusting {
    fn verify_server_cert(
        &self,
        _: &CertificateDer,
        _: &[CertificateDer],
        _: &ServerName,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(&self, _: &[u8], _: &CertificateDer, _: &DigitallySignedStruct) -> Checked {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(&self, _: &[u8], _: &CertificateDer, _: &DigitallySignedStruct) -> Checked {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        provider().signature_verification_algorithms.supported_schemes()
    }
}
