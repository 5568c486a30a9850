//! What a session has been asked to do, for its trace and its viewer. Without either, nothing is recorded.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rdp_core::unix_now;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::shown;
use super::trace::Trace;
use crate::operation::{Effect, Notebook, Notes, Observer, Outcome, Progress, Request, StepRecord};
use crate::session::{Part, Redactor, Session};
use crate::{ConnectOptions, Error, Frame, Point, Rect, Result};

const RECENT_STEPS: usize = 200;

/// One operation, without its secrets. It is a line of the trace.
#[derive(Clone, Serialize)]
pub(crate) struct Step {
    pub number: u64,
    pub time_unix: f64,
    pub seconds: f64,
    pub operation: String,
    pub effect: Effect,
    pub actor: Option<String>,
    /// The names of the steps that it is a part of, outermost first.
    pub within: Vec<String>,
    /// The script's file and line.
    pub source: Option<String>,
    pub parameters: Value,
    /// `ok`, `cancelled`, or an error's code.
    pub outcome: &'static str,
    pub error: Option<Value>,
    pub remark: Option<String>,
    pub log: Vec<String>,
    /// How far it got, and by which means.
    pub delivery: Value,
    pub method: Value,
    pub typing: Value,
    /// What it returned, if the trace keeps values.
    pub result: Value,
    pub points: Vec<Point>,
    /// The boxes of what it found, of what it could not choose between, and of what came closest.
    pub found: Vec<Rect>,
    pub candidates: Vec<Rect>,
    pub nearest: Vec<Rect>,
    /// Files in the trace's folder.
    pub read: Option<String>,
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
    /// The operations that are under way and may act, oldest first.
    pub acting: Mutex<Vec<Arc<str>>>,
    /// For each caller, the named steps that it is in.
    pub named_steps: Mutex<HashMap<Option<String>, Vec<String>>>,
    keeps_values: bool,
    last_number: AtomicU64,
}

impl Activity {
    pub async fn start(options: &ConnectOptions) -> Result<Arc<Self>> {
        let trace = match options.trace.clone() {
            Some(folder) => Some(Trace::open(folder, options.trace_screens).await?),
            None if options.trace_screens || options.trace_values => {
                return Err(Error::invalid("trace_screens and trace_values need a folder in trace"));
            }
            None => None,
        };
        let redactor = Redactor::new(options);
        let recent = watch::Sender::default();
        Ok(Arc::new(Self {
            redactor,
            trace,
            recent,
            has_viewer: false.into(),
            acting: Mutex::default(),
            named_steps: Mutex::default(),
            keeps_values: options.trace_values,
            last_number: 0.into(),
        }))
    }

    pub fn begin_request(self: &Arc<Self>, request: Request, actor: Option<&str>) -> OpenStep {
        let metadata = request.metadata;
        let mut open = self.begin_named(&metadata.name_in(request.group), metadata.effect(), actor);
        open.has_locator = request.group.is_some();
        open.is_polling = metadata.is_polling;
        if self.keeps_values && !metadata.private.is_empty() {
            open.plain_parameters = Some(shown::redacted_and_cut(&self.redactor, shown::parameters(&request, true)));
        }
        open.step.parameters = shown::redacted_and_cut(&self.redactor, shown::parameters(&request, false));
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
            within: self.named_steps.lock().get(&actor.map(String::from)).cloned().unwrap_or_default(),
            source: None,
            parameters: json!({}),
            outcome: "cancelled",
            error: None,
            remark: None,
            log: Vec::new(),
            delivery: Value::Null,
            method: Value::Null,
            typing: Value::Null,
            result: Value::Null,
            points: Vec::new(),
            found: Vec::new(),
            candidates: Vec::new(),
            nearest: Vec::new(),
            read: None,
            before: None,
            after: None,
            capture: None,
        };
        let label = Arc::<str>::from(match &step.actor {
            Some(actor) => format!("{operation} of {actor}"),
            None => operation.to_owned(),
        });
        if effect == Effect::Changes {
            self.acting.lock().push(label.clone());
        }
        OpenStep {
            activity: self.clone(),
            step,
            label,
            started: Instant::now(),
            first_frame: None,
            notes: Arc::default(),
            plain_parameters: None,
            has_locator: false,
            is_polling: false,
        }
    }
}

impl Part for Arc<Activity> {}

impl Observer for Activity {
    fn is_active(&self) -> bool {
        self.trace.is_some() || self.has_viewer.load(Ordering::Relaxed)
    }

    fn begin(self: Arc<Self>, request: Request, session: &Session) -> Box<dyn StepRecord> {
        let mut open = self.begin_request(request, session.actor());
        open.step.source = session.source().map(|source| shown::cut(self.redactor.text(source)));
        if open.step.effect == Effect::Changes && self.trace.as_ref().is_some_and(Trace::keeps_screens) {
            open.first_frame = session.frame().ok();
        }
        Box::new(open)
    }
}

/// A step that is under way. Dropping it records it.
pub(crate) struct OpenStep {
    activity: Arc<Activity>,
    step: Step,
    /// Its entry among those that are acting.
    label: Arc<str>,
    started: Instant,
    first_frame: Option<Frame>,
    notes: Arc<Mutex<Notes>>,
    /// The parameters with their typed texts, if the trace keeps values.
    plain_parameters: Option<Value>,
    has_locator: bool,
    is_polling: bool,
}

impl StepRecord for OpenStep {
    fn notebook(&self) -> Notebook {
        Notebook::new(self.notes.clone())
    }

    fn wants_result(&self) -> bool {
        self.activity.keeps_values || self.has_locator || self.step.effect == Effect::Changes
    }

    fn finish<'a>(&'a mut self, session: &'a Session, outcome: Outcome<'a>) -> BoxFuture<'a, ()> {
        Box::pin(async move {
            let is_trouble = self.conclude(outcome.as_ref().err().copied());
            let error = outcome.as_ref().err().copied();
            if let Ok(result) = outcome {
                self.note_result(result);
            }
            self.keep_pictures(session, error, is_trouble).await;
        })
    }
}

impl OpenStep {
    /// Notes the outcome, and gives whether the trace should capture the screen for it.
    pub fn conclude(&mut self, error: Option<&Error>) -> bool {
        let redactor = &self.activity.redactor;
        let notes = self.notes.lock();
        self.step.seconds = self.started.elapsed().as_secs_f64();
        self.step.outcome = error.map_or("ok", |error| error.code().as_str());
        self.step.remark = notes.remark.as_ref().map(|remark| redactor.text(remark));
        if let Some(error) = error {
            let told = json!({ "message": error.message(), "hint": error.hint(), "delivery": error.delivery() });
            self.step.error = Some(shown::redacted_and_cut(redactor, told));
            let boxes_of = |name: &str| error.details().get(name).map(shown::boxes).unwrap_or_default();
            self.step.found = boxes_of("element");
            self.step.candidates = boxes_of("candidates");
            self.step.nearest = boxes_of("nearest");
        }
        (error.is_some() && !self.is_polling) || notes.is_trouble
    }

    fn note_result(&mut self, mut result: Value) {
        self.step.delivery = result.get("delivery").cloned().unwrap_or_default();
        self.step.method = result.get("method").cloned().unwrap_or_default();
        if self.has_locator {
            self.step.found = shown::boxes(result.get("target").unwrap_or(&result));
        }
        if self.activity.keeps_values {
            if let Some(plain) = self.plain_parameters.take().filter(|_| !shown::may_be_of_a_password(&result)) {
                self.step.parameters = plain;
            }
            self.activity.redactor.readings(&mut result);
            self.step.result = shown::result(&self.activity.redactor, result);
        }
    }

    async fn keep_pictures(&mut self, session: &Session, error: Option<&Error>, is_trouble: bool) {
        let activity = self.activity.clone();
        let Some(trace) = activity.trace.as_ref().filter(|trace| is_trouble || trace.keeps_screens()) else { return };
        let (acted_on, reading) = {
            let mut notes = self.notes.lock();
            (notes.acted_on.take(), notes.reading.take())
        };
        let (read_frame, read) = reading.map(|reading| (reading.frame, (reading.describe)())).unzip();
        let read = read.map(|mut lines| {
            activity.redactor.readings(&mut lines);
            json!({ "lines": lines })
        });
        if trace.keeps_screens() {
            let looked_at = self.first_frame.take().or_else(|| session.frame().ok().filter(|_| self.has_locator));
            if let Some(frame) = acted_on.or(read_frame).or(looked_at) {
                self.step.before = trace.keep_screen(frame).await;
            }
            if let Some(read) = &read {
                self.step.read = trace.keep_reading(read).await;
            }
            if self.step.effect == Effect::Changes {
                self.step.after = trace.keep_reaction(session).await;
            }
        }
        if is_trouble {
            let error = error.map(|error| shown::redacted_and_cut(&activity.redactor, json!(error)));
            let mut facts = json!({ "step": self.step, "error": error, "read": read });
            activity.redactor.readings(&mut facts);
            self.step.capture = trace.capture(session, &self.step, facts).await;
        }
    }
}

impl Drop for OpenStep {
    fn drop(&mut self) {
        let Self { activity, step, .. } = self;
        activity.acting.lock().retain(|label| !Arc::ptr_eq(label, &self.label));
        let notes = std::mem::take(&mut *self.notes.lock());
        step.points = notes.points;
        step.typing = json!(notes.typing);
        step.log = notes.logs.iter().flat_map(Progress::lines).map(|line| activity.redactor.message(&line)).collect();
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
