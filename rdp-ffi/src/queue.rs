//! Calls that run in the background, and the queue from which the host takes their completions.

use std::collections::{BTreeSet, VecDeque};
use std::ffi::c_char;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt as _;
use parking_lot::{Condvar, Mutex};
use rdp_automation::catalogue::{Effect, Reply};
use rdp_automation::{Delivery, Error, ErrorCode, Result, Session};
use tokio::sync::Notify;

use crate::boundary::{free, guard, output, runtime};
use crate::error::Failure;
use crate::start::start;
use crate::types::{RDP_EMPTY, rdp_bytes, rdp_call_id, rdp_error, rdp_queue, rdp_result, rdp_session, rdp_status};
use crate::{call, handles, result};

const MAX_OUTSTANDING_CALLS: usize = 65_536;

#[derive(Default)]
pub struct Queue {
    calls: Mutex<Calls>,
    completed: Condvar,
}

#[derive(Default)]
struct Calls {
    /// Submitted, and not yet taken.
    outstanding: BTreeSet<rdp_call_id>,
    completed: VecDeque<(rdp_call_id, Result<Reply>)>,
    is_freed: bool,
}

#[derive(Default)]
pub struct Pending {
    cancelled: Notify,
}

/// How a submitted call ended. Exactly one of `result` and `error` is not zero, and is the caller's to free.
#[repr(C)]
pub struct rdp_completion {
    /// Which call.
    pub call: rdp_call_id,
    /// What it gave.
    pub result: rdp_result,
    /// Why it failed.
    pub error: rdp_error,
}

fn freed() -> Error {
    Error::new(ErrorCode::InvalidHandle, "the queue handle has been freed")
}

/// Makes a queue, as a handle to free.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_queue_new(queue: *mut rdp_queue, error: *mut rdp_error) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            let queue = output(queue, "queue")?;
            *queue = handles::insert(Queue::default());
            Ok(())
        })
    }
}

/// Starts an operation as `rdp_call` does, without waiting. If this succeeds, the call completes on the queue exactly
/// once, also when it is cancelled or its session is closed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_submit(
    queue: rdp_queue,
    session: rdp_session,
    operation: *const c_char,
    parameters: *const c_char,
    attachments: *const rdp_bytes,
    attachment_count: usize,
    call: *mut rdp_call_id,
    error: *mut rdp_error,
) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            let call = output(call, "call")?;
            let (effect, work) = call::prepare(session, operation, parameters, attachments, attachment_count)?;
            *call = submit(handles::get(queue)?, effect, work)?;
            Ok(())
        })
    }
}

/// Starts `mouse.click` at a point with its defaults, as `rdp_submit` would, but with no JSON. If the click has been
/// delivered when this returns, `call` is zero, and nothing completes on the queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_submit_click(
    queue: rdp_queue,
    session: rdp_session,
    x: i32,
    y: i32,
    call: *mut rdp_call_id,
    error: *mut rdp_error,
) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe {
        guard(error, || {
            let call = output(call, "call")?;
            let queue = handles::get::<Queue>(queue)?;
            let click = handles::get::<Session>(session)?.mouse().click(x, y);
            let id = submit(queue.clone(), Effect::Changes, async move { Reply::of(&click.await?) })?;
            let is_done = queue.withdraw_success(id)?;
            *call = if is_done { 0 } else { id };
            Ok(())
        })
    }
}

fn submit(
    queue: Arc<Queue>,
    effect: Effect,
    work: impl Future<Output = Result<Reply>> + Send + 'static,
) -> Result<rdp_call_id> {
    let runtime = runtime()?;
    let pending = Arc::<Pending>::default();
    let id = {
        let mut calls = queue.calls.lock();
        Error::check_limit("the number of calls on the queue", calls.outstanding.len() + 1, MAX_OUTSTANDING_CALLS)?;
        if calls.is_freed {
            return Err(freed());
        }
        let id = handles::insert::<Pending>(pending.clone());
        calls.outstanding.insert(id);
        id
    };
    let call = Box::pin(async move {
        let outcome = tokio::select! {
            biased;
            outcome = AssertUnwindSafe(work).catch_unwind() => outcome.unwrap_or_else(|panic| Err(Error::panicked(&*panic))),
            () = pending.cancelled.notified() => {
                let delivery = if effect == Effect::Reads { Delivery::NotDelivered } else { Delivery::Uncertain };
                Err(Error::new(ErrorCode::Cancelled, "the call was cancelled").with_delivery(delivery))
            }
        };
        queue.calls.lock().completed.push_back((id, outcome));
        queue.completed.notify_one();
    });
    start(runtime, call);
    Ok(id)
}

/// Asks a call to stop and to release whatever it holds down. It still completes, as `cancelled` unless it had ended.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_cancel(call: rdp_call_id, error: *mut rdp_error) -> rdp_status {
    // SAFETY: see the crate's contract.
    unsafe { guard(error, || handles::get::<Pending>(call).map(|pending| pending.cancelled.notify_one())) }
}

/// Takes the next completion, waiting up to `timeout_ms`, or without limit if that is negative.
/// Returns `RDP_EMPTY` if there is none by then.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rdp_queue_next(
    queue: rdp_queue,
    timeout_ms: i32,
    completion: *mut rdp_completion,
    error: *mut rdp_error,
) -> rdp_status {
    let deadline = u64::try_from(timeout_ms).ok().map(|millis| Instant::now() + Duration::from_millis(millis));
    let mut is_empty = false;
    // SAFETY: see the crate's contract.
    let status = unsafe {
        guard(error, || {
            let completion = output(completion, "completion")?;
            match handles::get::<Queue>(queue)?.next(deadline)? {
                None => is_empty = true,
                Some((call, Ok(reply))) => {
                    *completion = rdp_completion { call, result: result::hand_over(reply), error: 0 }
                }
                Some((call, Err(failure))) => {
                    *completion = rdp_completion { call, result: 0, error: handles::insert(Failure::new(&failure)) };
                }
            }
            Ok(())
        })
    };
    if is_empty { RDP_EMPTY } else { status }
}

impl Queue {
    fn next(&self, deadline: Option<Instant>) -> Result<Option<(rdp_call_id, Result<Reply>)>> {
        let mut calls = self.calls.lock();
        let is_idle = |calls: &mut Calls| calls.completed.is_empty() && !calls.is_freed;
        match deadline {
            Some(deadline) => _ = self.completed.wait_while_until(&mut calls, is_idle, deadline),
            None => self.completed.wait_while(&mut calls, is_idle),
        }
        if calls.is_freed {
            return Err(freed());
        }
        let Some((id, outcome)) = calls.completed.pop_front() else { return Ok(None) };
        calls.forget(id)?;
        Ok(Some((id, outcome)))
    }

    /// Takes a call's completion back if it is the newest and a success, and tells whether it was.
    fn withdraw_success(&self, id: rdp_call_id) -> Result<bool> {
        let mut calls = self.calls.lock();
        match calls.completed.pop_back_if(|(newest, outcome)| *newest == id && outcome.is_ok()) {
            Some(_) => calls.forget(id).map(|()| true),
            None => Ok(false),
        }
    }
}

impl Calls {
    fn forget(&mut self, id: rdp_call_id) -> Result<()> {
        self.outstanding.remove(&id);
        handles::remove::<Pending>(id).map(drop)
    }
}

/// Frees a queue, cancelling its calls and discarding their completions. A thread that waits on it gets an error.
#[unsafe(no_mangle)]
pub extern "C" fn rdp_queue_free(queue: rdp_queue) -> rdp_status {
    free::<Queue>(queue, |queue| {
        let calls = std::mem::replace(&mut *queue.calls.lock(), Calls { is_freed: true, ..Calls::default() });
        queue.completed.notify_all();
        for id in calls.outstanding {
            handles::remove::<Pending>(id)?.cancelled.notify_one();
        }
        Ok(())
    })
}
