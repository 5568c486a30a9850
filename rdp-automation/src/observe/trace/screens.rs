//! The screens of a trace. Most are stored as patches, which have only what has changed since the picture before.
//!
//! A whole screen is called `TIME-SEQ.png`. A patch is `TIME-SEQ-at-X-Y-on-TIME-SEQ.png`, and is transparent where
//! nothing has changed.

use std::collections::VecDeque;
use std::io::{self, Cursor};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use image::{ImageFormat, RgbaImage, imageops};
use rdp_core::run_blocking;
use serde_json::Value;
use tokio::sync::Mutex;

use super::bounded_folder::BoundedFolder;
use super::{png, stamp};
use crate::{Frame, Rect};

const MAX_FILES: usize = 3000;
const MAX_BYTES: u64 = 256 << 20;
/// A patch is lost with the pictures under it when those make room, so a whole screen follows after so many.
const MAX_PATCHES_IN_A_ROW: usize = 50;
const TILE: u32 = 32;
/// So many sessions may have written into one folder at the same time.
const REMEMBERED_PICTURES: usize = 8;

pub(super) struct Screens {
    folder: Arc<BoundedFolder>,
    last: Mutex<Option<Kept>>,
    readings: AtomicU64,
}

struct Kept {
    frame: Frame,
    /// The `TIME-SEQ` that its name begins with.
    id: String,
    path: String,
    patches_in_a_row: usize,
}

impl Screens {
    pub fn open(trace: &Path) -> io::Result<Self> {
        let folder = BoundedFolder::open(trace, "screens", MAX_FILES, MAX_BYTES)?.into();
        Ok(Self { folder, last: Mutex::default(), readings: 0.into() })
    }

    /// Gives the file's path within the trace.
    pub async fn keep(&self, frame: Frame) -> Option<String> {
        let mut last = self.last.lock().await;
        if let Some(kept) = last.as_ref().filter(|kept| kept.frame.matches(&frame, frame.bounds())) {
            return Some(kept.path.clone());
        }
        let id = format!("{}-{}", stamp(), frame.seq());
        let base = last
            .as_ref()
            .filter(|kept| kept.frame.bounds() == frame.bounds() && kept.patches_in_a_row < MAX_PATCHES_IN_A_ROW);
        let (name, file, patches_in_a_row) = match base {
            Some(base) => {
                let (old, new) = (base.frame.clone(), frame.clone());
                let (area, file) = run_blocking(move || Ok(patch(&old, &new))).await.ok()??;
                (format!("{id}-at-{}-{}-on-{}.png", area.x, area.y, base.id), file, base.patches_in_a_row + 1)
            }
            None => (format!("{id}.png"), png(frame.clone()).await?, 0),
        };
        let path = self.folder.put(name, file).await?;
        *last = Some(Kept { frame, id, path: path.clone(), patches_in_a_row });
        Some(path)
    }

    pub async fn keep_reading(&self, read: &Value) -> Option<String> {
        let name = format!("{}-read-{}.json", stamp(), self.readings.fetch_add(1, Ordering::Relaxed));
        self.folder.put(name, read.to_string().into_bytes()).await
    }
}

/// The tiles that differ, as a PNG file of the box around them.
fn patch(old: &Frame, new: &Frame) -> Option<(Rect, Vec<u8>)> {
    let corners = |length: u32| (0..length).step_by(TILE as usize);
    let tiles = corners(new.height()).flat_map(|y| corners(new.width()).map(move |x| Rect::new(x, y, TILE, TILE)));
    let changed =
        tiles.map(|tile| tile.clipped_to(new.bounds())).filter(|tile| !new.matches(old, *tile)).collect::<Vec<_>>();
    let area = changed.iter().copied().reduce(Rect::union)?;
    let mut patch = RgbaImage::new(area.width, area.height);
    for tile in changed {
        let pixels = RgbaImage::from_raw(tile.width, tile.height, new.rows(tile).flatten().copied().collect())?;
        imageops::replace(&mut patch, &pixels, (tile.x - area.x).into(), (tile.y - area.y).into());
    }
    let mut file = Cursor::new(Vec::new());
    patch.write_to(&mut file, ImageFormat::Png).ok()?;
    Some((area, file.into_inner()))
}

/// Reads a trace's pictures. That is quick if they are asked for in the order of their names.
#[derive(Default)]
pub(super) struct ScreenReader {
    /// The newest, each with its `TIME-SEQ`.
    recent: VecDeque<(String, Arc<RgbaImage>)>,
}

impl ScreenReader {
    /// `None` if the file is damaged, or if a picture under it has gone.
    pub fn read(&mut self, file: &Path) -> Option<Arc<RgbaImage>> {
        self.read_within(file, MAX_PATCHES_IN_A_ROW)
    }

    fn read_within(&mut self, file: &Path, patches_left: usize) -> Option<Arc<RgbaImage>> {
        let name = file.file_stem()?.to_str()?;
        let mut picture = image::open(file).ok()?.into_rgba8();
        let (id, place) = name.split_once("-at-").unwrap_or((name, ""));
        if let Some((corner, base_id)) = place.split_once("-on-") {
            let (x, y) = corner.split_once('-')?;
            let mut whole = RgbaImage::clone(&*self.base(file.parent()?, base_id, patches_left.checked_sub(1)?)?);
            imageops::overlay(&mut whole, &picture, x.parse::<u16>().ok()?.into(), y.parse::<u16>().ok()?.into());
            picture = whole;
        }
        let picture = Arc::new(picture);
        self.recent.push_front((id.to_owned(), picture.clone()));
        self.recent.truncate(REMEMBERED_PICTURES);
        Some(picture)
    }

    fn base(&mut self, folder: &Path, id: &str, patches_left: usize) -> Option<Arc<RgbaImage>> {
        if let Some((_, known)) = self.recent.iter().find(|(own, _)| own == id) {
            return Some(known.clone());
        }
        let has_the_id =
            |name: &str| name.strip_prefix(id).is_some_and(|rest| rest == ".png" || rest.starts_with("-at-"));
        let file =
            folder.read_dir().ok()?.flatten().find(|entry| entry.file_name().to_str().is_some_and(has_the_id))?;
        self.read_within(&file.path(), patches_left)
    }
}
