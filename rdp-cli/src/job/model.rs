//! Asking a model server: Ollama, or any that has the OpenAI-compatible chat API.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};

use super::dialect::{Dialect, Prompt};
use crate::environment;
use crate::failure::{Failure, Result};

const RETRY_PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(4)];
const MAX_REPLY_BYTES: u64 = 4 << 20;
const MAX_ERROR_TEXT_BYTES: usize = 300;
/// A reply that was cut off is asked for again with this many times the tokens.
const REPLY_GROWTH: usize = 4;
pub const UNAVAILABLE: &str = "model_unavailable";
pub const CONTEXT_FULL: &str = "context_full";

#[derive(Clone)]
pub struct Model {
    pub name: String,
    base_url: String,
    timeout: Duration,
    agent: ureq::Agent,
    pub context_tokens: usize,
    /// Absent until the server has been asked what it is.
    dialect: Arc<Mutex<Option<Dialect>>>,
}

struct RequestError {
    failure: Failure,
    /// Whether the same request may succeed a little later.
    is_transient: bool,
}

impl Model {
    pub fn new(name: String, base_url: &str, timeout: Duration, context_tokens: usize) -> Result<Self> {
        let parsed = base_url
            .parse::<ureq::http::Uri>()
            .ok()
            .filter(|url| matches!(url.scheme_str(), Some("http" | "https")) && !base_url.contains('@'));
        let parsed = parsed.ok_or_else(|| {
            Failure::invalid("the base URL is not like http://127.0.0.1:11434/v1")
                .with_hint("A key goes in RDP_MODEL_API_KEY")
        })?;
        #[allow(deprecated, reason = "ring is the one provider that the library builds")]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        // A proxy from the environment must not be shown the screens that are meant for this machine.
        let is_local = matches!(parsed.host(), Some("localhost" | "127.0.0.1" | "[::1]"));
        let proxy = ureq::Proxy::try_from_env().filter(|_| !is_local);
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(timeout))
            .proxy(proxy)
            .tls_config(tls.build());
        let default_path = if parsed.path() == "/" { "/v1" } else { "" };
        let base_url = format!("{}{default_path}", base_url.trim_end_matches('/'));
        Ok(Self { name, base_url, timeout, agent: config.build().into(), context_tokens, dialect: Arc::default() })
    }

    /// Asks for the list of models, which loads none.
    pub async fn check(&self) -> Result<String> {
        let listed = self.exchange(format!("{}/models", self.base_url), None).await?;
        let names = listed["data"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|model| model["id"].as_str())
            .collect::<Vec<_>>();
        let is_listed =
            names.iter().any(|name| name.trim_end_matches(":latest") == self.name.trim_end_matches(":latest"));
        // llama.cpp serves its one model under any name.
        if is_listed || listed["data"][0]["owned_by"] == "llamacpp" {
            return Ok(format!("The model server at {} has {}", self.base_url, self.name));
        }
        let message = format!("the model server has no {}, only: {}", self.name, names.join(", "));
        Err(Failure::new(UNAVAILABLE, message).with_hint("Pull it, or choose another with --model"))
    }

    async fn dialect(&self) -> Result<Dialect> {
        let known = *self.dialect.lock();
        match known {
            Some(known) => Ok(known),
            None => {
                let dialect = Dialect::new(self.is_ollama().await?);
                Ok(*self.dialect.lock().get_or_insert(dialect))
            }
        }
    }

    async fn is_ollama(&self) -> Result<bool> {
        let Some(root) = self.base_url.strip_suffix("/v1") else { return Ok(false) };
        match self.exchange(format!("{root}/api/version"), None).await {
            Ok(answer) => Ok(answer["version"].is_string()),
            Err(failure) if failure.details.contains_key("status") => Ok(false),
            Err(failure) => Err(failure),
        }
    }

    /// The text of the model's reply. `prompt_for` is told how many tokens to leave for that.
    pub async fn reply(&self, prompt_for: impl Fn(usize) -> Prompt) -> Result<String> {
        let mut dialect = self.dialect().await?;
        loop {
            let request = dialect.request(&self.name, &prompt_for(dialect.reply_tokens), self.context_tokens);
            dialect = match self.exchange(dialect.chat_url(&self.base_url), Some(request.to_string().into())).await {
                Ok(answer) => match dialect.completion(&answer) {
                    Some(completion) if completion.is_cut_off => self.with_longer_replies(dialect)?,
                    Some(completion) => return Ok(completion.text),
                    None => return Err(self.unavailable("answered with something that is no chat completion")),
                },
                Err(failure) => dialect.after_refusal(&failure.message).ok_or(failure)?,
            };
            *self.dialect.lock() = Some(dialect);
        }
    }

    /// A model that thinks before it answers may have up to half of the context for that.
    fn with_longer_replies(&self, mut dialect: Dialect) -> Result<Dialect> {
        let most = self.context_tokens / 2;
        if dialect.reply_tokens >= most {
            let message = format!("{} used up {} tokens before it had answered", self.name, dialect.reply_tokens);
            return Err(
                Failure::new(UNAVAILABLE, message).with_hint("Raise --num-ctx, or choose a model that thinks less")
            );
        }
        dialect.reply_tokens = most.min(REPLY_GROWTH * dialect.reply_tokens);
        Ok(dialect)
    }

    /// A request has no side effects, so it is repeated after a transient failure.
    async fn exchange(&self, url: String, body: Option<Arc<str>>) -> Result<Value> {
        let mut pauses = RETRY_PAUSES.into_iter();
        loop {
            let model = self.clone();
            let url = url.clone();
            let body = body.clone();
            let posted = tokio::task::spawn_blocking(move || model.request(&url, body.as_deref()))
                .await
                .map_err(|cause| Failure::new("internal_error", cause.to_string()))?;
            let error = match posted {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            match pauses.next() {
                Some(pause) if error.is_transient => tokio::time::sleep(pause).await,
                _ => return Err(error.failure),
            }
        }
    }

    fn unavailable(&self, what: &str) -> Failure {
        Failure::new(UNAVAILABLE, format!("the model server at {} {what}", self.base_url))
    }

    fn transport_error(&self, cause: ureq::Error) -> RequestError {
        if matches!(cause, ureq::Error::Timeout(_)) {
            let failure = self.unavailable(&format!("did not answer within {} s", self.timeout.as_secs_f64()));
            return RequestError { failure: failure.with_hint("Raise --model-timeout"), is_transient: false };
        }
        let failure = self.unavailable(&format!("could not be asked: {cause}"));
        RequestError { failure: failure.with_hint("Check that it is running, and --base-url"), is_transient: true }
    }

    fn request(&self, url: &str, body: Option<&str>) -> Result<Value, RequestError> {
        let broken = |cause: ureq::Error| self.transport_error(cause);
        let mut request = ureq::http::Request::builder().uri(url);
        if let Some(key) = environment::variable("MODEL_API_KEY") {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let sent = match body {
            Some(body) => request
                .method("POST")
                .header("Content-Type", "application/json")
                .body(body)
                .map(|request| self.agent.run(request)),
            None => request.body(()).map(|request| self.agent.run(request)),
        };
        let mut response = sent.map_err(ureq::Error::from).flatten().map_err(broken)?;
        let text = response
            .body_mut()
            .with_config()
            .limit(MAX_REPLY_BYTES)
            .lossy_utf8(true)
            .read_to_string()
            .map_err(broken)?;
        let status = response.status();
        let reply = serde_json::from_str::<Value>(&text).unwrap_or_default();
        if status.is_success() {
            return Ok(reply);
        }
        let said = reply["error"]["message"]
            .as_str()
            .or(reply["error"].as_str())
            .or(reply["message"].as_str())
            .unwrap_or(&text);
        let excerpt = &said[..said.floor_char_boundary(MAX_ERROR_TEXT_BYTES)];
        let failure = self.unavailable(&format!("answered {status}: {excerpt}")).with_detail("status", status.as_u16());
        let lower = said.to_lowercase();
        let (failure, is_transient) = match status.as_u16() {
            400 | 413 | 500 if lower.contains("context") => {
                (Failure::new(CONTEXT_FULL, &failure.message).with_hint("Lower --num-ctx or --scale"), false)
            }
            400 | 500 if lower.contains("image") || lower.contains("multimodal") => {
                (failure.with_hint("For a model that cannot see, add --no-images"), false)
            }
            code => (failure, matches!(code, 408 | 429 | 500..)),
        };
        Err(RequestError { failure, is_transient })
    }
}
