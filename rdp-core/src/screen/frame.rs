//! One immutable picture of the desktop.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::time::Instant;
use xxhash_rust::xxh3::Xxh3;

use super::changes::TILE;
use crate::Rect;

/// A picture of the desktop. It never changes, clones share its pixels, and it outlives its session.
#[derive(Clone)]
pub struct Frame {
    pub(super) snapshot: Arc<Snapshot>,
    /// Replaces the snapshot's damage if the caller asked for the changes since an earlier frame.
    pub(super) requested_damage: Option<Arc<[Rect]>>,
}

#[derive(Clone)]
pub(super) struct Snapshot {
    pub bounds: Rect,
    pub pixels: Vec<u8>,
    pub seq: u64,
    pub damage: Vec<Rect>,
    pub changed_at: Instant,
    /// One hash for each row of tiles, so that a small change leaves little to hash again.
    pub hashes: Vec<OnceLock<u64>>,
}

/// As JSON, a frame is its number, its size and its damage, without the pixels.
impl serde::Serialize for Frame {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = serde_json::json!({
            "seq": self.seq(),
            "width": self.width(),
            "height": self.height(),
            "damage": self.damage(),
        });
        json.serialize(serializer)
    }
}

impl Frame {
    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.snapshot.bounds.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.snapshot.bounds.height
    }

    /// The whole screen as a rectangle.
    pub fn bounds(&self) -> Rect {
        self.snapshot.bounds
    }

    /// Opaque RGBA, top row first, with no padding between rows.
    pub fn pixels(&self) -> &[u8] {
        &self.snapshot.pixels
    }

    /// Goes up by one each time pixels change, and at no other time.
    pub fn seq(&self) -> u64 {
        self.snapshot.seq
    }

    /// Boxes around the pixels that differ from frame `seq - 1`. For a frame that was asked for together
    /// with what changed since an earlier one, boxes around those changes.
    pub fn damage(&self) -> &[Rect] {
        self.requested_damage.as_deref().unwrap_or(&self.snapshot.damage)
    }

    /// How long ago this picture appeared.
    pub fn age(&self) -> Duration {
        self.snapshot.changed_at.elapsed()
    }

    /// A 64-bit hash of the size and pixels, computed on first use. It is not cryptographic.
    pub fn hash(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for (index, hash) in (0..).zip(&self.snapshot.hashes) {
            let strip = Rect { y: index * TILE, height: TILE, ..self.bounds() };
            let hash = hash.get_or_init(|| self.hash_of(strip));
            hasher.update(&hash.to_le_bytes());
        }
        hasher.digest()
    }

    /// The RGBA rows of the part of `region` that is on the screen.
    pub fn rows(&self, region: Rect) -> impl Iterator<Item = &[u8]> {
        let region = self.bounds().intersection(region).unwrap_or_default();
        row_ranges(self.width(), region).map(|row| &self.snapshot.pixels[row])
    }

    /// Whether both frames have the same size, and the same pixels in `region`.
    pub fn matches(&self, other: &Self, region: Rect) -> bool {
        if self.bounds() != other.bounds() {
            return false;
        }
        Arc::ptr_eq(&self.snapshot, &other.snapshot) || self.rows(region).eq(other.rows(region))
    }

    pub(super) fn hash_of(&self, region: Rect) -> u64 {
        let mut hasher = Xxh3::with_seed(u64::from(region.width));
        for row in self.rows(region) {
            hasher.update(row);
        }
        hasher.digest()
    }
}

impl std::fmt::Debug for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Frame({}x{}, seq {})", self.width(), self.height(), self.seq())
    }
}

/// Where each row of `region` lies in the RGBA bytes of a screen `width` pixels wide.
pub(crate) fn row_ranges(width: u32, region: Rect) -> impl Iterator<Item = Range<usize>> {
    (region.y..region.bottom()).map(move |y| {
        let start = (y as usize * width as usize + region.x as usize) * 4;
        start..start + region.width as usize * 4
    })
}
