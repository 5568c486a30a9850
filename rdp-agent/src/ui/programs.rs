//! Ending a program, unless the session needs it.

use std::time::Duration;

use rdp_agent_protocol::ui::{ActionMethod, WindowKind};
use rdp_agent_protocol::{Failure, FailureKind, Result};

use super::backend::{Backend as _, check_reachable};
use super::command::Execution;
use super::windows;
use crate::os;

/// Whether two names are of one program. Neither case nor `.exe` matters.
pub fn are_the_same(a: &str, b: &str) -> bool {
    let plain = |name: &str| name.to_lowercase().trim_end_matches(".exe").to_owned();
    plain(a) == plain(b)
}

pub fn close(
    execution: &mut Execution,
    pid: Option<u32>,
    program: Option<&str>,
    force: bool,
    wait: Duration,
) -> Result<()> {
    let all = execution.look.backend.windows()?;
    let is_named = |name: &str| program.is_none_or(|program| are_the_same(program, name));
    let mut pids = match pid {
        Some(pid) => vec![pid],
        None => all.iter().map(|window| window.pid).collect(),
    };
    pids.sort_unstable();
    pids.dedup();
    pids.retain(|pid| os::program_name(*pid).is_some_and(|name| is_named(&name)));
    let is_critical = |name: &str| os::CRITICAL_PROGRAMS.iter().any(|critical| are_the_same(critical, name));
    let protected =
        |name: &str| Failure::new(FailureKind::Protected, format!("the session needs {name}, so it is never closed"));
    if let Some(name) = program
        && is_critical(name)
    {
        return Err(protected(name));
    }
    let pid = match pids[..] {
        [] => {
            let message = match pid {
                Some(pid) => format!("no such program has the process id {pid}"),
                None => format!("no window belongs to a program called {:?}", program.unwrap_or_default()),
            };
            return Err(Failure::new(FailureKind::NoSuchProcess, message));
        }
        [pid] => pid,
        _ => {
            let message = format!("{} processes are called {:?}; give a pid", pids.len(), program.unwrap_or_default());
            return Err(Failure::new(FailureKind::Ambiguous, message).with("pids", pids));
        }
    };
    let name = os::program_name(pid).unwrap_or_default();
    let mut own = all;
    own.retain(|window| window.pid == pid && window.kind != WindowKind::Popup);
    let is_the_shell = own.iter().any(|window| window.kind == WindowKind::Shell);
    let is_the_agent = pid == std::process::id();
    if is_the_shell || is_the_agent || is_critical(&name) || os::holds_the_session(pid) {
        return Err(protected(&name));
    }
    own.iter().try_for_each(check_reachable)?;
    execution.acted.window = own.first().map(|window| execution.look.numbered(window.clone()));
    if force {
        execution.commit()?;
        os::terminate(pid)
            .map_err(|cause| Failure::new(FailureKind::ActionUnsupported, format!("could not end {name}: {cause}")))?;
        execution.acted.method = ActionMethod::System;
    } else if own.is_empty() {
        return Err(Failure::new(FailureKind::ActionUnsupported, format!("{name} has no window to close; use force")));
    } else {
        windows::close(execution, &own, wait)?;
    }
    execution.acted.is_verified = execution.poll_until(wait, |execution| {
        Ok(os::program_name(pid).is_none() && execution.look.backend.windows()?.iter().all(|window| window.pid != pid))
    })?;
    if !execution.acted.is_verified {
        return Err(Failure::new(FailureKind::ActionFailed, format!("{name} (process {pid}) is still running")));
    }
    Ok(())
}
