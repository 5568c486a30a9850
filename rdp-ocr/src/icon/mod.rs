//! Finding a small picture in a large one, pixel by pixel.

mod scaled;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::edges::difference;
use crate::runtime::on_pool;
use crate::{Cancel, Error, Picture, Rect, Result, layout};

const MAX_SIDE: u32 = 512;
/// Places that fit, counted before those that overlap are thinned out.
const MAX_PLACES: usize = 10_000;
/// Pixels compared for each place, on average. It is two or three unless the screen is full of near misses.
const MAX_EFFORT: usize = 200;
/// The pointer's highlight changes the background of an icon by at most this, and its own colours by the second.
const MOST_BACKGROUND_CHANGE: u8 = 80;
const SLIGHT: u8 = 12;
/// Some toolkits also make a highlighted icon brighter by up to this, and its soft edges darker by up to twice as much.
const GLOW: u8 = 32;
/// Pixels that differ from the background by no more than this belong to it.
const SAME_BACKGROUND: u8 = 3;

/// How closely a place has to show an icon.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Likeness {
    /// No channel of any pixel differs by more than this.
    Within(u8),
    /// Its colours differ slightly at most, but its background may be highlighted.
    OnAnyHighlight,
    /// The same at any size from 50 to 300%.
    AtAnyScale,
}

/// A picture to find. Its pixels that are not opaque match anything.
pub struct Icon {
    width: u32,
    height: u32,
    /// The opaque pixels, with those that are likeliest to rule a place out first.
    probes: Vec<Probe>,
    /// The widest range of any channel.
    contrast: u8,
    pixels: Vec<[u8; 4]>,
    /// The colour of most of its rim, if it was cut out with its background.
    background: Option<[u8; 4]>,
    /// The box around all that is neither background nor transparent.
    ink: Rect,
}

/// An opaque pixel of an icon.
#[derive(Clone, Copy)]
struct Probe {
    x: u32,
    y: u32,
    colour: [u8; 3],
}

/// A place where an icon is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct IconMatch {
    /// The icon's rectangle there.
    pub area: Rect,
    /// The largest difference in any channel of any pixel: the least tolerance that finds it.
    pub difference: u8,
    /// 1 for an exact match, less the mean difference as a share of the icon's own contrast.
    pub confidence: f32,
}

impl Icon {
    /// Fails if a side is over 512 pixels.
    pub fn new(picture: &Picture<'_>) -> Result<Self> {
        let Rect { width, height, .. } = picture.area();
        if width.max(height) > MAX_SIDE {
            return Err(Error::Icon(format!("is {width}x{height}, and each side may be {MAX_SIDE} at most")));
        }
        let mut opaque = Vec::<Probe>::new();
        for (row, y) in picture.rows(picture.area()).zip(0..) {
            for (&[red, green, blue, alpha], x) in row.iter().zip(0..) {
                if alpha == u8::MAX {
                    opaque.push(Probe { x, y, colour: [red, green, blue] });
                }
            }
        }
        let range = |channel: usize| {
            let values = opaque.iter().map(|probe| probe.colour[channel]);
            values.clone().max().unwrap_or(0) - values.min().unwrap_or(0)
        };
        let channel = (0..3).max_by_key(|channel| range(*channel)).unwrap_or(0);
        let contrast = range(channel);
        // Dark and light pixels are tried in turn, because no flat area can match both.
        opaque.sort_by_key(|probe| probe.colour[channel]);
        let pairs = opaque.iter().zip(opaque.iter().rev());
        let probes = pairs.flat_map(|(dark, light)| [*dark, *light]).take(opaque.len()).collect();
        let pixels = picture.rows(picture.area()).flatten().copied().collect();
        let mut icon =
            Self { width, height, probes, contrast, pixels, background: background_of(picture), ink: picture.area() };
        let all = (0..height).flat_map(|y| (0..width).map(move |x| Rect::new(x, y, 1, 1)));
        let inked = all.filter(|pixel| !icon.is_background(picture.colour(pixel.x, pixel.y)));
        icon.ink = inked.reduce(Rect::union).unwrap_or(picture.area());
        Ok(icon)
    }

    fn is_background(&self, colour: [u8; 4]) -> bool {
        colour[3] == 0 || self.background.is_some_and(|background| difference(background, colour) <= SAME_BACKGROUND)
    }

    /// Fails if, with this tolerance, the icon would match a flat area.
    pub fn check(&self, tolerance: u8) -> Result<()> {
        match self.contrast.checked_sub(1).map(|contrast| contrast / 2) {
            Some(most) if tolerance <= most => Ok(()),
            Some(most) => Err(Error::Icon(format!("has too little contrast for a tolerance over {most}"))),
            None => Err(Error::Icon("is all one colour, or transparent".to_owned())),
        }
    }

    /// The places with their middles in `area` that show it, in reading order. Of places that mostly overlap, only the
    /// best is given.
    pub fn find(
        &self,
        picture: &Picture<'_>,
        area: Rect,
        likeness: Likeness,
        cancel: &Cancel,
    ) -> Result<Vec<IconMatch>> {
        picture.check(area)?;
        self.check(if let Likeness::Within(tolerance) = likeness { tolerance } else { 0 })?;
        let whole = picture.area();
        // Where the icon's top left corner can be, if its middle is in `middles` and all of it is in the picture.
        let corners = |middles: Range<u32>, icon_side: u32, picture_side: u32| {
            let half = icon_side / 2;
            let limit = (picture_side + 1).saturating_sub(icon_side);
            middles.start.saturating_sub(half)..middles.end.saturating_sub(half).min(limit)
        };
        let columns = corners(area.x..area.right(), self.width, whole.width);
        let rows = corners(area.y..area.bottom(), self.height, whole.height);
        let pixels = picture.rows(whole).collect::<Vec<_>>();
        let effort = AtomicUsize::new(0);
        let count = AtomicUsize::new(0);
        let allowed_effort = MAX_EFFORT * (rows.len() * columns.len()).max(1 << 20);

        let search_row = |y: u32| {
            cancel.check()?;
            let mut compared = 0;
            let found =
                columns.clone().filter_map(|x| self.fit(&pixels, x, y, likeness, &mut compared)).collect::<Vec<_>>();
            if count.fetch_add(found.len(), Ordering::Relaxed) + found.len() > MAX_PLACES
                || effort.fetch_add(compared, Ordering::Relaxed) + compared > allowed_effort
            {
                return Err(Error::Icon("looks like too many places; cut it closer to what is distinctive".to_owned()));
            }
            Ok(found)
        };
        let mut places = on_pool(|| rows.into_par_iter().map(search_row).collect::<Result<Vec<_>>>())?.concat();
        if likeness == Likeness::AtAnyScale {
            places.extend(scaled::places(self, picture, area, cancel)?);
        }

        places.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        let mut best = Vec::<IconMatch>::new();
        for place in places {
            // Two exact fits are both real, however close.
            if place.difference == 0 || best.iter().all(|better| !better.area.contains(place.area.center())) {
                best.push(place);
            }
        }
        layout::sort_for_reading(&mut best, |place| place.area);
        Ok(best)
    }

    /// How far each channel of the background has changed at a place. `None` if that is more than a highlight does.
    fn highlight_at(&self, pixels: &[&[[u8; 4]]], x: u32, y: u32) -> Option<[i16; 3]> {
        let Some(own) = self.background else { return Some([0; 3]) };
        // A highlight has a frame of its own further out, so the background is taken from just beside the ink.
        let near = self.ink.grown(1).clipped_to(Rect::new(0, 0, self.width, self.height));
        let is_bare =
            |(across, down): &(u32, u32)| self.is_background(self.pixels[(down * self.width + across) as usize]);
        let corners = [(near.x, near.y), (near.right() - 1, near.y), (near.x, near.bottom() - 1)];
        let Some((across, down)) = corners.into_iter().find(is_bare) else { return Some([0; 3]) };
        let seen = pixels[(y + down) as usize][(x + across) as usize];
        let is_highlight = difference(own, seen) <= MOST_BACKGROUND_CHANGE.min(self.contrast / 2);
        is_highlight.then(|| std::array::from_fn(|channel| i16::from(seen[channel]) - i16::from(own[channel])))
    }

    fn fit(
        &self,
        pixels: &[&[[u8; 4]]],
        x: u32,
        y: u32,
        likeness: Likeness,
        compared: &mut usize,
    ) -> Option<IconMatch> {
        let (tolerance, highlight) = match likeness {
            Likeness::Within(tolerance) => (tolerance, [0; 3]),
            _ => (SLIGHT.min(self.contrast / 8), self.highlight_at(pixels, x, y)?),
        };
        let glow = if highlight == [0; 3] { 0 } else { i16::from(GLOW.min(self.contrast / 6)) };
        let mut largest = 0;
        let mut total = 0;
        for Probe { x: across, y: down, colour: [red, green, blue] } in &self.probes {
            let own = [*red, *green, *blue, u8::MAX];
            let seen = pixels[(y + down) as usize][(x + across) as usize];
            let off = difference(own, seen);
            *compared += 1;
            // A pixel shows any share of the highlight, since the icon's edges let the background through.
            let glow = if self.is_background(own) { 0 } else { glow };
            let is_explained = |channel: usize| {
                let change = i16::from(seen[channel]) - i16::from(own[channel]);
                let allowed = highlight[channel].min(-2 * glow) - i16::from(tolerance)
                    ..=highlight[channel].max(glow) + i16::from(tolerance);
                allowed.contains(&change)
            };
            let may_be_its_frame =
                || highlight != [0; 3] && !self.ink.grown(1).overlaps(Rect::new(*across, *down, 1, 1));
            if off > tolerance && !(0..3).all(is_explained) && !may_be_its_frame() {
                return None;
            }
            largest = largest.max(off);
            total += u32::from(off);
        }
        let confidence = 1.0 - total as f32 / self.probes.len() as f32 / f32::from(self.contrast);
        Some(IconMatch { area: Rect::new(x, y, self.width, self.height), difference: largest, confidence })
    }
}

fn background_of(picture: &Picture<'_>) -> Option<[u8; 4]> {
    let Rect { width, height, .. } = picture.area();
    let level = (0..width).flat_map(|x| [(x, 0), (x, height - 1)]);
    let upright = (0..height).flat_map(|y| [(0, y), (width - 1, y)]);
    let rim = level.chain(upright).map(|(x, y)| picture.colour(x, y)).collect::<Vec<_>>();
    let is_most_of_it = |colour: &[u8; 4]| {
        let alike = rim.iter().filter(|other| other[3] == u8::MAX && difference(*colour, **other) <= SAME_BACKGROUND);
        2 * alike.count() > rim.len()
    };
    rim.iter().copied().find(is_most_of_it)
}

#[cfg(test)]
mod tests {
    use image::RgbaImage;
    use image::imageops::replace;

    use super::*;

    fn ring(ink: u8, paper: [u8; 4]) -> RgbaImage {
        let is_ring = |x: u32, y: u32| (9..20).contains(&(x.abs_diff(5).pow(2) + y.abs_diff(5).pow(2)));
        RgbaImage::from_fn(11, 11, |x, y| {
            if is_ring(x, y) {
                [ink, 0, 0, 255]
            } else if (x, y) == (5, 5) {
                [255; 4]
            } else {
                paper
            }
            .into()
        })
    }

    fn places(icon: &RgbaImage, area: Rect, tolerance: u8) -> Result<Vec<(u32, u32, u8)>> {
        let mut screen = RgbaImage::from_pixel(100, 60, [255; 4].into());
        for (x, y, ink, paper) in [(0, 0, 0, 255), (89, 49, 0, 255), (40, 20, 30, 255), (60, 20, 0, 100)] {
            replace(&mut screen, &ring(ink, [paper, paper, paper, 255]), x, y);
        }
        let icon = Icon::new(&Picture::new(icon, icon.width(), icon.height())?)?;
        let found =
            icon.find(&Picture::new(&screen, 100, 60)?, area, Likeness::Within(tolerance), &Cancel::default())?;
        Ok(found.into_iter().map(|place| (place.area.x, place.area.y, place.difference)).collect())
    }

    #[test]
    fn icons_are_found_up_to_the_edges_within_the_tolerance_and_through_transparency() {
        let all = Rect::new(0, 0, 100, 60);
        let opaque = ring(0, [255; 4]);
        assert_eq!(places(&opaque, all, 29).unwrap(), [(0, 0, 0), (89, 49, 0)]);
        assert_eq!(places(&opaque, all, 30).unwrap(), [(0, 0, 0), (40, 20, 30), (89, 49, 0)]);
        assert_eq!(places(&ring(0, [0; 4]), all, 0).unwrap(), [(0, 0, 0), (60, 20, 0), (89, 49, 0)]);
        assert_eq!(places(&opaque, Rect::new(5, 5, 1, 1), 0).unwrap(), [(0, 0, 0)]);
        assert_eq!(places(&image::imageops::resize(&opaque, 120, 120, image::imageops::Nearest), all, 0).unwrap(), []);
    }

    /// An arrow to the right or the left, with smooth edges, in a square of the given side.
    fn arrow(side: u32, points_right: bool, ink: u8, paper: u8) -> RgbaImage {
        let is_ink = |x: u32, y: u32| {
            let along = if points_right { x } else { 239 - x };
            let is_in_shaft = (40..130).contains(&along) && y.abs_diff(120) < 15;
            is_in_shaft || ((130..200).contains(&along) && y.abs_diff(120) < 200 - along)
        };
        let large = RgbaImage::from_fn(240, 240, |x, y| {
            let value = if is_ink(x, y) { ink } else { paper };
            [value, value, value, 255].into()
        });
        image::imageops::thumbnail(&large, side, side)
    }

    /// Whether an arrow of 24 pixels is found on a screen that shows another picture.
    fn is_found(shown: &RgbaImage, likeness: Likeness) -> bool {
        let mut screen = RgbaImage::from_pixel(120, 100, shown[(0, 0)]);
        replace(&mut screen, shown, 21, 13);
        let screen = Picture::new(&screen, 120, 100).unwrap();
        let icon = Icon::new(&Picture::new(&arrow(24, true, 30, 240), 24, 24).unwrap()).unwrap();
        let found = icon.find(&screen, screen.area(), likeness, &Cancel::default()).unwrap();
        let middle = Rect::new(21, 13, shown.width(), shown.height()).center();
        let is_there = |place: &IconMatch| {
            place.area.center().x.abs_diff(middle.x) <= 2 && place.area.center().y.abs_diff(middle.y) <= 2
        };
        assert!(found.len() <= 1 && found.iter().all(is_there), "{found:?}");
        !found.is_empty()
    }

    #[test]
    fn a_highlight_does_not_hide_an_icon_but_greying_it_out_does() {
        assert!(is_found(&arrow(24, true, 30, 200), Likeness::OnAnyHighlight));
        assert!(is_found(&arrow(24, true, 38, 240), Likeness::OnAnyHighlight));
        assert!(!is_found(&arrow(24, true, 30, 200), Likeness::Within(0)));
        assert!(!is_found(&arrow(24, true, 150, 240), Likeness::OnAnyHighlight));
        assert!(!is_found(&arrow(24, false, 30, 200), Likeness::OnAnyHighlight));
        assert!(!is_found(&arrow(36, true, 30, 240), Likeness::OnAnyHighlight));
    }

    #[test]
    fn at_any_scale_an_icon_is_still_told_from_its_mirror_image_and_its_grey_twin() {
        for side in [12, 18, 24, 30, 36, 41, 48, 72] {
            assert!(is_found(&arrow(side, true, 30, 225), Likeness::AtAnyScale), "{side}");
            assert!(!is_found(&arrow(side, false, 30, 240), Likeness::AtAnyScale), "{side}");
            assert!(!is_found(&arrow(side, true, 150, 240), Likeness::AtAnyScale), "{side}");
        }
    }

    #[test]
    fn a_picture_that_would_match_anywhere_is_refused() {
        let refusal =
            |icon: &RgbaImage, tolerance| places(icon, Rect::new(0, 0, 100, 60), tolerance).unwrap_err().to_string();
        assert!(refusal(&RgbaImage::from_pixel(5, 5, [255; 4].into()), 0).contains("one colour"));
        assert!(refusal(&RgbaImage::new(5, 5), 0).contains("transparent"));
        assert!(refusal(&ring(0, [255; 4]), 128).contains("over 127"));
        assert!(refusal(&RgbaImage::new(513, 5), 0).contains("512"));
    }
}
