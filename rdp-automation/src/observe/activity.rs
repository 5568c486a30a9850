//! What a session has been asked to do, for its trace and its viewer. Without either, nothing is recorded.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rdp_core::unix_now;
use serde::Serialize;
use serde_json::{Map, Value, json};
use tokio::sync::watch;

use super::trace::Trace;
use crate::operation::{Effect, Metadata, Notes, Observer, Recording, Request};
use crate::session::redaction::each_string;
use crate::session::{Part, Redactor, Session};
use crate::{ConnectOptions, Error, Point, Result};

const RECENT_STEPS: usize = 200;
const MAX_TEXT_BYTES: usize = 1024;
const MAX_ITEMS: usize = 64;

/// One operation, without its secrets. It is a line of the trace.
#[derive(Clone, Serialize)]
pub(crate) struct Step {
    pub number: u64,
    pub time_unix: f64,
    pub seconds: f64,
    pub operation: String,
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
        let redactor = Redactor::new(options);
        let recent = watch::Sender::default();
        Ok(Arc::new(Self { redactor, trace, recent, has_viewer: false.into(), last_number: 0.into() }))
    }

    pub fn begin_request(self: &Arc<Self>, request: Request, actor: Option<&str>) -> OpenStep {
        let metadata = request.metadata;
        let mut open = self.begin_named(&metadata.name_in(request.group), metadata.effect(), actor);
        open.step.parameters = self.redacted_and_cut(masked(request));
        open.is_polling = metadata.is_polling;
        open
    }

    pub fn begin_named(self: &Arc<Self>, operation: &str, effect: Effect, actor: Option<&str>) -> OpenStep {
        let step = Step {
            number: 0,
            time_unix: unix_now(),
            seconds: 0.0,
            operation: operation.to_owned(),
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
        OpenStep { activity: self.clone(), step, started: Instant::now(), notes: Arc::default(), is_polling: false }
    }

    /// Long texts are cut only after redacting, because half a secret would not be recognised.
    fn redacted_and_cut(&self, mut json: Value) -> Value {
        self.redactor.json(&mut json);
        each_string(&mut json, &mut |text| {
            if text.len() > MAX_TEXT_BYTES {
                text.replace_range(text.floor_char_boundary(MAX_TEXT_BYTES).., "…");
            }
        });
        json
    }
}

impl Part for Arc<Activity> {}

impl Observer for Activity {
    fn is_active(&self) -> bool {
        self.trace.is_some() || self.has_viewer.load(Ordering::Relaxed)
    }

    fn begin(self: Arc<Self>, request: Request, actor: Option<&str>) -> Box<dyn Recording> {
        Box::new(self.begin_request(request, actor))
    }
}

/// The locator's fields and the operation's own, without those that say nothing, and with only the length of typed text.
fn masked(Request { metadata, subject, parameters, .. }: Request) -> Value {
    let mut shown = nonempty_fields(subject);
    for (name, value) in nonempty_fields(parameters) {
        let Some(value) = mask(&metadata, &name, value) else { continue };
        let key = if shown.contains_key(&name) { metadata.key_beside_locator(&name) } else { name };
        shown.insert(key, value);
    }
    shown.into()
}

fn mask(metadata: &Metadata, name: &str, value: Value) -> Option<Value> {
    match value {
        Value::String(text) if metadata.private.contains(&name) => Some(json!({ "characters": text.chars().count() })),
        _ if metadata.private.contains(&name) => None,
        Value::Array(items) if items.len() > MAX_ITEMS => Some(json!({ "items": items.len() })),
        value => Some(value),
    }
}

/// The fields of an object, without those that are null, false or empty.
fn nonempty_fields(json: Value) -> Map<String, Value> {
    let Value::Object(fields) = json else { return Map::new() };
    let nonempty = |(name, value)| match value {
        Value::Null | Value::Bool(false) => None,
        Value::Array(items) if items.is_empty() => None,
        Value::Object(fields) if fields.is_empty() => None,
        nested @ Value::Object(_) => Some((name, nonempty_fields(nested).into())),
        value => Some((name, value)),
    };
    fields.into_iter().filter_map(nonempty).collect()
}

/// A step that is under way. Dropping it records it.
pub(crate) struct OpenStep {
    activity: Arc<Activity>,
    step: Step,
    started: Instant,
    notes: Arc<Mutex<Notes>>,
    is_polling: bool,
}

impl Recording for OpenStep {
    fn notes(&self) -> Arc<Mutex<Notes>> {
        self.notes.clone()
    }

    fn before<'a>(&'a mut self, session: &'a Session) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            if self.step.effect == Effect::Changes
                && let Some(trace) = &self.activity.trace
            {
                self.step.before = trace.keep_screen(session, false).await;
                self.started = Instant::now();
            }
        })
    }

    fn after<'a>(&'a mut self, session: &'a Session, error: Option<&'a Error>) -> BoxFuture<'a, ()> {
        Box::pin(self.finish(session, error))
    }
}

impl OpenStep {
    /// Notes the outcome, and gives whether the trace should capture the screen for it.
    pub fn conclude(&mut self, error: Option<&Error>) -> bool {
        let activity = &self.activity;
        let notes = self.notes.lock();
        self.step.seconds = self.started.elapsed().as_secs_f64();
        self.step.outcome = error.map_or("ok", |error| error.code().as_str());
        self.step.remark = notes.remark.as_ref().map(|remark| activity.redactor.text(remark));
        self.step.error = error.map(|error| {
            activity.redacted_and_cut(json!({ "message": error.message(), "delivery": error.delivery() }))
        });
        (error.is_some() && !self.is_polling) || notes.is_trouble
    }

    async fn finish(&mut self, session: &Session, error: Option<&Error>) {
        let is_trouble = self.conclude(error);
        let activity = self.activity.clone();
        let Some(trace) = &activity.trace else { return };
        if self.step.effect == Effect::Changes {
            self.step.after = trace.keep_screen(session, true).await;
        }
        if is_trouble {
            let error = error.map(|error| activity.redacted_and_cut(json!(error)));
            let mut facts = json!({ "step": self.step, "error": error, "read": last_lines(session) });
            activity.redactor.readings(&mut facts);
            self.step.capture = trace.capture(session, &self.step, facts).await;
        }
    }
}

/// The lines that OCR last read.
#[cfg(feature = "ocr")]
fn last_lines(session: &Session) -> Value {
    session.part::<crate::ocr::LastReading>().describe()
}

#[cfg(not(feature = "ocr"))]
fn last_lines(_: &Session) -> Value {
    Value::Null
}

impl Drop for OpenStep {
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
        if let Some(trace) = &activity.trace {
            trace.append(step);
        }
    }
}
