//! D-Bus calls, many at a time and with a time limit on everything, since a program that hangs must not take us along.

use std::collections::HashMap;
use std::io::{self, BufReader, Read as _, Write as _};
use std::os::unix::net::{SocketAddr, UnixStream};
use std::time::Duration;

use parking_lot::Mutex;
use rustbus::auth;
use rustbus::message_builder::{MarshalledMessage, MarshalledMessageBody};
use rustbus::params::{Base, Container, Param};
use rustbus::wire::unmarshal::traits::Variant;
use rustbus::wire::{ObjectPath, marshal, unmarshal};
use rustbus::{Marshal, MessageBuilder, MessageType, Unmarshal};

use crate::ui::backend::Limit;

/// Calls that are sent before the answers to earlier ones are read. Both fit into a socket's buffer.
const BATCH: usize = 96;
const MAX_MESSAGE_BYTES: usize = 128 << 20;
/// The start of every message, which ends with the length of the header's fields.
const FIXED_HEADER_BYTES: usize = 16;
const BODY_ALIGNMENT: usize = 8;
const READ_BUFFER_BYTES: usize = 64 << 10;
const MAX_IDLE: usize = 16;
pub const PROPERTIES: &str = "org.freedesktop.DBus.Properties";
pub const DAEMON: &str = "org.freedesktop.DBus";

static IDLE: Mutex<Vec<IdleConnection>> = Mutex::new(Vec::new());

/// A connection that is kept for the next request.
struct IdleConnection {
    address: String,
    stream: BufReader<UnixStream>,
    serial: u32,
}

pub struct Call(MarshalledMessage);

impl Call {
    pub fn new(destination: &str, path: &str, interface: &str, member: &str) -> Self {
        Self(MessageBuilder::new().call(member).on(path).with_interface(interface).at(destination).build())
    }

    /// Only text with a NUL cannot be sent, which the client refuses.
    pub fn with(mut self, argument: impl Marshal) -> Self {
        let _ = self.0.body.push_param(argument);
        self
    }

    pub fn with_variant(mut self, value: Base<'static>) -> Self {
        let _ = self.0.body.push_old_param(&Param::Container(Container::make_variant(Param::Base(value))));
        self
    }
}

/// Holds nothing if the call failed, as it does for an object that lacks the interface or has gone.
#[derive(Default)]
pub struct Reply(Option<MarshalledMessageBody>);

pub type Reference<'a> = (&'a str, ObjectPath<&'a str>);

impl Reply {
    pub fn is_error(&self) -> bool {
        self.0.is_none()
    }

    pub fn get<'a, T: Unmarshal<'a, 'a>>(&'a self) -> Option<T> {
        self.0.as_ref()?.parser().get().ok()
    }

    pub fn property<'a, T: Unmarshal<'a, 'a>>(&'a self) -> Option<T> {
        self.get::<Variant>()?.get().ok()
    }

    pub fn properties(&self) -> Option<HashMap<&str, Variant<'_, '_>>> {
        self.get()
    }

    pub fn number(&self) -> Option<f64> {
        match self.0.as_ref()?.parser().get_param().ok()? {
            Param::Container(Container::Variant(variant)) => match variant.value {
                Param::Base(Base::Double(bits)) => Some(f64::from_bits(bits)),
                _ => None,
            },
            _ => None,
        }
    }
}

/// The path in a reference, unless it is AT-SPI's null.
pub fn path_of((_, path): Reference) -> Option<String> {
    Some(path.as_ref().to_owned()).filter(|path| !path.ends_with("/null"))
}

pub struct Bus {
    address: String,
    /// Absent once anything has gone wrong, when there is no telling what is still to come.
    stream: Option<BufReader<UnixStream>>,
    serial: u32,
    /// Once this is reached, no more calls are sent, and they count as failed.
    pub limit: Option<Limit>,
    /// The paths and bodies of the signals that have come, on a connection that listens for them.
    signals: Option<Vec<(String, MarshalledMessageBody)>>,
}

impl Bus {
    /// A connection that was used before, or a new one.
    pub fn open(address: &str, is_peer: bool, patience: Duration) -> io::Result<Self> {
        let mut idle = IDLE.lock();
        let Some(at) = idle.iter().position(|connection| connection.address == address) else {
            drop(idle);
            return Self::connect(address, is_peer, patience);
        };
        let IdleConnection { address, stream, serial } = idle.remove(at);
        let mut bus = Self { address, stream: Some(stream), serial, limit: None, signals: None };
        bus.set_patience(patience).map(|()| bus)
    }

    pub fn connect(address: &str, is_peer: bool, patience: Duration) -> io::Result<Self> {
        let mut stream = UnixStream::connect_addr(&socket(address)?)?;
        stream.set_read_timeout(Some(patience))?;
        // rustbus would read for ever from a peer that has closed, so the answer is waited for here.
        let uid = hex::encode(rustix::process::getuid().as_raw().to_string());
        stream.write_all(format!("\0AUTH EXTERNAL {uid}\r\n").as_bytes())?;
        let mut stream = BufReader::with_capacity(READ_BUFFER_BYTES, stream);
        let mut answer = String::new();
        io::BufRead::read_line(&mut stream, &mut answer)?;
        if !answer.starts_with("OK") {
            return Err(io::Error::other("D-Bus refused the agent"));
        }
        auth::send_begin(stream.get_mut())?;
        let mut bus = Self { address: address.to_owned(), stream: Some(stream), serial: 0, limit: None, signals: None };
        bus.set_patience(patience)?;
        if !is_peer {
            bus.call(Call::new(DAEMON, "/org/freedesktop/DBus", DAEMON, "Hello"))?;
        }
        Ok(bus)
    }

    pub fn set_patience(&mut self, patience: Duration) -> io::Result<()> {
        let stream = self.stream.as_ref().ok_or(io::ErrorKind::TimedOut)?.get_ref();
        stream.set_read_timeout(Some(patience))?;
        stream.set_write_timeout(Some(patience))
    }

    /// Closes it instead of keeping it for later.
    pub fn discard(mut self) {
        self.stream = None;
    }

    /// Keeps signals from now on. Such a connection is not used again, since its subscriptions would stay.
    pub fn listening(mut self) -> Self {
        self.signals = Some(Vec::new());
        self
    }

    pub fn take_signals(&mut self) -> Vec<(String, MarshalledMessageBody)> {
        self.signals.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn call(&mut self, call: Call) -> io::Result<Reply> {
        self.all([call]).map(|mut replies| replies.remove(0))
    }

    /// The replies, in the order of the calls.
    pub fn all(&mut self, calls: impl IntoIterator<Item = Call>) -> io::Result<Vec<Reply>> {
        let mut stream = self.stream.take().ok_or(io::ErrorKind::TimedOut)?;
        let mut calls = calls.into_iter().peekable();
        let first_serial = self.serial + 1;
        let mut replies = Vec::new();
        let mut pending = 0;
        let mut bytes = Vec::new();
        let mut header = Vec::new();
        while calls.peek().is_some() || pending > 0 {
            if calls.peek().is_some() && self.limit.as_ref().is_some_and(Limit::is_reached) {
                replies.extend(calls.by_ref().map(|_| Reply::default()));
                continue;
            }
            if pending <= BATCH && calls.peek().is_some() {
                bytes.clear();
                for Call(message) in calls.by_ref().take(BATCH) {
                    header.clear();
                    self.serial += 1;
                    marshal::marshal(&message, self.serial, &mut header).map_err(io::Error::other)?;
                    bytes.extend_from_slice(&header);
                    bytes.extend_from_slice(message.get_buf());
                    replies.push(Reply::default());
                    pending += 1;
                }
                stream.get_mut().write_all(&bytes)?;
                continue;
            }
            let message = receive(&mut stream, &mut bytes)?;
            let at = message.dynheader.response_serial.and_then(|serial| serial.checked_sub(first_serial));
            if let Some(reply) = at.and_then(|at| replies.get_mut(at as usize)) {
                *reply = Reply(matches!(message.typ, MessageType::Reply).then_some(message.body));
                pending -= 1;
            } else if let (Some(signals), Some(path)) = (&mut self.signals, message.dynheader.object) {
                signals.push((path, message.body));
            }
        }
        self.stream = Some(stream);
        Ok(replies)
    }
}

impl Drop for Bus {
    fn drop(&mut self) {
        let is_reusable = self.serial < u32::MAX / 2 && self.signals.is_none();
        if let Some(stream) = self.stream.take()
            && is_reusable
        {
            let address = std::mem::take(&mut self.address);
            let mut idle = IDLE.lock();
            idle.insert(0, IdleConnection { address, stream, serial: self.serial });
            idle.truncate(MAX_IDLE);
        }
    }
}

fn receive(stream: &mut BufReader<UnixStream>, bytes: &mut Vec<u8>) -> io::Result<MarshalledMessage> {
    bytes.resize(FIXED_HEADER_BYTES, 0);
    stream.read_exact(bytes)?;
    let (fixed, header) = unmarshal::unmarshal_header(bytes, 0).map_err(io::Error::other)?;
    let (_, fields_length) =
        rustbus::wire::util::parse_u32(&bytes[fixed..], header.byteorder).map_err(io::Error::other)?;
    let body_start = (FIXED_HEADER_BYTES + fields_length as usize).next_multiple_of(BODY_ALIGNMENT);
    let length = body_start + header.body_len as usize;
    if length > MAX_MESSAGE_BYTES {
        return Err(io::Error::other("a message is longer than D-Bus allows"));
    }
    bytes.resize(length, 0);
    stream.read_exact(&mut bytes[FIXED_HEADER_BYTES..])?;
    let (used, fields) = unmarshal::unmarshal_dynamic_header(&header, bytes, fixed).map_err(io::Error::other)?;
    unmarshal::unmarshal_next_message(&header, fields, bytes, fixed + used)
        .map(|(_, message)| message)
        .map_err(io::Error::other)
}

fn socket(address: &str) -> io::Result<SocketAddr> {
    let mut pairs = address.trim_start_matches("unix:").split([',', ';']).filter_map(|pair| pair.split_once('='));
    match pairs.find(|(key, _)| matches!(*key, "path" | "abstract")) {
        Some(("path", path)) => {
            SocketAddr::from_pathname(&*percent_encoding::percent_decode_str(path).decode_utf8_lossy())
        }
        #[cfg(target_os = "linux")]
        Some((_, name)) => <SocketAddr as std::os::linux::net::SocketAddrExt>::from_abstract_name(name),
        _ => Err(io::Error::other(format!("{address:?} is not the address of a local bus"))),
    }
}
