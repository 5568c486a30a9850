//! Mouse gestures.

use std::time::Duration;

use super::event::{Control, Event, holding};
use super::gesture::Gesture;
use crate::{Button, Direction, Error, ErrorCode, Point, Result};

const MAX_CLICKS: u32 = 3;
const MAX_NOTCHES: u32 = 1000;
const MAX_PATH_POINTS: usize = 10_000;
/// Programs start a drag only after seeing the pointer move with the button down, so a drag has at least this many moves.
const MIN_DRAG_MOVES: usize = 10;

impl Gesture {
    /// Moves the pointer.
    pub async fn move_to(&mut self, point: Point) -> Result<()> {
        self.send_confirmed(&[self.reach(Some(point), Button::Left)?]).await
    }

    /// Clicks one to three times, holding the `modifiers` keys. Without a point, clicks where the pointer is.
    pub async fn click(&mut self, at: Option<Point>, button: Button, count: u32, modifiers: &[String]) -> Result<()> {
        if !(1..=MAX_CLICKS).contains(&count) {
            return Err(Error::invalid(format!("a click count is 1 to {MAX_CLICKS}, not {count}")));
        }
        let control = self.released(button)?;
        let clicks = (0..count).flat_map(|_| [Event::Down(control), Event::Up(control)]);
        self.send_confirmed(&holding(&self.modifiers(modifiers)?, [self.reach(at, button)?].into_iter().chain(clicks)))
            .await
    }

    /// Presses a button and leaves it down.
    pub async fn button_down(mut self, at: Option<Point>, button: Button) -> Result<()> {
        self.send_confirmed(&[self.reach(at, button)?, Event::Down(self.released(button)?)]).await?;
        self.keep_held();
        Ok(())
    }

    /// Releases a button.
    pub async fn button_up(mut self, at: Option<Point>, button: Button) -> Result<()> {
        self.send_confirmed(&[self.reach(at, button)?, Event::Up(Control::Button(button))]).await
    }

    /// Presses a button with the `modifiers` keys until the gesture ends, or else releases all that is down.
    pub async fn set_button(&mut self, at: Point, button: Button, is_down: bool, modifiers: &[String]) -> Result<()> {
        let reach = self.reach(Some(at), button)?;
        let events = match is_down {
            true => {
                let keys = self.modifiers(modifiers)?.into_iter().map(Control::Key);
                [reach].into_iter().chain(keys.chain([self.released(button)?]).map(Event::Down)).collect::<Vec<_>>()
            }
            false => [reach].into_iter().chain(self.devices().releases(&[])).collect(),
        };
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
        let start = path.iter().map(|point| self.reach(Some(*point), button)).collect::<Result<Vec<_>>>()?[0];
        self.check_fits(duration, 1)?;
        let control = self.released(button)?;
        let mut press = holding(&self.modifiers(modifiers)?, [start, Event::Down(control), Event::Up(control)]);
        let release = press.split_off(press.len() / 2 + 1);

        let parts = MIN_DRAG_MOVES.div_ceil(path.len() - 1) as i32;
        let between = |from: i32, to: i32, part: i32| from + (to - from) * part / parts;
        let moves = path.windows(2).flat_map(|leg| {
            (1..=parts).map(|part| Point { x: between(leg[0].x, leg[1].x, part), y: between(leg[0].y, leg[1].y, part) })
        });
        let moves = moves.collect::<Vec<_>>();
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
        let turns = (0..notches).map(|_| Event::Wheel(direction));
        let events = [self.reach(Some(at), Button::Middle)?].into_iter().chain(turns);
        self.send_confirmed(&holding(&self.modifiers(modifiers)?, events)).await
    }

    /// The move to where `button` is to be used.
    fn reach(&self, point: Option<Point>, button: Button) -> Result<Event> {
        if matches!(button, Button::Back | Button::Forward) && !self.connection.server.has_side_buttons {
            return Err(Error::new(ErrorCode::Unsupported, "the server has no back and forward buttons"));
        }
        let state = self.connection.shared.live()?;
        let screen = state.framebuffer.bounds();
        match point.or(state.devices.position) {
            Some(point) if screen.contains(point) => Ok(Event::Move(point)),
            Some(Point { x, y }) => {
                Err(Error::invalid(format!("({x}, {y}) is off the {}x{} screen", screen.width, screen.height)))
            }
            None => Err(Error::invalid("the pointer has not been placed yet").with_hint("Give x and y")),
        }
    }

    /// Servers ignore a press of a button that is down, so the click would not happen.
    fn released(&self, button: Button) -> Result<Control> {
        match Control::Button(button) {
            control if self.devices().held.contains(&control) => {
                Err(Error::invalid("that button is already held down").with_hint("Release it first"))
            }
            control => Ok(control),
        }
    }
}
