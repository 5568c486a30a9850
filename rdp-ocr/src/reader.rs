//! Finding and reading text, with whichever engine.

use std::sync::Arc;

use crate::builtin::Builtin;
use crate::external::{ExternalFinder, ExternalModels, ExternalReader};
use crate::runtime::on_pool;
use crate::{Cancel, Line, Pack, Picture, Rect, Result, layout};

/// Finds where text is, in any script. Clones share their model and what it has seen.
#[derive(Clone)]
pub struct Finder(pub(crate) FinderKind);

#[derive(Clone)]
pub(crate) enum FinderKind {
    Builtin(Arc<Builtin>),
    External(ExternalFinder),
}

impl Finder {
    /// The box around each run of text that reaches into `area`, in reading order.
    pub fn find(&self, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Vec<Rect>> {
        picture.check(area)?;
        let mut boxes = on_pool(|| match &self.0 {
            FinderKind::Builtin(builtin) => {
                builtin.read(picture, area, cancel).map(|lines| lines.iter().map(|line| line.area).collect())
            }
            FinderKind::External(finder) => finder.find(picture, area, cancel),
        })?;
        layout::sort_for_reading(&mut boxes, |found| *found);
        Ok(boxes)
    }
}

/// Reads text. Clones share their models, and what those have seen: pixels that were read before cost almost nothing.
#[derive(Clone)]
pub struct Reader(pub(crate) ReaderKind);

#[derive(Clone)]
pub(crate) enum ReaderKind {
    Builtin { builtin: Arc<Builtin>, packs: Arc<ExternalModels> },
    External(Arc<ExternalReader>),
}

impl Reader {
    /// Whether it reads this character itself, without handing it to a pack.
    pub fn can_read(&self, character: char) -> bool {
        character.is_whitespace()
            || match &self.0 {
                ReaderKind::Builtin { builtin, .. } => builtin.can_read(character),
                ReaderKind::External(reader) => reader.can_read(character),
            }
    }

    /// The lines that reach into `area`, in reading order, placed in the whole picture's coordinates.
    ///
    /// They are whole: the area's edge never cuts a word or a number short. [`Line::within`] trims them.
    pub fn read(&self, picture: &Picture<'_>, area: Rect, cancel: &Cancel) -> Result<Vec<Line>> {
        picture.check(area)?;
        let mut lines = match &self.0 {
            ReaderKind::External(reader) => on_pool(|| reader.read(picture, area, cancel))?,
            ReaderKind::Builtin { builtin, packs } => {
                let mut lines = on_pool(|| builtin.read(picture, area, cancel))?;
                for pack in Pack::ALL {
                    read_with_pack(&mut lines, picture, packs, pack, cancel)?;
                }
                lines.retain(|line| line.area.overlaps(area));
                lines
            }
        };
        layout::sort_for_reading(&mut lines, |line| line.area);
        Ok(lines)
    }

    /// Whether both are clones of one reader.
    pub fn is(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (ReaderKind::Builtin { builtin, .. }, ReaderKind::Builtin { builtin: other, .. }) => {
                Arc::ptr_eq(builtin, other)
            }
            (ReaderKind::External(reader), ReaderKind::External(other)) => Arc::ptr_eq(reader, other),
            _ => false,
        }
    }

    /// Drops all that was seen, as if the models had just been loaded.
    pub fn forget(&self) {
        match &self.0 {
            ReaderKind::Builtin { builtin, packs } => {
                builtin.forget();
                packs.forget();
            }
            ReaderKind::External(reader) => reader.forget(),
        }
    }
}

/// Replaces the lines that need a pack with that pack's reading of them, if it is on this machine.
fn read_with_pack(
    lines: &mut Vec<Line>,
    picture: &Picture<'_>,
    packs: &ExternalModels,
    pack: Pack,
    cancel: &Cancel,
) -> Result<()> {
    let unread = lines.iter().filter(|line| line.missing_pack == Some(pack)).map(|line| line.area).collect::<Vec<_>>();
    let Some(around) = unread.iter().copied().reduce(Rect::union) else { return Ok(()) };
    let Some(reader) = packs.at_hand(pack, cancel)? else { return Ok(()) };
    let is_unread = |area: Rect| unread.iter().any(|place| is_same_place(*place, area));
    let mut read = on_pool(|| reader.read_where(picture, around, is_unread, cancel))?;
    read.retain(|line| is_unread(line.area));
    lines.retain(|line| !read.iter().any(|new| is_same_place(new.area, line.area)));
    // What the pack could not read either stays unread, and no download would help.
    for line in lines.iter_mut().filter(|line| line.missing_pack == Some(pack)) {
        line.missing_pack = None;
    }
    lines.extend(read);
    Ok(())
}

fn is_same_place(a: Rect, b: Rect) -> bool {
    a.contains(b.center()) || b.contains(a.center())
}
