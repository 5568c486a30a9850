//! What a session has been asked to do, for its trace and its viewer. Without either, nothing is recorded.

use std::any::TypeId;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

use parking_lot::Mutex;
use rdp_core::unix_now;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::catalogue::{self, Effect, Row};
use crate::redaction::each_string;
use crate::trace::Trace;
use crate::{ConnectOptions, Error, Point, Redactor, Result, Session};

const RECENT_STEPS: usize = 200;
const MAX_TEXT_BYTES: usize = 1024;
const MAX_POINTS: usize = 64;

tokio::task_local! {
    /// There while a recorded operation runs. Operations that it makes in turn are part of its step.
    static NOTES: Arc<Mutex<Notes>>;
}

#[derive(Default)]
struct Notes {
    points: Vec<Point>,
    remark: Option<String>,
    is_trouble: bool,
}

/// Gives what notes a point at which the current operation acts.
pub(crate) fn point_witness() -> Option<impl Fn(Point) + Send + Sync + use<>> {
    let notes = NOTES.try_with(Arc::clone).ok()?;
    Some(move |point| {
        let points = &mut notes.lock().points;
        points.extend((points.len() < MAX_POINTS && points.last() != Some(&point)).then_some(point));
    })
}

/// Says more about the current operation. Trouble is captured as an error is.
#[cfg(feature = "agent")]
pub(crate) fn remark(remark: String, is_trouble: bool) {
    let _ = NOTES.try_with(|notes| {
        let mut notes = notes.lock();
        (notes.remark, notes.is_trouble) = (Some(remark), is_trouble);
    });
}

/// One operation, without its secrets. It is a line of the trace.
#[derive(Clone, Serialize)]
pub(crate) struct Step {
    pub number: u64,
    pub time_unix: f64,
    pub seconds: f64,
    pub operation: &'static str,
    pub effect: Effect,
    pub actor: Option<String>,
    pub parameters: Value,
    /// `ok`, `cancelled`, or an error's code.
    pub outcome: &'static str,
    pub error: Option<Value>,
    pub remark: Option<String>,
    pub points: Vec<Point>,
    /// Pictures in the trace's folder.
    pub before: Option<String>,
    pub after: Option<String>,
    pub capture: Option<String>,
}

pub(crate) struct Activity {
    pub redactor: Redactor,
    pub trace: Option<Trace>,
    /// The newest steps that acted or failed.
    pub recent: watch::Sender<VecDeque<Arc<Step>>>,
    pub has_viewer: AtomicBool,
    last_number: AtomicU64,
}

impl Activity {
    pub async fn start(options: &ConnectOptions) -> Result<Arc<Self>> {
        let trace = match options.trace.clone() {
            Some(folder) => Some(Trace::open(folder, options.trace_screens).await?),
            None if options.trace_screens => return Err(Error::invalid("trace_screens needs a folder in trace")),
            None => None,
        };
        let (redactor, recent) = (Redactor::new(options), watch::Sender::default());
        Ok(Arc::new(Self { redactor, trace, recent, has_viewer: false.into(), last_number: 0.into() }))
    }

    /// Begins the step of an operation of the table, if anyone is interested.
    pub fn begin(
        self: &Arc<Self>,
        operation: TypeId,
        actor: Option<&str>,
        parameters: &dyn Fn() -> [Value; 2],
    ) -> Option<Recording> {
        if (self.trace.is_none() && !self.has_viewer.load(Ordering::Relaxed)) || NOTES.try_with(|_| ()).is_ok() {
            return None;
        }
        let row = catalogue::row_of(operation)?;
        let mut recording = self.begin_named(row.name(), row.effect(), actor);
        recording.step.parameters = self.shown(masked(row, catalogue::without_attachments(parameters)));
        Some(recording)
    }

    pub fn begin_named(self: &Arc<Self>, operation: &'static str, effect: Effect, actor: Option<&str>) -> Recording {
        let step = Step {
            number: 0,
            time_unix: unix_now(),
            seconds: 0.0,
            operation,
            effect,
            actor: actor.map(|actor| self.redactor.text(actor)),
            parameters: json!({}),
            outcome: "cancelled",
            error: None,
            remark: None,
            points: Vec::new(),
            before: None,
            after: None,
            capture: None,
        };
        Recording { activity: self.clone(), step, started: Instant::now(), notes: Arc::default() }
    }

    /// Cut only after redacting, or half a secret would stay.
    fn shown(&self, mut json: Value) -> Value {
        self.redactor.json(&mut json);
        each_string(&mut json, &mut |text| {
            if text.len() > MAX_TEXT_BYTES {
                text.replace_range(text.floor_char_boundary(MAX_TEXT_BYTES).., "…");
            }
        });
        json
    }
}

/// The target's fields and the operation's own, without those that say nothing, and with only the length of typed text.
fn masked(row: &Row, parts: [Value; 2]) -> Value {
    let fields = parts
        .into_iter()
        .filter_map(|part| if let Value::Object(fields) = part { Some(fields) } else { None })
        .flatten();
    let shown = fields.filter_map(|(name, value)| {
        let value = match value {
            Value::Null | Value::Bool(false) => return None,
            Value::Array(items) if items.is_empty() => return None,
            Value::Object(fields) if fields.is_empty() => return None,
            Value::String(text) if row.is_private(&name) => json!({ "characters": text.chars().count() }),
            _ if row.is_private(&name) => return None,
            Value::Array(items) if items.len() > MAX_POINTS => json!({ "items": items.len() }),
            value => value,
        };
        Some((name, value))
    });
    Value::Object(shown.collect())
}

/// A step that is under way. Dropping it records it.
pub(crate) struct Recording {
    activity: Arc<Activity>,
    pub step: Step,
    started: Instant,
    notes: Arc<Mutex<Notes>>,
}

impl Recording {
    pub async fn before(&mut self, session: &Session) {
        if let Some(trace) = self.activity.trace.as_ref().filter(|_| self.step.effect == Effect::Changes) {
            self.step.before = trace.keep_screen(session, false).await;
            self.started = Instant::now();
        }
    }

    pub fn around<F: Future>(&self, work: F) -> impl Future<Output = F::Output> + use<F> {
        NOTES.scope(self.notes.clone(), work)
    }

    /// Notes the outcome, and gives whether it is worth a capture.
    pub fn conclude(&mut self, error: Option<&Error>) -> bool {
        let (activity, notes) = (&self.activity, self.notes.lock());
        self.step.seconds = self.started.elapsed().as_secs_f64();
        self.step.outcome = error.map_or("ok", |error| error.code().as_str());
        self.step.remark = notes.remark.as_ref().map(|remark| activity.redactor.text(remark));
        self.step.error =
            error.map(|error| activity.shown(json!({ "message": error.message(), "delivery": error.delivery() })));
        // A wait that runs out is how callers poll.
        let is_poll = self.step.operation.starts_with("wait_for");
        (error.is_some() && !is_poll) || notes.is_trouble
    }

    pub async fn after(mut self, session: &Session, error: Option<&Error>) {
        let (is_trouble, activity) = (self.conclude(error), self.activity.clone());
        let Some(trace) = &activity.trace else { return };
        if self.step.effect == Effect::Changes {
            self.step.after = trace.keep_screen(session, true).await;
        }
        if is_trouble {
            let error = error.map(|error| activity.shown(json!(error)));
            let mut facts = json!({ "step": self.step, "error": error, "read": session.last_lines() });
            activity.redactor.readings(&mut facts);
            self.step.capture = trace.capture(session, &self.step, facts).await;
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let Self { activity, step, .. } = self;
        step.points = std::mem::take(&mut self.notes.lock().points);
        if step.outcome == "cancelled" {
            step.seconds = self.started.elapsed().as_secs_f64();
        }
        activity.recent.send_if_modified(|recent| {
            step.number = activity.last_number.fetch_add(1, Ordering::Relaxed) + 1;
            let is_news =
                step.effect == Effect::Changes || step.capture.is_some() || step.outcome.ends_with("not_found");
            if is_news {
                recent.push_front(Arc::new(step.clone()));
                recent.truncate(RECENT_STEPS);
            }
            is_news
        });
        activity.trace.iter().for_each(|trace| trace.append(step));
    }
}
