//! Runs inside a remote desktop, and serves the client on the other end of its RDP connection. It opens no port.

// A console would take the keyboard focus, and closing it would end the agent.
#![windows_subsystem = "windows"]

mod arguments;
mod dispatch;
mod exchange;
mod files;
mod folder;
mod journal;
mod link;
mod log;
mod os;
mod run;
mod ui;

use std::io::ErrorKind;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use rdp_agent_protocol::{Hello, OFFER_INTERVAL, VERSION, random_name, unix_time};

use crate::arguments::{Invocation, Options};
use crate::folder::Folder;
use crate::journal::Journal;
use crate::link::LinkEnd;
use crate::log::log;
use crate::run::Jobs;

/// What outlives any one client.
struct Agent {
    instance: String,
    started_unix: f64,
    folder: Folder,
    journal: Arc<Journal>,
    jobs: Jobs,
    ui: ui::Ui,
}

impl Agent {
    fn hello(&self) -> Hello {
        Hello {
            protocol: VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            platform: os::PLATFORM,
            instance: self.instance.clone(),
            pid: std::process::id(),
            started_unix: self.started_unix,
            journal: self.journal.id(),
            log_path: self.folder.log().display().to_string(),
        }
    }
}

fn main() -> ExitCode {
    let (text, code) = match arguments::parse(std::env::args_os().skip(1)) {
        Ok(Invocation::Print(text)) => (text, ExitCode::SUCCESS),
        Ok(Invocation::Serve(options)) => match serve(options) {
            Ok(()) => return ExitCode::SUCCESS,
            Err(cause) => (format!("rdp-agent could not start: {cause}"), ExitCode::FAILURE),
        },
        Err(complaint) => (complaint, ExitCode::from(2)),
    };
    os::borrow_console();
    if code == ExitCode::SUCCESS {
        println!("{text}")
    } else {
        eprintln!("{text}")
    }
    code
}

fn serve(options: Options) -> std::io::Result<()> {
    let folder = Folder::prepare()?;
    log::write_to(Some(folder.log()));
    std::panic::set_hook(Box::new(|panic| log!("{panic}")));
    let agent = Arc::new(Agent {
        instance: random_name(),
        started_unix: unix_time(SystemTime::now()),
        journal: Arc::new(Journal::new(folder.journal())),
        jobs: Jobs::default(),
        ui: ui::Ui::default(),
        folder,
    });
    log!("version {} started", env!("CARGO_PKG_VERSION"));
    agent.journal.prune_in_background();

    let mut wanted_at = Instant::now();
    let mut is_dismissed = false;
    let mut last_cause = None::<String>;
    while !is_dismissed && (wanted_at.elapsed() <= options.linger || agent.jobs.needs_agent()) {
        let offered_at = Instant::now();
        let opened = os::Channel::open();
        // It is offered again and again, so only a new cause is worth a line.
        let cause = opened.as_ref().err().map(ToString::to_string);
        if cause != last_cause
            && let Some(cause) = &cause
        {
            log!("the channel does not open: {cause}");
        }
        last_cause = cause;
        match opened.map(|channel| link::serve(&agent, channel)) {
            Ok(LinkEnd::Dismissed) => is_dismissed = true,
            Ok(LinkEnd::Lost) => wanted_at = Instant::now(),
            // The client is still there for a moment, and a channel that is open when it goes costs xrdp a slot.
            Ok(LinkEnd::Bye) => {
                wanted_at = Instant::now();
                std::thread::sleep(OFFER_INTERVAL);
            }
            // The desktop itself is gone, which ends even an agent that was told to stay.
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            Ok(LinkEnd::Unanswered) | Err(_) if options.stays => wanted_at = Instant::now(),
            Ok(LinkEnd::Unanswered) | Err(_) => {}
        }
        std::thread::sleep(OFFER_INTERVAL.saturating_sub(offered_at.elapsed()));
    }
    while agent.jobs.needs_agent() {
        std::thread::sleep(OFFER_INTERVAL);
    }
    log!("exiting, since no client wants it");
    Ok(())
}
