//! Starting a call on the caller's thread.
//!
//! So calls take their turns in the order of submission. A call becomes a task only once it can go on, since spawning
//! it at once would wake a worker for nothing, and that costs a third of a click.

use std::sync::Arc;
use std::task::{Context, Wake, Waker};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::runtime::Runtime;

struct Parked {
    runtime: &'static Runtime,
    state: Mutex<State>,
}

enum State {
    BeingPolled,
    Waiting(BoxFuture<'static, ()>),
    Woken,
}

impl Wake for Parked {
    fn wake(self: Arc<Self>) {
        let before = std::mem::replace(&mut *self.state.lock(), State::Woken);
        if let State::Waiting(call) = before {
            self.runtime.spawn(call);
        }
    }
}

/// Polls the call once, and leaves the rest of it to the runtime.
pub fn start(runtime: &'static Runtime, mut call: BoxFuture<'static, ()>) {
    let _entered = runtime.enter();
    let parked = Arc::new(Parked { runtime, state: Mutex::new(State::BeingPolled) });
    if call.as_mut().poll(&mut Context::from_waker(&Waker::from(parked.clone()))).is_ready() {
        return;
    }
    let before = std::mem::replace(&mut *parked.state.lock(), State::Waiting(call));
    if matches!(before, State::Woken) {
        parked.wake();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_call_ends_whether_it_is_woken_during_its_first_poll_or_later() {
        let runtime = crate::boundary::runtime().unwrap();
        let (ended, endings) = mpsc::channel();
        let (go_on, signal) = tokio::sync::oneshot::channel();
        let first = ended.clone();
        let mut is_first_poll = true;
        let waking_itself = std::future::poll_fn(move |context| {
            if std::mem::take(&mut is_first_poll) {
                context.waker().wake_by_ref();
                return std::task::Poll::Pending;
            }
            first.send("during").unwrap();
            std::task::Poll::Ready(())
        });
        start(runtime, Box::pin(waking_itself));
        start(runtime, Box::pin(async move { ended.send(signal.await.unwrap()).unwrap() }));
        assert_eq!(endings.recv_timeout(Duration::from_secs(60)), Ok("during"));
        go_on.send("later").unwrap();
        assert_eq!(endings.recv_timeout(Duration::from_secs(60)), Ok("later"));
    }
}
