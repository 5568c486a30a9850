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
        use ErrorCode::{FileError, InvalidRequest, LimitExceeded, Unsupported};
        matches!(error.code(), InvalidRequest | LimitExceeded | FileError | Unsupported)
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

/// Monitors lie on a desktop of an allowed size, and none on another.
pub fn monitors(data: &[u8]) {
    let monitors = accepted(parsers::monitors(&String::from_utf8_lossy(data))).unwrap_or_default();
    for (index, monitor) in monitors.iter().enumerate() {
        assert!(monitor.right().max(monitor.bottom()) <= 8192, "{monitors:?}");
        assert!(!monitors[..index].iter().any(|other| other.overlaps(*monitor)), "{monitors:?}");
    }
}

/// A gateway's packets are the same however its response is cut up.
pub fn gateway_response(data: &[u8]) {
    assert_eq!(parsers::gateway_response([data].into_iter()), parsers::gateway_response(data.chunks(3)));
}

/// More bytes after a ServerHello do not change what it says.
pub fn server_hello(data: &[u8]) {
    let of_first_half = parsers::server_hello(&data[..data.len() / 2]);
    let of_all = parsers::server_hello(data);
    assert!(of_first_half.is_none() || of_first_half == of_all);
}

/// Whatever updates `|` separates, a RemoteApp shows nothing off the screen.
pub fn window_orders(data: &[u8]) {
    let screen = rdp_core::Rect::new(0, 0, 800, 600);
    let areas = parsers::window_orders(data.split(|byte| *byte == b'|'), screen).unwrap_or_default();
    assert!(areas.iter().all(|area| !area.is_empty() && area.clipped_to(screen) == *area), "{areas:?}");
}
