//! Making one connection, from dialling to a painted desktop.

use std::sync::Arc;

use ironrdp_connector::{ClientConnector, ConnectionOutcome, ConnectionResult};
use ironrdp_pdu::rdp::server_redirection::ServerRedirectionPdu;
use tokio::time::Instant;

use super::handshake::{self, NO_REMOTE_APP, Refused};
use super::plan::{Plan, check_size};
use super::recording::Recording;
use super::route::Link;
use super::security::{Proof, Securing, Security};
use super::trust::Fingerprint;
use super::{Codecs, Established, ServerKind, ServerTraits, Transport, Wire, after_credentials, vm_console};
use crate::driver::{Announced, Driver};
use crate::input::{Keyboard, Layout};
use crate::receipts::Receipts;
use crate::remote_app::Start;
use crate::{Clipboard, Connection, Deadline, Delivery, Disconnect, DisconnectReason, Error, ErrorCode, Rect, Result};

/// How an attempt ended without a desktop.
pub(super) enum AttemptFailure {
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

/// Connects to the host, through the gateway if there is one.
async fn open_link(plan: &Plan, deadline: Deadline) -> Result<Link> {
    let address = &plan.address;
    let Some(gateway) = &plan.gateway else {
        return deadline.limit(&format!("{address} to accept a connection"), plan.route.open(address)).await;
    };
    let awaited = format!("the gateway {} to open a way to {address}", gateway.address);
    let with_hint = |error: Error| match error.code() {
        ErrorCode::Timeout => {
            error.with_hint("It may be waiting for a second factor. Approve that, or raise the timeout")
        }
        _ => error,
    };
    let stream = deadline.limit(&awaited, gateway.open(address)).await.map_err(with_hint).map_err(after_credentials)?;
    Ok(Link::tunnelled(stream))
}

/// `first_seen` holds the certificates that this call's earlier attempts saw for the first time. `recording` is set
/// once there is one.
pub(super) async fn attempt(
    plan: &Plan,
    origin: &Arc<Plan>,
    stream: Option<Transport>,
    first_seen: &mut Vec<Fingerprint>,
    recording: &mut Option<Recording>,
    deadline: Deadline,
) -> Result<Connection, AttemptFailure> {
    let can_redial = stream.is_none();
    let Link { stream, local_address, tcp } = match stream {
        Some(stream) => Link::tunnelled(stream),
        None => open_link(plan, deadline).await?,
    };
    let codecs = Codecs::default();
    let connector = handshake::connector(plan, local_address, codecs.clone());
    let Security { mut wire, connector, proof, fingerprint, trust } =
        Securing { plan, deadline, can_redial, first_seen }.run(stream, connector).await?;
    if let Some(recorder) = &plan.recorder {
        let (stream, tapped) = recorder.tap(wire.stream);
        wire.stream = stream;
        *recording = Some(tapped);
    }
    let (result, server) = start_session(&mut wire, connector, plan, proof == Proof::Nla, deadline).await?;

    let is_windows = server.is_windows();
    // Windows repaints nothing between a RemoteApp's windows.
    let repaints_anywhere = result.refresh_rect_support && !(is_windows && plan.remote_app.is_some());
    let receipts = Receipts::new(server.kind, repaints_anywhere, tcp);
    let (mut driver, shared) = Driver::new(wire, result, server, receipts, codecs.clone(), plan.options.scale);
    // On Windows, NLA proves only the password. A banner, a password box or a refusal may still follow.
    if !is_windows {
        let logon = &mut shared.state().logon;
        logon.is_confirmed = proof != Proof::None && !is_enhanced_console(plan);
        logon.channels_due = Some(Instant::now() + server.channel_grace());
    }
    if let Some(launch) = plan.remote_app.clone() {
        let channel = driver.open(Announced::RemoteApp).ok_or_else(no_remote_app)?;
        let screen = Rect::new(0, 0, plan.size.width.into(), plan.size.height.into());
        let primary_monitor = plan.monitors.0.first().copied().unwrap_or(screen);
        Start { launch, server: server.kind, resumes: plan.resumes, primary_monitor }.spawn(&shared, channel);
    }
    driver.show_only(&plan.monitors);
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
            address: plan.address.clone(),
            username: plan.account.to_string(),
            authentication: (proof == Proof::Nla).then_some(plan.authentication),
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
    if let Err(error) = connection.await_desktop(plan.options.accept_login_screen, deadline).await {
        return Err(failure_of(&connection, error));
    }
    if plan.monitors.0.len() > 1 && connection.monitors().len() == 1 {
        return Err(monitors_refused().into());
    }
    Ok(connection)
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
    let (result, mut server) = match activated.map_err(|ending| failed_to_start(ending, plan, uses_nla))? {
        (ConnectionOutcome::Connected(result), server) => (result, server),
        (ConnectionOutcome::Redirected(redirection), _) => return Err(AttemptFailure::Redirected(redirection)),
    };
    check_size(result.desktop_size.width.into(), result.desktop_size.height.into())
        .map_err(|error| Disconnect::unreadable(error.message()).connect_error())?;
    // xrdp says nothing of the monitors if it has made one of them all.
    let granted = result.monitor_layout.as_ref().map(|layout| layout.monitors.len());
    let granted = granted.or((server.kind == ServerKind::Xrdp).then_some(1));
    if plan.monitors.0.len() > 1 && granted.is_some_and(|count| count != plan.monitors.0.len()) {
        return Err(monitors_refused().into());
    }
    if let Some(launch) = &plan.remote_app {
        launch.check_server(server.kind)?;
    }
    // Hyper-V calls itself Windows, but behind it are only a screen, a keyboard and a mouse, and no logon.
    if plan.is_vm_console() && !is_enhanced_console(plan) {
        server.kind = ServerKind::Other;
    }
    Ok((result, server))
}

fn is_enhanced_console(plan: &Plan) -> bool {
    plan.is_vm_console() && plan.preconnection_blob.as_deref().is_some_and(vm_console::is_enhanced)
}

fn monitors_refused() -> Error {
    Error::new(ErrorCode::Unsupported, "the server has not made the monitors that were asked for")
        .with_hint("On xrdp, set allow_multimon=true. On Windows, raise the policy \"Limit number of monitors\"")
}

fn no_remote_app() -> Error {
    let hint = "Publish the program on a Session Host, or connect to the desktop without remote_app";
    Error::new(ErrorCode::Unsupported, NO_REMOTE_APP).with_hint(hint)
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

/// Whether the server simply hung up. After NLA the attempt may be repeated, since the password is known to be right.
fn is_a_hang_up(ending: &Disconnect) -> bool {
    use DisconnectReason::{ConnectionLost, ProtocolError, ServerClosed, ServerError};
    matches!(ending.reason, ConnectionLost | ServerClosed | ProtocolError | ServerError)
}

fn failed_to_start(Refused { ending, server }: Refused, plan: &Plan, uses_nla: bool) -> AttemptFailure {
    if ending.message == NO_REMOTE_APP {
        return no_remote_app().into();
    }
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
