//! From options to a logged-on, painted desktop.

mod account;
mod address;
mod attempt;
pub(crate) mod capabilities;
mod dead_path;
mod examine;
mod fidelity;
pub(crate) mod gateway;
mod handshake;
pub(crate) mod http;
mod kdc_proxy;
mod kerberos;
mod known_hosts;
mod licences;
mod logon;
mod monitors;
mod nla;
mod options;
mod plan;
mod proxy;
mod rdp_file;
mod rdstls;
mod readiness;
mod recording;
mod redirection;
mod refusal;
mod renewal;
mod route;
mod scene;
mod scrubbing;
mod security;
mod server;
mod tcp_progress;
mod text_file;
mod time_zone;
mod tls;
pub(crate) mod tls_probe;
mod transport;
mod trust;
mod vm_console;

use std::sync::Arc;

use ironrdp_connector::DesktopSize;
use ironrdp_pdu::rdp::server_redirection::ServerRedirectionPdu;
use ironrdp_pdu::rdp::session_info::ServerAutoReconnect;
use tokio::time::Instant;

pub(crate) use address::Address;
pub use examine::{Certificate, Check, Examination, Examine};
pub(crate) use fidelity::Codecs;
pub(crate) use monitors::Monitors;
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

use self::attempt::{AttemptFailure, attempt};
use self::plan::{Plan, timeout_of};
use self::recording::Recording;
use self::scene::is_blank;
use self::trust::Fingerprint;
use crate::driver::{Command, GivingUp, Liveness};
use crate::{Connection, Deadline, Delivery, Error, ErrorCode, Rect, Result};

const MAX_REDIRECTIONS: usize = 5;
const REDIRECTION_TARGET: &str = "the name of the redirection's target";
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

    pub fn monitors(&self) -> &Monitors {
        &self.origin.monitors
    }

    pub fn check_can_redial(&self) -> Result<()> {
        if self.can_redial { Ok(()) } else { Err(Error::new(ErrorCode::Unsupported, ONE_STREAM)) }
    }

    pub async fn open_again(&self, cookie: Option<ServerAutoReconnect>, size: Rect) -> Result<Connection> {
        let mut plan = self.next_plan(size)?;
        plan.reconnect_cookie = cookie;
        plan.resumes = true;
        self.keep_nla(&mut plan);
        let origin = Arc::new(plan.clone());
        run_plan(plan, origin, None, Deadline::after(timeout_of(self.options()))).await
    }

    /// Goes where the server has sent a running session.
    pub async fn follow(&self, redirection: ServerRedirectionPdu, size: Rect) -> Result<Connection> {
        let deadline = Deadline::after(timeout_of(self.options()));
        let mut plan = self.next_plan(size)?;
        plan.address = self.address.clone();
        deadline.limit(REDIRECTION_TARGET, plan.redirect(redirection)).await?;
        self.keep_nla(&mut plan);
        run_plan(plan, self.origin.clone(), None, deadline).await
    }

    fn next_plan(&self, size: Rect) -> Result<Plan> {
        self.check_can_redial()?;
        let mut plan = Plan::clone(&self.origin);
        plan.uses_pipeline = self.uses_pipeline;
        plan.size = DesktopSize { width: size.width as u16, height: size.height as u16 };
        Ok(plan)
    }

    /// Whatever answers now must not get the password in a weaker way than before.
    fn keep_nla(&self, plan: &mut Plan) {
        if self.authentication.is_some() && plan.address == self.address {
            plan.nla = Nla::Required;
        }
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
    let planning = Deadline::after(timeout_of(&options));
    let plan = planning.limit("the files that the options name", crate::run_blocking(|| Plan::new(options))).await?;
    // A file may have named a gateway.
    let timeout = timeout_of(&plan.options);
    let deadline = if timeout == planning.allowed() { planning } else { Deadline::after(timeout) };
    if stream.is_some() && (plan.gateway.is_some() || plan.route.proxy.is_some()) {
        let message = "a supplied stream leads to the host itself, so it cannot go with a gateway or a proxy";
        return Err(Error::invalid(message));
    }
    if stream.is_some() && plan.options.reconnect {
        return Err(Error::invalid(ONE_STREAM));
    }
    let origin = Arc::new(plan.clone());
    run_plan(plan, origin, stream, deadline).await
}

/// Connects, and starts the background work that the options ask for.
async fn run_plan(plan: Plan, origin: Arc<Plan>, stream: Option<Transport>, deadline: Deadline) -> Result<Connection> {
    let keep_alive = plan.route.keep_alive;
    let connection = crate::containing_panics(attempt_until_connected(plan, origin, stream, deadline)).await?;
    let giving_up = match connection.server.kind {
        _ if !connection.options().drop_when_silent => GivingUp::Never,
        ServerKind::Xrdp => GivingUp::Always,
        // It repaints nothing between a RemoteApp's windows, so its silence says little.
        _ if connection.is_remote_app() => GivingUp::Never,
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
    origin: Arc<Plan>,
    mut stream: Option<Transport>,
    deadline: Deadline,
) -> Result<Connection> {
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
                deadline.limit(REDIRECTION_TARGET, plan.redirect(*redirection)).await?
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

/// Once credentials have been sent, a wait that ends without an answer may have counted as a logon attempt.
fn after_credentials(error: Error) -> Error {
    match error.code() {
        ErrorCode::Timeout | ErrorCode::LogonUnconfirmed => error.with_delivery(Delivery::Uncertain),
        _ => error,
    }
}
