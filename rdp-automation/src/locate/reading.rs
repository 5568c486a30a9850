//! Reading the screen with the right pack, and not reading it again while it stays the same.

use std::sync::Arc;

use parking_lot::Mutex;
use rdp_ocr::{Cancel, Line, Picture, Reader};

use super::found::area;
use super::pattern::Pattern;
use crate::models::{self, Pack, explain};
use crate::{Error, ErrorCode, Frame, Rect, Result, Session};

/// The last thing that a session read, with the frame's number rather than its pixels.
#[derive(Default)]
pub(crate) struct LastReading(Mutex<Option<Remembered>>);

impl LastReading {
    pub fn describe(&self) -> serde_json::Value {
        let described = |last: &Remembered| serde_json::json!({ "frame_seq": last.seq, "lines": last.lines.iter().map(super::Match::whole).collect::<Vec<_>>() });
        self.0.lock().as_ref().map(described).unwrap_or_default()
    }
}

struct Remembered {
    seq: u64,
    region: Rect,
    reader: Reader,
    lines: Arc<[Line]>,
}

/// Reads one session's frames.
pub(super) struct Eyes {
    reader: Reader,
    last: Arc<LastReading>,
}

pub(super) fn picture(frame: &Frame) -> Result<Picture<'_>> {
    Picture::new(frame.pixels(), frame.width(), frame.height()).map_err(explain)
}

impl Eyes {
    /// With the given pack, or the one that the patterns' script calls for. Fails unless that can read them all.
    pub async fn open(session: &Session, pack: Option<Pack>, patterns: &[&Pattern]) -> Result<Self> {
        let text = patterns.iter().flat_map(|pattern| pattern.characters()).collect::<String>();
        let chosen = pack.map_or_else(|| models::pack_for(&text), Pack::into);
        let reader = models::reader(chosen).await?;
        // A case that takes two letters, as SS does for ß, is another text.
        let is_readable = |c: &char| {
            let cases = [c.to_string(), c.to_uppercase().to_string(), c.to_lowercase().to_string()];
            cases.iter().any(|case| case.parse().is_ok_and(|single| reader.can_read(single)))
        };
        let unreadable = text.chars().filter(|c| !is_readable(c)).collect::<String>();
        if unreadable.is_empty() {
            return Ok(Self { reader, last: session.last_reading() });
        }
        let error =
            Error::new(ErrorCode::Unsupported, format!("the {} pack cannot read {unreadable:?}", chosen.name()));
        Err(match rdp_ocr::Pack::for_text(&unreadable) {
            needed if needed != chosen && (pack.is_some() || needed != rdp_ocr::Pack::Standard) => error
                .with_hint(format!("That is for the {} pack; one search uses one pack", needed.name()))
                .with_detail("pack", needed.name()),
            _ => error
                .with_hint("Search for a part without these, or use look_alike to ignore accents, or locate_image")
                .with_detail("pack", chosen.name()),
        })
    }

    /// The whole lines that reach into the region, and the region.
    pub fn read(&self, frame: &Frame, region: Option<Rect>, cancel: &Cancel) -> Result<(Arc<[Line]>, Rect)> {
        let (seq, region) = (frame.seq(), frame.bounds().resolve(region)?);
        let is_same = |last: &&Remembered| (last.seq, last.region) == (seq, region) && last.reader.is(&self.reader);
        if let Some(last) = self.last.0.lock().as_ref().filter(is_same) {
            return Ok((last.lines.clone(), region));
        }
        let lines = Arc::<[Line]>::from(self.reader.read(&picture(frame)?, area(region), cancel).map_err(explain)?);
        *self.last.0.lock() = Some(Remembered { seq, region, reader: self.reader.clone(), lines: lines.clone() });
        Ok((lines, region))
    }
}
