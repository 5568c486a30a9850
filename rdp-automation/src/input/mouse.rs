//! The mouse.

use rdp_core::PointerShape;
use schemars::JsonSchema;
use serde::Serialize;

use crate::operation::prelude::*;
use crate::operation::tape::{self, Input};
use crate::{Action, Blob, Button, Direction, Error, Point, Seconds};

/// A session's mouse, from [`Session::mouse`]. A point off the screen is an error.
#[derive(Clone, Copy, Debug)]
pub struct Mouse<'a>(&'a Session);

impl Session {
    /// The mouse.
    pub fn mouse(&self) -> Mouse<'_> {
        Mouse(self)
    }
}

impl Mouse<'_> {
    /// Moves there and clicks.
    pub fn click(self, x: i32, y: i32) -> Call<Click> {
        self.0.call(Click::default().x(x).y(y))
    }

    /// Moves the pointer.
    pub fn move_to(self, x: i32, y: i32) -> Call<Move> {
        self.0.call(Move::default().x(x).y(y))
    }

    /// Presses a button and leaves it down.
    pub fn down(self) -> Call<ButtonDown> {
        self.0.call(ButtonDown::default())
    }

    /// Releases a button.
    pub fn up(self) -> Call<ButtonUp> {
        self.0.call(ButtonUp::default())
    }

    /// Drags from the first point through the others.
    pub fn drag(self, path: impl IntoIterator<Item: Into<Point>>) -> Call<Drag> {
        self.0.call(Drag::default().path(path.into_iter().map(Into::into).collect::<Vec<_>>()))
    }

    /// Turns the wheel.
    pub fn scroll(self, direction: Direction) -> Call<Scroll> {
        self.0.call(Scroll::default().direction(direction))
    }

    /// Tells where the pointer is and what it looks like.
    pub fn pointer(self) -> Call<GetPointer> {
        self.0.call(GetPointer::default())
    }
}

fn point(x: Option<i32>, y: Option<i32>) -> Result<Option<Point>> {
    match (x, y) {
        (Some(x), Some(y)) => Ok(Some(Point { x, y })),
        (None, None) => Ok(None),
        _ => Err(Error::invalid("give both x and y, or neither")),
    }
}

/// Moves to a point and clicks. Without a point, clicks where the pointer is.
#[parameters(call)]
pub struct Click {
    /// Pixels from the left edge.
    pub x: Option<i32>,
    /// Pixels from the top edge.
    pub y: Option<i32>,
    /// Which button.
    pub button: Button,
    /// 2 for a double click, 3 for a triple.
    #[default(1)]
    pub count: u32,
    /// Keys to hold meanwhile, such as `ctrl`.
    pub modifiers: Vec<String>,
    /// How long to wait for the connection to take it.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for Click {
    const METADATA: Metadata = Metadata::new("mouse.click", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsItsInput)
        .positional(&["x?", "y?"]);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let at = point(self.x, self.y)?;
        let mut gesture = session.gesture(self.timeout).await?;
        let clicking = gesture.click(at, self.button, self.count, &self.modifiers);
        tape::input(session, || Input::click(at, self.button, self.count, &self.modifiers), clicking)
            .await
            .map(Action::delivered)
    }
}

/// Moves the pointer.
#[parameters(call)]
pub struct Move {
    /// Pixels from the left edge.
    pub x: i32,
    /// Pixels from the top edge.
    pub y: i32,
    /// How long to wait for the connection to take it.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for Move {
    const METADATA: Metadata = Metadata::new("mouse.move", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsItsInput)
        .positional(&["x", "y"]);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let mut gesture = session.gesture(self.timeout).await?;
        gesture.move_to(Point { x: self.x, y: self.y }).await.map(Action::delivered)
    }
}

/// Presses a button and leaves it down, at a point or where the pointer is.
#[parameters(call)]
pub struct ButtonDown {
    /// Pixels from the left edge.
    pub x: Option<i32>,
    /// Pixels from the top edge.
    pub y: Option<i32>,
    /// Which button.
    pub button: Button,
    /// How long to wait for the connection to take it.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for ButtonDown {
    const METADATA: Metadata = Metadata::new("mouse.down", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsItsInput)
        .positional(&["x?", "y?"]);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let gesture = session.gesture(self.timeout).await?;
        let at = point(self.x, self.y)?;
        let input = || Input::Button { at, button: self.button, is_down: true, modifiers: Vec::new() };
        tape::input(session, input, gesture.button_down(at, self.button)).await.map(Action::delivered)
    }
}

/// Releases a button, at a point or where the pointer is.
#[parameters(call)]
pub struct ButtonUp {
    /// Pixels from the left edge.
    pub x: Option<i32>,
    /// Pixels from the top edge.
    pub y: Option<i32>,
    /// Which button.
    pub button: Button,
    /// How long to wait for the connection to take it.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for ButtonUp {
    const METADATA: Metadata = Metadata::new("mouse.up", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsItsInput)
        .positional(&["x?", "y?"]);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let gesture = session.gesture(self.timeout).await?;
        let at = point(self.x, self.y)?;
        let input = || Input::Button { at, button: self.button, is_down: false, modifiers: Vec::new() };
        tape::input(session, input, gesture.button_up(at, self.button)).await.map(Action::delivered)
    }
}

/// Presses at the first point, moves through the others, and releases at the last.
#[parameters(call)]
pub struct Drag {
    /// Two or more points.
    pub path: Vec<Point>,
    /// Which button.
    pub button: Button,
    /// Keys to hold meanwhile, such as `ctrl`.
    pub modifiers: Vec<String>,
    /// How long the movement takes. Programs miss a drag that is too quick.
    #[default(Seconds::millis(250))]
    pub duration: Seconds,
    /// How long the whole gesture may take.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for Drag {
    const METADATA: Metadata = Metadata::new("mouse.drag", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsItsInput)
        .positional(&["path"]);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let mut gesture = session.gesture(self.timeout).await?;
        let input = || Input::Drag { path: self.path.clone(), button: self.button, modifiers: self.modifiers.clone() };
        let dragging = gesture.drag(&self.path, self.button, &self.modifiers, self.duration.duration());
        tape::input(session, input, dragging).await.map(Action::delivered)
    }
}

/// Turns the wheel with the pointer at a point, by default the middle of the screen.
#[parameters(call)]
pub struct Scroll {
    /// Which way the view moves.
    #[default(Direction::Down)]
    pub direction: Direction,
    /// Notches of the wheel, from 1 to 1,000.
    #[default(3)]
    pub amount: u32,
    /// Pixels from the left edge.
    pub x: Option<i32>,
    /// Pixels from the top edge.
    pub y: Option<i32>,
    /// Keys to hold meanwhile, such as `ctrl`.
    pub modifiers: Vec<String>,
    /// How long to wait for the connection to take it.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for Scroll {
    const METADATA: Metadata = Metadata::new("mouse.scroll", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsItsInput)
        .positional(&["direction", "amount?"]);
    type Output = Action;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let mut gesture = session.gesture(self.timeout).await?;
        let at = point(self.x, self.y)?.unwrap_or(session.frame()?.bounds().center());
        let input = || Input::wheel(at, self.direction, self.amount, &self.modifiers);
        let scrolling = gesture.scroll(at, self.direction, self.amount, &self.modifiers);
        tape::input(session, input, scrolling).await.map(Action::delivered)
    }
}

/// Where the pointer is and what it looks like.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Pointer {
    /// Where this session last put it, or the server last moved it. Absent until either has.
    pub position: Option<Point>,
    /// Whether it is shown.
    pub visible: bool,
    /// Its picture, unless it is hidden or the client's default arrow.
    pub shape: Option<PointerPicture>,
}

/// A pointer's picture.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PointerPicture {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// The pixel of the picture that points.
    pub hotspot: Point,
    /// RGBA, top row first.
    pub pixels: Blob,
}

/// Tells where the pointer is and what it looks like.
#[parameters(call)]
pub struct GetPointer {}

impl Operation for GetPointer {
    const METADATA: Metadata = Metadata::new("mouse.pointer", Changes::Nothing, Screen::Needed, Permission::AllTools);
    type Output = Pointer;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let pointer = session.connection().pointer()?;
        let shape = match &pointer.shape {
            PointerShape::Image(image) => {
                let pixels = image.pixels.clone().into();
                Some(PointerPicture { width: image.width, height: image.height, hotspot: image.hotspot, pixels })
            }
            _ => None,
        };
        Ok(Pointer { position: pointer.position, visible: !matches!(pointer.shape, PointerShape::Hidden), shape })
    }
}
