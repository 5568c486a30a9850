//! Clicking a point that was measured elsewhere, unless it could mean more than one thing.

use schemars::JsonSchema;
use serde::Serialize;

use super::reading::picture;
use crate::found::listing;
use crate::ocr::models::{self, explain, run_cancellable};
use crate::operation::prelude::*;
use crate::operation::tape::{self, Input};
use crate::{Button, Deadline, Delivery, Error, ErrorCode, Frame, Point, Rect, Seconds};

/// How far around the point a change is noticed, however small `min_gap` is.
const MIN_WATCHED_PIXELS: u32 = 4;
const MEASURE_AGAIN: &str = "Measure again, or find the target with locate";

impl Session {
    /// Clicks a point, unless it is close to several texts.
    pub fn click_at(&self, x: i32, y: i32) -> Call<ClickAt> {
        self.call(ClickAt::default().x(x).y(y))
    }
}

/// The result of a checked click on a point.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ClickedAt {
    /// How far the click is known to have got.
    pub delivery: Delivery,
    /// Where it landed.
    pub point: Point,
    /// The box around the one text that is within `min_gap` of it, if there is one.
    pub target: Option<Rect>,
    /// The boxes around the other texts in the window, nearest first.
    pub nearby: Vec<Rect>,
    /// The pixels between the two measurements, if there were two.
    pub divergence: Option<f64>,
}

/// Clicks a point that was measured elsewhere, such as by a model from a screenshot, unless it is close to more than
/// one text. Text is only detected, not read, so its script does not matter.
#[parameters(call)]
pub struct ClickAt {
    /// Pixels from the left edge.
    pub x: i32,
    /// Pixels from the top edge.
    pub y: i32,
    /// A second, independent measurement of the same target. The click goes half-way between the two.
    pub confirm: Option<Point>,
    /// The most pixels that the two measurements may be apart.
    #[default(40)]
    pub max_divergence: u32,
    /// The `frame_seq` of the screenshot that was measured. The click is refused if the pixels around the point have
    /// changed since. The current frame by default.
    pub since: Option<u64>,
    /// The click is refused if several texts are nearer to it than this many pixels.
    #[default(10)]
    pub min_gap: u32,
    /// The width of the window around the point in which text is detected.
    #[default(400)]
    pub window_width: u32,
    /// Its height.
    #[default(160)]
    pub window_height: u32,
    /// Which button.
    pub button: Button,
    /// 2 for a double click, 3 for a triple.
    #[default(1)]
    pub count: u32,
    /// Keys to hold meanwhile, such as `ctrl`.
    pub modifiers: Vec<String>,
    /// How long detecting and clicking may take.
    #[default(Seconds::new(30))]
    pub timeout: Seconds,
}

impl Operation for ClickAt {
    const METADATA: Metadata = Metadata::new("click_at", Changes::Desktop, Screen::Needed, Permission::AllTools)
        .scripted(Scripted::AsItsInput)
        .positional(&["x", "y"]);
    type Output = ClickedAt;

    async fn run(self, session: &Session, (): ()) -> Result<Self::Output> {
        let progress = Progress::until(Deadline::after(self.timeout));
        session.clear_the_way(progress.deadline()).await?;
        let frame = session.frame()?;
        let (point, divergence) = self.agreed_point(frame.bounds())?;
        let since = self.since.unwrap_or(frame.seq());
        if since > frame.seq() {
            return Err(Error::invalid(format!("frame {since} does not exist yet; the newest is {}", frame.seq())));
        }
        let finder = progress.without_counting(models::finder()).await?;
        let deadline = progress.deadline();
        let spot = Rect::new(point.x as u32, point.y as u32, 1, 1);
        let window = self.window(spot, &frame)?;
        let detecting = run_cancellable(move |cancel| finder.find(&picture(&frame)?, window, cancel).map_err(explain));
        let mut nearby = deadline.limit("text to be detected", detecting).await?;
        nearby.sort_by(|a, b| a.distance_to(spot).total_cmp(&b.distance_to(spot)));
        let target = self.take_close_text(&mut nearby, spot)?;

        let mut gesture = session.gesture_by(deadline).await?;
        gesture.let_pointer_rest().await;
        let around = spot.grown(self.min_gap.max(MIN_WATCHED_PIXELS));
        let watched = target.map_or(around, |text| text.union(around));
        if session.connection().has_changed_since(since, watched)? {
            let message = format!("the screen around ({}, {}) has changed since frame {since}", point.x, point.y);
            return Err(
                Error::new(ErrorCode::TargetChanged, message).with_hint("Take a new screenshot and measure again")
            );
        }
        let input = || Input::click(Some(point), self.button, self.count, &self.modifiers);
        tape::input(session, input, gesture.click(Some(point), self.button, self.count, &self.modifiers)).await?;
        Ok(ClickedAt { delivery: Delivery::Delivered, point, target, nearby, divergence })
    }
}

impl ClickAt {
    /// The point to click, and the distance between the measurements if there are two.
    fn agreed_point(&self, screen: Rect) -> Result<(Point, Option<f64>)> {
        let first = Point { x: self.x, y: self.y };
        let mut measured = std::iter::once(first).chain(self.confirm);
        if let Some(Point { x, y }) = measured.find(|point| !screen.contains(*point)) {
            return Err(Error::invalid(format!("({x}, {y}) is not on the {}x{} screen", screen.width, screen.height)));
        }
        let Some(second) = self.confirm else { return Ok((first, None)) };
        let divergence = f64::from(first.x - second.x).hypot(f64::from(first.y - second.y));
        if divergence > f64::from(self.max_divergence) {
            let message = format!(
                "the two measurements are {divergence:.1} pixels apart, and may be {} at most",
                self.max_divergence
            );
            return Err(Error::new(ErrorCode::MeasurementsDisagree, message)
                .with_hint(MEASURE_AGAIN)
                .with_detail("divergence", divergence));
        }
        Ok((Point { x: first.x.midpoint(second.x), y: first.y.midpoint(second.y) }, Some(divergence)))
    }

    /// Takes the text that is close to the spot out of `texts`.
    fn take_close_text(&self, texts: &mut Vec<Rect>, spot: Rect) -> Result<Option<Rect>> {
        let is_close =
            |text: &mut Rect| text.contains(spot.center()) || text.distance_to(spot) < f64::from(self.min_gap);
        let close = texts.extract_if(.., is_close).collect::<Vec<_>>();
        if close.len() > 1 {
            let message = format!("({}, {}) is close to {} texts: {}", spot.x, spot.y, close.len(), listing(&close));
            let error = Error::new(ErrorCode::AmbiguousTarget, message)
                .with_hint("Aim at the middle of one of them, or lower min_gap");
            return Err(error.with_detail("candidates", &close));
        }
        // The point half-way between two rows can be on a third row, which neither measurement meant.
        let measured = self.confirm.into_iter().flat_map(|second| [Point { x: self.x, y: self.y }, second]);
        let is_hit = |text: &Rect| measured.clone().any(|point| text.contains(point));
        let others = texts.iter().copied().filter(is_hit).collect::<Vec<_>>();
        if !others.is_empty() {
            let message =
                format!("a measurement is on other text than the point half-way between them: {}", listing(&others));
            return Err(Error::new(ErrorCode::MeasurementsDisagree, message)
                .with_detail("candidates", &others)
                .with_hint(MEASURE_AGAIN));
        }
        Ok(close.first().copied())
    }

    /// The part of the screen in which text is detected. It always includes everything within `min_gap`.
    fn window(&self, spot: Rect, frame: &Frame) -> Result<Rect> {
        let across = self.window_width / 2;
        let down = self.window_height / 2;
        let window = Rect::from_edges(
            spot.x.saturating_sub(across),
            spot.y.saturating_sub(down),
            spot.x.saturating_add(across),
            spot.y.saturating_add(down),
        );
        let on_screen = window.union(spot.grown(self.min_gap)).intersection(frame.bounds());
        rdp_core::checked_region(frame.bounds(), on_screen.or(Some(spot)))
    }
}
