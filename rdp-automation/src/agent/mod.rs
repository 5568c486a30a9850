//! The optional agent in the remote desktop, which runs commands and moves files over the RDP connection.
//!
//! ```no_run
//! # async fn run(session: rdp_automation::Session) -> rdp_automation::Result<()> {
//! session.agent().start().await?;
//! session.files().push("invoices.csv", r"C:\import\invoices.csv").await?;
//! let import = session.run(r"C:\erp\import.exe").idempotency_key("import-0042").await?;
//! println!("{:?}: {}", import.exit_code, import.stdout);
//! # Ok(())
//! # }
//! ```

mod control;
mod exchange;
mod files;
mod keeper;
mod keyboard;
mod launch;
mod link;
mod lock;
mod mailbox;
mod processes;
mod progress;
mod query;
mod relaunch;
pub(crate) mod request;
mod run;
mod status;
mod transfer;
pub(crate) mod ui;
pub(crate) mod ui_action;
mod window;

use futures_util::future::BoxFuture;
pub use rdp_agent_protocol::{FileInfo, FileKind, Platform, Process, ProcessState, RunMode, Shell};

pub use self::control::{Agent, RestartAgent, StartAgent, StopAgent, Stopped, UninstallAgent};
pub use self::files::{Files, ListFiles, StatFile};
pub(crate) use self::keyboard::{enter_text, keymap};
pub use self::launch::{set_packed_folder, type_into_run_dialog};
pub use self::processes::{KillProcess, PollProcess, Processes};
pub use self::progress::{ListTransfers, Transfer, TransferDirection};
pub use self::query::{QueryResult, RequestOutcome, RequestState};
pub use self::run::{Run, RunResult};
pub use self::status::{AgentState, AgentStatus, GetAgentStatus, SurvivorOutcome};
pub use self::transfer::{PullFile, Pulled, PushFile, Pushed};
use crate::SessionInfo;
use crate::session::{Part, Session};

/// A session's side of the agent.
#[derive(Default)]
pub(crate) struct Client {
    keeper: keeper::Keeper,
    cursors: processes::Cursors,
    transfers: progress::Transfers,
}

impl Part for Client {
    fn add_to_info(&self, info: &mut SessionInfo) {
        let state = self.keeper.state.borrow();
        info.locked = if state.live_link().is_some() { state.is_locked } else { None };
    }

    fn after_reconnect(&self, session: &Session) {
        self.keeper.resume(session);
    }

    fn before_close(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.keeper.say_bye())
    }
}

impl Session {
    fn agent_client(&self) -> &Client {
        self.part()
    }

    fn keeper(&self) -> &keeper::Keeper {
        &self.agent_client().keeper
    }
}

/// Whether an agent is linked right now. None is waited for or started.
pub(crate) fn is_linked(session: &Session) -> bool {
    session.keeper().state.borrow().live_link().is_some()
}
