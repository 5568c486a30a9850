//! Models at the controls: computer-use actions, the MCP server and the job runner.

mod computer;
mod job;
mod makers;
mod mcp;

use rdp_automation::agent::Platform;
use rdp_tests::{Ctl, Desktop, Remote, Server};
use serde_json::{Value, json};

/// A host as a job file has it.
fn entry(name: &str, desktop: &Desktop) -> Value {
    let address = format!("127.0.0.1:{}", desktop.port);
    let known_hosts = desktop.local("known_hosts");
    json!({ "name": name, "host": address, "username": desktop.username, "password": desktop.password, "known_hosts": known_hosts })
}

/// Logs on once, so that the form is there for whoever comes next.
async fn shown(server: Server) -> Desktop {
    let desktop = Desktop::start_with(server, rdp_tests::Setup { size: (1280, 800), ..Default::default() });
    desktop.connect().await.close().await;
    desktop
}
