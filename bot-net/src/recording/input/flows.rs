//! Sorts captured segments into connections, and hands on their bytes in the order in which they were sent.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;

use bot_packets::Side;

use super::segment::{Segment, Tcp};
use super::stream::Stream;
use super::{InputError, Piece, Sink};
use crate::Dialect;
use crate::recording::Origin;

/// When this much waits behind gaps, the gap that holds up the most is taken to be missing for good.
const MAX_WAITING: usize = 64 << 20;
/// Beyond this many open connections, the quieter half is forgotten.
const MAX_FLOWS: usize = 1 << 17;
/// At least this many closed connections are remembered, so that their late segments do not open new ones.
const REMEMBERED: usize = 1 << 14;

/// The two ends, lower first.
type Key = (SocketAddr, SocketAddr);

pub(super) struct Flows {
    is_udp: bool,
    only_port: Option<u16>,
    usual_port: Option<u16>,
    open: HashMap<Key, Flow>,
    /// Newer first.
    closed: [HashSet<Key>; 2],
    last_conn: u64,
    /// The sum of the open flows' [`Flow::waiting`].
    waiting: usize,
    /// The packet being read, and its time.
    now: (u64, Option<f64>),
}

struct Flow {
    server: SocketAddr,
    /// Given with the first payload.
    conn: Option<u64>,
    /// By sender.
    streams: [Stream; 2],
    last_packet: u64,
}

impl Flow {
    fn waiting(&self) -> usize {
        self.streams.iter().map(|stream| stream.size).sum()
    }
}

impl Flows {
    pub fn new(dialect: &Dialect, only_port: Option<u16>) -> Flows {
        let (is_udp, usual_port) = (dialect.is_udp(), only_port.or(dialect.protocol.manifest.port));
        let (open, closed) = Default::default();
        Flows { is_udp, only_port, usual_port, open, closed, last_conn: 0, waiting: 0, now: (0, None) }
    }

    pub fn feed(
        &mut self,
        number: u64,
        t_ms: Option<f64>,
        segment: Segment,
        sink: &mut Sink,
    ) -> Result<(), InputError> {
        let Segment { source, destination, tcp, payload } = segment;
        let is_wanted = self.only_port.is_none_or(|port| port == source.port() || port == destination.port());
        if !is_wanted || tcp.is_none() != self.is_udp {
            return Ok(());
        }
        self.now = (number, t_ms);
        let key = (source.min(destination), source.max(destination));
        let Some(mut flow) = self.take_flow(key, &segment, sink)? else { return Ok(()) };
        let from = if source == flow.server { Side::Server } else { Side::Client };
        flow.last_packet = number;
        match tcp {
            Some(tcp) => {
                flow.streams[from as usize].add(tcp, payload);
                self.drain(&mut flow, from, sink)?;
            }
            None => self.deliver(&mut flow, from, &mut payload.to_vec(), sink)?,
        }
        if tcp.is_some_and(|it| it.reset) || flow.streams.iter().all(Stream::is_over) {
            if self.closed[0].len() >= REMEMBERED {
                self.closed = [HashSet::new(), std::mem::take(&mut self.closed[0])];
            }
            self.closed[0].insert(key);
            return self.close(flow, sink);
        }
        self.put_back(key, flow);
        self.keep_bounds(sink)
    }

    pub fn finish(&mut self, number: u64, sink: &mut Sink) -> Result<(), InputError> {
        self.now.0 = number;
        self.close_quietest(self.open.len(), sink)?;
        if self.last_conn == 0 {
            let kind = if self.is_udp { "UDP" } else { "TCP" };
            let port = self.only_port.map(|port| format!(" on port {port}")).unwrap_or_default();
            return Err(InputError::Invalid(number, format!("the capture has no {kind} traffic{port}")));
        }
        Ok(())
    }

    fn take_out(&mut self, key: Key) -> Option<Flow> {
        self.open.remove(&key).inspect(|flow| self.waiting -= flow.waiting())
    }

    fn put_back(&mut self, key: Key, flow: Flow) {
        self.waiting += flow.waiting();
        self.open.insert(key, flow);
    }

    fn take_flow(&mut self, key: Key, segment: &Segment, sink: &mut Sink) -> Result<Option<Flow>, InputError> {
        let syn = segment.tcp.filter(|tcp| tcp.syn);
        match (self.take_out(key), syn) {
            // The same ports are used again.
            (Some(old), Some(Tcp { sequence, acknowledged: None, .. })) if old.streams[0].began_elsewhere(sequence) => {
                self.close(old, sink)?
            }
            (Some(flow), _) => return Ok(Some(flow)),
            (None, None) if segment.payload.is_empty() || self.closed.iter().any(|it| it.contains(&key)) => {
                return Ok(None);
            }
            (None, _) => {}
        }
        let (source, destination) = (segment.source, segment.destination);
        let is_from_server = match syn {
            Some(tcp) => tcp.acknowledged.is_some(),
            None if Some(destination.port()) == self.usual_port => false,
            None => Some(source.port()) == self.usual_port || (!self.is_udp && source.port() < destination.port()),
        };
        let server = if is_from_server { source } else { destination };
        Ok(Some(Flow { server, conn: None, streams: Default::default(), last_packet: 0 }))
    }

    /// Delivers what is in order. An answer waits for the bytes it acknowledges, as its meaning may depend on them.
    fn drain(&mut self, flow: &mut Flow, latest: Side, sink: &mut Sink) -> Result<(), InputError> {
        loop {
            let next = |side: Side| flow.streams[side as usize].next_in_line();
            let is_ready = |side: &Side| next(*side).is_some_and(|it| !flow.streams[side.other() as usize].lags(it));
            // A retransmission can acknowledge the answer to its own first copy.
            let is_circular = next(latest).is_some() && next(latest.other()).is_some();
            let Some(from) = [latest, latest.other()].into_iter().find(is_ready).or(is_circular.then_some(latest))
            else {
                return Ok(());
            };
            let mut fresh = flow.streams[from as usize].take();
            self.deliver(flow, from, &mut fresh, sink)?;
        }
    }

    fn origin(&mut self, flow: &mut Flow, dir: Side) -> Origin {
        let conn = *flow.conn.get_or_insert(self.last_conn + 1);
        self.last_conn = self.last_conn.max(conn);
        Origin { t_ms: self.now.1.and_then(serde_json::Number::from_f64), conn: Some(conn), dir }
    }

    fn deliver(&mut self, flow: &mut Flow, from: Side, bytes: &mut [u8], sink: &mut Sink) -> Result<(), InputError> {
        if bytes.is_empty() { Ok(()) } else { sink(self.now.0, Piece::Bytes(self.origin(flow, from), bytes)) }
    }

    /// Stops waiting for bytes that the capture lacks.
    fn skip_gaps(&mut self, flow: &mut Flow, sink: &mut Sink) -> Result<(), InputError> {
        for from in [Side::BOTH, Side::BOTH].concat() {
            if flow.streams[from as usize].has_gap(&flow.streams[from.other() as usize]) {
                let reason = format!("the capture lacks what follows byte {}", flow.streams[from as usize].give_up());
                sink(self.now.0, Piece::Lost(self.origin(flow, from), reason))?;
                self.drain(flow, from.other(), sink)?;
            }
        }
        Ok(())
    }

    fn close(&mut self, mut flow: Flow, sink: &mut Sink) -> Result<(), InputError> {
        self.skip_gaps(&mut flow, sink)?;
        flow.conn.map_or(Ok(()), |conn| sink(self.now.0, Piece::Closed(conn)))
    }

    fn close_quietest(&mut self, count: usize, sink: &mut Sink) -> Result<(), InputError> {
        let mut flows: Vec<_> = self.open.drain().collect();
        flows.sort_unstable_by_key(|it| it.1.last_packet);
        self.waiting = 0;
        flows.drain(count..).for_each(|(key, flow)| self.put_back(key, flow));
        flows.into_iter().try_for_each(|it| self.close(it.1, sink))
    }

    fn keep_bounds(&mut self, sink: &mut Sink) -> Result<(), InputError> {
        if self.waiting > MAX_WAITING {
            let fullest = self.open.iter().max_by_key(|it| it.1.waiting()).map(|it| *it.0);
            if let Some((key, mut flow)) = fullest.and_then(|key| Some((key, self.take_out(key)?))) {
                self.skip_gaps(&mut flow, sink)?;
                self.put_back(key, flow);
            }
        }
        if self.open.len() > MAX_FLOWS { self.close_quietest(MAX_FLOWS / 2, sink) } else { Ok(()) }
    }
}
