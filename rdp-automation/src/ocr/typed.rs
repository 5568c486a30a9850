//! Reading text that has just been typed, so that typing can tell what its keys gave.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rdp_ocr::{Cancel, Line, Reader};

use super::reading::picture;
use crate::ocr::models::{self, explain, run_cancellable};
use crate::{Deadline, Frame, Rect, Result};

/// After the models have failed to load, typing goes unchecked for this long, rather than wait for them in every call.
const RETRY_AFTER: Duration = Duration::from_secs(600);
/// Typing changes a few places. With more, only the widest are read, since they are most like a line of text.
const MAX_REGIONS: usize = 6;

static FAILED_AT: Mutex<Option<Instant>> = Mutex::new(None);

/// The characters that are drawn in the regions, line by line, with where each line is. `None` if they cannot be read
/// in time.
pub(crate) async fn read_typed(
    note_availability: impl FnOnce(bool),
    frame: Frame,
    regions: Vec<Rect>,
    deadline: Deadline,
) -> Option<Vec<(Rect, String)>> {
    let reader = reader(deadline).await;
    note_availability(reader.is_some());
    let reader = reader?;
    let reading = run_cancellable(move |cancel| read(&reader, &frame, regions, cancel));
    deadline.limit("the typed text to be read", reading).await.ok()
}

async fn reader(deadline: Deadline) -> Option<Reader> {
    let has_just_failed = FAILED_AT.lock().is_some_and(|at| at.elapsed() < RETRY_AFTER);
    if has_just_failed && !models::status().loaded {
        return None;
    }
    // The download goes on if this call cannot wait for it.
    let loading = tokio::spawn(models::reader(models::pack_for("")));
    let reader = match tokio::time::timeout_at(deadline.at(), loading).await {
        Ok(Ok(loaded)) => loaded.ok(),
        _ => None,
    };
    *FAILED_AT.lock() = reader.is_none().then(Instant::now);
    reader
}

fn read(reader: &Reader, frame: &Frame, mut regions: Vec<Rect>, cancel: &Cancel) -> Result<Vec<(Rect, String)>> {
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
    Ok(lines.iter().map(|line| (line.area, new_part(line, &regions))).collect())
}

/// The characters of a line that are in the changed regions. The others were there before the keys were pressed.
fn new_part(line: &Line, changed: &[Rect]) -> String {
    let is_new = |glyph: &&rdp_ocr::Glyph| {
        let middle = Rect::new((glyph.left + glyph.right) / 2, line.area.y, 1, line.area.height);
        changed.iter().any(|region| region.grown(2).intersection(middle).is_some())
    };
    line.glyphs.iter().filter(is_new).map(|glyph| glyph.character).collect()
}
