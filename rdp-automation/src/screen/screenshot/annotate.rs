//! Numbered boxes and a coordinate grid. They are drawn after scaling, so that they stay sharp and legible.

use image::{Rgb, RgbImage};

use crate::{Error, Rect, Result};

const MAX_MARKS: usize = 10_000;
/// Lines closer than this in the picture would hide it.
const MIN_GRID_SPACING: f64 = 10.0;
const MARK: Rgb<u8> = Rgb([230, 0, 110]);
const GRID: Rgb<u8> = Rgb([0, 110, 230]);
const WHITE: Rgb<u8> = Rgb([255; 3]);

/// Each digit is seven rows of five bits.
const DIGITS: [[u8; 7]; 10] = [
    [14, 17, 17, 17, 17, 17, 14],
    [4, 12, 4, 4, 4, 4, 14],
    [14, 17, 1, 2, 4, 8, 31],
    [30, 1, 1, 14, 1, 1, 30],
    [2, 6, 10, 18, 31, 2, 2],
    [31, 16, 30, 1, 1, 17, 14],
    [6, 8, 16, 30, 17, 17, 14],
    [31, 1, 2, 4, 8, 8, 8],
    [14, 17, 17, 14, 17, 17, 14],
    [14, 17, 17, 15, 1, 2, 12],
];
const LABEL_HEIGHT: i64 = 11;

/// A picture of `region`, drawn on in the desktop's coordinates.
pub(super) struct Sheet<'a> {
    pub image: &'a mut RgbImage,
    pub region: Rect,
}

impl Sheet<'_> {
    /// Lines at every multiple of `spacing`, with their coordinates along the top and left edges.
    pub fn grid(&mut self, spacing: u32) -> Result<()> {
        let least = (MIN_GRID_SPACING * f64::from(self.region.width) / f64::from(self.image.width())).ceil();
        if f64::from(spacing) < least {
            return Err(Error::invalid(format!("at this size, the grid's spacing must be at least {least}")));
        }
        let lines = |from: u32, to: u32| (from.next_multiple_of(spacing)..to).step_by(spacing as usize);
        let columns = lines(self.region.x, self.region.right()).map(|x| (x, self.place(x, 0).0)).collect::<Vec<_>>();
        let rows = lines(self.region.y, self.region.bottom()).map(|y| (y, self.place(0, y).1)).collect::<Vec<_>>();
        let width = i64::from(self.image.width());
        let height = i64::from(self.image.height());
        let tint = |pixel: Rgb<u8>| Rgb(std::array::from_fn(|channel| pixel[channel].midpoint(GRID[channel])));
        for (_, x) in &columns {
            self.paint([*x, 0, x + 1, height], tint);
        }
        for (_, y) in &rows {
            self.paint([0, *y, width, y + 1], tint);
        }

        let mut free = 0;
        for (number, x) in columns {
            free = if x >= free { self.label(number, x, 0, GRID) + 1 } else { free };
        }
        free = LABEL_HEIGHT;
        for (number, y) in rows {
            if y >= free {
                self.label(number, 0, y, GRID);
                free = y + LABEL_HEIGHT + 1;
            }
        }
        Ok(())
    }

    /// A frame just outside each box, with its index at the top left corner.
    pub fn marks(&mut self, marks: &[Rect]) -> Result<()> {
        Error::check_limit("the number of marks", marks.len(), MAX_MARKS)?;
        let visible = (0..).zip(marks).filter(|(_, mark)| mark.intersection(self.region).is_some());
        let frames = visible.map(|(number, mark)| {
            let (left, top) = self.place(mark.x, mark.y);
            let (right, bottom) = self.place(mark.right(), mark.bottom());
            (number, [left - 2, top - 2, right + 2, bottom + 2])
        });
        let frames = frames.collect::<Vec<_>>();
        for (_, [left, top, right, bottom]) in frames.iter().copied() {
            for side in [
                [left, top, right, top + 1],
                [left, bottom - 1, right, bottom],
                [left, top, left + 1, bottom],
                [right - 1, top, right, bottom],
            ] {
                self.paint(side, |_| MARK);
            }
        }
        for (number, [left, top, _, bottom]) in frames {
            // Above the box, where it hides none of what it labels.
            self.label(number, left.max(0), if top >= LABEL_HEIGHT { top - LABEL_HEIGHT } else { bottom }, MARK);
        }
        Ok(())
    }

    fn place(&self, x: u32, y: u32) -> (i64, i64) {
        let scaled = |at: u32, from: u32, length: u32, shown: u32| {
            (i64::from(at) - i64::from(from)) * i64::from(shown) / i64::from(length)
        };
        (
            scaled(x, self.region.x, self.region.width, self.image.width()),
            scaled(y, self.region.y, self.region.height, self.image.height()),
        )
    }

    /// Returns its right edge.
    fn label(&mut self, number: u32, left: i64, top: i64, colour: Rgb<u8>) -> i64 {
        let digits = number.to_string();
        let right = left + 6 * digits.len() as i64 + 3;
        self.paint([left, top, right, top + LABEL_HEIGHT], |_| colour);
        for (digit, start) in digits.bytes().zip((left + 2..).step_by(6)) {
            for (row, y) in DIGITS[usize::from(digit - b'0')].into_iter().zip(top + 2..) {
                for x in (0..5).filter(|bit| row & (16 >> bit) != 0).map(|bit| start + bit) {
                    self.paint([x, y, x + 1, y + 1], |_| WHITE);
                }
            }
        }
        right
    }

    fn paint(&mut self, [left, top, right, bottom]: [i64; 4], colour: impl Fn(Rgb<u8>) -> Rgb<u8>) {
        let (width, height) = self.image.dimensions();
        let clip = |at: i64, length: u32| at.clamp(0, length.into()) as u32;
        for (x, y) in (clip(top, height)..clip(bottom, height))
            .flat_map(|y| (clip(left, width)..clip(right, width)).map(move |x| (x, y)))
        {
            self.image[(x, y)] = colour(self.image[(x, y)]);
        }
    }
}
