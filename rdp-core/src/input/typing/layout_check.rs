//! Noticing that the desktop's layout or Caps Lock is not what keys were chosen by.
//!
//! No server tells either. So the text that appears is compared with what the same keys give under every other layout.
//! Only a better match is evidence: a text that the program hides or reformats matches none, and is no error.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::assistant::Assistant;
use super::ink::{self, Change};
use super::rivals::{Alternative, Rival, judge};
use crate::input::event::holding;
use crate::input::gesture::Gesture;
use crate::input::keys::Scancode;
use crate::input::layout::{Layout, LayoutName, Stroke};
use crate::{Connection, Deadline, Error, ErrorCode, Frame, Result};

/// How long a still screen is watched for the text, and for more of it once it has begun to appear.
const FIRST_PATIENCE: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_millis(400);
const WAITS_PER_LAG: u32 = 3;
const DRAWING: Duration = Duration::from_millis(10);
/// A screen that keeps moving is read for no longer than this.
const LIMIT: Duration = Duration::from_secs(5);
/// The time of so many readings does not count against that. On a busy machine the first can take all of it.
const FREE_READINGS: u32 = 3;
/// After so many checks in a row that showed nothing, a call stops checking, and the session stops being patient.
const MAX_BLIND_CHECKS: u32 = 3;
/// Only the end of a long text is sure to be in view.
const MAX_COMPARED_STROKES: usize = 100;
/// Of a long pasted text, this much is context enough for the keys before it.
const MAX_CONTEXT_CHARACTERS: usize = 40;

/// What a connection believes about the remote keyboard.
pub(crate) struct Keyboard {
    pub layout: &'static Layout,
    /// A layout that the screen has shown instead, and that no later check has ruled out.
    suspect: Option<&'static Layout>,
    /// What a check has shown not to be the case, at the time.
    ruled_out: Vec<Alternative>,
    /// How many more checks get the long patience.
    patient_checks: u32,
    caps_lock: CapsLock,
}

/// What has come of seeing text with its case inverted.
#[derive(Clone, Copy, PartialEq)]
enum CapsLock {
    Untouched,
    Toggled,
    /// Toggling did not help, so it is a program that changes the case.
    Blameless,
}

impl Keyboard {
    pub fn new(layout: &'static Layout) -> Self {
        Self {
            layout,
            suspect: None,
            ruled_out: Vec::new(),
            patient_checks: MAX_BLIND_CHECKS,
            caps_lock: CapsLock::Untouched,
        }
    }

    pub(super) fn adopt(&mut self, layout: &'static Layout) {
        self.layout = layout;
        self.suspect = None;
    }

    /// Fails if the strokes, whose effect will not be checked, give something else on the suspected layout.
    pub(in crate::input) fn check_unaffected(&self, strokes: &[Stroke]) -> Result<()> {
        match self.suspect {
            Some(suspect) if suspect.text_of(strokes) != self.layout.text_of(strokes) => {
                Err(wrong_layout(self.layout, &[suspect], "earlier text appeared"))
            }
            _ => Ok(()),
        }
    }
}

/// One call's checks. They end once no alternative is left that would change its text.
pub(super) struct LayoutCheck {
    connection: Arc<Connection>,
    assistant: Arc<dyn Assistant>,
    layout: &'static Layout,
    alternatives: Vec<Alternative>,
    blind_checks: u32,
    is_secret: bool,
}

impl LayoutCheck {
    /// `None` if there is nothing to check with, or no need to.
    pub fn new(gesture: &Gesture, is_layout_known: bool, is_secret: bool) -> Option<Self> {
        let connection = gesture.connection.clone();
        if is_layout_known || !connection.options().check_layout {
            return None;
        }
        let layout = gesture.layout();
        let others = LayoutName::all().filter(|name| *name != layout.name);
        let others = others.map(|name| Alternative::Layout(Layout::load(name, connection.server.is_windows())));
        // A secret is typed in a way that Caps Lock does not affect.
        let caps_lock = (!connection.server.honours_lock_keys() && !is_secret).then_some(Alternative::CapsLock);
        let alternatives = caps_lock.into_iter().chain(others).collect();
        let assistant = gesture.assistant.clone()?;
        Some(Self { connection, assistant, layout, alternatives, blind_checks: 0, is_secret })
    }

    /// Whether these strokes are to be checked. Fails for a secret that would probably be wrong, since it may not show.
    pub fn is_needed_for(&self, strokes: &[Stroke]) -> Result<bool> {
        if self.is_secret || self.blind_checks >= MAX_BLIND_CHECKS {
            self.connection.keyboard.lock().check_unaffected(strokes)?;
        }
        Ok(self.blind_checks < MAX_BLIND_CHECKS && self.rivals(strokes, "").next().is_some())
    }

    fn rivals(&self, strokes: &[Stroke], pasted: &str) -> impl Iterator<Item = Rival> {
        let strokes = &strokes[strokes.len().saturating_sub(MAX_COMPARED_STROKES)..];
        let context = pasted.chars().take(MAX_CONTEXT_CHARACTERS).collect::<String>();
        let intended = self.layout.text_of(strokes);
        let ruled_out = self.connection.keyboard.lock().ruled_out.clone();
        self.alternatives.iter().filter_map(move |alternative| {
            Rival::new(*alternative, strokes, &intended, &context, ruled_out.contains(alternative))
        })
    }

    /// Reads what has appeared since `before`, until it is clear what the keys gave or nothing more comes.
    pub async fn run(&mut self, gesture: &mut Gesture, before: &Frame, strokes: &[Stroke], pasted: &str) -> Result<()> {
        // The keys that follow need some of the call's time.
        let at_most = gesture.deadline.halfway();
        let mut deadline = at_most.within(LIMIT);
        if self.rivals(strokes, pasted).next().is_none() {
            return self.connection.keyboard.lock().check_unaffected(strokes);
        }
        let is_patient = {
            let keyboard = self.connection.keyboard.lock();
            // A secret seldom shows, so it is waited for only while nothing is known of the layout.
            keyboard.patient_checks > 0 && (!self.is_secret || keyboard.ruled_out.is_empty())
        };
        let patience = if is_patient { FIRST_PATIENCE } else { PATIENCE };
        // Working them out takes a core from a server on the same machine, so that waits until there is text to judge.
        let mut rivals = None::<Vec<Rival>>;
        let mut has_seen_text = false;
        let mut last = before.clone();
        let mut suspects = Vec::new();
        let mut readings = 0;
        let earlier = self.layout.text_of(&strokes[..strokes.len().saturating_sub(MAX_COMPARED_STROKES)]);
        while rivals.as_ref().is_none_or(|left| !left.is_empty()) && !deadline.has_passed() {
            // The text gets longer to appear before weak evidence counts against it.
            let wait = if !suspects.is_empty() {
                FIRST_PATIENCE
            } else if has_seen_text {
                PATIENCE
            } else {
                patience
            };
            if !self.await_ink(&last, deadline.within(wait), at_most).await? {
                break;
            }
            let reading_began = Instant::now();
            // A reading is costly, so it waits for a pause in the drawing.
            ink::await_quiet(&self.connection, DRAWING, deadline.within(DRAWING * 4)).await?;
            last = ink::since(&self.connection, before)?;
            let regions = Change { before, after: &last }.ink();
            let Some(reading) = self.assistant.read(last.clone(), regions, gesture.deadline.halfway()).await else {
                if !suspects.is_empty() {
                    break;
                }
                self.blind_checks = MAX_BLIND_CHECKS;
                return self.connection.keyboard.lock().check_unaffected(strokes);
            };
            readings += 1;
            if readings <= FREE_READINGS {
                let time_left = deadline.postponed(reading_began.elapsed()).remaining();
                deadline = at_most.within(time_left.max(PATIENCE));
            }
            let rivals = rivals.get_or_insert_with(|| self.rivals(strokes, pasted).collect());
            let verdict = judge(rivals, &earlier, &(self.layout.text_of(strokes) + pasted), &reading);
            if !verdict.winners.is_empty() {
                if !self.were_ruled_out(&verdict.winners) {
                    return self.report(gesture, &verdict.winners, strokes).await;
                }
                // Rows that have scrolled can fit by chance while a busy program has not drawn the text yet.
                suspects = verdict.winners;
                continue;
            }
            suspects.retain(|suspect| !verdict.losers.contains(suspect));
            has_seen_text |= verdict.shows_expected;
            self.rule_out(&verdict.losers);
            rivals.retain(|rival| !verdict.losers.contains(&rival.alternative));
        }
        if !suspects.is_empty() {
            return self.report(gesture, &suspects, strokes).await;
        }

        let mut keyboard = self.connection.keyboard.lock();
        // A program that was quick the last time may be slow the next, so success earns the long patience back.
        keyboard.patient_checks =
            if has_seen_text { MAX_BLIND_CHECKS } else { keyboard.patient_checks.saturating_sub(1) };
        let is_undecided = rivals.is_none_or(|left| !left.is_empty());
        if is_undecided {
            self.blind_checks += 1;
        }
        keyboard.check_unaffected(strokes)
    }

    /// Whether more ink has come. A still screen says nothing while the server is behind, so that is waited for too.
    async fn await_ink(&self, last: &Frame, wait: Deadline, at_most: Deadline) -> Result<bool> {
        if ink::await_ink(&self.connection, last, wait).await?.is_some() {
            return Ok(true);
        }
        self.connection.catch_up(at_most).await;
        // A server that answers late is busy, and so is the program behind it.
        let lag = self.connection.shared.state().receipts.lag;
        Ok(ink::await_ink(&self.connection, last, at_most.within(lag * WAITS_PER_LAG)).await?.is_some())
    }

    fn were_ruled_out(&self, alternatives: &[Alternative]) -> bool {
        let keyboard = self.connection.keyboard.lock();
        alternatives.iter().all(|alternative| keyboard.ruled_out.contains(alternative))
    }

    fn rule_out(&mut self, losers: &[Alternative]) {
        self.alternatives.retain(|alternative| !losers.contains(alternative));
        let mut keyboard = self.connection.keyboard.lock();
        keyboard.ruled_out.retain(|known| !losers.contains(known));
        keyboard.ruled_out.extend(losers);
        keyboard.suspect.take_if(|suspect| losers.contains(&Alternative::Layout(suspect)));
        if losers.contains(&Alternative::CapsLock) && keyboard.caps_lock == CapsLock::Toggled {
            keyboard.caps_lock = CapsLock::Untouched;
        }
    }

    async fn report(&mut self, gesture: &mut Gesture, winners: &[Alternative], strokes: &[Stroke]) -> Result<()> {
        let layouts = winners.iter().filter_map(|winner| match winner {
            Alternative::Layout(layout) => Some(*layout),
            Alternative::CapsLock => None,
        });
        let layouts = layouts.collect::<Vec<_>>();
        let Some(likeliest) = layouts.first() else { return self.correct_caps_lock(gesture, strokes).await };
        self.connection.keyboard.lock().suspect = Some(likeliest);
        let error = wrong_layout(self.layout, &layouts, "the text appeared");
        Err(if self.is_secret { error } else { error.with_detail("shown", likeliest.text_of(strokes)) })
    }

    /// A field that turns everything into capitals looks like Caps Lock, until toggling it has made no difference.
    async fn correct_caps_lock(&mut self, gesture: &mut Gesture, strokes: &[Stroke]) -> Result<()> {
        let text = self.layout.text_of(strokes);
        let has_one_case = !text.contains(char::is_uppercase) || !text.contains(char::is_lowercase);
        let before = self.connection.keyboard.lock().caps_lock;
        self.alternatives.retain(|alternative| *alternative != Alternative::CapsLock);
        if has_one_case && before == CapsLock::Blameless {
            return Ok(());
        }
        gesture.send_confirmed(&holding(&[Scancode::CAPS_LOCK], [])).await?;
        // The key has brought the desktop to the state that we had assumed all along.
        self.connection.shared.state().devices.forget_caps_lock();
        let is_the_programs_doing = has_one_case && before == CapsLock::Toggled;
        self.connection.keyboard.lock().caps_lock =
            if is_the_programs_doing { CapsLock::Blameless } else { CapsLock::Toggled };
        if is_the_programs_doing {
            return Ok(());
        }
        Err(Error::new(ErrorCode::KeyboardMismatch, "the text appeared with its case inverted, as Caps Lock was on")
            .with_hint("Caps Lock has been turned off. Clear the field, and type the text again")
            .with_detail("caps_lock", true))
    }
}

fn wrong_layout(assumed: &Layout, found: &[&Layout], what: &str) -> Error {
    let names = found.iter().map(|layout| layout.name.as_str()).collect::<Vec<_>>();
    let assumed = assumed.name.as_str();
    let likeliest = names[0];
    let message = format!("{what} as under the keyboard layout {likeliest}, and this session assumes {assumed}");
    Error::new(ErrorCode::KeyboardMismatch, message)
        .with_hint("Connect with the desktop's keyboard_layout, or start the agent, which follows it")
        .with_detail("layouts", names)
}
