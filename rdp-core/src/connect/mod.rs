//! From options to a logged-on, painted desktop.

mod account;
mod address;
pub(crate) mod capabilities;
mod examine;
mod fidelity;
mod gateway;
mod handshake;
mod kerberos;
mod known_hosts;
mod licences;
mod logon;
mod nla;
mod options;
mod plan;
mod rdp_file;
mod readiness;
mod recording;
mod redirection;
mod refusal;
mod renewal;
mod scene;
mod scrubbing;
mod server;
mod tcp_progress;
mod text_file;
mod time_zone;
mod tls;
mod transport;
mod trust;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use ironrdp_connector::{ClientConnector, ConnectionOutcome, ConnectionResult, DesktopSize};
use ironrdp_pdu::nego::SecurityProtocol;
use ironrdp_pdu::rdp::server_redirection::ServerRedirectionPdu;
use ironrdp_pdu::rdp::session_info::ServerAutoReconnect;
use tokio::time::Instant;

pub(crate) use address::Address;
pub use examine::{Certificate, Check, Examination, Examine};
pub(crate) use fidelity::Codecs;
pub use options::{AuthenticationProtocol, ConnectOptions, Graphics, Nla};
pub(crate) use plan::check_size;
pub use plan::connector_config;
pub(crate) use rdp_file::apply as apply_rdp_file;
pub(crate) use refusal::{logon_dialog, logon_failure};
pub use renewal::{TrustHost, TrustedHost};
pub use server::ServerKind;
pub(crate) use server::ServerTraits;
pub(crate) use tcp_progress::TcpProgress;
pub use text_file::read as read_text_file;
pub use transport::{Socket, Stream};
pub(crate) use transport::{Transport, Wire, pdu_length};
pub use trust::{CertificatePolicy, CertificateTrust};

use self::handshake::Refused;
use self::plan::Plan;
use self::recording::Recording;
use self::scene::is_blank;
use self::tcp_progress::CountingSocket;
use self::trust::Fingerprint;
use crate::driver::{Announced, Command, Driver, GivingUp, Liveness};
use crate::input::{Keyboard, Layout};
use crate::receipts::Receipts;
use crate::{Clipboard, Connection, Deadline, Delivery, Disconnect, DisconnectReason, Error, ErrorCode, Rect, Result};

const MAX_REDIRECTIONS: usize = 5;
const ONE_STREAM: &str = "a session over a supplied stream cannot connect again";

/// What connecting found out.
pub(crate) struct Established {
    pub address: Address,
    pub username: String,
    pub authentication: Option<AuthenticationProtocol>,
    pub fingerprint: Fingerprint,
    pub trust: CertificateTrust,
    pub warnings: Vec<String>,
    pub codecs: Codecs,
    pub may_be_garbled: bool,
    pub at: Instant,
    pub recording: Option<Recording>,
    /// The plan before any redirection, whose tokens and passwords may be good only once.
    origin: Arc<Plan>,
    /// Whether the next connection begins with the graphics pipeline.
    uses_pipeline: bool,
    can_redial: bool,
}

impl Established {
    pub fn options(&self) -> &ConnectOptions {
        &self.origin.options
    }

    pub fn check_can_redial(&self) -> Result<()> {
        if self.can_redial { Ok(()) } else { Err(Error::new(ErrorCode::Unsupported, ONE_STREAM)) }
    }

    pub async fn open_again(&self, cookie: Option<ServerAutoReconnect>, size: Rect) -> Result<Connection> {
        self.check_can_redial()?;
        let mut plan = Plan::clone(&self.origin);
        plan.reconnect_cookie = cookie;
        plan.uses_pipeline = self.uses_pipeline;
        plan.size = DesktopSize { width: size.width as u16, height: size.height as u16 };
        // Whatever answers now must not get the password in a weaker way than before.
        if self.authentication.is_some() && plan.address == self.address {
            plan.nla = Nla::Required;
        }
        run_plan(plan, None, Deadline::after(self.options().timeout)).await
    }
}

/// How an attempt ended without a desktop.
enum AttemptFailure {
    Redirected(Box<ServerRedirectionPdu>),
    /// The server knew the user, and hung up before painting anything.
    Unpainted {
        ending: Disconnect,
        is_compositor: bool,
    },
    Failed(Error),
}

impl From<Error> for AttemptFailure {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Connection {
    /// Connects, and returns once the logon is confirmed and the desktop is painted. A refused password is never tried
    /// again. Dropping the future closes the connection.
    pub async fn open(options: ConnectOptions) -> Result<Self> {
        Box::pin(open(options, None)).await
    }

    /// The same over a stream that already leads to the host, such as an SSH tunnel. The host's name still serves to
    /// check the certificate. One stream cannot follow a redirection.
    pub async fn open_over(options: ConnectOptions, stream: impl Stream) -> Result<Self> {
        Box::pin(open(options, Some(Box::new(stream)))).await
    }
}

async fn open(options: ConnectOptions, stream: Option<Transport>) -> Result<Connection> {
    let deadline = Deadline::after(options.timeout);
    let plan = deadline.limit("the files that the options name", crate::run_blocking(|| Plan::new(options))).await?;
    if stream.is_some() && plan.gateway.is_some() {
        return Err(Error::invalid("a supplied stream leads to the host itself, so it cannot go with a gateway"));
    }
    if stream.is_some() && plan.options.reconnect {
        return Err(Error::invalid(ONE_STREAM));
    }
    run_plan(plan, stream, deadline).await
}

/// Connects, and starts the background work that the options ask for.
async fn run_plan(plan: Plan, stream: Option<Transport>, deadline: Deadline) -> Result<Connection> {
    let keep_alive = plan.keep_alive();
    let connection = crate::containing_panics(attempt_until_connected(plan, stream, deadline)).await?;
    let giving_up = match connection.server.kind {
        _ if !connection.options().drop_when_silent => GivingUp::Never,
        ServerKind::Xrdp => GivingUp::Always,
        _ => GivingUp::OnceTrusted,
    };
    if connection.options().confirm_input {
        // Finding out what this server answers can take a while, so it begins before the first action.
        let shared = connection.shared.clone();
        crate::spawn(async move { shared.await_receipt().await });
    }
    if let Some(interval) = keep_alive {
        connection.shared.command(Command::KeepAlive(Liveness::new(interval, giving_up, Instant::now())));
    }
    if let Some(after) = connection.options().pause_after {
        connection.shared.command(Command::PauseAfter(after.duration()));
    }
    Ok(connection)
}

/// Makes another attempt after each redirection, and when the server turns out to need the graphics pipeline.
async fn attempt_until_connected(
    mut plan: Plan,
    mut stream: Option<Transport>,
    deadline: Deadline,
) -> Result<Connection> {
    let origin = Arc::new(plan.clone());
    let can_redial = stream.is_none();
    let mut earlier_hang_up = None;
    let mut first_seen = Vec::new();
    for _ in 0..=MAX_REDIRECTIONS {
        let mut recording = None;
        let outcome = attempt(&plan, &origin, stream.take(), &mut first_seen, &mut recording, deadline).await;
        if outcome.is_err()
            && let Some(recording) = recording
        {
            recording.save().await;
        }
        match outcome {
            Ok(mut connection) => {
                let frame = connection.frame()?;
                if !connection.established.codecs.may_be_garbled(connection.server, &frame) {
                    return Ok(connection);
                }
                if can_redial && !plan.uses_pipeline && connection.shared.state().logon.is_confirmed {
                    plan.uses_pipeline = true;
                } else if is_blank(&frame) {
                    connection.established.may_be_garbled = true;
                    return Ok(connection);
                } else {
                    return Err(Error::new(
                        ErrorCode::Unsupported,
                        "the server garbles its bitmaps, as FreeRDP 3.15 does",
                    )
                    .with_hint("Set graphics to compact, and start the server with +gfx-progressive or -gfx-planar"));
                }
            }
            Err(AttemptFailure::Redirected(redirection)) if can_redial => {
                deadline.limit("the name of the redirection's target", plan.redirect(*redirection)).await?
            }
            Err(AttemptFailure::Redirected(_)) => {
                return Err(Error::new(
                    ErrorCode::Unsupported,
                    "the server redirects, which a supplied stream cannot follow",
                )
                .with_hint("Make the tunnel lead to the session host itself"));
            }
            // GNOME's server hangs up on a client without the graphics pipeline. Another may just have had a bad moment,
            // so it gets a second chance at exact pictures.
            Err(AttemptFailure::Unpainted { ending, is_compositor }) if can_redial && !plan.uses_pipeline => {
                plan.uses_pipeline = is_compositor || earlier_hang_up.is_some();
                earlier_hang_up = Some(ending);
            }
            Err(AttemptFailure::Unpainted { ending, .. }) => {
                return Err(earlier_hang_up.unwrap_or(ending).connect_error());
            }
            Err(AttemptFailure::Failed(error)) => return Err(error),
        }
    }
    let message = format!("the servers redirected more than {MAX_REDIRECTIONS} times, last to {}", plan.address);
    Err(Error::new(ErrorCode::ConnectionFailed, message).with_hint("Check the broker for a redirection loop"))
}

/// A byte stream that leads to the host.
struct Link {
    stream: Transport,
    /// This end's address, if the stream is a TCP connection to the host itself.
    local_address: Option<SocketAddr>,
    tcp: Option<TcpProgress>,
}

impl Link {
    fn tunnelled(stream: Transport) -> Self {
        Self { stream, local_address: None, tcp: None }
    }

    /// Connects to the host, through the gateway if there is one.
    async fn open(plan: &Plan, deadline: Deadline) -> Result<Self> {
        let address = &plan.address;
        if let Some(gateway) = &plan.gateway {
            let awaited = format!("the gateway {} to open a way to {address}", gateway.address);
            let opening = gateway.open(address, &plan.options.client_name, plan.keep_alive());
            let stream = deadline.limit(&awaited, opening).await.map_err(after_credentials)?;
            return Ok(Self::tunnelled(stream));
        }
        let awaited = format!("{address} to accept a connection");
        let socket = deadline.limit(&awaited, transport::dial(address, plan.keep_alive())).await?;
        let local_address = socket.0.local_addr().ok();
        let socket = CountingSocket::new(socket);
        let tcp = Some(socket.progress());
        Ok(Self { stream: Box::new(socket), local_address, tcp })
    }
}

/// Makes one connection, up to a painted desktop. `first_seen` holds the certificates that this call's earlier attempts
/// saw for the first time. `recording` is set once there is one.
async fn attempt(
    plan: &Plan,
    origin: &Arc<Plan>,
    stream: Option<Transport>,
    first_seen: &mut Vec<Fingerprint>,
    recording: &mut Option<Recording>,
    deadline: Deadline,
) -> Result<Connection, AttemptFailure> {
    let address = &plan.address;
    let can_redial = stream.is_none();
    let Link { stream, local_address, tcp } = match stream {
        Some(stream) => Link::tunnelled(stream),
        None => Link::open(plan, deadline).await?,
    };
    let local_address = local_address.unwrap_or(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)));
    let codecs = Codecs::default();
    let mut connector = handshake::connector(plan, local_address, codecs.clone());
    let mut wire = Wire::new(stream);
    let negotiating = handshake::negotiate(&mut wire, &mut connector, plan);
    let selected = deadline.limit(&format!("{address} to answer an RDP request"), negotiating).await?;
    let secured = deadline
        .limit(&format!("the TLS handshake with {address}"), tls::secure(wire.stream, address, &plan.trust))
        .await?;
    connector.mark_security_upgrade_as_done();
    let fingerprint = secured.certificate.fingerprint;
    if secured.trust == CertificateTrust::FirstUse {
        first_seen.push(fingerprint);
    }
    let trust = if first_seen.contains(&fingerprint) { CertificateTrust::FirstUse } else { secured.trust };

    // From here on the server may have counted a logon attempt.
    let mut wire = Wire::new(secured.stream);
    let uses_nla = connector.should_perform_credssp();
    if uses_nla {
        let has_early_result = selected.contains(SecurityProtocol::HYBRID_EX);
        let authenticating = nla::authenticate(&mut wire, plan, secured.public_key, has_early_result);
        deadline
            .limit(&format!("{address} to check the credentials"), authenticating)
            .await
            .map_err(after_credentials)?;
        connector.mark_credssp_as_done();
    }
    if secured.trust == CertificateTrust::Kerberos {
        let rules = plan.trust.clone();
        let address = address.clone();
        crate::run_blocking(move || {
            rules.remember_authenticated(&address, secured.certificate);
            Ok(())
        })
        .await?;
    }
    if let Some(recorder) = &plan.recorder {
        let (stream, tapped) = recorder.tap(wire.stream);
        wire.stream = stream;
        *recording = Some(tapped);
    }
    let (result, server) = start_session(&mut wire, connector, plan, uses_nla, deadline).await?;

    let receipts = Receipts::new(server.kind, result.refresh_rect_support, tcp);
    let (mut driver, shared) = Driver::new(wire, result, server, receipts, codecs.clone(), plan.options.scale);
    let is_windows = server.is_windows();
    // On Windows, NLA proves only the password. A banner, a password box or a refusal may still follow.
    if !is_windows {
        let logon = &mut shared.state().logon;
        logon.is_confirmed = uses_nla;
        logon.channels_due = Some(Instant::now() + server.channel_grace());
    }
    let client_name = plan.options.client_name.clone();
    let drive_ends = driver.open(Announced::Drives);
    let connection = Connection {
        drive_orders: crate::drives::serve(shared.clone(), drive_ends, plan.roots.clone(), client_name, is_windows),
        clipboard: Clipboard::start(
            &shared,
            driver.open(Announced::Clipboard),
            plan.options.clipboard.unwrap_or(true),
            server,
        ),
        channel_port: driver.port(Announced::Dynamic),
        shared,
        input_turn: Default::default(),
        keyboard: Keyboard::new(Layout::load(plan.layout, is_windows)).into(),
        server,
        offers: Default::default(),
        established: Established {
            address: address.clone(),
            username: plan.account.to_string(),
            authentication: uses_nla.then_some(plan.authentication),
            fingerprint,
            trust,
            warnings: warnings(plan, server),
            codecs,
            may_be_garbled: false,
            at: Instant::now(),
            origin: origin.clone(),
            recording: recording.clone(),
            // Windows does not need the pipeline, so an earlier hang-up had some other, temporary cause.
            uses_pipeline: if is_windows { origin.uses_pipeline } else { plan.uses_pipeline },
            can_redial,
        },
    };
    crate::spawn(driver.run());
    if let Some(recording) = recording.clone() {
        let shared = connection.shared.clone();
        crate::spawn(async move {
            shared.ended().await;
            recording.save().await;
        });
    }
    match connection.await_desktop(plan.options.accept_login_screen, deadline).await {
        Ok(()) => Ok(connection),
        Err(error) => Err(failure_of(&connection, error)),
    }
}

/// Runs the rest of the connection sequence, and checks that this client can use the session.
async fn start_session(
    wire: &mut Wire,
    connector: ClientConnector,
    plan: &Plan,
    uses_nla: bool,
    deadline: Deadline,
) -> Result<(ConnectionResult, ServerTraits), AttemptFailure> {
    let activating = async { Ok(handshake::activate(wire, connector).await) };
    let awaited = format!("{} to start the session", plan.address);
    let activated = deadline.limit(&awaited, activating).await.map_err(after_credentials)?;
    let (result, server) = match activated.map_err(|ending| failed_to_start(ending, plan, uses_nla))? {
        (ConnectionOutcome::Connected(result), server) => (result, server),
        (ConnectionOutcome::Redirected(redirection), _) => return Err(AttemptFailure::Redirected(redirection)),
    };
    check_size(result.desktop_size.width.into(), result.desktop_size.height.into())
        .map_err(|error| Disconnect::unreadable(error.message()).connect_error())?;
    if !server.has_fast_path_input {
        return Err(Error::new(ErrorCode::Unsupported, "the server has fast-path input turned off")
            .with_hint("In xrdp.ini, set use_fastpath=both")
            .into());
    }
    Ok((result, server))
}

fn warnings(plan: &Plan, server: ServerTraits) -> Vec<String> {
    let mut warnings = plan.warnings.clone();
    warnings.extend(plan.licences.warning());
    let has_program = plan.options.initial_program.as_ref().is_some_and(|program| !program.is_empty());
    // Nothing in the protocol tells whether the program was started.
    if has_program && server.is_windows() {
        let warning = "Windows starts initial_program only on a Session Host, and only for a new session; otherwise it \
                       shows the desktop";
        warnings.push(warning.to_owned());
    }
    warnings
}

/// Once credentials have been sent, a wait that ends without an answer may have counted as a logon attempt.
fn after_credentials(error: Error) -> Error {
    match error.code() {
        ErrorCode::Timeout | ErrorCode::LogonUnconfirmed => error.with_delivery(Delivery::Uncertain),
        _ => error,
    }
}

/// Whether the server simply hung up. After NLA the attempt may be repeated, since the password is known to be right.
fn is_a_hang_up(ending: &Disconnect) -> bool {
    use DisconnectReason::{ConnectionLost, ProtocolError, ServerClosed, ServerError};
    matches!(ending.reason, ConnectionLost | ServerClosed | ProtocolError | ServerError)
}

fn failed_to_start(Refused { ending, server }: Refused, plan: &Plan, uses_nla: bool) -> AttemptFailure {
    if uses_nla && is_a_hang_up(&ending) {
        return AttemptFailure::Unpainted { ending, is_compositor: server.is_compositor };
    }
    let error = ending.connect_error().with_delivery(Delivery::Uncertain);
    AttemptFailure::Failed(match plan.licences.shown() {
        Some(path) if ending.reason == DisconnectReason::Licensing => {
            error.with_hint(format!("{}. To ask for a new licence, delete {}", ending.hint, path.display()))
        }
        _ => error,
    })
}

fn failure_of(connection: &Connection, error: Error) -> AttemptFailure {
    let mut state = connection.shared.state();
    if let Some(redirection) = state.redirection.take() {
        return AttemptFailure::Redirected(redirection);
    }
    let may_repeat = connection.established.authentication.is_some()
        && state.framebuffer.seq() == 0
        && state.logon.failure.is_none();
    match &state.ending {
        Some(ending) if may_repeat && is_a_hang_up(ending) => {
            AttemptFailure::Unpainted { ending: ending.clone(), is_compositor: connection.server.is_compositor }
        }
        _ => AttemptFailure::Failed(error),
    }
}
