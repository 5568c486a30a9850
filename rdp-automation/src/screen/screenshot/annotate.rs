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
    [0b01110, 0b10001, 0b10001, 0b10001, 0b10001, 0b10001, 0b01110],
    [0b00100, 0b01100, 0b00100, 0b00100, 0b00100, 0b00100, 0b01110],
    [0b01110, 0b10001, 0b00001, 0b00010, 0b00100, 0b01000, 0b11111],
    [0b11110, 0b00001, 0b00001, 0b01110, 0b00001, 0b00001, 0b11110],
    [0b00010, 0b00110, 0b01010, 0b10010, 0b11111, 0b00010, 0b00010],
    [0b11111, 0b10000, 0b11110, 0b00001, 0b00001, 0b10001, 0b01110],
    [0b00110, 0b01000, 0b10000, 0b11110, 0b10001, 0b10001, 0b01110],
    [0b11111, 0b00001, 0b00010, 0b00100, 0b01000, 0b01000, 0b01000],
    [0b01110, 0b10001, 0b10001, 0b01110, 0b10001, 0b10001, 0b01110],
    [0b01110, 0b10001, 0b10001, 0b01111, 0b00001, 0b00010, 0b01100],
];
const DIGIT_WIDTH: i64 = 5;
/// A digit and the gap after it.
const DIGIT_ADVANCE: i64 = DIGIT_WIDTH + 1;
const LABEL_PADDING: i64 = 2;
const LABEL_HEIGHT: i64 = 11;

/// A picture of `region`, drawn on in the desktop's coordinates.
pub(super) struct Canvas<'a> {
    pub image: &'a mut RgbImage,
    pub region: Rect,
}

impl Canvas<'_> {
    /// Lines at every multiple of `spacing`, with their coordinates along the top and left edges.
    pub fn grid(&mut self, spacing: u32) -> Result<()> {
        let least = (MIN_GRID_SPACING * f64::from(self.region.width) / f64::from(self.image.width())).ceil();
        if f64::from(spacing) < least {
            return Err(Error::invalid(format!("at this size, the grid's spacing must be at least {least}")));
        }
        let lines = |from: u32, to: u32| (from.next_multiple_of(spacing)..to).step_by(spacing as usize);
        let columns =
            lines(self.region.x, self.region.right()).map(|x| (x, self.position_of(x, 0).0)).collect::<Vec<_>>();
        let rows =
            lines(self.region.y, self.region.bottom()).map(|y| (y, self.position_of(0, y).1)).collect::<Vec<_>>();
        let width = i64::from(self.image.width());
        let height = i64::from(self.image.height());
        let tint = |pixel: Rgb<u8>| Rgb(std::array::from_fn(|channel| pixel[channel].midpoint(GRID[channel])));
        for (_, x) in &columns {
            self.paint([*x, 0, x + 1, height], tint);
        }
        for (_, y) in &rows {
            self.paint([0, *y, width, y + 1], tint);
        }

        // A label that would overlap the one before it is left out.
        let mut free_x = 0;
        for (number, x) in columns {
            if x >= free_x {
                free_x = self.label(number, x, 0, GRID) + 1;
            }
        }
        let mut free_y = LABEL_HEIGHT;
        for (number, y) in rows {
            if y >= free_y {
                self.label(number, 0, y, GRID);
                free_y = y + LABEL_HEIGHT + 1;
            }
        }
        Ok(())
    }

    /// A frame just outside each box, with its index at the top left corner.
    pub fn marks(&mut self, marks: &[Rect]) -> Result<()> {
        Error::check_limit("the number of marks", marks.len(), MAX_MARKS)?;
        let visible = (0..).zip(marks).filter(|(_, mark)| mark.intersection(self.region).is_some());
        let frames = visible.map(|(number, mark)| {
            let (left, top) = self.position_of(mark.x, mark.y);
            let (right, bottom) = self.position_of(mark.right(), mark.bottom());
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
            // The label goes above the box, or else below it, so that it hides none of what it labels.
            let label_top = if top >= LABEL_HEIGHT { top - LABEL_HEIGHT } else { bottom };
            self.label(number, left.max(0), label_top, MARK);
        }
        Ok(())
    }

    /// Where a pixel of the desktop is in the picture.
    fn position_of(&self, x: u32, y: u32) -> (i64, i64) {
        let scaled = |at: u32, from: u32, length: u32, shown: u32| {
            (i64::from(at) - i64::from(from)) * i64::from(shown) / i64::from(length)
        };
        let image_x = scaled(x, self.region.x, self.region.width, self.image.width());
        let image_y = scaled(y, self.region.y, self.region.height, self.image.height());
        (image_x, image_y)
    }

    /// Draws a number on a coloured box, and returns the right edge of the box.
    fn label(&mut self, number: u32, left: i64, top: i64, colour: Rgb<u8>) -> i64 {
        let digits = number.to_string();
        let text_width = DIGIT_ADVANCE * digits.len() as i64 - 1;
        let right = left + text_width + 2 * LABEL_PADDING;
        self.paint([left, top, right, top + LABEL_HEIGHT], |_| colour);
        for (index, digit) in digits.bytes().enumerate() {
            let digit_left = left + LABEL_PADDING + DIGIT_ADVANCE * index as i64;
            self.digit(digit - b'0', digit_left, top + LABEL_PADDING);
        }
        right
    }

    fn digit(&mut self, digit: u8, left: i64, top: i64) {
        const LEFTMOST_BIT: u8 = 0b10000;
        for (row, y) in DIGITS[usize::from(digit)].into_iter().zip(top..) {
            for column in 0..DIGIT_WIDTH {
                if row & (LEFTMOST_BIT >> column) != 0 {
                    let x = left + column;
                    self.paint([x, y, x + 1, y + 1], |_| WHITE);
                }
            }
        }
    }

    fn paint(&mut self, [left, top, right, bottom]: [i64; 4], colour: impl Fn(Rgb<u8>) -> Rgb<u8>) {
        let (width, height) = self.image.dimensions();
        let clip = |at: i64, length: u32| at.clamp(0, length.into()) as u32;
        for y in clip(top, height)..clip(bottom, height) {
            for x in clip(left, width)..clip(right, width) {
                self.image[(x, y)] = colour(self.image[(x, y)]);
            }
        }
    }
}
