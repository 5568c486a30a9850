//! Reading the screen with the right pack, and not reading it again while it stays the same.

use std::sync::Arc;

use parking_lot::Mutex;
use rdp_ocr::controls::Control;
use rdp_ocr::{Cancel, Line, Picture, Reader};

use super::pattern::whole_line;
use crate::ocr::models::{self, Pack, explain, run_cancellable};
use crate::operation::{Notebook, Progress, Reading};
use crate::session::{Part, Session};
use crate::{Error, ErrorCode, Frame, Rect, Result};

/// The last thing that a session read, with the frame's number rather than its pixels.
#[derive(Clone, Default)]
pub(crate) struct LastReading(Arc<Mutex<Option<Remembered>>>);

impl Part for LastReading {}

struct Remembered {
    seq: u64,
    region: Rect,
    reader: Reader,
    lines: Arc<[Line]>,
}

pub(crate) trait ReadsText: Send + Sync {
    /// The whole lines that reach into a region of a frame.
    fn read(&self, frame: &Frame, region: Rect, cancel: &Cancel) -> Result<Arc<[Line]>>;

    /// The controls that reach into the rows of an area, given the lines around it.
    fn controls(&self, frame: &Frame, lines: &[Line], area: Rect, cancel: &Cancel) -> Result<Vec<Control>>;

    /// The lines of a picture that is no frame.
    fn read_picture(&self, picture: &Picture<'_>, cancel: &Cancel) -> Result<Vec<Line>>;
}

/// Reads one session's frames.
pub(crate) struct TextReader {
    reader: Reader,
    last: LastReading,
    /// That of the call which opened it, since reading takes place on other threads.
    notebook: Notebook,
}

pub(crate) fn picture(frame: &Frame) -> Result<Picture<'_>> {
    Picture::new(frame.pixels(), frame.width(), frame.height()).map_err(explain)
}

impl TextReader {
    /// With the given pack, or the one that the text's script calls for. Fails unless that can read all of the text.
    pub async fn open(session: &Session, pack: Option<Pack>, text: &str) -> Result<Self> {
        let chosen = pack.map_or_else(|| models::pack_for(text), Pack::into);
        let mut reader = models::reader(chosen).await?;
        let mut unreadable = unreadable_part(text, &reader);
        // The built-in reader stands in for the pack, but lacks some of its characters, such as Chinese ones.
        let is_for_the_pack = |c: char| rdp_ocr::Pack::may_exist_for(c) && rdp_ocr::Pack::of(c) == chosen;
        if !unreadable.is_empty() && unreadable.chars().all(is_for_the_pack) {
            reader = models::pack_reader(chosen).await?;
            unreadable = unreadable_part(text, &reader);
        }
        if unreadable.is_empty() {
            return Ok(Self { reader, last: session.part::<LastReading>().clone(), notebook: Notebook::current() });
        }
        Err(unreadable_error(&unreadable, chosen, pack.is_some()))
    }
}

fn unreadable_part(text: &str, reader: &Reader) -> String {
    // The reader may know a character in either case, unless that case takes two letters, as SS does for ß.
    let is_readable = |c: &char| {
        let cases = [c.to_string(), c.to_uppercase().to_string(), c.to_lowercase().to_string()];
        cases.iter().any(|case| case.parse().is_ok_and(|single| reader.can_read(single)))
    };
    text.chars().filter(|c| !is_readable(c)).collect()
}

/// Reads all of something. If that meets a script whose pack is missing, the pack is fetched and it is read again.
/// The time for fetching does not count.
pub(super) async fn read_in_all_scripts(
    awaited: &str,
    progress: &Progress,
    read: impl Fn(&Cancel) -> Result<Vec<Line>> + Send + Sync + 'static,
) -> Result<Vec<Line>> {
    let read = Arc::new(read);
    let read_once = async || {
        let read = read.clone();
        progress.deadline().limit(awaited, run_cancellable(move |cancel| read(cancel))).await
    };
    let lines = read_once().await?;
    let has_fetched = progress.without_counting(models::fetch_missing_packs(&lines)).await;
    if has_fetched { read_once().await } else { Ok(lines) }
}

/// The error for characters that the chosen pack lacks. It names another pack if that would help.
fn unreadable_error(unreadable: &str, chosen: rdp_ocr::Pack, was_requested: bool) -> Error {
    let error = Error::new(ErrorCode::Unsupported, format!("the {} pack cannot read {unreadable:?}", chosen.name()));
    let needed = rdp_ocr::Pack::for_text(unreadable);
    if needed != chosen && (was_requested || needed != rdp_ocr::Pack::Standard) {
        let hint = format!("That is for the {} pack; one search uses one pack", needed.name());
        error.with_hint(hint).with_detail("pack", needed.name())
    } else {
        let hint = "Search for a part without these, or use look_alike to ignore accents, or locate_image";
        error.with_hint(hint).with_detail("pack", chosen.name())
    }
}

impl TextReader {
    fn read_unless_known(&self, frame: &Frame, region: Rect, cancel: &Cancel) -> Result<Arc<[Line]>> {
        let seq = frame.seq();
        let is_same = |last: &&Remembered| {
            last.seq == seq && last.region.union(region) == last.region && last.reader.is(&self.reader)
        };
        // A pack may have arrived since.
        let is_complete = |last: &&Remembered| last.lines.iter().all(|line| line.missing_pack.is_none());
        if let Some(last) = self.last.0.lock().as_ref().filter(is_same).filter(is_complete) {
            let in_region = || last.lines.iter().filter(|line| line.area.overlaps(region)).cloned().collect();
            return Ok(if last.region == region { last.lines.clone() } else { in_region() });
        }
        let picture = picture(frame)?;
        let mut lines = self.reader.read(&picture, region, cancel).map_err(explain)?;
        rdp_ocr::settle_zeros(&picture, &mut lines);
        rdp_ocr::mark_clipped(&picture, &mut lines);
        let lines = Arc::<[Line]>::from(lines);
        *self.last.0.lock() = Some(Remembered { seq, region, reader: self.reader.clone(), lines: lines.clone() });
        Ok(lines)
    }
}

impl ReadsText for TextReader {
    fn read(&self, frame: &Frame, region: Rect, cancel: &Cancel) -> Result<Arc<[Line]>> {
        let lines = self.read_unless_known(frame, region, cancel)?;
        self.notebook.note_reading(|| {
            let lines = lines.clone();
            let describe = move || serde_json::json!(lines.iter().map(whole_line).collect::<Vec<_>>());
            Reading { frame: frame.clone(), region, describe: Box::new(describe) }
        });
        Ok(lines)
    }

    fn controls(&self, frame: &Frame, lines: &[Line], area: Rect, cancel: &Cancel) -> Result<Vec<Control>> {
        models::with_control_finder(|finder| finder.find(&picture(frame)?, lines, area, cancel).map_err(explain))
    }

    fn read_picture(&self, picture: &Picture<'_>, cancel: &Cancel) -> Result<Vec<Line>> {
        self.reader.read(picture, picture.area(), cancel).map_err(explain)
    }
}
