//! What an operation says about itself while it runs, for its step in the trace.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use super::Progress;
use crate::session::Session;
use crate::{Frame, Point, Rect, TypingMethod};

const MAX_POINTS: usize = 64;
const MAX_LOGS: usize = 16;

tokio::task_local! {
    /// It is set while a traced operation runs. Operations that this one calls are part of its step.
    static CURRENT: Notebook;
}

#[derive(Default)]
pub(crate) struct Notes {
    pub points: Vec<Point>,
    pub remark: Option<String>,
    pub is_trouble: bool,
    /// The screen at the moment of acting, which may be long after the call began.
    pub acted_on: Option<Frame>,
    /// What OCR read last before that moment.
    pub reading: Option<Reading>,
    pub typing: Option<TypingMethod>,
    pub logs: Vec<Progress>,
    has_sent_input: bool,
}

pub(crate) struct Reading {
    pub frame: Frame,
    pub region: Rect,
    /// Gives the lines as JSON. Most readings are replaced before anyone asks.
    pub describe: Box<dyn Fn() -> Value + Send>,
}

/// Where an operation writes its notes. If nobody traces it, they go nowhere.
#[derive(Clone, Default)]
pub(crate) struct Notebook(Option<Arc<Mutex<Notes>>>);

impl Notebook {
    pub fn new(notes: Arc<Mutex<Notes>>) -> Self {
        Self(Some(notes))
    }

    pub fn current() -> Self {
        CURRENT.try_with(Self::clone).unwrap_or_default()
    }

    pub fn is_kept(&self) -> bool {
        self.0.is_some()
    }

    /// Runs work with this as the current one.
    pub async fn during<T>(self, work: impl Future<Output = T>) -> T {
        CURRENT.scope(self, work).await
    }

    fn notes(&self) -> Option<MutexGuard<'_, Notes>> {
        self.0.as_ref().map(|notes| notes.lock())
    }

    pub fn note_point(&self, point: Point) {
        let Some(mut notes) = self.notes() else { return };
        if notes.points.len() < MAX_POINTS && notes.points.last() != Some(&point) {
            notes.points.push(point);
        }
    }

    pub fn note_input(&self, screen: Frame) {
        if let Some(mut notes) = self.notes().filter(|notes| !notes.has_sent_input) {
            notes.acted_on = Some(screen);
            notes.has_sent_input = true;
        }
    }

    /// The agent is about to be asked to act. If it refuses, a later attempt takes this one's place.
    pub fn note_attempt(&self, session: &Session) {
        if !self.is_kept() {
            return;
        }
        let screen = session.connection().frame().ok();
        if let Some(mut notes) = self.notes().filter(|notes| !notes.has_sent_input) {
            notes.acted_on = screen;
        }
    }

    pub fn note_reading(&self, reading: impl FnOnce() -> Reading) {
        let Some(mut notes) = self.notes().filter(|notes| !notes.has_sent_input) else { return };
        let new = reading();
        let is_a_part =
            |old: &Reading| old.frame.seq() == new.frame.seq() && old.region.union(new.region) == old.region;
        if !notes.reading.as_ref().is_some_and(is_a_part) {
            notes.reading = Some(new);
        }
    }

    pub fn note_typing(&self, method: TypingMethod) {
        if let Some(mut notes) = self.notes() {
            notes.typing = Some(method);
        }
    }

    /// Has this log shown with the step.
    pub fn follow(&self, progress: &Progress) {
        let Some(mut notes) = self.notes() else { return };
        if notes.logs.len() == MAX_LOGS {
            notes.logs.remove(0);
        }
        notes.logs.push(progress.clone());
    }

    /// With `is_trouble`, the trace captures the screen as for an error.
    pub fn remark(&self, remark: String, is_trouble: bool) {
        if let Some(mut notes) = self.notes() {
            notes.remark = Some(remark);
            notes.is_trouble = is_trouble;
        }
    }
}
