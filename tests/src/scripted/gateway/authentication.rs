//! How the gateway checks who a request is from.

use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use ironrdp_connector::sspi::kerberos::ServerProperties;
use ironrdp_connector::sspi::{
    AuthIdentity, BufferType, CredentialUse, DataRepresentation, Kerberos, KerberosConfig, Ntlm, SecurityBuffer,
    ServerRequestFlags, Sspi as _, SspiEx as _, SspiImpl as _, Username,
};
use picky_krb::crypto::CipherSuite;

use super::http::Head;
use super::{Gateway, Shared};

/// One connection's exchange.
#[derive(Default)]
pub(super) struct Authenticator(Ntlm);

impl Authenticator {
    /// The response to a request that is not authenticated, or not yet.
    pub fn refusal(&mut self, head: &Head, shared: &Shared) -> Option<String> {
        let way = shared.script.scheme;
        if way == "PAA" && head.header("RDG-Auth-Scheme") == Some(way) {
            return None;
        }
        let scheme = if way == "Kerberos" { "Negotiate" } else { way };
        let token = head.header("Authorization").and_then(|value| value.strip_prefix(scheme));
        let token = token.map(|token| BASE64.decode(token.trim()).unwrap());
        let is_restricted = token.as_deref() == Some(Gateway::RESTRICTED.as_bytes());
        let (challenge, is_right) = match (token, way) {
            (None, _) => (String::new(), None),
            (Some(token), "Basic") => {
                (String::new(), Some(token == format!("{}:{}", Gateway::USERNAME, Gateway::PASSWORD).as_bytes()))
            }
            (Some(token), "Kerberos") => (String::new(), Some(is_a_valid_ticket(token))),
            (Some(token), _) => answer_ntlm(&mut self.0, token),
        };
        if let Some(is_right) = is_right {
            shared.note_attempt(is_right);
        }
        match is_right {
            Some(true) => None,
            _ if is_restricted => Some("HTTP/1.1 401 User Account Restricted\r\nContent-Length: 0\r\n\r\n".to_owned()),
            _ => Some(format!(
                "HTTP/1.1 401 Unauthorized\r\nWWW-Authenticate: {scheme}{challenge}\r\nContent-Length: 6\r\n\r\ndenied"
            )),
        }
    }
}

/// For `HTTP/localhost`, with the key that the lab's KDC has for it.
fn is_a_valid_ticket(token: Vec<u8>) -> bool {
    let key = CipherSuite::Aes256CtsHmacSha196.cipher().generate_key_from_password(b"gateway-key", b"").unwrap();
    let service =
        ServerProperties::new(&["HTTP", "localhost"], None, Duration::from_secs(300), Some(key.into())).unwrap();
    let config = KerberosConfig { kdc_url: None, client_computer_name: "gateway".to_owned() };
    let mut kerberos = Kerberos::new_server_from_config(config, service).unwrap();
    let mut credentials = None;
    let mut input = [SecurityBuffer::new(token, BufferType::Token)];
    let mut output = [SecurityBuffer::new(Vec::new(), BufferType::Token)];
    let step = (kerberos.accept_security_context().with_credentials_handle(&mut credentials))
        .with_context_requirements(ServerRequestFlags::MUTUAL_AUTH)
        .with_target_data_representation(DataRepresentation::Native)
        .with_input(&mut input)
        .with_output(&mut output);
    let outcome = kerberos.accept_security_context_impl(step).unwrap().resolve_to_result();
    outcome.inspect_err(|cause| eprintln!("the scripted gateway refuses: {cause}")).is_ok()
}

/// A challenge, or whether the proof was right.
fn answer_ntlm(ntlm: &mut Ntlm, token: Vec<u8>) -> (String, Option<bool>) {
    let identity = AuthIdentity {
        username: Username::parse(Gateway::USERNAME).unwrap(),
        password: Gateway::PASSWORD.to_owned().into(),
    };
    let acquire =
        ntlm.acquire_credentials_handle().with_credential_use(CredentialUse::Inbound).with_auth_data(&identity);
    let mut credentials = acquire.execute(ntlm).unwrap().credentials_handle;
    let is_proof = token[8] == 3;
    let mut input = [SecurityBuffer::new(token, BufferType::Token)];
    let mut output = [SecurityBuffer::new(Vec::new(), BufferType::Token)];
    let step = (ntlm.accept_security_context().with_credentials_handle(&mut credentials))
        .with_context_requirements(ServerRequestFlags::ALLOCATE_MEMORY)
        .with_target_data_representation(DataRepresentation::Native)
        .with_input(&mut input)
        .with_output(&mut output);
    let is_read = ntlm.accept_security_context_impl(step).unwrap().resolve_to_result().is_ok();
    if !is_proof {
        return (format!(" {}", BASE64.encode(&output[0].buffer)), None);
    }
    ntlm.custom_set_auth_identity(identity).unwrap();
    (String::new(), Some(is_read && ntlm.complete_auth_token(&mut output).is_ok()))
}
