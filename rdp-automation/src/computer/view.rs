//! The screen as a model sees it: scaled, once it has settled, and with numbers on what can be clicked.

use std::time::Duration;

use rdp_agent_protocol::ui::{ElementState, Role};
use schemars::JsonSchema;
use serde::Serialize;

use super::Act;
use super::action::Spot;
use crate::screen::screenshot::{Screenshot, TakeScreenshot};
use crate::{Deadline, Error, ErrorCode, Frame, Point, Rect, Result, Session};

const MAX_MARKS: usize = 500;
const MAX_VALUE_BYTES: usize = 200;
/// Marks are numbered row by row, in rows of this many pixels.
const ROW_HEIGHT: i32 = 16;
const MAX_ZOOM: f64 = 4.0;

/// Something numbered in a screenshot.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Mark {
    /// What a click's `mark` takes.
    pub number: usize,
    /// Its text, or a control's name.
    pub text: String,
    /// The kind of control. Absent for text that OCR read.
    pub role: Option<Role>,
    /// What a control holds.
    pub value: Option<String>,
    /// Those of `disabled`, `focused`, `checked`, `selected` and `expanded` that are true of a control.
    pub states: Vec<ElementState>,
    /// Its middle, in the screenshot's pixels.
    pub center: Point,
    #[serde(skip)]
    pub(super) bounds: Rect,
    #[serde(skip)]
    pub(super) reference: Option<String>,
}

impl Mark {
    /// A mark for plain text, which has no number yet.
    fn new(text: String, bounds: Rect, scaling: Scaling) -> Self {
        let center = scaling.to_screenshot(bounds.center());
        Self { number: 0, text, role: None, value: None, states: Vec::new(), center, bounds, reference: None }
    }

    /// Whether its name or its value contains the text.
    fn shows(&self, text: &str) -> bool {
        self.text.contains(text) || self.value.as_ref().is_some_and(|value| value.contains(text))
    }
}

impl std::fmt::Display for Mark {
    /// As a line for a model to read.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let role = self.role.map_or("text".to_owned(), |role| format!("{role:?}").to_lowercase());
        write!(f, "[{}] {role} {:?}", self.number, self.text)?;
        if let Some(value) = &self.value {
            write!(f, " value={:?}", &value[..value.floor_char_boundary(MAX_VALUE_BYTES)])?;
        }
        for state in &self.states {
            write!(f, " {}", format!("{state:?}").to_lowercase())?;
        }
        write!(f, " at ({}, {})", self.center.x, self.center.y)
    }
}

/// Converts between the desktop's pixels and a screenshot's.
#[derive(Clone, Copy)]
pub(super) struct Scaling {
    pub desktop: Rect,
    pub width: u32,
    pub height: u32,
}

impl Scaling {
    /// How many desktop pixels one screenshot pixel covers, across and down.
    fn factors(self) -> (f64, f64) {
        let across = f64::from(self.desktop.width) / f64::from(self.width);
        let down = f64::from(self.desktop.height) / f64::from(self.height);
        (across, down)
    }

    /// The middle of what that pixel shows. A point outside is an error, since moving it in would click something else.
    pub fn to_desktop(self, Spot { x, y }: Spot) -> Result<Point> {
        if !(0.0..f64::from(self.width)).contains(&x) || !(0.0..f64::from(self.height)).contains(&y) {
            return Err(Error::invalid(format!("({x}, {y}) is outside the {}x{} screenshot", self.width, self.height)));
        }
        let (across, down) = self.factors();
        Ok(Point { x: ((x.floor() + 0.5) * across) as i32, y: ((y.floor() + 0.5) * down) as i32 })
    }

    pub fn desktop_region(self, from: Spot, to: Spot) -> Result<Rect> {
        let (across, down) = self.factors();
        let region = Rect::from_edges(
            (from.x * across) as u32,
            (from.y * down) as u32,
            (to.x * across).ceil() as u32,
            (to.y * down).ceil() as u32,
        );
        region
            .intersection(self.desktop)
            .ok_or_else(|| Error::invalid("the region is empty, or outside the screenshot"))
    }

    pub fn to_screenshot(self, point: Point) -> Point {
        let (across, down) = self.factors();
        Point { x: ((f64::from(point.x) + 0.5) / across) as i32, y: ((f64::from(point.y) + 0.5) / down) as i32 }
    }
}

impl Act {
    fn screenshot_options(&self) -> TakeScreenshot {
        TakeScreenshot::default()
            .scale(self.scale)
            .max_width(self.max_width)
            .max_height(self.max_height)
            .format(self.format)
    }

    pub(super) fn scaling(&self, desktop: Rect) -> Result<Scaling> {
        let (width, height) = self.screenshot_options().scaled_size(desktop)?;
        Ok(Scaling { desktop, width, height })
    }

    pub(super) async fn zoom(&self, frame: Frame, region: Rect) -> Result<Screenshot> {
        let Scaling { width, height, .. } = self.scaling(frame.bounds())?;
        self.screenshot_options()
            .region(region)
            .scale(MAX_ZOOM)
            .max_width(width)
            .max_height(height)
            .of(frame, None)
            .await
    }

    async fn encode(&self, frame: Frame, marks: &[Mark]) -> Result<Screenshot> {
        let boxes = marks.iter().map(|mark| mark.bounds).collect::<Vec<_>>();
        self.screenshot_options().grid(self.grid).marks(boxes).for_a_model(frame).await
    }

    /// Waits for the screen to settle. Gives its screenshot, the marks in it, and whether it did settle.
    pub(super) async fn observe(&self, session: &Session, quiet: Duration) -> Result<(Screenshot, Vec<Mark>, bool)> {
        let connection = session.connection();
        let deadline = Deadline::after(self.settle_timeout.duration().max(quiet));
        let mut early = None;
        // A frame that has been still for a moment will most likely be the last, so it is encoded during the wait.
        let encoding_early = async {
            while let Ok(frame) = connection.wait_until_stable(quiet / 4, None, deadline).await {
                early = self.encode(frame.clone(), &[]).await.ok();
                if connection.wait_for_change(Some(frame.seq()), None, deadline).await.is_err() {
                    break;
                }
            }
            std::future::pending().await
        };
        let settled = tokio::select! {
            biased;
            settled = connection.wait_until_stable(quiet, None, deadline) => settled,
            never = encoding_early, if !self.marks => never,
        };
        let is_settled = settled.is_ok();
        let frame = settled.or_else(|_| connection.frame())?;
        let marks = if self.marks { marks(session, self.scaling(frame.bounds())?).await? } else { Vec::new() };
        match early.filter(|early| early.frame_seq == frame.seq()) {
            Some(early) => Ok((early, marks, is_settled)),
            None => Ok((self.encode(frame, &marks).await?, marks, is_settled)),
        }
    }
}

/// The controls and the texts that do not belong to a control, numbered from the top down.
async fn marks(session: &Session, scaling: Scaling) -> Result<Vec<Mark>> {
    let mut marks = control_marks(session, scaling).await?;
    for line in session.read_lines().await? {
        let is_marked = marks.iter().any(|mark| mark.bounds.contains(line.center()) && mark.shows(&line.text));
        if !is_marked {
            marks.push(Mark::new(line.text.clone(), line.bounds(), scaling));
        }
    }
    marks.sort_by_key(|mark| (mark.bounds.center().y / ROW_HEIGHT, mark.bounds.x));
    marks.truncate(MAX_MARKS);
    for (number, mark) in marks.iter_mut().enumerate() {
        mark.number = number;
    }
    Ok(marks)
}

/// The controls that are on the screen. There are none if they cannot be listed.
async fn control_marks(session: &Session, scaling: Scaling) -> Result<Vec<Mark>> {
    use ElementState::{Checked, Disabled, Expanded, Focused, Offscreen, Selected};
    let elements = match session.ui().snapshot().interactive(true).max_elements(MAX_MARKS).await {
        Ok(snapshot) => snapshot.elements,
        Err(error) if error.code() == ErrorCode::NotConnected => return Err(error),
        Err(_) => return Ok(Vec::new()),
    };
    let mut marks = Vec::new();
    for element in elements {
        // In the pixels, a row is only a text, and is marked as one.
        let is_only_a_text = element.reference.is_empty() && element.role.is_row();
        if is_only_a_text || matches!(element.role, Role::Window | Role::Dialog) || element.states.contains(&Offscreen)
        {
            continue;
        }
        let Some(bounds) = element.bounds.and_then(|bounds| bounds.intersection(scaling.desktop)) else { continue };
        let mut states = element.states;
        states.retain(|state| [Disabled, Focused, Checked, Selected, Expanded].contains(state));
        marks.push(Mark {
            role: Some(element.role),
            value: element.value,
            states,
            reference: Some(element.reference).filter(|reference| !reference.is_empty()),
            ..Mark::new(element.name, bounds, scaling)
        });
    }
    Ok(marks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pixel_of_a_screenshot_maps_into_the_desktop_and_back() {
        for (width, height) in [(1920, 1080), (1280, 720), (1365, 767), (447, 251)] {
            let scaling = Scaling { desktop: Rect::new(0, 0, 1920, 1080), width, height };
            for shown in (0..width as i32).map(|x| Point { x, y: x % height as i32 }) {
                let point = scaling.to_desktop(Spot { x: shown.x.into(), y: shown.y.into() }).unwrap();
                assert!(
                    scaling.desktop.contains(point) && scaling.to_screenshot(point) == shown,
                    "{shown:?} at {width}"
                );
            }
            assert!(scaling.to_desktop(Spot { x: width.into(), y: 0.0 }).is_err());
            assert!(scaling.to_desktop(Spot { x: 0.0, y: -1.0 }).is_err());
        }
    }
}
