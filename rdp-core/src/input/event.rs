//! Input events, their encoding, and what they leave held down.

use std::time::Duration;

use ironrdp_pdu::input::fast_path::{FastPathInput, FastPathInputEvent, KeyboardFlags, SynchronizeFlags};
use ironrdp_pdu::input::mouse::{MousePdu, PointerFlags};
use ironrdp_pdu::input::mouse_x::{MouseXPdu, PointerXFlags};
use tokio::time::Instant;

use super::keys::{EXTENDED_PREFIX, PAUSE_PREFIX, Scancode};
use super::layout::Stroke;
use super::slow_path::SlowPath;
use crate::connect::ServerTraits;
use crate::{Button, Direction, Point, ServerKind};

/// The most events whose count fits the header of a fast-path PDU ([MS-RDPBCGR] 2.2.8.1.2).
const EVENTS_PER_PDU: usize = 15;
/// A release that was written this long before the server was last heard has arrived.
const RELEASE_ARRIVES_WITHIN: Duration = Duration::from_secs(10);

/// Something that stays down until released.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Control {
    Key(Scancode),
    Button(Button),
}

#[derive(Clone, Copy)]
pub(crate) enum Event {
    Down(Control),
    Up(Control),
    /// One UTF-16 unit, pressed and released.
    Unicode(u16),
    Move(Point),
    /// One notch, with the rotation that the server takes for that.
    Wheel(Direction, i16),
    /// Tells the server the state of the lock keys. It also lifts every key ([MS-RDPBCGR] 3.3.5.8.2.2).
    Synchronize,
}

impl Event {
    pub fn is_enter(&self) -> bool {
        matches!(self, Self::Down(Control::Key(Scancode::ENTER)))
    }
}

/// Presses the keys in order around `inner`, and releases them in reverse.
pub(crate) fn holding(keys: &[Scancode], inner: impl IntoIterator<Item = Event>) -> Vec<Event> {
    let controls = || keys.iter().map(|key| Control::Key(*key));
    controls().map(Event::Down).chain(inner).chain(controls().rev().map(Event::Up)).collect()
}

/// Presses and releases each stroke in turn.
pub(crate) fn tapping(strokes: &[Stroke]) -> Vec<Event> {
    strokes.iter().flat_map(|stroke| holding(&stroke.keys(), [])).collect()
}

/// The keyboard and mouse as the events sent so far have left them.
#[derive(Clone, Debug)]
pub(crate) struct Devices {
    pub held: Vec<Control>,
    pub position: Option<Point>,
    pub locks: SynchronizeFlags,
    pub is_synchronized: bool,
    /// Set for a server without fast-path input.
    pub slow_path: Option<SlowPath>,
    /// The time of each control's last release, if a broken connection could lose the release but not the press.
    released: Vec<(Control, Instant)>,
}

impl Default for Devices {
    fn default() -> Self {
        Self {
            held: Vec::new(),
            position: None,
            locks: SynchronizeFlags::NUM_LOCK,
            is_synchronized: false,
            slow_path: None,
            released: Vec::new(),
        }
    }
}

impl Devices {
    /// The events that release what is held, except for `kept`.
    pub fn releases(&self, kept: &[Control]) -> Vec<Event> {
        let released = self.held.iter().rev().filter(|control| !kept.contains(control));
        released.copied().map(Event::Up).collect()
    }

    pub fn forget_caps_lock(&mut self) {
        self.locks.remove(SynchronizeFlags::CAPS_LOCK);
    }

    /// The PDUs that release whatever any earlier client may have left down.
    pub fn release_everything(&mut self, server: ServerTraits) -> Vec<u8> {
        let events = match server.kind {
            // Here a release reaches programs even without a press, and that of the right button opens a menu.
            ServerKind::Windows => vec![Event::Synchronize, Event::Up(Control::Button(Button::Left))],
            // X11 and Wayland pass on only the release of what is down, and lift no key for a synchronization.
            _ => {
                let mut buttons = vec![Button::Left, Button::Middle, Button::Right];
                if server.has_side_buttons {
                    buttons.extend([Button::Back, Button::Forward]);
                }
                let controls = buttons.into_iter().map(Control::Button).chain(Scancode::all().map(Control::Key));
                controls.map(Event::Up).collect()
            }
        };
        let pdus = self.encode(&events);
        self.released.clear();
        pdus
    }

    /// The events that release what may still be down on the remote side after the connection has broken.
    pub fn take_doubtful_releases(&mut self, heard_at: Option<Instant>) -> Vec<Event> {
        let mut controls = Vec::new();
        for (control, released_at) in self.released.drain(..) {
            let may_be_lost = heard_at.is_none_or(|heard_at| heard_at < released_at + RELEASE_ARRIVES_WITHIN);
            if may_be_lost && !self.held.contains(&control) {
                controls.push(control);
            }
        }
        controls.extend_from_slice(&self.held);
        // Buttons go first, so that a drag ends with the modifiers that it began with.
        controls.sort_by_key(|control| matches!(control, Control::Key(_)));
        controls.into_iter().map(Event::Up).collect()
    }

    /// Applies the events, and returns them as PDUs.
    pub fn encode(&mut self, events: &[Event]) -> Vec<u8> {
        self.note_releases(events);
        let mut encoded = Vec::with_capacity(events.len());
        for event in events {
            self.apply(*event, &mut encoded);
        }
        let pdu = |events: &[FastPathInputEvent]| {
            if let Some(slow_path) = self.slow_path {
                return slow_path.encode(events);
            }
            let input = FastPathInput::new(events.to_vec()).expect("a chunk has 1 to 15 events");
            ironrdp_core::encode_vec(&input).expect("input events have a fixed size")
        };
        encoded.chunks(EVENTS_PER_PDU).flat_map(pdu).collect()
    }

    /// Remembers the releases that may have to be repeated after a reconnect. That of a click is left out: a click is
    /// one PDU, and releasing its button again could open a context menu. Releasing a key again does nothing.
    fn note_releases(&mut self, events: &[Event]) {
        for (index, event) in events.iter().enumerate() {
            let Event::Up(control) = *event else { continue };
            let is_its_press = |event: &Event| matches!(event, Event::Down(down) if *down == control);
            let ends_a_click = matches!(control, Control::Button(_)) && events[..index].iter().any(is_its_press);
            if !ends_a_click {
                self.released.retain(|(other, _)| *other != control);
                self.released.push((control, Instant::now()));
            }
        }
    }

    fn apply(&mut self, event: Event, out: &mut Vec<FastPathInputEvent>) {
        match event {
            Event::Down(control) | Event::Up(control) => {
                let is_down = matches!(event, Event::Down(_));
                if !is_down {
                    self.held.retain(|held| *held != control);
                } else if !self.held.contains(&control) {
                    self.locks.toggle(lock_of(control));
                    self.held.push(control);
                }
                match control {
                    Control::Key(key) => encode_key(key, is_down, out),
                    Control::Button(button) => out.push(self.button(button, is_down)),
                }
            }
            Event::Unicode(unit) => {
                out.push(FastPathInputEvent::UnicodeKeyboardEvent(KeyboardFlags::empty(), unit));
                out.push(FastPathInputEvent::UnicodeKeyboardEvent(KeyboardFlags::RELEASE, unit));
            }
            Event::Move(point) => {
                self.position = Some(point);
                out.push(self.mouse(PointerFlags::MOVE, 0));
            }
            Event::Wheel(direction, rotation) => out.push(match direction {
                Direction::Up => self.mouse(PointerFlags::VERTICAL_WHEEL, rotation),
                Direction::Down => self.mouse(PointerFlags::VERTICAL_WHEEL, -rotation),
                Direction::Left => self.mouse(PointerFlags::HORIZONTAL_WHEEL, -rotation),
                Direction::Right => self.mouse(PointerFlags::HORIZONTAL_WHEEL, rotation),
            }),
            Event::Synchronize => {
                self.is_synchronized = true;
                out.push(FastPathInputEvent::SyncEvent(self.locks));
            }
        }
    }

    fn coordinates(&self) -> (u16, u16) {
        self.position.map_or((0, 0), |point| (point.x as u16, point.y as u16))
    }

    fn mouse(&self, flags: PointerFlags, rotation: i16) -> FastPathInputEvent {
        let (x_position, y_position) = self.coordinates();
        FastPathInputEvent::MouseEvent(MousePdu {
            flags,
            number_of_wheel_rotation_units: rotation,
            x_position,
            y_position,
        })
    }

    fn button(&self, button: Button, is_down: bool) -> FastPathInputEvent {
        let main = |flag| self.mouse(if is_down { flag | PointerFlags::DOWN } else { flag }, 0);
        let side = |flag| {
            let (x_position, y_position) = self.coordinates();
            let flags = if is_down { flag | PointerXFlags::DOWN } else { flag };
            FastPathInputEvent::MouseEventEx(MouseXPdu { flags, x_position, y_position })
        };
        match button {
            Button::Left => main(PointerFlags::LEFT_BUTTON),
            Button::Right => main(PointerFlags::RIGHT_BUTTON),
            Button::Middle => main(PointerFlags::MIDDLE_BUTTON_OR_WHEEL),
            Button::Back => side(PointerXFlags::BUTTON1),
            Button::Forward => side(PointerXFlags::BUTTON2),
        }
    }
}

fn lock_of(control: Control) -> SynchronizeFlags {
    match control {
        Control::Key(Scancode::CAPS_LOCK) => SynchronizeFlags::CAPS_LOCK,
        Control::Key(Scancode::NUM_LOCK) => SynchronizeFlags::NUM_LOCK,
        Control::Key(Scancode::SCROLL_LOCK) => SynchronizeFlags::SCROLL_LOCK,
        _ => SynchronizeFlags::empty(),
    }
}

fn encode_key(key: Scancode, is_down: bool, out: &mut Vec<FastPathInputEvent>) {
    let [prefix, code] = key.0.to_be_bytes();
    let action = if is_down { KeyboardFlags::empty() } else { KeyboardFlags::RELEASE };
    let prefix = match prefix {
        EXTENDED_PREFIX => KeyboardFlags::EXTENDED,
        PAUSE_PREFIX => KeyboardFlags::EXTENDED1,
        _ => KeyboardFlags::empty(),
    };
    out.push(FastPathInputEvent::KeyboardEvent(action | prefix, code));
    if key == Scancode::PAUSE {
        // [MS-RDPBCGR] 2.2.8.1.2.2.1: Pause is a prefixed Ctrl followed by Num Lock.
        out.push(FastPathInputEvent::KeyboardEvent(action, Scancode::NUM_LOCK.0 as u8));
    }
}
