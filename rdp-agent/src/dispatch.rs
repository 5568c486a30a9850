//! From a request to what answers it.

use std::time::Duration;

use rdp_agent_protocol::{Conversation as _, Failure, FailureKind, Fate, Health, Request, Result};

use crate::exchange::{Exchange, Watchers};
use crate::log::{self, log};
use crate::run::{self, Limits};
use crate::{Agent, files, os, ui};

/// How long a stopping agent waits for the client to take its reply, which xrdp would drop along with the channel.
const LAST_REPLY_TIMEOUT: Duration = Duration::from_secs(2);

pub fn answer(agent: &Agent, mut exchange: Exchange) {
    if let Err(failure) = exchange.hear().and_then(|request| perform(agent, request, &mut exchange)) {
        exchange.fail(&failure);
    }
}

fn perform(agent: &Agent, request: Request, exchange: &mut Exchange) -> Result<()> {
    match request {
        Request::Health => exchange.say(&Health {
            desktop: os::desktop(),
            keyboard: os::keyboard(),
            running: agent.jobs.running().len(),
            last_spawn_seconds: agent.jobs.last_spawn_seconds(),
        }),
        Request::Run { ticket, command, timeout, max_output, watch } => {
            let limits =
                Limits { timeout: timeout.map(parse_duration).transpose()?, max_output, watch: parse_duration(watch)? };
            let report = run::run(agent, &ticket, &command, limits, exchange)?;
            exchange.say(&report)
        }
        Request::Poll { pid, seen, wait } => {
            let job = agent.jobs.find(pid)?;
            let poll = job.poll(seen, parse_duration(wait)?, exchange)?;
            exchange.say(&poll)
        }
        Request::Kill { pid } => {
            let job = agent.jobs.find(pid)?;
            job.kill();
            let report = job.ended(exchange)?;
            exchange.say(&report)
        }
        Request::Query { id, wait } => {
            let is_final = |fate: &Fate| !matches!(fate, Fate::Running(_));
            let fate = agent.journal.watch(exchange, parse_duration(wait)?, || agent.journal.query(&id), is_final)?;
            exchange.say(&fate)
        }
        Request::Push { ticket, path, size, create_directories } => {
            files::push(&agent.journal, &ticket, &path, size, create_directories, exchange)
        }
        Request::Pull { path, max_age } => files::pull(&path, max_age, exchange),
        Request::Stat { path, hash } => files::stat(&path, hash, exchange).and_then(|info| exchange.say(&info)),
        Request::List { path } => files::list(&path, exchange).and_then(|listing| exchange.say(&listing)),
        Request::EnterText { text } => os::enter_text(&text, || exchange.check()).and_then(|()| exchange.say(&())),
        Request::Ui(request) => ui::answer(agent, &request, parse_duration(request.budget)?, exchange),
        Request::Stop { uninstall } => stop(agent, uninstall, exchange),
        Request::Unknown => Err(Failure::new(FailureKind::Unsupported, "the running agent is too old for this")),
    }
}

fn stop(agent: &Agent, uninstall: bool, exchange: &mut Exchange) -> ! {
    let mut removal = agent.jobs.stop();
    log!("stopping on request");
    if uninstall {
        log::write_to(None);
        removal.remaining = agent.folder.remove();
    }
    if exchange.say(&removal).is_ok() {
        // Nothing is looked for, so this returns when the client leaves or the time is up.
        let _ = exchange.wait_for(&Watchers::default(), LAST_REPLY_TIMEOUT, || None::<()>);
    }
    std::process::exit(0)
}

pub fn parse_duration(seconds: f64) -> Result<Duration> {
    Duration::try_from_secs_f64(seconds).map_err(|_| Failure::invalid(format!("{seconds} is not a number of seconds")))
}
