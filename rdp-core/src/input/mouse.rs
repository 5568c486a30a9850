//! Mouse gestures.

use std::time::Duration;

use super::event::{Control, Event, holding};
use super::gesture::Gesture;
use crate::connect::ServerKind;
use crate::{Button, Direction, Error, ErrorCode, Point, Result};

const MAX_CLICKS: u32 = 3;
/// Long enough for a busy window manager to pass a click on. Programs allow at least 200 ms for a double click.
const BETWEEN_CLICKS: Duration = Duration::from_millis(90);
const MAX_NOTCHES: u32 = 1000;
/// The rotation of one notch, which Windows calls `WHEEL_DELTA`.
const NOTCH: i16 = 120;
/// xrdp takes 120 for 1.2 notches. Programs would get six for five, and none for the first in a new direction.
const XRDP_NOTCH: i16 = 100;
const MAX_PATH_POINTS: usize = 10_000;
/// Programs start a drag only after seeing the pointer move with the button down, so a drag has at least this many moves.
const MIN_DRAG_MOVES: usize = 10;

impl Gesture {
    /// Moves the pointer.
    pub async fn move_to(&mut self, point: Point) -> Result<()> {
        self.send_confirmed(&[self.checked_move(Some(point), Button::Left)?]).await
    }

    /// Clicks one to three times, holding the `modifiers` keys. Without a point, clicks where the pointer is.
    pub async fn click(&mut self, at: Option<Point>, button: Button, count: u32, modifiers: &[String]) -> Result<()> {
        if !(1..=MAX_CLICKS).contains(&count) {
            return Err(Error::invalid(format!("a click count is 1 to {MAX_CLICKS}, not {count}")));
        }
        let control = self.unheld_button(button)?;
        let clicks = (0..count).flat_map(|_| [Event::Down(control), Event::Up(control)]);
        let keys = self.modifiers(modifiers)?;
        let movement = self.checked_move(at, button)?;
        let mut events = holding(&keys, [movement].into_iter().chain(clicks));
        if self.connection.server.lets_clicks_be_interrupted() {
            // X11 drops a release that the window manager passes on while the next click has the button down.
            for _ in 1..count {
                let release = events.iter().position(|event| matches!(event, Event::Up(_))).unwrap_or(0);
                let rest = events.split_off(release + 1);
                self.send(&events).await?;
                self.pause(BETWEEN_CLICKS).await?;
                events = rest;
            }
        }
        self.send_confirmed(&events).await
    }

    /// Presses a button and leaves it down.
    pub async fn button_down(mut self, at: Option<Point>, button: Button) -> Result<()> {
        let movement = self.checked_move(at, button)?;
        let control = self.unheld_button(button)?;
        self.send_confirmed(&[movement, Event::Down(control)]).await?;
        self.keep_held();
        Ok(())
    }

    /// Releases a button.
    pub async fn button_up(mut self, at: Option<Point>, button: Button) -> Result<()> {
        let movement = self.checked_move(at, button)?;
        self.send_confirmed(&[movement, Event::Up(Control::Button(button))]).await
    }

    /// Presses a button with the `modifiers` keys until the gesture ends, or else releases all that is down.
    pub async fn set_button(&mut self, at: Point, button: Button, is_down: bool, modifiers: &[String]) -> Result<()> {
        let mut events = vec![self.checked_move(Some(at), button)?];
        if is_down {
            for key in self.modifiers(modifiers)? {
                events.push(Event::Down(Control::Key(key)));
            }
            events.push(Event::Down(self.unheld_button(button)?));
        } else {
            events.extend(self.devices().releases(&[]));
        }
        self.send_confirmed(&events).await
    }

    /// Presses at the first point, moves through the others over `duration`, and releases at the last.
    pub async fn drag(
        &mut self,
        path: &[Point],
        button: Button,
        modifiers: &[String],
        duration: Duration,
    ) -> Result<()> {
        Error::check_limit("the number of points in a path", path.len(), MAX_PATH_POINTS)?;
        if path.len() < 2 {
            return Err(Error::invalid("a drag needs at least two points"));
        }
        let start = self.checked_move(Some(path[0]), button)?;
        for point in &path[1..] {
            self.checked_move(Some(*point), button)?;
        }
        self.check_fits(duration, 1)?;
        let control = self.unheld_button(button)?;
        let keys = self.modifiers(modifiers)?;
        let mut press = holding(&keys, [start, Event::Down(control), Event::Up(control)]);
        // The press is the modifiers, the move to the start, and the button going down.
        let release = press.split_off(keys.len() + 2);

        let moves = drag_steps(path);
        let pause = duration / (moves.len() as u32 + 1);

        self.send(&press).await?;
        for point in moves {
            self.pause(pause).await?;
            self.send(&[Event::Move(point)]).await?;
        }
        self.pause(pause).await?;
        self.send_confirmed(&release).await
    }

    /// Turns the wheel by whole notches with the pointer at a point.
    pub async fn scroll(&mut self, at: Point, direction: Direction, notches: u32, modifiers: &[String]) -> Result<()> {
        if !(1..=MAX_NOTCHES).contains(&notches) {
            return Err(Error::invalid(format!("a scroll amount is 1 to {MAX_NOTCHES}, not {notches}")));
        }
        if matches!(direction, Direction::Left | Direction::Right) && !self.connection.server.has_horizontal_wheel {
            return Err(Error::new(ErrorCode::Unsupported, "the server has no horizontal wheel")
                .with_hint("Most programs scroll sideways when shift is held during a scroll up or down"));
        }
        let rotation = if self.connection.server.kind == ServerKind::Xrdp { XRDP_NOTCH } else { NOTCH };
        let turns = (0..notches).map(|_| Event::Wheel(direction, rotation));
        let movement = self.checked_move(Some(at), Button::Middle)?;
        let keys = self.modifiers(modifiers)?;
        let events = holding(&keys, [movement].into_iter().chain(turns));
        self.send_confirmed(&events).await
    }

    /// The move to where `button` is to be used. Fails if the server lacks the button, or the point is off the screen.
    fn checked_move(&self, point: Option<Point>, button: Button) -> Result<Event> {
        if matches!(button, Button::Back | Button::Forward) && !self.connection.server.has_side_buttons {
            return Err(Error::new(ErrorCode::Unsupported, "the server has no back and forward buttons"));
        }
        let state = self.connection.shared.live()?;
        let screen = state.framebuffer.bounds();
        let monitors = self.connection.established.monitors().of(screen);
        let is_in_a_gap = |point: Point| !monitors.iter().any(|monitor| monitor.contains(point));
        match point.or(state.devices.position) {
            // The server would move the pointer onto a monitor, and click there.
            Some(point) if screen.contains(point) && is_in_a_gap(point) => {
                Err(Error::invalid(format!("({}, {}) is on none of the monitors", point.x, point.y)))
            }
            Some(point) if screen.contains(point) => Ok(Event::Move(point)),
            Some(Point { x, y }) => {
                Err(Error::invalid(format!("({x}, {y}) is off the {}x{} screen", screen.width, screen.height)))
            }
            None => Err(Error::invalid("the pointer has not been placed yet").with_hint("Give x and y")),
        }
    }

    /// Servers ignore a press of a button that is down, so the click would not happen.
    fn unheld_button(&self, button: Button) -> Result<Control> {
        let control = Control::Button(button);
        if self.devices().held.contains(&control) {
            return Err(Error::invalid("that button is already held down").with_hint("Release it first"));
        }
        Ok(control)
    }
}

/// The points that a drag moves to after its start. Each leg of the path is cut into the same number of steps.
fn drag_steps(path: &[Point]) -> Vec<Point> {
    let steps_per_leg = MIN_DRAG_MOVES.div_ceil(path.len() - 1) as i32;
    let mut points = Vec::new();
    for leg in path.windows(2) {
        let from = leg[0];
        let to = leg[1];
        for step in 1..=steps_per_leg {
            let x = from.x + (to.x - from.x) * step / steps_per_leg;
            let y = from.y + (to.y - from.y) * step / steps_per_leg;
            points.push(Point { x, y });
        }
    }
    points
}
