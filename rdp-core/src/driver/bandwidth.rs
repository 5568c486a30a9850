//! Answering a server that measures the bandwidth of a running session ([MS-RDPBCGR] 3.2.5.14). Windows paces its
//! pictures by the result. IronRDP cannot count for us, since it sees only some messages, and those expanded.

use ironrdp_pdu::rdp::autodetect::{
    AutoDetectReqPdu, AutoDetectRequest, AutoDetectResponse, AutoDetectRspPdu, BW_RESULTS_CONTINUOUS,
};
use tokio::time::Instant;

#[derive(Default)]
pub(super) struct BandwidthMeter {
    /// When the measurement began, and the bytes since.
    running: Option<(Instant, u32)>,
}

pub(super) enum Outcome {
    Started,
    Stopped(AutoDetectRspPdu),
}

impl BandwidthMeter {
    pub fn count(&mut self, bytes: usize) {
        if let Some((_, total)) = &mut self.running {
            *total = total.saturating_add(bytes as u32);
        }
    }

    /// `None` for any other message of the message channel.
    pub fn receive(&mut self, message: &[u8], arrived_at: Instant) -> Option<Outcome> {
        match ironrdp_core::decode::<AutoDetectReqPdu>(message).ok()?.request {
            AutoDetectRequest::BandwidthMeasureStart { .. } => {
                self.running = Some((arrived_at, 0));
                Some(Outcome::Started)
            }
            AutoDetectRequest::BandwidthMeasureStop { sequence_number, .. } => {
                let (started_at, byte_count) = self.running.take()?;
                // The server divides by it.
                let time_delta_ms = ((arrived_at - started_at).as_millis() as u32).max(1);
                Some(Outcome::Stopped(AutoDetectRspPdu::new(AutoDetectResponse::BandwidthMeasureResults {
                    sequence_number,
                    response_type: BW_RESULTS_CONTINUOUS,
                    time_delta_ms,
                    byte_count,
                })))
            }
            _ => None,
        }
    }
}
