//! What has to hold of each parser for any input. The fuzz targets and the property tests both run these.

use bytes::BytesMut;
use ironrdp_bulk::{BulkCompressor, CompressionType};
use rdp_agent_protocol::{Effect, Failure, Fate, Hello, Request, decode, frame};
use rdp_automation::{ErrorCode, Result, catalogue};
use rdp_core::parsers;

/// Bad input is the caller's mistake, told in words.
fn accepted<T>(outcome: Result<T>) -> Option<T> {
    let refusal = outcome.as_ref().err();
    let is_clear = |error: &rdp_automation::Error| {
        matches!(error.code(), ErrorCode::InvalidRequest | ErrorCode::LimitExceeded | ErrorCode::FileError)
            && error.is_safe_to_retry()
            && !error.message().is_empty()
    };
    assert!(refusal.is_none_or(is_clear), "{refusal:?}");
    outcome.ok()
}

/// Frames are the same however the stream is cut up, and no body upsets a decoder.
pub fn agent_frame(data: &[u8]) {
    let frames = |piece_bytes: usize| {
        let mut received = BytesMut::new();
        let mut frames = Vec::new();
        for piece in data.chunks(piece_bytes) {
            received.extend_from_slice(piece);
            loop {
                match frame::take(&mut received) {
                    Ok(Some(frame)) => frames.push(frame::encode(frame.kind, frame.exchange, &frame.body)),
                    Ok(None) => break,
                    Err(_) => return (frames, false),
                }
            }
        }
        (frames, true)
    };
    let whole = frames(usize::MAX);
    assert_eq!(whole, frames(7));
    for body in whole.0.iter().map(|frame| &frame[9..]).chain([data]) {
        let _ = (
            decode::<Hello>(body),
            decode::<Request>(body),
            decode::<Effect>(body),
            decode::<Fate>(body),
            decode::<Failure>(body),
        );
    }
}

/// A selector never means everything, and any name can be written in quotes.
pub fn selector(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let parts = accepted(rdp_automation::ui::parse_selector(&text));
    assert!(parts.is_none_or(|parts| !parts.is_empty() && !parts.contains(&Default::default())), "{text:?}");
    if (1..600).contains(&text.len()) {
        let quoted = serde_json::to_string(&text).unwrap();
        let parts = rdp_automation::ui::parse_selector(&quoted).unwrap();
        assert!(
            parts.len() == 1 && parts[0].name == Some(rdp_agent_protocol::ui::Name::Exact(text.into_owned())),
            "{quoted}"
        );
    }
}

/// A chord presses something, and no key twice.
pub fn chord(data: &[u8]) {
    let layout = ["us", "de", "fr", "ru"][data.len() % 4];
    if let Some(keys) = accepted(parsers::chord(&String::from_utf8_lossy(data), layout)) {
        assert!(
            !keys.is_empty() && keys.iter().enumerate().all(|(index, key)| !keys[..index].contains(key)),
            "{keys:?}"
        );
    }
}

/// An address reads back as it is printed, in one word, as the known hosts file needs it.
pub fn address(data: &[u8]) {
    if let Some(printed) = accepted(parsers::address(&String::from_utf8_lossy(data))) {
        assert!(printed.bytes().all(|byte| byte.is_ascii_graphic()), "{printed:?}");
        assert_eq!(parsers::address(&printed).ok(), Some(printed));
    }
}

/// A file from anyone shares no folder, and gives no password.
pub fn connection_file(data: &[u8]) {
    thread_local!(static FILE: tempfile::NamedTempFile = tempfile::NamedTempFile::new().unwrap());
    let read = FILE.with(|file| {
        std::fs::write(file, data).unwrap();
        parsers::rdp_file(file.path())
    });
    assert!(accepted(read).is_none_or(|(options, _)| options.drives.is_empty() && options.password.is_none()));
}

/// The first byte picks an operation, and the rest is its parameters. Nothing is run.
pub fn call_json(data: &[u8]) {
    let Some((index, json)) = data.split_first() else { return };
    let row = &catalogue::rows()[usize::from(*index) % catalogue::rows().len()];
    let json = String::from_utf8_lossy(json);
    if accepted(row.prepare(None, &json, vec![bytes::Bytes::new()])).is_some() {
        assert!(
            !row.needs_session()
                && (json.trim().is_empty() || serde_json::from_str::<serde_json::Value>(&json).unwrap().is_object())
        );
    }
}

/// Of messages that `|` separates, each with its flags first, whatever we accept reads as it does in IronRDP.
pub fn decompression(data: &[u8]) {
    let messages = data.split(|byte| *byte == b'|').filter_map(<[u8]>::split_first);
    let messages = messages.map(|(flags, data)| (*flags, data)).collect::<Vec<_>>();
    let mut reference = BulkCompressor::new(CompressionType::Rdp5);
    for (ours, (flags, data)) in parsers::decompression(&messages).iter().zip(&messages) {
        assert!(reference.decompress(data, (*flags).into()).is_ok_and(|theirs| theirs == ours), "{messages:x?}");
    }
}
