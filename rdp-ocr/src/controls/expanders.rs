//! Telling an expander, and whether it is open, by its outline.
//!
//! Expanders come in few shapes: a plus or a minus in a box, and a triangle or a chevron that turns.

use crate::disjoint_sets::DisjointSets;
use crate::edges::{level_share, upright_share};
use crate::paper::Paper;
use crate::{Picture, Rect};

/// An icon can stand between an expander and its text, which puts it up to so many heights of that text away.
const REACH: u32 = 4;
/// The faintest expanders are this far from their background.
const INK: u8 = 45;

pub(super) struct Expander {
    pub area: Rect,
    pub is_open: bool,
}

/// The nearest expander on the left of a text.
pub(super) fn before(picture: &Picture<'_>, text: Rect) -> Option<Expander> {
    let rows = text.grown_by(0, text.height / 2).rows();
    let strip = Rect::spanning(text.x.saturating_sub(REACH * text.height.max(12))..text.x, rows)
        .intersection(picture.area())?;
    // A selection can end between the two, so each background that the strip has is tried.
    let middles =
        [1, 3, 5].map(|sixths| Rect { x: strip.x + strip.width * sixths / 6, width: 1, ..strip }.grown_by(6, 0));
    let mut papers = middles
        .into_iter()
        .filter_map(|part| Paper::of(picture, part))
        .map(|paper| paper.brightness)
        .collect::<Vec<_>>();
    papers.dedup();
    let blots = papers.into_iter().flat_map(|paper| Blot::all_in(picture, strip, paper));
    let blots = blots.filter(|blot| text.rows().contains(&(blot.area.y + blot.area.height / 2)));
    let expanders = blots.filter_map(|blot| Some(Expander { is_open: blot.is_open(picture)?, area: blot.area }));
    expanders.max_by_key(|expander| expander.area.x)
}

/// Whether a box ends in an arrow that points down, as a drop-down list does.
pub(super) fn ends_in_an_arrow(picture: &Picture<'_>, area: Rect) -> bool {
    let end = Rect { x: area.right().saturating_sub(area.height).max(area.x), ..area }.clipped_to(area);
    let Some(paper) = Paper::of(picture, end) else { return false };
    let points_down = |blot: &Blot| {
        let turned = blot.pixels.iter().map(|(x, y)| (*y, *x)).collect::<Vec<_>>();
        // The arrows of a spin box stand over and under its middle.
        blot.area.center().y.abs_diff(end.center().y) <= 2 && points_right(&turned, blot.area.height, blot.area.width)
    };
    Blot::all_in(picture, end.clipped_to(picture.area()), paper.brightness).iter().any(points_down)
}

/// Pixels of ink that touch.
struct Blot {
    area: Rect,
    pixels: Vec<(u32, u32)>,
}

impl Blot {
    fn all_in(picture: &Picture<'_>, strip: Rect, paper: u8) -> Vec<Self> {
        let mut pixels = Vec::new();
        let mut sets = DisjointSets::default();
        let mut numbers = vec![None; ((strip.width + 2) * (strip.height + 1)) as usize];
        let index = |x: u32, y: u32| (y * (strip.width + 2) + x) as usize;
        for (x, y) in (0..strip.height).flat_map(|y| (0..strip.width).map(move |x| (x, y))) {
            if picture.brightness(strip.x + x, strip.y + y).abs_diff(paper) >= INK {
                numbers[index(x + 1, y + 1)] = Some(pixels.len());
                sets.grow_to(pixels.len() + 1);
                for neighbour in
                    [(x, y + 1), (x, y), (x + 1, y), (x + 2, y)].into_iter().filter_map(|(x, y)| numbers[index(x, y)])
                {
                    sets.join(neighbour, pixels.len());
                }
                pixels.push((strip.x + x, strip.y + y));
            }
        }
        let blot = |pixels: Vec<(u32, u32)>| {
            let area = pixels.iter().map(|(x, y)| Rect::new(*x, *y, 1, 1)).reduce(Rect::union)?;
            let is_whole =
                area.x > strip.x && area.right() < strip.right() && area.y > strip.y && area.bottom() < strip.bottom();
            is_whole.then(|| Self { area, pixels: pixels.iter().map(|(x, y)| (x - area.x, y - area.y)).collect() })
        };
        sets.groups(pixels).into_iter().filter_map(blot).collect()
    }

    /// `None` if it is no expander.
    fn is_open(&self, picture: &Picture<'_>) -> Option<bool> {
        let Rect { width, height, .. } = self.area;
        let turned = self.pixels.iter().map(|(x, y)| (*y, *x)).collect::<Vec<_>>();
        let is_on_middle = |at: u32, side: u32| (2 * at + 1).abs_diff(side) <= 2;
        let is_plus =
            width == height && self.pixels.iter().all(|(x, y)| is_on_middle(*x, width) || is_on_middle(*y, height));
        let is_minus = height <= 2 && width > 2 * height;
        let is_corner = width == height
            && self.pixels.iter().all(|(x, y)| x + y + 2 >= width)
            && 5 * self.pixels.len() as u32 >= 2 * width * height;
        match () {
            () if width.max(height) < 5 => None,
            () if is_plus || is_minus => self.is_boxed(picture).then_some(is_minus),
            () if points_right(&self.pixels, width, height) => Some(false),
            () if is_corner || points_right(&turned, height, width) => Some(true),
            () => None,
        }
    }

    fn is_boxed(&self, picture: &Picture<'_>) -> bool {
        let sign = Rect {
            y: (self.area.y + self.area.height / 2).saturating_sub(self.area.width / 2),
            height: self.area.width,
            ..self.area
        };
        let sign = sign.clipped_to(picture.area());
        let has_box = |gap: u32| {
            let inner = sign.grown(gap);
            let room = sign.grown(gap - 1).clipped_to(picture.area());
            let has_other_ink = |paper: Paper| {
                paper.ink_share(picture, room) * (room.width * room.height) as f32 > self.pixels.len() as f32 + 1.5
            };
            !Paper::of(picture, room).is_some_and(has_other_ink)
                && [inner.x, inner.right()].iter().all(|x| upright_share(picture, *x, sign.rows()) >= 0.8)
                && [inner.y, inner.bottom()].iter().all(|y| level_share(picture, *y, sign.columns()) >= 0.8)
        };
        (1..=4).any(has_box)
    }
}

/// Whether the right edge of a blot runs straight to a tip at half its height, and straight back.
fn points_right(pixels: &[(u32, u32)], width: u32, height: u32) -> bool {
    let right_edge = |row: u32| pixels.iter().filter(|(_, y)| *y == row).map(|(x, _)| *x as f32).fold(0.0, f32::max);
    let half = (height - 1) as f32 / 2.0;
    let is_on_the_line = |row: u32| {
        let nearness = 1.0 - (row as f32 - half).abs() / half;
        let line = right_edge(0) + nearness * ((width - 1) as f32 - right_edge(0));
        (right_edge(row) - line).abs() <= 1.3
    };
    let is_pointed = 2.0 * right_edge(0) < (width - 1) as f32;
    width >= 3 && height >= 5 && height >= width && is_pointed && (0..height).all(is_on_the_line)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a drawing left of a text is open. Its rows are between slashes.
    fn is_open(drawing: &str) -> Option<bool> {
        let rows = drawing.split('/').collect::<Vec<_>>();
        let is_ink = |x: u32, y: u32| {
            rows.get(y.wrapping_sub(12) as usize).and_then(|row| row.chars().nth(x.wrapping_sub(20) as usize))
                == Some('#')
        };
        let image = image::RgbaImage::from_fn(100, 40, |x, y| [if is_ink(x, y) { 60 } else { 255 }; 4].into());
        before(&Picture::new(&image, 100, 40).unwrap(), Rect::new(50, 10, 40, 13)).map(|expander| expander.is_open)
    }

    #[test]
    fn the_usual_expanders_are_told_from_each_other_and_from_other_things() {
        let boxed = |upright: &str| {
            format!("#########/#       #/{upright}/{upright}/# ##### #/{upright}/{upright}/#       #/#########")
        };
        assert_eq!(is_open(&boxed("#   #   #")), Some(false));
        assert_eq!(is_open(&boxed("#       #")), Some(true));
        assert_eq!(is_open("#/##/###/####/###/##/#"), Some(false));
        assert_eq!(is_open("#/ #/  #/   #/  #/ #/#"), Some(false));
        assert_eq!(is_open("#######/ #####/  ###/   #"), Some(true));
        assert_eq!(is_open("     #/    ##/   ###/  ####/ #####/######"), Some(true));
        for other in [
            "#####",
            "   #/  ###/ #####/#######",
            "######/#    #/#    #/#    #/#    #/######",
            " ### /#####/#####/#####/ ### ",
        ] {
            assert_eq!(is_open(other), None, "{other}");
        }
    }
}
