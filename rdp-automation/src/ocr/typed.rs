//! Reading text that has just been typed, so that typing can tell what its keys gave.

use rdp_ocr::{Cancel, Line, Reader};

use super::reading::picture;
use crate::ocr::models::{self, explain, run_cancellable};
use crate::{Deadline, Frame, Rect, Result};

/// Typing changes a few places. With more, only the widest are read, since they are most like a line of text.
const MAX_REGIONS: usize = 6;
/// Under this confidence, the pixels speak more for a character's rival.
const OUTVOTED: f32 = 0.2;

/// The characters that are drawn in the regions, line by line. `None` if they cannot be read in time.
pub(crate) async fn read_typed(frame: Frame, regions: Vec<Rect>, deadline: Deadline) -> Option<String> {
    let reading = run_cancellable(move |cancel| read(&models::builtin_reader()?, &frame, regions, cancel));
    deadline.limit("the typed text to be read", reading).await.ok()
}

fn read(reader: &Reader, frame: &Frame, mut regions: Vec<Rect>, cancel: &Cancel) -> Result<String> {
    regions.sort_by_key(|region| std::cmp::Reverse(region.width));
    regions.truncate(MAX_REGIONS);
    regions.sort_by_key(|region| (region.y, region.x));
    let mut lines = Vec::<Line>::new();
    for region in &regions {
        for line in reader.read(&picture(frame)?, *region, cancel).map_err(explain)? {
            if !lines.iter().any(|known| known.area == line.area) {
                lines.push(line);
            }
        }
    }
    // No layout's keys give Chinese, Korean or Thai, so such a line is not what was typed.
    lines.retain(|line| line.missing_pack.is_none());
    Ok(lines.iter().map(|line| new_part(line, &regions)).collect::<Vec<_>>().join("\n"))
}

/// The characters of a line that are in the changed regions. The others were there before the keys were pressed.
fn new_part(line: &Line, changed: &[Rect]) -> String {
    let is_new = |glyph: &&rdp_ocr::Glyph| {
        let middle = Rect::new((glyph.left + glyph.right) / 2, line.area.y, 1, line.area.height);
        changed.iter().any(|region| region.grown(2).intersection(middle).is_some())
    };
    line.glyphs.iter().filter(is_new).map(as_drawn).collect()
}

/// The reader prefers a plausible text, such as `61` to `ß1`. But what another layout gives is seldom plausible.
fn as_drawn(glyph: &rdp_ocr::Glyph) -> char {
    let is_outvoted = |rival: &char| glyph.confidence < OUTVOTED && *rival != rdp_ocr::UNREAD;
    glyph.rival.filter(is_outvoted).unwrap_or(glyph.character)
}
