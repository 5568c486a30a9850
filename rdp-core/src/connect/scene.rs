//! Telling Windows' logon screens from a desktop by their look.
//!
//! The logon notice does not say when the desktop is there: Windows may show its Welcome screen long after it, and may
//! even begin to only then. But every logon screen has light text in the middle of a dimmed picture or a plain colour,
//! and a desktop has something light nearer to an edge, such as its taskbar, an icon or a window.

use crate::{Frame, Rect};

/// Text on a logon screen is at least this bright in red, green and blue.
const LIGHT: u8 = 200;
/// The picture behind that text is darker than this in all three.
const DIMMED: u8 = 180;
/// Fewer light pixels than this may be a lossy codec's noise.
const MIN_LIGHT_PIXELS: usize = 16;
/// At 100% scale, a taskbar's icons reach this near to the bottom, and nothing of a logon screen does.
const TASKBAR_HEIGHT: u32 = 32;
/// At 100% scale, a longer light line belongs to a window, since a user's portrait is not as wide.
const WIDEST_PORTRAIT: u32 = 224;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scene {
    /// Windows shows this before its logon screen, and again between that and the desktop.
    Black,
    /// Any other single colour.
    Plain,
    /// The Welcome screen, a message, a banner or a password box.
    LogonScreen,
    /// A dark picture, as that of a logon screen is before its text comes.
    Dim,
    Desktop,
}

/// Whether the frame has a single colour, which is when each pixel equals the next.
pub(super) fn is_blank(frame: &Frame) -> bool {
    const PIXEL_BYTES: usize = 4;
    let pixels = frame.pixels();
    pixels[PIXEL_BYTES..] == pixels[..pixels.len() - PIXEL_BYTES]
}

impl Scene {
    /// For a server whose logon screen is not told by its look.
    pub fn of_other(frame: &Frame) -> Self {
        if is_blank(frame) { Self::Plain } else { Self::Desktop }
    }

    pub fn of_windows(frame: &Frame, scale_percent: u32) -> Self {
        if is_blank(frame) {
            return if frame.pixels()[..3] == [0; 3] { Self::Black } else { Self::Plain };
        }
        let width = frame.width();
        let height = frame.height();
        let taskbar_top = height.saturating_sub(TASKBAR_HEIGHT * scale_percent / 100);
        let middle = Rect::from_edges(width * 15 / 100, height * 8 / 100, width * 85 / 100, taskbar_top);
        // Logon screens have their language and power buttons here.
        let corner = Rect::from_edges(width * 3 / 4, height * 85 / 100, width, height);
        let widest_portrait = WIDEST_PORTRAIT * scale_percent / 100;

        let mut light_in_middle = 0;
        let mut light_near_edge = 0;
        let mut undimmed = 0;
        for (y, row) in (0..).zip(frame.rows(frame.bounds())) {
            let mut light_run = 0;
            for (x, [red, green, blue, _]) in (0..).zip(row.as_chunks::<4>().0) {
                let is_within = |place: Rect| place.intersection(Rect::new(x, y, 1, 1)).is_some();
                undimmed += u32::from(*red.max(green).max(blue) >= DIMMED);
                if *red.min(green).min(blue) < LIGHT || is_within(corner) {
                    light_run = 0;
                    continue;
                }
                light_run += 1;
                if is_within(middle) {
                    light_in_middle += 1;
                } else {
                    light_near_edge += 1;
                }
                if light_near_edge >= MIN_LIGHT_PIXELS || light_run > widest_portrait {
                    return Self::Desktop;
                }
            }
        }
        if light_in_middle >= MIN_LIGHT_PIXELS {
            Self::LogonScreen
        } else if undimmed * 100 < width * height {
            Self::Dim
        } else {
            Self::Desktop
        }
    }
}
