//! The graphics pipeline's channel ([MS-RDPEGFX]). A few of its bytes can ask for gigabytes, so each message is checked
//! before IronRDP's client sees it.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Buf as _;
use ironrdp_dvc::{DvcClientProcessor, DvcMessage, DvcProcessor};
use ironrdp_egfx::client::GraphicsPipelineClient;
use ironrdp_graphics::zgfx;
use ironrdp_pdu::{PduResult, pdu_other_err};

use crate::Rect;
use crate::connect::{Codecs, check_size};

const MAX_MESSAGE_BYTES: usize = 128 << 20;
/// A server may open the channel again before it closes the old one.
const MAX_OPEN: usize = 2;
const MAX_PDUS: usize = 65_536;
/// Room for surfaces beyond twice the desktop, and for drawing in one message beyond eight times that.
const SPARE_PIXELS: u64 = 16 << 20;
const MAX_SURFACE_SIDE: u32 = 8192;
/// Codecs work in tiles of this size, which may overhang.
const TILE: u32 = 64;

// Command ids ([MS-RDPEGFX] 2.2.1.5).
const WIRE_TO_SURFACE_1: u16 = 0x01;
const WIRE_TO_SURFACE_2: u16 = 0x02;
const SOLID_FILL: u16 = 0x04;
const SURFACE_TO_SURFACE: u16 = 0x05;
const SURFACE_TO_CACHE: u16 = 0x06;
const CACHE_TO_SURFACE: u16 = 0x07;
const CREATE_SURFACE: u16 = 0x09;
const DELETE_SURFACE: u16 = 0x0a;
const RESET_GRAPHICS: u16 = 0x0e;

pub(crate) struct Pipeline {
    pub client: GraphicsPipelineClient,
    zgfx: zgfx::Decompressor,
    budget: Budget,
    /// Its reference count is the number of pipelines that the connection has open, plus one for their factory.
    instances: Arc<()>,
}

impl Pipeline {
    pub fn factory(codecs: Codecs) -> impl FnMut() -> Self + Send {
        let instances = Arc::new(());
        move || {
            let client = GraphicsPipelineClient::new(Box::new(codecs.clone()), None);
            Self { client, zgfx: zgfx::Decompressor::new(), budget: Budget::default(), instances: instances.clone() }
        }
    }
}

ironrdp_core::impl_as_any!(Pipeline);

impl DvcProcessor for Pipeline {
    fn channel_name(&self) -> &str {
        self.client.channel_name()
    }

    fn start(&mut self, channel_id: u32) -> PduResult<Vec<DvcMessage>> {
        let open = Arc::strong_count(&self.instances) - 1;
        if open > MAX_OPEN {
            return Err(pdu_other_err!("one graphics channel after another"));
        }
        self.client.start(channel_id)
    }

    fn process(&mut self, channel_id: u32, payload: &[u8]) -> PduResult<Vec<DvcMessage>> {
        let mut message = Vec::new();
        self.zgfx.decompress(payload, &mut message).map_err(|_| pdu_other_err!("graphics that do not decompress"))?;
        self.budget
            .check(&message)
            .ok_or_else(|| pdu_other_err!("graphics that are cut short, misplaced or oversized"))?;
        self.client.process(channel_id, &zgfx::wrap_uncompressed(&message))
    }

    fn close(&mut self, channel_id: u32) {
        self.client.close(channel_id);
    }
}

impl DvcClientProcessor for Pipeline {}

/// The sizes of what the server has set up, which limit how much its commands may ask for.
#[derive(Default)]
struct Budget {
    largest_desktop: u64,
    surfaces: HashMap<u16, Rect>,
    surface_pixels: u64,
    cached_pixels: HashMap<u16, u64>,
}

fn pixels(region: Rect) -> u64 {
    u64::from(region.width) * u64::from(region.height)
}

/// How many region blocks a stream of the progressive codec has (2.2.4.2.1).
fn count_regions(mut stream: &[u8]) -> u64 {
    const REGION: u16 = 0xccc4;
    const BLOCK_HEADER_BYTES: u32 = 6;
    // Each block begins with two bytes for its type and four for its length.
    let block_types = std::iter::from_fn(|| {
        let length = stream.get(2..)?.try_get_u32_le().ok()?.max(BLOCK_HEADER_BYTES);
        let mut block = stream.split_off(..length as usize)?;
        block.try_get_u16_le().ok()
    });
    block_types.filter(|block_type| *block_type == REGION).count() as u64
}

impl Budget {
    fn allowance(&self) -> u64 {
        2 * self.largest_desktop + SPARE_PIXELS
    }

    /// `None` for a message that no sound server sends.
    fn check(&mut self, mut message: &[u8]) -> Option<()> {
        const HEADER_BYTES: usize = 8;
        if message.len() > MAX_MESSAGE_BYTES {
            return None;
        }
        let mut drawn = 0;
        for _ in 0..MAX_PDUS {
            if message.is_empty() {
                return Some(());
            }
            let command = message.try_get_u16_le().ok()?;
            let _flags = message.try_get_u16_le().ok()?;
            let length = message.try_get_u32_le().ok()? as usize;
            let body = message.split_off(..length.checked_sub(HEADER_BYTES)?)?;
            drawn += self.pixels_drawn(command, body)?;
            if drawn > 8 * self.allowance() || self.surface_pixels > self.allowance() {
                return None;
            }
        }
        None
    }

    /// How many pixels a command writes. The fields' offsets are those of [MS-RDPEGFX] 2.2.2.
    fn pixels_drawn(&mut self, command: u16, body: &[u8]) -> Option<u64> {
        let u16_at = |at: usize| body.get(at..)?.try_get_u16_le().ok();
        let u32_at = |at: usize| body.get(at..)?.try_get_u32_le().ok();
        let edge_at = |at: usize| u16_at(at).map(u32::from);
        let rect_at =
            |at: usize| Some(Rect::from_edges(edge_at(at)?, edge_at(at + 2)?, edge_at(at + 4)?, edge_at(at + 6)?));
        match command {
            WIRE_TO_SURFACE_1 => {
                let surface_id = u16_at(0)?;
                let target = rect_at(5)?;
                let fits =
                    |surface: &Rect| target.width < surface.width + TILE && target.height < surface.height + TILE;
                if self.surfaces.get(&surface_id).is_none_or(fits) { Some(pixels(target)) } else { None }
            }
            WIRE_TO_SURFACE_2 => {
                let surface_id = u16_at(0)?;
                let bitmap_data = body.get(13..)?;
                // The first region is not counted: it is usual to have one, and it is seldom the whole surface.
                let extra_regions = count_regions(bitmap_data).saturating_sub(1);
                Some(extra_regions * self.surfaces.get(&surface_id).copied().map_or(0, pixels))
            }
            SOLID_FILL => {
                let rect_count = usize::from(u16_at(6)?);
                let mut filled = 0;
                for index in 0..rect_count {
                    filled += pixels(rect_at(8 + 8 * index)?);
                }
                Some(filled)
            }
            SURFACE_TO_SURFACE => {
                let source = rect_at(4)?;
                let target_count = u16_at(12)?;
                Some(pixels(source) * u64::from(target_count))
            }
            SURFACE_TO_CACHE => {
                let cache_slot = u16_at(10)?;
                let source = rect_at(12)?;
                self.cached_pixels.insert(cache_slot, pixels(source));
                Some(pixels(source))
            }
            CACHE_TO_SURFACE => {
                let cache_slot = u16_at(0)?;
                let target_count = u16_at(4)?;
                let cached = self.cached_pixels.get(&cache_slot).copied().unwrap_or(0);
                Some(cached * u64::from(target_count))
            }
            CREATE_SURFACE => {
                let surface_id = u16_at(0)?;
                let width = u32::from(u16_at(2)?);
                let height = u32::from(u16_at(4)?);
                if width.max(height) > MAX_SURFACE_SIDE {
                    return None;
                }
                let size = Rect::new(0, 0, width, height);
                let replaced = self.surfaces.insert(surface_id, size);
                self.surface_pixels += pixels(size);
                self.surface_pixels -= replaced.map_or(0, pixels);
                Some(pixels(size))
            }
            DELETE_SURFACE => {
                let surface_id = u16_at(0)?;
                self.surface_pixels -= self.surfaces.remove(&surface_id).map_or(0, pixels);
                Some(0)
            }
            RESET_GRAPHICS => {
                let width = u32_at(0)?;
                let height = u32_at(4)?;
                let size = Rect::new(0, 0, width, height);
                check_size(size.width, size.height).ok()?;
                self.largest_desktop = self.largest_desktop.max(pixels(size));
                Some(pixels(size))
            }
            _ => Some(0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pdu(command: u16, words: &[u16]) -> Vec<u8> {
        [command, 0, 8 + 2 * words.len() as u16, 0].iter().chain(words).flat_map(|word| word.to_le_bytes()).collect()
    }

    #[test]
    fn small_messages_cannot_ask_for_much() {
        let mut budget = Budget::default();
        assert!(
            budget
                .check(
                    &[
                        pdu(0x0e, &[1920, 0, 1080, 0]),
                        pdu(0x09, &[1, 1920, 1080]),
                        pdu(0x04, &[1, 0, 0, 1, 0, 0, 1920, 1080])
                    ]
                    .concat()
                )
                .is_some()
        );
        let planar = [&pdu(0x01, &[1, 10, 0, 0, 0, 0, 0])[..13], &[0, 0, 0, 0, 255, 255, 255, 255, 0]].concat();
        let surfaces = (2..20).flat_map(|id| pdu(0x09, &[id, 1920, 1080])).collect();
        let copies = pdu(0x05, &[1, 1, 0, 0, 1920, 1080, 65_535]);
        for message in [
            planar,
            copies,
            pdu(0x0e, &[32_000, 0, 2000, 0]),
            pdu(0x09, &[2, 32_768, 8]),
            pdu(0x08, &[1]).repeat(70_000),
            vec![9, 0, 0],
            surfaces,
        ] {
            assert!(budget.check(&message).is_none(), "{:?}", &message[..message.len().min(24)]);
        }
    }
}
