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
/// The silence is split into this many spells. Writing after each makes xrdp close a channel whose client has gone.
const SILENT_SPELLS: u32 = 3;

pub enum Parting {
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

    pub fn forget(&self, exchange: u32) {
        self.routes.lock().remove(&exchange);
    }
}

pub fn serve(agent: &Arc<Agent>, channel: os::Channel) -> Parting {
    let link = Arc::new(Link { channel, write_turn: Mutex::default(), routes: Mutex::default() });
    let mut has_client = false;
    let parting = listen(agent, &link, &mut has_client);
    link.channel.close();
    for (_, route) in link.routes.lock().drain() {
        route.end();
    }
    match parting {
        Ok(parting) => parting,
        Err(_) if !has_client => Parting::Unanswered,
        Err(failure) => {
            log!("lost the client: {failure}");
            Parting::Lost
        }
    }
}

fn listen(agent: &Arc<Agent>, link: &Arc<Link>, has_client: &mut bool) -> Result<Parting> {
    let lost = |why: String| Failure::new(FailureKind::Interrupted, why);
    link.write(&frame::encode(Kind::Hello, 0, &encode(&agent.hello())))?;
    let mut received = BytesMut::new();
    let mut silent_spells = 0;
    loop {
        let has_read = link.channel.read(&mut received, AGENT_PATIENCE / SILENT_SPELLS);
        if has_read.map_err(|cause| lost(cause.to_string()))? {
            silent_spells = 0;
        } else {
            silent_spells += 1;
            if silent_spells == SILENT_SPELLS {
                return Err(lost("it went silent".to_owned()));
            }
            link.write(&frame::encode(Kind::Pong, 0, &[]))?;
        }
        while let Some(frame) = frame::take(&mut received)? {
            if !std::mem::replace(has_client, true) {
                log!("a client is here");
            }
            match frame.kind {
                Kind::Dismiss => return Ok(Parting::Dismissed),
                Kind::Bye => return Ok(Parting::Bye),
                Kind::Ping => link.write(&frame::encode(Kind::Pong, frame.exchange, &[]))?,
                Kind::Open => open(agent, link, frame)?,
                _ => link.routes.lock().get(&frame.exchange).map_or(Ok(()), |route| route.deliver(frame))?,
            }
        }
    }
}

fn open(agent: &Arc<Agent>, link: &Arc<Link>, Frame { exchange: id, .. }: Frame) -> Result<()> {
    let count = link.routes.lock().len() + 1;
    let started = Failure::check_limit("the number of requests under way", count, MAX_EXCHANGES).and_then(|()| {
        let agent = agent.clone();
        let (exchange, route) = Exchange::new(id, link.clone());
        link.routes.lock().insert(id, route);
        let thread = std::thread::Builder::new().spawn(move || dispatch::answer(&agent, exchange));
        thread.map(drop).map_err(|cause| Failure::new(FailureKind::Limit, format!("the agent got no thread: {cause}")))
    });
    started.or_else(|failure| link.write(&frame::encode(Kind::Fail, id, &encode(&failure))))
}
