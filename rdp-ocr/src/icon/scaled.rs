//! Finding an icon at another size.
//!
//! The mean colour of a part of an icon is the same at every size, however its edges are smoothed. So places are
//! compared by such means: first those of a few large parts, and then those of every part of about two pixels.

use rayon::prelude::*;

use super::{Icon, IconMatch, MOST_BACKGROUND_CHANGE};
use crate::edges::difference;
use crate::runtime::on_pool;
use crate::{Cancel, Picture, Rect, Result};

const SCALES: (f32, f32) = (0.5, 3.0);
/// The next size to try is so many times larger, and at least a pixel.
const SCALE_STEP: f32 = 1.04;
/// An icon that is smaller than this on the screen cannot be told from others.
const SMALLEST_SIDE: f32 = 7.0;
/// How far a mean may be off, as a share of the icon's contrast: in a ninth of it, in any small part, and on average.
const COARSE: f32 = 0.16;
const WORST: f32 = 0.3;
const AVERAGE: f32 = 0.07;
/// The side of a small part, in pixels of whichever is coarser, the icon or the screen.
const PART: f32 = 2.0;

/// A box with edges between pixels.
#[derive(Clone, Copy)]
struct Place {
    x: f32,
    y: f32,
    width: f32,
    height: f32,
}

impl Place {
    fn of(area: Rect) -> Self {
        Self { x: area.x as f32, y: area.y as f32, width: area.width as f32, height: area.height as f32 }
    }

    /// A part of it, given in shares of its sides.
    fn part(self, share: Self) -> Self {
        Self {
            x: self.x + share.x * self.width,
            y: self.y + share.y * self.height,
            width: share.width * self.width,
            height: share.height * self.height,
        }
    }
}

/// For each corner between pixels, the sums of the channels above it and left of it. They may wrap around.
struct Sums<const N: usize> {
    width: usize,
    height: usize,
    sums: Vec<[u32; N]>,
}

impl<const N: usize> Sums<N> {
    fn new(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; N]) -> Self {
        let stride = width as usize + 1;
        let mut sums = vec![[0_u32; N]; stride * (height as usize + 1)];
        for y in 0..height {
            let mut in_row = [0_u32; N];
            for x in 0..width {
                let at = (y as usize + 1) * stride + x as usize + 1;
                for (channel, value) in pixel(x, y).into_iter().enumerate() {
                    in_row[channel] += u32::from(value);
                    sums[at][channel] = sums[at - stride][channel].wrapping_add(in_row[channel]);
                }
            }
        }
        Self { width: width as usize, height: height as usize, sums }
    }

    fn at(&self, x: usize, y: usize) -> [u32; N] {
        self.sums[y.min(self.height) * (self.width + 1) + x.min(self.width)]
    }

    fn mean_of_pixels(&self, area: Rect) -> f32 {
        let corner = |x: u32, y: u32| self.at(x as usize, y as usize)[0];
        let whole = corner(area.right(), area.bottom()).wrapping_add(corner(area.x, area.y));
        let sum = whole.wrapping_sub(corner(area.x, area.bottom())).wrapping_sub(corner(area.right(), area.y));
        sum as f32 / (area.width * area.height) as f32
    }

    fn mean(&self, place: Place) -> [f32; N] {
        let corner = |x: f32, y: f32, channel: usize| {
            let along = |y: usize| {
                let [left, right] = [x as usize, x as usize + 1].map(|x| f64::from(self.at(x, y)[channel]));
                left + (right - left) * f64::from(x.fract())
            };
            along(y as usize) + (along(y as usize + 1) - along(y as usize)) * f64::from(y.fract())
        };
        let [left, top, right, bottom] =
            [place.x, place.y, place.x + place.width, place.y + place.height].map(|edge| edge.max(0.0));
        std::array::from_fn(|channel| {
            let sum = corner(right, bottom, channel) + corner(left, top, channel)
                - corner(left, bottom, channel)
                - corner(right, top, channel);
            sum as f32 / (place.width * place.height)
        })
    }
}

/// An icon without its background, with a margin of that around it. Its colours are multiplied by their opacity.
struct Drawing<'a> {
    icon: &'a Icon,
    sums: Sums<4>,
    /// The box of its ink within the sums.
    ink: Place,
    contrast: f32,
}

const MARGIN: u32 = 8;

impl<'a> Drawing<'a> {
    fn new(icon: &'a Icon) -> Self {
        let pixel = |x: u32, y: u32| {
            let is_inside = (MARGIN..MARGIN + icon.width).contains(&x) && (MARGIN..MARGIN + icon.height).contains(&y);
            let own = is_inside.then(|| icon.pixels[((y - MARGIN) * icon.width + x - MARGIN) as usize]);
            let [red, green, blue, alpha] = own.filter(|own| !icon.is_background(*own)).unwrap_or_default();
            [red, green, blue, u8::MAX].map(|value| (u16::from(value) * u16::from(alpha) / 255) as u8)
        };
        let sums = Sums::new(icon.width + 2 * MARGIN, icon.height + 2 * MARGIN, pixel);
        let ink = Place::of(Rect { x: icon.ink.x + MARGIN, y: icon.ink.y + MARGIN, ..icon.ink });
        Self { icon, sums, ink, contrast: icon.contrast.into() }
    }

    /// The mean colour that a part of it has on a background.
    fn expected(&self, share: Place, background: [f32; 3]) -> [f32; 3] {
        let mean = self.sums.mean(self.ink.part(share));
        std::array::from_fn(|channel| mean[channel] + (1.0 - mean[3] / 255.0) * background[channel])
    }

    /// The corners at which its ink has about the right brightness in each ninth, if it has this size.
    fn coarse_fits(&self, brightness: &Sums<1>, picture: &Picture<'_>, area: Rect, size: (u32, u32)) -> Vec<Rect> {
        let third = |side: u32, at: u32| (side * at + 1) / 3;
        let ninth = |at: u32| {
            Rect::spanning(
                third(size.0, at % 3)..third(size.0, at % 3 + 1),
                third(size.1, at / 3)..third(size.1, at / 3 + 1),
            )
        };
        let described = |part: Rect| {
            let [width, height] = [size.0, size.1].map(|side| side as f32);
            let share = Place {
                x: part.x as f32 / width,
                y: part.y as f32 / height,
                width: part.width as f32 / width,
                height: part.height as f32 / height,
            };
            let [red, green, blue, alpha] = self.sums.mean(self.ink.part(share));
            (part, 0.3 * red + 0.586 * green + 0.114 * blue, 1.0 - alpha / 255.0)
        };
        let mut ninths = (0..9).map(ninth).filter(|part| !part.is_empty()).map(described).collect::<Vec<_>>();
        // The part with the most ink rules an empty place out first.
        ninths.sort_by(|a, b| a.2.total_cmp(&b.2));
        let stride = (size.0.min(size.1) / 24 + 1) as usize;
        let whole = picture.area();
        let corners = |middles: std::ops::Range<u32>, side: u32, limit: u32| {
            (middles.start.saturating_sub(side / 2).max(2)
                ..middles.end.saturating_sub(side / 2).min(limit.saturating_sub(side)))
                .step_by(stride)
        };
        let mut fits = Vec::new();
        for y in corners(area.rows(), size.1, whole.height) {
            for x in corners(area.columns(), size.0, whole.width) {
                let place = Rect::new(x, y, size.0, size.1);
                let background = f32::from(picture.brightness(x - 2, y - 2));
                let fits_part = |(part, own, bare): &(Rect, f32, f32)| {
                    (brightness.mean_of_pixels(part.placed_in(place)) - own - bare * background).abs()
                        <= COARSE * self.contrast
                };
                if ninths.iter().all(fits_part) {
                    fits.push(place);
                }
            }
        }
        fits
    }

    /// The largest and the mean difference over all small parts, unless one is too large.
    fn differences(&self, screen: &Sums<3>, place: Place, background: [f32; 3]) -> Option<(f32, f32)> {
        let across = PART / place.width.min(self.ink.width);
        let down = PART / place.height.min(self.ink.height);
        // The parts overlap by half, and begin outside the ink, where there must be none.
        let starts = |side: f32| (-1..(2.0 / side) as i32).map(move |step| step as f32 * side / 2.0);
        let (mut worst, mut total, mut count) = (0.0_f32, 0.0, 0.0);
        for (x, y) in starts(down).flat_map(|y| starts(across).map(move |x| (x, y))) {
            let share = Place { x, y, width: across, height: down };
            let seen = screen.mean(place.part(share));
            let expected = self.expected(share, background);
            let off = (0..3).map(|channel| (seen[channel] - expected[channel]).abs()).fold(0.0, f32::max);
            if off > WORST * self.contrast {
                return None;
            }
            worst = worst.max(off);
            total += off;
            count += 1.0;
        }
        Some((worst, total / count)).filter(|(_, mean)| *mean <= AVERAGE * self.contrast)
    }

    fn fine_fit(&self, picture: &Picture<'_>, ink: Rect) -> Option<IconMatch> {
        let background = picture.colour(ink.x - 2, ink.y - 2);
        if self.icon.background.is_some_and(|own| difference(own, background) > MOST_BACKGROUND_CHANGE) {
            return None;
        }
        let around = ink.grown(MARGIN).clipped_to(picture.area());
        let rgb = |[red, green, blue, _]: [u8; 4]| [red, green, blue];
        let screen = Sums::new(around.width, around.height, |x, y| rgb(picture.colour(around.x + x, around.y + y)));
        let whole = Place::of(ink.relative_to(around));
        let nudges = [0.0, -0.4, 0.4];
        let places = nudges.into_iter().flat_map(|x| nudges.map(|y| Place { x: whole.x + x, y: whole.y + y, ..whole }));
        let fits = places.filter_map(|place| self.differences(&screen, place, rgb(background).map(f32::from)));
        let (worst, mean) = fits.min_by(|a, b| a.1.total_cmp(&b.1))?;
        let scale = ink.width as f32 / self.ink.width;
        let scaled = |length: u32| (length as f32 * scale).round() as u32;
        let corner = (ink.x.saturating_sub(scaled(self.icon.ink.x)), ink.y.saturating_sub(scaled(self.icon.ink.y)));
        let area =
            Rect::new(corner.0, corner.1, scaled(self.icon.width), scaled(self.icon.height)).clipped_to(picture.area());
        Some(IconMatch { area, difference: (worst as u8).max(1), confidence: 1.0 - mean / self.contrast })
    }
}

/// The places with their middles in `area` that show the icon at any of the sizes. They may overlap.
pub(super) fn places(icon: &Icon, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Vec<IconMatch>> {
    let drawing = Drawing::new(icon);
    let whole = picture.area();
    let brightness = Sums::new(whole.width, whole.height, |x, y| [picture.brightness(x, y)]);
    let longer = drawing.ink.width.max(drawing.ink.height);
    let first = (SCALES.0 * longer).max(SMALLEST_SIDE).floor();
    let sides = std::iter::successors(Some(first), |side| Some((side * SCALE_STEP).floor().max(side + 1.0)));
    let size_of = |side: f32| {
        let scaled = |length: f32| ((length * side / longer).round() as u32).max(1);
        (scaled(drawing.ink.width), scaled(drawing.ink.height))
    };
    let sizes = sides.take_while(|side| *side <= SCALES.1 * SCALE_STEP * longer).map(size_of).collect::<Vec<_>>();
    let search = |size: (u32, u32)| {
        let mut found = Vec::new();
        for ink in drawing.coarse_fits(&brightness, picture, area, size) {
            cancel.check()?;
            found.extend(drawing.fine_fit(picture, ink));
        }
        Ok(found)
    };
    Ok(on_pool(|| sizes.into_par_iter().map(search).collect::<Result<Vec<_>>>())?.concat())
}
