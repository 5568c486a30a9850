//! The graphics pipeline's channel ([MS-RDPEGFX]). A few of its bytes can ask for gigabytes, so each message is weighed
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
const PROGRESSIVE_REGION: u16 = 0xccc4;

pub(crate) struct Pipeline {
    pub client: GraphicsPipelineClient,
    zgfx: zgfx::Decompressor,
    scale: Scale,
    /// Shared by all that one connection has open, and by what makes them.
    family: Arc<()>,
}

impl Pipeline {
    pub fn factory(codecs: Codecs) -> impl FnMut() -> Self + Send {
        let family = Arc::new(());
        move || {
            let client = GraphicsPipelineClient::new(Box::new(codecs.clone()), None);
            Self { client, zgfx: zgfx::Decompressor::new(), scale: Scale::default(), family: family.clone() }
        }
    }
}

ironrdp_core::impl_as_any!(Pipeline);

impl DvcProcessor for Pipeline {
    fn channel_name(&self) -> &str {
        self.client.channel_name()
    }

    fn start(&mut self, channel_id: u32) -> PduResult<Vec<DvcMessage>> {
        match Arc::strong_count(&self.family) - 1 {
            ..=MAX_OPEN => self.client.start(channel_id),
            _ => Err(pdu_other_err!("one graphics channel after another")),
        }
    }

    fn process(&mut self, channel_id: u32, payload: &[u8]) -> PduResult<Vec<DvcMessage>> {
        let mut message = Vec::new();
        self.zgfx.decompress(payload, &mut message).map_err(|_| pdu_other_err!("graphics that do not decompress"))?;
        self.scale
            .weigh(&message)
            .ok_or_else(|| pdu_other_err!("graphics that are cut short, misplaced or oversized"))?;
        self.client.process(channel_id, &zgfx::wrap_uncompressed(&message))
    }

    fn close(&mut self, channel_id: u32) {
        self.client.close(channel_id);
    }
}

impl DvcClientProcessor for Pipeline {}

/// The sizes of what the server has set up, by which its commands are weighed.
#[derive(Default)]
struct Scale {
    largest_desktop: u64,
    surfaces: HashMap<u16, Rect>,
    surface_pixels: u64,
    cached_pixels: HashMap<u16, u64>,
}

fn pixels(region: Rect) -> u64 {
    u64::from(region.width) * u64::from(region.height)
}

impl Scale {
    fn allowance(&self) -> u64 {
        2 * self.largest_desktop + SPARE_PIXELS
    }

    /// `None` for a message that no sound server sends.
    fn weigh(&mut self, mut message: &[u8]) -> Option<()> {
        let mut drawn = 0;
        (message.len() <= MAX_MESSAGE_BYTES).then_some(())?;
        for _ in 0..MAX_PDUS {
            if message.is_empty() {
                return Some(());
            }
            let command = message.try_get_u32_le().ok()? as u16;
            let length = message.try_get_u32_le().ok()? as usize;
            drawn += self.pixels_drawn(command, message.split_off(..length.checked_sub(8)?)?)?;
            (drawn <= 8 * self.allowance() && self.surface_pixels <= self.allowance()).then_some(())?;
        }
        None
    }

    /// The layouts are those of [MS-RDPEGFX] 2.2.2.
    fn pixels_drawn(&mut self, command: u16, body: &[u8]) -> Option<u64> {
        let word = |at: usize| body.get(at..)?.try_get_u16_le().ok();
        let number = |at: usize| word(at).map(u32::from);
        let rect = |at: usize| Some(Rect::from_edges(number(at)?, number(at + 2)?, number(at + 4)?, number(at + 6)?));
        let surface = || self.surfaces.get(&word(0)?).copied();
        Some(match command {
            // Wire To Surface 1 and 2.
            0x01 => pixels(rect(5).filter(|to| {
                surface().is_none_or(|all| to.width < all.width + TILE && to.height < all.height + TILE)
            })?),
            0x02 => {
                let mut rest = body.get(13..)?;
                let blocks = std::iter::from_fn(|| {
                    let length = rest.get(2..)?.try_get_u32_le().ok()?.max(6);
                    rest.split_off(..length as usize)?.try_get_u16_le().ok()
                });
                let regions = blocks.filter(|kind| *kind == PROGRESSIVE_REGION).count() as u64;
                // The first is the usual one, and is seldom the whole surface.
                regions.saturating_sub(1) * surface().map_or(0, pixels)
            }
            // Solid Fill, Surface To Surface, Surface To Cache, Cache To Surface.
            0x04 => (0..usize::from(word(6)?)).map(|index| rect(8 + 8 * index).map(pixels)).sum::<Option<_>>()?,
            0x05 => pixels(rect(4)?) * u64::from(word(12)?),
            0x06 => {
                self.cached_pixels.insert(word(10)?, pixels(rect(12)?));
                pixels(rect(12)?)
            }
            0x07 => self.cached_pixels.get(&word(0)?).unwrap_or(&0) * u64::from(word(4)?),
            // Create Surface, Delete Surface, Reset Graphics.
            0x09 => {
                let size = Some(Rect::new(0, 0, number(2)?, number(4)?))
                    .filter(|size| size.width.max(size.height) <= MAX_SURFACE_SIDE)?;
                self.surface_pixels += pixels(size);
                self.surface_pixels -= self.surfaces.insert(word(0)?, size).map_or(0, pixels);
                pixels(size)
            }
            0x0a => {
                self.surface_pixels -= self.surfaces.remove(&word(0)?).map_or(0, pixels);
                0
            }
            0x0e => {
                let size = Rect::new(0, 0, number(0)? | number(2)? << 16, number(4)? | number(6)? << 16);
                check_size(size.width, size.height).ok()?;
                self.largest_desktop = self.largest_desktop.max(pixels(size));
                pixels(size)
            }
            _ => 0,
        })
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
        let mut scale = Scale::default();
        assert!(
            scale
                .weigh(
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
            assert!(scale.weigh(&message).is_none(), "{:?}", &message[..message.len().min(24)]);
        }
    }
}
