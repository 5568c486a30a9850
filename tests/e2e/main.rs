//! The end-to-end tests, in one binary to keep linking short. Those under `lab` need `cargo xtask test`.

/// Declares tests that run once against each real server.
#[cfg(target_os = "linux")]
macro_rules! on_both_servers {
    ($(async fn $name:ident($server:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            async fn test($server: Server) $body

            #[tokio::test(flavor = "multi_thread")]
            async fn xrdp() {
                crate::show_logs();
                test(Server::Xrdp).await;
            }

            #[tokio::test(flavor = "multi_thread")]
            async fn shadow() {
                crate::show_logs();
                test(Server::Shadow).await;
            }
        }
    )*};
}

/// Declares tests whose own thread may block on the far side while their sessions run on.
macro_rules! tests {
    ($($(#[$attribute:meta])* async fn $name:ident() $body:block)*) => {$(
        #[tokio::test(flavor = "multi_thread")]
        $(#[$attribute])*
        async fn $name() {
            crate::show_logs();
            $body
        }
    )*};
}

#[cfg(target_os = "linux")]
mod lab;
mod ocr;
mod outcomes;
mod parsers;
mod scripted;
mod ui;

/// Follows `RUST_LOG`.
fn show_logs() {
    use tracing_subscriber::prelude::*;
    let filter =
        std::env::var("RUST_LOG").unwrap_or("off".into()).parse::<tracing_subscriber::filter::Targets>().unwrap();
    let _ = tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_test_writer())
        .with(filter)
        .try_init();
}
