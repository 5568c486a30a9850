//! Playing a recording to a client that has got through TLS and NLA.

use ironrdp_core::{decode, encode_vec};
use ironrdp_pdu::mcs::{ChannelJoinConfirm, McsMessage};
use ironrdp_pdu::x224::X224;
use tokio::time::{Instant, sleep_until};

use super::recording::{Record, Recording};
use super::{Arrival, Peer};

/// The static channels of every recording, which have the ids from 1004 in this order.
const RECORDED_CHANNELS: [&str; 4] = ["rdpdr", "rdpsnd", "cliprdr", "drdynvc"];
const FIRST_CHANNEL: u16 = 1004;

impl Arrival {
    /// Plays a recording to its end, at its own pace.
    pub async fn replay(self, recording: &Recording) -> Peer {
        let mut peer = self.into_peer();
        let [connect_response, attach_confirm, rest @ ..] = &recording.0[..] else { panic!("too short a recording") };
        loop {
            let pdu = peer.read_opening_pdu().await;
            match decode::<X224<McsMessage<'_>>>(&pdu).map(|message| message.0) {
                Ok(McsMessage::AttachUserRequest(_)) => peer.send(&attach_confirm.pdu).await,
                Ok(McsMessage::ChannelJoinRequest(request)) => {
                    let confirm = ChannelJoinConfirm {
                        result: 0,
                        initiator_id: request.initiator_id,
                        requested_channel_id: request.channel_id,
                        channel_id: request.channel_id,
                    };
                    peer.send(&encode_vec(&X224(confirm)).unwrap()).await;
                }
                // The first data is the client's logon information, from which the recording's times count.
                Ok(McsMessage::SendDataRequest(_)) => break,
                Ok(_) => {}
                Err(_) => peer.send(&connect_response.pdu).await,
            }
        }
        peer.play(rest).await;
        peer
    }
}

impl Peer {
    /// Sends records at their times from now, and takes in what the client sends meanwhile.
    pub async fn play(&mut self, records: &[Record]) {
        let started = Instant::now();
        let channel_ids = RECORDED_CHANNELS.map(|name| self.channel_id(name));
        for Record { at, pdu } in records {
            let message = decode::<X224<McsMessage<'_>>>(pdu).map(|message| message.0);
            let pdu = match message {
                Ok(McsMessage::ChannelJoinConfirm(_)) => continue,
                // Each client lists its channels in an order of its own.
                Ok(McsMessage::SendDataIndication(mut data)) => {
                    let index = usize::from(data.channel_id.wrapping_sub(FIRST_CHANNEL));
                    data.channel_id = channel_ids.get(index).copied().unwrap_or(data.channel_id);
                    encode_vec(&X224(data)).unwrap()
                }
                _ => pdu.clone(),
            };
            self.answering(sleep_until(started + *at)).await;
            self.send(&pdu).await;
        }
    }
}
