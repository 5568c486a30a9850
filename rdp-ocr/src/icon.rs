//! Finding a small picture in a large one, pixel by pixel.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::runtime::on_pool;
use crate::{Cancel, Error, Picture, Rect, Result, layout};

const MAX_SIDE: u32 = 512;
/// Places that fit, counted before those that overlap are thinned out.
const MAX_PLACES: usize = 10_000;
/// Pixels compared for each place, on average. It is two or three unless the screen is full of near misses.
const MAX_EFFORT: usize = 200;

/// A picture to find. Its pixels that are not opaque match anything.
pub struct Icon {
    width: u32,
    height: u32,
    /// The opaque pixels, with those that are likeliest to rule a place out first.
    probes: Vec<Probe>,
    /// The widest range of any channel.
    contrast: u8,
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
        Ok(Self { width, height, probes, contrast })
    }

    /// Fails if, with this tolerance, the icon would match a flat area.
    pub fn check(&self, tolerance: u8) -> Result<()> {
        match self.contrast.checked_sub(1).map(|contrast| contrast / 2) {
            Some(most) if tolerance <= most => Ok(()),
            Some(most) => Err(Error::Icon(format!("has too little contrast for a tolerance over {most}"))),
            None => Err(Error::Icon("is all one colour, or transparent".to_owned())),
        }
    }

    /// The places with their middles in `area` where no channel of any pixel differs by more than `tolerance`, in
    /// reading order. Of places that mostly overlap, only the best is given.
    pub fn find(&self, picture: &Picture<'_>, area: Rect, tolerance: u8, cancel: &Cancel) -> Result<Vec<IconMatch>> {
        picture.check(area)?;
        self.check(tolerance)?;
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
                columns.clone().filter_map(|x| self.fit(&pixels, x, y, tolerance, &mut compared)).collect::<Vec<_>>();
            if count.fetch_add(found.len(), Ordering::Relaxed) + found.len() > MAX_PLACES
                || effort.fetch_add(compared, Ordering::Relaxed) + compared > allowed_effort
            {
                return Err(Error::Icon("looks like too many places; cut it closer to what is distinctive".to_owned()));
            }
            Ok(found)
        };
        let mut places = on_pool(|| rows.into_par_iter().map(search_row).collect::<Result<Vec<_>>>())?.concat();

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

    fn fit(&self, pixels: &[&[[u8; 4]]], x: u32, y: u32, tolerance: u8, compared: &mut usize) -> Option<IconMatch> {
        let mut largest = 0;
        let mut total = 0;
        for Probe { x: across, y: down, colour: [red, green, blue] } in &self.probes {
            let seen = pixels[(y + down) as usize][(x + across) as usize];
            let difference = red.abs_diff(seen[0]).max(green.abs_diff(seen[1])).max(blue.abs_diff(seen[2]));
            *compared += 1;
            if difference > tolerance {
                return None;
            }
            largest = largest.max(difference);
            total += u32::from(difference);
        }
        let confidence = 1.0 - total as f32 / self.probes.len() as f32 / f32::from(self.contrast);
        Some(IconMatch { area: Rect::new(x, y, self.width, self.height), difference: largest, confidence })
    }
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
        let found = icon.find(&Picture::new(&screen, 100, 60)?, area, tolerance, &Cancel::default())?;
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
