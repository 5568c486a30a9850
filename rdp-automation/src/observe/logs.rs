//! The library's log as a queue to pull from, for hosts that have no `tracing` subscriber of their own.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt::Write as _;
use std::sync::OnceLock;
use std::time::SystemTime;

use parking_lot::{Mutex, RwLock};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use tracing::subscriber::Interest;
use tracing::{Event, Level, Subscriber, span};

use crate::operation::prelude::*;
use crate::{Deadline, Error, ErrorCode, Seconds};

const KEPT_RECORDS: usize = 4096;
const MAX_MESSAGE_BYTES: usize = 4096;

static LEVEL: RwLock<LogLevel> = RwLock::new(LogLevel::Off);
static QUEUE: Mutex<Queue> = Mutex::new(Queue { records: VecDeque::new(), dropped: 0 });
static ARRIVAL: Notify = Notify::const_new();
static SPAN_METADATA: OnceLock<&'static tracing::Metadata<'static>> = OnceLock::new();

thread_local! {
    /// The numbers of the sessions whose spans this thread is in, innermost last.
    static ENTERED: RefCell<Vec<u64>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
struct Queue {
    records: VecDeque<LogRecord>,
    /// How many records were dropped since the queue was last read.
    dropped: u64,
}

/// How much is logged. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LogLevel {
    /// Nothing.
    Off,
    /// Failures that no call reports.
    Error,
    /// What may need attention.
    Warn,
    /// The course of sessions and agents.
    Info,
    /// Details for finding a fault.
    Debug,
}

/// One line of the log. It never holds a secret.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LogRecord {
    /// When it was logged, in seconds since 1970.
    pub time_unix: f64,
    /// How much it matters.
    pub level: LogLevel,
    /// The module that logged it, such as `rdp_core::connect`.
    pub target: String,
    /// What it says.
    pub message: String,
    /// The session that it is about: its number in this process, counted from 1.
    pub session: Option<u64>,
}

/// The log since it was last read.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct LogBatch {
    /// Oldest first. Empty if the time ran out.
    pub records: Vec<LogRecord>,
    /// How many earlier ones were dropped because 4,096 were waiting.
    pub dropped: u64,
}

/// Starts or stops keeping the log of every session in this process.
#[parameters]
pub struct SetLogLevel {
    /// The least that a record has to matter.
    #[default(LogLevel::Warn)]
    pub level: LogLevel,
}

impl LibraryOperation for SetLogLevel {
    const METADATA: Metadata =
        Metadata::new("logs.set_level", Changes::Nothing, Screen::NotNeeded, Permission::Never).positional(&["level"]);
    type Output = ();

    async fn run(self) -> Result<Self::Output> {
        set_level(self)
    }
}

/// Waits for log records, and takes all that there are. Each goes to one reader.
#[parameters]
pub struct ReadLog {
    /// How long to wait.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl LibraryOperation for ReadLog {
    const METADATA: Metadata = Metadata::new("logs.read", Changes::Nothing, Screen::NotNeeded, Permission::Never);
    type Output = LogBatch;

    async fn run(self) -> Result<Self::Output> {
        Ok(read(self).await)
    }
}

/// Makes the queue this process's `tracing` subscriber, which fails if it has another.
pub fn set_level(options: SetLogLevel) -> Result<()> {
    static IS_INSTALLED: OnceLock<bool> = OnceLock::new();
    if !IS_INSTALLED.get_or_init(|| tracing::subscriber::set_global_default(Collector).is_ok()) {
        return Err(Error::new(ErrorCode::Unsupported, "the log goes to this program's own tracing subscriber"));
    }
    *LEVEL.write() = options.level;
    Ok(())
}

/// Waits for log records, and takes all that there are.
pub async fn read(options: ReadLog) -> LogBatch {
    let deadline = Deadline::after(options.timeout);
    loop {
        let arrival = ARRIVAL.notified();
        let Queue { records, dropped } = std::mem::take(&mut *QUEUE.lock());
        if !records.is_empty() || tokio::time::timeout_at(deadline.at(), arrival).await.is_err() {
            return LogBatch { records: records.into(), dropped };
        }
    }
}

struct Collector;

fn level(metadata: &tracing::Metadata) -> LogLevel {
    match *metadata.level() {
        Level::ERROR => LogLevel::Error,
        Level::WARN => LogLevel::Warn,
        Level::INFO => LogLevel::Info,
        _ => LogLevel::Debug,
    }
}

fn current_session() -> Option<u64> {
    ENTERED.with_borrow(|numbers| numbers.last().copied())
}

/// Dependencies are left out, because some of them log credentials.
fn is_ours(metadata: &tracing::Metadata) -> bool {
    metadata.target().starts_with("rdp_") && *metadata.level() <= Level::DEBUG
}

impl Subscriber for Collector {
    fn register_callsite(&self, metadata: &'static tracing::Metadata<'static>) -> Interest {
        if is_ours(metadata) { Interest::sometimes() } else { Interest::never() }
    }

    fn enabled(&self, metadata: &tracing::Metadata) -> bool {
        is_ours(metadata) && (metadata.is_span() || level(metadata) <= *LEVEL.read())
    }

    fn event(&self, event: &Event) {
        let mut message = String::new();
        event.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            _ = match field.name() {
                "message" => write!(message, "{value:?}"),
                name => write!(message, " {name}={value:?}"),
            };
        });
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        let time_unix = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        let level = level(event.metadata());
        let target = event.metadata().target().to_owned();
        let session = current_session();
        let Queue { records, dropped } = &mut *QUEUE.lock();
        if records.len() == KEPT_RECORDS {
            records.pop_front();
            *dropped += 1;
        }
        records.push_back(LogRecord { time_unix, level, target, message, session });
        ARRIVAL.notify_waiters();
    }

    /// Our only spans are sessions, so a session's number serves as its span's id.
    fn new_span(&self, span: &span::Attributes) -> span::Id {
        let mut number = u64::MAX;
        span.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            if field.name() == "number" {
                number = format!("{value:?}").parse().unwrap_or(number);
            }
        });
        SPAN_METADATA.get_or_init(|| span.metadata());
        span::Id::from_u64(number.max(1))
    }

    fn current_span(&self) -> tracing_core::span::Current {
        match (current_session(), SPAN_METADATA.get()) {
            (Some(number), Some(metadata)) => tracing_core::span::Current::new(span::Id::from_u64(number), metadata),
            _ => tracing_core::span::Current::none(),
        }
    }

    fn record(&self, _: &span::Id, _: &span::Record) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, span: &span::Id) {
        ENTERED.with_borrow_mut(|numbers| numbers.push(span.into_u64()));
    }

    fn exit(&self, _: &span::Id) {
        ENTERED.with_borrow_mut(Vec::pop);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_queue_is_bounded_and_keeps_only_our_own_records() {
        set_level(SetLogLevel::default().level(LogLevel::Info)).unwrap();
        tracing::debug!("too fine");
        tracing::error!(target: "sspi", "not ours");
        for number in 0..KEPT_RECORDS + 2 {
            tracing::info!(number, "counting");
        }
        let batch = read(ReadLog::default()).await;
        assert_eq!((batch.dropped, &*batch.records[0].message), (2, "counting number=2"));
        let in_a_session = async { rdp_core::spawn(async { tracing::info!("in a task of its own") }).await };
        tracing::Instrument::instrument(in_a_session, tracing::error_span!("session", number = 7_u64)).await.unwrap();
        assert_eq!((batch.records[0].session, read(ReadLog::default()).await.records[0].session), (None, Some(7)));
        assert!(read(ReadLog::default().timeout(Seconds::new(0))).await.records.is_empty());
    }
}
