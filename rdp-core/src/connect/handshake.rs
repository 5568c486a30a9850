//! The connection sequence of [MS-RDPBCGR] 1.3.1.1, from the first byte to an active session.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Instant;

use bytes::BytesMut;
use ironrdp_connector::{
    ClientConnector, ClientConnectorState, ConnectionOutcome, ConnectorError, ConnectorErrorKind, Sequence as _,
    encode_send_data_request,
};
use ironrdp_core::{MonotonicInstant, WriteBuf};
use ironrdp_displaycontrol::client::DisplayControlClient;
use ironrdp_dvc::DrdynvcClient;
use ironrdp_pdu::gcc::{ClientClusterData, RedirectionFlags, RedirectionVersion};
use ironrdp_pdu::nego::{ConnectionConfirm, FailureCode, RequestFlags, ResponseFlags, SecurityProtocol};
use ironrdp_pdu::rdp::autodetect::{AutoDetectReqPdu, AutoDetectRequest, AutoDetectResponse, AutoDetectRspPdu};
use ironrdp_pdu::x224::X224;

use super::address::Address;
use super::capabilities;
use super::fidelity::Codecs;
use super::options::Nla;
use super::plan::Plan;
use super::server::ServerTraits;
use super::tls::UNREADABLE_KEY;
use super::transport::{Wire, pdu_length};
use crate::driver::{Announced, Peek, Pipeline, TPKT_VERSION, peek};
use crate::{Disconnect, DisconnectReason, Error, ErrorCode, Result};

/// What a server may send for the session before the session has started.
const MAX_EARLY_BYTES: usize = 16 << 20;
/// [MS-RDPBCGR] 2.2.1.3.5.
const ADMIN_SESSION_ID: u32 = 0;
pub(super) const NO_REMOTE_APP: &str = "the server does not offer RemoteApp";
/// How much of an answer that is not RDP an error quotes.
const QUOTED_BYTES: usize = 40;

pub(super) fn connector(plan: &Plan, local_address: Option<SocketAddr>, codecs: Codecs) -> ClientConnector {
    let local_address = local_address.unwrap_or(SocketAddr::from((Ipv4Addr::LOCALHOST, 0)));
    let mut connector = ClientConnector::new(plan.connector_config(), local_address);
    let admin_session = if plan.options.admin == Some(true) { Some(ADMIN_SESSION_ID) } else { None };
    let session = plan.redirected_session.or(admin_session);
    let mut flags = RedirectionFlags::REDIRECTION_SUPPORTED;
    flags.set(RedirectionFlags::REDIRECTED_SESSION_FIELD_VALID, session.is_some());
    let redirection_version = RedirectionVersion::V4;
    let redirected_session_id = session.unwrap_or(0);
    connector = connector.with_cluster_data(ClientClusterData { flags, redirection_version, redirected_session_id });
    if let Some(token) = plan.routing_token.clone() {
        connector = connector.with_load_balance_info(token);
    }
    if let Some(cookie) = plan.password_cookie.clone() {
        connector = connector.with_redirection_password_cookie(cookie);
    }
    if let Some(cookie) = plan.reconnect_cookie.clone() {
        connector = connector.with_auto_reconnect_cookie(cookie);
    }

    // Servers close and reopen these channels, so each opening gets a fresh client.
    let display = || DisplayControlClient::new(|_| Ok(Vec::new()));
    let mut dynamic = DrdynvcClient::new().with_dynamic_channel_factory(ironrdp_displaycontrol::CHANNEL_NAME, display);
    if plan.uses_pipeline {
        dynamic = dynamic.with_dynamic_channel_factory(ironrdp_egfx::CHANNEL_NAME, Pipeline::factory(codecs));
    }
    connector.attach_static_channel(dynamic);
    connector.attach_dynamic_static_channel(Announced::Clipboard);
    // This channel is announced even without drives, because one can be lent later.
    connector.attach_dynamic_static_channel(Announced::Drives);
    connector.attach_dynamic_static_channel(Announced::Sound);
    if plan.remote_app.is_some() {
        connector.attach_dynamic_static_channel(Announced::RemoteApp);
    }
    connector
}

/// Agrees on a security protocol. Nothing secret has been sent when this returns.
pub(super) async fn negotiate(
    wire: &mut Wire,
    connector: &mut ClientConnector,
    plan: &Plan,
) -> Result<SecurityProtocol> {
    let request = connection_request(connector, plan)?;
    let (pdu, answer) = first_exchange(wire, &request, &plan.address).await?;
    let has_restricted_admin = matches!(answer, ConnectionConfirm::Response { flags, .. }
        if flags.contains(ResponseFlags::RESTRICTED_ADMIN_MODE_SUPPORTED));
    let selected = accepted(answer, &plan.address, plan.nla)?;
    let refused = |_| mismatch(&plan.address, plan.nla, FailureCode::SSL_REQUIRED_BY_SERVER);
    connector.step(&pdu, None, &mut WriteBuf::new()).map_err(refused)?;
    if plan.options.restricted_admin && !has_restricted_admin {
        let message = format!("{} does not offer Restricted Admin mode", plan.address);
        let hint = r"On it, set DisableRestrictedAdmin to 0 in HKLM\SYSTEM\CurrentControlSet\Control\Lsa";
        return Err(Error::new(ErrorCode::SecurityUnsupported, message).with_hint(hint));
    }
    Ok(selected)
}

/// IronRDP's request, with what it cannot ask for itself.
fn connection_request(connector: &mut ClientConnector, plan: &Plan) -> Result<Vec<u8>> {
    let mut request = WriteBuf::new();
    connector.step_no_input(&mut request).map_err(|error| failed_to_build_request(&error))?;
    let mut request = request.filled().to_vec();
    // It ends in an RDP Negotiation Request ([MS-RDPBCGR] 2.2.1.1.1).
    if let Some([_kind, flags, _, _, protocols @ ..]) = request.last_chunk_mut::<8>()
        && let ClientConnectorState::ConnectionInitiationWaitConfirm { requested_protocol } = &mut connector.state
    {
        if plan.options.restricted_admin {
            *flags |= RequestFlags::RESTRICTED_ADMIN_MODE_REQUIRED.bits();
        }
        if plan.one_time_logon.is_some() {
            requested_protocol.insert(SecurityProtocol::RDSTLS);
        }
        // On a console NLA is over by now, and no early verdict can follow it.
        if plan.is_vm_console() {
            requested_protocol.remove(SecurityProtocol::HYBRID_EX);
        }
        *protocols = requested_protocol.bits().to_le_bytes();
    }
    Ok(request)
}

/// Sends a connection request, and gives the answer's bytes and their decoded form.
pub(super) async fn first_exchange(
    wire: &mut Wire,
    request: &[u8],
    address: &Address,
) -> Result<(BytesMut, ConnectionConfirm)> {
    let answer_length = |bytes: &[u8]| match bytes {
        [] | [TPKT_VERSION] | [TPKT_VERSION, 0, ..] => pdu_length(bytes),
        _ => Err(io::ErrorKind::InvalidData.into()),
    };
    let answer = match wire.send(request).await {
        Ok(()) => wire.receive(answer_length).await,
        Err(cause) => Err(cause),
    };
    let answer = answer.map_err(|cause| match &wire.unread[..] {
        [] => Error::new(ErrorCode::ConnectionFailed, format!("{address} hung up without answering: {cause}"))
            .with_hint("Check that this is an RDP port, and that the server accepts connections from here"),
        answer => not_rdp(address, answer),
    })?;
    let X224(confirm) = ironrdp_core::decode(&answer).map_err(|_| not_rdp(address, &answer))?;
    Ok((answer, confirm))
}

pub(super) fn accepted(answer: ConnectionConfirm, address: &Address, nla: Nla) -> Result<SecurityProtocol> {
    match answer {
        ConnectionConfirm::Response { protocol, .. } if protocol.is_standard_rdp_security() => {
            Err(mismatch(address, nla, FailureCode::SSL_NOT_ALLOWED_BY_SERVER))
        }
        ConnectionConfirm::Response { protocol: SecurityProtocol::SSL, .. } if nla == Nla::Required => {
            Err(mismatch(address, nla, FailureCode::SSL_REQUIRED_BY_SERVER))
        }
        ConnectionConfirm::Response { protocol, .. } => Ok(protocol),
        ConnectionConfirm::Failure { code } => Err(mismatch(address, nla, code)),
    }
}

fn not_rdp(address: &Address, answer: &[u8]) -> Error {
    let start = answer[..answer.len().min(QUOTED_BYTES)].escape_ascii();
    Error::protocol(format!("{address} is not an RDP server: it answered \"{start}\"")).with_hint("Check the port")
}

fn mismatch(address: &Address, nla: Nla, code: FailureCode) -> Error {
    let enable_tls = format!(
        "On Windows, enable NLA or set the RDP-Tcp SecurityLayer to 2; in xrdp.ini, set security_layer=tls. {UNREADABLE_KEY}"
    );
    let enable_tls = enable_tls.as_str();
    let (problem, hint) = match code {
        FailureCode::HYBRID_REQUIRED_BY_SERVER => {
            ("requires NLA", "Give credentials, and leave the nla option at auto")
        }
        FailureCode::SSL_CERT_NOT_ON_SERVER => ("has no certificate for TLS that it can read", UNREADABLE_KEY),
        FailureCode::SSL_WITH_USER_AUTH_REQUIRED_BY_SERVER => {
            ("requires a client certificate or a smart card, which are not supported", "Allow NLA on it")
        }
        FailureCode::ENTRA_AUTH_REQUIRED_BY_SERVER => {
            ("requires a Microsoft Entra ID sign-in, which is not supported", "Allow NLA on it")
        }
        FailureCode::SSL_NOT_ALLOWED_BY_SERVER if nla != Nla::Required => {
            ("offers only Standard RDP Security, whose RC4 does not protect a password", enable_tls)
        }
        _ if nla == Nla::Required => ("does not offer NLA", "Enable it there, or set the nla option to auto"),
        _ => ("accepts neither TLS nor NLA", enable_tls),
    };
    Error::new(ErrorCode::SecurityUnsupported, format!("{address} {problem}")).with_hint(hint)
}

/// A sequence that did not reach its end.
pub(super) struct Refused {
    pub ending: Disconnect,
    /// What was known of the server by then.
    pub server: ServerTraits,
}

/// Runs the rest of the sequence. What arrives early for the session is left in `wire` for the driver.
pub(super) async fn activate(
    wire: &mut Wire,
    connector: ClientConnector,
) -> Result<(ConnectionOutcome, ServerTraits), Refused> {
    let mut server = ServerTraits::default();
    match run_sequence(wire, connector, &mut server).await {
        Ok(outcome) => Ok((outcome, server)),
        Err(ending) => Err(Refused { ending, server }),
    }
}

async fn run_sequence(
    wire: &mut Wire,
    mut connector: ClientConnector,
    traits: &mut ServerTraits,
) -> Result<ConnectionOutcome, Disconnect> {
    let mut reply = WriteBuf::new();
    let mut early = BytesMut::new();
    let mut channel_ids = None;
    let started = Instant::now();
    loop {
        if let Some(outcome) = connector.state.take_outcome() {
            early.extend_from_slice(&wire.unread);
            wire.unread = early;
            return Ok(outcome);
        }
        if let ClientConnectorState::SecureSettingsExchange { io_channel_id, user_channel_id } = connector.state {
            channel_ids = Some((io_channel_id, user_channel_id));
        }
        if early.len() > MAX_EARLY_BYTES {
            return Err(Disconnect::unreadable("a flood of messages before the session had started"));
        }
        let is_detecting = matches!(connector.state, ClientConnectorState::ConnectTimeAutoDetection { .. });
        let is_licensing = is_detecting || matches!(connector.state, ClientConnectorState::LicensingExchange { .. });
        reply.clear();
        let step = if connector.next_pdu_hint().is_none() {
            connector.step_no_input(&mut reply).map(drop)
        } else {
            let pdu = wire.receive(pdu_length).await.map_err(|cause| Disconnect::lost(&cause))?;
            let (io_channel_id, user_id) = channel_ids.unwrap_or_default();
            let is_message_channel = |id| Some(id) == connector.message_channel_id;
            let peeked = if channel_ids.is_some() { peek(&pdu, io_channel_id) } else { Peek::Other };
            match peeked {
                Peek::ErrorInfo(0) => continue,
                Peek::ErrorInfo(code) => return Err(Disconnect::from_error_info(code)),
                Peek::Redirection(redirection) => return Ok(ConnectionOutcome::Redirected(redirection)),
                Peek::Channel(id, _) if is_message_channel(id) && is_detecting => {
                    let arrived_at = MonotonicInstant::from_millis(started.elapsed().as_millis() as u64);
                    connector.step(&pdu, Some(arrived_at), &mut reply).map(drop)
                }
                // Windows goes on measuring the network in between its licensing messages.
                Peek::Channel(id, data)
                    if is_message_channel(id)
                        && let Some(response) = round_trip_response(data) =>
                {
                    encode_send_data_request(user_id, id, &response, &mut reply).map(drop)
                }
                Peek::Channel(..) | Peek::Output | Peek::ShutdownDenied => {
                    early.extend_from_slice(&pdu);
                    continue;
                }
                Peek::CompressedFontMap(plain) => {
                    early.extend_from_slice(&pdu);
                    connector.step(&plain, None, &mut reply).map(drop)
                }
                Peek::Other if is_ultimatum(&pdu) => {
                    return Err(Disconnect::new(DisconnectReason::ServerClosed, "the server ended the connection"));
                }
                Peek::Other => {
                    if let Some(announced) = ServerTraits::from_demand_active(&pdu) {
                        *traits = announced;
                        if connector.config.remote_application_mode && !announced.has_remote_app {
                            return Err(Disconnect::new(DisconnectReason::ServerClosed, NO_REMOTE_APP));
                        }
                    }
                    connector.step(&pdu, None, &mut reply).map(drop)
                }
            }
        };
        step.map_err(|error| failed_step(&error, is_licensing))?;
        let completed = capabilities::completed(reply.filled(), *traits);
        // If this fails, the next read tells why better than the write can.
        let _ = wire.send(completed.as_deref().unwrap_or(reply.filled())).await;
    }
}

fn failed_step(error: &ConnectorError, is_licensing: bool) -> Disconnect {
    if is_licensing {
        Disconnect::new(DisconnectReason::Licensing, format!("licensing failed: {}", error.report()))
    } else {
        Disconnect::unreadable(error.report())
    }
}

fn round_trip_response(message: &[u8]) -> Option<AutoDetectRspPdu> {
    match ironrdp_core::decode::<AutoDetectReqPdu>(message).ok()?.request {
        AutoDetectRequest::RttRequest { sequence_number, .. } => {
            Some(AutoDetectRspPdu::new(AutoDetectResponse::RttResponse { sequence_number }))
        }
        _ => None,
    }
}

fn is_ultimatum(pdu: &[u8]) -> bool {
    use ironrdp_pdu::mcs::McsMessage;
    matches!(ironrdp_core::decode(pdu), Ok(X224(McsMessage::DisconnectProviderUltimatum(_))))
}

fn failed_to_build_request(error: &ConnectorError) -> Error {
    let code = if matches!(error.kind(), ConnectorErrorKind::Encode(_)) {
        ErrorCode::InvalidRequest
    } else {
        ErrorCode::InternalError
    };
    Error::new(code, format!("the connection request could not be built: {}", error.report()))
}
