//! The picture cut down to the parts that exist: a RemoteApp's windows, or monitors with gaps between them.
//!
//! The server paints nothing elsewhere, so the rest is black. What a window has left behind never shows again.

use crate::Rect;
use crate::screen::Source;

const BLACK: [u8; 4] = [0, 0, 0, 0xff];
const UNPAINTED: [u8; 4] = [0; 4];

#[derive(Clone, Copy, PartialEq)]
enum Pixel {
    Shown,
    /// The server may paint a window before it describes it, so this can be shown as it is.
    Hidden,
    /// It is hidden, and has not been painted since a window left it.
    Stale,
}

pub(super) struct Cutout {
    bounds: Rect,
    areas: Vec<Rect>,
    kinds: Vec<Pixel>,
    colours: Vec<[u8; 4]>,
}

/// What showing other areas has done.
#[derive(Default)]
pub(super) struct Recut {
    pub changed: Option<Rect>,
    /// What is shown now, and has yet to be painted.
    pub missing: Option<Rect>,
}

impl Cutout {
    pub fn new(picture: Source<'_>, areas: Vec<Rect>) -> Self {
        let bounds = picture.bounds;
        let count = bounds.width as usize * bounds.height as usize;
        let mut cutout =
            Self { bounds, areas: Vec::new(), kinds: vec![Pixel::Hidden; count], colours: vec![BLACK; count] };
        cutout.show(picture, areas);
        cutout
    }

    pub fn areas(&self) -> &[Rect] {
        &self.areas
    }

    pub fn source(&self) -> Source<'_> {
        Source { pixels: self.colours.as_flattened(), stored_width: self.bounds.width, bounds: self.bounds }
    }

    pub fn paint(&mut self, picture: Source<'_>, region: Rect) {
        self.each_pixel(picture, region, |_, kind, colour, painted| match kind {
            Pixel::Shown => *colour = painted,
            _ => *kind = Pixel::Hidden,
        });
    }

    pub fn show(&mut self, picture: Source<'_>, mut areas: Vec<Rect>) -> Recut {
        let order = |area: &Rect| (area.x, area.y, area.width, area.height);
        areas.sort_unstable_by_key(order);
        let is_among = |all: &[Rect], area: &Rect| all.binary_search_by_key(&order(area), order).is_ok();
        let gone = self.areas.iter().filter(|area| !is_among(&areas, area));
        let new = areas.iter().filter(|area| !is_among(&self.areas, area));
        let changed =
            gone.chain(new).copied().reduce(Rect::union).and_then(|changed| changed.intersection(self.bounds));
        let mut missing = None::<Rect>;
        if let Some(changed) = changed {
            let is_shown = coverage(&areas, changed);
            self.each_pixel(picture, changed, |(x, y), kind, colour, painted| {
                let at = (y - changed.y) * changed.width + (x - changed.x);
                match (*kind, is_shown[at as usize]) {
                    (Pixel::Shown, false) => (*kind, *colour) = (Pixel::Stale, BLACK),
                    (Pixel::Hidden, true) => (*kind, *colour) = (Pixel::Shown, painted),
                    (Pixel::Stale, true) => {
                        (*kind, *colour) = (Pixel::Shown, UNPAINTED);
                        let pixel = Rect::new(x, y, 1, 1);
                        missing = Some(missing.map_or(pixel, |missing| missing.union(pixel)));
                    }
                    _ => {}
                }
            });
        }
        self.areas = areas;
        Recut { changed, missing }
    }

    /// Gives each pixel's place, its kind, its colour here, and its colour in the picture.
    fn each_pixel(
        &mut self,
        picture: Source<'_>,
        region: Rect,
        mut visit: impl FnMut((u32, u32), &mut Pixel, &mut [u8; 4], [u8; 4]),
    ) {
        let Some(region) = region.clipped_to(picture.bounds).intersection(self.bounds) else { return };
        for (y, row) in region.rows().zip(picture.rows(region)) {
            for (x, painted) in region.columns().zip(row.as_chunks().0) {
                let at = (y * self.bounds.width + x) as usize;
                visit((x, y), &mut self.kinds[at], &mut self.colours[at], *painted);
            }
        }
    }
}

/// For each pixel of a region, whether one of the areas has it.
fn coverage(areas: &[Rect], region: Rect) -> Vec<bool> {
    let width = region.width as usize;
    let mut is_covered = vec![false; width * region.height as usize];
    for area in areas.iter().filter_map(|area| area.intersection(region)).map(|area| area.relative_to(region)) {
        for row in is_covered.chunks_mut(width).skip(area.y as usize).take(area.height as usize) {
            row[area.x as usize..area.right() as usize].fill(true);
        }
    }
    is_covered
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_window_left_behind_is_not_shown_in_the_next() {
        let bounds = Rect::new(0, 0, 4, 1);
        let columns = |range| vec![Rect::spanning(range, 0..1)];
        let picture = Source { pixels: &[7; 16], stored_width: 4, bounds };
        let reds = |cutout: &Cutout| cutout.colours.iter().map(|colour| colour[0]).collect::<Vec<_>>();
        let mut cutout = Cutout::new(picture, columns(0..2));
        assert_eq!(reds(&cutout), [7, 7, 0, 0]);
        assert_eq!(cutout.show(picture, Vec::new()).changed, Some(columns(0..2)[0]));
        assert_eq!(reds(&cutout), [0; 4]);

        cutout.paint(picture, columns(0..1)[0]);
        assert_eq!(cutout.show(picture, columns(0..3)).missing, Some(columns(1..2)[0]));
        assert_eq!(reds(&cutout), [7, 0, 7, 0]);
        cutout.paint(picture, bounds);
        assert_eq!(reds(&cutout), [7, 7, 7, 0]);
    }
}
