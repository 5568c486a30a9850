//! One client's time on the channel: reading its frames, and handing each exchange to a thread.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::BytesMut;
use parking_lot::Mutex;
use rdp_agent_protocol::frame::{self, Frame, Kind};
use rdp_agent_protocol::{AGENT_PATIENCE, Failure, FailureKind, Result, encode};

use crate::exchange::{Exchange, Route};
use crate::log::log;
use crate::{Agent, dispatch, os};

const MAX_EXCHANGES: usize = 512;
/// The client is given up after this many reads in a row time out. The agent writes between them, because that makes
/// xrdp close a channel whose client has gone.
const MAX_SILENT_READS: u32 = 3;

pub enum LinkEnd {
    /// The channel opened, but nobody spoke.
    Unanswered,
    Lost,
    Bye,
    Dismissed,
}

pub struct Link {
    channel: os::Channel,
    write_turn: Mutex<()>,
    routes: Mutex<HashMap<u32, Route>>,
}

impl Link {
    pub fn write(&self, frame: &[u8]) -> Result<()> {
        let _turn = self.write_turn.lock();
        self.channel.write_all(frame).map_err(|cause| {
            // Part of the frame may have gone out, and nothing can follow that.
            self.channel.close();
            Failure::new(FailureKind::Interrupted, cause.to_string())
        })
    }

    /// A frame for an exchange that has ended is ignored.
    fn deliver(&self, frame: Frame) -> Result<()> {
        match self.routes.lock().get(&frame.exchange) {
            Some(route) => route.deliver(frame),
            None => Ok(()),
        }
    }

    pub fn forget(&self, exchange: u32) {
        self.routes.lock().remove(&exchange);
    }
}

pub fn serve(agent: &Arc<Agent>, channel: os::Channel) -> LinkEnd {
    let link = Arc::new(Link { channel, write_turn: Mutex::default(), routes: Mutex::default() });
    let mut has_client = false;
    let end = listen(agent, &link, &mut has_client);
    link.channel.close();
    for (_, route) in link.routes.lock().drain() {
        route.end();
    }
    match end {
        Ok(end) => end,
        Err(_) if !has_client => LinkEnd::Unanswered,
        Err(failure) => {
            log!("lost the client: {failure}");
            LinkEnd::Lost
        }
    }
}

fn listen(agent: &Arc<Agent>, link: &Arc<Link>, has_client: &mut bool) -> Result<LinkEnd> {
    let lost = |why: String| Failure::new(FailureKind::Interrupted, why);
    link.write(&frame::encode(Kind::Hello, 0, &encode(&agent.hello())))?;
    let mut received = BytesMut::new();
    let mut silent_reads = 0;
    loop {
        let has_read = link.channel.read(&mut received, AGENT_PATIENCE / MAX_SILENT_READS);
        if has_read.map_err(|cause| lost(cause.to_string()))? {
            silent_reads = 0;
        } else {
            silent_reads += 1;
            if silent_reads == MAX_SILENT_READS {
                return Err(lost("it went silent".to_owned()));
            }
            link.write(&frame::encode(Kind::Pong, 0, &[]))?;
        }
        while let Some(frame) = frame::take(&mut received)? {
            if !*has_client {
                *has_client = true;
                log!("a client is here");
            }
            match frame.kind {
                Kind::Dismiss => return Ok(LinkEnd::Dismissed),
                Kind::Bye => return Ok(LinkEnd::Bye),
                Kind::Ping => link.write(&frame::encode(Kind::Pong, frame.exchange, &[]))?,
                Kind::Open => open(agent, link, frame.exchange)?,
                _ => link.deliver(frame)?,
            }
        }
    }
}

fn open(agent: &Arc<Agent>, link: &Arc<Link>, id: u32) -> Result<()> {
    match start_exchange(agent, link, id) {
        Ok(()) => Ok(()),
        Err(failure) => link.write(&frame::encode(Kind::Fail, id, &encode(&failure))),
    }
}

fn start_exchange(agent: &Arc<Agent>, link: &Arc<Link>, id: u32) -> Result<()> {
    let count = link.routes.lock().len() + 1;
    Failure::check_limit("the number of requests under way", count, MAX_EXCHANGES)?;
    let agent = agent.clone();
    let (exchange, route) = Exchange::new(id, link.clone());
    link.routes.lock().insert(id, route);
    let thread = std::thread::Builder::new().spawn(move || dispatch::answer(&agent, exchange));
    thread.map(drop).map_err(|cause| Failure::new(FailureKind::Limit, format!("the agent got no thread: {cause}")))
}
