//! The server's side of a real connection, in the format that docs/testing.md gives.

use std::io::BufReader;
use std::path::PathBuf;
use std::time::Duration;

use bytes::Buf as _;
use ironrdp_pdu::mcs::decode_send_data_indication;

const SAVE_SESSION_INFO: u8 = 38;

/// One message from the server.
#[derive(Clone)]
pub struct Record {
    /// How long after the client's logon information it was sent.
    pub at: Duration,
    /// The whole PDU.
    pub pdu: Vec<u8>,
}

impl Record {
    /// Whether it is a Save Session Info PDU: a logon notice, a logon error or a reconnect cookie.
    pub fn is_session_info(&self) -> bool {
        let data = decode_send_data_indication(&self.pdu).map(|message| message.user_data).unwrap_or_default();
        data.get(2..4) == Some(&[0x17, 0]) && data.get(14) == Some(&SAVE_SESSION_INFO)
    }
}

/// A connection's messages, in order.
#[derive(Clone)]
pub struct Recording(pub Vec<Record>);

impl Recording {
    /// Reads a file of the folder that `RDP_TEST_RECORDINGS` names.
    pub fn load(name: &str) -> Self {
        let folder = std::env::var_os("RDP_TEST_RECORDINGS").expect("RDP_TEST_RECORDINGS to be set");
        let mut bytes = std::fs::read(PathBuf::from(folder).join(name)).unwrap();
        if name.ends_with(".xz") {
            let packed = std::mem::take(&mut bytes);
            lzma_rs::xz_decompress(&mut BufReader::new(&packed[..]), &mut bytes).unwrap();
        }
        Self::parse(&bytes)
    }

    /// Reads a file's content.
    pub fn parse(mut bytes: &[u8]) -> Self {
        let mut records = Vec::new();
        while !bytes.is_empty() {
            let at = Duration::from_millis(bytes.get_u32_le().into());
            let length = bytes.get_u32_le() as usize;
            records.push(Record { at, pdu: bytes.split_off(..length).unwrap().to_vec() });
        }
        Self(records)
    }

    /// Leaves out what comes after a moment, in seconds.
    pub fn until(mut self, seconds: f64) -> Self {
        self.0.retain(|record| record.at.as_secs_f64() <= seconds);
        self
    }

    /// What comes up to a moment, and the rest with its times counted from there.
    pub fn split_at(self, seconds: f64) -> (Self, Self) {
        let moment = Duration::from_secs_f64(seconds);
        let (first, mut rest): (Vec<_>, Vec<_>) = self.0.into_iter().partition(|record| record.at <= moment);
        for record in &mut rest {
            record.at -= moment;
        }
        (Self(first), Self(rest))
    }

    /// Leaves out the channel for drives.
    pub fn without_drives(mut self) -> Self {
        const DRIVES: u16 = 1004;
        self.0.retain(|record| !decode_send_data_indication(&record.pdu).is_ok_and(|data| data.channel_id == DRIVES));
        self
    }

    /// Makes the server stand still at a moment.
    pub fn paused(mut self, at_seconds: f64, pause: Duration) -> Self {
        for record in self.0.iter_mut().filter(|record| record.at.as_secs_f64() > at_seconds) {
            record.at += pause;
        }
        self
    }

    /// Moves the logon notice to another moment.
    pub fn with_notice_at(mut self, seconds: f64) -> Self {
        for record in self.0.iter_mut().filter(|record| record.is_session_info()) {
            record.at = Duration::from_secs_f64(seconds);
        }
        self.0.sort_by_key(|record| record.at);
        self
    }

    /// Plays so many times as fast.
    pub fn faster(mut self, times: u32) -> Self {
        for record in &mut self.0 {
            record.at /= times;
        }
        self
    }
}
