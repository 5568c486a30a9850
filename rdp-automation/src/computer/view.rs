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

impl std::fmt::Display for Mark {
    /// As a line for a model to read.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let role = self.role.map_or("text".to_owned(), |role| format!("{role:?}").to_lowercase());
        write!(f, "[{}] {role} {:?}", self.number, self.text)?;
        self.value.iter().try_for_each(|value| write!(f, " value={:?}", &value[..value.floor_char_boundary(200)]))?;
        self.states.iter().try_for_each(|state| write!(f, " {}", format!("{state:?}").to_lowercase()))?;
        write!(f, " at ({}, {})", self.center.x, self.center.y)
    }
}

/// Between the desktop's pixels and a screenshot's.
#[derive(Clone, Copy)]
pub(super) struct Scaling {
    pub desktop: Rect,
    pub width: u32,
    pub height: u32,
}

impl Scaling {
    fn factors(self) -> (f64, f64) {
        (f64::from(self.desktop.width) / f64::from(self.width), f64::from(self.desktop.height) / f64::from(self.height))
    }

    /// The middle of what that pixel shows. A point outside is an error, since moving it in would click something else.
    pub fn point(self, Spot { x, y }: Spot) -> Result<Point> {
        if !(0.0..f64::from(self.width)).contains(&x) || !(0.0..f64::from(self.height)).contains(&y) {
            return Err(Error::invalid(format!("({x}, {y}) is outside the {}x{} screenshot", self.width, self.height)));
        }
        let (across, down) = self.factors();
        Ok(Point { x: ((x.floor() + 0.5) * across) as i32, y: ((y.floor() + 0.5) * down) as i32 })
    }

    pub fn region(self, from: Spot, to: Spot) -> Result<Rect> {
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

    pub fn shown(self, point: Point) -> Point {
        let (across, down) = self.factors();
        Point { x: ((f64::from(point.x) + 0.5) / across) as i32, y: ((f64::from(point.y) + 0.5) / down) as i32 }
    }
}

impl Act {
    fn picture(&self) -> TakeScreenshot {
        TakeScreenshot::default()
            .scale(self.scale)
            .max_width(self.max_width)
            .max_height(self.max_height)
            .format(self.format)
    }

    pub(super) fn scaling(&self, desktop: Rect) -> Result<Scaling> {
        let (width, height) = self.picture().scaled_size(desktop)?;
        Ok(Scaling { desktop, width, height })
    }

    pub(super) async fn zoom(&self, frame: Frame, region: Rect) -> Result<Screenshot> {
        let Scaling { width, height, .. } = self.scaling(frame.bounds())?;
        self.picture().region(region).scale(4.0).max_width(width).max_height(height).of(frame, None).await
    }

    async fn shoot(&self, frame: Frame, marks: &[Mark]) -> Result<Screenshot> {
        self.picture()
            .grid(self.grid)
            .marks(marks.iter().map(|mark| mark.bounds).collect::<Vec<_>>())
            .for_a_model(frame)
            .await
    }

    /// With whether the screen had come to rest.
    pub(super) async fn observe(&self, session: &Session, quiet: Duration) -> Result<(Screenshot, Vec<Mark>, bool)> {
        let connection = session.connection();
        let deadline = Deadline::after(self.settle_timeout.duration().max(quiet));
        let mut early = None;
        // The time in which nothing happens is enough to encode what will most likely be the picture.
        let encoding_early = async {
            while let Ok(frame) = connection.wait_until_stable(quiet / 4, None, deadline).await {
                early = self.shoot(frame.clone(), &[]).await.ok();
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
            None => Ok((self.shoot(frame, &marks).await?, marks, is_settled)),
        }
    }
}

/// The controls, if an agent is there, and the texts that are not their names, from the top down.
async fn marks(session: &Session, scaling: Scaling) -> Result<Vec<Mark>> {
    use ElementState::{Checked, Disabled, Expanded, Focused, Offscreen, Selected};
    let elements = match session.has_agent() {
        true => {
            session.ui().snapshot().interactive(true).max_elements(MAX_MARKS).await.map(|snapshot| snapshot.elements)
        }
        false => Ok(Vec::new()),
    };
    let elements =
        elements.or_else(|error| if error.code() == ErrorCode::NotConnected { Err(error) } else { Ok(Vec::new()) })?;
    let mark = |text, bounds: Rect| Mark {
        number: 0,
        text,
        role: None,
        value: None,
        states: Vec::new(),
        center: scaling.shown(bounds.center()),
        bounds,
        reference: None,
    };
    let controls = elements
        .into_iter()
        .filter(|element| !matches!(element.role, Role::Window | Role::Dialog) && !element.states.contains(&Offscreen))
        .filter_map(|element| {
            let states = element
                .states
                .into_iter()
                .filter(|state| [Disabled, Focused, Checked, Selected, Expanded].contains(state))
                .collect();
            let bounds = element.bounds?.intersection(scaling.desktop)?;
            Some(Mark {
                role: Some(element.role),
                value: element.value,
                states,
                reference: Some(element.reference),
                ..mark(element.name, bounds)
            })
        });
    let mut marks = controls.collect::<Vec<_>>();
    for line in session.read_lines().await? {
        let says_it = |control: &Mark| {
            [Some(&control.text), control.value.as_ref()].into_iter().flatten().any(|text| text.contains(&line.text))
        };
        if !marks.iter().any(|control| control.bounds.contains(line.center()) && says_it(control)) {
            marks.push(mark(line.text.clone(), line.bounds()));
        }
    }
    marks.sort_by_key(|mark| (mark.bounds.center().y / 16, mark.bounds.x));
    Ok(marks.into_iter().take(MAX_MARKS).enumerate().map(|(number, mark)| Mark { number, ..mark }).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pixel_of_a_screenshot_maps_into_the_desktop_and_back() {
        for (width, height) in [(1920, 1080), (1280, 720), (1365, 767), (447, 251)] {
            let scaling = Scaling { desktop: Rect::new(0, 0, 1920, 1080), width, height };
            for shown in (0..width as i32).map(|x| Point { x, y: x % height as i32 }) {
                let point = scaling.point(Spot { x: shown.x.into(), y: shown.y.into() }).unwrap();
                assert!(scaling.desktop.contains(point) && scaling.shown(point) == shown, "{shown:?} at {width}");
            }
            assert!(
                scaling.point(Spot { x: width.into(), y: 0.0 }).is_err()
                    && scaling.point(Spot { x: 0.0, y: -1.0 }).is_err()
            );
        }
    }
}
