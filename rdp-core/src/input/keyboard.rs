//! Gestures made of named keys.

use std::time::Duration;

use super::Shortcut;
use super::event::{Control, Event, holding};
use super::gesture::Gesture;
use super::keys::{Scancode, characters_in, may_move_the_focus, parse_chord};
use crate::{Error, ErrorCode, Result};

const MAX_SEQUENCE_CHORDS: usize = 10_000;

impl Gesture {
    /// Presses and releases each chord, such as `ctrl+s`, holding it for `hold` and waiting `interval` before the next.
    /// An unknown key anywhere means that nothing is pressed.
    pub async fn press(&mut self, chords: &[impl AsRef<str>], hold: Duration, interval: Duration) -> Result<()> {
        Error::check_limit("the number of chords", chords.len(), MAX_SEQUENCE_CHORDS)?;
        if chords.is_empty() {
            return Err(Error::invalid("there is no key to press"));
        }
        self.check_layout_of_chords(chords).await?;
        let moves_the_focus = chords.iter().any(|chord| may_move_the_focus(chord.as_ref()));
        let chords = chords.iter().map(|chord| self.tap(chord.as_ref())).collect::<Result<Vec<_>>>()?;
        let count = chords.len() as u32;
        let pauses = hold * count + interval * (count - 1);
        self.check_fits(pauses, 1)?;

        if moves_the_focus {
            let mut state = self.connection.shared.state();
            state.last_shortcut = Some(Shortcut::after(&state, pauses, count > 1));
        }
        let mut events = self.first_synchronization();
        for (index, chord) in chords.iter().enumerate() {
            let (down, up) = chord.split_at(chord.len() / 2);
            if index > 0 {
                self.pause_after(&mut events, interval).await?;
            }
            events.extend(down);
            self.pause_after(&mut events, hold).await?;
            events.extend(up);
        }
        self.send_confirmed(&events).await
    }

    /// Sends the pending events and waits. If there is no pause, they stay pending, to go out with what follows.
    async fn pause_after(&mut self, pending: &mut Vec<Event>, pause: Duration) -> Result<()> {
        if pause.is_zero() {
            return Ok(());
        }
        self.send(&std::mem::take(pending)).await?;
        self.pause(pause).await
    }

    /// Makes sure of the layout, as far as that can be known, if a chord names a key by its character.
    async fn check_layout_of_chords(&self, chords: &[impl AsRef<str>]) -> Result<()> {
        let characters = chords.iter().flat_map(|chord| characters_in(chord.as_ref())).collect::<Vec<_>>();
        if characters.is_empty() {
            return Ok(());
        }
        self.follow_keymap().await;
        let keyboard = self.connection.keyboard.lock();
        let strokes = characters.into_iter().filter_map(|character| keyboard.layout.strokes(character));
        keyboard.check_unaffected(&strokes.flatten().copied().collect::<Vec<_>>())
    }

    /// Fails as pressing would if the chord names an unknown key.
    pub fn check_chord(&self, chord: &str) -> Result<()> {
        self.tap(chord).map(drop)
    }

    /// Presses a key or chord and leaves it down.
    pub async fn key_down(mut self, chord: &str) -> Result<()> {
        self.check_layout_of_chords(&[chord]).await?;
        let mut events = self.first_synchronization();
        events.extend(self.keys_of(chord)?.into_iter().map(Control::Key).map(Event::Down));
        self.send_confirmed(&events).await?;
        self.keep_held();
        Ok(())
    }

    /// Releases a key or chord.
    pub async fn key_up(mut self, chord: &str) -> Result<()> {
        let keys = parse_chord(chord, self.layout())?;
        let releases = keys.into_iter().rev().map(Control::Key).map(Event::Up).collect::<Vec<_>>();
        self.send_confirmed(&releases).await
    }

    /// The keys of a chord, if the server takes them all.
    fn keys_of(&self, chord: &str) -> Result<Vec<Scancode>> {
        let keys = parse_chord(chord, self.layout())?;
        if keys.iter().any(|key| self.connection.server.drops_key(*key)) {
            return Err(Error::new(ErrorCode::Unsupported, format!("this server drops a key of the chord {chord:?}")));
        }
        Ok(keys)
    }

    /// The events of one chord. Modifiers that the caller holds stay down.
    pub(super) fn tap(&self, chord: &str) -> Result<Vec<Event>> {
        let mut keys = self.keys_of(chord)?;
        let held = self.devices().held;
        let last = keys.last().copied();
        keys.retain(|key| Some(*key) == last || !held.contains(&Control::Key(*key)));
        Ok(holding(&keys, []))
    }

    /// The named keys that are not down yet.
    pub(super) fn modifiers(&self, names: &[String]) -> Result<Vec<Scancode>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let mut keys = parse_chord(&names.join("+"), self.layout())?;
        let held = self.devices().held;
        keys.retain(|key| !held.contains(&Control::Key(*key)));
        Ok(keys)
    }

    /// A session may inherit Caps Lock from whoever used the desktop last. The lock keys are set just before the first
    /// key, so that a session which only looks at the desktop leaves them alone.
    fn first_synchronization(&self) -> Vec<Event> {
        if self.devices().is_synchronized { Vec::new() } else { vec![Event::Synchronize] }
    }
}
