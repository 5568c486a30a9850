//! Proving to a gateway who the user is, in the headers of its HTTP requests.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use ironrdp_connector::sspi::{
    self, BufferType, ClientRequestFlags, CredentialUse, DataRepresentation, Kerberos, Ntlm, SecurityBuffer, Sspi as _,
    SspiImpl as _,
};

use super::requests::Request;
use super::{Credentials, connection_broke};
use crate::connect::account::Account;
use crate::connect::address::Address;
use crate::connect::http::Response;
use crate::connect::kerberos::{Kdc, Realm};
use crate::connect::nla::{identity, run_exchange, unlogged};
use crate::connect::refusal::Refusal;
use crate::{Error, ErrorCode, Result};

const UNAUTHORIZED: u16 = 401;

/// Gives the first response that is not about the credentials. They are tried once.
pub(super) async fn authenticate(request: &mut Request<'_>) -> Result<Response> {
    match &request.gateway.credentials {
        Credentials::Password(account) => by_password(request, account).await,
        Credentials::Kerberos(account, realm) => by_kerberos(request, account, realm).await,
        // The token itself travels in a packet.
        Credentials::Token(_) => match request.send(None).await? {
            response if response.status == UNAUTHORIZED => Err(unsupported("the gateway takes no access token")),
            response => Ok(response),
        },
    }
}

/// With NTLM if the gateway offers it, else with Basic.
async fn by_password(request: &mut Request<'_>, account: &Account) -> Result<Response> {
    let mut ntlm = NtlmExchange::new(account, &request.gateway.address, &request.channel_binding)?;
    let mut scheme = "NTLM";
    let opening = ntlm.next(&[])?;
    let mut response = request.send(Some((scheme, &opening))).await?;
    if response.status == UNAUTHORIZED && response.offers("NTLM").is_none() && response.offers("Negotiate").is_some() {
        scheme = "Negotiate";
        response = request.send(Some((scheme, &opening))).await?;
    }
    if response.status != UNAUTHORIZED {
        return Ok(response);
    }
    let challenge = response.offers(scheme).and_then(|data| BASE64.decode(data).ok());
    let verdict = match challenge.filter(|data| !data.is_empty()) {
        Some(challenge) => request.send(Some((scheme, &ntlm.next(&challenge)?))).await?,
        None if response.offers("Basic").is_some() => {
            let credentials = zeroize::Zeroizing::new(format!("{account}:{}", account.password.expose()));
            request.send(Some(("Basic", credentials.as_bytes()))).await?
        }
        None => {
            return Err(unsupported("the gateway accepts neither NTLM nor Basic authentication")
                .with_hint("Set gateway_authentication to kerberos, or give a gateway_token. Smart cards and Entra ID are not supported"));
        }
    };
    match verdict.status {
        UNAUTHORIZED if verdict.reason.eq_ignore_ascii_case("User Account Restricted") => {
            let hint = "It may be in Protected Users, which forbids NTLM. Set gateway_authentication to kerberos";
            Err(Refusal::new(Refusal::RESTRICTED.reason, "the gateway says that the account is restricted", hint)
                .error())
        }
        UNAUTHORIZED | 403 => {
            let message = "the gateway refused the user name or password";
            Err(Refusal::new("wrong_credentials", message, Refusal::WRONG.hint).error())
        }
        _ => Ok(verdict),
    }
}

async fn by_kerberos(request: &mut Request<'_>, account: &Account, realm: &Realm) -> Result<Response> {
    let service = format!("HTTP/{}", request.gateway.address.name());
    let mut kdc = Kdc::find(realm, &service).await?;
    let mut kerberos = Kerberos::new_client_from_config(kdc.config()).map_err(connection_broke)?;
    let identity = identity(account)?.into();
    let acquire = || {
        let builder = kerberos.acquire_credentials_handle().with_credential_use(CredentialUse::Outbound);
        builder.with_auth_data(&identity).execute(&mut kerberos)
    };
    let mut credentials = unlogged(acquire).map_err(connection_broke)?.credentials_handle;

    let bindings = SecurityBuffer::new(channel_bindings(&request.channel_binding), BufferType::ChannelBindings);
    let mut input = [SecurityBuffer::new(Vec::new(), BufferType::Token), bindings];
    let mut output = [SecurityBuffer::new(Vec::new(), BufferType::Token)];
    let mut step = (kerberos.initialize_security_context().with_credentials_handle(&mut credentials))
        .with_context_requirements(ClientRequestFlags::ALLOCATE_MEMORY | ClientRequestFlags::MUTUAL_AUTH)
        .with_target_data_representation(DataRepresentation::Native)
        .with_target_name(&service)
        .with_input(&mut input)
        .with_output(&mut output);
    let fetching = kerberos.initialize_security_context_impl(&mut step).map_err(connection_broke)?;
    run_exchange(fetching, Some(&mut kdc)).await?;

    let verdict = request.send(Some(("Negotiate", &output[0].buffer))).await?;
    if verdict.status == UNAUTHORIZED {
        let hint = "Check that it has Negotiate authentication, and connect by its full DNS name";
        return Err(Refusal::new("other", "the gateway refused the Kerberos ticket", hint).error());
    }
    Ok(verdict)
}

fn unsupported(message: &str) -> Error {
    Error::new(ErrorCode::SecurityUnsupported, message)
}

struct NtlmExchange {
    ntlm: Ntlm,
    credentials: Option<sspi::AuthIdentityBuffers>,
    service: String,
    bindings: Vec<u8>,
}

impl NtlmExchange {
    fn new(account: &Account, gateway: &Address, channel_binding: &[u8]) -> Result<Self> {
        let mut ntlm = Ntlm::new();
        let identity = identity(account)?;
        let acquire = || {
            ntlm.acquire_credentials_handle()
                .with_credential_use(CredentialUse::Outbound)
                .with_auth_data(&identity)
                .execute(&mut ntlm)
        };
        let credentials = unlogged(acquire).map_err(connection_broke)?.credentials_handle;
        Ok(Self {
            ntlm,
            credentials,
            service: format!("HTTP/{}", gateway.name()),
            bindings: channel_bindings(channel_binding),
        })
    }

    fn next(&mut self, received: &[u8]) -> Result<Vec<u8>> {
        let bindings = SecurityBuffer::new(self.bindings.clone(), BufferType::ChannelBindings);
        let mut input = [SecurityBuffer::new(received.to_vec(), BufferType::Token), bindings];
        let mut output = [SecurityBuffer::new(Vec::new(), BufferType::Token)];
        let mut step = (self.ntlm.initialize_security_context().with_credentials_handle(&mut self.credentials))
            .with_context_requirements(ClientRequestFlags::ALLOCATE_MEMORY | ClientRequestFlags::CONFIDENTIALITY)
            .with_target_data_representation(DataRepresentation::Native)
            .with_target_name(&self.service)
            .with_input(&mut input)
            .with_output(&mut output);
        unlogged(|| self.ntlm.initialize_security_context_impl(&mut step)?.resolve_to_result())
            .map_err(connection_broke)?;
        Ok(std::mem::take(&mut output[0].buffer))
    }
}

/// A SEC_CHANNEL_BINDINGS with only application data, for gateways that enforce Extended Protection.
fn channel_bindings(application_data: &[u8]) -> Vec<u8> {
    const HEADER_BYTES: u32 = 32;
    // The type, length and offset of the initiator's address and of the acceptor's.
    let mut bindings = vec![0_u8; 6 * size_of::<u32>()];
    bindings.extend((application_data.len() as u32).to_le_bytes()); // cbApplicationDataLength
    bindings.extend(HEADER_BYTES.to_le_bytes()); // dwApplicationDataOffset
    bindings.extend_from_slice(application_data);
    bindings
}
