//! The viewer's HTTP side: who is let in, and the files of the page.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts as _, Request, State, WebSocketUpgrade};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse as _, Response};
use axum::serve::Listener;
use rdp_core::Socket;
use subtle::ConstantTimeEq as _;
use tokio::net::TcpListener;

use super::{ViewerState, stream};

const MAX_MESSAGE_BYTES: usize = 4 << 20;
const SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; frame-ancestors 'none'";
const PAGE: &str = include_str!("../pages/viewer.html");
const STYLE: &str = concat!(include_str!("../pages/shared.css"), include_str!("../pages/viewer.css"));
const SCRIPT: &str = concat!(
    include_str!("../pages/steps.js"),
    include_str!("../pages/viewer.js"),
    include_str!("../pages/input.js"),
    include_str!("../pages/authoring.js"),
);

/// Gives sockets whose writes cannot raise SIGPIPE in a host that has not blocked it.
struct SocketListener(TcpListener);

impl Listener for SocketListener {
    type Io = Socket;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Socket, SocketAddr) {
        let (stream, address) = Listener::accept(&mut self.0).await;
        let _ = stream.set_nodelay(true);
        (Socket(stream), address)
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

pub(super) async fn serve(listener: TcpListener, viewer: Arc<ViewerState>) {
    let _ = axum::serve(SocketListener(listener), Router::new().fallback(answer).with_state(viewer)).await;
}

/// Whether a request names this machine, which one from a rebound DNS name does not, and comes from no other site.
/// The port may be any, since a tunnel changes it.
pub fn is_local_request(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST).and_then(|host| host.to_str().ok()?.parse::<Authority>().ok()) else {
        return false;
    };
    let is_loopback = host.host() == "localhost"
        || host.host().trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback());
    is_loopback && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"))
}

/// Compares in constant time.
pub fn is_token(given: &str, token: &str) -> bool {
    given.as_bytes().ct_eq(token.as_bytes()).into()
}

async fn answer(State(viewer): State<Arc<ViewerState>>, request: Request) -> Response {
    let (mut request, _) = request.into_parts();
    if !is_local_request(&request.headers) {
        return (StatusCode::FORBIDDEN, "The viewer answers only its own page, at a loopback address.").into_response();
    }
    let path = request.uri.path().trim_start_matches('/').split_once('/');
    let name = match path {
        Some((token, name)) if is_token(token, &viewer.token) && !*viewer.is_stopped.borrow() => name,
        _ => return (StatusCode::FORBIDDEN, "This address lacks the viewer's token.").into_response(),
    };
    let (content_type, content) = match name {
        "" => ("text/html; charset=utf-8", PAGE),
        "viewer.css" => ("text/css; charset=utf-8", STYLE),
        "viewer.js" => ("text/javascript; charset=utf-8", SCRIPT),
        "stream" => {
            let Ok(permit) = viewer.page_permits.clone().try_acquire_owned() else {
                return (StatusCode::SERVICE_UNAVAILABLE, "The viewer has as many pages open as it takes.")
                    .into_response();
            };
            let serve_page = async move |socket| {
                stream::serve_page(socket, &viewer).await;
                drop(permit);
            };
            let upgrade = WebSocketUpgrade::from_request_parts(&mut request, &()).await;
            return upgrade
                .map(|upgrade| upgrade.max_message_size(MAX_MESSAGE_BYTES).on_upgrade(serve_page))
                .into_response();
        }
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CONTENT_SECURITY_POLICY, SECURITY_POLICY),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, content).into_response()
}
