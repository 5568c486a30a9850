//! Network Level Authentication ([MS-CSSP]).

use std::io;

use ironrdp_connector::sspi::credssp::{ClientMode, ClientState, CredSspClient, CredSspMode, TsRequest};
use ironrdp_connector::sspi::generator::{Generator, GeneratorState, NetworkRequest};
use ironrdp_connector::sspi::{self, AuthIdentity, Username};

use super::account::Account;
use super::kerberos::{Kdc, Realm};
use super::options::AuthenticationProtocol;
use super::plan::Plan;
use super::refusal::{Refusal, refused_with};
use super::transport::Wire;
use crate::{Disconnect, Error, Result};

const MAX_MESSAGE_BYTES: usize = 256 * 1024;
const MAX_ROUNDS: usize = 16;
/// The whole Early User Authorization Result PDU for an account that may log on.
const AUTHZ_SUCCESS: [u8; 4] = [0; 4];

pub(super) fn identity(account: &Account) -> Result<AuthIdentity> {
    let username = Username::new(&account.user, account.domain.as_deref());
    let username = username.map_err(|_| Error::invalid(format!("{:?} is not a user name", account.to_string())))?;
    Ok(AuthIdentity { username, password: account.password.expose().to_owned().into() })
}

/// `has_early_result` says that the server follows up with its verdict on the account ([MS-RDPBCGR] 2.2.10.2).
pub(super) async fn authenticate(
    wire: &mut Wire,
    plan: &Plan,
    public_key: Vec<u8>,
    has_early_result: bool,
) -> Result<()> {
    let service = format!("TERMSRV/{}", plan.address.name());
    let mut kdc = match plan.authentication {
        AuthenticationProtocol::Kerberos => {
            let realm = Realm::of(&plan.account, &plan.address, &plan.options, &plan.edge_trust, &plan.route)?;
            Some(Kdc::find(&realm, &service).await?)
        }
        AuthenticationProtocol::Ntlm => None,
    };
    let mode = match &kdc {
        Some(kdc) => kdc.client_mode(),
        None => ClientMode::Ntlm(Default::default()),
    };
    let credentials = identity(&plan.account)?.into();
    let delegation =
        if plan.options.restricted_admin { CredSspMode::CredentialLess } else { CredSspMode::WithCredentials };
    let client = CredSspClient::new(public_key, credentials, delegation, mode, service);
    let mut client = client.map_err(|error| explain(&error))?;

    let mut received = TsRequest::default();
    let mut has_sent_proof = false;
    for _ in 0..MAX_ROUNDS {
        let (request, is_last) = match run_exchange(client.process(received), kdc.as_mut()).await? {
            ClientState::ReplyNeeded(request) => (request, false),
            ClientState::FinalMessage(request) => (request, true),
        };
        has_sent_proof |= request.pub_key_auth.is_some();
        let hung_up = |cause: io::Error| explain_hang_up(&cause, plan.authentication, has_sent_proof, is_last);
        let mut message = zeroize::Zeroizing::new(Vec::new());
        request.encode_ts_request(&mut *message).map_err(|error| Error::protocol(format!("NLA failed: {error}")))?;
        wire.send(&message).await.map_err(hung_up)?;
        if is_last && !has_early_result {
            return Ok(());
        }
        if is_last {
            let verdict = wire.receive(|_| Ok(Some(AUTHZ_SUCCESS.len()))).await.map_err(hung_up)?;
            return if verdict[..] == AUTHZ_SUCCESS { Ok(()) } else { Err(Refusal::NOT_ALLOWED.error()) };
        }
        let message = wire.receive(message_length).await.map_err(hung_up)?;
        received = TsRequest::from_buffer(&message).map_err(|error| Disconnect::unreadable(error).connect_error())?;
    }
    Err(Error::protocol(format!("NLA did not finish in {MAX_ROUNDS} rounds")))
}

/// What a broken connection means, which depends on whether the proof of the password had been sent.
fn explain_hang_up(cause: &io::Error, protocol: AuthenticationProtocol, has_sent_proof: bool, is_last: bool) -> Error {
    // Before the proof nothing can have been refused, and by the last message it has been accepted. In between,
    // FreeRDP 2, and Windows before CredSSP version 3, refuse a password by closing the connection.
    if has_sent_proof && !is_last {
        let message = "the server hung up on receiving the credentials";
        return Refusal::new("wrong_credentials", message, Refusal::WRONG.hint).error();
    }
    if !has_sent_proof && cause.kind() == io::ErrorKind::InvalidData {
        return Disconnect::unreadable(cause).connect_error();
    }
    let error = Disconnect::lost(cause).connect_error();
    if !has_sent_proof && protocol == AuthenticationProtocol::Kerberos {
        return error.with_hint("It gave up during Kerberos, as FreeRDP's servers do. Set authentication to ntlm");
    }
    error
}

/// sspi logs the password and session keys at debug level. Silencing it also turns off tracing's fallback to the
/// `log` crate for the whole process, so that is done only when such lines could be written.
pub(super) fn unlogged<T>(work: impl FnOnce() -> T) -> T {
    if tracing::level_filters::LevelFilter::current() < tracing::Level::DEBUG && log::max_level() < log::Level::Debug {
        return work();
    }
    tracing::subscriber::with_default(tracing::subscriber::NoSubscriber::new(), work)
}

/// Runs one of sspi's steps, and gets it the KDC's replies.
pub(super) async fn run_exchange<T: Send>(
    mut generator: Generator<'_, NetworkRequest, sspi::Result<Vec<u8>>, sspi::Result<T>>,
    mut kdc: Option<&mut Kdc>,
) -> Result<T> {
    let mut state = unlogged(|| generator.start());
    loop {
        state = match (state, &mut kdc) {
            (GeneratorState::Suspended(request), Some(kdc)) => {
                let reply = kdc.exchange(&request).await?;
                unlogged(|| generator.resume(Ok(reply)))
            }
            (GeneratorState::Suspended(_), None) => return Err(Error::protocol("NTLM asked for a KDC")),
            (GeneratorState::Completed(outcome), kdc) => {
                return outcome.map_err(|error| {
                    kdc.as_ref().and_then(|kdc| kdc.refusal(&error)).unwrap_or_else(|| explain(&error))
                });
            }
        };
    }
}

fn message_length(bytes: &[u8]) -> io::Result<Option<usize>> {
    match TsRequest::read_length(bytes) {
        Ok(length @ 1..=MAX_MESSAGE_BYTES) => Ok(Some(length)),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
        _ => Err(io::Error::new(io::ErrorKind::InvalidData, "the bytes are not a CredSSP message")),
    }
}

fn explain(error: &sspi::Error) -> Error {
    match (error.nstatus, error.error_type) {
        (Some(status), _) => refused_with(status.0),
        (_, sspi::ErrorKind::MessageAltered) => {
            Error::protocol("the server could not prove that it holds the TLS connection itself")
                .with_hint("Something between here and the server is intercepting TLS. The password was not sent")
        }
        _ => Error::new(crate::ErrorCode::AuthenticationFailed, format!("NLA failed: {}", error.description))
            .with_detail("reason", Refusal::OTHER.reason),
    }
}
