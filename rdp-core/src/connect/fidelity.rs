//! Whether frames hold exactly the server's pixels.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ironrdp_egfx::client::{BitmapUpdate, GraphicsPipelineHandler};
use ironrdp_egfx::pdu::{
    CapabilitiesV8Flags, CapabilitiesV10Flags, CapabilitiesV107Flags, CapabilitySet, Codec1Type, WireToSurface2Pdu,
};

use super::server::{ServerKind, ServerTraits};
use crate::Frame;

/// What the graphics pipeline has been seen to use. IronRDP composites its output by itself.
#[derive(Clone, Default)]
pub(crate) struct Codecs(Arc<Seen>);

#[derive(Default)]
struct Seen {
    is_open: AtomicBool,
    planar: AtomicBool,
    lossy: AtomicBool,
}

impl Codecs {
    pub fn is_pipeline_open(&self) -> bool {
        self.0.is_open.load(Ordering::Relaxed)
    }

    /// On the pipeline, Windows and xrdp may lose colour even with the planar codec.
    pub fn are_lossless(&self, server: ServerTraits) -> bool {
        if self.is_pipeline_open() {
            server.kind == ServerKind::Other && !self.0.lossy.load(Ordering::Relaxed)
        } else {
            server.has_full_colour
        }
    }

    /// FreeRDP 3.15's planar encoder drops the sign of the difference between rows, which garbles every bitmap.
    /// Going up within a tile, its output only ever rises; a sound picture also falls somewhere, unless it is blank.
    pub fn may_be_garbled(&self, server: ServerTraits, frame: &Frame) -> bool {
        let is_planar =
            if self.is_pipeline_open() { self.0.planar.load(Ordering::Relaxed) } else { server.has_full_colour };
        server.kind == ServerKind::Other && is_planar && only_rises_upwards(frame)
    }
}

/// Whether no byte is lower than the one below it in the same tile, taking their difference as a signed byte.
fn only_rises_upwards(frame: &Frame) -> bool {
    let rows = frame.rows(frame.bounds());
    let rows_below = frame.rows(frame.bounds()).skip(1);
    for (y, (row, row_below)) in rows.zip(rows_below).enumerate() {
        // Tiles start and end on multiples of four rows.
        let is_same_tile = y % 4 != 3;
        if is_same_tile && row.iter().zip(row_below).any(|(above, below)| above.wrapping_sub(*below) >= 128) {
            return false;
        }
    }
    true
}

impl GraphicsPipelineHandler for Codecs {
    /// Without an H.264 decoder, each version has to be offered with that codec turned off.
    fn capabilities(&self) -> Vec<CapabilitySet> {
        vec![
            CapabilitySet::V10_7 {
                flags: CapabilitiesV107Flags::SMALL_CACHE
                    | CapabilitiesV107Flags::AVC_DISABLED
                    | CapabilitiesV107Flags::SCALEDMAP_DISABLE,
            },
            CapabilitySet::V10 { flags: CapabilitiesV10Flags::SMALL_CACHE | CapabilitiesV10Flags::AVC_DISABLED },
            CapabilitySet::V8 { flags: CapabilitiesV8Flags::SMALL_CACHE },
        ]
    }

    fn on_capabilities_confirmed(&mut self, _: &CapabilitySet) {
        self.0.is_open.store(true, Ordering::Relaxed);
    }

    fn on_bitmap_updated(&mut self, update: &BitmapUpdate) {
        match update.codec_id {
            Codec1Type::Uncompressed => {}
            Codec1Type::Planar => self.0.planar.store(true, Ordering::Relaxed),
            _ => self.0.lossy.store(true, Ordering::Relaxed),
        }
    }

    fn on_wire_to_surface2(&mut self, _: &WireToSurface2Pdu) {
        self.0.lossy.store(true, Ordering::Relaxed);
    }
}
