//! How the recorder learns of what is done, whoever does it. Acting only puts it on a tape, which is read elsewhere.

use std::collections::VecDeque;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::{Invocation, Metadata, Scripted, blob};
use crate::session::{Part, Session};
use crate::{Button, Deadline, Direction, Frame, Point, Result, Seconds};

/// Each entry holds a frame. If the recorder is this far behind, acting waits for it.
const MAX_WAITING_ENTRIES: usize = 32;
const MAX_FRAMES_MEANWHILE: usize = 6;
/// A pointer that is so many pixels away from a small control does not highlight it.
const OUT_OF_REACH: u32 = 40;
#[cfg(feature = "viewer")]
const KEPT_MOVES: usize = 3;

tokio::task_local! {
    /// It is set while a call runs that is recorded whole. What that call does in turn is not recorded again.
    static INSIDE_A_CALL: ();
}

/// What the mouse or the keyboard did. Without a point, the mouse acts where the pointer is.
#[derive(Clone)]
pub(crate) enum Input {
    Click {
        at: Option<Point>,
        button: Button,
        count: u32,
        modifiers: Vec<String>,
    },
    Button {
        at: Option<Point>,
        button: Button,
        is_down: bool,
        modifiers: Vec<String>,
    },
    Drag {
        path: Vec<Point>,
        button: Button,
        modifiers: Vec<String>,
    },
    Wheel {
        at: Point,
        direction: Direction,
        amount: u32,
        modifiers: Vec<String>,
    },
    /// A tab or a line break in it is a key.
    Text(String),
    Paste(String),
    /// Text that was put on the clipboard, for a key to paste later.
    #[cfg_attr(not(feature = "viewer"), allow(dead_code, reason = "only a person at the viewer does it"))]
    Clipboard(String),
    /// One of the session's secrets, by name.
    Secret(String),
    Keys {
        chords: Vec<String>,
        hold: Seconds,
    },
}

impl Input {
    pub fn click(at: Option<Point>, button: Button, count: u32, modifiers: &[String]) -> Self {
        Self::Click { at, button, count, modifiers: modifiers.to_vec() }
    }

    pub fn wheel(at: Point, direction: Direction, amount: u32, modifiers: &[String]) -> Self {
        Self::Wheel { at, direction, amount, modifiers: modifiers.to_vec() }
    }

    pub fn keys(chords: &[&str]) -> Self {
        Self::Keys { chords: chords.iter().copied().map(String::from).collect(), hold: Seconds::default() }
    }
}

#[derive(Clone)]
pub(crate) enum Act {
    Input(Input),
    /// A call that has succeeded, with its result.
    Call(Box<Invocation>, Value),
    /// A person wants the script to check what is at this point.
    #[cfg_attr(not(feature = "viewer"), allow(dead_code, reason = "only a person at the viewer does it"))]
    Expect(Point),
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub act: Act,
    pub time: Instant,
    pub before: Frame,
    /// The newest frames that came while it was done. Typed text can be gone again by the end.
    pub meanwhile: Vec<Frame>,
    pub pointer: Point,
    /// A frame from before the pointer came near.
    pub unhovered: Option<Frame>,
}

#[derive(Default)]
pub(crate) struct Tape(Mutex<Option<Running>>);

struct Running {
    entries: mpsc::Sender<Entry>,
    /// Where the pointer has been of late, with the screen then.
    moves: VecDeque<(Point, Frame)>,
}

impl Part for Tape {
    fn stop(&self) {
        self.0.lock().take();
    }
}

fn is_out_of_reach(a: Point, b: Point) -> bool {
    a.x.abs_diff(b.x).max(a.y.abs_diff(b.y)) >= OUT_OF_REACH
}

impl Tape {
    /// `None` if it is running already. The entries end when it is stopped.
    pub fn start(&self) -> Option<mpsc::Receiver<Entry>> {
        let mut running = self.0.lock();
        if running.is_some() {
            return None;
        }
        let (entries, received) = mpsc::channel(MAX_WAITING_ENTRIES);
        *running = Some(Running { entries, moves: VecDeque::new() });
        Some(received)
    }

    pub fn is_running(&self) -> bool {
        self.0.lock().is_some()
    }
}

/// Notes that a person has moved the pointer.
#[cfg(feature = "viewer")]
pub(crate) fn pointer_moved(session: &Session, to: Point) {
    if let Some(Running { moves, .. }) = &mut *session.part::<Tape>().0.lock()
        && moves.front().is_none_or(|(last, _)| is_out_of_reach(*last, to))
        && let Ok(frame) = session.connection().frame()
    {
        moves.push_front((to, frame));
        moves.truncate(KEPT_MOVES);
    }
}

fn is_wanted(session: &Session) -> bool {
    session.part::<Tape>().is_running() && INSIDE_A_CALL.try_with(|()| ()).is_err()
}

/// Whether an operation that begins now is recorded as it was called.
pub(super) fn takes(session: &Session, metadata: &Metadata) -> bool {
    metadata.scripted == Scripted::AsCalled && is_wanted(session)
}

pub(super) async fn call<T: Serialize>(
    session: &Session,
    invocation: Invocation,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let act = |result: &T| Act::Call(invocation.into(), blob::described(result));
    record(session, act, INSIDE_A_CALL.scope((), work)).await
}

/// Sends some input, and records it if that has worked.
pub(crate) async fn input<T>(
    session: &Session,
    input: impl FnOnce() -> Input,
    sending: impl Future<Output = Result<T>>,
) -> Result<T> {
    if is_wanted(session) { Box::pin(record(session, |_| Act::Input(input()), sending)).await } else { sending.await }
}

#[cfg(feature = "viewer")]
pub(crate) async fn expect(session: &Session, at: Point) -> Result<()> {
    record(session, |()| Act::Expect(at), async { Ok(()) }).await
}

async fn record<T>(session: &Session, act: impl FnOnce(&T) -> Act, work: impl Future<Output = Result<T>>) -> Result<T> {
    let time = Instant::now();
    let Ok(before) = session.connection().frame() else { return work.await };
    let mut meanwhile = VecDeque::new();
    let result = tokio::select! {
        biased;
        outcome = work => outcome?,
        never = keep_frames(session, before.seq(), &mut meanwhile) => match never {},
    };
    let pointer = session.connection().pointer().ok().and_then(|pointer| pointer.position).unwrap_or_default();
    let running = session.part::<Tape>().0.lock().as_ref().map(|Running { entries, moves }| {
        let unhovered = moves.iter().find(|(place, _)| is_out_of_reach(*place, pointer));
        (entries.clone(), unhovered.map(|(_, frame)| frame.clone()))
    });
    if let Some((entries, unhovered)) = running {
        let entry = Entry { act: act(&result), time, before, meanwhile: meanwhile.into(), pointer, unhovered };
        // If the recorder has failed, stopping it says why. The action has happened either way.
        let _ = entries.send(entry).await;
    }
    Ok(result)
}

async fn keep_frames(session: &Session, mut seq: u64, frames: &mut VecDeque<Frame>) -> std::convert::Infallible {
    let forever = Deadline::after(std::time::Duration::MAX);
    while let Ok(frame) = session.connection().wait_for_change(Some(seq), None, forever).await {
        seq = frame.seq();
        frames.push_front(frame);
        frames.truncate(MAX_FRAMES_MEANWHILE);
    }
    std::future::pending().await
}
