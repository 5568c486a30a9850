//! `rdpctl mcp`: the hosts of a hosts or job file, as tools for a model.

mod content;
mod policy;
mod schema;
mod server;
mod tools;
mod unfinished;

use std::sync::Arc;

use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse as _;
use rdp_automation::viewer::{is_local_request, is_token, new_token};
use rmcp::ServiceExt as _;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use self::server::Server;
use crate::failure::{Failure, Result};
use crate::grammar::{Invocation, one};
use crate::{desk, environment};

const MIN_TOKEN_BYTES: usize = 16;

pub async fn serve(invocation: &Invocation) -> Result<()> {
    let server = Server::new(invocation)?;
    let serving = async {
        match one(&invocation.matches, "http") {
            Some(port) => over_http(server.clone(), port).await,
            None => over_stdio(server.clone()).await,
        }
    };
    let outcome = tokio::select! {
        outcome = serving => outcome,
        () = desk::interrupted() => Ok(()),
    };
    server.close().await;
    outcome
}

async fn over_stdio(server: Server) -> Result<()> {
    let running = server.serve(rmcp::transport::stdio()).await;
    let running = running
        .map_err(|cause| Failure::new("protocol_error", format!("the MCP client did not introduce itself: {cause}")))?;
    let _ = running.waiting().await;
    Ok(())
}

async fn over_http(server: Server, port: &str) -> Result<()> {
    let port = port.parse::<u16>().map_err(|_| Failure::invalid(format!("--http: {port:?} is not a port")))?;
    let (token, shown) = match environment::variable("MCP_TOKEN") {
        Some(token) if token.len() < MIN_TOKEN_BYTES => {
            return Err(Failure::invalid(format!("RDP_MCP_TOKEN needs {MIN_TOKEN_BYTES} characters or more")));
        }
        Some(token) => (token, "in RDP_MCP_TOKEN".to_owned()),
        None => new_token().map(|token| (token.clone(), token))?,
    };
    let cannot_listen = |cause| Failure::invalid(format!("could not listen at port {port}: {cause}"));
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await.map_err(cannot_listen)?;
    eprintln!("Serving http://{}/mcp with the bearer token {shown}", listener.local_addr().map_err(cannot_listen)?);

    let service = StreamableHttpService::new(
        move || Ok(server.clone()),
        Arc::new(LocalSessionManager::default()),
        StreamableHttpServerConfig::default(),
    );
    let answer = async move |request: Request| {
        let given =
            request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let is_authorized = given.is_some_and(|given| is_token(given, &token));
        if !is_local_request(request.headers()) {
            StatusCode::FORBIDDEN.into_response()
        } else if !is_authorized {
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")]).into_response()
        } else {
            service.handle(request).await.into_response()
        }
    };
    axum::serve(listener, axum::Router::new().route("/mcp", axum::routing::any(answer))).await.map_err(cannot_listen)
}
