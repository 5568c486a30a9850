//! The lab's ledger: a business screen of stock GTK widgets that tells where its texts are.

use std::time::Duration;

use rdp_automation::{Graphics, Rect, Session};
use serde::Deserialize;
use serde_json::json;

use crate::{Desktop, Server, Setup};

/// The ledger's own account of what it shows.
#[derive(Deserialize)]
pub struct Layout {
    /// Each text, with the widget or cell that holds it.
    pub texts: Vec<(String, Rect)>,
    /// The grid's headings and cells.
    pub rows: Vec<Vec<String>>,
    /// Where the grid is.
    pub grid: Rect,
    /// Where the first of the three bin icons is.
    pub icon: Rect,
}

impl Desktop {
    /// A desktop that shows the ledger in a Pango font, at a scale in percent, with a session on it.
    pub async fn ledger(server: Server, font: &str, scale: u32, graphics: Graphics) -> (Self, Session, Layout) {
        let program = format!("python3 /opt/lab/ledger.py '{font}' {}", 96 * scale / 100);
        let desktop = Self::start_with(
            server,
            Setup { size: (1200 * scale / 100, 600 * scale / 100), program: program.leak(), ..Setup::default() },
        );
        let session = desktop.connect_with(desktop.options().graphics(graphics)).await;
        desktop.expect("ready", json!({}));
        session.locate("Reverse entry").find().timeout(Duration::from_secs(60)).await.unwrap();
        session.wait_until_stable().timeout(Duration::from_secs(60)).await.unwrap();
        desktop.order(json!(["describe"]));
        let layout = serde_json::from_value(desktop.expect("described", json!({}))).unwrap();
        (desktop, session, layout)
    }
}
