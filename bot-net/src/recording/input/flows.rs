//! Sorts captured segments into connections, and hands on their bytes in the order in which they were sent.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::net::SocketAddr;

use bot_packets::Side;

use super::segment::{LeftOut, Segment, Tcp};
use super::stream::{Arrival, Stream, Waiting};
use super::tally::Tally;
use super::{InputError, Piece, Sink};
use crate::Dialect;
use crate::recording::Origin;

/// When this much waits behind gaps, the gap that holds up the most is taken to be missing for good.
const MAX_WAITING: usize = 64 << 20;
/// Beyond this many open connections, the quieter half is forgotten.
const MAX_FLOWS: usize = 1 << 17;
/// At least this many closed connections are remembered, so that their late segments do not open new ones.
const REMEMBERED: usize = 1 << 14;
/// For this many packets, a stream that began before the capture waits for segments that its first one overtook.
const SETTLING_PACKETS: u64 = 32;
/// For this many packets after a reset, a connection takes the segments that were on their way.
const LINGERING_PACKETS: u64 = 4096;

/// The two ends, lower first.
type Key = (SocketAddr, SocketAddr);

pub(super) struct Flows {
    is_udp: bool,
    only_port: Option<u16>,
    usual_port: Option<u16>,
    open: HashMap<Key, Flow>,
    /// Newer first.
    closed: [HashMap<Key, Flow>; 2],
    /// When to look at a flow again, by the count of packets.
    reminders: BTreeSet<(u64, Key)>,
    packets: u64,
    last_conn: u64,
    /// The sum of the open flows' [`Flow::waiting`].
    waiting: usize,
    /// The packet being read.
    now: Arrival,
    left_out: BTreeMap<LeftOut, Tally>,
}

struct Flow {
    server: SocketAddr,
    /// Given with the first payload.
    conn: Option<u64>,
    /// By sender.
    streams: [Stream; 2],
    last_packet: u64,
    /// The time of the last bytes that were handed on.
    t_ms: Option<f64>,
    /// After a reset, the count of packets at which it is closed.
    closes_at: Option<u64>,
}

impl Flow {
    fn waiting(&self) -> usize {
        self.streams.iter().map(|stream| stream.size).sum()
    }

    fn sender(&self, segment: &Segment) -> Side {
        if segment.source == self.server { Side::Server } else { Side::Client }
    }

    /// Whether a segment is of a later connection between the same ports.
    fn excludes(&self, segment: &Segment) -> bool {
        let Some(tcp) = segment.tcp else { return false };
        let stream = &self.streams[self.sender(segment) as usize];
        let opens = tcp.syn && tcp.acknowledged.is_none();
        let is_too_late_to_open = self.closes_at.is_some() || (stream.is_unseen() && self.conn.is_some());
        stream.excludes(tcp, segment.payload) || (opens && is_too_late_to_open)
    }
}

impl Flows {
    pub fn new(dialect: &Dialect, only_port: Option<u16>) -> Flows {
        Flows {
            is_udp: dialect.is_udp(),
            only_port,
            usual_port: only_port.or(dialect.protocol.manifest.port),
            open: HashMap::new(),
            closed: Default::default(),
            reminders: BTreeSet::new(),
            packets: 0,
            last_conn: 0,
            waiting: 0,
            now: Arrival::default(),
            left_out: BTreeMap::new(),
        }
    }

    /// Takes a captured packet's segment, or the reason why it has none.
    pub fn feed(
        &mut self,
        number: u64,
        t_ms: Option<f64>,
        segment: Result<Segment, LeftOut>,
        sink: &mut Sink,
    ) -> Result<(), InputError> {
        self.now = Arrival { number, t_ms };
        self.packets += 1;
        self.follow_reminders(sink)?;
        match segment.and_then(|segment| self.wanted(segment)) {
            Ok(segment) => self.add(segment, sink),
            Err(why) => {
                self.leave_out(why);
                Ok(())
            }
        }
    }

    /// `unit` is what the numbers given to [`Flows::feed`] count.
    pub fn finish(&mut self, number: u64, unit: &str, sink: &mut Sink) -> Result<(), InputError> {
        self.now.number = number;
        self.close_quietest(self.open.len(), sink)?;
        let transport = if self.is_udp { "UDP" } else { "TCP" };
        for (why, packets) in &self.left_out {
            let count = packets.count();
            let kind = why.describe(transport);
            let places = packets.describe(unit);
            sink(number, Piece::Note(format!("{count} packets {kind} are left out: {places}")))?;
        }
        if self.last_conn == 0 {
            let port = self.only_port.map(|port| format!(" on port {port}")).unwrap_or_default();
            return Err(InputError::Invalid(number, format!("the capture has no {transport} traffic{port}")));
        }
        Ok(())
    }

    fn wanted<'a>(&self, segment: Segment<'a>) -> Result<Segment<'a>, LeftOut> {
        let ports = [segment.source.port(), segment.destination.port()];
        if segment.tcp.is_none() != self.is_udp {
            Err(LeftOut::OtherProtocol)
        } else if self.only_port.is_some_and(|port| !ports.contains(&port)) {
            Err(LeftOut::OtherPort)
        } else if self.is_udp && segment.payload.is_empty() {
            Err(LeftOut::Empty)
        } else {
            Ok(segment)
        }
    }

    fn leave_out(&mut self, why: LeftOut) {
        self.left_out.entry(why).or_default().add(self.now.number);
    }

    fn leave_out_earlier(&mut self, why: LeftOut, segments: Vec<Waiting>) {
        for segment in segments {
            self.left_out.entry(why).or_default().add(segment.arrival.number);
        }
    }

    fn add(&mut self, segment: Segment, sink: &mut Sink) -> Result<(), InputError> {
        let key = (segment.source.min(segment.destination), segment.source.max(segment.destination));
        let Some(mut flow) = self.take_flow(key, &segment, sink)? else { return Ok(()) };
        let from = flow.sender(&segment);
        flow.last_packet = self.now.number;
        if !segment.payload.is_empty() {
            self.number(&mut flow);
        }
        match segment.tcp {
            Some(tcp) => self.add_tcp(key, &mut flow, from, tcp, segment.payload, sink)?,
            None => {
                let origin = self.origin(&mut flow, from, self.now.t_ms);
                sink(self.now.number, Piece::Bytes(origin, &mut segment.payload.to_vec()))?;
            }
        }
        if flow.streams.iter().all(Stream::is_over) {
            return self.end(key, flow, sink);
        }
        self.put_back(key, flow);
        self.keep_bounds(sink)
    }

    fn add_tcp(
        &mut self,
        key: Key,
        flow: &mut Flow,
        from: Side,
        tcp: Tcp,
        payload: &[u8],
        sink: &mut Sink,
    ) -> Result<(), InputError> {
        let answered = &mut flow.streams[from.other() as usize];
        if answered.acknowledge(tcp.acknowledged) || !payload.is_empty() {
            self.settle(flow, from.other(), sink)?;
        }
        let stream = &mut flow.streams[from as usize];
        let was_unseen = stream.is_unseen();
        if let Err(why) = stream.add(tcp, payload, self.now) {
            self.leave_out(why);
        }
        if was_unseen && stream.is_unsettled() {
            self.reminders.insert((self.packets + SETTLING_PACKETS, key));
        }
        if tcp.reset && flow.closes_at.is_none() {
            flow.closes_at = Some(self.packets + LINGERING_PACKETS);
            self.reminders.insert((self.packets + LINGERING_PACKETS, key));
        }
        self.drain(flow, from, sink)
    }

    fn follow_reminders(&mut self, sink: &mut Sink) -> Result<(), InputError> {
        while let Some(&(due, key)) = self.reminders.first().filter(|it| it.0 <= self.packets) {
            self.reminders.pop_first();
            let Some(mut flow) = self.take_out(key) else { continue };
            if flow.closes_at == Some(due) {
                self.end(key, flow, sink)?;
                continue;
            }
            for side in Side::BOTH {
                self.settle(&mut flow, side, sink)?;
            }
            self.put_back(key, flow);
        }
        Ok(())
    }

    fn settle(&mut self, flow: &mut Flow, side: Side, sink: &mut Sink) -> Result<(), InputError> {
        if !flow.streams[side as usize].is_unsettled() {
            return Ok(());
        }
        self.leave_out_earlier(LeftOut::BeforeStart, flow.streams[side as usize].settle());
        self.drain(flow, side, sink)
    }

    fn take_out(&mut self, key: Key) -> Option<Flow> {
        self.open.remove(&key).inspect(|flow| self.waiting -= flow.waiting())
    }

    fn put_back(&mut self, key: Key, flow: Flow) {
        self.waiting += flow.waiting();
        self.open.insert(key, flow);
    }

    /// The flow that a segment belongs to, which may be a new one. `None` if the segment brings nothing to read.
    fn take_flow(&mut self, key: Key, segment: &Segment, sink: &mut Sink) -> Result<Option<Flow>, InputError> {
        if let Some(flow) = self.take_out(key) {
            if !flow.excludes(segment) {
                return Ok(Some(flow));
            }
            self.end(key, flow, sink)?;
        }
        let syn = segment.tcp.filter(|tcp| tcp.syn);
        let earlier = self.closed.iter().find_map(|closed| closed.get(&key));
        let source = segment.source;
        let destination = segment.destination;
        let is_from_server = match (syn, earlier, segment.tcp) {
            (Some(tcp), ..) => tcp.acknowledged.is_some(),
            _ if segment.payload.is_empty() => return Ok(None),
            (_, Some(earlier), Some(tcp)) if !earlier.excludes(segment) => {
                if !earlier.streams[earlier.sender(segment) as usize].has_delivered(tcp, segment.payload) {
                    self.leave_out(LeftOut::AfterEnd);
                }
                return Ok(None);
            }
            (_, Some(earlier), _) => {
                let note = "a new connection uses the ports of an earlier one, and the capture lacks its opening";
                sink(self.now.number, Piece::Note(note.into()))?;
                source == earlier.server
            }
            _ if Some(destination.port()) == self.usual_port => false,
            _ => Some(source.port()) == self.usual_port || (!self.is_udp && source.port() < destination.port()),
        };
        let server = if is_from_server { source } else { destination };
        Ok(Some(Flow { server, conn: None, streams: Default::default(), last_packet: 0, t_ms: None, closes_at: None }))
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
            if let Some(mut segment) = flow.streams[from as usize].take().filter(|it| !it.bytes.is_empty()) {
                // A segment that had to wait is no earlier than the one that it waited for.
                flow.t_ms = segment.arrival.t_ms.map(|own| own.max(flow.t_ms.unwrap_or(own)));
                let t_ms = flow.t_ms;
                sink(self.now.number, Piece::Bytes(self.origin(flow, from, t_ms), &mut segment.bytes))?;
            }
        }
    }

    fn number(&mut self, flow: &mut Flow) -> u64 {
        let conn = *flow.conn.get_or_insert(self.last_conn + 1);
        self.last_conn = self.last_conn.max(conn);
        conn
    }

    fn origin(&mut self, flow: &mut Flow, dir: Side, t_ms: Option<f64>) -> Origin {
        Origin { t_ms: t_ms.and_then(serde_json::Number::from_f64), conn: Some(self.number(flow)), dir }
    }

    /// Stops waiting for bytes that the capture lacks.
    fn skip_gaps(&mut self, flow: &mut Flow, sink: &mut Sink) -> Result<(), InputError> {
        for side in Side::BOTH {
            self.settle(flow, side, sink)?;
        }
        for from in [Side::BOTH, Side::BOTH].concat() {
            if flow.streams[from as usize].has_gap(&flow.streams[from.other() as usize]) {
                let stream = &mut flow.streams[from as usize];
                let reason = format!("the capture lacks what follows byte {}", stream.delivered_count());
                self.leave_out_earlier(LeftOut::AfterGap, stream.give_up());
                sink(self.now.number, Piece::Lost(self.origin(flow, from, self.now.t_ms), reason))?;
                self.drain(flow, from.other(), sink)?;
            }
        }
        Ok(())
    }

    fn close(&mut self, flow: &mut Flow, sink: &mut Sink) -> Result<(), InputError> {
        self.skip_gaps(flow, sink)?;
        for side in Side::BOTH {
            if let Some(count) = flow.streams[side as usize].missing_tail() {
                let conn = self.number(flow);
                let note = format!("connection {conn}, from the {side}: the capture lacks the last {count} bytes");
                sink(self.now.number, Piece::Note(note))?;
            }
        }
        flow.conn.map_or(Ok(()), |conn| sink(self.now.number, Piece::Closed(conn)))
    }

    /// Closes a connection that is over, and remembers it.
    fn end(&mut self, key: Key, mut flow: Flow, sink: &mut Sink) -> Result<(), InputError> {
        self.close(&mut flow, sink)?;
        if self.closed[0].len() >= REMEMBERED {
            self.closed = [HashMap::new(), std::mem::take(&mut self.closed[0])];
        }
        self.closed[0].insert(key, flow);
        Ok(())
    }

    fn close_quietest(&mut self, count: usize, sink: &mut Sink) -> Result<(), InputError> {
        let mut flows: Vec<_> = self.open.drain().collect();
        flows.sort_unstable_by_key(|it| it.1.last_packet);
        self.waiting = 0;
        for (key, flow) in flows.drain(count..) {
            self.put_back(key, flow);
        }
        flows.iter_mut().try_for_each(|it| self.close(&mut it.1, sink))
    }

    fn keep_bounds(&mut self, sink: &mut Sink) -> Result<(), InputError> {
        if self.waiting > MAX_WAITING {
            let fullest = self.open.iter().max_by_key(|it| it.1.waiting()).map(|it| *it.0);
            if let Some((key, mut flow)) = fullest.and_then(|key| Some((key, self.take_out(key)?))) {
                self.skip_gaps(&mut flow, sink)?;
                self.put_back(key, flow);
            }
        }
        if self.open.len() > MAX_FLOWS {
            let note = format!("over {MAX_FLOWS} connections are open, so the quieter half is taken to have closed");
            sink(self.now.number, Piece::Note(note))?;
            self.close_quietest(MAX_FLOWS / 2, sink)?;
        }
        Ok(())
    }
}
