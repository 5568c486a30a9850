//! Paints the updates that a lossless session is made of: 32-bit bitmaps in the planar codec ([MS-RDPEGDI] 2.2.2.5.1).
//! Anything else, and anything malformed, is left to IronRDP.

use ironrdp_graphics::rdp6::BitmapStreamDecoder;
use ironrdp_pdu::bitmap::{BitmapData, BitmapUpdateData, Compression};

use super::parts::{Part, Place, is_slow_path, parts, updates};
use super::picture::{OwnPixels, rect_of};
use crate::Rect;

#[derive(Default)]
pub(super) struct Planar {
    decoder: BitmapStreamDecoder,
    /// The PDUs of an update whose last fragment is still to come.
    held: Vec<Vec<u8>>,
}

pub(super) enum Outcome {
    /// With the region that was painted, once the update is whole.
    Taken(Option<Rect>),
    NoPicture,
    /// IronRDP has to draw it, after the PDUs that were held.
    Declined {
        held: Vec<Vec<u8>>,
    },
}

impl Planar {
    pub fn offer(&mut self, pdu: &[u8], io_channel_id: u16, pixels: Option<&mut OwnPixels>) -> Outcome {
        let parts = parts(pdu, io_channel_id);
        // Fragments are held only while they follow each other on the fast path, where their number is vetted.
        let is_interrupting = !is_slow_path(pdu) && !self.held.is_empty();
        if !is_interrupting && !parts.iter().any(Part::may_draw) {
            return Outcome::NoPicture;
        }
        let mut painted = None;
        if let [part] = parts.as_slice()
            && let Some(pixels) = pixels
            && let Some((place, data)) = part.bitmaps()
        {
            let has_begun = !self.held.is_empty();
            match place {
                Place::Whole if !has_begun => painted = self.paint(data, pixels),
                Place::First if !has_begun => return self.hold(pdu),
                Place::Next if has_begun => return self.hold(pdu),
                Place::Last if has_begun => {
                    let update = self.join_fragments(data);
                    painted = self.paint(&update, pixels);
                }
                _ => {}
            }
        }
        let held = std::mem::take(&mut self.held);
        if painted.is_some() { Outcome::Taken(painted) } else { Outcome::Declined { held } }
    }

    fn hold(&mut self, pdu: &[u8]) -> Outcome {
        self.held.push(pdu.to_vec());
        Outcome::Taken(None)
    }

    /// The whole update, from the fragments that are held and its last one.
    fn join_fragments(&self, last: &[u8]) -> Vec<u8> {
        let earlier = self.held.iter().flat_map(|pdu| updates(pdu)).filter_map(|part| part.bitmaps());
        let fragments = Vec::from_iter(earlier.map(|(_, fragment)| fragment).chain([last]));
        fragments.concat()
    }

    /// Gives up at the first tile that it cannot paint. IronRDP then paints the earlier ones again, which does no harm.
    fn paint(&mut self, update: &[u8], pixels: &mut OwnPixels) -> Option<Rect> {
        let mut painted = None;
        let mut rgb = Vec::new();
        for tile in ironrdp_core::decode::<BitmapUpdateData<'_>>(update).ok()?.rectangles {
            let region = region_of(&tile, pixels)?;
            let width = usize::from(tile.width);
            let height = usize::from(tile.height);
            rgb.clear();
            self.decoder.decode_bitmap_stream_to_rgb24(tile.bitmap_data, &mut rgb, width, height).ok()?;
            pixels.paint(region, rgb.chunks_exact(width * 3).rev());
            painted = Some(region.union(painted.unwrap_or(region)));
        }
        painted
    }
}

/// Where a planar tile goes. It may be wider than its place.
fn region_of(tile: &BitmapData<'_>, pixels: &OwnPixels) -> Option<Rect> {
    let is_planar = tile.bits_per_pixel == 32 && tile.compression_flags.contains(Compression::BITMAP_COMPRESSION);
    if !is_planar || !pixels.holds(&tile.rectangle) {
        return None;
    }
    let region = rect_of(&tile.rectangle);
    let fills_region = region.width <= u32::from(tile.width) && region.height == u32::from(tile.height);
    fills_region.then_some(region)
}
