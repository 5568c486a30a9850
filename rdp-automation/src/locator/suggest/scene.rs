//! One frame, with all of its texts, controls and windows.

use std::collections::HashSet;
use std::sync::Arc;

use rdp_ocr::controls::{Control, Kind};
use rdp_ocr::{Line, UNREAD};

use crate::locator::Context;
use crate::ocr::controls::{Windows, bare_label};
use crate::ocr::models::run_cancellable;
use crate::{Frame, Point, Rect, Result};

/// A text that was read with less confidence may read differently next time.
const SURE: f32 = 0.6;
const LONGEST_NAME: usize = 100;
const REMEMBERED_SCENES: usize = 50;

pub(crate) struct Scene {
    pub frame: Frame,
    pub lines: Arc<[Line]>,
    pub controls: Vec<Control>,
    windows: Windows,
    /// What was seen before it, oldest first.
    earlier: Vec<Arc<Glimpse>>,
}

/// The texts of a scene in lower case, and where its windows were.
struct Glimpse {
    texts: HashSet<String>,
    windows: Vec<Rect>,
}

/// A pixel as a rectangle.
pub(crate) fn pixel(point: Point) -> Rect {
    Rect::new(point.x.max(0).unsigned_abs(), point.y.max(0).unsigned_abs(), 1, 1)
}

/// A text as a locator would give it, if it was read whole and well.
pub(crate) fn name_of(line: &Line) -> Option<String> {
    let bare = bare_label(line);
    let text = bare.text();
    let is_sound = !line.is_clipped() && bare.confidence() >= SURE && !text.contains(UNREAD);
    (is_sound && text.contains(char::is_alphanumeric) && text.chars().count() <= LONGEST_NAME).then_some(text)
}

impl Scene {
    pub async fn read(context: &Context, frame: Frame) -> Result<Arc<Self>> {
        Self::read_after(context, frame, None).await
    }

    /// The same for a scene that remembers those before it.
    pub async fn read_after(context: &Context, frame: Frame, last: Option<&Self>) -> Result<Arc<Self>> {
        let mut earlier = last.map(|last| [&last.earlier[..], &[last.glimpse().into()]].concat()).unwrap_or_default();
        earlier.drain(..earlier.len().saturating_sub(REMEMBERED_SCENES));
        let reader = context.backend.text_reader(None, String::new()).await?;
        run_cancellable(move |cancel| {
            let lines = reader.read(&frame, frame.bounds(), cancel)?;
            let controls = reader.controls(&frame, &lines, frame.bounds(), cancel)?;
            let windows = Windows::of(&frame, &controls)?;
            Ok(Arc::new(Self { frame, lines, controls, windows, earlier }))
        })
        .await
    }

    fn glimpse(&self) -> Glimpse {
        let texts = self.lines.iter().map(|line| bare_label(line).text().to_lowercase()).collect();
        Glimpse { texts, windows: self.windows().map(|window| window.area).collect() }
    }

    /// Whether a text was on the screen while a window was not. It may then be behind that window now.
    pub fn was_seen_without(&self, text: &str, window: &Control) -> bool {
        self.earlier
            .iter()
            .any(|seen| !seen.windows.contains(&window.area) && seen.texts.contains(&text.to_lowercase()))
    }

    /// The control that a click at a point operates. For a window, that is only its title bar.
    pub fn control_at(&self, point: Point) -> Option<&Control> {
        let is_hit = |control: &&Control| match (control.kind, &control.label) {
            (Kind::Window, Some(title)) => {
                Rect::spanning(control.area.columns(), title.area.grown(4).rows()).contains(point)
            }
            (Kind::CheckBox | Kind::RadioButton, _) => control.extent().grown(2).contains(point),
            _ => {
                control.area.grown(1).contains(point)
                    || control.expander.is_some_and(|area| area.grown(3).contains(point))
            }
        };
        let size = |control: &&Control| (control.kind == Kind::Text, control.area.width * control.area.height);
        self.controls.iter().filter(is_hit).min_by_key(size).or_else(|| self.menu_item_in_row_of(point))
    }

    /// A menu's entry reaches far beyond its text.
    fn menu_item_in_row_of(&self, point: Point) -> Option<&Control> {
        const WIDEST_MENU: u32 = 300;
        let reaches_it = |item: &&Control| Rect { width: WIDEST_MENU, ..item.area }.contains(point);
        let nearest = self.controls.iter().filter(reaches_it).max_by_key(|control| control.area.x)?;
        let is_under_or_over =
            |other: &Control| other.area.x.abs_diff(nearest.area.x) <= 2 && other.area != nearest.area;
        let is_in_a_column = self.controls.iter().any(|other| other.kind == Kind::MenuItem && is_under_or_over(other));
        (nearest.kind == Kind::MenuItem && is_in_a_column).then_some(nearest)
    }

    pub fn line_at(&self, point: Point) -> Option<&Line> {
        self.lines.iter().find(|line| line.area.grown(2).contains(point))
    }

    pub fn windows(&self) -> impl Iterator<Item = &Control> {
        self.controls.iter().filter(|control| control.kind == Kind::Window)
    }

    pub fn window_at(&self, area: Rect) -> Option<&Control> {
        let own = self.windows.at(area)?;
        self.windows().find(|window| window.area == own)
    }

    /// Whether a control is an entry of a menu bar, rather than of an open menu.
    pub fn is_in_a_menu_bar(&self, item: &Control) -> bool {
        let beside =
            self.controls.iter().filter(|other| other.kind == Kind::MenuItem && other.area.is_level_with(item.area));
        item.kind == Kind::MenuItem && beside.count() > 2
    }

    pub fn shows(&self, text: &str) -> bool {
        self.lines.iter().any(|line| line.text().contains(text))
    }

    /// Whether a line of this scene was not there in an earlier frame.
    pub fn has_changed_since(&self, earlier: &Frame, line: &Line) -> bool {
        !self.frame.matches(earlier, line.area)
    }
}
