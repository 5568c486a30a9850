//! Keeping text from overtaking the key before it, which a program may act on late.

use std::time::Duration;

use tokio::time::Instant;

use super::{Typist, ink, paste};
use crate::Result;
use crate::input::event::Event;
use crate::input::gesture::Gesture;
use crate::state::State;

/// How long text waits for a program to react to the key before it.
const REACTION_LIMIT: Duration = Duration::from_secs(2);
/// What an Enter or a click has begun, such as loading a page, can go on unseen for this long.
const AFTERMATH: Duration = Duration::from_secs(3);

/// A shortcut that may move the focus, and that no text has waited for yet.
#[derive(Clone, Copy)]
pub(crate) struct Shortcut {
    pressed_at: Instant,
    /// The frame after which a change is its reaction. `None` if something else may change the screen too.
    still_since: Option<u64>,
}

impl Shortcut {
    /// For a shortcut that is about to be pressed, alone or in the company of other chords.
    pub fn after(state: &State, delay: Duration, has_company: bool) -> Self {
        let is_recent = |at: Instant| at.elapsed() < AFTERMATH;
        let changes = state.framebuffer.recent_changes(state.framebuffer.bounds());
        let is_program_at_work = has_company
            || state.last_command_at.is_some_and(is_recent)
            || state.last_shortcut.is_some_and(|earlier| is_recent(earlier.pressed_at))
            || changes.iter().any(|change| change.input_at.is_none() && is_recent(change.at));
        Self { pressed_at: Instant::now() + delay, still_since: (!is_program_at_work).then(|| state.framebuffer.seq()) }
    }
}

impl Gesture {
    /// Firefox offers a shortcut to the page first, and moves the focus only when that has declined it. Text that comes
    /// meanwhile goes to the page. So text waits for the reaction, or for the whole limit if that cannot be told.
    pub(super) async fn let_shortcut_land(&self) -> Result<()> {
        let connection = &self.connection;
        let Some(shortcut) = connection.shared.state().last_shortcut.take() else { return Ok(()) };
        let at_most = self.deadline.halfway().within(REACTION_LIMIT.saturating_sub(shortcut.pressed_at.elapsed()));
        if at_most.has_passed() || !connection.options().confirm_input {
            return Ok(());
        }
        let has_reacted = connection.shared.until(|state| {
            let screen = state.framebuffer.bounds();
            state.framebuffer.has_changed_since(shortcut.still_since?, screen).then_some(())
        });
        if at_most.limit("a reaction to the shortcut", has_reacted).await.is_ok() {
            ink::await_quiet(connection, paste::QUIET, at_most.within(paste::RESTLESS_LIMIT)).await?;
        }
        Ok(())
    }
}

impl Typist<'_> {
    /// LibreOffice on Linux puts Enter off until no key is waiting, so text that follows too soon lands before it. A
    /// program that draws has read its keys, so text waits for that. The fields share half of the time that is left.
    pub(super) async fn let_enter_land(&mut self, fields_left: usize) -> Result<()> {
        let connection = self.gesture.connection.clone();
        if connection.server.is_windows() || !connection.options().confirm_input {
            return Ok(());
        }
        if self.events.iter().any(Event::is_enter) {
            self.flush().await?;
        }
        let Some((pressed_at, seq)) = connection.shared.state().last_enter.take() else { return Ok(()) };
        let half_of_the_time = self.gesture.deadline.halfway().at().duration_since(Instant::now());
        let share = half_of_the_time.div_f64(fields_left as f64);
        let reaction_time_left = REACTION_LIMIT.saturating_sub(pressed_at.elapsed());
        let at_most = self.gesture.deadline.within(share.min(reaction_time_left));
        if !at_most.has_passed() && connection.wait_for_change(Some(seq), None, at_most).await.is_ok() {
            ink::await_quiet(&connection, paste::QUIET, at_most.within(paste::RESTLESS_LIMIT)).await?;
        }
        Ok(())
    }
}
